"""One way of doing a job, fitted to the examples that share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from handhold.motion.stages import Stage
from handhold.numerics import Array, Frozen, Indices, Mask, frozen, quaternions
from handhold.takes.judging import HESITANT
from handhold.task.alignment import (
    FIRST_OBJECT,
    OTHER_FRAMES,
    AlignedExamples,
    offsets_across,
    smoothed,
)
from handhold.task.examples import Example, strides
from handhold.task.headings import Headings
from handhold.task.keyframes import Keyframe
from handhold.task.layout import Layout
from handhold.task.orientations import OrientationModel
from handhold.task.positions import PositionModel
from handhold.task.rhythms import Rhythm
from handhold.task.routes import bundle_of, usual_route
from handhold.task.stages import Stages
from handhold.task.tolerances import EXACT, MOVED, PERHAPS, PRECISE

PATIENCE = 0.1  # Of the time from a grasp to contact: how much later a plan's gripper closes.


@dataclass(frozen=True, eq=False)
class Way(Frozen):
    """The keyframes of a job, and the tool's position and orientation through them."""

    examples: tuple[Example, ...]
    aligned: AlignedExamples
    headings: Headings
    position_model: PositionModel
    orientation_model: OrientationModel | None  # If the tool has an orientation.
    expected: Array  # (K, N, 3) the positions that it gives in the examples' own scenes.
    weights: Array  # (K,) how much each example counts in a plan.
    points: Array  # (N, size) the robot's usual coordinates, whatever the scene.
    angles: Array  # (K, A − 1) by which it misses each example's orientation at the keyframes.
    rhythm: Rhythm | None

    @classmethod
    def fit(cls, examples: Sequence[Example], layout: Layout) -> Self:
        """The one way that these examples show."""
        aligned = _aligned(examples, layout)
        rhythm = Rhythm.of(aligned)
        stages = Stages.of(aligned, rhythm, tentative=False)
        keyframes, headings = stages.keyframes, Headings.of(aligned, stages.keyframes)
        orientation_model, found = None, headings.in_scenes(aligned.frames)
        flips, angles = _no_flips(aligned, stages), np.zeros((len(examples), len(keyframes) - 1))
        if layout.oriented:
            fitted = OrientationModel.fit(aligned, keyframes, headings, stages.shares)
            orientation_model, found, flips, angles = fitted
            headings = headings.with_wrist([key.heading for key in orientation_model.keys], aligned)
        position_model, expected = PositionModel.fit(aligned, stages, headings, found, flips)
        if route := usual_route(aligned, bundle_of(aligned, position_model)):
            position_model, _ = PositionModel.fit(route, stages, headings, found, flips)
        if rhythm and len({k.frame for k in keyframes if rhythm[0] <= k.node <= rhythm[1]}) > 1:
            rhythm = None  # It goes from object to object, so its laps are no copies.
        models = headings, position_model, orientation_model, expected
        weights = (route or aligned).weights_by_pace()
        way = cls(tuple(examples), aligned, *models, weights, aligned.points[0], angles, rhythm)
        return way._reweighted()

    def _reweighted(self) -> Self:
        """With less weight on the examples that the others predict badly, as in an M-estimator."""
        scale = PERHAPS * np.median(self.errors) + EXACT * self.aligned.size
        weights = self.weights / (1 + (self.errors / scale) ** 4)
        weights /= weights.sum()
        return replace(
            self, weights=weights, points=_usual_points(self.aligned, self.keyframes, weights)
        )

    def with_layout(self, layout: Layout, columns: Indices | slice) -> Self:
        """This way in these of its coordinates."""
        return replace(
            self,
            examples=tuple(replace(e, points=e.points[:, columns]) for e in self.examples),
            aligned=self.aligned.with_points(self.aligned.points[..., columns], layout),
            points=self.points[:, columns],
        )

    @cached_property
    def misses(self) -> Array:
        """(K, N) how far the other examples' model is from each, in its own scene.

        A mean that leaves one out is further from it by a known factor, so nothing is refitted.
        """
        spare = 1 - self.aligned.weights[:, None] if len(self.examples) > 1 else np.inf
        return frozen(np.linalg.norm(self.residuals, axis=2) / spare)

    @cached_property
    def residuals(self) -> Array:
        """(K, N, 3) from what it expects to each example."""
        return frozen(offsets_across(self.expected, self.aligned.positions))

    @cached_property
    def at_work(self) -> Mask:
        """(N,) the nodes at which the tool works: not a lift, a via point or a retreat."""
        aligned, working = self.aligned, np.zeros(self.expected.shape[1], dtype=bool)
        *_, before, end = self.keyframes
        for each in self.keyframes[1:-1]:
            working[each.node] = each.name != "pass" and not each.lifts
        travel = aligned.mean(
            np.linalg.norm(np.diff(aligned.moves[:, [before.node, -1]], axis=1), axis=3)
        )
        working[end.node] = not working.any() or (
            not before.name.startswith("release")
            and end.frame >= FIRST_OBJECT
            and end.frame not in (end.held, before.frame)
            and travel.max() > MOVED * aligned.size
        )
        return frozen(working)

    @cached_property
    def on_the_job(self) -> Mask:
        """(N,) all nodes but those of a last retreat, on which a teacher may go anywhere."""
        *_, before, end = self.keyframes
        is_retreat = end.grasp is None and not self.at_work[end.node]
        return frozen(np.arange(len(self.at_work)) <= (before if is_retreat else end).node)

    @property
    def traced(self) -> list[slice]:
        """The nodes of each stage in which the tool traces a path on one object, as in wiping."""
        contacts = ((a, b) for a, b in pairwise(self.keyframes) if a.name == b.name == "contact")
        return [slice(a.node, b.node) for a, b in contacts if a.frame == b.frame]

    @cached_property
    def errors(self) -> Array:
        """(K,) each example's self-test error: its largest miss where the tool works."""
        errors = self.misses[:, self.at_work].max(axis=1)
        for nodes in self.traced:
            errors = np.maximum(errors, self.misses[:, nodes].mean(axis=1))
        return frozen(errors)

    @property
    def leeway(self) -> float:
        """What any teacher may miss by where the tool works. Few takes show too little scatter."""
        return (PRECISE + MOVED / len(self.examples)) * self.aligned.size

    @property
    def count(self) -> int:
        return sum(example.count for example in self.examples)

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        return self.position_model.keyframes

    @cached_property
    def objects(self) -> list[int]:
        """The objects that are the reference frame of some keyframe."""
        return sorted({a.frame - FIRST_OBJECT for a in self.keyframes if a.frame >= FIRST_OBJECT})

    @property
    def choices(self) -> int:
        """In how many ways a symmetry lets the job be done."""
        return self.orientation_model.choices if self.orientation_model else 1

    @property
    def start(self) -> Array:
        """(size,) the start of the example that began nearest to all the others."""
        starts = self.aligned.tool[:, 0]
        apart = np.linalg.norm(starts[:, None, :3] - starts[:, :3], axis=2)
        return self.examples[(apart @ self.aligned.weights).argmin()].points[0]

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The stages, timed as in the mean of the examples."""
        time = self.aligned.mean(self.aligned.time)
        return self.stages_at(time[[keyframe.node for keyframe in self.keyframes]].tolist())

    def stages_at(self, times: Sequence[float]) -> tuple[Stage, ...]:
        """The stages, with the keyframes at these times."""
        return tuple(
            Stage(keyframe.name, begin, end, self.frame_name(keyframe), self.held(keyframe))
            for keyframe, (begin, end) in zip(self.keyframes[1:], pairwise(times), strict=True)
        )

    def frame_name(self, keyframe: Keyframe) -> str:
        """The name of a keyframe's reference frame."""
        return (*OTHER_FRAMES, *self.aligned.layout.objects)[keyframe.frame]

    def held(self, keyframe: Keyframe) -> str | None:
        """The name of the object that the tool holds on its way to a keyframe."""
        return (
            None
            if keyframe.grasp is None
            else self.frame_name(keyframe._replace(frame=keyframe.held))
        )

    def alike(self, index: int) -> Array | None:
        """(m, 4) turns of an object that leave the job the same; `None` if any turn does."""
        keyframes = [i for i, a in enumerate(self.keyframes) if a.frame == FIRST_OBJECT + index]
        own = {self.headings.own(i) for i in keyframes}
        keys = [self.orientation_model.keys[i - 1] for i in keyframes if self.orientation_model]
        followed = {
            *self.position_model.offset_headings,
            *self.position_model.used,
            *(f.heading for f in keys),
        }
        if not self.aligned.layout.places[index].turn or own.isdisjoint(followed):
            return None
        return keys[0].alike if keys else quaternions.IDENTITY[None]

    def tool_path(self, frames: Array, choice: int = 0) -> Array:
        """The tool's (N, 7) poses in a scene of (frames, 7) poses."""
        path, flips, found = self._orientations(frames, choice, None)
        return np.hstack([self.position_model.path(frames, found, path, flips, self.weights), path])

    def tool_path_like(self, frames: Array, shown: Array) -> Array:
        """The same, by the symmetries nearest to a take's (N, 4) orientations.

        Its positions are those at which the tool does the job if it is turned as in that take.
        """
        path, flips, found = self._orientations(frames, 0, shown[[k.node for k in self.keyframes]])
        return np.hstack(
            [self.position_model.path(frames, found, shown, flips, self.weights), path]
        )

    def _orientations(
        self, frames: Array, choice: int, shown: Array | None
    ) -> tuple[Array, Array, Array]:
        """The tool's (N, 4) orientations, its (A, 4) flips, and the scene's headings."""
        if not (model := self.orientation_model):
            path = self.aligned.orientations[0]
            return (
                path,
                np.resize(path[0], (len(self.keyframes), 4)),
                self.headings.in_scenes(frames[None])[0],
            )
        turns, flips, found = model.at_keyframes(self.headings, frames, choice, shown)
        return model.path(turns, flips, self.weights), flips, found

    def clock(self, tool: Array) -> Array:
        """(N,) times for a path of poses: the examples' own, and longer where it goes further."""
        size = self.aligned.size
        seconds = self.weights @ np.diff(self.aligned.time, axis=1)
        shown = self.weights @ strides(self.aligned.tool, size)
        # Where the examples rested and the plan must move, it goes at half of their mean speed.
        shown = np.maximum(shown, seconds * (shown.sum() / seconds.sum() / 2))
        needed, shown = smoothed(np.column_stack([strides(tool, size), shown]), 2.0).T
        return np.append(0, np.cumsum(seconds * np.maximum(needed / shown, 1) * self._care()))

    def _care(self) -> Array:
        """(N − 1,) factors that slow each push, pull or press to the pace of the slowest example.

        An object that is not held needs time to yield, and the briskest take gave it the least.
        """
        factors = np.ones(len(self.points) - 1)
        for a, b in pairwise(self.keyframes):
            if a.name == "contact" and b.grasp is None:
                seconds = self.aligned.time[:, b.node] - self.aligned.time[:, a.node]
                slowest = seconds[self.weights > 0].max()
                factors[a.node : b.node] = min(slowest / (self.weights @ seconds), HESITANT)
        return factors


