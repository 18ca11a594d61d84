import numpy as np
import pytest
from PIL import Image

import handhold as hh
from handhold.robot import load_robot
from handhold.robot.commanding import command
from handhold.robot.film import BACKGROUND, SIZE, write_gif
from handhold.robot.physics import simulate
from handhold.simulated.gestures import NAO_GESTURES

# 1 kg at 0.5 m, which takes 4.9 N m to hold level.
PENDULUM = """<mujoco><worldbody><body>
<joint name="swing" axis="0 -1 0" actuatorfrcrange="-{0} {0}"/>
<geom size="0.05" mass="1" pos="0 0 -0.5"/></body></worldbody></mujoco>"""


@pytest.mark.parametrize("name", NAO_GESTURES)
def test_the_nao_tracks_its_gestures(nao, name):
    motion = hh.Motion.learn(NAO_GESTURES[name].takes(3))
    assert 0 < simulate(nao, command(nao, motion.trajectory())).rms < 0.01


def test_the_arm_tracks_at_its_top_speed(arm, stroke):
    commanded = command(
        arm, stroke({"joint1": (-1.5, 1.5), "joint2": (-0.8, 0.5), "joint6": (1, 3)})
    )
    assert 0 < simulate(arm, commanded).rms < 0.01


@pytest.mark.parametrize("torque", [6.0, 2.5])
def test_a_motor_lifts_as_far_as_its_torque_allows(tmp_path, stroke, torque):
    (tmp_path / "pendulum.xml").write_text(PENDULUM.format(torque))
    tracking = simulate(
        load_robot(tmp_path / "pendulum.xml"), stroke({"swing": (0, np.pi / 2)}, 20)
    )
    highest = np.arcsin(min(1, torque / (9.81 * 0.5)))
    assert tracking.actual.positions[-2000:].mean() == pytest.approx(highest, abs=0.03)
    assert (tracking.rms > 0.1) == (torque < 4.9)
    assert "swing" in str(tracking)


def test_a_film_shows_the_whole_robot_moving_at_its_own_pace(arm, stroke, tmp_path):
    write_gif(arm, stroke({"joint1": (-1, 1)}, 0.5), tmp_path / "turn.gif")
    frames, seconds = [], 0
    with Image.open(tmp_path / "turn.gif") as film:
        for frame in range(film.n_frames):
            film.seek(frame)
            frames.append(
                np.abs(np.asarray(film.convert("RGB"), int) - BACKGROUND).max(axis=2) > 12
            )
            seconds += film.info["duration"] / 1000
    covered = np.any(frames, axis=0)
    assert covered.shape == (SIZE, SIZE)
    assert not covered[[0, -1]].any() and not covered[:, [0, -1]].any()
    assert np.nonzero(frames[-1])[1].mean() > np.nonzero(frames[0])[1].mean() + 30  # To its left.
    assert seconds == pytest.approx(0.5 + 0.7, abs=0.06)
