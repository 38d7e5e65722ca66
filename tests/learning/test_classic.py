"""The paper's method, part by part, on a small patrol."""

import random

import pytest

import knomic
from knomic.program.words import words
from tests.learning.scripts import assert_imitates, table_of

UNITS = dict.fromkeys(["altitude", "cruise"], "m") | dict.fromkeys(["range", "near", "far"], "km")


class Patrol:
    """Climbs once, then shuttles, and trims whenever the trim has slipped."""

    @staticmethod
    def demonstrate(seed):
        rng, rows = random.Random(seed), []
        params = {"cruise": 100.0 * (5 + seed % 7), "near": 3.5 + seed % 3, "far": 20.5 + seed % 5}
        altitude, distance, mode = 0.0, 12.0, "climb"
        for step in range(150):
            if mode == "climb" and altitude >= params["cruise"]:
                mode = "patrol/inbound"
            elif mode == "patrol/inbound" and distance < params["near"]:
                mode = "patrol/outbound"
            elif mode == "patrol/outbound" and distance > params["far"]:
                mode = "patrol/inbound"
            bearing, icing = rng.uniform(0, 360), step % 16 > 11
            sensors = {"altitude": altitude, "range": distance, "bearing": bearing, "icing": icing}
            sensors |= {"wind": 8 + seed + (seed == 0 and altitude >= params["cruise"]), "contact": None}
            actions = {
                "climb": {"set-altitude": params["cruise"] if step == 0 else None},
                "patrol/inbound": {"set-heading": bearing, "heater": "on" if icing else "off"},
                "patrol/outbound": {"set-heading": 90.0},
            }[mode]
            row = {"operator": mode}
            for role, values in (("sensor", sensors), ("param", params), ("action", actions)):
                row |= {f"{role}.{name}": value for name, value in values.items()}
            rows.append(row)
            altitude = min(altitude + 70, params["cruise"])
            distance += {"patrol/inbound": -1, "patrol/outbound": 1}.get(mode, 0)
        return table_of(rows, UNITS)

    @classmethod
    def demonstrations(cls, count=6, first=0):
        return [cls.demonstrate(seed) for seed in range(first, first + count)]


@pytest.fixture(scope="module", params=[True, False], ids=["classic", "default"])
def learned(request):
    return knomic.learn(Patrol.demonstrations(), classic=request.param)


def goal(learned, *path):
    [ending] = learned.knowledge.operators[path].endings
    return words(ending.when)


def test_the_hierarchy_comes_from_the_annotations(learned):
    paths = [("climb",), ("patrol",), ("patrol", "inbound"), ("patrol", "outbound")]
    assert [each.path for each in learned.program.named_operators] == paths


def test_the_agent_flies_new_parameters_in_soar(learned):
    assert_imitates(learned, Patrol, at_least=1.0)


def test_goals_relate_a_sensor_to_a_parameter_of_its_unit(learned):
    assert goal(learned, "climb") in ("altitude = cruise", "altitude >= cruise")
    assert goal(learned, "patrol", "inbound") == "range <= near"
    assert goal(learned, "patrol", "outbound") == "range >= far"


def test_goals_are_classified(learned):
    classes = {
        path[-1]: operator.goal_class for path, operator in learned.knowledge.operators.items() if path
    }
    assert classes == {
        "climb": "one-time",
        "patrol": "one-time",
        "inbound": "repeatable",
        "outbound": "repeatable",
    }


def test_actions_are_constant_conditional_or_passed_through(learned):
    for line in (
        "set-altitude = cruise, once",
        "set-heading = 90\n",
        "set-heading = bearing, on every step",
        "heater = on if icing = true",
    ):
        assert line in str(learned)


def test_a_coincidence_in_one_demonstration_is_generalised_away_by_the_next():
    assert "wind = 9" in goal(knomic.learn(Patrol.demonstrations(1), classic=True), "climb")
    assert "wind" not in goal(knomic.learn(Patrol.demonstrations(2), classic=True), "climb")


def test_a_fast_changing_input_is_no_goal_by_itself():
    learned = knomic.learn(Patrol.demonstrations(1), classic=True)
    assert "bearing" not in goal(learned, "climb")


def test_repeatable_goal_features_are_removed():
    lets = knomic.learn(Patrol.demonstrations(), classic=True).program.lets
    assert words(lets["inbound-achieved"].term).startswith("from inbound finishes until outbound finishes")
    assert words(lets["climb-achieved"].term) == "from climb finishes until false"


def conditions_for_hold(values):
    """The selection conditions of an operator that began once in each of these situations."""
    lead_in = [
        {"operator": "wait", "sensor.go": False, "sensor.level": level, "action.a": 0} for level in (0, 100)
    ]
    tables = []
    for situation in values:
        rows = [{"operator": "hold", "sensor.go": True, **situation, "action.a": 1}] * 12
        tables.append(table_of([*lead_in[:1], *lead_in[1:] * 12, *rows]))
    choices = knomic.learn(tables, classic=True).knowledge.operators[()].choices
    return next(words(each.when) for each in choices if each.targets == (("hold",),))


def test_differing_values_generalise_to_a_range_and_then_to_nothing():
    assert "level >= 40 and level <= 44" in conditions_for_hold([{"sensor.level": 40}, {"sensor.level": 44}])
    assert "level <=" not in conditions_for_hold([{"sensor.level": 10}, {"sensor.level": 90}])


def test_absence_and_equal_pairs_are_conditions():
    assert "level is absent" in conditions_for_hold([{"sensor.level": None}] * 2)
    assert "level = mark" in conditions_for_hold([{"sensor.level": v, "sensor.mark": v} for v in (10, 90)])


@pytest.mark.parametrize("classic", [True, False])
def test_an_operator_reselected_whenever_its_goal_lapses_is_a_maintain_operator(classic):
    def demonstration(period):
        slipped = [step % period in (7, 8, 9) for step in range(80)]
        return table_of(
            [
                {"operator": "trim" if each else "cruise", "sensor.slipped": each, "action.trim": each}
                for each in slipped
            ]
        )

    learned = knomic.learn([demonstration(11), demonstration(17)], classic=classic)
    assert learned.knowledge.operators["trim",].goal_class == "maintain"
    with learned.agent() as agent:
        assert knomic.check(agent, demonstration(14)).operator_agreement == 1.0


def test_a_cycle_of_parents_runs_their_steps_afresh_each_time():
    order = ["fetch/go", "fetch/load", "deliver/go", "deliver/unload"]

    def demonstration(pace):
        rows = []
        for step in range(12 * pace):
            stage = step // pace % 4
            done = ["home", "arrived", "loaded", "there"][stage]
            rows.append(
                {"operator": order[stage], "sensor.laden": stage > 1, "sensor.sign": done, "action.do": stage}
            )
        return table_of(rows)

    with knomic.learn([demonstration(7), demonstration(9)], classic=True).agent() as agent:
        assert knomic.check(agent, demonstration(11)).operator_agreement == 1.0
