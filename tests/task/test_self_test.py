"""A task predicts each take from the others, names those that it cannot, or refuses."""

import numpy as np
import pytest

import handhold as hh
from tests.task.jobs import (
    UP,
    at,
    at_events,
    given,
    moving,
    new_scenes,
    path_of,
    pick_and_place,
    scene_of,
    take_of,
    takes_of,
    worst_miss,
)

NEW = new_scenes("cube", "bin")


def scenes_of(count, first=0, names=("cube", "bin")):
    return [scene_of(first + seed, *names) for seed in range(count)]


def misplaced(scene, seed, x=0.12):
    return take_of(moving(at(scene["cube"], x=0.03), at(scene["bin"], x=x, z=0.04)), scene, seed)


def dropped(scene, seed):
    """The hand does the whole job, but the cube falls out of it halfway."""
    take = take_of(pick_and_place(scene), scene, seed)
    rows = take.positions.copy()
    fall = np.argmax(rows[:, 9] > (scene["cube"][1] + scene["bin"][1]) / 2)
    rows[fall:, 8:15] = rows[fall, 8:15]
    rows[fall:, 10] = np.maximum(rows[fall, 10] - 0.003 * np.arange(len(rows) - fall) ** 2, 0.02)
    return hh.Trajectory(take.time, rows, take.channels)


def left_out(task):
    return [index for index, result in enumerate(task.self_test) if result.left_out]


def test_the_errors_are_those_of_a_true_leave_one_out():
    scenes = scenes_of(6)
    takes = takes_of(pick_and_place, scenes, aim=0.004)
    for index, result in enumerate(hh.Task.learn(takes).self_test):
        others = hh.Task.learn(takes[:index] + takes[index + 1 :])
        planned = at_events(others.plan(given(scenes[index])))
        shown = at_events(hh.Motion.learn(takes[index].select(takes[index].names[:8])))
        true = max(np.linalg.norm(planned[name][:3] - shown[name][:3]) for name in planned)
        assert result.error == pytest.approx(true, abs=0.006)


@pytest.mark.parametrize("aim", [0.001, 0.008])
@pytest.mark.parametrize("count", [3, 5])
def test_no_good_take_is_named(count, aim):
    for first in range(0, 30, count):
        assert not left_out(
            hh.Task.learn(takes_of(pick_and_place, scenes_of(count, first), aim=aim))
        )


@pytest.mark.parametrize("spoil", [misplaced, dropped])
@pytest.mark.parametrize("count", [3, 4, 7])
@pytest.mark.parametrize("first", [0, 10, 20])
def test_the_one_bad_take_is_named_and_changes_no_plan(spoil, count, first, caplog):
    scenes, bad = scenes_of(count, first), first // 10
    takes = takes_of(pick_and_place, scenes)
    takes[bad] = spoil(scenes[bad], bad)
    task = hh.Task.learn(takes)
    assert left_out(task) == [*hh.Task.misfits(takes)] == [bad]
    assert f"No plan follows take {bad + 1}." in caplog.text
    assert worst_miss(task, pick_and_place, NEW) < 0.005


def test_two_bad_takes_that_disagree_are_no_way():
    scenes = scenes_of(5)
    takes = takes_of(pick_and_place, scenes)
    takes[1], takes[3] = misplaced(scenes[1], 1), misplaced(scenes[3], 3, x=-0.15)
    task = hh.Task.learn(takes)
    assert (left_out(task), len(task.region().ways)) == ([1, 3], 1)


def test_a_review_sees_a_cube_that_was_dropped_on_the_way(pick):
    review = pick.review(dropped(NEW[0], 0))
    assert not review.consistent and "cube is left 0.3" in review.reason


