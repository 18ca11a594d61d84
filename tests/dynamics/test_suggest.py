import numpy as np
import pytest
from scipy.spatial.distance import pdist

import handhold as hh
from benchmarks.dynamics_teaching import lesson
from handhold.simulated.reaches import Teacher
from tests.dynamics.shapes import DONE, take_of, wandering


@pytest.mark.parametrize("strategy", ["coverage", "likelihood"])
@pytest.mark.parametrize("dims", [2, 3])
def test_suggestions_are_in_the_workspace_outside_the_region_and_apart(dims, strategy):
    teacher = Teacher(dims)
    skill, (low, high) = hh.Dynamics.learn(teacher.takes(2)), teacher.workspace
    starts = skill.suggest(4, teacher.workspace, strategy)
    assert starts.shape == (4, dims)
    assert ((low <= starts) & (starts <= high)).all()
    assert not skill.region().contains(starts).any()
    assert pdist(starts).min() > 0.05
    assert np.array_equal(starts[:1], skill.suggest(1, teacher.workspace, strategy))


@pytest.mark.parametrize("dims", [2, 7])
def test_the_papers_rule_picks_a_start_as_likely_as_the_regions_rim(dims):
    skill = hh.Dynamics.learn(wandering(0, dims))
    start, region = skill._controller.enter(skill.suggest(strategy="likelihood")), skill.region()
    assert region.likelihood(start)[0] > 0.8 * region.threshold


def test_suggested_takes_are_kept_and_cover_the_workspace_in_half_as_many():
    guided, blind = (
        [lesson(Teacher(), how, seed) for seed in (0, 1)] for how in ("coverage", "random")
    )
    assert sum(count for count, _ in guided) <= sum(count for count, _ in blind) / 2
    assert all(all(kept) for _, kept in guided)


def test_a_still_channel_is_left_still_and_a_covered_workspace_still_gets_starts():
    skill = hh.Dynamics.learn(take_of(1 - DONE, np.sin(np.pi * DONE), 0 * DONE + 3))
    assert skill.suggest(3)[:, 2] == pytest.approx(3)
    start = skill.starts[0]
    assert skill.suggest(2, (start - 0.01, start + 0.01)) == pytest.approx(
        np.array([start] * 2), abs=0.01
    )
