"""Laws that take no arithmetic: constants, copies of an input, and tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.learning import priors
from knomic.learning.laws.targets import Law, Target
from knomic.learning.preparing.timeline import Mask
from knomic.learning.terms.algebra import negated, remembers
from knomic.learning.terms.rounding import constant_cost
from knomic.program.terms import Const, Input, Table, inputs_of

_MOST_ENTRIES = 12  # of a table


class PlainLaws:
    def __init__(self, target: Target) -> None:
        self._target, self._regressors, self._series = target, target.regressors, target.series
        frame = target.regressors.frame
        self._inputs, self._episode = frame.timeline.trace.inputs, frame.timeline.episode[frame.rows]

    def _constant(self, among: Mask) -> Law:
        """The commonest."""
        values, codes = np.unique(self._target.raw[among], return_inverse=True)
        raw = values[np.bincount(codes, self._target.worth[among]).argmax()]
        value = self._series.decode(raw)
        assert value is not None
        trivial = isinstance(value, bool) or value in (0, 1)
        return Law(
            Const(value),
            1.0 if trivial else 3.0 if isinstance(value, str) else constant_cost(value),
            self._target.raw == raw,
        )

    def simple(self, among: Mask, sign: float = 1.0, kept: bool = True) -> Iterator[Law]:
        """The commonest constant, and the inputs that may have been passed through, now or as `kept`."""
        target = self._target
        yield (constant := self._constant(among))
        if constant.fits.all() and constant.term in (Const(0), Const(True), Const(False)):
            return  # nothing is simpler
        probes = np.flatnonzero(among)[np.linspace(0, among.sum() - 1, 12).astype(np.intp)]
        copies = self._regressors.copies(probes, kept)
        near = np.isclose(sign * self._regressors.by_lag(copies), target.values[probes], 1e-6, 0).any(axis=0)
        order = np.lexsort((copies.costs, -near.sum(axis=1)))
        for index in order[: min(np.count_nonzero(np.asarray(near).any(axis=1)), 12)]:
            if target.may_copy(term := copies.term(index)):
                fits = target.law(term, 0).fits if sign > 0 else target.given_by(-self._regressors.at(term))
                yield self.priced(Law(term if sign > 0 else negated(term), copies.costs[index], fits))

    def priced(self, law: Law) -> Law:
        """A law that rests on more than parameters, and gives little but one value, does so by chance."""
        given = self._target.raw[law.fits]
        fixed = not remembers(law.term) and all(
            self._inputs[e].column.role == "param" for e in inputs_of(law.term)
        )
        rare = 0.03 * (self._regressors.lags > 1) * len(given)
        lone = len(given) and (given != np.median(given)).sum() <= rare
        echo = isinstance(law.term, Input) and law.term.name in self._regressors.echoes
        return replace(law, cost=law.cost + priors.COINCIDENCE * bool((lone and not fixed) or echo))

    def tables(self, among: Mask) -> Iterator[Law]:
        """A constant for each value of a symbol or a count. Two are as well said by a test."""
        target = self._target
        if not 2 < len(np.unique(target.raw[among])) <= 2 * _MOST_ENTRIES:
            return
        for key in self._regressors.table_keys():
            codes = self._regressors.frame.values(key.term)
            distinct = np.unique(codes[among & (codes == codes)])
            if not 2 < len(distinct) <= _MOST_ENTRIES:
                continue
            known = self._regressors.catalogue
            entries = {
                known.constant_for(key.term, code): self._constant(among & (codes == code))
                for code in distinct.tolist()
            }
            costs = {law.term: law.cost for law in entries.values()}
            table = Table(
                key.term,
                tuple((code, law.term) for code, law in entries.items()),
                list(entries.values())[-1].term,
            )
            law = target.law(table, priors.TABLE + key.cost + sum(costs.values()) + len(entries))
            repeated = len(set(zip(codes[among].tolist(), self._episode[among].tolist(), strict=True))) > len(
                distinct
            )
            if repeated and len(costs) > 2 and target.missed(law, among) < 0.2:
                yield law
