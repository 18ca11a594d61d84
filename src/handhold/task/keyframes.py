"""The moments at which the tool works at something. They cut a job into stages."""

from collections.abc import Sequence
from typing import NamedTuple

from handhold.numerics import Array, quaternions
from handhold.task.alignment import FIRST_OBJECT, WORLD, AlignedExamples


class Keyframe(NamedTuple):
    """A node at which the tool's pose follows from one frame."""

    node: int
    frame: int
    name: str  # What happens there: "start", "grasp", "release", "contact", "pass" or "end".
    grasp: int | None = None  # The node at which the object that the tool holds was grasped.
    held: int = WORLD  # That object's frame.

    @property
    def lifts(self) -> bool:
        """Whether it is only where the object that was grasped sets off."""
        return self.name == "contact" and self.grasp is not None and self.frame == self.held


def inserted(keyframes: Sequence[Keyframe], extra: Keyframe) -> list[Keyframe]:
    """The keyframes with one more, at which the tool holds what it brings to the next."""
    after = min(keyframe for keyframe in keyframes if keyframe.node > extra.node)
    return sorted([*keyframes, extra._replace(grasp=after.grasp, held=after.held)])


def carried(aligned: AlignedExamples, keyframe: Keyframe) -> Array:
    """(K, 3): where the held object is at a keyframe, or the tool if it holds none.

    A tracker shows how the object settles between the fingers. Without one, the grip is rigid.
    """
    here, index = aligned.positions[:, keyframe.node], keyframe.held - FIRST_OBJECT
    if keyframe.grasp is None:
        return here
    if index in aligned.moved:
        return aligned.frames[:, keyframe.held, :3] + aligned.moves[:, keyframe.node, index]
    grip = aligned.frames[:, keyframe.held, :3] - aligned.positions[:, keyframe.grasp]
    return here + rotated_with_tool(
        grip, aligned.orientations[:, keyframe.grasp], aligned.orientations[:, keyframe.node]
    )


def rotated_with_tool(vector: Array, before: Array, after: Array) -> Array:
    """A vector that is fixed to the tool, when that has turned from `before` to `after`."""
    return quaternions.rotate(quaternions.multiply(after, quaternions.conjugate(before)), vector)
