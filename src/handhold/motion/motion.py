"""A skill indexed by time, learned take by take (Cho and Jo, Fig. 1)."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from handhold.activity import Activity
from handhold.channels import Channels, Posture
from handhold.checks import MAX_MAGNITUDE, check_size, positive, times_of
from handhold.coordinates import Coordinates
from handhold.limits import Limits
from handhold.misfits import find_misfits
from handhold.motion.adaptation import adapted, wanted_postures
from handhold.motion.memory import Memory
from handhold.motion.mixture import Mixture
from handhold.motion.readout import Readout
from handhold.motion.review import reviewed
from handhold.motion.settings import Settings
from handhold.motion.warp import aligned, first_moments
from handhold.numerics import Array, Mask
from handhold.playback import play
from handhold.skill import Review, Skill, State, check_take, take_list
from handhold.takes import prepare
from handhold.trajectory import Trajectory


class Motion(Skill):
    """A gesture, a pour, a dance. Make one with `Motion.learn`."""

    kind = "motion"
    coordinates: Coordinates
    memory: Memory
    _branch: Array

    def __init__(self, coordinates: Coordinates, memory: Memory, branch: Array) -> None:
        """`branch` is a posture near the start, which tells how to spell its rotations."""
        vars(self).update(coordinates=coordinates, memory=memory, _branch=branch)
        vars(self).update(channels=coordinates.channels, count=memory.moments.count)

    @classmethod
    def learn(
        cls,
        takes: Trajectory | Iterable[Trajectory],
        *,
        progress: Callable[[], object] | None = None,
        **settings: Any,
    ) -> Self:
        """The motion that `takes` share: the same as teaching them one by one.

        `settings` are the paper's parameters (see `Settings`), and `progress` is called after
        each take.
        """
        chosen, motion = Settings(**settings), None
        for take in take_list(takes):
            motion = motion.teach(take) if motion else cls._first(take, chosen)
            if progress:
                progress()
        assert motion
        return motion

    @classmethod
    def _first(cls, take: Trajectory, settings: Settings) -> Self:
        coordinates = Coordinates.of(take)
        moments = first_moments(prepare(take, coordinates), settings.nodes)
        return cls(coordinates, Memory(moments, settings), take.positions[0].copy())

    def teach(self, take: Trajectory) -> Self:
        """This motion refined by one more take, which weighs 1 / `count` and is not kept."""
        check_take(take)
        moments = self.memory.moments
        prepared = prepare(take, self.coordinates, near=moments.mean)
        clock, points = aligned(prepared, moments)
        return self._with(self.memory.succeeded_by(moments.updated(clock, points)))

    def compact(self) -> Self:
        """This motion as the paper stores it: the mixture alone. It stays so when taught."""
        return self._with(self.memory.compacted())

    def review(self, take: Trajectory, threshold: float = 1.0) -> Review:
        """Whether `take` has this motion's shape and speed profile, and where it differs most.

        The score is 1 at the edge of what the takes so far make plausible.
        """
        check_take(take)
        threshold, moments = positive(threshold, "a threshold"), self.memory.moments
        prepared = prepare(take, self.coordinates, near=moments.mean)
        return reviewed(prepared, moments, self.coordinates, self.activity.scale, threshold)

    @classmethod
    def misfits(cls, takes: Iterable[Trajectory]) -> dict[int, Review]:
        """The takes that do not fit the others, or cannot be learned from, by index."""
        return find_misfits(take_list(takes), cls.learn)

    def adapt(
        self,
        start: Posture | None = None,
        goal: Posture | None = None,
        via: Mapping[float, Posture] | None = None,
    ) -> Self:
        """This motion, bent to a new start or goal, or through postures at given seconds.

        A posture is an array, or `{name: value}` for some channels. It bends most where the takes
        varied most, and never by more than is asked for.
        """
        times, postures = wanted_postures(self.coordinates, self.duration, start, goal, via)
        memory = adapted(self.memory, self._readout, self.activity.scale, times, postures)
        branch = np.where(np.isnan(postures[0]), self._branch, postures[0])
        return type(self)(self.coordinates, memory, branch)

    def trajectory(
        self, rate: float = 100.0, duration: float | None = None, limits: Limits | None = None
    ) -> Trajectory:
        """Samples 1 / `rate` apart, from rest to rest, with exact velocities and accelerations.

        `duration` plays it faster or slower. `limits` stretch time where they need to.
        """
        return play(
            self._readout, self.duration, self.channels, rate=rate, duration=duration, limits=limits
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
        times, moments = self._times(time), self.memory.moments
        covariance = self._readout.gaussians(moments.clock, moments.mean, moments.covariance)[1]
        variances = np.maximum(covariance.diagonal(axis1=1, axis2=2).T, 0)
        spread = np.sqrt([np.interp(times, moments.clock, column) for column in variances]).T
        return spread if np.ndim(time) else spread[0]

    @property
    def duration(self) -> float:
        """Seconds from rest to rest: the mean of the takes', without their idle ends."""
        return self.memory.moments.duration

    @property
    def is_compact(self) -> bool:
        """Whether only the mixture is kept."""
        return self.memory.is_compact

    @cached_property
    def mixture(self) -> Mixture:
        """The paper's model, for analysis."""
        return Mixture(self.memory.components, self._readout, self.duration)

    @cached_property
    def activity(self) -> Activity:
        """What each coordinate does along the mean."""
        return Activity.of(self.memory.moments.mean, self.coordinates)

    @property
    def travel(self) -> dict[str, float]:
        """How far each channel moves, as a share of the one that moves most."""
        shares = self.activity.shares()
        columns = self.coordinates.of_channel
        return {name: float(shares[[*columns(name)]].max()) for name in self.names}

    @cached_property
    def moving_coordinates(self) -> Mask:
        """Those that move far, or less far but alike in several takes."""
        moments, activity = self.memory.moments, self.activity
        error = np.sqrt(np.abs(moments.variance).mean(axis=0) / self.count)
        alike = (self.count >= 3) & (activity.high - activity.low > 6 * error)
        return activity.shares() > np.where(alike, 0.08, 0.15)

    @cached_property
    def moving(self) -> tuple[str, ...]:
        """The channels that really move, unlike a joint that idles or drifts."""
        moves, columns = self.moving_coordinates, self.coordinates.of_channel
        return tuple(name for name in self.names if moves[[*columns(name)]].any())

    @cached_property
    def _readout(self) -> Readout:
        return Readout(self.coordinates, self.memory.curve, self._branch)

    def _times(self, time: ArrayLike) -> Array:
        times = times_of(time)
        check_size(len(times), len(self.channels))
        return times

    def _with(self, memory: Memory) -> Self:
        return type(self)(self.coordinates, memory, self._branch)

    def state(self) -> State:
        own = {"coordinates": self.coordinates.state(), "branch": self._branch.tolist()}
        return own | self.memory.state()

    @classmethod
    def from_state(cls, channels: Channels, state: State) -> Self:
        coordinates = Coordinates.from_state(channels, state["coordinates"])
        branch = channels.posture(state["branch"], "the branch")
        return cls(coordinates, Memory.from_state(state, coordinates.size), branch)

    def __repr__(self) -> str:
        return f"<Motion: {len(self.names)} channels, {self.duration:.3g} s, count {self.count}>"
