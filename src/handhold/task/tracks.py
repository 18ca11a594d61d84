"""What a tracker's log says of one object: where it rested, how it moved, and where it was left.

One rule sorts the object's movements from the tracker's faults: only the tool moves an object. So
what changes before the tool gets there is an old pose or settling, and while the object is hidden
it goes with the tool.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from handhold.errors import TakeError
from handhold.numerics import Array, Frozen, Indices, quaternions
from handhold.numerics.distances import arc_length
from handhold.numerics.sampling import interpolate
from handhold.takes.events import Event
from handhold.task.poses import PoseCoordinates
from handhold.task.tolerances import MOVED, REACH, TOUCH, VISIT
from handhold.values.scene import Scene, resting_pose, sightings


class Track(NamedTuple):
    """One object through a take."""

    first: Array  # (3,) where it was first seen, perhaps before it settled.
    rest: Array  # (7,) its pose when the tool came to it.
    moves: Array  # (N, 3) from there to where it is at each node.
    final: Array  # (7,) the pose in which it was left.


@dataclass(frozen=True, eq=False)
class ToolPath(Frozen):
    """The tool at a take's N nodes, on the take's own clock."""

    time: Array  # (N,)
    places: Array  # (N, 3)
    orientations: Array  # (N, 4)
    size: float
    events: Sequence[Event]

    def track(self, scene: Scene, place: PoseCoordinates, name: str) -> Track:
        """The track of the one object in `scene`, which messages call `name`."""
        time, rows = sightings(scene.time, scene.poses, scene.channels)
        if not len(time):
            raise TakeError(f"The take never shows {name}. Record it again with that in view.")

        def read(rows: Array) -> Array:
            return place.read(place.coordinates.encode_rows(rows))

        if time[0] <= self.time[0] and time[-1] >= self.time[-1] and (rows == rows[0]).all():
            pose = read(rows[:1])[0]
            return Track(pose[:3], pose, np.zeros(self.places.shape), pose)
        places = read(rows)[:, :3]
        first, places = places[0], _despiked(places)
        if (fresh := self._first_fresh(time, places)) > 1:  # An old pose, and no mere first row.
            first = places[fresh]
        time, rows, places = time[fresh:], rows[fresh:], places[fresh:]
        self._check_seen(time[0], places[0], name)

        untouched = max(int(time.searchsorted(self._arrival(time, places))), 1)
        settled, left = untouched // 3, min(time.searchsorted(self.time[-2]), len(time) - 1)
        rest, final = read(
            np.array(
                [resting_pose(r, scene.channels) for r in (rows[settled:untouched], rows[left:])]
            )
        )
        places[:untouched] = rest[:3]
        path = self._followed(time, places)
        if hold := self._last_hold(path, int(self._nodes(time[-1]))):  # It is not seen again.
            path[hold[0] :] = self._carried(
                path[hold[0]], hold[0], np.arange(hold[0], len(path)).clip(*hold)
            )
            final = np.append(path[-1], quaternions.multiply(self._turns(*hold), final[3:]))
        return Track(first, rest, path - rest[:3], final)

    @cached_property
    def _grasps(self) -> Indices:
        return self._nodes([event.end for event in self.events if event.closes])

    def _nodes(self, times: Sequence[float] | Array) -> Indices:
        return self.time.searchsorted(times).clip(max=len(self.time) - 1)

    def _distances(self, places: Array) -> Array:
        return np.linalg.norm(self.places - places, axis=1)

    def _jumps(self, places: Array) -> Indices:
        """The sightings after which the object is next seen somewhere else."""
        return np.flatnonzero(np.linalg.norm(np.diff(places, axis=0), axis=1) > MOVED * self.size)

    def _first_fresh(self, time: Array, places: Array) -> int:
        """The first sighting after the jumps that the tool cannot have caused."""
        fresh, jumps = 0, self._jumps(places)
        for row in jumps:
            node, apart = self._nodes(time[row + 1]), self._distances(places[row]) / self.size
            gripped = apart[self._grasps[self._grasps <= node]] < REACH
            goes_on = (
                row + 1 in jumps
                or np.ptp(places[fresh : row + 1], axis=0).max() > TOUCH * self.size
            )
            if goes_on or gripped.any() or (apart[1:node] < VISIT).any():
                break
            fresh = row + 1
        return fresh

    def _check_seen(self, seconds: float, place: Array, name: str) -> None:
        # The first node is left out, since the tool has done nothing by then.
        if (self._distances(place)[1:][self.time[1:] < seconds] < TOUCH * self.size).any():
            raise TakeError(
                f"The take first shows {name} after {seconds:.2f} s, when the tool may have moved "
                "it. Record it again with that in view at the start."
            )

    def _arrival(self, time: Array, places: Array) -> float:
        """A time by which the object has settled, and the tool has not yet moved it."""
        path, nodes = interpolate(time, places, self.time), len(self.time)
        apart = self._distances(path)
        near = np.clip(np.argmax(apart < apart.min() + TOUCH * self.size), nodes // 6, nodes // 3)
        ours, its = np.diff(self.places, axis=0), np.diff(path, axis=0)
        steps = np.linalg.norm(ours, axis=1)
        together = np.cumsum(steps * (2 * np.linalg.norm(its - ours, axis=1) < steps))
        onset = together.searchsorted(MOVED * self.size / 10)
        carried = onset if together[-1] > MOVED * self.size else near
        return float(self.time[min(near, carried, *self._grasps[:1])])

    def _followed(self, time: Array, places: Array) -> Array:
        """The object's (N, 3) path. Between sightings that lie apart it goes with the tool."""
        path = interpolate(time, places, self.time)
        for before, row in pairwise([-1, *self._jumps(places)]):
            apart = np.linalg.norm(places[before + 1 : row] - places[row], axis=1)
            still = before + 2 + np.flatnonzero(apart > MOVED * self.size / 2).max(initial=-1)
            since, until = self._nodes(time[[still, row + 1]])
            if until - since <= 2:  # It is only fast.
                continue
            nodes = self._grasps[(since <= self._grasps) & (self._grasps < until)]
            nodes = nodes if len(nodes) else np.arange(since, until + 1)
            taken = nodes[self._distances(places[row])[nodes].argmin()]
            carry = self._carried(places[row], taken, np.arange(taken, until + 1))
            carry = carry[: np.linalg.norm(carry - places[row + 1], axis=1).argmin() + 1]
            gone = arc_length(carry)
            path[since:taken], path[taken : until + 1] = places[row], places[row + 1]
            path[taken : taken + len(carry)] = carry + np.outer(
                gone / (gone[-1] or 1), places[row + 1] - carry[-1]
            )
        return path

    def _last_hold(self, path: Array, lost: int) -> tuple[int, int] | None:
        """The nodes between which the gripper holds an object after it was `lost`, if it does."""
        releases = self._nodes([event.begin for event in self.events if not event.closes])
        for grasp in self._grasps[self._distances(path)[self._grasps] < TOUCH * self.size]:
            first, last = max(grasp, lost), releases[releases > grasp].min(initial=len(path) - 1)
            if first < last:
                return int(first), int(last)
        return None

    def _carried(self, place: Array, taken: int, nodes: Indices) -> Array:
        """(n, 3) the path of what the tool took up at the node `taken`, from `place`."""
        grip = place - self.places[taken]
        return self.places[nodes] + quaternions.rotate(self._turns(taken, nodes), grip)

    def _turns(self, first: int, nodes: Indices | int) -> Array:
        return quaternions.multiply(
            self.orientations[nodes], quaternions.conjugate(self.orientations[first])
        )


def _despiked(places: Array) -> Array:
    """The running median of five, which removes a wild sighting or two and keeps a move."""
    rows = (np.arange(len(places))[:, None] + np.arange(-2, 3)).clip(0, len(places) - 1)
    return np.sort(places[rows], axis=1)[:, 2]
