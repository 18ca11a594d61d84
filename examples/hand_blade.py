"""Cho and Jo, §4.1: a hand-blade strike, taught ten times to a simulated NAO at 20 Hz.

Gives K and q after each teaching (Table 1), the motion and its principal directions (Fig. 2), and
the error beside the batch method's (Fig. 3). With --takes, Table 1 and Fig. 3 of your recordings.
"""

import sys
from itertools import accumulate
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

import handhold as hh
from benchmarks.measures import path_error
from benchmarks.peers import SAMPLES, Batch, trimmed
from examples import gallery
from handhold.report.style import BLUE, GREEN, INK, MUTED, ORANGE, RULE
from handhold.robot import load_robot
from handhold.simulated.gestures import NAO_GESTURES

TEACHINGS = 10
PAPER = {"K": [13, 10, 9, 9, 9, 9, 9, 9, 9, 9], "q": [4] * TEACHINGS}
JOINTS = {"LShoulderPitch": BLUE, "LElbowRoll": GREEN, "RShoulderPitch": ORANGE, "RElbowRoll": INK}
DIRECTIONS = 4


def teach(takes):
    """The motion after each take: as Handhold keeps it, and by the paper's own compact loop."""
    first = hh.Motion.learn(takes[0])
    return {
        name: list(accumulate(takes[1:], hh.Motion.teach, initial=motion))
        for name, motion in (("default", first), ("compact", first.compact()))
    }


def batches(takes):
    """The batch method after each take, with the first, middle or last one as its template."""
    return {
        template: {n: Batch(takes[:n], template - 1) for n in range(template, len(takes) + 1)}
        for template in (1, (len(takes) + 1) // 2, len(takes))
    }


def reproductions(motions, batch):
    """{method: {teachings: (200, d) path}}. The paper's loop reproduces by regression."""
    paths = {"default": {}, "compact": {}}
    for full, compact in zip(*motions.values(), strict=True):
        phase = np.linspace(0, 1, SAMPLES)
        paths["default"][full.count] = full.at(phase * full.duration)[0]
        paths["compact"][full.count] = compact.mixture.regress(phase * compact.duration)[0]
    for template, fits in batch.items():
        paths[f"batch, template {template}"] = {n: fit.positions for n, fit in fits.items()}
    return paths


def mean_square_error(path, takes):
    """To the takes, each aligned with `path` by plain DTW, so that all methods have one judge."""
    matches = [hh.align(path, trimmed(take.time, take.positions)[1]) for take in takes]
    return float(np.mean([match.cost / len(match.path) for match in matches]))


def scored(paths, score):
    return {name: {n: score(path, n) for n, path in by.items()} for name, by in paths.items()}


def table_1(motions):
    return {
        f"{letter}, {name}": [getattr(motion.mixture, size) for motion in taught]
        for letter, size in (("K", "components"), ("q", "latent_dims"))
        for name, taught in motions.items()
    }


def report(folder, subject, sizes, errors):
    """Table 1 and Fig. 3. `errors` is {measure: {method: {teachings: value}}}."""
    counts = range(1, len(sizes["K, default"]) + 1)
    gallery.print_table(f"Table 1, {subject}", {"teaching": counts} | sizes)
    for measure, methods in errors.items():
        rows = {name: [by.get(n, "") for n in counts] for name, by in methods.items()}
        gallery.print_table(f"Fig. 3, {measure}", {"teaching": counts} | rows)

    styles = [(BLUE, "o-"), (GREEN, ".:"), (ORANGE, "D--"), (INK, "^--"), (MUTED, "s--")]
    title = f"Take by take or in a batch: {subject}"
    with gallery.picture(folder / "errors.png", title, 3.6) as figure:
        [panels] = figure.subplots(1, len(errors), squeeze=False)
        for axes, (measure, methods) in zip(panels, errors.items(), strict=True):
            for (name, by), (color, marks) in zip(methods.items(), styles, strict=False):
                axes.plot(by.keys(), by.values(), marks, color=color, ms=5, label=name)
            axes.set(title=measure, xlabel="teachings", xticks=counts, ylim=0)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)


def principal(motion):
    """The principal directions of a motion's mixture, in radians as the batch method's are.

    `mixture.basis` spans the same space, but weighs each joint by what it carries.
    """
    path = motion.mixture.regress(np.linspace(0, motion.duration, SAMPLES))[0]
    return PCA(DIRECTIONS, svd_solver="full").fit(path)


def degrees_between(ours, theirs):
    """The widest angle between a principal direction of one fit and the same one of another."""
    cosines = np.abs(np.sum(ours.components_ * theirs.components_[:DIRECTIONS], axis=1))
    return float(np.degrees(np.arccos(cosines.min())))


