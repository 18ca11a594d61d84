"""The list of commands."""

from typing import Annotated

import typer

from handhold.cli import terminal
from handhold.cli.compose import chain, fuse
from handhold.cli.dataset import dataset
from handhold.cli.demo import demo
from handhold.cli.export import convert, export
from handhold.cli.judge import recognize, review
from handhold.cli.learn import learn
from handhold.cli.mend import correct, forget
from handhold.cli.play import play
from handhold.cli.record import record
from handhold.cli.show import show
from handhold.cli.split import split
from handhold.cli.suggest import suggest
from handhold.cli.teach import teach
from handhold.cli.workbench import workbench

# Plain help, since importing rich takes longer than all the rest of `handhold --help`.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.say(f"handhold {version('handhold')}")
        raise typer.Exit


@app.callback()
def _handhold(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Teach robots by demonstration. New here? Run `handhold demo`."""


_SKILLS = demo, learn, teach, forget, correct, export, show, fuse, chain, review, recognize, suggest
for command in (*_SKILLS, split, convert, dataset, record, play, workbench):
    app.command()(command)
