"""From a smooth curve to the evenly timed samples that a robot plays."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from handhold.channels import Channels
from handhold.checks import check_size, positive
from handhold.limits import Limits
from handhold.numerics import Array
from handhold.trajectory import Trajectory

# From (n,) times to positions, velocities and accelerations, each (n, d).
Path: TypeAlias = Callable[[Array], tuple[Array, Array, Array]]


def play(
    curve: Path,
    end: float,
    channels: Channels,
    *,
    rate: float,
    duration: float | None = None,
    limits: Limits | None = None,
) -> Trajectory:
    """Sample a curve that goes from rest to rest on [0, end], and holds outside."""
    rate = positive(rate, "a rate")
    duration = end if duration is None else positive(duration, "a duration")
    check_size(duration * rate + 1, len(channels))
    time = np.arange(max(math.ceil(duration * rate - 1e-9), 1) + 1) / rate
    pace = end / duration
    phase = time * pace
    phase[-1] = end
    p, v, a = curve(phase)
    return Trajectory(time, p, channels, velocities=v * pace, accelerations=a * pace**2)
