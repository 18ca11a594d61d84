"""Each keyframe's tool point: a tip on which the takes agree, or a lip that they pivot about."""

from itertools import pairwise

import numpy as np

from handhold.numerics import ROUNDING, Array, Indices, Mask, quaternions
from handhold.takes.judging import TURN_LEEWAY
from handhold.task.alignment import START, WORLD, AlignedExamples
from handhold.task.headings import Headings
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
    for index, keyframe in enumerate(keyframes if aligned.layout.oriented else ()):
        if keyframe.frame == START:
            continue
        node, unflip = keyframe.node, quaternions.conjugate(flips[:, index, None])
        same = [k.frame == keyframe.frame and k.grasp == keyframe.grasp for k in keyframes]
        near = stages.shares[:, index - 1 : index + 2] @ same[index - 1 : index + 2] > 1 - ROUNDING
        tool = quaternions.multiply(aligned.orientations, unflip)
        grip = quaternions.rotate(
            quaternions.conjugate(tool[:, node]), held[:, index] - aligned.positions[:, node]
        )
        frames = matrices[:, None, [headings.usual[index], WORLD]]
        for nodes in (
            *_pivoting(tool, near, np.union1d(aligned.stops, [0, len(near) - 1])),
            [node] * (len(held) > 2),
        ):
            if len(nodes):
                axes = quaternions.to_matrix(tool[:, nodes])
                offsets = aligned.positions[:, nodes] + (axes @ grip[:, None, :, None])[..., 0]
                offsets -= aligned.frames[:, None, keyframe.frame, :3]
                local = (offsets[:, :, None, None] @ frames).reshape(-1, 2, 3)
                rotations = (frames.mT @ axes[:, :, None]).reshape(-1, 2, 3, 3)
                if (point := _agreed_point(rotations, local, aligned, len(nodes))) is not None:
                    points[index] = point
                    break
    return points


def _pivoting(orientations: Array, near: Mask, stops: Indices) -> list[Indices]:
    """Some nodes of each move among those `near`, in which the (K, N, 4) tool turns, most first."""
    steps = 2 * np.linalg.norm(np.diff(orientations, axis=1), axis=2).mean(axis=0)
    turned = np.append(0, np.cumsum(steps * (near[1:] & near[:-1])))
    moves = sorted(pairwise(turned[stops].tolist()), key=lambda move: move[0] - move[1])
    shares = np.linspace(0.1, 0.9, 2 * WINDOW)
    return [turned.searchsorted(a + shares * (b - a)) for a, b in moves if b - a > TURN_LEEWAY]


def _agreed_point(
    rotations: Array, places: Array, aligned: AlignedExamples, each: int
) -> Array | None:
    """The tool point of (K × each, headings, ...) samples in the best heading, if there is one."""
    without = places.var(axis=0).sum(axis=1).min()
    if without < CLEARLY * (EXACT * aligned.size) ** 2:
        return None
    found, variances = fit_tool_point(rotations, places, np.repeat(aligned.weights, each) / each)
    best = variances.argmin()
    return (
        found[best] if is_tool_point(found[best], variances[best], without, aligned.size) else None
    )
