"""What ROS messages mean, whether they come in a bag, a table or YAML."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from handhold.channels import Channels
from handhold.checks import check_size
from handhold.errors import HandholdError, listing, located
from handhold.formats.clocks import Clock, seconds
from handhold.formats.recording import Recording
from handhold.formats.request import Request, matches, option
from handhold.formats.roles import is_command, is_gripper, words
from handhold.numerics import Array
from handhold.trajectory import Trajectory

POSE = Channels.of(["x", "y", "z", "qx", "qy", "qz", "qw"], ["m"] * 3 + ["none"] * 4)
SAME_SPAN = 0.005  # Header stamps and arrivals that span the same time within this are one clock.

_SLIDING = re.compile(
    r"\b(prismatic|slider?|linear|rail|torso lift)\b|^[xyz]$|\b(panda|fr|fer)\b.* finger joint \d$"
)


def joint_channels(names: Iterable[str]) -> Channels:
    """ROS joints are in radians, or in metres where they slide; no message says which do.

    Both are SI, so the label changes no value on its way to a robot.
    """
    units = {name: "m" if _SLIDING.search(words(name)) else "rad" for name in names}
    units |= {name: "none" for name in POSE.names[3:] if "qw" in units and name in units}
    return Channels.of(units, units)


def choose_topics(topics: Sequence[str]) -> list[str]:
    """Among topics of one kind, the robot's: /joint_states, or one arm with its grippers."""
    if "/joint_states" in topics:
        return ["/joint_states"]
    measured = [topic for topic in topics if not is_command(topic)] or list(topics)
    arms = [topic for topic in measured if not is_gripper(topic)] or measured
    if len(arms) > 1:
        raise HandholdError(
            f"Several topics could be the take: {listing(arms)}. Choose with {option('topic')}."
        )
    return measured


def named_topics(topics: Sequence[str], wanted: str) -> list[str]:
    """The topics that a caller named, with commas between them. The first slash is optional."""
    rooted = ["/" + topic.lstrip("/") for topic in topics]
    patterns = ["/" + pattern.strip().lstrip("/") for pattern in wanted.split(",")]
    found = [index for pattern in patterns for index in matches(pattern, rooted, "topic")]
    return [topics[index] for index in dict.fromkeys(found)]


def message_time(arrivals: Array, stamps: Array, request: Request) -> Array:
    """Seconds, from each message's arrival and header stamp in nanoseconds.

    Stamps are free of the network's jitter, so they are used where they agree with the arrivals.
    Many drivers leave them at 0, and a simulator's run at another pace.
    """
    clocks = {
        "receive": Clock("receive", arrivals, "ns"),
        "header": Clock("header", stamps, "ns"),
    }
    order = list(clocks)
    if request.time is not None:
        order = [order[matches(request.time, order, "clock")[0]]]
    elif len(stamps) > 1 and stamps[0] > 0 and (np.diff(stamps) > 0).all():
        stamped, arrived = np.ptp(stamps), np.ptp(arrivals)
        if abs(stamped - arrived) <= SAME_SPAN * arrived:
            order.reverse()
        elif arrived and not 0.9 < stamped / arrived < 1.1:
            request.notify(
                f"Messages arrived over {arrived / 1e9:.4g} s, which is used, but their stamps "
                f"span {stamped / 1e9:.4g} s. For those, give 'header' as {option('time')}."
            )
    return seconds([clocks[name] for name in order], len(arrivals), request)


def message_takes(recordings: Sequence[Recording], request: Request) -> list[Trajectory]:
    """A take of each recording. Where a file has several, each is known by its message's number."""
    takes = []
    for number, recording in enumerate(recordings):
        source = f"{request.source}, message {number}" if len(recordings) > 1 else request.source
        with located(source):
            takes.append(recording.chosen_take(request.at(source)))
    return takes


class JointRows:
    """Gathers messages, each with its own joints in its own order, into one table."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, ...], tuple[array[int], array[float]]] = {}

    def group(self, names: tuple[str, ...]) -> "tuple[array[int], array[float]]":
        """Where to append the row numbers and positions of messages that have these names."""
        if names not in self._groups:
            check_size(0, len(names))
            self._groups[names] = (array("q"), array("d"))
        return self._groups[names]

    def recording(self, time: Array, place: Callable[[int], str]) -> Recording:
        """The table, with NaN where a message lacks a joint."""
        names = dict.fromkeys(name for group in self._groups for name in group)
        if not names:
            raise HandholdError(
                f"No message has joint positions. Choose another topic with {option('topic')}."
            )
        check_size(len(time), len(names))
        channels = joint_channels(names)
        values = np.full((len(time), len(names)), np.nan)
        for group, (rows, positions) in self._groups.items():
            columns = [channels.index(name) for name in Channels.of(group, rotations=()).names]
            values[np.asarray(rows)[:, None], columns] = np.reshape(positions, (-1, len(group)))
        return Recording(time, values, channels, place, sparse=True, conventional_units=True)
