"""Distances between sets of points."""

import numpy as np

from handhold.numerics import Array


def square_distances(a: Array, b: Array) -> Array:
    """(n, m) between (n, d) and (m, d) points, which should lie around the origin."""
    return np.maximum((a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1), 0)
