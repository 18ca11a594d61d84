"""Recordings in, trajectories out: one module a file format."""

from pathlib import Path
from typing import Any

import numpy as np

from handhold.formats.atomic import replacing
from handhold.trajectory import Trajectory


def read(source: Any, **options: Any) -> list[Trajectory]:
    """The takes in a file, a folder, or a list of them."""
    if isinstance(source, list | tuple):
        return [take for item in source for take in read(item, **options)]
    path = Path(source)
    if path.is_dir():
        return read(sorted(path.glob("*.csv")), **options)
    header = [cell.rstrip("]").split(" [") for cell in path.read_text().split("\n")[0].split(",")]
    table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    names = [cell[0] for cell in header[1:]]
    units = options.get("units") or {cell[0]: cell[1] for cell in header[1:] if cell[1:]}
    return [Trajectory(table[:, 0], table[:, 1:], names, units=units, source=str(path))]


def write(trajectory: Trajectory, path: Any) -> None:
    """Write a trajectory as CSV."""
    pairs = zip(trajectory.names, trajectory.units, strict=True)
    header = ",".join(["time", *(f"{name} [{unit}]" if unit else name for name, unit in pairs)])
    table = np.column_stack([trajectory.time, trajectory.positions])
    with replacing(path) as draft:
        np.savetxt(draft, table, "%.17g", ",", header=header, comments="")
