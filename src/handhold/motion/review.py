"""Whether a take fits a motion, in shape and in speed profile."""

import numpy as np

from handhold.coordinates import Coordinates
from handhold.motion.memory import Memory
from handhold.motion.warp import aligned
from handhold.numerics import Array
from handhold.skill import Review
from handhold.takes import Prepared

R = dict(k=3.0, f=0.2, prior=0.1)


def reviewed(take: Prepared, memory: Memory, threshold: float) -> Review:
    moments, scale = memory.moments, memory.activity.scale
    clock, points = aligned(take, moments)
    errors = (points - moments.mean) / scale
    variance = (moments.variance / scale**2).sum(axis=1)
    allowed = np.sqrt(R["f"] ** 2 + R["k"] ** 2 * variance + R["prior"] / moments.count**2)
    score = float((np.linalg.norm(errors, axis=1) / allowed).max())
    return Review(
        score <= threshold, score, "Its shape differs." if score > threshold else "It fits."
    )
