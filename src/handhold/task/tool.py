"""Which channels steer the tool: those of its pose, or the joints of a limb."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from handhold.errors import Fix, HandholdError, Option, listing
from handhold.numerics.kinematic_chain import Chain
from handhold.skill import State
from handhold.values.channels import Channels
from handhold.values.checks import shaped
from handhold.values.poses import Pose, find_poses

if TYPE_CHECKING:
    from handhold.robot.model import Robot


class Limb(NamedTuple):
    """The joints that steer the tool, for a task that is taught in joints."""

    names: tuple[str, ...]
    chain: Chain


def tool_in(channels: Channels, position: tuple[str, ...], orientation: tuple[str, ...]) -> Pose:
    """The tool's pose in these channels, whatever they have been renamed to."""
    rotation = next((each for each in channels.rotations if each.names == orientation), None)
    return Pose("", position, rotation, None if rotation or not orientation else orientation[0])


def only_tool(channels: Channels, found: Sequence[Pose], objects: Sequence[str]) -> Pose:
    """The one pose that is named as a tool's, or else the only one that is no object."""
    if not found and "joint" not in channels.roles:
        found = [pose for pose in find_poses(channels) if pose.name not in objects]
    if not found:
        raise HandholdError(
            "The take has no pose of a tool, such as x, y and z.",
            Fix("For takes in joints, name the robot with", Option("robot")),
        )
    if len(found) > 1:
        raise HandholdError(
            f"Cannot tell which of {listing(pose.name for pose in found)} is the tool.",
            Fix("Name the others with", Option("objects")),
        )
    return found[0]


def limb_of(robot: "Robot", channels: Channels) -> Limb | None:
    """The robot's limb, unless the takes have the tool's pose in place of its joints."""
    names, chain = robot.chain()
    if missing := [name for name in names if name not in channels.names]:
        if len(missing) == len(names) and any(not pose.name for pose in find_poses(channels)):
            return None
        raise HandholdError(
            f"The take lacks {listing(missing)}, which the robot needs to place its tool. "
            "Record every joint of the arm, under the robot's own names."
        )
    channels.select(names).in_si()
    return Limb(tuple(names), chain)


def stored_limb(names: Sequence[str], chain: State) -> Limb:
    """Compiled code reads these arrays unchecked, so their shapes are checked here."""
    motors, joints = len(names), len(chain["twists"])
    shapes = {"twists": (joints, 6), "gearing": (motors, joints), "tool": (7,)}
    arrays = {key: shaped(chain[key], shape, key) for key, shape in shapes.items()}
    stops = {key: np.array(chain[key], float).reshape(motors) for key in ("lower", "upper")}
    return Limb(tuple(names), Chain(**arrays, **stops))
