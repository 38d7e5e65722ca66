import numpy as np
import pytest

import knomic
from knomic import Domain, Signal, Step
from knomic.program.parsing import parse_program
from knomic.targets.python import python_agent
from knomic.teaching.slanted import SlantedTree

POINTS = np.c_[np.random.default_rng(0).normal(size=(800, 3)), np.ones(800)]
X, Y = POINTS.T[:2]


def given_by(tree):
    def at(node, point):
        return at(node.sides[int(point @ node.weights >= 0)], point) if node.sides else node.weights

    return np.array([at(tree.root, each) for each in POINTS])


def test_two_slanted_tests_part_three_choices():
    choices = np.where(X + Y > 0.5, 2.0, X - 2 * Y > 0)
    tree = SlantedTree(POINTS, choices, numeric=False)
    tree.grow(3)
    assert (given_by(tree)[:, 0] == choices).mean() > 0.98


def test_a_law_that_is_mostly_at_its_limits_needs_no_test():
    tree = SlantedTree(POINTS, np.clip(4 * X - 3 * Y + 1, -1, 1), numeric=True)
    tree.grow(8)
    assert not tree.root.sides
    assert tree.root.weights == pytest.approx([4, -3, 0, 1], abs=0.02)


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
    taught = knomic.teach(Mimicry(), network, episodes=3, trials=2, max_tests=7)
    assert "approximated by weighted sums" in str(taught) and taught.best.tests <= 7
    agent = python_agent(parse_program(str(taught.program), "taught"))
    assert knomic.run(Mimicry(), agent, seed=50, episodes=2).mean_reward > -0.03 * 120
    assert knomic.run(Mimicry(), taught.agent(), seed=50, episodes=2).mean_reward > -0.03 * 120
