"""The kinematics of one limb, forward and inverse, as a product of exponentials.

Each pose is solved by Newton's method from the posture before, with damped least-squares steps
Δu = Jᵀ(JJᵀ + Λ)⁻¹e. A row's damping is the square of the error that is left in it. So where the
limb has too few joints for an orientation, the position is still met exactly.

The unknowns u are unbounded: a joint with stops is at middle + half·tanh(u). It slows smoothly
near a stop while others take over, where clipping would leave a corner.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from handhold.numerics import ROUNDING, Array, Frozen, writable
from handhold.numerics.jit import kernel

LEVER = 0.2  # m of position error that weigh as much as one radian.
ITERATIONS = 100  # Of Newton's method, before a pose is left unreached.
SATURATION = 5.0  # The largest |u|, 0.005% of the range from a stop. Further out, a joint sticks.

_Vector: TypeAlias = tuple[float, float, float]
_Quaternion: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Chain(Frozen):
    """j joints from the base to a tool, driven by k motors. Units are radians and metres.

    The geometry is given in the base frame, with every motor at zero.
    """

    twists: Array  # (j, 6) each joint's unit angular velocity, and the origin's linear velocity.
    gearing: Array  # (k, j) how far each joint moves with each motor.
    tool: Array  # (7,) position, and wxyz quaternion.
    lower: Array  # (k,) infinite where a motor has no stops.
    upper: Array

    def poses(self, postures: Array) -> tuple[Array, Array]:
        """The tool's (n, 3) positions and (n, 4) wxyz quaternions in (n, k) postures."""
        poses, _ = self.linearised(postures)
        return poses[:, :3], poses[:, 3:]

    def linearised(self, postures: Array) -> tuple[Array, Array]:
        """The tool's (n, 7) poses, and the (n, 6, k) Jacobians of its shift and its rotation."""
        poses, jacobians = (
            np.empty((len(postures), 7)),
            np.empty((len(postures), 6, len(self.lower))),
        )
        _poses(*self._geometry(), np.array(postures, np.float64, order="C"), poses, jacobians)
        return poses, jacobians

    def follow(
        self, positions: Array, quaternions: Array | None, start: Array, toward: Array | None = None
    ) -> tuple[Array, Array]:
        """(n, k) postures that bring the tool to n poses, and (n, 2) their misses in m and rad.

        Args:
            quaternions: (n, 4) wxyz, or `None` if the tool is free to rotate.
            start: (k,) the posture from which the first pose is solved.
            toward: (k,) or (n, k) postures that spare joints are drawn to; `start` by default.
        """
        stops = np.isfinite(self.upper - self.lower) & (self.upper > self.lower)
        lower, upper = np.where(stops, self.lower, -1.0), np.where(stops, self.upper, 1.0)
        middle, half, most = (upper + lower) / 2, (upper - lower) / 2, math.tanh(SATURATION)

        def unbounded(posture: Array) -> Array:
            share = (posture - middle) / half
            return np.where(stops, np.arctanh(share.clip(-most, most)), share)

        postures, misses = np.empty((len(positions), len(stops))), np.zeros((len(positions), 2))
        postures[:] = unbounded(start if toward is None else toward)
        wanted = np.hstack([positions] if quaternions is None else [positions, quaternions])
        ranges = np.array([middle, half, stops])
        _follow(*self._geometry(), ranges, writable(wanted), unbounded(start), postures, misses)
        return postures, misses

    def _geometry(self) -> tuple[Array, Array, Array]:
        return writable(self.twists), writable(self.gearing), writable(self.tool)


@kernel
def _cross(a: _Vector, b: _Vector) -> _Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _plus(a: _Vector, factor: float, b: _Vector) -> _Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@kernel
def _rotated(q: _Quaternion, v: _Vector) -> _Vector:
    across = _cross(q[1:], v)
    return _plus(_plus(v, 2 * q[0], across), 2.0, _cross(q[1:], across))


@kernel
def _product(p: _Quaternion, q: _Quaternion) -> _Quaternion:
    x, y, z = _plus(_plus(_cross(p[1:], q[1:]), p[0], q[1:]), q[0], p[1:])
    return p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3], x, y, z


