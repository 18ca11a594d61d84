"""What a logger adds that no robot did: stairs, spikes and leaps. None may reach a robot."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from handhold.activity import Activity
from handhold.numerics import Array, Indices, Mask

# A leap is a step over this share of its coordinate's scale, and this many times those around it.
LARGE, SUDDEN = 0.05, 6.0
AROUND = 3  # Steps on either side.
LONGEST_SPIKE = 0.06  # s, unless it is a single row.
SLOWEST = 3.0  # s for a leap of the motion's whole size.
LONGEST_STAIR = 0.25  # s. A row that is repeated for longer is a hold.


def without_stairs(time: Array, points: Array) -> tuple[Array, Array]:
    """Without the rows that a logger repeats because it runs faster than the robot reports."""
    fresh = np.append(True, (points[1:] != points[:-1]).any(axis=1))
    if fresh.all():
        return time, points
    firsts = np.flatnonzero(fresh)
    lasts = np.append(firsts[1:], len(time)) - 1
    fresh[lasts[time[lasts] - time[firsts] > LONGEST_STAIR]] = fresh[-1] = True
    return time[fresh], points[fresh]


def may_leap(time: Array, activity: Activity) -> bool:
    """A quick test, which nearly every take fails. Rows that are far apart are key postures."""
    dense = time[-1] < LONGEST_STAIR * len(time)
    return bool(dense and (activity.columns.jolt > LARGE * activity.scale).any())


def without_spikes(time: Array, points: Array, activity: Activity) -> tuple[Array, Array]:
    """Without the rows at which a sensor leaps away and at once comes back, or has yet to start."""
    scaled = points / activity.scale
    rows = _leaps(_steps(scaled))[0]
    kept = np.ones(len(time), dtype=bool)
    for ahead in (1, 2, 3):
        away, back = rows[:-ahead], rows[ahead:]
        near = _distances(scaled, away, back + 1) < _distances(scaled, away, away + 1) / 4
        brief = (back - away == 1) | (time[back] - time[away] < LONGEST_SPIKE)
        for first, last in zip(away[near & brief], back[near & brief], strict=True):
            kept[first + 1 : last + 1] = False
    if len(rows):
        kept[: _false_start(points, activity)] = False
        kept[len(kept) - _false_start(points[::-1], activity) :] = False
    return (time[kept], points[kept]) if kept.sum() > 1 else (time, points)


def with_time_for_leaps(time: Array, points: Array, activity: Activity) -> Array:
    """`time`, stretched so that each leap is made at the pace around it, or at a brisk one."""
    steps, seconds = _steps(points / activity.scale, ~activity.snaps), np.diff(time)
    rows, around = _leaps(steps)
    if not len(rows):
        return time
    pace = np.maximum(around, np.delete(steps, rows).max(initial=0) / 2)
    needed = steps[rows] * np.median(seconds) / np.maximum(pace, 1e-12)
    seconds[rows] = np.maximum(seconds[rows], np.minimum(needed, SLOWEST * steps[rows]))
    return np.append(0, np.cumsum(seconds))


def _false_start(points: Array, activity: Activity) -> int:
    """How many rows to drop: zeros that several channels leap from, or one stray first row."""
    first = max(int(points.any(axis=1).argmax()), 1)
    several = np.count_nonzero(points[first]) > 1 and not points[first - 1].any()
    steps = _steps(
        points[first - 1 : first + AROUND + 1] / activity.scale, several | ~activity.snaps
    )
    return first if steps[0] > max(LARGE, SUDDEN * steps[1:].max(initial=0)) else 0


def _steps(scaled: Array, counted: Mask | bool = True) -> Array:
    return (np.abs(np.diff(scaled, axis=0)) * counted).max(axis=1)


def _distances(scaled: Array, rows: Indices, others: Indices) -> Array:
    return np.abs(scaled[rows] - scaled[others]).max(axis=1)


def _leaps(steps: Array) -> tuple[Indices, Array]:
    """The steps that are leaps, and for each the usual step around it.

    That is the third largest, since a spike is two leaps and a quick stroke is three steps.
    """
    rows = np.flatnonzero(steps > LARGE)
    if len(steps) <= 2 * AROUND:
        rows = rows[:0]
    windows = sliding_window_view(np.pad(steps, AROUND), 2 * AROUND + 1)
    around = np.sort(windows[rows], axis=1)[:, -3]
    sudden = steps[rows] > SUDDEN * around
    return rows[sudden], around[sudden]
