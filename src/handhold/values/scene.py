"""Where the objects are: each one's poses, when they were seen, and which were not."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from handhold.errors import HandholdError, listing, unknown
from handhold.numerics import Array, Mask, frozen
from handhold.values.channels import Channels, OnChannels, UnitsLike
from handhold.values.checks import check_size, distinct_rows, in_seconds, number, numbers, times_of
from handhold.values.poses import Pose, find_poses
from handhold.values.rotations import RotationsLike
from handhold.values.units import si_unit

SETTLING = 1.5  # s: twice what a tracker needs to find an object, or an object to settle.


class Scene(OnChannels, Mapping[str, Array]):
    """The poses of objects at one instant, or through a take.

    As a mapping, it gives the pose in which each object that was seen rested at the start.

    Args:
        time: One time, or (n,) seconds in order.
        poses: (d,) or (n, d) values, with NaN where an object was not seen.
        names: One for each channel, such as "cube.x", or ready `Channels`.
        units, rotations: As for a `Trajectory`.
    """

    time: Array  # (n,)
    poses: Array  # (n, d)

    def __init__(
        self,
        time: ArrayLike,
        poses: ArrayLike,
        names: Iterable[str] | Channels,
        *,
        units: UnitsLike | None = None,
        rotations: RotationsLike | None = None,
    ) -> None:
        channels = names if isinstance(names, Channels) else Channels.of(names, units, rotations)
        clock = times_of(in_seconds(time))
        table = np.atleast_2d(numbers(poses, "poses", missing=True))
        if table.shape != (len(clock), len(channels)) or not len(clock):
            raise HandholdError(
                f"Expected poses of shape ({max(len(clock), 1)}, {len(channels)}), with a row for "
                f"each time and a column for each of {listing(channels.names)}; got {table.shape}."
            )
        check_size(*table.shape)
        for pose in find_poses(channels):
            _forget_partial(table, pose, channels)
        rows = distinct_rows(clock) if np.ptp(clock) else slice(-1, None)
        self.__setstate__({"time": clock[rows], "poses": table[rows], "channels": channels})

    @property
    def objects(self) -> tuple[str, ...]:
        """The names of all objects, seen or not."""
        return tuple(self._poses)

    @property
    def unseen(self) -> tuple[str, ...]:
        """The objects that were never seen."""
        return tuple(name for name in self._poses if not self.seen(name).any())

    def seen(self, name: str) -> Mask:
        """(n,) whether an object was seen at each of `time`."""
        return ~np.isnan(self.poses[:, self._columns(name)[0]])

    def track(self, name: str) -> Array:
        """(n, k) an object's poses in the order of its channels, with NaN where it was not seen."""
        return self.poses[:, self._columns(name)]

    def channels_of(self, name: str) -> Channels:
        """What an object's pose is made of."""
        return self.channels.select(self.names[column] for column in self._columns(name))

    def at(self, time: float) -> "Scene":
        """The scene at one instant: the last row by then, or else the first."""
        row = self._row_by(number(time, "the time"))
        return Scene(self.time[row], self.poses[row], self.channels)

    def between(self, start: float, end: float) -> "Scene":
        """The rows that cover these seconds, on the same clock."""
        first = self._row_by(start)
        rows = slice(first, max(int(self.time.searchsorted(end)), first) + 1)
        return Scene(self.time[rows], self.poses[rows], self.channels)

    def matched_to(self, channels: Channels) -> "Scene":
        """Some of the channels, in the order and units of `channels`."""
        columns, factors = self.channels.columns_for(channels)
        return Scene(self.time, self.poses[:, columns] * factors, channels)

    def in_si(self, length: str | None = None) -> "Scene":
        """The scene in radians and metres, where positions of unknown unit are in `length`."""
        pairs = zip(self.units, self.roles, strict=True)
        units = tuple(unit or (length if role == "position" else None) for unit, role in pairs)
        known = replace(self.channels, units=units)
        channels = replace(known, units=tuple(unit and si_unit(unit) for unit in units))
        return Scene(self.time, self.poses * known.factors_to_si(), channels)

    def joined(self, other: "Scene") -> "Scene":
        """The objects of both, at the times of both."""
        time, width = np.union1d(self.time, other.time), len(self.channels)
        table = np.full((len(time), width + len(other.channels)), np.nan)
        table[time.searchsorted(self.time), :width] = self.poses
        table[time.searchsorted(other.time), width:] = other.poses
        return Scene(time, table, self.channels.joined(other.channels))

    def filled(self, time: Array) -> Array:
        """(m, d) values at (m,) times, with NaN only for what was never seen.

        Between two sightings a position goes along a straight line. All else keeps its last value,
        since a line between two angles or quaternions may go the long way round.
        """
        table = np.full((len(time), len(self.channels)), np.nan)
        for column, (values, role) in enumerate(zip(self.poses.T, self.roles, strict=True)):
            known = ~np.isnan(values)
            stamps, samples = self.time[known], values[known]
            if len(stamps) and role == "position":
                table[:, column] = np.interp(time, stamps, samples)
            elif len(stamps):
                table[:, column] = samples[stamps[1:].searchsorted(time, side="right")]
        return table

    def __getitem__(self, name: str) -> Array:
        if name not in self._poses or not self.seen(name).any():
            raise KeyError(name)
        channels = self.channels_of(name)
        time, track = sightings(self.time, self.track(name), channels)
        early = min(max(len(time) // 6, 1), time.searchsorted(time[0] + SETTLING))
        return frozen(resting_pose(track[:early], channels))

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._poses if self.seen(name).any())

    def __len__(self) -> int:
        return len(self._poses) - len(self.unseen)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Scene)
            and self.channels == other.channels
            and np.array_equal(self.time, other.time)
            and np.array_equal(self.poses, other.poses, equal_nan=True)
        )

    def __hash__(self) -> int:
        return hash((self.channels, len(self.time)))

    def __repr__(self) -> str:
        objects = [name + " (not seen)" * (name in self.unseen) for name in self._poses]
        when = f"from {self.time[0]:.3g} s to" if len(self.time) > 1 else "at"
        return f"<Scene: {listing(objects) or 'no objects'} {when} {self.time[-1]:.3g} s>"

    @cached_property
    def _poses(self) -> dict[str, Pose]:
        return {pose.name: pose for pose in find_poses(self.channels)}

    def _row_by(self, time: float) -> int:
        return max(int(self.time.searchsorted(time, side="right")) - 1, 0)

    def _columns(self, name: str) -> list[int]:
        if name not in self._poses:
            raise unknown("object", name, self._poses)
        return sorted(map(self.names.index, self._poses[name].names))


