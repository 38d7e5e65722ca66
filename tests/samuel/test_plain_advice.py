"""Advice in the domain's own names, exact thresholds, and vetoes that always hold."""

import math
from typing import ClassVar

import pytest

import knomic
import samuel
from knomic import Domain, KnomicError, Signal, Step
from knomic.interfaces.registry import open_domain
from samuel.plan_file import parse_plan, plan_text


class Room(Domain):
    name = "room"
    sensors: ClassVar = [
        *(
            Signal("temp", "degC", -10, 40),
            Signal("wind", "deg", 0, 360, cyclic=True),
            "mode",
            "door",
            "time",
        ),
        *(Signal("leg", None, 0, 1), Signal("people", None, 0, 5), Signal("Draught", None, 0, 9.5)),
    ]
    params: ClassVar = ["target"]
    actions: ClassVar = [
        Signal("heat", None, 0, 1),
        Signal("fan", choices=("off", "slow", "fast")),
        Signal("alarm", choices=(False, True)),
    ]

    def reset(self, seed):
        self.time = 0
        return self.sense()

    def step(self, actions):
        self.time += 1
        return Step(self.sense(), actions.get("heat", 0) + (actions.get("fan") == "fast"), self.time == 60)

    def sense(self):
        odd = self.time % 2
        switches = {"mode": ("day", "night")[odd], "door": bool(odd), "leg": float(odd), "people": odd}
        return {"temp": self.time / 2, "wind": 5.0, "time": self.time, "target": 20.5, **switches}


@pytest.fixture
def plan_of(tmp_path):
    def compile_text(text, domain=None, **options):
        (tmp_path / "a.advice").write_text(text, encoding="utf-8")
        plan = samuel.compile_advice(domain or Room(), tmp_path / "a.advice", **options).plan
        return parse_plan(plan_text(plan))

    return compile_text


@pytest.mark.parametrize(
    ("text", "inputs", "commands"),
    [
        ("IF temp < 18 THEN ACHIEVE heat = 0.35.", {"temp": 17.9}, {"heat": 0.35}),
        ("if 18 > temp then heat = 1.", {"temp": 18}, {}),
        ("IF temp > 30 OR mode = night THEN fan = slow.", {"mode": "night"}, {"fan": "slow"}),
        ("IF door AND (temp ≥ 9 or leg) THEN ALWAYS alarm, fan = off.",
         {"door": True, "leg": 1.0}, {"alarm": True, "fan": "off"}),
        ("IF NOT (door OR temp > 3) THEN ACHIEVE alarm = TRUE.", {"temp": 2}, {"alarm": True}),
        ("OTHERWISE fan = off. IF temp > 3 THEN fan = fast.", {"temp": 4}, {"fan": "fast"}),
        ("DEFAULT fan = off. IF temp > 3 THEN fan = fast.", {"temp": 2}, {"fan": "off"}),
        ("ACHIEVE fan = off. IF temp > 3 THEN fan = fast.", {"temp": 4}, {"fan": "fast"}),
        ("IF temp > 3 THEN fan = fast ELSE fan = slow.", {}, {"fan": "slow"}),
        ("IF leg THEN alarm ELSE IF door THEN NOT alarm ELSE heat = 1.", {"door": True}, {"alarm": False}),
        ("IF temp > 3 THEN fan = fast. IF temp > 1 THEN fan = slow.", {"temp": 4}, {"fan": "fast"}),
        ("ACHIEVE heat = clip((target - temp) / 4, 0, 1).", {"temp": 19, "target": 20}, {"heat": 0.25}),
        ("LET gap = target - temp. heat = gap IF abs(gap) <= .5.", {"temp": 1.5, "target": 2}, {"heat": 0.5}),
        ("IF time > 5 AND temp is absent THEN alarm.", {"time": 6}, {"alarm": True}),
        ("IF Draught > 2 AND leg = true THEN alarm.", {"Draught": 3, "leg": 1.0}, {"alarm": True}),
        ("IF mode = holiday THEN fan = off.", {"mode": "holiday"}, {"fan": "off"}),
        ("IF wind = [350..10] THEN fan = off.", {"wind": 370}, {"fan": "off"}),
        ("IF temp < 5 THEN cold. IF heat = 1 THEN warm. IF cold THEN ACHIEVE warm.",
         {"temp": 4}, {"heat": 1}),
        ("SENSOR t(room) IS temp. IF t(room) < target THEN heat = 1.", {"temp": 1, "target": 2}, {"heat": 1}),
        ("heat = temp. ACHIEVE heat <= 0.5. OTHERWISE heat = 0.5.", {"temp": 0.7}, {"heat": 0.5}),
        ("fan = fast. NEVER fan = fast IF door. OTHERWISE fan = off.", {"door": True}, {"fan": "off"}),
    ],
)  # fmt: skip
def test_first_attempts_mean_what_they_say(plan_of, text, inputs, commands):
    assert samuel.PlanPolicy(plan_of(text)).step(inputs) == commands


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF tempp < 3 THEN heat = 1.", "line 1: 'tempp' is not known. Did you mean 'temp'?"),
        ("IF humidity < 3 THEN heat = 1.", "room has no input 'humidity'. Choose from"),
        ("\nIF temp < 3 THEN ACHIEVE haet = 1.", "line 2: room has no action 'haet'. Did you mean 'heat'?"),
        ("IF temp < 3 THEN haet = 1.", "Did you mean 'heat'?"),
        ("ACHIEVE fan = fsat.", "fan has no value 'fsat'. Did you mean 'fast'?"),
        ("IF mode = nihgt THEN fan = off.", "Did you mean 'night'?"),
        ("alarm = temp > 3 AND door.", "is no action"),
        ("heat = 1. IF door THEN alram.", "Did you mean 'alarm'?"),
        ("IF door THEN fan off.", "'=' is missing. Write fan = off."),
        ("heat = 0,5.", "decimal point"),
        ("ACHIEVE heat = 7.", "heat runs from 0 to 1"),
        ("ACHIEVE heat = mode.", "heat cannot take mode"),
        ("ACHIEVE heat.", "Give heat a value"),
        ("ACHIEVE temp = 20.", "is no action"),
        ("IF heat > 0.5 THEN alarm.", "is an action"),
        ("IF temp < 3 THEN heat = 1\nIF door THEN heat = 0.", "line 1: the statement lacks its full stop"),
        ("IF temp < 3 && door THEN heat = 1.", "Write AND"),
        ("IF (temp < 3 THEN heat = 1.", "column 4: this '(' is not closed"),
        ("IF 1 < temp < 3 THEN heat = 1.", "do not chain"),
        ("IF temp > 5 AND temp < 3 THEN heat = 1.", "contradict"),
        ("IF door THEN fan = off OR fan = slow.", "OR joins conditions"),
        ("ACHEIVE heat = 1.", "Did you mean 'ACHIEVE'?"),
        ("heat = temp / 40. OTHERWISE random.", "and not `temp / 40`"),
        ("IN cruise: heat = 1.", "no operator 'cruise'"),
        ("LET temp = 3. heat = 1.", "has a meaning already"),
    ],
)
def test_a_mistake_is_named_by_its_cause(plan_of, text, message):
    with pytest.raises(KnomicError) as raised:
        plan_of(text)
    assert message in str(raised.value)


