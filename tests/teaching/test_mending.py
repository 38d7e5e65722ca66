import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import knomic
from knomic import Domain, Signal, Step
from knomic.interfaces.policy import Script
from knomic.learning.hints import Hints
from knomic.learning.knowledge import Doubt
from knomic.program.parsing import parse_program
from knomic.program.words import words
from knomic.targets.python import python_agent
from knomic.teaching.grafting import Graft, Place
from knomic.teaching.mending import mended
from knomic.teaching.refitting import Refitting
from knomic.teaching.scouting import doubtful_first
from knomic.teaching.teachers import ProgramTeacher


class Kettle(Domain):
    """It must boil for a time that grows with its load, and falls with its power."""

    sensors, params, actions = (Signal("lid"),), (Signal("load"), Signal("power")), (Signal("heat"),)

    def reset(self, seed):
        draw = random.Random(seed).uniform
        self.inputs, self.boiled = {"lid": True, "load": draw(2, 9), "power": draw(1, 6)}, 0
        return self.inputs

    def step(self, actions):
        self.boiled += actions["heat"]
        miss = self.boiled - needed(self.inputs)
        return Step(self.inputs, done=not actions["heat"] or miss > 3, success=abs(miss) < 3)


def needed(inputs):
    return 12 + 2.3 * inputs["load"] - 1.7 * inputs["power"]


class Cook:
    steps = -1

    def __call__(self, inputs):
        self.steps += 1
        return ("boil", {"heat": 1}) if self.steps < needed(inputs) else ("serve", {"heat": 0})


def program(ending="time in boil >= 18", heat="1"):
    return parse_program(
        f"start with boil\nboil:\n  heat = {heat}\n  ends when {ending}, then serve\nserve:\n  heat = 0\n"
        "sensor lid: boolean\nparam load: number\nparam power: number\naction heat: integer\n"
    )


@pytest.fixture(scope="module")
def lessons():
    return [each.steps for each in ProgramTeacher(Kettle(), Script(Cook)).lessons(range(10), None)]


@pytest.fixture(scope="module")
def learned(lessons):
    return knomic.learn(lessons)


def success(agent):
    return knomic.run(Kettle(), agent, seed=1000, episodes=20).success_rate


def test_a_plain_timer_gives_way_to_a_weighted_sum_that_wins(learned):
    better = mended(Kettle(), [learned.revised(program())], range(100, 120), lambda _: True)
    assert success(python_agent(program())) < 0.6
    with better.agent() as agent:
        assert success(agent) == 1
    assert "boil: its switches were chosen" in str(better)
    assert ("boil",) not in better.program.evidence and not better.knowledge.operators["boil",].evidence


def test_borrowed_lines_are_in_doubt_and_the_others_keep_their_doubts_and_evidence(learned):
    right = "time in boil >= 12 + 2.3 * load - 1.7 * power"
    stays, goes = Doubt(("boil",), "of its ending"), Doubt(("boil",), "of its heat", action="heat")
    wrong = replace(program(right, heat="2"), evidence={("boil",): "seen"})
    latest = learned.revised(wrong, replace(learned.knowledge, doubts=[stays, goes]))
    earlier = learned.revised(replace(program(right), verdict="holds"), replace(learned.knowledge, doubts=[]))
    better = mended(Kettle(), [earlier, latest], range(100, 110), lambda _: True)
    new, old = better.knowledge.doubts
    assert (new.action, new.decisive, old) == ("heat", True, stays)
    assert (better.program.evidence, better.program.verdict) == ({("boil",): "seen"}, "")


def test_a_changed_program_loses_its_verdict():
    assert not Graft(Place(("boil",), "heat"), program(heat="2"))(replace(program(), verdict="holds")).verdict


@pytest.mark.parametrize(("success", "mendings"), [(False, 2), (None, 0)])
def test_mending_comes_at_most_twice_and_only_where_episodes_can_be_lost(success, mendings, monkeypatch):
    class Judged(Kettle):
        def step(self, actions):
            step = super().step(actions)
            return Step(step.inputs, done=step.done, success=success)

    calls = []
    monkeypatch.setattr("knomic.teaching.course.mended", lambda *given: calls.append(given))
    assert knomic.teach(Judged(), Cook, episodes=6, trials=1).episodes == 6
    assert len(calls) == mendings


