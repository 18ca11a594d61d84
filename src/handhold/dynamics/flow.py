"""The field's inner loops: Gaussian mixture regression, and the guard that turns its result.

docs/dynamics-method.md derives both. Lengths are in sizes, and the goal is the origin. The
components lie side by side in the rows of one `table`, so that each loop over them vectorises.
"""

import math

import numpy as np

from handhold.dynamics.mixture import PIECE, Components
from handhold.numerics import Array
from handhold.numerics.jit import kernel

# The rows of `table`. From CENTRES on they come in blocks, with a row for each dimension: centres,
# headings, and the three stones of each component.
SLOWNESS, TO_GO, LENGTH, WEIGHT, CENTRES = range(5)
REACH, GUARDED, CRUISE, LANDING, TOP_SPEED = range(5)  # The entries of `settings`.
SQUARE, AHEAD, SHARE, LEVEL = range(4)  # The rows of `work`.

# On a take the components are narrow and pull hard, so the take is reproduced. Off it they widen
# and ease, and the field follows what the takes nearby have in common.
NARROW, WIDE = 0.004, 0.05  # Standard deviations across a take.
FIRM, GENTLE = 0.06, 0.38  # The travel over which an offset from the takes shrinks to 1/e.
CORE = 0.009  # The distance from a take at which both are halfway.
WIDENING = 0.3  # What each unit of distance from the takes adds to the standard deviations.
AFAR = 0.2  # From this distance on, the takes' mean speed counts more than the local one.
UPSTREAM = 4.0  # Log of the weight of a take's start over its end, so hairpins are not cut short.

# The least share of the speed that goes into descending V: beside a take, and behind the goal.
MARGIN, MARGIN_BEHIND = 0.08, 0.3
NEGLIGIBLE = 12.0  # A stone whose share of V is below exp(−12) is left out.


def tabulate(parts: Components) -> Array:
    """The `table` of these components."""
    weights = parts.weights * np.exp(UPSTREAM * parts.to_go / max(parts.to_go.max(), 2.0))
    stones = parts.stones.reshape(len(weights), -1)
    columns = parts.slowness, parts.to_go, parts.lengths, weights, parts.centres, parts.headings
    return np.ascontiguousarray(np.column_stack([*columns, stones]).T)


@kernel
def flow(table: Array, settings: Array, x: Array, work: Array, way: Array) -> float:
    """Fill `way`, of length about 1 at most, and return a speed. The velocity is their product."""
    reach = settings[REACH]
    distance = _survey(table, reach, x, work)
    slowness = _regress(table, reach, distance, x, work, way)

    radius = length = 0.0
    for c in range(len(x)):
        radius += x[c] * x[c]
        length += way[c] * way[c]
    radius, length = math.sqrt(radius) + 1e-100, max(math.sqrt(length), 1.0)
    pinned = min(max(2 - 3 * radius / reach, 0.0), 1.0)  # The share of the component at the goal.
    for c in range(len(x)):
        way[c] = (1 - pinned) * way[c] / length - pinned * x[c] / radius

    # Where no take is much nearer than the goal, their headings and speeds say little.
    behind = min(max((distance / radius - 0.7) / 0.3, 0.0), 1.0) ** 2
    if settings[GUARDED]:
        _guard(table, reach, MARGIN + behind * (MARGIN_BEHIND - MARGIN), x, work, way)
    afar = max(distance**2 / (distance**2 + AFAR**2), behind * radius / (radius + reach))
    speed = min(1 / (slowness + afar * (settings[CRUISE] - slowness)), settings[TOP_SPEED])
    landing = settings[LANDING] * radius  # So that near the goal, velocity = −gain · position.
    return speed * landing / math.sqrt(speed**2 + landing**2)


@kernel
def _survey(table: Array, reach: float, x: Array, work: Array) -> float:
    """The distance from x to the takes. Fills in each centre's square distance, and its lead."""
    for k in range(table.shape[1]):
        work[SQUARE, k] = work[AHEAD, k] = 0.0
    for c in range(len(x)):
        here = x[c]
        for k in range(table.shape[1]):
            offset = table[CENTRES + c, k] - here
            work[SQUARE, k] += offset * offset
            work[AHEAD, k] += offset * table[CENTRES + len(x) + c, k]
    for k in range(table.shape[1]):
        inside = min(abs(work[AHEAD, k]), PIECE * reach / 2)
        work[SHARE, k] = work[SQUARE, k] - inside * (2 * abs(work[AHEAD, k]) - inside)
    return math.sqrt(max(_least(work[SHARE], table.shape[1]), 0.0))


