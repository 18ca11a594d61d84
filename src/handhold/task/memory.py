"""What a task keeps of its takes: some of them whole, and the scenes of many more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import PurePath
from typing import Self

import numpy as np

from handhold.errors import HandholdError, unknown
from handhold.numerics import Array, Frozen
from handhold.numerics.distances import square_distances
from handhold.skill import State
from handhold.takes.judging import FEWEST_TAKES
from handhold.task.examples import Example, example_of, size_of
from handhold.task.layout import Layout
from handhold.task.tolerances import LEVER
from handhold.values.channels import Channels
from handhold.values.checks import positive, shaped
from handhold.values.trajectory import Trajectory

MOST_EXAMPLES = 16  # Their mean is four times as precise as one take, and more would add little.
MOST_SCENES = 64  # That a region is made of.


@dataclass(frozen=True, eq=False)
class Taught(Frozen):
    """All that is left of `count` takes. The task's model is fitted to it."""

    layout: Layout
    examples: tuple[Example, ...]
    scenes: Array  # (n, objects, 7)
    count: int

    @classmethod
    def empty(cls, layout: Layout) -> Self:
        return cls(layout, (), np.empty((0, len(layout.objects), 7)), 0)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(example.name for example in self.examples)

    def with_take(self, take: Trajectory, bad: Sequence[str]) -> Self:
        """With one more. If room is needed, the oldest of the takes that are named `bad` goes.

        The last few of them stay, since they may turn out to be another way.
        """
        example, layout = example_of(take, self.layout, self.examples[0])
        is_full = len(self.examples) == MOST_EXAMPLES and len(bad) >= FEWEST_TAKES
        taught = self.without(bad[0]) if is_full else self
        return replace(taught, layout=layout, count=self.count).with_example(example, take.source)

    def with_example(self, example: Example, source: str | None) -> Self:
        example = replace(example, name=self.name_for(source))
        scenes = _bounded_scenes(np.concatenate([self.scenes, example.scene[None]]))
        examples = _bounded_examples((*self.examples, example), self.layout)
        return type(self)(self.layout, examples, scenes, self.count + 1)

    def name_for(self, source: str | None) -> str:
        """Its file's name, or else its number, and unlike that of any take that is held."""
        if not source:
            names = (f"take {number}" for number in count(self.count + 1))
            return next(name for name in names if name not in self.names)
        own = PurePath(source).name
        others = (f"{own} ({number})" for number in count(2))
        return next(name for name in chain([own], others) if name not in self.names)

    def without(self, name: str) -> Self:
        if name not in self.names:
            raise unknown("take", name, self.names)
        if len(self.examples) == 1:
            raise HandholdError(f"{name} is the task's only take. Teach another one first.")
        gone = self.examples[self.names.index(name)]
        examples = tuple(example for example in self.examples if example is not gone)
        scenes = np.delete(self.scenes, self.rows_of(gone), axis=0)
        return type(self)(self.layout, examples, scenes, self.count - gone.count)

    def rows_of(self, example: Example) -> list[int]:
        """Where its scene is among `scenes`, if it still is."""
        return np.flatnonzero((self.scenes == example.scene).all(axis=(1, 2)))[-1:].tolist()

    def rescaled(self) -> Self:
        """With the scale of the coordinates that the takes which are held show."""
        coordinates = replace(self.layout.coordinates, scale=0 * self.layout.coordinates.scale)
        for example in self.examples:
            coordinates = coordinates.covering(example.points)
        return replace(self, layout=replace(self.layout, coordinates=coordinates))

    def state(self) -> State:
        examples = [example.state() for example in self.examples]
        return vars(self) | {"layout": self.layout.state(), "examples": examples}

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        layout = Layout.from_state(channels, state["layout"])
        examples = tuple(
            Example.from_state(each, layout, f"take {number}")
            for number, each in enumerate(state["examples"], start=1)
        )
        scenes = shaped(state["scenes"], (len(state["scenes"]), len(layout.objects), 7), "scenes")
        if not (0 < len(examples) <= MOST_EXAMPLES and 0 < len(scenes) <= MOST_SCENES):
            raise HandholdError(
                f"Expected up to {MOST_EXAMPLES} examples and {MOST_SCENES} scenes."
            )
        return cls(layout, examples, scenes, int(positive(state["count"], "a count")))


def _bounded_examples(examples: tuple[Example, ...], layout: Layout) -> tuple[Example, ...]:
    """At most `MOST_EXAMPLES`: of the two whose scenes are most alike, the older is dropped.

    Paths are not compared, since the takes that are least like the others are the bad ones.
    """
    if len(examples) <= MOST_EXAMPLES:
        return examples
    scenes = np.array([example.scene for example in examples])
    places = scenes[..., :3].reshape(len(scenes), -1)
    cosines = np.einsum("aoi,boi->abo", scenes[..., 3:], scenes[..., 3:])
    lever = 2 * LEVER * size_of(layout.tool_poses(examples[0].points))
    apart = square_distances(places, places) + lever**2 * (1 - cosines**2).sum(axis=2)
    older, newer = np.triu_indices(len(examples), 1)
    dropped = older[apart[older, newer].argmin()]
    return examples[:dropped] + examples[dropped + 1 :]


def _bounded_scenes(scenes: Array) -> Array:
    """At most `MOST_SCENES` of (n, objects, 7) scenes, without the one that adds least."""
    if len(scenes) <= MOST_SCENES:
        return scenes
    places = scenes[..., :3].reshape(len(scenes), -1)
    return np.delete(scenes, np.linalg.norm(places - places.mean(axis=0), axis=1).argmin(), axis=0)
