"""The running moments of the aligned takes (eq. 4 and 10): all that is kept of them."""

from dataclasses import dataclass, replace

import numpy as np

from handhold.motion.settings import MOST_NODES
from handhold.numerics import Array, Frozen
from handhold.numerics.sampling import bend_ends, interpolate
from handhold.numerics.smoothing import TOLERANCE, control_points
from handhold.takes.judging import FEWEST_NODES

UNSEEN = 0.08  # Of the mean's standard error: smoothing this small cannot be told from chance.
MANY_TAKES = 8  # Beyond so many, a small detail of their mean is meant, and is not chance.


def most_nodes(coordinates: int) -> int:
    """The most nodes that a motion may have, which keeps its covariances near 16 MB."""
    return max(FEWEST_NODES, min(MOST_NODES, 2**21 // coordinates**2))


@dataclass(frozen=True, eq=False)
class Moments(Frozen):
    """The mean and covariance of `count` takes at N nodes along the motion, in d coordinates.

    A node is a point of the movement, not of time: its time is averaged over the takes just as
    its posture is. So the past is not resampled at each teaching, which would blur it.
    """

    count: int
    clock: Array  # (N,) increasing seconds from 0: τ.
    mean: Array  # (N, d): u.
    covariance: Array  # (N, d, d): Q.
    low: Array  # (d,): the range that was demonstrated.
    high: Array
    noise: Array  # (d,): the variance of the takes' sensors.

    @classmethod
    def of(
        cls,
        clock: Array,
        mean: Array,
        noise: Array,
        covariance: Array | None = None,
        count: int = 1,
    ) -> "Moments":
        """The moments along a path, whose range is its own. By default it is a single take."""
        covariance = np.zeros((*mean.shape, mean.shape[1])) if covariance is None else covariance
        return cls(count, clock, mean, covariance, mean.min(axis=0), mean.max(axis=0), noise)

    @property
    def duration(self) -> float:
        return float(self.clock[-1])

    @property
    def variance(self) -> Array:
        """(N, d): the diagonal of each covariance."""
        return self.covariance.diagonal(axis1=1, axis2=2)

    @property
    def standard_error(self) -> Array:
        """(d,): how far each coordinate's mean is off by chance, typically."""
        return np.sqrt(np.abs(self.variance).mean(axis=0) / self.count)

    def updated(self, clock: Array, points: Array, noise: Array) -> "Moments":
        """With one more take, given as its time (N,) and posture (N, d) at each node."""
        share = 1 / (self.count + 1)
        offsets = points - self.mean
        # Eq. 10 in Welford's form, Q ← (1 − s)(Q + s δδᵀ), with s = 1/j and δ = ξ − u.
        covariance = np.einsum("ni,nj->nij", share * offsets, offsets)
        covariance += self.covariance
        covariance *= 1 - share
        return Moments(
            self.count + 1,
            self.clock + share * (clock - self.clock),
            self.mean + share * offsets,
            covariance,
            np.minimum(self.low, points.min(axis=0)),
            np.maximum(self.high, points.max(axis=0)),
            self.noise + share * (noise - self.noise),
        )

    def at(self, times: Array) -> "Moments":
        """The same moments with nodes at increasing `times`, held outside the motion."""
        mean = interpolate(self.clock, self.mean, times)
        covariance = interpolate(self.clock, self.covariance, times)
        return replace(self, clock=times, mean=mean, covariance=covariance)

    def between(self, first: int, last: int) -> "Moments":
        """Only the nodes from `first` to `last`, with the mean bent to keep its end postures."""
        nodes = slice(first, last + 1)
        clock = self.clock[nodes] - self.clock[first]
        mean = np.clip(bend_ends(self.mean[nodes], *self.mean[[0, -1]]), self.low, self.high)
        return replace(self, clock=clock, mean=mean, covariance=self.covariance[nodes])

    def smoothed(self, nodes: int, keep_peaks: bool = True, amount: float = 1.0) -> Array:
        """The control points of a B-spline near the mean, two for each of `nodes`."""
        share = TOLERANCE * min(1, np.sqrt(MANY_TAKES / self.count))
        tolerance = np.maximum(share * np.ptp(self.mean, axis=0), UNSEEN * self.standard_error)
        noise = np.sqrt(self.noise / self.count)
        tolerance, floor = np.maximum(amount * tolerance, noise), noise if keep_peaks else None
        return control_points(self.clock, self.mean, tolerance, noise=floor, knots=2 * nodes)