def _aligned(examples: Sequence[Example], layout: Layout) -> AlignedExamples:
    """Each example aligned with what a first, rough fit expects in its own scene."""
    raw = AlignedExamples.unaligned(examples, layout)
    if len(examples) == 1:
        return raw
    rough = raw.roughly_aligned()
    stages = Stages.of(rough, Rhythm.of(rough), tentative=True)
    headings = Headings.of(rough, stages.keyframes)
    found, flips = headings.in_scenes(rough.frames), _no_flips(rough, stages)
    return raw.aligned_with(PositionModel.fit(rough, stages, headings, found, flips)[1], rough)


def _no_flips(aligned: AlignedExamples, stages: Stages) -> Array:
    return np.broadcast_to(quaternions.IDENTITY, (len(aligned.weights), len(stages.keyframes), 4))


def _usual_points(
    aligned: AlignedExamples, keyframes: tuple[Keyframe, ...], weights: Array
) -> Array:
    """The (N, size) mean coordinates, with a gripper that closes a little later than was shown.

    The takes closed it just in time, and a plan is always a little off.
    """
    points, grippers = aligned.usual_points(weights), aligned.layout.coordinates.having("gripper")
    for before, grasp, contact in zip(keyframes, keyframes[1:], keyframes[2:], strict=False):
        if grasp.name.startswith("grasp") and contact[1:3] == (grasp.frame, "contact"):
            nodes = np.arange(before.node, contact.node)
            time = aligned.mean(aligned.time)
            delay = PATIENCE * (time[contact.node] - time[grasp.node])
            earlier = np.interp(time[nodes] - delay, time, np.arange(len(time))).round().astype(int)
            earlier = np.maximum(earlier, nodes - round(PATIENCE * (contact.node - grasp.node)))
            earlier = np.maximum(earlier, before.node)
            points[np.ix_(nodes, grippers)] = points[np.ix_(earlier, grippers)]
    return points
