"""Dimensional reduction (§2.4): the few directions in which the motion takes place."""

from dataclasses import dataclass

import numpy as np

from handhold.motion.moments import Moments
from handhold.numerics import Array


@dataclass(frozen=True, eq=False)
class LatentSpace:
    """Coordinates x and latent values z, related by z = (x − origin) into and x = origin + basis z."""

    origin: Array  # (d,): v.
    basis: Array  # (d, q): W, in the coordinates' own units.
    into: Array  # (d, q)

    @classmethod
    def of(cls, moments: Moments, coverage: float, fewest: int = 1) -> "LatentSpace":
        """Eq. 11 and 12, with each coordinate weighed by what it carries.

        A coordinate is divided by its standard deviation, so its unit changes nothing, and then
        multiplied by the share of that which the takes have in common. An idle joint's drift
        differs from take to take, and so stays small.
        """
        origin = moments.mean.mean(axis=0)
        offsets = moments.mean - origin
        shared = offsets.T @ offsets / len(offsets)
        total = shared + moments.covariance.mean(axis=0)
        moves = (moments.mean != moments.mean[0]).any(axis=0)
        weights = moves * np.sqrt(shared.diagonal()) / np.where(moves, total.diagonal(), 1.0)

        variances, directions = np.linalg.eigh(total * np.outer(weights, weights))
        variances, directions = variances[::-1], directions[:, ::-1]
        covered = np.searchsorted(np.cumsum(variances), (coverage - 1e-12) * variances.sum())
        directions = directions[:, : min(max(covered + 1, fewest), moves.sum())]
        directions = directions * np.sign(
            directions[np.abs(directions).argmax(axis=0), range(directions.shape[1])]
        )
        lengths = np.divide(1, weights, out=np.zeros(len(weights)), where=moves)
        return cls(origin, directions * lengths[:, None], directions * weights[:, None])
