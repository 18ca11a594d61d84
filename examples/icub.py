"""A simulated person who guides a simulated iCub's left hand. It faces −x, and its left is −y."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import BPoly

import handhold as hh
from handhold.numerics.sampling import smoothstep
from handhold.robot import load_robot
from handhold.robot.film import Studio
from handhold.robot.guiding import Guide

HAND = "l_hand"
RATE = 50.0  # Hz
SETTLING = 0.5  # s in which the hand catches up with the pull.
WANDER, MISS = 0.008, 0.001  # m: a usual teacher's deviation on the way, and at the goal.
UPPER_BODY = np.array([[0.0, 0.19, -0.01], [-0.27, -0.35, 0.48]])  # m: two corners of the view.


@cache
def icub():
    return load_robot("icub")


@cache
def _guide():
    return Guide(icub())


def guided_to(start):
    """The robot, led from its home posture until its hand rests at `start`."""
    guide = _guide()
    guide.place()
    guide.pull(HAND, start)
    guide.advance(2 * SETTLING)
    return guide


@dataclass(frozen=True)
class Teacher:
    """Leads the hand along a Bézier curve. `plan(start)` gives its points, from start to goal."""

    plan: Callable
    sloppiness: float = 1.0

    def take(self, start, seed):
        """The hand's x, y and z in metres, as the robot's joints and weightless arm let it move."""
        rng = np.random.default_rng(seed)
        points = np.array(self.plan(start))
        points[1:-1] += self.sloppiness * rng.normal(0, WANDER, points[1:-1].shape)
        points[-1] += self.sloppiness * rng.normal(0, MISS, 3)
        length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        duration = (1 + 4 * length) * np.exp(0.08 * self.sloppiness * rng.normal())
        time = np.arange(0, duration + SETTLING, 1 / RATE)

        guide, positions = guided_to(start), []
        for target in BPoly(points[:, None], [0, 1])(smoothstep(time / duration)):
            positions.append(guide.locate(HAND))
            guide.pull(HAND, target)
            guide.advance(1 / RATE)
        return hh.Trajectory(time, positions, ["x", "y", "z"], units="m")


def draw_icub(axes, hand):
    """The robot's upper body with its hand at a point. Returns what puts (n, 3) points on it."""
    posture = guided_to(hand).posture
    studio = Studio(icub(), posture[None])
    axes.imshow(studio.picture(posture), interpolation="lanczos")
    corners = studio.project(UPPER_BODY)
    axes.set(xlim=np.sort(corners[:, 0]), ylim=np.sort(corners[:, 1])[::-1])
    axes.axis("off")
    return studio.project
