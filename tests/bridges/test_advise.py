import json
from pathlib import Path

import pytest

import knomic
import samuel
from knomic.program.parsing import parse_program
from tests.bridges.brake import Brake, too_late
from tests.manual import run_line

AGENT = parse_program("""
start with patrol
patrol:
  heading = 90
  ends when range < 20, then attack
attack:
  fire = true
  start with aim
  aim:
    heading = bearing
    ends when range < 5, then leave
  leave:
    heading = 0
sensor range: number
sensor bearing: number
sensor fuel: number
param home: number
action heading: number
action fire: boolean
""")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def advised(text, agent=AGENT, *traces, **options):
    Path("a.advice").write_text(text)
    return samuel.advise(agent, "a.advice", *traces, **options)


def played(result, *steps):
    result.save("advised.soar", force=True)
    with knomic.Agent.load("advised.soar") as agent:
        usual = {"range": 50, "bearing": 7, "fuel": 9, "home": 270}
        return [(agent.step(usual | each), "/".join(agent.operators)) for each in steps]


def test_vetoes_and_overrides_hold_everywhere_or_in_one_operator():
    result = advised(
        "IF range > 12 THEN NEVER fire = true. IF fuel < 2 THEN ACHIEVE heading = home.\n"
        "IN aim: IF range < 10 THEN ACHIEVE heading = bearing + 1. OTHERWISE horn = off."
    )
    steps = played(result, {"fuel": 1}, {"range": 15}, {"range": 9})
    assert [commands.pop("horn") for commands, _ in steps] == ["off"] * 3
    assert [each for each, _ in steps] == [{"heading": 270}, {"heading": 7}, {"heading": 8, "fire": True}]
    assert "  advice never fire = true if range > 12\n" in str(result.program)
    assert [(each.line, each.winner, each.always) for each in result.conflicts] == [(2, 1, False)]
    assert advised(Path("a.advice").read_text(), result.program).program == result.program


def test_a_branch_leads_to_an_old_operator_or_a_new_one():
    result = advised(
        "IN leave: IF range > 8 THEN START aim.\n"
        "IF fuel < 2 THEN START refuel UNTIL fuel > 8. IN refuel: heading = home."
    )
    inputs = ({}, {"range": 15}, {"range": 4}, {"range": 9}, {"fuel": 1}, {"fuel": 5}, {})
    steps = played(result, *inputs)
    assert [each for _, each in steps[2:]] == ["attack/leave", "attack/aim", "refuel", "refuel", "attack/aim"]
    assert steps[5][0] == {"heading": 270}


def test_it_backchains_through_the_spatial_knowledge_base():
    result = advised(
        "SENSOR bearing(me,foe) IS bearing: left [-180..-1], right [1..180].\n"
        "ACTION turn(me) IS heading: left [-30], right [30].\n"
        "IF fuel < 2 THEN ACHIEVE heading(foe,me) != headon."
    )
    steps = played(result, {"fuel": 1}, {"fuel": 1, "bearing": -1}, {"fuel": 1, "bearing": 0.5})
    assert [commands["heading"] for commands, _ in steps] == [-30, 30, 90]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IN atack: NEVER fire.", "Did you mean 'attack'"),
        ("IF fuel < 2 THEN START ptrol.", "Did you mean 'patrol'"),
        ("IF room > 3 THEN NEVER fire.", "give its domain or some traces"),
        ("IF wind > 3 THEN NEVER fire.", "give its domain or some traces"),
        ("ACHIEVE haeding = 3.", "Did you mean 'heading'"),
        ("SENSOR f IS fuel: low, high. IF f = low THEN NEVER fire.", "range of fuel is not known"),
        ("NEVER fire. OTHERWISE random.", "only a plan can"),
        ("IF fuel < 2 THEN NEVER START attack.", "NEVER forbids commands, and not operators"),
        ("IF fuel < 2 THEN DO NOT fire.", "write NEVER fire"),
        ("IF fuel < 2 THEN NOT heading = 90.", "write NEVER heading = 90"),
        ("NEVER fire UNLESS range < 5.", "IF NOT in place of UNLESS"),
        ("IF fuel < 2 THEN range = 50.", "The actions are: heading, fire"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(knomic.KnomicError, match=message):
        advised(text)


@pytest.mark.parametrize("verbs", ["NEVER ACHIEVE", "ALWAYS NEVER", "ACHIEVE NEVER"])
def test_no_other_verb_cancels_a_never(verbs):
    assert advised(f"{verbs} fire = true.").program == advised("NEVER fire = true.").program


def test_a_change_is_put_down_to_the_veto_that_made_it():
    knomic.record(Brake(), too_late, "runs", range(1))
    agent = parse_program("always:\n  speed = 10\nsensor gap: number\naction speed: number\n")
    result = advised("NEVER speed > 50.\nIF gap < 25 THEN NEVER speed > 5.", agent, "runs")
    assert [each.line for each in result.effects] == [2] and result.untried == (1,)
    with pytest.raises(knomic.KnomicError, match=r"Did you mean 'gap'\?$"):
        advised("IF gapp < 25 THEN NEVER speed > 5.", agent, "runs")


def test_a_plan_is_pointed_to_export():
    samuel.save_plan(samuel.OrderedPlan(parse_program("always:\n  u = 1\naction u: number\n")), "a.plan")
    with pytest.raises(knomic.KnomicError, match="samuel export"):
        samuel.advise("a.plan", "a.advice")


def test_the_replay_says_what_changed_and_the_advice_survives_learning_again():
    knomic.record(Brake(), too_late, "runs", range(4))
    knomic.learn("runs").save("learned.soar")
    Path("a.advice").write_text(
        "IF gap < 25 THEN NEVER speed > 5.\nIF gap > 500 THEN speed = 20.\n"
        "IN drive: IF gap > 900 THEN START stop."
    )
    report = json.loads(run_line("samuel advise learned.soar a.advice runs -o advised.soar --json"))
    [effect] = report["effects"]
    assert (effect["line"], effect["expert"], effect["after"], effect["episodes"]) == (1, 10, None, 4)
    assert effect["against"] == effect["steps"] and report["untried"] == [2, 3]
    lines = [each["text"] for each in report["added"]]
    knomic.record(Brake(), too_late, "runs", range(4, 7))
    for _ in range(2):
        knomic.learn("runs", keep="advised.soar").save("advised.soar", force=True)
        assert all(each in str(knomic.load_program("advised.soar")) for each in lines)
    assert "samuel refine" in run_line("samuel evolve evasion advised.soar", exits=(2,))
