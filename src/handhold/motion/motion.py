"""A skill indexed by time, learned take by take (Cho and Jo, Fig. 1)."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from handhold.coordinates.coordinates import Coordinates
from handhold.coordinates.readout import Readout
from handhold.errors import HandholdError
from handhold.motion.compose.adaptation import Via, adapted, wanted_postures
from handhold.motion.compose.avoidance import avoided
from handhold.motion.events import busy_until, events_of
from handhold.motion.memory import CompactMemory, Memory, ShapedMemory, compacted
from handhold.motion.mixture import Mixture
from handhold.motion.moments import Moments
from handhold.motion.repertoire import MotionWay, Repertoire
from handhold.motion.review import WayReviewer
from handhold.motion.rhythm.repeating import whole_cycles
from handhold.motion.rhythm.stretch import Stretch
from handhold.motion.selection import renamed, selected
from handhold.motion.settings import Settings
from handhold.motion.stages import Stage
from handhold.motion.storage import restored, stored
from handhold.motion.summary import remarks_on, summary_of
from handhold.numerics import Array, frozen
from handhold.numerics.spline import b_spline
from handhold.playback.offline import play
from handhold.playback.playable import Course
from handhold.skill import Review, Skill, State, Summary, check_take, take_list
from handhold.takes.misfits import PathJury, find_misfits
from handhold.takes.preparation import Prepared, prepare
from handhold.values.channels import Channels, Posture
from handhold.values.checks import MAX_MAGNITUDE, check_size, positive, times_of
from handhold.values.limits import Limits
from handhold.values.obstacles import Obstacle, obstacle_list
from handhold.values.trajectory import Trajectory

_SKETCH = 400  # Points along a motion: finer than a plot or four digits can show.


class Motion(Skill):
    """A gesture, a pour, a dance. Make one with `Motion.learn`."""

    kind = "motion"
    repertoire: Repertoire
    stages: tuple[Stage, ...]  # Of the task that planned it, if one did.
    _branch: Array

    def __init__(
        self, taught: Repertoire | Memory, branch: Array, stages: Iterable[Stage] = ()
    ) -> None:
        """`branch` is a posture near the start, which chooses among equivalent Euler angles."""
        repertoire = taught if isinstance(taught, Repertoire) else Repertoire.of(MotionWay(taught))
        vars(self).update(repertoire=repertoire, _branch=frozen(branch), stages=tuple(stages))
        vars(self).update(channels=repertoire.coordinates.channels, count=repertoire.count)

    @classmethod
    def learn(
        cls,
        takes: Trajectory | Iterable[Trajectory],
        *,
        progress: Callable[[], object] | None = None,
        nodes: int | None = None,
        coverage: float = Settings.coverage,
        tolerance: float = Settings.tolerance,
        max_components: int | None = None,
    ) -> Self:
        """The motion that `takes` share: the same as teaching them one by one.

        `progress` is called after each take. `Settings` explains the paper's parameters.
        """
        chosen, listed = Settings(nodes, coverage, tolerance, max_components), take_list(takes)
        blank = Repertoire(Coordinates.of(listed[0]), chosen)
        motion = cls(blank, listed[0].positions[0].copy())
        for take in listed:
            motion = motion.teach(take)
            if progress:
                progress()
        return motion

    @classmethod
    def through(
        cls,
        coordinates: Coordinates,
        moments: Moments,
        start: Array,
        stages: Iterable[Stage] = (),
        stretch: Stretch | None = None,
        smoothing: float = 1.0,
    ) -> Self:
        """The motion along a mean path that was planned and not taught, smoothed but not trimmed.

        `start` is its first posture, in channels. `smoothing` is a share of the usual amount.
        """
        curve = b_spline(moments.duration, moments.smoothed(len(moments.clock), amount=smoothing))
        memory = ShapedMemory.along(curve, coordinates, Settings(), moments, stretch)
        return cls(memory, start.copy(), stages)

    def teach(self, take: Trajectory) -> Self:
        """This motion with one more take, which refines the way that it follows or starts one."""
        return type(self)(self.repertoire.with_take(self._prepared(take)), self._branch)

    @cached_property
    def ways(self) -> tuple[Self, ...]:
        """A motion for each distinct way in the takes, most taught first. This plays the first."""
        return tuple(self._with(Repertoire.of(way)) for way in self.repertoire.ways)

    @property
    def memories(self) -> tuple[Memory, ...]:
        """What is remembered of each way."""
        return tuple(way.memory for way in self.repertoire.ways)

    @property
    def memory(self) -> Memory:
        """What is remembered of the way that is played."""
        return self.repertoire.ways[0].memory

    def repeat(self, cycles: int) -> Self:
        """The lead-in, so many cycles with no stop between them, and the lead-out.

        A centre that drifts is spread over the cycles, so it goes no further than was shown.
        """
        return self._repeated(whole_cycles(cycles))

    def compact(self) -> Self:
        """The first way as the paper stores it: the mixture alone. It stays so when taught."""
        alone = Repertoire.of(MotionWay(compacted(self.memory)))
        return self._with(replace(alone, count=self.count))

    def rename(self, names: Mapping[str, str]) -> Self:
        """This motion with channels renamed, as `{old: new}`."""
        coordinates = self.repertoire.coordinates.renamed(self.channels.rename(names))
        return self._with(renamed(self.repertoire, coordinates))

    def select(self, names: Iterable[str]) -> Self:
        """The motion of these channels alone, in this order. They move just as before."""
        repertoire = selected(self.repertoire, names)
        columns = [self.channels.index(name) for name in repertoire.coordinates.channels.names]
        return type(self)(repertoire, self._branch[columns], self.stages)

    def review(self, take: Trajectory, threshold: float = 1.0) -> Review:
        """Whether `take` has this motion's shape and speed profile, and where it differs most.

        The score is 1 at the edge of what the takes so far make plausible.
        """
        prepared, threshold = self._prepared(take), positive(threshold, "a threshold")
        reviews = (reviewer.review(prepared, threshold) for reviewer in self._reviewers)
        return min(reviews, key=lambda review: review.score)

    @classmethod
    def misfits(cls, takes: Iterable[Trajectory]) -> dict[int, Review]:
        """The takes that do not fit the others, or cannot be learned from, by index."""
        listed = take_list(takes)
        return find_misfits(listed, PathJury(listed, cls.learn))

    def adapt(
        self,
        start: Posture | None = None,
        goal: Posture | None = None,
        via: Via | None = None,
        obstacles: Sequence[Obstacle] = (),
    ) -> Self:
        """This motion, bent to a new start or goal, or through postures at seconds or at `events`.

        A posture is an array, or `{name: value}` for some channels. Events, and places that the
        takes agree on, stay where they are unless they are asked to move. It then avoids
        `obstacles`. With no floor among them, it goes no lower than the takes or these postures.
        """
        events, obstacles = events_of(self.memory), obstacle_list(obstacles)
        times, postures = wanted_postures(self.channels, self.duration, start, goal, via, events)
        memory = adapted(self.memory, self._readout, times, postures, obstacles)
        branch = np.where(np.isnan(postures[0]), self._branch, postures[0])
        return type(self)(memory, branch, self.stages)

    def avoid(self, obstacles: Obstacle | Iterable[Obstacle]) -> Self:
        """This motion clear of obstacles: another taught way if one is clear, or else bent.

        It bends least where the takes agree, and never at its ends or its events. With no floor
        it goes no lower than the takes, and with a gripper it leaves room for what that holds.

        Raises:
            HandholdError: There is no way past. The message names the obstacle and the time.
        """
        memory = avoided(self.memories, obstacles)
        taught = (way for way in (self, *self.ways) if way.memory is memory)
        return next(taught, None) or self._with(memory)

    def trajectory(
        self, rate: float = 100.0, duration: float | None = None, limits: Limits | None = None
    ) -> Trajectory:
        """Samples 1 / `rate` apart, from rest to rest, with exact velocities and accelerations.

        `duration` plays it faster or slower. `limits` stretch time where they need to.
        """
        return play(
            self._readout,
            self.duration,
            self.channels,
            rate=rate,
            duration=duration,
            limits=limits,
            knots=len(self.memory.curve.knots),
        )

    def perform(
        self,
        rate: float = 100.0,
        limits: Limits | None = None,
        *,
        duration: float | None = None,
        start: Posture | None = None,
        goal: Posture | None = None,
        via: Via | None = None,
        way: int | None = None,
        cycles: int | None = None,
        obstacles: Sequence[Obstacle] = (),
    ) -> Trajectory:
        """Choose a `way`, counted from 1, then repeat, adapt and avoid, and give the trajectory."""
        if way is not None and way not in range(1, len(self.ways) + 1):
            has = f"ways 1 to {len(self.ways)}" if len(self.ways) > 1 else "only way 1"
            raise HandholdError(f"There is no way {way}: this motion has {has}.")
        motion = self if way is None else self.ways[int(way) - 1]
        motion = motion if cycles is None else motion.repeat(cycles)
        if not (start is None and goal is None and via is None):
            motion = motion.adapt(start, goal, via, obstacles)
        elif obstacles:
            motion = motion.avoid(obstacles)
        return motion.trajectory(rate, duration, limits)

    def course(
        self,
        start: Array | None = None,
        goal: Array | None = None,
        obstacles: Sequence[Obstacle] = (),
        cycles: float | None = None,
    ) -> Course:
        """What a `Player` follows. It approaches the curve from any `start` by itself."""
        endless = cycles == math.inf
        motion = self if cycles is None or endless else self._repeated(whole_cycles(cycles))
        if goal is not None:
            motion = motion.adapt(goal=goal, obstacles=obstacles)
        elif obstacles:
            motion = motion.avoid(obstacles)
        motion = motion._repeated(math.inf) if endless else motion  # Last, to keep its loop exact.
        memory, stretch = motion.memory, motion.stretch
        return Course(
            memory.coordinates,
            memory.curve,
            motion._branch,
            stretch=(stretch.start, stretch.end, stretch.period) if stretch else None,
            endless=endless,
            fixed_until=motion._busy_until,
        )

    def at(self, time: ArrayLike) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration at a time, each (d,), or (n, d) at n times.

        This is the curve of `trajectory`, held still before 0 and after `duration`.
        """
        tick = isinstance(time, float) and abs(time) < MAX_MAGNITUDE  # A control loop's fast path.
        p, v, a = self._readout(np.array([time]) if tick else self._times(time))
        return (p[0], v[0], a[0]) if tick or not np.ndim(time) else (p, v, a)

    def spread(self, time: ArrayLike) -> Array:
        """The standard deviation of the aligned takes, (n, d) at n times or (d,) at one."""
        spread = self.memory.spread(self._readout, self._times(time))
        return spread if np.ndim(time) else spread[0]

    @property
    def duration(self) -> float:
        """Seconds from rest to rest: the mean of the takes', without their idle ends."""
        return self.memory.played.duration

    @property
    def stretch(self) -> Stretch | None:
        """The part that repeats, with its `start` and `end` in seconds; `None` without a rhythm."""
        return self.memory.stretch

    @property
    def period(self) -> float | None:
        """The seconds that a cycle takes; `None` without a rhythm."""
        return self.stretch.period if self.stretch else None

    @property
    def cycles(self) -> float:
        """The mean number of cycles in a take, or that given to `repeat`; 0 without a rhythm."""
        return self.stretch.cycles if self.stretch else 0

    @property
    def is_compact(self) -> bool:
        """Whether only the mixture is kept."""
        return isinstance(self.memory, CompactMemory)

    @cached_property
    def mixture(self) -> Mixture:
        """The paper's model, for analysis."""
        return Mixture.of(self.memory.components, self._readout, self.duration)

    @property
    def events(self) -> dict[str, float]:
        """The second of each "grasp" and "release", then "grasp_2" and so on. `via` takes them."""
        return {event.name: event.time for event in events_of(self.memory)}

    @cached_property
    def moving(self) -> tuple[str, ...]:
        """The channels that really move, unlike a joint that idles or drifts."""
        return self.memory.moving_channels

    @property
    def paths(self) -> tuple[Array, ...]:
        return tuple(frozen(w.at(np.linspace(0, w.duration, _SKETCH))[0]) for w in self.ways)

    @property
    def noun(self) -> str:
        return "compact motion" if self.is_compact else "motion"

    @property
    def remarks(self) -> tuple[str, ...]:
        return remarks_on(self.memories)

    def summary(self) -> Summary:
        spread = self.spread(np.linspace(0, self.duration, _SKETCH))
        return summary_of(self.memories, self.paths[0], spread)

    @cached_property
    def _busy_until(self) -> float:
        return busy_until(self.memory)

    @cached_property
    def _reviewers(self) -> list[WayReviewer]:
        return [WayReviewer.of(way) for way in self.repertoire.ways]

    @cached_property
    def _readout(self) -> Readout:
        return Readout(self.memory.coordinates, self.memory.curve, self._branch)

    def _with(self, taught: Repertoire | Memory) -> Self:
        return type(self)(taught, self._branch, self.stages)

    def _repeated(self, cycles: float) -> Self:
        return type(self)(Repertoire.of(self.repertoire.ways[0].repeated(cycles)), self._branch)

    def _prepared(self, take: Trajectory) -> Prepared:
        check_take(take)
        return prepare(take, self.repertoire.coordinates, near=self.repertoire.reference)

    def _times(self, time: ArrayLike) -> Array:
        times = times_of(time)
        check_size(len(times), len(self.channels))
        return times

    def state(self) -> State:
        stages = [list(stage) for stage in self.stages]
        return stored(self.repertoire) | {"branch": self._branch.tolist(), "stages": stages}

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        repertoire = restored(state, Coordinates.from_state(channels, state["coordinates"]))
        stages = [Stage(*stage) for stage in state.get("stages", ())]
        return cls(repertoire, channels.posture(state["branch"], "the branch"), stages)

    @classmethod
    def from_version_1(cls, channels: Channels, state: State) -> Self:
        """Version 1 had one way, whose state was the motion's own."""
        way: State = state | {"members": []}
        return cls.from_state(channels, state | {"sub_means": [], "ways": [way]})

    def __repr__(self) -> str:
        return f"<Motion: {len(self.names)} channels, {self.duration:.3g} s, count {self.count}>"