def draw_joints(axes, time, path, takes):
    for joint, color in JOINTS.items():
        column = takes[0].names.index(joint)
        for take in takes:
            duration, postures = trimmed(take.time, take.positions)
            axes.plot(np.linspace(0, duration, SAMPLES), postures[:, column], color=RULE, lw=0.7)
        axes.plot(time, path[:, column], color=color, lw=1.8, label=joint, zorder=3)
    axes.set_xlabel("s")


def draw_directions(axes, fit, like, motion):
    """The moving joints' part in each direction, whose sign is free and is chosen as in `like`."""
    directions = fit.components_[:DIRECTIONS].T
    directions = directions * np.sign(np.sum(directions * like.components_[:DIRECTIONS].T, axis=0))
    shown = directions[[motion.names.index(name) for name in motion.moving]]
    axes.imshow(shown, cmap="RdBu", vmin=-1.3, vmax=1.3, aspect="auto")
    for (row, column), value in np.ndenumerate(shown):
        axes.text(column, row, f"{value:z.1f}", ha="center", va="center", size=8)
    shares = fit.explained_variance_ratio_[:DIRECTIONS]
    axes.set_xticks(range(DIRECTIONS), [f"{share:.0%}" for share in shares])
    axes.set_yticks(range(len(shown)), motion.moving)
    axes.set_xlabel("principal directions, by variance")
    axes.grid(False)


def figure_2(folder, takes, motions, batch):
    nao, last = load_robot("nao"), motions[-1]
    title = "A hand-blade strike, taught to a simulated NAO"
    with gallery.picture(folder / "hand_blade.png", title, 8.0) as figure:
        plots, film = figure.subfigures(2, height_ratios=(5, 2.2))
        *stages, (joints, directions) = plots.subplots(2, 4, sharey="row").T
        draw_joints(joints, batch.time, batch.positions, takes)
        draw_directions(directions, batch.pca, batch.pca, last)
        joints.set_title("Batch, all ten")
        for (joints, directions), count in zip(stages, (1, 5, TEACHINGS), strict=True):
            played = motions[count - 1].trajectory()
            draw_joints(joints, played.time, played.positions, takes[:count])
            draw_directions(directions, principal(motions[count - 1]), batch.pca, last)
            joints.set_title(f"After teaching {count}")
        stages[0][0].set_ylabel("rad")
        plots.legend(*joints.get_legend_handles_labels(), loc="outside upper right", ncols=4)
        strip = film.subplots()
        gallery.draw_snapshots([strip], nao, [gallery.played(nao, last).actual], 10)
        strip.set_title(f"Played under physics, after teaching {TEACHINGS}")


def experiment(takes):
    motions, batch = teach(takes), batches(takes)
    paths = reproductions(motions, batch)
    errors = scored(paths, lambda path, n: mean_square_error(path, takes[:n]))
    return motions, batch, paths, errors


def simulated(folder):
    gesture = NAO_GESTURES["hand_blade"]
    takes, truth = gesture.takes(TEACHINGS), gesture.truth().positions
    motions, batch, paths, to_takes = experiment(takes)
    to_truth = scored(paths, lambda path, _: path_error(path, truth))
    sizes = table_1(motions)
    sizes["q, batch"] = [int(fit.pca.n_components_) for fit in batch[1].values()]
    final = batch[1][TEACHINGS]
    sizes["directions off the batch's, °"] = [
        degrees_between(principal(motion), final.pca) for motion in motions["default"]
    ]
    sizes |= {f"{letter}, in the paper": row for letter, row in PAPER.items()}
    errors = {
        "Mean square error to the takes, rad²": to_takes,
        "Path error to the true gesture, rad": to_truth,
    }
    report(folder, "a simulated hand-blade strike", sizes, errors)
    figure_2(folder, takes, motions["default"], final)
    return sizes, to_takes, to_truth


def recorded(folder, source):
    """The first ten takes in `source` that fit the others."""
    takes = hh.read(source)
    misfits = hh.Motion.misfits(takes)
    for index, review in misfits.items():
        print(f"Left out {takes[index].source}: {review.reason}")
    fitting = [take for index, take in enumerate(takes) if index not in misfits] or takes
    takes = [take.matched_to(fitting[0].channels) for take in fitting[:TEACHINGS]]
    motions, _, _, to_takes = experiment(takes)
    sizes = table_1(motions)
    report(folder, source.resolve().name, sizes, {"Mean square error to the takes": to_takes})
    return sizes, to_takes


def main(arguments=None):
    parser = gallery.parser(__doc__)
    parser.add_argument("--takes", type=Path, help="a folder of recordings, to use instead")
    given = parser.parse_args(arguments)
    try:
        return recorded(given.folder, given.takes) if given.takes else simulated(given.folder)
    except hh.HandholdError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
