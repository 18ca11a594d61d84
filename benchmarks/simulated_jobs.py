"""Simulated everyday jobs. Each draws a scene, with the steps that do the job there and a judge.

Lengths are in metres. `benchmarks.everyday_jobs` has the teacher who performs the steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import RigidTransform, Rotation

from tests.task.jobs import DOWN

TABLE = list(product((0.38, 0.58), (-0.3, -0.1, 0.1, 0.3)))  # Squares for one object each.
FIT = 0.005  # How far off a part may be and still go in. The teacher's aim just allows it.
REACH = 0.008  # How far from an object's grip the fingers may close and still hold it.
SQUARE = np.radians(6)  # How far from square the fingers, or a part, may be.
POINTING_DOWN = RigidTransform.from_rotation(DOWN)


@dataclass(frozen=True)
class Step:
    """A move of the tool to one pose, or through many."""

    poses: RigidTransform
    closed: bool
    contact: bool = False  # Whether it ends at work, where the teacher aims and comes to rest.


@dataclass(frozen=True)
class Run:
    """The n poses of the tool and of each object, as a teacher or a plan does a job."""

    tool: RigidTransform
    gripper: np.ndarray  # (n,) from 0, open, to 1.
    objects: dict[str, RigidTransform]
    held: dict[str, np.ndarray]  # The rows in which each object is in the hand.


@dataclass(frozen=True)
class Case:
    """A job in one scene."""

    scene: dict[str, RigidTransform]
    steps: list[Step]
    judge: Callable[[Run], bool]
    grips: dict[str, RigidTransform]  # Where each movable object is held, in its own frame.
    hinge: RigidTransform | None = None  # If given, they only turn about its z.


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0, pitch=0.0):
    """One pose, or many if any value is an array."""
    x, y, z, yaw, pitch = np.broadcast_arrays(x, y, z, yaw, pitch)
    rotation = Rotation.from_euler("ZY", np.stack([yaw, pitch], axis=-1))
    return RigidTransform.from_components(np.stack([x, y, z], axis=-1), rotation)


def spread(rng, z=0.02, **turns):
    """The named objects in random squares of the table, each turned by up to so many radians."""
    places = rng.permutation(TABLE)[: len(turns)] + rng.uniform(-0.05, 0.05, (len(turns), 2))
    pairs = zip(turns.items(), places, strict=True)
    return {name: pose(*place, z, rng.uniform(-most, most)) for (name, most), place in pairs}


def visit(at, before, after, along=None):
    """Go straight in along the tool's axis, set the gripper or work along a path, and back out."""
    steps = [Step(at * pose(z=-0.11), before), Step(at, before, True)]
    steps += [Step(at, after, True)] * (before != after)
    if along is not None:
        at = along[-1]
        steps += [Step(along, after, True)] + [Step(at, before, True)] * (before != after)
        after = before
    return [*steps, Step(at * pose(z=-0.11), after)]


def move(source, target, grip=POINTING_DOWN):
    """The steps that take an object from one pose to another."""
    return visit(source * grip, False, True) + visit(target * grip, True, False)


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def is_square(relative):
    """Whether a pose is upright, and turned by whole quarters."""
    faces = Rotation.from_rotvec(np.outer(range(4), (0, 0, np.pi / 2)))
    return (faces * relative.rotation).magnitude().min() < SQUARE


def is_left_at(run, name, target, within=2 * FIT):
    miss = length(run.objects[name][-1].translation - target.translation)
    return run.gripper[-1] < 0.5 and len(run.held[name]) > 0 and miss < within


def on_surface(points, radius=0.085):
    """Of (n, 3) points in a surface's frame, those from the first touch to the last."""
    touching = np.flatnonzero((points[:, 2] < 0.8 * FIT) & (length(points[:, :2]) < radius))
    return points[touching[0] : touching[-1] + 1] if len(touching) else np.full((1, 3), np.nan)


def pick(rng, face=0):
    """A cube goes into a bin, with the fingers square to it."""
    scene = spread(rng, cube=0.7, bin=0)
    cube, target = scene["cube"], scene["bin"] * pose(z=0.04)

    def judge(run):
        return is_left_at(run, "cube", target) and is_square(
            cube.inv() * run.tool[run.held["cube"][0]] * POINTING_DOWN
        )

    return Case(scene, move(cube * pose(yaw=face * np.pi / 2), target), judge, {"cube": pose()})


def grip_any_face(rng):
    return pick(rng, rng.choice([-1, 0, 1]))


