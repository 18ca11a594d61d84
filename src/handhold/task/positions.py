"""The tool's position: at each keyframe by its reference frame, and from each to the next.

A position is x = Σ u p + R ρ. The keyframes' points p are blended by the schedule u. The shape ρ is
what the examples do besides, such as lifting, and it turns with a heading R. Where the examples
show it, the shape also varies linearly with the places of the frames. While the tool holds an
object, all this is said of the object, and the tool follows from its grip. The same holds for
a point of the tool on which the takes agree. A stage that turns about a hinge follows its arc.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from handhold.numerics import Array, Frozen, Indices, quaternions
from handhold.task.alignment import AlignedExamples, smoothed
from handhold.task.arcs import Arc
from handhold.task.headings import Headings
from handhold.task.keyframes import Keyframe, carried, rotated_with_tool
from handhold.task.pivots import find_tool_points, levers_along
from handhold.task.stages import Stages
from handhold.task.tolerances import CLEARLY, EXACT, PERHAPS, PRECISE, WINDOW

LEEWAY = 0.5  # How far a frame's true weight may be from its weight in the schedule.


@dataclass(frozen=True, eq=False)
class PositionModel(Frozen):
    """The tool's position along a job of A keyframes and N nodes, whose shapes use H headings."""

    keyframes: tuple[Keyframe, ...]
    shares: Array  # (N, A) the schedule.
    zeros: Array  # (headings, 4) each heading in the first example, from which it is measured.
    offset_headings: Indices  # (A,) the heading that each keyframe's offset turns with.
    offsets: Array  # (A, 3) from its frame to the tool, or to what the tool holds.
    grips: Array  # (A, 3) from the tool to what it holds, with the tool turned as at the grasp.
    used: Indices  # (H,) the shapes' headings.
    blend: Array  # (H, N) each one's share.
    shapes: Array  # (K, H, N, 3) each example's ρ, as it would be with every frame at the origin.
    gains: Array  # (H, N, frames, 3) how ρ changes with each frame's place, axis by axis.
    unexplained: Array  # (K, N, 3) each example's ρ before any gain, which may hide a route.
    tool_points: Array  # (A, 3) what is added to each grip, in the tool's own frame.
    arcs: tuple[Arc, ...]

    @classmethod
    def fit(
        cls,
        aligned: AlignedExamples,
        stages: Stages,
        headings: Headings,
        found: Array,
        flips: Array,
    ) -> tuple[Self, Array]:
        """The model, and the (K, N, 3) positions that it expects in the examples' own scenes.

        `found` holds the examples' (K, headings, 4) headings, and `flips` the (K, A, 4) rotations
        of the tool that leave the job the same.
        """
        keyframes, shares, arcs = stages
        zeros, origins = found[0], aligned.frames[..., :3]
        matrices = _matrices(found, zeros)
        nodes, grasps = [keyframe.node for keyframe in keyframes], _grasps(keyframes)
        at_keyframes, orientations = aligned.positions[:, nodes], aligned.orientations[:, nodes]

        # At the keyframes: the offsets from their frames, and the grips.
        held = _held_points(aligned, keyframes, headings, matrices)
        tool_points = find_tool_points(aligned, stages, headings, matrices, held, flips[:, grasps])
        levers = levers_along(shares, aligned.orientations, flips[:, grasps], tool_points)
        from_frames = held + levers[:, nodes] - origins[:, headings.frames]
        local = from_frames[:, None] @ matrices  # (K, headings, A, 3)
        scatters = enumerate(aligned.variance(local).T)
        offset_headings = np.array([_chosen(each, i, headings, aligned) for i, each in scatters])
        offsets = aligned.mean(local)[offset_headings, np.arange(len(keyframes))]
        errors = from_frames - np.einsum("kaij,aj->kai", matrices[:, offset_headings], offsets)
        grips = rotated_with_tool(held - at_keyframes, orientations, orientations[:, grasps])
        points = at_keyframes - errors
        base = shares @ (points + levers[:, nodes]) - levers
        base += _swing(keyframes, shares, aligned.orientations, grips)
        planned = base.copy()  # On an arc, that is at the mean's pace and not the example's own.
        for arc in arcs:
            rows, ends = _rows(keyframes, arc), points[:, arc.stage - 1 : arc.stage + 1]
            own = arc.progress(aligned.frames, aligned.positions[:, rows])
            base[:, rows] = arc.between(aligned.frames, ends, own)
            planned[:, rows] = arc.between(aligned.frames, ends, shares[rows, arc.stage])
        turns = matrices[:, offset_headings[grasps]]
        own, grips = grips, aligned.mean(np.einsum("kaij,kai->kaj", turns, grips))
        # An example that grips otherwise goes otherwise, so a plan that weighs one needs both.
        own = np.einsum("kaij,aj->kai", turns, grips) - own
        own = shares @ rotated_with_tool(own, orientations[:, grasps], orientations)

        # Between them: the shapes, and how those vary with the frames' places.
        local = (aligned.positions - base)[:, None] @ matrices  # (K, headings, N, 3)
        blend = _blend(aligned.variance(local), shares, headings, aligned)
        used = np.flatnonzero(blend.any(axis=1))
        local, blend, matrices = local[:, used], blend[used], matrices[:, used]
        places = origins[:, None] @ matrices  # (K, H, frames, 3)
        references = np.eye(origins.shape[1])[list(headings.frames)]
        gains = _gains(aligned, local, places, shares @ references)
        linear = np.einsum("hnfa,khfa->khna", gains, places)
        shapes = local - linear
        expected = planned + _blended(blend, (aligned.mean(shapes) + linear) @ matrices.mT)
        unexplained = _blended(blend, local - aligned.mean(local))
        shapes += own[:, None] @ matrices
        fields = offset_headings, offsets, grips, used, blend, shapes, gains, unexplained
        return cls(keyframes, shares, zeros, *fields, tool_points, arcs), expected

    def path(
        self, frames: Array, found: Array, orientations: Array, flips: Array, weights: Array
    ) -> Array:
        """The (N, 3) positions for weighted examples, in a scene of (frames, 7) poses.

        `found` holds the scene's headings, and `orientations` the tool's (N, 4) orientations.
        """
        matrices, origins = _matrices(found, self.zeros), frames[:, :3]
        points = origins[[keyframe.frame for keyframe in self.keyframes]]
        points += np.einsum("aij,aj->ai", matrices[self.offset_headings], self.offsets)
        nodes, grasps = [keyframe.node for keyframe in self.keyframes], _grasps(self.keyframes)
        at_keyframes = orientations[nodes]
        grips = np.einsum("aij,aj->ai", matrices[self.offset_headings[grasps]], self.grips)
        levers = levers_along(self.shares, orientations, flips[grasps], self.tool_points)
        points -= rotated_with_tool(grips, at_keyframes[grasps], at_keyframes)
        base = self.shares @ points - levers
        base += _swing(self.keyframes, self.shares, orientations, grips)
        points -= levers[nodes]
        for arc in self.arcs:
            rows, ends = _rows(self.keyframes, arc), points[None, arc.stage - 1 : arc.stage + 1]
            base[rows] = arc.between(frames[None], ends, self.shares[rows, arc.stage])[0]
        matrices = matrices[self.used]
        shapes = np.tensordot(weights, self.shapes, 1)
        shapes += np.einsum("hnfa,hfa->hna", self.gains, origins @ matrices)
        return base + _blended(self.blend, shapes @ matrices.mT)


