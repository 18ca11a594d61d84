"""Put a caller's `units=` on channels that may have some units already."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from handhold.channels import Channels, UnitsLike
from handhold.errors import HandholdError
from handhold.formats.request import matches
from handhold.rotations import PARTS
from handhold.units import parse_unit, si_unit


def with_units(
    channels: Channels, given: UnitsLike, *, overrule: bool = False, left_out: Sequence[str] = ()
) -> Channels:
    """The same channels with these units. No value is converted.

    Args:
        given: One unit for all that have none, one for each, or some by name or wildcard.
        overrule: Whether one unit for all also replaces others of the same quantity.
        left_out: Other names that a mapping may hold, to no effect.
    """
    if not isinstance(given, str | Mapping):
        return Channels.of(channels.names, given, channels.rotations)
    units = dict(zip(channels.names, channels.units, strict=True))
    for kind, parts in channels.rotations:
        if len(PARTS[kind]) == 4:  # A quaternion's parts and an axis are pure numbers.
            units |= dict.fromkeys(parts[: 3 if kind == "axis_angle" else 4], "none")
    if isinstance(given, str):
        quantity = si_unit(parse_unit(given) or "")
        for name, unit in units.items():
            if unit is None or (overrule and si_unit(unit) == quantity):
                units[name] = given
    else:
        for pattern in sorted(given, key=lambda pattern: pattern in units):  # Names beat wildcards.
            matches(pattern, [*channels.names, *left_out])
            with suppress(HandholdError):
                units |= {
                    channels.names[i]: given[pattern] for i in matches(pattern, channels.names)
                }
    return Channels.of(channels.names, units, channels.rotations)
