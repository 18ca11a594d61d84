"""A skill's report: one page with no scripts, which fetches nothing."""

from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

from handhold.errors import Message
from handhold.report.figures import picture, plot_of
from handhold.report.style import legible
from handhold.report.summary import channel_table, headline, headnotes, key_figures, tables
from handhold.values.trajectory import Trajectory

# Of the key figures whose names a newcomer would not know.
_MEANINGS = {
    "Gaussian components": "The pieces that sum up the motion. An intricate one needs more.",
    "latent dimensions": "The independent ways in which the channels move.",
    "region's volume": "The size of the region in which the skill can be trusted.",
    "guard": "It steers the robot to the goal where the learned flow would not.",
}
_NOTES = {
    "Takes": "The error is how far the other takes' plan for its scene misses it, where the tool "
    "works. A take that is left out is held, and is followed once other takes agree with it.",
    "Corrections": "Each holds in its own scene, and fades with the distance from there.",
}


def page(skill: Any, title: str, workspace: Any = None, takes: Sequence[Trajectory] = ()) -> str:
    """The page, with every name escaped."""
    drawing = picture(skill, "svg", None, workspace, takes).decode()
    heading, *rows = channel_table(skill)
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=_text(title),
        headline=_text(
            " ".join(
                [f"{headline(skill).capitalize()}.", *(Message(r).cause for r in headnotes(skill))]
            )
        ),
        tiles="".join(_tile(name, value) for name, value in key_figures(skill).items()),
        drawing=drawing[drawing.index("<svg") :],
        caption=plot_of(skill).CAPTION,
        tables="".join(_section(*each) for each in tables(skill).items()),
        heading=_row("th", heading),
        rows="\n".join(_row("td", row) for row in rows),
        version=version("handhold"),
    )


def _tile(name: str, value: str) -> str:
    meaning = f"<small>{_MEANINGS[name]}</small>" if name in _MEANINGS else ""
    return f"<div><dt>{_text(name)}</dt><dd>{_text(value)}{meaning}</dd></div>"


def _section(title: str, table: list[list[str]]) -> str:
    note = f"<p>{_NOTES[title]}</p>"
    heading, rows = _row("th", table[0]), "\n".join(_row("td", row) for row in table[1:])
    return (
        f'<section class="words">\n<h2>{title}</h2>\n{note}\n<table>\n<thead>{heading}</thead>\n'
        f"<tbody>\n{rows}\n</tbody>\n</table>\n</section>\n"
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(legible(text))
