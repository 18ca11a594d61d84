"""A Gaussian mixture over position and velocity, laid along the takes with no optimiser.

Each take is cut into short, equally long pieces, and each piece is one component. `flow` gives the
components their covariances, and regresses velocity on position.
"""

import math
from typing import NamedTuple

import numpy as np

from handhold.dynamics.memory import weighted_quantile
from handhold.numerics import Array, Mask
from handhold.numerics.distances import arc_length
from handhold.numerics.sampling import interpolate, smoothstep

PIECE = 0.75  # Of the guard's reach: the longest piece. Its argument needs stones reach / 4 apart.
BEND = 3.0  # A take that misses the goal is bent over this many times the miss.
PACE_SPAN = 0.02  # Sizes to either side, over which a speed is averaged.
SLOWEST = 1 / 8  # Of a take's mean speed. A field that waited would never move on.
GLITCH = 0.05  # A speed that is kept up for less of a take's time is a gap in the log, or a snap.


class Components(NamedTuple):
    """K components, each take's in order of travel. Lengths are in sizes."""

    stones: Array  # (K, 3, dims) the middles of each piece's thirds, on which the guard steps.
    headings: Array  # (K, dims) unit vectors.
    slowness: Array  # (K,) seconds a size.
    lengths: Array  # (K,)
    to_go: Array  # (K,) length from the centre to the goal, along the take.
    gone: Array  # (K,) length from the take's start.
    weights: Array  # (K,) how many takes it stands for.

    @property
    def centres(self) -> Array:
        """(K, dims) mean positions."""
        return self.stones[:, 1]

    @property
    def leading(self) -> Mask:
        """(K,) whether each is the first of its take."""
        return self.gone < self.lengths


def lay(times: Array, paths: Array, weights: Array, reach: float) -> Components:
    """Components on (m, n, dims) paths, each bent to end at the origin."""
    rows = zip(times, paths, weights, strict=True)
    each = [along(time, bent_home(path), weight, reach) for time, path, weight in rows]
    return Components(*map(np.concatenate, zip(*each, strict=True)))


def bent_home(path: Array) -> Array:
    """The path, with its last stretch bent so that it ends at the origin."""
    length = arc_length(path)
    span = min(max(BEND * float(np.linalg.norm(path[-1])), 1e-6), length[-1])
    return path - smoothstep(1 - (length[-1] - length) / span)[:, None] * path[-1]


def along(time: Array, path: Array, weight: float, reach: float) -> Components:
    """The components of one (n, dims) path."""
    length = arc_length(path) + 1e-12 * np.arange(len(path))  # Rising, even through a hold.
    total = length[-1]
    pieces = math.ceil(total / (PIECE * reach))
    sixths = np.linspace(0, total, 6 * pieces + 1)
    points, gone = interpolate(length, path, sixths), sixths[3::6]
    chords = points[6::6] - points[:-6:6]

    before, after = np.maximum(gone - PACE_SPAN, 0), np.minimum(gone + PACE_SPAN, total)
    slowness = (np.interp(after, length, time) - np.interp(before, length, time)) / (after - before)
    briskest = weighted_quantile(slowness, slowness, GLITCH)
    return Components(
        stones=points[1::2].reshape(pieces, 3, -1),
        headings=chords / np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-12),
        slowness=np.clip(slowness, briskest, time[-1] / total / SLOWEST),
        lengths=np.full(pieces, total / pieces),
        to_go=total - gone,
        gone=gone,
        weights=np.full(pieces, weight),
    )
