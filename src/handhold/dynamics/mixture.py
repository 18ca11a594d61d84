"""A Gaussian mixture over position and velocity, laid along the takes with no optimiser.

Each take is cut into short, equally long pieces, and each piece is one component. `flow` gives the
components their covariances and regresses velocity on position.
"""

import math
from typing import NamedTuple

import numpy as np

from handhold.dynamics.memory import arc_length
from handhold.numerics import Array
from handhold.numerics.sampling import interpolate, smoothstep

BEND = 3.0  # A take that misses the goal is bent over this many times the miss.
SLOWEST, FASTEST = 1 / 8, 5.0  # Of a take's mean speed. A field cannot wait, nor snap.


class Components(NamedTuple):
    """K components, each take's in order of travel. Lengths are in sizes."""

    centres: Array  # (K, dims)
    headings: Array  # (K, dims) unit vectors.
    slowness: Array  # (K,) seconds a size.
    to_go: Array  # (K,) length left to the goal, along the take.
    gone: Array  # (K,) length from the take's start.
    weights: Array  # (K,) how many takes it stands for.


def lay(times: Array, paths: Array, weights: Array, spacing: float) -> Components:
    """Components at most `spacing` apart on (m, n, dims) paths, each bent to end at the origin."""
    rows = zip(times, paths, weights, strict=True)
    each = [_along(time, bent_home(path), weight, spacing) for time, path, weight in rows]
    return Components(*map(np.concatenate, zip(*each, strict=True)))


def bent_home(path: Array) -> Array:
    """The path, with its last stretch bent so that it ends at the origin."""
    length = arc_length(path)
    span = min(length[-1], BEND * float(np.linalg.norm(path[-1]))) or length[-1]
    return path - smoothstep(1 - (length[-1] - length) / span)[:, None] * path[-1]


def _along(time: Array, path: Array, weight: float, spacing: float) -> Components:
    length = arc_length(path) + 1e-12 * np.arange(len(path))  # Rising, even through a hold.
    pieces = max(math.ceil(length[-1] / spacing), 1)
    cuts = np.linspace(0, length[-1], pieces + 1)
    chords = np.diff(interpolate(length, path, cuts), axis=0)
    chord_lengths = np.maximum(np.linalg.norm(chords, axis=1), 1e-12)
    gone = (cuts[1:] + cuts[:-1]) / 2

    mean = time[-1] / length[-1]
    slowness = np.diff(np.interp(cuts, length, time)) / chord_lengths
    return Components(
        centres=interpolate(length, path, gone),
        headings=chords / chord_lengths[:, None],
        slowness=np.clip(slowness, mean / FASTEST, mean / SLOWEST),
        to_go=length[-1] - gone,
        gone=gone,
        weights=np.full(pieces, weight),
    )
