"""The paper's model: a Gaussian mixture over time and latent posture (§2.1, §2.5 to §2.7)."""

from dataclasses import dataclass

import numpy as np

from handhold.motion.latent import LatentSpace
from handhold.motion.moments import Moments
from handhold.motion.settings import Settings
from handhold.numerics import Array
from handhold.numerics.gaussians import Gaussians, merge_neighbours, pooled, refine

FLOOR = 1e-4  # Of the latent variance: added to each node's, which one take leaves at zero.
TRUSTED_TAKES = 30  # More takes than this would only raise K without end.
MOST_GROUPS = 256  # With which merging starts.
RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Components:
    """K Gaussians, each as a span of time and a line through a latent space of q dimensions."""

    weights: Array  # (K,): π.
    times: Array  # (K,) s: μₜ.
    time_spreads: Array  # (K,) s: √Σₜₜ.
    centres: Array  # (K, q): μₛ.
    slopes: Array  # (K, q) a second: Σₛₜ / Σₜₜ.
    covariances: Array  # (K, q, q): Σₛₛ given the time.
    origin: Array  # (d,): v.
    basis: Array  # (d, q): W.
    residual: Array  # (d,): the takes' variance outside the latent space.

    @classmethod
    def fit(cls, moments: Moments, settings: Settings, fewest_dims: int = 1) -> "Components":
        """Reduce the dimensions, choose K by merging, refine by EM, and fit the lines."""
        space = LatentSpace.of(moments, settings.coverage, fewest_dims)
        path = (moments.mean - space.origin) @ space.into
        scatter = space.into.T @ moments.covariance @ space.into
        nodes = _nodes(moments.clock, path, scatter)
        mixture = refine(_merged(nodes, moments.count, settings), nodes, settings.tolerance)

        times, variances = mixture.means[:, 0], mixture.covariances[:, 0, 0]
        spreads = np.sqrt(variances)
        gates = _gates(mixture.weights, times, spreads, moments.clock)
        slopes = mixture.covariances[:, 0, 1:] / spreads[:, None]
        design = np.hstack([gates, gates * (moments.clock[:, None] - times) / spreads])
        lines = _refit(design, path, np.vstack([mixture.means[:, 1:], slopes]))
        centres, slopes = lines[: len(times)], lines[len(times) :] / spreads[:, None]

        covariances = np.tensordot(gates / gates.sum(axis=0), scatter, axes=(0, 0))
        inside = ((space.basis @ scatter.mean(axis=0)) * space.basis).sum(axis=1)
        residual = np.maximum(moments.variance.mean(axis=0) - inside, 0)
        timing = mixture.weights, times, spreads
        return cls(*timing, centres, slopes, covariances, space.origin, space.basis, residual)

    def regress(self, time: Array) -> tuple[Array, Array]:
        """Eq. 2 and 21: the mean (n, d) and covariance (n, d, d) in coordinates at (n,) times.

        The covariances are weighted by h and not by h², which understates them in an overlap.
        """
        gates = _gates(self.weights, self.times, self.time_spreads, time)
        latent = gates @ self.centres + (gates * (time[:, None] - self.times)) @ self.slopes
        lifted = self.basis @ self.covariances @ self.basis.T + np.diag(self.residual)
        lifted = (lifted + lifted.transpose(0, 2, 1)) / 2
        return self.origin + latent @ self.basis.T, np.tensordot(gates, lifted, axes=1)


def _nodes(clock: Array, path: Array, scatter: Array) -> Gaussians:
    """Eq. 13: each node as a Gaussian over time and latent posture."""
    n, q = path.shape
    covariances = np.zeros((n, q + 1, q + 1))
    covariances[:, 0, 0] = (clock[-1] / n) ** 2 / 12
    covariances[:, 1:, 1:] = scatter + FLOOR * path.var(axis=0).sum() / q * np.eye(q)
    return Gaussians(np.full(n, 1 / n), np.column_stack([clock, path]), covariances)


def _merged(nodes: Gaussians, count: int, settings: Settings) -> Gaussians:
    """Eq. 18 to 20: pair up the nodes, then merge neighbours while that lowers the BIC."""
    n, dims = nodes.means.shape
    groups = min(n // 2, MOST_GROUPS)
    samples = min(count, TRUSTED_TAKES) * n
    parameters = 1 + dims + dims * (dims + 1) / 2
    penalty = parameters / 2 * np.log(samples) / samples
    most = settings.max_components or min(n // 6, 128)
    return merge_neighbours(
        pooled(nodes, np.eye(groups)[np.arange(n) * groups // n]), penalty, most
    )


def _gates(weights: Array, times: Array, spreads: Array, time: Array) -> Array:
    """h, (n, K): how much each component has to say at each time."""
    logs = np.log(weights / spreads) - ((time[:, None] - times) / spreads) ** 2 / 2
    gates = np.exp(logs - logs.max(axis=1, keepdims=True))
    return gates / gates.sum(axis=1, keepdims=True)


def _refit(design: Array, path: Array, lines: Array) -> Array:
    """The lines whose blend is nearest to the path, by least squares.

    EM fits each line alone, and their blend cuts every corner. A compact motion learns from its
    own regression, and would cut them again at each teaching.
    """
    normal = design.T @ design + RIDGE * np.eye(len(lines))
    return lines + np.linalg.solve(normal, design.T @ (path - design @ lines))
