"""Takes of a rhythm with the same laps from the same phase, so that they can be aligned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from handhold.motion.rhythm.rhythm import counted
from handhold.motion.rhythm.stretch import Stretch
from handhold.numerics import Array, Frozen, quaternions
from handhold.numerics.distances import arc_length
from handhold.numerics.sampling import interpolate
from handhold.takes.events import Event
from handhold.takes.laps import PHASES
from handhold.task.alignment import AlignedExamples
from handhold.task.examples import Example, size_of
from handhold.task.layout import Layout
from handhold.task.tolerances import PERHAPS, REACH, VISIT


class Rhythm(NamedTuple):
    """The nodes between which all examples of a way go round, and how often."""

    first: int
    last: int
    laps: float  # The periods that pass between them.
    cycles: int  # As a teacher counts them, with the parts that blend into the leads.

    @classmethod
    def of(cls, aligned: AlignedExamples) -> Self | None:
        """That of examples which all have one."""
        if not aligned.laps:
            return None
        phases, whole = aligned.phases[..., 0], aligned.laps[0][-1, 1]
        nodes = np.flatnonzero(((phases > 0) & (phases < phases[:, -1:])).all(axis=0))
        done, time = aligned.mean(phases[:, nodes]), aligned.mean(aligned.time[:, nodes])
        if not len(nodes) or not (count := int(np.ptp(done))):
            return None
        # The pace varies within a lap, so only whole laps give the period.
        period = (np.interp(done[0] + count, done, time) - time[0]) / count
        laps = float(np.ptp(time) / period)
        return cls(int(nodes[0]), int(nodes[-1]), laps, counted(whole))

    def stretch(self, start: float, end: float) -> Stretch:
        """On a clock that has the first and the last node at these times."""
        return Stretch(start, end, (end - start) / self.laps, self.cycles)


@dataclass(frozen=True, eq=False)
class Cycle(Frozen):
    """The laps of the median take."""

    laps: float
    part: int | None  # The object whose axes they turn with, or else the world's.
    shape: Array  # (PHASES, 3) the tool's mean lap about its centre, in those axes.

    @classmethod
    def of(cls, examples: Sequence[Example], layout: Layout) -> Self | None:
        """In the axes in which the takes' laps agree best. Most takes must have a rhythm."""
        shown = sorted((e for e in examples if len(e.laps)), key=lambda each: each.laps[-1, 1])
        if 2 * len(shown) <= len(examples):
            return None
        usual, laps = (len(shown) - 1) // 2, [_mean_lap(each, layout) for each in shown]
        apart = np.linalg.norm(shown[usual].scene[:, :3] - laps[usual].mean(axis=0), axis=1)
        cycles, costs = [], []
        for part in [*(i for i in apart.argsort().tolist() if layout.places[i].turn), None]:
            shapes = [_in_axes(*pair, part) for pair in zip(laps, shown, strict=True)]
            cycles.append(cls(float(shown[usual].laps[-1, 1]), part, shapes[usual]))
            costs.append(np.mean([cycles[-1]._misses(shape).min() for shape in shapes]))
        enough = (
            PERHAPS**2 * min(costs) + (math.pi / PHASES) ** 2 * cycles[0].shape.var(axis=0).sum()
        )
        return next(cycle for cycle, cost in zip(cycles, costs, strict=True) if cost <= enough)

    def example(self, example: Example, layout: Layout) -> Example:
        """A take with these laps at an even tempo, and its leads bent to meet them."""
        times, period = example.laps[:, 0], np.divide(*np.ptp(example.laps, axis=0))
        misses = self._misses(_in_axes(_mean_lap(example, layout), example, self.part))
        before, at, after = misses.take(misses.argmin() + np.arange(-1, 2), mode="wrap")
        shift = misses.argmin() + (before - after) / (2 * (before - 2 * at + after) or 1)
        start = (shift / PHASES + 0.5) % 1 - 0.5
        phases = np.linspace(0, self.laps, round(PHASES * self.laps))
        table = np.hstack([example.points, example.moves.reshape(len(example.time), -1)])
        middle = _resampled(example, table, start + phases)
        clock = times[0] + period * _periods(example, start + phases)

        tool, own = (
            layout.tool_poses(example.points)[:, :3],
            interpolate(example.time, table, times[[0, -1]]),
        )
        events = example.time.searchsorted([t for event in example.events for t in event[2:]])
        first, last = (
            example.time.searchsorted(times[0]),
            example.time.searchsorted(times[-1], "right"),
        )
        before = np.arange(first - 1, events[events < first].max(initial=0) - 1, -1)
        after = np.arange(last, events[events >= last].min(initial=len(table) - 1) + 1)
        is_free = not (events >= last).any()
        for rows, gap, free in (
            (before, middle[0] - own[0], False),
            (after, middle[-1] - own[1], is_free),
        ):
            table[rows] += np.outer(_fading(tool[rows], size_of(tool), free), gap)

        table, later = np.vstack([table[:first], middle, table[last:]]), clock[-1] - times[-1]
        size = example.points.shape[1]
        return replace(
            example,
            time=np.concatenate([example.time[:first], clock, example.time[last:] + later]),
            points=table[:, :size],
            moves=table[:, size:].reshape(len(table), -1, 3),
            laps=np.column_stack([clock, phases]),
            events=tuple(
                Event(name, *(each + later * (each > times[-1]) for each in moments))
                for name, *moments in example.events
            ),
        )

    def _misses(self, shape: Array) -> Array:
        """(PHASES,) the mean square distance of another lap, begun at each of its phases."""
        rows = (np.arange(PHASES)[:, None] + np.arange(PHASES)) % PHASES
        return np.square(shape[rows] - self.shape).sum(axis=2).mean(axis=1)


