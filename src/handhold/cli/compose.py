"""`handhold fuse` and `handhold chain`: new motions from learned ones."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import handhold
from handhold.cli.options import OutputSkill, items, listed
from handhold.cli.outputs import check_skill_output, write_skill
from handhold.errors import HandholdError, listing, located

First = Annotated[Path, Argument(metavar="A", help="A motion's skill file.")]


def fuse(
    first: First,
    second: Annotated[Path, Argument(metavar="B", help="The motion to play along with it.")],
    output: OutputSkill,
    joints: Annotated[
        list[str] | None,
        listed(
            "NAMES",
            "The joints to take from B, such as 'Knee,R*'.  [default: those that move in B]",
        ),
    ] = None,
    delay: Annotated[
        float, Option(metavar="SECONDS", help="How long after A to start B; negative for before.")
    ] = 0.0,
) -> None:
    """Play two motions at once, each with its own joints."""
    from handhold.formats.request import matches

    paths = [first, second]
    check_skill_output(output, paths)
    a, b = map(_load_motion, paths)
    with located(listing(paths)):
        chosen = {b.names[i]: None for item in items(joints) for i in matches(item, b.names)}
        fused = handhold.fuse(a, b, joints=list(chosen) or None, delay=delay)
    write_skill(fused, output)


def chain(
    first: First,
    rest: Annotated[list[Path], Argument(metavar="B", help="The motions that follow it.")],
    output: OutputSkill,
) -> None:
    """Join motions end to end.

    Where one ends away from the start of the next, a smooth bridge leads there.
    """
    paths = [first, *rest]
    check_skill_output(output, paths)
    motions = [_load_motion(path) for path in paths]
    with located(listing(paths)):
        chained = handhold.chain(*motions)
    write_skill(chained, output)


def _load_motion(path: Path) -> Any:
    skill = handhold.load(path)
    if skill.kind != "motion":
        raise HandholdError(
            f"{path}: Only motions can be combined, and this is a goal-reaching skill. "
            "Learn it without --dynamics."
        )
    return skill
