"""Whether a take fits a skill: by learner variance where the skill knows the way.

Cohn's learner variance at x is Σ h² S (1 + m) / n, where S is a component's residual variance and
n its support. A new take adds its own squared residuals e² to S. So the variance rises, at a fixed
count, by a factor that grows with Σ e² / Σ S over the points that the take shares with the skill.
That ratio is judged for heading and for speed. On new ground a take has no residuals, and fits.
"""

from typing import NamedTuple

import numpy as np

from handhold.dynamics.field import Field
from handhold.dynamics.memory import Memory, weighted_quantile
from handhold.dynamics.mixture import Components, along, bent_home
from handhold.numerics import Array
from handhold.numerics.distances import square_distances
from handhold.skill import Review

# Lengths are in sizes.
FAMILIAR = 0.07  # The standard deviation of the ground that a take makes known.
HOME = 0.1  # This close to the goal, takes from all sides meet, and say nothing about each other.
SETTING_OFF = (
    0.25  # Over its first stretch, a take's speed tells of its start and not of the place.
)

# What even a consistent teacher varies by, and how many deviations are too many.
HEADING_NOISE, HEADING_LIMIT = 0.3, 2.5  # rad
PACE_NOISE, PACE_LIMIT = 0.25, 2.3  # Log of the speed.
MISS = 0.15  # An end may lie this far from the goal, or
MISS_LIMIT = 4.0  # this many times as far as the takes' ends do.
STRAY = 0.22  # How far a take that is on known ground may leave it again.
TEMPO = 2.5  # On new ground: how many times both duration and mean speed may differ.


class Finding(NamedTuple):
    score: float
    words: str


def review(field: Field, take: Memory, threshold: float) -> Review:
    """The worst finding on the one path in `take`."""
    path, time = field.frame.paths_of(take)[0], take.times[0]
    size = max(float(np.linalg.norm(np.ptp(path, axis=0))), 1.0)
    worst = _miss(field, path[-1] / size)
    if worst.score <= threshold:
        new = along(time, bent_home(path), 1.0, field.reach * size)
        findings = _learner_variance(field.components, new, time[-1])
        worst = max(worst, _tempo(field, new, time[-1]), *findings)
    if worst.score <= threshold:
        return Review(True, float(worst.score), "It fits, wherever the skill knows the way.")
    return Review(False, float(worst.score), f"It does not fit: {worst.words}.")


def _miss(field: Field, end: Array) -> Finding:
    usual = weighted_quantile(np.linalg.norm(field.paths[:, -1], axis=1), field.memory.weights)
    miss = float(np.linalg.norm(end))
    words = f"it ends {miss:.0%} of the motion's size away from the goal"
    return Finding(miss / max(MISS, MISS_LIMIT * usual), words)


def _tempo(field: Field, new: Components, duration: float) -> Finding:
    """A teacher keeps either the duration or the speed when asked to start somewhere new."""
    known, longer = field.components, duration / field.memory.duration
    length = known.weights @ known.lengths / field.memory.count
    slower = longer * length / new.lengths.sum()
    excess = np.median([0.0, np.log(longer), np.log(slower)])
    words = f"it takes {duration:.2f} s, and the takes so far {field.memory.duration:.2f} s"
    return Finding(abs(excess) / np.log(TEMPO), words)


def _learner_variance(known: Components, new: Components, duration: float) -> list[Finding]:
    squares = square_distances(new.centres, known.centres)
    distances = np.sqrt(squares.min(axis=1))
    nearness = np.exp(-squares / (2 * FAMILIAR**2))
    away = 1 - np.exp(-(new.centres**2).sum(axis=1) / (2 * HOME**2))
    clock = np.cumsum(new.slowness) * duration / new.slowness.sum()

    rise, row, _ = _rise(nearness, away, known.weights, known.headings, new.headings, HEADING_NOISE)
    words = f"around {clock[row]:.2f} s it heads another way than the takes that pass there"
    findings = [Finding(rise / HEADING_LIMIT, words)]

    nearness = nearness * np.minimum(known.gone / SETTING_OFF, 1) ** 2
    nearness *= np.maximum(new.headings @ known.headings.T, 0)
    under_way = np.minimum(new.gone / SETTING_OFF, 1) ** 2 * np.minimum(new.to_go / HOME, 1)
    paces = np.log(known.slowness)[:, None], np.log(new.slowness)[:, None]
    rise, row, residual = _rise(nearness, under_way, known.weights, *paces, PACE_NOISE)
    pace = f"{np.exp(abs(residual[0])):.1f} times as {'slowly' if residual[0] > 0 else 'fast'}"
    words = f"around {clock[row]:.2f} s it moves {pace} as the takes that pass there"
    findings.append(Finding(rise / PACE_LIMIT, words))

    strays = distances / (
        STRAY + 1.5 * np.minimum.accumulate(np.maximum(distances - FAMILIAR, 0) + (1 - away))
    )
    row = int(strays.argmax())
    words = (
        f"around {clock[row]:.2f} s it strays {distances[row]:.0%} of the motion's size from the "
        "takes that it had been following"
    )
    return [*findings, Finding(strays[row], words)]


def _rise(
    nearness: Array, relevance: Array, weights: Array, known: Array, new: Array, noise: float
) -> tuple[float, int, Array]:
    """√(Σ e² / Σ S) for (n, q) new outputs; and the row that adds most, with its residual."""
    shares = nearness * weights + 1e-300
    shares /= shares.sum(axis=1, keepdims=True)
    mean = shares @ known
    variance = shares @ (known**2).sum(axis=1) - (mean**2).sum(axis=1) + noise**2
    support = relevance * nearness.max(axis=1)
    squares = support * ((new - mean) ** 2).sum(axis=1)
    doubt = 0.1 * len(new) * noise**2  # A brief encounter proves little.
    row = int(squares.argmax())
    return float(np.sqrt(squares.sum() / (support @ variance + doubt))), row, (new - mean)[row]
