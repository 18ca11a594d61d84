"""The steps of planning, in order: names and units, region, path, clearance, fit and approach."""

import logging
from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from handhold.errors import Fix, HandholdError, LimitError, Option, listing, quietly, unknown
from handhold.planning.approach import with_approach
from handhold.planning.channels import chosen, limits_on, relabelled
from handhold.planning.fitting import RobotState, Target
from handhold.planning.link_clearance import with_clearance
from handhold.planning.paths import on_channels, path_of
from handhold.planning.result import Plan
from handhold.playback.plausibility import Patterns
from handhold.skill import KINDS, Skill
from handhold.storage.atomic_write import PathLike
from handhold.task import Task
from handhold.values.channels import Posture, UnitsLike
from handhold.values.limits import Limits
from handhold.values.obstacles import Obstacle, obstacle_list
from handhold.values.trajectory import Trajectory

if TYPE_CHECKING:
    from handhold.robot.model import Robot

logger = logging.getLogger(__name__)


def plan(
    skill: Skill | Trajectory,
    scene: Any = None,
    *,
    robot: "Robot | PathLike | None" = None,
    obstacles: Iterable[Obstacle] = (),
    limits: Limits | None = None,
    units: UnitsLike | None = None,
    rename: Mapping[str, str] | None = None,
    joints: Patterns | None = None,
    tip: str | None = None,
    tcp: ArrayLike | None = None,
    base: str | None = None,
    posture: Posture | None = None,
    gripper: tuple[float, float] | None = None,
    squeeze: float | None = None,
    percent: bool = False,
    joint_limits: Limits | PathLike | None = None,
    unlimited: Patterns = (),
    live: RobotState | None = None,
    outside_region: bool | None = None,
    **options: Any,
) -> Plan:
    """What a robot may run to do `skill` in `scene`, or an error that says why it may not.

    Args:
        skill: Any skill, or a trajectory that one has given.
        scene: Where a task's objects are.
        robot: A model, its name or its file. "auto" is the built-in one with the skill's joints.
        obstacles: The tool goes round them, and every link of `robot` is checked against them.
        limits: In the skill's units, or in SI on a joint that only the robot has.
        units: For the channels whose units the skill does not know.
        rename: New names for channels, which every other argument then uses.
        joints: The names or wildcards of the only channels to play.
        tip, tcp, base: The link that a pose belongs to, the tool's offset, and the base frame.
        posture: Where the robot's other joints are, and where inverse kinematics starts.
        gripper, squeeze, percent: What channels with no unit mean, as in `Scales`.
        joint_limits: Limits by joint in SI, or MoveIt's file of them.
        unlimited: The channels that really go further than an arm's joints do.
        live: The state of a live robot. The plan then begins with an approach from there.
        outside_region: Whether to plan in a scene unlike the takes. By default that is refused
            for a live robot, and otherwise gets a warning.
        options: `rate`, and those of the skill's kind, such as `duration`, `start` and `goal`.
    """
    _check_names(options)
    skill, obstacles = relabelled(skill, rename, units), obstacle_list(obstacles)
    names = chosen(skill.names, joints)
    limits = limits_on(names, skill.names, limits)
    target = Target(
        robot, tip, tcp, base, posture, gripper, squeeze, percent, joint_limits, unlimited, live
    ).loaded(names, obstacles)
    is_cautious = outside_region is False or (live and not outside_region)
    if is_cautious and isinstance(skill, Task) and scene is not None:
        _check_region(skill, scene)

    can_bend = isinstance(skill, Skill) and skill.steers_a_point

    def lasting(duration: float | None) -> tuple[Plan, Plan]:
        """The plan on the robot, and the skill's own path."""

        def attempt(kept_clear: Iterable[Obstacle]) -> tuple[Plan, Plan]:
            own, timed = target.own_limits(limits, names), options | {"duration": duration}
            path = path_of(skill, scene, kept_clear, own, timed)
            path = on_channels(path, names, options.get("start"))
            return target.fit(path, limits, obstacles), path

        return with_clearance(attempt, obstacles, can_bend)

    fitted, path = lasting(options.get("duration"))
    if _is_slower(fitted, path):
        if options.get("duration"):
            raise _too_short(fitted, path, lasting)
        logger.info(f"It was slowed from {path.duration:.2f} s, to keep the robot's limits.")
    return with_approach(fitted) if live else fitted


def _check_names(options: Iterable[str]) -> None:
    """Refuse an option that no kind of skill takes, which may be a slip for one that protects."""
    own = (name for kind in KINDS.values() for name in signature(kind.perform).parameters)
    known = [name for name in dict.fromkeys(own) if name not in ("self", "at")]
    for name in (name for name in options if name not in known):
        if name == "floor":
            give = Fix("Give", Option("obstacles", python="obstacles=[hh.Floor(height)]"))
            raise HandholdError("A floor is an obstacle.", give)
        raise unknown("option of a plan is named", name, [*known, *signature(plan).parameters])


def _check_region(task: Task, scene: Any) -> None:
    if unlike := task.region().objections(scene):
        raise HandholdError(
            f"The takes do not cover this place of {listing(unlike)}, so nothing was sent. Teach a "
            "take like it.",
            Fix("Or check the plan in simulation, and then add", Option("outside_region", True)),
        )


def _is_slower(fitted: Plan, asked: Plan) -> bool:
    return len(fitted.trajectory) > len(asked.trajectory) + 1


def _too_short(
    fitted: Plan, asked: Plan, lasting: Callable[[float], tuple[Plan, Plan]]
) -> LimitError:
    """The limits slow only parts of a path, so the duration that they give is not yet enough."""
    longer, path = fitted, asked
    with quietly():
        while _is_slower(longer, path):
            longer, path = lasting(enough := float(f"{1.1 * longer.duration:.2g}"))
    return LimitError(
        f"{fitted.robot.name if fitted.robot else 'The robot'} cannot play it in "
        f"{asked.duration:g} s within its limits.",
        Fix("Give a longer duration, such as", Option("duration", enough), ", or leave it out"),
    )
