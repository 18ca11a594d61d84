"""A task's takes and corrections on the command line: forget, correct, show, learn and teach."""

import json
import logging
import shlex
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import handhold as hh
from benchmarks.everyday_jobs import JOBS
from handhold.cli import terminal
from handhold.formats import skill_file
from handhold.skill import to_bytes
from handhold.storage.atomic_write import locked
from handhold.teaching.remarks import HELD, unremarked
from tests.report.test_report import Page
from tests.task.jobs import at, moving, pick_and_place, scene_of, take_of, takes_of

SCENES = [scene_of(seed, "cube", "bin") for seed in range(8)]
SCENE = {"cube": [0.5, -0.25, 0.02], "bin": [0.5, 0.25, 0.02]}
AT = "--at cube=0.5,-0.25,0.02 --at bin=0.5,0.25,0.02"
LOWER = f"{AT} --via grasp=z=0.008"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Five good takes, three that drop the cube 19 cm short, and a task that holds one of those."""
    folder = tmp_path_factory.mktemp("mend")
    for number, take in enumerate(takes_of(pick_and_place, SCENES[:5])):
        hh.write(take, folder / f"good/{number}.csv")
    for number, scene in list(enumerate(SCENES))[5:]:
        short = moving(at(scene["cube"], x=0.03), at(scene["bin"], x=-0.19, z=0.04))
        hh.write(take_of(short, scene, number), folder / f"short{number}.csv")
    hh.Task.learn(hh.read(folder / "good")).save(folder / "good.skill")
    hh.Task.learn(hh.read([folder / "good", folder / "short5.csv"])).save(folder / "all.skill")
    return folder


@pytest.fixture
def cli(cli, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return cli


def contents(path):
    return Path(path).read_bytes()


def refusal(cli, line):
    """The message of a command that must leave every skill as it was, and write no other."""
    before = {path: contents(path) for path in Path().glob("*.skill")}
    message = cli.refuses(line)
    assert {path: contents(path) for path in Path().glob("*.skill")} == before
    return message


def said(result):
    return result.out + result.err


@pytest.mark.parametrize("take", ["short5.csv", "./short5.csv", "gone/short5.csv"])
def test_forgetting_a_take_equals_never_having_taught_it(cli, take):
    in_python = hh.load("all.skill").forget("short5.csv")
    assert "Forgot short5.csv." in cli.ok(f"forget all.skill {take}").out
    assert contents("all.skill") == to_bytes(in_python) == contents("good.skill")


def test_several_takes_are_forgotten_into_another_file(cli):
    task = hh.load("all.skill")
    result = cli.ok("forget all.skill good/1.csv 1.csv 3.csv -o b.skill")
    assert "Forgot 1.csv, 3.csv." in result.out and said(result).count("short5") == 1
    assert contents("b.skill") == to_bytes(task.forget("1.csv").forget("3.csv"))
    assert contents("all.skill") == to_bytes(task)


def test_a_path_never_forgets_another_take_of_the_same_name(cli):
    Path("more").mkdir()
    shutil.copy("short5.csv", "more/1.csv")
    shutil.copy("wave-extra.csv", "more/2.csv")
    for path in ("more/1.csv", "more/2.csv"):
        assert "does not show the scene" in refusal(cli, f"forget good.skill {path}")
    cli.ok("teach good.skill more/1.csv --keep")
    assert "'1.csv', '1.csv (2)'" in refusal(cli, "forget good.skill more/1.csv")
    cli.ok("forget good.skill '1.csv (2)'")
    assert not any(each.left_out for each in hh.load("good.skill").self_test)


def test_a_correction_gives_the_file_that_python_does(cli):
    via = {"grasp": {"z": 0.008}, "release": {"z": 0.07}}
    expected = to_bytes(hh.load("good.skill").correct(SCENE, via))
    for output in ("-o b.skill", ""):
        out = cli.ok(f"correct good.skill {LOWER} --via release=z=0.07 {output}").out
        assert "Corrected the grasp by 12." in out and "Corrected the release" in out
    assert contents("good.skill") == contents("b.skill") == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("forget all.skill 1.csv short.csv", "did you mean 'short5.csv'"),
        ("forget good.skill 0.csv 1.csv 2.csv 3.csv 4.csv", "Keep at least one"),
        ("forget all.skill 1.csv -o good.skill", "--force"),
        ("forget all.skill 1.csv -o all.skill --force", "also an input"),
        ("forget none.skill 1.csv", "Cannot open"),
        ("forget wave.skill take_01.csv", "wave.skill: Only a task can forget"),
        ("forget reach.skill take_01.csv -o b.skill", "reach.skill: Only a task can forget"),
        (f"correct wave.skill {LOWER}", "Only a task can be corrected, and this is a motion"),
        (f"correct reach.skill {LOWER}", "Only a task can be corrected"),
        (f"correct good.skill {LOWER} --via relase=z=0", "did you mean 'release'"),
        (f"correct good.skill {AT} --via grasp=z=12", "another job"),
        (f"correct good.skill {AT} --via grasp", "--via 'grasp=z=0.012'"),
        ("correct good.skill --at cube=x=0.5 --via grasp=z=0", "lacks bin"),
        ("correct good.skill --at cube=z=-0.1 --at bin=x=0.5 --via grasp=z=0", "under the table"),
    ],
)
def test_a_refusal_changes_nothing_and_names_no_option_that_is_lacking(cli, line, words):
    message = refusal(cli, line)
    assert words in message
    options = cli.ok(f"{line.split()[0]} --help").out
    assert all(word.strip(".,:") in options for word in message.split() if word.startswith("--"))
    assert "hh." not in message


def test_a_change_waits_for_the_lock_and_keeps_what_was_written_meanwhile(cli):
    command = threading.Thread(target=cli.ok, args=["forget good.skill 1.csv"])
    with locked("good.skill"):
        command.start()
        command.join(0.5)
        assert command.is_alive()
        shutil.copy("all.skill", "good.skill")
    command.join()
    assert contents("good.skill") == to_bytes(hh.load("all.skill").forget("1.csv"))


def test_a_lowered_grasp_passes_the_inferred_table_but_not_a_given_floor(cli):
    cli.ok(f"correct good.skill {LOWER}")
    Path("far.yaml").write_text("- sphere: {centre: [0.5, 0, 0.14], radius: 0.03}")
    for options in ("", "--floor 0", "--obstacles far.yaml", "--max-velocity 0.2"):
        cli.ok(f"export good.skill {AT} {options} -o a.csv --force")
        assert hh.read("a.csv")[0].positions[:, 2].min() == pytest.approx(0.008, abs=5e-4)
    assert "hits the floor" in cli.refuses(f"export good.skill {AT} --floor 0.015 -o b.csv")


def test_a_lowered_grasp_in_joints_is_played(cli, arm):
    scene = "--at cube=0.5,-0.15,0.02 --at bin=0.45,0.2,0"
    cli.ok(f"correct pick.skill {scene} --via grasp=z=0.012")
    cli.ok(f"export pick.skill {scene} --robot arm -o a.csv")
    (played,) = hh.read("a.csv")
    postures = arm.postures(played.names, played.positions)
    heights = [arm.data(posture).site("tool").xpos[2] for posture in postures]
    assert min(heights) == pytest.approx(0.012, abs=5e-4)
    assert "in bin" in cli.ok(f"play pick.skill {scene}").out
    assert "hits the floor" in cli.refuses(f"play pick.skill {scene} --floor 0.016")


def test_show_lists_the_takes_and_the_corrections(cli):
    cli.ok(f"correct all.skill {LOWER}")
    out, results = cli.ok("show all.skill").out, hh.load("all.skill").self_test
    facts = json.loads(cli.ok("show all.skill --json").out)
    cli.ok("show all.skill -o a.html")
    page = Page(Path("a.html").read_text("utf-8")).texts
    assert [bool(each.left_out) for each in results] == [False] * 5 + [True]
    for result, fact in zip(results, facts["self_test"], strict=True):
        error = f"{1000 * result.error:.1f} mm"
        (line,) = (line for line in out.splitlines() if result.take in line)
        assert error in line and result.left_out in line
        assert ("Left out" in line) == bool(result.left_out)
        assert fact == result._asdict() | {"error_mm": pytest.approx(1000 * result.error)}
        assert page[page.index(result.take) + 1] == error
        assert result.left_out in page[page.index(result.take) + 2]
    (correction,) = facts["corrections"]
    assert (correction["stage"], correction["position"][2]) == ("grasp", pytest.approx(0.008))
    assert correction["scene"]["cube"][:3] == pytest.approx(SCENE["cube"])
    scene = "cube (0.5, -0.25, 0.02), bin (0.5, 0.25, 0.02)"
    assert scene in out and scene in page


@pytest.mark.parametrize(("unit", "factor"), [("cm", 10), (None, None)])
def test_an_error_is_in_mm_only_if_the_unit_is_known(cli, unit, factor):
    takes = takes_of(pick_and_place, SCENES[:3])
    units = [unit if each == "m" else each for each in takes[0].units]
    takes = [hh.Trajectory(take.time, take.positions, take.names, units=units) for take in takes]
    hh.Task.learn(takes).save("b.skill")
    fact = json.loads(cli.ok("show b.skill --json").out)["self_test"][0]
    assert fact["error_mm"] == (factor and pytest.approx(factor * fact["error"]))
    assert (" mm" in cli.ok("show b.skill").out) == bool(unit)


def test_a_lone_take_is_untested(cli):
    cli.ok("learn good/0.csv --task -o b.skill")
    assert "untested" in cli.ok("show b.skill").out
    assert "only take" in refusal(cli, "forget b.skill 0.csv")


def test_the_names_of_takes_stay_text(cli):
    names = ["<img src=x onerror=a>[bold]$rows.csv", "a\x1b[2J\nb.csv"]
    for name, source in zip(names, ["short5.csv", "short6.csv"], strict=True):
        shutil.copy(source, name)
    cli.ok(f"teach good.skill {shlex.join(names)} --keep")
    out = cli.ok("show good.skill").out
    assert names[0] in out and r"a\x1b[2J\nb.csv" in out
    cli.ok("show good.skill -o a.html")
    page = Page(Path("a.html").read_text("utf-8"))
    assert names[0] in page.texts and "img" not in page.tags
    assert "Forgot" in cli.ok(f"forget good.skill {shlex.join(names)}").out


@pytest.mark.parametrize(
    ("line", "is_held"),
    [
        ("learn good short5.csv --task -o b.skill", False),
        ("learn good short5.csv --task --keep-all -o b.skill", True),
        ("review good.skill good/0.csv short5.csv", False),
        ("teach good.skill short5.csv --discard", False),
        ("teach good.skill short5.csv --keep", True),
        ("teach good.skill short5.csv good/0.csv --keep", True),
        ("teach all.skill good/0.csv", True),
        ("teach good.skill short5.csv", True),
    ],
)
def test_a_bad_take_is_named_once_and_said_to_be_held_if_it_is(cli, monkeypatch, line, is_held):
    monkeypatch.setattr(terminal, "can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: "keep")
    text = said(cli.ok(line))
    assert (text.count("short5"), text.count("does not fit"), text.count(HELD)) == (1, 1, is_held)


def test_learning_each_names_a_held_take_once(cli):
    shutil.copytree("good", "jobs/pick")
    shutil.copy("short5.csv", "jobs/pick")
    text = said(cli.ok("learn --each jobs --task --keep-all --jobs 1 -o skills"))
    assert (text.count("short5"), text.count(HELD)) == (1, 1)


def test_python_warns_once_of_a_held_take_and_learns_the_same(cli, caplog):
    task = hh.learn(hh.read(["good", "short5.csv"]), hh.Task, keep_all=True)
    (record,) = (each for each in caplog.records if "short5" in each.getMessage())
    assert record.levelno == logging.WARNING and HELD in record.getMessage()
    cli.ok("learn good short5.csv --task --keep-all -o b.skill")
    assert contents("b.skill") == to_bytes(task)


def test_other_warnings_of_a_task_are_passed_on(cli, caplog):
    def make():
        logging.getLogger(hh.Task.__module__).warning("A correction is dropped.")
        return skill_file.load("all.skill")

    unremarked(make)
    assert caplog.messages == ["A correction is dropped."]


def test_a_held_take_is_followed_once_others_agree(cli):
    cli.ok("teach all.skill short6.csv --keep")
    text = said(cli.ok("teach all.skill short7.csv --keep"))
    assert "Plans now follow short5.csv, short6.csv." in text and HELD not in text
    assert not any(each.left_out for each in hh.load("all.skill").self_test)


@pytest.fixture
def unrelated(cli):
    """Takes that are each logged with another take's objects."""
    for number, (shown, logged) in enumerate(zip(SCENES[:5], SCENES[3:], strict=True)):
        take = take_of(pick_and_place(shown), logged, number, tracked=False)
        hh.write(take, f"odd/{number}.csv")


