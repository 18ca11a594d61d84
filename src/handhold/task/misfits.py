"""The takes that a task would leave out, however many there are."""

import logging
from collections.abc import Callable, Mapping, Sequence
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

logger = logging.getLogger(__name__)


def find_misfits(takes: Sequence[Trajectory], layout: Layout) -> dict[int, Review]:
    """Why each take that fails the self-test, or cannot be used, does not fit, by its index."""
    examples: dict[int, Example] = {}
    reviews = {}
    for index, take in enumerate(takes):
        try:
            examples[index], layout = example_of(take, layout, next(iter(examples.values()), None))
        except TakeError as error:
            reviews[index] = Review(False, np.inf, error.without(take.source))
    return dict(sorted((reviews | _bad_among(examples, layout)).items()))


def taught_from(
    takes: Sequence[Trajectory], layout: Layout, progress: Callable[[], object] | None
) -> Taught:
    """What a task keeps of the takes. Of more than it holds, no bad one pushes a good one out."""
    examples: dict[int, Example] = {}
    for index, take in enumerate(takes):
        examples[index], layout = example_of(take, layout, examples.get(0))
        if progress:
            progress()
    bad = _bad_among(examples, layout) if len(examples) > MOST_EXAMPLES else {}
    taught = Taught.empty(layout)
    for index, take in enumerate(takes):
        if index in bad:
            logger.warning("Left out %s. %s", taught.name_for(take.source), bad[index].reason)
            taught = replace(taught, count=taught.count + 1)
        else:
            taught = taught.with_example(examples[index], take.source)
    return taught


def _bad_among(examples: Mapping[int, Example], layout: Layout) -> dict[int, Review]:
    """As many as a task holds are tested against each other, and their model reviews the rest."""
    if len(examples) < 2:
        return {}
    held = tuple(replace(examples[i], name=str(i)) for i in thinned([*examples], MOST_EXAMPLES))
    model = Model.fit(held, replace(Taught.empty(layout), examples=held).rescaled().layout)
    usual = usual_events(held)
    used = {e.name for way in model.ways for e in way.examples if len(e.events) in usual}
    reviews = {i: model.review(each, BAD) for i, each in examples.items() if str(i) not in used}
    return {index: review for index, review in reviews.items() if not review.consistent}
