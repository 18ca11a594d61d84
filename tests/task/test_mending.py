"""Forgetting a take, correcting a plan and renaming an object."""

import numpy as np
import pytest

import handhold as hh
from handhold.skill import to_bytes
from tests.task.jobs import (
    at,
    at_events,
    given,
    moving,
    new_scenes,
    path_of,
    pick_and_place,
    scene_of,
    take_of,
)

HERE, OTHER = new_scenes("cube", "bin")[:2]
LOWER = {"grasp": {"z": 0.01}}


def named(take, name):
    return hh.Trajectory(take.time, take.positions, take.channels, source=f"takes/{name}")


def grasp_of(task, scene, **options):
    return at_events(task.plan(given(scene), **options))["grasp"]


@pytest.mark.parametrize("gone", range(5))
def test_forgetting_a_take_is_never_having_taught_it(takes, gone):
    files = [named(take, f"{index}.csv") for index, take in enumerate(takes)]
    without = hh.Task.learn(files[:gone] + files[gone + 1 :])
    assert to_bytes(hh.Task.learn(files).forget(f"{gone}.csv")) == to_bytes(without)


def test_every_take_has_a_name_of_its_own(takes, pick):
    assert pick.takes == tuple(f"take {number}" for number in range(1, 6))
    assert pick.forget("take 2").teach(takes[1]).takes[-2:] == ("take 5", "take 6")
    assert hh.Task.learn(named(take, "a.csv") for take in takes[:2]).takes == ("a.csv", "a.csv (2)")
    with pytest.raises(hh.HandholdError, match="take 9"):
        pick.forget("take 9")
    with pytest.raises(hh.HandholdError, match="only take"):
        hh.Task.learn(takes[0]).forget("take 1")


def test_a_correction_holds_in_its_scene_and_fades_around_it(pick):
    corrected = pick.correct(given(HERE), LOWER)
    assert grasp_of(corrected, HERE)[2] == pytest.approx(0.01, abs=1e-4)
    moved = [HERE | {"cube": HERE["cube"] + (x, 0, 0, 0)} for x in (0, 0.02, 0.1, 0.25, 0.5)]
    changes = [grasp_of(pick, scene)[2] - grasp_of(corrected, scene)[2] for scene in moved]
    assert (np.diff(changes) < 0).all() and changes[1] > 0.9 * changes[0] > 3 * changes[3]
    np.testing.assert_array_equal(path_of(corrected, moved[-1]), path_of(pick, moved[-1]))
    releases = (at_events(task.plan(given(HERE)))["release"] for task in (pick, corrected))
    np.testing.assert_allclose(*releases, atol=1e-4)


def test_each_of_several_corrections_holds_through_teaching_and_a_file(pick, tmp_path):
    beside = HERE | {"bin": OTHER["bin"]}
    task = pick.correct(given(HERE), LOWER).correct(given(beside), {"grasp": {"z": 0.03}})
    x = grasp_of(task, HERE)[0] + 0.005
    task.correct(given(HERE), {"grasp": {"x": x}}).save(tmp_path / "pick.skill")
    task = hh.load(tmp_path / "pick.skill").teach(take_of(pick_and_place(OTHER), OTHER))
    task = task.forget("take 1")
    assert grasp_of(task, HERE, start={"x": 0.6})[[0, 2]] == pytest.approx([x, 0.01], abs=5e-4)
    assert grasp_of(task, beside)[2] == pytest.approx(0.03, abs=5e-4)


def test_a_correction_for_places_alone_outlasts_the_first_take(pick):
    places = {name: pose[:3] for name, pose in HERE.items()}
    motion = pick.correct(places, LOWER).forget("take 1").plan(places)
    plain = at_events(pick.forget("take 1").plan(places))["grasp"]
    assert at_events(motion)["grasp"] == pytest.approx([*plain[:2], 0.01, plain[3]], abs=5e-4)


def test_a_correction_stays_with_its_part_when_the_usual_order_changes():
    def shown(seed, order):
        scene = scene_of(seed, "red", "bin", "blue")
        places = {"red": at(scene["bin"], x=0.05), "blue": at(scene["bin"], x=-0.05)}
        waypoints = [w for name in order for w in moving(scene[name], places[name], name)]
        return take_of(waypoints, scene, seed)

    scene, orders = scene_of(9, "red", "bin", "blue"), [("red", "blue"), ("blue", "red")]
    task = hh.Task.learn(shown(seed, orders[seed == 2]) for seed in range(3))
    task = task.correct(given(scene), LOWER).teach(shown(3, orders[1])).teach(shown(4, orders[1]))
    events = at_events(task.plan(given(scene)))
    assert events["grasp"][:3] == pytest.approx(scene["blue"][:3], abs=0.003)
    assert events["grasp_2"][:3] == pytest.approx([*scene["red"][:2], 0.01], abs=0.003)


@pytest.mark.parametrize(
    ("via", "cause"),
    [
        ({}, "Expected a place"),
        ({"grab": {"z": 0.01}}, "grasp"),
        ({"grasp": {"z": 12}}, "another job"),
        ({"grasp": {"gripper": 0.5}}, "cannot set gripper"),
        ({"grasp": {"height": 0.01}}, "height"),
    ],
)
def test_a_correction_that_is_none_is_refused(pick, via, cause):
    with pytest.raises(hh.HandholdError, match=cause):
        pick.correct(given(HERE), via)


def test_a_renamed_object_is_planned_for_and_taught_under_its_new_name(pick, takes):
    task = pick.rename({"cube": "part", "gripper": "claw"})
    scene = {"part": HERE["cube"], "bin": HERE["bin"]}
    np.testing.assert_array_equal(path_of(task, scene), path_of(pick, HERE))
    names = {n: n.replace("cube", "part").replace("gripper", "claw") for n in takes[0].names}
    assert task.teach(takes[0].rename(names)).stages[0].ruler == "part"
    with pytest.raises(hh.HandholdError, match="a name of its own"):
        pick.rename({"cube": "bin"})
