"""From a path of the tool to a limb's joints, with its transits moved to within reach.

A path that inverse kinematics can follow is left as it is. Any other is optimised as a whole, in
the joints, starting from the postures that were shown. The tool is drawn to the path, a barrier
keeps the limb from singularities, and a penalty method holds what must not change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np

from handhold.errors import HandholdError, LimitError, listing
from handhold.numerics import ROUNDING, Array, Indices, Mask, quaternions
from handhold.numerics.columns import runs
from handhold.numerics.kinematic_chain import LEVER, Chain
from handhold.numerics.sampling import interpolate, smoothstep
from handhold.playback.detour.clearance import highest_floor
from handhold.robot.kinematics import (
    ASKEW,
    FULL_ARM,
    LARGEST_STEP,
    REACHED,
    flips,
    jumps_in,
    log_manipulability,
    optimised,
    solve,
)
from handhold.task.alignment import FIRST_OBJECT, START
from handhold.task.keyframes import Keyframe
from handhold.task.orientations import PREVIOUS
from handhold.task.tolerances import MOVED, TOUCH, VISIT, WINDOW
from handhold.task.way import Way
from handhold.values.held_object import ROOM
from handhold.values.obstacles import Obstacle, Obstacles

# Weights of residuals, where a shift of the tool by the job's size, or a turn by a radian, is 1.
RELUCTANCE = 10.0  # Sinking, tipping a load, or turning at work: the last ways to gain reach.
BARRIER = 0.1  # Each e-fold loss of manipulability. More bends an elbow more, and moves more.
POSTURE = 0.01  # A joint's radian from the takes: only enough to settle a spare joint.
STIFFNESS = BARRIER * WINDOW**2  # A second difference. It spreads the barrier's push over a window.
STIFFER = 10.0  # On a second try among obstacles, which spreads a push three times as far.
PENALTIES = 1.0, 10.0, 100.0, 1000.0  # A broken constraint, in each round. The last leaves microns.

CRAMPED = 0.5  # Of the takes' manipulability: with less, a limb is near a singularity.


def joint_path(
    way: Way,
    tool_paths: Iterable[tuple[Array, Array, Indices]],
    start: Array,
    obstacles: Sequence[Obstacle] = (),
) -> tuple[Array, Array, Indices]:
    """The times, (N, k) joints and nodes of the first of `tool_paths` that the limb can follow.

    If it can follow none as it is, they are those of the first whose transits can be moved.

    Args:
        tool_paths: Each has (N,) times, (N, 7) poses in metres, and the way's (N,) nodes.
        start: The (size,) point at which they begin.
        obstacles: What they are already clear of.

    Raises:
        LimitError: The tool's work is out of reach.
    """
    layout, tried, failures = way.aligned.layout, [], []
    assert layout.limb
    (columns, factors), chain = layout.joints, layout.limb.chain
    first, shown = start[columns] * factors, way.points[:, columns] * factors
    for time, tool, nodes in tool_paths:
        postures, missed, jumps = solve(
            chain, tool[:, :3], tool[:, 3:], first, shown[nodes], nearest_orientation=True
        )
        if (failed := missed | jumps).any():
            tried.append((time, tool, nodes, failed))
            continue
        if _locks(chain, postures, shown):
            moved = _Corridor.of(way, chain, tool, nodes, obstacles).postures(first, shown[nodes])
            postures = postures if moved is None else moved
        return time, postures / factors, nodes
    for time, tool, nodes, failed in tried:
        corridor = _Corridor.of(way, chain, tool, nodes, obstacles)
        if (moved := corridor.postures(first, shown[nodes])) is not None:
            return time, moved / factors, nodes
        row = (at_work if (at_work := failed & corridor.pinned).any() else failed).argmax()
        failures.append((int(nodes[row]), tool[row, :3].tolist()))
    raise _unreachable(way, *max(failures))


def _locks(chain: Chain, postures: Array, shown: Array) -> bool:
    """Whether a joint snaps into a singularity, far nearer to it than the start or the takes.

    A limb with too few joints does so without missing a position, since it tilts its tool instead.
    """
    if np.abs(np.diff(postures, axis=0)).max() <= LARGEST_STEP:
        return False
    usual = log_manipulability(chain, np.vstack([postures[0], shown])).min()
    return bool(log_manipulability(chain, postures).min() < usual + np.log(CRAMPED))


@dataclass(frozen=True, eq=False)
class _Corridor:
    """How far a limb may stray from each of the N poses of a path, in metres and radians."""

    chain: Chain
    tool: Array  # (N, 7)
    size: float
    pinned: Mask  # (N,) where the position must be met.
    level: Mask  # (N,) where the tool is at work or holds something, and so should not tilt.
    shift: Array  # (N,) the most that the tool may move horizontally,
    tilt: Array  # (N,) turn about a horizontal axis,
    yaw: Array  # (N,) and turn about the vertical.
    floor: Array  # (N,) the least height.
    space: Obstacles
    clearance: Array  # (N, obstacles) the least distance from each.

    @classmethod
    def of(
        cls, way: Way, chain: Chain, tool: Array, nodes: Indices, obstacles: Sequence[Obstacle]
    ) -> Self:
        size, space = way.aligned.size, Obstacles.in_space(obstacles)
        (pinned, near), held = _at_work(way, tool[:, :3], nodes), np.zeros(len(tool), bool)
        for before, keyframe in pairwise(way.keyframes):
            held[(before.node < nodes) & (nodes < keyframe.node)] = keyframe.grasp is not None
        shift, tilt, yaw = (each[nodes] for each in _scatter(way))
        shift = np.where(near, shift, VISIT * size)
        tilt = np.where(pinned, tilt, np.where(held, np.maximum(tilt, ASKEW), np.pi))
        yaw = np.where(pinned, yaw, np.pi)

        # A transit sinks no lower than its own lower end.
        heights, ends = tool[:, 2], np.union1d(np.flatnonzero(pinned), [0, len(tool) - 1])
        after = np.searchsorted(ends, np.arange(len(tool))).clip(1)
        floor = np.minimum(heights, np.minimum(heights[ends[after - 1]], heights[ends[after]]))
        clearance = np.minimum(space.distances(tool[:, :3])[0], ROOM[0])
        return cls(
            chain, tool, size, pinned, pinned | held, shift, tilt, yaw, floor, space, clearance
        )

    def postures(self, start: Array, shown: Array) -> Array | None:
        """(N, k) postures from `start` that stay inside, like those `shown`, if any are found.

        Nodes may part round an obstacle and leave it between them. A stiffer path goes round whole.
        """
        found = self._search(start, shown, STIFFNESS)
        if found is None and self.space:
            return self._search(start, shown, STIFFNESS * STIFFER)
        return found

    def _search(self, start: Array, shown: Array, stiffness: float) -> Array | None:
        start = start.clip(self.chain.lower, self.chain.upper)
        arrival = self.pinned[1:].argmax() + 1 if self.pinned[1:].any() else len(shown)
        fading = 1 - smoothstep(np.minimum(np.arange(len(shown)) / arrival, 1))
        path = usual = shown + fading[:, None] * (start - shown)
        least = log_manipulability(self.chain, usual) + np.log(CRAMPED)
        for penalty in PENALTIES:
            residuals = partial(self._residuals, usual, least, penalty)
            path = optimised(self.chain, residuals, path, shown, stiffness)
            poses = self.chain.linearised(path)[0]
            worst = np.abs(self._violations(poses, self._errors(poses))[0]).max()
            if penalty > RELUCTANCE and worst > self.size / penalty:
                return None  # What can be met is broken ever less, as the square of the penalty.
        path = path.clip(self.chain.lower, self.chain.upper)
        return path if self._accepts(path, shown) else None

    def _errors(self, poses: Array) -> Array:
        """(N, 6) shifts and rotation vectors from the path, which never wrap round along it."""
        turns = quaternions.multiply(poses[:, 3:], quaternions.conjugate(self.tool[:, 3:]))
        turns = quaternions.continuous(turns)
        turns *= np.copysign(1, turns[0, 0])
        return np.hstack([poses[:, :3] - self.tool[:, :3], quaternions.to_vector(turns)])

    def _violations(self, poses: Array, errors: Array) -> tuple[Array, Array]:
        """By how many metres (N, m) each constraint is broken, and the (N, m, 6) derivatives."""
        axes = np.eye(6)
        distances, normals = self.space.distances(poses[:, :3])
        bounds = [(axes[0] + axes[1], self.shift)]
        if len(self.chain.lower) >= FULL_ARM:
            bounds += [(LEVER * (axes[3] + axes[4]), LEVER * self.tilt)]
            bounds += [(LEVER * axes[5], LEVER * self.yaw)]
        excess = [self.floor - poses[:, 2], *(self.clearance - distances).T]
        slopes = [np.broadcast_to(-axes[2], errors.shape), *(-normals @ axes[:3]).swapaxes(0, 1)]
        for scale, most in bounds:
            length = np.linalg.norm(errors * scale, axis=1)
            excess.append(length - most)
            slopes.append(errors * scale**2 / (length[:, None] + ROUNDING))
        broken, pinned = np.column_stack(excess).clip(0), self.pinned[:, None]
        active = np.stack(slopes, axis=1) * (broken > 0)[..., None]
        values = np.hstack([broken, pinned * errors[:, :3]])
        return values, np.hstack([active, pinned[..., None] * axes[:3]])

    def _residuals(
        self, usual: Array, least: Array, penalty: float, path: Array
    ) -> tuple[Array, Array]:
        """The weighted (N, m) residuals of (N, k) postures, and their (N, m, k) derivatives."""
        poses, jacobians = self.chain.linearised(path)
        errors, weights = self._errors(poses), np.ones((len(path), 6))
        reluctant = np.column_stack([errors[:, 2] < 0, self.level, self.level, self.pinned])
        weights[:, 2:][reluctant] = min(RELUCTANCE, penalty)
        weights[:, :3] /= self.size
        violations, slopes = self._violations(poses, errors)
        # A curve through the nodes may overshoot them a little, so they keep off the stops.
        lower = np.minimum(self.chain.lower + REACHED / LEVER, path[0])
        upper = np.maximum(self.chain.upper - REACHED / LEVER, path[0])
        beyond, joints = path - path.clip(lower, upper), np.eye(path.shape[1])
        terms = [
            (weights * errors, weights[..., None] * jacobians),
            (penalty / self.size * violations, penalty / self.size * slopes @ jacobians),
            (penalty * beyond, penalty * (beyond != 0)[..., None] * joints),
            self._barrier(path, least),
            (POSTURE * (path - usual), np.tile(POSTURE * joints, (len(path), 1, 1))),
        ]
        return np.hstack([value for value, _ in terms]), np.hstack([slope for _, slope in terms])

    def _barrier(self, path: Array, least: Array) -> tuple[Array, Array]:
        """(N, 1) residuals that grow toward a singularity, from the `least` log manipulability."""
        here, k = log_manipulability(self.chain, path), path.shape[1]
        near, slopes, step = here < least, np.zeros(path.shape), np.sqrt(ROUNDING)
        nudged = (path[near, None] + step * np.eye(k)).reshape(-1, k)
        slopes[near] = here[near, None] - log_manipulability(self.chain, nudged).reshape(-1, k)
        return BARRIER * (least - here).clip(0)[:, None], BARRIER * slopes[:, None] / step

    def _accepts(self, path: Array, shown: Array) -> bool:
        poses, jacobians = self.chain.linearised(path)
        errors = self._errors(poses)
        taught = self.chain.linearised(shown)[1]
        # A limb with too few joints may miss an orientation at work, but by no more in transit.
        tilts = np.hypot(errors[:, 3], errors[:, 4])
        tipped = tilts - self.tilt - tilts[self.pinned].max(initial=0) > REACHED / LEVER
        return not (
            np.abs(self._violations(poses, errors)[0]).max() > REACHED
            or tipped.any()
            or jumps_in(path, poses[:, :3], poses[:, 3:]).any()
            or flips(jacobians[:-1], jacobians[1:]).sum() > flips(taught[:-1], taught[1:]).sum()
            or self._grazes(path)
        )

    def _grazes(self, path: Array) -> bool:
        """Whether half of the clearance is lost between nodes, as when two straddle an obstacle."""
        rows = np.arange(len(path), dtype=float)
        fine = np.linspace(0, rows[-1], WINDOW * len(path))
        places = self.chain.poses(interpolate(rows, path, fine, cubic=True))[0]
        planned = self.space.distances(interpolate(rows, self.tool[:, :3], fine, cubic=True))[0]
        lost = self.space.distances(places)[0] < np.minimum(planned, ROOM[0]) / 2 - REACHED
        return bool(lost.any() or self.space.first_hit(places))


def _at_work(way: Way, places: Array, nodes: Indices) -> tuple[Mask, Mask]:
    """Which of a path's (N, 3) places must be met, and which lie on an approach or a retreat."""
    places, shares = places / way.aligned.size, way.position_model.shares[nodes]
    pinned = np.bincount(nodes)[nodes] > 1  # Straight down or up, beside the table.
    near = np.zeros_like(pinned)
    for index, (before, keyframe) in enumerate(pairwise(way.keyframes), start=1):
        if keyframe.frame != START or keyframe.name not in ("pass", "end"):
            away = np.linalg.norm(places - places[np.searchsorted(nodes, keyframe.node)], axis=1)
            pinned |= (shares[:, index] == 1) & (away < TOUCH)
            near |= (shares[:, index] == 1) & (away < VISIT)
        stage = (before.node <= nodes) & (nodes <= keyframe.node)
        pinned[stage] |= _is_constrained(before, keyframe, places[stage, 2])
    return pinned, near


