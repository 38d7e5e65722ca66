"""Gauges, which are quantities worth a threshold, and the tests that a threshold makes of them."""

from __future__ import annotations

from dataclasses import dataclass
from math import log

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import Conjunction, difference, summands, weighted_sum, wrapped
from knomic.learning.terms.frame import Spell
from knomic.learning.terms.rounding import digits, round_prior, roundest
from knomic.program.memory import Held
from knomic.program.terms import Call, Compare, Const, Relation, Term, call, inputs_of


@dataclass(frozen=True)
class Gauge:
    """`left`, or its difference from or ratio to `right`; perhaps wrapped, perhaps without its sign."""

    left: Term
    right: Term | None = None
    period: float = 0.0
    absolute: bool = False
    ratio: bool = False
    stepped: bool = False  # a count or a timer, which meets its threshold exactly

    @property
    def term(self) -> Term:
        term = self.left
        if self.right is not None:
            term = call("/", term, self.right) if self.ratio else difference(term, self.right)
        if self.period:
            term = wrapped(term, self.period, -self.period / 2)
        return Call("abs", (term,)) if self.absolute else term

    def reaches(self, sign: int, level: float | Term, strict: bool = False) -> Term:
        """The gauge is at or above `level`, or with a negative sign at or below it."""
        relations: tuple[Relation, ...] = ("<=", "<", ">=", ">")
        relation = relations[2 * (sign > 0) + strict]
        if isinstance(self.left, Spell):
            seconds = Const(level) if isinstance(level, float) else level
            return Held(
                self.left.term,
                seconds if self.right is None else weighted_sum([(1, self.right)], summands(seconds)[1]),
            )
        if not isinstance(level, float):
            return Compare(self.term, relation, level)
        if self.right is not None and not self.period:
            if self.absolute and not level and relation == "<=":
                return Compare(self.left, "=", self.right)
            if self.ratio:
                return Compare(self.left, relation, weighted_sum([(level, self.right)]))
            if not self.absolute:
                return Compare(self.left, relation, weighted_sum([(1, self.right)], level))
        return Compare(self.term, relation, Const(level))


@dataclass(frozen=True)
class OpenThreshold:
    """A gauge and a direction, with the threshold still free."""

    gauge: Gauge
    sign: int
    cost: float
    span: float  # the range in which a threshold could lie
    extreme: float  # the furthest that the signed gauge was ever seen to go
    error: float = 0.0  # how far rounding may move the gauge

    def level_between(self, low: float, high: float) -> tuple[float, float]:
        """The likeliest level of the signed gauge that `low` fails and `high` passes, and its cost."""
        blurred = 1e-9 < self.error < (high - low) / 4
        level = roundest(low + self.error * blurred, high - self.error * blurred)
        exact = (self.gauge.stepped or high == self.extreme) and not blurred
        if exact and digits(high) <= max(digits(level), 2 * (level != 0)):
            level = high
        prior = float(gap_prior(np.float64(low), np.float64(high), self.span)) + round_prior(level)
        return float(level), -log(min(prior, 0.5))

    def set_between(self, low: float, high: float) -> Test:
        level, cost = self.level_between(low, high)
        return Test(self.gauge.reaches(self.sign, self.sign * level + 0.0), self.cost + cost, self)


@dataclass(frozen=True)
class Test:
    """A condition, and what it costs in nats: the less likely beforehand, the dearer."""

    condition: Term
    cost: float
    threshold: OpenThreshold | None = None

    def differs(self, other: Test) -> bool:
        return about_other_things(self.condition, other.condition)


def about_other_things(first: object, second: object) -> bool:
    """Whether two explanations rest on different inputs, or one on inputs and one on memory."""
    ours, theirs = inputs_of(first), inputs_of(second)
    return ours != theirs and not (ours and theirs and (ours <= theirs or theirs <= ours))


def conjunction(tests: tuple[Test, ...]) -> Conjunction:
    return tuple(test.condition for test in tests)


def gap_prior(low: Floats | np.float64, high: Floats | np.float64, span: Floats | float) -> Floats:
    """The chance that an arbitrary threshold lies in a gap: even over the span, or even in its logarithm."""
    gap, size = high - low, np.maximum(np.abs(low), np.abs(high))
    prior: Floats = np.minimum(gap / span, 1) * 0.35 + gap / np.maximum(size, span * 1e-3) * 0.03
    return prior
