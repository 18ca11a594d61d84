"""The options that `export` and `play` share, as the arguments of `handhold.plan`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from handhold.cli import terminal
from handhold.cli.options import listed, option_group, parse_units
from handhold.cli.outputs import Unlimited
from handhold.errors import HandholdError
from handhold.robot import ROBOTS
from handhold.values.option_text import items, named_values

if TYPE_CHECKING:
    from handhold.values.limits import Limits
    from handhold.values.obstacles import Obstacle

_POSTURE = "a value a channel, or NAME=VALUE,..."
_BOUND = "one for all, or NAME=VALUE,..."
_Result = TypeVar("_Result")

AT = listed("OBJECT=POSE", "Where a task's object is, as in 'cube=0.4,0.1,0.02'; repeat.")


@dataclass(frozen=True)
class PlanOptions:
    """How to play a skill, and on which robot. Postures and limits are in the skill's units."""

    rate: Annotated[float, Option(metavar="HZ", help="Samples a second.")] = 100.0
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Play a motion in this time.")
    ] = None
    start: Annotated[list[str] | None, listed("POSTURE", f"Start here: {_POSTURE}")] = None
    goal: Annotated[list[str] | None, listed("POSTURE", f"End here: {_POSTURE}")] = None
    via: Annotated[
        list[str] | None,
        listed("WHEN=POSTURE", "Pass here at a second or an event, as in 'grasp=z=0.02'; repeat."),
    ] = None
    way: Annotated[
        int | None, Option(metavar="N", min=1, help="Play this way of a motion.  [default: 1]")
    ] = None
    cycles: Annotated[
        int | None, Option(metavar="N", min=1, help="Repeat a rhythm this many times.")
    ] = None
    at: Annotated[list[str] | None, AT] = None
    max_velocity: Annotated[list[str] | None, listed("LIMIT", f"Units/s: {_BOUND}")] = None
    max_acceleration: Annotated[list[str] | None, listed("LIMIT", f"Units/s^2: {_BOUND}")] = None
    max_jerk: Annotated[list[str] | None, listed("LIMIT", f"Units/s^3: {_BOUND}")] = None
    floor: Annotated[
        float | None, Option(metavar="METRES", help="Keep above a floor at this height.")
    ] = None
    obstacle_file: Annotated[
        Path | None,
        Option("--obstacles", metavar="FILE", help="Keep clear of the obstacles in a YAML file."),
    ] = None
    units: Annotated[
        list[str] | None,
        listed("UNITS", "The units that the skill does not know: one for all, or NAME=UNIT,..."),
    ] = None
    robot: Annotated[str | None, Option(metavar="NAME", help=f"{ROBOTS}.")] = None
    rename: Annotated[list[str] | None, listed("OLD=NEW", "Rename channels.")] = None
    joints: Annotated[
        list[str] | None, listed("NAMES", "Only these channels, such as 'left_*'.")
    ] = None
    tip: Annotated[
        str | None, Option(metavar="LINK", help="The link that a Cartesian skill moves.")
    ] = None
    tcp: Annotated[
        list[str] | None, listed("X,Y,Z", "The recorded point's offset from --tip, in metres.")
    ] = None
    base: Annotated[
        str | None, Option(metavar="LINK", help="The link in whose frame poses and obstacles are.")
    ] = None
    posture: Annotated[
        list[str] | None,
        listed("POSTURE", "Where the robot's other joints are, and inverse kinematics starts."),
    ] = None
    gripper: Annotated[
        list[str] | None, listed("CLOSED,OPEN", "The skill's values for a closed and open gripper.")
    ] = None
    squeeze: Annotated[
        float | None, Option(metavar="SHARE", help="Grip tighter than shown, by this of the range.")
    ] = None
    percent: Annotated[
        bool, Option("--percent", help="The joints run from -100 to 100, as in older LeRobot data.")
    ] = False
    joint_limits: Annotated[
        Path | None, Option(metavar="FILE", help="MoveIt's joint_limits.yaml for the robot.")
    ] = None
    unlimited: Unlimited = None

    @property
    def files(self) -> list[str | Path | None]:
        """Those that may be read."""
        return [self.robot, self.joint_limits, self.obstacle_file]

    def keywords(self) -> dict[str, Any]:
        """What was typed, parsed."""
        via = parse_via(self.via, "2.5=0.1,0.2' or 'grasp=z=0.02")
        rename = named_values(self.rename, "--rename", str.strip)
        if not isinstance(rename, dict | None):
            raise HandholdError("--rename: Expected OLD=NEW,..., such as 'q1=shoulder'.")
        return {
            **{name: getattr(self, name) for name in _AS_TYPED},
            **{name: named_values(getattr(self, name), f"--{name}") for name in _NUMBERS},
            "scene": parse_scene(self.at) or None,
            "via": {_second_or_event(when): posture for when, posture in via.items()} or None,
            "limits": self._limits(),
            "obstacles": self._obstacles(),
            "units": parse_units(self.units),
            "rename": rename,
            "joints": items(self.joints),
            "unlimited": items(self.unlimited),
        }

    def _limits(self) -> "Limits | None":
        from handhold.values.limits import Limits

        given = {
            rate: _bound(texts, f"--max-{rate}")
            for rate in ("velocity", "acceleration", "jerk")
            if (texts := getattr(self, f"max_{rate}"))
        }
        return Limits(**given) if given else None

    def _obstacles(self) -> tuple["Obstacle", ...]:
        from handhold.formats.obstacles import read_obstacles
        from handhold.values.obstacles import Floor

        listed = read_obstacles(self.obstacle_file) if self.obstacle_file else ()
        return listed if self.floor is None else (Floor(self.floor), *listed)


