"""The takes that a task would leave out, however many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handhold.errors import TakeError
from handhold.skill import Review
from handhold.takes.misfits import thinned
from handhold.task.examples import Example, example_of
from handhold.task.layout import Layout
from handhold.task.memory import MOST_EXAMPLES, Taught
from handhold.task.review import usual_events
from handhold.task.self_test import BAD, Model
from handhold.values.trajectory import Trajectory


def find_misfits(takes: Sequence[Trajectory], layout: Layout) -> dict[int, Review]:
    """Why each take that fails the self-test, or cannot be used, does not fit, by its index."""
    examples: dict[int, Example] = {}
    reviews = {}
    for index, take in enumerate(takes):
        try:
            examples[index], layout = example_of(take, layout, next(iter(examples.values()), None))
        except TakeError as error:
            reviews[index] = Review(False, np.inf, error.without(take.source))
    return dict(sorted((reviews | bad_among(examples, layout)).items()))


def bad_among(examples: Mapping[int, Example], layout: Layout) -> dict[int, Review]:
    """As many as a task holds are tested against each other, and their model reviews the rest."""
    if len(examples) < 2:
        return {}
    held = tuple(replace(examples[i], name=str(i)) for i in thinned([*examples], MOST_EXAMPLES))
    model = Model.fit(held, replace(Taught.empty(layout), examples=held).rescaled().layout)
    usual = usual_events(held)
    used = {e.name for way in model.ways for e in way.examples if len(e.events) in usual}
    reviews = {i: model.review(each, BAD) for i, each in examples.items() if str(i) not in used}
    return {index: review for index, review in reviews.items() if not review.consistent}
