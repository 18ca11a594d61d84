"""A locally stable system whose region of attraction is known, and a quadratic estimate of one."""

import numpy as np
from matplotlib.path import Path
from scipy.integrate import solve_ivp
from scipy.optimize import differential_evolution

import handhold as hh

RATE = 50.0  # Hz
HOME = 0.02  # A demonstration ends this near the origin.
LONGEST = 40.0  # s
EXACT = {"rtol": 1e-8, "atol": 1e-10, "dense_output": True}


def van_der_pol(points):
    """Van der Pol's oscillator, in reverse: ẋ = −y, ẏ = x + (x² − 1) y, at (..., 2) points."""
    x, y = np.moveaxis(points, -1, 0)
    return np.stack([-y, x + (x**2 - 1) * y], axis=-1)


def true_region():
    """Exactly the starts inside the limit cycle arrive. Run the other way, all paths end on it."""
    solved = solve_ivp(lambda _, point: -van_der_pol(point), (0, LONGEST), (2, 0), **EXACT)
    period = 6.6633  # s
    return Path(solved.sol(np.linspace(LONGEST - period, LONGEST, 400)).T)


def demonstration(start):
    """The system's own way home from a start in its region of attraction."""

    def home(_, point):
        return np.hypot(*point) - HOME

    home.terminal = True
    solved = solve_ivp(
        lambda _, point: van_der_pol(point), (0, LONGEST), start, events=home, **EXACT
    )
    time = np.arange(0, solved.t[-1], 1 / RATE)
    return hh.Trajectory(time, solved.sol(time).T, ["x", "y"])


def best_ellipse(velocity, goal, furthest):
    """The largest ellipse about `goal` in which a quadratic V = xᵀPx falls: its area and outline.

    The field is sampled along rays, out to `furthest`. For each shape of P, the ellipse grows until
    it meets the first sample with V̇ = 2 xᵀP f(x) ≥ 0.
    """
    angles = np.linspace(0, 2 * np.pi, 181)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = np.concatenate([radius * circle for radius in np.linspace(HOME, furthest, 150)])
    rates = velocity(goal + offsets)
    rim = np.arange(len(offsets)) >= len(offsets) - len(circle)

    def root(angle, stretch):
        """R, where P = R Rᵀ and det P = 1."""
        cos, sin = np.cos(angle), np.sin(angle)
        return np.array([[cos, -sin], [sin, cos]]) * np.exp([stretch, -stretch])

    def level(shape):
        pulled = offsets @ (root(*shape) @ root(*shape).T)
        rising = np.einsum("ij,ij->i", pulled, rates) >= 0
        return float(np.einsum("ij,ij->i", pulled, offsets)[rising | rim].min())

    shapes = [(0, np.pi), (0, 0.7)]
    best = differential_evolution(lambda shape: -level(shape), shapes, tol=1e-3, seed=0).x
    return np.pi * level(best), goal + np.sqrt(level(best)) * circle @ np.linalg.inv(root(*best))
