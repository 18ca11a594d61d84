"""The teaching loop of Python, the command line and the workbench: a new skill, and more takes."""

from handhold.teaching.learning import Learned, judge_and_learn, learn
from handhold.teaching.lesson import Lesson, Question
from handhold.teaching.remarks import remarks_on

__all__ = ["Learned", "Lesson", "Question", "judge_and_learn", "learn", "remarks_on"]
