"""The point of a tool on which takes agree, found as a tool's centre point is calibrated."""

import numpy as np

from handhold.numerics import ROUNDING, Array, Mask
from handhold.takes.judging import FEWEST_TAKES
from handhold.task.tolerances import CLEARLY, EXACT, MOVED, PERHAPS, PRECISE, STEADY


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
    own = (weights / np.maximum(1 - weights, ROUNDING)).reshape(-1, *[1] * right.ndim)
    others = np.linalg.solve(normal - own * squares, own * products - right)
    point = -np.linalg.solve(normal, right)
    left_out, fitted = (
        np.tensordot(weights, np.square(places + rotations @ each).sum(axis=(-2, -1)), 1)
        for each in (others, point)
    )
    # Two or three takes differ by turns about nearly one axis, and hardly place it along that.
    variance = (
        np.minimum(left_out, CLEARLY**2 * fitted) if len(weights) <= FEWEST_TAKES + 1 else left_out
    )
    return point[..., 0].astype(float), variance


def is_tool_point(point: Array, variance: Array, without: Array | float, size: float) -> Mask:
    """Whether a fit is precise, and clearly better than the variance `without` a tool point."""
    is_better = CLEARLY * (variance + (EXACT * size) ** 2) < without
    length = np.linalg.norm(point, axis=-1)
    # A long tool is aimed less finely, however small the hand's own path is.
    allowed = np.minimum((PERHAPS * MOVED * length) ** 2, without / CLEARLY**2)
    is_precise = variance < np.maximum(allowed, PRECISE * MOVED * size**2)
    return is_better & is_precise & (length < PERHAPS * size)
