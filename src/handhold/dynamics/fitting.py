"""From remembered takes to a field that follows them, or to the reason why none can."""

import numpy as np

from handhold.coordinates import Coordinates
from handhold.dynamics.field import Field
from handhold.dynamics.frame import Frame
from handhold.dynamics.memory import Memory, arc_length, weighted_quantile
from handhold.dynamics.mixture import bent_home
from handhold.errors import HandholdError

REACH, FINE_REACH = 0.028, 0.015  # Sizes. The first is smoother; a tight spiral needs the second.
WORTHWHILE = 0.05  # The share of a take's length that the finer reach must win back.
SCATTER = 0.1  # Sizes: if most ends are further than this from their mean, there is no goal.
SKIPPED = 0.2  # The share of a take's length that may be lost by cutting corners.
TRIED = 7  # Takes whose starts are rolled out, to see whether the field follows them.

_USE_MOTION = "Learn them as a Motion instead: without --dynamics, or with hh.Motion.learn."


def fit(coordinates: Coordinates, memory: Memory) -> Field:
    """The smoothest field that follows the takes from start to end."""
    frame = Frame(coordinates, memory)
    turns = (frame.paths * frame.scale)[..., frame.plain :]
    if np.abs(np.diff(turns, axis=1)).max(initial=0) > np.pi:  # The logarithm has wrapped.
        raise HandholdError(
            "The takes loop: they rotate by a full turn or more, and a skill that goes by position "
            f"alone cannot tell one turn from the next. {_USE_MOTION}"
        )
    scatter = weighted_quantile(np.linalg.norm(frame.paths[:, -1], axis=1), memory.weights)
    if scatter > SCATTER:
        raise HandholdError(
            f"The takes have no common goal: their ends lie about {scatter:.0%} of the motion's "
            f"size from their mean, and at most {SCATTER:.0%} can be bridged. {_USE_MOTION}"
        )
    field = Field(frame, memory, REACH)
    skipped = skipped_share(field)
    if skipped > 2 * WORTHWHILE:
        finer = Field(frame, memory, FINE_REACH)
        if (less := skipped_share(finer)) < skipped - WORTHWHILE or less <= SKIPPED < skipped:
            field, skipped = finer, less
    if skipped > SKIPPED:
        raise HandholdError(
            "The takes loop: they come back to where they have been, and a skill that goes by "
            f"position alone would skip about {skipped:.0%} of them. {_USE_MOTION}"
        )
    return field


def unchecked(coordinates: Coordinates, memory: Memory, reach: float = REACH) -> Field:
    """The field of these takes, whether or not it follows them."""
    return Field(Frame(coordinates, memory), memory, reach)


def skipped_share(field: Field) -> float:
    """How much shorter than its take the way from a typical taught start is."""
    tried = field.paths[:: -(-len(field.paths) // TRIED)]
    kept = [
        arc_length(field.track(path[0], guard=True).points)[-1] / arc_length(bent_home(path))[-1]
        for path in tried
    ]
    return 1 - float(np.median(kept))
