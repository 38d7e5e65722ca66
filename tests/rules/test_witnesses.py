"""What `knomic diff` says is so: no false "alike", and no situation in which the agents agree."""

import pytest

import knomic
from knomic.rules.lifting import lift
from knomic.targets.python import python_agent
from tests.rules.samples import written

TYPES = "\nsensor x: number\nsensor y: number\naction u: number\n"
PROPOSE = "sp {%s (state <s> ^superstate nil %s) --> (<s> ^operator <o> + %s) (<o> ^name %s)}\n"


def both(folder, first, second, suffix=".knomic"):
    return [written(folder, text, name + suffix) for name, text in (("a", first), ("b", second))]


def proposal(name, test="", mark=""):
    return PROPOSE % (name, test and f"^io.input-link.{test}", mark, name)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("clip(x, 0, 100)", "clip(x, 0, 1000)"),
        ("wrap(x - y)", "x - y"),
        ("1 if x * x > 4", "1 if x > 2"),
        ("1 if x / y > 1", "1 if x > y"),
        ("1 if x >= y - 30", "1 if x > 570"),
        ("1 if x >= y - 30", "1 if x > y - 30"),
    ],
)
def test_the_agents_part_on_a_made_up_witness(first, second, tmp_path):
    files = both(tmp_path, f"u = {first}{TYPES}", f"u = {second}{TYPES}")
    [found] = knomic.diff(*files).differences
    ours, theirs = (python_agent(knomic.load_program(e)).step(found.witness.values) for e in files)
    assert ours != theirs


def test_a_longer_wait_is_not_over_before_a_shorter(tmp_path):
    files = both(tmp_path, *(f"u = 1 if x > 4 for {seconds} s{TYPES}" for seconds in (3, 2)))
    values = knomic.diff(*files).differences[0].witness.values
    assert values["x > 4 for 2 s"] and not values["x > 4 for 3 s"] and values["x"] > 4


def test_once_counts_by_the_runs_of_its_own_operator(tmp_path):
    text = "start with f\nf:\n{}  start with a\n  a:\n{}    ends when x > 5, then a" + TYPES
    line = "  u = 1 if y / 100 > 10, once\n"
    [found] = knomic.diff(*both(tmp_path, text.format(line, ""), text.format("", "  " + line))).differences
    assert found.first.endswith("once in each run of f") and found.second.endswith("once in each run of a")


def test_a_tie_is_not_a_draw(tmp_path):
    texts = (proposal("a", "x > 5", mark) + proposal("b", "y > 5", "=") for mark in ("=", ""))
    assert not knomic.diff(*both(tmp_path, *texts, ".soar")).alike


@pytest.mark.parametrize(
    ("mark", "against"), [(">", "<a> -"), (">", "<a> ~"), (">", "<b> > <a>"), ("!", "<a> -")]
)
def test_preferences_count_in_the_order_of_soar(mark, against, tmp_path):
    rule = "sp {no (state <s> ^operator <a> + <b> + ^io.input-link.y > 5) (<a> ^name a) (<b> ^name b)"
    rule += f" --> (<s> ^operator {against})}}"
    path = written(tmp_path, proposal("a", "", mark) + proposal("b") + rule)
    program = python_agent(lift(path).program)
    with knomic.Agent.load(path) as agent:
        for each in (agent, program):
            each.step({"y": 9})
        assert program.operators == agent.operators == ("a" if mark == "!" else "b",)


def test_an_exported_program_has_no_line_that_is_never_reached(tmp_path):
    rules = proposal("heat").replace("nil", "nil -^fired yes")
    rules += "sp {done (state <s> ^operator.name heat ^io.input-link.x > 570) --> (<s> ^fired yes)}\n"
    rules += (proposal("cool", "x >= 100") + proposal("unload", "x < 100")).replace("nil", "nil ^fired yes")
    trace = written(tmp_path, "sensor.x,action.u\n20,0\n600,0\n50,0\n", "run.csv")
    knomic.export(written(tmp_path, rules), tmp_path / "kiln.knomic", traces=trace)
    assert "ends when x > 570, then cool" in str(knomic.load_program(tmp_path / "kiln.knomic"))


@pytest.mark.parametrize(
    ("first", "second"), [("time in a >= 0", "true"), ("runs of a > 1", "runs of a >= 2")]
)
def test_times_are_never_negative_and_counts_are_whole(first, second, tmp_path):
    texts = (f"start with a\na:\n  u = 1 if {each}{TYPES}" for each in (first, second))
    assert knomic.diff(*both(tmp_path, *texts)).differences == []


def test_a_proposal_that_persists_is_not_lifted(tmp_path):
    [obstacle] = lift(
        written(tmp_path, proposal("a", "x > 5").replace("(state", ":o-support (state"))
    ).unlifted
    assert "keeps its operator proposed" in obstacle.reason