@pytest.mark.usefixtures("unrelated")
def test_a_refusal_by_the_self_test_writes_nothing(cli):
    for options in ("-o b.skill", "--keep-all -o b.skill", "-o good.skill --force"):
        assert "fail the self-test" in refusal(cli, f"learn odd --task {options}")
    cli.ok("learn odd/0.csv --task -o b.skill")
    message = refusal(cli, "teach b.skill odd/1.csv odd/2.csv odd/3.csv odd/4.csv --keep")
    assert "fail the self-test" in message and "--task" not in message


@pytest.fixture(scope="module")
def wipe():
    """It wipes 8 cm over the board, which the simulation takes for a cube."""
    takes = JOBS["wipe"].takes(teacher=5)
    up = [0, 0, 0.08, 0, 0, 0, 0, 0]
    return hh.Task.learn(
        hh.Trajectory(take.time, take.positions + up, take.channels, scene=take.scene)
        for take in takes
    )


BOARD = {"board": [0.5, 0, 0.06, 0, 0, 0, 1]}
ON_ARM = {"robot": "arm", "gripper": (1, 0)}


@pytest.mark.parametrize("on", [{}, ON_ARM])
def test_a_tasks_rhythm_is_exported_as_in_python(cli, wipe, on):
    wipe.save("wipe.skill")
    flags = "--at board=0.5,0,0.06,0,0,0,1" + " --robot arm --gripper 1,0" * bool(on)
    cli.ok(f"export wipe.skill {flags} --cycles 8 -o a.csv")
    (plan := hh.plan(wipe, BOARD, cycles=8, **on)).write("b.csv")
    assert contents("a.csv") == contents("b.csv")
    if on:
        out = cli.ok(f"play wipe.skill {flags} --cycles 8").out
        assert f"Simulated {plan.duration:.2f} s" in out
    assert "leave out --cycles" in cli.refuses(f"export good.skill {AT} --cycles 8 -o c.csv")


