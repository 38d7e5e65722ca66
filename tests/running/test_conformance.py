"""Each fault of an adapter is found, and named."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from knomic import Domain, Signal, Step, check_domain
from knomic.commands import main
from knomic.interfaces.drawing import Raster


class Walk(Domain):
    sensors = (Signal("place", None, -9, 9), Signal("side", choices=("left", "right")))
    params = ("goal",)
    actions = (Signal("stride", None, -1, 1),)

    def reset(self, seed):
        self.place, self.steps, self.goal = 0.0, 0, seed
        return self.sense()

    def step(self, actions):
        self.place += actions.get("stride", 0)
        self.steps += 1
        return Step(self.sense(), 0.0, self.steps == 5)

    def sense(self):
        return {"place": self.place, "side": "left", "goal": self.goal}


def sensing(changes):
    return {"sense": lambda self: Walk.sense(self) | changes(self)}


def broken(members):
    return type("Broken", (Walk,), members)()


FAULTS = {
    "sensors must be a list": {"sensors": "place"},
    "goal is declared twice": {"sensors": ("goal",)},
    "declares no actions": {"actions": ()},
    "low of stride is above": {"actions": (Signal("stride", None, 1, -1),)},
    "needs a low and a high": {"actions": (Signal("stride", cyclic=True),)},
    "choices of stride": {"actions": (Signal("stride", choices="ab"),)},
    "step_seconds": {"step_seconds": 0},
    "setting size": {"settings": {"size": [1, 2]}},
    "advice missing.advice does not exist": {"advice": Path("missing.advice")},
    "Did you mean 'stride'": {"keys": {"w": {"strid": 1}}},
    "Did you mean 'place'": sensing(lambda self: {"plaec": 1}),
    "place is a ndarray": sensing(lambda self: {"place": np.zeros(2)}),
    "was a number before": sensing(lambda self: {"place": "far" if self.steps else 0}),
    "not among its choices": sensing(lambda self: {"side": "middle"}),
    "parameter goal went from 0 to 1": sensing(lambda self: {"goal": self.steps}),
    "played again": sensing(lambda self: {"place": random.random()}),
    "must be a dict by name": {"sense": lambda self: [0.0]},
    "with no commands: KeyError": {"step": lambda self, actions: actions["stride"]},
    "must return a knomic.Step": {"step": lambda self, actions: (self.sense(), 0, True)},
    "finite number": {"step": lambda self, actions: Step(self.sense(), float("nan"))},
    "success must be": {"step": lambda self, actions: Step(self.sense(), 0, True, "yes")},
    "has not ended": {"step": lambda self, actions: Step({"goal": self.goal})},
    "uint8": {"draw": lambda self: Raster(np.zeros((4, 4, 3)))},
    "expert cannot play": {"expert": lambda inputs: inputs["palce"]},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message):
    result = check_domain(broken(FAULTS[message]))
    assert not result
    assert message in result.problems[0]


def test_a_sound_domain_passes():
    result = check_domain(Walk())
    assert result and (result.notes, result.steps) == ((), 30)


def test_leaving_a_range_or_never_appearing_is_only_noted():
    result = check_domain(broken(sensing(lambda self: {"place": np.float32(12), "side": None})))
    assert result
    assert "place reached 12" in result.notes[0] and "always absent: side" in result.notes[1]


def test_the_command_exits_1_on_a_problem(tmp_path):
    file = tmp_path / "idle.py"
    file.write_text("import knomic\nclass Idle(knomic.Domain):\n    reset = step = print\n")
    result = CliRunner().invoke(main, ["conform", str(file), "--json"])
    assert result.exit_code == 1
    assert json.loads(result.output)["problems"][0] == "The domain declares no inputs."
