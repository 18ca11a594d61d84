import signal

import numpy as np
import pytest

import handhold as hh
from handhold.robot.live.planning import plan
from handhold.robot.live.watching import HeldError, execute

MIDWAY = 3.0  # s: half way through the skill, where joint1 is at 1 rad and 1.875 rad/s.


@pytest.fixture
def planned(link, arm, stroke):
    return plan(link, stroke({"joint1": (0, 2), "joint2": (-0.4, -0.4)}), robot=arm)


def from_midway(link, change):
    link.reports = lambda seconds, posture: change(posture) if seconds > MIDWAY else posture


def hold_of(link):
    """When the hold came, where joint1 then was, and when and where it is to stop."""
    (began, *_), (at, posture, _, [seconds], [target]) = link.sent
    return at - began, posture["joint1"], seconds, target[0]


@pytest.mark.parametrize("lag", [0, 0.12])
def test_a_robot_that_follows_is_left_to_finish(link, planned, lag):
    link.lag = lag
    tracking = execute(link, planned)
    [(_, _, _, times, _)] = link.sent
    assert times[0] >= 0.5
    assert link.posture["joint1"] == pytest.approx(2)
    assert tracking.rms == pytest.approx(0.73 * lag, abs=0.01)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"])
def test_a_signal_brakes_along_the_path_however_often_it_comes(link, planned, name):
    number = getattr(signal, name)
    before = signal.getsignal(number)
    from_midway(link, lambda posture: signal.raise_signal(number) or posture)
    with pytest.raises(HeldError, match=r"interrupted .* at rest\.$"):
        execute(link, planned)
    at, position, seconds, target = hold_of(link)
    assert at == pytest.approx(MIDWAY, abs=0.025)
    assert target - position == pytest.approx(1.875 * seconds / 2, abs=0.01)
    assert signal.getsignal(number) == before


def test_one_stale_joint_brings_a_hold_that_does_not_pull_back_to_its_last_state(link, planned):
    from_midway(link, lambda posture: {"joint2": posture["joint2"]})
    with pytest.raises(HeldError, match=r"joint1 is stale.*NOT seen at rest"):
        execute(link, planned)
    at, position, _, target = hold_of(link)
    assert at == pytest.approx(MIDWAY + 0.3, abs=0.025)
    assert 0 < target - position < 0.2


def test_a_blocked_joint_is_held_where_it_is(link, planned):
    from_midway(link, lambda posture: posture | {"joint1": 1.0})
    with pytest.raises(HeldError, match="joint1 has a tracking error"):
        execute(link, planned)
    at, _, _, target = hold_of(link)
    assert at < MIDWAY + 0.25
    assert target == 1.0


@pytest.mark.parametrize("nonsense", [0.0, 1e300])
def test_a_nonsense_state_is_never_what_is_held(link, planned, nonsense):
    from_midway(link, lambda posture: dict.fromkeys(posture, nonsense))
    with pytest.raises(HeldError, match="tracking error"):
        execute(link, planned)
    _, position, _, target = hold_of(link)
    assert target == pytest.approx(position, abs=0.04)


def test_any_exception_brings_a_hold(link, planned):
    from_midway(link, lambda posture: posture if len(link.sent) > 1 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        execute(link, planned)
    assert hold_of(link)[0] == pytest.approx(MIDWAY, abs=0.025)


@pytest.mark.parametrize("distance", [0.05, 1.0])
def test_a_controller_that_rejects_the_trajectory_is_noticed(link, arm, stroke, distance):
    link.obeys = False
    with pytest.raises(HeldError, match=r"did not move.*exactly these joints"):
        execute(link, plan(link, stroke({"joint1": (0, distance)}), robot=arm))
    assert np.abs(link.sent[-1][-1]).max() < 1e-9


@pytest.mark.parametrize("name", ["joint1", "joint6"])
def test_nothing_is_sent_to_a_robot_that_was_moved_after_the_plan(link, planned, name):
    link.posture[name] += 0.05
    link.wait(5)
    with pytest.raises(hh.HandholdError, match="Nothing was sent"):
        execute(link, planned)
    assert not link.sent
