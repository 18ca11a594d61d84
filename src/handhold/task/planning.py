"""From a way and a scene to the robot's own coordinates, and to a motion."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from handhold.coordinates.coordinates import Coordinates
from handhold.errors import Fix, HandholdError, LimitError, Option
from handhold.motion import Motion
from handhold.motion.compose.avoidance import avoided
from handhold.motion.moments import Moments
from handhold.motion.stages import Stage
from handhold.numerics import Array, Indices
from handhold.numerics.sampling import smoothstep
from handhold.task.alignment import frames_of
from handhold.task.corrections import Correction, corrected
from handhold.task.descents import Tabletop, lowered, metre_of
from handhold.task.reach import joint_path
from handhold.task.tolerances import EXACT, WINDOW
from handhold.task.way import Way
from handhold.values.channels import Channels
from handhold.values.obstacles import Floor, Obstacle, ObstacleError, Obstacles
from handhold.values.table_height import FLOOR_FIX, LEDGE, SLACK, guarded_heights

FINELY = 0.2  # Of the usual smoothing, which would shrink a small figure in a large job.

_TOOL = Channels.of(("x", "y", "z"), "m")
_NO_TABLE = Tabletop()


class Path(NamedTuple):
    """A plan at a way's nodes."""

    time: Array  # (N,)
    points: Array  # (N, size)
    nodes: Indices  # (N,) the way's, which repeat while the tool goes down beside the table.


def best_motion(
    ways: Sequence[Way],
    scene: Array,
    start: Array,
    obstacles: Iterable[Obstacle],
    table_of: Callable[[Array], Tabletop],
    corrections: Sequence[Correction],
) -> Motion:
    """The motion of the first way that is clear as it was shown, or else that can be bent clear.

    `scene` holds the objects' (objects, 7) poses, and `start` is a posture. Unless there is a floor
    among `obstacles`, `table_of` finds the table in that scene.
    """
    layout = ways[0].aligned.layout
    channels = _TOOL if layout.limb else layout.coordinates.channels
    space = Obstacles.of(obstacles, channels)
    inferred = not layout.flat and guarded_heights(channels, space.each)
    table = table_of(scene) if inferred else _NO_TABLE
    first, errors = layout.coordinates.encode_each(start[None], ways[0].points)[0], []
    if (rise := table.height - layout.tool_poses(first[None])[0, 2]) > LEDGE * metre_of(ways[0]):
        table = table._replace(rise=rise)
    if space and len(ways) > 1:
        ways = sorted(ways, key=lambda way: _is_blocked(way, scene, first, space))
    for way in ways:
        try:
            in_joints = space.each if layout.limb else ()
            path = planned_path(way, scene, first, in_joints, table, corrections)
            motion = _as_motion(way, path, start)
            if space and not layout.limb:
                motion = _clear(motion, space.each, table.height / metre_of(way), table)
            _check_over(table, way, motion)
            return motion
        except (LimitError, ObstacleError) as error:
            errors.append(error)
    raise errors[0]


def planned_path(
    way: Way,
    scene: Array,
    start: Array,
    obstacles: Sequence[Obstacle] = (),
    table: Tabletop = _NO_TABLE,
    corrections: Sequence[Correction] = (),
) -> Path:
    """The path from the (size,) point `start` in a scene of (objects, 7) poses.

    The tool stays above the `table`, but for rising from the start and going down to an object,
    or to where it was corrected.

    Raises:
        LimitError: A limb cannot follow it, however the symmetries are turned.
    """
    layout, usual = way.aligned.layout, way.points
    top = layout.tool_poses(start[None])[0] + table.rise * np.eye(7)[2]
    frames = frames_of(table.levelled(scene), top)
    fading = 1 - smoothstep(np.arange(len(usual)) / (2 * WINDOW))  # From the start's own values.
    points = usual + fading[:, None] * (start - usual[0])

    def tool_path(choice: int) -> tuple[Array, Array, Indices]:
        tool = _above(table.height, way, way.tool_path(frames, choice))
        tool = corrected(tool, way, scene, corrections) if corrections else tool
        time, tool, nodes = lowered(way, tool, table)
        if obstacles:
            tool[:, :3] = _bent_clear(way, Path(time, tool, nodes), obstacles, table)
        return time, tool, nodes

    if not layout.limb:
        time, tool, nodes = tool_path(0)
        return Path(time, layout.tool.written(tool, points[nodes]), nodes)
    time, joints, nodes = joint_path(way, map(tool_path, range(way.choices)), start, obstacles)
    points = points[nodes]
    points[1:, layout.joints[0]] = joints[1:]
    return Path(time if table.is_left else way.clock(layout.tool_poses(points)), points, nodes)


def repeated(
    motion: Motion, cycles: int, obstacles: Sequence[Obstacle]
) -> tuple[Motion, tuple[Stage, ...]]:
    """A task's motion with so many cycles, still clear of the obstacles, and its stages then."""
    if not (old := motion.stretch):
        raise HandholdError(
            "This task has no rhythm: no part of it goes round and round in all of its takes.",
            Fix("Show the cycle three times or more in each take, or leave out", Option("cycles")),
        )
    longer = motion.repeat(cycles)
    before = np.array([0, old.start, old.end, motion.duration])
    clocks = before, before + (longer.duration - motion.duration) * np.array([0, 0, 1, 1])
    stages = tuple(
        stage._replace(
            begin=float(np.interp(stage.begin, *clocks)), end=float(np.interp(stage.end, *clocks))
        )
        for stage in motion.stages
    )
    if obstacles and longer.steers_a_point:  # The mean lap may cut what each lap went round.
        space = Obstacles.of(obstacles, longer.channels)
        if space.first_hit(longer.trajectory().positions):
            longer = longer.avoid(obstacles)
    return longer, stages


