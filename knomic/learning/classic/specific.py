"""Specific-to-general conditions: all that held at every example (the paper's section 4.2)."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.stages.timeline import Indices, Timeline
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.terms import Compare, Const, Input, Not, Present, Relation

RECENT = 2
"""A change counts as recent for this many steps."""
_FAST = 0.2  # an input that changes on more than this share of steps is always "recently changed"
_NARROW = 0.1  # a range that outgrows this share of an input's own is generalised away


class Specific:
    def __init__(self, timeline: Timeline, catalogue: Catalogue) -> None:
        self._timeline, self._catalogue, self._inputs = timeline, catalogue, timeline.trace.inputs
        self._fast = {name for name, series in self._inputs.items() if _change_rate(series.data) > _FAST}
        self._span = dict(zip(catalogue.numbers, catalogue.high - catalogue.low, strict=True))

    def state(self, rows: Indices) -> Conjunction:
        """Values, ranges, absences and equal pairs, and new relations to a parameter."""
        relations = [
            test for test in self._relations(rows) if test.relation == "=" or self._is_new((test,), rows)
        ]
        related = {side for test in relations for side in (test.left, test.right)}
        values = (
            test for name in self._inputs if Input(name) not in related for test in self._values(name, rows)
        )
        return (*values, *relations)

    def changes(self, rows: Indices) -> Conjunction:
        """What had always just changed. A fast-changing input counts only in relation to a parameter."""
        relations = [test for test in self._relations(rows) if self._is_new((test,), rows)]
        related = {test.left for test in relations}
        values = [self._values(name, rows) for name in self._inputs if Input(name) not in related]
        return (
            *(test for tests in values if tests and self._is_new(tests, rows) for test in tests),
            *relations,
        )

    def _is_new(self, tests: Conjunction, rows: Indices) -> bool:
        frame = Frame(self._timeline, rows, rows)
        return not np.all([frame.lagged(lag).truth(tests) for lag in range(1, RECENT + 1)], axis=0).any()

    def _values(self, name: str, rows: Indices) -> Conjunction:
        series, term = self._inputs[name], Input(name)
        seen = series.data[rows]
        if np.isnan(seen).any():
            return (Not(Present(term)),) if np.isnan(seen).all() and not np.isnan(series.data).all() else ()
        low, high = series.decode(seen.min()), series.decode(seen.max())
        assert low is not None and high is not None
        if name not in self._fast and low == high:
            return (Compare(term, "=", Const(low)),)
        steady = name not in self._fast and name in self._span and series.column.role == "sensor"
        if steady and np.ptp(numbers(series, rows)) < _NARROW * self._span[name]:
            return (Compare(term, ">=", Const(low)), Compare(term, "<=", Const(high)))
        return (Present(term),) if name in self._catalogue.sometimes_absent else ()

    def _relations(self, rows: Indices) -> Iterator[Compare]:
        known = self._catalogue
        seen = np.array([numbers(self._inputs[name], rows) for name in known.numbers]).reshape(-1, len(rows))
        sensed = ~known.is_param[known.first]
        first, second = known.first[sensed], known.second[sensed]
        gap = seen[first] - seen[second]
        equal = (gap == 0).all(axis=1)
        holds: dict[Relation, np.ndarray] = {
            "=": equal & (seen[first] != 0).any(axis=1),
            ">=": (gap >= 0).all(axis=1) & ~equal & known.is_param[second],
            "<=": (gap <= 0).all(axis=1) & ~equal & known.is_param[second],
        }
        for relation, pairs in holds.items():
            for a, b in zip(first[pairs], second[pairs], strict=True):
                yield Compare(Input(known.numbers[a]), relation, Input(known.numbers[b]))


def _change_rate(data: np.ndarray) -> float:
    present = ~np.isnan(data[1:]) & ~np.isnan(data[:-1])
    return float(((data[1:] != data[:-1]) & present).sum() / max(present.sum(), 1))
