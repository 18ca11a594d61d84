"""The components as the compiled loops see them: side by side, so that each loop vectorises."""

import numpy as np

from handhold.dynamics.mixture import Components
from handhold.numerics import Array
from handhold.numerics.jit import kernel

# The rows of `table`. From CENTRES on they come in blocks, with a row for each dimension: centres,
# headings, and the three stones of each component.
SLOWNESS, TO_GO, LENGTH, WEIGHT, CENTRES = range(5)
# The rows of `work`: each centre's square distance from the query and its lead along the heading,
# and two rows that each loop uses as it likes.
SQUARE, AHEAD, SHARE, LEVEL = range(4)

UPSTREAM = 4.0  # Log of the weight of a take's start over its end, so hairpins are not cut short.
NEIGHBOURS = 0.035  # Sizes: components this close should agree on a heading.
CAUTION = 4.0  # Where they cross at right angles, half this many times slower than the mean speed.


def tabulate(parts: Components) -> Array:
    """The `table` of these components.

    Where takes cross, the field must turn from one to another in little room, so it goes slowly.
    """
    discord = np.empty(len(parts.to_go))
    _discord(parts.centres.copy(), parts.headings, discord)
    slowness = np.maximum(parts.slowness, CAUTION * discord * parts.slowness.mean())
    weights = parts.weights * np.exp(UPSTREAM * parts.to_go / max(parts.to_go.max(), 2.0))
    stones = parts.stones.reshape(len(weights), -1)
    columns = slowness, parts.to_go, parts.lengths, weights, parts.centres, parts.headings, stones
    return np.ascontiguousarray(np.column_stack(columns).T)


@kernel
def _discord(centres: Array, headings: Array, discord: Array) -> None:
    """One minus the mean cosine between each heading and its neighbours'."""
    for i in range(len(centres)):
        total = cosines = 0.0
        for j in range(len(centres)):
            closeness, c = NEIGHBOURS**2, 0
            while closeness > 0 and c < centres.shape[1]:
                closeness -= (centres[i, c] - centres[j, c]) ** 2
                c += 1
            if closeness > 0:
                total += closeness**2
                for c in range(centres.shape[1]):
                    cosines += closeness**2 * headings[i, c] * headings[j, c]
        discord[i] = 1 - cosines / total


@kernel
def bell(square: float) -> float:
    """exp(−square / 2) by repeated squaring, which vectorises. It is 0 from 8 deviations on."""
    value = max(1 - square / 64, 0.0)
    for _ in range(5):
        value *= value
    return value


@kernel
def least(values: Array, n: int) -> float:
    """The least of the first n, or any negative one. Comparing bits as integers vectorises."""
    bits = values.view(np.int64)
    lowest = bits[0]
    for k in range(n):
        lowest = min(lowest, bits[k])
    return np.int64(lowest).view(np.float64)


@kernel
def dot(a: Array, b: Array, n: int) -> float:
    """The scalar product of the first n."""
    total = 0.0
    for c in range(n):
        total += a[c] * b[c]
    return total