def _rows(keyframes: tuple[Keyframe, ...], arc: Arc) -> slice:
    return slice(keyframes[arc.stage - 1].node, keyframes[arc.stage].node + 1)


def _held_points(
    aligned: AlignedExamples, keyframes: tuple[Keyframe, ...], headings: Headings, matrices: Array
) -> Array:
    """(K, A, 3) where what the tool holds is, or the tool itself if that agrees clearly better."""
    places = np.stack([carried(aligned, keyframe) for keyframe in keyframes], axis=1)
    for index, keyframe in enumerate(keyframes):
        if keyframe.grasp is not None:
            both = np.stack([places[:, index], aligned.positions[:, keyframe.node]], axis=1)
            offsets = both - aligned.frames[:, None, keyframe.frame, :3]
            local = offsets[:, None] @ matrices[:, headings.candidates(index)]
            held, own = aligned.variance(local).min(axis=0)
            if CLEARLY**2 * (own + (EXACT * aligned.size) ** 2) < held:
                places[:, index] = both[:, 1]
    return places


def _blended(blend: Array, shapes: Array) -> Array:
    return np.einsum("hn,...hna->...na", blend, shapes)


def _grasps(keyframes: tuple[Keyframe, ...]) -> list[int]:
    """For each keyframe, the one at which the held object was grasped, or else itself."""
    nodes = [keyframe.node for keyframe in keyframes]
    return [nodes.index(a.node if a.grasp is None else a.grasp) for a in keyframes]


