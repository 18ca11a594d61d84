"""What a whole process costs, from its start to its exit."""

import os
import subprocess
import sys
from typing import NamedTuple

ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}
# Containers often turn Python's bytecode cache off, and every import then takes far longer.
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}

# A child's peak memory starts at that of its parent, so a bare interpreter stands between.
_METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 1 if sys.platform == "darwin" else 1024
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float  # Of CPU time, with that of its own children.
    megabytes: float  # The most that was resident at once.
    notices: str  # Its standard error.

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def process_cost(command, folder=None, **environment):
    """Run a command once in `folder`, on one thread. It must succeed."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *command],
        cwd=folder,
        env=os.environ | ONE_THREAD | WITH_BYTECODE | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()), done.stderr)
