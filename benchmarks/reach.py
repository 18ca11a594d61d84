"""Whether a task plans the scenes that a person did with a real arm, often near full stretch."""

import logging
import os
import sys
from pathlib import Path

import numpy as np
from pyarrow import parquet

import handhold as hh
from benchmarks.measures import Figure, show
from handhold.robot import load_robot

RATE = 10


def banana(data, tracked=True):
    """The arm, its takes of putting a banana on a plate, and each take's two places."""
    robot = load_robot(data / "videos" / "cr5.urdf")
    joints, chain = robot.chain()
    takes, scenes = [], []
    for path in sorted(data.glob("videos/banana/data/*/*.parquet")):
        table = parquet.read_table(path).to_pydict()
        rows = np.c_[table["observation.state"], np.array(table["action"])[:, 6]]
        if len(switches := np.flatnonzero(np.diff(rows[:, 6] > 0.5))) != 2 or rows[0, 6] > 0.5:
            continue
        tool = chain.poses(rows[:, :6])[0]  # The gripper's flag lags, so take the lowest place.
        around = (tool[max(row - 3 * RATE, 0) : row + RATE] for row in switches)
        scenes.append([places[places[:, 2].argmin()] for places in around])
        seen = [f"{name}.{axis}" for name in ("banana", "plate") for axis in "xyz" if tracked]
        rows = np.c_[rows, np.tile(np.ravel(scenes[-1])[: len(seen)], (len(rows), 1))]
        names, units = [*joints, "gripper", *seen], ["rad"] * 6 + ["none"] + ["m"] * len(seen)
        takes.append(hh.Trajectory(np.arange(len(rows)) / RATE, rows, names, units=units))
    return robot, takes, scenes


def planned(robot, takes, scenes, shown):
    """For each take that is not `shown`, whether its scene is planned from its own start."""
    others = [index for index in range(len(takes)) if index not in shown]
    try:
        task = hh.Task.learn([takes[index] for index in shown], robot=robot)
    except hh.HandholdError:
        return [False] * len(others)

    def is_planned(index):
        scene = dict(zip(task.objects, scenes[index], strict=True))
        try:
            return bool(task.plan(scene, takes[index].positions[0, :7]).duration)
        except hh.HandholdError:
            return False

    return [is_planned(index) for index in others]


def run():
    if "HANDHOLD_DATA" not in os.environ:
        print("HANDHOLD_DATA is not set: figures on real takes are left out.", file=sys.stderr)
        return
    logging.getLogger("handhold").setLevel(logging.ERROR)
    lesson, rng = banana(Path(os.environ["HANDHOLD_DATA"])), np.random.default_rng(0)
    everyone = range(len(lesson[1]))
    for name, splits in {
        "all other takes": [[i for i in everyone if i != left] for left in everyone],
        "five takes": [rng.permutation(everyone)[:5].tolist() for _ in range(10)],
    }.items():
        results = [each for shown in splits for each in planned(*lesson, shown)]
        title = f"Real scenes that are planned, from {name}"
        yield Figure(title, 100 * np.mean(results), "%", at_least=95, note=f"of {len(results)}")


if __name__ == "__main__":
    show(run())
