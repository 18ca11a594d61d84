"""How well `Limits` hold, how little time they add, and what they cost."""

import numpy as np

import handhold as hh
from benchmarks.measures import Figure, cpu_time, real_folders, real_takes, show
from handhold.simulated.gestures import Gesture

RATE = 1000.0
# Velocity and acceleration limits, as shares of a motion's peaks.
SHARES = [(0.5, None), (None, 0.5), (0.5, 0.3), (0.9, 0.9), (0.1, 0.05)]


def peaks(trajectory):
    """The top speed and acceleration of any channel, in finite differences."""
    return [np.abs(np.diff(trajectory.positions, n, axis=0)).max() * RATE**n for n in (1, 2)]


def limits_at(motion, shares):
    tops = peaks(motion.trajectory(RATE))
    return hh.Limits(
        None, *(share and share * top for share, top in zip(shares, tops, strict=True))
    )


def overshoot(motion, shares):
    limits = limits_at(motion, shares)
    reached = peaks(motion.trajectory(RATE, limits=limits))
    pairs = zip(reached, (limits.velocity, limits.acceleration), strict=True)
    return max(peak / top - 1 for peak, top in pairs if top)


def saving(motion):
    """With the speed limit at half the peak, the time saved on playing all of it at half speed."""
    limited = motion.trajectory(RATE, limits=limits_at(motion, (0.5, None)))
    return 1 - limited.duration / (2 * motion.duration)


def cost(takes):
    """The time to play within limits, over that to learn from ten takes and play without."""
    ten = (takes * 10)[:10]
    motion = hh.Motion.learn(ten)
    limits = limits_at(motion, (0.5, 0.3))
    limiting = cpu_time(lambda: motion.trajectory(limits=limits), 3)
    return limiting / cpu_time(lambda: hh.Motion.learn(ten).trajectory(), 3)


def figures(label, sets):
    motions = {name: hh.Motion.learn(takes) for name, takes in sets.items()}
    worst = max(overshoot(motion, shares) for motion in motions.values() for shares in SHARES)
    yield Figure(f"Limits, {label}: worst overshoot at 1 kHz", 100 * worst, "%", at_most=0.1)
    savings = {name: 100 * saving(motion) for name, motion in motions.items()}
    least, what = min(savings, key=savings.get), f"Limits, {label}: saving on a uniform slow-down"
    yield Figure(f"{what}, median", np.median([*savings.values()]), "%", at_least=15)
    yield Figure(f"{what}, least", savings[least], "%", at_least=15, note=least)
    costs = {name: cost(takes) for name, takes in sets.items()}
    most, what = max(costs, key=costs.get), f"Limits, {label}: time over learning ten takes"
    yield Figure(f"{what}, worst", costs[most], "times", at_most=1, note=most)


def run():
    yield from figures("simulated", {f"seed {n}": Gesture.random(n).takes(8) for n in range(10)})
    if folders := real_folders():
        yield from figures("real", {folder: usable_takes(folder) for folder in folders})


def usable_takes(folder):
    takes = real_takes(folder)
    misfits = hh.Motion.misfits(takes)
    return [take for index, take in enumerate(takes) if index not in misfits]


if __name__ == "__main__":
    show(run())
