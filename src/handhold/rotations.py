"""Which channels form a rotation: known by their usual names, or declared."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from handhold.errors import HandholdError, listing, unknown

# The parts of each kind of rotation, in the order in which its channels are listed.
PARTS = {
    "quaternion_xyzw": ("x", "y", "z", "w"),
    "quaternion_wxyz": ("w", "x", "y", "z"),
    "rotation_vector": ("x", "y", "z"),
    "axis_angle": ("x", "y", "z", "angle"),
    "rpy": ("roll", "pitch", "yaw"),
}

# How the usual names end, in lower case and without punctuation.
_USUAL_ENDINGS = (
    ("quaternion_xyzw", ("qx", "qy", "qz", "qw")),
    ("quaternion_xyzw", ("quatx", "quaty", "quatz", "quatw")),
    ("quaternion_xyzw", ("quaternionx", "quaterniony", "quaternionz", "quaternionw")),
    ("quaternion_xyzw", ("orientationx", "orientationy", "orientationz", "orientationw")),
    ("quaternion_xyzw", ("rotationx", "rotationy", "rotationz", "rotationw")),
    ("axis_angle", ("axisx", "axisy", "axisz", "angle")),
    ("rotation_vector", ("rotvecx", "rotvecy", "rotvecz")),
    ("rotation_vector", ("rx", "ry", "rz")),
    ("rpy", ("roll", "pitch", "yaw")),
)


class Rotation(NamedTuple):
    """Channels that together give one orientation: a kind from `PARTS`, and a name a part."""

    kind: str
    names: tuple[str, ...]


RotationsLike: TypeAlias = Mapping[str, Sequence[str]] | Iterable[tuple[str, Sequence[str]]]


def find_rotations(names: Sequence[str]) -> tuple[Rotation, ...]:
    """The rotations among channels that go by their usual names."""
    plain = {re.sub(r"[^a-z0-9]", "", name.lower()): name for name in names}
    found = []
    for kind, endings in _USUAL_ENDINGS:
        for prefix in [key.removesuffix(endings[0]) for key in plain if key.endswith(endings[0])]:
            # Three joints such as ShoulderRoll, -Pitch and -Yaw are no pose: a pose stands alone.
            if all(prefix + end in plain for end in endings) and (len(endings) == 4 or not prefix):
                found.append(Rotation(kind, tuple(plain.pop(prefix + end) for end in endings)))
    return tuple(found)


def parse_rotations(declared: RotationsLike, names: Sequence[str]) -> tuple[Rotation, ...]:
    """A caller's `rotations=`, checked against the channels' names."""
    pairs = declared.items() if isinstance(declared, Mapping) else declared
    rotations = tuple(Rotation(kind, tuple(parts)) for kind, parts in pairs)
    for kind, parts in rotations:
        if kind not in PARTS:
            raise unknown("kind of rotation", kind, PARTS)
        if len(parts) != len(PARTS[kind]):
            raise HandholdError(f"A {kind} needs channels for {listing(PARTS[kind])}; got {parts}.")
        for name in parts:
            if name not in names:
                raise unknown("channel", name, names)
    return rotations
