"""Facts, plots and pages about a skill. matplotlib is imported only when something is drawn."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from handhold.errors import HandholdError, listing
from handhold.report.summary import (
    channel_table,
    counted,
    facts,
    headline,
    headnotes,
    key_figures,
    labels,
    tables,
)
from handhold.storage.pictures import write_picture

__all__ = [
    "channel_table",
    "counted",
    "facts",
    "headline",
    "headnotes",
    "key_figures",
    "labels",
    "tables",
    "write",
]

_PAGES = (".html", ".htm")
_PICTURES = (".png", ".svg", ".pdf")


def write(
    skill: Any,
    path: str | PathLike[str],
    title: str,
    workspace: Any = None,
    takes: Sequence[Any] = (),
    *,
    force: bool = False,
) -> None:
    """Write a page or a picture, by the suffix of `path`. Only `force` replaces another's file."""
    suffix = Path(path).suffix.lower()
    if suffix in _PAGES:
        from handhold.report.html import page

        contents = page(skill, title, workspace, takes).encode()
    elif suffix in _PICTURES:
        from handhold.report.figures import picture

        contents = picture(skill, suffix[1:], title, workspace, takes)
    else:
        raise HandholdError(
            f"{path}: Cannot tell what to draw from this name. "
            f"End it with one of {listing(_PAGES + _PICTURES)}."
        )
    write_picture(contents, path, force)
