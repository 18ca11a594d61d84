"""The takes and the scenes from which no plan can be right: a wrong frame, unit or side up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handhold.errors import Fix, HandholdError, Option
from handhold.numerics import Array, Frozen
from handhold.task.alignment import FIRST_OBJECT, WORLD, AlignedExamples
from handhold.task.descents import metre_of
from handhold.task.examples import Example
from handhold.task.layout import Layout
from handhold.task.region import Region
from handhold.task.symmetry import up
from handhold.task.tolerances import CLEARLY, MOVED, PERHAPS, PRECISE, TOUCH
from handhold.task.way import Way

TIPPED = math.radians(45)  # Tilted further, an object is nearer to lying on its side than upright.
FAR = 10.0  # Times the tool's furthest from the origin. Only another unit puts an object there.
CHANCE = 1e-4  # How seldom unrelated places may fit as well as those that are refused.


@dataclass(frozen=True, eq=False)
class SceneCheck(Frozen):
    """Judges scenes, each of (objects, 7) poses, by the objects that matter in a task's takes."""

    region: Region

    def check(self, poses: Array) -> None:
        """Refuse a scene with an object that is in another unit, or has been tipped over."""
        region, layout = self.region, self.region.layout
        for index in region.relevant:
            name = layout.objects[index]
            self._check_unit(index, math.hypot(*poses[index, :3].tolist()))
            if tilt := self._tipped(index, poses[index, 3:]):
                raise HandholdError(
                    f"{name} is tipped {math.degrees(tilt):.0f}° from any take, so the tool's path "
                    "above it would tip too, and lead sideways or through the table. Stand it "
                    "as in the takes, or teach a take with it so. If it is the same every way up, "
                    "as a cube is, give only its position, or its pose with the usual side up."
                )

    def _check_unit(self, index: int, far: float) -> None:
        """Refuse an object's distance from the origin, if only another unit explains it."""
        region, layout = self.region, self.region.layout
        shown = np.linalg.norm(region.scenes[:, index, :3], axis=1)
        place = layout.places[index]
        channels, factor = place.coordinates.channels, place.factors[0]
        # Metres, read as a smaller unit, put an object at the origin, and would fit the takes.
        as_metres = far / factor * metre_of(region.ways[0])
        shrunk = far < shown.min() / FAR < as_metres < self._furthest + region.size
        if shrunk or far > FAR * self._furthest:
            unit = channels.units[channels.index(place.axes[0])] or layout.unit
            raise HandholdError(
                f"{layout.objects[index]} is {far / factor:.3g} from the origin, and in the takes "
                f"it was about {np.median(shown) / factor:.3g} from it. Give its position in "
                f"{unit or 'the unit of the takes'}."
            )

    def _tipped(self, index: int, turn: Array) -> float:
        """The tilt of an object that the tool passed steeply over, if a plan would tip with it."""
        if (self._ups[index] @ up(turn)).max() > math.cos(TIPPED):
            return 0.0
        region = self.region
        tilt = float(region.angles(index, turn[None])[1, 0])
        follows = [way.aligned for way in region.ways if way.alike(index) is not None]
        return tilt if tilt > TIPPED and any(a.comes_from_above(index) for a in follows) else 0.0

    @cached_property
    def _ups(self) -> Array:
        """(objects, scenes, 3) the vertical, in each object's own frame."""
        return up(self.region.scenes[..., 3:]).swapaxes(0, 1)

    @cached_property
    def _furthest(self) -> float:
        region = self.region
        places = [way.aligned.positions for way in region.ways]
        places.append(region.scenes[:, region.relevant, :3])
        return max(float(np.linalg.norm(each, axis=2).max(initial=0)) for each in places)


def check_takes(examples: Sequence[Example], layout: Layout, ways: Sequence[Way] = ()) -> None:
    """Refuse takes whose objects were logged in another frame or unit than the tool.

    `ways` are those that were fitted to the examples, if any have been.
    """
    if ways and len(ways[0].examples) == len(examples):
        aligned = ways[0].aligned
    else:  # A wrong frame may make one way look like several.
        aligned = AlignedExamples.unaligned(examples, layout).roughly_aligned()
    is_idle = bool(ways) and not any(way.objects for way in ways)
    nearest = np.linalg.norm(aligned.offsets, axis=3).min(axis=(0, 1))
    furthest = np.linalg.norm(aligned.positions, axis=2).max()
    stops = aligned.positions[:, aligned.stops]
    scatter = aligned.variance(stops[:, :, None] - aligned.frames[:, None, :, :3])
    faults = {}
    for index, (name, pose) in enumerate(zip(layout.objects, layout.poses, strict=True)):
        doubted = is_idle or not pose.channels.in_metres().any()
        if doubted and nearest[index] > FAR * furthest:
            faults[name] = "is never near the tool"
        elif found := _other_frame_of(aligned, index, stops, scatter):
            faults[name] = f"is logged in a frame that is {found} against the tool's"
    if faults:
        found = ", and ".join(f"{name} {fault}" for name, fault in faults.items())
        fixes = [Fix("Log the objects in the same frame and unit as the tool")]
        if units := {f"{name}*": "mm" for name in faults if "turned" not in faults[name]}:
            fixes.append(Fix("Or give their unit, as in", Option("units", units)))
        fixes.append(Fix("To do without an object, name the others with", Option("objects")))
        raise HandholdError(f"In the takes, {found}.", *fixes)


