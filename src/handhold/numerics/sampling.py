"""Reading sampled signals at other times."""

import numpy as np

from handhold.numerics import Array, writable
from handhold.numerics.jit import kernel


def smoothstep(s: Array) -> Array:
    """The minimum-jerk rise from 0 to 1 as `s` goes from 0 to 1, level before and after."""
    s = np.minimum(np.maximum(s, 0.0), 1.0)
    return s * s * s * (10 + s * (6 * s - 15))


def interpolate(clock: Array, values: Array, times: Array, *, cubic: bool = False) -> Array:
    """Rows of `values` (n, ...) at increasing `times`, held outside `clock`.

    Between samples it is linear, or a cubic that cuts no corners and yet never overshoots.
    """
    rows = writable(values).reshape(len(values), -1)
    result = np.empty((len(times), rows.shape[1]))
    _interpolate(writable(clock), rows, writable(times), cubic, result)
    return result.reshape(len(times), *values.shape[1:])


def bin_means(clock: Array, values: Array, bins: int) -> Array:
    """`values` (n, d) at `bins` even times over `clock`, each averaged over its share of time.

    Every sample counts, so noise and the stairs of repeated rows shrink and nothing aliases.
    """
    result = np.zeros((bins, values.shape[1]))
    _bin_means(writable(clock), writable(values), result)
    return result


def bend_ends(points: Array, first: Array, last: Array, share: float = 0.15) -> Array:
    """An evenly timed path, bent over a `share` of each end to run from `first` to `last`."""
    span = max(2, round(share * len(points)))
    fade = smoothstep(np.arange(span - 1, -1, -1) / (span - 1))[:, None]
    bent = points.copy()
    bent[:span] += fade * (first - points[0])
    bent[-span:] += fade[::-1] * (last - points[-1])
    bent[0], bent[-1] = first, last
    return bent


@kernel
def _interpolate(clock: Array, values: Array, times: Array, cubic: bool, result: Array) -> None:
    i = 0
    for row in range(len(times)):
        while i < len(clock) - 2 and clock[i + 1] <= times[row]:
            i += 1
        width = clock[i + 1] - clock[i]
        s = min(max((times[row] - clock[i]) / width, 0.0), 1.0)
        for c in range(values.shape[1]):
            step = values[i + 1, c] - values[i, c]
            result[row, c] = values[i, c] + s * step if s < 1 else values[i + 1, c]
        if not cubic:
            continue
        before, after = max(i - 1, 0), min(i + 2, len(clock) - 1)
        back, ahead = width / (clock[i + 1] - clock[before]), width / (clock[after] - clock[i])
        for c in range(values.shape[1]):
            # Hermite's cubic is monotone if its end slopes are 0 to 3 times the chord's.
            step = values[i + 1, c] - values[i, c]
            low, high = min(3 * step, 0.0), max(3 * step, 0.0)
            first = min(max(back * (values[i + 1, c] - values[before, c]), low), high)
            last = min(max(ahead * (values[after, c] - values[i, c]), low), high)
            result[row, c] += s * (1 - s) * ((1 - s) * (first - step) - s * (last - step))


@kernel
def _bin_means(clock: Array, values: Array, result: Array) -> None:
    width = (clock[-1] - clock[0]) / (len(result) - 1)
    i = 0
    for row in range(len(result)):
        start = max(clock[0] + (row - 0.5) * width, clock[0])
        end = min(clock[0] + (row + 0.5) * width, clock[-1])
        while True:  # Over the segments that reach into this bin.
            left, right = max(start, clock[i]), min(end, clock[i + 1])
            weight = (right - left) / (end - start)
            s = ((left + right) / 2 - clock[i]) / (clock[i + 1] - clock[i])
            for c in range(values.shape[1]):
                step = values[i + 1, c] - values[i, c]
                result[row, c] += weight * (values[i, c] + s * step)
            if clock[i + 1] >= end:
                break
            i += 1
