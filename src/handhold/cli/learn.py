"""`handhold learn`: a new skill from recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from handhold.cli import terminal
from handhold.cli.learn_each import Workers, learn_each, uses_workers
from handhold.cli.options import (
    OutputSkill,
    Recordings,
    listed,
    option_group,
    read_takes,
    reads_recordings,
)
from handhold.cli.outputs import Gate, write_skill, writes
from handhold.errors import HandholdError, located
from handhold.values.option_text import items, named_values

if TYPE_CHECKING:
    from handhold.teaching import Learned
    from handhold.values.trajectory import Trajectory


@dataclass(frozen=True)
class Learning:
    """Which kind of skill to learn, and from which of the takes."""

    dynamics: Annotated[
        bool, Option("--dynamics", help="Learn to reach a goal from anywhere, not a timed motion.")
    ] = False
    task: Annotated[
        bool, Option("--task", help="Learn a job relative to objects, wherever they will be.")
    ] = False
    objects: Annotated[
        list[str] | None,
        listed("NAMES", "With --task: the objects, as in 'cube,bin'.  [default: all logged]"),
    ] = None
    robot: Annotated[
        str | None,
        Option(metavar="NAME", help="With --task: the robot whose joints the takes hold."),
    ] = None
    symmetry: Annotated[
        list[str] | None,
        listed("NAME=N", "With --task: how often an object looks the same in a turn, as 'cube=4'."),
    ] = None
    compact: Annotated[
        bool, Option("--compact", help="Keep the mixture alone, for a much smaller file.")
    ] = False
    split: Annotated[
        bool, Option("--split", help="Cut each recording into its repetitions first.")
    ] = False
    keep_all: Annotated[
        bool,
        Option(
            "--keep-all",
            help="Keep takes that do not fit the others. A task follows them once others agree.",
        ),
    ] = False

    def __post_init__(self) -> None:
        if self.dynamics + self.task + self.compact > 1:
            raise HandholdError("Give only one of --dynamics, --task and --compact.")
        if (self.objects or self.robot or self.symmetry) and not self.task:
            raise HandholdError("--objects, --robot and --symmetry describe a task. Add --task.")

    def __call__(
        self, takes: Sequence["Trajectory"], progress: Callable[[], None] | None = None
    ) -> "Learned":
        """The skill, and what the user should know about the takes."""
        from handhold.formats.skill_file import kind_named
        from handhold.teaching import judge_and_learn

        kind = "task" if self.task else "dynamics" if self.dynamics else "motion"
        symmetry = named_values(self.symmetry, "--symmetry", int, "'cube=4'")
        own = {"objects": items(self.objects) or None, "robot": self.robot, "symmetry": symmetry}
        return judge_and_learn(
            takes,
            kind_named(kind),
            split=self.split,
            keep_all=self.keep_all,
            compact=self.compact,
            progress=progress,
            **(own if self.task else {}),
        )


@writes
@reads_recordings
@uses_workers
@option_group("learning", Learning)
def learn(
    recordings: Recordings,
    output: OutputSkill,
    gate: Gate,
    learning: Learning,
    workers: Workers,
    reading: dict[str, Any],
) -> None:
    """Learn a skill from recordings.

    Each take is judged against the others. Those that do not fit are named and left out.
    """
    if workers.each:
        learn_each(recordings, output, gate, learning, workers, reading)
        return
    takes = read_takes(recordings, reading)
    gate.admit([output], [*recordings, learning.robot, *(take.source for take in takes)])
    place = recordings[0] if len(recordings) == 1 else None
    with (
        located(place),
        terminal.busy("Learning"),
        terminal.progress("Learning", len(takes)) as step,
    ):
        learned = learning(takes, step)
    for notice in learned.notices:
        terminal.tell(notice)
    write_skill(learned.skill, output)
