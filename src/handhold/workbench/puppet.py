"""A simulated robot on the stage, with a knob on each point that it can be dragged by."""

from collections.abc import Callable, Iterable
from functools import partial

import mujoco
import numpy as np

from handhold.numerics import Array
from handhold.numerics.sampling import smoothstep
from handhold.robot.guiding import Guide
from handhold.robot.model import Robot
from handhold.workbench.scene import TICK, Script, ticks
from handhold.workbench.stage import Color, Drag, Stage

KNOB = (0.05, 0.08)  # Of the robot's size: the least and the greatest radius of a knob.
SETTLING = 1.5  # s at most, in which a limb catches up with the pointer that has let go of it.
CREEP = 0.025  # Sizes a second: a limb that is slower than this has caught up.
GLIDE = 0.6  # s to move to another posture.
UNSEEN = 1e-3  # rad or m: a change of posture that needs no glide.


class Puppet:
    """`guide`, drawn. `dragged(handle, drag)` hears of each drag on one of `handles`."""

    def __init__(
        self,
        stage: Stage,
        robot: Robot,
        handles: Iterable[str],
        dragged: Callable[[str, Drag], None],
        color: Color,
    ) -> None:
        self.robot, self.guide = robot, Guide(robot)
        self.size = float(np.linalg.norm(np.ptp(robot.bounds, axis=0)))
        self._scratch = robot.data()
        self._shown = np.full((robot.model.nbody, 7), np.nan)
        stage.floor(robot.bounds[0] * (0, 0, 1), 1.5 * self.size)
        self._meshes = [
            stage.scene.add_mesh_simple(
                stage.path(f"robot/{index}"),
                shape.vertices,
                shape.faces,
                color=np.array(shape.color),
            )
            for index, shape in enumerate(robot.shapes)
        ]
        self._knobs = {
            handle: stage.ball(f"knobs/{index}", self._knob_radius(handle), color, opacity=0.4)
            for index, handle in enumerate(handles)
        }
        for handle, knob in self._knobs.items():
            stage.on_drag(knob, partial(dragged, handle))

    def show(self, knobs: bool) -> None:
        """Move the links that have moved since last time, and show or hide the knobs."""
        poses = np.hstack(self.guide.poses())
        moved = (poses != self._shown).any(axis=1)
        self._shown = poses
        for shape, mesh in zip(self.robot.shapes, self._meshes, strict=True):
            if moved[shape.link]:
                mesh.position, mesh.wxyz = poses[shape.link, :3], poses[shape.link, 3:]
        for handle, knob in self._knobs.items():
            knob.visible = knobs
            if moved[self.robot.handles[handle].body]:
                knob.position = self.guide.locate(handle)

    def let_go(self, handle: str, target: Array) -> None:
        """Let the held limb come as near to `target` as it readily does, and release it."""
        gap = np.inf
        for _ in ticks(SETTLING):
            self.guide.advance(TICK)
            before, gap = gap, float(np.linalg.norm(self.guide.locate(handle) - target))
            if before - gap < CREEP * self.size * TICK:
                break
        self.guide.release()

    def glide(self, posture: Array) -> Script:
        """Move smoothly to `posture`."""
        start = self.guide.posture
        if np.abs(posture - start).max() > UNSEEN:
            for share in smoothstep(np.array(ticks(GLIDE))):
                self.guide.place(start + share * (posture - start))
                yield
        self.guide.place(posture)

    def trace(self, handle: str, postures: Array) -> Array:
        """(n, 3) where a handle is in each of (n, d) postures."""
        point, data = self.robot.handles[handle], self._scratch
        path = np.empty((len(postures), 3))
        for row, joints in enumerate(self.robot.all_joints(postures)):
            data.qpos = joints
            mujoco.mj_kinematics(self.robot.model, data)
            path[row] = point.position(data)
        return path

    def _knob_radius(self, handle: str) -> float:
        """Large enough to stand out of the nearer parts of its link."""
        point, (least, most) = self.robot.handles[handle], self.size * np.array(KNOB)
        own = [shape.vertices for shape in self.robot.shapes if shape.link == point.body]
        distances = np.linalg.norm(np.vstack([*own, point.offset]) - point.offset, axis=1)
        return float(np.clip(1.3 * np.quantile(distances, 0.1), least, most))
