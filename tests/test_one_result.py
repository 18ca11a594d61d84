"""The same files and options give the same skill, notices, trajectory and refusal everywhere.

Each interface says a message in its own words, so the others are held to Python's, reworded.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import handhold as hh
from handhold.cli import terminal
from handhold.errors import Message, notice_in
from handhold.formats.obstacles import read_obstacles
from handhold.robot.pick_and_place import PickAndPlace
from handhold.simulated.gestures import NAO_GESTURES
from handhold.simulated.reaches import Teacher
from handhold.simulated.rhythms import long_recording
from handhold.skill import to_bytes
from handhold.workbench.messages import for_page
from handhold.workbench.transfers import File
from tests.cli.conftest import CommandLine
from tests.workbench.conftest import bench, start  # noqa: F401

WAVE, RAISE = NAO_GESTURES["wave"], NAO_GESTURES["left_arm_raise"]
ARM = ["LShoulderPitch", "LShoulderRoll", "LElbowYaw", "LElbowRoll"]
FLAGS = {hh.Motion: "", hh.Dynamics: "--dynamics", hh.Task: "--task --robot arm --symmetry cube=4"}


class Result(NamedTuple):
    """What Python gave."""

    file: bytes | None
    notices: list[str]
    refusal: Message | None


class Interfaces:
    """Does each thing in Python, and checks that the command and the page agree."""

    def __init__(self, bench, capsys, caplog):  # noqa: F811
        self.bench, self.cli, self.caplog = bench, CommandLine(capsys), caplog

    def learn(self, scene, paths, **how):
        options = {"robot": "arm", "symmetry": {"cube": 4}} if scene.kind is hh.Task else {}
        result = self._python(
            lambda: to_bytes(hh.learn(hh.read(paths), scene.kind, **how, **options))
        )
        flags = " ".join([FLAGS[scene.kind], *("--" + name.replace("_", "-") for name in how)])
        self._check_command(result, f"learn {' '.join(paths)} {flags}", "a.skill")
        self.bench.act(lambda: self.bench.show(scene))
        self.bench.act(lambda: self.bench.upload([*map(upload, paths)], **how))
        self._check_page(result, scene.skill and to_bytes(scene.skill))
        return result

    def export(self, flags, suffix, obstacles=None, **options):
        """Of the skill that was learned last. `flags` and `options` say how its scene stands."""

        def written():
            listed = read_obstacles(Path(obstacles)) if obstacles else ()
            hh.plan(hh.load("a.skill"), obstacles=listed, **options).write(f"python{suffix}")
            return Path(f"python{suffix}").read_bytes()

        result, downloads = self._python(written), [None]
        flags += f" --obstacles {obstacles}" * bool(obstacles)
        self._check_command(result, f"export a.skill {flags}", f"command{suffix}")
        self.bench.act(lambda: self.bench.avoid(obstacles and upload(obstacles)))
        self.bench.act(lambda: downloads.append(self.bench.trajectory_file(suffix).content))
        self._check_page(result, downloads[-1])
        return result

    def _python(self, make):
        self.caplog.clear()
        try:
            with self.caplog.at_level(logging.INFO, "handhold"):
                file = make()
        except hh.HandholdError as error:
            return Result(None, [], error.message)
        records = [each for each in self.caplog.records if "numerics" not in each.name]
        return Result(file, [*map(notice_in, records)], None)

    def _check_command(self, result, line, output):
        Path(output).unlink(missing_ok=True)
        status, _, said = self.cli.run(f"{line} -o {output}")
        assert status == bool(result.refusal), said
        if result.refusal:
            assert said.endswith(f"{terminal.worded(result.refusal)}\n")
            assert not Path(output).exists()
        else:
            told = [each for each in said.splitlines() if each.endswith(".") and "..." not in each]
            assert told == [*map(terminal.worded, result.notices)]
            assert Path(output).read_bytes() == result.file

    def _check_page(self, result, file):
        text, is_error = self.bench.scene.note
        assert (file, is_error) == (result.file, bool(result.refusal)), text
        if result.refusal:
            assert text == for_page(result.refusal)
        else:  # The first line says what was done.
            assert sorted(text.splitlines()[1:]) == sorted(map(for_page, result.notices))


@pytest.fixture
def everywhere(bench, tmp_path, monkeypatch, capsys, caplog):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    return Interfaces(bench, capsys, caplog)


@pytest.fixture(scope="module")
def picks():
    job = PickAndPlace()
    return [job.take(job.scene(seed), seed) for seed in range(4)]


def upload(path):
    return File(path, Path(path).read_bytes())


def files(takes, stem="take"):
    paths = [f"{stem}_{number}.csv" for number in range(len(takes))]
    for take, path in zip(takes, paths, strict=True):
        hh.write(take, path)
    return paths


def text_file(name, text):
    Path(name).write_text(text)
    return name


def left_out(result):
    said = (notice for notice in result.notices if notice.startswith("Left out"))
    return [notice.removeprefix("Left out ").partition(":")[0] for notice in said]


@pytest.mark.parametrize("keep_all", [False, True])
def test_a_motion_with_a_bad_first_take(everywhere, keep_all):
    paths = files([RAISE.take(0)], "odd") + files(WAVE.takes(4))
    scene, how = everywhere.bench.motions, {"keep_all": True} if keep_all else {}
    assert left_out(everywhere.learn(scene, paths, **how)) == paths[: not keep_all]
    assert scene.skill.count == 4 + keep_all
    assert [each.take.source for each in scene.skills.current.questions] == paths[: not keep_all]


def test_a_take_that_never_moves_is_left_out_and_one_that_lacks_joints_refused(everywhere):
    scene, good = everywhere.bench.motions, RAISE.takes(3)
    still = hh.Trajectory([0, 1], good[0].positions[[0, 0]], good[0].channels)
    paths = files([good[0].select(ARM), still], "odd") + files(good)
    assert everywhere.learn(scene, paths).refusal.startswith("odd_0.csv: The take lacks")
    assert left_out(everywhere.learn(scene, paths[1:])) == ["odd_1.csv"]


def test_a_long_recording_is_warned_of_or_split(everywhere):
    scene, paths = everywhere.bench.motions, files([long_recording(RAISE, 4)[0].select(ARM)])
    assert "holds 4 repetitions" in everywhere.learn(scene, paths).notices[0]
    scene.skills.new()
    everywhere.learn(scene, paths, split=True)
    assert scene.skill.count == 4


def test_a_file_that_cannot_be_read_refuses_them_all(everywhere):
    paths = [*files(WAVE.takes(2)), text_file("empty.csv", "")]
    assert everywhere.learn(everywhere.bench.motions, paths).refusal.startswith("empty.csv: ")


def test_a_motion_is_refused_for_takes_that_follow_objects(everywhere, picks):
    assert "follow cube" in everywhere.learn(everywhere.bench.motions, files(picks)).refusal


def test_a_motion_is_exported_for_its_robot_or_refused_for_an_obstacle(everywhere):
    hasty = [hh.Trajectory(t.time / 20, t.positions, t.channels) for t in RAISE.takes(2)]
    everywhere.learn(everywhere.bench.motions, files(hasty))
    ceiling = text_file("low.yaml", "- box: {low: [-1, -1, 0.1], high: [1, 1, 2], name: ceiling}")
    for suffix in (".csv", ".yaml", ".json"):
        assert "slowed" in everywhere.export("--robot nao", suffix, robot="nao").notices[0]
    assert "ceiling" in everywhere.export("--robot nao", ".csv", ceiling, robot="nao").refusal


def test_dynamics_leave_out_a_take_to_another_goal_and_are_exported(everywhere):
    scene, takes = everywhere.bench.flow, Teacher().takes(4)
    away = hh.Trajectory(takes[0].time, -takes[0].positions, takes[0].channels)
    paths = files([away], "away") + files(takes)
    assert left_out(everywhere.learn(scene, paths)) == paths[:1]
    x, y = scene.skill.starts[-1].tolist()
    assert everywhere.export(f"--start={x!r},{y!r}", ".csv", start=[x, y]).file


@pytest.mark.parametrize("how", [{}, {"keep_all": True}])
def test_a_tasks_bad_take_is_named_once(everywhere, picks, how):
    whole = PickAndPlace().take(PickAndPlace().scene(5), 5).with_objects
    rows = whole.positions.copy()
    rows[:, whole.channels.index("bin.x")] += 0.2
    wrong = hh.Trajectory(whole.time, rows, whole.channels)
    paths = files(picks) + files([wrong], "odd")
    (said,) = (
        each
        for each in everywhere.learn(everywhere.bench.picking, paths, **how).notices
        if "odd_0.csv" in each
    )
    assert ("no plan follows it until" in said) == bool(how)


def test_a_task_goes_round_an_obstacle_or_is_refused(everywhere, picks):
    scene = everywhere.bench.picking
    everywhere.learn(scene, files(picks))
    layout = [(0.45, -0.15, 0.0), (0.5, 0.15, 0.0)]
    everywhere.bench.act(lambda: scene.skills.arrange(objects=layout))
    poses = scene.plan().scene
    at = {"cube": poses["cube"].tolist(), "bin": poses["bin"][:3].tolist()}
    flags = "--robot arm" + "".join(f" --at {n}={','.join(map(repr, p))}" for n, p in at.items())

    def export(obstacles):
        return everywhere.export(flags, ".csv", obstacles, scene=at, robot="arm")

    vase = text_file("vase.yaml", "- sphere: {centre: [0.48, 0, 0.12], radius: 0.04}")
    lid = text_file("lid.yaml", "- sphere: {centre: [0.45, -0.15, 0.02], radius: 0.05, name: lid}")
    assert export(None).file != export(vase).file
    (played,), robot = hh.read("python.csv"), scene.cell.robot
    tool = scene.cell.trace(robot.postures(played.names, played.positions))
    assert np.linalg.norm(tool - (0.48, 0, 0.12), axis=1).min() > 0.04 + 0.02  # And the cube.
    assert "lid" in export(lid).refusal
