"""What there is to say about a skill, for terminals, pages and programs alike."""

from typing import Any

import numpy as np

from handhold.numerics import Array

_MOST_DECIMALS = 6  # A micrometre or a microradian: finer than any robot.
_SAMPLES = 400  # Along a motion: finer than a plot or four digits can show.


def counted(count: int, noun: str) -> str:
    """Such as "1 take" or "8 takes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def labels(skill: Any) -> list[str]:
    """Each channel's name, with its unit where it has one."""
    return [
        name if unit in (None, "none") else f"{name} [{unit}]"
        for name, unit in zip(skill.names, skill.units, strict=True)
    ]


def headline(skill: Any) -> str:
    """A skill in one phrase. It computes nothing, so every command can end with it."""
    size = f"{counted(len(skill.names), 'channel')} over {skill.duration:.2f} s"
    return f"a {kind_in_words(skill)} of {size}, from {counted(skill.count, 'take')}"


def kind_in_words(skill: Any) -> str:
    """What users call this kind of skill."""
    if skill.kind == "motion":
        return "compact motion" if skill.is_compact else "motion"
    return "goal-reaching skill"


def sampled(motion: Any) -> tuple[Array, Array, Array]:
    """Even times (n,) over a motion, with its mean and spread (n, d) at them."""
    time = np.linspace(0, motion.duration, _SAMPLES)
    return time, motion.at(time)[0], motion.spread(time)


def facts(skill: Any) -> dict[str, Any]:
    """What `handhold show --json` prints."""
    common = {
        "kind": skill.kind,
        "count": skill.count,
        "duration": skill.duration,
        "names": list(skill.names),
        "units": list(skill.units),
        "rotations": [rotation._asdict() for rotation in skill.rotations],
    }
    if skill.kind == "motion":
        own = {
            "compact": skill.is_compact,
            "components": int(skill.mixture.components),
            "latent_dims": int(skill.mixture.latent_dims),
            "moving": list(skill.moving),
        }
    else:
        own = {"guard": skill.guard, "volumes": [float(volume) for volume in skill.volumes]}
    return common | own | {key: column.tolist() for key, column in _columns(skill).items()}


def key_figures(skill: Any) -> dict[str, str]:
    """The few figures that head a report."""
    figures = {"takes": f"{skill.count:,}", "duration": f"{skill.duration:.2f} s"}
    if skill.kind == "motion":
        return figures | {
            "channels that move": f"{len(skill.moving)} of {len(skill.names)}",
            "components": f"K = {skill.mixture.components}",
            "latent dimensions": f"q = {skill.mixture.latent_dims}",
        }
    return figures | {
        "dimensions": str(len(skill.names)),
        "region's volume": f"{skill.region().volume:.3g}",
        "guard": "on" if skill.guard else "off",
    }


def channel_table(skill: Any) -> list[list[str]]:
    """A heading, and a row for each channel."""
    columns = _columns(skill)
    rows = np.column_stack(list(columns.values()))
    return [["channel", "unit", *columns]] + [
        [name, unit or "unknown", *rounded(row)]
        for name, unit, row in zip(skill.names, skill.units, rows, strict=True)
    ]


def rounded(values: Array) -> list[str]:
    """Values of one channel, all with the decimals that show the largest to four digits."""
    largest = np.abs(values).max() or 1.0
    decimals = int(np.clip(3 - np.floor(np.log10(largest)), 0, _MOST_DECIMALS))
    return [f"{value:z.{decimals}f}" for value in values]


def _columns(skill: Any) -> dict[str, Array]:
    """Figures with a value for each channel. A motion's spread is its root mean square."""
    if skill.kind == "dynamics":
        points = np.concatenate(skill.paths)
        return {"goal": skill.goal, "lowest": points.min(axis=0), "highest": points.max(axis=0)}
    _, mean, spread = sampled(skill)
    return {
        "start": mean[0],
        "end": mean[-1],
        "lowest": mean.min(axis=0),
        "highest": mean.max(axis=0),
        "spread": np.sqrt(np.mean(spread**2, axis=0)),
    }
