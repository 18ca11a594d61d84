"""A motion's joints over time, as small SVG plots of the mean and the spread."""

from html import escape

import numpy as np

from handhold.motion.motion import Motion
from handhold.numerics import Array

MOST_PLOTS = 6
WIDTH, HEIGHT = 170, 28  # Of a plot, in CSS pixels.


def chart(motion: Motion, mean: Array, spread: Array) -> str:
    """HTML for the joints that move most, from (n, d) values at even times."""
    travel = np.ptp(mean, axis=0)
    moving = sorted(map(motion.channels.index, motion.moving), key=lambda column: -travel[column])
    return "".join(
        f"<figure><figcaption>{escape(motion.names[column])}"
        f"<span>{travel[column]:.2f} {motion.units[column]}</span></figcaption>"
        f"{_plot(mean[:, column], spread[:, column])}</figure>"
        for column in sorted(moving[:MOST_PLOTS])
    )


def _plot(mean: Array, spread: Array) -> str:
    across = np.linspace(0, WIDTH, len(mean))
    span = (mean - spread).min(), (mean + spread).max()

    def points(values: Array) -> list[str]:
        down = np.interp(values, span, (HEIGHT - 2, 2))
        return [f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)]

    band = " ".join(points(mean + spread) + points(mean - spread)[::-1])
    return (
        f'<svg width="{WIDTH}" height="{HEIGHT}"><polygon points="{band}"/>'
        f'<polyline points="{" ".join(points(mean))}"/></svg>'
    )
