"""The tool's orientation: at each keyframe by one heading, and from each keyframe to the next.

At a keyframe its orientation is Q = H S M T. H is a heading, and M the mean of the examples. S is
a turn that leaves the object the same, and T a half turn that leaves the gripper the same. Each
example may have its own S and T, and a plan takes those that turn the wrist most as was shown.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from handhold.numerics import Array, Frozen, Indices, quaternions
from handhold.numerics.quaternions import IDENTITY, between, conjugate, multiply
from handhold.takes.judging import TURN_LEEWAY
from handhold.task.alignment import FIRST_OBJECT, AlignedExamples
from handhold.task.headings import Headings
from handhold.task.keyframes import Keyframe
from handhold.task.tolerances import CLEARLY, PRECISE, STEADY

WOUND = -0.8  # Past this w, 286°, a stage's turn has no clear axis and is taken the short way.
PREVIOUS = -1  # As a heading: the tool's own orientation at the keyframe before.


class Symmetry(NamedTuple):
    """`order` equal turns about one axis of the object, or of the tool."""

    order: int
    axis: int
    of_tool: bool

    @property
    def rotations(self) -> Array:
        angles = np.arange(self.order) * (math.tau / self.order)
        return quaternions.from_vector(angles[:, None] * np.eye(3)[self.axis])


_SYMMETRIES = (
    Symmetry(1, 2, True),
    *(Symmetry(2, axis, True) for axis in (2, 0, 1)),
    *(Symmetry(order, axis, False) for order in (2, 3, 4, 6) for axis in (2, 0, 1)),
    *(Symmetry(4, axis, True) for axis in (2, 0, 1)),  # A cube that is set down by any face.
)
_ORDERS = np.array([symmetry.order for symmetry in _SYMMETRIES])
_OF_TOOL = np.array([symmetry.of_tool for symmetry in _SYMMETRIES])
# (symmetries, 6, 4): the rotations of each, repeated to fill the row, of the object and the tool.
_ROTATIONS = np.array(
    [np.resize(symmetry.rotations, (_ORDERS.max(), 4)) for symmetry in _SYMMETRIES]
)
_S = np.where(_OF_TOOL[:, None, None], IDENTITY, _ROTATIONS)
_T = np.where(_OF_TOOL[:, None, None], _ROTATIONS, IDENTITY)
# A quaternion q times one of these matrices is S⁻¹ q T⁻¹.
_UNDO = multiply(between(_S[:, :, None], np.eye(4)), conjugate(_T)[:, :, None])


@dataclass(frozen=True, eq=False)
class KeyOrientation(Frozen):
    """The tool's orientation at one keyframe."""

    heading: int
    symmetry: int  # Of `_SYMMETRIES`.
    keeps: bool  # Whether the gripper's half turn from the keyframe before still holds.
    mean: Array  # (4,) M.
    usual: Array  # (4,) the mean turn since the start, whose sign tells which way round it goes.
    scatter: float  # rad.

    @property
    def alike(self) -> Array:
        """(m, 4) turns of the heading that give the same grasp, or the same but for a half turn."""
        rotations = _SYMMETRIES[self.symmetry].rotations
        if not _OF_TOOL[self.symmetry]:
            return rotations
        return multiply(self.mean, multiply(rotations, conjugate(self.mean)))


