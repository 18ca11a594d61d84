"""How the takes leave the objects that they move, and whether a scene has them so."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from handhold.errors import Fix, HandholdError, Option
from handhold.numerics import Array, Frozen, quaternions
from handhold.takes.judging import TURN_LEEWAY, Finding, allowance
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.canonical import CanonicalForm
from handhold.task.keyframes import carried
from handhold.task.layout import SceneLike
from handhold.task.symmetry import equivalents, up
from handhold.task.tolerances import CLEARLY, LEVER, MOVED, NEARNESS, PERHAPS, REACH, STEADY, TOUCH
from handhold.task.way import Way

_ORIGIN = np.append(np.zeros(3), quaternions.IDENTITY)


class Reference(NamedTuple):
    """The frame in which an object's last pose is stated."""

    part: int | None  # An object, where it ends, or else the world. The object itself, as it began.
    turns: bool  # Whether the frame has that object's axes.


@dataclass(frozen=True, eq=False)
class Goal(Frozen):
    """Where the K takes of a way leave one object."""

    way: Way
    part: int
    reference: Reference
    shown: Array  # (K, 7) its last poses in the reference frame.
    is_placed: bool  # If not, it is only turned, as a knob is.
    is_tracked: bool  # If not, it was logged as it began, and went with the tool.
    is_lined_up: bool  # Whether its whole orientation counts, and not only which side is up.
    change: tuple[float, float]  # How far the takes move it and turn it.

    @property
    def miss(self) -> float:
        """How far a take's place typically is from the mean of the others'."""
        places, count = self.shown[:, :3], len(self.shown)
        apart = np.linalg.norm(places - places.mean(axis=0), axis=1)
        return float(np.median(apart)) * count / max(count - 1, 1)

    def finding(self, scene: Array, before: Array) -> Finding:
        """How far the object is from its goal in (objects, 7) poses, after the scene `before`."""
        layout, (other, turns) = self.way.aligned.layout, self.reference
        frame = _frames(self.reference, self.part, scene[None], before[None])[0]
        sides = equivalents(frame[3:], layout.symmetry[other] if other is not None and turns else 1)
        faces = equivalents(scene[self.part, 3:], layout.symmetry[self.part])
        if self.is_placed and (alike := self.way.alike(self.part)) is not None:
            faces = quaternions.multiply(faces[:, None], alike).reshape(-1, 4)
        poses = (
            _relative(np.append(scene[self.part, :3], face), np.append(frame[:3], side))
            for face, side in product(faces if self.is_lined_up else faces[:1], sides)
        )
        return min(max(self._findings(pose)) for pose in poses)

    def _findings(self, pose: Array) -> Iterator[Finding]:
        way, count = self.way, len(self.shown)
        layout = way.aligned.layout
        name, (other, _) = layout.objects[self.part], self.reference
        beside = "" if other in (None, self.part) else f", relative to {layout.objects[other or 0]}"
        yield Finding(0.0, f"{name} is left as in the takes")
        for axes in (slice(0, 3), slice(2, 3)) if self.is_placed else ():  # Heights vary less.
            miss = math.dist(pose[axes], self.shown[:, axes].mean(axis=0))
            allowed = allowance(self.shown[:, axes].var(axis=0).sum(), way.leeway, count)
            words = f"{name} is left {layout.length(miss)} from where the takes leave it{beside}"
            yield Finding(miss / _within(allowed, self.change[0], way.leeway), words)
        if self.is_tracked:
            orientations = np.vstack([pose[3:], self.shown[:, 3:]])
            angles = _angles(orientations) if self.is_lined_up else _tilts(orientations)
            usual = angles[1:, 1:].sum(axis=1).argmin() + 1
            allowed = allowance(np.square(angles[usual, 1:]).mean(), TURN_LEEWAY / 2, count)
            words = f"{name} is left turned {math.degrees(angles[usual, 0]):.0f}° from the takes"
            allowed = _within(allowed, 0 if self.is_placed else self.change[1], TURN_LEEWAY / 2)
            yield Finding(angles[usual, 0] / allowed, words + beside)


def _within(allowed: float, change: float, leeway: float) -> float:
    """The root of an allowance. However the takes scatter, a change that is half made is not."""
    return min(math.sqrt(allowed), change / 2 if change > CLEARLY * leeway else math.inf)


def is_achieved(
    ways: Sequence[Way], form: CanonicalForm, given: SceneLike, before: Array | None
) -> bool:
    """Whether a caller's scene meets all goals of some way, with the parts in any roles.

    An orientation that it leaves out is not judged.
    """
    layout, usual = ways[0].aligned.layout, ways[0].examples[0].final
    turned = np.hstack(
        [usual[:, :3], quaternions.multiply(quaternions.about_z(np.ones(1)), usual[:, 3:])]
    )
    scene, other = (layout.parsed(given, default) for default in (usual, turned))
    has_turn, scene = (scene[:, 3:] == other[:, 3:]).all(axis=1), form.scene(scene)
    options = [
        [
            replace(g, is_tracked=g.is_tracked and has_turn[g.part])
            for g in goals_of(way, before is not None)
        ]
        for way in ways
    ]

    def holds(goals: list[Goal], scene: Array, before: Array) -> bool:
        return all(goal.finding(scene, before).score <= 1 for goal in goals)

    if not goals_of(ways[0], knows_start=True):
        raise HandholdError("The takes move no object, so no scene shows whether the job is done.")
    relative = {g.part for g in goals_of(ways[0], True) if g.reference.part == g.part}
    is_vague = any(
        g.part in relative and g.is_placed and CLEARLY * g.miss > g.change[0] for g in options[0]
    )
    is_idle = any(holds(options[0], each.scene, each.scene) for each in ways[0].examples)
    if before is None and (is_vague or is_idle):
        raise HandholdError(
            "The takes leave the objects relative to where they began, so one scene cannot show "
            "whether the job is done.",
            Fix("Give the scene in which it began, as", Option("before")),
        )
    start = scene if before is None else before
    return any(
        holds(goals, scene[rows], start[rows])
        for goals in options
        if goals
        for rows in form.namings()
    )


