"""The scenes that a task's takes cover, and the scenes that would add most to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from handhold.errors import LimitError
from handhold.numerics import Array, Frozen, Mask, frozen, quaternions
from handhold.takes.ways import MISFITS
from handhold.task.canonical import CanonicalForm
from handhold.task.layout import Layout, SceneLike
from handhold.task.planning import planned_path
from handhold.task.symmetry import equivalents, up
from handhold.task.tolerances import LEVER, MOVED, PRECISE
from handhold.task.way import Way

MARGIN = 0.15  # Of the size: how far an object may be from a place, on the word of one take.
GAPS = 2.5  # How far it may be beyond the places of several, in the mean gaps between them.
FURTHEST = 0.4  # Of the size, however sure the model is: nobody knows where the table ends.
TURN, TILT = math.radians(45), math.radians(15)  # How far from an orientation that was shown.
CROWDING = 0.5  # Of the least that was shown: how close together two objects may be.

# A convex hull is kept as its reach along these directions over the table, then up and down.
ANGLES = np.arange(32) * (math.tau / 32)
_DIRECTIONS = np.vstack(
    [np.column_stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]), [[0, 0, 1], [0, 0, -1]]]
)


@dataclass(frozen=True, eq=False)
class Region(Frozen):
    """The scenes in which a task can be trusted. Get one from `Task.region`.

    Each object that matters lies in or near the convex hull of its places in the takes, and is
    turned much as in one of them. How near follows from how well the takes predict each other. No
    two are much closer together than they were. A robot that was taught in joints can also reach
    the whole plan.
    """

    ways: tuple[Way, ...]
    form: CanonicalForm
    scenes: Array  # (n, objects, 7) those that were shown, in that form.

    def contains(self, scene: SceneLike) -> bool:
        """Whether the takes cover this scene."""
        poses = self.canonical(self.layout.parsed(scene, self.scenes[0]))
        return not self.unlike(poses) and self.reaches(poses)

    def objections(self, scene: SceneLike) -> dict[str, str]:
        """The objects of this scene that are unlike the takes, each with a sentence on how."""
        return self.unlike(self.canonical(self.layout.parsed(scene, self.scenes[0])))

    @property
    def layout(self) -> Layout:
        return self.ways[0].aligned.layout

    @property
    def size(self) -> float:
        return self.ways[0].aligned.size

    @cached_property
    def relevant(self) -> list[int]:
        """The objects that are the reference frame of some keyframe."""
        return sorted({index for way in self.ways for index in way.objects})

    @cached_property
    def gaps(self) -> Array:
        """(objects, objects): the least distance between two objects in any take."""
        places = self.scenes[..., :3]
        return frozen(np.linalg.norm(places[:, :, None] - places[:, None], axis=3).min(axis=0))

    def canonical(self, poses: Array) -> Array:
        """(objects, 7) poses as they are planned for: at rest, and facing as in the takes."""
        return self.form.scene(self.form.settled(poses, self.scenes))

    def unlike(self, poses: Array) -> dict[str, str]:
        """`objections` for (objects, 7) poses."""
        names, unit = self.layout.objects, f" {self.layout.unit}" if self.layout.unit else ""
        found = {}
        for i, j in combinations(self.relevant, 2):
            gap, least = math.dist(poses[i, :3], poses[j, :3]), self.gaps[i, j]
            if gap < CROWDING * least - MOVED * self.size:
                found[names[i]] = (
                    f"{names[i]} is {gap:.3g}{unit} from {names[j]}, and in the takes it was never "
                    f"nearer than {least:.3g}{unit}."
                )
        for i in self.relevant:
            turn, tilt = self.angles(i, poses[None, i, 3:])[:, 0]
            if turn > TURN or tilt > self._tilts[i]:
                how, angle = ("tilted", tilt) if tilt > self._tilts[i] else ("turned", turn)
                found[names[i]] = f"{names[i]} is {how} {math.degrees(angle):.0f}° from any take."
            beyond = (poses[i, :3] @ _DIRECTIONS.T) - self.reach(i)
            if beyond.max() > 0:
                far = (beyond + self._margins[i])[beyond.argmax()]
                found[names[i]] = f"{names[i]} is {far:.3g}{unit} beyond its places in the takes."
        return found

    def reach(self, index: int, places: Array | None = None) -> Array:
        """How far the region of an object goes in each direction, or that round (n, 3) places."""
        if places is None:
            return self.reach(index, self.scenes[:, index, :3]).max(axis=0)
        return along(places) + self._margins[index]

    def outline(self, index: int) -> Array:
        """(32, 2) the corners of an object's region, seen from above."""
        sides = np.array([(side, (side + 1) % len(ANGLES)) for side in range(len(ANGLES))])
        return np.linalg.solve(_DIRECTIONS[sides, :2], self.reach(index)[sides, None])[..., 0]

    def angles(self, index: int, turns: Array) -> Array:
        """(2, n): how far an object's (n, 4) orientations are turned and tilted from any take's.

        Orientations that a symmetry makes alike count as one. Where no plan turns with the
        object, its turn about the vertical does not count.
        """
        alike = self.ways[0].alike(index)
        shown = equivalents(self.scenes[:, index, 3:], self.layout.symmetry[index]).reshape(-1, 4)
        shown = (
            shown if alike is None else quaternions.multiply(shown[:, None], alike).reshape(-1, 4)
        )
        changes = quaternions.multiply(turns[:, None], quaternions.conjugate(shown))
        tilt = 2 * np.arcsin(np.minimum(np.hypot(changes[..., 1], changes[..., 2]), 1))
        turn = 2 * np.arctan2(np.abs(changes[..., 3]), np.abs(changes[..., 0]))
        turn = np.where(tilt <= self._tilts[index], turn * (alike is not None), np.pi)
        return np.array([turn.min(axis=1), tilt.min(axis=1)])

    def covers(self, places: Array, margin: float = 0.0) -> Mask:
        """Which of (n, 3) places lie over or under the area in which the takes had the objects."""
        area = along(self.scenes[:, self.relevant, :3]).max(axis=(0, 1)) + MARGIN * self.size
        return (along(places) <= area + margin)[:, : len(ANGLES)].all(axis=1)

    def reaches(self, poses: Array) -> bool:
        """Whether a limb can follow the plan of some way for (objects, 7) poses."""
        for way in self.ways if self.layout.limb else ():
            try:
                planned_path(way, self.form.scene(poses), self.ways[0].start)
            except LimitError:
                continue
            return True
        return not self.layout.limb

    @cached_property
    def _trust(self) -> float:
        """From 0 to 1: less, the further the takes are from predicting each other precisely."""
        error = np.median(np.concatenate([way.errors for way in self.ways]))
        return float(PRECISE * self.size / max(error, PRECISE * self.size))

    @cached_property
    def _beyond(self) -> float:
        """The share of the range that was shown by which the region goes beyond it."""
        return min(GAPS / (len(self.scenes) - 1), 1) if len(self.scenes) > 1 else 0

    @cached_property
    def _margins(self) -> Array:
        """(objects, directions). Gravity and the table make a height less forgiving."""
        least = np.where(_DIRECTIONS[:, 2], MOVED, MARGIN) * self.size
        ranges = np.ptp(along(self.scenes[..., :3]), axis=0)
        # That the plans follow an object is not shown for one direction over the table alone.
        ranges[:, : len(ANGLES)] = ranges[:, : len(ANGLES)].max(axis=1, keepdims=True)
        return self._trust * np.minimum(least + self._beyond * ranges, FURTHEST * self.size)

    @cached_property
    def _tilts(self) -> Array:
        """(objects,) how far each may be tilted from any take."""
        ups = up(self.scenes[..., 3:]).swapaxes(0, 1)
        ranges = np.arccos(np.clip((ups @ ups.mT).min(axis=(1, 2)), -1, 1))
        return TILT + self._trust * self._beyond * ranges


