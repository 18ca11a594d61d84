"""Gribovskaya, d'Halluin and Billard, Fig. 3 and 4: the region of applicability, against a truth.

Demonstrations are simulated from a known system. The paper's model (no guard) is learned from two,
and asks for the others: by the paper's rule (likelihood), and by the default one (coverage).
"""

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

import handhold as hh
from examples import gallery
from examples.lyapunov import LONGEST, best_ellipse, demonstration, true_region, van_der_pol
from handhold.report.style import BLUE, GREEN, INK, MUTED, ORANGE

FIRST_STARTS = (-1.0, 0.5), (0.8, 0.6)
TAKES = 8
CHOICES = 20  # Suggestions from which the teacher picks.
SHOWN = 2, 3, 5, 8
STRATEGIES = "likelihood", "coverage"
CORNER = np.array([2.8, 3.4])  # Of the view, and of the grid on which areas are counted.
TICKS = np.linspace(-CORNER, CORNER, 120).T
GRID = np.stack(np.meshgrid(*TICKS), axis=-1)
POINTS = GRID.reshape(-1, 2)
CELL = float(np.prod(TICKS[:, 1] - TICKS[:, 0]))
INWARD = 0.9  # Starts keep this far in from the true region's edge, where paths circle for long.
STEP = 0.02  # s, of the integration that checks the region.

TAKE = {"color": BLUE, "lw": 1.2, "marker": "o", "markevery": [0], "ms": 4}
TRUTH = {"color": INK, "lw": 1.8}
ELLIPSE = {"color": ORANGE, "lw": 1.8}
ASKED = {"color": ORANGE, "ls": "", "marker": "X", "ms": 11, "mec": "white", "zorder": 5}
REGION = {"color": GREEN, "alpha": 0.3, "lw": 0}


def teach(truth, strategy):
    """The skill after each take from the second on, and the takes.

    The system has no way home from outside its own region, so the teacher moves such a start
    inward, and passes it over if that is known ground.
    """
    takes = [demonstration(start) for start in FIRST_STARTS]
    skills = [hh.Dynamics.learn(takes, guard=False)]
    workspace = truth.vertices.min(axis=0), truth.vertices.max(axis=0)
    while len(takes) < TAKES:
        starts = skills[-1].suggest(CHOICES, workspace, strategy)
        while (beyond := ~truth.contains_points(starts / INWARD)).any():
            starts = np.where(beyond[:, None], INWARD * starts, starts)
        takes.append(demonstration(starts[np.argmin(skills[-1].region().contains(starts))]))
        skills.append(skills[-1].teach(takes[-1]))
    return skills, takes


def share_that_arrives(skill, starts):
    """By plain Euler steps all the way, which the region's own estimate does not take."""
    away = starts
    for _ in range(round(LONGEST / STEP)):
        away = away[np.linalg.norm(away - skill.goal, axis=1) > 0.05]
        if not len(away):
            break
        away = away + STEP * skill.velocity(away)
    return 1 - len(away) / len(starts)


def share_outside(inside, truth):
    """The percentage of a region, given as a mask on the grid, that lies outside the true one."""
    return float(100 * (1 - truth.contains_points(POINTS[inside]).mean()))


def measure(skills, truth):
    true = truth.contains_points(POINTS)
    ours = [skill.region().contains(POINTS) for skill in skills]
    return {
        "takes": [skill.count for skill in skills],
        "area of the region": [skill.region().volume for skill in skills],
        "% of the true region in it": [float(100 * inside[true].mean()) for inside in ours],
        "% of it outside the true region": [share_outside(inside, truth) for inside in ours],
        "% of its starts that arrive": [
            100 * share_that_arrives(skill, POINTS[inside][::20])
            for skill, inside in zip(skills, ours, strict=True)
        ],
    }


