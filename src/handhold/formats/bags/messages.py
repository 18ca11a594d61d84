"""The messages of the chosen topics. Those of others, such as images, are never decoded."""

import struct
from array import array
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from rosbags import rosbag1, rosbag2

from handhold.formats.bags.topics import Source
from handhold.numerics import Array

# In ROS 1 and ROS 2 alike, a JointState has four bytes, its stamp, and then its frame and names.
_STAMP = struct.Struct("<4xII")
MOST_LAYOUTS = 8  # One for each node that publishes on the topic.


class _Layout(NamedTuple):
    """Where the positions lie in every JointState that has these bytes between stamp and them."""

    lead: bytes
    names: list[str]
    start: int
    stop: int


class Messages:
    """Iterates over the wanted part of each message, and notes its arrival and its stamp."""

    def __init__(self, bag: rosbag1.Reader | rosbag2.Reader, source: Source) -> None:
        self._bag, self._source = bag, source
        self._ros1 = isinstance(bag, rosbag1.Reader)
        self._decode = source.types.deserialize_ros1 if self._ros1 else source.types.deserialize_cdr
        self._clocks = array("d")
        self.frames: set[str] = set()

    def __iter__(self) -> Iterator[Any]:
        for connection, arrival, data in self._bag.messages(self._source.connections):
            yield self._part(data, connection.msgtype, arrival)

    def joint_states(self) -> Iterator[tuple[list[str], bytes]]:
        """Each JointState's names, and its positions as the bytes of 64-bit floats.

        Decoding is mostly of names, which seldom change: so it is done once for each layout.
        """
        layouts: list[_Layout] = []
        for connection, arrival, data in self._bag.messages(self._source.connections):
            for lead, names, start, stop in layouts:
                if data[_STAMP.size : start] == lead and len(data) > stop:
                    seconds, nanoseconds = _STAMP.unpack_from(data)
                    self._clocks.fromlist([arrival, seconds * 1e9 + nanoseconds])
                    yield names, data[start:stop]
                    break
            else:
                state = self._part(data, connection.msgtype, arrival)
                positions = as_bytes(state.position)
                if len(layouts) < MOST_LAYOUTS and not self._source.fields:
                    start = self._positions_start(state)
                    stop = start + len(positions)
                    if any(positions) and data[start:stop] == positions:  # Zeros prove nothing.
                        lead = bytes(data[_STAMP.size : start])
                        layouts.append(_Layout(lead, state.name, start, stop))
                yield state.name, positions

    def clocks(self) -> tuple[Array, Array]:
        """The arrival and the stamp of each message seen so far, in nanoseconds."""
        arrivals, stamps = np.reshape(self._clocks, (-1, 2)).T
        return arrivals, stamps

    def _part(self, data: bytes, kind: str, arrival: int) -> Any:
        message = self._decode(data, kind)
        part = reduce(getattr, self._source.fields, message)
        stamp = 0.0
        if header := getattr(message, "header", None) or getattr(part, "header", None):
            stamp = header.stamp.sec * 1e9 + header.stamp.nanosec
            self.frames.add(header.frame_id)
        self._clocks.fromlist([arrival, stamp])
        return part

    def _positions_start(self, state: Any) -> int:
        """Texts and lists start with four bytes of length. CDR ends a text with 0, and aligns."""
        lengths = [len(text.encode()) for text in (state.header.frame_id, *state.name)]
        if not self._ros1:
            lengths = [length // 4 * 4 + 4 for length in lengths]
        start = _STAMP.size + sum(lengths) + 4 * (len(lengths) + 2)
        return start if self._ros1 else start + (4 - start) % 8


def as_bytes(values: Array) -> bytes:
    """Floats in this machine's byte order, whichever the bag has."""
    return values.astype(np.float64, copy=False).tobytes()
