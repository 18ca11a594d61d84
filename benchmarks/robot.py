"""Tracking on the built-in robots, and the cost of commanding, guiding and simulating them."""

import numpy as np

import handhold as hh
from benchmarks.measures import Figure, cpu_time, real_folders, real_takes, show
from handhold.robot import load_robot
from handhold.robot.commanding import command
from handhold.robot.guiding import Guide
from handhold.robot.physics import simulate
from handhold.simulated.gestures import NAO_GESTURES

TRACKING = 0.01  # rad RMS


def guided(robot, handle, seed):
    """A motion taught by leading a handle three times round a random loop, in two seconds."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(0.1, 0.2, 3) * np.ptp(robot.bounds, axis=0).max()
    angle = np.pi * (1 - np.cos(np.linspace(0, np.pi, 40)))[:, None]
    loop = radii * np.hstack([np.sin(angle / 2), np.sin(angle), 1 - np.cos(angle)])
    paths = [robot.locate(handle) + size * loop for size in (0.95, 1.0, 1.05)]
    return hh.Motion.learn(Guide(robot).demonstrate({handle: path}, 2.0) for path in paths)


def tracking(name, robot, motions):
    errors = [simulate(robot, command(robot, motion.trajectory())).rms for motion in motions]
    note = f"worst joint of {len(errors)} motions"
    return Figure(f"Tracking RMS, {name}", max(errors), "rad", at_most=TRACKING, note=note)


def real_motions(robot, unit):
    for folder in real_folders():
        if folder.startswith(f"{robot}/"):
            yield hh.Motion.learn(
                hh.Trajectory(take.time, take.positions, take.names, units=unit)
                for take in real_takes(folder)
            )


def run():
    nao, arm = load_robot("nao"), load_robot("arm")
    gestures = [hh.Motion.learn(gesture.takes(8)) for gesture in NAO_GESTURES.values()]
    yield tracking("nao, simulated gestures", nao, gestures)
    yield tracking("nao, guided by the hand", nao, [guided(nao, "left hand", s) for s in range(10)])
    yield tracking("arm, guided by the hand", arm, [guided(arm, "hand", s) for s in range(10)])
    if poses := list(real_motions("panda", "cm")):
        yield tracking("nao, a real NAO's takes", nao, real_motions("nao", "rad"))
        yield tracking("arm, a real Panda's tool poses", arm, poses)
        path = poses[0].trajectory()
        seconds = cpu_time(lambda: command(arm, path), 3)
        yield Figure("Inverse kinematics and checks, a pose", seconds / len(path) * 1e3, "ms")

    wave = gestures[-1].trajectory()
    yield Figure(
        "Limits and collisions, the nao's wave", cpu_time(lambda: command(nao, wave)) * 1e3, "ms"
    )
    yield Figure(
        "Playback on the nao, times real time",
        wave.duration / cpu_time(lambda: simulate(nao, wave)),
        "×",
    )
    for name, handle in (("arm", "hand"), ("nao", "left hand"), ("icub", "l_hand")):
        yield Figure(f"Loading {name}", cpu_time(lambda name=name: load_robot(name), 3) * 1e3, "ms")
        guide = Guide(load_robot(name))
        guide.pull(handle, guide.locate(handle) + 0.05)
        pace = 1 / cpu_time(lambda guide=guide: guide.advance(1.0))
        yield Figure(f"Guiding the {name}, times real time", pace, "×", at_least=1)


if __name__ == "__main__":
    show(run())
