"""The takes that stand out. They are only suspects, until a model of the rest has judged them."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from handhold.numerics import Array, Mask
from handhold.takes.judging import FEWEST_TAKES, HESITANT, PLACE_LEEWAY, TURN_LEEWAY
from handhold.task.examples import Example
from handhold.task.outcome import goals_of
from handhold.task.review import greatest_tilt, usual_events
from handhold.task.tolerances import CLEARLY, VISIT
from handhold.task.way import Way


def fumbles_among(examples: Sequence[Example], size: float) -> list[Example]:
    """Those that need more grasps and far longer than two others, to move the same objects."""
    moved = {e: tuple(np.linalg.norm(e.moves[-1], axis=1) > VISIT * size / 2) for e in examples}

    def is_clumsier(one: Example, other: Example) -> bool:
        is_slower = one.time[-1] > HESITANT * other.time[-1]
        return is_slower and len(one.events) > len(other.events) and moved[one] == moved[other]

    return [e for e in examples if any(moved[e]) and sum(is_clumsier(e, o) for o in examples) > 1]


def suspects_among(examples: Sequence[Example], ways: Sequence[Way]) -> Iterator[list[Example]]:
    """Sets of suspects, the plainest first, since a bad take makes good ones stand out too."""
    usual = usual_events(examples)
    yield [each for each in examples if len(each.events) not in usual]
    names = {each.name for each in _away_from_objects(examples, ways)}
    names -= {each.name for way in ways[1:] if way.count > 1 for each in way.examples}
    yield [each for each in examples if each.name in names]
    tilts = np.concatenate([greatest_tilt(way.aligned.orientations, way) for way in ways])
    is_far = _far(tilts[:, None, None], TURN_LEEWAY)
    names = set(compress((each.name for way in ways for each in way.examples), is_far))
    yield [each for each in examples if each.name in names]
    sure = {
        e.name for way in ways for e, odd in zip(way.examples, _odd(way), strict=True) if not odd
    }
    yield [each for each in examples if each.name not in sure]


def _away_from_objects(examples: Sequence[Example], ways: Sequence[Way]) -> list[Example]:
    """Those that do not grip, let go or leave a part at an object where most others do."""
    main = ways[0]
    known = {each.name: each for way in ways for each in way.examples}  # In canonical form.
    count = len(main.examples[0].events)
    alike = [known.get(each.name, each) for each in examples if len(each.events) == count]
    if len(alike) < FEWEST_TAKES:
        return []
    offsets = []
    for each in alike:
        rows = each.time[:-1].searchsorted([event.time for event in each.events])
        tool = (
            main.aligned.layout.tool_poses(each.points[rows])[:, :3] if count else np.empty((0, 3))
        )
        pairs = tool[:, None] - each.scene[:, :3], each.final[:, None, :3] - each.final[:, :3]
        offsets.append(np.vstack(pairs).reshape(-1, 3))
    x, y, z = np.moveaxis(np.array(offsets), -1, 0)
    polar = np.stack([np.hypot(x, y), z], axis=-1)  # However the object is turned.
    usual = np.median(polar, axis=0)
    is_near = np.linalg.norm(usual, axis=1) < VISIT * main.aligned.size
    is_agreed = np.median(np.linalg.norm(polar - usual, axis=2), axis=0) < main.leeway
    far = _far(polar[:, is_near & is_agreed], main.leeway)
    return [each for each, is_far in zip(alike, far, strict=True) if is_far]


def _odd(way: Way) -> Mask:
    """(K,) the examples that its model misses unusually, in path, orientation or outcome."""
    if len(way.examples) < FEWEST_TAKES:
        return np.zeros(len(way.examples), dtype=bool)
    leeway = np.full(len(way.at_work), PLACE_LEEWAY * way.aligned.size)
    leeway[way.aligned.stops] = CLEARLY * way.leeway  # A take that skips one hides its keyframe.
    leeway[way.at_work] = way.leeway
    leeway[~way.on_the_job] = np.inf
    found = _far(way.residuals, leeway) | _far(way.angles[..., None], TURN_LEEWAY)
    for goal in goals_of(way, knows_start=True):
        if way.position_model.arcs:  # A door is opened further or less far, but not hardly at all.
            moves = np.array([(each.final - each.scene)[goal.part, :3] for each in way.examples])
            found |= 2 * np.linalg.norm(moves, axis=1) < goal.change[0] - way.leeway
        elif goal.is_tracked:
            found |= _far(goal.shown[:, None, :3], way.leeway)
    return found


def _far(values: Array, leeway: Array | float) -> Mask:
    """(K,) whether any of an example's (K, n, d) values is an outlier, as in Hampel's test."""
    apart = np.linalg.norm(values - np.median(values, axis=0), axis=-1)
    return (apart > np.hypot(CLEARLY * np.median(apart, axis=0), leeway)).any(axis=1)
