"""What looks like a tracker's fault and is none, and the reverse."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import handhold as hh
from tests.task.jobs import (
    at,
    at_events,
    given,
    moving,
    new_scenes,
    pick_and_place,
    takes_of,
    worst_miss,
)

NEW = new_scenes("cube", "bin")


def changed(takes, change):
    for take in takes:
        rows = take.positions.copy()
        change(rows[:, 8:15])
        yield hh.Trajectory(take.time, rows, take.channels)


def test_an_object_that_really_lies_at_the_origin_is_taken_from_there(scenes):
    shown = [scene | {"cube": np.zeros(4)} for scene in scenes]
    task = hh.Task.learn(takes_of(pick_and_place, shown))
    assert not np.any([scene["cube"][:3] for scene in task.scenes])
    assert worst_miss(task, pick_and_place, [NEW[0] | {"cube": np.zeros(4)}]) < 0.004


def test_an_old_pose_that_is_always_as_far_off_moves_no_plan(takes):
    def stale(cube):
        cube[:12, 0] += 0.05

    assert worst_miss(hh.Task.learn(changed(takes, stale)), pick_and_place, NEW) < 0.004


def test_an_object_that_always_falls_may_be_given_before_or_after_its_fall(takes):
    def falling(cube):
        cube[:6, 2] += 0.05 * (1 - np.linspace(0, 1, 6) ** 2)

    task = hh.Task.learn(changed(takes, falling))
    for given_at, grasped_at in ((0.02, 0.02), (0.07, 0.02), (0.3, 0.3)):
        scene = NEW[0] | {"cube": at(NEW[0]["cube"], z=given_at - 0.02)}
        assert at_events(task.plan(given(scene)))["grasp"][2] == pytest.approx(
            grasped_at, abs=0.003
        )


def test_a_takes_scene_is_where_its_objects_rested_whatever_came_first(takes):
    def late(cube):
        cube[:10, :3], cube[10:14, 0] = 0, cube[10, 0] + 0.2

    [take] = changed(takes[:1], late)
    assert take.scene["cube"] == pytest.approx(takes[0].scene["cube"])


def test_a_bottle_that_really_lies_on_its_side_is_another_way(scenes):
    on_side = Rotation.from_euler("y", np.pi / 2)

    def job(scene):
        stands = scene["cube"][2] > 0.05
        return moving(at(scene["cube"], z=0.07 * stands), at(scene["bin"], z=0.16))

    def toppled(cube):
        cube[:, 3:] = (Rotation.from_quat(cube[:, 3:]) * on_side).as_quat()

    standing = [scene | {"cube": at(scene["cube"], z=0.06)} for scene in [*scenes[:3], NEW[0]]]
    task = hh.Task.learn([*takes_of(job, standing[:3]), *changed(takes_of(job, NEW[3:]), toppled)])
    lying = given(NEW[1])
    toppled(lying["cube"][None])
    for scene, height in ((given(standing[3]), 0.15), (lying, 0.02)):
        assert at_events(task.plan(scene))["grasp"][2] == pytest.approx(height, abs=0.015)


@pytest.mark.parametrize("moves", [False, True])
def test_a_goal_is_an_object_unless_it_moves_as_a_command_does(takes, tmp_path, moves):
    rows = takes[0].positions.copy()
    rows[:, 15:18] += rows[:, :3] * moves + np.random.default_rng(0).normal(0, 5e-4, (len(rows), 3))
    header = ",".join(["time", *takes[0].names[:15], "goal.x", "goal.y", "goal.z"])
    table = np.column_stack([takes[0].time, rows[:, :18]])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header=header, comments="")
    assert ("goal" in hh.read(tmp_path / "a.csv")[0].scene) != moves


def test_the_first_take_may_begin_with_a_pose_of_zeros(takes):
    def lost(cube):
        cube[:10] = 0

    assert worst_miss(hh.Task.learn(changed(takes, lost)), pick_and_place, NEW) < 0.004


def test_an_object_that_is_named_like_a_time_is_read(takes, tmp_path):
    names = {name: name.replace("cube", "clock") for name in takes[0].names}
    hh.write(takes[0].rename(names), tmp_path / "a.csv")
    assert hh.Task.learn(hh.read(tmp_path / "a.csv")).objects == ("clock", "bin")
