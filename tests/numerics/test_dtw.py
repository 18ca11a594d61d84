import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handhold.numerics.dtw import warping_path

lengths = st.sampled_from([1, 2, 63, 64, 65, 130])  # Around the edges of the tiles.


def textbook_cost(a, b, penalty):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for (i, j), distance in np.ndenumerate(((a[:, None] - b) ** 2).sum(axis=2)):
        straight = min(table[i, j + 1], table[i + 1, j]) + penalty
        table[i + 1, j + 1] = distance + min(table[i, j], straight)
    return table[-1, -1]


@given(lengths, lengths, st.integers(1, 9), st.sampled_from([0, 0.5, 20]), st.integers(0, 999))
def test_the_path_is_a_cheapest_one(n, m, d, penalty, seed):
    random = np.random.default_rng(seed)
    a, b = (random.integers(-2, 3, (rows, d)).astype(float) for rows in (n, m))  # Many ties.
    path, cost = warping_path(a, b, penalty)
    steps = np.diff(path, axis=0)
    assert path[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]]
    assert {*map(tuple, steps)} <= {(1, 1), (1, 0), (0, 1)}
    walked = ((a[path[:, 0]] - b[path[:, 1]]) ** 2).sum() + penalty * (steps == 0).sum()
    assert cost == pytest.approx(walked) == textbook_cost(a, b, penalty)


def test_ties_go_to_the_diagonal():
    path, _ = warping_path(np.zeros((70, 2)), np.zeros((70, 2)))
    assert np.array_equal(path.T, [np.arange(70)] * 2)
