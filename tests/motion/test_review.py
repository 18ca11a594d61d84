import re

import numpy as np
import pytest

import handhold as hh
from benchmarks.measures import size
from handhold.simulated.gestures import NAO_GESTURES, Gesture
from tests.strokes import changed


def bent(take, column, at, by):
    positions = take.positions.copy()
    positions[:, column] += by * np.exp(-(((take.time - at) / 0.6) ** 2))
    return changed(take, positions=positions, units="rad")


@pytest.mark.parametrize("count", [1, 2, 8])
def test_good_untaught_takes_are_kept(gesture, takes, count):
    motion = hh.Motion.learn(takes[:count])
    assert all(motion.review(take).consistent for take in gesture.takes(20, seed=100))


@pytest.mark.parametrize("column", range(7))
def test_a_bent_take_is_caught_with_its_joint_and_time(gesture, motion, column):
    take = gesture.take(100)
    review = motion.review(bent(take, column, at=3.0, by=-size([take.positions]) / 2))
    assert not review.consistent
    found = re.search(rf"joint{column + 1} is \S+ rad below the motion at (\S+) s", review.reason)
    assert float(found[1]) == pytest.approx(3.0, abs=0.4)


def test_the_right_path_at_a_wrong_speed_is_caught(gesture, motion):
    take = gesture.take(100)
    phase = take.time / take.duration
    for time in (take.time * 5, take.time / 5, take.duration * (phase**3 + 0.05 * phase)):
        review = motion.review(changed(take, time=time))
        assert not review.consistent
        assert "speed" in review.reason
    assert motion.review(changed(take, time=take.time * 1.5)).consistent


def test_the_threshold_moves_the_verdict_and_not_the_score(gesture, motion):
    take = gesture.take(100)
    backwards = changed(take, positions=take.positions[::-1])
    strict, lenient = motion.review(backwards), motion.review(backwards, threshold=100)
    assert (strict.consistent, lenient.consistent, strict.score) == (False, True, lenient.score)


def test_recognition_ranks_every_skill(nao, motion):
    for name, gesture in NAO_GESTURES.items():
        matches = hh.recognize(gesture.take(100), nao | {"other robot": motion})
        assert [match.name for match in matches if match.consistent] == [name] == [matches[0].name]
        assert (matches[-1].name, matches[-1].score) == ("other robot", np.inf)
    with pytest.raises(hh.HandholdError, match="same robot"):
        hh.recognize(motion.trajectory(), nao)


@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_bad_take_is_found_wherever_it_stands(takes, place):
    mixed = [*takes[:place], Gesture.random(1).take(0), *takes[place:3]]
    assert list(hh.Motion.misfits(mixed)) == [place]
    assert not hh.Motion.misfits(takes)


def test_real_bad_takes_are_found(recordings):
    assert 0 in hh.Motion.misfits(hh.read(recordings / "xarm/out_and_back"))
    misfits = hh.Motion.misfits(hh.read(recordings / "icub/base_to_left_goal"))
    assert list(misfits) == [0, 1, 2]
    assert "never moves" in misfits[0].reason
