"""Mending a task: forgetting takes, which may be given by their files, and correcting its plans."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from handhold.errors import HandholdError, listing, quietly, unknown
from handhold.formats import read
from handhold.skill import Skill
from handhold.task import Task
from handhold.task.examples import example_of
from handhold.task.layout import SceneLike
from handhold.task.tolerances import PRECISE
from handhold.teaching.remarks import unremarked
from handhold.values.channels import Posture


def forget(skill: Skill, takes: Iterable[str]) -> Task:
    """A task without `takes`: each is one of its names, or the path that it was learned from."""
    if not isinstance(skill, Task):
        raise HandholdError(
            f"Only a task can forget a take, and this is a {skill.noun}. "
            "Learn it again without that take."
        )
    task, names = skill, dict.fromkeys(_name_of(take, skill) for take in takes)
    if len(names) == len(task.takes) > 1:
        raise HandholdError("These are all the takes that the task holds. Keep at least one.")
    for name in names:
        task = unremarked(partial(task.forget, name))
    return task


def correct(skill: Skill, scene: SceneLike, via: Mapping[str, Posture]) -> Task:
    """`Task.correct`, for a skill that may be of any kind."""
    if not isinstance(skill, Task):
        raise HandholdError(
            f"Only a task can be corrected, and this is a {skill.noun}. "
            "Teach it a take that goes where it should."
        )
    return skill.correct(scene, via)


def _name_of(take: str, task: Task) -> str:
    """A task keeps only its files' names, which the takes in other folders may share."""
    if take in task.takes:
        return take
    own = Path(take).name
    alike = [name for name in task.takes if re.fullmatch(rf"{re.escape(own)}( \(\d+\))?", name)]
    if not alike:
        raise unknown("take", take, task.takes)
    if alike != [own]:
        raise HandholdError(
            f"Several takes came from files named {own}, and the task does not know their folders. "
            f"Give the take's own name: {listing(map(repr, alike))}."
        )
    if _shows_another_scene(Path(take), task):
        raise HandholdError(
            f"{take} does not show the scene of the task's take {own!r}. "
            "To forget that take, give its name alone."
        )
    return own


def _shows_another_scene(path: Path, task: Task) -> bool:
    """Whether no take had its objects as in this file. One that cannot be read says nothing."""
    region, takes = task.region(), []
    try:
        with quietly():
            takes += read(path)
            scene = example_of(takes[0], region.layout, None)[0].scene
    except HandholdError:
        return bool(takes)
    shown = np.array([region.layout.parsed(each, scene) for each in task.scenes])
    apart = np.linalg.norm((shown - scene)[..., :3], axis=2).max(axis=1)
    return bool(apart.min() > PRECISE * region.size)
