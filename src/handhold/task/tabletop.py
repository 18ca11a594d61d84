"""Where the table is in a scene, and which objects lie beyond it and lower.

It rests on where the tool and the objects were, and not on how a way explains that.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handhold.numerics import Array, Frozen, Mask
from handhold.task.alignment import FIRST_OBJECT
from handhold.task.descents import Tabletop, metre_of
from handhold.task.region import Region
from handhold.task.tolerances import MOVED, TOUCH, VISIT
from handhold.values.obstacles import ObstacleError
from handhold.values.table_height import FLOOR_FIX
from handhold.values.tolerances import LEEWAY, NEAR

SHIFT = 0.08  # m that a whole scene may be lower, as on another mat or after a calibration.


@dataclass(frozen=True, eq=False)
class TableEstimate(Frozen):
    """What the places of the tool and of the objects in a task's takes say about the table."""

    region: Region

    def in_scene(self, poses: Array) -> Tabletop:
        """The table in a scene: where the takes had it, or lower for an object that is on it.

        Raises:
            ObstacleError: An object lies under the table on which the takes had the objects.
        """
        region, relevant = self.region, self.region.relevant
        places, slack = poses[relevant, :3], LEEWAY * region.size
        needed = places[:, 2] + self._depths
        lower, beyond = needed < self._lowest - slack, np.zeros(len(places), dtype=bool)
        drops = np.zeros(len(poses))
        lower &= ~self._hinged  # No way down can be put into an arc.
        if lower.any() and self._resting.any():
            drops[relevant] = np.median(region.scenes[:, relevant, 2], axis=0) - places[:, 2]
            # If all are far lower, a wrong height is likelier than an edge right beside them.
            sunk = drops[relevant].min() > SHIFT * metre_of(region.ways[0])
            over = region.covers(places, sunk * NEAR * region.size)
            alike = drops[relevant].min() > MOVED * region.size > np.ptp(drops[relevant])
            if sunk or not (len(places) > 1 and alike and over.any()):  # Or the table is lower.
                self._check_on_top(places[:, 2], lower & over & self._resting)
                beyond = lower & ~over & (drops[relevant] > MOVED * region.size)
        height = float(needed[~beyond].min(initial=self._lowest)) - slack
        drops[relevant] *= beyond
        covers = region.covers if self._resting.any() else None
        return Tabletop(height, tuple(drops.tolist()) if drops.any() else (), covers)

    def _check_on_top(self, heights: Array, doubted: Mask) -> None:
        region, size = self.region, self.region.size
        shown = region.scenes[:, region.relevant, 2]
        least, usual = shown.min(axis=0), np.median(shown, axis=0)
        # An object whose height varied may be as much lower again.
        under = doubted & (heights < least - (usual - least) - MOVED * size)
        for row in np.flatnonzero(under & (heights < least.min() - LEEWAY * size)):
            unit = f" {region.layout.unit}" if region.layout.unit else ""
            raise ObstacleError(
                f"{region.layout.objects[region.relevant[row]]} is "
                f"{usual[row] - heights[row]:.3g}{unit} lower than in the takes, which puts it "
                f"under the table. Check its z.",
                FLOOR_FIX,
            )

    @cached_property
    def _resting(self) -> Mask:
        """Which objects that matter rest on the table. The others may be on a wall."""
        region = self.region
        shown = region.scenes[:, region.relevant, 2]
        level = (len(shown) > 1) & (np.ptp(shown, axis=0) < MOVED * region.size)
        above = [any(w.aligned.comes_from_above(i) for w in region.ways) for i in region.relevant]
        return level | (np.array(above, dtype=bool) & (np.ptp(shown, axis=0) < TOUCH * region.size))

    @cached_property
    def _hinged(self) -> Mask:
        """Which objects that matter are at an end of an arc."""
        ends = {
            keyframe.frame - FIRST_OBJECT
            for way in self.region.ways
            for arc in way.position_model.arcs
            for keyframe in way.keyframes[arc.stage - 1 : arc.stage + 1]
        }
        return np.array([index in ends for index in self.region.relevant], dtype=bool)

    @cached_property
    def _lowest(self) -> float:
        return min(float(way.aligned.positions[..., 2].min()) for way in self.region.ways)

    @cached_property
    def _depths(self) -> Array:
        """For each object that matters, the tool's least height over it while nearest to it."""
        relevant, depths = self.region.relevant, []
        for way in self.region.ways if relevant else ():
            offsets = way.aligned.offsets[:, :, relevant]
            apart = np.linalg.norm(offsets, axis=3)
            near = (apart == apart.min(axis=2, keepdims=True)) & (apart < VISIT * self.region.size)
            near |= apart == apart.min(axis=1, keepdims=True)
            depths.append(np.where(near, offsets[..., 2], np.inf).min(axis=(0, 1)))
        return np.min(depths, axis=0) if depths else np.empty(0)
