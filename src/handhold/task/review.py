"""Whether a take does the job as the others did, given where its own objects were.

The rule is that of takes/judging.py, with the plan for the take's own scene in place of a mean.
"""

from collections.abc import Iterator, Sequence
from statistics import multimode
from typing import NamedTuple

import numpy as np

from handhold.numerics import Array, quaternions
from handhold.takes.faithfulness import FAR
from handhold.takes.judging import FEWEST_TAKES, PLACE_LEEWAY, TURN_LEEWAY, Finding, allowance
from handhold.task.alignment import FIRST_OBJECT, AlignedExamples, offsets_across, smoothed
from handhold.task.examples import Example
from handhold.task.outcome import goals_of
from handhold.task.symmetry import up
from handhold.task.tolerances import CLEARLY, MOVED
from handhold.task.way import Way

DIFFERENT_JOB = 3.0  # The score of a take that grips, or moves an object, unlike the others.


class Comparison(NamedTuple):
    """A take against the plan for its scene."""

    tool: Finding  # The worst that the tool did.
    outcome: Finding  # The worst that became of an object.
    work: float  # The worst score where the tool works, and of the outcome.
    error: float  # The plan's largest miss where the tool works.

    @property
    def score(self) -> float:
        return max(self.tool.score, self.outcome.score)


def compared(example: Example, way: Way) -> Comparison:
    """`example` is in the canonical form of the way's own."""
    model = way.aligned
    raw = AlignedExamples.unaligned([example], model.layout)
    take = raw.aligned_with(way.tool_path(raw.frames[0])[None, :, :3], model)
    plan = way.tool_path_like(raw.frames[0], take.orientations[0])
    if way.choices > 1 or way.position_model.tool_points.any():  # It may have gone round otherwise.
        take = raw.aligned_with(plan[None, :, :3], model)
        plan = way.tool_path_like(raw.frames[0], take.orientations[0])
    misses = np.linalg.norm(offsets_across(plan[:, :3], take.positions[0]), axis=1)
    at_work = max(
        *_misplaced(take, misses, way), _is_askew(take, plan, way), _tilts(take, plan, way)
    )
    tool = _other_job(example, raw, way) or max(_strays(take, misses, way), at_work)
    goals = [goal for goal in goals_of(way, knows_start=True) if goal.is_tracked]
    outcome = max((g.finding(example.final, example.scene) for g in goals), default=Finding(0, ""))
    return Comparison(tool, outcome, max(at_work, outcome).score, float(misses[way.at_work].max()))


def usual_events(examples: Sequence[Example]) -> list[int]:
    """How many grasps and releases most takes have, and any other number that several have."""
    counts = [len(each.events) for each in examples for _ in range(each.count)]
    return multimode(counts) + [
        count for count in set(counts) if counts.count(count) >= FEWEST_TAKES
    ]


def greatest_tilt(orientations: Array, way: Way) -> Array:
    """(...) how far the tool tilts in (..., N, 4) orientations, from its first grasp or start."""
    first = next((keyframe.node for keyframe in way.keyframes if keyframe.name == "grasp"), 0)
    ups = up(orientations[..., first : way.on_the_job.sum(), :])
    return np.arccos(np.clip((ups * ups[..., :1, :]).sum(axis=-1).min(axis=-1), -1, 1))


def _other_job(example: Example, raw: AlignedExamples, way: Way) -> Finding | None:
    model, usual = way.aligned, usual_events(way.examples)
    if (ours := len(example.events)) not in usual:
        words = f"its gripper closes or opens {_times(ours)}, and the task's {_times(usual[0])}"
        return Finding(DIFFERENT_JOB, words)
    for index in model.moved:
        least = min(MOVED * model.size, model.travel[..., index].max(axis=1).min() / 2)
        if raw.travel[..., index].max() < least:
            words = f"{model.layout.objects[index]} stays where it is, and in the task it moves"
            return Finding(DIFFERENT_JOB, words)
    return None


