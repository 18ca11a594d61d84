"""`handhold learn --each`: a skill for every task, through joblib."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Option

from handhold.cli import terminal
from handhold.cli.options import option_group
from handhold.cli.outputs import Gate
from handhold.errors import HandholdError, KindError, Message, listing

_CONNECT_SECONDS = 10  # A scheduler that is up answers in milliseconds.


@dataclass(frozen=True)
class Workers:
    """Whether to learn many tasks, and where."""

    each: Annotated[
        bool,
        Option(
            "--each", help="Learn a skill for every sub-folder or LeRobot task; -o is a folder."
        ),
    ] = False
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, help="With --each: how many at once.  [default: one a core]"),
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="With --each: run on this Dask cluster.")
    ] = None

    def __post_init__(self) -> None:
        if (self.jobs or self.scheduler) and not self.each:
            raise HandholdError("--jobs and --scheduler share out many tasks. Add --each.")


uses_workers = option_group("workers", Workers)


class _Outcome(NamedTuple):
    """What a worker sends back: a skill file's contents and its headline, or why there is none."""

    name: str
    contents: bytes | None
    message: str
    notices: list[str]
    is_of_another_kind: bool = False


def learn_each(
    sources: list[Path],
    folder: Path,
    gate: Gate,
    learning: Any,
    workers: Workers,
    reading: dict[str, Any],
) -> None:
    """Learn every task into `folder`. Each skill is saved as it arrives, whatever the others do."""
    from joblib import Parallel, cpu_count, delayed

    from handhold.formats import tasks as find_tasks

    if folder.is_file():
        raise HandholdError(f"{folder}: This is a file. With --each, give -o a folder.")
    tasks = find_tasks(sources, **reading)
    paths = {name: folder / f"{name}.skill" for name in tasks}
    gate.admit(list(paths.values()), sources)
    jobs = workers.jobs or (-1 if workers.scheduler else min(len(tasks), cpu_count()))
    failed: list[str] = []
    passed_over: list[str] = []
    with (
        _cluster(workers.scheduler),
        _surviving(),
        terminal.progress("Learning tasks", len(tasks)) as step,
    ):
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        for outcome in parallel(delayed(_learn)(*task, learning) for task in tasks.items()):
            try:
                _save(outcome, paths[outcome.name])
            except HandholdError as error:
                terminal.tell(error.message.after(f"Could not learn {outcome.name}: "))
                (passed_over if outcome.is_of_another_kind else failed).append(outcome.name)
            step()
    if len(passed_over) == len(tasks):  # Among others, they merely wait for a run with --task.
        failed = passed_over
    if failed:
        raise HandholdError(
            f"{len(failed)} of {len(tasks)} tasks gave no skill: {listing(sorted(failed))}. "
            "The reasons are above."
        )


def _learn(name: str, read: Callable[[], Any], learning: Any) -> _Outcome:
    """One task, on a worker. It writes no file, since it may be on another machine."""
    from handhold.report import headline
    from handhold.skill import to_bytes
    from handhold.teaching import remarks_on

    try:
        with terminal.notices():
            skill, _, _, notices = learning(read())
        remarks = [Message(remark).after(f"{name}: ") for remark in remarks_on(skill)]
        return _Outcome(name, to_bytes(skill), headline(skill), [*notices, *remarks])
    except Exception as error:  # Were it to reach joblib, that would cancel the other tasks.
        return _Outcome(name, None, terminal.explanation(error), [], isinstance(error, KindError))


def _save(outcome: _Outcome, path: Path) -> None:
    from handhold.storage import container

    for notice in outcome.notices:
        terminal.tell(notice)
    if outcome.contents is None:
        raise HandholdError(outcome.message)
    container.write(outcome.contents, path, force=True)
    terminal.say(f"Wrote {path}: {outcome.message}.")


@contextmanager
def _surviving() -> Iterator[None]:
    """Explain the death of a worker, which joblib cannot go on from."""
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor as error:
        raise HandholdError(
            "A worker was killed, perhaps for want of memory. The skills above are saved. "
            "Run again with fewer --jobs."
        ) from error


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to a Dask scheduler, if one is given."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except ModuleNotFoundError as error:
        raise HandholdError('--scheduler needs Dask: pip install "dask[distributed]"') from error
    except (OSError, ValueError) as error:
        raise HandholdError(f"--scheduler: {error}. Check the address.") from error
    with client, parallel_config(backend="dask"):
        yield
