"""The directions in a scene that a tool's orientation, or the shape of its path, may turn with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from handhold.numerics import Array, quaternions
from handhold.task.alignment import FIRST_OBJECT, START, WORLD, AlignedExamples
from handhold.task.keyframes import Keyframe
from handhold.task.tolerances import TOUCH


@dataclass(frozen=True)
class Headings:
    """The world's heading comes first, then that of each keyframe's frame, then each of `lines`."""

    frames: tuple[int, ...]  # Of the keyframes.
    lines: tuple[tuple[int, int], ...]  # From one frame to another.
    usual: tuple[int, ...]  # What the path turns with at each keyframe, unless the examples object.

    @classmethod
    def of(cls, aligned: AlignedExamples, keyframes: tuple[Keyframe, ...]) -> Self:
        """The lines run between successive keyframes, and for a wrist also from the base.

        A path usually turns with the object that it is at. From the start it turns with the line
        to where it goes, and a push turns with the line along which the object is to go.
        """
        frames = tuple(keyframe.frame for keyframe in keyframes)
        pairs = [pair for pair in pairwise(frames) if WORLD not in pair]
        pairs += [(WORLD, frame) for frame in frames if aligned.layout.oriented]
        places = aligned.frames[..., :2]
        lines = [
            (a, b)
            for a, b in dict.fromkeys(pairs)
            if np.linalg.norm(places[:, b] - places[:, a], axis=1).min() > TOUCH * aligned.size
        ]
        along = {line: 1 + len(frames) + index for index, line in enumerate(lines)}
        usual = [WORLD if frame == START else 1 + index for index, frame in enumerate(frames)]
        usual[0] = along.get((START, frames[1]), WORLD)
        for index, (first, then) in enumerate(pairwise(keyframes)):
            line = first.frame, then.frame
            pushed = first.name == "contact" and first.frame - FIRST_OBJECT in aligned.moved
            if pushed and then.grasp is None and line in along and then.frame != START:
                usual[index] = usual[index + 1] = along[line]
        return cls(frames, tuple(lines), tuple(usual))

    def with_wrist(self, followed: Sequence[int], aligned: AlignedExamples) -> Self:
        """These headings, given the one that the wrist follows at each keyframe after the start.

        At an object with no orientation, a wrist that turns with the start or with a line shows
        that the world's heading does not matter there.
        """
        usual = list(self.usual)
        for index, heading in enumerate(followed, start=1):
            frame = self.frames[index]
            if usual[index] in (WORLD, self.own(index)) and not aligned.is_posed(frame):
                if heading in (self.own(0), *self.through(frame)):
                    usual[index] = heading
                elif frame == self.frames[index - 1] and usual[index - 1] != self.own(index - 1):
                    usual[index] = usual[index - 1]
        return replace(self, usual=tuple(usual))

    def own(self, keyframe: int) -> int:
        """The heading of a keyframe's frame."""
        return 1 + keyframe

    def candidates(self, keyframe: int) -> list[int]:
        """The headings that a path may turn with at a keyframe, the usual one first."""
        own, lines = self.own(keyframe), self.through(self.frames[keyframe])
        # What the tool holds may keep the heading that it had where it was fetched.
        earlier = [i for i in range(keyframe) if self.frames[i] != self.frames[keyframe]][-1:]
        others = *lines, *map(self.own, earlier), self.own(0)
        return list(dict.fromkeys([self.usual[keyframe], own, WORLD, *others]))

    def through(self, frame: int) -> list[int]:
        """The headings of the lines that begin or end at a frame."""
        first = 1 + len(self.frames)
        return [first + index for index, line in enumerate(self.lines) if frame in line]

    def in_scenes(self, frames: Array) -> Array:
        """The (K, headings, 4) quaternions in scenes that are given as (K, frames, 7) poses."""
        ends = np.array(self.lines, dtype=int).reshape(-1, 2)
        along = frames[:, ends[:, 1]] - frames[:, ends[:, 0]]
        lines = quaternions.about_z(np.arctan2(along[..., 1], along[..., 0]))
        return np.concatenate([frames[:, [WORLD, *self.frames], 3:], lines], axis=1)
