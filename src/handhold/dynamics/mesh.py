"""Which starts the unguarded field brings home, found by rollouts that stop early (Fig. 4)."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handhold.dynamics.field import Field
from handhold.dynamics.flow import PINNED, REACH, flow
from handhold.dynamics.table import dot
from handhold.numerics import Array, Indices, Mask
from handhold.numerics.jit import kernel

STEP = 0.012  # Sizes a step.
PATIENCE = 4.0  # Times the steps along the longest take: then a start has not arrived.
STALLED = 0.03  # Of the full speed: slower than this, a start is at a false goal.
ARRIVES, UNKNOWN, FAILS = 1, 0, -1


class Mesh:
    """An even grid of nodes, and what is known of each. By default it has none.

    A rollout stops as soon as it enters a cell whose corners all share one fate.
    """

    def __init__(self, field: Field, box: ArrayLike = ((), ()), side: float = 1.0) -> None:
        low, high = np.array(box, dtype=float) / side
        self.field, self.side, self.low = field, side, np.floor(low) * side
        self.shape = (np.ceil(high) - np.floor(low) + 1).astype(np.intp)
        self.fates = np.full(self.shape.prod(), UNKNOWN, np.int8)
        corners = np.array(list(product((0, 1), repeat=len(self.shape))), np.intp)
        self._corners = corners @ (self.shape.prod() // self.shape.cumprod())

    def points(self) -> Array:
        """(n, dims) where the nodes are, in the order of `fates`."""
        indices = np.indices(self.shape.tolist()).reshape(len(self.shape), -1)
        return np.ascontiguousarray(self.low + self.side * indices.T)

    def arrive(self, points: Array, nodes: Indices | None = None) -> Mask:
        """Whether each point arrives. If they are `nodes`, each fate helps the ones after it."""
        field, arrived = self.field, np.zeros(len(points), dtype=bool)
        nodes = np.full(len(points), -1, np.intp) if nodes is None else nodes
        model = field.table, field.unguarded, field.room(), np.zeros((3, points.shape[1]))
        grid = self.low, self.side, self.shape, self._corners, self.fates
        _arrive(*model, *grid, int(PATIENCE * (field.length + 1) / STEP), points, nodes, arrived)
        return arrived


@kernel
def _arrive(
    table: Array,
    settings: Array,
    work: Array,
    state: Array,
    low: Array,
    side: float,
    shape: Indices,
    corners: Indices,
    fates: NDArray[np.int8],
    steps: int,
    points: Array,
    nodes: Indices,
    arrived: Mask,
) -> None:
    x, way, before = state[0], state[1], state[2]
    for row in range(len(points)):
        for c in range(len(x)):
            x[c] = points[row, c]
        fate = UNKNOWN
        for step in range(steps):
            fate = _fate_of_cell(low, side, shape, corners, fates, x)
            if fate != UNKNOWN:
                break
            flow(table, settings, x, work, way)
            if dot(x, x, len(x)) < (PINNED * settings[REACH]) ** 2:
                fate = ARRIVES
            if fate == ARRIVES or dot(way, way, len(x)) < STALLED**2:
                break
            for c in range(len(x)):  # Adams–Bashforth, as in a rollout.
                x[c] += STEP * (way[c] + (way[c] - before[c]) / 2 * (step > 0))
                before[c] = way[c]
        arrived[row] = fate == ARRIVES
        if nodes[row] >= 0:
            fates[nodes[row]] = ARRIVES if arrived[row] else FAILS


@kernel
def _fate_of_cell(
    low: Array, side: float, shape: Indices, corners: Indices, fates: NDArray[np.int8], x: Array
) -> int:
    cell = 0
    for c in range(len(shape)):
        place = (x[c] - low[c]) / side
        if not 0 <= place < shape[c] - 1:
            return UNKNOWN
        cell = cell * shape[c] + int(place)
    for corner in corners:
        if fates[cell + corner] != fates[cell]:
            return UNKNOWN
    return fates[cell]
