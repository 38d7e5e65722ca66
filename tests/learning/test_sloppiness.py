"""Loops closed by a scripted expert who is late, slips and annotates loosely."""

import math

import numpy as np
import pyarrow as pa
import pytest

import knomic
from benchmarks.harness import Task, clip, demonstrations, success_rate
from benchmarks.learners import in_soar
from knomic.learning import priors
from knomic.learning.hints import Hints
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.catalogue import Catalogue


class Staged(Task):
    """It waits to be ready, and then works until the horizon."""

    horizon = 90

    def expert(self, s):
        mode = "work" if s["ready"] or self.mode == "work" else "wait"
        if mode != self.mode:
            self.enter(mode)
        return mode, {"on": mode == "work", "u": self.law(s) if mode == "work" else 0.0}

    def setup(self):
        self.params = {"goal": round(self.rng.uniform(40, 70))}
        self.x, self.total, self.start = 20.0, 0.0, self.rng.randint(6, 12)
        self.load = self.rng.uniform(0.3, 1)

    def sense(self):
        return {"x": round(self.x, 2), "ready": self.t >= self.start, "hum": self.rng.gauss(0, 1)}

    def advance(self):
        self.x += 0.1 * self.command.get("u", 0) - self.load * self.command.get("on", False)
        return self.is_good() if self.t == self.horizon else None

    def is_good(self):
        return abs(self.x - self.params["goal"]) < 1


class Regulated(Staged):
    def law(self, s):
        self.total = clip(self.total + 0.1 * (s["goal"] - s["x"]), 0, 15)
        return clip(self.total + 1.5 * (s["goal"] - s["x"]), 0, 50)


class DeadBand(Staged):
    def law(self, s):
        return round(clip(6 * (s["goal"] - s["x"]), -30, 30), 1) if abs(s["goal"] - s["x"]) > 2 else 0.0

    def is_good(self):
        return abs(self.x - self.params["goal"]) < 4


class Stepped(Staged):
    def law(self, s):
        self.total += 3 * (self.elapsed % 5 == 0)
        return self.total

    def is_good(self):
        return abs(self.command["u"] - 3 * (1 + (self.horizon - self.start) // 5)) <= 3


@pytest.mark.parametrize(
    ("kind", "phrase"),
    [
        (Regulated, "change in x"),
        (DeadBand, "6 * (goal - x)"),
        (Stepped, "last u + 3"),
    ],
)
def test_the_law_is_the_one_that_was_meant(kind, phrase):
    learned = knomic.learn(demonstrations(kind, 6, sloppy=True))
    assert phrase in str(learned)
    assert "hum" not in str(learned)
    assert success_rate(kind, in_soar(learned), 5) == 1


def test_pulses_that_an_operator_always_sends_are_not_taken_for_slips():
    rows = [
        {
            "operator": "dose" if t % 40 in (20, 21) else "wait",
            "action.dose": float(t == 40 * (t // 40) + 20 or t == 70),
        }
        for t in range(400)
    ]
    timeline = Timeline.of(Hints.of(None).read([pa.Table.from_pylist(rows)])[0])
    timeline.drift = 1
    assert np.flatnonzero(timeline.commands["dose"].data).tolist() == list(range(20, 400, 40))


def test_only_inputs_that_run_their_own_course_are_taken_for_clocks():
    class Idle(Regulated):
        def sense(self):
            fuel, wave = 90 - self.load * self.t / 4, math.sin(self.t / 9 + self.load)
            return {**super().sense(), "fuel": round(fuel, 1), "wave": wave, "row": self.t % 7}

    known = Catalogue(Hints.of(None).read(demonstrations(Idle, 4))[0])
    assert {name for name in known.numbers if known.doubt_of(name) == priors.CLOCK} == {"fuel", "wave", "row"}
