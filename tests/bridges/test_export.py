import json
import math
import random
import time
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
import samuel
from knomic.interfaces.registry import open_domain
from knomic.soar.header import read_header
from samuel.attributes import ABSENT, Attribute, Kind, spaced
from samuel.commands import main
from samuel.plan import Plan, PlanRule
from samuel.plan_file import parse_plan
from tests.soar.agents import HOST_SETTINGS

SENSORS = (
    Attribute("range", Kind.LINEAR, spaced(0, 50, 8)),
    Attribute("range.rate", Kind.LINEAR, (-1e-9, 0.25, 3.0, 1e7)),
    Attribute("clock", Kind.CYCLIC, spaced(1, 1, 12)),
    Attribute("wind.from", Kind.CYCLIC, spaced(-135.0, 90.0, 4)),
    Attribute("kind | <x>\n", Kind.STRUCTURED, ("air/fighter", "air/tanker", "s1", "007", "a b}")),
    Attribute("armed", Kind.STRUCTURED, (False, True)),
)
ACTIONS = (
    Attribute("turn", Kind.LINEAR, (-45, 0, 45)),
    Attribute("move.speed", Kind.LINEAR, (1e-9, 0.123456789, 2.0)),
    Attribute("move.gait.name", Kind.STRUCTURED, ("walk", "a1", "true", "# | run")),
    Attribute("move", Kind.STRUCTURED, (False, True)),
    Attribute("say it.to", Kind.STRUCTURED, ("5", "all")),
)
GRID = (
    "samuel-plan 1\nSENSOR x LINEAR 0 TO 3 BY 1\nSENSOR y LINEAR 0 TO 3 BY 1\nACTION a LINEAR 0 TO 3 BY 1\n"
)


def greedy_plan(rng):
    """Each rule has one value and a strength of its own, so that nothing is left to chance."""

    def cells(sensor):
        return rng.randint(0, sensor.every) | (rng.random() < 0.25) << ABSENT or 1

    rules = []
    for rank in range(rng.randint(5, 30)):
        tested, action = rng.sample(SENSORS, rng.choice((1, 2, 2, 3, 4))), rng.choice(ACTIONS)
        value = 1 << rng.randrange(len(action.values))
        rules.append(PlanRule({each.name: cells(each) for each in tested}, action.name, value, 1 - rank / 32))
    return Plan(SENSORS, ACTIONS, tuple(rules), random_rule=False, partial_matching=rng.random() < 0.7)


def reading(rng, sensor):
    if rng.random() < 0.1:
        return rng.choice((None, math.nan))
    if sensor.kind == Kind.STRUCTURED:
        return rng.choice([*sensor.values, *["unlisted"] * isinstance(sensor.values[0], str)])
    if sensor.kind == Kind.CYCLIC:
        return sensor.values[0] + sensor.step * rng.randint(-200, 200) / 4
    return rng.choice([*sensor.values, *sensor.edges, rng.uniform(-100, 500), math.inf, -math.inf])


@pytest.mark.parametrize("seed", range(12))
def test_a_greedy_plan_gives_the_same_actions_step_for_step(seed):
    rng = random.Random(seed)
    plan = greedy_plan(rng)
    policy, commands = samuel.PlanPolicy(plan), 0
    with knomic.Agent.from_source(samuel.export(plan).text) as agent:
        for _ in range(120):
            inputs = {sensor.name: reading(rng, sensor) for sensor in SENSORS}
            for _ in range(rng.choice((1, 1, 2))):  # unchanged inputs bring their commands again
                expected = policy.step(inputs)
                assert json.dumps(agent.step(inputs), sort_keys=True) == json.dumps(expected, sort_keys=True)
                commands += len(expected)
    assert commands > 100


