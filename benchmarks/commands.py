"""Time and peak memory of every command as a whole process, and what a first run adds.

`record`, `play --ros` and `workbench` last as long as their user likes, and are left out.
"""

import os
import shlex
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.measures import Figure, show
from benchmarks.processes import WITH_BYTECODE, process_cost
from benchmarks.workloads import workloads

HANDHOLD = str(Path(sysconfig.get_path("scripts"), "handhold"))
LEARN = "learn tasks/gesture -o out.skill"
LEARN_DYNAMICS = "learn tasks/reach --dynamics -o out.skill"
SCENE = "--at cube=0.5,-0.1,0.02 --at bin=0.45,0.15,0"
# The work of these grows with the number of takes. That of the others does not.
ON_MANY_TAKES = [
    LEARN,
    LEARN_DYNAMICS,
    "learn --each tasks -o skills",
    "review motion.skill tasks/gesture",
    "show dynamics.skill -o out.html",
    "suggest dynamics.skill",
]
# These came after the first release.
LATER = [
    "learn pick --task --robot arm -o out.skill",
    "learn wipe -o out.skill",
    "export wipe.skill -o out.csv --cycles 20 --max-jerk 50",
    f"export pick.skill -o out.csv {SCENE}",
    f"play pick.skill {SCENE}",
    "suggest pick.skill",
    "forget pick.skill 'take 1' -o out.skill",
    f"correct pick.skill {SCENE} --via grasp=z=0.015 -o out.skill",
    "show pick.skill -o out.html",
    "split long.csv -o {new}",
    "dataset tasks/gesture -o {new} --instruction Wave",
]
COMMANDS = [
    *ON_MANY_TAKES,
    "teach motion.skill take.csv --keep",
    "teach dynamics.skill reach.csv --keep",
    "export motion.skill -o out.csv",
    "export dynamics.skill -o out.csv --start 0.3,0.2,0.4",
    "export wave.skill -o out.yaml --robot nao",
    "show motion.skill",
    "show motion.skill -o out.html",
    "fuse motion.skill other.skill --joints joint1 -o out.skill",
    "chain motion.skill other.skill -o out.skill",
    "recognize take.csv motion.skill other.skill",
    "convert take.csv -o out.npz",
    "play wave.skill --robot nao",
    *LATER,
]
BATCH_SCRIPT = """
import pathlib, pickle, types, numpy as np
from benchmarks.peers import Batch
files = sorted(pathlib.Path("tasks/gesture").iterdir())
tables = [np.loadtxt(file, delimiter=",", skiprows=1) for file in files]
batch = Batch([types.SimpleNamespace(time=table[:, 0], positions=table[:, 1:]) for table in tables])
pathlib.Path("batch.pickle").write_bytes(pickle.dumps((batch.pca, batch.gmm)))
"""


def arguments(line):
    """The commands run again and again, over their own outputs or into a new folder."""
    if "{new}" in line:
        return shlex.split(line.format(new=uuid4()))
    return shlex.split(line) + ["--force"] * (" -o " in line)


def handhold(line, folder, **environment):
    return process_cost([HANDHOLD, *arguments(line)], folder, **environment)


def python(script, folder):
    root = str(Path(__file__).parents[1])
    return process_cost([sys.executable, "-c", script], folder, PYTHONPATH=root)


def medians(line, script, folder, repeats):
    """The warm costs of a command and of a Python script, run in turns."""
    pairs = [(handhold(line, folder), python(script, folder)) for _ in range(1 + repeats)]
    return [sorted(costs)[repeats // 2] for costs in zip(*pairs[1:], strict=True)]


def beside_peers(folder):
    ours, theirs = medians("--help", "import numpy", folder, repeats=9)
    ratio, note = ours.seconds / theirs.seconds, f"{ours} against {theirs}"
    yield Figure("handhold --help / a bare import of numpy", ratio, "×", at_most=2, note=note)
    ours, theirs = medians(LEARN, BATCH_SCRIPT, folder, repeats=3)
    ratio, note = theirs.seconds / ours.seconds, f"{ours} against {theirs}"
    yield Figure("ten files: batch script / handhold learn", ratio, "×", at_least=2, note=note)


def first_runs(folder):
    """Each with no compiled kernels and no bytecode, as after an install, and then again."""
    for line in (LEARN, LEARN_DYNAMICS):
        with TemporaryDirectory() as cache:
            caches = {"NUMBA_CACHE_DIR": cache, "PYTHONPYCACHEPREFIX": cache}
            cold, warm = (handhold(line, folder, **caches) for _ in range(2))
        name, note = f"first {line.partition(' -o')[0]}", f"{cold}, then {warm}"
        yield Figure(f"{name}: extra time", cold.seconds - warm.seconds, "s", 15, note=note)
        said = [cost.notices.count("Compiling") for cost in (cold, warm)]
        yield Figure(f"{name}: says so once, and not again", said == [1, 0], at_least=1)


def first_demo():
    """On the wall clock and with no compiled kernels, as a newcomer waits for it."""
    with TemporaryDirectory() as folder:
        start, settings = time.monotonic(), {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        with subprocess.Popen(
            [HANDHOLD, "demo"],
            cwd=folder,
            env=os.environ | WITH_BYTECODE | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as demo:
            results = [time.monotonic() - start for line in demo.stdout if b"Wrote" in line]
    note = f"the last after {results[-1]:.0f} s"
    yield Figure("first demo: its first result", results[0], "s", at_most=10, note=note)


def costs(loads):
    """A line for each command: its time at the usual size, then its memory and the larger sizes."""
    for line in COMMANDS:
        usual = min(handhold(line, loads["usual"].folder) for _ in range(2))  # One may compile.
        sizes = ["10× the rows", *["10× the takes"] * (line in ON_MANY_TAKES)]
        larger = (f"{size}: {handhold(line, loads[size].folder)}" for size in sizes)
        note = " | ".join([f"{usual.megabytes:.0f} MB", *larger])
        yield Figure(line, usual.seconds, "s", note=note)


def run():
    with TemporaryDirectory() as scratch:
        loads = workloads(Path(scratch))
        yield from beside_peers(loads["usual"].folder)
        yield from costs(loads)
        yield from first_runs(loads["usual"].folder)
    yield from first_demo()


if __name__ == "__main__":
    show(run())
