import numpy as np
import pytest

import handhold as hh
from handhold.robot.live.planning import plan

SLOW = hh.Limits(velocity=1.0)


def test_the_plan_leads_slowly_from_the_present_posture_into_the_skill_in_si(link, stroke):
    skill = stroke({"joint1": (60, 90), "joint2": (0, 10)}, units="deg")
    planned = plan(link, skill, limits=hh.Limits(velocity=20, acceleration=50))
    path = planned.trajectory
    speeds = np.diff(path.positions, axis=0) * 100
    assert path.units == ("rad", "rad") and not link.sent
    np.testing.assert_allclose(np.diff(path.time), 0.01)
    np.testing.assert_allclose(path.positions[[0, -1]], [(0, -0.4), np.radians([90, 10])])
    assert np.abs(speeds[path.time[1:] <= planned.skill_start]).max() <= np.radians(10)
    assert np.abs(speeds).max() <= np.radians(20) * 1.001
    assert np.abs(np.diff(speeds, axis=0)).max() * 100 <= np.radians(50) * 1.001
    assert planned.table()[1][:5] == ["joint1", "rad", " 0.000", " 1.047", " 1.571"]
    assert "NOT checked" in str(planned)


def test_a_cartesian_skill_is_solved_from_where_the_robot_is(link, arm, stroke):
    link.posture |= {"joint1": 0.8, "joint3": -0.8}
    link.wait(0.01)
    here = arm.locate("tool", link.posture)
    skill = stroke({axis: (at, at + 0.05) for axis, at in zip("xyz", here, strict=True)}, units="m")
    planned = plan(link, skill, robot=arm)
    approach = planned.trajectory.positions[planned.trajectory.time <= planned.skill_start]
    assert np.ptp(approach, axis=0).max() < 1e-6


@pytest.mark.parametrize(
    ("moves", "options", "limits", "words"),
    [
        ({"joint1": (0, 1)}, {}, None, "needs limits"),
        ({"joint1": (0, 1), "joint2": (0, 1)}, {}, hh.Limits(velocity={"joint1": 1}), "for joint2"),
        ({"joint1": (0, 1)}, {"units": None}, SLOW, "unknown"),
        ({"joint1": (0, 1)}, {"rate": 5}, SLOW, "20 Hz"),
        ({"Joint1": (0, 1)}, {}, SLOW, "/joint_states.*did you mean 'joint1'"),
        ({"joint1": (45, 46)}, {}, SLOW, "too far"),
        ({"x": (0, 1), "y": (0, 1)}, {"units": "m"}, SLOW, "needs inverse kinematics"),
    ],
)
def test_an_unsafe_skill_is_refused(link, stroke, moves, options, limits, words):
    with pytest.raises(hh.HandholdError, match=words):
        plan(link, stroke(moves, **options), limits=limits)


def test_a_raw_recording_is_refused(link):
    with pytest.raises(hh.HandholdError, match="rest to rest"):
        plan(link, hh.Trajectory([0, 0.01, 0.02], [0, 1, 0], ["joint1"], units="rad"), limits=SLOW)


@pytest.mark.parametrize(
    "reports", [lambda link: {}, lambda link: {"joint1": link.now() / 10}], ids=["silent", "moving"]
)
def test_a_robot_must_be_seen_at_rest(link, stroke, reports):
    link.reports = lambda *_: reports(link)
    with pytest.raises(hh.HandholdError, match="Bring it to rest"):
        plan(link, stroke({"joint1": (0, 1)}), limits=SLOW)


def test_a_posture_outside_the_models_range_means_another_robot(link, arm, stroke):
    link.posture["joint4"] = 0.5
    link.wait(0.01)
    with pytest.raises(hh.HandholdError, match=r"joint4 is at 0\.500 rad, outside its range"):
        plan(link, stroke({"joint4": (-1, -2)}), robot=arm)


def test_the_approach_is_checked_against_the_joints_that_are_not_played(link, nao, stroke):
    link.posture = {"LShoulderPitch": 0, "LShoulderRoll": -0.3, "LElbowYaw": 0, "LElbowRoll": -1.2}
    link.posture |= {"RShoulderPitch": 1.0, "RShoulderRoll": 0.3, "RElbowYaw": 0, "RElbowRoll": 0.6}
    link.wait(0.01)
    with pytest.raises(hh.HandholdError, match=r"On the way to the start: .* collides"):
        plan(link, stroke({"RShoulderPitch": (-0.6, -0.7)}), robot=nao)


def test_a_step_in_the_positions_is_never_sent_as_one(link):
    still = np.zeros(50)
    step = hh.Trajectory(
        np.arange(50) / 100,
        np.arange(50) // 25,
        ["joint1"],
        units="rad",
        velocities=still,
        accelerations=still,
    )
    sent = plan(link, step, limits=SLOW).trajectory.positions
    assert sent[-1] == pytest.approx(1)
    assert np.abs(np.diff(sent, axis=0)).max() < 0.0101
