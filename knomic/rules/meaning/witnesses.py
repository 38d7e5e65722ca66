"""The situations in which two agents differ: made up, or found in traces."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import memory as m
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, negation
from knomic.program.objects import Count
from knomic.program.solving import example, possible
from knomic.rules.meaning.arithmetic import holds_on, on_inputs
from knomic.rules.meaning.discrepancy import Discrepancy, Extent, Witness

_COUNTS = Count | m.Runs | m.Onsets
_TIMES = m.SinceStart | m.SinceEnd | m.TimeSpent | m.TimeWith


class Parting(NamedTuple):
    """A step on which two agents that had the same operators switch or command differently."""

    episode: str
    time: float
    inputs: Mapping[str, Value | None]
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


def extent(where: t.Term, differing: Collection[t.Term]) -> Extent | None:
    """Whether two conditions differ only where an input is absent, or on the very bound of a comparison."""
    asked = t.inputs_of(
        [each for each in differing if isinstance(each, t.Present) and isinstance(each.term, t.Input)]
    )
    given = all_of(*(t.Present(t.Input(name)) for name in sorted(t.inputs_of(where) - asked)))
    if not possible(where, given):
        return "absent"
    bounds = (each for each in differing if isinstance(each, t.Compare) and each.relation[0] in "<>")
    return (
        None if possible(where, given, *(t.Not(replace(each, relation="=")) for each in bounds)) else "bound"
    )


def realistic(condition: t.Term, integers: Collection[t.Term]) -> tuple[t.Term, set[t.Term]]:
    """A condition with what is always so of the counts, times and waits in it, and its whole quantities."""
    parts = dict.fromkeys(e for e in t.parts_of(condition) if isinstance(e, _COUNTS | _TIMES | m.Held))
    facts: list[t.Term] = [t.Compare(e, ">=", m.ZERO) for e in parts if not isinstance(e, m.Held)]
    waits = [each for each in parts if isinstance(each, m.Held)]
    facts += (any_of(t.Not(each), each.condition) for each in waits)
    facts += (
        any_of(t.Not(one), other, negation(t.Compare(one.seconds, ">=", other.seconds)))
        for one, other in permutations(waits, 2)
        if one.condition == other.condition
    )
    return all_of(condition, *facts), {*integers, *(e for e in parts if isinstance(e, _COUNTS))}


def made_up(
    where: t.Term,
    subjects: Collection[t.Term],
    integers: Collection[t.Term],
    texts: Mapping[t.Term, Sequence[str]],
    said: Callable[[t.Term], str],
) -> Witness | None:
    """With as few inputs absent as it takes. One that only the context tests is left out if it is absent.

    None if no inputs are found that give the arithmetic such values as set the agents apart.
    """
    where, integers = realistic(where, integers)
    wanted = t.inputs_of(list(subjects))
    unwanted = (t.Not(t.Present(t.Input(name))) for name in sorted(t.inputs_of(where) - wanted))
    given = all_of(*(t.Present(t.Input(name)) for name in sorted(wanted)))
    tries = (all_of(where, given, *unwanted), all_of(where, given), where)
    solved = next((found for each in tries if (found := example(each, integers)) is not None), {})
    if (values := on_inputs(where, solved, integers)) is None:
        return None
    for latest in [each for each in values if isinstance(each, m.Latest)]:
        last = values.pop(latest)
        values |= {m.Latest(path, latest.among): repr(path) == last for path in latest.among}
    comparisons = (each for each in t.parts_of(where) if isinstance(each, t.Compare))
    paired = {side for e in comparisons if not isinstance(e.right, t.Const) for side in (e.left, e.right)}
    tested_for = {each.value for each in t.parts_of(where) if isinstance(each, t.Const)}
    for quantity, value in values.items():  # a text that the input is known to take, in place of "other"
        if isinstance(value, str) and value not in tested_for and quantity not in paired:
            spare = (each for each in texts.get(quantity, ()) if each not in tested_for)
            values[quantity] = next(spare, value)
    within = t.inputs_of([each for each in values if isinstance(each, t.Call)])
    own, context = dict[str, Value | None](), dict[str, Value | None]()
    for quantity, value in values.items():
        idle = isinstance(quantity, t.Input) and (
            quantity.name not in wanted if value is None else quantity.name in within
        )
        if not idle and not isinstance(quantity, t.Running):
            tested = quantity in subjects or t.inputs_of(quantity) <= wanted
            (own if tested else context)[said(quantity)] = value
    return Witness(own, context) if own else Witness(context, {})


def with_steps(found: Sequence[Discrepancy], partings: Iterable[Parting]) -> list[Discrepancy]:
    """Each with the first step that it accounts for, if any, and the number of steps that follow from it."""
    steps: dict[int, int] = defaultdict(int)
    firsts: dict[int, Parting] = {}
    for parting in partings:
        for index, each in enumerate(found):
            if _concerns(each, parting) and holds_on(each.where, parting.inputs):
                steps[index] += parting.steps
                firsts.setdefault(index, parting)
    result = list(found)
    for index, parting in firsts.items():
        values = {name: parting.inputs.get(name) for name in sorted(t.inputs_of(found[index].subjects))}
        result[index] = replace(
            found[index], steps=steps[index], witness=Witness(values, {}, parting.episode, parting.time)
        )
    return result


def _concerns(each: Discrepancy, parting: Parting) -> bool:
    if each.aspect == "trial":
        return False
    path = tuple(filter(None, each.path))
    running = [s.within(stack, path) for stack in parting.stacks]
    if each.action is not None:
        return all(running) and (each.aspect == "pick" or each.action in parting.actions)
    if parting.stacks[0] == parting.stacks[1]:
        return False
    if each.aspect == "ends":
        return s.within(parting.before, path) and not all(running)
    if each.aspect == "opens":
        return all(running) and s.fork_depth(*parting.stacks) == len(path) + 1
    return running[0] != running[1]
