"""The search for up to three tests that together turn true when a person decides."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from knomic.learning import priors
from knomic.learning.people.crossings import passing
from knomic.learning.people.signals import BLUR_COSTS, SLOPED, Signals
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.algebra import OWN, Conjunction
from knomic.learning.terms.gauges import about_other_things, gap_prior
from knomic.program.logic import all_of
from knomic.program.memory import Elapsed, Held
from knomic.program.terms import Const, Running, Term, inputs_of

# Costs, in nats.
_LEAST_TEST = 3.0  # of any further test
_AT_ONCE, _SPELL = 4.0, 6.0  # for a cause with no test, and for tests that must have held for a while
_OFF_ZERO = 1.2  # by which another level must fit better to be taken, though zero is the likelier
_ASTRAY = 2.5  # by which a true timer seldom fits worse than is usual
_RIVAL = 1.0  # within which another cause fits as well

_SPELLS, _LONGEST_SPELL = (1.0, 1.5, 2.0, 3.0, 4.0, 5.0), 0.8  # seconds, and a share of a run
_SHORTLIST, _BEAM, _SEEDS, _LEVELS = 5, 2, 5, 32
_LIKELY = (0.5, 0.8)  # quantiles of a level. The hands moved later than the eye saw, so later is the safer
_REACTING, _PART_WAY = (-0.05, 0.35), 0.35  # seconds around a decision, and a share of the rise in them
_LEAST_STOPS = 3
_NEAR = (-0.35, 0.45)  # seconds around a decision, at some moment of which its cause holds
_PASSED, _TELLING = 0.1, 1 / 3  # a seed gains this share of the surprise that it holds; its least chance


@dataclass(frozen=True)
class _Clause:
    """A test of one signal."""

    row: int
    level: float
    blur: float
    condition: Term
    cost: float
    flag: bool = False


@dataclass(frozen=True)
class Cause:
    clauses: tuple[_Clause, ...]
    fit: float
    times: Floats  # the row of each decision
    explained: Mask
    seconds: float = 0.0  # for which the clauses must have held
    rival: Conjunction = ()
    guess: bool = False  # it is only their usual length, which the runs did not keep to

    @property
    def conditions(self) -> Conjunction:
        tests = tuple(each.condition for each in self.clauses)
        return (Held(all_of(*tests, Running(OWN)), Const(self.seconds)),) if self.seconds else tests

    @property
    def exact(self) -> bool:
        """Whether it goes by symbols alone, which leave nothing to the eye."""
        return bool(self.clauses) and all(each.flag for each in self.clauses)

    @property
    def score(self) -> float:
        cost = sum(each.cost + priors.CLAUSE for each in self.clauses) if self.clauses else _AT_ONCE
        return self.fit - cost - _SPELL * bool(self.seconds)


class CauseSearch:
    def __init__(self, signals: Signals) -> None:
        self._signals, self._decisions = signals, signals.decisions

    def best(self) -> Cause:
        """Single tests first. The search goes on for as long as a dearer cause could still win."""
        found, ceiling = _ranked([self._judged(()), *self._extended((), _SHORTLIST)]), self._decisions.ceiling
        if timer := self._tuned(self._signals.timer, ()):
            found = _ranked([*found, self._judged((timer,))])
        two_tests = 2 * (_LEAST_TEST + priors.CLAUSE)
        if found[0].score < ceiling - _LEAST_TEST - SLOPED:
            sloped = (self._tuned(row, ()) for row in self._signals.add_sloped())
            found = _ranked([*found, *(self._judged((each,)) for each in sloped if each)])
        if found[0].score < ceiling - two_tests:
            singles = [each.clauses[0] for each in found if each.clauses][:_BEAM]
            seeds = {each.row: each for each in (*singles, *self._necessary())}.values()
            found = _ranked([*found, *(each for seed in seeds for each in self._extended((seed,), _BEAM))])
        if found[0].score < ceiling - two_tests:
            pairs = [each.clauses for each in found if len(each.clauses) == 2][:_BEAM]
            found = _ranked([*found, *(each for pair in pairs for each in self._extended(pair, _BEAM))])
        if found[0].fit < ceiling - _SPELL:
            found = _ranked([*found, *self._lasting()])
        best, *others = found
        rivals = (each.conditions for each in others if each.score > best.score - _RIVAL)
        rival = next((e for e in rivals if e and about_other_things(e, best.conditions)), ())
        return replace(
            best, rival=rival, guess=not inputs_of(best.conditions) and best.fit < ceiling - _ASTRAY
        )

    def _holds(self, clauses: Iterable[_Clause]) -> Mask:
        values = self._signals.values
        holds = (values[each.row] >= each.level - each.blur for each in clauses)
        return np.asarray(np.all([np.ones(values.shape[1], bool), *holds], axis=0))

    def _judged(self, clauses: tuple[_Clause, ...]) -> Cause:
        values, decisions = self._signals.values, self._decisions
        chances = np.ones(values.shape[1])
        for each in clauses:
            chances *= np.nan_to_num(passing(values[each.row], each.level, each.blur))
        passed = decisions.peaks(chances[None])[0].clip(0)
        fit = float(decisions.fits(passed)) - decisions.haste(chances) * bool(clauses)
        return Cause(clauses, fit, *decisions.timed(passed))

    def _extended(self, clauses: tuple[_Clause, ...], count: int) -> Iterator[Cause]:
        """With each of the few tests that promise most, and then every threshold set again."""
        for row in self._promising(clauses, count):
            if new := self._tuned(row, clauses):
                grown = [*clauses, new]
                for place in range(len(grown)) if clauses else ():
                    others = grown[:place] + grown[place + 1 :]
                    grown[place] = self._tuned(grown[place].row, others) or grown[place]
                yield self._judged(tuple(grown))

    def _promising(self, clauses: Sequence[_Clause], count: int) -> list[int]:
        """Each signal is tried at zero, and at a few of the levels that it has near the decisions."""
        signals, decisions = self._signals, self._decisions
        peaks = decisions.peaks(np.where(self._holds(clauses), signals.values, np.nan))
        rising = (peaks[..., -1] > peaks[..., 0])[:, decisions.made].mean(axis=1) > 0.5
        rising[[each.row for each in clauses]] = False
        rows = np.flatnonzero(rising & (np.minimum(signals.zero, signals.free) < np.inf))
        before, after = (np.sort(decisions.peaks_by(peaks[rows], each), axis=1) for each in (-0.25, 0.15))
        low, middle = after[:, after.shape[1] // 5], after[:, after.shape[1] // 2]
        levels = np.c_[np.zeros(len(rows)), low, middle, (before[:, after.shape[1] // 2] + middle) / 2]
        levels = np.where(np.isfinite(levels), levels, middle[:, None])
        blurs = signals.blurs(rows, levels)[..., :2]
        passed = passing(peaks[rows, None, None], levels[..., None, None, None], blurs[..., None, None])
        scores = (decisions.fits(passed) - BLUR_COSTS[:2]).max(axis=2)
        prior = gap_prior(levels - 2 * blurs[..., 0], levels + 2 * blurs[..., 0], signals.span[rows, None])
        scores[:, 0] -= signals.zero[rows]
        scores[:, 1:] += np.log(prior[:, 1:]) - signals.free[rows, None]
        promise = np.fmax.reduce(scores, axis=1, initial=-np.inf)
        best = np.argsort(-promise, kind="stable")[:count]
        return [int(rows[k]) for k in best if promise[k] > promise.max() - 2 * _LEAST_TEST]

    def _tuned(self, row: int, others: Sequence[_Clause]) -> _Clause | None:
        """Against zero, or the roundest of the likely levels."""
        signals, values = self._signals, np.where(self._holds(others), self._signals.values[row], np.nan)
        peaks = self._decisions.peaks(values[None])[0]
        marks = np.unique(np.r_[peaks.ravel(), np.fmin.reduce(values)])
        if len(marks := marks[np.isfinite(marks)]) < 2:
            return None
        marks = np.interp(np.linspace(0, len(marks) - 1, _LEVELS + 1), np.arange(len(marks)), marks)
        levels = np.r_[(marks[1:] + marks[:-1]) / 2, 0.0]
        blurs = signals.blurs(row, levels)
        passed = passing(peaks, levels[:, None, None, None], blurs[..., None, None])
        fits = self._decisions.fits(passed) - BLUR_COSTS
        masses = fits[:-1] + np.log(gap_prior(marks[:-1], marks[1:], signals.span[row]) + 1e-300)[:, None]
        evidences = np.logaddexp.reduce(masses)
        by_zero, by_level = fits[-1].max() - signals.zero[row], evidences.max() - signals.free[row]
        if by_zero >= by_level and (signals.free[row] == np.inf or fits.max() < fits[-1].max() + _OFF_ZERO):
            blur, flag = int(fits[-1].argmax()), bool(signals.free[row] == np.inf)
            cost = signals.zero[row] + BLUR_COSTS[blur]
            return _Clause(row, 0.0, blurs[-1, blur], signals.against_zero(row), cost, flag)
        if not np.isfinite(evidences).all():
            return None
        blur, threshold = int(evidences.argmax()), signals.threshold(row)
        low, high = np.interp(_LIKELY, np.r_[0, np.cumsum(np.exp(masses[:, blur] - evidences[blur]))], marks)
        level = float(low + high) / 2
        if threshold.gauge.stepped and not isinstance(threshold.gauge.left, Elapsed):
            low, high = np.ceil(level) - 1, np.ceil(level)
        fit = np.interp(level, levels[:-1], fits[:-1, blur]) + BLUR_COSTS[blur]
        more = 0.0 if signals.timed[row] else self._margin(peaks, float(high))
        low, high = self._end_stop(values, peaks) or (float(low) + more, float(high) + more)
        condition = threshold.set_between(low, high).condition
        width = float(signals.blurs(row, np.array([level]))[0, blur])
        return _Clause(row, level, width, condition, fit - max(by_zero, by_level))

    def _margin(self, peaks: Floats, level: float) -> float:
        """The person's hands moved well past the level, and succeeded. An agent is safest part way there."""
        seen, moved = (self._decisions.peaks_by(peaks[None], each)[0] for each in _REACTING)
        known = np.isfinite(seen)
        if not known.any():
            return 0.0
        furthest = peaks[self._decisions.made, -1][known].min()  # which every demonstration came to
        room = min(np.quantile(moved[known], 0.2) - level, (furthest - level) / 2)
        return max(min(_PART_WAY * float(np.median((moved - seen)[known])), float(room)), 0.0)

    def _end_stop(self, values: Floats, peaks: Floats) -> tuple[float, float] | None:
        """The last step of a signal that always comes to one limit, as a rule before the hands move."""
        moved, limit = self._decisions.peaks_by(peaks[None], _REACTING[1])[0], np.nanmax(values)
        short = values[values < limit]
        always = (peaks[self._decisions.made, -1] == limit).all() and len(moved) >= _LEAST_STOPS
        rests = always and np.median(moved) == limit and len(short)
        return (float(short.max()), float(limit)) if rests else None

    def _necessary(self) -> list[_Clause]:
        """Tests that hold at nearly every decision, and on the fewest other moments."""
        signals, decisions = self._signals, self._decisions
        before = decisions.seconds <= _NEAR[0]
        near = decisions.made[decisions.run] & ~before & (decisions.seconds < _NEAR[1])
        if not (near.any() and before.any()):
            return []
        firsts = np.flatnonzero(np.diff(decisions.run[near], prepend=-1))
        reached = np.fmax(np.fmax.reduceat(signals.values[:, near], firsts, axis=1), -np.inf)
        levels = np.quantile(reached, _PASSED, axis=1, method="lower")
        flags = np.isinf(signals.free) & (levels > 0)
        levels, costs = np.where(flags, 0.0, levels), np.where(flags, signals.zero, signals.free + 1)
        shares = (signals.values[:, before] >= levels[:, None]).mean(axis=1)
        gains = -_TELLING * len(firsts) * np.log(shares + _PASSED) - costs
        seeds: dict[frozenset[str], _Clause] = {}
        for row in sorted(
            np.flatnonzero(np.isfinite(levels + costs) & (shares < 1)).tolist(), key=lambda k: -gains[k]
        ):
            blur = float(signals.blurs(row, levels[row : row + 1])[0, 0])
            if flags[row]:
                seed = _Clause(row, 0.0, blur, signals.against_zero(row), costs[row], True)
            else:
                test = signals.threshold(row).set_between(levels[row] - blur, levels[row])
                seed = _Clause(row, levels[row], blur, test.condition, test.cost)
            seeds.setdefault(frozenset(inputs_of(seed.condition)), seed)
            if len(seeds) == _SEEDS:
                break
        return list(seeds.values())

    def _lasting(self) -> Iterator[Cause]:
        """A person may wait until the tests have held for a while. That tests their least in that time."""
        decisions, least, rows = self._decisions, self._signals.values, 1
        since, signals = decisions.frame.rows - decisions.start[decisions.run], copy(self._signals)
        signals.zero, signals.free = (
            np.where(signals.timed, np.inf, e) for e in (signals.zero, signals.free)
        )
        longest = _LONGEST_SPELL * np.median(decisions.stop - decisions.start) * decisions.step
        for seconds in (each for each in _SPELLS if each <= longest):
            while rows <= (wanted := round(seconds / decisions.step)):
                more = min(rows, wanted + 1 - rows)
                least, rows = np.minimum(least, np.roll(least, more, axis=1)), rows + more
            signals.values = np.where(since >= wanted, least, np.nan)
            search = CauseSearch(signals)
            for cause in search._extended((), _BEAM):
                hopeful = cause.score > decisions.chance - 2 * _LEAST_TEST
                for each in (cause, *(search._extended(cause.clauses, 1) if hopeful else ())):
                    yield replace(each, seconds=seconds)


def _ranked(causes: Sequence[Cause]) -> list[Cause]:
    return sorted((each for each in causes if np.isfinite(each.score)), key=lambda each: -each.score)
