import numpy as np
import pytest

import handhold as hh
from handhold.formats.request import Request
from handhold.robot.live.recording import Recorder


def test_joints_in_separate_messages_make_one_take(link):
    recorder, began = Recorder(link, Request(channels="joint[12]")), link.now()
    for message in range(100):
        name, speed = [("joint1", 1), ("joint2", -2)][message % 2]
        link.reports = lambda *_, name=name, speed=speed: {name: speed * (link.now() - began)}
        link.wait(0.01)
    take = recorder.take()
    assert (take.names, take.units) == (("joint1", "joint2"), ("rad", "rad"))
    np.testing.assert_allclose(take.velocities[2:-2], np.tile([1, -2], (96, 1)), atol=1e-5)


def test_a_wrong_option_is_found_before_the_demonstration(link):
    with pytest.raises(hh.HandholdError, match="did you mean 'joint1'"):
        Recorder(link, Request(channels="joint_1"))


def test_silence_is_no_take(link):
    with pytest.raises(hh.HandholdError, match="No joint state arrived"):
        Recorder(link, Request()).take()
