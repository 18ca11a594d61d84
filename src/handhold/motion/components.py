"""The paper's model: a Gaussian mixture over time and latent posture (§2.1, §2.5 to §2.7)."""

import math
from dataclasses import dataclass

import numpy as np

from handhold.motion.latent import LatentSpace
from handhold.motion.moments import Moments
from handhold.motion.settings import MOST_COMPONENTS, Settings
from handhold.numerics import Array
from handhold.numerics.gaussians import Gaussians, merge_neighbours, pooled, refine

FLOOR = 1e-4  # Of the latent variance: added to each node's, which one take leaves at zero.
TRUSTED_TAKES = 30  # More takes than this would only raise K without end.
# How far the regression may be from the mean: shares of the motion's standard deviation, and of
# the mean's standard error.
MISFIT, CHANCE = 0.015, 0.3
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
    def fit(
        cls, moments: Moments, settings: Settings, at_least: "Components | None" = None
    ) -> "Components":
        """Reduce the dimensions, choose K by merging, refine by EM, and fit the lines.

        BIC overlooks a bend that is smaller than the takes' scatter, however sure the mean is of
        it. So K is raised, within its bound, until the regression follows the mean.
        """
        fewest, dims = at_least.centres.shape if at_least else (1, 1)
        most = settings.max_components or min(len(moments.clock) // 5, MOST_COMPONENTS)
        space = LatentSpace.of(moments, settings.coverage, dims)
        path = (moments.mean - space.origin) @ space.into
        scatter = space.into.T @ moments.covariance @ space.into
        nodes = _nodes(moments.clock, path, scatter)
        pairs, penalty = _paired(nodes), _penalty(nodes, moments.count)
        allowed = MISFIT**2 * path.var(axis=0).sum()
        allowed += CHANCE**2 * scatter.mean(axis=0).trace() / moments.count
        while True:
            merged = merge_neighbours(pairs, penalty, fewest, max(most, fewest))
            mixture = refine(merged, nodes, settings.tolerance)
            timing, gates, centres, slopes, misfit = _lines(mixture, moments.clock, path)
            if misfit <= allowed or len(merged.weights) >= min(most, len(pairs.weights)):
                break
            fewest = min(math.ceil(1.5 * len(merged.weights)), most)

        covariances = np.tensordot(gates / gates.sum(axis=0), scatter, axes=(0, 0))
        inside = ((space.basis @ scatter.mean(axis=0)) * space.basis).sum(axis=1)
        residual = np.maximum(moments.variance.mean(axis=0) - inside, 0)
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


def _paired(nodes: Gaussians) -> Gaussians:
    """Eq. 18: the mixture with which merging starts."""
    n = len(nodes.weights)
    groups = min(n // 2, 2 * MOST_COMPONENTS)
    return pooled(nodes, np.eye(groups)[np.arange(n) * groups // n])


def _penalty(nodes: Gaussians, count: int) -> float:
    """Eq. 14 and 20: what BIC charges a sample for one more component, time included."""
    n, dims = nodes.means.shape
    samples = min(count, TRUSTED_TAKES) * n
    return (1 + dims + dims * (dims + 1) / 2) / 2 * math.log(samples) / samples


def _gates(weights: Array, times: Array, spreads: Array, time: Array) -> Array:
    """h, (n, K): how much each component has to say at each time."""
    logs = np.log(weights / spreads) - ((time[:, None] - times) / spreads) ** 2 / 2
    gates = np.exp(logs - logs.max(axis=1, keepdims=True))
    return gates / gates.sum(axis=1, keepdims=True)


def _lines(
    mixture: Gaussians, clock: Array, path: Array
) -> tuple[tuple[Array, Array, Array], Array, Array, Array, float]:
    """The mixture's timing and gates, and the lines whose blend is nearest to the path.

    EM fits each line alone, and their blend cuts every corner. A compact motion learns from its
    own regression, and would cut them again at each teaching. Least squares leaves none cut.
    """
    times, spreads = mixture.means[:, 0], np.sqrt(mixture.covariances[:, 0, 0])
    gates = _gates(mixture.weights, times, spreads, clock)
    design = np.hstack([gates, gates * (clock[:, None] - times) / spreads])
    lines = np.vstack([mixture.means[:, 1:], mixture.covariances[:, 0, 1:] / spreads[:, None]])
    normal = design.T @ design + RIDGE * np.eye(len(lines))
    lines += np.linalg.solve(normal, design.T @ (path - design @ lines))
    misfit = ((path - design @ lines) ** 2).sum() / len(path)
    centres, slopes = lines[: len(times)], lines[len(times) :] / spreads[:, None]
    return (mixture.weights, times, spreads), gates, centres, slopes, misfit
