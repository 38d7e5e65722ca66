"""Every test worth trying on a frame, as one matrix."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf

import numpy as np

from knomic.learning.terms.algebra import difference, weighted_sum
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.families import Context, Families
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Gauge, OpenThreshold, Test
from knomic.learning.terms.references import Contrast
from knomic.learning.terms.rounding import roundest
from knomic.program.memory import Elapsed, SinceEnd, SinceStart, TimeSpent
from knomic.program.terms import Input, SinceSent, Term

_MOST_SWITCHES = 6
_OUTSIDE_BAND = (
    0.6  # where one side was never seen, being within a band is the safe guess, and outside it is not
)


class Features:
    """A row of `values` for each member of each family, and a column for each moment of the frame.

    Each has three costs, infinite where that use is not allowed: to test it against zero, against a constant
    yet to be chosen, and against a parameter.
    """

    def __init__(self, frame: Frame, catalogue: Catalogue, context: Context) -> None:
        self.frame, self.catalogue, self._source = frame, catalogue, Families(frame, catalogue, context)
        self.inputs, self.varying = self._source.inputs, self._source.varying
        self._families = list(self._source)
        self._join()

    def refer_to(self, contrasts: Sequence[Contrast]) -> None:
        self._families += (family for each in contrasts for family in self._source.referred(each))
        self._join()

    def signed(self, row: int) -> tuple[int, int]:
        """The feature and the sign of a row, where `values` is followed by its negation."""
        return (row, 1) if row < len(self) else (row - len(self), -1)

    def _join(self) -> None:
        families, catalogue = self._families, self.catalogue
        self._offsets = list(accumulate((len(family.values) for family in families), initial=0))
        self.values = np.concatenate([family.values for family in families])
        self.zero_cost, self.free_cost, self.limit_cost, self.span = traits = np.empty((4, len(self)))
        self.units = np.empty(len(self), np.result_type(catalogue.units.dtype, "U1"))
        for family, (start, stop) in zip(families, pairwise(self._offsets), strict=True):
            for trait, value in zip(
                traits, (family.zero, family.free, family.limit, family.span), strict=True
            ):
                trait[start:stop] = value
            self.units[start:stop] = family.units
        traits[:3] += catalogue.naming_cost
        traits[3] += 1e-300

    def __len__(self) -> int:
        return len(self.values)

    def against_zero(self, index: int, sign: int, strict: bool) -> Test:
        member = self._member(index)
        if isinstance(member, Gauge):
            return Test(member.reaches(sign, 0.0, strict), self.zero_cost[index] + 0.05 * strict)
        return Test(
            member if sign > 0 else opposite(member, self.catalogue),
            self.zero_cost[index] + 0.05 * (sign < 0),
        )

    def against_limit(self, index: int, sign: int, param: int, param_sign: int) -> Test:
        gauge, limit = self._gauge(index), Input(self.catalogue.numbers[param])
        if gauge.term == difference(gauge.left, limit):  # `a - b <= -b` is `a <= 0`
            gauge, param_sign = Gauge(gauge.left), param_sign + 1
        return Test(gauge.reaches(sign, weighted_sum([(param_sign, limit)])), self.limit_cost[index])

    def threshold(self, index: int, sign: int) -> OpenThreshold:
        gauge, extreme = self._gauge(index), inf
        if isinstance(gauge.left, Input) and gauge.right is None and not (gauge.absolute or gauge.period):
            number = self.catalogue.numbers.index(gauge.left.name)
            extreme = self.catalogue.high[number] if sign > 0 else -self.catalogue.low[number]
        outside = _OUTSIDE_BAND * (gauge.absolute and sign > 0)
        timer = (
            isinstance(gauge.left, Elapsed | SinceStart | SinceEnd | SinceSent | TimeSpent)
            and not gauge.ratio
        )
        cost, error = self.free_cost[index] + outside, self.catalogue.time_error * timer
        return OpenThreshold(gauge, sign, cost, self.span[index], extreme, error)

    @property
    def timers(self) -> list[OpenThreshold]:
        """The context's timers and counts, in its order."""
        return [self.threshold(index, 1) for index in range(*self._offsets[1:3])]

    @cached_property
    def switches(self) -> list[Test]:
        """Tests of a few inputs that take just two values, as those that signal a change of regime do."""
        known, low, high = self.catalogue, self._source.low, self._source.high
        binary = ((self.inputs == low[:, None]) | (self.inputs == high[:, None])).all(axis=1)
        numeric = [
            Test(Gauge(Input(known.numbers[k])).reaches(1, roundest(low[k], high[k])), known.naming_cost)
            for k in np.flatnonzero(binary & self.varying & ~known.is_param)
        ]
        return [*numeric, *(self.against_zero(k, 1, False) for k in range(self._offsets[1]))][:_MOST_SWITCHES]

    def _gauge(self, index: int) -> Gauge:
        member = self._member(index)
        assert isinstance(member, Gauge)
        return member

    def _member(self, index: int) -> Gauge | Term:
        family = bisect_right(self._offsets, index) - 1
        return self._families[family].member(index - self._offsets[family])
