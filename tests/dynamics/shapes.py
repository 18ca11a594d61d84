"""Takes with a known path, and a user's own control loop."""

import numpy as np

import handhold as hh

TIME = np.linspace(0, 3, 301)


def rise(share):
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


DONE = rise(TIME / TIME[-1])


def take_of(*columns, names=None, time=TIME, **options):
    return hh.Trajectory(time, np.column_stack(columns), names, **options)


def arch(width=1.0, height=0.6):
    """From (−width, 0) over a hump to the origin."""
    return take_of(-width * (1 - DONE), height * np.sin(np.pi * DONE))


ARCHES = [arch(1.0, 0.6), arch(1.1, 0.65), arch(0.95, 0.52)]


def spiral(turns):
    angle = 2 * np.pi * turns * DONE
    return take_of((1 - DONE) * np.cos(angle), (1 - DONE) * np.sin(angle))


def wandering(seed, dims, count=3):
    """Curved reaches to the origin from random sides. They may cross each other, not themselves."""
    rng, takes = np.random.default_rng(seed), []
    for _ in range(count):
        start, bends = rng.normal(size=dims), 0.3 * rng.normal(size=(2, dims))
        start /= np.linalg.norm(start)
        bends -= np.outer(bends @ start, start)
        path = np.outer(1 - DONE, start) + np.sin(np.pi * np.outer(DONE, [1, 2])) @ bends
        takes.append(hh.Trajectory(TIME, path))
    return takes


def stepped(skill, starts, seconds, **options):
    """(steps, n, d) positions under plain Euler steps at 100 Hz."""
    rows = [np.array(starts, dtype=float)]
    for _ in range(round(100 * seconds)):
        rows.append(rows[-1] + skill.velocity(rows[-1], **options) / 100)
    return np.array(rows)