@kernel
def _forward(
    twists: Array, gearing: Array, tool: Array, posture: Array, jacobian: Array
) -> tuple[_Vector, _Quaternion]:
    """The tool's pose. `jacobian` (6, k) gets its linear and angular velocity for each motor."""
    shift, rotation = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
    jacobian.fill(0.0)
    for j in range(len(twists)):
        w = _rotated(rotation, (twists[j, 0], twists[j, 1], twists[j, 2]))
        v = _plus(
            _rotated(rotation, (twists[j, 3], twists[j, 4], twists[j, 5])), 1.0, _cross(shift, w)
        )
        value = 0.0
        for k in range(len(posture)):
            value += posture[k] * gearing[k, j]
            for axis in range(3):
                jacobian[axis, k] += gearing[k, j] * v[axis]
                jacobian[3 + axis, k] += gearing[k, j] * w[axis]
        if w[0] == 0 and w[1] == 0 and w[2] == 0:
            shift = _plus(shift, value, v)
        else:
            sine, pivot = math.sin(value / 2), _cross(w, v)
            step = math.cos(value / 2), sine * w[0], sine * w[1], sine * w[2]
            shift = _plus(pivot, 1.0, _rotated(step, _plus(shift, -1.0, pivot)))
            rotation = _product(step, rotation)
    position = _plus(shift, 1.0, _rotated(rotation, (tool[0], tool[1], tool[2])))
    for k in range(len(posture)):
        swing = _cross((jacobian[3, k], jacobian[4, k], jacobian[5, k]), position)
        for axis in range(3):
            jacobian[axis, k] += swing[axis]
    return position, _product(rotation, (tool[3], tool[4], tool[5], tool[6]))


@kernel
def _poses(
    twists: Array, gearing: Array, tool: Array, postures: Array, poses: Array, jacobians: Array
) -> None:
    for row in range(len(postures)):
        position, rotation = _forward(twists, gearing, tool, postures[row], jacobians[row])
        for column, value in enumerate(position + rotation):
            poses[row, column] = value


@kernel
def _error(position: _Vector, rotation: _Quaternion, wanted: Array) -> tuple[float, ...]:
    """The way to the `wanted` pose: a shift, and a rotation vector if it has an orientation."""
    shift = wanted[0] - position[0], wanted[1] - position[1], wanted[2] - position[2]
    if len(wanted) == 3:
        return shift[0], shift[1], shift[2], 0.0, 0.0, 0.0
    back = rotation[0], -rotation[1], -rotation[2], -rotation[3]
    w, x, y, z = _product((wanted[3], wanted[4], wanted[5], wanted[6]), back)
    sine = math.sqrt(x * x + y * y + z * z) + 1e-300
    factor = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w)
    return shift[0], shift[1], shift[2], factor * x, factor * y, factor * z


@kernel
def _meet_row(row: Array, error: float, damping: float, step: Array, free: Array) -> None:
    """Recursive least squares: change `step` to meet one row of J, within what is still `free`.

    `free` (k + 1, k) is the covariance of the step, above a row of working space.
    """
    k = len(step)
    weight = damping + 1e-12
    for i in range(k):
        gain = 0.0
        for j in range(k):
            gain += free[i, j] * row[j]
        free[k, i] = gain
        weight += gain * row[i]
        error -= row[i] * step[i]
    for i in range(k):
        share = free[k, i] / weight
        step[i] += share * error
        for j in range(k):
            free[i, j] -= share * free[k, j]


@kernel
def _follow(
    twists: Array,
    gearing: Array,
    tool: Array,
    ranges: Array,
    wanted: Array,
    u: Array,
    postures: Array,
    misses: Array,
) -> None:
    """`postures` comes in as the preferred values of u, and goes out as the solution."""
    k = len(u)
    jacobian, free, work = np.empty((6, k)), np.empty((k + 1, k)), np.empty((3, k))
    posture, slope, step = work[0], work[1], work[2]
    for n in range(len(wanted)):
        moved = math.inf
        for iteration in range(ITERATIONS):
            for i in range(k):
                share = math.tanh(u[i]) if ranges[2, i] else u[i]
                posture[i] = ranges[0, i] + ranges[1, i] * share
                slope[i] = ranges[1, i] * (1 - ranges[2, i] * share * share)
            position, rotation = _forward(twists, gearing, tool, posture, jacobian)
            e = _error(position, rotation, wanted[n])
            far = misses[n, 0] = math.sqrt(e[0] * e[0] + e[1] * e[1] + e[2] * e[2])
            askew = misses[n, 1] = math.sqrt(e[3] * e[3] + e[4] * e[4] + e[5] * e[5])
            # No looser: accelerations at 100 Hz magnify what is left by ten thousand.
            if far + askew < ROUNDING or moved < ROUNDING:
                break
            # The pull is the tool's step in radians, so the limb rests when the tool does.
            pull = 0.0 if iteration else min(far / LEVER + askew, 0.1)
            free.fill(0.0)
            for i in range(k):
                step[i], free[i, i] = pull * (postures[n, i] - u[i]) * slope[i], slope[i] * slope[i]
            for row in range(3 if wanted.shape[1] == 3 else 6):
                damping = far * far if row < 3 else askew * askew + (far / LEVER) * (far / LEVER)
                _meet_row(jacobian[row], e[row], damping, step, free)
            moved = 0.0
            for i in range(k):
                bound = SATURATION if ranges[2, i] else math.inf
                after = min(max(u[i] + step[i] / slope[i], -bound), bound)
                moved, u[i] = moved + abs(after - u[i]), after
        for i in range(k):
            postures[n, i] = posture[i]
