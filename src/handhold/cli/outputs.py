"""Write what a command made, and say so. No file is replaced unless the user agrees."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from handhold.cli import terminal
from handhold.cli.options import listed, option_group
from handhold.errors import HandholdError, listing

if TYPE_CHECKING:
    from handhold.skill import Skill
    from handhold.values.trajectory import Trajectory

Inputs = Iterable[str | Path | None]
Unlimited = Annotated[
    list[str] | None,
    listed("NAMES", "Channels that really pass two turns or 10 m, or open by 0.5 m."),
]
Approach = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        min=0,
        help="The time that a robot gets to reach the first posture.  [default: 4; 2 for NAOqi]",
    ),
]


@dataclass(frozen=True)
class Gate:
    """Decides, before the work is done, whether a command may write where it is told to."""

    force: Annotated[
        bool, Option("--force", help="Replace an existing file, unless it is an input.")
    ] = False

    def admit(self, outputs: Sequence[Path], inputs: Inputs = ()) -> None:
        """Return only if every one of `outputs` is new, or the user lets it be replaced."""
        from handhold.storage.atomic_write import would_replace

        inputs = list(inputs)
        self._ask([path for path in outputs if would_replace(path, inputs)])

    def admit_picture(self, output: Path, inputs: Inputs = ()) -> None:
        """The same for a picture or a page, which needs no leave to replace one of Handhold's."""
        from handhold.storage.pictures import would_lose

        self._ask([output] if would_lose(output, inputs) else [])

    def _ask(self, existing: Sequence[Path]) -> None:
        if not existing or self.force:
            return
        files, them = ("This file exists", "it") if len(existing) == 1 else ("These exist", "them")
        if not terminal.can_ask():
            raise HandholdError(
                f"{listing(existing)}: {files}. Add --force to replace {them}, "
                "or give -o another path."
            )
        if not terminal.confirm(f"{listing(existing)}: {files}. Replace {them}?"):
            raise HandholdError("Nothing was written.")


# The command's `gate` parameter gets a `Gate`.
writes = option_group("gate", Gate)


def write_skill(skill: "Skill", output: Path) -> None:
    """Save a skill at a path that the gate admitted."""
    from handhold.report import headline
    from handhold.skill import to_bytes
    from handhold.storage import container
    from handhold.teaching import remarks_on

    container.write(to_bytes(skill), output, force=True)
    terminal.say(f"Wrote {output}: {headline(skill)}.")
    for remark in remarks_on(skill):
        terminal.tell(remark)


def write_trajectory(trajectory: "Trajectory", output: Path, **options: Any) -> None:
    """`write` a trajectory at a path that the gate admitted."""
    from handhold.formats import write

    with terminal.busy("Writing"):
        write(trajectory, output, **options)
    say_written(trajectory, output)


def say_written(trajectory: "Trajectory", output: Path) -> None:
    from handhold.report import counted

    terminal.say(
        f"Wrote {output}: {counted(len(trajectory.names), 'channel')}, "
        f"{len(trajectory):,} rows over {trajectory.duration:.2f} s."
    )