def test_the_best_lines_of_two_agents_are_joined(learned):
    right = "time in boil >= 12 + 2.3 * load - 1.7 * power"
    agents = [learned.revised(program()), learned.revised(program(right, heat="2"))]
    better = mended(Kettle(), agents, range(100, 120), lambda _: True)
    assert better.program.operators == program(right).operators


def test_an_agent_that_wins_or_may_not_change_is_left_alone(learned):
    right = learned.revised(program("time in boil >= 12 + 2.3 * load - 1.7 * power"))
    assert mended(Kettle(), [right], range(100, 120), lambda _: True) is None
    assert mended(Kettle(), [learned.revised(program())], range(100, 120), lambda _: False) is None


def test_a_new_ending_may_use_a_derived_sensor(lessons):
    material = knomic.learn(lessons, hints=Hints(derived={"work": "2.3 * load - 1.7 * power"})).material
    first = next(Refitting(material).endings(program(), [("boil",)]))[0](program())
    assert list(first.lets) == ["work"] and success(python_agent(parse_program(str(first)))) == 1


def test_a_new_ending_waits_for_what_held_at_every_switch():
    random, tables = np.random.default_rng(0), []
    for _ in range(8):
        errors = np.r_[random.choice([1.0, 9.0], 6), [1.0] * random.integers(5), 9.0, 1.0]
        stage = ["watch"] * (len(errors) - 2) + ["repair"] * 2
        links = [[{"errors": each + random.random()}, {"errors": 0.0}] for each in errors]
        columns = {"operator": stage, "sensor.link": links, "param.limit": random.uniform(3, 8)}
        tables.append(pd.DataFrame(columns | {"action.stage": stage}))
    learned = knomic.learn(tables)
    timer = parse_program("start with watch\nwatch:\n  ends when time in watch >= 8, then repair\nrepair:\n")
    tests = next(Refitting(learned.material).endings(timer, [("watch",)]))
    assert words(tests[0].when) == "(any link where errors >= 6) and time in watch >= 6"


def test_a_borrowed_let_gets_another_name_where_its_own_means_something_else():
    text = "let k = {}\nalways:\n  a = k\n  b = k\naction a: number\naction b: number\n"
    grafted = Graft(Place((), "b"), parse_program(text.format(2)))(parse_program(text.format(1)))
    assert python_agent(parse_program(str(grafted))).step({}) == {"a": 1, "b": 2}


def test_of_the_lost_episodes_the_one_least_like_the_lessons_comes_first(learned):
    def params(seeds):
        return np.array([[Kettle().reset(each)[name] for name in ("load", "power")] for each in seeds])

    seeds = [e.seed for e in doubtful_first(Kettle(), [program(heat="0")], learned.trace, range(100, 115))]
    gaps = (params(seeds)[:, None] - params(range(10))) / params([*seeds, *range(10)]).std(axis=0)
    assert (gaps**2).sum(axis=2).min(axis=1).argmax() == 0 and seeds[0] != 100


def test_with_no_number_to_go_by_a_timer_is_still_found():
    stages = [["wait"] * steps + ["go"] * 2 for steps in (5, 6, 7, 6)]
    learned = knomic.learn([pd.DataFrame({"operator": e, "sensor.lid": True, "action.a": e}) for e in stages])
    timer = parse_program("start with wait\nwait:\n  ends when time in wait >= 1, then go\ngo:\n")
    when = next(Refitting(learned.material).endings(timer, [("wait",)]))[0].when
    assert words(when.left) == "time in wait" and 5 < when.right.value <= 6


def test_an_amount_that_an_operator_gets_wrong_is_sketched_there():
    x = np.linspace(0, 3, 30)
    columns = {
        "operator": ["push"] * 20 + ["rest"] * 10,
        "sensor.x": x,
        "action.a": np.where(x < 2, 3 * x, 0),
    }
    wrong = parse_program(
        "start with push\npush:\n  a = 1\n  ends when x >= 2, then rest\nrest:\n  a = 0\n"
        "sensor x: number\naction a: number\n"
    )
    [sketches] = Refitting(knomic.learn(pd.DataFrame(columns)).material).commands(wrong)
    agent = python_agent(sketches[0](wrong))
    assert [agent.step({"x": each})["a"] for each in (1.5, 2.5)] == pytest.approx([4.5, 0], abs=0.01)
