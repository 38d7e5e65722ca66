"""Laws and thresholds as practitioners write them, each replayed in Soar on episodes that were not shown."""

import math

import pytest

import knomic
from benchmarks.batches.plants import Canary, Sepsis
from benchmarks.harness import demonstrations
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


class RatingCurve(Short):
    def act(self, s):
        return {"valve": round(40 * s["mass"] / math.sqrt(110 - s["x"]), 1)}


class Ramp(Short):
    def act(self, s):
        self.enter("up" if self.t % 50 < 30 else "down")
        goal = s["target"] if self.mode == "up" else 10.0
        self.total += max(-4.0, min(4.0, goal - self.total))
        return {"speed": self.total}


class Pulses(Short):
    def act(self, s):
        self.enter("jog" if s["x"] > 30 else "rest")
        return {"motor": self.mode == "jog" and self.elapsed % 7 < 2}


class Filtered(Short):
    def sense(self):
        return {"x": self.wave("x") + self.rng.gauss(0, 15)}

    def act(self, s):
        self.last = s["x"] if self.last is None else self.last + 0.2 * (s["x"] - self.last)
        return {"alarm": self.last > s["target"]}


class Easing(Short):
    def act(self, s):
        self.total += 0.2 * (s["mass"] * s["x"] - self.total) * (self.t > 0)
        return {"power": self.total}


class Weakest(Short):
    def sense(self):
        return {f"cell-{k}": self.wave(f"cell-{k}") for k in range(4)}

    def act(self, s):
        return {"charge": min(s[f"cell-{k}"] for k in range(4)) < 30}


class Chase(Short):
    units = {"heading": "deg"}  # noqa: RUF012

    def sense(self):
        return {name: self.wave(name) for name in ("x", "y", "prey-x", "prey-y")}

    def act(self, s):
        east, north = s["prey-x"] - s["x"], s["prey-y"] - s["y"]
        return {"heading": math.degrees(math.atan2(north, east)), "bite": math.hypot(east, north) < 20}


class Chain(Short):
    def act(self, s):
        rules = {
            "a": s["x"] > 60 and s["y"] > 50,
            "b": s["z"] < 40 and s["y"] < 60,
            "c": s["x"] < 40,
            "d": True,
        }
        return {"do": next(name for name, holds in rules.items() if holds)}


class Trimmed(Short):
    def act(self, s):
        self.total += max(-1.5, min(0.1 * (s["target"] - s["x"]), 2))
        return {"power": round(500 + self.total, 1)}


class WorkedOutOnce(Short):
    def act(self, s):
        self.enter("dose" if self.t % 30 >= 10 else "wait")
        if self.mode == "dose" and not self.elapsed:
            self.high = s["mass"] * s["x"] / s["y"]
        return {"amount": self.high if self.mode == "dose" else 0.0}


class Schedule(Short):
    def brief(self, uniform):
        return {f"level-{k}": round(uniform(10, 90)) for k in (1, 2, 3)}

    def act(self, s):
        self.enter("work" if self.t % 50 >= 20 else "rest")
        return {"power": 2 * (s[f"level-{self.t // 50 + 1}"] - s["x"]) * (self.mode == "work")}


class Thirtieth(Short):
    def act(self, s):
        return {"power": (s["target"] - s["x"]) / 30}


class InRatio(Short):
    def act(self, s):
        flow = max(10.0, min(60.0, 0.7 * (s["target"] - s["x"]) + 0.2 * s["y"] + 20))
        return {"flow": flow, "dose": flow * s["mass"]}


class Corrected(Short):
    def sense(self):
        return {"x": self.wave("x"), "fix": self.wave("fix") if self.t % 40 < 25 else None}

    def act(self, s):
        return {"power": 2 * (s["target"] + (s["fix"] or 0) - s["x"])}


class Balance(Short):
    def act(self, s):
        self.enter("leak" if s["x"] - s["y"] - s["z"] > -40 else "sound")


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
        (RatingCurve, "sqrt("),
        (Ramp, "last speed + 4"),
        (Pulses, "wrap(time in jog, 0, 7)"),
        (Filtered, "x smoothed by 0.2"),
        (Easing, "0.8 * last power"),
        (Weakest, "min("),
        (Chase, "atan2("),
        (Chain, "do = b if y"),
        (Trimmed, "last power + "),
        (WorkedOutOnce, ") at the start of dose"),
        (Schedule, "2: level-2"),
        (InRatio, "mass"),
        (Corrected, "fix if fix is present otherwise 0"),
        (Balance, "40"),
        (Thirtieth, "(target - x) / 30"),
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


def test_a_heading_with_no_exact_law_is_followed_through_north():
    class Weaving(Short):
        units = {"course": "deg", "heading": "deg"}  # noqa: RUF012

        def brief(self, uniform):
            return {"course": uniform(-60, 60) % 360}

        def sense(self):
            return {"x": self.wave("x", -1, 1)}

        def act(self, s):
            return {"heading": (s["course"] + 20 * math.tanh(2 * s["x"])) % 360}

    with knomic.learn(Weaving.demonstrations(6)).agent() as agent:
        assert agent.step({"course": 355.0, "x": 0.5})["heading"] == pytest.approx(10.2, abs=2)


def test_a_stepped_command_is_not_given_by_rounding_its_own_readback():
    learned = knomic.learn(demonstrations(Sepsis, 4, draw=501))
    assert "round(pump_dose" not in str(learned) and "last dose - 2" in str(learned)


def test_a_ratio_that_must_last_for_some_steps_is_found():
    learned = knomic.learn(demonstrations(Canary, 4, draw=510))
    assert "ends when errors / requests > error_limit for 3 s" in str(learned)
