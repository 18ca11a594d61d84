"""A take as a task remembers it: a short path, with its scene and its outcome."""

from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Self

import numpy as np

from handhold.errors import HandholdError, TakeError, listing, located
from handhold.numerics import Array, Frozen
from handhold.numerics.sampling import interpolate
from handhold.skill import State
from handhold.takes.arc_length import ArcPath
from handhold.takes.cycles import find_laps
from handhold.takes.events import Event, events_along
from handhold.takes.judging import FEWEST_NODES
from handhold.takes.laps import PHASES
from handhold.takes.preparation import Prepared, prepare
from handhold.task.layout import Layout
from handhold.task.tolerances import LEVER, TOUCH
from handhold.task.tracks import ToolPath, Track
from handhold.values.checks import positive, shaped
from handhold.values.trajectory import Trajectory

MOST_NODES = 1024
NODES_PER_SIZE = 40  # Along the path, so that a long or winding job keeps its detail.
NODES_PER_LAP = 24  # More for each lap of a rhythm. Too few would shrink a circle.
GRIP = 0.03  # Of the path's length: what one stroke of the gripper counts as.


@dataclass(frozen=True, eq=False)
class Example(Frozen):
    """One take at N nodes."""

    name: str
    count: int  # More than 1 only for the means of takes that format version 2 kept.
    time: Array  # (N,) increasing seconds from 0.
    points: Array  # (N, size) the robot's coordinates.
    events: tuple[Event, ...]
    laps: Array  # (m, 2) times, and how many laps of a rhythm are done by then. m may be 0.
    first: Array  # (objects, 3) where the tracker first gave them.
    scene: Array  # (objects, 7) poses before the tool came to them.
    moves: Array  # (N, objects, 3) from there to where each object is.
    final: Array  # (objects, 7) poses at the end.

    def state(self) -> State:
        return vars(self) | {"events": [list(event) for event in self.events]}

    @classmethod
    def from_state(cls, state: State, layout: Layout, name: str) -> Self:
        """`name` is for format version 2, which had none, and only the objects' places."""
        nodes, objects = len(state["time"]), len(layout.objects)
        time = shaped(state["time"], (nodes,), "a clock")
        if not FEWEST_NODES <= nodes <= MOST_NODES or (np.diff(time) <= 0).any():
            raise HandholdError("Expected a clock that increases from node to node.")
        points = shaped(state["points"], (nodes, layout.coordinates.size), "a path")
        scene = shaped(state["scene"], (objects, 7), "a scene")
        moves = shaped(state["moves"], (nodes, objects, 3), "the objects' moves")
        state = {
            "name": name,
            "events": state.get("events") or events_along(time, points, layout.coordinates),
            "laps": np.empty((0, 2)),
            "first": scene[:, :3],
            "final": scene + np.pad(moves[-1], ((0, 0), (0, 4))),
        } | state
        return cls(
            str(state["name"]),
            int(positive(state["count"], "a count")),
            time,
            points,
            tuple(Event(str(kind), *map(float, times)) for kind, *times in state["events"]),
            shaped(state["laps"], (len(state["laps"]), 2), "the laps"),
            shaped(state["first"], (objects, 3), "the first sightings"),
            scene,
            moves,
            shaped(state["final"], (objects, 7), "an outcome"),
        )


def example_of(take: Trajectory, layout: Layout, first: Example | None) -> tuple[Example, Layout]:
    """One take as an example with no name yet, and the layout that has seen it.

    Of angles and orientations that are equivalent, it has those most like the example `first`.
    Otherwise it owes nothing to earlier takes, so that they can be forgotten.
    """
    with located(take.source):
        unscaled = replace(layout.coordinates, scale=0 * layout.coordinates.scale)
        columns, factors = take.channels.columns_for(unscaled.channels)
        own = Trajectory(take.time, take.positions[:, columns] * factors, unscaled.channels)
        prepared = prepare(own, unscaled, first.points if first else None)
        events = events_along(prepared.time, prepared.points, prepared.coordinates)
        laps = _laps(prepared, events)
        time = _node_times(prepared, layout, laps)
        points = interpolate(prepared.time, prepared.points, time)
        if layout.tracked:
            tracks = _tracked(take, layout, prepared.start, time, points, events)
        else:
            poses = _poses_at_events(prepared, layout, events)
            tracks = [Track(pose[:3], pose, np.zeros((len(time), 3)), pose) for pose in poses]
    firsts, scene, moves, final = map(np.array, zip(*tracks, strict=True))
    if len(laps) and _drives(laps, time, moves, events, size_of(layout.tool_poses(points))):
        laps = laps[:0]
    example = Example("", 1, time, points, events, laps, firsts, scene, moves.swapaxes(0, 1), final)
    return example, layout.with_coordinates(prepared.coordinates)


