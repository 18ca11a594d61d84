"""Measure accuracy, time and memory beside other libraries: python -m benchmarks [PART ...]

Set HANDHOLD_DATA to the folder that holds recordings/ to add the figures on real takes.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.processes import ONE_THREAD

FOLDER = Path(__file__).parent
LIBRARIES = "numpy", "numba", "scikit-learn", "gmr", "dtaidistance", "movement_primitives"


def parts():
    """The modules here that measure something."""
    return sorted(path.stem for path in FOLDER.glob("*.py") if b"\ndef run(" in path.read_bytes())


def measure(part):
    """Print a part's figures, from a process that no other part has warmed up or filled.

    Returns the lines that missed their target, and whether the part ran to its end.
    """
    print(f"\n{part}\n{'-' * len(part)}", flush=True)
    start, missed = time.monotonic(), []
    with subprocess.Popen(
        [sys.executable, "-X", "utf8", "-m", f"benchmarks.{part}"],
        cwd=FOLDER.parent,
        env=os.environ | ONE_THREAD,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            missed += [line] * (" MISSED" in line)
    print(f"({part} took {time.monotonic() - start:.0f} s)")
    return missed, process.returncode == 0


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("part", nargs="*", help=f"any of {', '.join(parts())}; all by default")
    chosen = parser.parse_args(arguments).part or parts()
    if unknown := [part for part in chosen if part not in parts()]:
        parser.error(f"no part is named {unknown[0]!r}; choose from {', '.join(parts())}")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES))
    print("Times are CPU time on one thread, warm, unless a line says otherwise.")
    results = {part: measure(part) for part in chosen}
    missed = [line for lines, _ in results.values() for line in lines]
    print(f"\nTargets missed: {len(missed)}\n{''.join(missed)}", end="")
    if failed := [part for part, (_, finished) in results.items() if not finished]:
        sys.exit(f"Stopped by an error, shown above: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
