import pytest

import handhold as hh
from handhold.simulated.gestures import NAO_GESTURES, Gesture


@pytest.fixture(scope="session")
def gesture():
    return Gesture.random(0)


@pytest.fixture(scope="session")
def takes(gesture):
    return gesture.takes(8)


@pytest.fixture(scope="session")
def motion(takes):
    return hh.Motion.learn(takes)


@pytest.fixture(scope="session")
def nao():
    """Motions of the simulated NAO by name, from 3, 4, 5, ... takes."""
    named = enumerate(NAO_GESTURES.items(), 3)
    return {name: hh.Motion.learn(gesture.takes(count)) for count, (name, gesture) in named}
