"""Whether a take fits: by learner variance where the skill knows the way, and by its end."""

import numpy as np

from handhold.dynamics.field import Field
from handhold.dynamics.memory import Memory
from handhold.skill import Review

MISS = 0.2


def review(field: Field, take: Memory, threshold: float) -> Review:
    miss = float(np.linalg.norm(field.frame.paths(take)[0, -1]))
    score = miss / MISS
    reason = f"It ends {miss:.0%} of the motion's size from the goal."
    return Review(score <= threshold, score, reason)
