"""Takes of a rhythm with equally many laps, so that they can be aligned lap by lap."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple, Self

import numpy as np

from handhold.motion.rhythm.rhythm import counted
from handhold.motion.rhythm.stretch import Stretch
from handhold.numerics import Array
from handhold.numerics.sampling import interpolate
from handhold.takes.events import Event
from handhold.task.examples import Example


class Rhythm(NamedTuple):
    """The nodes between which all examples of a way go round, and how often."""

    first: int
    last: int
    laps: float
    cycles: int  # As a teacher counts them, with the parts that blend into the leads.

    @classmethod
    def of(cls, examples: Sequence[Example], time: Array) -> Self | None:
        """That of examples whose nodes are at the (K, N) times `time`, if all of them have one."""
        if not all(len(example.laps) for example in examples):
            return None
        pairs = list(zip(time, (example.laps.T for example in examples), strict=True))
        nodes = np.flatnonzero(np.all([(t[0] <= at) & (at <= t[-1]) for at, (t, _) in pairs], 0))
        nodes = nodes[(nodes > 0) & (nodes < time.shape[1] - 1)]
        phases = [np.interp(at[nodes], *laps) for at, laps in pairs]
        if not len(nodes) or (laps := float(np.ptp(np.mean(phases, axis=0)))) < 1:
            return None
        return cls(int(nodes[0]), int(nodes[-1]), laps, counted(usual_laps(examples)))

    def stretch(self, start: float, end: float) -> Stretch:
        """On a clock that has the first and the last node at these times."""
        return Stretch(start, end, (end - start) / self.laps, self.cycles)


def usual_laps(examples: Sequence[Example]) -> float:
    """The laps of the median take, or 0 unless most takes have a rhythm."""
    laps = [float(example.laps[-1, 1]) for example in examples if len(example.laps)]
    return median_low(laps) if 2 * len(laps) > len(examples) else 0.0


def with_laps(example: Example, wanted: float) -> Example:
    """The example with whole laps added or removed to come nearest to `wanted`, at an even tempo.

    Each new point is a blend of two that were a lap apart, so a drift is spread over all laps.
    """
    if not (wanted and len(example.laps)):
        return replace(example, laps=example.laps[:0]) if len(example.laps) else example
    times, phases = example.laps.T
    shown, period = phases[-1], (times[-1] - times[0]) / phases[-1]
    more = round(wanted - shown)
    new = np.linspace(0, shown + more, round(_nodes_in(example) * (shown + more) / shown))
    shift = more * np.clip((new - 0.5) / (new[-1] - 1), 0, 1)  # The ends stay where they are.
    fade, table = (shift % 1)[:, None], _table(example)

    def at(phase: Array) -> Array:
        phase = phase + (phase < 0) - (phase > shown)
        order, rows = np.argsort(phase), np.empty((len(phase), table.shape[1]))
        rows[order] = interpolate(
            example.time, table, np.interp(phase[order], phases, times), cubic=True
        )
        return rows

    middle = (1 - fade) * at(new - np.floor(shift)) + fade * at(new - np.floor(shift) - 1)
    clock = times[0] + period * (new + _lead(times / period, phases, new))
    before, after = example.time < times[0], example.time > times[-1]
    later = clock[-1] - times[-1]
    table = np.vstack([table[before], middle, table[after]])
    size = example.points.shape[1]
    return replace(
        example,
        time=np.concatenate([example.time[before], clock, example.time[after] + later]),
        points=table[:, :size],
        moves=table[:, size:].reshape(len(table), -1, 3),
        laps=np.column_stack([clock, new]),
        events=tuple(
            Event(name, *(each + later * (each > times[-1]) for each in moments))
            for name, *moments in example.events
        ),
    )


def _lead(periods: Array, phases: Array, new: Array) -> Array:
    """By how many periods the mean lap is ahead of an even pace at the `new` phases."""
    starts = np.arange(int(phases[-1]))[:, None]
    within = np.interp(starts + new % 1, phases, periods) - np.interp(starts, phases, periods)
    whole = np.interp(starts + 1, phases, periods) - np.interp(starts, phases, periods)
    return (within / whole).mean(axis=0) - new % 1


def _nodes_in(example: Example) -> int:
    return int(np.ptp(example.time.searchsorted(example.laps[[0, -1], 0]))) + 1


def _table(example: Example) -> Array:
    return np.hstack([example.points, example.moves.reshape(len(example.time), -1)])
