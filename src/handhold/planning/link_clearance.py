"""Wider detours. A skill steers only a point round obstacles, and a link may still hit them."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from handhold.errors import HandholdError, quietly
from handhold.robot.cartesian import PathError
from handhold.values.obstacles import Floor, Obstacle

logger = logging.getLogger(__name__)

_Result = TypeVar("_Result")

CLEARANCES = 0.02, 0.04, 0.08, 0.16  # m. The last is more than half the width of a large gripper.


def with_clearance(
    attempt: Callable[[Sequence[Obstacle]], _Result], obstacles: Sequence[Obstacle], can_bend: bool
) -> _Result:
    """The first attempt that the robot can follow, with the obstacles' margins ever wider."""
    try:
        return attempt(obstacles)
    except PathError:
        can_bend &= not all(isinstance(each, Floor) for each in obstacles)
        for clearance in CLEARANCES if can_bend else ():
            with suppress(HandholdError):
                with quietly():  # The first attempt has given the notices already.
                    plan = attempt([_wider(each, clearance) for each in obstacles])
                logger.warning(
                    f"Keeping the tool {clearance:g} m further off, for the links' sake."
                )
                return plan
        raise


def _wider(obstacle: Obstacle, clearance: float) -> Obstacle:
    """A floor stays as it is, since objects are set down on it."""
    return replace(obstacle, margin=obstacle.margin + clearance * (not isinstance(obstacle, Floor)))
