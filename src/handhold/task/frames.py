"""Finding the keyframes, and the reference frame of each.

A keyframe's frame is the one in which the other takes best predict each take. Distance is the
prior, which decides where they cannot tell, as with one take.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from handhold.numerics import Array, Indices, Mask, quaternions
from handhold.task.alignment import FIRST_OBJECT, START, WORLD, AlignedExamples
from handhold.task.keyframes import Keyframe, carried, inserted
from handhold.task.rhythms import Rhythm
from handhold.task.tolerances import (
    CLEARLY,
    EXACT,
    MOVED,
    NEARNESS,
    PERHAPS,
    PRECISE,
    REACH,
    STEADY,
    TOUCH,
    VISIT,
    WINDOW,
)
from handhold.task.tool_point import fit_tool_point, is_tool_point

AFAR = 1.3  # Times the reach: all frames beyond count as this far, and the world as a little less.
TURNING_BACK = 0.6  # A path whose chord is under this share of its length turns back.


class Evidence:
    """How near the tool is to each frame at each node, and how well the examples agree in it."""

    def __init__(self, aligned: AlignedExamples) -> None:
        self.aligned, self.size = aligned, aligned.size
        self.distance, self.scatter = self._measured(aligned.positions)
        if aligned.layout.oriented and len(aligned.weights) > 2:
            events = [round(event.end if event.closes else event.begin) for event in aligned.events]
            self._try_tool_point(np.union1d(aligned.stops, events).astype(int))

    def keyframes(self, rhythm: Rhythm | None) -> tuple[Keyframe, ...]:
        """The start, the end, the gripper's events and the contacts, in order."""
        aligned, last = self.aligned, len(self.distance) - 1
        onsets = {_onset(aligned, index): FIRST_OBJECT + index for index in aligned.moved}
        moments = dict.fromkeys([*onsets, *(rhythm[:2] if rhythm else ())], "contact")
        moments |= {round(e.end if e.closes else e.begin): e.name for e in aligned.events}
        moments = {node: name for node, name in moments.items() if 0 < node < last} | {last: "end"}

        keyframes = [Keyframe(0, START, "start")]
        for node, name in sorted(moments.items()):
            keyframe = _after(keyframes[-1], node, name)
            if keyframe.grasp == keyframes[-1].node:
                keyframe = keyframe._replace(held=self._taken(keyframe, moments))
            opens = min(
                (n for n in moments if n > node and moments[n].startswith("release")), default=last
            )
            taken = [onsets[n] for n in sorted(onsets) if keyframes[-1].node < n < opens]
            if name == "contact" and node in onsets:
                frame = onsets[node]
            elif name.startswith("grasp") and taken:
                frame = taken[0]
            else:
                frame = self.reference_frame(keyframe, keyframes[-1])
            keyframes.append(keyframe._replace(frame=frame))

        for frame in sorted({*range(FIRST_OBJECT, self.distance.shape[1])} - {*onsets.values()}):
            for visit in self.visits(frame, keyframes):
                *keyframes, end = inserted(keyframes, visit)
                keyframes.append(end._replace(frame=self.reference_frame(end, keyframes[-1])))
        return tuple(keyframes)

    def _taken(self, keyframe: Keyframe, moments: Mapping[int, str]) -> int:
        """The frame of the object that moves most in a hold, or else that of its grasp."""
        opens = (n for n in moments if n >= keyframe.node and moments[n].startswith("release"))
        moves = self.aligned.moves[:, keyframe.grasp : min(opens, default=None), self.aligned.moved]
        travel = self.aligned.mean(np.linalg.norm(np.ptp(moves, axis=1), axis=2))
        if travel.max(initial=0) < MOVED * self.size:
            return keyframe.held
        return FIRST_OBJECT + self.aligned.moved[travel.argmax()]

    def reference_frame(self, keyframe: Keyframe, before: Keyframe) -> int:
        """The reference frame of a keyframe: one that is near, and in which the examples agree.

        If nothing is near, the reference frame stays the same, unless the tool has lifted its
        object away, or has gone to fetch another. An empty hand that only retreats is near nothing
        but its start.
        """
        distance, scatter = self.distance[keyframe.node].copy(), self.scatter[keyframe.node]
        if keyframe.grasp is not None:
            further, looser = self._measured(carried(self.aligned, keyframe)[:, None])
            further[0, keyframe.held] = looser[0, keyframe.held] = np.inf  # A hinge never moves.
            distance, scatter = np.minimum(distance, further[0]), np.minimum(scatter, looser[0])
        reach = REACH * self.size
        # Where an object began counts as near only for what is put right there.
        vacated = [keyframe.held, *(FIRST_OBJECT + index for index in self.aligned.moved)]
        distance[vacated] = np.where(
            distance[vacated] < TOUCH * self.size, distance[vacated], np.inf
        )
        if keyframe.name == "end" and before.name.startswith("release"):
            distance[FIRST_OBJECT:] = np.inf
        if keyframe.name != "end" or distance[START] > TOUCH * self.size:
            distance[START] = np.inf
        path = self.aligned.positions[:, before.node : keyframe.node + 1]
        rise = self.aligned.mean(path[..., 2].max(axis=1) - path[:, 0, 2])
        across = self.aligned.mean(np.linalg.norm(path[:, -1, :2] - path[:, 0, :2], axis=1))
        goes_on = keyframe.grasp is not None or keyframe.name.startswith("grasp")
        lifted = goes_on and min(rise, across) > TOUCH * self.size
        distance = np.minimum(distance, AFAR * reach)
        distance[WORLD] = (1 + AFAR) / 2 * reach
        usual = WORLD if lifted or before.frame == START else before.frame
        distance[usual] = min(distance[usual], reach)
        return int(np.argmin(self._costs(scatter + self._unturned(keyframe, before), distance)))

    def _unturned(self, keyframe: Keyframe, before: Keyframe) -> Array:
        """(frames,) a little scatter for each, if another explains the tool's orientation."""
        aligned = self.aligned
        if not aligned.layout.oriented:
            return np.zeros(1)
        now, then = (aligned.orientations[:, each.node, None] for each in (keyframe, before))
        local = quaternions.between(np.hstack([aligned.frames[..., 3:], then]), now)
        angles = STEADY**2 + 4 * aligned.mean(1 - np.square((local * local[0]).sum(axis=2)))
        explains = CLEARLY**2 * angles[:-1] < min(angles[WORLD], angles[-1])
        return (PRECISE * self.size) ** 2 * CLEARLY * (explains.any() & ~explains)

    def visits(self, frame: int, keyframes: Sequence[Keyframe]) -> list[Keyframe]:
        """Where the tool begins and ends any further piece of work at an object."""
        nodes, apart = np.array([each.node for each in keyframes]), self.distance[:, frame]
        known = [each.node for each in keyframes[:-1] if each.frame == frame]

        def leaves(one: int, other: int) -> bool:
            between = apart[min(one, other) : max(one, other) + 1]
            return bool(between.max() > between[[0, -1]].max() + VISIT * self.size / 2)

        for tried in (self.aligned.stops.tolist(), [] if known else [int(apart.argmin())]):
            free = [node for node in tried if np.abs(node - nodes).min() >= WINDOW]
            free = [node for node in free if all(leaves(node, other) for other in known)]
            if found := [node for node in free if self._works_at(frame, node, keyframes)]:
                costs = self._costs(self.scatter[:, frame], apart)
                best = min(found + known, key=lambda node: costs[node])
                exact = len(self.aligned.weights) * (PRECISE * self.size) ** 2
                alike = costs < PERHAPS**2 * costs[best] + exact
                alike &= np.abs(apart - apart[best]) < MOVED * self.size / 2
                found = [node for node in found if alike[node]]
                cuts = [i for i, pair in enumerate(pairwise(found), start=1) if leaves(*pair)]
                return [
                    Keyframe(node, frame, "contact")
                    for run in (np.split(np.array(found), cuts) if found else ())
                    for node in _ends_of(run, costs)
                ]
        return []

    def _works_at(self, frame: int, node: int, keyframes: Sequence[Keyframe]) -> bool:
        """Whether the tool touches an object, turns back at it, or is shown to follow it."""
        scatter, apart = self.scatter[node], self.distance[node, frame] / self.size
        costs, exact = self._costs(scatter, self.distance[node]), (EXACT * self.size) ** 2
        if costs[frame] > costs[FIRST_OBJECT:].min() or apart > REACH:
            return False
        if apart < TOUCH or (apart < VISIT and self._turns_back(node)):
            return bool(scatter[frame] <= scatter[WORLD] + (PRECISE * self.size) ** 2)
        is_shown = CLEARLY**2 * (scatter[frame] + exact) < scatter[WORLD]
        return bool(is_shown and self._only_explains(frame, node, keyframes))

    def _only_explains(self, frame: int, node: int, keyframes: Sequence[Keyframe]) -> bool:
        """Whether a frame is clearly better at a node than those of the keyframes around it."""
        before = max(keyframe for keyframe in keyframes if keyframe.node < node)
        after, positions = keyframes[keyframes.index(before) + 1], self.aligned.positions
        if frame == after.frame:  # The stage ends at it, so only a turn is a moment of its own.
            return self._turns_back(node)
        first, last = (positions[:, each.node] - positions[:, node] for each in (before, after))
        blends = self.aligned.variance(np.linspace(first, last, axis=1))
        others = min(*blends, *self.scatter[node, [before.frame, after.frame]])
        return bool(CLEARLY**2 * self.scatter[node, frame] < others)

    def _turns_back(self, node: int) -> bool:
        around = self.aligned.positions[:, max(node - 2 * WINDOW, 0) : node + 2 * WINDOW + 1]
        length = np.linalg.norm(np.diff(around, axis=1), axis=2).sum()
        return bool(
            np.linalg.norm(around[:, -1] - around[:, 0], axis=1).sum() < TURNING_BACK * length
        )

    def via_point(
        self, keyframes: Sequence[Keyframe], shares: Array, free: Mask, needed: float
    ) -> Keyframe | None:
        """A `free` node at which some frame does far better than those of the keyframes."""
        if len(self.aligned.weights) < 3:
            return None
        positions = self.aligned.positions
        nodes, frames = [a.node for a in keyframes], [a.frame for a in keyframes]
        unexplained = self.aligned.variance(positions - shares @ positions[:, nodes])
        stage = np.searchsorted(nodes, np.arange(len(shares)), side="right").clip(1, len(nodes) - 1)
        for side in (stage - 1, stage):
            referred = self.scatter[np.arange(len(shares)), np.array(frames)[side]]
            unexplained = np.minimum(unexplained, referred)
        distance = np.minimum(self.distance, AFAR * VISIT * self.size)
        distance[:, WORLD] = VISIT * self.size
        costs = self.scatter + (PRECISE * self.size) ** 2
        gains = unexplained[:, None] / costs
        gains[(np.abs(np.arange(len(shares))[:, None] - nodes) < WINDOW).any(axis=1) | ~free] = 0
        node = int(gains.max(axis=1).argmax())
        if gains[node].max() < needed**2:
            return None
        frame = int(np.argmin(costs[node] + (NEARNESS * distance[node]) ** 2))
        works = frame >= FIRST_OBJECT and frame not in frames and self._turns_back(node)
        return Keyframe(node, frame, "contact" if works else "pass")

    def _costs(self, scatter: Array, distance: Array) -> Array:
        """The prior counts as one take, and each other take adds to the evidence."""
        return (len(self.aligned.weights) - 1) * scatter + (NEARNESS * distance) ** 2

    def _try_tool_point(self, nodes: Indices) -> None:
        """At these nodes, measure from another point of the tool if the takes agree on that."""
        aligned, cells = self.aligned, (nodes, slice(FIRST_OBJECT, None))
        axes = aligned.axes[:, None, None, FIRST_OBJECT:]
        axes = np.concatenate([axes, np.broadcast_to(np.eye(3), axes.shape)], axis=1)
        rotations = axes.mT @ quaternions.to_matrix(aligned.orientations[:, None, nodes, None])
        offsets = (aligned.offsets[:, None, nodes, :, None] @ axes)[..., 0, :]
        point, variance = fit_tool_point(rotations, offsets, aligned.weights)
        apart = np.linalg.norm(
            aligned.mean(offsets + (rotations @ point[..., None])[..., 0]), axis=-1
        )
        is_point = is_tool_point(point, variance, aligned.variance(offsets).min(axis=0), self.size)
        for known, found in ((self.scatter, variance), (self.distance, apart)):
            known[cells] = np.minimum(known[cells], np.where(is_point, found, np.inf).min(axis=0))

    def _measured(self, positions: Array) -> tuple[Array, Array]:
        """The (n, frames) distance and variance of the examples' (K, n, 3) positions.

        Near an object, the examples may agree but for a turn about it. So there the variance of
        their height and of their distance counts, twice over since it leaves out the direction.
        """
        aligned = self.aligned
        offsets = positions[:, :, None] - aligned.frames[:, None, :, :3]
        radius = np.hypot(offsets[..., 0], offsets[..., 1])
        distance = aligned.mean(np.hypot(radius, offsets[..., 2]))
        polar = 2 * aligned.variance(np.stack([radius, offsets[..., 2]], axis=-1))
        polar[:, :FIRST_OBJECT] = np.inf
        polar[distance > REACH * self.size] = np.inf
        own = (offsets.swapaxes(1, 2) @ aligned.axes).swapaxes(1, 2)
        return distance, np.min([aligned.variance(offsets), aligned.variance(own), polar], axis=0)


def _ends_of(nodes: Indices, costs: Array) -> list[int]:
    """The first and the last of some nodes, or the best if they are all one moment."""
    is_brief = nodes[-1] - nodes[0] < 2 * WINDOW
    return nodes[[costs[nodes].argmin()] if is_brief else [0, -1]].tolist()


def _after(before: Keyframe, node: int, name: str) -> Keyframe:
    """The keyframe that follows `before`, with what the tool holds by then and no frame yet."""
    if before.name.startswith("grasp") and before.frame >= FIRST_OBJECT:
        return Keyframe(node, WORLD, name, before.node, before.frame)
    if before.name.startswith("release"):
        return Keyframe(node, WORLD, name)
    return Keyframe(node, WORLD, name, before.grasp, before.held)


def _onset(aligned: AlignedExamples, index: int) -> int:
    """The last node before an object sets off. Settling, or a nudge, is not yet that."""
    travel = aligned.mean(aligned.travel[..., index])
    under_way = int(np.argmax(travel > 0.3 * travel.max()))
    return int(np.flatnonzero(travel[:under_way] <= 0.1 * travel.max()).max(initial=1))
