"""A smooth clock s(t) that plays a curve q(s) within limits on velocity and acceleration.

With x(s) = ṡ², the squared pace, both limits are linear in x:

    q′² x ≤ velocity²        |q″ x + q′ x′ / 2| ≤ acceleration

The highest polygon x that keeps them is found by reachability (Pham and Pham 2018): a backward pass
finds how fast each corner may be entered, and a forward pass goes as fast as that allows. A polygon
would make the acceleration jump, so it is averaged over the width of one cell. Each side keeps the
limits half a cell beyond its ends, and they are linear, so the average keeps them as well.
"""

import math

import numpy as np

from handhold.numerics import Array
from handhold.numerics.jit import kernel
from handhold.numerics.spline import Curve
from handhold.numerics.survey import MOST_VALUES, Survey

FEWEST_CELLS = 64
CELLS_PER_SWING = 16  # In the time that a channel needs for its top speed. More: quicker, jerkier.
STEEPEST = 1.3  # The most that x grows or shrinks by, as a factor, from one cell to the next.
HARSHEST = 1.0  # Times a channel's own peak acceleration: the most that a change of pace may cause.

_GAUSS_NODES = 0.5 + math.sqrt(0.15) * np.array([[-1.0], [0.0], [1.0]])
_GAUSS_WEIGHTS = np.array([5, 8, 5]) / 18


class Retiming:
    """The clocks that keep a surveyed curve within (d,) limits, which may be infinite."""

    def __init__(self, survey: Survey, velocity: Array, acceleration: Array) -> None:
        _, fastest, hardest = survey.peaks
        slowing = np.maximum(fastest / velocity, np.sqrt(hardest / acceleration))
        binding = slowing >= min(1.0, slowing.max() / 4)
        swings = survey.end * (hardest[binding] / fastest[binding]).max()
        cells = int(
            max(min(CELLS_PER_SWING * swings, MOST_VALUES / 4 / len(binding)), FEWEST_CELLS)
        )

        self._end, self._step, moving = survey.end, survey.end / cells, hardest > 0
        self._bounds = survey.envelopes(cells).compress(moving, axis=2)
        speeds = np.maximum(-self._bounds[0], self._bounds[1])
        self._crowding = (speeds / velocity[moving]).max(axis=1) ** 2  # 1 / the highest x.
        self._own = np.abs(self._bounds[2:]).max(axis=(0, 1))
        self._acceleration = acceleration[moving]

    def clock(self, pace: float) -> Curve:
        """s(t), in one column: at `pace` wherever the limits allow, and slower elsewhere."""
        allowed = np.minimum(self._acceleration, HARSHEST * pace**2 * self._own)
        crowding = np.maximum(self._crowding, pace**-2)
        corners, lines = np.empty(len(crowding) + 1), np.empty((2, 4 * len(allowed) + 3))
        _highest_polygon(self._bounds, 1 / allowed, crowding, self._step, lines, corners)

        # Averaged, the polygon is a parabola from the middle of each side to that of the next.
        slopes = np.diff(corners) / self._step
        slopes = np.concatenate([slopes[:1], slopes, slopes[-1:]])
        x = np.concatenate([corners[:1], (corners[:-1] + corners[1:]) / 2, corners[-1:]])
        s = np.concatenate([[0], (np.arange(len(crowding)) + 0.5) * self._step, [self._end]])
        lengths = np.diff(s)
        between = x[:-1] + lengths * _GAUSS_NODES * (
            slopes[:-1] + np.diff(slopes) * _GAUSS_NODES / 2
        )
        time = np.concatenate([[0], np.cumsum(lengths * (_GAUSS_WEIGHTS @ (1 / np.sqrt(between))))])
        return Curve(time, s[:, None], np.sqrt(x)[:, None], slopes[:, None] / 2)


@kernel
def _highest_polygon(
    bounds: Array, weights: Array, crowding: Array, step: float, lines: Array, x: Array
) -> None:
    """Fill `x`. A side from x to (1 + growth) x keeps the limits if x · load(growth) ≤ 1."""
    cells = len(crowding)
    x[cells] = 1 / crowding[cells - 1]
    for cell in range(cells - 1, -1, -1):
        _loads(bounds, weights, cell, step, crowding[cell], x[cell + 1], lines)
        x[cell] = 1 / _least_load(lines)
    for cell in range(cells):
        _loads(bounds, weights, cell, step, crowding[cell], x[cell + 1], lines)
        growth = STEEPEST - 1
        for line in range(lines.shape[1]):
            if lines[1, line] > 1e-9 * lines[0, 0]:  # A level line was met by the backward pass.
                growth = min(growth, (1 / x[cell] - lines[0, line]) / lines[1, line])
        x[cell + 1] = (1 + growth) * x[cell]


@kernel
def _loads(
    bounds: Array,
    weights: Array,
    cell: int,
    step: float,
    crowding: float,
    highest_next: float,
    lines: Array,
) -> None:
    """The lines (intercept, slope) in the growth whose maximum is the load of one cell."""
    lines[0, 0], lines[1, 0] = crowding, 0.0
    lines[0, 1] = lines[1, 1] = crowding
    lines[0, 2] = lines[1, 2] = 1 / highest_next
    for c in range(len(weights)):
        weight, per_step = weights[c], weights[c] / (2 * step)
        v_low, v_high = bounds[0, cell, c] * per_step, bounds[1, cell, c] * per_step
        braking, pushing = -bounds[2, cell, c] * weight, bounds[3, cell, c] * weight
        line = 3 + 4 * c
        lines[0, line], lines[1, line] = pushing, max(pushing, 0.0) + v_high
        lines[0, line + 1], lines[1, line + 1] = pushing, min(pushing, 0.0) + v_low
        lines[0, line + 2], lines[1, line + 2] = braking, max(braking, 0.0) - v_low
        lines[0, line + 3], lines[1, line + 3] = braking, min(braking, 0.0) - v_high


@kernel
def _least_load(lines: Array) -> float:
    """The lowest point of the lines' maximum, where a falling line meets a rising one."""
    left, right = 1 / STEEPEST - 1, STEEPEST - 1
    falling, rising = _highest(lines, left), _highest(lines, right)
    growth, top = (left, falling) if lines[1, falling] >= 0 else (right, rising)
    if lines[1, falling] < 0 < lines[1, rising]:
        for _ in range(lines.shape[1]):
            growth = (lines[0, falling] - lines[0, rising]) / (lines[1, rising] - lines[1, falling])
            top = _highest(lines, growth)
            if top in (falling, rising) or lines[1, top] == 0:
                break
            falling, rising = (top, rising) if lines[1, top] < 0 else (falling, top)
    return lines[0, top] + lines[1, top] * growth


@kernel
def _highest(lines: Array, growth: float) -> int:
    top, most = 0, -np.inf
    for line in range(lines.shape[1]):
        load = lines[0, line] + lines[1, line] * growth
        if load > most:
            top, most = line, load
    return top