def _forget_partial(table: Array, pose: Pose, channels: Channels) -> None:
    """Make NaN each row of a pose that lacks a part, or has the zero quaternion of a lost body."""
    columns = np.array([channels.index(name) for name in pose.names])
    lost = np.isnan(table[:, columns]).any(axis=1)
    if pose.rotation and not pose.rotation.angles:
        lost |= ~table[:, columns[len(pose.position) :]].any(axis=1)
    table[np.flatnonzero(lost)[:, None], columns] = np.nan


def sightings(time: Array, track: Array, channels: Channels) -> tuple[Array, Array]:
    """The times and rows of an object's (n, k) track at which it was seen.

    Some trackers give the origin for an object that they have lost. One that is really there gets
    to it or leaves it by steps like its others.
    """
    seen, places = ~np.isnan(track[:, 0]), track[:, channels.having("position")]
    if (zero := ~places.any(axis=1)).any() and len(others := places[seen & ~zero]) > 1:
        longest = np.linalg.norm(np.diff(others, axis=0), axis=1).max()
        seen &= ~zero | (np.linalg.norm(others, axis=1).min() <= 2 * longest)
    return time[seen], track[seen]


def resting_pose(track: Array, channels: Channels) -> Array:
    """The mean of those of (n, k) poses that agree with their median, or the first if few do."""
    if (track == track[0]).all():
        return track[0].copy()
    track, turning = track.copy(), ~channels.having("position")
    if is_quaternion := any(not rotation.angles for rotation in channels.rotations):
        largest = np.flatnonzero(turning)[np.abs(track[:, turning]).sum(axis=0).argmax()]
        track[np.ix_(track[:, largest] * track[0, largest] < 0, turning)] *= -1
    central = track[np.abs(track - np.median(track, axis=0)).sum(axis=1).argmin()]
    jitter = np.sort(np.abs(np.diff(track, 2, axis=0)), axis=0)
    noise = jitter[len(jitter) // 2] if len(jitter) > 4 else 0  # A step makes two of them large.
    agree = (np.abs(track - central) <= 3 * noise + np.ptp(track, axis=0) / 20).all(axis=1)
    if 3 * agree.sum() < len(track):  # It is on the move.
        return track[0]
    # Angles may wrap, so they are those of the most central row.
    return np.where(turning & (not is_quaternion), central, track[agree].mean(axis=0))
