"""A job's stages: its keyframes, and how the tool passes from each one's frame to the next."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from handhold.numerics import Array, quaternions
from handhold.task.alignment import AlignedExamples
from handhold.task.arcs import Arc
from handhold.task.frames import Evidence
from handhold.task.keyframes import Keyframe, inserted
from handhold.task.rhythms import Rhythm
from handhold.task.tolerances import CLEARLY, EXACT, PERHAPS, TOUCH, WINDOW

PLATEAU = 0.07  # Of a stage's way at each end, in which one frame has all the weight.
APPROACH = 0.15  # A move along the direction of approach counts as only this share of its length.
STRAIGHT_ON = math.cos(math.radians(15))  # An approach this near to its stage's chord is travel.


class Stages(NamedTuple):
    """A job of A keyframes and N nodes."""

    keyframes: tuple[Keyframe, ...]
    shares: Array  # (N, A) the schedule: each keyframe's weight at each node.
    arcs: tuple[Arc, ...]

    @classmethod
    def of(cls, aligned: AlignedExamples, rhythm: Rhythm | None, tentative: bool) -> Self:
        """A rough alignment blurs a via point, so `tentative` stages need less evidence for one."""
        evidence = Evidence(aligned)
        keyframes: Sequence[Keyframe] = evidence.keyframes(rhythm)
        free, arcs = np.ones(aligned.table.shape[1], dtype=bool), {}
        if rhythm:
            free[rhythm.first : rhythm.last] = False
        for index, (a, b) in enumerate(pairwise(keyframes[1:]), start=2):
            paths = aligned.positions[:, a.node : b.node + 1]
            if (
                b.node > a.node + 2 * WINDOW
                and free[a.node]
                and (arc := Arc.fit(aligned, index, paths))
            ):
                arcs[b.node], free[a.node : b.node] = arc, False

        progress: dict[tuple[Keyframe, Keyframe], Array] = {}
        while True:
            shares = np.zeros((len(free), len(keyframes)))
            for index, (a, b) in enumerate(pairwise(keyframes)):
                if (a, b) not in progress:
                    progress[a, b] = _progress(aligned, a, b, arcs.get(b.node))
                done = progress[a, b]
                shares[a.node : b.node + 1, index : index + 2] = np.column_stack([1 - done, done])
            via = evidence.via_point(keyframes, shares, free, PERHAPS if tentative else CLEARLY)
            if not via:
                break
            keyframes = inserted(keyframes, via)
        nodes = [keyframe.node for keyframe in keyframes]
        found = (replace(arc, stage=nodes.index(node)) for node, arc in arcs.items())
        return cls(tuple(keyframes), shares, tuple(found))


def _progress(aligned: AlignedExamples, a: Keyframe, b: Keyframe, arc: Arc | None) -> Array:
    """From 0 to 1 over a stage's nodes: how far the tool has passed from frame to frame.

    It keeps to a frame while it retreats from it or approaches it, and for as long as the examples
    agree there clearly better than in a blend.
    """
    paths = aligned.positions[:, a.node : b.node + 1]
    if arc:
        return np.maximum.accumulate(aligned.mean(arc.progress(aligned.frames, paths)))
    gone = _travel(aligned, paths, leaves=a.node > 0)

    def between(first: int, last: int) -> Array:
        done = (gone - gone[first]) / (gone[last] - gone[first])
        done = np.interp(done, [PLATEAU * (a.node > 0), 1 - PLATEAU], [0, 1])
        return _rounded(done) / (_rounded(done) + _rounded(1 - done))

    done = between(0, -1)
    if len(paths) < 3 or (a.frame == b.frame and a.grasp == b.grasp) or len(gone) <= 2 * WINDOW:
        return done
    ends = paths[:, [0, -1]]
    blended = aligned.variance(paths - np.column_stack([1 - done, done]) @ ends)
    offsets = paths[:, None] - ends[:, :, None]
    own = offsets @ aligned.axes[:, [a.frame, b.frame]]
    wrist = offsets @ quaternions.to_matrix(aligned.orientations[:, [a.node, b.node]])
    rigid = np.min([aligned.variance(each) for each in (offsets, own, wrist)], axis=0)
    stays, arrived = CLEARLY**2 * (rigid + (EXACT * aligned.size) ** 2) < blended
    first = np.flatnonzero(stays).max(initial=0)
    last = np.flatnonzero(arrived).min(initial=len(gone) - 1)
    return between(first, last) if first + WINDOW <= last else done


def _rounded(ramp: Array) -> Array:
    """A ramp from 0 that sets off gently, since a corner in the schedule jolts the tool."""
    return ramp**2 / (ramp + PLATEAU / 2)


def _travel(aligned: AlignedExamples, paths: Array, leaves: bool) -> Array:
    """(n,) the mean way along (K, n, 3) paths, in which a retreat and an approach count little."""
    steps = np.diff(paths, axis=1)
    lengths = aligned.mean(np.linalg.norm(steps, axis=2)).cumsum()
    approach = _direction(aligned, paths[:, ::-1])
    retreat = _direction(aligned, paths) if leaves else approach
    along = np.where((2 * lengths < lengths[-1])[:, None], retreat[:, None], approach[:, None])
    steps = steps - (1 - APPROACH) * along * (steps * along).sum(axis=2, keepdims=True)
    return np.append(
        0, np.cumsum(aligned.mean(np.linalg.norm(steps, axis=2)) + 1e-9 * aligned.size)
    )


def _direction(aligned: AlignedExamples, paths: Array) -> Array:
    """(K, 3) the unit vectors along which paths set off. If that is just their chord, it is up."""
    offsets = paths - paths[:, :1]
    apart = np.linalg.norm(offsets, axis=2)
    rows = np.arange(len(paths)), np.argmax(apart > TOUCH * aligned.size, axis=1)
    if apart[rows].all() and apart[:, -1].all():
        directions, chords = offsets[rows] / apart[rows][:, None], offsets[:, -1] / apart[:, -1:]
        if aligned.mean((directions * chords).sum(axis=1)) < STRAIGHT_ON:
            return directions
    return np.broadcast_to(np.eye(3)[2], (len(paths), 3))
