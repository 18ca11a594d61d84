"""Whether the job gets done in scenes that were not taught, by two outside simulators' own checks.

They need an older MuJoCo, so they get an environment of their own. robosuite asks for numpy 1 but
runs on 2, which is why there are two installs:

uv venv .venv/simulators
uv pip install -p .venv/simulators metaworld==3.1.2 robosuite==1.5.2 mujoco==3.3.0 h5py
uv pip install -p .venv/simulators --editable .
HANDHOLD_SIMULATORS_PYTHON=.venv/simulators/bin/python python -m benchmarks success
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import mean

from benchmarks.measures import Figure, show

SEED = 83  # Handhold was developed on other seeds.
# The options of each trial, and the share of scenes in percent that a task should solve.
METAWORLD = {
    "five takes": ((), 98),
    "five sloppy takes": (("--sloppy",), 95),
    "one take": (("--takes", "1"), 70),
}


def results(python, trial, *options):
    """What a trial prints in the simulators' environment: one JSON object for each set of takes."""
    command = [python, "-m", f"benchmarks.trials.{trial}", "--seed", str(SEED), *options]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]


def figure(name, rows, target=None):
    shares = {key: 100 * mean(row["solved"][key] for row in rows) for key in rows[0]["solved"]}
    ours = shares.pop("task")
    note = ", ".join(f"{baseline} {share:.1f}" for baseline, share in shares.items())
    return Figure(name, ours, "%", at_least=target, note=note)


def run():
    if not (python := os.environ.get("HANDHOLD_SIMULATORS_PYTHON")):
        print(f"The simulators are left out.\n{__doc__}", file=sys.stderr)
        return
    for name, (options, target) in METAWORLD.items():
        rows = results(python, "metaworld", *options)
        yield figure(f"Meta-World, {name}", rows, target)
        yield figure("  the 25 tasks that Handhold was developed on", rows[::2])
        yield figure("  the other 25", rows[1::2])
    if data := os.environ.get("HANDHOLD_DATA"):
        rows = results(python, "nut", str(Path(data, "jobs", "nut")))
        yield figure("robosuite's round nut, five takes by a person", rows, 95)


if __name__ == "__main__":
    show(run())