@pytest.mark.parametrize(
    ("rules", "odds"),
    [
        ("BIAS 3 ALWAYS a = 0 STRENGTH 0.9 ALWAYS a = [1, 2] STRENGTH 0.6", [0.9**3, 0.6**3, 0.6**3, 0]),
        ("BIAS 0.7 ALWAYS a = 0 STRENGTH 0.9 ALWAYS a = 3 STRENGTH 0.1", [0.9**0.7, 0, 0, 0.1**0.7]),
        ("BIAS 0 ALWAYS a = 0 ALWAYS a = 1 STRENGTH 0", [1, 1, 0, 0]),
        ("ALWAYS a = 0 STRENGTH 0.5 ALWAYS a = 1 STRENGTH 0.49995", [1, 0.9999**10000, 0, 0]),
        ("BIAS 1 ALWAYS a = 0 IF x = 0 THEN a = 0 STRENGTH 0.8 ALWAYS a = 0 ALWAYS a = 1", [1, 1, 0, 0]),
        ("IF x = 0 AND y = 1 THEN a = 1 IF x = 0 THEN a = 2 STRENGTH 0.1", [0, 0, 1, 0]),
        ("IF x = 0 AND y = 1 THEN a = [1, 3] IF x = 1 AND y = 1 THEN a = 2 OTHERWISE random", [0, 1, 0, 1]),
        ("IF x = 1 THEN a = 1 OTHERWISE random", [1, 1, 1, 1]),
    ],
    ids=["bias", "fractional", "no bias", "near tie", "highest bid", "full first", "partial", "random"],
)
def test_values_are_drawn_at_the_odds_of_cps(rules, odds):
    plan, draws = parse_plan(GRID + rules), 1200
    with knomic.Agent.from_source(samuel.export(plan).text) as agent:
        for policy in (agent, samuel.PlanPolicy(plan)):
            policy.reset(1)
            drawn = Counter(policy.step({"x": 0, "y": 0})["a"] for _ in range(draws))
            for value, share in enumerate(each / sum(odds) for each in odds):
                assert abs(drawn[value] / draws - share) <= 3.5 * math.sqrt(share * (1 - share) / draws)


@pytest.mark.parametrize("setting", HOST_SETTINGS)
def test_the_draws_do_not_depend_on_the_hosts_settings(setting):
    text = samuel.export(parse_plan(GRID + "BIAS 3 ALWAYS a = 0 ALWAYS a = [1, 2] STRENGTH 0.8")).text

    def draws(rules):
        with knomic.Agent.from_source(rules) as agent:
            agent.reset(1)
            return [agent.step({})["a"] for _ in range(100)]

    assert draws(f"{setting}\n{text}") == draws(text)


def test_more_cycles_on_one_input_draw_nothing_more():
    with knomic.Agent.from_source(samuel.export(parse_plan(GRID + "OTHERWISE random")).text) as agent:
        agent.step({})
        agent.execute("run 10")
        assert "^a " not in agent.execute("print I3")
        assert agent.execute("production firing-counts plan*a*apply").split()[0] == "1:"


@pytest.mark.parametrize("start", [None, "random"])
def test_success_in_soar_is_within_sampling_error_of_the_plans(start, tmp_path):
    world = open_domain("evasion")
    plan = samuel.open_start(world, start)
    samuel.export(plan, tmp_path / "plan.soar")
    expected = samuel.run(world, plan, 20_000).success_rate
    found = knomic.run("evasion", tmp_path / "plan.soar", episodes=600).success_rate
    assert abs(found - expected) < 3 * math.sqrt(expected * (1 - expected) / 600)


def test_a_seed_gives_one_episode_whatever_was_played_before(tmp_path):
    samuel.export(samuel.open_start(open_domain("navigation"), "random"), file := tmp_path / "plan.soar")
    together = knomic.run("navigation", file, episodes=6).outcomes
    assert together == tuple(knomic.run("navigation", file, seed=seed).outcomes[0] for seed in range(6))
    assert len({outcome.reward for outcome in together}) > 3


def test_diff_and_show_speak_of_the_plans_rules(tmp_path):
    rules = "IF x = [0..{}] THEN a = 1 STRENGTH 0.9 IF y = 3 THEN a = 2 STRENGTH {} OTHERWISE random"
    first, second = tmp_path / "first.soar", tmp_path / "second.soar"
    samuel.export(parse_plan(GRID + rules.format(1, 0.5)), first)
    samuel.export(parse_plan(GRID + rules.format(2, 0.25)), second)
    [operator] = knomic.show(first).operators
    assert operator.name == "choose-a"
    assert "IF x = [0..1] THEN a = 1  STRENGTH 0.9" in operator.lines
    difference = knomic.diff(first, second).to_json()
    assert (len(difference["changed"]), difference["only_first"], difference["only_second"]) == (2, [], [])
    said = json.dumps(difference["changed"])
    assert all(words in said for words in ("x < 1.5", "x < 2.5", "bid] = 0.5", "bid] = 0.25"))


