"""Takes that handle their parts in different orders, rewritten in one.

Either the places go with the turn, as when slots are filled, and then the parts swap names. Or each
part has a place of its own, and then the pieces of the take are put in another order.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from handhold.numerics import Array
from handhold.numerics.columns import runs
from handhold.numerics.distances import arc_length
from handhold.takes.events import events_along
from handhold.task.examples import Example, size_of
from handhold.task.layout import Layout
from handhold.task.tolerances import MOVED, REACH, TOUCH, VISIT

Order: TypeAlias = tuple[int, ...]  # The objects, as they are handled.


class Piece(NamedTuple):
    """The nodes from where the tool takes or touches an object, to where it lets go."""

    first: int
    last: int
    part: int


def pieces_of(example: Example, layout: Layout) -> list[Piece]:
    """The holds of a gripper that is used. Without any, the pushes and the touches."""
    tool, last = layout.tool_poses(example.points)[:, :3], len(example.time) - 1
    apart = np.linalg.norm(tool[:, None] - example.scene[:, :3] - example.moves, axis=2)
    size, pieces = size_of(tool), []
    for event, then in zip(example.events, [*example.events[1:], None], strict=False):
        grasp, release = example.time.searchsorted([event.end, then.end if then else np.inf])
        if event.closes and apart[grasp := min(grasp, last)].min() < REACH * size:
            pieces.append(Piece(grasp, min(release, last), int(apart[grasp].argmin())))
    if pieces:
        return pieces
    for part, travel in enumerate(np.linalg.norm(example.moves, axis=2).T):
        if travel[-1] > MOVED * size:
            first, done = np.argmax(travel[:, None] > travel[-1] * np.array([0.1, 0.9]), axis=0)
            pieces.append(Piece(first, done, part))
            continue
        for first, end in runs(apart[:, part] < VISIT * size / 2):
            if apart[nearest := first + int(apart[first:end, part].argmin()), part] < TOUCH * size:
                pieces.append(Piece(nearest, nearest, part))
    return sorted(pieces)


def disputed_order(examples: Sequence[Example], layout: Layout) -> Order:
    """The commonest order, if some takes handle the same parts in another. If not, empty."""
    if len(layout.objects) < 2 or not layout.tracked:
        return ()
    orders = Counter(_order(pieces_of(example, layout)) for example in examples)
    (usual, _), *others = orders.most_common()
    return usual if any(sorted(other) == sorted(usual) for other, _ in others) else ()


def relabelled(example: Example, order: Order, layout: Layout) -> Example:
    """The example with its parts under the names that they would have in `order`."""
    own = _order(pieces_of(example, layout))
    names = dict(zip(order, own, strict=False))
    if sorted(own) != sorted(order) or own != tuple(names[part] for part in order):
        return example
    rows = [names.get(index, index) for index in range(len(layout.objects))]
    poses = {key: getattr(example, key)[rows] for key in ("first", "scene", "final")}
    return replace(example, moves=example.moves[:, rows], **poses)


def reordered(example: Example, order: Order, layout: Layout) -> Example:
    """The example with its pieces in `order`. The moves between them are bent to fit."""
    pieces = pieces_of(example, layout)
    if _order(pieces) == order or sorted(_order(pieces)) != sorted(order):
        return example
    tool = layout.tool_poses(example.points)[:, :3]
    cuts, left = _cuts(pieces, tool), list(range(len(pieces)))
    spans = list(pairwise(cuts))  # A move, a piece, a move and so on.
    moves, shown = spans[::2], spans[1::2]
    for turn, part in enumerate(order):
        index = next(each for each in left if pieces[each].part == part)
        left.remove(index)
        spans[2 * turn + 1] = shown[index]

    rows = np.concatenate([np.arange(*span) for span in spans])
    steps, ends = np.diff(example.points, axis=0)[rows], np.cumsum([b - a for a, b in spans])
    goes_home = np.linalg.norm(tool[-1] - tool[cuts[-2]]) > REACH / 2 * size_of(tool)
    targets = [first for first, _ in spans[1::2]] + [len(tool) - 1] * bool(goes_home)
    for (first, last), end, target in zip(moves, ends[::2], targets, strict=False):
        miss = example.points[target] - example.points[0] - steps[:end].sum(axis=0)
        gone = np.diff(arc_length(tool[first : last + 1])) + 1e-12
        steps[end - len(gone) : end] += np.outer(gone / gone.sum(), miss)

    def summed(first: Array, steps: Array) -> Array:
        return np.concatenate([first[None], steps]).cumsum(axis=0)

    time = summed(example.time[0], np.diff(example.time)[rows])
    points = summed(example.points[0], steps)
    return replace(
        example,
        time=time,
        points=points,
        events=events_along(time, points, layout.coordinates),
        laps=example.laps[:0],
        moves=summed(example.moves[0], np.diff(example.moves, axis=0)[rows]),
    )


def _order(pieces: Sequence[Piece]) -> Order:
    return tuple(piece.part for piece in pieces)


def _cuts(pieces: Sequence[Piece], tool: Array) -> list[int]:
    """The nodes between moves and pieces. A piece keeps its approach and its retreat."""
    gone, margin = arc_length(tool), 2 * TOUCH * size_of(tool)
    works = gone[[0, *(node for piece in pieces for node in piece[:2]), -1]].reshape(-1, 2)
    margins = np.minimum(margin, np.ptp(works, axis=1) / 3)
    cuts = gone.searchsorted(works + np.outer(margins, [1, -1])).ravel().clip(max=len(tool) - 1)
    return [0, *np.maximum.accumulate(cuts[1:-1]).tolist(), len(tool) - 1]
