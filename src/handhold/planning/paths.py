"""What a skill does in a scene, in its own channels and before any robot is considered."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from handhold.errors import HandholdError
from handhold.motion import Motion
from handhold.numerics import Array
from handhold.planning.result import Plan
from handhold.playback import offline
from handhold.playback.joint_commands import needs_approach
from handhold.robot.limits import only
from handhold.skill import Skill
from handhold.task import Task
from handhold.task.planning import repeated
from handhold.values.channels import Posture
from handhold.values.limits import Limits
from handhold.values.obstacles import Obstacle
from handhold.values.trajectory import Trajectory


def path_of(
    skill: Skill | Trajectory,
    scene: Any,
    obstacles: Iterable[Obstacle],
    limits: Limits | None,
    options: Mapping[str, Any],
) -> Plan:
    """A plan with no robot. Only a skill that steers a point is told of the `obstacles`."""
    if isinstance(skill, Trajectory):
        return _as_given(skill, limits, {"at": scene, **options})
    obstacles = tuple(obstacles) if skill.steers_a_point else ()
    given = skill.accepted(skill.perform, at=scene, obstacles=obstacles or None, **options)
    poses: Mapping[str, Array] = MappingProxyType({})
    stages = skill.stages if isinstance(skill, Motion) else ()
    if isinstance(skill, Task) and scene is not None:
        poses = skill.scene_of(scene)
        skill = skill.plan(given.pop("at"), given.pop("start", None), given.pop("obstacles", ()))
        stages = skill.stages
        if "cycles" in given:
            skill, stages = repeated(skill, given.pop("cycles"), obstacles)
    elif isinstance(skill, Motion) and stages and "cycles" in given:
        stages = repeated(skill, given["cycles"], ())[1]
    played = skill.perform(limits=limits, **given)
    if not stages:
        return Plan(played, skill.channels, limits)
    as_taught = skill.perform(**{key: x for key, x in given.items() if key != "duration"})
    return Plan(as_taught, skill.channels, scene=poses, stages=stages).retimed(played, limits)


def on_channels(path: Plan, names: Sequence[str], start: Posture | None) -> Plan:
    """`path` on these channels alone, for a robot that is at `start`."""
    played = path.trajectory.select(names)
    return replace(
        path,
        trajectory=played,
        channels=played.channels,
        limits=only(path.limits, names),
        starts_in_place=not needs_approach(played.channels, start),
    )


def _as_given(trajectory: Trajectory, limits: Limits | None, options: Mapping[str, Any]) -> Plan:
    for name in (name for name, value in options.items() if value is not None):
        raise HandholdError(f"A trajectory is played as it is, and takes no {name}. Leave it out.")
    speeds = np.abs(trajectory.velocities)
    if not trajectory.exact_rates or (speeds[[0, -1]] > 1e-6 * speeds.max(axis=0) + 1e-12).any():
        raise HandholdError(
            "Only a smooth trajectory from rest to rest is sent to a robot. Learn a skill from "
            "this one, and play that."
        )
    path = Plan(trajectory, trajectory.channels)
    if limits is None:
        return path
    return path.retimed(offline.within(trajectory, limits, rate=path.rate), limits)
