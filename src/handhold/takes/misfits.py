"""Finding the takes that do not belong with the others, whatever their order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from statistics import mode
from typing import Any, Protocol

import numpy as np

from handhold.coordinates.coordinates import Coordinates
from handhold.errors import TakeError
from handhold.numerics import Array
from handhold.numerics.sampling import interpolate
from handhold.skill import Review
from handhold.takes.gaps import APART
from handhold.takes.judging import FEWEST_TAKES
from handhold.takes.preparation import prepare
from handhold.values.trajectory import Trajectory

JURY = 24  # The most takes that the others are judged by, so that the cost stays linear.
LENIENCE = 1.5  # The threshold, where the typical half judges: it varies less than good takes do.


class Jury(ABC):
    """How a kind of skill ranks takes, and reviews some by others. Each is known by its index."""

    threshold: float

    @abstractmethod
    def admit(self, index: int, take: Trajectory) -> None:
        """Prepare a take, or raise a `TakeError`."""

    @abstractmethod
    def typical_first(self, indices: list[int], company: int) -> tuple[list[int], int]:
        """The takes in order, and how many are surely of one way, which may hold `company`."""

    @abstractmethod
    def reviews(self, group: list[int], others: list[int]) -> dict[int, Review]:
        """The verdicts on `others` of a skill that was taught `group`."""

    def may_differ_from(self, group: list[int], others: list[int]) -> list[int]:
        """Those of `others` that might be another way of doing the job that `group` does."""
        return others


def find_misfits(takes: Sequence[Trajectory], jury: Jury) -> dict[int, Review]:
    """Why each take that does not fit does not, by its index.

    The typical takes judge the rest. Those that fail may still agree with each other on another
    way, and then they fit too.
    """
    unusable = {}
    for index, take in enumerate(takes):
        try:
            jury.admit(index, take)
        except TakeError as error:
            unusable[index] = Review(False, np.inf, error.without(take.source))
    usable = [index for index in range(len(takes)) if index not in unusable]
    if len(usable) < 2:
        return unusable
    order, core = jury.typical_first(usable, len(usable) // 2 + 1)
    reviews = _outside(order[:core], order[core:], jury)
    group = [index for index in order if index not in reviews]
    enough = enough_for_a_way(len(group))
    left = jury.may_differ_from(group, [*reviews]) if len(reviews) >= enough else []
    while len(left) >= enough:
        first, *rest = jury.typical_first(left, enough)[0]
        outside = _outside([first], rest, jury)
        if len(left) - len(outside) < enough:
            break
        reviews = {i: review for i, review in reviews.items() if i in outside or i not in left}
        reviews |= {i: review for i, review in outside.items() if review.score < reviews[i].score}
        left = [*outside]
    if len(reviews) > max(len(usable) / 4, 1):  # The job varies, and the core does not show it.
        reviews = {i: review for i, review in reviews.items() if review.score > 2 * jury.threshold}
    return dict(sorted((unusable | reviews).items()))


def enough_for_a_way(usual: int) -> int:
    """How many takes must agree to show another way, beside so many of the usual one."""
    return max(min(FEWEST_TAKES, (usual + 1) // 2), 2)


def _outside(group: list[int], others: list[int], jury: Jury) -> dict[int, Review]:
    """The reviews of those that stay outside a group.

    Takes that pass join it. The group then varies more, so the others are reviewed again.
    """
    while others:
        reviews = jury.reviews(group, others)
        if not (passed := [index for index in others if reviews[index].consistent]):
            return reviews
        group, others = group + passed, [index for index in others if index not in passed]
    return {}


class Judge(Protocol):
    """A skill, or as much of one as reviewing needs."""

    def review(self, take: Trajectory, threshold: float) -> Review: ...


class PathJury(Jury):
    """For skills whose good takes follow similar paths. The half that lie nearest are typical."""

    threshold = LENIENCE

    def __init__(
        self,
        takes: Sequence[Trajectory],
        learn: Callable[[list[Trajectory]], Judge],
        does_the_job: Callable[[Any, Trajectory], bool] | None = None,
    ) -> None:
        """`does_the_job` says whether the first way's skill allows a take as another way."""
        # If some have other channels, the error should blame those and not the rest.
        usual = mode(frozenset(take.names) for take in takes)
        self._coordinates = Coordinates.of(next(t for t in takes if set(t.names) == usual))
        self._takes, self._learn, self._does_the_job = takes, learn, does_the_job
        self._near: Array | None = None
        self._sketches: dict[int, Array] = {}
        self._scales: list[Array] = []

    def admit(self, index: int, take: Trajectory) -> None:
        prepared = prepare(take, self._coordinates, self._near)
        self._near = prepared.points if self._near is None else self._near
        times = np.linspace(0, prepared.time[-1], 16)
        self._sketches[index] = interpolate(prepared.time, prepared.points, times)
        self._scales.append(prepared.activity.scale)

    def typical_first(self, indices: list[int], company: int) -> tuple[list[int], int]:
        """By their distance from the take with the closest `company`.

        Where no way has that many takes, the company reaches into another way, which is left out.
        """
        scale = np.median(self._scales, axis=0)
        rows = np.array([(self._sketches[index] / scale).ravel() for index in indices])
        candidates = rows[thinned([*range(len(rows))], JURY)]
        distances = np.array([np.linalg.norm(rows - row, axis=1) for row in candidates])
        nearest = np.sort(distances, axis=1)[:, :company]
        centre = nearest.sum(axis=1).argmin()
        close = nearest[centre] <= APART * nearest[centre, max(company // 3, 1)]
        order = [indices[row] for row in np.argsort(distances[centre], kind="stable")]
        return order, min(int(close.sum()), (len(order) + 1) // 2)

    def reviews(self, group: list[int], others: list[int]) -> dict[int, Review]:
        skill = self._skill(group)
        return {index: skill.review(self._takes[index], self.threshold) for index in others}

    def may_differ_from(self, group: list[int], others: list[int]) -> list[int]:
        if self._does_the_job is None:
            return others
        skill = self._skill(group)
        return [index for index in others if self._does_the_job(skill, self._takes[index])]

    def _skill(self, group: list[int]) -> Judge:
        return self._learn([self._takes[index] for index in thinned(group, JURY)])


def thinned(values: list[int], most: int) -> list[int]:
    """At most so many of them, evenly spread."""
    count = min(len(values), most)
    return [values[step * len(values) // count] for step in range(count)]
