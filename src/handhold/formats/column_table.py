"""From columns of numbers to takes: which is the clock, and which are the channels."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain

import numpy as np

from handhold.errors import Fix, HandholdError, Option, listing
from handhold.formats.channel_choice import default_choice, is_bookkeeping, is_clock, object_columns
from handhold.formats.clocks import STATED_PER_SECOND, TimeColumn, epoch_unit, seconds
from handhold.formats.headers import fraction_column, parse_heading
from handhold.formats.known_loggers import Header, interpret
from handhold.formats.recording import Recording
from handhold.formats.repair.interleaving import refuse_long_table
from handhold.formats.request import Request
from handhold.formats.ros import message_time
from handhold.formats.rotations.matrices import without_six_d
from handhold.formats.unnamed.bookkeeping import without_bookkeeping
from handhold.formats.unnamed.columns import is_transposed, numbered_runs
from handhold.formats.unnamed.headings import headings_for
from handhold.formats.unnamed.joined_takes import split_takes
from handhold.formats.unnamed.poses import with_rotations
from handhold.formats.unnamed.velocities import without_rates
from handhold.numerics import Array
from handhold.values.channels import Channels
from handhold.values.checks import check_size
from handhold.values.names import matches
from handhold.values.roles import words
from handhold.values.trajectory import Trajectory

_MAIN_CLOCK = re.compile(r"(t|time|timestamp|time stamp)( \w*s)?")
_INTERVAL = re.compile(r"\b(dt|delta|diff|duration|period|execution|cycle|loop|step)\b")
_LABEL = re.compile(r"(.* )?(joint|motor|servo|axis|marker|body|name|id)( (index|number|no))?")
_TAKE = re.compile(r"(episode|demo\w*|take|trial|traj\w*(?= ))( (id|idx|index|number|no|name))?")


@dataclass(frozen=True)
class ColumnTable:
    """Columns in a file. Only those that are needed get loaded."""

    headings: Sequence[str]  # All empty where the file has none.
    load: Callable[[Sequence[int]], Array]  # These columns, side by side.
    place: Callable[[int], str] = "Row {}".format
    texts: Collection[int] = ()  # The columns that hold words,
    dates: Collection[int] = ()  # and those that hold times of day, which load as seconds.
    rate: float | None = None  # Rows a second, if the file states that,
    preferred: Sequence[int] = ()  # the channels to learn, if its layout settles them,
    roles: Mapping[str, str] = field(default_factory=dict)  # and roles that it implies.
    cells: Callable[[int], Sequence[str]] = lambda _: ()  # Those of a column of words.
    in_arrays: bool = False  # Arrays often hold takes end to end, whereas a log's clock was reset.

    @classmethod
    def of(cls, values: Array, headings: Sequence[str] | None = None) -> "ColumnTable":
        """A table of an (n, d) array."""

        def load(columns: Sequence[int]) -> Array:
            check_size(len(values), min(len(columns) - 1, len(values)))
            is_whole = list(columns) == list(range(values.shape[1]))
            return np.asarray(values if is_whole else values[:, columns], dtype=np.float64)

        return cls(headings or [""] * values.shape[1], load)

    def takes(self, request: Request) -> list[Trajectory]:
        """One take, or several where a column numbers them or they were joined end to end."""
        if not any(self.headings):
            return self._headed(request).takes(replace(request, time=None))
        header = interpret([parse_heading(heading) for heading in self.headings], request)
        header = header._replace(preferred=header.preferred or self.preferred)
        names = [column.name for column in header.columns]
        clocks = self._clocks(header, request)
        channels, left_out = self._channels(header, clocks, request)
        check_size(0, len(channels))
        others = [index for index in self._numeric() if index not in channels]
        numbering = [i for i in others if _TAKE.fullmatch(words(names[i]))][:1]
        posed = object_columns([names[i] for i in others], goals=True) if left_out else []
        objects = [index for index in others if names[index] in posed]
        parts = numbering, clocks, channels, objects
        table = self.load(list(chain(*parts)))
        numbers, stamps, values, poses = np.hsplit(table, list(accumulate(map(len, parts[:-1]))))
        for index in (i for i in self.texts if not numbering and _TAKE.fullmatch(words(names[i]))):
            numbers = numbered_runs(self.cells(index))[:, None]
        kept = channels_of(header, channels)
        kept, values, rotations = without_six_d(kept, values, request.rotations, self.place)
        request = replace(request, rotations=rotations)
        stated = {c.name: c.declared[5:] for c in header.columns if c.declared[:5] == "role "}
        recording = replace(
            Recording(np.empty(0), values, kept, self.place),
            left_out=[names[index] for index in others],
            sparse=header.sparse,
            conventional_units=header.conventional_units,
            roles={**self.roles, **stated},
        )
        labels = (n for i, n in enumerate(names) if i in self.texts or _LABEL.fullmatch(words(n)))
        if label := next(labels, None):
            refuse_long_table(recording.values, label)
        found = self._joined(header, clocks, stamps)
        if request.channels is None and not header.preferred:
            recording, more = without_bookkeeping(recording, request)
            found += more if request.time is None else []
        if left_out:
            request.notify(
                f"Left out {listing(left_out, 8)}.", Fix("Choose with", Option("channels"))
            )
        if not found and others and len(table) and not (request.rate or self.rate):
            with suppress(HandholdError):  # Unix time is a clock, whatever it is called.
                rest = dict(zip((names[i] for i in others), self.load(others).T, strict=True))
                found = [TimeColumn(n, c, unit) for n, c in rest.items() if (unit := epoch_unit(c))]
                found += [
                    TimeColumn(n, np.nancumsum(c), None) for n, c in rest.items() if n == "dt"
                ]
        timing = request if found or request.rate is not None else replace(request, rate=self.rate)
        recording = replace(recording, time=_time(found, len(table), timing))
        if request.rotations is None and not header.columns[channels[0]].declared:
            if request.channels is None:
                recording = without_rates(recording, bool(found), request)
            recording = with_rotations(recording, request)
        if things := _without_commands([names[index] for index in objects], poses):
            seen = channels_of(header, [objects[column] for column in things])
            recording = replace(recording, objects=(seen, poses[:, things]))
        return split_takes(recording, numbers, bool(found), self.in_arrays, request)

    def _numeric(self) -> list[int]:
        return [index for index in range(len(self.headings)) if index not in self.texts]

    def _headed(self, request: Request) -> "ColumnTable":
        """The same numbers with a row for each sample, and with headings."""
        numeric = self._numeric()
        if not numeric:
            raise HandholdError("No column holds numbers throughout. Check the separators.")
        table = self.load(numeric)
        sheet, positions = self, [str(index) for index in numeric]
        if is_transposed(table.shape, lambda: table):
            request.notify("Read each row as a channel, and each column as a sample.")
            table, sheet = table.T, replace(self, place="Column {}".format)
            positions = [str(index) for index in range(table.shape[1])]
        if table.shape[1] == 4 and not len(table) % 4 and (table[3::4] == (0, 0, 0, 1)).all():
            table = table.reshape(-1, 16) if table[::4, :3].any() else table  # Pose matrices.
        clock = None
        if request.time is not None:  # A column is known by its position, or as q0, q1, ...
            clock = matches(str(request.time).lower().removeprefix("q"), positions, "column")[0]
        dates = [numeric.index(column) for column in self.dates]
        headings = headings_for(table, dates, clock, self.rate, request)
        load = ColumnTable.of(table).load
        return replace(sheet, headings=headings, load=load, texts=(), dates=dates)

    def _clocks(self, header: Header, request: Request) -> list[int]:
        """The columns that may give the time, the likeliest first."""
        names = [column.name for column in header.columns]
        if request.time is not None:
            is_heading = request.time in self.headings
            index = matches(request.time, self.headings if is_heading else names, "column")[0]
            return [index, *fraction_column(header.columns, index)]
        clocks = [
            index
            for index in self._numeric()
            if not header.columns[index].declared
            and (is_clock(names[index]) or header.columns[index].time_unit or index in self.dates)
            and not _INTERVAL.search(words(names[index]))
        ]
        return sorted(clocks, key=lambda index: not _MAIN_CLOCK.fullmatch(words(names[index])))

    def _joined(self, header: Header, indices: Sequence[int], table: Array) -> list[TimeColumn]:
        """The clocks in these columns, with whole seconds and their fractions added up."""
        columns = [header.columns[index] for index in indices]
        units = ["s" if i in self.dates else header.columns[i].time_unit for i in indices]
        clocks, parts = {}, []
        for column, (name, *_) in enumerate(columns):
            stamps = table[:, column]
            for row in np.flatnonzero(np.isinf(stamps))[:1]:
                raise HandholdError(
                    f"{self.place(row)}, column {name!r}: The time is infinite. "
                    "Correct it, or remove the row."
                )
            unit = units[column]
            for part in fraction_column(columns, column):
                fraction = table[:, part] / STATED_PER_SECOND[units[part] or "ns"]
                if not ((stamps % 1 > 0) | (fraction > 1)).any():  # Else each is a whole clock.
                    stamps, unit = stamps + fraction, "s"
                    parts.append(part)
            clocks[column] = TimeColumn(name, stamps, unit)
        return [clock for column, clock in clocks.items() if column not in parts]

    def _channels(
        self, header: Header, clocks: Sequence[int], request: Request
    ) -> tuple[list[int], list[str]]:
        """The columns to learn, and the names of those left out that are worth a notice."""
        names = [column.name for column in header.columns]
        if request.channels is not None:
            try:
                chosen = request.chosen(self.headings)
            except HandholdError:
                chosen = request.chosen(names)
            return [index for index in chosen if index not in clocks] or chosen, []
        offered = [index for index in self._numeric() if index not in clocks]
        positions = [index for index in offered if header.columns[index].is_position]
        forces = frozenset(column.name for column in header.columns if column.unit in ("N", "Nm"))
        kept = [index for index in header.preferred if index in offered]
        if not header.preferred:
            usual = default_choice(tuple(names[index] for index in positions), forces)
            kept = [positions[index] for index in usual]
        parts = request.declared(names)
        kept += [i for i in offered if i not in kept and names[i] in parts]
        if not kept:
            raise HandholdError(
                f"No column holds positions, going by {listing(filter(None, names))}.",
                Fix("Name the ones to learn with", Option("channels")),
            )
        return kept, [n for i, n in enumerate(names) if i not in kept and not is_bookkeeping(n)]


def _without_commands(names: Sequence[str], poses: Array) -> list[int]:
    """The columns of objects. A goal that stays put is one, and a goal that moves is a command."""
    plain = object_columns(names)
    goals = poses[:, [name not in plain for name in names]]
    goals = goals[np.isfinite(goals).all(axis=1)]
    if len(goals) > 2:
        low, high = np.quantile(goals, [0.1, 0.9], axis=0)
        if (high - low <= 10 * np.median(np.abs(np.diff(goals, 2, axis=0)), axis=0)).all():
            return list(range(len(names)))
    return [column for column, name in enumerate(names) if name in plain]


def channels_of(header: Header, indices: Sequence[int]) -> Channels:
    """These columns as channels, with the rotations that are whole among them."""
    columns = [header.columns[index] for index in indices]
    names = [column.name for column in columns]
    rotations = [rotation for rotation in header.rotations if set(rotation.names) <= set(names)]
    return Channels.of(names, [column.unit for column in columns], rotations)


def _time(clocks: Sequence[TimeColumn], rows: int, request: Request) -> Array:
    """Seconds. `rostopic echo -p` has the two clocks of a bag, which are read as they are there."""
    stamps = {clock.name.lower(): clock.stamps for clock in clocks}
    if {"%time", "field.header.stamp"} <= set(stamps):
        return message_time(stamps["%time"], stamps["field.header.stamp"], request)
    return seconds(clocks, rows, request)
