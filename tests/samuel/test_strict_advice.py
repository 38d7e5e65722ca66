"""Advice does only what it says. Exploring is for the GA, and for advice and plans that ask for it."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import knomic
import samuel
from knomic.interfaces.registry import open_domain
from samuel.commands import main
from samuel.plan_file import parse_plan, plan_text
from tests.samuel.helpers import HEADER, Corridor

FIRE = """SENSOR range(enemy) IS contact.range: near [0..10], far.
SENSOR iff(enemy) IS contact.iff.
ACTION trigger IS fire: true, false.
IF range(enemy) = near AND iff(enemy) = hostile THEN ACHIEVE trigger = true.
"""
CONTACTS = [(5, "hostile"), (45, "hostile"), (5, "unknown"), (45, "unknown"), (None, None)]
NEVER, ALWAYS, BY_CHANCE = {None}, {True}, {True, False}
SELDOM = "IF speed(adversary) = low AND range(agent,adversary) = far THEN ACHIEVE turn(agent) = left."


@pytest.fixture
def advice(tmp_path):
    def write(text):
        (tmp_path / "a.advice").write_text(text)
        return tmp_path / "a.advice"

    return write


@pytest.mark.parametrize("form", ["compiled", "saved", "exported"])
@pytest.mark.parametrize(
    ("asked", "shots"),
    [
        ("", [ALWAYS, NEVER, NEVER, NEVER, NEVER]),
        ("OTHERWISE partial.", [ALWAYS, ALWAYS, ALWAYS, NEVER, NEVER]),
        ("otherwise Random.", [ALWAYS, *[BY_CHANCE] * 4]),
        ("OTHERWISE random. OTHERWISE partial.", [ALWAYS, ALWAYS, ALWAYS, BY_CHANCE, BY_CHANCE]),
    ],
    ids=["strict", "partial", "random", "both"],
)
def test_advice_explores_only_as_it_asks(asked, shots, form, advice, tmp_path):
    plan = samuel.open_start(open_domain("air-combat"), advice(FIRE + asked))
    if form == "saved":
        samuel.save_plan(plan, tmp_path / "a.plan")
        plan = samuel.load_plan(tmp_path / "a.plan")
    policy = (
        knomic.Agent.from_source(samuel.export(plan).text) if form == "exported" else samuel.PlanPolicy(plan)
    )
    policy.reset(0)
    for (distance, iff), expected in zip(CONTACTS, shots, strict=True):
        steps = [policy.step({"contact.range": distance, "contact.iff": iff}) for _ in range(20)]
        assert {step.get("fire") for step in steps} == expected
        assert plan.random_rule or all(step.keys() <= {"fire"} for step in steps)


def test_borrowed_declarations_bring_no_exploring_and_every_loop_plays_alike(advice):
    world = open_domain("evasion")
    plan = samuel.open_start(world, file := advice(SELDOM))
    assert plan.strict
    score = samuel.run(world, plan, 40)
    assert score.mean_reward == pytest.approx(
        knomic.run(world, samuel.PlanPolicy(plan), episodes=40).mean_reward
    )
    assert score.mean_reward != samuel.run(world, plan.exploring(), 40).mean_reward
    done = CliRunner().invoke(main, ["run", "evasion", str(file), "--episodes", "40", "--json"])
    assert json.loads(done.stdout)["mean_reward"] == score.mean_reward
    assert CliRunner().invoke(main, ["compile", "evasion", str(file)]).stdout.endswith("\n1 rule\n")


@pytest.mark.parametrize("name", ["evasion", "navigation", "nomad"])
def test_the_papers_advice_asks_for_both(name):
    plan = samuel.open_start(open_domain(name))
    assert plan.partial_matching and plan.random_rule


def test_format_1_matches_in_part_without_asking_and_keeps_that_when_saved():
    old = parse_plan(HEADER)
    assert (old.partial_matching, old.random_rule) == (True, False)
    assert parse_plan(plan_text(old)) == old == old.exploring()
    assert parse_plan(HEADER.replace("samuel-plan 1", "samuel-plan 2")).strict


def test_the_ga_explores_and_its_plan_plays_as_it_was_scored(advice, tmp_path):
    world, settings = open_domain("navigation"), samuel.Settings(10, 30, 20, classic=True)
    start = samuel.open_start(
        world, advice("IF range(agent,obstacle) = close THEN ACHIEVE turn(agent) = left.")
    )
    evolved = samuel.evolve(world, start, settings)
    assert evolved.plan == samuel.evolve(world, start.exploring(), settings).plan
    assert evolved.plan.partial_matching and evolved.plan.random_rule
    samuel.save_plan(evolved.plan, tmp_path / "a.plan")
    replayed = samuel.run(world, samuel.load_plan(tmp_path / "a.plan"), 3000).mean_reward
    assert replayed == pytest.approx(evolved.mean_reward, abs=0.03)
    assert replayed > samuel.run(world, start, 3000).mean_reward + 0.1


def test_a_strict_start_that_nothing_beats_is_the_result(advice):
    world = Corridor()
    start = samuel.open_start(
        world,
        advice(
            "SENSOR x IS x: west [-5..-1], east [1..5]. ACTION go IS go.\n"
            "IF x = west THEN ACHIEVE go = right. IF x = east THEN ACHIEVE go = left."
        ),
    )
    settings = samuel.Settings(generations=0, population=4, classic=True)
    evolved, loose = (
        samuel.evolve(world, each, settings) for each in (start, replace(start, random_rule=True))
    )
    assert evolved.plan == start and evolved.mean_reward > loose.mean_reward
    assert evolved.mean_reward == pytest.approx(samuel.run(world, start, 900).mean_reward, abs=0.2)
