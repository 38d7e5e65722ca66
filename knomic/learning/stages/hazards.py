"""Causes that make a switch likely, and not certain: the chance on each step rises with a gauge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.algebra import OWN, of_inputs_alone, weighted_sum
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import significant
from knomic.program.memory import Elapsed
from knomic.program.terms import Input, Term, call, inputs_of

_MOST_FACTORS, _MOST_FITTED, _MOST_REFINED, _MOST_STEPS = 3, 12, 3, 3
_LEVEL, _GAIN = 1.5, 2.0  # nats, for a threshold and for the weight of a second input
_HOPE = 1.5  # nats, by which a gauge may be worse on the way to a better
_INPUT = 0.5  # nats, for each input of a gauge beyond two
_TIMER = 1.0  # nats. A plant takes much the same time over a stage, whatever ends it
_SCREENS = (0.0, 0.25, 0.5)  # quantiles of a gauge at the switches
_WIDTHS = np.array([0.02, 0.2, 0.5, 1.0])  # of the rise, against the gauge's spread at the switches
_TOPS = np.array([0.98, 0.6, 0.3])  # the chance on a step where the cause plainly holds
_STRAY = 0.05  # the switches that may come with no cause, as a count


@dataclass(frozen=True)
class Factor:
    """A test that passes where `sign` times the gauge reaches `level`. A flag has no gauge."""

    gauge: Gauge | None
    flag: Term | None
    sign: int
    cost: float
    level: float = 0.0
    width: float = 0.0

    def values(self, frame: Frame) -> Floats:
        if self.gauge:
            return np.asarray(np.fmax(self.sign * frame.values(self.gauge.term), -np.inf))
        assert self.flag
        return np.where(frame.truth((self.flag,)), 1.0, -1.0)

    def chances(self, frame: Frame) -> Floats:
        return _rising(self.values(frame), self.level, self.width)

    @property
    def condition(self) -> Term:
        condition = self.gauge.reaches(self.sign, self.sign * self.level + 0.0) if self.gauge else self.flag
        assert condition
        return condition


@dataclass(frozen=True)
class Hazard:
    """All its factors must pass. `cost` is theirs, and the surprise of when the switches came."""

    factors: tuple[Factor, ...]
    cost: float


class Hazards:
    """For the moments of a frame, on each of which an operator may end. `known` factors are in use."""

    def __init__(self, frame: Frame, catalogue: Catalogue, known: Sequence[Factor]) -> None:
        self._frame, self._catalogue, self._known = frame, catalogue, known
        self._features = Features(frame, catalogue, Context([(Elapsed(OWN), _TIMER)]))
        self._signed = np.fmax(np.r_[self._features.values, -self._features.values], -np.inf)

    def of(self, hits: Mask, among: Mask) -> Hazard:
        """The cheapest cause of a switch at the `hits`, and at no other moment `among` these."""
        question = _Question(self._frame[among], hits[among])
        best = Hazard((), question.constant)
        for _ in range(_MOST_FACTORS):
            found = sorted(
                (question.extended(best.factors, each) for each in self._screened(question, best, among)),
                key=lambda each: each.cost,
            )
            found += [self._refined(question, each) for each in found[:_MOST_REFINED]]
            better = min(
                map(question.retuned, sorted(found, key=lambda each: each.cost)[:2]),
                key=lambda each: each.cost,
                default=best,
            )
            if better.cost >= best.cost:
                break
            best = better
        return best

    def _screened(self, question: "_Question", so_far: Hazard, among: Mask) -> Iterator[Factor]:
        """The tests that leave the fewest other moments beside the hits."""
        features, hits, values = self._features, question.hits, self._signed[:, among]
        weights, count = question.chances(so_far.factors)[~hits], hits.sum()
        flags = np.tile(~np.isfinite(features.free_cost), 2)
        costs = np.where(flags, np.tile(features.zero_cost, 2), np.tile(features.free_cost, 2) + _LEVEL)
        at_hits, best = np.sort(values[:, hits], axis=1), np.full(len(values), np.inf)
        for share in _SCREENS:
            level = np.where(flags, 0.0, at_hits[:, int(share * count)])[:, None]
            passed, others = (at_hits >= level).sum(axis=1), (values[:, ~hits] >= level) @ weights
            near = _surprise(passed, others) + _surprise(count - passed, weights.sum() - others) / 2
            best = np.fmin(best, np.where(passed > count / 3, near, np.inf))
        for row in np.argsort(best + costs, kind="stable")[:_MOST_FITTED]:
            index, sign = features.signed(row)
            if np.isfinite(best[row] + costs[row]) and flags[row]:
                yield Factor(None, features.against_zero(index, sign, False).condition, 1, costs[row])
            elif np.isfinite(best[row] + costs[row]):
                gauge = features.threshold(index, sign).gauge
                yield Factor(gauge, None, sign, costs[row] + _INPUT * max(len(inputs_of(gauge.term)) - 2, 0))
        for each in self._known:
            yield from (
                replace(each, sign=sign, cost=priors.SHARED_LAW + _LEVEL) for sign in (1, -1) if each.gauge
            )

    def _refined(self, question: "_Question", hazard: Hazard) -> Hazard:
        """With a threshold that goes by other inputs, if that pays."""
        best = hazard
        for _ in range(_MOST_STEPS):
            *others, last = hazard.factors
            options = sorted(self._variants(question, last), key=lambda each: question.blur(others, each))
            fitted = (question.extended(others, each) for each in options[: _MOST_FITTED // 2])
            hazard = min(fitted, key=lambda each: each.cost, default=hazard)
            if hazard.cost > best.cost + _HOPE:
                break
            best = min(best, hazard, key=lambda each: each.cost)
        return best

    def _variants(self, question: "_Question", factor: Factor) -> Iterator[Factor]:
        """The gauge plus a multiple of an input, or times a power of one or two."""
        known, at_hits = self._catalogue, question.frame[question.hits]
        if not factor.gauge or not of_inputs_alone(term := factor.gauge.term) or len(at_hits) < 4:
            return
        values, cost = at_hits.values(term), factor.cost + known.naming_cost
        for k, own in enumerate(at_hits.inputs(known.numbers)):
            if not (np.ptp(own) > 0 and np.isfinite(values).all()) or known.doubt[k]:
                continue
            other, slope = Input(known.numbers[k]), np.cov(own, values)[0, 1] / own.var(ddof=1)
            summed = weighted_sum([(1, term), (-significant(float(slope), 2), other)])
            yield Factor(Gauge(summed), None, factor.sign, cost + _GAIN)
            if known.low[k] * known.high[k] >= 0:
                sign = factor.sign * (1 if known.high[k] > 0 else -1)
                yield from (Factor(Gauge(call(f, term, other)), None, sign, cost) for f in "*/")
                yield Factor(
                    Gauge(call("/", term, call("*", other, other))),
                    None,
                    factor.sign,
                    cost + priors.OPERATION,
                )


class _Question:
    def __init__(self, frame: Frame, hits: Mask) -> None:
        self.frame, self.hits = frame, hits
        self.constant = float(_surprise(hits.sum(), (~hits).sum()))

    def chances(self, factors: Sequence[Factor]) -> Floats:
        return np.asarray(
            np.prod([np.ones(len(self.hits)), *(e.chances(self.frame) for e in factors)], axis=0)
        )

    def blur(self, others: Sequence[Factor], factor: Factor) -> float:
        """How many other moments pass where most hits do."""
        values = factor.values(self.frame)
        levels = np.sort(values[self.hits])[(np.array(_SCREENS) * self.hits.sum()).astype(np.intp), None]
        return float(np.log1p((values >= levels) @ (self.chances(others) * ~self.hits)).sum())

    def extended(self, others: Sequence[Factor], factor: Factor) -> Hazard:
        """With one more factor, at its best level and width."""
        values, rest = factor.values(self.frame), self.chances(others)
        at_hits = values[self.hits & np.isfinite(values)]
        levels, widths = np.zeros(1), np.zeros(1)
        if factor.gauge and len(at_hits):
            before = values[np.roll(self.hits, -1) & np.isfinite(values)]
            stride = abs(np.median(at_hits) - np.median(before)) if len(before) else 0.0
            spread = float(np.subtract(*np.quantile(at_hits, [0.8, 0.2]))) + stride / 2 + 1e-12
            marks = np.quantile(at_hits, [0, 0.1, 0.3, 0.5, 0.75])
            levels, widths = np.r_[marks[0] - spread * np.array([0.5, 0.05]), marks[1:]], spread * _WIDTHS / 2
        live = self.hits | (rest > 1e-3)
        rising = _rising(values[live], levels[:, None, None], widths[:, None]) * rest[live]
        chances = _TOPS[:, None, None, None] * rising + _STRAY / len(values)
        costs = -np.log(np.where(self.hits[live], chances, np.maximum(1 - chances, 1e-9))).sum(axis=3)
        _, level, width = np.unravel_index(costs.argmin(), costs.shape)
        factors = (*others, replace(factor, level=float(levels[level]), width=float(widths[width])))
        return Hazard(factors, float(costs.min()) + sum(each.cost for each in factors))

    def retuned(self, hazard: Hazard) -> Hazard:
        """Each earlier factor is set again given the others, or dropped."""
        for _ in hazard.factors[1:]:
            first, *others = hazard.factors
            options = [self.extended(others, first)]
            options += [self.extended(others[:-1], others[-1])] if others else []
            hazard = min(hazard, *options, key=lambda each: each.cost)
        return hazard


def _rising(values: Floats, level: Floats | float, width: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh((values - level) / np.maximum(2 * width, 1e-300)))


def _surprise(hits: np.ndarray, others: np.ndarray) -> Floats:
    """Of so many hits among so many other moments, at one steady chance."""
    chance = (hits + 1e-9) / (hits + np.maximum(others, 0) + 2e-9)
    return np.asarray(-hits * np.log(chance) - others * np.log(np.maximum(1 - chance, 1e-12)))
