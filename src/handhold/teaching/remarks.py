"""What a teacher is told of a skill, with each take that no plan follows named once."""

import logging
from collections.abc import Callable, Collection
from typing import TypeVar

from handhold.errors import Message, listing, notice_in, quietly
from handhold.skill import Skill
from handhold.task import Task

Kind = TypeVar("Kind", bound=Skill)

HELD = "The task holds it, but no plan follows it until other takes agree with it."


def left_out(skill: Skill) -> dict[str, str]:
    """Why no plan follows some of the takes that a task holds, by their names."""
    results = skill.self_test if isinstance(skill, Task) else ()
    return {each.take: each.left_out for each in results if each.left_out}


def warnings_on(skill: Skill, told: Collection[str] = ()) -> list[str]:
    """A line for each take that is held but not followed, unless the teacher was `told` of it."""
    reasons = left_out(skill)
    return [f"{take}: {why} {HELD}" for take, why in reasons.items() if take not in told]


def remarks_on(skill: Skill, before: Skill | None = None, told: Collection[str] = ()) -> list[str]:
    """`warnings_on` a skill, the takes that came to be followed since `before`, and its remarks."""
    reasons, lines = left_out(skill), warnings_on(skill, told)
    doubted = {*told, *(left_out(before) if before else ())} - {*reasons}
    held = skill.takes if isinstance(skill, Task) else ()
    if agreed := [take for take in held if take in doubted]:
        lines.append(f"Plans now follow {listing(agreed)}.")
    own = (r for r in skill.remarks if not any(why in Message(r).cause for why in reasons.values()))
    return [*lines, *own]


def unremarked(make: Callable[[], Kind]) -> Kind:
    """`make()`, for a caller that gives the skill's remarks: a task does not log them as well."""
    remarks: Collection[str] = ()
    try:
        with quietly("handhold.task") as records:
            skill = make()
        remarks = skill.remarks if records else ()
        return skill
    finally:
        for record in records:
            if notice_in(record) not in remarks:
                logging.getLogger(record.name).handle(record)
