"""The teaching loop that the command line and the workbench share."""

from handhold.teaching.lesson import Lesson, Question

__all__ = ["Lesson", "Question"]
