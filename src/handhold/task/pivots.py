"""Each keyframe's tool point: a tip on which the takes agree, or a lip that they pivot about."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from handhold.numerics import ROUNDING, Array, Indices, Mask, quaternions
from handhold.takes.judging import TURN_LEEWAY
from handhold.task.alignment import START, WORLD, AlignedExamples
from handhold.task.headings import Headings
from handhold.task.keyframes import Keyframe
from handhold.task.stages import Stages
from handhold.task.tolerances import CLEARLY, EXACT, WINDOW
from handhold.task.tool_point import fit_tool_point, is_tool_point


def levers_along(shares: Array, orientations: Array, flips: Array, tool_points: Array) -> Array:
    """(..., N, 3) from the tool to the point of it that the schedule steers."""
    if not tool_points.any():
        return np.zeros((*orientations.shape[:-1], 3))
    points = shares @ quaternions.rotate(quaternions.conjugate(flips), tool_points)
    return quaternions.rotate(orientations, points)


def find_tool_points(
    aligned: AlignedExamples,
    stages: Stages,
    headings: Headings,
    matrices: Array,
    held: Array,
    flips: Array,
) -> Array:
    """(A, 3) from what is held to a point that the examples agree on, or pivot about."""
    keyframes, points = stages.keyframes, np.zeros((len(stages.keyframes), 3))
    stops, exact = np.union1d(aligned.stops, [0, keyframes[-1].node]), (EXACT * aligned.size) ** 2
    for index, keyframe in enumerate(keyframes if aligned.layout.oriented else ()):
        is_retreat = keyframe.name == "end" and keyframes[index - 1].name.startswith("release")
        if keyframe.frame == START or is_retreat or keyframe.lifts:
            continue
        tool = quaternions.multiply(
            aligned.orientations, quaternions.conjugate(flips[:, index, None])
        )
        frames = matrices[:, None, [headings.usual[index], WORLD]]
        samples = partial(_samples, aligned, keyframe, tool, held[:, index], frames)
        here = samples([keyframe.node])
        tip = _agreed_point(*here, aligned) if len(held) > 2 else None
        least = _variance(*here, np.zeros(3) if tip is None else tip)

        same = [k.frame == keyframe.frame and k.grasp == keyframe.grasp for k in keyframes]
        near = stages.shares[:, index - 1 : index + 2] @ same[index - 1 : index + 2] > 1 - ROUNDING
        pivots = (_agreed_point(*samples(nodes), aligned) for nodes in _pivoting(tool, near, stops))
        # A pivot shows the point along every axis, but a turn on the way may only look like one.
        for pivot in pivots:
            if pivot is not None and _variance(*here, pivot) < CLEARLY**2 * (least + exact):
                tip = pivot
                break
        points[index] = 0 if tip is None else tip
    return points


def _samples(
    aligned: AlignedExamples,
    keyframe: Keyframe,
    tool: Array,
    held: Array,
    frames: Array,
    nodes: Sequence[int] | Indices,
) -> tuple[Array, Array]:
    """The tool's (K × n, headings, 3, 3) axes at n nodes, and the places of what it holds.

    They are in the keyframe's frame, by each of the (K, 1, headings, 3, 3) `frames`.
    """
    grip = (held - aligned.positions[:, keyframe.node])[:, None] @ quaternions.to_matrix(
        tool[:, keyframe.node]
    )
    axes = quaternions.to_matrix(tool[:, nodes])
    offsets = aligned.positions[:, nodes] - aligned.frames[:, None, keyframe.frame, :3]
    offsets += (axes @ grip[..., None])[..., 0]
    rotations, places = frames.mT @ axes[:, :, None], offsets[:, :, None, None] @ frames
    return rotations.reshape(-1, *frames.shape[2:]), places.reshape(-1, *frames.shape[2:4])


def _variance(rotations: Array, places: Array, point: Array) -> float:
    """That of a tool point among samples, in the best heading."""
    return float((places + rotations @ point).var(axis=0).sum(axis=1).min())


def _pivoting(orientations: Array, near: Mask, stops: Indices) -> list[Indices]:
    """Some nodes of each move among those `near`, in which the (K, N, 4) tool turns, most first."""
    steps = 2 * np.linalg.norm(np.diff(orientations, axis=1), axis=2).mean(axis=0)
    turned = np.append(0, np.cumsum(steps * (near[1:] & near[:-1])))
    moves = sorted(pairwise(turned[stops].tolist()), key=lambda move: move[0] - move[1])
    shares = np.linspace(0.1, 0.9, 2 * WINDOW)
    return [turned.searchsorted(a + shares * (b - a)) for a, b in moves if b - a > TURN_LEEWAY]


def _agreed_point(rotations: Array, places: Array, aligned: AlignedExamples) -> Array | None:
    """The tool point of some samples in the best heading, if there is one."""
    without, each = _variance(rotations, places, np.zeros(3)), len(places) // len(aligned.weights)
    if without < CLEARLY * (EXACT * aligned.size) ** 2:
        return None
    found, variances = fit_tool_point(rotations, places, np.repeat(aligned.weights, each) / each)
    best = variances.argmin()
    return (
        found[best] if is_tool_point(found[best], variances[best], without, aligned.size) else None
    )
