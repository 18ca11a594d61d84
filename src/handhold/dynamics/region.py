"""The region of applicability: starts that are likely, and that the field brings home unaided.

As in Fig. 4 of the paper, a mesh covers the takes and grows outward. A rollout from each node
stops as soon as it enters a cell whose corners are all verified. Above three dimensions there is
no mesh: every rollout runs to the goal, and the volume is sampled.
"""

import math
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from handhold.checks import numbers, positive
from handhold.dynamics.control import Controller
from handhold.dynamics.flow import REACH, bell, flow, workspace
from handhold.errors import HandholdError
from handhold.numerics import Array, Indices, Mask
from handhold.numerics.jit import kernel

THRESHOLD = 0.05  # Of the likelihood on a lone take.
SPREAD = 0.08  # Of the largest take's size: the standard deviation of likely starts about a take.
CELLS = {1: 0.05, 2: 0.25, 3: 0.55}  # A cell's side in spreads, by the number of dimensions.
MOST_NODES = 1_000_000
SAMPLES = 1500  # For the volume, where there is no mesh.
STEP = 0.015  # Sizes a step.


class Likelihood:
    """The mixture's density over positions, broadened, as a share of that on a lone take."""

    def __init__(self, controller: Controller) -> None:
        field = controller.field
        self.spread = SPREAD * float(np.linalg.norm(np.ptp(field.paths, axis=1), axis=1).max())
        stride = max(int(2 * self.spread / field.reach / 1.5), 1)  # Closer adds nothing.
        parts = field.components
        self.centres = parts.centres[::stride]
        self.weights = parts.weights[::stride] * stride * field.reach / 2
        self.weights /= self.spread * math.sqrt(2 * math.pi)
        self._columns = np.ascontiguousarray(self.centres.T / self.spread)

    def __call__(self, points: Array) -> Array:
        result = np.empty(len(points))
        _density(self._columns, self.weights, points / self.spread, result)
        return result

    def radius(self, threshold: float) -> float:
        """No point further than this from every centre reaches `threshold`."""
        return self.spread * math.sqrt(2 * math.log(max(self.weights.sum() / threshold, 2)))


