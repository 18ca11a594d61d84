"""A stage in which the tool turns something about a hinge, such as a wheel or a door."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from handhold.numerics import Array, Frozen, quaternions
from handhold.task.alignment import START, WORLD, AlignedExamples
from handhold.task.tolerances import CLEARLY, EXACT, MOVED, PERHAPS

POINTS = 12  # Of each example, that a circle is fitted to.


@dataclass(frozen=True, eq=False)
class Arc(Frozen):
    """A circle that is fixed in one frame. Each scene has its own part of it."""

    stage: int  # The keyframe that it leads to.
    frame: int
    centre: Array  # (3,) in that frame.
    axes: Array  # (3, 3) whose columns are two directions in its plane, and then its hinge.
    sweep: float  # The mean angle, which says which way round it goes.

    @classmethod
    def fit(cls, aligned: AlignedExamples, stage: int, paths: Array) -> Self | None:
        """The arc of (K, n, 3) paths, if they are different parts of one circle in some frame.

        Paths that are all the same part need none: a shape in that frame does the same.
        """
        size, ends = aligned.size, paths[:, [0, -1]]
        chords = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
        if len(paths) < 2 or chords.max() < MOVED * size or np.ptp(chords) < EXACT * size:
            return None
        points = paths[:, np.linspace(0, paths.shape[1] - 1, POINTS).round().astype(int)]
        if np.linalg.norm(np.diff(points, axis=1), axis=2).sum() < (1 + EXACT) * chords.sum():
            return None  # They are straight.
        local = ((points[:, None] - aligned.frames[:, :, None, :3]) @ aligned.axes).swapaxes(0, 1)
        centres, axes, radii, misses = _circles(local.reshape(len(local), -1, 3))
        if (misses := np.hypot(misses, EXACT * size)).min() > MOVED * size / 2:
            return None
        costs = misses.copy()
        costs[[WORLD, START]] *= PERHAPS, np.inf  # An object takes its hinge along.
        frame = int(costs.argmin())
        arc = cls(stage, frame, centres[frame], axes[frame], 0.0)
        swept = _swept(arc._polar(aligned.frames, points)[1])
        sweeps, radius, miss = swept[:, -1], radii[frame], misses[frame]
        bulge = radius * (1 - math.cos(min(np.abs(sweeps).max() / 2, math.pi)))
        goes_on = np.abs(np.diff(swept)).sum() < PERHAPS * np.abs(sweeps).sum()
        if not (goes_on and CLEARLY**2 * miss < bulge and CLEARLY * miss < radius * np.ptp(sweeps)):
            return None
        return cls(stage, frame, centres[frame], axes[frame], float(aligned.mean(sweeps)))

    def progress(self, frames: Array, paths: Array) -> Array:
        """(K, n) how much of its own angle each of (K, n, 3) paths has turned through."""
        swept = _swept(self._polar(frames, paths)[1])
        return np.clip(swept / np.where(swept[:, -1:], swept[:, -1:], 1), 0, 1)

    def between(self, frames: Array, ends: Array, progress: Array) -> Array:
        """(K, n, 3) points from one of (K, 2, 3) ends to the other, in (K, frames, 7) scenes."""
        radius, angle, height = polar = self._polar(frames, ends)
        angle[:, 1] -= math.tau * np.round((angle[:, 1] - angle[:, 0] - self.sweep) / math.tau)
        radius, angle, height = polar[..., :1] + progress * np.diff(polar)
        centre, axes = self._in_scenes(frames)
        local = np.stack([radius * np.cos(angle), radius * np.sin(angle), height], axis=-1)
        return centre + local @ axes.mT

    def _in_scenes(self, frames: Array) -> tuple[Array, Array]:
        rotations = quaternions.to_matrix(frames[:, self.frame, 3:])
        return (frames[:, self.frame, :3] + rotations @ self.centre)[:, None], rotations @ self.axes

    def _polar(self, frames: Array, points: Array) -> Array:
        """(3, K, n) the radius, the angle and the height of (K, n, 3) points."""
        centre, axes = self._in_scenes(frames)
        x, y, z = np.moveaxis((points - centre) @ axes, -1, 0)
        return np.array([np.hypot(x, y), np.arctan2(y, x), z])


def _swept(angles: Array) -> Array:
    return np.unwrap(angles, axis=1) - angles[:, :1]


def _circles(points: Array) -> tuple[Array, Array, Array, Array]:
    """The centre, axes, radius and RMS miss of the best circle through each of (F, n, 3) sets.

    The plane is that of the principal axes, and in it the circle is Kåsa's algebraic fit.
    """
    middle = points.mean(axis=1, keepdims=True)
    offsets = points - middle
    spreads, axes = np.linalg.eigh(offsets.mT @ offsets)
    spreads, axes = spreads[:, ::-1], axes[..., ::-1]
    local = offsets @ axes
    flat = local[..., :2]
    centres = (flat * np.square(flat).sum(axis=2, keepdims=True)).sum(axis=1)
    centres /= 2 * spreads[:, :2] + 1e-12 * spreads[:, :1]
    radii = np.linalg.norm(flat - centres[:, None], axis=2)
    misses = np.sqrt(radii.var(axis=1) + local[..., 2].var(axis=1))
    centres = middle[:, 0] + (axes[..., :2] @ centres[..., None])[..., 0]
    return centres, axes, radii.mean(axis=1), misses
