"""A task does simulated everyday jobs in untaught scenes, and two real ones from other takes."""

from dataclasses import replace

import numpy as np
import pytest

import handhold as hh
from benchmarks.everyday_jobs import JOBS, RIM, Job, perform, play, succeeds, sweeping, valve
from benchmarks.simulated_jobs import pour


@pytest.mark.parametrize("name", JOBS)
def test_the_job_is_done_in_untaught_scenes(name):
    task = hh.Task.learn(JOBS[name].takes())
    assert [succeeds(case, task.plan(case.scene)) for case in JOBS[name].cases(3)] == [True] * 3


@pytest.mark.parametrize("name", [name for name, job in JOBS.items() if job.draw.__name__ == name])
def test_a_judge_passes_its_teacher_only_in_the_teachers_scene(name):
    case, other = JOBS[name].cases(2)
    shown = perform(case.steps, np.random.default_rng(0))
    assert case.judge(play(case, *shown))
    assert not other.judge(play(other, *shown))


@pytest.mark.parametrize("teacher", range(3))
@pytest.mark.parametrize("name", ["wipe", "scrub"])
def test_a_plans_rhythm_can_be_repeated_and_saved(name, teacher, tmp_path):
    hh.Task.learn(JOBS[name].takes(teacher)).save(tmp_path / "job.skill")
    [case] = JOBS[name].cases(1, teacher)
    plan = hh.load(tmp_path / "job.skill").plan(case.scene)
    longer = plan.repeat(plan.cycles + 4)
    assert longer.duration == pytest.approx(plan.duration + 4 * plan.period)
    assert succeeds(case, longer)


def test_the_real_valve_is_turned_along_its_rim(real_data):
    assert valve(real_data).max() <= RIM


def test_real_sweeping_ends_nearer_than_the_mean_offset_from_the_dustpan(real_data):
    takes = hh.read(real_data / "jobs" / "sweeping")
    offsets = np.array([t.select("xyz").positions[-1] - t.scene["dustpan"] for t in takes])
    misses = np.linalg.norm(offsets - offsets.mean(axis=0), axis=1) * len(takes) / (len(takes) - 1)
    assert np.median(sweeping(real_data)) < 1000 * np.median(misses)


@pytest.mark.parametrize("teacher", range(4))
def test_a_plan_pours_as_far_as_five_takes(teacher):
    task = hh.Task.learn(Job(pour).takes(teacher))
    assert all(succeeds(case, task.plan(case.scene)) for case in Job(pour).cases(2, teacher))


@pytest.mark.parametrize("teacher", [0, 2, 4, 12])
def test_a_take_that_does_not_pour_is_left_out(teacher):
    def without_tipping(rng):
        case = pour(rng)
        return replace(case, steps=case.steps[:4] + case.steps[-4:], judge=lambda run: True)

    takes = Job(pour).takes(teacher)
    takes[2] = Job(without_tipping).take(teacher, 2)
    task = hh.Task.learn(takes)
    assert [result.take for result in task.self_test if result.left_out] == ["take 3"]
    assert all(succeeds(case, task.plan(case.scene)) for case in Job(pour).cases(2, teacher))