@kernel
def _regress(
    table: Array, reach: float, distance: float, x: Array, work: Array, way: Array
) -> float:
    """Fill `way` with Σ h (heading + pull towards the centre), and return Σ h slowness.

    Half of the pull along the heading is left out. All of it would cut every bend, and none of it
    would swing as far wide.
    """
    off = distance**2 / (distance**2 + CORE**2)
    across = 1 / (NARROW + WIDE * off + WIDENING * distance) ** 2
    along = 1 / (0.6 * PIECE * reach + WIDE / 2 * off + WIDENING * distance) ** 2
    total = slowness = 0.0
    for k in range(table.shape[1]):
        square = across * work[SQUARE, k] + (along - across) * work[AHEAD, k] ** 2
        share = work[SHARE, k] = table[WEIGHT, k] * bell(square)
        total += share
        slowness += share * table[SLOWNESS, k]

    pull = (1 - off) / FIRM + off / GENTLE
    for c in range(len(x)):
        here, weighted = x[c], 0.0
        for k in range(table.shape[1]):
            heading = table[CENTRES + len(x) + c, k] * (1 - pull * work[AHEAD, k] / 2)
            weighted += work[SHARE, k] * (heading + pull * (table[CENTRES + c, k] - here))
        way[c] = weighted / total
    return slowness / total


@kernel
def _guard(table: Array, reach: float, margin: float, x: Array, work: Array, way: Array) -> None:
    """Add to `way` the least that gives it a part of length `margin` down the slope of V."""
    downhill = work[SHARE]
    _slope(table, reach, x, work, downhill)
    norm = descent = 0.0
    for c in range(len(x)):
        norm += downhill[c] ** 2
        descent += downhill[c] * way[c]
    norm = math.sqrt(norm) + 1e-300
    for c in range(len(x)):
        way[c] += max(margin - descent / norm, 0.0) * (downhill[c] / norm)


@kernel
def _slope(table: Array, reach: float, x: Array, work: Array, downhill: Array) -> None:
    """Fill `downhill` with a multiple of −∇V, where V is the soft minimum over all stones of

    level = length to go + |x − stone|⁴ / 4 reach³.
    """
    dims, wall, radius = len(x), 1 / (4 * reach**3), 0.0
    softness = reach / (2 * (dims + 2))  # Small enough for V to have no false minimum.
    for k in range(table.shape[1]):
        work[LEVEL, k] = table[TO_GO, k] + wall * work[SQUARE, k] ** 2
    for c in range(dims):
        radius += x[c] * x[c]
    lowest = wall * radius**2 - reach  # The goal is a stone too, sunk so that near it none counts.
    cutoff = min(_least(work[LEVEL], table.shape[1]), lowest) + NEGLIGIBLE * softness
    for c in range(dims):
        downhill[c] = -radius * x[c]

    stride = PIECE * reach / 3  # No stone is further than this from its centre.
    for k in range(table.shape[1]):
        nearest = max(math.sqrt(work[SQUARE, k]) - stride, 0.0)
        work[LEVEL, k] = table[TO_GO, k] - stride + wall * nearest**4 * (1 - 1e-12)
    for k in range(table.shape[1]):
        if work[LEVEL, k] > cutoff:
            continue
        for stone in range(3):
            row, square = CENTRES + (2 + stone) * dims, 0.0
            for c in range(dims):
                square += (table[row + c, k] - x[c]) ** 2
            level = table[TO_GO, k] + (1 - stone) * table[LENGTH, k] / 3 + wall * square**2
            # Shares are kept relative to the lowest level so far, so that none overflows.
            ratio = math.exp(-abs(level - lowest) / softness)
            kept, share = (ratio, 1.0) if level < lowest else (1.0, ratio)
            lowest = min(lowest, level)
            for c in range(dims):
                downhill[c] = kept * downhill[c] + share * square * (table[row + c, k] - x[c])


@kernel
def bell(square: float) -> float:
    """exp(−square / 2) by repeated squaring, which vectorises. It is 0 from 8 deviations on."""
    value = max(1 - square / 64, 0.0)
    for _ in range(5):
        value *= value
    return value


@kernel
def _least(values: Array, n: int) -> float:
    """The least of the first n, in four runs so that no comparison waits for the one before."""
    a = b = c = d = values[0]
    quarter = n // 4
    for k in range(quarter):
        a, b = min(a, values[k]), min(b, values[k + quarter])
        c, d = min(c, values[k + 2 * quarter]), min(d, values[k + 3 * quarter])
    for k in range(4 * quarter, n):
        a = min(a, values[k])
    return min(min(a, b), min(c, d))