def along(places: Array) -> Array:
    """(n, 3) places as their (n, directions) reach along the directions of a hull."""
    return places @ _DIRECTIONS.T


def scene_distances(way: Way, scenes: Array, others: Array | None = None) -> Array:
    """(n, m): how far the objects that matter to a way are apart in two sets of scenes."""
    ours, theirs = (each[:, way.objects] for each in (scenes, scenes if others is None else others))
    apart = np.linalg.norm(ours[:, None, :, :3] - theirs[..., :3], axis=3)
    likeness = np.minimum(np.abs((ours[:, None, :, 3:] * theirs[..., 3:]).sum(axis=3)), 1)
    turns = [way.alike(index) is not None for index in way.objects]
    return (apart + 2 * np.arccos(likeness) * turns * (LEVER * way.aligned.size)).sum(axis=2)


def nearest_first(ways: Sequence[Way], poses: Array) -> list[Way]:
    """The ways in the order in which they suit a scene, since a route may depend on the scene.

    Ways whose takes had scenes about as near as the nearest keep their order, most taught first.
    """
    if len(ways) == 1:
        return list(ways)
    scenes = [np.array([each.scene for each in way.examples]) for way in ways]
    apart = np.zeros(len(ways))
    if _scene_decides(ways, scenes):
        apart += [max(scene_distances(w, each, poses[None]).min() for w in ways) for each in scenes]
    apart = np.maximum(apart, apart.min() + MARGIN * ways[0].aligned.size)
    # Before all else, the objects must have the same sides up.
    cosines = [np.einsum("koi,oi->ko", up(each[..., 3:]), up(poses[:, 3:])) for each in scenes]
    tipped = [
        (c.max(axis=0)[w.objects] < math.cos(TURN)).sum()
        for c, w in zip(cosines, ways, strict=True)
    ]
    return [ways[index] for index in np.lexsort((apart, tipped))]


def _scene_decides(ways: Sequence[Way], scenes: Sequence[Array]) -> bool:
    """Whether nearly every take went the way of the take whose scene was nearest to its own."""
    labels = np.repeat(np.arange(len(ways)), [len(each) for each in scenes])
    apart = np.max([scene_distances(way, np.concatenate(scenes)) for way in ways], axis=0)
    np.fill_diagonal(apart, np.inf)
    wrong = (labels[apart.argmin(axis=1)] != labels) & (np.bincount(labels)[labels] > 1)
    return bool(wrong.mean() <= MISFITS)
