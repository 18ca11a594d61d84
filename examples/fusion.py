"""Cho and Jo, §4.2: three motions taught limb by limb to a simulated NAO, and two fusions of them.

Gives K and q of each motion, their joints over time (Fig. 4), and the robot playing them (Fig. 5).
"""

import numpy as np

import handhold as hh
from examples import gallery
from handhold.report.style import BLUE, GREEN, INK, ORANGE
from handhold.robot import load_robot
from handhold.simulated.gestures import NAO_GESTURES

TEACHINGS = 5
SHIFT = 1.3  # s from the start of the legs to that of the arms.
PAPER = {"K, in the paper": [9, 10, 7, 12, 13], "q, in the paper": [3, 4, 5, 5, 6]}
LIMBS = {
    "left arm": (BLUE, "LShoulderPitch", "LElbowRoll"),
    "right arm": (ORANGE, "RShoulderPitch", "RElbowRoll"),
    "left leg": (GREEN, "LKneePitch", "LHipPitch"),
    "right leg": (INK, "RKneePitch", "RHipPitch"),
}


def compose():
    """{name: (motion, its parts)}, where a part is a taught motion and the time when it starts."""
    left, right, sit = (
        hh.Motion.learn(NAO_GESTURES[name].takes(TEACHINGS))
        for name in ("left_arm_raise", "right_arm_raise", "sit_down")
    )
    arms = hh.fuse(left, right)
    whole = hh.fuse(sit, arms, delay=SHIFT)
    return {
        "(a) left arm": (left, []),
        "(b) right arm": (right, []),
        "(c) sit down": (sit, []),
        "(d) both arms": (arms, [(left, 0.0), (right, 0.0)]),
        f"(e) sit, arms {SHIFT} s later": (whole, [(sit, 0.0), (left, SHIFT), (right, SHIFT)]),
    }


def off_its_parts(motion, parts):
    """The furthest in radians that a limb is from the motion in which it was taught."""
    fused = motion.trajectory()
    gaps = []
    for part, start in parts:
        limb = [part.names.index(name) for name in part.moving]
        gaps.append(np.abs(fused.positions - part.at(fused.time - start)[0])[:, limb].max())
    return float(max(gaps))


def figure_4(folder, motions):
    title = "Three taught motions and two fusions, on a simulated NAO"
    with gallery.picture(folder / "fusion.png", title, 5.6) as figure:
        panels = figure.subplots(len(LIMBS), len(motions), sharex=True, sharey="row")
        for column, (name, motion) in zip(panels.T, motions.items(), strict=True):
            played = motion.trajectory()
            spread = motion.spread(played.time)
            for axes, (color, *joints) in zip(column, LIMBS.values(), strict=True):
                for joint, line in zip(joints, ("-", "--"), strict=True):
                    index = motion.names.index(joint)
                    mean, band = played.positions[:, index], 2 * spread[:, index]
                    axes.plot(played.time, mean, line, color=color, label=joint)
                    axes.fill_between(played.time, mean - band, mean + band, fc=color, alpha=0.2)
            column[0].set_title(name)
            column[-1].set_xlabel("s")
        for row, limb in zip(panels, LIMBS, strict=True):
            row[0].set_ylabel(f"{limb}, rad")
            row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))


def figure_5(folder, robot, runs):
    title = "The five motions, played by a simulated NAO under physics"
    with gallery.picture(folder / "fusion_snapshots.png", title, 4.8) as figure:
        panels = figure.subplot_mosaic("aabbcc;.ddee.").values()
        gallery.draw_snapshots(panels, robot, [run.actual for run in runs.values()], 4)
        for axes, name in zip(panels, runs, strict=True):
            axes.set_title(name)


def main(arguments=None):
    folder = gallery.parser(__doc__).parse_args(arguments).folder
    composed, nao = compose(), load_robot("nao")
    motions = {name: motion for name, (motion, _) in composed.items()}
    runs = {name: gallery.played(nao, motion) for name, motion in motions.items()}
    table = {
        "K": [motion.mixture.components for motion in motions.values()],
        "q": [motion.mixture.latent_dims for motion in motions.values()],
        **PAPER,
        "limbs off their source, rad": [
            off_its_parts(motion, parts) if parts else "" for motion, parts in composed.values()
        ],
        "tracking error, rad RMS": [float(run.rms) for run in runs.values()],
    }
    gallery.print_table("Fusion, on a simulated NAO", {"motion": motions.keys()} | table)
    figure_4(folder, motions)
    figure_5(folder, nao, runs)
    return table


if __name__ == "__main__":
    main()
