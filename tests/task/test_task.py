"""A task as a value: teaching, its file, its channels, and the scenes that it accepts."""

import numpy as np
import pytest
from matplotlib.text import Text
from scipy.spatial.transform import RigidTransform, Rotation

import handhold as hh
from handhold.skill import to_bytes
from handhold.storage import container
from tests.task.jobs import (
    given,
    new_scenes,
    pick_and_place,
    scene_of,
    takes_of,
    without,
    worst_miss,
)

NEW = new_scenes("cube", "bin")
SCENE = given(NEW[0])


def planned(task, scene=SCENE):
    return task.plan(scene).trajectory()


def test_teaching_take_by_take_through_a_file_is_learning(takes, pick, tmp_path):
    hh.Task.learn(takes[:3]).save(tmp_path / "pick.skill")
    task = hh.load(tmp_path / "pick.skill").teach(takes[3]).teach(takes[4])
    assert (task.count, task.objects, task.names) == (5, ("cube", "bin"), takes[0].names[:8])
    assert to_bytes(task) == to_bytes(pick)


def test_many_takes_need_no_more_memory_and_plan_as_well():
    takes = takes_of(pick_and_place, [scene_of(seed, "cube", "bin") for seed in range(30)])
    few, many = hh.Task.learn(takes[:16]), hh.Task.learn(takes)
    assert (many.count, len(many.scenes)) == (30, 30)
    assert len(to_bytes(many)) < 1.2 * len(to_bytes(few))
    assert worst_miss(many, pick_and_place, NEW) < 0.002


def test_a_loaded_task_plans_as_it_did_with_nothing_fitted(pick, tmp_path, monkeypatch):
    pick.save(tmp_path / "pick.skill")
    monkeypatch.delattr("handhold.task.way.Way.fit")
    loaded = hh.load(tmp_path / "pick.skill")
    np.testing.assert_array_equal(planned(loaded).positions, planned(pick).positions)
    assert loaded.stages == pick.stages


@pytest.mark.parametrize("part", ["offsets", "shares", "shapes", "gains"])
def test_a_file_whose_parts_do_not_fit_together_is_refused(pick, tmp_path, part):
    stored = container.unpack(to_bytes(pick))
    model = stored["state"]["ways"][0]["position_model"]
    model[part] = model[part][..., :2]
    (tmp_path / "pick.skill").write_bytes(container.pack(stored))
    with pytest.raises(hh.HandholdError):
        hh.load(tmp_path / "pick.skill")


def test_renamed_and_reordered_channels_move_as_before(pick, takes):
    names = {"x": "forward", "gripper": "claw"}
    renamed = pick.rename(names)
    assert planned(renamed).names == planned(pick).rename(names).names
    np.testing.assert_array_equal(planned(renamed).positions, planned(pick).positions)
    assert renamed.teach(takes[0].rename(names)).count == 6
    backward = planned(pick.select(pick.names[::-1])).select(pick.names)
    np.testing.assert_allclose(backward.positions, planned(pick).positions, atol=1e-12)


def test_only_a_channel_beside_the_tool_and_gripper_can_be_left_out(takes):
    def with_lamp(take):
        rows = np.column_stack([take.positions, take.time / take.duration])
        return hh.Trajectory(take.time, rows, [*take.names, "lamp"], units=[*take.units, "none"])

    task = hh.Task.learn(map(with_lamp, takes))
    assert planned(task).positions[-1, -1] == pytest.approx(1, abs=0.05)
    fewer = planned(task.select(task.names[:-1]))
    np.testing.assert_allclose(fewer.positions, planned(task).positions[:, :-1], atol=1e-6)
    with pytest.raises(hh.HandholdError, match="cannot plan without gripper"):
        task.select(task.names[:7])


def test_the_order_and_style_of_the_columns_change_nothing(takes, pick):
    def restyled(take):
        return take.select(take.names[::-1]).rename({n: n.replace(".", "_") for n in take.names})

    task = hh.Task.learn(map(restyled, takes))
    path = planned(task, {name: pose[::-1] for name, pose in SCENE.items()}).select(pick.names)
    np.testing.assert_allclose(path.positions, planned(pick).positions, atol=1e-6)


def test_every_form_of_a_pose_gives_the_same_plan(pick):
    cube, usual = SCENE["cube"], pick.scenes[0]["cube"]
    transform = RigidTransform.from_components(cube[:3], Rotation.from_quat(cube[3:]))
    for forms in (
        (cube, transform, dict(zip(pick.object_channels["cube"], cube, strict=True))),
        (np.append(cube[:3], usual[3:]), cube[:3], dict(zip("xyz", cube, strict=False))),
    ):
        first, *others = (planned(pick, SCENE | {"cube": form}).positions for form in forms)
        np.testing.assert_allclose(others, [first] * 2, atol=1e-9)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"cube": SCENE["cube"]}, "lacks bin"),
        ([SCENE["cube"]], "Expected a scene as"),
        (SCENE | {"cube": (0.4, 0.1)}, "cube: Expected 7 values"),
        (SCENE | {"cube": (0.4, 0.1, np.nan)}, "cube: Expected finite"),
        (SCENE | {"cube": (0.4, 0.1, 0, 0, 0, 0, 0)}, "quaternion of length 1"),
        (SCENE | {"cube": {"height": 0.1}}, "height"),
        (SCENE | {"bin": "left"}, "bin: Expected numbers"),
        (SCENE | {"bin": None}, "bin: Expected"),
    ],
)
def test_a_scene_that_is_none_is_refused_with_the_cause(pick, scene, message):
    with pytest.raises(hh.HandholdError, match=message):
        pick.plan(scene)


def test_takes_that_cannot_teach_a_task_are_refused_with_the_cause(takes, pick):
    with pytest.raises(hh.HandholdError, match="did you mean 'cube'"):
        hh.Task.learn(takes, objects=["cub", "bin"])
    with pytest.raises(hh.HandholdError, match="no objects, and no gripper"):
        hh.Task.learn(takes[0].select("xyz"))
    with pytest.raises(hh.HandholdError, match=r"lacks bin\.z"):
        pick.teach(without(takes[0], "bin.z"))


def test_episodes_hold_their_scenes_and_teach_the_same_job(pick):
    episodes = pick.episodes(5)
    assert episodes[0].names == pick.names
    assert worst_miss(hh.Task.learn(episodes), pick_and_place, NEW) < 0.005


def test_the_plot_names_the_stages_and_their_rulers(pick, takes):
    texts = {text.get_text() for text in pick.plot(takes[0]).findobj(Text)}
    assert {"grasp", "release", "cube", "bin", "the start"} <= texts
