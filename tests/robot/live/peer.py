"""A ROS 2 node that drives the simulated arm as a robot's driver and trajectory controller would.

It takes orders as lines of JSON on standard input, and answers each with a line.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from handhold.robot import load_robot
from handhold.robot.description import TIME_STEP
from handhold.robot.guiding import Guide
from handhold.robot.physics import Servos


class Arm:
    def __init__(self):
        self.robot = load_robot("arm")
        self.reset()

    def reset(self, **posture):
        self.servos = Servos(self.robot, self.robot.posture(posture))
        self.clock = time.monotonic()
        self.received, self.log = [], []
        self.muted = False
        self.follow([0, 1], [self.servos.posture] * 2, np.zeros((2, 7)))

    def follow(self, times, positions, velocities):
        self.began, self.path = self.clock, CubicHermiteSpline(times, positions, velocities)

    def demonstrate(self, height):
        """A teacher leads the hand up and to the left. Answers how long that will take."""
        guide = Guide(self.robot, self.servos.posture)
        share = (1 - np.cos(np.linspace(0, np.pi, 40)))[:, None] / 2
        take = guide.demonstrate({"hand": guide.locate("hand") + share * (0, 0.3, height)}, 1.5)
        self.follow(take.time, take.positions, take.velocities)
        return take.duration

    def mute(self, muted):
        self.muted = muted

    def jam(self):
        """The first joint meets something that its motor cannot move."""
        self.servos.model.dof_armature[0] = 1e9
        self.servos.data.qvel[0] = 0

    def report(self):
        return {"received": self.received, "log": self.log}

    def count(self):
        return len(self.received)

    def posture(self):
        return self.servos.posture.tolist()

    def receive(self, message):
        """What joint_trajectory_controller rejects is not followed."""
        points, names = message.points, list(message.joint_names)
        times = [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in points]
        accepted = (
            sorted(names) == sorted(self.robot.names)
            and bool((np.diff([0, *times]) > 0).all())
            and all(len(p.positions) == len(p.velocities) == len(names) for p in points)
            and not any(points[-1].velocities)
            and message.header.stamp.sec == 0
        )
        self.received.append({"at": self.clock, "points": len(points), "accepted": accepted})
        if accepted:
            order = [names.index(name) for name in self.robot.names]
            positions = [self.servos.posture, *(np.array(p.positions)[order] for p in points)]
            velocities = [self.servos.data.qvel, *(np.array(p.velocities)[order] for p in points)]
            self.follow([0, *times], positions, velocities)

    def catch_up(self):
        steps = int((time.monotonic() - self.clock) / TIME_STEP)
        times = self.clock - self.began + TIME_STEP * np.arange(steps)
        playing = np.minimum(times, self.path.x[-1])
        rates = [self.path(playing, order) * (times == playing)[:, None] for order in (1, 2)]
        self.servos.follow(self.path(playing), *rates)
        self.clock += steps * TIME_STEP
        self.log.append([self.clock, *self.posture()])


def read_orders(orders):
    for line in sys.stdin:
        orders.put(json.loads(line))
    os._exit(0)


def main():
    interfaces = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    assert [each["ifname"] for each in interfaces if each] == ["lo"], "The network is not isolated."

    import rclpy
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory

    arm, orders = Arm(), queue.Queue()
    rclpy.init()
    node = rclpy.create_node("arm")
    states = node.create_publisher(JointState, "/joint_states", 10)
    node.create_subscription(JointTrajectory, "/arm/joint_trajectory", arm.receive, 10)

    def tick():
        arm.catch_up()
        if not orders.empty():
            order, arguments = orders.get()
            print(json.dumps(getattr(arm, order)(**arguments)), flush=True)
        if not arm.muted:  # In an order of its own, as drivers do.
            state = JointState(name=arm.robot.names[::-1], position=arm.posture()[::-1])
            state.header.stamp = node.get_clock().now().to_msg()
            states.publish(state)

    node.create_timer(0.02, tick)
    threading.Thread(target=read_orders, args=[orders], daemon=True).start()
    rclpy.spin(node)


if __name__ == "__main__":
    main()
