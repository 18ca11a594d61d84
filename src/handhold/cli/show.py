"""`handhold show`: what a skill holds, as text, JSON, a page or a picture."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from handhold.cli import terminal
from handhold.cli.options import AsJson, SkillPath, load_skill, read_takes, reads_recordings
from handhold.cli.outputs import Gate, writes
from handhold.cli.suggest import Workspace, parse_workspace
from handhold.errors import HandholdError


@writes
@reads_recordings
def show(
    path: SkillPath,
    gate: Gate,
    reading: dict[str, Any],
    recordings: Annotated[
        list[Path] | None, Argument(metavar="[RECORDING]...", help="Takes to draw over the skill.")
    ] = None,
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
    import handhold.report as report

    skill = load_skill(path)
    if (workspace or recordings) and not output:
        raise HandholdError("Takes and --workspace are for a drawing. Add -o, as in -o skill.html.")
    if output:
        gate.admit_picture(output, [path, *(recordings or ())])
        takes = read_takes(recordings, reading) if recordings else ()
        with terminal.busy("Drawing"):
            box = parse_workspace(workspace, skill.names)
            report.write(skill, output, path.stem, box, takes, force=True)
        (terminal.tell if as_json else terminal.say)(f"Wrote {output}.")
    if as_json:
        terminal.say_json(report.facts(skill))
    elif not output:
        for line in (f"{path}: {report.headline(skill)}.", *report.headnotes(skill), ""):
            terminal.say(line)
        terminal.say_table(report.key_figures(skill).items())
        for table in (*report.tables(skill).values(), report.channel_table(skill)):
            terminal.say("")
            terminal.say_table(table)
