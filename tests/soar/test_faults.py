"""Rule files that do not load, tie, halt or never settle."""

from pathlib import Path

import pytest

from knomic import Agent, KnomicError
from tests.soar.agents import RUNTIMES, acting, echo, on_top

GOOD = on_top("good", "(<s> ^a 1)")
TWO = "(<a> ^name left) (<b> ^name right) (<s> ^operator <a> + <b> +"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("sp {broken (state <s> --> (<s> ^a 1)}", r"bad\.soar, line 2.*broken"),
        (on_top("loose", "(<s> ^a (+ <b> 1))"), r"(?s)loose.*bad\.soar:2"),
        (on_top("loose", "(<s> ^c 1)", "^a > <b>"), "loose compares with <b>"),
        (on_top("twin", "(<s> ^a 1)"), "twin repeats good"),
        (on_top("good", "(<s> ^a 2)"), "Two rules are named good"),
        (on_top("caller", "(<s> ^a (cube 2))"), "caller calls cube"),
        (on_top("wordy", f"(<s> ^a |{'x' * 30_000}|)"), "wordy"),
        ("frobnicate", "frobnicate"),
        ("source bad.soar", "sourcing itself"),
        ("source absent.soar", r"absent\.soar"),
        ("\0", "NUL"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named_with_its_rule(rules, message, tmp_path):
    (tmp_path / "bad.soar").write_text(GOOD + rules)
    before = Path.cwd()
    with pytest.raises(KnomicError, match=message):
        Agent.load(tmp_path / "bad.soar")
    assert Path.cwd() == before


def test_a_file_with_no_rules(tmp_path):
    with pytest.raises(KnomicError, match="Cannot read"):
        Agent.load(tmp_path / "absent.soar")
    with pytest.raises(KnomicError, match="holds no Soar rules"):
        Agent.from_source("# nothing")


def test_an_agent_in_several_files_that_excises_and_runs(tmp_path):
    folder = tmp_path / 'my "agent" {1} $x'
    (folder / "parts").mkdir(parents=True)
    (folder / "parts" / "echo.soar").write_text(echo())
    (folder / "main.soar").write_text(f"pushd parts\nsource echo.soar\npopd\n{GOOD}excise good\n{GOOD}run\n")
    assert Agent.load(folder / "main.soar").step({"x": 2}) == {"y": 2}


@pytest.mark.parametrize("via", RUNTIMES)
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (on_top("both", TWO + ")"), "tie in the top state between the operators left, right"),
        (on_top("both", TWO + " <a> > <b> <b> > <a>)"), "conflict .* left, right"),
        (acting("", "(<s> ^b 1)", f"sp {{both (state <s> ^superstate.b) --> {TWO})}}"), "tie under work"),
        (on_top("quit", "(halt)"), "halted, by the rule quit"),
        (on_top("flicker", "(<s> ^lit yes)", "-^lit"), "does not settle.*rule flicker"),
        (
            on_top("idle", "(<s> ^operator.name wait)", "-^operator.name wait"),
            "100 decision cycles.*operator wait",
        ),
        (acting("", "(<out> ^throttle 5)"), r"\^throttle\.value"),
    ],
    ids=range(7),
)
def test_a_misbehaving_agent_is_explained(rules, message, via):
    agent = Agent.from_source(rules, via=via)
    for _ in range(2):
        with pytest.raises(KnomicError, match=message):
            agent.step({})
        agent.reset()


def test_a_tie_that_a_substate_resolves_is_no_fault():
    choose = """sp {choose (state <s> ^impasse tie ^item <o> ^superstate <up>) (<o> ^name right)
                --> (<up> ^operator <o> >)}"""
    agent = Agent.from_source(on_top("both", TWO + ")") + choose)
    agent.step({})
    assert agent.operators == ("right",)


def test_an_unknown_runtime():
    with pytest.raises(KnomicError, match="Did you mean 'pysoarlib'"):
        Agent.from_source(GOOD, via="pysoar")
