"""Exact `align` with its path, beside dtaidistance's C code."""

import numpy as np
from dtaidistance import dtw_cc

import handhold as hh
from benchmarks.measures import Figure, cpu_time, peak_memory, show

SHAPES = [(rows, channels) for rows in (1000, 5000) for channels in (1, 7, 25)]


def peer_path(a, b):
    """Its quickest way to a path: the C functions themselves, with no Python around them."""
    if a.shape[1] == 1:
        return dtw_cc.warping_path(a[:, 0], b[:, 0])
    return dtw_cc.warping_path_ndim(a, b, a.shape[1])


def figures(rows, channels):
    a, b = np.random.default_rng(0).normal(size=(2, rows, channels)).cumsum(axis=1)
    what = f"align, {rows} samples of {channels} channels"
    ours, theirs = cpu_time(lambda: hh.align(a, b), 5), cpu_time(lambda: peer_path(a, b), 5)
    target, note = 3 if channels <= 7 else 2, f"{1e3 * ours:.3g} ms"
    yield Figure(f"{what}: speed over dtaidistance", theirs / ours, "times", None, target, note)
    table = 8 * (rows + 1) ** 2 / 1e6  # The peer's table of doubles, which Python cannot trace.
    yield Figure(f"{what}: peak memory", peak_memory(lambda: hh.align(a, b)), "MB", at_most=table)


def run():
    for shape in SHAPES:
        yield from figures(*shape)


if __name__ == "__main__":
    show(run())
