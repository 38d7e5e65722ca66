"""Agents for an expert who follows no plain law, such as a network: a slanted tree for each action."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from math import ceil, log10
from typing import cast

import numpy as np

from knomic.interfaces.domain import Value
from knomic.learning.drafting.evidence import occurrences
from knomic.learning.knowledge import Action, Case, Doubt, Knowledge, Operator
from knomic.learning.laws.targets import FEW_VALUES
from knomic.learning.material import Material
from knomic.learning.preparing.timeline import FLAT, Floats, Indices, Mask, Timeline, spread
from knomic.learning.terms.algebra import linear_term
from knomic.learning.terms.rounding import digits, roundest, significant
from knomic.program.logic import flipped
from knomic.program.statements import Start
from knomic.program.terms import EPISODE, Compare, Const, Input, Term, call
from knomic.teaching.slanted import Patch, Slant, SlantedTree, Test, extend, sizes_up_to
from knomic.traces.reading import read_traces
from knomic.traces.trace import Series, Trace

MOST_CASES = 32  # of an action
_MOST_EXAMPLES, _MOST_TERMS = 10_000, 128
_DRAWN = 0.8  # of the examples, at most, in a further draw
_BOTH_SIGNS = 0.1  # of a number's spread, that each sign must have for its size to tell anything new
_DIGITS = 3
_VALUES_A_LAW = 4  # at least, if integers are amounts: a line passes through any two codes
_ROUNDED_AWAY = 0.25  # the squared error up to which an amount gives the right integer
_STEADY = 1e-12  # of its size, within which a number moves only by the errors of arithmetic


def can_sketch(trace: Trace) -> bool:
    """Whether the expert names no operator, senses numbers, and sends every action on every step."""
    timeline = Timeline.of(trace)
    given = all(np.isfinite(each.data[timeline.example]).all() for each in trace.actions.values())
    flat = timeline.leaves == (FLAT,) and not trace.objects
    return given and flat and 0 < len(_quantities(trace, _examples(timeline))) <= _MOST_TERMS


@dataclass(frozen=True)
class Sketches(Material):
    """The actions have at most so many `tests` between them. Each `draw` fits another sample of the examples.

    `asked` has, by episode, what the expert said about inputs that were made up from it.
    Copies share `fitted`, since a tree passes through the smaller sizes as it grows.
    """

    tests: int = 0
    draw: int = 0
    asked: Mapping[str, Trace] = field(default_factory=dict)
    fitted: dict[tuple[tuple[str, ...], int, int], list[Action]] = field(default_factory=dict)

    def knowledge_from(self, trace: Trace) -> Knowledge:
        operators = {
            EPISODE: Operator(EPISODE, choices=[Start((FLAT,))]),
            FLAT: Operator(
                FLAT, actions=self._actions(trace), evidence=occurrences(Timeline.of(trace), FLAT)
            ),
        }
        text = "no exact law was found, so its commands are approximated by weighted sums."
        return Knowledge(operators, trace.columns, doubts=[Doubt(FLAT, text, unexplained=True)])

    def _actions(self, trace: Trace) -> list[Action]:
        names = tuple(each.name for each in trace.episodes)
        if (names, self.draw, self.tests) not in self.fitted:
            if asked := [self.asked[name] for name in names if name in self.asked]:
                trace = read_traces([trace, *asked])
            sums = _Sums(trace, _examples(Timeline.of(trace), self.draw))
            trees = {name: sums.sapling(each) for name, each in trace.actions.items()}
            for tests in sizes_up_to(self.tests):
                extend(list(trees.values()), tests)
                actions = [
                    Action(name, sums.cases(trace.actions[name], tree)) for name, tree in trees.items()
                ]
                self.fitted[names, self.draw, tests] = actions
        return self.fitted[names, self.draw, self.tests]


def sketched_amount(
    trace: Trace, rows: Indices, action: str, sizes: Iterable[int]
) -> Iterator[tuple[Case, ...]]:
    """Its cases with up to each number of tests, if it is an amount that is sent on all of the rows."""
    series, rows = trace.actions[action], spread(rows, _MOST_EXAMPLES)
    values = series.data[rows]
    is_amount = not series.labels and np.isfinite(values).all() and len(np.unique(values)) > FEW_VALUES
    if is_amount and 0 < len(_quantities(trace, rows)) <= _MOST_TERMS:
        sums = _Sums(trace, rows)
        tree = sums.sapling(series)
        for tests in sizes:
            extend([tree], tests)
            yield sums.cases(series, tree)


class _Sums:
    """Fits trees to some rows, and writes them as cases."""

    def __init__(self, trace: Trace, rows: Indices) -> None:
        quantities = _quantities(trace, rows)
        self._terms, self._rows = list(quantities), rows
        values = np.array(list(quantities.values())).reshape(-1, len(rows)).T
        self._mean, self._spread = values.mean(axis=0), values.std(axis=0)
        self._design = np.c_[(values - self._mean) / self._spread, np.ones(len(rows))]
        flags = _flags(trace, rows)
        self._questions, self._flags = list(flags), np.array([*flags.values()], bool).reshape(-1, len(rows))

    def sapling(self, action: Series) -> SlantedTree:
        """Integers that could each have a case are taken for amounts or codes, as comes nearer to them."""
        values = action.data[self._rows]
        tree = partial(SlantedTree, self._design, self._flags, values)
        count = len(np.unique(values))
        numeric = not action.labels and count > FEW_VALUES
        if numeric and action.column.kind == "int" and count <= MOST_CASES:
            amounts, codes = tree(numeric=True), tree(numeric=False)
            extend([amounts], count // _VALUES_A_LAW - 1)
            extend([codes], count - 1)
            numeric = amounts.distance < codes.distance + _ROUNDED_AWAY * len(values)
        return tree(numeric)

    def cases(self, action: Series, tree: SlantedTree) -> tuple[Case, ...]:
        def value(leaf: Patch) -> Term:
            if not tree.numeric:
                return Const(cast(Value, action.decode(leaf.weights[0])))
            gains, offset = self._in_units(leaf.weights, np.ptp(tree.limits))
            low, high = _short_limits(*tree.limits)
            if not any(gains):
                return Const(min(max(offset, low), high))
            return call("min", call("max", linear_term(gains, self._terms, offset), Const(low)), Const(high))

        def asked(test: Test, answer: bool) -> Term:
            term = self._test(test.weights) if isinstance(test, Slant) else self._questions[test]
            return term if answer else flipped(term)

        return tuple(Case(tuple(starmap(asked, path)), value(end.leaf)) for path, end in tree.root.paths())

    def _test(self, weights: Floats) -> Term:
        weights = weights / np.abs(weights[:-1] / self._spread).max()
        gains, offset = self._in_units(weights, np.ptp(self._design @ weights))
        return Compare(linear_term(gains, self._terms, 0.0), ">=", Const(-offset + 0.0))

    def _in_units(self, weights: Floats, extent: float) -> tuple[list[float], float]:
        """Rounded gains on the terms themselves, and an offset that makes up for the rounding.

        The offset has more digits the further it lies beyond the `extent` over which the sum moves.
        """
        gains = [significant(each, _DIGITS) for each in weights[:-1] / self._spread]
        offset = weights[-1] - gains @ self._mean
        return gains, significant(offset, 2 * _DIGITS - 1 + int(log10(max(abs(offset) / extent, 1))))


def _short_limits(low: float, high: float) -> tuple[float, float]:
    """They are rounded inwards, since the domain may refuse anything beyond them."""
    slack = (high - low) / 10 ** (_DIGITS + 1)
    return min(low, roundest(low, low + slack), key=digits), min(
        high, roundest(high - slack, high), key=digits
    )


def _examples(timeline: Timeline, draw: int = 0) -> Indices:
    rows = np.flatnonzero(timeline.example)
    if draw:
        rows = np.random.default_rng(draw).permutation(rows)[: ceil(_DRAWN * len(rows))]
    return spread(rows, _MOST_EXAMPLES)


def _quantities(trace: Trace, rows: Indices) -> dict[Term, Floats]:
    """The numbers that vary and are always there, and the sizes of those that have either sign."""
    found: dict[Term, Floats] = {}
    for name, series in trace.inputs.items():
        if not series.labels and np.isfinite(values := series.data[rows]).all():
            found[Input(name)] = values
            if min(values.clip(max=0).std(), values.clip(min=0).std()) > _BOTH_SIGNS * values.std():
                found[call("abs", Input(name))] = np.abs(values)
    return {term: values for term, values in found.items() if np.ptp(values) > _STEADY * np.abs(values).max()}


def _flags(trace: Trace, rows: Indices) -> dict[Term, Mask]:
    """Where each value holds, of the booleans and texts that are always there. Of two, one tells all."""
    found: dict[Term, Mask] = {}
    for name, series in trace.inputs.items():
        if series.labels and np.isfinite(values := series.data[rows]).all():
            codes = np.unique(values)
            asked = codes[1:] if len(codes) <= 2 else codes
            for code in asked if len(asked) <= _MOST_TERMS else ():
                found[Compare(Input(name), "=", Const(cast(Value, series.decode(code))))] = values == code
    return found
