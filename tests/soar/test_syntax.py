import math
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomic import Agent, KnomicError
from knomic.interfaces.columns import Column
from knomic.soar.header import with_header, write_rules
from knomic.soar.syntax import attribute_path, comment, literal, rule_name
from tests.soar.agents import acting, echo, on_top

AWKWARD = [
    *[
        "",
        " ",
        "a b",
        "a|b",
        "a\\",
        "\\|",
        '"',
        "{",
        "}",
        "a\nb",
        "a\r\nb",
        "a\\\nb",
        "# no",
        "; excise --all",
    ],
    *[
        "s1",
        "S1",
        "<x>",
        "007",
        "1.5",
        "1e5",
        "-",
        "+",
        "-->",
        "<<",
        "^a",
        "true",
        "state",
        "nil",
        "e5",
        "高度",
    ],
]
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def said(constant, kind, tmp_path):
    """What an agent issues when its saved file holds `constant`."""
    rules = acting("", f"(<out> ^y.value {literal(constant)})")
    write_rules(tmp_path / "a.soar", with_header(rules, [Column("action", "y", kind)], []))
    return Agent.load(tmp_path / "a.soar").step({})["y"]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_reads_back_from_a_file(text, tmp_path):
    assert said(text, "text", tmp_path) == text


@pytest.mark.parametrize("number", [1e-7, 1e22, -1e-300, 0.1 + 0.2, math.inf, 5, -(2**63), 2**53 + 1, True])
def test_numbers_read_back_in_their_type(number):
    got = Agent.from_source(acting("", f"(<out> ^y.value {literal(number)})")).step({})["y"]
    assert (got, type(got)) == (number, type(number))


def test_plain_words_stay_bare():
    assert [literal("take-off"), attribute_path("enemy.s1.a b")] == ["take-off", "enemy.|s1|.|a b|"]
    assert literal(-math.inf) == literal(-sys.float_info.max)


@pytest.mark.parametrize("name", [*AWKWARD, "a.b.c", "a..b", "1.2", "clock.x"])
def test_any_name_reaches_its_input(name):
    assert Agent.from_source(echo(name, "int")).step({name: 3}) == {"y": 3}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_name_carries_a_command_with_all_its_digits(name):
    action = f"{name}.{name}"
    rules = acting("", f"(<out> ^{attribute_path(action)} {literal(1 / 3)})")
    assert Agent.from_source(rules).step({}) == {action: 1 / 3}


@pytest.mark.parametrize("text", ["a\0b", "x" * 20_000, "\ud800"])
def test_what_soar_cannot_hold_is_refused(text):
    with pytest.raises(KnomicError):
        literal(text)


@seeded
@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), min_size=1, max_size=3))
def test_names_and_comments_never_disturb_a_rule(parts):
    name = rule_name(*parts)
    text = comment("".join(parts)) + "\n" + on_top(name, "(<s> ^operator <o>) (<o> ^name go)")
    agent = Agent.from_source(text)
    agent.step({})
    assert agent.operators == ("go",)
    assert name in agent.execute("print --all")
