"""Teach in the browser: three scenes on viser, each a thin front end over `teaching.Lesson`."""

from handhold.errors import needs_extra

with needs_extra("workbench"):
    from handhold.workbench.app import Workbench

__all__ = ["Workbench"]
