"""Whether a task does everyday jobs in scenes that it was not taught, and knows when it will.

The simulated jobs have a known truth and no physics. A valve and some sweeping are real takes.
To run only some: python -m benchmarks.everyday_jobs [NAME ...]
"""

import argparse
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.distance import cdist
from scipy.spatial.transform import RigidTransform, Rotation, Slerp

import handhold as hh
from benchmarks import simulated_jobs as jobs
from benchmarks.measures import Figure, show
from benchmarks.simulated_jobs import POINTING_DOWN, REACH, Case, Run, length, pose
from handhold.numerics.sampling import smoothstep
from tests.task.jobs import AIM, HOME, RATE, SWAY

TEACHERS, SCENES = 4, 6  # Sets of takes, and the untaught scenes in which each is played.
POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
NOISE = 0.0002  # m, in each logged position.
LEVER = 0.25  # m: a turn by 1 rad takes as long, and is aimed as well, as a move by this much.
OVERLAP = 0.3  # s by which two moves run into each other, which rounds the corner between them.
IDLE = 0.5  # s, before and after the job.
RIM, DUSTPAN = 20, 40  # mm: the targets on real takes.


def drift(rng, time, columns):
    """(n, columns) slow random waves, with a standard deviation of 1."""
    rates, phases = rng.uniform([0.5, 0], [3, 2 * np.pi], (columns, 3, 2)).transpose(2, 0, 1)
    return np.sqrt(2 / 3) * np.sin(time[:, None, None] * rates + phases).sum(axis=2)


def progress(rng, time, seconds):
    """The share of a move that is done at each time, from rest to rest at an uneven pace."""
    ramp = min(seconds / 2, 0.5)
    speed = smoothstep(time / ramp) * smoothstep((seconds - time) / ramp)
    done = cumulative_trapezoid(speed * np.exp(0.12 * drift(rng, time, 1)[:, 0]), initial=0)
    return done / done[-1]


def perform(steps, rng):
    """A simulated teacher's tool poses and gripper, at RATE.

    The teacher aims anew after each move through the air, and wanders only away from the work.
    """
    home = pose(*HOME) * POINTING_DOWN
    place, facing, closed, at_work = home.translation, home.rotation, False, False
    moves, end = [], IDLE + OVERLAP
    for step in steps:
        if not (at_work or step.contact):
            miss = np.sqrt(3) * AIM * rng.uniform(-1, 1, (2, 3))
        places = np.vstack([place, step.poses.translation + miss[0]])
        aimed = Rotation.from_rotvec(miss[1] / LEVER) * step.poses.rotation
        facings = Rotation.concatenate([facing, aimed])
        turned = (facings[:-1].inv() * facings[1:]).magnitude().sum()
        way = max(length(np.diff(places, axis=0)).sum(), LEVER * turned)
        seconds = (0.6 + way / (0.2 if step.contact else 0.35)) * rng.uniform(0.8, 1.25)
        start = end if at_work else end - OVERLAP
        moves.append((start, seconds, places, facings, int(step.closed) - closed))
        place, facing, closed, at_work = places[-1], facings[-1], step.closed, step.contact
        end = start + seconds

    time = np.arange(0, end + IDLE, 1 / RATE)
    path, rotation, gripper = home.translation, home.rotation, 0
    for start, seconds, places, facings, closing in moves:
        done, knots = progress(rng, time - start, seconds), np.linspace(0, 1, len(places))
        path = path + np.column_stack([np.interp(done, knots, x - x[0]) for x in places.T])
        rotation = Slerp(knots, facings * facings[0].inv())(done) * rotation
        gripper = gripper + closing * done
    work = np.vstack([step.poses.translation for step in steps if step.contact])
    freedom = smoothstep((cdist(path, work).min(axis=1) - 0.04) / 0.08)
    wander = SWAY * freedom[:, None] * drift(rng, time, 6)
    rotation = Rotation.from_rotvec(wander[:, 3:] / LEVER) * rotation
    return RigidTransform.from_components(path + wander[:, :3], rotation), gripper


