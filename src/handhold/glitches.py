"""Leaps from one row to the next that no robot made, and that none may be asked to make."""

import numpy as np

from handhold.activity import Activity
from handhold.numerics import Array, Indices

# A leap is a step over this share of its coordinate's scale, and this many times a brisk step.
LARGE, SUDDEN = 0.05, 6.0
BRISK = 0.9  # The quantile of the steps that counts as brisk.
LONGEST_SPIKE = 0.06  # s, unless it is a single row.


def may_leap(activity: Activity) -> bool:
    """A quick test, which nearly every take fails."""
    return bool((activity.jolt > LARGE * activity.scale).any())


def without_spikes(time: Array, points: Array, activity: Activity) -> tuple[Array, Array]:
    """Without the rows at which a sensor leaps away and at once comes back."""
    scaled = points / activity.scale
    rows = _leaps(_steps(scaled))
    kept = np.ones(len(time), dtype=bool)
    for ahead in (1, 2, 3):
        away, back = rows[:-ahead], rows[ahead:]
        near = _distances(scaled, away, back + 1) < _distances(scaled, away, away + 1) / 4
        brief = (back - away == 1) | (time[back] - time[away] < LONGEST_SPIKE)
        for first, last in zip(away[near & brief], back[near & brief], strict=True):
            kept[first + 1 : last + 1] = False
    rows = _leaps(_arm_steps(points, activity))
    kept[0], kept[-1] = 0 not in rows, len(time) - 2 not in rows  # Recorders often start on zeros.
    return time[kept] - time[kept][0], points[kept]


def with_time_for_leaps(time: Array, points: Array, activity: Activity) -> Array:
    """`time`, stretched so that each leap is made at a brisk pace."""
    steps = _arm_steps(points, activity)
    rows, seconds = _leaps(steps), np.diff(time)
    if not len(rows):
        return time
    needed = steps[rows] / np.quantile(steps[steps > 0], BRISK) * np.median(seconds)
    seconds[rows] = np.maximum(seconds[rows], np.minimum(needed, time[-1] / 2))
    return np.append(0, np.cumsum(seconds))


def _steps(scaled: Array) -> Array:
    return np.abs(np.diff(scaled, axis=0)).max(axis=1, initial=0)


def _arm_steps(points: Array, activity: Activity) -> Array:
    """The steps of all but grippers and switches, which may snap."""
    return _steps((points / activity.scale)[:, ~(activity.gripper | activity.binary)])


def _distances(scaled: Array, rows: Indices, others: Indices) -> Array:
    return np.abs(scaled[rows] - scaled[others]).max(axis=1)


def _leaps(steps: Array) -> Indices:
    """The steps that are leaps. Repeated rows do not count towards what is brisk."""
    brisk = np.quantile(steps[steps > 0], BRISK, method="lower") if steps.any() else np.inf
    return np.flatnonzero(steps > max(LARGE, SUDDEN * brisk))
