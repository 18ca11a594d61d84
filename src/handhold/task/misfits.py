"""The takes that a task would leave out, however many there are."""

from collections.abc import Sequence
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
    """Why each take that fails the self-test does, by its index.

    As many as a task holds are tested against each other, and their model reviews the rest.
    """
    examples: dict[int, Example] = {}
    reviews = {}
    for index, take in enumerate(takes):
        try:
            example, layout = example_of(take, layout, next(iter(examples.values()), None))
            examples[index] = replace(example, name=str(index))
        except TakeError as error:
            reviews[index] = Review(False, np.inf, error.without(take.source))
    if len(examples) > 1:
        held = tuple(examples[index] for index in thinned([*examples], MOST_EXAMPLES))
        model = Model.fit(held, replace(Taught.empty(layout), examples=held).rescaled().layout)
        usual = usual_events(held)
        used = {e.name for way in model.ways for e in way.examples if len(e.events) in usual}
        reviews |= {i: model.review(e, BAD) for i, e in examples.items() if e.name not in used}
    return {index: reviews[index] for index in sorted(reviews) if not reviews[index].consistent}
