"""A new skill from many takes, each judged against the others, and what a teacher should know."""

import logging
from collections.abc import Callable, Iterable, Iterator
from inspect import signature
from typing import Any, NamedTuple, TypeVar

from handhold.errors import Fix, HandholdError, Message, Option, listing, unknown
from handhold.formats.channel_choice import object_columns
from handhold.motion import Motion
from handhold.skill import Skill, take_list
from handhold.takes.splitting.split import several_repetitions
from handhold.takes.splitting.split import split as repetitions_in
from handhold.task import Task
from handhold.teaching.lesson import Question
from handhold.teaching.remarks import remarks_on, unremarked, warnings_on
from handhold.teaching.scenes import check_fixed_scene
from handhold.values.trajectory import Trajectory

logger = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=Skill)
Takes = Trajectory | Iterable[Trajectory]


class Learned(NamedTuple):
    """A new skill, and what became of the takes."""

    skill: Any
    takes: list[Trajectory]  # Those that it was learned from.
    misfits: list[Question]  # Those that were left out.
    notices: list[str]  # They name the misfits too. There are also `remarks_on` the skill.


def learn(
    takes: Takes,
    kind: type[Kind] = Motion,  # type: ignore[assignment]
    *,
    split: bool = False,
    keep_all: bool = False,
    compact: bool = False,
    progress: Callable[[], object] | None = None,
    **options: Any,
) -> Kind:
    """The skill that `handhold learn` writes. Takes that do not fit are logged and left out.

    Args:
        kind: `Motion`, `Dynamics` or `Task`.
        split: Whether to cut each recording into its repetitions first.
        keep_all: Whether to learn also from takes that do not fit the others, and to learn a
            motion from takes that follow objects to other places. A task then holds such a take,
            but no plan follows it until others agree with it.
        compact: Whether a motion keeps its mixture alone.
        progress: Is called after each take that is learned.
        options: Those of the kind's own `learn`, such as a task's `objects` and `robot`.
    """
    learned = judge_and_learn(
        takes, kind, split=split, keep_all=keep_all, compact=compact, progress=progress, **options
    )
    for notice in learned.notices:
        logger.warning(notice)
    warnings = warnings_on(learned.skill)
    for remark in remarks_on(learned.skill):
        logger.log(logging.WARNING if remark in warnings else logging.INFO, remark)
    return learned.skill


def judge_and_learn(
    takes: Takes,
    kind: type[Skill],
    *,
    split: bool = False,
    keep_all: bool = False,
    compact: bool = False,
    progress: Callable[[], object] | None = None,
    **options: Any,
) -> Learned:
    """`learn`, for a caller that shows the notices or asks about the misfits by itself."""
    _check_request(kind, compact, options)
    # An iterator would be used up by judging, and leave nothing for learning.
    options = {key: list(v) if isinstance(v, Iterator) else v for key, v in options.items()}
    takes = take_list(takes)
    if split:
        takes = [piece for take in takes for piece in repetitions_in(take)]
    notices = [] if split else _on_repetitions(takes)
    notices += [] if issubclass(kind, Task) else _on_unused_objects(takes[0])
    misfits = {} if keep_all or len(takes) == 1 else _misfits(takes, kind, options)
    fitting = [take for index, take in enumerate(takes) if index not in misfits]
    skill: Any = unremarked(lambda: kind.learn(fitting, progress=progress, **options))
    notices += [misfit.message.after("Left out ") for misfit in misfits.values()]
    if compact:
        notices += _on_lost_ways(skill)
        skill = skill.compact()
    return Learned(skill, fitting, list(misfits.values()), notices)


def _check_request(kind: type[Skill], compact: bool, options: Iterable[str]) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Skill) and hasattr(kind, "kind")):
        raise HandholdError(f"Expected hh.Motion, hh.Dynamics or hh.Task as the kind: {kind!r}.")
    if compact and not issubclass(kind, Motion):
        leave = Fix("Leave out", Option("compact", True))
        raise HandholdError("Only a motion can be compact.", leave)
    own = [*signature(kind.learn).parameters][1:]
    for name in (name for name in options if name not in own):
        raise unknown(f"option of a {kind.kind} is named", name, own)


def _misfits(
    takes: list[Trajectory], kind: type[Skill], options: dict[str, Any]
) -> dict[int, Question]:
    """The takes to leave out, by index. If no take is usable, learning from all will say why."""
    if issubclass(kind, Motion):
        check_fixed_scene(takes)
    judged_by = signature(kind.misfits).parameters
    reviews = kind.misfits(takes, **{key: v for key, v in options.items() if key in judged_by})
    if len(reviews) == len(takes):
        return {}
    return {index: Question(takes[index], reviews[index]) for index in sorted(reviews)}


def _on_repetitions(takes: list[Trajectory]) -> list[str]:
    """A lone recording may have run on while the job was shown several times."""
    if len(takes) > 1 or not (count := several_repetitions(takes[0])):
        return []
    cut = Fix("If each is the whole job, add", Option("split", True), "to learn from each")
    return [Message(f"This take holds {count} repetitions.", cut)]


def _on_unused_objects(take: Trajectory) -> list[str]:
    """Only a task follows objects, even if the takes have them in one place."""
    names = take.with_objects.names
    if not 0 < len(posed := object_columns(names)) < len(names):
        return []
    follow = Fix("To follow them, learn with", Option("task", python="hh.Task"))
    return [
        Message(f"{listing(posed, 3)} may be poses of objects, which are not followed.", follow)
    ]


def _on_lost_ways(motion: Motion) -> list[str]:
    if not (others := sum(way.count for way in motion.ways[1:])):
        return []
    cause = (
        f"A compact motion has one way, so {others} of the takes, which go another, are not played."
    )
    return [Message(cause, Fix("Leave out", Option("compact", True), "to keep every way"))]
