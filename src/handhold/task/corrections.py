"""Places that a user has asked plans to pass, each in one scene, and how they fade around it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from handhold.errors import HandholdError, unknown
from handhold.motion import Motion
from handhold.motion.stages import Stage
from handhold.numerics import ROUNDING, Array, Frozen, quaternions
from handhold.skill import State
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.layout import Layout
from handhold.task.tolerances import EXACT, LEVER, REACH, TOUCH, VISIT, WINDOW
from handhold.task.way import Way
from handhold.values.channels import Posture
from handhold.values.checks import shaped
from handhold.values.poses import POSE

logger = logging.getLogger(__name__)

MOST_CORRECTIONS = 100
ROUNDS = 3  # Of planning and measuring, after which a correction holds even for a tool on the move.


@dataclass(frozen=True, eq=False)
class Correction(Frozen):
    """In `scene`, the tool is to have `pose` at the end of one stage."""

    scene: Array  # (objects, 7)
    stage: str
    pose: Array  # (7,)
    asked: Array  # (6,) 1 for the parts of the shift that follow from the pose, and else 0.
    shift: Array  # (6,) the translation and the rotation vector that bring the model's plan there.

    @classmethod
    def from_state(cls, state: State, objects: int) -> Self:
        shapes = {"scene": (objects, 7), "pose": (7,), "asked": (6,), "shift": (6,)}
        arrays = {key: shaped(state[key], shape, "a correction") for key, shape in shapes.items()}
        return cls(stage=str(state["stage"]), **arrays)


Planner = Callable[[Array, Sequence[Correction]], Motion]  # For a scene, with these corrections.


def with_correction(
    known: Sequence[Correction], scene: Array, stage: str, posture: Posture, way: Way, plan: Planner
) -> tuple[Correction, ...]:
    """The corrections with one more, which adds to any for that stage in the same scene."""
    layout, size = way.aligned.layout, way.aligned.size
    now = _posture_at(plan(scene, known), stage)
    pose = _asked(posture, now, layout)
    change = _change(_tool_in(now, layout), pose)
    if (far := float(np.linalg.norm(change[:3]))) > VISIT * size:
        raise HandholdError(
            f"This would move the {stage} by {layout.length(far)}, which is another job. Give the "
            "place itself and not a change, in the takes' unit, or teach a take that goes there."
        )
    asked = np.append(np.abs(change[:3]) > ROUNDING, [np.abs(change[3:]).max() > ROUNDING] * 3)
    own = [c for c in known if c.stage == stage]
    same = [c for c in own if _distances(c, scene, way).max() < EXACT * size / WINDOW]
    if len(kept := [c for c in known if c not in same]) >= MOST_CORRECTIONS:
        raise HandholdError(f"A task holds up to {MOST_CORRECTIONS} corrections. Teach it anew.")
    asked = np.max([asked, *(c.asked for c in same)], axis=0).astype(float)
    new = Correction(scene, stage, pose, asked, _shift_in(scene, own, way))
    return (*kept, _solved(new, kept, layout, plan))


def carried_over(
    known: Sequence[Correction], defaults: tuple[Array, Array], way: Way, plan: Planner
) -> list[Correction]:
    """The corrections for a model that was fitted anew, but for those that it has outgrown.

    `defaults` are the scenes that gave, and now give, the orientations that a caller leaves out.
    """
    layout, (old, new) = way.aligned.layout, defaults
    kept: list[Correction] = []
    for each in known:
        scene, left_out = each.scene.copy(), np.isclose(each.scene, old)[:, 3:].all(axis=1)
        scene[left_out, 3:] = new[left_out, 3:]
        with suppress(HandholdError):
            motion = plan(scene, ())
            # If the parts have changed their order, the stage that was meant has another number.
            alike = [name for name in _numbered(motion.stages) if _kind(name) == _kind(each.stage)]
            places = [_tool_in(_posture_at(motion, name), layout)[:3] for name in alike]
            apart = np.linalg.norm(np.reshape(places, (-1, 3)) - each.pose[:3], axis=1)
            if alike and apart.min() < np.linalg.norm(each.shift[:3]) + way.leeway:
                moved = replace(each, scene=scene, stage=alike[apart.argmin()])
                kept.append(_solved(moved, kept, layout, plan))
                continue
        logger.warning(
            "A correction of the %s is dropped, since plans now go elsewhere.", each.stage
        )
    return kept


def _solved(
    correction: Correction, others: Sequence[Correction], layout: Layout, plan: Planner
) -> Correction:
    """The correction with the shift at which the plan passes its pose."""
    correction = replace(correction, shift=correction.shift * (1 - correction.asked))
    for _ in range(ROUNDS):
        now = _posture_at(plan(correction.scene, [*others, correction]), correction.stage)
        miss = _change(_tool_in(now, layout), correction.pose)
        correction = replace(correction, shift=correction.shift + miss * correction.asked)
    return correction


def _change(pose: Array, other: Array) -> Array:
    """(6,) the translation and the shortest rotation vector from one pose to another."""
    turn = quaternions.multiply(other[3:], quaternions.conjugate(pose[3:]))
    return np.append(other[:3] - pose[:3], quaternions.to_vector(np.copysign(1, turn[0]) * turn))


def corrected(tool: Array, way: Way, scene: Array, corrections: Sequence[Correction]) -> Array:
    """A way's path of (N, 7) poses in a scene, with what the corrections add there."""
    shifts = np.zeros((len(tool), 6))
    for index, stage in enumerate(_numbered(way.stages), start=1):
        if own := [each for each in corrections if each.stage == stage]:
            shifts += np.outer(_share_of(index, way), _shift_in(scene, own, way))
    turned = quaternions.multiply(quaternions.from_vector(shifts[:, 3:]), tool[:, 3:])
    return np.hstack([tool[:, :3] + shifts[:, :3], turned])


