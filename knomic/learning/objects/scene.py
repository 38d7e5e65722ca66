"""The values of terms for each object of a list, on many rows at once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.terms.frame import Frame, number_for, numbers
from knomic.program import objects as o
from knomic.program import terms as t
from knomic.traces.trace import ObjectLists

SHARE, RANGE, WEIGHED = "share", "range", "weighed"
_DECIMALS = 9  # beyond which a difference of two readings is only rounding


class Scene(Frame):
    """A frame with a moment for each object on the rows `shown`.

    A grid has a column for each of those rows, and as many places as the fullest has objects.
    """

    def __init__(
        self, timeline: Timeline, objects: str, shown: Indices | None = None, lists: ObjectLists | None = None
    ) -> None:
        """`lists` has other objects for those rows than they really had."""
        real = timeline.trace.objects[objects]
        self.objects, self.shown = objects, np.arange(len(timeline.leaf)) if shown is None else shown
        self.lists = lists or (real if shown is None else real.take(shown))
        self.owner = self.lists.rows
        self.place = np.arange(len(self.owner)) - self.lists.offsets[self.owner]
        self._known: dict[int, Floats] = {}
        self._holding: dict[int, Mask] = {}
        self._codes: dict[t.Term, int] = {}
        self._met: dict[int, tuple[int, t.Term]] = {}
        super().__init__(timeline, self.shown[self.owner], self.shown[self.owner])

    def code(self, term: t.Term) -> int:
        """A number that equal terms share. Hashing a term is slow, so each is hashed once."""
        if (met := self._met.get(id(term))) is None:
            met = self._met[id(term)] = self._codes.setdefault(term, len(self._codes)), term
        return met[0]

    def values(self, term: t.Term) -> Floats:
        if (known := self._known.get(code := self.code(term))) is None:
            if isinstance(term, o.Field):
                known = numbers(self.lists.fields[term.name], np.arange(len(self)))
            elif hasattr(term, "objects"):
                known = self.tally(term)[self.owner]
            else:
                known = super().values(term)
            self._known[code] = known
        return known

    def tally(self, term: t.Term) -> Floats:
        """The value of a count, a sum or the like on each of the rows."""
        match term:
            case o.Some(_, where):
                return (self.count_of(self.truth((where,))) > 0).astype(float)
            case t.Call("/", (o.Count() | o.Total() as dividend, divisor)):
                return self.tally(dividend) / self.tally(divisor)
            case t.Call("-", (o.Most() as first, second)):
                return self.tally(first) - self.tally(second)
            case o.Count() | o.Total() | o.Mean() | o.Least() | o.Most():
                return self.folded(type(term), getattr(term, "term", None), self.truth((term.where,)))
        return of_objects(self.values(term), self.first_of(np.ones(len(self), bool)))

    def folded(self, form: object, part: t.Term | None, passing: Mask) -> Floats:
        """`form` is a kind of tally, the SHARE of the objects that pass, or the RANGE from least to most.

        For a WEIGHED mean, `part` is the weight times the value.
        """
        if part is None:
            return self.count_of(passing) / (self.lists.counts if form == SHARE else 1)
        if form == WEIGHED:
            assert isinstance(part, t.Call)
            return self.folded(o.Total, part, passing) / self.folded(o.Total, part.arguments[0], passing)
        values = np.where(passing, self.values(part), np.nan)
        if form in (o.Total, o.Mean):
            present = values == values
            sums = np.bincount(self.owner, np.where(present, values, 0), len(self.shown))
            return sums / (self.count_of(present) if form is o.Mean else 1)
        if form == RANGE:
            return self._extreme_of(values, np.fmax) - self._extreme_of(values, np.fmin)
        return self._extreme_of(values, np.fmin if form is o.Least else np.fmax)

    def truth(self, conditions: Iterable[t.Term]) -> Mask:
        truth = np.ones(len(self), bool)
        for condition in conditions:
            if (holds := self._holding.get(code := self.code(condition))) is None:
                holds = self._holding[code] = super().truth((condition,))
            truth &= holds
        return truth

    def ranks(self, key: o.Key) -> Floats:
        """The least is the best, and NaN rules an object out."""
        values = self.values(key.term)
        field = self.lists.fields[key.term.name] if isinstance(key.term, o.Field) else None
        if isinstance(key.term, t.Compare) or (field and field.column.kind == "bool"):
            values = np.where(values == values, values == number_for(True), np.nan)
        return values if key.end == "least" else -values

    def best(self, pick: o.Pick) -> Indices:
        """The object that is picked afresh on each of the rows, or -1."""
        return self.first_by(pick.keys, self.truth((pick.where,)))

    def first_by(self, keys: Iterable[o.Key], passing: Mask) -> Indices:
        return self.first_of(self.leading(keys, passing))

    def leading(self, keys: Iterable[o.Key], passing: Mask) -> Mask:
        """The objects that no other comes before, of those that pass."""
        ranks = [self.ranks(key) for key in keys]
        for values in ranks:
            passing = passing & (values == values)
        for values in ranks:
            passing = passing & (
                values <= self._extreme_of(np.where(passing, values, np.nan), np.fmin)[self.owner]
            )
        return passing

    def first_of(self, marked: Mask) -> Indices:
        found, objects = np.full(len(self.shown), -1), np.flatnonzero(marked)[::-1]
        found[self.owner[objects]] = objects
        return found

    def count_of(self, marked: Mask) -> Indices:
        return np.bincount(self.owner[marked], minlength=len(self.shown))

    @cached_property
    def present(self) -> Mask:
        return self.grid(np.ones(len(self), bool))

    def grid(self, values: NDArray[Any], fill: float = 0) -> NDArray[Any]:
        """By any leading axes, then place, then row."""
        shape = (*values.shape[:-1], self.lists.counts.max(initial=1), len(self.shown))
        grid = np.full(shape, fill, values.dtype)
        grid[..., self.place, self.owner] = values
        return grid

    def value_grids(self, terms: Iterable[t.Term]) -> Floats:
        rows = [self.values(each) for each in terms]
        values = np.array(rows).reshape(len(rows), len(self))
        return self.grid(np.where(np.isfinite(values), values.round(_DECIMALS), np.nan), np.nan)

    def truth_grids(self, conditions: Iterable[t.Term]) -> Mask:
        rows = [self.truth((each,)) for each in conditions]
        return self.grid(np.array(rows, bool).reshape(len(rows), len(self)))

    def _extreme_of(self, values: Floats, fold: np.ufunc) -> Floats:
        extremes, filled = np.full(len(self.shown), np.nan), self.lists.counts > 0
        if len(values):
            extremes[filled] = fold.reduceat(values, self.lists.offsets[:-1][filled])
        return extremes


def of_objects(values: NDArray[Any], objects: Indices) -> Floats:
    """The value of each of some objects, where -1 stands for none."""
    return np.append(values, np.nan)[objects].astype(float)


def fields_of(whole: object) -> set[str]:
    return {part.name for part in t.parts_of(whole) if isinstance(part, o.Field)}
