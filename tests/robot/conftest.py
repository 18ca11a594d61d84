import numpy as np
import pytest

import handhold as hh
from handhold.robot import load_robot


@pytest.fixture(scope="session")
def arm():
    return load_robot("arm")


@pytest.fixture(scope="session")
def nao():
    return load_robot("nao")


@pytest.fixture(scope="session")
def stroke():
    """Makes a minimum-jerk move from `{name: (start, end)}`, with exact rates."""

    def make(moves, seconds=2.0, units="rad", rate=100, **options):
        start, end = np.array(list(moves.values()), float).T
        time = np.arange(round(seconds * rate) + 1) / rate
        rise = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6], domain=[0, seconds], window=[0, 1])
        p, v, a = (np.outer(rise.deriv(order)(time).round(12), end - start) for order in range(3))
        return hh.Trajectory(
            time, start + p, moves, units=units, velocities=v, accelerations=a, **options
        )

    return make
