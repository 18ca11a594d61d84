import numpy as np
import pytest

import handhold as hh
from tests.task.jobs import at, given, pick_and_place, scene_of, take_of

WORKSPACE = {"cube": ((0.2, -0.6), (0.8, -0.1)), "bin": ((0.2, 0.1), (0.8, 0.6))}


def test_the_scenes_that_were_shown_and_their_mean_are_inside(pick, scenes, caplog):
    middle = {name: np.mean([scene[name] for scene in scenes], axis=0) for name in pick.objects}
    assert all(pick.region().contains(given(scene)) for scene in [*scenes, middle])
    pick.plan(given(middle))
    assert not caplog.text


@pytest.mark.parametrize(
    ("change", "how"), [({"x": 0.6}, "beyond"), ({"z": 0.1}, "beyond"), ({"yaw": 3.0}, "turned")]
)
def test_a_plan_names_the_object_that_is_unlike_the_takes(pick, scenes, caplog, change, how):
    scene = given(scenes[0] | {"bin": at(scenes[0]["bin"], **change)})
    assert not pick.region().contains(scene)
    assert list(pick.region().objections(scene)) == ["bin"]
    pick.plan(scene)
    assert "bin is" in caplog.text and how in caplog.text


def test_a_cube_on_its_side_is_outside(pick, scenes):
    scene = given(scenes[0]) | {"cube": [*scenes[0]["cube"][:3], 0.7, 0, 0, 0.7]}
    assert "tilted 90°" in pick.region().objections(scene)["cube"]


def test_suggested_scenes_lie_in_the_workspace_and_cover_more_of_it_than_random_ones(scenes):
    def random_scene(rng):
        return {n: np.append(rng.uniform(*box), (0.02, 0)) for n, box in WORKSPACE.items()}

    def covered(scenes):
        task = hh.Task.learn(take_of(pick_and_place(s), s, i) for i, s in enumerate(scenes))
        return np.mean([task.region().contains(given(random_scene(rng))) for _ in range(100)])

    rng, first = np.random.default_rng(0), random_scene(np.random.default_rng(1))
    suggested = hh.Task.learn(take_of(pick_and_place(first), first)).suggest(2, WORKSPACE)
    for name, (low, high) in WORKSPACE.items():
        places = np.array([scene[name][:2] for scene in suggested])
        assert (places.clip(low, high) == places).all()
    suggested = [{n: np.append(pose[:3], 0) for n, pose in scene.items()} for scene in suggested]
    assert covered([first, *suggested]) > 0.9
    by_chance = [covered([first, random_scene(rng), random_scene(rng)]) for _ in range(4)]
    assert np.mean(by_chance) < 0.8


def test_a_suggestion_is_outside_the_region_and_keeps_the_objects_apart(pick):
    [scene] = pick.suggest(workspace=((0, -0.6), (1, 0.6)))
    assert not pick.region().contains(scene)
    assert np.linalg.norm(scene["cube"][:3] - scene["bin"][:3]) > 0.2
    assert scene["cube"][2] == pytest.approx(scene_of(0, "cube")["cube"][2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n from 1"),
        ({"workspace": ((1, 1), (0, 0))}, "low, high"),
        ({"workspace": {"cup": ((0, 0), (1, 1))}}, "cup"),
    ],
)
def test_a_bad_request_for_suggestions_is_refused(pick, options, message):
    with pytest.raises(hh.HandholdError, match=message):
        pick.suggest(**options)
