"""The situations in which two agents differ: made up, or found in traces."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, NamedTuple

from knomic.interfaces.domain import Inputs, Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import memory as m
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, negation
from knomic.program.simplifying import simplified
from knomic.program.solving import example, possible
from knomic.rules.lifting.lifted import FLOAT
from knomic.rules.meaning.arithmetic import IN_THE_STEP, holds_on, on_inputs, parts_in_the_step
from knomic.rules.meaning.discrepancy import Discrepancy, Extent, Witness
from knomic.rules.meaning.lists import ListProbe
from knomic.rules.meaning.quantities import Quantities


class Parting(NamedTuple):
    """A step on which two agents that had the same operators switch or command differently."""

    episode: str
    time: float
    inputs: Inputs
    before: OperatorPath
    stacks: tuple[OperatorPath, OperatorPath]
    actions: Sequence[str]  # that differ
    steps: int  # for which they stay apart


def tests_of(terms: Iterable[t.Term]) -> Iterator[t.Term]:
    """The conditions within some terms that are not made of others."""
    for term in terms:
        match term:
            case t.And(parts) | t.Or(parts):
                yield from tests_of(parts)
            case t.Not(part):
                yield from tests_of([part])
            case t.Const() | t.Present(t.Const()):
                pass
            case _:
                yield term


def extent(where: t.Term, differing: Collection[t.Term], quantities: Quantities) -> Extent | None:
    """Whether two conditions differ only where an input is absent, or on the very bound of a comparison."""
    asked = t.inputs_of(
        [each for each in differing if isinstance(each, t.Present) and isinstance(each.term, t.Input)]
    )
    given = all_of(*(t.Present(t.Input(name)) for name in sorted(t.inputs_of(where) - asked)))
    if not possible(quantities.condition(where), given):
        return "absent"
    bounds = (each for each in differing if isinstance(each, t.Compare) and each.relation[0] in "<>")
    beside = all_of(where, given, *(t.Not(replace(each, relation="=")) for each in bounds))
    within = simplified(beside, lambda part: None if isinstance(part, IN_THE_STEP) else strict(part))
    return None if all(possible(quantities.condition(each)) for each in (beside, within)) else "bound"


def strict(term: t.Term) -> t.Term:
    """With `<` for each `<=`, and `>` for each `>=`."""

    def change(part: Any) -> t.Term | None:
        if not (isinstance(part, t.Compare) and part.relation in ("<=", ">=")):
            return None
        return t.Compare(strict(part.left), "<" if part.relation == "<=" else ">", strict(part.right))

    return t.rewritten(term, change)


def made_up(
    lists: ListProbe,
    subjects: Collection[t.Term],
    quantities: Quantities,
    texts: Mapping[t.Term, Sequence[str]],
    said: Callable[[t.Term], str],
) -> Witness | None:
    """Inputs on which the probe's condition holds.

    None if none are found that give the arithmetic and the lists such values as set the agents apart.
    """
    if not lists.terms:
        solved = _solved(lists.condition, subjects, quantities, texts, said)
        return Witness(solved.context, {}) if solved and not solved.values else solved
    if (found := lists.made_up()) is None:
        return None
    steps, rest = found
    *before, last = (
        {said(lists.given[name]) if name in lists.given else name: value for name, value in each.items()}
        for each in steps
    )
    others = _solved(rest, subjects, quantities, texts, said) or Witness({}, {})
    context = {name: value for name, value in others.context.items() if name not in last}
    return Witness({**others.values, **last}, context, before=tuple(before))


def _solved(
    where: t.Term,
    subjects: Collection[t.Term],
    quantities: Quantities,
    texts: Mapping[t.Term, Sequence[str]],
    said: Callable[[t.Term], str],
) -> Witness | None:
    """With as few inputs absent as it takes. One that only the context tests is left out if it is absent."""
    where, integers = quantities.realistic(where)
    wanted = t.inputs_of(list(subjects))
    unwanted = (t.Not(t.Present(t.Input(name))) for name in sorted(t.inputs_of(where) - wanted))
    read = {e.name for each in subjects for e in parts_in_the_step(each) if isinstance(e, t.Input)}
    given = all_of(*(t.Present(t.Input(name)) for name in sorted(read)))
    tries = (all_of(where, given, *unwanted), all_of(where, given), where)
    solved = next((found for each in tries if (found := example(each, integers)) is not None), {})
    if not solved and possible(negation(where)):  # the search was given up
        return None
    if (values := on_inputs(where, solved, integers)) is None:
        return None
    for latest in [each for each in values if isinstance(each, m.Latest)]:
        last = values.pop(latest)
        values |= {m.Latest(path, latest.among): repr(path) == last for path in latest.among}
    comparisons = [each for each in t.parts_of(where) if isinstance(each, t.Compare)]
    unlifted = (e for e in comparisons if any(isinstance(part, t.Opaque) for part in t.parts_of(e)))
    if any(isinstance(values.get(t.Input(name)), bool) for name in t.inputs_of(list(unlifted))):
        return None  # the solver took a value that could not be lifted for a condition
    operands = (each for e in comparisons for each in t.parts_of(e) if isinstance(each, t.Call))
    if any(isinstance(e, t.Opaque) and values.get(e) is True for each in operands for e in each.arguments):
        return None  # or one that is reckoned with
    paired = {side for e in comparisons if not isinstance(e.right, t.Const) for side in (e.left, e.right)}
    tested_for = {each.value for each in t.parts_of(where) if isinstance(each, t.Const)}
    for quantity, value in values.items():  # a text that the input is known to take, in place of "other"
        if isinstance(value, str) and value not in tested_for and quantity not in paired:
            spare = (each for each in texts.get(quantity, ()) if each not in tested_for)
            values[quantity] = next(spare, value)
    untested = [
        e for e, value in values.items() if quantities.kind(e) == "text" and type(value) in (int, float)
    ]
    spares = chain((e for each in untested for e in texts.get(each, ())), (f"text {k}" for k in count(1)))
    taken, stand_ins = {*tested_for, *values.values()}, dict[Any, str]()
    for (
        quantity
    ) in untested:  # texts that are compared only with each other, which the solver took for numbers
        if values[quantity] not in stand_ins:
            taken.add(stand_ins.setdefault(values[quantity], next(e for e in spares if e not in taken)))
        values[quantity] = stand_ins[values[quantity]]
    within = t.inputs_of([each for each in values if isinstance(each, t.Call)])
    own, context = dict[str, Value | None](), dict[str, Value | None]()
    for quantity, value in values.items():
        idle = isinstance(quantity, t.Input) and (
            quantity.name not in wanted if value is None else quantity.name in within
        )
        if not idle and not isinstance(quantity, t.Running):
            tested = quantity in subjects or t.inputs_of(quantity) <= wanted
            (own if tested else context)[said(quantity)] = value
    return Witness(own, context)


def with_steps(found: Sequence[Discrepancy], partings: Iterable[Parting]) -> list[Discrepancy]:
    """Each with the first step that it accounts for, if any, and the number of steps that follow from it."""
    steps: dict[int, int] = defaultdict(int)
    firsts: dict[int, Parting] = {}
    for parting in partings:
        inputs = {
            **parting.inputs,
            **{name + FLOAT: isinstance(e, float) for name, e in parting.inputs.items()},
        }
        for index, each in enumerate(found):
            if each.where and _concerns(each, parting) and holds_on(each.where.on_step(inputs), inputs):
                steps[index] += parting.steps
                firsts.setdefault(index, parting)
    result = list(found)
    for index, parting in firsts.items():
        each = found[index]
        names = sorted(name.removesuffix(FLOAT) for name in t.inputs_of(each.subjects))
        values = {name: parting.inputs.get(name) for name in names}
        values |= each.where.lists_in(parting.inputs) if each.where else {}
        result[index] = replace(
            each, steps=steps[index], witness=Witness(values, {}, parting.episode, parting.time)
        )
    return result


def _concerns(each: Discrepancy, parting: Parting) -> bool:
    path = tuple(filter(None, each.path))
    running = [s.within(stack, path) for stack in parting.stacks]
    if each.action is not None:
        return all(running) and (each.aspect in ("pick", "let") or each.action in parting.actions)
    if parting.stacks[0] == parting.stacks[1]:
        return False
    if each.aspect == "ends":
        return s.within(parting.before, path) and not all(running)
    if each.aspect == "opens":
        return all(running) and s.fork_depth(*parting.stacks) == len(path) + 1
    return running[0] != running[1]
