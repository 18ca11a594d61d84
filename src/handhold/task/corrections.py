"""Places that a user has asked plans to pass, each in one scene, and how they fade around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from handhold.errors import HandholdError, unknown
from handhold.motion import Motion
from handhold.motion.stages import Stage
from handhold.numerics import Array, Frozen, quaternions
from handhold.skill import State
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.layout import Layout
from handhold.task.tolerances import EXACT, LEVER, REACH, TOUCH, VISIT
from handhold.task.way import Way
from handhold.values.channels import Posture
from handhold.values.checks import shaped
from handhold.values.poses import POSE

MOST_CORRECTIONS = 100
ROUNDS = 3  # Of planning and measuring, after which a correction holds even for a tool on the move.


@dataclass(frozen=True, eq=False)
class Correction(Frozen):
    """In `scene`, the tool is to have `pose` at the end of one stage."""

    scene: Array  # (objects, 7)
    stage: str
    pose: Array  # (7,)
    shift: Array  # (6,) the translation and the rotation vector that bring the model's plan there.

    @classmethod
    def from_state(cls, state: State, objects: int) -> Self:
        shapes = {"scene": (objects, 7), "pose": (7,), "shift": (6,)}
        arrays = {key: shaped(state[key], shape, "a correction") for key, shape in shapes.items()}
        return cls(stage=str(state["stage"]), **arrays)


Planner = Callable[[Array, Sequence[Correction]], Motion]  # For a scene, with these corrections.


def with_correction(
    known: Sequence[Correction], scene: Array, stage: str, posture: Posture, way: Way, plan: Planner
) -> tuple[Correction, ...]:
    """The corrections with one more, which replaces any for that stage in the same place."""
    layout, size, motion = way.aligned.layout, way.aligned.size, plan(scene, known)
    now = _posture_at(motion, stage)
    pose = _asked(posture, now, layout)
    if (far := float(np.linalg.norm(pose[:3] - _tool_in(now, layout)[:3]))) > VISIT * size:
        raise HandholdError(
            f"This would move the {stage} by {layout.length(far)}, which is another job. Give the "
            "place itself and not a change, in the takes' unit, or teach a take that goes there."
        )
    kept = [c for c in known if c.stage != stage or _distance(c, scene, way) > EXACT * size]
    if len(kept) >= MOST_CORRECTIONS:
        raise HandholdError(f"A task holds up to {MOST_CORRECTIONS} corrections. Teach it anew.")
    return (*kept, solved(Correction(scene, stage, pose, np.zeros(6)), kept, layout, plan))


def solved(
    correction: Correction, others: Sequence[Correction], layout: Layout, plan: Planner
) -> Correction:
    """The correction with the shift at which the plan passes its pose."""
    correction = replace(correction, shift=np.zeros(6))
    for _ in range(ROUNDS):
        motion = plan(correction.scene, [*others, correction])
        now, pose = _tool_in(_posture_at(motion, correction.stage), layout), correction.pose
        turn = quaternions.multiply(pose[3:], quaternions.conjugate(now[3:]))
        miss = np.append(pose[:3] - now[:3], quaternions.to_vector(np.copysign(1, turn[0]) * turn))
        correction = replace(correction, shift=correction.shift + miss)
    return correction


def corrected(tool: Array, way: Way, scene: Array, corrections: Sequence[Correction]) -> Array:
    """A way's path of (N, 7) poses in a scene, with what the corrections add there.

    Those of one stage are weighted by inverse distance, as in Shepard's interpolation, which never
    overshoots. They fade to nothing by Wendland's function, within the tool's reach of their scene.
    """
    aligned, shares, names = way.aligned, way.position_model.shares, _numbered(way.stages)
    shifts, places = np.zeros((len(shares), 6)), aligned.mean(aligned.positions)
    for stage in {each.stage for each in corrections} & {*names}:
        own = [each for each in corrections if each.stage == stage]
        apart = np.minimum(
            [_distance(each, scene, way) / (REACH * aligned.size) for each in own], 1
        )
        fades = (1 - apart) ** 4 * (4 * apart + 1)
        if fades.any():
            weights, index = fades / (apart**2 + 1e-12), names.index(stage) + 1
            shift = fades.max() * weights @ [each.shift for each in own] / weights.sum()
            # A contact that follows a grasp in the same place goes with it.
            here = way.keyframes[index]
            together = [
                i == index
                or (
                    abs(i - index) == 1
                    and k.frame == here.frame
                    and "contact" in (k.name, here.name)
                    and np.linalg.norm(places[k.node] - places[here.node]) < TOUCH * aligned.size
                )
                for i, k in enumerate(way.keyframes)
            ]
            shifts += np.outer(shares @ np.array(together), shift)
    turned = quaternions.multiply(quaternions.from_vector(shifts[:, 3:]), tool[:, 3:])
    return np.hstack([tool[:, :3] + shifts[:, :3], turned])


def _distance(correction: Correction, scene: Array, way: Way) -> float:
    """How far the stage's reference frame is from where it was, or else the furthest object."""
    frames = dict(zip(_numbered(way.stages), (k.frame for k in way.keyframes[1:]), strict=True))
    part = frames.get(correction.stage, 0) - FIRST_OBJECT
    apart = [0.0]
    for index in [part] if part >= 0 else way.objects:
        ours, theirs, alike = scene[index], correction.scene[index], way.alike(index)
        cosine = (
            1 if alike is None else np.abs(quaternions.multiply(theirs[3:], alike) @ ours[3:]).max()
        )
        turn = LEVER * way.aligned.size * 2 * np.arccos(min(cosine, 1))
        apart.append(np.hypot(np.linalg.norm(ours[:3] - theirs[:3]), turn))
    return max(apart)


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
    return _tool_in(np.where(np.isnan(given), now, given), layout)
