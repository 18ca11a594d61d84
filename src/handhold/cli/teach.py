"""`handhold teach`: add takes to a skill file."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from handhold.cli import terminal
from handhold.cli.options import Recordings, SkillPath, load_skill, read_takes, reads_recordings
from handhold.cli.spelling import only_options, within
from handhold.errors import HandholdError

if TYPE_CHECKING:
    from handhold.teaching import Question


@reads_recordings
def teach(
    path: SkillPath,
    recordings: Recordings,
    reading: dict[str, Any],
    keep: Annotated[bool, Option("--keep", help="Teach a take that does not fit.")] = False,
    discard: Annotated[bool, Option("--discard", help="Skip a take that does not fit.")] = False,
) -> None:
    """Add takes to a skill, in place.

    It asks about a take that does not fit. With no terminal to ask on, and neither --keep nor
    --discard, it leaves the skill as it was and fails.
    """
    from handhold.report import counted, headline
    from handhold.teaching import Lesson, remarks_on
    from handhold.teaching.remarks import HELD

    if keep and discard:
        raise HandholdError("--keep and --discard contradict each other. Give one.")
    original = load_skill(path)
    takes = read_takes(recordings, reading)
    lesson, told = Lesson(original), []
    with only_options(*reading), terminal.progress("Teaching", len(takes)) as step:
        for take in takes:
            before, lesson = lesson, lesson.offer([take])
            for error in lesson.refused[len(before.refused) :]:
                if not discard or len(lesson.refused) == len(takes):
                    raise error
                terminal.tell(within(error.message, *reading).after("Discarded "))
            if lesson.question:
                is_kept = _is_kept(lesson.question, keep, discard)
                lesson = lesson.keep() if is_kept else lesson.discard()
                if is_kept and lesson.unfollowed:
                    terminal.tell(HELD)
                    told.append(lesson.unfollowed)
            step()
    if lesson.taught:
        with only_options(*reading):
            skill = lesson.update(path, original)
        terminal.say(f"Taught {counted(len(lesson.taught), 'take')} to {path}: {headline(skill)}.")
        for remark in remarks_on(skill, original, told):
            terminal.tell(remark)
    else:
        terminal.say(f"Left {path} as it was.")


def _is_kept(question: "Question", keep: bool, discard: bool) -> bool:
    if keep or discard:
        terminal.tell(question.message.after("Kept " if keep else "Discarded "))
    elif terminal.can_ask():
        terminal.tell(question.message)
        keep = terminal.ask("Keep or discard this take?", ["keep", "discard"]) == "keep"
    else:
        raise HandholdError(
            f"{question} The skill is unchanged. "
            "Run again with --keep to teach it anyway, or --discard to skip it."
        )
    return keep
