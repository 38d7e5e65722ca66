"""Random programs mean the same in every form."""

import json

import pytest

import knomic
from knomic.program.data import parse_json, to_data
from knomic.program.parsing import parse_program
from tests.program.forms import in_c, in_python, in_soar
from tests.program.random_programs import random_inputs, random_program


def typed(results):
    return [(stack, {name: (type(value), value) for name, value in sent.items()}) for stack, sent in results]


@pytest.mark.parametrize("seed", [*range(50), 103, 196, 208, 226, 389])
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
    assert sum(len({stack for stack, _ in each}) > 2 for each in results) >= 5
    assert sum(len({str(sent) for _, sent in each}) > 5 for each in results) >= 10
