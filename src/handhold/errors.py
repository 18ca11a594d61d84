"""The errors raised for bad input, and the messages that they and notices carry.

A message gives the place and the cause, and then its fixes. A fix that needs an option holds it as
data, so that Python, the command line and the workbench can each spell it in their own way.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from typing import Any, NamedTuple, Self, TypeAlias


class Option(NamedTuple):
    """Something that the caller can give, by the name of its keyword, and a value to try."""

    name: str
    value: Any = None
    python: str | None = None  # What does the same in Python, where that is no keyword.


Spelling: TypeAlias = Callable[[Option], str | None]  # `None` if a front end has no such option.


def in_python(option: Option) -> str:
    """An option as a caller in Python gives it."""
    return option.python or f"{option.name}={'' if option.value is None else repr(option.value)}"


class Fix:
    """One sentence of advice, as its words and the options between them."""

    def __init__(self, *parts: str | Option) -> None:
        self.parts = parts

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(part for part in self.parts if isinstance(part, Option))

    def worded(self, spell: Spelling) -> str:
        """The sentence, or nothing if one of its options cannot be given."""
        if not all(map(spell, self.options)):
            return ""
        words = (spell(part) if isinstance(part, Option) else part for part in self.parts)
        text = "".join(w if w[0] in ",;:" else f" {w}" for w in words if w).strip()
        is_to_paste = len(self.parts) == 2 and str(self.parts[0]).endswith(":")
        return text if is_to_paste else f"{text}."


class Message(str):
    """A cause and its fixes. As a string, it is worded for Python."""

    cause: str
    fixes: tuple[Fix, ...]

    def __new__(cls, cause: str, *fixes: Fix) -> Self:
        if isinstance(cause, Message):
            return cls(cause.cause, *cause.fixes, *fixes)
        message = super().__new__(cls, _joined(cause, fixes, in_python))
        message.cause, message.fixes = cause, fixes
        return message

    def after(self, lead: str) -> "Message":
        """This message with words in front, such as a file's name."""
        return Message(lead + self.cause, *self.fixes)

    def calling(self, name: str, other: str) -> "Message":
        """This message with a file's `name` replaced by the one that the user knows it by."""
        return Message(self.cause.replace(name, other), *self.fixes)

    def offered(self, name: str) -> list[Any]:
        """Each value that the fixes offer for an option."""
        options = (option for fix in self.fixes for option in fix.options)
        return [each.value for each in options if each.name == name and each.value is not None]

    def worded(self, spell: Spelling) -> str:
        """This message for a front end, without the fixes that cannot be made there."""
        return _joined(self.cause, self.fixes, spell)


def notice_in(record: logging.LogRecord) -> str:
    """What was logged, with its fixes still as data."""
    return record.msg if isinstance(record.msg, Message) else record.getMessage()


@contextmanager
def passing_notices(show: Callable[[logging.LogRecord], None]) -> Iterator[None]:
    """Pass what the library logs to `show`, and to nothing else."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(record)

    logger = logging.getLogger("handhold")
    handlers, level, propagate = logger.handlers, logger.level, logger.propagate
    logger.handlers, logger.propagate = [Handler()], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate
        logger.setLevel(level)


@contextmanager
def quietly(package: str = "handhold") -> Iterator[list[logging.LogRecord]]:
    """Keep what this thread logs in a package's modules from every handler, and list it."""
    thread, names = threading.get_ident(), list(logging.root.manager.loggerDict)
    records: list[logging.LogRecord] = []

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            records.append(record)
        return record.thread != thread

    with ExitStack() as stack:
        for each in (logging.getLogger(name) for name in names if name.startswith(f"{package}.")):
            each.addFilter(is_from_elsewhere)
            stack.callback(each.removeFilter, is_from_elsewhere)
        yield records


def _joined(cause: str, fixes: Iterable[Fix], spell: Spelling) -> str:
    return " ".join([cause, *filter(None, (fix.worded(spell) for fix in fixes))])


class HandholdError(ValueError):
    """Base of every error raised for bad input."""

    def __init__(self, cause: str, *fixes: Fix) -> None:
        super().__init__(Message(cause, *fixes))

    @property
    def message(self) -> Message:
        return self.args[0]

    def without(self, place: object) -> Message:
        """The message, for a caller that names the `place` by itself."""
        return Message(self.message.cause.removeprefix(f"{place}: "), *self.message.fixes)


class TakeError(HandholdError):
    """One take cannot be learned from, such as one that never moves; others may be fine."""


class KindError(HandholdError):
    """The takes are good, but for another kind of skill."""


class LimitError(HandholdError):
    """A skill cannot be played within a robot's limits."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, in front of any `HandholdError` raised inside."""
    try:
        yield
    except HandholdError as error:
        if place and not str(error).startswith(str(place)):
            error.args = (error.message.after(f"{place}: "),)
        raise


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside into the command that installs the optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HandholdError(
            f"This needs {error.name}, which is not installed. "
            f'In your clone of Handhold, run: pip install ".[{extra}]"'
        ) from error


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names joined by commas for a message, cut short after `most`."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> HandholdError:
    """The error for a name that is not among `valid`, with the nearest one as a hint."""
    by_lower_case = {choice.lower(): choice for choice in valid}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else "."
    return HandholdError(f"No {kind} {name!r}{hint} Choose from {listing(by_lower_case.values())}.")
