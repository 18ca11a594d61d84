"""The way down to an object that lies beyond the table and lower, and up from a low start.

Nobody knows where the table's edge is. So the job is planned as if that object were on the table,
and the tool goes straight down where its last approach begins, and straight up after its retreat.
From a much lower start, it goes straight up to the table's height before anything else.
"""

import math
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from handhold.numerics import Array, Indices, Mask
from handhold.numerics.sampling import smoothstep
from handhold.numerics.spline import PEAK_ACCELERATION, PEAK_SPEED
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.tolerances import MOVED, VISIT, WINDOW
from handhold.task.way import Way
from handhold.values.units import conversion

BRIEFEST = 0.1  # Of the job's duration: the least time for a way down or up.


class Tabletop(NamedTuple):
    """The table in one scene. By default there is none."""

    height: float = -np.inf  # The tool's least over it.
    drops: tuple[float, ...] = ()  # How much lower each object is, if any lies beyond and lower.
    covers: Callable[[Array], Mask] | None = None  # Which of (n, 3) places surely lie over it.
    rise: float = 0.0  # From the start up to `height`, if that is much lower.

    @property
    def is_left(self) -> bool:
        """Whether the tool goes beneath the table's height, at the start or at an object."""
        return bool(self.drops or self.rise)

    def levelled(self, scene: Array) -> Array:
        """(objects, 7) poses, with the lower objects as high as in the takes."""
        return scene + np.outer(self.drops, np.eye(7)[2]) if self.drops else scene


def metre_of(way: Way) -> float:
    """A metre in the unit of a way's positions."""
    unit = way.aligned.layout.unit
    return 1.0 if unit in (None, "", "none") else conversion("m", unit)


def lowered(way: Way, tool: Array, table: Tabletop) -> tuple[Array, Array, Indices]:
    """The times, poses and way's nodes of a levelled (N, 7) path, with its ways down and up."""
    time, nodes, depths = way.clock(tool), np.arange(len(tool)), np.full(len(tool), table.rise)
    if not (stops := [(0, -table.rise)] * bool(table.rise) + _stops(way, tool, table.drops)):
        return time, tool, nodes
    seconds = np.append(0, np.diff(time))  # That lead to each node.
    velocities = np.gradient(tool[:, :3], time, axis=0)
    rates = velocities, np.gradient(velocities, time, axis=0)
    speed, acceleration = np.linalg.norm(rates, axis=2).max(axis=1)
    # How much longer the steps next to a stop take, at a constant deceleration.
    braking = WINDOW * np.diff(np.sqrt(np.arange(WINDOW + 1)))
    for node, _ in stops:
        before, after = seconds[node:0:-1][:WINDOW], seconds[node + 1 :][:WINDOW]
        before *= braking[: len(before)]
        after *= braking[: len(after)]
    step = time[-1] / len(time)
    for node, drop in reversed(stops):
        gently = math.sqrt(PEAK_ACCELERATION * abs(drop) / acceleration)
        steps = math.ceil(max(PEAK_SPEED * abs(drop) / speed, gently, BRIEFEST * time[-1]) / step)
        stroke = depths[node] + drop * smoothstep(np.arange(1, steps + 1) / steps)
        depths = np.concatenate([depths[: node + 1], stroke, depths[node + 1 :] + drop])
        seconds = np.insert(seconds, node + 1, [step] * steps)
        nodes = np.insert(nodes, node + 1, [node] * steps)
    return seconds.cumsum(), tool[nodes] - np.outer(depths, np.eye(7)[2]), nodes


def _stops(way: Way, tool: Array, drops: tuple[float, ...]) -> list[tuple[int, float]]:
    """In order, the nodes at which the tool goes straight down, and how far. Up is negative."""
    stops, last, size = [], len(tool) - 1, way.aligned.size

    def clear_of(node: int, other: int, bottom: float) -> int:
        """The first node toward `other` that is well above `bottom`, or well beside `node`."""
        between = np.linspace(node, other, abs(other - node) + 1).round().astype(int)[:-1]
        x, y, z = (tool[between, :3] - [*tool[node, :2], bottom]).T / size
        return int(between[np.maximum(z / MOVED, np.hypot(x, y) / VISIT).clip(max=1).argmax()])

    keyframes = [0, *(keyframe.node for keyframe in way.keyframes[1:-1]), last]
    for frame, run in groupby(range(1, len(keyframes)), lambda index: way.keyframes[index].frame):
        if drops and frame >= FIRST_OBJECT and (drop := drops[frame - FIRST_OBJECT]):
            indices = list(run)
            first, final = indices[0], indices[-1]
            away = np.hypot(*(tool[last] - tool[keyframes[final - 1]])[:2]) > VISIT * size
            final -= keyframes[final] == last and final > first and away  # It ends up by the table.
            bottom = tool[keyframes[first : final + 1], 2].min()
            stops.append((clear_of(keyframes[first], keyframes[first - 1], bottom), drop))
            if keyframes[final] < last:
                stops.append((clear_of(keyframes[final], keyframes[final + 1], bottom), -drop))
    return sorted(stops)
