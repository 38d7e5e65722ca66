"""What operators send, and when. Each agent is checked in Soar on episodes that it has not seen."""

import math

import pytest

import knomic
from tests.learning.scripts import Expert, learn_from, table_of


def clip(value, low, high):
    return max(low, min(high, value))


class Shifts(Expert):
    """Works and rests by turns, and remembers the inputs at the start of each."""

    def brief(self, uniform):
        return {"target": round(uniform(30, 70)), "cap": round(uniform(3, 9), 1)}

    def act(self, s):
        if not self.mode or self.elapsed >= 30:
            self.enter("rest" if self.mode == "work" else "work")
            self.entry = s
        return self.work(s) if self.mode == "work" else {"idle": True}


def working(law):
    return type("Working", (Shifts,), {"work": lambda self, s: {"a": law(self, s)}})


def on_change(self, s):
    value, before = "high" if s["x"] > 50 else "low", getattr(self, "sent", None) if self.elapsed else None
    self.sent = value
    return value if value != before else None


def once_when(self, s):
    self.fired = getattr(self, "fired", False) and self.elapsed > 0
    if s["x"] > 60 and not self.fired:
        self.fired = True
        return True
    return None


LAWS = {
    "clipped": (lambda _, s: clip(0.2 * (s["target"] - s["x"]), -4.0, 4.0), "0.2 * (target - x)"),
    "capped by a parameter": (lambda _, s: min(0.1 * s["x"], s["cap"]), "min(0.1 * x, cap)"),
    "three inputs": (lambda _, s: 2 * s["x"] - 0.3 * s["y"] + s["z"] + 7, "2 * x + z - 0.3 * y + 7"),
    "remembered": (lambda self, _: self.entry["x"], "x at the start of work"),
    "held from entry": (
        lambda self, s: 0.5 * (self.entry["x"] - s["x"]),
        "0.5 * (x at the start of work - x)",
    ),
    "wrapped": (lambda _, s: (3 * s["x"] + 200) % 360, "wrap(3 * x + 200, 0, 360)"),
    "whole numbers": (lambda _, s: round(3 * s["x"]), "3 * x"),
    "conditional": (
        lambda _, s: s["y"] if s["x"] > s["target"] else 0.5 * s["z"],
        "a = y if x >= target\n  a = 0.5 * z otherwise",
    ),
    "once": (lambda self, s: None if self.elapsed else s["y"], "a = y, once"),
    "once, when": (once_when, "a = true if x >= 60, once"),
    "while": (lambda _, s: True if s["x"] > 60 else None, "a = true if x >= 60\n"),
    "on change": (on_change, "whenever the value changes"),
    "timed": (lambda self, _: "late" if self.elapsed >= 10 else "early", "late if time in work >= 10"),
}


@pytest.mark.parametrize(("law", "words"), LAWS.values(), ids=LAWS)
def test_law(law, words):
    assert words in str(learn_from(working(law), at_least=0.98))


class Mover(Shifts):
    def work(self, s):
        speed = s["y"] if s["y"] > 50 else None
        return {
            "move.direction": "left" if s["x"] > 50 else None,
            "move.speed": speed,
            "aim.at.x": s["x"],
            "aim.at.y": 2.5,
        }


def test_a_command_is_made_of_whichever_parts_are_due():
    learn_from(Mover)


class Thermostat(Expert):
    on = False

    def act(self, s):
        self.on = s["x"] < 30 or (self.on and s["x"] < 60)
        return {"heat": self.on}


def test_flat_hysteresis_remembers_its_last_command():
    assert "last heat" in str(learn_from(Thermostat))


class Steering(Expert):
    def act(self, s):
        return {"turn": "left" if s["x"] + 2 * s["y"] - s["z"] > 100 else "right"}


def test_flat_behaviour_on_a_weighted_sum():
    assert "x" in str(learn_from(Steering, at_least=0.98))


class Curved(Expert):
    def act(self, s):
        return {"power": math.exp(s["x"] / 50) + s["y"] / 20}


def test_a_law_outside_the_language_is_approximated_and_reported():
    learned = knomic.learn(Curved.demonstrations())
    assert "Unexplained: act: no exact law gives power" in str(learned)
    with learned.agent() as agent:
        assert knomic.check(agent, Curved.demonstrations(2, 100), tolerance=0.04).action_agreement > 0.9


AWKWARD = [
    "a b",
    "x|y",
    'say "hi"',
    "{",
    "}; exec",
    "line\nbreak",
    "высота",
    "s1",
    "<x>",
    "007",
    "true",
    "clock",
    "top",
    "finish",
]


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize("text", AWKWARD)
def test_any_name_or_value_comes_back_unchanged(text, classic):
    operator = text.replace("/", "\\/")
    rows = [
        {
            "operator": operator if on else "other",
            f"sensor.{text}": text if on else "off",
            f"action.{text}": text if on else "-",
        }
        for on in [False] * 9 + [True] * 9
    ]
    with knomic.learn(table_of(rows), classic=classic).agent() as agent:
        assert agent.step({text: "off"}) == {text: "-"}
        assert agent.step({text: text}) == {text: text}
        assert agent.operators == (text,)


@pytest.mark.parametrize("name", ["clock", "a"])
def test_an_input_that_is_also_a_parent_of_others(name):
    rows = [
        {
            f"sensor.{name}": step % 7 * 1.5,
            "sensor.a.b": 1,
            "action.echo": step % 7 * 1.5,
            "action.high": step % 7 > 3,
        }
        for step in range(40)
    ]
    with knomic.learn(table_of(rows)).agent() as agent:
        assert agent.step({name: 8.25, "a.b": 1}) == {"echo": 8.25, "high": True}
        assert agent.step({name: 0.25, "a.b": 1}) == {"echo": 0.25, "high": False}


@pytest.mark.parametrize(
    "values", [(1e-9, 3e-9), (2**53 + 1, 2**53 + 2), (float("inf"), 1.0), (-1e300, 1e300)]
)
def test_extreme_numbers(values):
    rows = [
        {
            "sensor.x": values[step // 5 % 2],
            "action.same": values[step // 5 % 2],
            "action.first": step // 5 % 2 == 0,
        }
        for step in range(40)
    ]
    with knomic.learn(table_of(rows)).agent() as agent:
        assert [agent.step({"x": value}) for value in values] == [
            {"same": values[0], "first": True},
            {"same": values[1], "first": False},
        ]
