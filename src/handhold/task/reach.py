"""From a path of the tool to a limb's joints."""

from collections.abc import Iterable, Sequence

import numpy as np

from handhold.errors import HandholdError, LimitError, listing
from handhold.numerics import Array, Indices
from handhold.robot.kinematics import REACHED, solve
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.way import Way
from handhold.values.obstacles import Obstacle

UNDER_WAY = 0.03  # Of the size: the miss that is allowed between keyframes, as at a joint's stop.


def joint_path(
    way: Way,
    tool_paths: Iterable[tuple[Array, Array, Indices]],
    start: Array,
    obstacles: Sequence[Obstacle] = (),
) -> tuple[Array, Array, Indices]:
    """The times, (N, k) joints and nodes of the first of `tool_paths` that the limb can follow.

    Args:
        tool_paths: Each has (N,) times, (N, 7) poses in metres, and the way's (N,) nodes.
        start: The (size,) point at which they begin.
        obstacles: What they are already clear of.

    Raises:
        LimitError: It can follow none.
    """
    layout, failures = way.aligned.layout, []
    assert layout.limb
    columns, factors = layout.joints
    at_work = way.position_model.shares[:, 1:].max(axis=1) == 1
    allowed = np.where(at_work, REACHED, UNDER_WAY * way.aligned.size)
    for time, tool, nodes in tool_paths:
        postures, missed, jumps = solve(
            layout.limb.chain,
            tool[:, :3],
            tool[:, 3:],
            start[columns] * factors,
            way.points[:, columns][nodes] * factors,
            tolerance=allowed[nodes],
            nearest_orientation=True,
        )
        if not (failed := missed | jumps).any():
            return time, postures / factors, nodes
        failures.append((int(nodes[failed.argmax()]), tool[failed.argmax(), :3].tolist()))
    raise _unreachable(way, *max(failures))


def _unreachable(way: Way, node: int, place: list[float]) -> HandholdError:
    objects = way.aligned.layout.objects
    shares = zip(way.keyframes, way.position_model.shares[node], strict=True)
    referred = {a.frame - FIRST_OBJECT for a, share in shares if share and a.frame >= FIRST_OBJECT}
    names = listing(objects[index] for index in sorted(referred)) or "the start"
    where = ", ".join(f"{value:.3f}" for value in place)
    return LimitError(
        f"The arm cannot bring its tool to ({where}) m in the way that it was shown. Move or turn "
        f"{names} toward where the takes had it, and give poses in the robot's base frame."
    )
