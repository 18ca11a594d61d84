"""What a user assembles today from other libraries, each used as well as it can be."""

import numpy as np
from dtaidistance import dtw_ndim
from gmr import GMM
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

SAMPLES = 200


def trimmed(time, positions):
    """One take without its idle ends, resampled evenly: its duration, and (200, d) postures."""
    near = 0.01 * np.linalg.norm(np.ptp(positions, axis=0))
    left = np.linalg.norm(positions - positions[0], axis=1) > near
    short = np.linalg.norm(positions - positions[-1], axis=1) > near
    first, last = max(left.argmax() - 1, 0), min(len(time) - short[::-1].argmax(), len(time) - 1)
    even = np.linspace(time[first], time[last], SAMPLES)
    return even[-1] - even[0], np.column_stack([np.interp(even, time, c) for c in positions.T])


def dtw_aligned(takes, template=0):
    """Takes trimmed and warped onto one of them: (200,) mean times, and (takes, 200, d)."""
    durations, paths = zip(*(trimmed(take.time, take.positions) for take in takes), strict=True)
    warped = np.zeros((len(paths), *paths[0].shape))
    for path, result in zip(paths, warped, strict=True):
        rows, matches = np.array(dtw_ndim.warping_path(paths[template], path, use_c=True)).T
        np.add.at(result, rows, path[matches])
        result /= np.bincount(rows)[:, None]
    return np.linspace(0, np.mean(durations), SAMPLES), warped


class Batch:
    """The batch pipeline: DTW, PCA to 99%, a mixture sized by BIC over 1 to 15, and gmr."""

    def __init__(self, takes, template=0):
        self.time, self.aligned = dtw_aligned(takes, template)
        self.pca = PCA(0.99, svd_solver="full")
        latent = self.pca.fit_transform(np.concatenate(self.aligned))
        data = np.column_stack([np.tile(self.time, len(takes)), latent])
        fits = (GaussianMixture(k, random_state=0).fit(data) for k in range(1, 16))
        best = min(fits, key=lambda fit: fit.bic(data))
        self.gmm = GMM(best.n_components, best.weights_, best.means_, best.covariances_)
        self.positions = self.pca.inverse_transform(self.gmm.predict([0], self.time[:, None]))


def promp(takes, weights=20):
    """The mean path (200, d) of a probabilistic movement primitive fitted to trimmed takes."""
    from movement_primitives.promp import ProMP

    paths = np.array([trimmed(take.time, take.positions)[1] for take in takes])
    phase = np.linspace(0, 1, SAMPLES)
    model = ProMP(paths.shape[2], weights)
    model.imitate(np.tile(phase, (len(takes), 1)), paths)
    return model.mean_trajectory(phase)
