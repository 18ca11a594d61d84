"""Files from real tools, against an independent reading of each."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import handhold as hh

# The columns of the independent reading that make the default choice, and their units.
FILES = {
    "ros1_bag/panda_joint_states.bag": (range(9), {"rad", "m"}),
    "ros1_bag/franka_joint_position_real.bag": (range(7), {"rad"}),
    "ros2_db3/rosbag2_test": (range(7), {"m", "none"}),
    "rostopic_echo_p/franka_joint_position_real.csv": (range(7), {"rad"}),
    "rostopic_echo_p/fake_joints.csv": (range(6), {"rad"}),
    "ur_rtde/record_py_full.csv": (range(6), {"rad"}),
    "ur_rtde/no_timestamp_robot_c1.csv": (range(6), {"rad"}),
    "baxter_joint_recorder/baxter_training_data.txt": (range(16), {"rad", "none"}),
    "yarpdatadumper/data.log": (range(7), {None}),
    "lab_csv/baxter_pose_and_joints.csv": ([7, *range(9, 16)], {None}),
    **{f"lerobot_v3 episode {episode}": (range(6), {None}) for episode in range(4)},
}


@pytest.fixture(scope="module")
def expected(tool_files):
    return json.loads((tool_files / "expected.json").read_text())


@pytest.mark.parametrize("key", FILES)
def test_a_tool_file_reads_as_expected(tool_files, expected, key):
    facts, (columns, units) = expected[key], FILES[key]
    name, _, episode = key.partition(" episode ")
    take = hh.read(tool_files / name, rate=None if "duration_s" in facts else 125)[
        int(episode or 0)
    ]
    assert (len(take), set(take.units)) == (facts["rows"], units)
    assert_array_equal(
        take.positions[[0, -1]], np.array([facts["first"], facts["last"]])[:, columns]
    )
    assert_allclose(take.duration, facts.get("duration_s", (len(take) - 1) / 125), rtol=1e-3)
    if take.names[0] != "q0":
        assert take.names == tuple(facts["channels"][column] for column in columns)


def test_lerobot_v2(tool_files, expected):
    takes = hh.read(tool_files / "lerobot_v2")
    assert [len(take) for take in takes] == expected["lerobot_v2"]["rows_per_episode"]
    assert {len(take.names) for take in takes} == {26}


def test_the_xarm_recorder_gives_joints_or_its_pose(tool_files):
    takes = hh.read(tool_files / "xarm_recorder")
    assert [take.names for take in takes] == [(*(f"joint{n}" for n in range(1, 7)), "gripper")] * 5
    pose = hh.read(tool_files / "xarm_recorder", channels="x,y,z,roll,pitch,yaw")[0]
    assert pose.rotations == (("rpy", ("roll", "pitch", "yaw")),)


def test_plain_recordings_read_as_numpy_reads_them(recordings):
    for folder in filter(lambda path: path.is_dir(), recordings.glob("*/*")):
        path = min(folder.glob("*.csv"))
        (take,) = hh.read(path)
        assert set(take.units) == {None}
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        assert take == hh.Trajectory(table[:, 0], table[:, 1:], take.channels)
