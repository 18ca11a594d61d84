"""A task does simulated everyday jobs in untaught scenes, and two real ones from other takes."""

import numpy as np
import pytest

import handhold as hh
from benchmarks.everyday_jobs import JOBS, RIM, perform, play, succeeds, sweeping, valve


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
