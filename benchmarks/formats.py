"""How fast recordings are read, beside pandas and a bare rosbags loop. The data is simulated."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

import handhold as hh
from benchmarks.measures import Figure, cpu_time, show

JOINT_STATE = "sensor_msgs/msg/JointState"
STORAGE = {"db3": rosbag2.StoragePlugin.SQLITE3, "mcap": rosbag2.StoragePlugin.MCAP}


def wander(rows, joints):
    return np.cumsum(np.random.default_rng(0).normal(0, 0.002, (rows, joints)), axis=0)


def write_table(path, rows, digits):
    """A clock and 25 joints at 1 kHz."""
    table = np.column_stack([np.arange(rows) / 1000, wander(rows, 25)])
    header = ",".join(["time", *(f"joint{number}" for number in range(25))])
    np.savetxt(path, table, f"%.{digits}g", ",", header=header, comments="")
    return path


def write_bag(path, kind, rows):
    """JointState messages of 7 joints at 1 kHz."""
    ros1 = kind == "bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types, names = store.types, [f"joint{number}" for number in range(7)]
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    bag = (
        rosbag1.Writer(path)
        if ros1
        else rosbag2.Writer(path, version=8, storage_plugin=STORAGE[kind])
    )
    with bag:
        connection = bag.add_connection("/joint_states", JOINT_STATE, typestore=store)
        for row, position in enumerate(wander(rows, 7)):
            now = 1_700_000_000 * 10**9 + row * 10**6
            stamp = types["builtin_interfaces/msg/Time"](*divmod(now, 10**9))
            header = types["std_msgs/msg/Header"](*([row] if ros1 else []), stamp, "")
            message = types[JOINT_STATE](header, names, position, np.zeros(7), np.zeros(7))
            bag.write(connection, now, serialize(message, JOINT_STATE))
    return path


def bare_loop(path):
    """The least that a user would write: decode each message, and keep its time and positions."""
    with AnyReader([path]) as bag:
        times, rows = [], []
        for connection, arrival, data in bag.messages():
            times.append(arrival)
            rows.append(bag.deserialize(data, connection.msgtype).position)
    return np.array(times), np.array(rows)


def reading_time(path, read=hh.read):
    return cpu_time(lambda: read(path), repeats=5)


def run():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for digits in (17, 7):
            path = write_table(folder / "large.csv", 100_000, digits)
            ours, theirs = reading_time(path), reading_time(path, pd.read_csv)
            name = f"Table of 100,000 × 26, {digits} digits: time over pandas"
            yield Figure(name, ours / theirs, "×", at_most=1, note=f"{ours * 1e3:.0f} ms")
        small = reading_time(write_table(folder / "small.csv", 10_000, 7))
        yield Figure("Table: time for 100,000 rows over 10,000", ours / small, "×", at_most=12)
        huge = reading_time(write_table(folder / "huge.csv", 1_000_000, 7))
        yield Figure("Table: time for 1,000,000 rows over 100,000", huge / ours, "×", at_most=12)
        for kind in ("bag", "db3", "mcap"):
            suffix = ".bag" if kind == "bag" else ""
            path = write_bag(folder / f"large_{kind}{suffix}", kind, 30_000)
            ours, theirs = reading_time(path), reading_time(path, bare_loop)
            name = f"Bag ({kind}) of 30,000 messages: time over a bare rosbags loop"
            yield Figure(name, ours / theirs, "×", at_most=1.2, note=f"{ours * 1e3:.0f} ms")
            small = reading_time(write_bag(folder / f"small_{kind}{suffix}", kind, 3_000))
            yield Figure(
                f"Bag ({kind}): time for ten times the rows", ours / small, "×", at_most=12
            )


if __name__ == "__main__":
    show(run())