def draw_field(axes, velocity, truth):
    rates = velocity(POINTS).reshape(GRID.shape)
    axes.streamplot(*TICKS, rates[..., 0], rates[..., 1], 0.7, color=MUTED + "70", linewidth=0.6)
    axes.plot(*truth.vertices.T, **TRUTH)
    axes.set(xlim=TICKS[0, [0, -1]], ylim=TICKS[1, [0, -1]], aspect="equal")
    axes.grid(False)


def draw_skill(axes, skill, takes, truth):
    inside = skill.region().contains(POINTS).reshape(GRID.shape[:2])
    axes.contourf(*TICKS, inside, [0.5, 1.5], colors=[GREEN], alpha=REGION["alpha"])
    draw_field(axes, skill.velocity, truth)
    for take in takes[: skill.count]:
        axes.plot(*take.positions.T, **TAKE)


def legend(figure, name, mark):
    marks = {
        "true region of attraction": Line2D([], [], **TRUTH),
        "take": Line2D([], [], **TAKE),
        "region of applicability": Patch(**REGION),
        name: Line2D([], [], **mark),
    }
    figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=len(marks))


def figure_3(folder, skills, takes, truth, ellipses):
    title = "A known system, and fields learned from simulated takes of it"
    with gallery.picture(folder / "region.png", title, 5.0) as figure:
        known, *learned = panels = figure.subplots(1, len(ellipses), sharey=True)
        draw_field(known, van_der_pol, truth)
        for axes, skill in zip(learned, skills, strict=True):
            draw_skill(axes, skill, takes, truth)
        for axes, (name, (area, outline)) in zip(panels, ellipses.items(), strict=True):
            axes.plot(*outline.T, **ELLIPSE)
            axes.set_title(f"{name.capitalize()}: ellipse of area {area:.2g}")
        legend(figure, "best quadratic Lyapunov estimate", ELLIPSE)


def figure_4(folder, lessons, truth):
    title = "The region grows as the robot asks for simulated takes"
    with gallery.picture(folder / "region_growth.png", title, 7.4) as figure:
        panels = figure.subplots(len(lessons), len(SHOWN), sharex=True, sharey=True)
        for row, (strategy, (skills, takes)) in zip(panels, lessons.items(), strict=True):
            for axes, count in zip(row, SHOWN, strict=True):
                skill = skills[count - len(FIRST_STARTS)]
                draw_skill(axes, skill, takes, truth)
                if count < len(takes):
                    axes.plot(*takes[count].positions[0], **ASKED)
                axes.set_title(f"{count} takes: area {skill.region().volume:.1f}")
            row[0].set_ylabel(f"starts by {strategy}")
        legend(figure, "next start asked for", ASKED)


def main(arguments=None):
    folder = gallery.parser(__doc__).parse_args(arguments).folder
    truth = true_region()
    lessons = {strategy: teach(truth, strategy) for strategy in STRATEGIES}
    growth = {strategy: measure(skills, truth) for strategy, (skills, _) in lessons.items()}
    for strategy, table in growth.items():
        gallery.print_table(f"Fig. 4, simulated takes from starts chosen by {strategy}", table)

    skills, takes = lessons["likelihood"]
    ends = skills[0], skills[-1]
    fields = {"true system": (van_der_pol, np.zeros(2))}
    fields |= {f"{skill.count} takes": (skill.velocity, skill.goal) for skill in ends}
    ellipses = {name: best_ellipse(*field, CORNER.max()) for name, field in fields.items()}
    true_area = float(CELL * truth.contains_points(POINTS).sum())
    areas = {
        "field": list(fields),
        "region": [true_area, *(skill.region().volume for skill in ends)],
        "best ellipse": [area for area, _ in ellipses.values()],
        "% of the ellipse outside the true region": [
            share_outside(Path(outline).contains_points(POINTS), truth)
            for _, outline in ellipses.values()
        ],
    }
    gallery.print_table("Fig. 3, areas", areas)
    figure_3(folder, ends, takes, truth, ellipses)
    figure_4(folder, lessons, truth)
    return growth, areas


if __name__ == "__main__":
    main()
