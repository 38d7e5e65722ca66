"""Agents for an expert who follows no plain law, such as a network: a slanted tree for each action."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from knomic.interfaces.domain import Value
from knomic.learning.drafting.evidence import occurrences
from knomic.learning.knowledge import Action, Case, Doubt, Knowledge, Operator
from knomic.learning.material import Material
from knomic.learning.preparing.timeline import FLAT, Floats, Indices, Timeline, spread
from knomic.learning.terms.algebra import Conjunction, linear_term
from knomic.learning.terms.rounding import significant
from knomic.program.logic import flipped
from knomic.program.statements import Start
from knomic.program.terms import EPISODE, Compare, Const, Input, Term, call
from knomic.teaching.slanted import Node, SlantedTree
from knomic.traces.trace import Series, Trace

_MOST_EXAMPLES, _MOST_TERMS = 6000, 128
_DIGITS = 3
_FEW_VALUES = 8  # up to which a number is a choice among codes


def can_sketch(trace: Trace) -> bool:
    """Whether the expert names no operator, senses numbers, and sends every action on every step."""
    timeline = Timeline.of(trace)
    given = all(np.isfinite(each.data[timeline.example]).all() for each in trace.actions.values())
    flat = timeline.leaves == (FLAT,) and not trace.objects
    return given and flat and 0 < len(_quantities(trace, _examples(timeline))) <= _MOST_TERMS


@dataclass(frozen=True)
class Sketches(Material):
    """Each action has at most so many `cases`."""

    cases: int = 1

    def knowledge_from(self, trace: Trace) -> Knowledge:
        timeline = Timeline.of(trace)
        sums = _Sums(trace, _examples(timeline))
        actions = [Action(name, sums.cases(each, self.cases)) for name, each in trace.actions.items()]
        operators = {
            EPISODE: Operator(EPISODE, choices=[Start((FLAT,))]),
            FLAT: Operator(FLAT, actions=actions, evidence=occurrences(timeline, FLAT)),
        }
        text = "no exact law was found, so its commands are approximated by weighted sums."
        return Knowledge(operators, trace.columns, doubts=[Doubt(FLAT, text, unexplained=True)])


class _Sums:
    """Fits trees to some rows, and writes them as cases."""

    def __init__(self, trace: Trace, rows: Indices) -> None:
        quantities = _quantities(trace, rows)
        self._terms, self._rows = list(quantities), rows
        values = np.array(list(quantities.values())).reshape(-1, len(rows)).T
        self._mean, self._spread = values.mean(axis=0), values.std(axis=0)
        self._design = np.c_[(values - self._mean) / self._spread, np.ones(len(rows))]

    def cases(self, action: Series, most: int) -> tuple[Case, ...]:
        values = action.data[self._rows]
        numeric = action.column.kind == "float" and len(np.unique(values)) > _FEW_VALUES
        tree = SlantedTree(self._design, values, numeric)
        tree.grow(most)

        def value(leaf: Node) -> Term:
            if not numeric:
                return Const(cast(Value, action.decode(leaf.weights[0])))
            gains, offset = self._in_units(leaf.weights)
            low, high = (significant(each, 2 * _DIGITS) for each in tree.limits)
            if not any(gains):
                return Const(min(max(offset, low), high))
            return call("min", call("max", linear_term(gains, self._terms, offset), Const(low)), Const(high))

        return tuple(Case(when, value(leaf)) for when, leaf in self._paths(tree.root, ()))

    def _paths(self, node: Node, when: Conjunction) -> Iterator[tuple[Conjunction, Node]]:
        if not node.sides:
            yield when, node
            return
        gains, offset = self._in_units(node.weights / np.abs(node.weights[:-1] / self._spread).max())
        test = Compare(linear_term(gains, self._terms, 0.0), ">=", Const(-offset + 0.0))
        yield from self._paths(node.sides[1], (*when, test))
        yield from self._paths(node.sides[0], (*when, flipped(test)))

    def _in_units(self, weights: Floats) -> tuple[list[float], float]:
        """Rounded gains on the terms themselves, and an offset that makes up for the rounding."""
        gains = [significant(each, _DIGITS) for each in weights[:-1] / self._spread]
        return gains, significant(weights[-1] - gains @ self._mean, 2 * _DIGITS - 1)


def _examples(timeline: Timeline) -> Indices:
    return spread(np.flatnonzero(timeline.example), _MOST_EXAMPLES)


def _quantities(trace: Trace, rows: Indices) -> dict[Term, Floats]:
    """The numbers that vary and are always there, and the sizes of those that have either sign."""
    found: dict[Term, Floats] = {}
    for name, series in trace.inputs.items():
        if series.column.numeric and np.isfinite(values := series.data[rows]).all():
            found[Input(name)] = values
            if values.min() < 0 < values.max():
                found[call("abs", Input(name))] = np.abs(values)
    return {term: values for term, values in found.items() if values.std() > 0}
