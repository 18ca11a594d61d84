"""The ways among a task's examples: the groups that one model cannot serve together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from handhold.takes.ways import Candidate, find_ways
from handhold.task.alignment import (
    FIRST_OBJECT,
)
from handhold.task.examples import Example
from handhold.task.routes import bundle_of, routes_in_the_world
from handhold.task.symmetry import sides_up
from handhold.task.tolerances import PRECISE
from handhold.task.way import Way


def fit_ways(whole: Way) -> tuple[Way, ...]:
    """The ways among its examples, most taught first. A lone take beside a real way is left out."""
    ways = [found.model for found, _ in find_ways(whole.examples, partial(_candidate, whole))]
    return tuple(sorted([way for way in ways if way.count > 1] or ways, key=lambda way: -way.count))


def _candidate(whole: Way, examples: Sequence[Example]) -> Candidate[Example, Way]:
    way = whole if examples is whole.examples else Way.fit(examples, whole.aligned.layout)
    if len(examples) == 1:
        return Candidate(way, examples)
    bundle = bundle_of(way.aligned, way.position_model)
    routes = routes_in_the_world(way.aligned, bundle, [each.count for each in examples])
    if routes is None and np.median(way.errors) > PRECISE * way.aligned.size:
        # An object that lies on its side in some takes may be handled otherwise in those.
        sides = (sides_up(way.aligned.frames[:, FIRST_OBJECT + i, 3:]) for i in way.objects)
        routes = next((labels for labels in sides if labels is not None), None)
    return Candidate(way, examples, bundle, fallback=routes)
