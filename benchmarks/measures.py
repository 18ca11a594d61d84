"""How accuracy, time and memory are measured, and how a result is printed."""

import os
import statistics
import sys
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim
from threadpoolctl import threadpool_limits

import handhold as hh

PATH_POINTS = 200


@dataclass(frozen=True)
class Figure:
    """One measured value, and the bound that it should keep if it has one."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self):
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )

    def __str__(self):
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        verdict = target and f"{target} {'ok' if self.met else 'MISSED'}"
        return (
            f"{self.name:<66} {self.value:>9.4g} {self.unit:<7} {verdict:<14} {self.note}".rstrip()
        )


def show(figures):
    """Print each figure as it is measured, on one thread."""
    with threadpool_limits(1):
        for figure in figures:
            print(figure, flush=True)


def by_arc_length(path, points=PATH_POINTS):
    """An (n, d) path, resampled evenly along its length."""
    length = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    even = np.linspace(0, length[-1], points)
    return np.column_stack([np.interp(even, length, column) for column in path.T])


def path_error(a, b):
    """The mean distance between two paths, whatever their timing: DTW over Euclidean distances."""
    a, b = by_arc_length(a), by_arc_length(b)
    return dtw_ndim.distance(a, b, inner_dist="euclidean", use_c=True) / PATH_POINTS


def size(paths):
    """The diagonal of a path's bounding box, averaged over (n, d) paths."""
    return float(np.mean([np.linalg.norm(np.ptp(path, axis=0)) for path in paths]))


def split(takes):
    """The first two thirds to learn from, and the untaught rest."""
    taught = round(2 * len(takes) / 3)
    return takes[:taught], takes[taught:]


def cpu_time(call, repeats=7):
    """Median seconds of CPU time for a warm call. Quick calls are timed in batches."""
    call()
    start = time.process_time()
    call()
    batch = max(1, int(0.01 / max(time.process_time() - start, 1e-6)))
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for _ in range(batch):
            call()
        times.append((time.process_time() - start) / batch)
    return statistics.median(times)


def peak_memory(call):
    """The most megabytes that a warm call holds at once, of those that Python and NumPy trace."""
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def real_folders():
    """Names such as "yumi/parachute" of the folders of real takes; none without the data."""
    if "HANDHOLD_DATA" not in os.environ:
        print("HANDHOLD_DATA is not set: figures on real takes are left out.", file=sys.stderr)
        return []
    root = Path(os.environ["HANDHOLD_DATA"], "recordings")
    return sorted(path.relative_to(root).as_posix() for path in root.glob("*/*") if path.is_dir())


def real_takes(folder):
    """The real takes in a folder such as "yumi/parachute"."""
    return hh.read(Path(os.environ["HANDHOLD_DATA"], "recordings", folder))
