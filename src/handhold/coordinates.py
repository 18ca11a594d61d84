"""Channels as a flat space in which averaging is right."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from handhold.channels import Channels
from handhold.numerics import Array
from handhold.trajectory import Trajectory


class Coordinates:
    def __init__(self, channels: Channels) -> None:
        self.channels = channels
        self.size = len(channels)
        self.quaternions = np.empty((0, 4), np.intp)

    @classmethod
    def of(cls, take: Trajectory) -> "Coordinates":
        return cls(take.channels)

    @classmethod
    def joined(cls, channels: Channels, parts: Sequence["Coordinates"]) -> "Coordinates":
        return cls(channels)

    def state(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_state(cls, channels: Channels, state: dict[str, Any]) -> "Coordinates":
        return cls(channels)

    def of_channel(self, name: str) -> tuple[int, ...]:
        return (self.channels.index(name),)

    def encode(self, positions: Array, near: Array | None = None) -> Array:
        return positions

    def decode(self, x: Array, v: Array, a: Array, near: Array) -> tuple[Array, Array, Array]:
        return x, v, a

    def decode_path(self, x: Array, start: Array | None = None) -> Array:
        return x