def _at_phases(example: Example, table: Array, phases: Array) -> Array:
    """The rows of a table at the example's nodes, at phases in any order."""
    order, rows = np.argsort(phases), np.empty((len(phases), table.shape[1]))
    times = np.interp(phases[order], example.laps[:, 1], example.laps[:, 0])
    rows[order] = interpolate(example.time, table, times, cubic=True)
    return rows


def _mean_lap(example: Example, layout: Layout) -> Array:
    phases = np.arange(int(example.laps[-1, 1]) * PHASES) / PHASES
    places = _at_phases(example, layout.tool_poses(example.points)[:, :3], phases)
    return places.reshape(-1, PHASES, 3).mean(axis=0)


def _in_axes(lap: Array, example: Example, part: int | None) -> Array:
    turn = quaternions.IDENTITY if part is None else example.scene[part, 3:]
    return (lap - lap.mean(axis=0)) @ quaternions.to_matrix(turn)


def _resampled(example: Example, table: Array, phases: Array) -> Array:
    """The rows at increasing phases, which may span more laps or fewer than were shown.

    Each is a blend of two that were a lap apart, so a drift is spread over all laps.
    """
    shown = example.laps[-1, 1]
    skipped = round(phases[-1] - shown) * np.interp(phases, [0.5, phases[-1] - 0.5], [0, 1])
    fade, later = (skipped % 1)[:, None], phases - np.floor(skipped)
    one, other = (_at_phases(example, table, p + (p < 0) - (p > shown)) for p in (later, later - 1))
    return (1 - fade) * one + fade * other


def _periods(example: Example, phases: Array) -> Array:
    """How many periods have passed at increasing phases, at the pace of the example's mean lap."""
    times, shown = example.laps.T
    grid = np.linspace(0, 1, PHASES + 1)
    lap = np.interp(np.arange(int(shown[-1]))[:, None] + grid, shown, times).mean(axis=0)
    periods = np.floor(phases) + np.interp(phases % 1, grid, (lap - lap[0]) / np.ptp(lap))
    return periods - periods[0]


def _fading(lead: Array, size: float, is_free: bool) -> Array:
    """(n,) from 1 to 0 along a lead's (n, 3) places. A mere retreat stays at 1."""
    gone = np.maximum(arc_length(lead), 1e-12) if len(lead) else np.zeros(1)
    if is_free and gone[-1] < REACH * size:
        return np.ones(len(lead))
    return np.interp(gone[: len(lead)], [min(VISIT * size, gone[-1] / 2), gone[-1]], [1, 0])
