"""The point of a tool on which takes agree, found as a tool's centre point is calibrated."""

import numpy as np

from handhold.numerics import Array
from handhold.task.tolerances import STEADY


def fit_tool_point(rotations: Array, places: Array, weights: Array) -> tuple[Array, Array]:
    """The (..., 3) point t for which places + rotations @ t varies least, by ridge regression.

    With it comes the (...) variance that is left when each take gets the t of the others.

    Args:
        rotations, places: The tool's (K, ..., 3, 3) and (K, ..., 3), in the frame that it works in.
        weights: (K,) which sum to 1.
    """
    rotations, places = (x - np.tensordot(weights, x, 1) for x in (rotations, places[..., None]))
    squares, products = rotations.mT @ rotations, rotations.mT @ places
    normal = np.tensordot(weights, squares, 1) + STEADY**2 * np.eye(3)
    right = np.tensordot(weights, products, 1)
    own = (weights / (1 - weights)).reshape(-1, *[1] * right.ndim)
    others = np.linalg.solve(normal - own * squares, own * products - right)
    misses = np.square(places + rotations @ others).sum(axis=(-2, -1))
    point = -np.linalg.solve(normal, right)[..., 0].astype(float)
    return point, np.tensordot(weights, misses, 1)