@pytest.mark.parametrize("cycles", [2, 9])
@pytest.mark.parametrize("options", [{}, {"duration": 40}, {"limits": hh.Limits(velocity=0.1)}])
def test_the_stages_keep_to_the_path_for_any_cycles(wipe, cycles, options):
    plan = hh.plan(wipe, BOARD, cycles=cycles, **options)
    time, (x, y, z) = plan.trajectory.time, plan.trajectory.positions[:, :3].T
    (wiping,) = (stage for stage in plan.stages if stage.begin < time[-1] / 2 < stage.end)
    inside = (wiping.begin < time) & (time < wiping.end)
    assert np.abs(z[inside] - 0.14).max() < 0.005
    laps = np.ptp(np.unwrap(np.arctan2(y[inside] / 0.04, (x[inside] - 0.5) / 0.07))) / (2 * np.pi)
    assert laps == pytest.approx(cycles, abs=0.6)
    assert plan.stages[-1].end == pytest.approx(plan.duration)


def test_a_robot_and_a_planned_motion_have_those_stages_too(wipe):
    ends = [stage.end for stage in hh.plan(wipe, BOARD, cycles=9).stages]
    for plan in (hh.plan(wipe, BOARD, cycles=9, **ON_ARM), hh.plan(wipe.plan(BOARD), cycles=9)):
        assert [stage.end for stage in plan.stages] == pytest.approx(ends, abs=0.1)


def test_every_cycle_keeps_clear_of_an_obstacle(wipe):
    post = hh.Sphere([0.57, 0, 0.13], 0.01, margin=0.03)
    for cycles in (2, 9):
        path = hh.plan(wipe, BOARD, cycles=cycles, obstacles=[post]).trajectory.positions
        assert np.linalg.norm(path[:, :3] - post.centre, axis=1).min() > 0.04 - 1e-4
