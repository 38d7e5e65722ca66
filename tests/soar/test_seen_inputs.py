"""Leaving inputs unsent must never change what an agent does."""

import pytest

from knomic import Agent
from tests.soar.agents import PATROL, acting, on_top

ALIAS = on_top("alias", "(<s> ^senses <in>)", "^io.input-link <in>")


def test_only_tested_inputs_reach_the_link():
    agent = Agent.from_source(acting("(<s> ^senses.enemy.range)", "(<out> ^y <y>)", ALIAS))
    assert agent.step({"enemy.range": 1, "enemy.colour": "red", "fuel": 2}) == {"y": True}
    link = agent.execute("print --depth 2 I2")
    assert ["range" in link, "colour" in link, "fuel" in link] == [True, False, False]
    assert agent.inputs == ("enemy.range",)


def test_the_rule_that_removes_commands_hides_nothing():
    agent = Agent.load(PATROL)
    assert not agent.reads("fuel")
    assert {"altitude", "bearing", "near"} < set(agent.inputs)


@pytest.mark.parametrize(
    ("conditions", "more"),
    [
        ("(<in> ^<any>.b 1)", ""),
        ("(<in> ^a.<any> 1)", ""),
        ("(<in> ^<< z a >>.b 1)", ""),
        ("(<in> ^{<> z <name>}.b 1)", ""),
        ("(<in> ^a)", ""),
        ("(<in> ^a <a>) (<a> -^c)", ""),
        ("(<in> ^a <a>) -{(<a> ^c <c>) (<c> ^d)}", ""),
        ("(<anything> ^b 1)", ""),
        ("(<io> ^<link>.a.b 1)", ""),
        ("(<s> ^<x>.<y>.a.b 1)", ""),
        ("(<s> ^<any>.a.b 1)", ALIAS),
        ("(<s> ^again.a.b 1)", ALIAS + on_top("again", "(<s> ^again <x>)", "^senses <x>")),
        ("(<s> ^kept.b 1)", on_top("keep", "(<s> ^kept <a>)", "^io.input-link.a <a>")),
        ("(<s> ^ab.a.b 1)", on_top("name", "(<s> ^(concat a b) <in>)", "^io.input-link <in>")),
        ("(<s> ^found 1)", "gp {each (state <s> ^io.input-link.[a z].b <b>) --> (<s> ^found <b>)}"),
    ],
    ids=range(15),
)
def test_an_input_that_is_reached_indirectly_is_sent(conditions, more):
    agent = Agent.from_source(acting(conditions, "(<out> ^y <command>)", more))
    assert [agent.step({}), agent.step({"a.b": 1})] == [{}, {"y": True}]
