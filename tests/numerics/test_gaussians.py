import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from handhold.numerics.gaussians import Gaussians, merge_neighbours, pooled, refine


def points_as_gaussians(points, variance):
    n, d = points.shape
    return Gaussians(np.full(n, 1 / n), points, np.tile(variance * np.eye(d), (n, 1, 1)))


@given(st.integers(0, 10_000))
def test_merging_everything_gives_the_moments_of_the_points(seed):
    points = np.random.default_rng(seed).normal(size=(12, 3))
    one = merge_neighbours(points_as_gaussians(points, 0.5), 0.0, 1, 1)
    np.testing.assert_allclose(one.means[0], points.mean(axis=0), atol=1e-12)
    expected = np.cov(points.T, bias=True) + 0.5 * np.eye(3)
    np.testing.assert_allclose(one.covariances[0], expected, atol=1e-12)


def test_merging_stops_at_the_corners_of_a_zigzag():
    time = np.arange(90) + 0.5
    zigzag = np.column_stack([time, np.interp(time, [0, 20, 60, 90], [0, 20, -20, 10])])
    merged = merge_neighbours(points_as_gaussians(zigzag, 1 / 12), 0.1, 1, 90)
    np.testing.assert_allclose(merged.weights * 90, [20, 40, 30], atol=2.5)


def test_refinement_reaches_scikit_learns_optimum():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(centre, 1, (100, 2)) for centre in (0, 3, 7)])
    parts = points_as_gaussians(points, 0.0)
    ours = refine(pooled(parts, np.eye(3).repeat(100, axis=0)), parts, 1e-12)
    peer = GaussianMixture(3, means_init=ours.means, tol=1e-10, reg_covar=0, random_state=0)
    peer.fit(points)
    np.testing.assert_allclose(ours.means, peer.means_, atol=0.01)
    np.testing.assert_allclose(ours.covariances, peer.covariances_, atol=0.01)
