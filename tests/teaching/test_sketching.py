import numpy as np
import pandas as pd
import pytest

import knomic
from knomic import Domain, Signal, Step
from knomic.interfaces.policy import Script
from knomic.learning.hints import Hints
from knomic.program.parsing import parse_program
from knomic.program.statements import STEP_INPUT, TIME_INPUT
from knomic.targets.python import python_agent
from knomic.teaching.course import _Course
from knomic.teaching.pruning import count_tests
from knomic.teaching.sketching import Sketches
from knomic.teaching.slanted import SlantedTree, extend
from knomic.teaching.teachers import ProgramTeacher

POINTS = np.c_[np.random.default_rng(0).normal(size=(800, 3)), np.ones(800)]
X, Y, Z = POINTS.T[:3]
NO_FLAGS = np.zeros((0, len(POINTS)), bool)


def given_by(tree):
    given = np.zeros(len(POINTS))
    for _, end in tree.root.paths():
        given[end.leaf.examples] = end.leaf.weights[0]
    return given


def test_two_slanted_tests_part_three_choices():
    choices = np.where(X + Y > 0.5, 2.0, X - 2 * Y > 0)
    tree = SlantedTree(POINTS, NO_FLAGS, choices, numeric=False)
    extend([tree], 2)
    assert (given_by(tree) == choices).mean() > 0.98


def test_a_law_that_is_mostly_at_its_limits_needs_no_test():
    tree = SlantedTree(POINTS, NO_FLAGS, np.clip(4 * X - 3 * Y + 1, -1, 1), numeric=True)
    extend([tree], 7)
    assert not tree.root.fork
    assert tree.root.leaf.weights == pytest.approx([4, -3, 0, 1], abs=0.02)


def sketched(sensors, actions, tests):
    """The program, and each of its commands on the examples."""
    columns = {f"sensor.{name}": each for name, each in sensors.items()}
    frame = pd.DataFrame(columns | {f"action.{name}": each for name, each in actions.items()})
    trace = knomic.read_traces(frame)
    program = Sketches(trace, {}, (), False, STEP_INPUT, TIME_INPUT, tests=tests).learned([0])[0]
    agent = python_agent(parse_program(str(program)))
    return program, pd.DataFrame(map(agent.step, pd.DataFrame(sensors).to_dict("records")))


def test_a_sensor_that_never_varies_gets_no_gain():
    program, _ = sketched({"x": X, "steady": 0.1}, {"push": np.tanh(X) + 0.3 * Y}, 3)
    assert "* steady" not in str(program)


def test_a_sensor_that_hardly_changes_sign_is_not_weighed_by_its_size():
    height = np.abs(X) - 0.01
    program, _ = sketched({"height": height}, {"push": np.tanh(height)}, 1)
    assert "abs" not in str(program)


def test_numbers_far_from_zero_keep_their_precision():
    push = 2_345_678 + np.where(X + Y > 0.3, X, 5 - Y)
    _, sent = sketched({"x": X + 1_013_257, "y": Y}, {"push": push}, 1)
    assert np.quantile(abs(sent.push - push), 0.95) < 0.05


def test_a_rounded_limit_is_not_beyond_the_experts():
    _, sent = sketched({"x": X}, {"push": np.clip(X, -2 / 3, 2 / 3)}, 0)
    assert 0.666 < abs(sent.push).max() <= 2 / 3


@pytest.mark.parametrize("mode", [Z > 0, np.where(Z > 0, "up", np.where(Y > 0, "left", "right"))])
def test_a_boolean_or_a_text_takes_one_test(mode):
    push = np.where(Z > 0, X, -X)
    program, sent = sketched({"x": X, "mode": mode}, {"push": push}, 1)
    assert count_tests(program) == 1 and abs(sent.push - push).max() < 0.01


