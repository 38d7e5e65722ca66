"""The solver lets arithmetic take any value. Here it takes only those that the inputs give it."""

import random
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from knomic.interfaces.columns import Column
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.solving import EXACT_FLOATS, Example, example
from knomic.program.tokens import ProgramError
from knomic.targets.python import python_agent
from knomic.targets.runtime import Runtime

MOST_TRIES = 250
_WITH_ALL_PRESENT = 200  # the later tries leave out an input


def holds_on(condition: t.Term, inputs: Mapping[str, Any]) -> bool:
    """Whether it can hold on a step with just these inputs."""
    return example(_worked_out(condition, inputs), fixed=inputs) is not None


def on_inputs(condition: t.Term, solved: Example, integers: Collection[t.Term]) -> Example | None:
    """The solver's example, with inputs in place of their arithmetic. None if no such inputs are found."""
    formulas = {each: value for each, value in solved.items() if t.inputs_of(each) and _calculator(each)}
    if not formulas and _bears_out(condition, solved):
        return solved
    rng, names = random.Random(0), sorted(t.inputs_of(list(formulas) or _formulas(condition)))
    constants = [each.value for each in t.parts_of(condition) if isinstance(each, t.Const)]
    near: list[Any] = [0, 1, *(each for each in constants if type(each) in (int, float))]
    for attempt in range(MOST_TRIES if names else 0):
        inputs: dict[str, Any] = {name: solved.get(t.Input(name), 1) for name in names}
        for name in (name for name in names if attempt and inputs[name] is not None and rng.random() < 0.6):
            inputs[name] = rng.choice(near) * rng.choice((1, -1, 2, 200)) + rng.choice((0, 1, -1, 0.5))
        for formula, wanted in formulas.items() if attempt % 2 == 0 else ():
            _aim(formula, wanted, rng.choice(sorted(t.inputs_of(formula))), inputs)
        for name in (name for name in names if t.Input(name) in integers and inputs[name] is not None):
            inputs[name] = round(inputs[name])
        if attempt >= _WITH_ALL_PRESENT:
            inputs[rng.choice(names)] = None
        given: Example = {t.Input(name): value for name, value in inputs.items()}
        pins = (pinned(*each) for each in given.items())
        rest = example(t.And((*pins, _worked_out(condition, inputs))), integers)
        if rest is not None and _bears_out(condition, rest | given):
            return rest | given
    return None


def _bears_out(condition: t.Term, found: Example) -> bool:
    """Whether a condition still holds when its sums are done by an agent, which rounds as floats do."""
    inputs = {each.name: value for each, value in found.items() if isinstance(each, t.Input)}
    results = [_value(e, inputs) for e in _formulas(condition) if t.inputs_of(e) <= inputs.keys()]
    if any(abs(each or 0) >= EXACT_FLOATS for each in results):
        return False
    pins = (pinned(t.Input(name), value) for name, value in inputs.items())
    return not results or example(t.And((*pins, _worked_out(condition, inputs)))) is not None


def _formulas(condition: t.Term) -> list[t.Term]:
    """The arithmetic on inputs alone that a step works out."""
    calls = (each for each in parts_in_the_step(condition) if isinstance(each, t.Call))
    return [each for each in calls if _calculator(each)]


def pinned(quantity: t.Term, value: Any) -> t.Term:
    """The condition that a quantity has just this value."""
    return t.Not(t.Present(quantity)) if value is None else t.Compare(quantity, "=", t.Const(value))


def folded(term: t.Term) -> t.Term:
    """Its value, if it is arithmetic on constants alone."""
    fixed = all(isinstance(each, t.Call | t.Const) for each in t.parts_of(term))
    return t.Const(_value(term, {})) if fixed and _calculator(term) else term


def _aim(formula: t.Term, wanted: Any, name: str, inputs: dict[str, Any]) -> None:
    """Move one input to where a straight formula has a value."""
    if wanted is None or inputs[name] is None:
        return
    here, there = (_value(formula, inputs | {name: inputs[name] + step}) for step in (0, 1))
    if None not in (here, there) and here != there:
        inputs[name] = round(inputs[name] + (wanted - here) / (there - here), 6)


def _worked_out(condition: t.Term, inputs: Mapping[str, Any]) -> t.Term:
    def change(part: Any) -> t.Term | None:
        if isinstance(part, t.Term) and not isinstance(part, IN_THE_STEP):
            return part
        known = isinstance(part, t.Call) and _calculator(part) and t.inputs_of(part) <= inputs.keys()
        return t.Const(_value(part, inputs)) if known else None

    return t.rewritten(condition, change)


IN_THE_STEP = t.And | t.Or | t.Not | t.Compare | t.Present | t.Cases | t.Call


def parts_in_the_step(term: t.Term) -> Iterator[t.Term]:
    """Its parts, but not those of its memory or of its terms over lists."""
    waiting = [term]
    for part in waiting:
        yield part
        match part:
            case t.And(parts) | t.Or(parts) | t.Call(_, parts):
                waiting += parts
            case t.Not(inner) | t.Present(inner):
                waiting.append(inner)
            case t.Compare(left, _, right):
                waiting += left, right
            case t.Cases(cases):
                waiting += (each for case in cases for each in case)


def _value(formula: t.Term, inputs: Mapping[str, Any]) -> Any:
    numbers = {name: inputs[name] for name in t.inputs_of(formula)}
    calculator = _calculator(formula)
    usable = calculator and not any(isinstance(each, str) for each in numbers.values())
    return calculator.step(numbers).get("value") if calculator and usable else None


@lru_cache(1 << 10)
def _calculator(term: t.Term) -> Runtime | None:
    """An agent that sends a term's value, if that is arithmetic on inputs alone."""
    plain = isinstance(term, t.Call) and all(
        isinstance(e, t.Call | t.Input | t.Const) for e in t.parts_of(term)
    )
    if not plain:
        return None
    columns = [Column("sensor", name, "float") for name in t.inputs_of(term)] + [
        Column("action", "value", "float")
    ]
    try:
        return python_agent(
            s.Program(
                (s.Operator(t.EPISODE, (s.Command("value", term),)),), tuple(map(s.Declaration, columns))
            )
        )
    except (ProgramError, KeyError):  # a function of Soar's that the language lacks
        return None
