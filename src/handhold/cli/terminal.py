"""Everything that the commands print or ask. Results go to stdout, and all else to stderr.

Names come from users' files, so control characters are always shown and never obeyed.
"""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TextIO

from handhold.cli.spelling import as_option
from handhold.errors import HandholdError, Message, notice_in, passing_notices

# Control codes but the line feed, marks that reverse text, and the undecodable bytes of file names.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CLEAR_LINE = "\r\x1b[K"

_QUIET_SECONDS = 2.0  # Work that ends sooner, start-up included, needs no progress.
_REDRAW_SECONDS = 0.1  # On a terminal, where the line is drawn over.
_LOG_SECONDS = 5.0  # In a file or a pipe, where each update is a new line.


def say(text: str) -> None:
    """Print a result."""
    _print(text, sys.stdout)


def tell(text: str) -> None:
    """Print a notice."""
    _print(text, sys.stderr)


def say_json(value: Any) -> None:
    """Print a result for programs to read."""
    say(json.dumps(value, indent=2))


def say_table(rows: Iterable[Sequence[str]]) -> None:
    """Print rows in aligned columns."""
    cells = [[_printable(cell).replace("\n", r"\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def can_ask() -> bool:
    """Whether a person is there to answer."""
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str, answers: Sequence[str]) -> str:
    """Ask until the reply is one of `answers`, or how one begins. There is no default."""
    while True:
        _print(f"{question} [{'/'.join(answers)}] ", sys.stderr, end="")
        reply = input().strip().lower()
        chosen = [answer for answer in answers if answer.startswith(reply)]
        if len(chosen) == 1:
            return chosen[0]


def confirm(question: str) -> bool:
    """Whether the answer is yes. The end of the input is a no."""
    try:
        return ask(question, ["yes", "no"]) == "yes"
    except EOFError:
        return False


def worded(text: str) -> str:
    """A message with the options in its fixes as flags."""
    return Message(text).worded(as_option)


def explanation(error: BaseException) -> str:
    """One message for an error that the user can put right."""
    if isinstance(error, MemoryError):
        return "Out of memory. Use shorter takes, fewer channels or a lower rate."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path."
    return error.message if isinstance(error, HandholdError) else str(error)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Give a function to call after each of `total` steps. Only long work shows anything."""
    live = sys.stderr.isatty()
    due = time.monotonic() + _QUIET_SECONDS
    done = 0

    def step() -> None:
        nonlocal done, due
        done += 1
        if time.monotonic() >= due and done < total:
            due = time.monotonic() + (_REDRAW_SECONDS if live else _LOG_SECONDS)
            _print(f"{label}: {done} of {total}", sys.stderr, end="" if live else "\n")

    try:
        yield step
    finally:
        _print("", sys.stderr, end="")


@contextmanager
def busy(label: str) -> Iterator[None]:
    """Name work that has no steps to count, if it turns out to be long."""
    end = "" if sys.stderr.isatty() else "\n"
    timer = threading.Timer(_QUIET_SECONDS, _print, (f"{label}...", sys.stderr, end))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _print("", sys.stderr, end="")


def notices() -> AbstractContextManager[None]:
    """Print what the library logs."""
    return passing_notices(lambda record: tell(notice_in(record)))


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda m: ascii(m[0])[1:-1], worded(text))


def _print(text: str, stream: TextIO, end: str = "\n") -> None:
    """Write over any line of progress, in whatever characters the stream can encode."""
    encoding = stream.encoding or "utf-8"
    text = _printable(text).encode(encoding, "backslashreplace").decode(encoding)
    print(_CLEAR_LINE * stream.isatty() + text, end=end, file=stream, flush=True)
