"""What takes may differ in and still show one job: the canonical form to which all are brought."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Self

import numpy as np

from handhold.numerics import Array, Frozen
from handhold.task.examples import Example, size_of
from handhold.task.layout import Layout
from handhold.task.order import Order, disputed_order, relabelled, reordered
from handhold.task.rhythms import Cycle
from handhold.task.symmetry import Facing, facings_of
from handhold.task.tolerances import CLEARLY, EXACT, PERHAPS


@dataclass(frozen=True, eq=False)
class CanonicalForm(Frozen):
    """One side of each object, one order of the parts, and one number of laps."""

    facings: tuple[Facing, ...]  # For each object.
    settling: Array  # (objects, 3) from each one's first sighting to its rest, if that is constant.
    order: Order = ()  # If the takes differ in it.
    interchangeable: bool = False  # Whether a part's place goes with its turn, and not its name.
    cycle: Cycle | None = None

    @classmethod
    def plain(cls, examples: Sequence[Example], layout: Layout) -> Self:
        """The form that leaves the order and the laps as they were shown."""
        size = size_of(layout.tool_poses(examples[0].points))
        return cls(facings_of(examples, layout), _settling(examples, size))

    @classmethod
    def candidates(cls, examples: Sequence[Example], layout: Layout) -> Iterator[Self]:
        """The forms that the self-test must choose among, the likeliest first."""
        plain, cycle = cls.plain(examples, layout), Cycle.of(examples, layout)
        if order := disputed_order(examples, layout):
            yield replace(plain, order=order, interchangeable=True, cycle=cycle)
            yield replace(plain, order=order)
        if cycle:
            yield replace(plain, cycle=cycle)
        yield plain

    def with_orders(self, orders: Sequence[int]) -> Self:
        """With these stated symmetries of the objects."""
        pairs = zip(self.facings, orders, strict=True)
        return replace(self, facings=tuple(replace(each, order=order) for each, order in pairs))

    def example(self, example: Example, layout: Layout) -> Example:
        """A take in this form."""
        if any(map(Facing.folds, self.facings, example.scene)):
            tool = layout.tool_poses(example.points)
            each = zip(self.facings, example.scene, example.final, strict=True)
            poses = [facing.in_take(first, last, tool) for facing, first, last in each]
            scene, final = np.swapaxes(poses, 0, 1)
            example = replace(example, scene=scene, final=final)
        if self.order:
            example = (relabelled if self.interchangeable else reordered)(
                example, self.order, layout
            )
        if not len(example.laps):
            return example
        return (
            self.cycle.example(example, layout)
            if self.cycle
            else replace(example, laps=example.laps[:0])
        )

    def scene(self, poses: Array) -> Array:
        """(objects, 7) poses with each object's usual side in its usual place."""
        return np.array([f.in_scene(pose) for f, pose in zip(self.facings, poses, strict=True)])

    def settled(self, poses: Array, shown: Array) -> Array:
        """Where objects will rest that are given where the (n, objects, 7) takes first had them.

        A simulator's first observation, and any that is taken as a part is dropped, is like that.
        """
        poses = poses.copy()
        for index in np.flatnonzero(self.settling.any(axis=1)):
            axis = np.abs(shift := self.settling[index]).argmax()
            steps = (shown[:, index, axis] - poses[index, axis]) / shift[axis]
            # The places in the takes must vary by less than the shift, or they cannot tell.
            poses[index, :3] += shift * (steps.std() < 0.5 < steps.mean() and steps.min() < 1.5)
        return poses

    def namings(self) -> Iterator[list[int]]:
        """Each assignment of the objects to their roles that does the same job."""
        parts = sorted(set(self.order)) if self.interchangeable else []
        for others in permutations(parts):
            names = dict(zip(parts, others, strict=True))
            yield [names.get(index, index) for index in range(len(self.facings))]


def _settling(examples: Sequence[Example], size: float) -> Array:
    """(objects, 3) the shift from the first sighting to the rest, if most takes agree on it."""
    shifts = np.array([example.scene[:, :3] - example.first for example in examples])
    usual = np.median(shifts, axis=0)
    scatter = np.median(np.abs(shifts - usual), axis=0)
    usual *= np.abs(usual) > np.maximum(CLEARLY * scatter, EXACT * size)
    return (
        usual * (PERHAPS * np.linalg.norm(scatter, axis=1) < np.linalg.norm(usual, axis=1))[:, None]
    )
