"""What the scenes share: a list of skills, a message for the user, and an animation to run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from numpy.typing import ArrayLike

from handhold.errors import HandholdError, located
from handhold.planning import Plan
from handhold.report import counted
from handhold.skill import Skill
from handhold.teaching import Lesson, Question, judge_and_learn, remarks_on
from handhold.values.channels import Channels
from handhold.values.obstacles import Obstacle
from handhold.values.trajectory import Trajectory
from handhold.workbench.messages import Note, faults_of, few, notices
from handhold.workbench.storage.database import Database
from handhold.workbench.storage.skill_list import SkillList
from handhold.workbench.view.animation import Script
from handhold.workbench.view.canvas import Canvas


class View(NamedTuple):
    """Where the camera starts."""

    position: ArrayLike
    look_at: ArrayLike


class TeachingScene(ABC):
    """A place to teach one kind of skill. `refresh` draws whatever has changed in its skills."""

    title: ClassVar[str]
    kind: ClassVar[type[Skill]]
    noun: ClassVar[str]
    dimensions: ClassVar[int | None] = None  # How many channels it shows, if that is fixed.
    legend: Mapping[str, str]  # The meaning of each style of mark in style.css.
    camera_hint = "Drag empty space to turn the view, and scroll to zoom."
    view: View

    def __init__(self, canvas: Canvas, database: Database, key: str, **options: Any) -> None:
        self.canvas, self.frame = canvas.part(self.noun)
        self.skills = SkillList(database, key, self.noun, self.check)
        self._options = options  # For the kind's `learn`.
        self.note, self.chart = Note(), ""
        self.playing = False
        self._script: Script | None = None
        self._drawn: tuple[object, ...] = ()

    @property
    def skill(self) -> Any:
        """The current skill, or `None` before its first take."""
        return self.skills.current.skill

    @property
    def _lesson(self) -> Lesson:
        return replace(self.skills.current.lesson, skill=self.skill)

    @property
    def question(self) -> Question | None:
        """The take that waits to be kept or discarded."""
        return self.skills.current.question

    def shows(self, skill: Skill) -> bool:
        """Whether this is the scene for a saved skill."""
        return isinstance(skill, self.kind) and self.dimensions in (None, len(skill.names))

    @abstractmethod
    def check(self, channels: Channels) -> None:
        """Refuse the channels of a recording or a skill that cannot be shown here."""

    @abstractmethod
    def hint(self) -> str:
        """What to do next."""

    @abstractmethod
    def plan(self, obstacles: Sequence[Obstacle] = ()) -> Plan:
        """What `handhold.plan` gives for the current skill as the scene stands."""

    @abstractmethod
    def _draw(self) -> None:
        """Show the current skill, its takes, and the take in question."""

    @abstractmethod
    def _playback(self) -> Script:
        """Play the current skill."""

    @abstractmethod
    def _return(self) -> Script:
        """Get ready for the next take."""

    def saved(self) -> Any:
        """The current skill, to download."""
        return self.skill

    def _admitted(self, take: Trajectory) -> Trajectory:
        """An uploaded take, on the current skill's channels. It raises if it cannot be shown."""
        return take.matched_to(self.skill.channels) if self.skill else take

    @property
    def ready(self) -> bool:
        """Whether a take can begin."""
        return self._script is None and not self.question

    @property
    def in_take(self) -> bool:
        """Whether a take is open that may go on after the mouse has let go."""
        return False

    def offer(self, takes: Sequence[Trajectory]) -> None:
        """Teach takes that were shown here, or ask about one, and get ready for the next."""
        self.stop()
        if self.skill:
            self._go_on(self._adding(takes), lambda lesson: lesson.offer(takes))
        else:
            self._begin(takes)

    def upload(self, takes: Sequence[Trajectory], **how: bool) -> None:
        """Teach recordings. A blank skill gets what `handhold.learn` gives, with options `how`.

        An upload that fails does not end a take that is under way.
        """
        if not self.skill:
            self._begin(takes, **how)
            return
        admitted: list[Trajectory] = []
        faults = faults_of(lambda take: admitted.append(self._checked(take)), takes)
        self.note = Note()
        if admitted:
            self.offer(admitted)
        self.note = self.note.adding(few(faults, "problem"), is_error=bool(faults))

    def open(self, name: str, skill: Any) -> None:
        """Put a saved skill in the list."""
        self.check(skill.channels)
        self.check_answered()
        self.skills.add(name, skill)

    def check_answered(self) -> None:
        """Refuse to go on while a take is in question."""
        if self.question:
            raise HandholdError("First keep or discard the take in question.")

    def keep(self) -> None:
        """Teach the take in question or, if the skill cannot hold it, start another with it."""
        question = self.question
        try:
            self._go_on("keeping the take", Lesson.keep)
        except HandholdError:
            if self.question is not question:  # It was kept, and something else went wrong.
                raise
            self.keep_apart(f"One skill cannot hold both this take and {self.skills.current.name}.")

    def keep_apart(self, why: str = "") -> None:
        """Start a new skill with the take in question."""
        if not self.question:
            return
        try:
            skill, takes, _, told = judge_and_learn(self.question.take, self.kind, **self._options)
        except HandholdError as error:
            raise HandholdError(
                error.message.after("This take cannot be kept, so discard it.\n")
            ) from error
        rest = self._lesson.discard()
        entry = self.skills.keep_apart(Lesson(skill, taught=(*takes,)), rest)
        news = [why, f"Kept the take as a new skill, {entry.name}.", *told]
        self.note = Note.of(news, [error.message for error in rest.refused])
        self._after_teaching()

    def discard(self) -> None:
        """Drop the take in question."""
        self._go_on("discarding the take", Lesson.discard, "Discarded the take.")

    @contextmanager
    def telling(self) -> Iterator[None]:
        """Add the notices that the library logs inside to what the page says."""
        with notices() as told:
            yield
        self.note = self.note.adding(few(told, "notice"))

    def undo(self) -> None:
        """Take back the last step."""
        if self.skills.history.done:
            self.note = Note(f"Undid {self.skills.history.undo()}. Redo brings it back.")

    def redo(self) -> None:
        """Bring back what `undo` took back."""
        if self.skills.history.undone:
            self.note = Note(f"Redid {self.skills.history.redo()}.")

    def delete(self) -> None:
        """Take the current skill off the list."""
        name = self.skills.current.name
        self.skills.delete()
        self.note = Note(f"Deleted {name}. Undo brings it back.")

    def play(self) -> None:
        """Play the current skill from its start."""
        if self.in_take:
            raise HandholdError("First press Finish take, or Start over.")
        self.refresh()
        self.playing, self._script = True, self._played()

    def stop(self) -> None:
        """End whatever is going on, and get ready for the next take."""
        self.playing, self._script = False, self._return()

    def tick(self) -> None:
        """Let `TICK` seconds pass."""
        if self._script and next(self._script, "over"):
            self._script = None

    def refresh(self) -> None:
        """Draw the current skill, and start afresh, if it is not the one that was drawn last."""
        if self.redraw():
            self.stop()

    def redraw(self) -> bool:
        """Draw whatever has changed in the list, and say whether anything has."""
        shown = (self.skills.current.id, self.skill, self.question, self.skills.layout)
        if changed := shown != self._drawn:
            self._drawn = shown
            self._draw()
        return changed

    def _played(self) -> Script:
        try:
            yield from self._playback()
        except HandholdError as error:
            self.note = Note.of([], [error.message])
        self.playing = False
        yield from self._return()

    def _after_teaching(self) -> None:  # noqa: B027
        """Set the scene up for the next take, if it needs that."""

    def _cautions(self, before: Any) -> list[str]:
        """What the teacher should know of how the current skill differs from `before`."""
        return [remark for remark in remarks_on(self.skill) if remark not in remarks_on(before)]

    def _checked(self, take: Trajectory) -> Trajectory:
        with located(take.source):
            self.check(take.channels)
            return self._admitted(take)

    def _adding(self, takes: Sequence[Trajectory]) -> str:
        return f"adding {counted(len(takes), 'take')} to {self.skills.current.name}"

    def _begin(self, takes: Sequence[Trajectory], **how: Any) -> None:
        """Learn the blank skill, and ask about each take that was left out but could be kept."""

        def could_keep(misfit: Question) -> bool:
            return not faults_of(lambda take: skill.review(self._checked(take)), [misfit.take])

        with self.telling():
            skill, taught, misfits, told = judge_and_learn(takes, self.kind, **how, **self._options)
            shown = tuple(map(self._checked, taught))
            self.stop()
            lesson = Lesson(skill, tuple(filter(could_keep, misfits)), taught=shown)
            self.skills.teach(self._adding(takes), lesson)
            self._report(None, lesson, told=told)

    def _go_on(self, label: str, step: Callable[[Lesson], Lesson], news: str = "") -> None:
        """Take a `step` in teaching the current skill, which Undo will call `label`."""
        before = self._lesson
        with self.telling():
            self.skills.teach(label, lesson := step(before))
            self._report(before.skill, lesson, news)

    def _report(
        self, before: Any, lesson: Lesson, news: str = "", told: Sequence[str] = ()
    ) -> None:
        """Say how teaching went, from the skill `before`."""
        lines = [news]
        faults: list[str] = [error.message for error in lesson.refused]
        if lesson.taught:
            cautions = self._cautions(before) if before else []
            remarks = [each for each in remarks_on(self.skill, before) if each not in cautions]
            added = f"Added {counted(len(lesson.taught), 'take')}."
            lines += [added, *few([*told], "notice"), *remarks]
            faults += cautions
        self.note = Note.of(lines, faults)
        if lesson.taught:
            self._after_teaching()
