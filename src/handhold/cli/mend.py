"""`handhold forget` and `handhold correct`: mend a task's skill file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from handhold.cli import terminal
from handhold.cli.options import SkillPath, listed, load_skill
from handhold.cli.outputs import Gate, writes
from handhold.cli.plan_options import AT, parse_scene, parse_via
from handhold.cli.spelling import only_options
from handhold.errors import listing, located

if TYPE_CHECKING:
    from handhold.skill import Skill

Elsewhere = Annotated[
    Path | None,
    Option("--output", "-o", metavar="SKILL", help="Write this file, and leave SKILL as it is."),
]


@writes
def forget(
    path: SkillPath,
    takes: Annotated[
        list[str],
        Argument(metavar="TAKE", help="As `show` lists it, or the path that it was learned from."),
    ],
    gate: Gate,
    output: Elsewhere = None,
) -> None:
    """Remove takes from a task, in place."""
    from handhold.report import headline
    from handhold.teaching import mending, remarks_on

    with only_options():
        before, task = _mend(path, output, gate, lambda skill: mending.forget(skill, takes))
    gone = [name for name in before.takes if name not in task.takes]
    terminal.say(f"Forgot {listing(gone)}. Wrote {output or path}: {headline(task)}.")
    for remark in remarks_on(task, before):
        terminal.tell(remark)


@writes
def correct(
    path: SkillPath,
    at: Annotated[list[str], AT],
    via: Annotated[
        list[str],
        listed("STAGE=POSTURE", "Where the tool is to end a stage, as in 'grasp=z=0.012'; repeat."),
    ],
    gate: Gate,
    output: Elsewhere = None,
) -> None:
    """Make a task's plans pass another place in one scene, in place.

    Plans for scenes nearby move less, and those for far ones stay as they were.
    """
    from handhold.report.task_tables import corrections_in_words
    from handhold.teaching import mending

    scene, places = parse_scene(at), parse_via(via, "grasp=z=0.012")
    with only_options("at", "via"):
        _, task = _mend(path, output, gate, lambda skill: mending.correct(skill, scene, places))
    for line in corrections_in_words(task)[-len(places) :]:
        terminal.say(f"Corrected {line}.")
    terminal.say(f"Wrote {output or path}.")


def _mend(
    path: Path, output: Path | None, gate: Gate, change: Callable[["Skill"], "Skill"]
) -> tuple[Any, Any]:
    """The skill before and after a `change`, which is made in its file or written to `output`."""
    from handhold.formats import skill_file
    from handhold.skill import to_bytes
    from handhold.storage import container

    found = []

    def changed(skill: "Skill") -> "Skill":
        found.append(skill)
        with located(path), terminal.busy("Mending"):
            return change(skill)

    if output:
        gate.admit([output], [path])
        mended = changed(load_skill(path))
        container.write(to_bytes(mended), output, force=True)
    else:
        mended = skill_file.update(path, changed)
    return found[0], mended