def test_a_plan_that_draws_no_lots_is_a_program_in_any_form(tmp_path):
    plan = parse_plan(GRID + "IF x = [0..1] THEN a = 1 STRENGTH 0.9 ALWAYS a = 2 STRENGTH 0.5")
    for name in ("a.knomic", "a.soar"):
        samuel.export(plan, tmp_path / name)
        assert "  a = 1 if x < 1.5\n  a = 2 otherwise\n" in str(knomic.load_program(tmp_path / name))
    with pytest.raises(knomic.KnomicError, match="draws lots"):
        samuel.export(parse_plan(GRID + "OTHERWISE random"), tmp_path / "b.py")


def test_values_of_mixed_types_keep_them():
    kinds = Attribute("kind", Kind.STRUCTURED, (5, "5", 2.5, "five"))
    rules = (PlanRule({"kind": 1 << cell}, "kind", 1 << 3 - cell) for cell in range(4))
    plan = Plan((kinds,), (kinds,), tuple(rules), random_rule=False)
    with knomic.Agent.from_source(samuel.export(plan).text) as agent:
        sent = [agent.step({"kind": each}) for each in (5, 5.0, "5", 2.5, "five", 6)]
    assert repr([each.get("kind") for each in sent]) == repr(["five", "five", 2.5, "5", 5, None])


def test_an_export_with_general_rules_of_its_own_still_opens(tmp_path):
    stored = Path(__file__).with_name("format-2-bidding.soar")
    samuel.export(parse_plan(GRID + "IF x = [0..1] THEN a = [1, 2] OTHERWISE random"), tmp_path / "new.soar")
    draws = []
    for file in (stored, tmp_path / "new.soar"):
        assert [each.name for each in knomic.show(file).operators] == ["choose-a"]
        with knomic.Agent.load(file) as agent:
            agent.reset(1)
            draws.append([{agent.step({"x": x})["a"] for _ in range(40)} for x in (0, 3)])
    assert draws[0] == draws[1] == [{1, 2}, {0, 1, 2, 3}]


def test_the_command_keeps_an_edited_file(tmp_path):
    plan, file = tmp_path / "my.plan", tmp_path / "my.soar"
    plan.write_text(GRID + "ALWAYS a = 1")
    for _ in range(2):
        assert json.loads(CliRunner().invoke(main, ["export", str(plan), "--json"]).stdout)["rules"] == 1
    assert read_header(file.read_text()).intact
    file.write_text(edited := file.read_text() + "# mine\n")
    refused = CliRunner().invoke(main, ["export", str(plan), "-o", str(file)])
    assert (refused.exit_code, file.read_text()) == (2, edited)
    assert CliRunner().invoke(main, ["export", str(plan), "-o", str(file), "--force"]).exit_code == 0
    assert file.read_text() != edited


def test_an_action_that_a_host_would_ignore_is_refused():
    with pytest.raises(knomic.KnomicError, match="reserved"):
        samuel.export(parse_plan("samuel-plan 1 ACTION move.status LINEAR [1, 2]"))


def test_a_bid_with_many_tests_does_not_double_its_matches_with_each():
    names = [f"x{place}" for place in range(12)]
    sensors = "".join(f"SENSOR {name} LINEAR 0 TO 3 BY 1\n" for name in names)
    tests = " AND ".join(f"{name} = [1..2]" for name in names)
    rules = f"IF {tests} THEN a = 1 ALWAYS a = [2, 3] STRENGTH 0.5"
    with knomic.Agent.from_source(samuel.export(parse_plan(GRID + sensors + rules)).text) as agent:
        began = time.process_time()
        sent = [agent.step(dict.fromkeys(names, reading))["a"] for reading in (1, 2, 1, 3)]
        assert time.process_time() - began < 1  # with 2**24 partial matches, a step takes many seconds
    assert sent[:3] == [1, 1, 1] and sent[3] in (2, 3)
