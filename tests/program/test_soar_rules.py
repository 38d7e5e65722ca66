"""What the written rules cost a Soar kernel, and how they stand a host's settings."""

import re
import time
from itertools import pairwise

import pytest

import knomic
from knomic.program.parsing import parse_program
from knomic.targets.python import python_agent
from tests.program.forms import play
from tests.program.random_programs import random_inputs, random_program

NESTED = """
    start with outer
    outer:
      start with inner
      inner:
        u = x
        move.speed = 1, once
        ends when x < 0, then other
      other:
        ends after one step, then inner
    sensor x: number
    action u: number
    action move.speed: number
"""


def loaded(program, folder):
    knomic.export(program, folder / "agent.soar")
    return knomic.Agent.load(folder / "agent.soar")


def count(agent, what):
    return int(re.search(rf"(\d+) {what}", agent.execute("stats"))[1])


@pytest.mark.parametrize("seed", range(5))
def test_chunking_that_is_turned_on_later_changes_nothing(seed, tmp_path):
    program, steps = random_program(seed), list(random_inputs(seed, 40))
    with loaded(program, tmp_path) as agent:
        agent.execute("chunk always")
        assert play(agent, steps) == play(python_agent(program), steps)
        assert not agent.execute("print --chunks").strip()


def test_a_step_with_nothing_new_takes_one_decision_and_few_firings(tmp_path):
    with loaded(parse_program(NESTED), tmp_path) as agent:
        for x in (0.5, 1.5):
            agent.step({"x": x})
        decisions, firings = count(agent, "decisions"), count(agent, "production firings")
        assert [agent.step({"x": x + 0.5}) for x in range(100)] == [{"u": x + 0.5} for x in range(100)]
        assert count(agent, "decisions") - decisions == 100
        # Two rules keep the phases. The command is sent, given its digits, and removed.
        assert count(agent, "production firings") - firings == 500


@pytest.mark.parametrize("seed", range(4))
def test_working_memory_does_not_grow(seed, tmp_path):
    sizes, inputs = [], [each for each, _ in random_inputs(seed, 40)]
    with loaded(random_program(seed), tmp_path) as agent:
        for _ in range(12):
            for each in inputs:
                agent.step(each)
            sizes.append(count(agent, "current") + count(agent, "justifications"))
    assert max(sizes[8:]) <= max(sizes[:4]) + 20


WIDE = [f"x{place}" for place in range(14)]


@pytest.mark.parametrize(
    "lines",
    [
        "u = " + " + ".join(f"0.3 * {name}" for name in WIDE),
        f"u = 1 if max({', '.join(WIDE)}) > 3\nu = 2",
        "u = 1 if " + " and ".join(f"{a} != {b}" for a, b in pairwise(WIDE)),
        "".join(f"u = {place} if {name} > 3\n" for place, name in enumerate(WIDE)) + "u = -1",
    ],
    ids=["sum", "threshold", "comparisons", "cases"],
)
def test_a_rule_does_not_double_its_matches_with_each_of_many_inputs(lines, tmp_path):
    program = parse_program(lines + "\naction u: number\n" + "".join(f"sensor {e}: number\n" for e in WIDE))
    rows = [{name: step + place / 100 for place, name in enumerate(WIDE)} for step in range(5)]
    rows += [rows[0] | {"x12": None}, rows[1] | {"x13": 9.0}, dict.fromkeys(WIDE, 0.0)]
    with loaded(program, tmp_path) as agent:
        began = time.process_time()
        sent = [*map(agent.step, rows)]
        assert time.process_time() - began < 0.1  # with 2**14 partial matches, it takes seconds
    assert sent == [*map(python_agent(program).step, rows)]
