"""Incremental temporal alignment (§2.3): where in a take each node of the motion falls."""

import numpy as np

from handhold.motion.moments import FEWEST_NODES, Moments, most_nodes
from handhold.numerics import Array
from handhold.numerics.dtw import warping_path
from handhold.numerics.sampling import interpolate
from handhold.numerics.smoothing import eased
from handhold.takes import Prepared

P = dict(pen=0.1, sig=2.0, eps=0.05, mode="maha", center=0.0, dv=0.0)
RESOLUTION = 0.003  # Of a coordinate's scale: the RMS detail that may fall between nodes.


def first_moments(take: Prepared, nodes: int | None) -> Moments:
    """The moments of a first take, on enough even nodes to hold its detail."""
    (time, points), scale = eased(take.time, take.points), take.activity.scale
    wanted = nodes or FEWEST_NODES
    while True:
        clock = np.linspace(0, time[-1], wanted)
        mean = interpolate(time, points, clock)
        lost = np.median(np.abs((interpolate(clock, mean, time) - points) / scale).max(axis=1))
        if nodes or lost < RESOLUTION / 3 or 2 * wanted > min(len(time), most_nodes(len(scale))):
            return Moments.of(clock, mean)
        wanted *= 2


def aligned(take: Prepared, moments: Moments) -> tuple[Array, Array]:
    """The take's time (N,) and posture (N, d) at each node."""
    time, points = eased(take.time, take.points)
    clock = matching_times(moments, time, points, take.activity.scale)
    return clock, interpolate(time, points, clock)


def matching_times(moments: Moments, time: Array, points: Array, scale: Array) -> Array:
    """(N,) increasing times in a take that match the nodes, by a stiff and smoothed DTW."""
    clock = moments.clock * (time[-1] / moments.duration)
    stretched = interpolate(time, points, clock)
    mean = moments.mean
    if P["center"]:
        stretched = stretched - P["center"] * (stretched - mean).mean(0)
    if P["mode"] == "maha":
        R = (
            moments.count * moments.variance.mean(0) + ((stretched - mean) ** 2).mean(0) / 2
        ) / moments.count
        w = 1 / np.sqrt(R + (P["eps"] * np.maximum(np.ptp(mean, axis=0), 1e-3 * scale)) ** 2)
    else:
        w = 1 / scale
    a, b = mean * w, stretched * w
    if P["dv"]:
        n = len(a)
        da, db = (np.gradient(x, axis=0) for x in (a, b))
        k = np.ones(5) / 5
        from scipy.ndimage import uniform_filter1d as U

        da, db = U(da, 3, axis=0), U(db, 3, axis=0)
        g = P["dv"] * np.sqrt(a.var(0).sum() / (da**2).mean(0).sum())
        pen = P["pen"] ** 2 * a.var(0).sum()
        a, b = np.hstack([a, g * da]), np.hstack([b, g * db])
    else:
        pen = P["pen"] ** 2 * a.var(0).sum()
    path, _ = warping_path(a, b, pen)
    lead = np.bincount(path[:, 0], path[:, 1]) / np.bincount(path[:, 0]) - np.arange(len(clock))
    lead[0] = lead[-1] = 0
    r = int(3 * P["sig"])
    k = np.exp(-0.5 * (np.arange(-r, r + 1) / P["sig"]) ** 2)
    k /= k.sum()
    lead = np.convolve(np.concatenate([-lead[r:0:-1], lead, -lead[-2 : -r - 2 : -1]]), k, "valid")
    lead[0] = lead[-1] = 0
    idx = np.arange(len(clock))
    return np.interp(idx + 0.98 * lead, idx, clock)
