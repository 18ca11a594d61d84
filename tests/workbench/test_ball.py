import numpy as np
import pytest

import handhold as hh
from handhold.simulated.reaches import Teacher
from handhold.workbench.ball import ARRIVED, BOX
from handhold.workbench.props import HEIGHT, SIDE
from tests.workbench.hands import arc, drag, drags, hold, lob, press, turn_to, wait, wait_until


@pytest.fixture
def scene(bench):
    scene = turn_to(bench, bench.ball)
    drag(bench, lob(scene))
    return scene


def in_the_box(scene):
    x, y, z = scene.props.ball.position - scene.props.foot
    return max(abs(x), abs(y)) < SIDE / 2 and z < HEIGHT


def slide_box(bench, by):
    for event in drags(bench.ball, arc(bench.ball.props.foot, bench.ball.props.foot + by)):
        bench.act(lambda event=event: bench.ball.drag_box(event))


def test_the_robot_goes_to_each_start_that_it_asks_for_and_keeps_a_take_from_there(bench, scene):
    for count in (2, 3):
        assert not scene.shelf.skill.region().contains(scene.starts[0])
        assert scene.hand == pytest.approx(scene.starts[0], abs=0.02)
        drag(bench, lob(scene))
        assert scene.shelf.skill.count == count
    assert scene.shelf.skill.goal == pytest.approx(scene.props.target, abs=ARRIVED)


def test_a_mouse_with_no_depth_reaches_the_box(bench, scene):
    eye, path = np.array(scene.view.position), lob(scene)
    ahead = np.array(scene.view.look_at) - eye
    flat = eye + (path - eye) * ((path[0] - eye) @ ahead / ((path - eye) @ ahead))[:, None]
    hold(bench, flat)()
    wait_until(bench, lambda: in_the_box(scene), most=1)


def test_it_recovers_from_a_push(bench, scene):
    skill = scene.shelf.skill
    bench.act(scene.play)
    wait(bench, 0.5)
    aside = np.array([0.3, -0.2, 0.5])
    let_go = hold(bench, arc(scene.hand, aside))
    assert scene.hand == pytest.approx(aside, abs=0.03)
    let_go()
    wait_until(bench, lambda: in_the_box(scene), most=10)
    assert scene.shelf.skill is skill


@pytest.mark.parametrize("by", [(-0.15, -0.3, 0), (9, 9, 0), (-9, -9, 0)])
def test_it_follows_the_box_as_far_as_that_can_go(bench, scene, by):
    bench.act(scene.play)
    wait(bench, 0.5)
    slide_box(bench, by)
    assert np.linalg.norm(scene.props.foot - BOX) > 0.15
    wait_until(bench, lambda: in_the_box(scene), most=10)
    assert scene.trajectory().positions[-1] == pytest.approx(scene.props.target, abs=1e-3)


def test_a_take_to_the_moved_box_teaches_the_same_goal(bench, scene):
    goal = scene.shelf.skill.goal
    slide_box(bench, (0.05, 0.1, 0))
    wait_until(bench, lambda: scene.ready)
    drag(bench, lob(scene))
    assert scene.shelf.skill.count == 2
    assert scene.shelf.skill.goal == pytest.approx(goal, abs=ARRIVED)


def test_a_miss_is_questioned_and_a_first_one_refused(bench, scene):
    def miss():
        drag(bench, arc(scene.hand, scene.props.target + np.array([0, -0.2, 0.25])))

    miss()
    assert scene.shelf.question
    press(bench, scene.discard)
    press(bench, scene.shelf.new)
    miss()
    assert "missed the box" in scene.note.text
    assert scene.shelf.skill is None


def test_a_skill_in_millimetres_from_elsewhere_is_played_to_this_box(bench, scene):
    takes = [
        hh.Trajectory(take.time, 1000 * take.positions - 700, ["x", "y", "z"], units="mm")
        for take in Teacher(dims=3).takes(3)
    ]
    press(bench, lambda: scene.open("elsewhere", hh.Dynamics.learn(takes)))
    bench.act(scene.play)
    wait_until(bench, lambda: in_the_box(scene), most=10)
