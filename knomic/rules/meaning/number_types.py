"""Soar takes 5 and 5.0 for different symbols. Of an order or a sum, that changes nothing.

It does change a test for equality, and what a host finds in a command.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from knomic.interfaces.columns import Column
from knomic.program import terms as t
from knomic.program.statements import Program
from knomic.rules.lifting import Lifted
from knomic.rules.lifting.lifted import FLOAT, float_test
from knomic.rules.meaning.discrepancy import Discrepancy, Extent, Witness


def type_columns(first: Lifted, second: Lifted) -> list[Column]:
    """With these, lifting keeps the types that rules test for. Empty if that would show nothing."""
    tests = sorted(first.tested), sorted(second.tested)
    types = {(name, kind) for side in tests for name, _, kind in side}
    names = sorted({name for name, _ in types})
    if tests[0] == tests[1] and len(types) == len(names):
        return []
    return [Column("sensor", name + FLOAT, "bool") for name in names]


def on_integers(program: Program, known: Mapping[str, Column]) -> Program:
    """An input that is known to be an integer is never a float."""
    never = {float_test(name): t.FALSE for name, e in known.items() if e.kind == "int"}
    return replace(
        program,
        operators=t.rewritten(
            program.operators, lambda e: never.get(e) if isinstance(e, t.Compare) else None
        ),
    )


def by_type_alone(found: Sequence[Discrepancy], typed: Sequence[Discrepancy]) -> Iterator[Discrepancy]:
    """Those of `typed` that were not `found` while 5 was taken for 5.0."""
    places = {(each.path, each.aspect, each.action) for each in found}
    for each in (each for each in typed if (each.path, each.aspect, each.action) not in places):
        only: Extent = "idle" if each.only == "idle" else "type"
        yield replace(each, only=only, witness=each.witness and _with_floats(each.witness))


def _with_floats(witness: Witness) -> Witness:
    both = {**witness.values, **witness.context}

    def typed(values: Mapping[str, Any]) -> dict[str, Any]:
        own = {name: value for name, value in values.items() if not name.strip("`").endswith(FLOAT)}
        return own | {
            e: float(own[e]) for e in own if both.get(f"`{e.strip('`')}{FLOAT}`") and own[e] is not None
        }

    return replace(witness, values=typed(witness.values), context=typed(witness.context))


def sent_apart(first: Lifted, second: Lifted, reported: Collection[str | None]) -> Iterator[Discrepancy]:
    """For each action but the `reported`, a number that one sends as an integer and the other as a float.

    A program has one type for an action, so it stands for rules that mix the two.
    """
    kinds = [{e.name: e.kind for e in side.program.columns if e.role == "action"} for side in (first, second)]
    for action in (each for each in kinds[0] if each in kinds[1] and each not in reported):
        ours, theirs = ([each for each in side.sent if each[1] == action] for side in (first, second))
        typed = {(*each, type(each[2])) for each in theirs}
        if apart := [e for e in ours if e in theirs and (*e, type(e[2])) not in typed]:
            numbers = apart[0][2], theirs[theirs.index(apart[0])][2]
            said = [f"{action} = {number}" for number in numbers]
            yield Discrepancy(apart[0][0], "command", said[0], said[1], action, "type", Witness({}, {}))
        elif {each[action] for each in kinds} == {"int", "float"}:
            side, own = (first, ours) if kinds[0][action] == "float" else (second, theirs)
            if not side.file or side.file.header or any(isinstance(each[2], float) for each in own):
                said = [
                    f"sends {action} as {'a float' if e[action] == 'float' else 'an integer'}" for e in kinds
                ]
                yield Discrepancy(t.EPISODE, "command", said[0], said[1], action, "type", Witness({}, {}))