@pytest.mark.parametrize("form", ["plan", "soar", "lots"])
def test_thresholds_stay_where_they_were_written(plan_of, form):
    plan = plan_of(
        "SENSOR t IS temp: cold [-10..-0.2], mild, hot [0.21..40].\n"
        "SENSOR w IS wind: north [355..7.5], other.\n"
        "IF t = cold THEN fan = off. IF t = mild THEN fan = slow. IF t = hot THEN fan = fast.\n"
        "IF w = north THEN alarm. IF temp > 0 THEN heat = 0.3." + " OTHERWISE random." * (form == "lots")
    )
    agent = samuel.PlanPolicy(plan) if form == "plan" else knomic.Agent.from_source(samuel.export(plan).text)
    readings = (-99, -0.2, math.nextafter(-0.2, 0), math.nextafter(0.21, 0), 0.21, 99)
    assert [agent.step({"temp": each})["fan"] for each in readings] == ["off"] * 2 + ["slow"] * 2 + [
        "fast"
    ] * 2
    assert agent.step({"temp": 1e-9})["heat"] == 0.3
    assert all(agent.step({"wind": each})["alarm"] for each in (355, 0, 7.5))
    assert form == "lots" or not any(
        agent.step({"wind": each, "temp": 0}).keys() - {"fan"} for each in (354.9, 7.6)
    )


def test_switches_have_two_cells_and_integers_whole_ones():
    grid = {each.name: each.values for each in samuel.open_start(Room(), "random").sensors}
    assert (grid["leg"], grid["door"], grid["people"]) == ((0, 1), (False, True), (0, 1, 2, 3, 4, 5))


@pytest.mark.parametrize("exploring", ["", "OTHERWISE partial. OTHERWISE random."])
@pytest.mark.parametrize("veto", ["NEVER fan = fast", "ACHIEVE fan != fast"])
def test_a_veto_holds_in_the_plan_and_its_export(plan_of, veto, exploring):
    plan = plan_of(
        f"ACHIEVE fan = fast. IF temp > 12 THEN {veto}. NEVER heat > 0.3. {exploring}", on_grid=True
    )
    for agent in (samuel.PlanPolicy(plan), knomic.Agent.from_source(samuel.export(plan).text)):
        steps = [agent.step({"temp": 12.01}) for _ in range(60)]
        assert all(each.get("fan") != "fast" and each.get("heat", 0) <= 0.3 for each in steps)
        assert agent.step({"temp": 12})["fan"] == "fast"


def test_never_backchains_to_the_actions_that_would_bring_it_about(plan_of):
    text = "Moving(agent). NEVER range(agent,obstacle) = close. OTHERWISE random."
    policy = samuel.PlanPolicy(plan_of(text, open_domain("navigation")))
    turns = {policy.step({"obstacle-bearing": 2})["turn"] for _ in range(200)}
    assert 45 not in turns and -45 in turns


def test_a_domain_that_declares_only_names_takes_its_types_from_the_advice(plan_of):
    class Bare(Room):
        sensors, actions = ["temp", "mode", "seen"], ["heat", "fan"]

    policy = samuel.PlanPolicy(plan_of("IF seen = foe THEN fan = fast AND heat = temp + 1.", Bare()))
    assert policy.step({"seen": "foe", "temp": 2}) == {"fan": "fast", "heat": 3}
