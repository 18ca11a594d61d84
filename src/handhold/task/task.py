"""A skill that is relative to objects: given where they are, it plans a motion."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from statistics import mode
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Union

import numpy as np

from handhold.errors import Fix, HandholdError, Option, listing, located
from handhold.motion import Motion
from handhold.motion.stages import Stage
from handhold.numerics import Array, Indices, frozen
from handhold.robot import load_robot
from handhold.skill import Review, Skill, State, Summary, check_take, take_list
from handhold.task.checks import SceneCheck
from handhold.task.corrections import Correction, carried_over, with_correction
from handhold.task.examples import example_of
from handhold.task.layout import Layout, SceneLike
from handhold.task.memory import Taught
from handhold.task.misfits import find_misfits, taught_from
from handhold.task.outcome import is_achieved
from handhold.task.planning import best_motion, repeated
from handhold.task.region import Region, nearest_first
from handhold.task.self_test import Model, Result
from handhold.task.storage import model_state, stored_model
from handhold.task.suggestions import sampled, suggested
from handhold.task.summary import remarks_on, summary_of
from handhold.task.symmetry import orders_of
from handhold.task.tabletop import TableEstimate
from handhold.values.channels import Channels, Posture
from handhold.values.checks import positive
from handhold.values.limits import Limits
from handhold.values.obstacles import Obstacle
from handhold.values.scene import Scene
from handhold.values.trajectory import Trajectory

if TYPE_CHECKING:
    from handhold.robot.model import Robot

logger = logging.getLogger(__name__)

RobotLike: TypeAlias = Union["Robot", str, PathLike[str]]


class Task(Skill):
    """A pick and place, an insertion, a door to open. Make one with `Task.learn`.

    A scene is `{name: pose}` for each of `objects`. A pose is an array in the order of the
    object's own channels, `{"x": ...}` for some of them, or a scipy `RigidTransform`.
    """

    kind = "task"
    _taught: Taught
    _model: Model
    _corrections: tuple[Correction, ...]

    def __init__(
        self, taught: Taught, model: Model, corrections: Iterable[Correction] = ()
    ) -> None:
        vars(self).update(_taught=taught, _model=model, _corrections=tuple(corrections))
        vars(self).update(channels=taught.layout.coordinates.channels, count=taught.count)

    @classmethod
    def learn(
        cls,
        takes: Trajectory | Iterable[Trajectory],
        objects: Iterable[str] | None = None,
        robot: RobotLike | None = None,
        *,
        symmetry: Mapping[str, int] | None = None,
        progress: Callable[[], object] | None = None,
    ) -> Self:
        """The task that `takes` share: the same as teaching them one by one.

        A take that fails the self-test is named in a logged warning, and no plan follows it.

        Args:
            objects: The prefixes of the objects' channels, such as "cube" for cube.x. By default
                every such group is one. With none, they are "grasp", "release" and so on.
            robot: For takes in joints: a robot, or the name or file that `load_robot` takes.
            symmetry: How many times an object looks the same in a whole turn about its own z axis,
                as in `{"cube": 4}`. The takes then need not show it.
            progress: Is called after each take.

        Raises:
            HandholdError: No model predicts the takes from each other.
        """
        listed = take_list(takes)
        taught = taught_from(listed, _layout(listed[0], objects, robot, symmetry), progress)
        return cls._fitted(taught)

    def teach(self, take: Trajectory) -> Self:
        """This task, refined by one more take. It holds up to 16, and drops the most redundant."""
        check_take(take)
        return self._refitted(self._taught.with_take(take, [r.take for r in self._model.left_out]))

    def forget(self, name: str) -> Self:
        """This task without one of its `takes`."""
        return self._refitted(self._taught.without(name))

    def correct(self, scene: SceneLike, via: Mapping[str, Posture]) -> Self:
        """This task, with plans that pass other places in and near `scene`. Far ones are unchanged.

        `via` gives the tool's place at the end of stages, as in `{"grasp": {"z": 0.012}}`.
        """
        if not (isinstance(via, Mapping) and via):
            example = Option("via", {"grasp": {"z": 0.012}})
            raise HandholdError(f"Expected a place for some stage: {via!r}.", Fix("Give", example))
        poses, known = self._checked(scene), self._corrections
        way = nearest_first(self._model.ways, poses)[0]
        for stage, posture in via.items():
            known = with_correction(known, poses, stage, posture, way, self._plan)
        return type(self)(self._taught, self._model, known)

    def achieved(self, scene: SceneLike, before: SceneLike | None = None) -> bool:
        """Whether the objects that the takes move are as the takes left them.

        `before` is the scene in which the job began. It is needed if only that says where an object
        belongs, as for a drawer that is opened wherever it is.
        """
        start = None if before is None else self._region.canonical(self._poses(before))
        return is_achieved(self._model.ways, self._model.form, scene, start)

    def rename(self, names: Mapping[str, str]) -> Self:
        """This task with objects, or the robot's channels, renamed as `{old: new}`."""
        return self._with_layout(self._layout.renamed(names), slice(None))

    def select(self, names: Iterable[str]) -> Self:
        """The task of these channels alone, in this order. Tool and gripper must stay."""
        return self._with_layout(*self._layout.selected(names))

    def with_symmetry(self, symmetry: Mapping[str, int]) -> Self:
        """This task with the `symmetry` of `learn`, for its plans and for the takes to come."""
        layout = replace(self._layout, symmetry=orders_of(symmetry, self.objects))
        task, form = self._with_layout(layout, slice(None)), self._model.form
        model = replace(task._model, form=form.with_orders(layout.symmetry))
        return type(self)(task._taught, model, self._corrections)

    def plan(
        self, scene: SceneLike, start: Posture | None = None, obstacles: Iterable[Obstacle] = ()
    ) -> Motion:
        """The motion that does the job in `scene`, from the posture `start`, with its `stages`.

        It follows the way whose takes had the most similar scenes. What `start` leaves out is as
        in a typical take. Objects that are unlike the takes are named in a logged warning.
        With no floor among `obstacles`, it goes lower than the takes only right at a lower
        object. With a gripper, it leaves room for what that holds.

        Raises:
            HandholdError: An object has been tipped over, or is given in another unit.
            LimitError: The robot cannot reach.
            ObstacleError: No way can be bent clear of the obstacles, or of the table.
        """
        poses = self._checked(scene)
        for objection in self._region.unlike(poses).values():
            logger.warning("The takes do not cover this scene: %s", objection)
        return self._plan(poses, self._corrections, start, obstacles)

    def region(self) -> Region:
        """The scenes that the takes cover."""
        return self._region

    def suggest(self, n: int = 1, workspace: Any = None) -> list[dict[str, Array]]:
        """Scenes to set up for the next `n` takes, which add most to the region.

        `workspace` is `(low, high)`, the corners of a box in which the objects may lie, or
        `{name: (low, high)}`. By default each object may go a little beyond its region.
        """
        return [self._layout.scene(poses) for poses in suggested(self._region, n, workspace)]

    def review(self, take: Trajectory, threshold: float = 1.0) -> Review:
        """Whether `take` does the job as planned for its own scene, with the usual outcome."""
        check_take(take)
        example, _ = example_of(take, self._layout, self._taught.examples[0])
        return self._model.review(example, positive(threshold, "a threshold"))

    @classmethod
    def misfits(
        cls,
        takes: Iterable[Trajectory],
        objects: Iterable[str] | None = None,
        robot: RobotLike | None = None,
        *,
        symmetry: Mapping[str, int] | None = None,
    ) -> dict[int, Review]:
        """The takes that do not fit the others, or cannot be learned from, by index."""
        listed = take_list(takes)
        usual = mode(frozenset(take.with_objects.names) for take in listed)
        typical = [take for take in listed if set(take.with_objects.names) == usual]
        return find_misfits(listed, _layout(typical[0], objects, robot, symmetry))

    def perform(
        self,
        rate: float = 100.0,
        limits: Limits | None = None,
        *,
        at: SceneLike | None = None,
        start: Posture | None = None,
        duration: float | None = None,
        cycles: int | None = None,
        obstacles: Iterable[Obstacle] = (),
    ) -> Trajectory:
        if at is None:
            one = {self.objects[0]: [0.4, 0.1, 0.02]}
            example = Option("at", one, python=f"the scene {one}")
            raise HandholdError(
                f"A task needs to know where its objects are: {listing(self.objects)}.",
                Fix("Give each, as in", example),
            )
        motion = self.plan(at, start, obstacles := tuple(obstacles))
        if cycles is not None:
            motion = repeated(motion, cycles, obstacles)[0]
        return motion.trajectory(rate, duration, limits)

    def episodes(
        self,
        scenes: int | Iterable[SceneLike],
        *,
        rate: float = 30.0,
        limits: Limits | None = None,
        seed: int = 0,
    ) -> list[Trajectory]:
        """A planned trajectory for each scene, or for so many random scenes inside the region.

        Each holds its `scene`.
        """
        if not isinstance(scenes, Iterable):
            scenes = map(self._layout.scene, sampled(self._region, scenes, seed))
        return [
            self._layout.with_scene(
                self.plan(scene).trajectory(rate, limits=limits), self._poses(scene)
            )
            for scene in scenes
        ]

    def scene_of(self, scene: SceneLike) -> Scene:
        """A scene with x, y, z, qx, qy, qz, qw for each object, in metres if the unit is known."""
        return self._layout.scene_in_si(self._poses(scene))

    @property
    def steers_a_point(self) -> bool:
        """A task plans its tool's path, also if it was taught in joints."""
        return True

    @property
    def takes(self) -> tuple[str, ...]:
        """The names of the takes that it holds: a file's name, or "take 3"."""
        return self._taught.names

    @property
    def self_test(self) -> tuple[Result, ...]:
        """For each `take`, its `error` as the others predict it, and why it is `left_out`."""
        return self._model.results(self.takes)

    @property
    def objects(self) -> tuple[str, ...]:
        """The names of the objects."""
        return self._layout.objects

    @property
    def object_channels(self) -> dict[str, tuple[str, ...]]:
        """What a pose of each object is made of, in order, such as ("x", "y", "z")."""
        return {n: p.keys for n, p in zip(self.objects, self._layout.places, strict=True)}

    @property
    def symmetry(self) -> dict[str, int]:
        """The symmetries that were stated, by object."""
        return self._layout.stated_symmetry

    @property
    def scenes(self) -> list[dict[str, Array]]:
        """The scenes that were shown, up to 64."""
        return [self._layout.scene(poses) for poses in self._taught.scenes]

    @property
    def stages(self) -> tuple[Stage, ...]:
        """The parts of the job in the way that was taught most, each with its reference frame."""
        return self._region.ways[0].stages

    @property
    def duration(self) -> float:
        return self.stages[-1].end

    @cached_property
    def paths(self) -> tuple[Array, ...]:
        decode = self._layout.coordinates.decode_path
        return tuple(
            frozen(decode(each.points)) for way in self._region.ways for each in way.examples
        )

    @property
    def remarks(self) -> tuple[str, ...]:
        return remarks_on(self._region, self.count, self.self_test)

    def summary(self) -> Summary:
        return summary_of(self._region, self.self_test, self._start(None), np.vstack(self.paths))

    def state(self) -> State:
        corrections = {"corrections": [vars(each) for each in self._corrections]}
        return self._taught.state() | model_state(self._model, self.takes) | corrections

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        taught = Taught.from_state(channels, state)
        objects = len(taught.layout.objects)
        corrections = [Correction.from_state(c, objects) for c in state.get("corrections", ())]
        return cls(taught, stored_model(state, taught.examples, taught.layout), corrections)

    @classmethod
    def _fitted(cls, taught: Taught, known: Iterable[Result] = ()) -> Self:
        """`known` are the takes that the user was told of before."""
        taught, told = taught.rescaled(), {result.take for result in known}
        model = Model.fit(taught.examples, taught.layout)
        model.check(taught.examples)
        for result in model.left_out:
            if result.take not in told:
                logger.warning("No plan follows %s. %s", result.take, result.left_out)
        return cls(taught, model)

    def _refitted(self, taught: Taught) -> Self:
        """The task of other takes, in which the corrections still hold."""
        task = self._fitted(taught, self._model.left_out)
        defaults = self._region.scenes[0], task._region.scenes[0]
        kept = carried_over(self._corrections, defaults, task._model.ways[0], task._plan)
        return type(self)(task._taught, task._model, kept)

    @cached_property
    def _region(self) -> Region:
        return Region(self._model.ways, self._model.form, self._model.scenes_among(self._taught))

    @property
    def _layout(self) -> Layout:
        return self._taught.layout

    @cached_property
    def _scene_check(self) -> SceneCheck:
        return SceneCheck(self._region)

    @cached_property
    def _table(self) -> TableEstimate:
        return TableEstimate(self._region)

    def _checked(self, scene: SceneLike) -> Array:
        poses = self._region.canonical(self._poses(scene))
        self._scene_check.check(poses)
        return poses

    def _plan(
        self,
        poses: Array,
        corrections: Sequence[Correction],
        start: Posture | None = None,
        obstacles: Iterable[Obstacle] = (),
    ) -> Motion:
        ways, first = nearest_first(self._model.ways, poses), self._start(start)
        return best_motion(ways, poses, first, obstacles, self._table.in_scene, corrections)

    def _with_layout(self, layout: Layout, columns: Indices | slice) -> Self:
        """The same task in these of its coordinates, with nothing fitted anew."""
        examples = tuple(replace(e, points=e.points[:, columns]) for e in self._taught.examples)
        taught = replace(self._taught, layout=layout, examples=examples)
        ways = tuple(way.with_layout(layout, columns) for way in self._model.ways)
        return type(self)(taught, replace(self._model, ways=ways), self._corrections)

    def _poses(self, scene: SceneLike) -> Array:
        return self._layout.parsed(scene, self._region.scenes[0])

    def _start(self, start: Posture | None) -> Array:
        usual = self._layout.coordinates.decode_path(self._region.ways[0].start[None])[0]
        given = usual if start is None else self.channels.posture(start, "the start")
        return np.where(np.isnan(given), usual, given)

    def __repr__(self) -> str:
        return f"<Task: {listing(self.objects)}; {len(self.names)} channels, count {self.count}>"


def _layout(
    take: Trajectory,
    objects: Iterable[str] | None,
    robot: RobotLike | None,
    symmetry: Mapping[str, int] | None,
) -> Layout:
    loaded = load_robot(robot) if isinstance(robot, str | PathLike) else robot
    with located(take.source):
        layout = Layout.of(take, objects, loaded)
    return replace(layout, symmetry=orders_of(symmetry or {}, layout.objects))