class Region:
    """Where a skill can be trusted. Get one from `Dynamics.region`."""

    def __init__(self, controller: Controller, threshold: float | None = None) -> None:
        self.threshold = THRESHOLD if threshold is None else positive(threshold, "a threshold")
        self.likelihood, self._controller = Likelihood(controller), controller
        dims = len(controller.frame.scale)
        self._mesh = _Mesh.over(self.likelihood, self.threshold) if dims in CELLS else _Mesh()

    @cached_property
    def volume(self) -> float:
        """In the product of the channels' units. A rotation counts in cubic radians."""
        frame = self._controller.frame
        unit = np.prod(frame.scale) * 8.0 ** len(frame.quaternions)  # A logarithm is half a turn.
        meshed = len(frame.scale) in CELLS
        extent = (
            len(self._nodes) * self._mesh.side ** len(frame.scale) if meshed else self._sampled()
        )
        return float(unit * extent)

    def contains(self, points: ArrayLike) -> Mask | bool:
        """Whether each of (n, d) starts is in the region, or whether one (d,) start is."""
        rows = postures(points, len(self._controller.channels), "the points")
        inside = self.holds(self._controller.enter(rows.reshape(-1, rows.shape[-1])))
        return inside if rows.ndim == 2 else bool(inside[0])

    @property
    def cells(self) -> Array:
        """(n, d) the mesh's nodes that are in the region, for drawing. Empty with no mesh."""
        return self._controller.postures(self._nodes)

    def holds(self, points: Array) -> Mask:
        """`contains`, for points of the model."""
        inside = self.likelihood(points) >= self.threshold
        self._nodes  # noqa: B018
        inside[inside] = self._arrive(points[inside], np.full(inside.sum(), -1), self._mesh)
        return inside

    @cached_property
    def _nodes(self) -> Array:
        """Grow the mesh from the goal, up the takes and outward. Returns its verified nodes."""
        points = self._mesh.nodes(len(self._controller.frame.scale))
        likelihood = self.likelihood(points)
        nodes = np.flatnonzero(likelihood >= self.threshold)
        nodes = nodes[np.argsort(self._order(points[nodes]), kind="stable")]
        return points[nodes[self._arrive(points[nodes], nodes, self._mesh)]]

    def _order(self, points: Array) -> Array:
        """How far each point is from home by way of the nearest take, so downstream goes first."""
        parts = self._controller.field.components
        centres, to_go = parts.centres[::4], parts.to_go[::4]
        order = np.empty(len(points))
        for first in range(0, len(points), 1000):
            some = points[first : first + 1000]
            squares = (centres**2).sum(axis=1) - 2 * some @ centres.T
            nearest = squares.argmin(axis=1)
            order[first : first + 1000] = to_go[nearest] + np.linalg.norm(
                some - centres[nearest], axis=1
            )
        return order

    def _arrive(self, points: Array, nodes: Indices, mesh: "_Mesh") -> Mask:
        field = self._controller.field
        arrived = np.zeros(len(points), dtype=bool)
        steps = field.most_steps(0.0, STEP) // 3
        grid = mesh.low, mesh.side, mesh.shape, mesh.corners, mesh.verified
        _arrive(field.table, field.unguarded, points, nodes, steps, *grid, arrived)
        return arrived

    def _sampled(self) -> float:
        """Importance sampling, from the likelihood broadened to fill its own level set."""
        likelihood, random = self.likelihood, np.random.default_rng(0)
        centres, dims = likelihood.centres, likelihood.centres.shape[1]
        peak = np.median(likelihood(centres))
        spread = likelihood.spread * math.sqrt(
            2 * math.log(max(peak / self.threshold, 2)) / (dims - 1)
        )
        points = centres[np.arange(SAMPLES) * len(centres) // SAMPLES]
        points = points + spread * random.standard_normal(points.shape)
        points = points[self.holds(points)]
        squares = (
            (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
        )
        density = np.exp(-squares / (2 * spread**2)).mean(axis=1)
        return float((1 / density).sum() / SAMPLES * (math.sqrt(2 * math.pi) * spread) ** dims)

    def __repr__(self) -> str:
        return f"<Region: volume {self.volume:.4g}, threshold {self.threshold:g}>"


class _Mesh:
    """An even grid of nodes, numbered row by row. By default it has none."""

    def __init__(self, low: ArrayLike = (), side: float = 1.0, shape: ArrayLike = ()) -> None:
        self.low, self.side, self.shape = np.array(low, float), side, np.array(shape, np.intp)
        corners = np.array(list(product((0, 1), repeat=len(self.shape))), np.intp)
        self.corners = corners @ (self.shape.prod() // self.shape.cumprod())
        self.verified = np.zeros(self.shape.prod(), dtype=bool)

    @classmethod
    def over(cls, likelihood: Likelihood, threshold: float) -> "_Mesh":
        margin, dims = likelihood.radius(threshold), likelihood.centres.shape[1]
        side = CELLS[dims] * likelihood.spread
        low = np.floor((likelihood.centres.min(axis=0) - margin) / side)
        high = np.ceil((likelihood.centres.max(axis=0) + margin) / side)
        return cls(low * side, side, high - low + 1)

    def nodes(self, dims: int) -> Array:
        if not len(self.shape):
            return np.empty((0, dims))
        return np.ascontiguousarray(
            self.low + self.side * np.indices(self.shape).reshape(dims, -1).T
        )


def postures(values: ArrayLike, channels: int, what: str) -> Array:
    """A caller's (d,) posture or (n, d) postures, checked."""
    rows = numbers(values, what)
    if rows.ndim not in (1, 2) or rows.shape[-1] != channels:
        raise HandholdError(
            f"Expected shape ({channels},) or (n, {channels}) for {what}, got {rows.shape}."
        )
    return rows


@kernel
def _density(columns: Array, weights: Array, points: Array, result: Array) -> None:
    squares = np.empty(len(weights))
    for row in range(len(points)):
        for k in range(len(weights)):
            squares[k] = 0.0
        for c in range(len(columns)):
            here = points[row, c]
            for k in range(len(weights)):
                squares[k] += (columns[c, k] - here) ** 2
        total = 0.0
        for k in range(len(weights)):
            total += weights[k] * bell(squares[k])
        result[row] = total


@kernel
def _arrive(
    table: Array,
    settings: Array,
    points: Array,
    nodes: Indices,
    steps: int,
    low: Array,
    side: float,
    shape: Indices,
    corners: Indices,
    verified: Mask,
    arrived: Mask,
) -> None:
    """Follow each point to the goal or to a verified cell, and verify the node that it is."""
    dims, work = points.shape[1], workspace(table)
    state = np.empty((2, dims))
    x, way = state[0], state[1]
    for row in range(len(points)):
        for c in range(dims):
            x[c] = points[row, c]
        for _ in range(steps):
            cell, known, radius = 0, len(shape) > 0, 0.0
            for c in range(len(shape)):
                place = (x[c] - low[c]) / side
                known &= 0 <= place < shape[c] - 1
                cell = cell * shape[c] + int(place)
            for corner in corners:
                known = known and verified[cell + corner]
            for c in range(dims):
                radius += x[c] * x[c]
            if known or radius < (settings[REACH] / 3) ** 2:
                arrived[row] = True
                break
            flow(table, settings, x, work, way)
            for c in range(dims):
                x[c] += STEP * way[c]
        if nodes[row] >= 0:
            verified[nodes[row]] = arrived[row]
