"""What a motion remembers, in flat coordinates, and how that is stored."""

from dataclasses import asdict
from functools import cached_property

import numpy as np

from handhold.checks import positive, shaped
from handhold.errors import HandholdError
from handhold.motion.components import Components
from handhold.motion.moments import Moments
from handhold.motion.settings import Settings
from handhold.numerics import Array
from handhold.numerics.sampling import bend_ends
from handhold.numerics.smoothing import smooth_curve
from handhold.numerics.spline import Curve
from handhold.skill import State

SLACK = 0.15  # Of the mean's standard error: smoothing this small cannot be told from chance.


class Memory:
    """The takes' moments, and the curve and mixture that are worked out from them on demand.

    A compact memory stores the mixture alone, and its moments are regressed from that. A composed
    one is given its curve, which must not be smoothed again.
    """

    def __init__(self, moments: Moments, settings: Settings, curve: Curve | None = None) -> None:
        self.moments, self.settings, self.is_compact = moments, settings, False
        self.paces: Array | None = None  # Of a chain's first and last motion.
        if curve:
            self.curve = curve

    @cached_property
    def curve(self) -> Curve:
        moments = self.moments
        error = np.sqrt(np.maximum(moments.variance.mean(axis=0), 0) / moments.count)
        knots = 2 * len(moments.clock)
        return smooth_curve(moments.clock, moments.mean, knots=knots, slack=SLACK * error)

    @cached_property
    def components(self) -> Components:
        return Components.fit(self.moments, self.settings)

    def succeeded_by(self, moments: Moments) -> "Memory":
        """A memory of the same kind, for moments that hold one more take."""
        memory = Memory(moments, self.settings)
        if not self.is_compact:
            return memory
        # A direction that is dropped is lost for good, so q never shrinks.
        memory.components = Components.fit(moments, self.settings, self.components.basis.shape[1])
        return memory.compacted()

    def compacted(self) -> "Memory":
        if self.is_compact:
            return self
        outline = self._outline(), self.moments.duration, len(self.moments.clock)
        return _regressed(self.components, self.settings, self.moments.count, *outline)

    def _outline(self) -> Array:
        """(4, d): the first and last posture, and the range that was demonstrated."""
        moments = self.moments
        return np.array([moments.mean[0], moments.mean[-1], moments.low, moments.high])

    def state(self) -> State:
        moments = self.moments
        state = {"count": moments.count, "settings": asdict(self.settings)}
        if self.is_compact:
            extent = {"duration": moments.duration, "nodes": len(moments.clock)}
            return state | extent | {"outline": self._outline(), "mixture": vars(self.components)}
        rows, columns = np.triu_indices(moments.mean.shape[1])
        return state | {
            "clock": moments.clock,
            "mean": moments.mean,
            "covariance": moments.covariance[:, rows, columns],
            "range": np.array([moments.low, moments.high]),
            "curve": vars(self.curve),
            "paces": self.paces,
        }

    @classmethod
    def from_state(cls, state: State, d: int) -> "Memory":
        settings, count = Settings(**state["settings"]), int(positive(state["count"], "a count"))
        if "mixture" in state:
            components = Components(**state["mixture"])
            nodes = Settings(nodes=state["nodes"]).nodes or 0
            outline = shaped(state["outline"], (4, d), "the outline")
            duration = positive(state["duration"], "a duration")
            return _regressed(components, settings, count, outline, duration, nodes)

        clock, knots = _increasing(state["clock"]), _increasing(state["curve"]["knots"])
        rows, columns = np.triu_indices(d)
        packed = shaped(state["covariance"], (len(clock), len(rows)), "the covariance")
        covariance = np.empty((len(clock), d, d))
        covariance[:, rows, columns] = covariance[:, columns, rows] = packed
        mean = shaped(state["mean"], (len(clock), d), "the mean")
        low, high = shaped(state["range"], (2, d), "the range")
        parts = ("positions", "velocities", "accelerations")
        curve = Curve(knots, *(shaped(state["curve"][p], (len(knots), d), p) for p in parts))
        memory = cls(Moments(count, clock, mean, covariance, low, high), settings, curve)
        if state["paces"] is not None:
            memory.paces = shaped(state["paces"], (2, 2, d), "the paces")
        return memory


def _regressed(
    components: Components,
    settings: Settings,
    count: int,
    outline: Array,
    duration: float,
    nodes: int,
) -> Memory:
    """Eq. 8 and 9: the past, rebuilt from the mixture."""
    first, last, low, high = outline
    clock = np.linspace(0, duration, nodes)
    mean, covariance = components.regress(clock)
    mean = np.clip(bend_ends(mean, first, last), low, high)
    memory = Memory(Moments(count, clock, mean, covariance, low, high), settings)
    memory.components, memory.is_compact = components, True
    return memory


def _increasing(times: Array) -> Array:
    times = shaped(times, (len(times),), "a clock")
    if len(times) < 2 or times[0] != 0 or not (np.diff(times) > 0).all():
        raise HandholdError("Expected a clock that increases from 0.")
    return times
