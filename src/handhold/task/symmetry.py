"""The orientations of an object that are one, because it is symmetric or its tracker flips.

An object of order m looks the same after 1/m of a turn about its own z axis, which a teacher may
state. That a tracker takes one face for another is shown by the takes.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from handhold.errors import Fix, HandholdError, Option, unknown
from handhold.numerics import Array, Frozen, Indices, Mask, frozen, quaternions
from handhold.task.tolerances import LEVER, MOVED, TOUCH

if TYPE_CHECKING:
    from handhold.task.examples import Example
    from handhold.task.layout import Layout

HIGHEST_ORDER = 360  # At one a degree, an object is as good as round.
LEVEL = math.cos(math.radians(10))  # Within this, an object rests on a face as it did before.


@dataclass(frozen=True, eq=False)
class Facing(Frozen):
    """How one object faced in a typical take, and the other frames that it may be given in."""

    order: int
    pose: Array  # (7,)
    meeting: Array  # (7,) the tool's pose in its frame, where the tool is nearest.
    size: float  # Of the job.
    level: bool  # Whether it rested on a face in every take, so that a flip can be told.
    flips: Array  # (f, 4) the rotations that undid those in the takes.

    def folds(self, pose: Array) -> bool:
        """Whether a take with this (7,) pose might have to be put in another frame."""
        return self.order > 1 or (self.level and bool(up(pose[3:]) @ self._up <= LEVEL))

    def in_take(self, pose: Array, final: Array, tool: Array) -> tuple[Array, Array]:
        """Its first and last pose, in the frame in which the tool meets it most as usual."""
        turn = self.undoing(pose, tool)
        first, last = (np.append(p[:3], quaternions.multiply(p[3:], turn)) for p in (pose, final))
        return first, last

    def undoing(self, pose: Array, tool: Array) -> Array:
        """The rotation of its own frame that `in_take` applies, for a path of (n, 7) poses."""
        turns = self._righting(pose[3:], _cube()) if self.level else quaternions.IDENTITY[None]
        turns = self._equivalents(turns)
        if len(turns) == 1:
            return turns[0]
        misses = self.misses(pose[:3], quaternions.multiply(pose[3:], turns), tool)
        return turns[misses.argmin()]

    def in_scene(self, pose: Array) -> Array:
        """Its (7,) pose with any known flip undone, and turned as near as can be to the usual."""
        if self.order == 1 and not len(self.flips):
            return pose
        turns = self._righting(pose[3:], self.flips)
        is_cube = (np.abs(quaternions.rotate(self.flips, self._up) @ self._up) < LEVEL).any()
        if (
            is_cube and not self._stands(pose[3:], turns).any()
        ):  # Only a cube's side is like its top.
            turns = self._righting(pose[3:], _cube())
        options = quaternions.multiply(pose[3:], self._equivalents(turns))
        return np.append(pose[:3], options[np.abs(options @ self.pose[3:]).argmax()])

    def misses(self, place: Array, orientations: Array, tool: Array) -> Array:
        """How far the tool is from meeting it as usual, if it has each of (n, 4) orientations."""
        met = _meeting(tool, place, orientations)
        angles = 2 * np.arccos(np.minimum(np.abs(met[:, 3:] @ self.meeting[3:]), 1))
        angles *= bool((tool[:, 3:] != quaternions.IDENTITY).any())
        offsets = np.linalg.norm(met[:, :3] - self.meeting[:3], axis=1)
        return np.hypot(offsets, LEVER * self.size * angles)

    @cached_property
    def _up(self) -> Array:
        return up(self.pose[3:])

    def _equivalents(self, turns: Array) -> Array:
        """(n, 4) turns, each followed by those of the symmetry. A cube may have any face up."""
        axis = np.eye(3)[np.abs(self._up).argmax() if len(self.flips) else 2]
        about = quaternions.from_vector(
            np.outer(np.arange(self.order), axis) * math.tau / self.order
        )
        return quaternions.multiply(turns[:, None], about).reshape(-1, 4)

    def _righting(self, orientation: Array, turns: Array) -> Array:
        """Those of (n, 4) turns that bring the usual side up, or none if it is up or none does."""
        stands = self._stands(orientation, np.vstack([quaternions.IDENTITY, turns]))
        return quaternions.IDENTITY[None] if stands[0] or not stands.any() else turns[stands[1:]]

    def _stands(self, orientation: Array, turns: Array) -> Mask:
        return up(quaternions.multiply(orientation, turns)) @ self._up > LEVEL


def facings_of(examples: Sequence["Example"], layout: "Layout") -> tuple[Facing, ...]:
    """Each object's, from the first take that has it the commonest way up."""
    scenes, facings = np.array([example.scene for example in examples]), []
    tools = cache(lambda take: layout.tool_poses(examples[take].points))
    for index, order in enumerate(layout.symmetry):
        ups = up(scenes[:, index, 3:])
        alike = ups @ ups.T > LEVEL
        pose = scenes[usual := int(alike.sum(axis=1).argmax()), index]
        tool, level = tools(usual), len(layout.places[index].turn) > 1
        size = float(np.linalg.norm(np.ptp(tool[:, :3], axis=0)))
        common = pose, _meeting(tool, pose[:3], pose[None, 3:])[0], size
        facing, flips = Facing(1, *common, level, np.empty((0, 4))), []
        for take in np.flatnonzero(~alike[usual]):
            other, tool = scenes[take, index], tools(take)
            flips.append(facing.undoing(other, tool))
            both = quaternions.multiply(other[3:], np.array([flips[-1], quaternions.IDENTITY]))
            undone, as_given = facing.misses(other[:3], both, tool)
            # One that really lies on its side is met at another height.
            rise = _meeting(tool, other[:3], both[:1])[0, :3] - facing.meeting[:3]
            level &= up(both[0]) @ ups[usual] > LEVEL and undone < as_given + TOUCH * size
            level &= abs(rise @ ups[usual]) < MOVED * size
        facings.append(
            Facing(order, *common, bool(level), np.reshape(flips if level else [], (-1, 4)))
        )
    return tuple(facings)