def play(case, tool, gripper):
    """The run in which an object follows the tool from when that closes on it until it opens."""
    rows = np.arange(len(gripper))
    objects = {name: start * pose(0.0 * rows) for name, start in case.scene.items()}
    held = dict.fromkeys(case.grips, rows[:0])
    switches = np.flatnonzero(np.diff(gripper > 0.5, prepend=False, append=False))
    for first, last in switches.reshape(-1, 2):
        for name, grip in case.grips.items():
            if length((objects[name][first] * grip).translation - tool[first].translation) > REACH:
                continue
            hand = tool[rows.clip(first, last - 1)]
            if case.hinge is not None:
                x, y, _ = (case.hinge.inv() * hand).translation.T
                hand = case.hinge * pose(yaw=np.arctan2(y, x))
            objects[name] = hand * hand[0].inv() * objects[name][rows.clip(max=first)]
            held[name] = np.append(held[name], rows[first:last])
    return Run(tool, gripper, objects, held)


def zeros_first(cube, held, number, rng):
    """In odd takes. The quaternion is zeros in some, and the identity in others."""
    cube[: RATE // 4 * (number % 2)] = [0] * 6 + [number % 4 == 3]


def old_pose_first(cube, held, number, rng):
    cube[: RATE // 4 * (number % 2 == 0)] = logged(jobs.spread(rng, cube=0.7)["cube"], rng)


def settling(cube, held, number, rng):
    offset = rng.uniform([-0.01, -0.01, 0.01], [0.01, 0.01, 0.03])
    cube[:, :3] += np.outer(np.exp(-np.arange(len(cube)) / (0.12 * RATE)), offset)


def flipped_frame(cube, held, number, rng):
    flip = Rotation.from_euler("xy", {1: (np.pi / 2, 0), 4: (0, np.pi)}.get(number % 5, (0, 0)))
    cube[:, 3:] = (Rotation.from_quat(cube[:, 3:]) * flip).as_quat()


def unseen_while_held(cube, held, number, rng):
    cube[held] = np.nan


def frozen_while_held(cube, held, number, rng):
    cube[held] = cube[held[0]]


def logged(poses, rng):
    """Poses as the values of POSE, with a sensor's noise."""
    places = rng.normal(poses.translation, NOISE)
    return np.concatenate([places, poses.rotation.as_quat()], axis=-1)


def in_metres(names):
    return ["m" if name.split(".")[-1] in POSE[:3] else "none" for name in names]


@dataclass(frozen=True)
class Job:
    """A simulated job, and how it is taught."""

    draw: Callable[[np.random.Generator], Case]
    count: int = 5  # Of takes.
    fault: Callable | None = None  # Spoils the cube's (n, 7) log in place, as a tracker would.

    def take(self, teacher, number, seed=0):
        rng = np.random.default_rng([seed, teacher, 0, number])
        case = self.draw(rng)
        run = play(case, *perform(case.steps, rng))
        assert case.judge(run), "The simulated teacher did not do the job."
        tracks = {name: logged(poses, rng) for name, poses in run.objects.items()}
        if self.fault:
            self.fault(tracks["cube"], run.held["cube"], number, rng)
        time, own = np.arange(len(run.gripper)) / RATE, [*POSE, "gripper"]
        names = [f"{name}.{key}" for name in tracks for key in POSE]
        scene = hh.Scene(time, np.hstack([*tracks.values()]), names, units=in_metres(names))
        rows = np.column_stack([logged(run.tool, rng), run.gripper])
        return hh.Trajectory(time, rows, own, units=in_metres(own), scene=scene)

    def takes(self, teacher=0, seed=0):
        return [self.take(teacher, number, seed) for number in range(self.count)]

    def cases(self, count=SCENES, teacher=0, seed=0):
        """The job in scenes that no take shows."""
        return [self.draw(np.random.default_rng([seed, teacher, 1, n])) for n in range(count)]


_PLAIN = jobs.pick, jobs.grip_any_face, jobs.set_down_any_face, jobs.slots_in_order, jobs.own_bins
_PLAIN += jobs.wipe, jobs.scrub, jobs.wall, jobs.slope, jobs.tool_tip, jobs.wheel, jobs.door
_FAULTS = zeros_first, old_pose_first, settling, flipped_frame, unseen_while_held, frozen_while_held
JOBS = {draw.__name__: Job(draw) for draw in _PLAIN} | {"pour": Job(jobs.pour, count=3)}
JOBS |= {fault.__name__: Job(jobs.pick, fault=fault) for fault in _FAULTS}
JOBS |= {"many_takes": Job(jobs.pick, count=300)}


def succeeds(case, motion):
    rows = motion.trajectory(RATE).select([*POSE, "gripper"]).positions.copy()
    tool = RigidTransform.from_components(rows[:, :3], Rotation.from_quat(rows[:, 3:7]))
    return bool(case.judge(play(case, tool, rows[:, 7])))


def outcomes(job, teacher, seed):
    """For each untaught scene: success, and whether the region holds it. A refusal is neither."""
    results = np.zeros((SCENES, 2), bool)
    try:
        task = hh.Task.learn(job.takes(teacher, seed))
    except hh.HandholdError:
        return results
    for result, case in zip(results, job.cases(SCENES, teacher, seed), strict=True):
        with suppress(hh.HandholdError):
            result[:] = succeeds(case, task.plan(case.scene)), task.region().contains(case.scene)
    return results


def simulated(names, seed):
    shares = []
    for name in names:
        done, inside = np.vstack([outcomes(JOBS[name], t, seed) for t in range(TEACHERS)]).T
        shares.append(100 * np.mean([done, inside, inside & ~done], axis=1))
        note = "{:.0f}% in the region, {:.0f}% in it and failing".format(*shares[-1][1:])
        yield Figure(f"Success at {name}, simulated", shares[-1][0], "%", note=note)
    if shares:
        done, inside, wrong = np.mean(shares, axis=0)
        yield Figure(f"Success at these {len(shares)} simulated jobs", done, "%", at_least=97)
        yield Figure("  scenes in the region", inside, "%", at_least=80)
        yield Figure("  scenes in the region that fail", wrong, "%", at_most=2)


def positions(trajectory):
    return trajectory.select(POSE[:3]).positions


def left_out(takes, miss):
    """For each take, `miss(take, path)` of the others' plan for its scene and start, in mm.

    It is infinite where they are refused.
    """
    misses = np.full(len(takes), np.inf)
    for index, take in enumerate(takes):
        with suppress(hh.HandholdError):
            task = hh.Task.learn([other for other in takes if other is not take])
            plan = task.plan(dict(take.scene), start=take.select(task.names).positions[0])
            misses[index] = 1000 * miss(take, positions(plan.trajectory()))
    return misses


def on_the_wheel(take, path):
    """A path from where it is nearest to the take's handle, until it is nearest to the stop."""
    path = path[length(path - take.scene["valve"][:3]).argmin() :]
    return path[: length(path - take.scene["stop"][:3]).argmin() + 1]


def fitted_rim(takes):
    """A function that gives how far (n, 3) points are from the circle that the takes follow."""
    points = np.vstack([on_the_wheel(take, positions(take)) for take in takes])
    middle = points.mean(axis=0)
    axes = np.linalg.svd(points - middle, full_matrices=False)[2]
    flat = (points - middle) @ axes[:2].T
    hub = np.linalg.lstsq(np.column_stack([2 * flat, np.ones(len(flat))]), length(flat) ** 2)[0][:2]
    radius = length(flat - hub).mean()

    def distances(path):
        local = (path - middle) @ axes.T
        return np.hypot(length(local[:, :2] - hub) - radius, local[:, 2])

    return distances


def valve(data):
    """For each real take, how far the others' plan leaves the rim between handle and stop."""
    takes = hh.read(data / "jobs" / "valve")
    off_rim = fitted_rim(takes)
    return left_out(takes, lambda take, path: off_rim(on_the_wheel(take, path)).max())


def sweeping(data):
    """For each real take, how far from its end the others' plan ends."""
    takes = hh.read(data / "jobs" / "sweeping")
    return left_out(takes, lambda take, path: length(path[-1] - positions(take)[-1]))


REAL = {
    "valve": (valve, np.max, "The real valve: furthest from the rim", RIM),
    "sweeping": (sweeping, np.median, "Real sweeping: median miss at the end", DUSTPAN),
}


def run(names=(*JOBS, *REAL), seed=0):
    logging.getLogger("handhold").setLevel(logging.ERROR)  # Many scenes lie outside the region.
    yield from simulated([name for name in names if name in JOBS], seed)
    if "HANDHOLD_DATA" not in os.environ:
        print("HANDHOLD_DATA is not set: figures on real takes are left out.", file=sys.stderr)
        return
    for measure, summary, title, target in (REAL[name] for name in names if name in REAL):
        misses = measure(Path(os.environ["HANDHOLD_DATA"]))
        note = "each take left out: " + " ".join(f"{miss:.0f}" for miss in misses)
        yield Figure(title, summary(misses), "mm", target, note=note.replace("inf", "refused"))


if __name__ == "__main__":
    known = [*JOBS, *REAL]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := [name for name in options.name if name not in known]:
        parser.error(f"no job is named {unknown[0]!r}; choose from {', '.join(known)}")
    show(run(options.name or known, options.seed))
