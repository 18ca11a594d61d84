"""A pick and place on the built-in arm, under physics: success, suggestions, and what it costs.

The takes are simulated. `benchmarks.success` has the trials in outside simulators.
"""

import logging
from itertools import count, islice

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

import handhold as hh
from benchmarks.measures import Figure, cpu_time, show
from handhold.robot.pick_and_place import PickAndPlace

TEACHERS, SCENES = 5, 20  # Sets of takes, and the untaught scenes in which each is played.
MOST_TAKES, COVERED = 40, 0.95
SURVEY = range(10_000, 10_200)  # Seeds of the scenes that stand for the whole table.


def taught(job, teacher, number=5, **options):
    seeds = range(100 * teacher, 100 * teacher + number)
    return [job.take(job.scene(seed), seed, **options) for seed in seeds]


def success(job, task, scenes):
    def succeeds(scene):
        try:
            return job.succeeds(scene, task.plan(scene).trajectory())
        except hh.HandholdError:
            return False

    return 100 * np.mean([succeeds(scene) for scene in scenes])


def inside_the_region(job):
    shares = []
    for teacher in range(TEACHERS):
        task = hh.Task.learn(taught(job, teacher), robot=job.robot)
        inside = filter(task.region().contains, map(job.scene, count(1000 * (teacher + 1))))
        shares.append(success(job, task, islice(inside, SCENES)))
    yield Figure("Success inside the region, five takes", np.mean(shares), "%", at_least=95)


def lessons(job, teacher, suggested):
    """The task after each take. The first scene is random, and the others may be suggested."""
    task = hh.Task.learn(taught(job, teacher, 1), robot=job.robot)
    for seed in count(100 * teacher + 1):
        yield task
        scene = task.suggest(workspace=job.workspace)[0] if suggested else job.scene(seed)
        task = task.teach(job.take(scene, seed))


def teaching(job):
    """Success anywhere on the table after each take, and how much of the table the region holds."""
    table, needed = [job.scene(seed) for seed in SURVEY], {}
    for name in ("suggested", "random"):
        rows, needed[name] = [], []
        for teacher in range(TEACHERS):
            trials, covered = table[4 * teacher :][:4], []
            for task in islice(lessons(job, teacher, name == "suggested"), MOST_TAKES):
                if task.count > 6 and max(covered) >= COVERED:
                    break
                covered.append(np.mean([task.region().contains(scene) for scene in table]))
                if task.count <= 6:
                    rows.append((task.count, success(job, task, trials), 100 * covered[-1]))
            needed[name].append(np.argmax([*np.greater_equal(covered, COVERED), True]) + 1)
        for number, share, inside in np.reshape(rows, (TEACHERS, -1, 3)).mean(axis=0):
            note = f"{inside:.0f}% of the table is in the region"
            yield Figure(f"Success anywhere, {name} take {number:.0f}", share, "%", note=note)
    ours, theirs = (np.median(takes) for takes in needed.values())
    name = "Suggested takes until the region holds 95% of the table"
    yield Figure(name, ours, at_most=theirs - 1, note=f"{theirs:g} random ones")


def rigid_moves(job):
    """How far the plan for a moved scene and start is from the moved plan.

    Each take is moved at random too, which shows that the world's frame does not matter.
    """
    random, worst = np.random.default_rng(0), 0.0

    def any_move():
        turn = Rotation.from_euler("z", random.uniform(-np.pi, np.pi))
        return RigidTransform.from_components(random.uniform(-1, 1, 3), turn)

    def moved(move, rows):
        """Rows of the tool's pose, the gripper, the cube's pose and the bin's position."""
        rows = rows.copy()
        for at in (0, 8, 15):
            rows[:, at : at + 3] = move.apply(rows[:, at : at + 3])
        for at in (3, 11):
            rows[:, at : at + 4] = (move.rotation * Rotation(rows[:, at : at + 4])).as_quat()
        return rows

    def planned(row):
        return task.plan({"cube": row[8:15], "bin": row[15:]}, start=row[:8])

    takes = taught(job, 0, cartesian=True)
    task = hh.Task.learn(
        hh.Trajectory(take.time, moved(any_move(), take.positions), take.channels) for take in takes
    )
    for scene in map(job.scene, SURVEY[:SCENES]):
        move, row = any_move(), np.hstack([takes[0].positions[0, :8], *scene.values()])
        plan = planned(row).trajectory()
        other = planned(moved(move, row[None])[0]).at(plan.time)[0]
        apart = other[:, :3] - move.apply(plan.positions[:, :3].copy())
        worst = max(worst, np.linalg.norm(apart, axis=1).max())
    yield Figure("A rigidly moved scene: the plan's largest departure", 1000 * worst, "mm")


def costs(job, name, number, **options):
    takes, scene = taught(job, 0, number, **options), job.scene(SURVEY[0])
    robot = None if options else job.robot
    task, motion = hh.Task.learn(takes, robot=robot), cpu_time(lambda: hh.Motion.learn(takes))
    for what, call, most in (
        (f"Task.learn, {number} takes {name}", lambda: hh.Task.learn(takes, robot=robot), 10),
        ("  a plan", lambda: task.plan(scene), 1),
    ):
        seconds = cpu_time(call)
        note = f"{1000 * seconds:.1f} ms; the ratio is to Motion.learn"
        yield Figure(what, seconds / motion, "× time", at_most=most, note=note)


def run():
    logging.getLogger("handhold").setLevel(logging.ERROR)  # Many scenes lie outside the region.
    job = PickAndPlace()
    yield from costs(job, "in joints", 5)
    yield from costs(job, "of the tool's pose", 5, cartesian=True)
    yield from costs(job, "of the tool's pose", 30, cartesian=True)
    yield from rigid_moves(job)
    yield from inside_the_region(job)
    yield from teaching(job)


if __name__ == "__main__":
    show(run())
