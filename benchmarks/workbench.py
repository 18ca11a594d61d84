"""The server's time from the release of the mouse to the updated skill: taught, stored and drawn.

Each scene is measured in a new process, so that its first take is a user's first.
"""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from benchmarks.measures import Figure, show
from handhold.robot import load_robot
from handhold.workbench import Workbench
from tests.workbench import hands

TAKES = 10
EVENTS = 50  # A drag of 2.5 s.
TARGETS = {"Motions": 0.1, "2D flow": 0.3, "Ball in box": None}  # s


def hold_next(bench, number):
    """Drag a take, from the suggested start where there is one, without letting go."""
    scene = bench.scene
    if scene is bench.motions:
        path = hands.raising(scene, "left", 0.01 * (number % 3), EVENTS)
        return hands.hold(bench, path, "left hand")
    if scene is bench.plane:
        start = scene.suggestion if number else (-0.3, 0.15)
        return hands.hold(bench, hands.stroke(start, events=EVENTS))
    return hands.hold(bench, hands.lob(scene, EVENTS))


def release_times(title):
    """CPU seconds for each take. One that is questioned is kept, and both steps are counted."""
    with (
        threadpool_limits(1),
        TemporaryDirectory() as folder,
        Workbench.open(Path(folder), load_robot("nao")) as bench,
    ):
        scene, times = hands.turn_to(bench, bench.scenes[title]), []
        for number in range(TAKES):
            let_go = hold_next(bench, number)
            start = time.process_time()
            let_go()
            if scene.shelf.question:
                bench.act(scene.keep)
            times.append(time.process_time() - start)
            hands.wait_until(bench, lambda: scene.ready)
        assert scene.shelf.skill.count == TAKES, scene.note
    return times


def run():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for title, target in TARGETS.items():
            times = pool.submit(release_times, title).result()
            for which, seconds in (
                ("first take", times[0]),
                (f"median of {TAKES}", statistics.median(times)),
                (f"slowest of {TAKES}", max(times)),
            ):
                name = f"Workbench, {title}: release to updated skill, {which}"
                yield Figure(name, seconds, "s", at_most=target)


if __name__ == "__main__":
    show(run())
