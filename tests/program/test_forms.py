"""Random programs mean the same in every form."""

import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import pytest

import knomic
from knomic.program.data import parse_json, to_data
from knomic.program.parsing import parse_program
from knomic.program.statements import Ending, Selection, Start, Then
from knomic.program.terms import FALSE
from knomic.targets.python import python_agent
from tests.program.forms import in_c, in_python, in_soar, play
from tests.program.random_programs import random_inputs, random_program


def typed(results):
    return [(stack, {name: (type(value), value) for name, value in sent.items()}) for stack, sent in results]


@cache
def played(seed):
    program, steps = random_program(seed), list(random_inputs(seed, 40))
    return program, steps, play(python_agent(program), steps)


@pytest.mark.parametrize("seed", range(48))
def test_a_random_program_means_the_same_in_every_form(seed, tmp_path):
    """Each is played in Soar, and then in turn as exported Python and C, or read back from its texts."""
    program, steps, expected = played(seed)
    assert typed(in_soar(program, steps, tmp_path)) == typed(expected)
    if seed % 2:
        assert typed(in_python(program, steps, tmp_path)) == typed(expected)
        assert typed(in_c(program, steps, tmp_path)) == typed(expected)
    else:
        assert parse_program(str(program)) == program
        assert parse_json(json.dumps(to_data(program)), "agent.json") == program
        assert knomic.load_program(tmp_path / "agent.soar") == program


def test_the_random_programs_switch_and_send():
    results = [played(seed)[2] for seed in range(20)]
    stacks = [[stack for stack, _ in each] for each in results]
    assert sum(len(set(each)) > 2 for each in stacks) >= 14
    assert sum(sum(a != b for a, b in pairwise(each)) >= 10 for each in stacks) >= 14
    assert sum(max(map(len, each)) > 1 for each in stacks) >= 12
    assert sum(len({str(sent) for _, sent in each}) > 5 for each in results) >= 10


def without_interruptions(statement):
    return replace(statement, when=FALSE, until=FALSE) if isinstance(statement, Selection) else statement


def without_resuming(statement):
    if isinstance(statement, Ending):
        return replace(statement, thens=tuple(map(without_resuming, statement.thens)))
    if isinstance(statement, Start | Then):
        return replace(statement, targets=statement.targets[:1])
    return statement


@pytest.mark.parametrize("change", [without_interruptions, without_resuming])
def test_the_random_programs_interrupt_and_resume(change):
    def matters(seed):
        program, steps, expected = played(seed)
        plainer = (replace(e, statements=tuple(map(change, e.statements))) for e in program.operators)
        changed = replace(program, operators=tuple(plainer))
        return play(python_agent(changed), steps) != expected

    assert sum(map(matters, range(12))) >= 6


def test_a_switch_that_waits_for_a_tally_is_taken_on_its_own_step(tmp_path):
    program = parse_program(
        """
        start with outer
        outer:
          start with first-half
          first-half:
            half = 1
            ends when count of thing > 1, then second-half
          second-half:
            half = 2
        sensor thing: objects
        action half: integer
        """
    )
    steps = [({"thing": [{}] * count}, count) for count in range(3)]
    assert [sent for _, sent in in_soar(program, steps, tmp_path)] == [{"half": 1}, {"half": 1}, {"half": 2}]
