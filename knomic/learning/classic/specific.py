"""Specific-to-general conditions: the tests that held at every example (the paper's section 4.2)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.logic import all_of
from knomic.program.terms import Compare, Const, Input, Not, Present, Relation, Term, inputs_of
from knomic.traces.runs import Runs

RECENT = 2
"""A change counts as recent for this many steps."""
_FAST = 0.2  # a number that changes on more than this share of steps is always "recently changed"
_NARROW = 0.1  # a range that outgrows this share of an input's own is generalised away
_SMALLEST = np.finfo(float).smallest_normal
_DOUBLINGS = 2 ** np.arange(12)  # the steps looked back, to tell how long a test has held


class Specific:
    """Finds and tries tests on rows. `internal` says where each feature of the agent's own state holds."""

    def __init__(self, timeline: Timeline, catalogue: Catalogue) -> None:
        self._timeline, self._catalogue, self._inputs = timeline, catalogue, timeline.trace.inputs
        self._fast = {name for name in catalogue.numbers if _change_rate(self._inputs[name].data) > _FAST}
        self._noise = self._fast & {catalogue.numbers[k] for k in np.flatnonzero(catalogue.is_noise)}
        self._params = {name for name, series in self._inputs.items() if series.column.role == "param"}
        self._span = dict(zip(catalogue.numbers, catalogue.high - catalogue.low, strict=True))
        self._companions = _companions(timeline, catalogue)
        self.internal: dict[Term, Runs] = {}

    def holding(self, rows: Indices) -> list[Term]:
        """The values, ranges, relations and absences that the inputs had on all of these rows.

        The fast-changing inputs are one snapshot: if any of them differs, the values of all are dropped.
        """
        relations = list(self._relations(rows))
        equated = inputs_of(tuple(test for test in relations if test.relation == "="))
        values = (self._value(name, rows) for name in self._inputs if name not in equated | self._noise)
        tests = [*filter(None, values), *relations, *self._presences(rows)]
        alike = all(len(np.unique(self._inputs[name].data[rows])) == 1 for name in self._fast - self._noise)
        return tests if alike else self.steady(tests)

    def steady(self, tests: Iterable[Term]) -> list[Term]:
        """Without the tests of a fast-changing input, unless they relate it to a parameter."""
        return [test for test in tests if not self._is_fast(test) or inputs_of(test) & self._params]

    def changed(self, tests: Iterable[Term], rows: Indices) -> list[Term]:
        """The tests that had recently come true at each of these rows."""
        before = self._earlier(rows, np.arange(1, RECENT + 1))
        return [
            test
            for test in tests
            if not self._truth(test, before).all(axis=0).any() and not self._merely_appeared(test, before)
        ]

    def narrowed(
        self, tests: Sequence[Term], spare: Sequence[Term], rows: Indices, against: Indices
    ) -> list[Term]:
        """With the spare tests that it takes to rule out rows `against`.

        Tests of slow inputs are tried first, and of those the ones that came true latest before `rows`.
        """
        added: list[Term] = []
        left = against = self.met(tests, against)
        spare = self.steady(spare) if len(left) else []
        for test in sorted(spare, key=lambda each: (self._is_fast(each), self._age(each, rows))):
            if len(fewer := self.met([test], left)) < len(left):
                added, left = [*added, test], fewer
        for test in list(added):
            if len(self.met(rest := [each for each in added if each != test], against)) == len(left):
                added = rest
        return self.tidied([*tests, *added])

    def tidied(self, tests: Sequence[Term]) -> list[Term]:
        """Each test once, and none for the presence of an input that another test needs anyway."""
        valued = inputs_of(tuple(test for test in tests if not isinstance(test, Present | Not)))
        implied = {Present(Input(self._companions[name])) for name in valued & self._companions.keys()}
        return [test for test in dict.fromkeys(tests) if test not in implied]

    def met(self, tests: Iterable[Term], rows: Indices) -> Indices:
        """Those of the rows on which all the tests hold."""
        for test in tests:
            rows = rows[self._truth(test, rows)]
        return rows

    def always(self, tests: Iterable[Term], rows: Indices) -> list[Term]:
        """Those of the tests that hold on all the rows."""
        return [test for test in tests if self._truth(test, rows).all()]

    def frame(self, rows: Indices) -> Frame:
        """The rows as an agent meets them: with their inputs, and the operators of the step before."""
        return Frame(self._timeline, rows, rows, np.maximum(rows - 1, 0))

    def _truth(self, test: Term, rows: Indices) -> Mask:
        if isinstance(test, Not):
            return ~self._truth(test.condition, rows)
        if (runs := self.internal.get(test)) is not None:
            return np.searchsorted(runs.start, rows, "right") > np.searchsorted(runs.stop, rows, "right")
        return self.frame(rows.ravel()).truth([test]).reshape(rows.shape)

    def _is_fast(self, test: Term) -> bool:
        return not isinstance(test, Present | Not) and bool(inputs_of(test) & self._fast)

    def _earlier(self, rows: Indices, steps: Indices) -> Indices:
        """A line for each number of steps back, which go no further than the start of the episode."""
        earlier: Indices = np.maximum(rows - steps[:, None], self.frame(rows).first)
        return earlier

    def _merely_appeared(self, test: Term, before: Indices) -> bool:
        """A sensor that appears below a parameter has not *become* less than it."""
        if not isinstance(test, Compare) or test.relation == "=":
            return False
        return not (self._truth(Present(test.left), before) & ~self._truth(test, before)).any()

    def _age(self, test: Term, rows: Indices) -> float:
        """For how many doublings it had held, on average."""
        held = np.logical_and.accumulate(self._truth(test, self._earlier(rows, _DOUBLINGS)))
        return float(held.sum(axis=0).mean())

    def _value(self, name: str, rows: Indices) -> Term | None:
        series, term = self._inputs[name], Input(name)
        seen = series.data[rows]
        if not ((seen == 0) | (np.abs(seen) >= _SMALLEST)).all():  # absent, or too small for a Soar rule
            return None
        low, high = Const(series.decode(seen.min())), Const(series.decode(seen.max()))
        if seen.min() == seen.max():
            return Compare(term, "=", low)
        slow = name in self._span and name not in self._fast | self._params
        if slow and np.ptp(numbers(series, rows)) < _NARROW * self._span[name]:
            return all_of(Compare(term, ">=", low), Compare(term, "<=", high))
        return None

    def _presences(self, rows: Indices) -> Iterator[Term]:
        for name in dict.fromkeys(self._companions.values()):
            yield from self.always([Present(Input(name)), Not(Present(Input(name)))], rows)

    def _relations(self, rows: Indices) -> Iterator[Compare]:
        """Equal pairs, and sensors above or below a parameter.

        A direction has no above or below, and noise is compared only where a unit says with what.
        """
        known = self._catalogue
        chance = np.isin(known.numbers, list(self._noise)) & (known.units == "")
        sensed = ~known.is_param[known.first] & ~chance[known.first] & ~chance[known.second]
        first, second = known.first[sensed], known.second[sensed]
        seen, before = (self.frame(rows).lagged(lag).inputs(known.numbers) for lag in (0, 1))
        gap, to_param = seen[first] - seen[second], known.is_param[second]
        equal = (gap == 0).all(axis=1)
        through_param = np.isin(first, first[equal & to_param]) & ~to_param
        ordered = ~equal & to_param & (known.pair_period[sensed] == 0)
        above, below = (gap >= 0).all(axis=1) & ordered, (gap <= 0).all(axis=1) & ordered
        waited = (before[first] == before[second]).any(axis=1) & (gap != 0).all(axis=1)
        holds: dict[Relation, Mask] = {
            "=": equal & (seen[first] != 0).any(axis=1) & ~through_param,
            ">=": above & ~waited,
            ">": above & waited,
            "<=": below & ~waited,
            "<": below & waited,
        }
        for relation, pairs in holds.items():
            for a, b in zip(first[pairs], second[pairs], strict=True):
                yield Compare(Input(known.numbers[a]), relation, Input(known.numbers[b]))


def _companions(timeline: Timeline, catalogue: Catalogue) -> dict[str, str]:
    """Of inputs that come and go together, as a radar contact's do, the first stands for all."""
    companions: dict[str, str] = {}
    firsts: dict[bytes, str] = {}
    for name, series in timeline.trace.inputs.items():
        if name in catalogue.sometimes_absent and not (absent := np.isnan(series.data)).all():
            companions[name] = firsts.setdefault(np.packbits(absent).tobytes(), name)
    return companions


def _change_rate(data: Floats) -> float:
    present = ~np.isnan(data[1:]) & ~np.isnan(data[:-1])
    return float(((data[1:] != data[:-1]) & present).sum() / max(present.sum(), 1))
