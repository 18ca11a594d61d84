"""Small LeRobot data sets, laid out as versions 2 and 3 lay them out."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import handhold as hh
from handhold.formats import tasks

TASKS = ["Pick up the cube.", "../Wave: hello/bye"]
TASK_OF_EPISODE = [0, 1, 0]


def data_set(root, version=3, names=("a", "b"), state="observation.state"):
    (root / "meta").mkdir(parents=True)
    (root / "data" / "chunk-000").mkdir(parents=True)
    feature = {"dtype": "float32", "shape": [2], "names": names}
    camera = {"dtype": "video", "shape": [4, 4, 3], "names": None}
    features = {"action": feature, state: feature, "observation.images.top": camera}
    (root / "meta" / "info.json").write_text(json.dumps({"fps": 10, "features": features}))
    frames = pd.DataFrame(
        {
            state: np.float32([episode, frame]),
            "action": np.float32([-1, frame]),
            "timestamp": np.float32(frame / 10),
            "episode_index": episode,
            "task_index": task,
        }
        for episode, task in enumerate(TASK_OF_EPISODE)
        for frame in range(5 + episode)
    )
    if version == 3:
        frames.to_parquet(root / "data/chunk-000/file-000.parquet")
        pd.DataFrame({"task_index": [0, 1]}, index=TASKS).to_parquet(root / "meta/tasks.parquet")
    else:
        for episode, rows in frames.groupby("episode_index"):
            rows.to_parquet(root / f"data/chunk-000/episode_{episode:06d}.parquet")
        lines = [json.dumps({"task_index": n, "task": task}) for n, task in enumerate(TASKS)]
        (root / "meta/tasks.jsonl").write_text("\n".join(lines))
    return root


@pytest.mark.parametrize("version", [2, 3])
def test_an_episode_is_a_take_and_tasks_can_be_read_apart(tmp_path, caplog, version):
    takes = hh.read(data_set(tmp_path, version))
    assert [len(take) for take in takes] == [5, 6, 7]
    assert takes[2].units == (None, None)
    assert_allclose(takes[2].positions[-1], [2, 6])
    assert "of 2 tasks" in caplog.text
    loaders = pickle.loads(pickle.dumps(tasks(tmp_path)))
    assert {name: load() for name, load in loaders.items()} == {
        "Pick_up_the_cube": [takes[0], takes[2]],
        "Wave_hello_bye": [takes[1]],
    }


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([["a", "b"]], ("a", "b")),
        ({"motors": ["a", "b"]}, ("a", "b")),
        ({"b": 1, "a": 0}, ("a", "b")),
        (["grip", "grip"], ("grip_0", "grip_1")),
        (["state"], ("q0", "q1")),
        (None, ("q0", "q1")),
        (["a.pos", "a.vel"], ("a.pos",)),
    ],
)
def test_names_in_each_form(tmp_path, names, expected):
    assert hh.read(data_set(tmp_path, names=names))[0].names == expected


def test_other_features_and_single_files(tmp_path):
    data_set(tmp_path, 2, state="observation.joints")
    (take,) = hh.read(tmp_path / "data/chunk-000/episode_000001.parquet")
    assert take.positions[0, 0] == 1
    assert hh.read(tmp_path, topic="action")[0].positions[0, 0] == -1


def test_a_file_that_was_not_downloaded_is_named(tmp_path):
    (data_set(tmp_path) / "data/chunk-000/file-000.parquet").write_text("version https://git-lfs")
    with pytest.raises(hh.HandholdError, match=r"file-000\.parquet is damaged.*git lfs pull"):
        hh.read(tmp_path)