@lru_cache(maxsize=8)  # Each take that is reviewed asks again.
def goals_of(way: Way, knows_start: bool) -> list[Goal]:
    """A goal for each object that the takes move or turn.

    Each is stated in the frame in which the takes agree best: the world, an object that is in place
    by then, or, if one `knows_start`, the object's own first pose.
    """
    aligned, goals = way.aligned, []
    before, after = (
        np.array([getattr(e, key) for e in way.examples]) for key in ("scene", "final")
    )
    turns = 2 * np.arccos(np.minimum(np.abs((before[..., 3:] * after[..., 3:]).sum(axis=2)), 1))
    turned = np.flatnonzero(np.median(turns, axis=0) > TURN_LEEWAY).tolist()
    tracked = {*aligned.moved, *(part for part in turned if part in way.objects)}
    done = {part: _last_move(aligned.mean(aligned.travel[..., part])) for part in tracked}
    for keyframe in way.keyframes:
        if keyframe.grasp is not None and (part := keyframe.held - FIRST_OBJECT) not in tracked:
            after[:, part, :3], done[part] = carried(aligned, keyframe), keyframe.node

    for part, node in sorted(done.items()):
        travel = np.median(np.linalg.norm(after[:, part, :3] - before[:, part, :3], axis=1))
        is_placed = travel > MOVED * aligned.size or part not in turned
        if not (knows_start or travel > MOVED * aligned.size or part in turned):
            continue  # It is put back, which a scene alone cannot show.
        others = [other for other in range(before.shape[1]) if done.get(other, -1) < node]
        references = [Reference(None, False)] + [
            Reference(other, turning)
            for other in others + [part] * knows_start
            for turning in ([True, False] if aligned.is_posed(FIRST_OBJECT + other) else [False])
        ]
        shown = {r: _relative(after[:, part], _frames(r, part, after, before)) for r in references}
        best = min(shown, key=lambda r: _cost(shown[r], r, part, is_placed, aligned.size))
        ours, worlds = (_angles(shown[r][:, 3:]).mean() for r in (best, references[0]))
        is_lined_up = (
            not is_placed
            or CLEARLY * ours + STEADY < worlds
            or bool(way.position_model.arcs and part in turned)
        )
        change = float(travel), float(np.median(turns[:, part]))
        goals.append(
            Goal(way, part, best, shown[best], is_placed, part in tracked, is_lined_up, change)
        )
    return goals


def _cost(shown: Array, reference: Reference, part: int, is_placed: bool, size: float) -> float:
    """As for a keyframe's frame: the takes' scatter, with the distance as the prior."""
    scatter = shown[:, :3].var(axis=0).sum()
    if not is_placed:
        scatter = (LEVER * size) ** 2 * np.square(_angles(shown[:, 3:])).mean()
    distance = np.linalg.norm(shown[:, :3], axis=1).mean()
    if reference.part is None:
        distance = REACH * size
    elif reference.part == part and distance > TOUCH * size:  # It is not put back.
        distance = np.inf
    cost = (len(shown) - 1) * scatter + (NEARNESS * min(distance, PERHAPS * REACH * size)) ** 2
    return float(cost + (not reference.turns) * (STEADY * NEARNESS * size) ** 2)


def _frames(reference: Reference, part: int, after: Array, before: Array) -> Array:
    """The reference's (K, 7) poses in (K, objects, 7) scenes."""
    if reference.part is None:
        return np.tile(_ORIGIN, (len(after), 1))
    poses = (before if reference.part == part else after)[:, reference.part].copy()
    poses[:, 3:] = poses[:, 3:] if reference.turns else quaternions.IDENTITY
    return poses


def _relative(poses: Array, frames: Array) -> Array:
    inverse = quaternions.conjugate(frames[..., 3:])
    places = quaternions.rotate(inverse, poses[..., :3] - frames[..., :3])
    return np.concatenate([places, quaternions.multiply(inverse, poses[..., 3:])], axis=-1)


def _angles(orientations: Array) -> Array:
    """(n, n) the angles between (n, 4) orientations."""
    return 2 * np.arccos(np.minimum(np.abs(orientations @ orientations.T), 1))


def _tilts(orientations: Array) -> Array:
    """(n, n) the angles between the sides that are up."""
    return np.arccos(np.clip(up(orientations) @ up(orientations).T, -1, 1))


def _last_move(travel: Array) -> int:
    """The node by which an object has come to rest, given how far it is from where it began."""
    return int(np.flatnonzero(np.abs(travel - travel[-1]) > travel.max() / 10).max(initial=0))
