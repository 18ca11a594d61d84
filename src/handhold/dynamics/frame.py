"""The space in which dynamics are learned: the goal at the origin, and lengths in sizes.

One size is the diagonal of a take's bounding box, averaged over the takes, so the model's
constants hold in any unit. Each rotation becomes three coordinates: the logarithm of the turn from
the goal's orientation to it. That space is flat, so the guard's argument holds in it unchanged.
"""

import math

import numpy as np

from handhold.coordinates import Coordinates
from handhold.dynamics.memory import Memory
from handhold.numerics import Array, Indices
from handhold.numerics.jit import kernel


class Frame:
    """Maps (n, size) flat coordinates to (n, dims) points of the model, and back.

    Every map takes the goal, (size,), so that a moved goal carries the whole field with it.
    """

    def __init__(self, coordinates: Coordinates, memory: Memory) -> None:
        self.quaternions = np.array(coordinates.quaternions, dtype=np.intp)
        self.plain = np.delete(np.arange(coordinates.size), self.quaternions.ravel())
        self.goal = memory.goal.copy()
        for columns in self.quaternions:
            self.goal[columns] /= np.linalg.norm(self.goal[columns])

        # Of q and −q, the one on the side of `_sides` is meant. It lies amid the takes' turns.
        self._sides = np.zeros(self.quaternions.shape)
        self.scale = memory.scale[np.append(self.plain, self.quaternions[:, :3])]
        paths = self.paths(memory)
        self.scale = self.scale * np.average(
            np.linalg.norm(np.ptp(paths, axis=1), axis=1), weights=memory.weights
        )
        turns = (self.paths(memory) * self.scale)[..., len(self.plain) :]
        for side, turn in zip(
            self._sides, np.split(turns, turns.shape[2] // 3 or 1, 2), strict=False
        ):
            middle = (turn.min(axis=(0, 1)) + turn.max(axis=(0, 1))) / 2
            angle = np.linalg.norm(middle)
            side[:] = math.cos(angle), *middle * np.sinc(angle / math.pi)

    def paths(self, memory: Memory) -> Array:
        """(m, n, dims): remembered paths, whose quaternions have the right signs already."""
        flat = memory.points.reshape(-1, len(self.goal))
        points = self._enter(flat, self.goal, np.zeros(self.quaternions.shape))
        return points.reshape(*memory.points.shape[:2], -1)

    def enter(self, flat: Array, goal: Array) -> Array:
        """The points of the model at these flat coordinates."""
        return self._enter(flat, goal, self._sides)

    def _enter(self, flat: Array, goal: Array, sides: Array) -> Array:
        if not self.quaternions.size:
            return (flat - goal) / self.scale
        points = np.empty((len(flat), len(self.scale)))
        _log_turns(np.array(flat, order="C"), goal, self.plain, self.quaternions, sides, points)
        return points / self.scale

    def leave(self, points: Array, goal: Array) -> Array:
        """The flat coordinates of these points."""
        return self.leave_moving(points, np.zeros_like(points), goal)[0]

    def leave_moving(self, points: Array, rates: Array, goal: Array) -> tuple[Array, Array]:
        """The flat coordinates of these points, and how fast they change."""
        points, rates = points * self.scale, rates * self.scale
        if not self.quaternions.size:
            return points + goal, rates
        flat = np.empty((2, len(points), len(goal)))
        _exp_turns(points, rates, goal, self.plain, self.quaternions, flat)
        return flat[0], flat[1]


@kernel
def _log_turns(
    flat: Array, goal: Array, plain: Indices, quaternions: Indices, sides: Array, points: Array
) -> None:
    """Fill `points` with flat − goal, and then log(goal⁻¹ q) for each rotation."""
    for row in range(len(flat)):
        for c in range(len(plain)):
            points[row, c] = flat[row, plain[c]] - goal[plain[c]]
        for r in range(len(quaternions)):
            i, j, k, m = quaternions[r, 0], quaternions[r, 1], quaternions[r, 2], quaternions[r, 3]
            w, x, y, z = product(
                (goal[i], -goal[j], -goal[k], -goal[m]),
                (flat[row, i], flat[row, j], flat[row, k], flat[row, m]),
            )
            if w * sides[r, 0] + x * sides[r, 1] + y * sides[r, 2] + z * sides[r, 3] < 0:
                w, x, y, z = -w, -x, -y, -z
            sine = max(math.sqrt(x * x + y * y + z * z), 1e-150)
            factor, c = math.atan2(sine, w) / sine, len(plain) + 3 * r
            points[row, c], points[row, c + 1] = factor * x, factor * y
            points[row, c + 2] = factor * z


@kernel
def _exp_turns(
    points: Array, rates: Array, goal: Array, plain: Indices, quaternions: Indices, flat: Array
) -> None:
    """The inverse of `_log_turns` in `flat[0]`, and its rate of change in `flat[1]`."""
    for row in range(len(points)):
        for c in range(len(plain)):
            flat[0, row, plain[c]] = points[row, c] + goal[plain[c]]
            flat[1, row, plain[c]] = rates[row, c]
        for r in range(len(quaternions)):
            i, j, k, m = quaternions[r, 0], quaternions[r, 1], quaternions[r, 2], quaternions[r, 3]
            c = len(plain) + 3 * r
            x, y, z = points[row, c], points[row, c + 1], points[row, c + 2]
            dx, dy, dz = rates[row, c], rates[row, c + 1], rates[row, c + 2]
            angle = max(math.sqrt(x * x + y * y + z * z), 1e-100)
            cosine, sinc, outward = (
                math.cos(angle),
                math.sin(angle) / angle,
                x * dx + y * dy + z * dz,
            )
            bend = outward * (cosine - sinc) / angle**2
            turn = (cosine, sinc * x, sinc * y, sinc * z)
            rate = (
                -sinc * outward,
                sinc * dx + bend * x,
                sinc * dy + bend * y,
                sinc * dz + bend * z,
            )
            for order in range(2):
                result = product((goal[i], goal[j], goal[k], goal[m]), rate if order else turn)
                for part in range(4):
                    flat[order, row, quaternions[r, part]] = result[part]


@kernel
def product(a: tuple, b: tuple) -> tuple:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )
