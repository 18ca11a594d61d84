"""Which channels of a take are the robot's, where its tool is, and which are the objects'."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, reduce
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from handhold.coordinates.coordinates import Coordinates
from handhold.errors import HandholdError, TakeError, listing, located, unknown
from handhold.numerics import Array, Frozen, Indices, quaternions
from handhold.skill import State
from handhold.takes.events import gripper_events
from handhold.task.poses import PoseCoordinates
from handhold.task.symmetry import orders_of
from handhold.task.tool import Limb, limb_of, only_tool, stored_limb, tool_in
from handhold.values.channels import Channels
from handhold.values.poses import POSE, Pose, find_poses, find_tools
from handhold.values.scene import Scene
from handhold.values.trajectory import Trajectory
from handhold.values.units import conversion

if TYPE_CHECKING:
    from handhold.robot.model import Robot

logger = logging.getLogger(__name__)

SceneLike: TypeAlias = Mapping[str, Any]  # A `Scene`, or `{name: pose}`.

_EVENT = re.compile(r"(grasp|release)(_\d+)?")
_FULL_POSE = Coordinates.from_state(POSE, {})


@dataclass(frozen=True, eq=False)
class Layout(Frozen):
    """The meaning of a task's channels.

    Poses are in the unit of the tool's x, or in metres for a limb.
    """

    coordinates: Coordinates  # Of the robot's own channels.
    hand: Limb | Pose  # The joints that steer the tool, or the channels of its pose.
    objects: tuple[str, ...]
    poses: tuple[Coordinates, ...]  # Of each object's channels.
    tracked: bool  # If not, the objects are the tool's poses at the gripper's events.
    symmetry: tuple[int, ...]  # Each object's order, as the teacher stated it.

    @classmethod
    def of(cls, take: Trajectory, objects: Iterable[str] | None, robot: "Robot | None") -> Self:
        """The layout of a task whose first take this is."""
        named = None if objects is None else _distinct(objects)
        _check_seen(take.scene, named)
        logged, take = take.names, take.with_objects
        limb = None if robot is None else limb_of(robot, take.channels)
        tools = find_tools(take.channels, named or ())
        hand = limb or only_tool(take.channels, tools, named or ())
        found = find_poses(take.channels)
        others = {pose.name: pose for pose in found if pose not in (hand, *tools[:1])}
        dropped = {name for pose in found if pose != hand for name in pose.names}
        prefixes = tuple(f"{name}." for name in others)
        own = take.select(n for n in logged if n not in dropped and not n.startswith(prefixes))

        at_events = named and all(_EVENT.fullmatch(n) and n not in others for n in named)
        if tracked := bool(others) and not at_events:
            known = [*others]
            poses = {n: _pose_in(take, g) for n, g in others.items() if not named or n in named}
        else:
            known = [event.name for event in gripper_events(own.time, own.positions, own.channels)]
            pose = _pose_in(own, hand) if isinstance(hand, Pose) else _FULL_POSE
            poses = dict.fromkeys(known, pose)
        if not known:
            raise HandholdError(
                "The take has no objects, and no gripper that closes or opens. Log each object's "
                "pose as channels such as cube.x, cube.y and cube.z, or learn a motion instead."
            )
        for name in named or ():
            if name not in poses:
                raise unknown("object", name, known)
        names = named or tuple(poses)
        chosen = tuple(poses[n] for n in names)
        return cls(Coordinates.of(own), hand, names, chosen, tracked, orders_of({}, names))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """This layout with objects, or the robot's channels, renamed as `{old: new}`."""
        if objects := {old: new for old, new in names.items() if old in self.objects}:
            others = {old: new for old, new in names.items() if old not in objects}
            return self._with_object_names(objects).renamed(others)
        old = self.coordinates.channels
        coordinates = self.coordinates.renamed(old.rename(names))

        def new(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(coordinates.channels.names[old.index(name)] for name in names)

        hand = self.hand
        if isinstance(hand, Limb):
            hand = Limb(new(hand.names), hand.chain)
        else:
            hand = tool_in(coordinates.channels, new(hand.position), new(hand.orientation))
        return replace(self, coordinates=coordinates, hand=hand)

    def _with_object_names(self, names: Mapping[str, str]) -> Self:
        objects = tuple(names.get(name, name) for name in self.objects)
        if not self.tracked:
            raise HandholdError(
                f"{listing(self.objects)} are the gripper's events, and keep their names."
            )
        if len(set(objects)) < len(objects):
            raise HandholdError(f"Expected a name of its own for each object: {listing(objects)}.")
        poses = []
        for name, place in zip(objects, self.places, strict=True):
            old = place.coordinates.channels
            new = old.rename({n: f"{name}.{k}" for n, k in zip(old.names, place.keys, strict=True)})
            if not name or [pose.name for pose in find_poses(new)] != [name]:
                raise HandholdError(f"Expected a word such as 'part' to name an object: {name!r}.")
            poses.append(place.coordinates.renamed(new))
        return replace(self, objects=objects, poses=tuple(poses))

    def with_coordinates(self, coordinates: Coordinates) -> Self:
        """This layout, knowing the units and the wraps that another take has shown."""
        ours = self.coordinates
        if coordinates.channels is ours.channels and coordinates.wrapping == ours.wrapping:
            return self
        return replace(self, coordinates=coordinates)

    def selected(self, names: Iterable[str]) -> tuple[Self, Indices]:
        """The layout of these channels of the robot alone, and which coordinates they are."""
        coordinates, columns = self.coordinates.select(names)
        needed = *self.hand.names, *self.grippers
        if missing := [name for name in needed if name not in coordinates.channels.names]:
            raise HandholdError(
                f"A task cannot plan without {listing(missing)}. Keep every channel of the tool "
                "and the gripper, or select from the motion that is planned."
            )
        return replace(self, coordinates=coordinates), columns

    @property
    def stated_symmetry(self) -> dict[str, int]:
        return {n: m for n, m in zip(self.objects, self.symmetry, strict=True) if m > 1}

    @property
    def limb(self) -> Limb | None:
        return self.hand if isinstance(self.hand, Limb) else None

    @property
    def grippers(self) -> tuple[str, ...]:
        channels = self.coordinates.channels
        return tuple(compress(channels.names, channels.having("gripper")))

    @cached_property
    def tool(self) -> PoseCoordinates:
        """The tool's pose among the robot's channels, where there is no limb."""
        assert isinstance(self.hand, Pose)
        channels = self.coordinates.channels
        unit = channels.units[channels.index(self.hand.position[0])]
        return PoseCoordinates(self.coordinates, self.hand, unit)

    @cached_property
    def places(self) -> tuple[PoseCoordinates, ...]:
        """Each object's pose among its own channels."""
        return tuple(PoseCoordinates(c, find_poses(c.channels)[0], self.unit) for c in self.poses)

    @property
    def unit(self) -> str | None:
        return "m" if self.limb else self.tool.unit

    def length(self, value: float) -> str:
        """A length in words, with its unit if that is known."""
        return f"{value:.3g} {self.unit or ''}".strip()

    @property
    def flat(self) -> bool:
        """Whether the tool moves in a plane."""
        return not self.limb and len(self.tool.axes) == 2

    @property
    def oriented(self) -> bool:
        """Whether the tool has an orientation."""
        return bool(self.limb or self.tool.turn)

    @cached_property
    def joints(self) -> tuple[list[int], Array]:
        """The limb's coordinates, and the factors that bring them to radians and metres."""
        names = self.limb.names if self.limb else ()
        columns = [self.coordinates.of_channel(name)[0] for name in names]
        return columns, self.coordinates.channels.select(names).factors_to_si()

    def tool_poses(self, points: Array) -> Array:
        """The tool's (n, 7) poses along a path of (n, size) points."""
        if not self.limb:
            return self.tool.read(points)
        columns, factors = self.joints
        positions, turns = self.limb.chain.poses(points[:, columns] * factors)
        return np.hstack([positions, quaternions.continuous(turns)])

    def parsed(self, scene: SceneLike, usual: Array) -> Array:
        """The (objects, 7) poses in a caller's scene. What a pose leaves out is as in `usual`."""
        if not isinstance(scene, Mapping):
            raise HandholdError(
                f"Expected a scene as {{name: pose}} for {listing(self.objects)}, "
                f"got a {type(scene).__name__}."
            )
        unseen = scene.unseen if isinstance(scene, Scene) else ()
        if lost := [name for name in self.objects if name in unseen]:
            raise HandholdError(
                f"The scene has no pose of {listing(lost)}, which was not seen. "
                "Bring it into view, or give its pose."
            )
        if missing := [name for name in self.objects if name not in scene]:
            raise HandholdError(
                f"The scene lacks {listing(missing)}; it has {listing(scene) or 'no objects'}. "
                f"Give a pose for each of {listing(self.objects)}."
            )
        poses = np.empty(usual.shape)
        for row, (name, place) in enumerate(zip(self.objects, self.places, strict=True)):
            with located(name):
                given = place.given_in(scene, name) if isinstance(scene, Scene) else scene[name]
                poses[row] = place.parsed(given, usual[row])
        return poses

    def scene(self, poses: Array) -> dict[str, Array]:
        """(objects, 7) poses as a scene in the objects' own channels."""
        each = zip(self.objects, self.places, poses, strict=True)
        return {name: place.values(pose) for name, place, pose in each}

    def scene_in_si(self, poses: Array) -> Scene:
        """(objects, 7) poses as x, y, z, qx, qy, qz, qw of each, in metres if the unit is known."""
        values = poses[:, [0, 1, 2, 4, 5, 6, 3]] * np.repeat(
            [conversion(self.unit, "m"), 1], [3, 4]
        )
        pose = POSE if self.unit else replace(POSE, units=(None,) * len(POSE))
        each = (pose.rename({key: f"{name}.{key}" for key in pose.names}) for name in self.objects)
        return Scene(0.0, values.ravel(), reduce(Channels.joined, each))

    def with_scene(self, trajectory: Trajectory, poses: Array) -> Trajectory:
        """The robot's trajectory, whose scene holds (objects, 7) poses at its start."""
        joined, values = Channels((), ()), self.scene(poses).values()
        for name, place in zip(self.objects, self.places, strict=True):
            channels = place.coordinates.channels
            names = {old: f"{name}.{place.pose.key(old)}" for old in channels.names}
            joined = joined.joined(channels if self.tracked else channels.rename(names))
        return trajectory.with_scene(Scene(0.0, np.concatenate([*values]), joined))

    def state(self) -> State:
        objects = [
            {"name": name, "channels": asdict(each.channels), "coordinates": each.state()}
            for name, each in zip(self.objects, self.poses, strict=True)
        ]
        if isinstance(self.hand, Limb):
            hand: State = {"names": self.hand.names, "chain": vars(self.hand.chain)}
        else:
            hand = {"axes": self.hand.position, "turn": self.hand.orientation}
        state = {"coordinates": self.coordinates.state(), "tracked": self.tracked}
        return state | {"objects": objects, "hand": hand, "symmetry": self.stated_symmetry}

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        names = tuple(str(each["name"]) for each in state["objects"])
        poses = tuple(
            Coordinates.from_state(Channels.of(**each["channels"]), each["coordinates"])
            for each in state["objects"]
        )
        stored = state["hand"]
        hand = (
            stored_limb(**stored)
            if "chain" in stored
            else tool_in(channels, tuple(stored["axes"]), tuple(stored["turn"]))
        )
        channels.select(hand.names)
        coordinates = Coordinates.from_state(channels, state["coordinates"])
        symmetry = orders_of(state.get("symmetry", {}), names)
        return cls(coordinates, hand, names, poses, bool(state["tracked"]), symmetry)


def _distinct(objects: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([objects] if isinstance(objects, str) else map(str, objects)))


def _check_seen(scene: Scene, named: Sequence[str] | None) -> None:
    if lost := [name for name in named or () if name in scene.unseen]:
        raise TakeError(f"The take never shows {listing(lost)}. Record it again with that in view.")
    if named is None and scene.unseen:
        logger.warning(
            "The first take never shows %s, so the task does not follow that.",
            listing(scene.unseen),
        )


def _pose_in(take: Trajectory, pose: Pose) -> Coordinates:
    """The coordinates of one pose, with its channels in the take's order."""
    own = take.select(name for name in take.names if name in pose.names)
    seen = own.positions[:, [*map(own.channels.index, pose.orientation)]].any(axis=1)
    if pose.rotation and not (pose.rotation.angles or seen.all()):  # Zeros say that it was lost.
        rows = np.maximum.accumulate(np.where(seen, np.arange(len(own)), seen.argmax()))
        own = Trajectory(own.time, own.positions[rows], own.channels)
    return Coordinates.of(own)
