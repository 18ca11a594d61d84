"""The field as a robot runs it: in channels, towards any goal, and within limits."""

import math

import numpy as np

from handhold.channels import Posture
from handhold.coordinates import Coordinates
from handhold.dynamics.field import Field
from handhold.errors import HandholdError, LimitError
from handhold.limits import Bounds, Limits, bounds_of
from handhold.numerics import Array, frozen
from handhold.numerics.sampling import interpolate
from handhold.numerics.smoothing import rest_to_rest
from handhold.playback import play
from handhold.trajectory import Trajectory

KNOTS = 150  # Of a rollout's curve, over the takes' duration.
MOST_KNOTS = 20_000
SHORTEST = 0.15  # Of the takes' duration: the least time that a rollout takes.
BRAKING = 0.05  # s: a channel slows down this long before it would reach the end of its range.


class Controller:
    """A field seen from outside. `branch` is a posture that tells how to spell the goal's angles."""

    def __init__(
        self, coordinates: Coordinates, field: Field, guard: bool, branch: Array, duration: float
    ) -> None:
        self.coordinates, self.field, self.guard, self.duration = (
            coordinates,
            field,
            guard,
            duration,
        )
        self.channels, self.frame = coordinates.channels, field.frame
        self.goal = frozen(coordinates.decode_path(self.frame.goal[None].copy(), branch)[0].copy())

    def enter(self, rows: Array, goal: Array | None = None) -> Array:
        """Unrelated (n, d) postures as (n, dims) points of the model."""
        goal = self.frame.goal if goal is None else goal
        return self.frame.enter(self.coordinates.encode(rows), goal)

    def postures(self, points: Array) -> Array:
        """Unrelated (n, dims) points of the model as (n, d) postures."""
        flat = self.frame.leave(points, self.frame.goal)
        return self.coordinates.decode(
            flat, 0 * flat, 0 * flat, np.tile(self.goal, (len(flat), 1))
        )[0]

    def velocities(self, rows: Array, goal: Posture | None, limits: Limits | None) -> Array:
        """(n, d) rates of the channels at (n, d) postures."""
        posture, flat_goal = self._goal(goal)
        points = self.enter(rows, flat_goal)
        flat, rates = self.frame.leave_moving(
            points, self.field.velocities(points, self.guard), flat_goal
        )
        rates = self.coordinates.decode(flat, rates, rates, rows)[1]
        if limits is None:
            return rates
        return _limited(rows, rates, self._bounds(limits, posture))

    def rollout(
        self, start: Posture, rate: float, goal: Posture | None, limits: Limits | None
    ) -> Trajectory:
        """The way from `start` to the goal, from rest to rest."""
        posture, flat_goal = self._goal(goal)
        self._bounds(limits, posture)
        first = self.channels.posture(start, "the start")
        first = np.where(np.isnan(first), posture, first)
        time, points, arrived = self.field.track(self.enter(first[None], flat_goal)[0], self.guard)
        if not arrived:
            raise HandholdError(
                f"From {np.round(first, 6).tolist()} the skill does not reach its goal. Teach a "
                "take from there, start inside region(), or learn with the guard on."
            )
        end = max(time[-1], SHORTEST * self.duration)
        knots = min(math.ceil(KNOTS * end / self.duration), MOST_KNOTS)
        even = np.linspace(0, 1, knots)
        flat = self.frame.leave(interpolate(time / time[-1], points, even), flat_goal)
        curve = rest_to_rest(even * end, flat)
        spelled = self.coordinates.decode_path(curve.positions, first)

        def in_channels(times: Array) -> tuple[Array, Array, Array]:
            nearest = np.minimum(np.searchsorted(curve.knots, times), len(spelled) - 1)
            return self.coordinates.decode(*curve(times), spelled[nearest])

        return play(in_channels, curve.duration, self.channels, rate=rate, limits=limits)

    def _goal(self, goal: Posture | None) -> tuple[Array, Array]:
        """A caller's goal as a posture and in flat coordinates. What it leaves out stays."""
        if goal is None:
            return self.goal, self.frame.goal
        posture = self.channels.posture(goal, "the goal")
        posture = np.where(np.isnan(posture), self.goal, posture)
        return posture, np.array(self.coordinates.encode(posture[None])[0])

    def _bounds(self, limits: Limits | None, goal: Array) -> Bounds:
        bounds = bounds_of(limits, self.channels)
        for c in np.flatnonzero((goal < bounds.low) | (goal > bounds.high)):
            raise LimitError(
                f"The goal has {self.channels.names[c]} at {goal[c]:.6g}, outside its range of "
                f"{bounds.low[c]:g} to {bounds.high[c]:g}. Move the goal, or widen the limit."
            )
        return bounds


def _limited(rows: Array, rates: Array, bounds: Bounds) -> Array:
    """Slow all channels alike to the speed limits, and stop each at the end of its range."""
    rates = rates / np.maximum((np.abs(rates) / bounds.velocity).max(axis=1, keepdims=True), 1)
    lowest = np.minimum((bounds.low - rows) / BRAKING, 0)
    highest = np.maximum((bounds.high - rows) / BRAKING, 0)
    return np.minimum(np.maximum(rates, lowest), highest)
