"""`handhold show`: what a skill holds, as text, JSON, a page or a picture."""

from pathlib import Path
from typing import Annotated

from typer import Option

import handhold
from handhold.cli import terminal
from handhold.cli.options import AsJson, SkillPath
from handhold.cli.outputs import check_output
from handhold.cli.suggest import Workspace, parse_workspace
from handhold.errors import HandholdError


def show(
    path: SkillPath,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="A page (.html) or a plot (.png, .svg, .pdf)."
        ),
    ] = None,
    as_json: AsJson = False,
    workspace: Workspace = None,
) -> None:
    """Describe a skill, or draw it."""
    from handhold import report

    skill = handhold.load(path)
    if workspace and not (output and skill.kind == "dynamics"):
        raise HandholdError("--workspace is for drawing a goal-reaching skill with -o.")
    if output:
        check_output(output, [path])
        with terminal.busy("Drawing"):
            report.write(skill, output, path.stem, parse_workspace(workspace, skill.names))
        (terminal.tell if as_json else terminal.say)(f"Wrote {output}.")
    if as_json:
        terminal.say_json(report.facts(skill))
    elif not output:
        terminal.say(f"{path}: {report.headline(skill)}.\n")
        terminal.say_table(report.key_figures(skill).items())
        terminal.say("")
        terminal.say_table(report.channel_table(skill))
