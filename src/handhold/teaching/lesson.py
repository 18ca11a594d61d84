"""Teach a skill take by take: review each, and keep or discard one that does not fit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

from handhold.errors import HandholdError, Message, TakeError
from handhold.formats import skill_file
from handhold.skill import Review, Skill, to_bytes
from handhold.storage import PathLike
from handhold.teaching.remarks import left_out, unremarked
from handhold.values.trajectory import Trajectory


class Question(NamedTuple):
    """A take that does not fit, and why. It waits for `Lesson.keep` or `Lesson.discard`."""

    take: Trajectory
    review: Review

    @classmethod
    def about(cls, take: Trajectory, error: TakeError) -> "Question":
        """For a take that cannot be used at all."""
        return cls(take, Review(False, math.inf, error.without(take.source)))

    @property
    def message(self) -> Message:
        """The take's place, and why it does not fit."""
        if not self.take.source:
            return Message(self.review.reason)
        piece = f", from {self.take.offset:.1f} s" if self.take.offset else ""
        return Message(self.review.reason).after(f"{self.take.source}{piece}: ")

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Lesson:
    """A skill as it is being taught. Each step gives a new lesson.

    Takes are taught in turn, up to the first that does not fit. The rest wait for the answer.
    """

    skill: Any
    questions: tuple[Question, ...] = ()  # The first is being asked.
    waiting: tuple[Trajectory, ...] = ()  # Not yet reviewed.
    taught: tuple[Trajectory, ...] = ()  # By this lesson, in order.
    refused: tuple[HandholdError, ...] = ()  # Why other takes could not be used at all.

    @property
    def question(self) -> Question | None:
        """The take that waits to be kept or discarded."""
        return self.questions[0] if self.questions else None

    @property
    def unfollowed(self) -> str | None:
        """The name of the take that was taught last, if a task holds it and no plan follows it."""
        names = left_out(self.skill) if self.taught else {}
        return next((name for name in names if name == self.skill.takes[-1]), None)

    def offer(self, takes: Iterable[Trajectory]) -> Self:
        """Review `takes` after those that already wait, and teach each that fits."""
        lesson = replace(self, waiting=(*self.waiting, *takes))
        while lesson.waiting and not lesson.questions:
            lesson = replace(lesson, waiting=lesson.waiting[1:])._with(lesson.waiting[0])
        return lesson

    def keep(self) -> Self:
        """Teach the take in question after all, and go on. It raises if that cannot be done."""
        return self._taught(self.question.take).discard() if self.question else self

    def discard(self) -> Self:
        """Drop the take in question, and go on."""
        return replace(self, questions=self.questions[1:]).offer(())

    def update(self, path: PathLike, original: Skill) -> Any:
        """Add this lesson's takes to the file that held `original`, and return the result.

        Whatever someone else has taught to the file since then is kept as well.
        """

        def add_takes(stored: Any) -> Any:
            if to_bytes(stored) == to_bytes(original):
                return self.skill
            for take in self.taught:
                stored = unremarked(partial(stored.teach, take))
            return stored

        return skill_file.update(path, add_takes)

    def _with(self, take: Trajectory) -> Self:
        try:
            review = self.skill.review(take)
            if review.consistent:
                return self._taught(take)
        except HandholdError as error:
            return replace(self, refused=(*self.refused, error))
        return replace(self, questions=(Question(take, review),))

    def _taught(self, take: Trajectory) -> Self:
        skill = unremarked(partial(self.skill.teach, take))
        return replace(self, skill=skill, taught=(*self.taught, take))
