"""Exact dynamic time warping (Cho and Jo, §2.3).

    D[i, j] = |a[i] − b[j]|² + min(D[i−1, j−1], D[i−1, j] + penalty, D[i, j−1] + penalty)

Cells on one anti-diagonal do not depend on each other, so they are computed as vectors. The table
is swept in strips of a few rows, whose samples stay in the fastest cache. Of D only the edge of the
last strip is kept, and one byte a cell for the way back.
"""

import numpy as np
from numpy import uint64  # An unsigned index needs no test for wrapping, so its loop vectorises.
from numpy.typing import NDArray

from handhold.numerics import Array, Indices
from handhold.numerics.jit import kernel

_STRIP = 64  # Rows swept together. More waste work at a strip's slanted ends; fewer, on looping.
_GROUP = 4  # Channels summed in one pass over an anti-diagonal.
_DIAGONAL, _ALONG_A, _ALONG_B = 0, 1, 2


def warping_path(a: Array, b: Array, penalty: float = 0.0) -> tuple[Indices, float]:
    """The cheapest pairing of the rows of (n, d) `a` and (m, d) `b`, and its cost.

    The path lists pairs of rows from (0, 0) to (n − 1, m − 1). Its cost is the sum of their squared
    distances, plus `penalty` for each step that advances only one side. Ties go to the diagonal.
    """
    (n, d), m = a.shape, len(b)
    strips, width = -(-n // _STRIP), -(-d // _GROUP) * _GROUP
    rows = np.zeros((width, strips * _STRIP))
    rows[:d, :n] = a.T
    # Reversed, so that an anti-diagonal reads forwards. The margins put cells off the table at ∞.
    columns = np.zeros((width, m + 2 * _STRIP))
    columns[0] = np.inf
    columns[:d, _STRIP:-_STRIP] = b[::-1].T

    moves = np.empty((strips, m + _STRIP - 1, _STRIP), np.uint8)
    edge = np.full(m + 2 * _STRIP, np.inf)
    scratch = np.empty((4, _STRIP + 1))
    cost = _sweep(rows, columns, n, float(penalty), edge, scratch, moves)
    path = np.empty((n + m - 1, 2), np.intp)
    return path[_trace(moves, n, m, path) :], cost


@kernel
def _sweep(rows, columns, n, penalty, edge, scratch, moves):
    strips, steps, height = moves.shape
    one = uint64(1)
    distance, before, last, now = scratch[0], scratch[1], scratch[2], scratch[3]
    for strip in range(strips):
        for k in range(height + 1):
            before[k] = last[k] = np.inf
        before[0] = np.inf if strip else 0.0
        last[0] = edge[height]
        top = uint64(strip * height)
        count = steps if strip < strips - 1 else steps - (strips * height - n)
        for step in range(count):
            left = uint64(steps - step)
            for c in range(0, len(rows), _GROUP):
                for k in range(uint64(height)):
                    total = distance[k] if c else 0.0
                    for g in range(_GROUP):
                        total += (
                            rows[uint64(c + g), top + k] - columns[uint64(c + g), left + k]
                        ) ** 2
                    distance[k] = total
            for k in range(uint64(height)):
                up, side = last[k], last[k + one]
                straight = (side if side < up else up) + penalty
                diagonal = before[k]
                now[k + one] = distance[k] + (straight if straight < diagonal else diagonal)
                moves[strip, step, k] = (straight < diagonal) * (1 + (side < up))
            now[0] = edge[height + step + 1]
            edge[step + 1] = now[height]
            before, last, now = last, now, before
    return last[n - (strips - 1) * height]


@kernel
def _trace(moves: NDArray[np.uint8], n: int, m: int, path: Indices) -> int:
    """Write the way back from the last cell into the end of `path`; return where it begins."""
    i, j, row = n - 1, m - 1, len(path) - 1
    while True:
        path[row, 0], path[row, 1] = i, j
        if i == 0 and j == 0:
            return row
        lane = i % _STRIP
        move = moves[i // _STRIP, j + lane, lane]
        if j == 0 or (i > 0 and move != _ALONG_B):
            i, j = i - 1, j - (j > 0 and move == _DIAGONAL)
        else:
            j -= 1
        row -= 1
