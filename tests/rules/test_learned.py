"""Learned files, as the emitter writes them."""

import re

import pytest

import knomic
from knomic.interfaces.columns import Column
from knomic.knowledge.conditions import Achieved, Compare, Underway, Vacant
from knomic.knowledge.operators import Action, Case, GoalClass, Knowledge, Operator, Timing
from knomic.knowledge.terms import Const, Input
from knomic.soar.emit.agent_file import emit
from knomic.soar.header import with_header
from tests.rules.samples import HAND, written


@pytest.fixture
def learned():
    """The hand-coded sample over again, with a second operator named climb."""
    low = (Compare(Input("water"), "<", Const(1)),)
    operators = [
        Operator(
            ("climb",),
            [(Vacant(()),)],
            [(Compare(Input("altitude"), ">=", Input("cruise")),)],
            [Action("aim", (Case((), Input("cruise")),), Timing.ON_CHANGE)],
        ),
        Operator(("fetch",), [(Achieved(("climb",)),)]),
        Operator(
            ("fetch", "scoop"),
            [(Vacant(("fetch",)),)],
            [(Compare(Input("water"), ">=", Input("capacity")),)],
            [Action("tank", (Case((), Const("scoop")),), Timing.ONCE)],
            GoalClass.REPEATABLE,
            [low],
            "9 runs",
        ),
        Operator(("fetch", "climb"), [(Underway((("fetch", "scoop"),)), *low)], [low]),
    ]
    sensors = [Column("sensor", name, "float") for name in ("altitude", "cruise", "water", "capacity")]
    columns = (*sensors, Column("action", "aim", "float"), Column("action", "tank", "text"))
    knowledge = Knowledge({each.path: each for each in operators}, columns, classic=True)
    return with_header("\n\n".join(emit(knowledge)), columns, [])


def test_learned_rules_find_their_hand_coded_counterparts(tmp_path, learned):
    side = knomic.diff(written(tmp_path, learned, "learned.soar"), written(tmp_path, HAND)).first
    found = {other.name for others in side.counterparts.values() for other in others}
    assert found >= {f"{name}*{role}" for name in ("climb", "scoop") for role in ("select", "apply", "goal")}
    assert found >= {"fetch*select", "again*select", "tidy"}
    jobs = [side.analysis.jobs[rule][0][:2] for rule in side.lacking]
    assert [job for job in jobs if job[0] in ("climb", "scoop")] == [
        ("climb", "selection"),
        ("climb", "goal"),
    ]


def test_show_with_and_without_the_comments(tmp_path, learned):
    scoop = knomic.show(written(tmp_path, learned)).operators[1].children[0]
    assert (scoop.goal_class, scoop.lines[-1]) == ("repeatable", "evidence: 9 runs")
    climb, fetch, *_ = knomic.show(written(tmp_path, re.sub(r"(?m)^#.*", "", learned))).operators
    inner = {node.name: node for node in fetch.children}
    assert (climb.goal_class, inner["scoop"].goal_class) == ("one-time", "repeatable")
    assert [line for line in climb.lines if line.startswith("ends")] == ["ends when altitude >= cruise"]
    assert inner["scoop"].lines[-1] == "tank = scoop, once"
    assert inner["climb"].lines == ["selected when scoop is running and water < 1", "ends when water < 1"]


def test_bookkeeping_is_put_in_words(tmp_path, learned):
    path = written(tmp_path, re.sub(r"(?m)^#.*", "", learned))
    overview = knomic.show(path)
    assert overview.operators[0].lines[0].startswith("selected when no operator is running yet")
    assert "^running" not in str(overview.operators[:2])
    assert overview.skipped == []
