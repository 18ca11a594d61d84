"""A motion's Gaussian mixture as users see it: in channels, for analysis."""

import numpy as np
from numpy.typing import ArrayLike

from handhold.checks import times_of
from handhold.motion.components import Components
from handhold.motion.readout import Readout
from handhold.numerics import Array, frozen


class Mixture:
    """K Gaussians over time and a latent space of q dimensions.

    Attributes:
        components: K.
        latent_dims: q.
        weights, times, time_spreads: (K,) each component's share, and its mean and standard
            deviation in seconds.
        basis: (d, q) the principal directions. A rotation counts as its quaternion, wxyz.
    """

    def __init__(self, fitted: Components, readout: Readout, duration: float) -> None:
        self._fitted, self._readout, self._duration = fitted, readout, duration
        self.components, self.latent_dims = fitted.centres.shape
        self.weights, self.times = frozen(fitted.weights.copy()), frozen(fitted.times.copy())
        self.time_spreads = frozen(fitted.time_spreads.copy())
        self.basis = frozen(fitted.basis.copy())

    @property
    def means(self) -> Array:
        """(K, d): the regressed posture at each component's time."""
        return self.regress(self.times)[0]

    def regress(self, time: ArrayLike) -> tuple[Array, Array]:
        """The mean (d,) and covariance (d, d) of the channels at a time, or n of each at n times.

        It holds outside the motion. It misses the end postures a little and ends while moving, so
        send `Motion.trajectory` to a robot and not this.
        """
        times = np.clip(times_of(time), 0, self._duration)
        mean, covariance = self._readout.gaussians(times, *self._fitted.regress(times))
        return (mean, covariance) if np.ndim(time) else (mean[0], covariance[0])

    def __repr__(self) -> str:
        return f"<Mixture: K = {self.components}, q = {self.latent_dims}>"
