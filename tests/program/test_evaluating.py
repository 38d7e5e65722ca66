"""The evaluator plays as the Python form does, and says truly why."""

import pytest

from knomic.program import statements as s
from knomic.program.objects import Pick
from knomic.program.parsing import parse_program
from knomic.program.terms import NOTHING, Term
from knomic.targets.evaluating import Evaluator, shown_parts
from knomic.targets.python import python_agent
from tests.program.random_programs import random_inputs, random_program

STAGES = """
start with a
a:
  ends when time in a >= 2, then b
b:
  y = time in b + last y
sensor x: number
action y: number
"""


def terms_of(program):
    waiting = [
        each
        for operator in program.operators
        for statement in operator.statements
        for each in vars(statement).values()
        if isinstance(each, Term) and not isinstance(each, Pick)
    ]
    for term in waiting:
        waiting += shown_parts(term)
    return set(waiting)


@pytest.mark.parametrize("seed", range(30))
def test_the_lines_that_it_names_give_what_the_program_did(seed):
    program = random_program(seed)
    evaluator, plain, terms = Evaluator(program), python_agent(program), terms_of(program)
    for inputs, time in random_inputs(seed, 25):
        sent = evaluator.step(inputs, time)
        assert (sent, evaluator.operators) == (plain.step(inputs, time), plain.operators)
        last = evaluator.moments[-1]
        assert all(isinstance(evaluator.value(each, last), int | float | str | None) for each in terms)
        started = set()
        for switch in evaluator.switches(evaluator.moments):
            started |= set(filter(switch.starts, program.by_path))
            choice = switch.then or switch.statement
            if isinstance(choice, s.Selection):
                assert switch.after.stack == choice.target
            elif not isinstance(choice, s.Ending):
                assert switch.after.stack in choice.targets
        assert started == last.state.started - {()}
        for action, value in sent.items():
            *_, case = evaluator.cases(action, last)
            assert case.chosen and case.command.value != NOTHING
            given = evaluator.value(case.command.value, last)
            assert given == value or abs(given - value) <= 0.5  # an integer action rounds


def test_an_ending_is_seen_before_the_switch():
    evaluator = Evaluator(program := parse_program(STAGES))
    [ending] = program.by_path["a",].statements
    for time in range(3):
        evaluator.step({}, time)
    assert [evaluator.value(ending.when.left, each) for each in evaluator.moments] == [2, None]


def test_memory_is_of_what_the_leader_did():
    evaluator = Evaluator(program := parse_program(STAGES))
    [command] = program.by_path["b",].statements
    for time, operators in enumerate([("a",), ("b", "unknown"), ("b",), ("b",)]):
        evaluator.follow({}, time, operators, {"y": 10.0 * time})
    assert evaluator.value(command.value, evaluator.moments[-1]) == 2 + 20