def test_a_flag_and_its_opposite_are_one_test():
    cases = "always:\n  push = 1 if on = true and x > 0\n  push = 2 if on = false\n"
    declared = "sensor on: boolean\nsensor x: number\naction push: number\n"
    assert count_tests(parse_program(cases + declared)) == 2


@pytest.mark.parametrize(("values", "amounts"), [(range(9), True), ([7, 0, 3, 8, 1, 5, 2, 6, 4], False)])
def test_many_integers_are_amounts_or_codes_as_fits_best(values, amounts):
    x = np.linspace(0, 8, 100)
    gear = np.array(values)[np.round(x).astype(int)]
    program, sent = sketched({"x": x}, {"gear": gear}, 0 if amounts else 11)
    assert ("clip(" in str(program)) == amounts and (sent.gear == gear).mean() > 0.9


def test_the_tests_go_to_the_action_that_needs_them():
    gear = np.digitize(X + Y, [-1, 0, 1])
    program, sent = sketched({"x": X, "y": Y}, {"lamp": True, "push": X, "gear": gear}, 3)
    assert count_tests(program) == 3 and (sent.gear == gear).mean() > 0.95


def test_a_trial_learning_in_which_nothing_varies_gives_a_constant():
    _, sent = sketched({"x": np.ones(len(X))}, {"push": 3 + X / 100, "gear": X > -1}, 3)
    assert sent.push.to_numpy() == pytest.approx(3, abs=0.01) and sent.gear.all()


def network(inputs):
    hidden = np.tanh(np.random.default_rng(1).normal(size=(6, 2)) @ [inputs["x"], inputs["y"]] * 2)
    return {"push": float(np.sin(hidden.sum()))}


class Mimicry(Domain):
    sensors = (Signal("x"), Signal("y"), Signal("flag"))
    actions = (Signal("push", low=-1, high=1),)

    def reset(self, seed):
        self.random, self.steps = np.random.default_rng(seed), 0
        return self.inputs()

    def inputs(self):
        self.now = dict(zip("xy", self.random.uniform(-1, 1, 2).tolist(), strict=True), flag=self.steps > 9)
        return self.now

    def step(self, actions):
        error, self.steps = actions["push"] - network(self.now)["push"], self.steps + 1
        return Step(self.inputs(), -(error**2), self.steps == 120)


def test_an_expert_with_no_plain_law_is_sketched_within_the_limit_on_tests():
    taught = knomic.teach(Mimicry(), network, episodes=2, trials=1, max_tests=7, questions=100)
    assert "approximated by weighted sums" in str(taught) and taught.best.tests <= 7
    agent = python_agent(parse_program(str(taught.program), "taught"))
    assert knomic.run(Mimicry(), agent, seed=50, episodes=2).mean_reward > -0.03 * 120
    assert knomic.run(Mimicry(), taught.agent(), seed=50, episodes=2).mean_reward > -0.03 * 120


def test_a_sketch_that_repeats_its_lessons_is_still_shrunk():
    class Wander(Domain):
        sensors, actions = (Signal("x"), Signal("y")), (Signal("push"),)

        def reset(self, seed):
            self.points = np.random.default_rng(seed).uniform(-1, 1, (60, 2)).tolist()
            return self.step({}).inputs

        def step(self, actions):
            return Step(dict(zip("xy", self.points.pop(), strict=True)), 1.0, not self.points)

    def expert(inputs):
        return {"push": inputs["x"] + 0.1 * np.sin(2 * inputs["y"]) + 0.1 * abs(inputs["x"] - 0.3)}

    course = _Course(Wander(), 0, 1, 7, Hints())
    course._lessons += ProgramTeacher(Wander(), Script(expert)).lessons([0, 1], None)
    trace = knomic.read_traces([each.steps for each in course._lessons])
    course._rounds.append(
        whole := course._sketched(Sketches(trace, {}, (), False, STEP_INPUT, TIME_INPUT, tests=7))
    )
    assert course._is_exact(whole) and course.result().best.tests < whole.tests
