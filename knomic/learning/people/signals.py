"""What a person may have been watching before some decisions: each gauge, rising and falling."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.learning import priors
from knomic.learning.people.crossings import Decisions
from knomic.learning.people.quantities import gauges_of
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import OWN, remembers, weighted_sum
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Gauge, OpenThreshold
from knomic.learning.terms.rounding import significant
from knomic.program.memory import AtStart, Elapsed, Rate, Smoothed
from knomic.program.terms import Input, LastSent, Term, inputs_of, parts_of

EYE = 0.035
"""The share by which a threshold is misjudged."""
_GRAIN = 0.002  # of a gauge's range, by which it is misjudged at least
_BLURS = np.array([1.0, 3.0, 8.0])  # times that, for a careless eye or a test that is only near the truth
BLUR_COSTS = np.array([0.0, 1.5, 4.0])

# Costs, in nats.
_FLAG, _LIMITED = 2.0, 1.0  # less: for a symbol, and for a parameter that a size or a change is held against
_COUNTED = 2.5  # less, for a count that goes on from where it was
_TAKEN = 3.5  # for a parameter that is plainly the level of something else
_STRANGERS = 2.0  # for comparing two sensors whose gap the stage does not work on
_TWO_SIDED = 0.6  # so that a band is chosen only where both sides were shown
_PREMATURE = 6.0  # for asking that little time has passed
_EFFECT = 15.0  # for a sensor that the decision itself may have moved
SLOPED = 4.0
"""For a threshold that goes with another input."""

_SUDDEN = 0.3  # an effect moves before a decision by less than this share of what it does after
_COUNT = 2  # by which a count goes on at most, within a second of a decision
_STILL = 0.04  # and below this share, whatever moves it
_SETTLED, _STALLED = 0.15, 0.02  # shares of an error at first: at which it has died away, and stops falling
_LEAST_SLOPED, _MOST_SLOPED = 5, 6  # decisions that show a slope, and slopes that are tried
_WATCHED = 0.7  # seconds over which the pace of a gauge is taken


@dataclass(frozen=True)
class Hindrances:
    """What speaks against some inputs as a cause."""

    unmoved: Collection[str]  # by any control
    effects: Sequence[Collection[str]]  # those that the decision may make rise, and those it may make fall
    banned: Collection[str]
    elsewhere: Mapping[str, Collection[str]]  # parameters that are some other level, and what may match them
    nulled: Sequence[Term]  # errors that only a late hand takes past zero


class Signals:
    """`values` has a row for each. A test of it against `zero`, or a `free` level, has that cost."""

    def __init__(
        self,
        decisions: Decisions,
        catalogue: Catalogue,
        context: Context,
        against: Hindrances,
        referred: bool = False,
    ) -> None:
        """If `referred`, they include what a search backwards from the decisions finds."""
        self.decisions, self._known, self._context, self._against = decisions, catalogue, context, against
        features = self._features = Features(decisions.frame, catalogue, context)
        if referred:
            features.refer_to([decisions.contrast])
        self.values = np.concatenate([features.values, -features.values])
        self.zero, self.free, self.span = (
            np.tile(each, 2) for each in (features.zero_cost, features.free_cost, features.span)
        )
        self.zero -= _FLAG * np.isinf(self.free)
        seen = np.fmax.reduce(self.values, axis=1) - np.fmin.reduce(self.values, axis=1)
        self._floor = np.fmin(self.span, seen) * _GRAIN
        self._mark = np.zeros(len(self.values))  # the size of what a gauge is measured from
        self.timed = np.zeros(len(self.values), bool)
        self._added: dict[int, OpenThreshold] = {}
        self._gauges = gauges_of(features)
        self._gauges = {k: e for k, e in self._gauges.items() if _is_seen(e.term)}
        for k in set(np.flatnonzero(features.free_cost < np.inf).tolist()) - self._gauges.keys():
            self.zero[self._both(k)] = self.free[self._both(k)] = np.inf
        self._weigh()
        for k in range(len(features)) if against.banned else ():
            if not inputs_of(self.against_zero(k)).isdisjoint(against.banned):
                self.zero[self._both(k)] = self.free[self._both(k)] = np.inf
        for k, gauge in self._gauges.items():
            if gauge.absolute or isinstance(gauge.right, AtStart):
                self._add_limits(k, gauge)

    @property
    def timer(self) -> int:
        """The row of the time in the stage."""
        return next(k for k, each in self._gauges.items() if each.term == Elapsed(OWN))

    def _both(self, feature: int) -> list[int]:
        return [feature, feature + len(self._features)]

    def _weigh(self) -> None:
        decisions, against, known = self.decisions, self._against, self._known
        peaks = decisions.peaks(self.values)
        earlier, at, later = (decisions.peaks_by(peaks, each) for each in (-1.1, -0.2, 1))
        sudden = np.median(at - earlier < _SUDDEN * (later - at), axis=1) > 0
        soon = decisions.peaks_by(peaks, 0.1)
        still = np.median(soon - earlier < _STILL * (later - soon), axis=1) > 0
        single = np.median(later - at, axis=1) <= _COUNT  # a whole number that runs on is a reading
        stalled = [(inputs_of(each) - known.params, self._stalled(each)) for each in against.nulled]
        for k, gauge in self._gauges.items():
            both, names = self._both(k), inputs_of(gauge.term)
            idle = bool(sensors := names - known.params) and sensors.issubset(against.unmoved)
            counts = gauge.stepped and bool(single[both].all())
            follows = [not counts and not names.isdisjoint(each) for each in against.effects]
            follows = follows if isinstance(gauge.term, Input) else [any(follows)] * 2
            extra = _TWO_SIDED * gauge.absolute + priors.DRIFT * idle + _EFFECT * sudden[both] * follows
            extra += _EFFECT * still[both] * (not counts)
            extra -= _COUNTED * (counts and isinstance(gauge.right, AtStart))
            paired = isinstance(gauge.right, Input) and len(sensors) > 1
            extra += _STRANGERS * (paired and names not in self._context.errors)
            extra += sum(self._taken(each, sensors) for each in names)
            self.timed[both] = remembers(gauge.term)
            if isinstance(gauge.left, Elapsed):
                extra[1] += _PREMATURE
                blur = decisions.entry_spread * decisions.step
                self._floor[both] = blur / (self._size(gauge.right) if gauge.ratio else 1)
            elif isinstance(gauge.right, Input) and not (gauge.ratio or gauge.absolute or gauge.period):
                self._mark[both] = self._size(gauge.right)
            for mask in (mask for own, mask in stalled if own == sensors):  # a size may still dwindle
                self.values[np.array(both[: 2 - gauge.absolute])[:, None], mask] = np.nan
            self.zero[both] += extra
            self.free[both] += extra

    def _taken(self, name: str, sensors: Collection[str]) -> float:
        matching = self._against.elsewhere.get(name)
        return _TAKEN * (matching is not None and set(matching).isdisjoint(sensors))

    def _size(self, term: Term | None) -> float:
        values = self._features.inputs[self._known.numbers.index(min(inputs_of(term)))]
        return float(np.nan_to_num(np.nanmean(np.abs(values))))

    def _stalled(self, error: Term) -> Mask:
        """The moments that an agent would never come to, if the error dies away by the decisions."""
        decisions, values = self.decisions, self.decisions.frame.values(error)
        shares = values / values[np.searchsorted(decisions.run, decisions.run)]
        settled = np.median(np.abs(shares[decisions.moments])) < _SETTLED
        return np.asarray((shares < _STALLED) & settled)

    def _add_limits(self, feature: int, gauge: Gauge) -> None:
        """Against each parameter of its unit that it crosses."""
        known, features = self._known, self._features
        if isinstance(gauge.right, Input) and features.limit_cost[feature] > known.naming_cost + 1:
            return
        for k in np.flatnonzero(known.is_param & (known.units == features.units[feature]) & (known.low > 0)):
            gaps, limit = self.values[feature] - features.inputs[k], Input(known.numbers[k])
            cost = (
                self.free[feature]
                - priors.OFFSET
                + priors.LIMIT
                + self._taken(limit.name, inputs_of(gauge.term))
            )
            cost -= _LIMITED * (1 + (limit.name in self._context.favoured))
            for sign in (1, -1) if 0 < np.mean(gaps > 0) < 1 else ():
                threshold = OpenThreshold(
                    Gauge(gauge.term, limit), sign, cost + priors.OFFSET, self.span[feature], np.inf
                )
                self._add(threshold, gaps, cost, EYE * self._size(limit), 0.0)

    def _add(self, threshold: OpenThreshold, values: Floats, zero: float, floor: float, mark: float) -> int:
        self._added[row := len(self.values)] = threshold
        self.values = np.vstack([self.values, threshold.sign * values])
        self.zero, self.free = np.r_[self.zero, zero], np.r_[self.free, threshold.cost]
        self.span, self.timed = (
            np.r_[self.span, threshold.span],
            np.r_[self.timed, remembers(threshold.gauge.term)],
        )
        self._floor, self._mark = np.r_[self._floor, floor], np.r_[self._mark, mark]
        return row

    def add_sloped(self) -> Iterator[int]:
        """New rows, for the gauges whose value at the decisions is most nearly in line with some input."""
        decisions, inputs, known, at = (
            self.decisions,
            self._features.inputs,
            self._known,
            self.decisions.moments,
        )
        rows, back = np.array(list(self._gauges), np.intp), round(_WATCHED / decisions.step)
        if len(at) < _LEAST_SLOPED or not len(rows) or not len(inputs):
            return
        before = np.maximum(at - back, np.searchsorted(decisions.run, decisions.run[at]))
        ours, theirs = (e[:, at] - e[:, at].mean(axis=1, keepdims=True) for e in (self.values[rows], inputs))
        pace, others = ((e[:, at] - e[:, before]) / back for e in (self.values[rows], inputs))
        slopes = ours @ theirs.T / (theirs * theirs).sum(axis=1)
        advance = pace[:, None] - slopes[..., None] * others
        signs = np.sign(np.median(advance, axis=2))
        late = (ours[:, None] - slopes[..., None] * theirs) / np.maximum(signs[..., None] * advance, 1e-100)
        spreads = np.sqrt(np.mean(late * late, axis=2) + decisions.spreads.mean() ** 2)
        own = np.where(signs > 0, self.free[rows, None], self.free[rows + len(self._features), None])
        costs = own + SLOPED + [*map(self._input_cost, known.numbers)]
        promise = np.nan_to_num(-len(at) * np.log(spreads) - costs, nan=-np.inf, neginf=-np.inf)
        for place in np.argsort(-promise, axis=None, kind="stable")[:_MOST_SLOPED].tolist():
            k, other = divmod(place, len(inputs))
            row, gauge, name = rows[k], self._gauges[rows[k]], known.numbers[other]
            if (
                promise[k, other] > promise.max() - SLOPED
                and name not in inputs_of(gauge.term)
                and not gauge.ratio
            ):
                slope = significant(slopes[k, other], 2)
                sloped = Gauge(gauge.term, weighted_sum([(slope, Input(name))]))
                threshold = OpenThreshold(
                    sloped, int(signs[k, other]), costs[k, other], self.span[row], np.inf
                )
                mark = float(np.abs(self.values[row, at]).mean())
                yield self._add(
                    threshold, self.values[row] - slope * inputs[other], np.inf, self._floor[row], mark
                )

    def _input_cost(self, name: str) -> float:
        known, against = self._known, self._against
        if name in against.banned:
            return np.inf
        idle = name in against.unmoved and name not in known.params
        return (
            known.naming_cost + known.doubt_of(name) + priors.DRIFT * idle - self._context.favour(name, known)
        )

    def blurs(self, rows: Indices | int, levels: Floats) -> Floats:
        """By how much each level may be misjudged, with a new last axis for each of `BLUR_COSTS`."""
        blurs = (np.hypot(EYE * levels, np.asarray(self._floor[rows])[..., None]) + 1e-100)[
            ..., None
        ] * _BLURS
        blurs[..., 1] = np.maximum(blurs[..., 1], EYE * np.asarray(self._mark[rows])[..., None])
        return np.asarray(blurs)

    def threshold(self, row: int) -> OpenThreshold:
        falling, feature = divmod(row, len(self._features))
        return self._added.get(row) or self._features.threshold(feature, 1 - 2 * falling)

    def against_zero(self, row: int) -> Term:
        if added := self._added.get(row):
            return added.gauge.reaches(added.sign, 0.0)
        falling, feature = divmod(row, len(self._features))
        return self._features.against_zero(feature, 1 - 2 * falling, False).condition


def _is_seen(term: Term) -> bool:
    """Not where a stick was, nor what is worked out step by step, which differs in thinned rows."""
    return not any(isinstance(each, LastSent | Rate | Smoothed) for each in parts_of(term))