def _swing(
    keyframes: tuple[Keyframe, ...], shares: Array, orientations: Array, grips: Array
) -> Array:
    """(..., N, 3): how a turning tool swings round what it holds, which goes straight on."""
    swing = np.zeros((*orientations.shape[:-1], 3))
    for index, (before, keyframe) in enumerate(pairwise(keyframes)):
        if keyframe.grasp is not None:
            grip = grips[..., index + 1, None, :]
            nodes = slice(before.node, keyframe.node + 1)
            grasp = orientations[..., keyframe.grasp, None, :]
            levers = rotated_with_tool(grip, grasp, orientations[..., nodes, :])
            ends = shares[nodes, index : index + 2] @ levers[..., [0, -1], :]
            swing[..., nodes, :] = ends - levers
    return swing


def _matrices(found: Array, zeros: Array) -> Array:
    """Headings as rotations from those of the first example, so that z stays the vertical."""
    return quaternions.to_matrix(quaternions.multiply(found, quaternions.conjugate(zeros)))


def _chosen(
    variances: Array, keyframe: int, headings: Headings, aligned: AlignedExamples
) -> Indices:
    """The heading in which the examples agree best at a keyframe, by (..., headings) variances."""
    tried = headings.candidates(keyframe)
    costs = variances[..., tried] + (PRECISE * aligned.size) ** 2
    costs[..., 1:] *= PERHAPS**2
    return np.take(tried, np.argmin(costs * (1 + 1e-6 * np.arange(len(tried))), axis=-1))


def _blend(variances: Array, shares: Array, headings: Headings, aligned: AlignedExamples) -> Array:
    """(headings, N): each keyframe lends its share to the heading that suits the nodes nearby."""
    blend, nearby = np.zeros(variances.shape), smoothed(variances.T, WINDOW)
    for keyframe, share in enumerate(shares.T):
        nodes = np.flatnonzero(share)
        chosen = _chosen(nearby[nodes], keyframe, headings, aligned)
        blend[:, nodes] += share[nodes] * smoothed(np.eye(len(blend))[chosen], WINDOW).T
    return blend


def _gains(aligned: AlignedExamples, shapes: Array, places: Array, shares: Array) -> Array:
    """(H, N, frames, 3): Bayesian regression of (K, H, N, 3) shapes on (K, H, frames, 3) places.

    A gain corrects a frame's scheduled share, of which there are (N, frames). It is zero where one
    frame has all the weight, and for one that has none. The gains on an axis sum to zero, so that
    moving the whole scene leaves the shape alone. x and y share theirs.
    """
    gains = np.zeros((*shapes.shape[1:3], *places.shape[2:]))
    weights, spare = aligned.weights, 1 / (aligned.weights @ aligned.weights) - 1
    if spare < 1.5:  # A line through two examples leaves nothing to check it by.
        return gains
    root = np.sqrt(weights * len(weights))[:, None, None, None]
    places, shapes = ((each - aligned.mean(each)) * root for each in (places, shapes))
    places, shapes = places.transpose(1, 2, 0, 3), shapes.transpose(1, 2, 0, 3)
    shapes = smoothed(shapes.reshape(*shapes.shape[:2], -1), WINDOW).reshape(shapes.shape)
    referred, most = shares.max(axis=0), shares.max(axis=1, keepdims=True)
    prior = np.diag(referred) - np.outer(referred, referred) / referred.sum()
    leeway, floor = 4 * most * (1 - most) * LEEWAY**2, (PRECISE * aligned.size) ** 2
    for axes in (slice(0, 2), slice(2, 3)):
        design, seen = (each[..., axes].reshape(*each.shape[:2], -1) for each in (places, shapes))
        signal, basis = np.linalg.eigh(design.mT @ prior @ design)
        signal, seen = leeway * signal[:, None], seen @ basis
        ones = np.ones((seen.shape[2], 1))
        freedom, trust = spare * len(ones) / len(weights), 0 * ones.T
        for _ in range(3):  # The noise is what the fit leaves, and the fit depends on the noise.
            noise = np.square(seen * (1 - trust)) @ ones / np.maximum(freedom - trust @ ones, 0.5)
            total = signal + noise + floor
            trust = signal / total
        gains[..., axes] = (leeway * seen / total @ (prior @ design @ basis).mT)[..., None]
    return gains