def _is_constrained(before: Keyframe, after: Keyframe, heights: Array) -> Mask:
    """Where a stage works on something, by its (n,) heights as shares of the job's size."""
    working = heights < -highest_floor(-heights) - MOVED
    for first, last in runs(working):  # The bottom of each dip, as where it wipes on the way.
        working[first:last] = heights[first:last] < heights[first:last].min() + MOVED
    if before.name == "contact" or after.grasp is not None:  # Until it lifts off, it slides.
        working |= np.maximum.accumulate(heights) < heights[0] + MOVED
    if START in (before.frame, after.frame) or before.name.startswith("release"):
        return working
    is_lifted = heights.max() > heights[[0, -1]].max() + MOVED
    is_pushed = before.name == "contact" and after.grasp is None
    return working | (before.frame == after.frame or is_pushed or not is_lifted)


def _scatter(way: Way) -> tuple[Array, Array, Array]:
    """(N,) RMS differences of the takes: in their position, their tilt, and their orientation.

    Takes that grip at any yaw may still agree on the tilt.
    """
    assert way.orientation_model
    aligned, at_keyframes = way.aligned, [0.0]
    for key in way.orientation_model.keys:
        at_keyframes.append(np.hypot(key.scatter, at_keyframes[-1] * (key.heading == PREVIOUS)))
    angle = way.position_model.shares @ at_keyframes
    verticals = quaternions.to_matrix(aligned.orientations)[..., 2, :]  # As the tool sees it.
    tilt = np.minimum(np.sqrt(aligned.variance(verticals)), angle)
    return np.sqrt(aligned.variance(aligned.positions - way.expected)), tilt, angle


def _unreachable(way: Way, node: int, place: list[float]) -> HandholdError:
    objects = way.aligned.layout.objects
    shares = zip(way.keyframes, way.position_model.shares[node], strict=True)
    referred = {a.frame - FIRST_OBJECT for a, share in shares if share and a.frame >= FIRST_OBJECT}
    names = listing(objects[index] for index in sorted(referred)) or "the start"
    where = ", ".join(f"{value:.3f}" for value in place)
    return LimitError(
        f"The arm cannot bring its tool to ({where}) m in the way that it was shown. Move or turn "
        f"{names} toward where the takes had it, and give poses in the robot's base frame."
    )
