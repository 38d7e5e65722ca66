import numpy as np
import pytest

import knomic
from knomic import KnomicError
from knomic.interfaces.registry import open_domain

gymnasium = pytest.importorskip("gymnasium")

NAMES = """
success = "not crashed and reward >= 2"
observations = ["fuel [l]"]
actions = ["move"]
choices = ["left", "idle", "right"]
no-command = "idle"

[objects.car]
fields = ["here", "x [m]"]
present = "here"
first-row = "ego"
"""


class Road(gymnasium.Env):
    """Ends after two steps, with a crash unless the last action was 1."""

    observation_space = gymnasium.spaces.Dict(
        {"cars": gymnasium.spaces.Box(-9, 9, (4, 2)), "tank": gymnasium.spaces.Discrete(9)}
    )
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return {"cars": np.array([[1, 0.5], [1, 3], [0, 0], [1, -2]]), "tank": 7}, {}

    def step(self, action):
        steps = self.steps + 1
        observation, self.steps = self.reset()[0], steps
        return observation, 1, steps == 2, False, {"crashed": action != 1}


@pytest.fixture
def road(tmp_path):
    def opened(text=NAMES, **settings):
        (file := tmp_path / "road.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return open_domain("gym:Road-v0", {"names": str(file), **settings})

    gymnasium.register("Road-v0", Road)
    yield opened
    del gymnasium.registry["Road-v0"]


def test_names_objects_and_success_reach_the_trace(road, tmp_path):
    with road() as world:
        assert world.reset(0) == {"ego.x": 0.5, "car": [{"x": 3}, {"x": -2}], "fuel": 7}
        assert knomic.check_domain(world)
        assert knomic.run(world, lambda _: {"move": "left"}, episodes=1).success_rate == 0
        [(path, outcome)] = knomic.record(world, lambda _: {}, tmp_path / "runs")
    assert outcome.success
    units = {each.name: each.unit for each in knomic.read_traces(path).columns}
    assert units == {"car": "", "car.x": "m", "ego.x": "m", "fuel": "l"}


def test_success_can_be_a_setting(road):
    with road(success="steps > 2") as world:
        assert knomic.run(world, lambda _: {}, episodes=1).success_rate == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("observations", "observation", "Did you mean 'observations'"),
        ('"fuel [l]"', '"fuel", "oil"', "2 names are given for 1 values: tank"),
        ('"fuel [l]"', '"car"', "'car' is given twice"),
        ('"here", ', "", "cars has 2 columns"),
        ('present = "here"', 'box = "tank"', "no two-dimensional box tank"),
        (', "right"', "", "2 choices are named"),
        ('= "idle"', '= "wait"', "not among the choices"),
        ("reward >= 2", "reward or steps", "is not understood"),
        ("not crashed", "not crash", "Did you mean 'crashed'"),
    ],
)
def test_a_mistake_is_named(road, old, new, message):
    with pytest.raises(KnomicError, match=message):
        knomic.run(road(NAMES.replace(old, new)), lambda _: {}, episodes=1)
