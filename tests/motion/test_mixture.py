import numpy as np
import pytest
from gmr import GMM
from hypothesis import given
from hypothesis import strategies as st

import handhold as hh
from benchmarks.measures import path_error
from handhold.motion.moments import Moments
from handhold.simulated.gestures import Gesture
from tests.strokes import assert_fit_for_a_robot, on_phase


@given(st.integers(0, 10_000), st.integers(2, 12))
def test_running_moments_equal_the_batch_moments(seed, count):
    rng = np.random.default_rng(seed)
    clocks, paths = rng.uniform(1, 2, (count, 20)).cumsum(axis=1), rng.normal(size=(count, 20, 3))
    moments = Moments.of(clocks[0], paths[0], np.zeros(3))
    for clock, path in zip(clocks[1:], paths[1:], strict=True):
        moments = moments.updated(clock, path, np.zeros(3))
    np.testing.assert_allclose(moments.clock, clocks.mean(axis=0))
    np.testing.assert_allclose(moments.mean, paths.mean(axis=0), atol=1e-12)
    batch = [np.cov(paths[:, node].T, bias=True) for node in range(20)]
    np.testing.assert_allclose(moments.covariance, batch, atol=1e-12)


def test_regression_agrees_with_gmr(motion):
    fitted = motion.memory.components
    variances = fitted.time_spreads[:, None, None] ** 2
    direction = np.column_stack([np.ones(len(variances)), fitted.slopes])
    joint = variances * direction[:, :, None] * direction[:, None]
    joint[:, 1:, 1:] += fitted.covariances
    gmm = GMM(len(joint), fitted.weights, np.column_stack([fitted.times, fitted.centres]), joint)
    times = np.linspace(0, motion.duration, 30)
    expected = fitted.origin + gmm.predict([0], times[:, None]) @ fitted.basis.T
    np.testing.assert_allclose(motion.mixture.regress(times)[0], expected, atol=1e-8)


def test_regression_follows_the_mean_and_the_spread_and_holds_outside(motion):
    times = np.linspace(0, motion.duration, 200)
    mean, covariance = motion.mixture.regress(times)
    assert np.abs(mean - on_phase(motion)).max() < 0.04
    assert np.linalg.eigvalsh(covariance).min() > -1e-12
    traces = np.trace(covariance, axis1=1, axis2=2)
    assert traces.mean() == pytest.approx((motion.spread(times) ** 2).sum(axis=1).mean(), rel=0.1)
    for late, last in zip(motion.mixture.regress(1e3), (mean[-1], covariance[-1]), strict=True):
        np.testing.assert_allclose(late, last)


@pytest.mark.parametrize("strokes", [2, 3, 4])
def test_the_latent_space_has_the_gestures_rank(strokes):
    takes = Gesture.random(1, joints=25, strokes=strokes).takes(20)
    assert hh.Motion.learn(takes, coverage=0.95).mixture.latent_dims == strokes


def test_the_papers_parameters_can_be_set(takes, motion):
    coarse = hh.Motion.learn(takes, nodes=40, coverage=0.6, tolerance=0.1, max_components=4)
    assert len(coarse.memory.moments.clock) == 40
    assert coarse.mixture.components == 4 < motion.mixture.components
    assert coarse.mixture.latent_dims < motion.mixture.latent_dims
    for bad in ({"nodes": 3}, {"coverage": 1.5}, {"tolerance": 0}, {"max_components": 2.5}):
        with pytest.raises(hh.HandholdError, match=next(iter(bad))):
            hh.Motion.learn(takes, **bad)


@pytest.mark.parametrize("first", [1, 10])
def test_a_compact_motion_stays_small_and_does_not_drift(gesture, first, tmp_path):
    takes, truth = gesture.takes(100), gesture.truth().positions
    compact, errors = hh.Motion.learn(takes[:first]).compact(), {}
    for take in takes[first:]:
        if compact.count in (10, 99):
            errors[compact.count] = path_error(compact.trajectory().positions, truth)
        compact = compact.teach(take)
    assert errors[99] < 0.7 * errors[10]
    assert compact.is_compact
    assert_fit_for_a_robot(compact)
    assert compact.spread(compact.duration / 2).max() == pytest.approx(gesture.wander, rel=0.2)

    compact.save(tmp_path / "compact.skill")
    hh.Motion.learn(takes[:2]).save(tmp_path / "full.skill")
    assert (
        4 * (tmp_path / "compact.skill").stat().st_size < (tmp_path / "full.skill").stat().st_size
    )
    loaded = hh.load(tmp_path / "compact.skill")
    assert loaded.teach(takes[0]).trajectory() == compact.teach(takes[0]).trajectory()
