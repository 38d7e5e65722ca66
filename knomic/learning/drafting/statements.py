"""From knowledge to a program as a person would write it: ordered cases, and each threshold and law once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from knomic.interfaces.columns import Column
from knomic.learning.drafting.defaults import with_defaults
from knomic.learning.knowledge import Action, Case, Knowledge, Operator, Operators
from knomic.learning.terms.algebra import in_order, is_call
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.memory import Latch
from knomic.program.naming import Names, label_for, slug
from knomic.program.scope import RESERVED, is_word
from knomic.program.words import words
from knomic.traces.trace import Trace

_MOST_VALUES = 24  # that a declaration lists


def drafted(knowledge: Knowledge, trace: Trace, step_input: str, time_input: str) -> s.Program:
    derived = [s.Let(name, term) for name, term in knowledge.derived.items()]
    operators = tuple(
        s.Operator(path, (*(() if path else derived), *_statements(each)))
        for path, each in _with_latches(with_defaults(knowledge.operators)).items()
    )
    operators = t.rewritten(operators, lambda part: _as_named(part, knowledge))
    names = Names(" ".join(RESERVED))
    for name in (
        *(column.name for column in knowledge.columns),
        *(e.name for o in operators for e in o.all(s.Let)),
    ):
        names.take(name)
    operators = _thresholds_once(_laws_once(operators, names), names)
    evidence = {
        path: f"{each.goal_class}; {each.evidence}" for path, each in knowledge.operators.items() if path
    }
    declarations = tuple(_declaration(column, trace) for column in knowledge.columns)
    return s.Program(operators, declarations, step_input, time_input, evidence)


def _statements(operator: Operator) -> Iterator[s.Statement]:
    yield from operator.lets
    for action in operator.actions:
        whens, values = in_order(each.when for each in action.cases), [each.value for each in action.cases]
        while action.timing != s.Timing.ONCE and not whens[-1] and values[-2:-1] == values[-1:]:
            del whens[-2], values[-2]
        for when, value in zip(whens, values, strict=True):
            yield s.Command(action.name, value, all_of(*when), action.timing, action.override)
    yield from operator.endings
    yield from operator.choices


def _with_latches(operators: Operators) -> Operators:
    """A latch does not know of what other lines send, so it is only for an action that has no others."""
    lines = Counter(action.name for each in operators.values() for action in each.actions)
    top = operators[t.EPISODE]
    actions = [_as_latch(each) if lines[each.name] == 1 else each for each in top.actions]
    return operators | {t.EPISODE: replace(top, actions=actions)}


def _as_latch(action: Action) -> Action:
    """A boolean that is always set by one test and cleared by another, and starts false."""
    match [(all_of(*each.when), each.value) for each in action.cases]:
        case [*changes, (t.Not(t.Present(t.LastSent())), t.FALSE), (t.TRUE, t.LastSent())] if (
            len(changes) == 2
        ):
            causes = {value: when for when, value in changes}
            if causes.keys() == {t.TRUE, t.FALSE}:
                return replace(action, cases=(Case((), Latch(causes[t.TRUE], causes[t.FALSE])),))
    return action


def _as_named(part: object, knowledge: Knowledge) -> t.Term | None:
    return t.Named(part.name) if isinstance(part, t.Input) and part.name in knowledge.derived else None


def _declaration(column: Column, trace: Trace) -> s.Declaration:
    if column.kind == "objects":
        return s.Declaration(column)
    fields = {each.column.name: each for lists in trace.objects.values() for each in lists.fields.values()}
    series = (trace.actions if column.role == "action" else {**trace.inputs, **fields})[column.name]
    texts = [each for each in series.labels if isinstance(each, str) and is_word(each)]
    required = column.role != "action" and column.name not in fields and not np.isnan(series.data).any()
    return s.Declaration(column, tuple(texts) if len(texts) <= _MOST_VALUES else (), required)


def _laws_once(operators: Sequence[s.Operator], names: Names) -> tuple[s.Operator, ...]:
    """A computed value that several cases send gets a name."""
    uses = Counter((each.action, each.value) for operator in operators for each in operator.all(s.Command))
    shared = {
        law: names.take_slug(f"{action} law")
        for (action, law), count in uses.items()
        if count > 1 and any(map(_is_number, t.parts_of(law))) and not isinstance(law, t.Const | t.Compare)
    }
    return _with_lets(operators, {law: t.Named(name) for law, name in shared.items()}, shared)


def _thresholds_once(operators: Sequence[s.Operator], names: Names) -> tuple[s.Operator, ...]:
    """A number that several tests compare one quantity with gets a name."""
    tests: dict[tuple[t.Term, t.Term], list[t.Compare]] = defaultdict(list)
    for part in t.parts_of(operators):
        if (
            isinstance(part, t.Compare)
            and part.relation not in ("=", "!=")
            and any(map(_is_number, t.parts_of((part.left, part.right))))
        ):
            tests[part.left, part.right].append(part)
    changes: dict[t.Term, t.Term] = {}
    lets: dict[t.Term, str] = {}
    for (left, right), uses in tests.items():
        if len(uses) < 2 or (right == t.Const(0) and not is_call(left, "+", "-")):
            continue
        if any(map(_is_number, t.parts_of(left))) and left not in lets:
            lets[left] = names.take_slug(label_for(words(left)) if len(t.inputs_of(left)) < 3 else "score")
        level = right
        if any(map(_is_number, t.parts_of(right))):
            name = names.take_slug(f"{lets.get(left) or slug(label_for(words(left)))} threshold")
            lets[t.Compare(left, "=", right)], level = name, t.Named(name)
        quantity = t.Named(lets[left]) if left in lets else left
        changes |= {each: replace(each, left=quantity, right=level) for each in uses}
    return _with_lets(operators, changes, lets)


def _with_lets(
    operators: Sequence[s.Operator], changes: dict[t.Term, t.Term], lets: dict[t.Term, str]
) -> tuple[s.Operator, ...]:
    """A comparison among `lets` stands for its right side."""
    if not changes:
        return tuple(operators)
    top, *rest = t.rewritten(
        tuple(operators), lambda part: changes.get(part) if isinstance(part, t.Term) else None
    )
    added = (s.Let(name, term.right if isinstance(term, t.Compare) else term) for term, name in lets.items())
    return (replace(top, statements=(*added, *top.statements)), *rest)


def _is_number(term: t.Term) -> bool:
    return isinstance(term, t.Const) and type(term.value) in (int, float)