def test_slow_fumbles_are_left_out_even_if_they_are_most():
    scenes = scenes_of(5)
    takes = takes_of(pick_and_place, scenes)
    for seed, scene in enumerate(scenes[:3]):
        grasp, slips = at(scene["cube"], x=0.03), at(scene["cube"], x=0.03 + 0.05 * seed, y=0.04)
        again = moving(grasp, slips) + moving(slips, at(scene["bin"], z=0.04))
        take = take_of(again, scene, seed)
        takes[seed] = hh.Trajectory(1.2 * take.time, take.positions, take.channels)
    assert left_out(hh.Task.learn(takes)) == [0, 1, 2]


@pytest.mark.parametrize("first", [0, 10, 20])
def test_takes_whose_goal_was_not_logged_are_refused(first):
    scenes = scenes_of(6, first)
    takes = [take_of(pick_and_place(s), {"cube": s["cube"]}, i) for i, s in enumerate(scenes)]
    with pytest.raises(hh.HandholdError, match=r"self-test.*release is typically missed by 0\.\d"):
        hh.Task.learn(takes)


def test_a_stop_at_something_that_was_not_logged_is_refused():
    def job(scene):
        spread = scene["bin"] * (3, 1, 1, 0) - (1, 0, 0, 0)
        return moving(scene["cube"], scene["cube"], via=[spread + UP, spread, spread + UP])

    takes = [take_of(job(s), {"cube": s["cube"]}, i) for i, s in enumerate(scenes_of(6))]
    with pytest.raises(hh.HandholdError, match=r"self-test.*stop at"):
        hh.Task.learn(takes)


def test_a_push_to_a_place_that_was_not_logged_is_refused():
    def push(scene):
        puck, goal = scene["cube"] * (1, 1, 1, 0), scene["bin"] * (4, 0.2, 1, 0) - (1.5, 0, 0, 0)
        return [(puck + UP, 0, None), (puck, 0, None), (goal, 0, "cube"), (goal + UP, 0, None)]

    takes = [take_of(push(s), {"cube": s["cube"]}, i) for i, s in enumerate(scenes_of(6))]
    with pytest.raises(hh.HandholdError, match="fail the self-test"):
        hh.Task.learn(takes)


def test_the_region_is_smaller_where_the_takes_predict_each_other_badly():
    def share(aim):
        region = hh.Task.learn(takes_of(pick_and_place, scenes_of(4), aim=aim)).region()
        wider = ({n: p * (1, 1.4, 1, 0) for n, p in s.items()} for s in scenes_of(40, 100))
        return np.mean([region.contains(given(scene)) for scene in wider])

    assert share(0.001) > 0.9 > 0.7 > share(0.02)


def test_a_button_that_is_pressed_twice_is_pressed_twice():
    def job(scene):
        presses = (scene[name] * (1, 1, 1, 0) for name in "abac")
        return [(pose, 0, None) for press in presses for pose in (press + UP, press, press + UP)]

    task = hh.Task.learn(takes_of(job, scenes_of(5, names="abc")))
    for scene in new_scenes(*"abc"):
        path = path_of(task, scene)[:, :3]
        apart = np.array([np.linalg.norm(path - scene[name][:3], axis=1) for name in "abc"])
        touches = np.flatnonzero(np.diff(1 * (apart.min(axis=0) < 0.005)) > 0) + 1
        assert "".join("abc"[index] for index in apart[:, touches].argmin(axis=0)) == "abac"


def test_bad_takes_push_no_good_ones_out_of_a_full_task():
    scenes = scenes_of(36)
    good = takes_of(pick_and_place, scenes[:24])
    rng = np.random.default_rng(0)
    wild = [s | {"bin": s["bin"] + np.append(rng.uniform(0.5, 3, 3), 0)} for s in scenes[24:]]
    bad = [take_of(pick_and_place(a), b, 0) for a, b in zip(scenes[24:], wild, strict=True)]
    learned = hh.Task.learn(good + bad[:6])
    assert (learned.count, len(learned.takes), left_out(learned)) == (30, 16, [])
    for take in bad[6:]:
        learned = learned.teach(take)
    assert len(left_out(learned)) == 3
    assert worst_miss(learned, pick_and_place, NEW) < 0.003
