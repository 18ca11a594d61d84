"""A task does simulated everyday jobs in untaught scenes, and two real ones from other takes."""

import numpy as np
import pytest

import handhold as hh
from benchmarks.everyday_jobs import DUSTPAN, JOBS, RIM, perform, play, succeeds, sweeping, valve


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


def test_the_real_valve_is_turned_along_its_rim(real_data):
    assert valve(real_data).max() <= RIM


def test_real_sweeping_ends_where_the_person_did(real_data):
    assert np.median(sweeping(real_data)) <= DUSTPAN
