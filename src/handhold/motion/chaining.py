"""Motions end to end, with a bridge wherever one ends in another posture than the next starts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from handhold.coordinates import Coordinates
from handhold.errors import HandholdError, listing
from handhold.motion.motion import Motion
from handhold.motion.parts import Part, check_motions, composed, shared_clock
from handhold.numerics import Array
from handhold.numerics.sampling import smoothstep
from handhold.numerics.spline import Curve

# The peaks of a minimum-jerk stroke of unit length and duration.
PEAK_SPEED, PEAK_ACCELERATION = 15 / 8, 10 / np.sqrt(3)
SHORTEST_BRIDGE = 0.02  # s


def chain(first: Motion, second: Motion, *more: Motion) -> Motion:
    """The motions one after another. They need the same channels.

    A bridge is a straight minimum-jerk stroke, in which no joint is faster or harsher than it is
    in the two motions beside it.
    """
    check_motions([first, second, *more])
    whole = Coordinates.joined(
        first.channels, [m.memory.coordinates for m in (first, second, *more)]
    )
    parts = [Part.of(first, first.names, whole)]
    knots, states = [parts[0].knots], [parts[0].states()]
    for motion in (second, *more):
        posture = states[-1][0, -1]
        part = _next_part(motion, whole, posture)
        path = part.states()
        bridge = _bridge_time(path[0, 0] - posture, _paces(parts[-1])[1], _paces(part)[0])
        parts.append(part.starting(parts[-1].end + bridge))
        shared = 0 if bridge else 1  # With no bridge, one knot ends a part and starts the next.
        knots.append(parts[-1].knots[shared:])
        states.append(path[:, shared:])

    curve = Curve(np.concatenate(knots), *np.concatenate(states, axis=1))
    clock = shared_clock(parts, whole)
    covariance = parts[0].covariance(clock)
    for before, part in pairwise(parts):
        later = clock > before.end
        blend = smoothstep((clock[later] - before.end) / max(part.start - before.end, 1e-9))
        covariance[later] += blend[:, None, None] * (
            part.covariance(clock[later]) - covariance[later]
        )

    memory = composed(parts, whole, curve, clock, covariance)
    memory.paces = np.array([_paces(parts[0])[0], _paces(parts[-1])[1]])
    return Motion(memory, first.at(0.0)[0])


def _next_part(motion: Motion, whole: Coordinates, posture: Array) -> Part:
    """`motion` in the chain's coordinates, with the turns and signs nearest to `posture`."""
    if odd := sorted(set(motion.names) ^ set(whole.channels.names)):
        raise HandholdError(
            f"Motions in a chain need the same channels, and not all have {listing(odd)}. "
            "To move different joints one after another, fuse the motions with a delay."
        )
    part = Part.of(motion, motion.names, whole)
    start = part.matrix @ motion.memory.curve.positions[0]
    nearest, signs = whole.beside(start[None], posture[None])[0], np.ones(whole.size)
    for columns in whole.quaternions:
        signs[columns] = np.sign(start[columns] @ nearest[columns])
    return replace(part, matrix=signs[:, None] * part.matrix, turns=nearest - signs * start)


def _bridge_time(change: Array, before: Array, after: Array) -> float:
    """Seconds for a change of posture, at the brisker of two paces in each coordinate."""
    if not change.any():
        return 0.0
    speed, acceleration = np.maximum(before, after)
    by_speed = PEAK_SPEED * np.abs(change) / speed
    by_acceleration = np.sqrt(PEAK_ACCELERATION * np.abs(change) / acceleration)
    return float(max(by_speed.max(), by_acceleration.max(), SHORTEST_BRIDGE))


def _paces(part: Part) -> Array:
    """(2, 2, d): the speed and acceleration that each coordinate may have, before and after.

    A chain remembers those of its first and last motion, so chaining is associative.
    """
    memory = part.motion.memory
    paces = memory.paces
    if paces is None:
        curve, moving, scale = memory.curve, memory.moving, memory.activity.scale
        peaks = np.abs([curve.velocities, curve.accelerations]).max(axis=1) / scale
        # An idle joint has shown no pace of its own, and takes that of the gentlest that moves.
        pace = np.where(moving, peaks, peaks[:, moving].min(axis=1, keepdims=True))
        paces = np.array([pace * scale] * 2)
    return paces @ np.abs(part.matrix).T
