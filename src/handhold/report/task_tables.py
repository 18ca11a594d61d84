"""A task's takes and corrections, for terminals, pages and programs alike."""

from typing import Any

import numpy as np

from handhold.task import Task
from handhold.task.corrections import Correction
from handhold.values.units import conversion, si_unit


def facts(task: Task) -> dict[str, Any]:
    """The self-test and the corrections. Lengths are in the task's unit, unless named otherwise."""
    return {
        "self_test": [
            each._asdict() | {"error_mm": _in_mm(each.error, task)} for each in task.self_test
        ],
        "corrections": _corrections(task),
    }


def tables(task: Task) -> dict[str, list[list[str]]]:
    """A heading and rows, by the table's title."""
    takes = [["take", "self-test error", "status"]] + [
        [take, _length(error, task), f"Left out. {why}" if why else "Followed"]
        for take, error, why in task.self_test
    ]
    corrections = [["corrected stage", "moved by", "to", "with the objects at"]] + [
        [each["stage"], *_in_words(each, task)] for each in _corrections(task)
    ]
    return {"Takes": takes} | ({"Corrections": corrections} if corrections[1:] else {})


def corrections_in_words(task: Task) -> list[str]:
    """A phrase for each correction, oldest first."""
    return [
        "the {} by {}, to {}, for {}".format(each["stage"], *_in_words(each, task))
        for each in _corrections(task)
    ]


def _corrections(task: Task) -> list[dict[str, Any]]:
    layout = task.region().layout
    axes = 2 if layout.flat else 3
    stored = (Correction.from_state(c, len(task.objects)) for c in task.state()["corrections"])
    return [
        {
            "stage": each.stage,
            "scene": {name: pose.tolist() for name, pose in layout.scene(each.scene).items()},
            "position": each.pose[:axes].tolist(),
            "shift": each.shift[:axes].tolist(),
            "rotation": float(np.linalg.norm(each.shift[3:])),
        }
        for each in stored
    ]


def _in_words(correction: dict[str, Any], task: Task) -> tuple[str, str, str]:
    """How far a correction moves the tool, where to, and in which scene."""
    region, axes = task.region(), len(correction["position"])
    moved = _length(float(np.linalg.norm(correction["shift"])), task)
    if degrees := round(np.degrees(correction["rotation"])):
        moved += f" and {degrees}°"
    poses = region.layout.parsed(correction["scene"], region.scenes[0])
    places = zip(task.objects, poses[:, :axes], strict=True)
    scene = ", ".join(f"{name} {_point(place)}" for name, place in places)
    return moved, _point(correction["position"]), scene


def _point(place: Any) -> str:
    return f"({', '.join(f'{round(value, 4):zg}' for value in place)})"


def _in_mm(length: float | None, task: Task) -> float | None:
    unit = task.region().layout.unit
    is_known = unit and si_unit(unit) == "m"
    return length * conversion(unit, "mm") if is_known and length is not None else None


def _length(length: float | None, task: Task) -> str:
    if length is None:
        return "untested"
    return f"{length:.3g}" if (mm := _in_mm(length, task)) is None else f"{mm:.1f} mm"