def set_down_any_face(rng):
    """A cube goes square onto a turned base, off its centre, with any face forward."""
    scene = spread(rng, cube=0.6, base=0.6)
    seat = scene["base"] * pose(x=0.03, z=0.04)

    def judge(run):
        squared = is_square(seat.inv() * run.objects["cube"][-1])
        return squared and is_left_at(run, "cube", seat, 1.3 * FIT)

    steps = move(scene["cube"], seat * pose(yaw=rng.choice([-1, 0, 1]) * np.pi / 2))
    return Case(scene, steps, judge, {"cube": pose()})


def slots_in_order(rng):
    """Three parts, taken in any order, fill a rack from one end."""
    scene = spread(rng, nut=0, bolt=0, washer=0, rack=0.5)
    parts = rng.permutation(["nut", "bolt", "washer"]).tolist()
    slots = [scene["rack"] * pose(y=y, z=0.03) for y in (-0.04, 0, 0.04)]

    def judge(run):
        arrivals = sorted(parts, key=lambda name: run.held[name].max(initial=0))
        return all(is_left_at(run, *pair) for pair in zip(arrivals, slots, strict=True))

    steps = [s for name, slot in zip(parts, slots, strict=True) for s in move(scene[name], slot)]
    return Case(scene, steps, judge, dict.fromkeys(parts, pose()))


def own_bins(rng):
    """Three parts, taken in any order, each go into their own bin."""
    bins = {"nut": "tin", "bolt": "box", "washer": "jar"}
    scene = spread(rng, **dict.fromkeys([*bins, *bins.values()], 0))
    targets = {name: scene[bins[name]] * pose(z=0.04) for name in rng.permutation([*bins]).tolist()}

    def judge(run):
        return all(is_left_at(run, *pair) for pair in targets.items())

    steps = [step for name, target in targets.items() for step in move(scene[name], target)]
    return Case(scene, steps, judge, dict.fromkeys(bins, pose()))


def wipe(rng, a=0.07, b=0.04):
    """Three to six laps of an ellipse, from anywhere on it, on a board of any height and angle."""
    scene = spread(rng, z=rng.uniform(0.03, 0.1), board=0.8)
    board = scene["board"]
    angles = 2 * np.pi * (rng.random() + np.arange(0, rng.uniform(3, 6), 0.01))
    laps = board * pose(a * np.cos(angles), b * np.sin(angles)) * POINTING_DOWN

    def judge(run):
        points = on_surface((board.inv() * run.tool).translation)
        done = np.unwrap(np.arctan2(points[:, 1] / b, points[:, 0] / a))
        off = length(points - np.column_stack([a * np.cos(done), b * np.sin(done), 0 * done]))
        return done[-1] - done[0] > 2.5 * 2 * np.pi and off.max() < FIT

    return Case(scene, visit(laps[0], False, False, laps), judge, {})


def scrub(rng, half=0.05):
    """A sponge is fetched, and goes to and fro along a plate four to six times."""
    scene = spread(rng, sponge=0.6, plate=0.6)
    surface = scene["plate"] * pose(z=0.015)
    angles = 2 * np.pi * np.arange(0, rng.integers(4, 7), 0.02)
    strokes = surface * pose(-half * np.cos(angles)) * POINTING_DOWN

    def judge(run):
        x, *across = on_surface((surface.inv() * run.objects["sponge"]).translation).T
        passes = np.count_nonzero(np.diff(np.sign(x[abs(x) > half - REACH])))
        return passes >= 6 and abs(x).max() < half + REACH and np.abs(across).max() < FIT

    steps = visit(scene["sponge"] * POINTING_DOWN, False, True)
    return Case(scene, steps + visit(strokes[0], True, True, strokes), judge, {"sponge": pose()})


def insertion(plug, socket, depth=0.03):
    """A plug goes into a socket, and keeps to its axis for the whole of the socket's depth."""

    def judge(run):
        path = socket.inv() * run.objects["plug"]
        outside = np.flatnonzero(path.translation[:, 2] > depth)
        inside = path[outside.max(initial=0) :]
        straight = length(inside.translation[:, :2]).max() < FIT
        aligned = inside.rotation.magnitude().max() < SQUARE
        return straight and aligned and is_left_at(run, "plug", socket, 1.3 * FIT)

    return Case({"plug": plug, "socket": socket}, move(plug, socket), judge, {"plug": pose()})


def wall(rng):
    """Both the plug's holder and the socket are on a wall."""
    upright = pose(0.7, z=-0.1, pitch=-np.pi / 2)
    return insertion(*(upright * each for each in spread(rng, plug=0, socket=0).values()))


