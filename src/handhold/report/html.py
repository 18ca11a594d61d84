"""A skill's report: one page with no scripts, which fetches nothing."""

from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import handhold
from handhold.report.figures import picture
from handhold.report.style import legible
from handhold.report.summary import channel_table, headline, key_figures

_CAPTIONS = {
    "motion": (
        "The mean is the curve that a robot plays. The band is how far the takes differ once they "
        "are aligned in time."
    ),
    "dynamics": (
        "From inside the region, the learned field brings the robot to the goal by itself. "
        "Start the next take at a suggested point to grow the region most."
    ),
}


def render(skill: Any, title: str, workspace: Any) -> str:
    """The page, with every name escaped."""
    drawing = picture(skill, "svg", None, workspace).decode()
    heading, *rows = channel_table(skill)
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=_text(title),
        headline=_text(headline(skill).capitalize()),
        tiles="".join(
            f"<div><dt>{_text(name)}</dt><dd>{_text(value)}</dd></div>"
            for name, value in key_figures(skill).items()
        ),
        drawing=drawing[drawing.index("<svg") :],
        caption=_CAPTIONS[skill.kind],
        heading=_row("th", heading),
        rows="\n".join(_row("td", row) for row in rows),
        version=handhold.__version__,
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(legible(text))