def _strays(take: AlignedExamples, misses: Array, way: Way) -> Finding:
    """How far the tool is from the plan, beside the examples' scatter about theirs."""
    model, counts = way.aligned, np.array([each.count for each in way.examples])
    squares = np.square(model.positions - way.expected).sum(axis=2, keepdims=True)
    variance = smoothed(model.mean(squares * counts[:, None, None]), 6.0)[:, 0]
    # A motion's leeway stands in for the scatter at first, until the examples pin the model down.
    count = len(counts)
    scatter = (variance + variance.mean() + (PLACE_LEEWAY * model.size) ** 2 / count**3) / 2
    # Of squares, so that to and fro do not cancel.
    apart = np.sqrt(smoothed(np.square(misses)[:, None], 2.0)[:, 0])
    scores = apart / np.sqrt(allowance(scatter, FAR * model.size, count))
    node = int((scores * way.on_the_job).argmax())
    return Finding(float(scores[node]), _off_plan(take, way, node, apart[node]))


def _misplaced(take: AlignedExamples, misses: Array, way: Way) -> Iterator[Finding]:
    """The same where the tool works, with less leeway. What it holds adds its grasp's scatter."""
    variance = way.aligned.variance(way.residuals)
    for keyframe in way.keyframes:
        if way.at_work[node := keyframe.node] and way.count >= FEWEST_TAKES - 1:
            scatter = variance[node] + (variance[keyframe.grasp] if keyframe.grasp else 0)
            allowed = np.sqrt(allowance(scatter, way.leeway, len(way.examples)))
            yield Finding(misses[node] / allowed, _off_plan(take, way, node, misses[node]))


def _is_askew(take: AlignedExamples, plan: Array, way: Way) -> Finding:
    """How far the tool is turned from the plan where it works at an object.

    A few takes do not show whether what is held must be lined up, so from its grasp on the tool
    may also turn as much as it did in one of them.
    """
    worst, own, shown = Finding(0.0, ""), take.orientations[0], way.aligned.orientations
    keys = way.orientation_model.keys if way.orientation_model and take.layout.tracked else ()
    grasp = None
    for keyframe, key in zip(way.keyframes[1:], keys, strict=False):
        node, expected = keyframe.node, plan[None, keyframe.node, 3:]
        if keyframe.grasp is not None or keyframe.name.startswith("grasp"):
            grasp = keyframe.grasp
        if grasp is not None and way.count < FEWEST_TAKES:
            since = quaternions.between(shown[:, grasp], shown[:, node])
            expected = np.vstack([expected, quaternions.multiply(own[grasp], since)])
        angle = 2 * np.arccos(min(np.abs(expected @ own[node]).max(), 1))
        score = angle / np.sqrt(allowance(key.scatter**2, TURN_LEEWAY, way.count))
        if way.position_model.tool_points[way.keyframes.index(keyframe)].any():
            score /= CLEARLY  # Its tip is in place however it is turned.
        if keyframe.frame >= FIRST_OBJECT and way.on_the_job[node]:
            fault = f"the tool is turned {np.degrees(angle):.0f}° from the plan for its scene"
            worst = max(worst, Finding(float(score), f"{_when(take, way, node)} {fault}"))
    return worst


def _tilts(take: AlignedExamples, plan: Array, way: Way) -> Finding:
    """Whether the tool tilts as far as planned, as in pouring, which may be between keyframes."""
    own, planned = greatest_tilt(np.array([take.orientations[0], plan[:, 3:]]), way)
    allowed = allowance(greatest_tilt(way.aligned.orientations, way).var(), TURN_LEEWAY, way.count)
    words = (
        f"the tool tilts by {np.degrees(own):.0f}°, and in the plan by {np.degrees(planned):.0f}°"
    )
    return Finding(abs(own - planned) / np.sqrt(allowed), words)


def _off_plan(take: AlignedExamples, way: Way, node: int, miss: float) -> str:
    far = way.aligned.layout.length(miss)
    return f"{_when(take, way, node)} the tool is {far} from the plan for its scene"


def _when(take: AlignedExamples, way: Way, node: int) -> str:
    keyframe = way.keyframes[int(way.position_model.shares[node].argmax())]
    return f"at {take.time[0, node]:.1f} s into the movement, near {way.frame_name(keyframe)},"


def _times(count: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count} times")
