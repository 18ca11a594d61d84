"""Inverse kinematics along a path, and the one rule for accepting its solution.

It needs a limb's `Chain` and no model, so it works without MuJoCo.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import solveh_banded

from handhold.numerics import ROUNDING, Array, Mask
from handhold.numerics.kinematic_chain import ITERATIONS, LEVER, Chain

REACHED = 0.001  # m from a pose. A rotation counts as the way that it moves the end of `LEVER`.
FULL_ARM = 6  # Joints. With fewer, a limb cannot take every orientation.
ASKEW = 0.05  # rad that such a limb may miss by, as a mean of its own poses does.
# A joint may step this many rad, and this many more for each rad or `LEVER` that the tool moves.
# More is a flip through a singularity.
LARGEST_STEP, LARGEST_RATIO = 0.15, 7.0
CONVERGED = 1e-4  # A step that lowers a path's cost by a smaller share is the last.

# From (n, k) postures to m residuals at each, (n, m), and their (n, m, k) derivatives.
Residuals: TypeAlias = Callable[[Array], tuple[Array, Array]]


class JointPath(NamedTuple):
    """A limb's postures for n poses of its tool. They are accepted if none is missed or jumps."""

    postures: Array  # (n, k)
    missed: Mask  # (n,)
    jumps: Mask  # (n,) from the posture before.


def solve(
    chain: Chain,
    positions: Array,
    quaternions: Array | None,
    start: Array,
    toward: Array | None = None,
    *,
    tolerance: Array | float = REACHED,
    nearest_orientation: bool = False,
) -> JointPath:
    """The postures that `Chain.follow` finds for these arguments, and where they fail.

    Args:
        tolerance: In metres, for all poses or (n,) for each, where they need not be met exactly.
        nearest_orientation: Whether a limb with too few joints may miss an orientation by any
            angle. It comes as near as it can.
    """
    postures, misses = chain.follow(positions, quaternions, start, toward)
    angle = tolerance / LEVER
    if len(start) < FULL_ARM:
        angle = np.inf if nearest_orientation else np.maximum(angle, ASKEW)
    missed = (misses[:, 0] > tolerance) | (misses[:, 1] > angle)
    return JointPath(postures, missed, jumps_in(postures, positions, quaternions))


def jumps_in(postures: Array, positions: Array, quaternions: Array | None) -> Mask:
    """Which of (n, k) postures are further from the one before than the tool's poses explain."""
    moves = np.linalg.norm(np.diff(positions, axis=0), axis=1) / LEVER
    if quaternions is not None:
        cosines = np.abs((quaternions[1:] * quaternions[:-1]).sum(axis=1))
        moves += 2 * np.arccos(np.minimum(cosines, 1))
    jumps = np.abs(np.diff(postures, axis=0)).max(axis=1) > LARGEST_STEP + LARGEST_RATIO * moves
    return np.append(False, jumps)


def flips(before: Array, after: Array) -> Mask:
    """Which of n pairs of nearby postures have a singularity between, by (n, 6, k) Jacobians."""
    return _gram_determinants(before, after) < -(ROUNDING**2)


def log_manipulability(chain: Chain, postures: Array) -> Array:
    """The (n,) logarithms of Yoshikawa's measure, which is zero at a singularity."""
    jacobians = chain.linearised(postures)[1]
    return np.log(np.maximum(_gram_determinants(jacobians, jacobians), ROUNDING**2)) / 2


def _gram_determinants(a: Array, b: Array) -> Array:
    return np.linalg.det(a.mT @ b if a.shape[2] < FULL_ARM else a @ b.mT)


def optimised(
    chain: Chain, residuals: Residuals, postures: Array, usual: Array, stiffness: float
) -> Array:
    """The (n, k) path that minimises ‖residuals‖² + ‖stiffness · Δ²(path − usual)‖².

    It is found by Levenberg-Marquardt from `postures`, of which the first stays, and none crosses
    a singularity. Second differences Δ² join only neighbours, so each step solves a banded system.
    """
    n, k = postures.shape
    bending = stiffness * np.diff(np.eye(n), 2, axis=0)
    coupling, (rows, columns) = bending.T @ bending, np.tril_indices(k)

    def evaluated(path: Array) -> tuple[float, Array, Array]:
        values, slopes = residuals(path)
        return np.square(values).sum() + np.square(bending @ (path - usual)).sum(), values, slopes

    (cost, values, slopes), damping = evaluated(postures), 1.0
    jacobians = chain.linearised(postures)[1]
    for _ in range(ITERATIONS):
        gradient = np.einsum("nmk,nm->nk", slopes, values) + coupling @ (postures - usual)
        bands = np.zeros((2 * k + 1, n, k))
        bands[rows - columns, :, columns] = (slopes.mT @ slopes)[:, rows, columns].T
        for apart in range(3):
            bands[apart * k, : n - apart] += coupling.diagonal(apart)[:, None]
        bands[0] += damping
        step = solveh_banded(bands[:, 1:].reshape(len(bands), -1), gradient[1:].ravel(), lower=True)
        step = np.vstack([np.zeros(k), step.reshape(-1, k)])
        path = postures - step / max(np.abs(step).max() / LARGEST_STEP, 1)
        after = chain.linearised(path)[1]
        if flips(jacobians, after).any() or (trial := evaluated(path))[0] > cost:
            damping *= 10
            continue
        gain, postures, jacobians, damping = cost - trial[0], path, after, damping / 3
        cost, values, slopes = trial
        if gain <= CONVERGED * cost:
            break
    return postures