def _shift_in(scene: Array, corrections: Sequence[Correction], way: Way) -> Array:
    """(6,) that of one stage's corrections in a scene.

    They are weighted by inverse distance, as in Shepard's interpolation, which never overshoots.
    They fade by Wendland's function, with the distance of the stage's own object.
    """
    if not corrections:
        return np.zeros(6)
    frames = dict(zip(_numbered(way.stages), (k.frame for k in way.keyframes[1:]), strict=True))
    part = frames[corrections[0].stage] - FIRST_OBJECT
    apart = np.array([_distances(each, scene, way) for each in corrections]) / way.aligned.size
    own = np.minimum((apart[:, part] if part >= 0 else apart.max(axis=1)) / REACH, 1)
    fades = (1 - own) ** 4 * (4 * own + 1)
    weights = fades / (np.square(apart).sum(axis=1) + ROUNDING**2)
    return fades.max() * weights @ [each.shift for each in corrections] / (weights.sum() or 1)


def _share_of(index: int, way: Way) -> Array:
    """(N,) a keyframe's weight. A contact that adjoins it in the same place goes with it."""
    here, places = way.keyframes[index], way.aligned.mean(way.aligned.positions)
    share = way.position_model.shares[:, index].copy()
    for beside, other in enumerate(way.keyframes):
        adjoins = abs(beside - index) == 1 and other.name == "contact"
        apart = np.linalg.norm(places[other.node] - places[here.node])
        if adjoins and other.frame == here.frame and apart < TOUCH * way.aligned.size:
            share += way.position_model.shares[:, beside]
    return share


def _distances(correction: Correction, scene: Array, way: Way) -> Array:
    """(objects,) how far each that matters is from where it was, with its turn as a length."""
    apart = np.zeros(len(scene))
    for index in way.objects:
        ours, theirs, alike = scene[index], correction.scene[index], way.alike(index)
        cosines = (
            np.ones(1) if alike is None else quaternions.multiply(theirs[3:], alike) @ ours[3:]
        )
        turn = LEVER * way.aligned.size * 2 * np.arccos(min(np.abs(cosines).max(), 1))
        apart[index] = np.hypot(np.linalg.norm(ours[:3] - theirs[:3]), turn)
    return apart


def _kind(stage: str) -> str:
    return stage.partition("_")[0]


def _numbered(stages: Sequence[Stage]) -> list[str]:
    """The stages' names, with a second contact as "contact_2", as for a gripper's events."""
    names = [stage.name for stage in stages]
    counts = (names[:index].count(name) for index, name in enumerate(names))
    return [f"{name}_{n + 1}" if n else name for name, n in zip(names, counts, strict=True)]


def _posture_at(motion: Motion, stage: str) -> Array:
    ends = dict(zip(_numbered(motion.stages), (each.end for each in motion.stages), strict=True))
    if stage not in ends:
        raise unknown("stage", stage, ends)
    return motion.at(motion.events.get(stage, ends[stage]))[0]


def _tool_in(posture: Array, layout: Layout) -> Array:
    return layout.tool_poses(layout.coordinates.encode_rows(posture[None]))[0]


def _asked(posture: Posture, now: Array, layout: Layout) -> Array:
    """The tool's (7,) pose in a caller's posture, which a limb may give as x, y and z."""
    channels = layout.coordinates.channels
    if layout.limb and isinstance(posture, Mapping) and not set(posture) & set(channels.names):
        place, pose = POSE.select("xyz").posture(posture, "a correction"), _tool_in(now, layout)
        return np.append(np.where(np.isnan(place), pose[:3], place), pose[3:])
    given = channels.posture(posture, "a correction")
    for name in posture if isinstance(posture, Mapping) else ():
        if name not in layout.hand.names:
            raise HandholdError(
                f"A correction moves the tool, so it cannot set {name}. Teach that."
            )
    given = np.where(np.isnan(given), now, given)
    if limb := layout.limb:
        joints = given[[*map(channels.index, limb.names)]] * layout.joints[1]
        for name in compress(limb.names, joints != joints.clip(limb.chain.lower, limb.chain.upper)):
            raise HandholdError(f"This correction is beyond the range of {name}. Give less.")
    return _tool_in(given, layout)
