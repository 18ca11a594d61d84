"""Telling movement from noise, in channels whose units may differ and may be unknown."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from handhold.coordinates import Coordinates
from handhold.numerics import Array, Mask, frozen
from handhold.numerics.jit import kernel
from handhold.units import conversion, si_unit

GRIPPER_NAMES = re.compile(r"grip|finger|thumb|jaw|claw|hand(?![_.\s/]?(?:pos|[xyz]$))", re.I)
QUARTER_TURN = 0.75  # How far apart the unit quaternions at its two ends lie.
FAINT = 0.01  # Of the motion's size: a range below this is noise unless it is well resolved.
RESOLVED = 20.0  # A range this many times the noise is surely no noise.


@dataclass(frozen=True)
class Activity:
    """What each coordinate does along a path. Every array is (d,)."""

    low: Array
    high: Array
    noise: Array  # Its standard deviation, from second differences.
    jolt: Array  # The largest second difference.
    binary: Mask  # It has just two values.
    moves: Mask  # By more than its noise.
    gripper: Mask  # By its name, or because it goes between zero and one other level.
    scale: Array  # What a large movement is, in the coordinate's own unit.

    @classmethod
    def of(cls, points: Array, coordinates: Coordinates) -> "Activity":
        """The activity along an (n, d) path.

        Ordinary coordinates share one scale, the diagonal of their bounding box, so an idle
        joint's drift stays small. A gripper has its own range for scale, whatever its unit, and
        a rotation has a quarter turn, or more if it turns further.
        """
        statistics = np.empty((6, points.shape[1]))
        _survey(points if points.flags.carray else points.copy(), statistics)
        low, high, noise, quantum, jolt, between = statistics
        extent = high - low
        to_si, named, rotation = _traits(coordinates)

        # White noise spans about 2 √(2 ln n) standard deviations.
        moves = extent > 2.5 * np.sqrt(2 * np.log(len(points))) * noise
        switch = (low >= 0) & (low < 0.15 * high) & (between < 0.2) & (extent > 0.02)
        gripper = (named | (switch & moves)) & ~rotation
        ordinary = ~(gripper | rotation)
        if not (moves & ordinary).any():
            ordinary = ~rotation

        size = np.linalg.norm((extent * to_si)[ordinary])
        scale = np.where(gripper & moves, extent, (size or 1.0) / to_si)
        if (fingers := named & gripper & moves).any():  # An idle hand is small beside a busy one.
            scale[fingers] = np.maximum(extent[fingers].max(), np.abs(high[fingers]) / 2)
        scale[rotation] = max(QUARTER_TURN, np.linalg.norm(extent[rotation]))
        flickers = (extent < RESOLVED * noise) | (extent < 3.5 * quantum)
        moves &= ~(flickers & (extent < FAINT * scale))
        return cls(low, high, noise, jolt, quantum == extent, moves, gripper & moves, scale)

    def shares(self) -> Array:
        """Each coordinate's range for its scale, as a share of the largest that is no gripper's."""
        shares = (self.high - self.low) / self.scale
        return shares / (shares[~self.gripper].max(initial=0) or shares.max() or 1.0)


@lru_cache(maxsize=16)
def _traits(coordinates: Coordinates) -> tuple[Array, Mask, Mask]:
    """For each coordinate: its factor to SI, and whether it is a named gripper or a rotation's."""
    channels, to_si = coordinates.channels, np.ones(coordinates.size)
    named, rotation = np.zeros((2, coordinates.size), dtype=bool)
    all_known = None not in channels.units
    for name, unit in zip(channels.names, channels.units, strict=True):
        columns = list(coordinates.of_channel(name))
        to_si[columns] = conversion(unit, si_unit(unit)) if unit and all_known else 1.0
        named[columns] = bool(GRIPPER_NAMES.search(name))
    rotation[coordinates.quaternions] = True
    return frozen(to_si), frozen(named), frozen(rotation)


@kernel
def _survey(points: Array, statistics: Array) -> None:
    """Each column's low, high, noise, least step, jolt, and share of rows far from both ends."""
    n = len(points)
    for c in range(points.shape[1]):
        low = high = points[0, c]
        quantum, jolt, squares, last_step = np.inf, 0.0, 0.0, points[1, c] - points[0, c]
        for i in range(1, n):
            step = points[i, c] - points[i - 1, c]
            low, high = min(low, points[i, c]), max(high, points[i, c])
            quantum = min(quantum, abs(step) if step else np.inf)
            jolt = max(jolt, abs(step - last_step))
            squares += (step - last_step) ** 2
            last_step = step
        between = 0
        for i in range(n):
            between += abs(points[i, c] - (low + high) / 2) < 0.4 * (high - low)
        statistics[0, c], statistics[1, c] = low, high
        statistics[2, c] = np.sqrt(squares / (6 * n))  # White noise has 6 σ² in second differences.
        statistics[3, c], statistics[4, c], statistics[5, c] = quantum, jolt, between / n
