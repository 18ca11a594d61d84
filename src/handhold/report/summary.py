"""What there is to say about a skill, for terminals, pages and programs alike."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from handhold.numerics import Array
from handhold.skill import Skill
from handhold.values.channels import OnChannels

if TYPE_CHECKING:
    from handhold.task import Task

_MOST_DECIMALS = 6  # A micrometre or a microradian: finer than any robot.


def counted(count: int, noun: str) -> str:
    """Such as "1 take" or "8 takes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def labels(skill: OnChannels) -> list[str]:
    """Each channel's name, with its unit where it has one."""
    return [
        name if unit in (None, "none") else f"{name} [{unit}]"
        for name, unit in zip(skill.names, skill.units, strict=True)
    ]


def headline(skill: Skill) -> str:
    """A skill in one phrase. It computes nothing, so every command can end with it."""
    size = f"{counted(len(skill.names), 'channel')} over {skill.duration:.2f} s"
    return f"a {skill.noun} of {size}, from {counted(skill.count, 'take')}"


def facts(skill: Skill) -> dict[str, Any]:
    """What `handhold show --json` prints."""
    own = skill.summary()
    common = {
        "kind": skill.kind,
        "count": skill.count,
        "duration": skill.duration,
        "names": list(skill.names),
        "units": list(skill.units),
        "roles": list(skill.roles),
        "rotations": [rotation._asdict() for rotation in skill.rotations],
    }
    more = {}
    if skill.kind == "task":
        from handhold.report import task_tables  # Other skills need not wait for `task` to load.

        more = task_tables.facts(cast("Task", skill))
    columns = {key: column.tolist() for key, column in own.columns.items()}
    return common | own.facts | more | columns


def key_figures(skill: Skill) -> dict[str, str]:
    """The few figures that head a report."""
    common = {"takes": f"{skill.count:,}", "duration": f"{skill.duration:.2f} s"}
    return common | skill.summary().figures


def tables(skill: Skill) -> dict[str, list[list[str]]]:
    """The tables besides that of the channels, by title: a task's takes and corrections."""
    if skill.kind != "task":
        return {}
    from handhold.report import task_tables

    return task_tables.tables(cast("Task", skill))


def headnotes(skill: Skill) -> list[str]:
    """The skill's remarks, but for those on takes that its `tables` give."""
    results = cast("Task", skill).self_test if skill.kind == "task" else ()
    reasons = [each.left_out for each in results if each.left_out]
    return [remark for remark in skill.remarks if not any(why in remark for why in reasons)]


def channel_table(skill: Skill) -> list[list[str]]:
    """A heading, and a row for each channel."""
    columns = skill.summary().columns
    rows = np.column_stack(list(columns.values()))
    return [["channel", "unit", "role", *columns]] + [
        [name, unit or "unknown", role, *rounded(row)]
        for name, unit, role, row in zip(skill.names, skill.units, skill.roles, rows, strict=True)
    ]


def rounded(values: Array) -> list[str]:
    """Values of one channel, all with the decimals that show the largest to four digits."""
    largest = np.abs(values).max() or 1.0
    decimals = int(np.clip(3 - np.floor(np.log10(largest)), 0, _MOST_DECIMALS))
    return [f"{value:z.{decimals}f}" for value in values]
