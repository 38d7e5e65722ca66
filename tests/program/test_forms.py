"""Random programs mean the same in every form."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

import knomic
from knomic.program.data import parse_json, to_data
from knomic.program.parsing import parse_program
from knomic.program.statements import Ending, Selection, Start, Then
from knomic.program.terms import FALSE
from tests.program.forms import in_c, in_python, in_soar
from tests.program.random_programs import random_inputs, random_program


def typed(results):
    return [(stack, {name: (type(value), value) for name, value in sent.items()}) for stack, sent in results]


@pytest.mark.parametrize("seed", range(50))
def test_soar_and_python_agree(seed, tmp_path):
    program, steps = random_program(seed), list(random_inputs(seed, 40))
    assert typed(in_soar(program, steps, tmp_path)) == typed(in_python(program, steps, tmp_path))


@pytest.mark.parametrize("seed", range(40, 70))
def test_c_and_python_agree(seed, tmp_path):
    program, steps = random_program(seed), list(random_inputs(seed, 40))
    assert typed(in_c(program, steps, tmp_path)) == typed(in_python(program, steps, tmp_path))


@pytest.mark.parametrize("seed", range(40))
def test_text_json_and_soar_give_the_program_back(seed, tmp_path):
    program = random_program(seed)
    knomic.export(program, tmp_path / "agent.soar")
    assert parse_program(str(program)) == program
    assert parse_json(json.dumps(to_data(program)), "agent.json") == program
    assert knomic.load_program(tmp_path / "agent.soar") == program


def test_the_random_programs_switch_and_send(tmp_path):
    results = [in_python(random_program(seed), list(random_inputs(seed, 40)), tmp_path) for seed in range(20)]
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
def test_the_random_programs_interrupt_and_resume(change, tmp_path):
    def matters(seed):
        program, steps = random_program(seed), list(random_inputs(seed, 40))
        plainer = (replace(e, statements=tuple(map(change, e.statements))) for e in program.operators)
        changed = replace(program, operators=tuple(plainer))
        return in_python(program, steps, tmp_path) != in_python(changed, steps, tmp_path)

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