def _other_frame_of(
    aligned: AlignedExamples, index: int, stops: Array, scatter: Array
) -> str | None:
    """`_other_frame` at any of the tool's (K, n, 3) stops, by where an object began.

    It must beat the examples' (n, frames) `scatter` in every frame at that stop, and in the
    object's frame at every stop at which the tool seems to follow it. If the tool clearly does,
    the object may move any way, as over a pulley. Otherwise its path is judged too.
    """
    own = scatter[:, FIRST_OBJECT + index]
    followed = own[PERHAPS * own < scatter[:, WORLD]].min(initial=np.inf)
    unexplained = np.minimum(scatter.min(axis=1), followed)
    tool = stops.swapaxes(0, 1)
    places = np.broadcast_to(aligned.frames[:, FIRST_OBJECT + index, :3], tool.shape)
    found = _other_frame(places, tool, unexplained, len(aligned.weights), aligned.size)
    is_followed = CLEARLY**2 * own + (PRECISE * aligned.size) ** 2 < scatter[:, WORLD]
    return found if found or is_followed.any() else _along_takes(aligned, index)


def _along_takes(aligned: AlignedExamples, index: int) -> str | None:
    """`_other_frame` in most examples, by the path of an object while it moves."""
    found, size = [], aligned.size
    for k, travel in enumerate(aligned.travel[..., index]):
        nodes = np.flatnonzero(travel[: travel.argmax()] > MOVED * size)
        if len(nodes):
            tool = aligned.positions[k, nodes]
            places = aligned.frames[k, FIRST_OBJECT + index, :3] + aligned.moves[k, nodes, index]
            # Places along a path say something new only when they are apart.
            count = 1 + np.linalg.norm(np.diff(tool, axis=0), axis=1).sum() / (TOUCH * size)
            found.append(
                _other_frame(places[None], tool[None], tool.var(axis=0).sum(), count, size)
            )
        if 2 * (k + 1 - sum(map(bool, found))) >= len(aligned.weights):
            return None
    return next(filter(None, found))


def _other_frame(
    places: Array, tool: Array, unexplained: Array, count: float, size: float
) -> str | None:
    """How an object's frame differs, if its places predict the tool's far better from there.

    In its own frame, the tool keeps its distance from what it works at, however both turn. The
    other frame is the best rigid transform (orthogonal Procrustes), in any unit of length.

    Args:
        places, tool: (sets, n, 3), of which any one set may show it.
        unexplained: The variance of the tool in each set that no frame explains as it is.
        count: How many of the n places are independent.
    """
    # A distance leaves out the direction, so its variance counts twice.
    ours = np.minimum(unexplained, 2 * np.linalg.norm(tool - places, axis=2).var(axis=1))
    sets = (ours > (MOVED * size) ** 2) & tool.any(axis=(1, 2))
    if count < 3 or not (sets.any() and places.any()):
        return None
    # Another unit shows in the distances from the origin, though only roughly if that is shifted.
    ratio = np.linalg.norm(tool[sets], axis=(1, 2)) / np.linalg.norm(places[0])
    scales = np.array([np.ones(len(ratio)), 10 ** np.log10(ratio).round(), ratio])
    places, tool = (x[sets] - x[sets].mean(axis=1, keepdims=True) for x in (places, tool))
    covariance = tool.mT @ places / tool.shape[1]
    shared = np.linalg.svd(covariance, compute_uv=False).sum(axis=1)
    theirs = scales**2 * places.var(axis=1).sum(axis=1) - 2 * scales * shared
    theirs += tool.var(axis=1).sum(axis=1)
    freedom = 2 * count - 3  # Places on a table, less a shift and an angle.
    shares = theirs / ours[sets]
    if not (fits := shares <= min(CLEARLY**-2, CHANCE ** (2 / freedom))).any():
        return None
    scale = fits.any(axis=1).argmax()
    best = shares[scale].argmin()
    if scale:
        times = np.format_float_positional(1 / scales[scale, best], 2, fractional=False, trim="-")
        return f"scaled {times} times"
    # Places on a line leave the roll about it open, so the least rotation is preferred.
    left, _, right = np.linalg.svd(covariance[best] + theirs[0, best] * np.eye(3))
    left[:, -1] *= np.linalg.det(left @ right)
    angle = math.acos(np.clip((np.trace(left @ right) - 1) / 2, -1, 1))
    return f"turned by about {math.degrees(angle):.0f}°"
