"""The guard: turn the velocity just enough that a Lyapunov function V falls.

Stones lie along the takes, and the goal is one too. Seen from x, each has a

    level = length to go + |x − stone|⁴ / 4 reach³,

and V is the soft minimum of the levels. docs/dynamics-method.md shows that V has no minimum but
the goal. The fourth power leaves a flat-bottomed valley, so the guard rests near the takes.
"""

import math

from handhold.dynamics.mixture import PIECE
from handhold.dynamics.table import CENTRES, LENGTH, LEVEL, SHARE, SQUARE, TO_GO, dot, least
from handhold.numerics import Array
from handhold.numerics.jit import kernel

NEGLIGIBLE = 12.0  # A stone whose share of V is below exp(−12) is left out.
FORESIGHT = 3.0  # Stones up to (1 + 3)^¼ times as far as the nearest may soon be the lowest.
SAFETY = 0.9  # Of the longest step that lowers V.
VALLEY = 1.5  # Reaches from the takes. Only beyond it are V's ridges steep.


@kernel
def guard(
    table: Array,
    reach: float,
    distance: float,
    margin: float,
    step: float,
    x: Array,
    work: Array,
    way: Array,
) -> float:
    """Add to `way` what gives it a part of length `margin` down the slope of V, or more.

    A straight step lowers V if it ends nearer to the lowest stone: if |step| < 2 lead cos θ, where
    the stone lies `lead` away at an angle θ. The turn is large enough for `step` times `way` to do
    so. Returns the largest such multiple.

    `distance` is that from x to the takes, and `work[SQUARE]` holds those to the centres, squared.
    """
    dims, wall = len(x), 1 / (4 * reach**3)
    for k in range(table.shape[1]):
        work[LEVEL, k] = table[TO_GO, k] + wall * work[SQUARE, k] ** 2
    goal_level = wall * dot(x, x, dims) ** 2 - reach  # Sunk, so that near it no other stone counts.
    lowest = min(least(work[LEVEL], table.shape[1]), goal_level)

    turn = work[SHARE]
    if distance > VALLEY * reach:
        _anticipate(table, lowest, FORESIGHT * wall * distance**4, margin, x, work, way, turn)
        for c in range(dims):
            way[c] += min(distance / reach - VALLEY, 1.0) * turn[c]

    chord = SAFETY * 2 * _slope(table, reach, goal_level, lowest, x, work, turn) + 1e-300
    norm = math.sqrt(dot(turn, turn, dims)) + 1e-300
    descent = dot(turn, way, dims) / norm
    lack = max(max(margin, min(step * dot(way, way, dims) / chord, 1.0)) - descent, 0.0)
    for c in range(dims):
        way[c] += lack * (turn[c] / norm)
    return chord * (descent + lack) / (dot(way, way, dims) + 1e-300)


@kernel
def _anticipate(
    table: Array,
    lowest: float,
    band: float,
    margin: float,
    x: Array,
    work: Array,
    way: Array,
    turn: Array,
) -> None:
    """Fill `turn` with part of what the centres within `band` of the lowest level would ask.

    At a ridge of V another stone takes over at once. Turning early spreads that change out.
    """
    total, most = 1e-300, 0.0
    for c in range(len(x)):
        turn[c] = 0.0
    for k in range(table.shape[1]):
        if work[LEVEL, k] - lowest >= band:
            continue
        length, descent = math.sqrt(work[SQUARE, k]), 0.0
        for c in range(len(x)):
            descent += way[c] * (table[CENTRES + c, k] - x[c])
        lack = max(margin - descent / length, 0.0) * (1 - (work[LEVEL, k] - lowest) / band)
        total, most = total + lack, max(most, lack)
        for c in range(len(x)):
            turn[c] += lack / length * (table[CENTRES + c, k] - x[c])
    for c in range(len(x)):
        turn[c] *= most / total


@kernel
def _slope(
    table: Array,
    reach: float,
    goal_level: float,
    lowest: float,
    x: Array,
    work: Array,
    downhill: Array,
) -> float:
    """Fill `downhill` with a multiple of −∇V, and return the RMS distance of the stones that count.

    Some stone's level is `lowest`.
    """
    dims, wall = len(x), 1 / (4 * reach**3)
    softness = reach / (2 * (dims + 2))  # Small enough for V to have no false minimum.
    stride = PIECE * reach / 3  # No stone is further than this from its centre.
    for k in range(table.shape[1]):  # A level that none of the component's stones is below.
        nearest = max(math.sqrt(work[SQUARE, k]) - stride, 0.0)
        work[LEVEL, k] = table[TO_GO, k] - stride + wall * nearest**4 * (1 - 1e-12)

    base, square = goal_level, dot(x, x, dims)
    total, squares = 1.0, square
    for c in range(dims):
        downhill[c] = -square * x[c]
    for k in range(table.shape[1]):
        if work[LEVEL, k] > lowest + NEGLIGIBLE * softness:
            continue
        for stone in range(3):
            row, square = CENTRES + (2 + stone) * dims, 0.0
            for c in range(dims):
                square += (table[row + c, k] - x[c]) ** 2
            level = table[TO_GO, k] + (1 - stone) * table[LENGTH, k] / 3 + wall * square**2
            # Shares are kept relative to the lowest level so far, so that none overflows.
            ratio = math.exp(-abs(level - base) / softness)
            kept, share = (ratio, 1.0) if level < base else (1.0, ratio)
            base = min(base, level)
            total, squares = kept * total + share, kept * squares + share * square
            for c in range(dims):
                downhill[c] = kept * downhill[c] + share * square * (table[row + c, k] - x[c])
    return math.sqrt(squares / total)
