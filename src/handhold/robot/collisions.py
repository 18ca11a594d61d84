"""Self-collisions along a path."""

import mujoco
import numpy as np

from handhold.errors import HandholdError
from handhold.numerics import Array
from handhold.numerics.sampling import interpolate
from handhold.robot.model import Robot

SPACING = 0.01  # rad or m that a joint may move between two postures that are checked.
GRAZE = 0.002  # m of overlap that is let pass: collision shapes are larger than the links.


class PathError(HandholdError):
    """A robot cannot follow a path beyond `time`, in seconds."""

    def __init__(self, message: str, time: float = 0.0) -> None:
        super().__init__(message)
        self.time = time


def check_collisions(robot: Robot, time: Array, postures: Array) -> None:
    """Refuse (n, d) postures on which, or between which, two links overlap."""
    travel = np.abs(np.diff(postures, axis=0, prepend=postures[:1])).max(axis=1).cumsum()
    times = np.interp(np.append(np.arange(0, travel[-1], SPACING), travel[-1]), travel, time)
    times[0] = time[0]
    model, data = robot.model, robot.data()
    for moment, joints in zip(
        times, robot.all_joints(interpolate(time, postures, times)), strict=True
    ):
        data.qpos = joints
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if data.ncon and data.contact.dist.min() < -GRAZE:
            links = model.geom_bodyid[data.contact.geom[data.contact.dist.argmin()]]
            first, second = (model.body(link).name for link in links)
            raise PathError(
                f"At {moment:.2f} s {robot.name} collides with itself: {first!r} meets {second!r}. "
                "Keep them further apart.",
                moment,
            )
