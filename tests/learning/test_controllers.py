"""Laws and thresholds as practitioners write them, each replayed in Soar on episodes that were not shown."""

import pytest

import knomic
from tests.learning.scripts import Expert, learn_from


class Short(Expert):
    steps = 150

    def brief(self, uniform):
        self.total, self.last, self.on, self.peak, self.high = 0.0, None, False, 0.0, 0
        return {"target": uniform(40, 60), "mass": uniform(2, 9)}


class Product(Short):
    def act(self, s):
        return {"power": s["mass"] * s["x"] / 4}


class Rounded(Short):
    def act(self, s):
        return {"power": 5.0 * round((0.8 * s["x"] + 10) / 5)}


class ProportionalIntegral(Short):
    def act(self, s):
        self.total += (s["target"] - s["x"]) * (self.t > 0)
        return {"power": 2 * (s["target"] - s["x"]) + 0.1 * self.total}


class Damped(Short):
    def act(self, s):
        rate, self.last = 0 if self.last is None else s["x"] - self.last, s["x"]
        return {"power": 2 * (s["target"] - s["x"]) - 3 * rate}


class BySymbol(Short):
    def sense(self):
        return {**super().sense(), "grade": "abcd"[int(self.wave("grade", 0, 12, speed=2)) % 4]}

    def act(self, s):
        return {"power": {"a": 12.0, "b": 35.0, "c": 20.0, "d": 60.0}[s["grade"]]}


class Thermostat(Short):
    steps = 300

    def act(self, s):
        self.enter("heat" if s["x"] < s["target"] else "rest")
        self.on = s["y"] > 65 or (self.on and s["y"] >= 35)
        return {"fan": self.on, "do": self.mode}


class FallFromPeak(Short):
    steps = 300

    def act(self, s):
        self.peak = max(self.peak, s["x"])
        if self.mode == "climb" and s["x"] < self.peak - 10:
            self.enter("wait")
        elif not self.mode or (self.mode == "wait" and self.elapsed >= 12):
            self.enter("climb")
            self.peak = s["x"]


class Sustained(Short):
    steps = 300

    def act(self, s):
        self.high = self.high + 1 if s["x"] > s["target"] else 0
        if self.mode == "watch" and self.high > 20:
            self.enter("alarm")
        elif not self.mode or (self.mode == "alarm" and s["x"] < s["target"]):
            self.enter("watch")


@pytest.mark.parametrize(
    ("expert", "phrase"),
    [
        (Product, "mass"),
        (Rounded, "round("),
        (ProportionalIntegral, "integral of"),
        (Damped, "rate of"),
        (BySymbol, "grade"),
        (Thermostat, "until"),
        (FallFromPeak, "highest x"),
        (Sustained, " for 20 s"),
    ],
)
def test_it_is_learned_as_it_was_written(expert, phrase):
    assert phrase in str(learn_from(expert))


def test_an_erratic_command_is_not_taken_for_one_that_is_held():
    class Erratic(Expert):
        steps = 8

        def act(self, s):
            return {"turn": self.rng.choice([45, -45, 135])}

    with knomic.learn(Erratic.demonstrations()).agent() as agent:
        assert agent.step({"x": 50.0, "y": 50.0, "z": 50.0})["turn"] in (45, -45, 135)
