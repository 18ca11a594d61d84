import numpy as np
import pytest

from handhold.simulated.reaches import Teacher


@pytest.mark.parametrize("dims", [2, 3])
def test_a_take_goes_from_its_start_to_the_goal_and_varies_by_seed(dims):
    teacher = Teacher(dims)
    start = teacher.workspace[0]
    take = teacher.take(start, seed=1)
    assert take.positions[0] == pytest.approx(start, abs=1e-3)
    assert take.positions[-1] == pytest.approx(teacher.goal, abs=0.01)
    assert take == teacher.take(start, seed=1) != teacher.take(start, seed=2)


def test_a_perfect_teacher_with_no_curl_goes_straight():
    teacher = Teacher(curl=0, sloppiness=0)
    x, y = (teacher.take(teacher.goal + np.array([0.2, 0.1])).positions - teacher.goal).T
    assert x == pytest.approx(2 * y)
