"""The learned velocity field, in the space of `frame`."""

import math
from typing import NamedTuple

import numpy as np

from handhold.dynamics.flow import GUARDED, LOOP_RATE, flow
from handhold.dynamics.frame import Frame
from handhold.dynamics.memory import Memory
from handhold.dynamics.mixture import lay
from handhold.dynamics.table import dot, tabulate
from handhold.numerics import Array
from handhold.numerics.jit import kernel

LANDING_GAIN = 40.0  # Over the takes' duration: how fast the last of the distance decays.
STEP = 0.01  # Sizes a step of integration. Steps shrink at the goal, and grow far from it.
ARRIVED = 0.003  # Sizes from the goal. The rest is a straight line.
PATIENCE = 15.0  # Times the steps that a direct way needs: then a start has not arrived.


class Track(NamedTuple):
    """The field's way from one start."""

    time: Array  # (n,)
    points: Array  # (n, dims)
    arrived: bool


class Field:
    """velocity = f(position), with the guard or without.

    Args:
        reach: How far ahead on the takes the guard looks, in sizes. It may cut across between
            parts of a take that pass within about three times this of each other.
    """

    def __init__(self, frame: Frame, memory: Memory, reach: float) -> None:
        self.frame, self.memory, self.reach = frame, memory, reach
        self.paths = frame.paths
        self.components = parts = lay(memory.times, self.paths, memory.weights, reach)
        self.length = float(parts.to_go.max())  # Of the longest take.
        self.table = tabulate(parts)

        cruise = np.average(parts.slowness, weights=parts.weights * parts.lengths)
        # One Euler step covers at most a third of the way to the goal.
        landing = min(LANDING_GAIN / memory.duration, LOOP_RATE / 3)
        self.guarded = np.array([reach, True, cruise, landing])
        self.unguarded = self.guarded.copy()
        self.unguarded[GUARDED] = False

    def velocities(self, points: Array, guard: bool) -> Array:
        """Sizes a second, at (n, dims) points."""
        result = np.empty(points.shape)
        settings = self.guarded if guard else self.unguarded
        _velocities(self.table, settings, points, self.room(), result)
        return result

    def track(self, start: Array, guard: bool) -> Track:
        """Integrate from a (dims,) start until it arrives, or clearly will not."""
        direct = self.length + 2 + 2 * math.log1p(np.linalg.norm(start))
        rows = np.empty((int(PATIENCE * direct / STEP), 1 + len(start)))
        rows[0] = 0, *start
        settings = self.guarded if guard else self.unguarded
        used = _integrate(self.table, settings, self.room(), np.zeros((3, len(start))), rows)
        return Track(rows[:used, 0], rows[:used, 1:], used < len(rows))

    def room(self) -> Array:
        """The `work` array of `flow`. Each call has its own, so threads can share a field."""
        return np.empty((4, max(self.table.shape)))


@kernel
def _velocities(table: Array, settings: Array, points: Array, work: Array, result: Array) -> None:
    for row in range(len(points)):
        speed = flow(table, settings, points[row], work, result[row])[0]
        for c in range(points.shape[1]):
            result[row, c] *= speed


@kernel
def _integrate(table: Array, settings: Array, work: Array, state: Array, rows: Array) -> int:
    """Fill rows of (time, position) after the first, and count them. The last is the goal.

    Steps are even in length, so that slow stretches cost no more, and of second order by the
    Adams–Bashforth rule, which needs one evaluation each. Where the guard has little room, they
    are short Euler steps, each of which lowers V.
    """
    x, way, before = state[0], state[1], state[2]
    for row in range(1, len(rows)):
        for c in range(len(x)):
            x[c] = rows[row - 1, 1 + c]
        radius = math.sqrt(dot(x, x, len(x))) + 1e-100
        speed, safe = flow(table, settings, x, work, way)
        step = min(STEP * max(radius / 2, 1.0), radius / 3, max(safe / 2, STEP / 20))
        rows[row, 0] = rows[row - 1, 0] + step / speed
        for c in range(len(x)):
            trend = (way[c] - before[c]) / 2 if row > 1 and safe > 2 * STEP else 0.0
            rows[row, 1 + c] = x[c] + step * (way[c] + trend) if radius > ARRIVED else 0.0
            before[c] = way[c]
        if radius <= ARRIVED:
            return row + 1
    return len(rows)
