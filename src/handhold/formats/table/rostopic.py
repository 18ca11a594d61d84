"""`rostopic echo -p` of a JointState, alone or nested: the joints' names stand in each row."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from handhold.checks import check_size
from handhold.errors import HandholdError, listing
from handhold.formats.request import Request, option
from handhold.formats.roles import is_command
from handhold.formats.ros import JointRows, message_time
from handhold.formats.table.cells import NUMBER, CellReader
from handhold.formats.table.rows import Rows
from handhold.trajectory import Trajectory

_FIRST_NAME = re.compile(r"(field\..*?)(?:name|joint_names)0")


def joint_columns(headings: Sequence[str], request: Request) -> tuple[int, int] | None:
    """Where the names and the positions start, unless the caller asks for other columns."""
    if "field." in f"{request.channels} {request.time}".lower():
        return None
    headings = [heading.lower() for heading in headings]
    starts = {}
    for index, heading in enumerate(headings):
        if found := _FIRST_NAME.fullmatch(heading):
            for field in ("position0", "actual.positions0"):
                if found[1] + field in headings:
                    starts[found[1]] = (index, headings.index(found[1] + field))
    fields = [field for field in starts if (request.topic or "").lower() in field] or list(starts)
    fields = [field for field in fields if not is_command(field)] or fields
    if len(fields) > 1:
        raise HandholdError(
            f"The message has joints in {listing(fields)} Choose with {option('topic')}."
        )
    return starts[fields[0]] if fields else None


def read_joints(rows: Rows, first_name: int, first_position: int, request: Request) -> Trajectory:
    """The take. The header is that of the first message: others may have more joints, or fewer."""
    check_size(rows.lines - 1, 1)
    headings = [heading.lower() for heading in rows.headings]
    stem = headings[first_name].removesuffix("0")
    usual = sum(heading.rstrip("0123456789") == stem for heading in headings)
    stamp = [index for index in range(first_name) if headings[index].endswith("header.stamp")]
    clock_columns = [0, *(stamp[-1:] or [0])]
    joints, clocks, reader = JointRows(), [], CellReader(rows.mark, ())
    for row, (line, cells) in enumerate(rows):
        names = tuple(takewhile(lambda cell: not NUMBER.fullmatch(cell), cells[first_name:]))
        start = first_position + len(names) - usual
        if len(cells) < max(first_name, start + len(names)):
            raise HandholdError(f"Line {line} lacks positions for its joints. Remove the line.")
        columns = [*clock_columns, *range(start, start + len(names))]
        values = rows.read_cells(line, cells, columns, reader)
        clocks.append(values[:2])
        if names:
            numbers, positions = joints.group(names)
            numbers.append(row)
            positions.fromlist(values[2:])
    arrivals, stamps = np.reshape(clocks, (-1, 2)).T
    others = [
        h for h in rows.headings[1:] if not re.search(r"header\.|names?\d|position\d", h, re.I)
    ]
    if others:
        request.notify(f"Left out {listing(others, 8)}. Choose with {option('channels')}.")
    time = message_time(arrivals, stamps, request)
    return joints.recording(time, rows.place).chosen_take(request)
