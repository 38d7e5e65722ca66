"""The fewest and simplest laws that give an action's values exactly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from knomic.learning import priors
from knomic.learning.laws.curves import Curves
from knomic.learning.laws.lateness import slips
from knomic.learning.laws.linear import LinearFinder
from knomic.learning.laws.plain import PlainLaws
from knomic.learning.laws.ratios import common_gains
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.shaping import Shaper
from knomic.learning.laws.targets import Law, Target, nearest
from knomic.learning.preparing.timeline import Indices, Mask
from knomic.learning.terms.algebra import OWN, builds_on, is_computed, summands, unshaped, weighted_sum
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import significant
from knomic.program.memory import AtStart, Change, Rate
from knomic.program.terms import Const, LastSent, Term, call, inputs_of, parts_of
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

_MOST_LAWS = 16
_MOST_SEARCHES, _MOST_GOALS = 4, 3
_WORTHWHILE = 0.15  # the share of what is left that a law must give, to be more than a patch
_STEADY = 0.85  # the share of its steps on which a value that is kept is the same
_LEAST_TRIMMED, _MOSTLY = 20, 0.75  # steps, and the share of them that such a law is to give
_PLAIN = 16.0  # a law that costs no more, and gives nearly every value, ends the search


class LawFinder:
    """Covers the values that an action took at the given rows. `shared` laws are nearly free."""

    def __init__(
        self,
        regressors: Regressors,
        series: Series,
        rows: Indices,
        shared: Sequence[Term],
        slack: float = 0.0,
    ) -> None:
        self._regressors, self._series, self._shared = regressors, series, shared
        self._target = Target(regressors, series, rows, slack)
        self._inputs = regressors.frame.timeline.trace.inputs
        self._plain, self._linear = PlainLaws(self._target), LinearFinder(self._target)
        self._shaper = Shaper(self._target, partial(self._plain.simple, kept=False))
        self.curves = Curves(self._target, shared)
        self._steps: list[Term] = []
        self._episode = regressors.frame.timeline.episode[regressors.frame.rows]

    def cover(self, computed: bool = True, rich: bool = True, curved: bool = False) -> list[Law]:
        """Unless `computed`, constants and copies alone. Unless `rich`, no products or memory."""
        target, laws, searches = self._target, list[Law](), _MOST_SEARCHES * computed
        left = np.ones(len(target), bool)
        reused = [
            self._plain.priced(target.law(term, priors.SHARED_LAW)) for term in (*self._shared, *self._steps)
        ]
        # Another operator may never have reached a limit that this one does.
        reused += [
            self._shaper.clipped(law)
            for law in reused[: len(self._shared)]
            if is_computed(law.term) and not law.fits.all() and len(np.unique(target.raw[law.fits])) > 1
        ]
        while left.any() and len(laws) < _MOST_LAWS:
            simple = [*self._plain.simple(left), *reused]
            searches *= not np.array_equal(slips(self._regressors.frame, left), left)
            best = self._best([*simple, *(self._linear.shifted(left) if searches else ())], left)
            if searches and target.missed(best, left) > 0.08:
                best = self._best(
                    [best, *self._computed(left, rich and searches > 1, curved and searches > 2)], left
                )
                # Searching again is worth it only if this law stood in the way of another.
                searches = searches - 1 if target.missed(best, left) < 1 - _WORTHWHILE else 0
            worthwhile = target.few or target.gain(best, left) > 0 or best.fits[left].all()
            if not (worthwhile and self._is_credible(best)):
                break
            laws.append(replace(best, rival=self._rival(best, simple)))
            left &= ~best.fits
        for law in list(laws):
            others = [other.fits for other in laws if other is not law]
            if others and np.any(others, axis=0)[law.fits].all():
                laws.remove(law)
        return [replace(law, term=self._shaper.rounded(law.term)) for law in self._without_coincidences(laws)]

    def steps(self) -> list[Law]:
        """For the rows on which a held value changes: the same, or the last value stepped or scaled."""
        target, last = self._target, LastSent(self._series.column.name)
        if self._series.column.numeric:
            gaps = np.round(target.gaps(last)[0], 9)
            sizes, counts = np.unique(gaps[np.isfinite(gaps)], return_counts=True)
            common = sizes[np.argsort(-counts, kind="stable")[:3]]
            stepped = [weighted_sum([(1, last)], significant(size, 6)) for size in common.tolist()]
            self._steps = stepped if not target.few or len(sizes) < len(np.unique(target.values)) else []
            moments = self._linear.distinct(np.isfinite(gaps))
            before, slack = (target.values - gaps)[None, None, moments], target.tolerance.max()
            factors = common_gains(target.values[moments], before, 2 * target.slack + slack, 2)
            self._steps += (weighted_sum([(each, last)]) for _, each in factors if 0 < each != 1)
        plain = self.cover(computed=False)
        given = np.any([each.fits for each in plain if not isinstance(each.term, Const)], axis=0)
        return plain if given.mean() > _MOSTLY else self.cover()

    def _computed(self, among: Mask, rich: bool, curved: bool) -> Iterator[Law]:
        """Tables, sums of plain terms and, unless one of those will do, products, memory and curves."""
        yield from self._plain.tables(among)
        if not self._series.column.numeric or len(moments := self._linear.distinct(among)) < 2:
            return
        if rich and (kept := self._worked_out_at_entry(among)):
            yield kept
            # Of a prompt expert, a formula that misses a few values may be a plainer law bent by rounding.
            given = kept.fits[among]
            if (given.all() if self._regressors.lags == 1 else given.mean() > 0.9) and kept.cost < _PLAIN:
                return
        if (steady := among & ~self._target.changes).any():
            yield from self._shaper.ramps([*self._plain.simple(steady, kept=False)][:_MOST_GOALS])
        most = 0.0
        for search in (self._linear.plain, self._linear.rich)[: 1 + rich]:
            for term, cost in search(moments):
                if (law := self._target.law(term, cost)).fits[moments].mean() < _WORTHWHILE:
                    continue
                if self._strays(law := self._shaper.shaped(law)):
                    continue
                yield law
                share = law.fits[moments].mean()
                most = max(most, share * (law.cost < _PLAIN + 0.1 * law.fits[moments].sum()))
                if share > 0.9 and law.cost < _PLAIN + 0.1 * law.fits[moments].sum():
                    return
                # A late expert's law can be half mimicked by another gain at another lag.
                enough = 0.45 if self._regressors.lags == 1 else 0.9
                if share > enough and law.cost < 1.5 * _PLAIN + 0.1 * law.fits[moments].sum():
                    break
        trimmed = self.trimming if curved and most < 0.9 and among.mean() > _WORTHWHILE else None
        if trimmed and trimmed.fits[among].mean() > _MOSTLY:
            yield trimmed
            return
        curved = curved and most < 0.6 and among.mean() > _WORTHWHILE
        if curved and (curve := self.curves.best(np.flatnonzero(among))):
            law = self._target.law(curve.term, curve.cost)
            if curve.exact and law.fits[moments].mean() >= _WORTHWHILE:
                yield self._shaper.shaped(law)

    @cached_property
    def trimming(self) -> Law | None:
        """The last value with a law of its own added, as for a command that is trimmed on each step."""
        target, frame, last = self._target, self._regressors.frame, LastSent(self._series.column.name)
        data = self._series.data
        free = (frame.rows > frame.entry) & (target.raw > target.raw.min()) & (target.raw < target.raw.max())
        changes = replace(self._series, data=np.round(np.diff(data, prepend=np.nan), 12))
        free &= np.isfinite(changes.data[frame.rows]) & (target.exact is None)
        moved = changes.data[frame.rows[free]]
        if free.sum() < _LEAST_TRIMMED or len(np.unique(moved)) < 4 or moved.std() > target.values.std():
            return None
        finder = LawFinder(
            self._regressors.over(frame[free]), changes, frame.rows[free], (), 2 * target.slack
        )
        if not (step := finder.smooth(steady=True)) or last in parts_of(step.term):
            return None
        law = self._shaper.shaped(target.law(call("+", last, step.term), step.cost + priors.HOLD))
        return None if self._strays(law) else law

    def smooth(self, steady: bool = False) -> Law | None:
        """The best formula of the inputs, within limits. If its errors would add up, it must be `steady`."""
        curve = self.curves.best(every := np.arange(len(self._target)))
        if not (curve and inputs_of(curve.term)):
            return None
        if steady and not curve.exact and not self.curves.corrects_itself(curve.term, every):
            return None
        return self._shaper.shaped(self._target.law(curve.term, curve.cost))

    def _worked_out_at_entry(self, among: Mask) -> Law | None:
        """A law of the inputs as the operator starts, for a value that then stays."""
        target, frame = self._target, self._regressors.frame
        runs = runs_of(frame.entry[among])
        middles = np.flatnonzero(among)[(runs.start + runs.stop) // 2]
        steady = np.mean(np.repeat(target.values[middles], runs.lengths) == target.values[among]) > _STEADY
        if not steady or len(np.unique(target.values[middles])) < 3 or runs.lengths.max() < 2:
            return None
        entries = Frame(frame.timeline, frame.entry[middles], frame.entry[middles])
        curve = Curves(Target(self._regressors.over(entries), self._series, frame.rows[middles])).best(
            np.arange(len(middles))
        )
        evidence = len(middles) * np.log(target.values[middles].std() / (target.slack + 1e-300))
        if not (curve and curve.exact and inputs_of(curve.term) and curve.cost < evidence):
            return None
        kept = target.law(AtStart(curve.term, OWN), curve.cost)
        return max(target.law(curve.term, curve.cost), kept, key=lambda each: target.gain(each, among))

    def _without_coincidences(self, laws: list[Law]) -> list[Law]:
        """A number for each demonstration explains nothing, and nor does a law for each."""
        own = [law for law in laws if np.ptp(self._episode[self._own_moments(law, laws)]) == 0]
        episodes = {int(self._episode[self._own_moments(law, laws)][0]) for law in own}
        many = self._series.column.numeric and len(episodes) >= max(3, 0.7 * len(set(self._episode.tolist())))
        return [law for law in laws if law not in own] if many else laws

    def _own_moments(self, law: Law, laws: list[Law]) -> Mask:
        """Those that it alone gives, as a limit that several laws share does not tell them apart."""
        alone = law.fits & (np.sum([each.fits for each in laws], axis=0) == 1)
        return np.asarray(alone if alone.any() else law.fits)

    def _rival(self, law: Law, others: Sequence[Law]) -> Term | None:
        """Too many inputs are zero, or share a symbol, by chance for that to raise a doubt."""
        symbol = not self._series.column.numeric and isinstance(law.term, Const)
        if symbol or not self._target.values[law.fits].any():
            return None
        close = [
            each for each in others if each.cost < law.cost + 3.6 and np.array_equal(each.fits, law.fits)
        ]
        return next((each.term for each in close if inputs_of(each.term) - inputs_of(law.term)), None)

    def _best(self, laws: Sequence[Law], among: Mask) -> Law:
        useful = (law for law in laws if law.fits[among].any())
        return max(useful, key=lambda law: (self._is_credible(law), self._target.gain(law, among)))

    def _is_credible(self, law: Law) -> bool:
        """With few values, a sensor often agrees with some of them by chance, so it must give nearly all."""
        target = self._target
        if self._follows_itself(law.term) and law.term not in self._steps:
            return self._leads(law) and not self._straddles(law)
        if isinstance(law.term, Const):
            return not target.is_passing(law)
        sensed = any(self._inputs[name].column.role == "sensor" for name in inputs_of(law.term))
        return not (target.few and sensed) or target.worth @ law.fits > 0.85 * target.worth.sum()

    def _strays(self, law: Law) -> bool:
        """Whether it only moves the command as the inputs move, and so never makes up a step it misses."""
        frame, (parts, offset) = self._regressors.frame, summands(unshaped(law.term))
        moves = [part for _, part in parts if part != LastSent(self._series.column.name)]
        relative = 0 < len(moves) < len(parts) and all(isinstance(each, Rate | Change) for each in moves)
        return relative and not offset and not law.fits[frame.rows > frame.entry].all()

    def _follows_itself(self, term: Term) -> bool:
        return LastSent(self._series.column.name) in parts_of(term) or not self._regressors.echoes.isdisjoint(
            inputs_of(term)
        )

    def _straddles(self, law: Law) -> bool:
        """Whether it always lies midway between two commands, and so passes for either once it is rounded."""
        gaps = np.abs(nearest(self._target.gaps(law.term)))[law.fits]
        return bool(self._target.step and np.allclose(gaps, self._target.step / 2))

    def _leads(self, law: Law) -> bool:
        """Whether a law that could merely trail the action gives its changes, or there are next to none."""
        target = self._target
        changes, runs = target.worth * target.changes, len(set(self._regressors.frame.entry.tolist()))
        if target.changes.sum() <= 0.25 * runs * (self._regressors.lags > 1):
            return bool(target.worth @ law.fits > 0.85 * target.worth.sum())
        if self._regressors.lags > 1 and builds_on(law.term, self._series.column.name):
            # The rounding of two commands allows for a small change, whatever the law.
            moves = np.abs(target.gaps(LastSent(self._series.column.name))[0])
            large = changes * (moves > target.slack_for(law.term))
            return bool(large @ law.fits > 0.6 * large.sum() > _WORTHWHILE * changes.sum())
        return bool(changes @ law.fits > 0.6 * changes.sum())
