"""Mend what recorders commonly get wrong: repeated or swapped stamps, and short dropouts."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from handhold.errors import HandholdError, TakeError
from handhold.formats.clocks import EPOCH_SECONDS, usual_step
from handhold.formats.request import Request, option
from handhold.formats.roles import is_gripper
from handhold.numerics import Array, Indices, Mask

# Queues deliver a row this late at most, in seconds or in rows. Later, the clock was reset.
LATE_SECONDS, LATE_ROWS = 0.25, 10
# A channel's dropout is long when it passes both: seconds, and the channel's own usual steps.
LONG_SECONDS, LONG_STEPS = 0.5, 5
STILL_SHARE = 0.02  # Of its range: a channel that changes less across a gap rested in it.
COARSE_ROWS = 3  # With this many different rows to a stamp, the clock is coarser than the data.
WRAP_SHARE = 0.85  # Of a full turn: a step this large is an angle that wrapped.

Place = Callable[[int], str]


def in_order(
    time: Array, values: Array, place: Place, request: Request
) -> tuple[Indices | slice, Array]:
    """Which rows to keep, in the order of time, and their stamps."""
    rows = _stamped_rows(time, request)
    stamps = time[rows]
    if len(rows) < 2 or stamps.min() == stamps.max():
        raise TakeError(
            "Time never advances, and a take needs rows at two or more times. "
            f"Choose another clock with {option('time')}, or give {option('rate')}."
        )
    lateness = np.maximum.accumulate(stamps) - stamps
    if lateness.any():
        allowed = min(max(LATE_SECONDS, LATE_ROWS * usual_step(stamps)), np.ptp(stamps) / 2)
        for row in np.flatnonzero(lateness > allowed)[:1]:
            raise HandholdError(
                f"{place(rows[row])}: Time runs backwards by {lateness[row]:.6g} s. If another "
                "take starts here, split the file; if not, correct the stamp or sort the rows."
            )
        request.notify(f"Sorted rows whose stamps were out of order: {(lateness > 0).sum():,}.")
        rows = rows[np.argsort(stamps, kind="stable")]
        stamps = time[rows]
    if not np.diff(stamps).all():
        return rows, _without_repeats(stamps, values[rows], request)
    return slice(None) if len(rows) == len(time) and not lateness.any() else rows, stamps


def _stamped_rows(time: Array, request: Request) -> Indices:
    """The rows that have a stamp. Among dates, a stamp of 0 is one that was never set."""
    stamped = np.isfinite(time)
    if stamped.any() and time[stamped].max() > EPOCH_SECONDS[0]:
        stamped &= time != 0
    if not stamped.all():
        request.notify(f"Left out rows that have no time: {(~stamped).sum():,}.")
    return np.flatnonzero(stamped)


def _without_repeats(stamps: Array, values: Array, request: Request) -> Array:
    """Spread rows over the ticks of a coarse clock. Other repeats stay: a take keeps the last."""
    ticks, firsts = np.unique(stamps, return_index=True)
    changes = (np.abs(np.diff(values, axis=0)) > 0).any(axis=1)
    moving_ticks = np.unique(stamps[1:][changes])
    if changes.sum() < COARSE_ROWS * max(len(moving_ticks), 1) or len(ticks) < 3:
        request.notify(f"Merged rows that repeat a stamp: {len(stamps) - len(ticks):,}.")
        return stamps
    request.notify("The clock is coarser than the rows, so they were spread between its ticks.")
    # The first and last ticks are seen in part, so their rows go at the pace of the others.
    rows = np.arange(len(stamps))
    inner = np.clip(rows, firsts[1], firsts[-1])
    pace = (ticks[-1] - ticks[1]) / (firsts[-1] - firsts[1])
    return np.interp(inner, firsts, ticks) + (rows - inner) * pace


def filled(time: Array, values: Array, names: Sequence[str], place: Place) -> Array:
    """`values` with each NaN bridged by a straight line, or by the last value where it must be."""
    values = values.copy()
    for column in np.flatnonzero(np.isnan(values).any(axis=0)).tolist():
        missing = np.isnan(values[:, column])
        known = np.flatnonzero(~missing)
        stamps, samples = time[known], values[known, column]
        if not len(known) or not is_gripper(names[column]):
            _refuse_long_dropout(time, known, samples, names[column], place)
        before = np.maximum(np.searchsorted(known, np.flatnonzero(missing)) - 1, 0)
        held = np.append(_wraps(samples), True)
        if is_gripper(names[column]):  # Grippers are often published only when they change.
            held[:-1] |= np.diff(stamps) > LONG_SECONDS
        bridge = np.interp(time[missing], stamps, samples)
        values[missing, column] = np.where(held[before], samples[before], bridge)
    return values


def _wraps(samples: Array) -> Mask:
    """For each step, whether it is about a full turn, in radians or in degrees."""
    steps = np.abs(np.diff(samples))
    turns = steps / np.where(steps > math.tau, 360, math.tau)
    return (turns > WRAP_SHARE) & (turns <= 1)


def _refuse_long_dropout(
    time: Array, known: Indices, samples: Array, name: str, place: Place
) -> None:
    """Refuse a long dropout, unless the channel rested in it."""
    row, seconds = 0, time[-1] - time[0]
    if len(known):
        stamps = time[known]
        edges = np.concatenate([[-1], known, [len(time)]])
        gaps = np.diff(np.concatenate([time[:1], stamps, time[-1:]]))
        # Nothing is known beyond an end, so what counts there is whether it was moving nearby.
        nearby = np.interp([stamps[0] + LONG_SECONDS, stamps[-1] - LONG_SECONDS], stamps, samples)
        changes = np.abs(np.diff(np.concatenate([nearby[:1], samples, nearby[1:]])))
        long = (gaps > max(LONG_SECONDS, LONG_STEPS * usual_step(stamps))) & (np.diff(edges) > 1)
        faults = np.flatnonzero(long & (changes > STILL_SHARE * np.ptp(samples)))
        if not len(faults):
            return
        row, seconds = edges[faults[0]] + 1, gaps[faults[0]]
    raise TakeError(
        f"{place(row)}, column {name!r}: Values are missing for {seconds:.3g} s, a gap too long to "
        f"bridge. Record the take again, or leave the channel out with {option('channels')}."
    )