@dataclass(frozen=True, eq=False)
class OrientationModel(Frozen):
    """The tool's orientation along a job of A keyframes and N nodes."""

    keys: tuple[KeyOrientation, ...]  # For each keyframe but the start.
    stage: Indices  # (N,) the keyframe before each node.
    progress: Array  # (N,) how much of its stage's turn is done.
    extra: Array  # (K, N, 4) how each example turns besides, as in pouring, about the tool's axes.

    @classmethod
    def fit(
        cls,
        aligned: AlignedExamples,
        keyframes: tuple[Keyframe, ...],
        headings: Headings,
        shares: Array,
    ) -> tuple[Self, Array, Array, Array]:
        """The model, and what it makes of the examples.

        Those are their (K, headings, 4) headings with each S folded in, their (K, A, 4) T, and the
        (K, A − 1) angles by which it misses them.
        """
        nodes = [keyframe.node for keyframe in keyframes]
        shown, found = aligned.orientations[:, nodes], headings.in_scenes(aligned.frames)
        flips, keys = np.tile(IDENTITY, (*shown.shape[:2], 1)), []
        angles = np.zeros((len(shown), len(keyframes) - 1))
        for index in range(1, len(keyframes)):
            if same := keyframes[index].frame == keyframes[index - 1].frame:
                found[:, headings.own(index)] = found[:, headings.own(index - 1)]
            key, folds, angles[:, index - 1] = _key_orientation(
                aligned, keyframes, index, headings, found, flips[:, index - 1], same
            )
            found[:, headings.own(index)] = multiply(
                found[:, headings.own(index)], _S[key.symmetry, folds]
            )
            kept = flips[:, index - 1] if key.keeps else IDENTITY
            flips[:, index] = multiply(_T[key.symmetry, folds], kept)
            keys.append(key)

        stage = np.searchsorted(nodes[1:], np.arange(len(shares)))
        whole = _stage_rotations(shown)[:, stage]
        so_far = between(shown[:, stage], aligned.orientations)
        # Least squares for the share of the whole turn that is done, drawn toward the schedule.
        # Rotations that are not clearly above the scatter do not show when the tool turns.
        prior = (CLEARLY * STEADY) ** 2
        done = aligned.mean((quaternions.to_vector(so_far) * whole).sum(axis=2))
        done += prior * shares[np.arange(len(shares)), stage + 1]
        progress = np.clip(done / (aligned.mean(np.square(whole).sum(axis=2)) + prior), 0, 1)
        extra = between(quaternions.from_vector(progress[:, None] * whole), so_far)
        extra[..., 1:] = quaternions.rotate(flips[:, stage + 1], extra[..., 1:])
        return cls(tuple(keys), stage, progress, extra), found, flips, angles

    def at_keyframes(
        self, headings: Headings, frames: Array, choice: int = 0, shown: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """The tool's (A, 4) orientations, each T, and the headings, in (frames, 7) poses.

        `choice` takes the second best of the first symmetry's rotations, or the third, and so on.
        With the (A, 4) orientations that a take has `shown`, the nearest to those are taken.
        """
        found = headings.in_scenes(frames[None])[0]
        rotations, flips = [found[headings.own(0)]], [IDENTITY]
        for index, key in enumerate(self.keys, start=1):
            own, order = headings.own(index), _ORDERS[key.symmetry]
            if headings.frames[index] == headings.frames[index - 1]:
                found[own] = found[own - 1]
            kept = flips[-1] if key.keeps else IDENTITY
            heading = (
                multiply(rotations[-1], conjugate(kept))
                if key.heading == PREVIOUS
                else found[key.heading]
            )
            flip = multiply(_T[key.symmetry, :order], kept)
            options = multiply(
                multiply(heading, _S[key.symmetry, :order]), multiply(key.mean, flip)
            )
            usual = multiply(rotations[0], key.usual) if shown is None else shown[index]
            likeness = options @ usual
            best = np.argsort(-np.abs(likeness), kind="stable")[choice % order]
            choice //= order
            found[own] = multiply(found[own], _S[key.symmetry, best])
            stays = key.heading == PREVIOUS and order == 1  # Then the sign is already right.
            rotations.append(options[best] * (1 if stays else math.copysign(1, likeness[best])))
            flips.append(flip[best])
        return np.array(rotations), np.array(flips), found

    def path(self, rotations: Array, flips: Array, weights: Array) -> Array:
        """The (N, 4) orientations through those that `at_keyframes` gave, for weighted examples."""
        extra = quaternions.normalised(np.tensordot(weights, self.extra, 1))
        extra[:, 1:] = quaternions.rotate(conjugate(flips[self.stage + 1]), extra[:, 1:])
        done = quaternions.from_vector(
            self.progress[:, None] * _stage_rotations(rotations)[self.stage]
        )
        return quaternions.continuous(multiply(rotations[self.stage], multiply(done, extra)))

    @property
    def choices(self) -> int:
        """In how many ways the first symmetry lets the tool be turned."""
        return next((int(_ORDERS[f.symmetry]) for f in self.keys if f.symmetry), 1)


def _stage_rotations(rotations: Array) -> Array:
    """The (..., A − 1, 3) rotation vectors from each of (..., A, 4) orientations to the next."""
    steps = between(rotations[..., :-1, :], rotations[..., 1:, :])
    return quaternions.to_vector(np.where(steps[..., :1] < WOUND, -steps, steps))


def _key_orientation(
    aligned: AlignedExamples,
    keyframes: tuple[Keyframe, ...],
    index: int,
    headings: Headings,
    found: Array,
    flip: Array,
    same: bool,
) -> tuple[KeyOrientation, Indices, Array]:
    """The simplest heading and symmetry in which the examples agree, and each one's turn and miss.

    Folding by a symmetry of order m makes any angles agree m times better, so it must gain more.
    """
    keyframe, own = keyframes[index], headings.own(index)
    turn, before = (
        aligned.orientations[:, keyframe.node],
        aligned.orientations[:, keyframes[index - 1].node],
    )
    posed = aligned.is_posed(keyframe.frame)
    usual = PREVIOUS if same else own if posed or keyframe.frame < FIRST_OBJECT else 0
    tried = list(
        dict.fromkeys([usual, own, 0, PREVIOUS, headings.own(0), *headings.through(keyframe.frame)])
    )
    found = np.concatenate([found, multiply(before, conjugate(flip))[:, None]], axis=1)
    # The half turn from the keyframe before may still hold, or may have been undone.
    rotations = np.array([multiply(turn, conjugate(flip)), turn])
    local = between(found[:, tried].swapaxes(0, 1)[:, None], rotations)  # (headings, 2, K, 4)

    since = quaternions.normalised(aligned.mean(between(aligned.orientations[:, 0], turn)))
    plain = aligned.mean(local[0, 0])
    if (steadiness := float(_scatter(plain))) < STEADY:  # Nothing else could do clearly better.
        key = KeyOrientation(usual, 0, True, quaternions.normalised(plain), since, steadiness)
        return key, np.zeros(len(turn), np.intp), np.zeros(len(turn))

    reference = local[:, :, aligned.weights.argmax()]
    folded = (local.reshape(-1, 4) @ _UNDO).reshape(*_UNDO.shape[:2], *local.shape)
    likeness = np.einsum("sthcki,hci->sthck", folded, reference)
    folds = np.abs(likeness).argmax(axis=1)[:, None]  # (symmetries, 1, headings, 2, K)
    signs = np.sign(np.take_along_axis(likeness, folds, axis=1))
    folded = np.take_along_axis(folded, folds[..., None], axis=1) * signs[..., None]
    means = np.einsum("k,shcki->shci", aligned.weights, folded[:, 0])
    scatter = _scatter(means)

    costs = np.hypot(scatter, STEADY) * _ORDERS[:, None, None]
    costs[1:] *= np.maximum(costs[1:] / TURN_LEEWAY, 1)  # Loose angles fit some symmetry by chance.
    costs[:, 1:] *= CLEARLY
    costs[:, tried.index(PREVIOUS), 1] = np.inf
    # One take that is 60° or 120° off is likelier to be askew than to show a hexagon.
    agreeing = (
        (folds[:, 0, ..., None] % _ORDERS.reshape(-1, 1, 1, 1, 1) == np.arange(_ORDERS.max()))
        .sum(axis=-2)
        .max(axis=-1)
    )
    costs[(_ORDERS % 3 == 0)[:, None, None] & (agreeing == len(turn) - 1) & (len(turn) > 2)] = (
        np.inf
    )
    costs[_OF_TOOL & (_ORDERS > 2) & (keyframe.grasp is None)] = np.inf  # Fingers have two sides.
    costs[np.ix_(~_OF_TOOL, np.array(tried) != (own if posed else None))] = np.inf
    costs[~_OF_TOOL] *= _position_penalty(
        aligned, keyframe, found[:, own], folds[~_OF_TOOL, 0, tried.index(own), 0]
    )[:, None, None]
    costs *= 1 + 1e-6 * np.arange(costs.size).reshape(costs.shape)  # Ties go to the simplest.
    symmetry, heading, undone = map(int, np.unravel_index(costs.argmin(), costs.shape))
    chosen = folded[symmetry, 0, heading, undone]
    # In the middle of a turn, a take that is far from the rest is only early or late.
    is_settled = keyframe.name in ("grasp", "release")
    mean = quaternions.normalised(
        (_robust_weights(chosen, aligned.weights) if is_settled else aligned.weights) @ chosen
    )
    key = KeyOrientation(
        tried[heading], symmetry, not undone, mean, since, float(scatter[symmetry, heading, undone])
    )
    cosines = np.minimum(np.abs(chosen @ mean), 1)
    return key, folds[symmetry, 0, heading, undone], 2 * np.arccos(cosines)


def _robust_weights(orientations: Array, weights: Array) -> Array:
    """The weights of (K, 4) nearby orientations, lowered for any that is far from the rest."""
    apart = 2 * np.linalg.norm(orientations - np.median(orientations, axis=0), axis=1)
    outlying = (apart / (CLEARLY * (np.median(apart) + STEADY))) ** 4
    return weights / (1 + outlying)


def _scatter(means: Array) -> Array:
    """The RMS angle of unit quaternions about their (..., 4) means, from how short those are."""
    return 2 * np.sqrt(np.maximum(1 - np.square(means).sum(axis=-1), 0))


def _position_penalty(
    aligned: AlignedExamples, keyframe: Keyframe, heading: Array, folds: Indices
) -> Array:
    """A factor on each symmetry of the object: under 1 if it also makes the positions agree.

    This tells a box that is gripped at either end from a gripper that is held either way round.
    """
    offsets = aligned.positions[:, keyframe.node] - aligned.frames[:, keyframe.frame, :3]
    local = quaternions.rotate(conjugate(heading), offsets)
    rotations = np.take_along_axis(_S[~_OF_TOOL], folds[..., None], axis=1)
    folded = quaternions.rotate(conjugate(rotations), local).swapaxes(0, 1)
    chance = (PRECISE * aligned.size) ** 2
    return 1.1 * np.sqrt((aligned.variance(folded) + chance) / (aligned.variance(local) + chance))
