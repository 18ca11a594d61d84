"""What the tables of well-known tools mean, beyond what their headings say."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from handhold.errors import HandholdError
from handhold.formats.headers import Column, declared_rotations
from handhold.formats.request import Request
from handhold.formats.roles import default_choice, is_gripper
from handhold.formats.ros import choose_topics, joint_channels, named_topics
from handhold.rotations import Rotation, find_rotations

_BAXTER_ARM = ("s0", "s1", "e0", "e1", "w0", "w1", "w2", "gripper")
_BAXTER = ["time", *(f"{side}_{joint}" for side in ("left", "right") for joint in _BAXTER_ARM)]
_RTDE_JOINT = re.compile(r"(actual|target)_q_[0-5]")
_RTDE_POSE = re.compile(r"(actual|target)_tcp_pose_([0-5])")
_ROS_JOINT = re.compile(r"(.*joint_states?|.+?(?=/[^/]+/position$))/(.+)/position", re.IGNORECASE)
_ROS_CLOCKS = {"%time": "ns", "field.header.stamp": "ns", "__time": "s"}
_ROS_UNITS = (
    (re.compile(r".*[./](position|translation)[./][xyz]"), "m"),
    (re.compile(r".*[./](orientation|rotation)[./][xyzw]"), "none"),
    (re.compile(r".*[./]positions?[.\[]?\d+]?"), "rad"),
)


class Header(NamedTuple):
    """A file's columns, as far as its headings and the tool that wrote them tell."""

    columns: list[Column]
    rotations: Sequence[Rotation]
    preferred: Sequence[int] = ()  # The channels to learn, where the tool settles that.
    conventional_units: bool = False


def interpret(columns: list[Column], request: Request) -> Header:
    """Recognise the tool by its headings, and add what its documentation says."""
    names = [column.name.lower() for column in columns]
    if declared := [index for index, column in enumerate(columns) if column.declared]:
        return Header(columns, declared_rotations(columns), declared)
    if "__time" in names or "%time" in names:
        return _ros(columns, request)
    if names == _BAXTER and not any(column.unit for column in columns):
        units = [None, *(["rad"] * 7 + ["none"]) * 2]  # A gripper is open from 0 to 100.
        columns = [old._replace(unit=unit) for old, unit in zip(columns, units, strict=True)]
        return Header(columns, (), conventional_units=True)
    return _rtde(columns)


def _usual_rotations(columns: Sequence[Column]) -> tuple[Rotation, ...]:
    return find_rotations([column.name for column in columns])


def _rtde(columns: list[Column]) -> Header:
    """Universal Robots' RTDE: joints in radians, and a pose in metres with a rotation vector."""
    columns, turns = list(columns), {}
    for index, column in enumerate(columns):
        name = column.name.lower()
        if _RTDE_JOINT.fullmatch(name):
            columns[index] = column._replace(unit=column.unit or "rad")
        elif pose := _RTDE_POSE.fullmatch(name):
            columns[index] = column._replace(unit=column.unit or ("m" if pose[2] < "3" else "rad"))
            turns[pose[1], pose[2]] = column.name
    rotations = [
        Rotation("rotation_vector", tuple(turns[kind, part] for part in "345"))
        for kind in ("actual", "target")
        if all((kind, part) in turns for part in "345")
    ]
    return Header(columns, [*_usual_rotations(columns), *rotations])


def _ros(columns: list[Column], request: Request) -> Header:
    """`rostopic echo -p` and PlotJuggler, which head each column with a path into a message."""
    columns = [_with_ros_unit(column) for column in columns]
    joints = {i: found for i, c in enumerate(columns) if (found := _ROS_JOINT.fullmatch(c.name))}
    rotations = _usual_rotations(columns)
    if joints:
        topics = list(dict.fromkeys(found[1] for found in joints.values()))
        topics = named_topics(topics, request.topic) if request.topic else choose_topics(topics)
        joints = {index: found for index, found in joints.items() if found[1] in topics}
        for index, found in joints.items():
            columns[index] = Column(found[2], joint_channels([found[2]]).units[0])
        return Header(columns, rotations, list(joints), conventional_units=True)
    offered = list(range(len(columns)))
    if request.topic:
        prefix = request.topic.strip("/") + "/"
        offered = [i for i in offered if columns[i].name.lstrip("/").startswith(prefix)]
        if not offered:
            raise HandholdError(f"No column is of the topic {request.topic!r}. See the header.")
    if any(columns[index].unit for index in offered):
        offered = [i for i in offered if columns[i].unit or is_gripper(columns[i].name)]
    kept, _ = default_choice([columns[index].name for index in offered])
    return Header(columns, rotations, [offered[index] for index in kept], conventional_units=True)


def _with_ros_unit(column: Column) -> Column:
    name = column.name.lower()
    unit = next((unit for path, unit in _ROS_UNITS if path.fullmatch(name)), column.unit)
    return column._replace(unit=unit, time_unit=_ROS_CLOCKS.get(name, column.time_unit))