def size_of(tool: Array) -> float:
    """The diagonal of the box round a path of (n, 7) poses, or the median of several paths'."""
    return median(np.linalg.norm(np.ptp(tool[..., :3], axis=-2), axis=-1).reshape(-1).tolist())


def strides(tool: Array, size: float) -> Array:
    """How far (..., n, 7) poses move and turn from each to the next, as (..., n − 1) lengths."""
    steps = np.diff(tool, axis=-2)
    steps[..., 3:] *= 2 * LEVER * size  # A quaternion moves by half of the angle.
    return np.linalg.norm(steps, axis=-1)


def _laps(prepared: Prepared, events: tuple[Event, ...]) -> Array:
    """The (m, 2) times and phases of the longest rhythm between two of the gripper's events."""
    cuts = [0, *prepared.time.searchsorted([event.time for event in events]), len(prepared.time)]
    found = []
    for rows in (slice(*pair) for pair in pairwise(cuts) if pair[1] - pair[0] > PHASES):
        time = prepared.time[rows]
        route = ArcPath.of(time - time[0], prepared.points[rows], prepared.activity)
        if laps := find_laps(route, len(time)):
            found.append(np.column_stack([time[0] + laps.time, laps.phase - laps.phase[0]]))
    return max(found, key=lambda each: each[-1, 1], default=np.empty((0, 2)))


def _drives(laps: Array, time: Array, moves: Array, events: tuple[Event, ...], size: float) -> bool:
    """Whether the laps work some object along, as a jack's do. Then their number is no choice."""
    ends = interpolate(time, moves.swapaxes(0, 1), laps[[0, -1], 0])
    holds = [event.closes for event in events if event.time < laps[0, 0]][-1:] == [True]
    return not holds and bool(np.linalg.norm(ends[1] - ends[0], axis=1).max() > TOUCH * size)


def _node_times(prepared: Prepared, layout: Layout, laps: Array) -> Array:
    """Times for the nodes: half of them are spread by time, and half by what happens."""
    tool = layout.tool_poses(prepared.points)
    size = size_of(tool)
    if not size:
        raise TakeError("The tool never leaves its place. Learn a motion from such takes.")
    way = strides(tool, size)
    grippers = prepared.coordinates.having("gripper")
    grip = np.abs(np.diff(prepared.points[:, grippers] / prepared.activity.scale[grippers], axis=0))
    progress = np.append(0, np.cumsum(way / way.sum() + GRIP * grip.max(axis=1, initial=0)))
    progress += prepared.time / prepared.time[-1]
    wanted = max(NODES_PER_SIZE * way.sum() / size, FEWEST_NODES)
    if len(laps):  # However small they are.
        done = np.interp(prepared.time, *laps.T) * NODES_PER_LAP
        progress, wanted = progress * wanted / progress[-1] + done, wanted + done[-1]
    nodes = min(round(wanted), MOST_NODES)
    return np.interp(np.linspace(0, progress[-1], nodes), progress, prepared.time)


def _tracked(
    take: Trajectory,
    layout: Layout,
    start: float,
    time: Array,
    points: Array,
    events: tuple[Event, ...],
) -> list[Track]:
    """Each object's track at the nodes' times, which count from `start` on the take's clock."""
    poses = layout.tool_poses(points)
    shifted = [Event(name, *(start + each for each in times)) for name, *times in events]
    tool = ToolPath(start + time, poses[:, :3], poses[:, 3:], size_of(poses), shifted)
    return [
        tool.track(take.scene_of(place.coordinates.channels), place, name)
        for name, place in zip(layout.objects, layout.places, strict=True)
    ]


def _poses_at_events(prepared: Prepared, layout: Layout, shown: tuple[Event, ...]) -> Array:
    """The tool's poses where the gripper has closed and where it opens, named as the objects."""
    events = {event.name: event for event in shown}
    if missing := [name for name in layout.objects if name not in events]:
        raise TakeError(
            f"The take has no {listing(missing)}, which the task has. Record it again, with the "
            "gripper closing and opening as in the first take."
        )
    chosen = [events[name] for name in layout.objects]
    rows = prepared.time.searchsorted([e.end if e.closes else e.begin for e in chosen])
    return layout.tool_poses(prepared.points)[np.minimum(rows, len(prepared.time) - 1)]
