"""Numbers that carry their first two time derivatives, so that a formula gives its exact rates."""

import math
from typing import TypeAlias

from handhold.numerics.jit import kernel

Jet: TypeAlias = tuple[float, float, float]  # A value, its rate, and the rate of that.
JetVector: TypeAlias = tuple[Jet, Jet, Jet]


@kernel
def plus(x: Jet, y: Jet, weight: float) -> Jet:
    """x + weight y."""
    return x[0] + weight * y[0], x[1] + weight * y[1], x[2] + weight * y[2]


@kernel
def times(x: Jet, y: Jet) -> Jet:
    return x[0] * y[0], x[1] * y[0] + x[0] * y[1], x[2] * y[0] + 2 * x[1] * y[1] + x[0] * y[2]


@kernel
def dot(u: JetVector, v: JetVector) -> Jet:
    return plus(plus(times(u[0], v[0]), times(u[1], v[1]), 1.0), times(u[2], v[2]), 1.0)


@kernel
def scaled(u: JetVector, factor: Jet) -> JetVector:
    return times(u[0], factor), times(u[1], factor), times(u[2], factor)


@kernel
def inverse_root(x: Jet, sign: float) -> Jet:
    """sign / √x."""
    value = sign / math.sqrt(x[0])
    slope = -0.5 * value / x[0]
    return value, slope * x[1], slope * (x[2] - 1.5 * x[1] * x[1] / x[0])


@kernel
def arctan2(y: Jet, x: Jet) -> Jet:
    squared = x[0] * x[0] + y[0] * y[0]
    rate = (x[0] * y[1] - y[0] * x[1]) / squared
    growth = 2 * (x[0] * x[1] + y[0] * y[1])
    return math.atan2(y[0], x[0]), rate, (x[0] * y[2] - y[0] * x[2] - rate * growth) / squared
