"""Gribovskaya, d'Halluin and Billard, Fig. 1: a simulated iCub learns to put a ball in a box.

The paper's model (no guard) is learned from two takes, and asks for two more by the paper's rule.
After each, it is run from starts all over a workspace, some of them lower than the box's rim.
"""

import numpy as np
from matplotlib.lines import Line2D

import handhold as hh
from examples import gallery
from examples.icub import HAND, Teacher, draw_icub, icub
from handhold.report.style import BLUE, INK, ORANGE
from handhold.robot.commanding import command
from handhold.robot.physics import simulate

# Metres, in the robot's frame.
GOAL = np.array([-0.24, -0.03, 0.09])
HALF_WIDTH, FLOOR, RIM = 0.05, 0.06, 0.13  # Of the box, which is square about the goal.
BALL = 0.02  # Its radius. Its centre is the hand's.
ABOVE = 0.23  # The height toward which the teacher lifts it.
WORKSPACE = np.array([[-0.24, -0.26, 0.08], [-0.17, -0.14, 0.22]])
FIRST_STARTS = (-0.21, -0.18, 0.19), (-0.23, -0.21, 0.17)
TAKES = 4
TRIALS = 200

TAKE = {"color": ORANGE, "ls": ":", "lw": 2.2, "marker": "o", "markevery": [0], "ms": 5}
RUN = {"color": BLUE, "lw": 0.7, "alpha": 0.7}
WALL = "#c8a27a50"
REGION = {"color": "#d5ece2", "ls": "", "marker": "o", "ms": 11}


def over_the_rim(start):
    return start, (*start[:2], ABOVE), (*GOAL[:2], ABOVE + 0.02), GOAL


def clearance(path):
    """The least gap in metres between the ball and the walls. Below zero, it has hit one."""
    beyond = np.abs(path[:, :2] - GOAL[:2]) - HALF_WIDTH
    across = np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(max=0)
    return float(np.hypot(across, (path[:, 2] - RIM).clip(0)).min() - BALL)


def succeeds(skill, start):
    try:
        return clearance(skill.rollout(start).positions) > 0
    except hh.HandholdError:  # With no guard, a start may never arrive.
        return False


def teach():
    teacher = Teacher(over_the_rim)
    takes = [teacher.take(start, seed) for seed, start in enumerate(FIRST_STARTS)]
    skills = [hh.Dynamics.learn(takes, guard=False)]
    while len(takes) < TAKES:
        [start] = skills[-1].suggest(1, WORKSPACE, "likelihood")
        takes.append(teacher.take(start, seed=len(takes)))
        skills.append(skills[-1].teach(takes[-1]))
    return skills, takes


def on_the_robot(skill, start):
    """The hand's path under physics, by way of inverse kinematics."""
    robot = icub()
    joints = simulate(robot, command(robot, skill.rollout(start), tip=HAND)).actual
    postures = robot.postures(joints.names, joints.positions[::25])
    return np.array([robot.locate(HAND, posture) for posture in postures])


def measure(skill, starts, take):
    inside = skill.region().contains(starts)
    clear = np.array([succeeds(skill, start) for start in starts])
    straight = [clearance(np.linspace(start, GOAL, 100)) > 0 for start in starts[inside]]
    cells = np.random.default_rng(0).permutation(skill.region().cells)[:TRIALS]
    anywhere = [succeeds(skill, cell) for cell in cells if clearance(cell[None]) > 0]
    return {
        "takes": skill.count,
        "volume of the region, litres": 1000 * skill.region().volume,
        "% of the workspace in the region": float(100 * inside.mean()),
        "% of starts in it that are clear": float(100 * clear[inside].mean()),
        "  by a straight line instead": float(100 * np.mean(straight)),
        "% of starts outside it that are clear": float(100 * clear[~inside].mean()),
        "% clear from all over the region": float(100 * np.mean(anywhere)),
        "gap under physics, newest start, mm": 1000
        * clearance(on_the_robot(skill, take.positions[0])),
    }


def walls():
    """(4, 4, 3) the corners of each of the box's walls."""
    plan = GOAL[:2] + HALF_WIDTH * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    sides = zip(plan, np.roll(plan, 1, axis=0), strict=True)
    return np.array([[(*a, FLOOR), (*b, FLOOR), (*b, RIM), (*a, RIM)] for a, b in sides])


def draw(axes, project, skill, takes, starts):
    """The box, the takes, and the ways home from starts in the region, as `project` shows them."""
    for wall in walls():
        axes.fill(*project(wall).T, fc=WALL, ec=INK, lw=0.8, zorder=2)
    for start in starts[skill.region().contains(starts)][:40]:
        axes.plot(*project(skill.rollout(start).positions).T, **RUN)
    for take in takes[: skill.count]:
        axes.plot(*project(take.positions).T, **TAKE)


def figure_1(folder, skills, takes, starts):
    title = "A simulated iCub learns to put a ball in a box"
    with gallery.picture(folder / "ball_in_box.png", title, 6.8) as figure:
        panels = figure.subplots(2, len(skills), sharex="row", sharey="row", height_ratios=(5, 4))
        for (scene, front), skill in zip(panels.T, skills, strict=True):
            draw(scene, draw_icub(scene, takes[skill.count - 1].positions[0]), skill, takes, starts)
            scene.set_title(f"{skill.count} takes: {1000 * skill.region().volume:.2f} litres")
            front.plot(*skill.region().cells[:, 1:].T, **REGION)
            draw(front, lambda points: points[:, 1:], skill, takes, starts)
            front.set(aspect="equal", xlabel="y, m")
        front.invert_xaxis()
        panels[1, 0].set_ylabel("z, m")
        marks = {
            "take": Line2D([], [], **TAKE),
            "reproduction from a start in the region": Line2D([], [], **RUN),
            "region, seen from the front": Line2D([], [], **REGION),
        }
        figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=len(marks))


def main(arguments=None):
    folder = gallery.parser(__doc__).parse_args(arguments).folder
    skills, takes = teach()
    starts = np.random.default_rng(0).uniform(*WORKSPACE, (TRIALS, 3))
    columns = [measure(skill, starts, takes[skill.count - 1]) for skill in skills]
    table = {name: [column[name] for column in columns] for name in columns[0]}
    gallery.print_table("A ball in a box, on a simulated iCub", table)
    figure_1(folder, skills, takes, starts)
    return table


if __name__ == "__main__":
    main()