_AS_TYPED = (
    *("rate", "duration", "way", "cycles"),
    *("robot", "tip", "base", "squeeze", "percent", "joint_limits"),
)
_NUMBERS = "start", "goal", "tcp", "posture", "gripper"

# The command's `planning` parameter gets a `PlanOptions`.
plans = option_group("planning", PlanOptions)


def asking_for_base(plan: Callable[..., _Result], keywords: dict[str, Any]) -> _Result:
    """`plan(**keywords)`. If that needs to be told the base frame, ask whoever is there."""
    try:
        return plan(**keywords)
    except HandholdError as error:
        bases = dict(enumerate(error.message.offered("base"), start=1))
        if not (bases and terminal.can_ask()):
            raise
        choices = ", ".join(f"{number}: {name}" for number, name in bases.items())
        question = (
            f"In which frame were the poses logged? A UR's controller logs in base. {choices}"
        )
        try:
            base = bases[int(terminal.ask(question, [*map(str, bases)]))]
        except EOFError:
            raise error from None
    return plan(**keywords | {"base": base})


def parse_scene(texts: list[str] | None) -> dict[str, Any]:
    """The `--at` options, as each object's pose."""
    return _keyed(texts, "--at", "cube=0.4,0.1,0.02")


def parse_via(texts: list[str] | None, example: str) -> dict[str, Any]:
    """The `--via` options, as a posture for each moment that they name."""
    return _keyed(texts, "--via", example)


def _bound(texts: list[str] | None, option: str) -> Any:
    bound = named_values(texts, option)
    if isinstance(bound, list):
        raise HandholdError(f"{option}: Give one number for all channels, or NAME=VALUE for each.")
    return bound


def _keyed(texts: list[str] | None, option: str, example: str) -> dict[str, Any]:
    """An option that is repeated as KEY=VALUES, or as KEY:VALUES."""
    found: dict[str, Any] = {}
    for text in texts or ():
        key, *rest = map(str.strip, re.split("[=:]", text, maxsplit=1))
        if not (key and any(rest)) or key in found:
            raise HandholdError(
                f"{option}: Expected each once, as in {option} '{example}', got {text!r}."
            )
        found[key] = named_values(rest, option, example=f"'{example}'")
    return found


def _second_or_event(when: str) -> float | str:
    try:
        return float(when)
    except ValueError:
        return when
