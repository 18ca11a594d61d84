"""Whether a scene has the objects as the takes left them."""

import numpy as np
import pytest

import handhold as hh
from benchmarks.everyday_jobs import JOBS
from tests.task.jobs import UP, at, given, moving, new_scenes, pick_and_place, scene_of, takes_of

NEW = new_scenes("cube", "bin")


def left(scene, x=0.0, z=0.0):
    """The cube is gripped 3 cm from its centre, so it ends as far from the bin's."""
    return scene | {"cube": at(scene["bin"], x=x - 0.03, z=z + 0.04)}


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("count", [1, 5])
def test_the_cube_must_be_in_the_bin_wherever_that_is(scenes, count, tracked):
    task = hh.Task.learn(takes_of(pick_and_place, scenes[:count], tracked=tracked))
    for scene in NEW:
        assert task.achieved(given(left(scene))) and task.achieved(given(left(scene, x=0.008)))
        assert not task.achieved(given(scene))
        assert not task.achieved(given(left(scene, x=-0.19)))
        assert not task.achieved(given(left(scene, z=0.12)))


def test_a_cube_that_has_toppled_is_not_as_the_takes_left_it(pick):
    scene = given(left(NEW[0]))
    assert pick.achieved(scene | {"cube": scene["cube"][:3]})
    assert not pick.achieved(scene | {"cube": [*scene["cube"][:3], 0.7, 0, 0, 0.7]})


def test_parts_that_fill_slots_in_turn_may_be_in_any():
    job = JOBS["slots_in_order"]
    task = hh.Task.learn(job.takes())
    for take in job.takes(teacher=1):
        start, end = take.scene, take.scene.at(take.duration)
        assert task.achieved(end) and not task.achieved(start)
        assert not task.achieved(take.scene.at(take.duration / 2))


def test_a_drawer_needs_the_scene_in_which_it_began():
    def opened(scene, by=0.08):
        return {"drawer": at(scene["drawer"], x=-by)}

    def job(scene):
        shut, out = scene["drawer"], opened(scene)["drawer"]
        return [(shut + UP, 0, None), (shut, 0, None), (shut, 1, None), (out, 1, "drawer")]

    task = hh.Task.learn(takes_of(job, [scene_of(seed, "drawer") for seed in range(5)]))
    scene = scene_of(9, "drawer")
    assert task.achieved(given(opened(scene)), before=given(scene))
    assert not task.achieved(given(opened(scene, 0.03)), before=given(scene))
    with pytest.raises(hh.HandholdError, match="scene in which it began"):
        task.achieved(given(opened(scene)))


def test_a_job_that_moves_nothing_has_no_outcome_to_see(scenes):
    def press(scene):
        return [(scene["cube"] + k * UP, 0, None) for k in (1, 0, 1)]

    with pytest.raises(hh.HandholdError, match="move no object"):
        hh.Task.learn(takes_of(press, scenes)).achieved(given(NEW[0]))


def test_a_tower_is_not_built_by_two_cubes_beside_its_base():
    def job(scene):
        levels = at(scene["base"], z=0.04), at(scene["base"], z=0.08)
        return moving(scene["red"], levels[0], "red") + moving(scene["blue"], levels[1], "blue")

    names = "red", "base", "blue"
    task = hh.Task.learn(takes_of(job, [scene_of(seed, *names) for seed in range(5)]))
    base = np.array([0.5, 0.1, 0.02, 0.3])
    for x, is_built in ((0, True), (0.1, False)):
        tower = {"base": base, "red": at(base, x=x, z=0.04), "blue": at(base, x=x, z=0.08)}
        assert task.achieved(given(tower)) == is_built
