"""A model in a skill file. All that was fitted is stored, so that loading fits nothing anew."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from handhold.skill import State
from handhold.task.alignment import AlignedExamples
from handhold.task.arcs import Arc
from handhold.task.canonical import CanonicalForm
from handhold.task.examples import Example
from handhold.task.headings import Headings
from handhold.task.keyframes import Keyframe
from handhold.task.layout import Layout
from handhold.task.orientations import KeyOrientation, OrientationModel
from handhold.task.positions import PositionModel
from handhold.task.rhythms import Cycle, Rhythm
from handhold.task.self_test import Model, Result
from handhold.task.symmetry import Facing
from handhold.task.way import Way
from handhold.values.checks import numbers, shaped

# The keys that format version 2 had for today's fields.
_RENAMED = {
    "placing": "position_model",
    "turning": "orientation_model",
    "anchors": "keyframes",
    "turned_by": "offset_headings",
    "facings": "keys",
}


def model_state(model: Model, names: Sequence[str]) -> State:
    """The model, with each way's examples as their indices among the task's `names`."""
    ways = [
        _plain(way, "examples") | {"examples": [names.index(each.name) for each in way.examples]}
        for way in model.ways
    ]
    return {"form": _plain(model.form), "ways": ways, "left_out": _plain(model.left_out)}


def stored_model(state: State, examples: Sequence[Example], layout: Layout) -> Model:
    """The model that gave `state`. Format version 2 had only its ways."""
    if stored := state.get("form"):
        facings = tuple(_built(Facing, each) for each in stored["facings"])
        form = _built(
            CanonicalForm,
            stored,
            facings=facings,
            cycle=stored["cycle"] and _built(Cycle, stored["cycle"]),
            order=tuple(stored["order"]),
        )
    else:
        form = CanonicalForm.plain(examples, layout)
    examples = [form.example(each, layout) for each in examples]
    ways = tuple(_stored_way(each, examples, layout) for each in state["ways"])
    return Model(form, ways, tuple(Result(*each) for each in state.get("left_out", ())))


def _stored_way(state: State, examples: Sequence[Example], layout: Layout) -> Way:
    """The way that gave `state`. One plan is tried, which shows that its parts fit together."""
    state = _renamed(state)
    frames, lines, usual = (state["headings"][field.name] for field in fields(Headings))
    keyframes = tuple(Keyframe(*each) for each in state["position_model"]["keyframes"])
    if orientation_model := state["orientation_model"]:
        keys = tuple(_built(KeyOrientation, each) for each in orientation_model["keys"])
        orientation_model = _built(OrientationModel, orientation_model, keys=keys)
    positions = {"tool_points": np.zeros((len(keyframes), 3))} | state["position_model"]
    arcs = tuple(_built(Arc, each) for each in positions.get("arcs", ()))
    way = _built(
        Way,
        {"angles": np.zeros((len(state["examples"]), len(keyframes) - 1))} | state,
        rhythm=Rhythm(*state["rhythm"]) if state.get("rhythm") else None,
        examples=tuple(examples[index] for index in state["examples"]),
        aligned=_built(
            AlignedExamples,
            state["aligned"],
            layout=layout,
            laps=tuple(state["aligned"].get("laps", ())),
        ),
        headings=Headings(tuple(frames), tuple(map(tuple, lines)), tuple(usual)),
        position_model=_built(PositionModel, positions, keyframes=keyframes, arcs=arcs),
        orientation_model=orientation_model,
    )
    tool = way.tool_path(way.aligned.frames[0])
    shaped(way.points, (len(numbers(tool, "a plan")), layout.coordinates.size), "a way's path")
    return way


def _plain(value: Any, left_out: str = "layout") -> Any:
    """Dataclasses as dictionaries, all the way down."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name != left_out]
        return {name: _plain(getattr(value, name)) for name in names}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def _renamed(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    return {_RENAMED.get(key, key): _renamed(value) for key, value in state.items()}


def _built(kind: Any, state: State, **parts: Any) -> Any:
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            numbers(value, name)
    return kind(**state | parts)