def orders_of(symmetry: Mapping[str, int], objects: Sequence[str]) -> tuple[int, ...]:
    """The order of each object, which is 1 if `symmetry` does not name it."""
    example = Fix("For a cube, give", Option("symmetry", {objects[0]: 4}))
    if not isinstance(symmetry, Mapping):
        raise HandholdError(f"Expected a symmetry for each object by name: {symmetry!r}.", example)
    for name, order in symmetry.items():
        if name not in objects:
            raise unknown("object", name, objects)
        if not np.isscalar(order) or order not in range(1, HIGHEST_ORDER + 1):
            raise HandholdError(
                f"Expected the symmetry of {name} as the times that it looks the same in a whole "
                f"turn, from 1 to {HIGHEST_ORDER}, got {order!r}.",
                example,
            )
    return tuple(int(symmetry.get(name, 1)) for name in objects)


def equivalents(orientations: Array, order: int) -> Array:
    """The (..., order, 4) orientations in which an object looks as in (..., 4) `orientations`."""
    rotations = quaternions.about_z(np.linspace(0, math.tau, order, endpoint=False))
    return quaternions.multiply(orientations[..., None, :], rotations)


def up(orientations: Array) -> Array:
    """(..., 3) the vertical, in the own frames of objects with (..., 4) orientations."""
    return quaternions.to_matrix(orientations)[..., 2, :]


def sides_up(orientations: Array) -> Indices | None:
    """(K,) which side is up in each of (K, 4) orientations, if they fall into a few such groups."""
    cosines = up(orientations) @ up(orientations).T
    labels = (cosines > LEVEL).argmax(axis=1)
    is_clear = ((cosines > LEVEL) | (cosines < 1 - LEVEL / 2)).all()
    counts = np.unique(labels, return_counts=True)[1]
    return labels if is_clear and len(counts) > 1 and np.sort(counts)[-2] > 1 else None


def _meeting(tool: Array, place: Array, orientations: Array) -> Array:
    """The tool's (n, 7) pose in each of an object's frames, where it is nearest to the object."""
    nearest = tool[np.linalg.norm(tool[:, :3] - place, axis=1).argmin()]
    offsets = quaternions.rotate(quaternions.conjugate(orientations), nearest[:3] - place)
    return np.hstack([offsets, quaternions.between(orientations, nearest[3:])])


@cache
def _cube() -> Array:
    """(24, 4) the rotations that leave a cube the same."""
    parts = [q for q in product((1, 0, -1), repeat=4) if q > (0,) * 4 and q.count(0) != 1]
    return frozen(quaternions.normalised(np.array(parts, float)))
