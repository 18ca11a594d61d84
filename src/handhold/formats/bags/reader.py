"""Read the messages of one topic. Those of others, such as images, are never decoded."""

from array import array
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2

from handhold.checks import check_size
from handhold.errors import HandholdError, listing, located
from handhold.formats import joint_trajectory
from handhold.formats.bags.topics import JOINT_STATE, JOINT_TRAJECTORY, Source, choose_source
from handhold.formats.recording import Recording
from handhold.formats.request import Request
from handhold.formats.ros import POSE, JointRows, message_time
from handhold.numerics import Array
from handhold.trajectory import Trajectory

PLACE = "Message {}".format


class Messages:
    """Iterates over the wanted part of each message, and notes its arrival and its stamp."""

    def __init__(self, bag: rosbag1.Reader | rosbag2.Reader, source: Source) -> None:
        self._bag, self._source = bag, source
        self._clocks = array("d")
        self.frames: set[str] = set()

    def __iter__(self) -> Iterator[Any]:
        connections, types, _, fields = self._source
        ros1 = isinstance(self._bag, rosbag1.Reader)
        decode = types.deserialize_ros1 if ros1 else types.deserialize_cdr
        note = self._clocks.append
        for connection, arrival, data in self._bag.messages(connections):
            message = decode(data, connection.msgtype)
            part = reduce(getattr, fields, message) if fields else message
            note(arrival)
            if header := getattr(message, "header", None) or getattr(part, "header", None):
                note(header.stamp.sec * 1e9 + header.stamp.nanosec)
                self.frames.add(header.frame_id)
            else:
                note(0)
            yield part

    def time(self, request: Request) -> Array:
        """When each message seen so far was true, in seconds."""
        arrivals, stamps = np.reshape(self._clocks, (-1, 2)).T
        return message_time(arrivals, stamps, request)


def read(path: Path, request: Request) -> list[Trajectory]:
    """The take in a bag, or one for each JointTrajectory in it."""
    try:
        with (rosbag1 if path.suffix.lower() == ".bag" and path.is_file() else rosbag2).Reader(
            path
        ) as bag:
            source = choose_source(bag.connections, request)
            check_size(sum(connection.msgcount for connection in source.connections), 1)
            gather = {JOINT_STATE: _joints, JOINT_TRAJECTORY: _commands}.get(source.kind, _poses)
            recordings = gather(Messages(bag, source), request)
    except (HandholdError, PermissionError):
        raise
    except Exception as error:  # rosbags passes on whatever its parsers and unpackers raise.
        raise HandholdError(
            f"The bag is damaged or unfinished ({str(error).rstrip('.') or type(error).__name__}). "
            "If its recorder was killed, run rosbag reindex, ros2 bag reindex or mcap recover."
        ) from error
    takes = []
    for number, recording in enumerate(recordings):
        name = f"{request.source}, message {number}" if len(recordings) > 1 else request.source
        with located(name):
            takes.append(recording.chosen_take(request.at(name)))
    return takes


def _joints(messages: Messages, request: Request) -> list[Recording]:
    states = ((message.name, message.position) for message in messages)
    return [_gathered(states).recording(messages.time(request), PLACE)]


def _gathered(states: Iterable[tuple[list[str], Array]]) -> JointRows:
    """The rows of (names, positions). A message with only velocities or efforts has none."""
    joints = JointRows()
    last_names, width = None, 0
    for row, (names, positions) in enumerate(states):
        if not len(positions):
            continue
        if names != last_names or len(positions) != width:
            last_names, width = names, len(positions)
            if names and len(names) != width:
                raise HandholdError(
                    f"{PLACE(row)} has {len(names)} joint names and {width} positions, so they "
                    "cannot be matched. Correct the node that publishes it."
                )
            rows, values = joints.group(tuple(names or (f"q{index}" for index in range(width))))
        rows.append(row)
        values.frombytes(positions.astype(np.float64, copy=False).tobytes())
    return joints


def _poses(messages: Messages, request: Request) -> list[Recording]:
    values = array("d")
    for pose in messages:
        point, turn = pose.position, pose.orientation
        values.fromlist([point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w])
    if len(frames := {frame.lstrip("/") for frame in messages.frames} - {""}) > 1:
        raise HandholdError(
            f"The poses are in several frames: {listing(sorted(frames))}. Record them in one."
        )
    table = np.reshape(values, (-1, len(POSE)))
    recording = Recording(messages.time(request), table, POSE, PLACE, conventional_units=True)
    if not table[:, 3:].any():  # A tracker of positions leaves the quaternion at zero.
        request.notify("Left out the orientation, which was never set.")
        return [recording.select([0, 1, 2])]
    return [recording]


def _commands(messages: Messages, request: Request) -> list[Recording]:
    """A take for each whole trajectory; or one of a stream of set points, as in teleoperation."""
    commands = list(messages)
    if whole := [command for command in commands if len(command.points) > 1]:
        return [_trajectory(command) for command in whole]
    states = [(c.joint_names, c.points[0].positions if c.points else np.empty(0)) for c in commands]
    return [_gathered(states).recording(messages.time(request), PLACE)]


def _trajectory(command: Any) -> Recording:
    stamps = (point.time_from_start for point in command.points)
    time = np.array([stamp.sec + stamp.nanosec / 1e9 for stamp in stamps])
    return joint_trajectory.recording(command.joint_names, list(map(vars, command.points)), time)
