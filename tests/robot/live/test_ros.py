"""`handhold record` and `play --ros` against real rclpy, in a network with nothing but loopback."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

import numpy as np
import pytest

import handhold as hh
from handhold.cli import run

PATIENCE = 120  # s, for a busy machine.
# Margins for a busy machine, where any process may be kept waiting. The defaults are tested on a
# simulated clock in test_watching.py.
LENIENT = ["--stale-after", "20", "--max-error", "3"]


class Network:
    """The simulated arm's node in a namespace of its own, and commands that are run beside it."""

    def __init__(self, python, folder):
        self.python, self.commands = python, []
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "ROS_LOG_DIR": str(folder),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # Shared memory would cross namespaces.
        }
        is_root = os.geteuid() == 0
        self.join_user = [] if is_root else ["--user", "--preserve-credentials"]
        isolated = [
            "unshare",
            "-n" if is_root else "-rn",
            "sh",
            "-ec",
            'ip link set lo up; exec "$@"',
        ]
        self.peer = self.spawn(
            [*isolated, "sh", python, Path(__file__).with_name("peer.py")], PIPE, None
        )
        self.order("count")  # Once it answers, its namespace exists.

    def spawn(self, command, stdin, stderr):
        return subprocess.Popen(
            command, stdin=stdin, stdout=PIPE, stderr=stderr, env=self.environment, text=True
        )

    def order(self, order, **arguments):
        print(json.dumps([order, arguments]), file=self.peer.stdin, flush=True)
        return json.loads(self.peer.stdout.readline())

    def start(self, *arguments, stdin=DEVNULL):
        inside = ["nsenter", "--target", str(self.peer.pid), "--net", *self.join_user]
        command = [*inside, self.python, "-m", "handhold.cli", *map(str, arguments)]
        self.commands.append(self.spawn(command, stdin, STDOUT))
        return self.commands[-1]

    def close(self):
        for process in (*self.commands, self.peer):
            process.kill()
            process.wait()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def read_until(process, words):
    text = ""
    while words not in text:
        character = process.stdout.read(1)
        assert character, text
        text += character
    return text


def finish(process):
    text = process.stdout.read()
    assert "Traceback" not in text, text
    return process.wait(PATIENCE), text


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    if "HANDHOLD_ROS_PYTHON" not in os.environ:
        pytest.skip("Set HANDHOLD_ROS_PYTHON to what .ci/ros prints.")
    network = Network(os.environ["HANDHOLD_ROS_PYTHON"], tmp_path_factory.mktemp("ros"))
    yield network
    network.close()


@pytest.fixture(scope="module")
def takes(network, tmp_path_factory):
    """Three recordings, ended by Enter, Ctrl-C and SIGTERM."""
    folder = tmp_path_factory.mktemp("takes")
    for height, ending in ((0.09, None), (0.1, signal.SIGINT), (0.11, signal.SIGTERM)):
        network.order("reset")
        recorder = network.start(
            "record", "-o", folder / f"{height}.csv", stdin=DEVNULL if ending else PIPE
        )
        read_until(recorder, "Press Enter")
        time.sleep(0.2)
        time.sleep(network.order("demonstrate", height=height) + 0.3)
        recorder.send_signal(ending) if ending else print(file=recorder.stdin, flush=True)
        status, text = finish(recorder)
        assert status == 0, text
        assert network.order("count") == 0
    return folder


@pytest.fixture(scope="module")
def skill(takes):
    path = takes.parent / "lift.skill"
    assert run(["learn", str(takes), "-o", str(path), "--keep-all"]) == 0
    return path


def play_on_terminal(network, skill, answer):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"yes\n")  # Typed too early, so it must not count.
    player = network.start("play", skill, "--robot", "arm", "--ros", *LENIENT, stdin=terminal)
    shown = read_until(player, "[yes/no]")
    assert network.order("count") == 0
    os.write(keyboard, answer)
    status, text = finish(player)
    os.close(keyboard), os.close(terminal)
    return status, shown + text


def test_recorded_takes_show_what_the_teacher_did(takes, arm):
    for take, height in zip(hh.read(takes), (0.09, 0.1, 0.11), strict=True):
        first, last = take.select(arm.names).positions[[0, -1]]
        assert set(take.units) == {"rad"}
        moved = arm.locate("hand", last) - arm.locate("hand", first)
        np.testing.assert_allclose(moved, (0, 0.3, height), atol=0.01)


def test_a_confirmed_skill_is_approached_slowly_and_played(network, skill, arm):
    network.order("reset", joint7=0.15)
    status, text = play_on_terminal(network, skill, b"yes\n")
    assert status == 0, text
    assert all(words in text for words in ("joint7", "/arm/joint_trajectory", "Tracking error"))

    report = network.order("report")
    [sent] = report["received"]
    log = np.array(report["log"])
    learned = hh.load(skill).trajectory().select(arm.names)
    assert sent["accepted"]
    assert np.abs(np.diff(log[:, 7])).max() > 0
    assert (np.abs(np.diff(log[:, 7])) <= 0.26 * np.diff(log[:, 0])).all()
    np.testing.assert_allclose(log[-1, 1:], learned.positions[-1], atol=0.005)


def test_a_refused_plan_sends_nothing(network, skill):
    network.order("reset")
    status, text = play_on_terminal(network, skill, b"no\n")
    assert (status, network.order("count")) == (1, 0)
    assert "nothing was sent" in text


@pytest.mark.parametrize(
    ("cause", "options", "words"),
    [
        (signal.SIGINT, [], "Ctrl-C"),
        (signal.SIGTERM, [], "SIGTERM"),
        ("mute", ["--stale-after", "2"], "is stale"),
        ("jam", ["--max-error", "0.2"], "joint1 has a tracking error"),
    ],
)
def test_a_hold_stops_the_arm_short_of_the_end(network, skill, cause, options, words):
    """The skill is slowed, so that however late the hold comes, the arm has far to go."""
    network.order("reset")
    far_and_slow = ["--goal", "joint1=2.8", "--max-velocity", "0.25"]
    player = network.start("play", skill, "--ros", "--yes", *far_and_slow, *LENIENT, *options)
    read_until(player, "Moving")
    until(lambda: network.order("posture")[0] > 0.03)
    if cause == "mute":
        network.order("mute", muted=True)
    elif cause == "jam":
        network.order("jam")
    else:
        player.send_signal(cause)
    until(lambda: network.order("count") == 2)
    network.order("mute", muted=False)
    player.send_signal(signal.SIGINT)  # An impatient second Ctrl-C changes nothing.
    status, text = finish(player)

    report = network.order("report")
    _, hold = report["received"]
    log = np.array(report["log"])
    after = log[log[:, 0] >= hold["at"], 1:]
    assert status == 1
    assert words in text and "A hold was commanded" in text
    assert hold["accepted"] and hold["points"] == 1
    assert np.ptp(after, axis=0).max() < 0.3
    assert np.ptp(after[-5:], axis=0).max() < 0.005
    assert after[-1, 0] < 2
