"""The options in a message, as they are typed on the command line."""

from collections.abc import Iterator
from contextlib import contextmanager

from handhold.errors import HandholdError, Message, Option
from handhold.values.option_text import typed

# Those that are no flag of the same name. `None` is for what only Python can do.
_OTHERS = {
    "each": "learn --each",
    "learn": "`handhold learn`",
    "load": "export or show",
    "motion": "without --dynamics",
    "repeat": None,
}


def as_option(option: Option) -> str | None:
    """`option` as a flag, with its value ready to paste into a shell."""
    if option.name == "savez":
        return f"Python's {option.python}"
    flag = _OTHERS.get(option.name, "--" + option.name.replace("_", "-"))
    if option.value is None or option.value is True:
        return flag
    # Always in quotes, which keep a value apart from the punctuation after it.
    return "{} '{}'".format(flag, typed(option.value).replace("'", r"'\''"))


def within(message: Message, *names: str) -> Message:
    """`message` for a command with only these flags, without the fixes that need another."""
    known = {*names, *_OTHERS}
    fixes = (fix for fix in message.fixes if all(each.name in known for each in fix.options))
    return Message(message.cause, *fixes)


@contextmanager
def only_options(*names: str) -> Iterator[None]:
    """Keep the fixes of an error that is raised inside `within` these flags."""
    try:
        yield
    except HandholdError as error:
        error.args = (within(error.message, *names),)
        raise