def slope(rng):
    """The plug lies on the table, and the socket is on a slope of 40°."""
    plug, below = spread(rng, plug=0.5, socket=0.4).values()
    return insertion(plug, below * pose(z=rng.uniform(0.05, 0.1), pitch=np.radians(-40)))


def tool_tip(rng):
    """A probe is taken by its handle, and its tip touches a button from whichever side."""
    scene, tip = spread(rng, probe=0.7, button=0), pose(x=0.16, z=-0.01)
    touching = scene["button"] * pose(yaw=rng.uniform(-1, 1)) * tip.inv()

    def judge(run):
        path = (scene["button"].inv() * run.objects["probe"] * tip).translation
        return length(path).min() < 1.3 * FIT

    steps = visit(scene["probe"] * POINTING_DOWN, False, True)
    return Case(
        scene, steps + visit(touching * POINTING_DOWN, True, True), judge, {"probe": pose()}
    )


def pour(rng):
    """A bottle is taken from the side, tipped about its lip over a cup, and put back."""
    scene, lip, grip = spread(rng, z=0.07, bottle=0, cup=0), pose(z=0.1), pose(pitch=np.pi / 2)
    bottle, lift = scene["bottle"], pose(z=0.1)
    tilts = Rotation.from_rotvec(np.outer(np.linspace(0, rng.uniform(1.9, 2.1), 30), (1, 0, 0)))
    tipping = scene["cup"] * pose(z=0.15) * RigidTransform.from_rotation(tilts) * lip.inv() * grip

    def judge(run):
        lips = scene["cup"].inv() * run.objects["bottle"] * lip
        tilt = np.arccos(lips.rotation.as_matrix()[:, 2, 2].clip(-1, 1))
        flowing = lips.translation[tilt > 1]
        into_cup = np.all((length(flowing[:, :2]) < 0.02) & (flowing[:, 2] > 0.1))
        put_back = tilt[-1] < SQUARE and is_left_at(run, "bottle", bottle, 1.3 * FIT)
        return tilt.max() > 1.8 and into_cup and put_back

    raised = Step(lift * bottle * grip, True)
    steps = [*visit(bottle * grip, False, True)[:-1], raised, Step(tipping[0], True, True)]
    steps += [Step(tipping, True, True), Step(tipping[::-1], True, True), raised]
    return Case(scene, steps + visit(bottle * grip, True, False)[1:], judge, {"bottle": pose()})


def turning(scene, name, grip, hinge, arc, wrist):
    """The tool holds an object throughout `arc`, and turns with it if `wrist` is set."""

    def judge(run):
        if not len(rows := run.held[name]):
            return False
        tool = run.tool[rows]
        apart = cdist(tool.translation, arc.translation)
        twist = (arc.rotation[apart.argmin(axis=1)].inv() * tool.rotation).magnitude().max()
        followed = max(apart.min(axis=1).max(), apart[-1, -1]) < REACH
        return followed and run.gripper[-1] < 0.5 and (twist < SQUARE or not wrist)

    return Case(scene, visit(arc[0], False, True, arc), judge, {name: grip}, hinge)


def wheel(rng, radius=0.16):
    """A knob on an upright wheel goes round to a stop. The knob spins, so the wrist need not."""
    hub = pose(0.7, rng.uniform(-0.1, 0.1), rng.uniform(0.3, 0.4), pitch=-np.pi / 2)
    rim = hub * pose(yaw=np.linspace(rng.uniform(-1.3, -0.3), rng.uniform(0.4, 1.3), 300))
    knobs = rim * pose(x=radius)
    arc = RigidTransform.from_components(knobs.translation, hub.rotation * DOWN)
    return turning({"knob": knobs[0], "stop": knobs[-1]}, "knob", pose(), hub, arc, wrist=False)


def door(rng):
    """A cabinet's door is shut from any angle. Its pose is that of its hinge."""
    cabinet = pose(rng.uniform(0.8, 0.9), rng.uniform(-0.1, 0.1), 0.3, rng.uniform(-0.3, 0.3))
    hinge, handle = cabinet * pose(-0.15, 0.17), pose(-0.03, -0.3, pitch=np.pi / 2)
    swing = hinge * pose(yaw=np.linspace(-rng.uniform(0.4, 1.5), 0, 300))
    scene = {"door": swing[0], "cabinet": cabinet}
    return turning(scene, "door", handle, hinge, swing * handle, wrist=True)
