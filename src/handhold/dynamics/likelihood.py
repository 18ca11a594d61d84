"""How likely a position is under the takes."""

import math

import numpy as np

from handhold.dynamics.field import Field
from handhold.dynamics.table import bell
from handhold.numerics import Array
from handhold.numerics.distances import square_distances
from handhold.numerics.jit import kernel

SPREAD = 0.08  # Of the largest take's size: the standard deviation of likely starts about a take.


class Likelihood:
    """The mixture's density over positions, broadened, as a share of that on a lone take.

    It is not divided by the number of takes, so a take in one place makes no other less likely.
    """

    def __init__(self, field: Field) -> None:
        largest = np.linalg.norm(np.ptp(field.paths, axis=1), axis=1).max()
        merged = field.memory.scatters.sum() / (field.memory.count * field.paths.shape[2])
        self.spread = math.sqrt((SPREAD * largest) ** 2 + merged / field.frame.size**2)
        parts = field.components
        stride = max(int(self.spread / parts.lengths.max() / 1.5), 1)  # Closer adds nothing.
        self.centres, self._to_go = parts.centres[::stride], parts.to_go[::stride]
        lengths = np.add.reduceat(parts.weights * parts.lengths, range(0, len(parts.gone), stride))
        self._weights = lengths / (self.spread * math.sqrt(2 * math.pi))

    def __call__(self, points: Array) -> Array:
        """(n,) likelihoods of (n, dims) points."""
        return _bells(self.centres, self.spread, self._weights, points)

    def way_home(self, points: Array) -> Array:
        """(n,) rough lengths from likely points to the goal, by way of the takes near them."""
        likelihood = self(points)
        to_go = _bells(self.centres, self.spread, self._weights * self._to_go, points) / likelihood
        return to_go + self.falloff(likelihood / likelihood.max(initial=0))

    def falloff(self, share: Array | float) -> Array:
        """The distance from a take at which its likelihood has fallen to this share."""
        return self.spread * np.sqrt(-2 * np.log(np.minimum(share, 1.0)))

    def bounds(self, threshold: float) -> tuple[Array, Array]:
        """The corners of a box that holds every point of at least this likelihood."""
        margin = min(float(self.falloff(threshold / self._weights.sum())), 8 * self.spread)
        return self.centres.min(axis=0) - margin, self.centres.max(axis=0) + margin

    def sample(self, count: int, threshold: float) -> tuple[Array, Array]:
        """Points that fill the likely set, and the log of the volume that each stands for.

        This is importance sampling, from Gaussians on the takes that are as wide as that set.
        """
        dims, typical = self.centres.shape[1], np.median(self(self.centres))
        spread = self.falloff(min(threshold / typical, 0.5)) / math.sqrt(dims - 1)
        noise = np.random.default_rng(0).standard_normal((count, dims))
        points = self.centres[np.arange(count) * len(self.centres) // count] + spread * noise
        density = np.exp(-square_distances(points, self.centres) / (2 * spread**2)).mean(axis=1)
        return points, dims * math.log(math.sqrt(2 * math.pi) * spread) - np.log(count * density)


def _bells(centres: Array, spread: float, weights: Array, points: Array) -> Array:
    """Σ weight · exp(−|point − centre|² / 2 spread²), at each point."""
    columns, result = np.ascontiguousarray(centres.T / spread), np.empty(len(points))
    _sum_bells(columns, weights, np.ascontiguousarray(points / spread), weights.copy(), result)
    return result


@kernel
def _sum_bells(columns: Array, weights: Array, points: Array, work: Array, result: Array) -> None:
    for row in range(len(points)):
        for k in range(len(weights)):
            work[k] = 0.0
        for c in range(len(columns)):
            here = points[row, c]
            for k in range(len(weights)):
                work[k] += (columns[c, k] - here) ** 2
        total = 0.0
        for k in range(len(weights)):
            total += weights[k] * bell(work[k])
        result[row] = total