def _as_motion(way: Way, path: Path, start: Array) -> Motion:
    """The motion along a path, from the posture `start`. Its spread is that of the examples."""
    layout, aligned = way.aligned.layout, way.aligned
    variance = aligned.mean(np.square(aligned.points - aligned.mean(aligned.points)))
    misses = aligned.mean(np.square(aligned.positions - way.expected)).mean(axis=1, keepdims=True)
    if layout.limb:  # A joint's angle moves the tool by about the size of the job.
        variance[:, layout.joints[0]] = misses / (aligned.size * layout.joints[1]) ** 2
    else:
        spread = np.sqrt(misses) * np.repeat([1, 1 / aligned.size], [3, 4])
        variance = layout.tool.spread(spread, np.sqrt(variance)) ** 2
    covariance = variance[path.nodes, :, None] * np.eye(variance.shape[1])
    noise = np.zeros(variance.shape[1])
    moments = Moments.of(path.time, path.points, noise, covariance, way.count)
    stretch = way.rhythm and way.rhythm.stretch(*path.time[path.nodes.searchsorted(way.rhythm[:2])])
    return Motion.through(
        layout.coordinates, moments, start, _stages(way, path), stretch, FINELY if way.traced else 1
    )


def _stages(way: Way, path: Path) -> tuple[Stage, ...]:
    """The stages on a path's clock. A keyframe whose node repeats is at the foot of that move."""
    times = [0.0]
    for keyframe in way.keyframes[1:-1]:
        rows = np.flatnonzero(path.nodes == keyframe.node)
        heights = way.aligned.layout.tool_poses(path.points[rows])[:, 2] if len(rows) > 1 else 0
        times.append(float(path.time[rows[np.argmin(heights)]]))
    return way.stages_at([*times, float(path.time[-1])])


def _is_blocked(way: Way, scene: Array, start: Array, space: Obstacles) -> bool:
    layout = way.aligned.layout
    tool = way.tool_path(frames_of(scene, layout.tool_poses(start[None])[0]))
    if layout.limb:
        return space.first_hit(tool[:, :3]) is not None
    values = layout.coordinates.decode_path(layout.tool.written(tool, way.points))
    return space.first_hit(values) is not None


def _above(floor: float, way: Way, tool: Array) -> Array:
    """A path of (N, 7) poses, lifted where it dips under the height `floor` and under its start."""
    for nodes in way.traced:  # A steeper board reaches lower, and the tool must stay on it.
        floor = min(floor, tool[nodes, 2].min())
    if tool[:, 2].min() >= (floor := min(floor, tool[0, 2])) - EXACT * way.aligned.size:
        tool[:, 2] = np.maximum(tool[:, 2], floor)
        return tool
    metre = metre_of(way)
    tool[:, :3] /= metre
    path = Path(way.clock(tool), tool, np.arange(len(tool)))
    try:
        tool[:, :3] = _bent_clear(way, path, [Floor(floor / metre - SLACK)]) * metre
    except ObstacleError:
        raise ObstacleError(
            f"In this scene the tool would go under the table, to z = {tool[:, 2].min():.3g} m. "
            f"Set the objects as in the takes, or teach a take with them so.",
            FLOOR_FIX,
        ) from None
    return tool


def _check_over(table: Tabletop, way: Way, motion: Motion) -> None:
    """Refuse a motion that goes down where the takes show the table to be."""
    if not (table.covers and table.is_left):
        return
    places = way.aligned.layout.tool_poses(motion.memory.curve.positions)[:, :3]
    under = table.covers(places) & (places[:, 2] < table.height - LEDGE * metre_of(way))
    if under[0] or (under.any() and not table.drops):
        raise ObstacleError(
            f"The start is at z = {places[0, 2]:.3g}, under the table on which the takes had the "
            f"objects. Start above the table, or further beside it.",
            FLOOR_FIX,
        )
    for x, y, _ in places[under]:
        lowest = way.aligned.layout.objects[np.argmax(table.drops)]
        raise ObstacleError(
            f"To reach {lowest}, the tool would go through the table at x = {x:.3g}, y = {y:.3g}. "
            f"Move {lowest} further from the table, or teach a take with it there.",
            FLOOR_FIX,
        )


def _clear(motion: Motion, obstacles: Sequence[Obstacle], height: float, table: Tabletop) -> Motion:
    """`motion.avoid`, which is told the table's `height` in metres if the motion goes below it."""
    if not table.is_left:
        return motion.avoid(obstacles)
    return Motion(avoided(motion.memories, obstacles, height), motion.at(0.0)[0], motion.stages)


def _bent_clear(
    way: Way, tool: Path, obstacles: Sequence[Obstacle], table: Tabletop = _NO_TABLE
) -> Array:
    """The tool's (N, 3) positions in metres, bent as a motion is, between the gripper's events."""
    coordinates = way.aligned.layout.coordinates
    beside = coordinates.channels.select(way.aligned.layout.grippers)
    channels = Channels.of(
        _TOOL.names + beside.names, _TOOL.units + beside.units, (), _TOOL.roles + beside.roles
    )
    grippers = way.points[tool.nodes][:, coordinates.having("gripper")]
    points = np.hstack([tool.points[:, :3], grippers])
    time, flat = tool.time, Coordinates.from_state(channels, {}).covering(points)
    motion = Motion.through(flat, Moments.of(time, points, np.zeros(flat.size)), points[0])
    return _clear(motion, obstacles, table.height, table).at(time)[0][:, :3]
