"""The compiled scanner agrees with Python's float to the last bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from handhold.formats.table.scanner import scan


def scanned(cells):
    body = memoryview("\n".join(cells).encode())
    return scan(body, len(cells), ",", ".", [0], range(1, 2), lambda cell, _: float(cell))[:, 0]


@pytest.mark.parametrize("form", ["%r", "%.18e", "%.17g", "%.7g", "%.4f", "%.25f", "%.0f", "%+E"])
def test_numbers_of_every_size(form):
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-120, 120, 20_000)
    cells = [form % value for value in [*values.tolist(), *random.normal(size=20_000).tolist()]]
    assert_array_equal(scanned(cells), [float(cell) for cell in cells])


def test_numbers_at_and_beside_a_tie():
    odd = np.random.default_rng(1).integers(2**52, 2**53, 3000) * 2 + 1
    ties = [int(tie) * 5**shift for shift in range(6) for tie in odd]
    shifts = np.repeat(range(6), len(odd))
    cells = [
        f"{tie + step}e-{n}" for tie, n in zip(ties, shifts, strict=True) for step in (-1, 0, 1)
    ]
    assert_array_equal(scanned(cells), [float(cell) for cell in cells])


@given(
    st.lists(
        st.from_regex(r"-?[0-9]{1,22}\.?[0-9]{0,22}(e-?[0-9]{1,4})?", fullmatch=True), min_size=1
    )
)
def test_any_spelling_of_a_number(cells):
    assert_array_equal(scanned(cells), [float(cell) for cell in cells])
