"""Arms near full stretch: their transits move to within reach, and their work stays as it is."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import handhold as hh
from benchmarks.reach import banana
from handhold.errors import LimitError
from handhold.robot import load_robot

RATE = 40


class Cell:
    """A teacher who works at ease, and lifts so high that the same lift fails further out."""

    def __init__(self, name, easy, lift, hover, home, pitch):
        self.robot = load_robot(name)
        self.joints, self.chain = self.robot.chain()
        self.easy, self.lift, self.hover, self.home = easy, lift, hover, np.array(home)
        self.rest = self.robot.home[: len(self.joints)]
        at_rest = Rotation.from_quat(self.chain.poses(self.rest[None])[1][0], scalar_first=True)
        self.wrist = Rotation.from_euler("y", pitch) * at_rest

    def scene(self, radius, bearings=(-0.3, 0.3)):
        places = np.multiply(radius, [np.cos(bearings), np.sin(bearings)]).T
        return {"cube": np.append(places[0], 0.03), "bin": np.append(places[1], 0.03)}

    def waypoints(self, scene, lifted=True):
        """Rows of x, y, z and the gripper."""
        cube, bin, up = scene["cube"], scene["bin"], np.array([0, 0, self.hover])
        over = [cube + up, (cube + bin) / 2 + [0, 0, self.lift], bin + up] * lifted
        places = [self.home, cube + up, cube, cube, *over, bin, bin, bin + up, self.home]
        return np.column_stack([places, [0] * 3 + [1] * (len(over) + 2) + [0] * 3])

    def take(self, waypoints, scene, rng):
        s = np.linspace(0, 1, RATE + 1)[1:, None]
        waypoints = waypoints.copy()
        high = waypoints[:, 2] > 0.04
        waypoints[high, :3] += rng.normal(0, self.hover / 50, (high.sum(), 3))
        strokes = np.diff(waypoints, axis=0)[:, None] * s**3 * (10 - 15 * s + 6 * s**2)
        rows = np.vstack(waypoints[:-1, None] + strokes)
        turns = Rotation.from_euler("z", np.arctan2(rows[:, 1:2], rows[:, :1])) * self.wrist
        postures, misses = self.chain.follow(
            rows[:, :3], turns.as_quat(scalar_first=True), self.rest
        )
        assert misses[:, 0].max() < 1e-3
        grip = (1 - rows[:, 3]) * self.robot.upper[-1]
        seen = np.tile(np.concatenate([*scene.values()]), (len(rows), 1))
        names = [*self.robot.names, *(f"{name}.{axis}" for name in scene for axis in "xyz")]
        units = [*self.robot.channels.units, *"m" * 6]
        values = np.column_stack([postures, grip, seen])
        return hh.Trajectory(np.arange(len(rows)) / RATE, values, names, units=units)

    def task(self, count):
        rng = np.random.default_rng(0)
        scenes = [
            self.scene(self.easy * rng.uniform(0.85, 1.1, 2), rng.normal((-0.3, 0.3), 0.08))
            for _ in range(count)
        ]
        takes = [self.take(self.waypoints(scene), scene, rng) for scene in scenes]
        return hh.Task.learn(takes, robot=self.robot)


CELLS = {
    "arm": {"easy": 0.5, "lift": 0.45, "hover": 0.08, "home": (0.35, 0, 0.3), "pitch": 0.0},
    "so101": {"easy": 0.24, "lift": 0.12, "hover": 0.04, "home": (0.22, 0, 0.1), "pitch": 1.0},
}
STRETCHED = {"arm": 0.79, "so101": 0.38}  # m from the base: the objects are in reach, the lift not.


@cache
def taught(name, count=5):
    cell = Cell(name, **CELLS[name])
    return cell, cell.task(count)


def followed(cell, motion):
    """A motion's joints at 50 Hz, the tool's places, and its tilt from grasp to release."""
    joints = motion.trajectory(50).select(cell.joints).positions
    carry = motion.at(np.linspace(*motion.events.values(), 200))[0][:, : len(cell.joints)]
    places, turns = cell.chain.poses(joints)[0], cell.chain.poses(carry)[1]
    up = Rotation.from_quat(turns, scalar_first=True).inv().apply([0, 0, 1])
    return joints, places, np.linalg.norm(up - cell.wrist.inv().apply([0, 0, 1]), axis=1)


def at_events(cell, motion):
    return cell.chain.poses(motion.at(list(motion.events.values()))[0][:, : len(cell.joints)])[0]


def sharpest(joints):
    return np.abs(np.diff(joints, 2, axis=0)).max()


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("name", CELLS)
def test_a_lift_out_of_reach_is_drawn_in_and_all_else_stays(name, count):
    cell, task = taught(name, count)
    scene = cell.scene(STRETCHED[name])
    motion = task.plan(scene)
    joints, places, tilt = followed(cell, motion)
    easy_joints, easy_places, easy_tilt = followed(cell, task.plan(cell.scene(cell.easy)))

    np.testing.assert_allclose(at_events(cell, motion), [*scene.values()], atol=5e-4)
    low = places[places[:, 2] < 0.03 + cell.hover / 3, :2]
    aside = np.min([np.linalg.norm(low - place[:2], axis=1) for place in scene.values()], axis=0)
    assert aside.max() < 0.002
    assert places[:, 2].max() > easy_places[:, 2].max() - 0.01
    assert places[:, 2].min() > 0.029
    assert tilt.max() < easy_tilt.max() + 0.05
    assert sharpest(joints) < 2 * sharpest(easy_joints)


def test_an_arm_of_five_joints_moves_its_load_in_rather_than_lock_its_elbow():
    cell, task = taught("so101")
    easy = sharpest(followed(cell, task.plan(cell.scene(cell.easy)))[0])
    for radius in np.linspace(0.35, 0.37, 5):
        joints, _, tilt = followed(cell, task.plan(cell.scene(radius)))
        assert sharpest(joints) < 2 * easy
        assert tilt.max() < 0.05


def test_a_path_within_reach_is_not_optimised(monkeypatch):
    cell, task = taught("arm")
    monkeypatch.delattr("handhold.task.reach.optimised")
    task.plan(cell.scene(0.65))


@pytest.mark.parametrize("radius", [0.85, 1.5])
def test_an_object_out_of_reach_is_refused_by_its_own_name(radius):
    cell, task = taught("arm")
    with pytest.raises(LimitError, match=r"cannot bring its tool .* Move or turn bin toward"):
        task.plan(cell.scene([STRETCHED["arm"], radius]))


def test_a_moved_transit_keeps_out_of_obstacles():
    cell, task = taught("arm")
    scene = cell.scene(STRETCHED["arm"])
    places = followed(cell, task.plan(scene))[1]
    rng = np.random.default_rng(0)
    for _ in range(8):
        centre = rng.choice(places[places[:, 2] > 0.33]) + rng.normal(0, 0.02, 3)
        ball = hh.Sphere(centre, rng.uniform(0.01, 0.05))
        motion = task.plan(scene, obstacles=[ball])
        assert np.linalg.norm(followed(cell, motion)[1] - centre, axis=1).min() > ball.radius + 0.01
        np.testing.assert_allclose(at_events(cell, motion), [*scene.values()], atol=5e-4)


def test_a_slide_that_bows_out_of_reach_is_refused_rather_than_bent():
    cell, rng = Cell("arm", **CELLS["arm"]), np.random.default_rng(0)
    scene = cell.scene(cell.easy)
    waypoints = cell.waypoints(scene, lifted=False)
    waypoints = np.insert(waypoints, 4, [cell.easy + 0.12, 0, 0.03, 1], axis=0)
    task = hh.Task.learn(cell.take(waypoints, scene, rng), robot=cell.robot)
    task.plan(cell.scene(0.65))
    with pytest.raises(LimitError, match="cannot bring its tool"):
        task.plan(cell.scene(0.75))


@pytest.mark.parametrize("tracked", [True, False])
def test_real_scenes_near_full_stretch_are_planned_from_ten_other_takes(real_data, tracked):
    robot, takes, scenes = banana(real_data, tracked)
    joints = robot.chain()[0]
    for shown, others in permutations([range(10), range(10, 20)]):
        task = hh.Task.learn([takes[i] for i in shown], robot=robot)
        for i in others:
            for start in (None, takes[i].positions[0, :7]):
                scene = dict(zip(task.objects, scenes[i], strict=True))
                motion = task.plan(scene, start, [hh.Floor(0.0)])
                assert sharpest(motion.trajectory(50).select(joints).positions) * 50**2 < 10
