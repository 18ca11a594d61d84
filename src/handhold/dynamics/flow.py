"""The field's inner loops: Gaussian mixture regression, and the guard that turns its result.

docs/dynamics-method.md derives both. Lengths are in sizes, and the goal is the origin. The
components lie side by side in the rows of one `table`, so that each loop over them vectorises.
"""

import math

import numpy as np

from handhold.dynamics.mixture import Components
from handhold.numerics import Array
from handhold.numerics.jit import kernel

# The table's rows. The centres follow these, and then the headings.
SLOWNESS, TO_GO, WEIGHT, CENTRES = range(4)
# The entries of `settings`.
REACH, GUARDED, CRUISE, LANDING, TOP_SPEED = range(5)
# The rows of `work`.
SQUARE, AHEAD, SHARE, LEVEL = range(4)

# On a take the components are narrow and pull hard, so the take is reproduced. Off it they widen,
# and the field follows what the takes nearby have in common.
NARROW, WIDE = 0.004, 0.06  # Standard deviations across a take.
CORE = 0.009  # The distance from a take at which they are halfway between the two.
WIDENING = 0.3  # What each unit of distance from the takes adds to them.
FIRM, GENTLE = 0.08, 0.4  # The travel over which an offset from the takes shrinks by 1/e.
AFAR = 0.2  # Further than this from the takes, their mean speed counts more than the nearest one.

MARGIN = 0.1  # The least share of the speed that the guard spends on descending V.
NEGLIGIBLE = 12.0  # A share below exp(−12) is left out of V.


def tabulate(components: Components) -> Array:
    """The `table` of these components."""
    traits = components.slowness, components.to_go, components.weights
    return np.ascontiguousarray(np.vstack([*traits, components.centres.T, components.headings.T]))


@kernel
def bell(square: float) -> float:
    """exp(−square / 2) by repeated squaring, which vectorises. It is 0 from 8 deviations on."""
    value = max(1 - square / 64, 0.0)
    for _ in range(5):
        value *= value
    return value


@kernel
def _least(values: Array) -> float:
    """The minimum, in four interleaved runs so that no comparison waits for the one before."""
    a = b = c = d = values[0]
    quarter = len(values) // 4
    for k in range(quarter):
        a, b = min(a, values[k]), min(b, values[k + quarter])
        c, d = min(c, values[k + 2 * quarter]), min(d, values[k + 3 * quarter])
    for k in range(4 * quarter, len(values)):
        a = min(a, values[k])
    return min(min(a, b), min(c, d))


@kernel
def _survey(table: Array, reach: float, x: Array, work: Array) -> float:
    """The distance from x to the takes. Fills in how far each centre is, and how far ahead."""
    for k in range(table.shape[1]):
        work[SQUARE, k] = work[AHEAD, k] = 0.0
    for c in range(len(x)):
        here = x[c]
        for k in range(table.shape[1]):
            offset = table[CENTRES + c, k] - here
            work[SQUARE, k] += offset * offset
            work[AHEAD, k] += offset * table[CENTRES + len(x) + c, k]
    for k in range(table.shape[1]):
        inside = min(abs(work[AHEAD, k]), reach / 4)  # A component is reach / 2 long.
        work[SHARE, k] = work[SQUARE, k] - inside * (2 * abs(work[AHEAD, k]) - inside)
    return math.sqrt(max(_least(work[SHARE]), 0.0))


@kernel
def _regress(
    table: Array, reach: float, distance: float, x: Array, work: Array, way: Array
) -> float:
    """Fill `way` with Σ h (heading + pull back to the take), and return Σ h slowness."""
    off = distance**2 / (distance**2 + CORE**2)
    across = 1 / (NARROW + WIDE * off + WIDENING * distance) ** 2
    along = 1 / (0.3 * reach + WIDE / 2 * off + WIDENING * distance) ** 2
    pull = (1 - off) / FIRM + off / GENTLE
    total = slowness = 0.0
    for k in range(table.shape[1]):
        share = table[WEIGHT, k] * bell(
            across * work[SQUARE, k] + (along - across) * work[AHEAD, k] ** 2
        )
        work[SHARE, k] = share
        total += share
        slowness += share * table[SLOWNESS, k]
    for c in range(len(x)):
        here, sum_ = x[c], 0.0
        for k in range(table.shape[1]):
            heading = table[CENTRES + len(x) + c, k] * (1 - pull * work[AHEAD, k] / 2)
            sum_ += work[SHARE, k] * (heading + pull * (table[CENTRES + c, k] - here))
        way[c] = sum_ / total
    return slowness / total


@kernel
def _guard(table: Array, reach: float, x: Array, work: Array, way: Array) -> None:
    """Add to `way` the least that makes V fall, where V is a soft minimum over the centres of

    length to go + |x − centre|⁴ / 4 reach³.
    """
    dims, wall, radius = len(x), 1 / (4 * reach**3), 0.0
    for c in range(dims):
        radius += x[c] * x[c]
    for k in range(table.shape[1]):
        work[LEVEL, k] = table[TO_GO, k] + wall * work[SQUARE, k] ** 2
    goal_level = wall * radius**2 - reach  # Lowered, so that near the goal no centre counts.
    lowest = min(_least(work[LEVEL]), goal_level)
    softness = reach / (4 * (dims + 2))  # Small enough for V to have no false minimum.

    for c in range(dims):  # The share row is free again, and takes −∇V.
        work[SHARE, c] = -x[c] * radius * math.exp((lowest - goal_level) / softness)
    for k in range(table.shape[1]):
        if work[LEVEL, k] - lowest < NEGLIGIBLE * softness:
            share = work[SQUARE, k] * math.exp((lowest - work[LEVEL, k]) / softness)
            for c in range(dims):
                work[SHARE, c] += share * (table[CENTRES + c, k] - x[c])
    norm = descent = 0.0
    for c in range(dims):
        norm += work[SHARE, c] ** 2
        descent += work[SHARE, c] * way[c]
    norm = math.sqrt(norm) + 1e-150
    for c in range(dims):
        way[c] += max(MARGIN - descent / norm, 0.0) * work[SHARE, c] / norm


@kernel
def flow(table: Array, settings: Array, x: Array, work: Array, way: Array) -> float:
    """Fill `way` (of length about 1 at most) and return a speed. The velocity is their product."""
    reach = settings[REACH]
    distance = _survey(table, reach, x, work)
    slowness = _regress(table, reach, distance, x, work, way)
    afar = distance**2 / (distance**2 + AFAR**2)
    speed = min(1 / (slowness + afar * (settings[CRUISE] - slowness)), settings[TOP_SPEED])

    radius = length = 0.0
    for c in range(len(x)):
        radius += x[c] * x[c]
        length += way[c] * way[c]
    radius, length = math.sqrt(radius) + 1e-150, max(math.sqrt(length), 1.0)
    pinned = min(max(2 - 3 * radius / reach, 0.0), 1.0)  # The share of the component at the goal.
    for c in range(len(x)):
        way[c] = (1 - pinned) * way[c] / length - pinned * x[c] / radius
    if settings[GUARDED]:
        _guard(table, reach, x, work, way)
    landing = settings[LANDING] * radius  # So that at the goal, velocity = −gain · position.
    return speed * landing / math.sqrt(speed**2 + landing**2)


@kernel
def workspace(table: Array) -> Array:
    """Room for `flow` to work in."""
    return np.empty((4, max(table.shape[0], table.shape[1])))
