"""Examples on common nodes, so that one node is the same moment of the job in all of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Self

import numpy as np

from handhold.numerics import Array, Frozen, Indices, frozen, quaternions
from handhold.numerics.dtw import warping_path
from handhold.numerics.sampling import interpolate
from handhold.takes.events import Event, gripper_events
from handhold.task.examples import Example, size_of
from handhold.task.layout import Layout
from handhold.task.tolerances import MOVED, REACH, TOUCH, VISIT, WINDOW
from handhold.values.tolerances import TREMOR

OTHER_FRAMES = "the world", "the start"  # These come first, and then each object's.
WORLD, START = range(len(OTHER_FRAMES))
FIRST_OBJECT = len(OTHER_FRAMES)

# What the alignment weighs, beside positions in sizes: the direction of travel, and the state of
# the gripper and of each object, which runs from 0 to 1.
DIRECTION, STATE = 0.075, 0.25
PHASE = 5.0  # That of a lap of a rhythm, which is known and so outweighs all else.
ROUGHLY = 0.35 / 3, 0.35  # The weights of progress and height, which vary between scenes.
STIFFNESS = 0.004  # The cost of a step that stalls either side.
STEEP = math.tan(math.radians(30))  # A way this near to the vertical comes from above.
BRISK = 3.0  # An example counts by its pace to this power, since hesitation and fumbling take time.


@dataclass(frozen=True, eq=False)
class AlignedExamples(Frozen):
    """K examples at N common nodes."""

    layout: Layout
    frames: Array  # (K, frames, 7) the poses of the world, the start and each object.
    table: Array  # (K, N, columns): the time, the tool's pose, the objects' moves, the points.
    weights: Array  # (K,) how much each example counts; they sum to 1.
    size: float
    laps: tuple[Array, ...] = ()  # Each example's, if all have a rhythm.

    @classmethod
    def unaligned(cls, examples: Sequence[Example], layout: Layout) -> Self:
        """The examples as they are, with as many nodes as the most detailed one."""
        nodes, tables = max(len(example.time) for example in examples), []
        for each in examples:
            tool, moves = layout.tool_poses(each.points), each.moves.reshape(len(each.time), -1)
            table = np.column_stack([each.time, tool, moves, each.points])
            own = np.linspace(0, 1, len(table))
            tables.append(interpolate(own, table, np.linspace(0, 1, nodes), cubic=True))
        frames = np.array(
            [frames_of(e.scene, t[0, 1:8]) for e, t in zip(examples, tables, strict=True)]
        )
        counts, stacked = np.array([each.count for each in examples]), np.array(tables)
        laps = tuple(e.laps for e in examples) if all(len(e.laps) for e in examples) else ()
        return cls(layout, frames, stacked, counts / counts.sum(), size_of(stacked[..., 1:8]), laps)

    @property
    def time(self) -> Array:
        return self.table[..., 0]

    @property
    def tool(self) -> Array:
        return self.table[..., 1:8]

    @property
    def positions(self) -> Array:
        return self.table[..., 1:4]

    @cached_property
    def orientations(self) -> Array:
        return frozen(quaternions.normalised(self.table[..., 4:8]))

    @property
    def moves(self) -> Array:
        """(K, N, objects, 3)"""
        return self.table[..., 8 : -self.layout.coordinates.size].reshape(*self.time.shape, -1, 3)

    @cached_property
    def travel(self) -> Array:
        """(K, N, objects) how far each object is from where it began."""
        return frozen(np.linalg.norm(self.moves, axis=3))

    @cached_property
    def offsets(self) -> Array:
        """(K, N, objects, 3) from where each object began to the tool."""
        return frozen(self.positions[:, :, None] - self.frames[:, None, FIRST_OBJECT:, :3])

    @cached_property
    def phases(self) -> Array:
        """(K, N, 1) how many laps of a rhythm are done, or (K, N, 0) without one."""
        if not self.laps:
            return np.empty((*self.time.shape, 0))
        pairs = zip(self.time, self.laps, strict=True)
        return frozen(np.array([np.interp(time, *laps.T) for time, laps in pairs])[..., None])

    @cached_property
    def axes(self) -> Array:
        """(K, frames, 3, 3) each frame's rotation."""
        return frozen(quaternions.to_matrix(self.frames[..., 3:]))

    @cached_property
    def speeds(self) -> Array:
        """(N,) the tool's mean speed."""
        strides = np.linalg.norm(np.gradient(self.positions, axis=1), axis=2)
        return frozen(self.mean(strides) / self.mean(np.gradient(self.time, axis=1)))

    @cached_property
    def stops(self) -> Indices:
        """Where the tool stops or turns, and so may work. On its way it fits frames by chance."""
        speeds = self.speeds
        around = np.concatenate([speeds[:1], speeds, speeds[-1:]])
        return np.flatnonzero(
            speeds <= np.minimum(np.minimum(around[:-2], around[2:]), speeds.mean() / 2)
        )

    @property
    def common_stops(self) -> Indices:
        """The stops that every example makes, and not those where some hesitate."""
        strides = np.linalg.norm(np.gradient(self.positions, axis=1), axis=2)
        speeds = strides / np.gradient(self.time, axis=1)
        is_slow = speeds <= speeds.mean(axis=1, keepdims=True) / 2
        is_near = np.abs(np.arange(speeds.shape[1])[:, None] - self.stops) <= WINDOW
        return self.stops[(is_slow @ is_near).all(axis=0)]

    @property
    def points(self) -> Array:
        return self.table[..., -self.layout.coordinates.size :]

    @cached_property
    def moved(self) -> list[int]:
        """The objects that the tool moves: they go some way, and set off when it is near."""
        furthest = self.travel.max(axis=1, keepdims=True)
        setting_off = np.maximum.accumulate(self.travel, axis=1) / (furthest + 1e-300)
        setting_off = (setting_off > 0.1) & (np.roll(setting_off, 1, axis=1) < 0.5)
        apart = np.where(setting_off, np.linalg.norm(self.offsets - self.moves, axis=3), np.inf)
        moved = (furthest[:, 0] > MOVED * self.size) & (apart.min(axis=1) < REACH * self.size)
        return np.flatnonzero(moved.mean(axis=0) > 0.5).tolist()

    def with_points(self, points: Array, layout: Layout) -> Self:
        """The same moments, with (K, N, size) points in another layout."""
        table = np.concatenate([self.table[..., : -self.points.shape[2]], points], axis=2)
        return replace(self, layout=layout, table=table)

    def is_posed(self, frame: int) -> bool:
        """Whether a frame is that of an object with an orientation."""
        return frame >= FIRST_OBJECT and bool(self.layout.places[frame - FIRST_OBJECT].turn)

    def comes_from_above(self, index: int) -> bool:
        """Whether most examples pass steeply over the place where the tool meets an object."""
        offsets = self.offsets[:, :, index]
        nearest = np.linalg.norm(offsets, axis=2).argmin(axis=1)
        offsets = offsets - offsets[np.arange(len(offsets)), nearest][:, None]
        rise, across = offsets[..., 2], np.hypot(offsets[..., 0], offsets[..., 1])
        steep = (rise > MOVED * self.size) & (across < np.minimum(STEEP * rise, VISIT * self.size))
        return bool((self.mean(steep) > 0.5).any())

    def mean(self, values: Array) -> Array:
        """The weighted mean over the examples, which are the first axis."""
        return (self.weights @ values.reshape(len(values), -1)).reshape(values.shape[1:])

    def variance(self, vectors: Array) -> Array:
        """The mean squared distance of the examples' (K, ..., d) vectors from their mean."""
        apart = vectors - self.mean(vectors)
        return self.mean(np.square(apart)) @ np.ones(vectors.shape[-1])

    def usual_points(self, weights: Array) -> Array:
        """The (N, size) mean, but the median for grippers: one that is half shut holds nothing.

        Every example with any weight votes by its count, so the gripper keeps to the `events`.
        """
        points = np.tensordot(weights, self.points, 1)
        grippers = self.layout.coordinates.having("gripper")
        values, votes = self.points[..., grippers], self.weights * (weights > 0)
        below = np.cumsum(votes[np.argsort(values, axis=0)], axis=0)
        middle = np.argmax(below >= votes.sum() / 2, axis=0)
        points[:, grippers] = np.take_along_axis(np.sort(values, axis=0), middle[None], axis=0)[0]
        return points

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """The gripper's usual events, timed in nodes."""
        coordinates, time = self.layout.coordinates, self.mean(self.time)
        values = coordinates.decode_path(self.usual_points(self.weights))
        events, nodes = gripper_events(time, values, coordinates.channels), np.arange(len(time))
        return tuple(Event(event.name, *np.interp(event[1:], time, nodes)) for event in events)

    def roughly_aligned(self) -> Self:
        """Aligned with the most typical example, by what does not depend on the scene.

        That is the height, the progress over the table, the gripper and the objects' movement.
        """
        share = np.linspace(0, 1, self.table.shape[1])
        height = self.positions[..., 2]
        height = height - (1 - share) * height[:, :1] - share * height[:, -1:]
        across = np.linalg.norm(np.diff(self.positions[..., :2], axis=1), axis=2).cumsum(axis=1)
        across = np.pad(across, ((0, 0), (1, 0))) * across[:, -1].mean() / (across[:, -1:] + 1e-300)
        features = self._features(
            np.stack([across, height], axis=2) * ROUGHLY,
            np.stack([across, self.positions[..., 2]], axis=2),
            self.travel,
            self.points,
        )
        features = np.concatenate([features, STATE * self._touching(), PHASE * self.phases], axis=2)

        costs = np.zeros((len(features), len(features)))
        for i, j in combinations(range(len(features)), 2):
            costs[i, j] = costs[j, i] = warping_path(features[i], features[j], STIFFNESS)[1]
        # The most typical is nearest to a majority, however odd the rest are.
        typical = np.sort(costs, axis=1)[:, : len(features) // 2 + 2].sum(axis=1).argmin()
        warped = self._warped(features[[typical] * len(features)], features)
        return replace(self, table=warped)

    def aligned_with(self, expected: Array, model: "AlignedExamples") -> Self:
        """Aligned with (K, N, 3) positions that `model` expects in each example's own scene."""
        usual = (
            np.array([model.mean(each)] * len(expected)) for each in (model.travel, model.points)
        )
        theirs = model._features(expected, expected, *usual)
        ours = model._features(self.positions, self.positions, self.travel, self.points)
        if self.laps and model.laps:
            phases = np.array([model.mean(model.phases)] * len(expected))
            theirs, ours = (
                np.dstack([theirs, PHASE * phases]),
                np.dstack([ours, PHASE * self.phases]),
            )
        return replace(self, table=self._warped(theirs, ours))

    def weights_by_pace(self) -> Array:
        """The (K,) weights, raised for the examples that took least time."""
        weights = self.weights * (self.time[:, -1].min() / self.time[:, -1]) ** BRISK
        return weights / weights.sum()

    def _touching(self) -> Array:
        """(K, N, m) from 0 to 1: how near the tool is to each object that it always touches."""
        apart = np.linalg.norm(self.offsets, axis=3) / self.size
        apart = apart[..., apart.min(axis=1).max(axis=0) < TOUCH]
        return np.exp((apart.min(axis=1, keepdims=True) - apart) / TOUCH)

    def _features(self, places: Array, path: Array, travel: Array, points: Array) -> Array:
        """What is compared: `places`, the direction of `path`, the objects and the gripper."""
        steps = np.gradient(smoothed(path, 1.5), axis=1)
        direction = steps / (np.linalg.norm(steps, axis=2, keepdims=True) + TREMOR * self.size)
        travel = travel[..., self.moved]
        travel = travel / (travel.max(axis=1, keepdims=True) + MOVED * self.size)
        grippers = self.layout.coordinates.having("gripper")
        span = np.ptp(self.points[..., grippers], axis=(0, 1))
        scale = np.maximum(span, self.layout.coordinates.scale[grippers] / 2) + 1e-300
        grip = points[..., grippers] / (scale * len(span) ** 0.5)  # Many fingers weigh as one.
        parts = places / self.size, DIRECTION * direction, STATE * grip, STATE * travel
        return np.concatenate(parts, axis=2)

    def _warped(self, references: Array, features: Array) -> Array:
        """The table, with each example at the nodes of its reference."""
        nodes, own = references.shape[1], np.arange(float(features.shape[1]))
        even, rows = np.linspace(0, own[-1], nodes), np.empty((len(features), nodes))
        for row, reference, feature in zip(rows, references, features, strict=True):
            pairs, _ = warping_path(reference, feature, STIFFNESS)
            row[:] = np.bincount(pairs[:, 0], pairs[:, 1]) / np.bincount(pairs[:, 0])
        # Blurring turns the stairs of a warp into slopes, and a little of the even pace keeps
        # its time increasing.
        rows = 0.99 * smoothed(rows[..., None], 1.5)[..., 0] + 0.01 * even
        rows = (rows - rows[:, :1]) * (own[-1] / (rows[:, -1:] - rows[:, :1]))
        return np.array(
            [interpolate(own, *pair, cubic=True) for pair in zip(self.table, rows, strict=True)]
        )


def frames_of(scene: Array, start: Array) -> Array:
    """The (frames, 7) poses of the world, the tool at its start, and the objects."""
    return np.vstack([np.append(np.zeros(3), quaternions.IDENTITY), start, scene])


def offsets_across(path: Array, places: Array) -> Array:
    """From a (..., N, 3) path to aligned places, less what being early or late explains."""
    steps, offsets = np.gradient(path, axis=-2), places - path
    ahead = (offsets * steps).sum(axis=-1) / (np.square(steps).sum(axis=-1) + 1e-300)
    return offsets - np.clip(ahead, -WINDOW / 2, WINDOW / 2)[..., None] * steps


def smoothed(values: Array, width: float) -> Array:
    """(..., N, d) values, averaged over neighbouring nodes by a Gaussian of this width."""
    return _gaussian_weights(values.shape[-2], width) @ values


@lru_cache(maxsize=32)
def _gaussian_weights(nodes: int, width: float) -> Array:
    apart = (np.arange(nodes) - np.arange(nodes)[:, None]) / width
    weights = np.exp(-np.minimum(apart**2 / 2, 50))
    return frozen(weights / weights.sum(axis=1, keepdims=True))
