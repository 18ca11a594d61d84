"""A skill indexed by state, taught in the loop of Fig. 2 of Gribovskaya, d'Halluin and Billard."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from handhold.channels import Channels, Posture
from handhold.checks import positive
from handhold.coordinates import Coordinates
from handhold.dynamics import review, suggest
from handhold.dynamics.control import Controller
from handhold.dynamics.field import Field
from handhold.dynamics.fitting import REACHES, fit
from handhold.dynamics.frame import Frame
from handhold.dynamics.memory import Memory
from handhold.dynamics.region import Region
from handhold.errors import HandholdError, TakeError
from handhold.limits import Limits
from handhold.numerics import Array, frozen
from handhold.skill import Review, Skill, State, check_take, take_list
from handhold.trajectory import Trajectory


class Dynamics(Skill):
    """velocity = f(position): reaches its goal from anywhere. Make one with `Dynamics.learn`."""

    kind = "dynamics"
    guard: bool
    _coordinates: Coordinates
    _memory: Memory
    _field: Field
    _controller: Controller

    def __init__(
        self, coordinates: Coordinates, memory: Memory, field: Field, guard: bool, branch: Array
    ) -> None:
        """`branch` is a posture near the goal, which tells how to spell its rotations."""
        controller = Controller(coordinates, field, guard, branch)
        vars(self).update(channels=coordinates.channels, count=memory.count, guard=guard)
        vars(self).update(_coordinates=coordinates, _memory=memory, _field=field)
        vars(self).update(_controller=controller, _branch=branch)

    @classmethod
    def learn(
        cls,
        takes: Trajectory | Iterable[Trajectory],
        guard: bool = True,
        *,
        progress: Callable[[], object] | None = None,
    ) -> Self:
        """The dynamics that bring `takes` to their common goal: the same as teaching each in turn.

        With `guard`, every start reaches the goal. Without, this is the paper's locally stable
        model. `progress` is called after each take.

        Raises:
            HandholdError: The takes have no common goal, or they loop. `Motion` learns those.
        """
        takes = take_list(takes)
        coordinates, memory = Coordinates.of(takes[0]), None
        for take in takes:
            single = Memory.of(take, coordinates, memory)
            memory = memory.joined(single) if memory else single
            if progress:
                progress()
        assert memory
        branch = takes[0].positions[-1].copy()
        return cls(coordinates, memory, fit(coordinates, memory), bool(guard), branch)

    def teach(self, take: Trajectory) -> Self:
        """These dynamics with one more take, which may come from a new side."""
        memory = self._memory.joined(self._remembered(take))
        return self._with(memory, fit(self._coordinates, memory))

    def velocity(
        self, position: ArrayLike, goal: Posture | None = None, limits: Limits | None = None
    ) -> Array:
        """The rate of the channels at a (d,) position, or at each of (n, d).

        `goal` moves the goal, and the whole field with it. `limits` bound the speed, and stop a
        channel at the end of its range; a limit on acceleration needs `rollout`.
        """
        return self._controller.velocity(position, goal, limits)

    def rollout(
        self,
        start: Posture,
        rate: float = 100.0,
        goal: Posture | None = None,
        limits: Limits | None = None,
    ) -> Trajectory:
        """The way from `start` to the goal: from rest to rest, with continuous acceleration.

        Raises:
            HandholdError: The guard is off, and the field does not bring this start home.
        """
        return self._controller.rollout(start, rate, goal, limits)

    def region(self, threshold: float | None = None) -> Region:
        """The starts that are likely under the takes, and that arrive without the guard's help.

        `threshold` is the least likelihood, as a share of that on a lone take: 0.05 by default,
        and a higher one gives a smaller region.
        """
        return self._region if threshold is None else Region(self._controller, threshold)

    def suggest(self, n: int = 1, workspace: Any = None, strategy: str = "coverage") -> Array:
        """(n, d) starts for the next takes, outside the region and apart from each other.

        Args:
            workspace: `(low, high)`, the corners of a box. By default, one around the takes.
            strategy: "coverage" picks the starts expected to add most of the workspace to the
                region. "likelihood" is the paper's rule: the most likely start outside it.
        """
        return suggest.suggest(self._controller, self._region, n, workspace, strategy)

    def review(self, take: Trajectory, threshold: float = 1.0) -> Review:
        """Whether `take` agrees with the skill where the skill knows the way. New ground fits."""
        return review.review(
            self._field, self._remembered(take), positive(threshold, "a threshold")
        )

    @classmethod
    def misfits(cls, takes: Iterable[Trajectory]) -> dict[int, Review]:
        """The takes that do not fit the others, or cannot be used: why, by index."""
        return {}

    @property
    def goal(self) -> Array:
        """(d,) the mean of the takes' ends."""
        return self._controller.goal

    @property
    def duration(self) -> float:
        """The takes' mean duration in seconds, without their idle ends."""
        return self._memory.duration

    @cached_property
    def paths(self) -> tuple[Array, ...]:
        """The takes as they are kept, each (n, d). Of many, the most alike are merged."""
        decode = self._coordinates.decode_path
        backwards = (decode(path[::-1].copy(), self.goal) for path in self._memory.points)
        return tuple(frozen(path[::-1]) for path in backwards)

    @property
    def starts(self) -> Array:
        """(m, d) where each of `paths` starts."""
        return frozen(np.array([path[0] for path in self.paths]))

    @cached_property
    def volumes(self) -> Array:
        """(count,) the region's volume after each teaching, from the paths begun by then."""
        firsts = self._memory.firsts
        earlier = (self._memory.only(firsts <= first) for first in firsts[:-1])
        skills = [self._with(part, self._field_of(part, self._field.reach)) for part in earlier]
        volumes = np.array([skill.region().volume for skill in (*skills, self)])
        return frozen(volumes[np.searchsorted(firsts, np.arange(self.count), "right") - 1])

    @cached_property
    def _region(self) -> Region:
        return Region(self._controller)

    def _remembered(self, take: Trajectory) -> Memory:
        check_take(take)
        return Memory.of(take, self._coordinates, self._memory)

    def _field_of(self, memory: Memory, reach: float) -> Field:
        return Field(Frame(self._coordinates, memory), memory, reach)

    def _with(self, memory: Memory, field: Field) -> Self:
        return type(self)(self._coordinates, memory, field, self.guard, self._branch)

    def state(self) -> State:
        own = {"guard": self.guard, "reach": self._field.reach, "branch": self._branch.tolist()}
        return own | {"coordinates": self._coordinates.state()} | self._memory.state()

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        coordinates = Coordinates.from_state(channels, state["coordinates"])
        memory = Memory.from_state(state, coordinates.size)
        if state["reach"] not in REACHES:
            raise HandholdError(f"Expected a reach among {REACHES}, got {state['reach']!r}.")
        field = Field(Frame(coordinates, memory), memory, state["reach"])
        branch = channels.posture(state["branch"], "the branch")
        return cls(coordinates, memory, field, bool(state["guard"]), branch)

    def __repr__(self) -> str:
        return f"<Dynamics: {len(self.names)} channels, {self.duration:.3g} s, count {self.count}>"
