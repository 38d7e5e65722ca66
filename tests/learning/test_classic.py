"""The paper's method, part by part, on a small patrol."""

import random
import re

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
        "set-heading = bearing\n",
    ):
        assert line in str(learned)
    assert re.search("heater = (on if icing = true|off if icing = false)", str(learned))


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


def learned_from(*episodes, units=None):
    """Each episode is a list of an operator and its sensors for each step."""
    rows = (
        [
            {"operator": name, **{f"sensor.{k}": v for k, v in sensors.items()}, "action.do": name}
            for name, sensors in steps
        ]
        for steps in episodes
    )
    return knomic.learn([table_of(each, units) for each in rows], classic=True)


def selection(learned, *path):
    choices = learned.knowledge.operators[path[:-1]].choices
    return next(words(each.when) for each in choices if each.targets == (path,))


def test_a_selection_tests_what_has_just_changed_and_the_goal_features():
    learned = knomic.learn(Patrol.demonstrations(), classic=True)
    assert selection(learned, "patrol") == "climb-achieved and altitude = cruise and not patrol-achieved"
    assert (
        selection(learned, "patrol", "outbound")
        == "inbound-achieved and range <= near and not outbound-achieved"
    )


def test_older_values_make_selections_mutually_exclusive():
    def episode(kind):
        steps = [("wait", {"go": False, "kind": kind, "paint": "red"})] * 9
        return steps + [(f"serve-{kind}", {"go": True, "kind": kind, "paint": "red"})] * 9

    learned = learned_from(episode("a"), episode("b"))
    assert (
        selection(learned, "serve-b") == "wait-achieved and go = true and kind = b and not serve-b-achieved"
    )
    assert learned.agreement.operator_agreement == 1.0


def test_a_contact_that_appears_is_one_condition():
    def episode(distance):
        contact = [
            {"param.reach": 50.0, "sensor.a": distance + k, "sensor.b": 2.0 * k + distance} for k in range(9)
        ]
        rows = [{"operator": "seek", "param.reach": 50.0}] * 9 + [
            {"operator": "chase", **each} for each in contact
        ]
        return table_of([{**row, "action.do": row["operator"]} for row in rows])

    assert goal(knomic.learn([episode(10.0), episode(20.0)], classic=True), "seek") == "a is present"


def test_an_expert_who_waits_at_a_parameter_goes_strictly_beyond_it():
    def episode(limit):
        rows = [{"operator": "fill" if k <= limit else "rest", "sensor.level": k} for k in range(30)]
        return table_of([{**row, "param.limit": limit, "action.do": row["operator"]} for row in rows])

    assert goal(knomic.learn([episode(10), episode(20)], classic=True), "fill") == "level > limit"


def test_a_goal_that_lapses_while_its_operator_runs_is_not_maintained():
    cycle = [("shoot", False)] + [("shoot", True)] * 6 + [("look", False)] * 5
    learned = learned_from([(name, {"away": away}) for name, away in cycle * 3])
    assert goal(learned, "shoot") == "away = false"
    assert learned.knowledge.operators["shoot",].goal_class == "repeatable"
    assert learned.agreement.operator_agreement == 1.0


def test_an_operator_that_ends_with_no_change_is_given_a_timer():
    def episode(wait):
        return [("wait", {"go": False})] * wait + [("pause", {"go": True})] * 6 + [("work", {"go": True})] * 5

    learned = learned_from(episode(7), episode(12))
    assert (goal(learned, "wait"), goal(learned, "pause")) == ("go = true", "time in pause >= 6")
    assert str(learned).count("needs an added timer") == 1


def test_a_goal_whose_parts_come_in_either_order_is_conjunctive():
    def episode(hot, full):
        return [
            ("fill" if k < max(hot, full) else "pour", {"hot": k >= hot, "full": k >= full})
            for k in range(30)
        ]

    learned = learned_from(episode(5, 15), episode(20, 8))
    assert set(goal(learned, "fill").split(" and ")) == {"hot = true", "full = true"}
    assert "needs a conjunctive goal" in str(learned)


def test_an_operator_that_ends_for_no_reason_is_a_doubt():
    learned = learned_from(*([("a", {"x": 1})] * steps + [("b", {"x": 1})] * 5 for steps in (5, 9)))
    assert "Unexplained: a: no one change precedes all of its endings" in str(learned)


@pytest.mark.parametrize(
    ("gain", "line"), [(1, "turn = bearing + 40\n"), (2, "turn is neither a constant nor")]
)
def test_a_pass_through_may_have_an_offset_and_no_gain(gain, line):
    rows = [{"sensor.bearing": 1.7 * k, "action.turn": gain * 1.7 * k + 40} for k in range(40)]
    assert line in str(knomic.learn(table_of(rows), classic=True))


def test_the_values_of_fast_inputs_stand_or_fall_together():
    def episode(fuel):
        return [
            ("wait" if k < 9 else "work", {"go": k >= 9, "clock": k, "fuel": fuel - k}) for k in range(20)
        ]

    assert "clock = 9 and fuel = 41" in selection(learned_from(episode(50), episode(50)), "work")
    assert "clock" not in selection(learned_from(episode(50), episode(60)), "work")
