"""Endings for an operator whose own was not found: weighted sums that reach a level at about the right time.

A good sum comes to much the same at each switch, and was still moving fast just before it.
"""

from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans, spread
from knomic.learning.terms.algebra import linear_term
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import roundest, significant
from knomic.learning.terms.source import Quantities, Quantity, Source
from knomic.program import memory as m
from knomic.program.logic import all_of, flipped
from knomic.program.terms import EPISODE, TRUE, Compare, Const, Input, Term

_MOST_TERMS, _BEAM, _OFFERED = 4, 24, 2
_MOST_SWITCHES, _MOST_FACTORS, _MOST_GUARDS = 60, 40, 4
_RECENT = 0.25  # the share of a run over which a pace is taken
_FINEST = 0.3  # steps: the error of a perfect test, since a switch falls on a whole step
_DIGITS, _RIDGE, _TINY = 3, 1e-7, 1e-12


class Guess(NamedTuple):
    """`whens` are one test at its likeliest level, and then at a later and an earlier one."""

    whens: tuple[Term, ...]
    merit: float  # in nats


class Gauging:
    """About those runs of the operator `home` that are `wanted`: they end in the way that is sought."""

    def __init__(self, timeline: Timeline, catalogue: Catalogue, home: OperatorPath, wanted: Mask) -> None:
        self._timeline, self._catalogue, self._home = timeline, catalogue, home
        self._runs, self._wanted = timeline.runs[home], wanted
        rows, self._run = spans(self._runs.start, self._runs.stop + wanted)
        self._frame = self._at(rows, self._run)
        self._lasts = np.cumsum(self._runs.lengths + wanted) - 1
        self._reach = np.maximum(_RECENT * self._runs.lengths, 1).astype(np.intp)

    def guesses(self) -> list[Guess]:
        """The best few of each length, best first."""
        chosen = spread(np.flatnonzero(self._wanted), _MOST_SWITCHES)
        stops, reach = self._runs.stop[chosen], self._reach[chosen]
        bank = self._bank(self._at(np.r_[stops, stops - 1, stops - reach], np.tile(chosen, 3)))
        at, before, earlier = np.split(bank.values / bank.values.std(axis=1, keepdims=True), 3, axis=1)
        guards, found = self._guards(), list[Guess]()
        for sums in _sums((at + before) / 2, np.array([(at - earlier) / reach, at - before]), bank.costs):
            own = list[Guess]()
            for members, weights in sums:
                gains = weights / bank.values[members].std(axis=1)
                gains = gains / abs(gains[0])
                terms, cost = [*map(bank.term, members)], float(bank.costs[members].sum())
                own += self._guesses([significant(e, _DIGITS) for e in gains], terms, cost, guards)
            found += sorted(own, key=lambda each: -each.merit)[:_OFFERED]
        return sorted(found, key=lambda each: -each.merit)

    def _at(self, rows: Indices, run: Indices) -> Frame:
        return Frame(self._timeline, rows, self._runs.start[run], np.minimum(rows, self._runs.stop[run] - 1))

    def _bank(self, frame: Frame) -> Quantities:
        """Inputs and what is remembered of them, and their products and ratios."""
        source, home = Source(frame, self._catalogue, self._home), self._home
        sensors = source.listed(source.sensors)
        timers = [Quantity(m.Elapsed(home[:depth]), priors.KEPT) for depth in range(1, len(home) + 1)]
        kept = [
            Quantity(term, each.cost + cost)
            for each in sensors
            for term, cost in (
                (m.AtStart(each.term, home), priors.KEPT),
                (m.Integral(each.term, home), priors.TREND),
                *((f(each.term, e), priors.EXTREME) for f in (m.Highest, m.Lowest) for e in (home, EPISODE)),
            )
        ]
        plain = Quantities.joined(source.inputs, source.counts)
        divisors = _distinct(plain).cheapest(_MOST_FACTORS)
        factors = Quantities.joined(Quantities.of(frame, timers), divisors)
        products = (factors.combined("*", divisors), factors.combined("/", divisors))
        return _distinct(
            Quantities.joined(factors, plain, source.compounds, Quantities.of(frame, kept), *products)
        )

    def _guards(self) -> list[tuple[Term, Mask]]:
        """Plain tests that hold at every wanted switch, and least often otherwise."""
        known = self._catalogue
        pairs = zip(known.first[known.pair_doubt <= 0], known.second[known.pair_doubt <= 0], strict=True)
        tests = [Compare(Input(known.numbers[a]), ">", Input(known.numbers[b])) for a, b in pairs]
        at = self._frame[self._lasts[self._wanted]]
        plain = dict.fromkeys(side for each in (*known.flags, *tests) for side in (each, flipped(each)))
        guards = [(each, self._frame.truth((each,))) for each in plain if at.truth((each,)).all()]
        return sorted((e for e in guards if not e[1].all()), key=lambda each: each[1].sum())[:_MOST_GUARDS]

    def _guesses(
        self, gains: Sequence[float], terms: Sequence[Term], cost: float, guards: list[tuple[Term, Mask]]
    ) -> Iterator[Guess]:
        """The sum alone or with a guard, whichever is likelier."""
        sign = np.sign(gains[0])
        gauge = linear_term([sign * each for each in gains], terms, 0.0)
        values = sign * self._frame.values(gauge)
        lasts, reach = self._lasts[self._wanted], self._reach[self._wanted]
        paces = (values[lasts] - values[lasts - reach]) / reach
        if not (pace := float(np.median(paces))) > 0:
            return
        tops, count = values[lasts], len(lasts)
        spare = pace * _FINEST
        usual, latest, earliest = np.median(tops) - spare, tops.max() + spare, tops.min() - spare
        levels = [roundest(each - spare, each) for each in (usual, latest, earliest)]
        tests = [Compare(gauge, ">=" if sign > 0 else "<=", Const(float(sign * each))) for each in levels]
        wanting, options = (levels[0] - tops) / np.maximum(paces, spare), []
        for guard, holds in [(TRUE, np.ones(len(values), bool)), *guards]:
            errors = self._errors(holds & (values >= levels[0]), wanting)
            error = float(np.sqrt(errors @ errors / max(count - len(gains), 1) + _FINEST**2))
            price = cost + (guard != TRUE) * self._catalogue.naming_cost
            merit = (count - len(gains)) * log(self._runs.lengths.mean() / error) - price
            options.append(Guess(tuple(all_of(guard, each) for each in tests), merit))
        yield max(options, key=lambda each: each.merit)

    def _errors(self, holds: Mask, wanting: Floats) -> Floats:
        """By how many steps each run would end early, or late where it is still `wanting` so many."""
        first = np.full(len(self._runs), -1)
        moments = np.flatnonzero(holds)[::-1]
        first[self._run[moments]] = moments
        late = np.zeros(len(first))
        late[self._wanted] = np.minimum(np.ceil(wanting), self._runs.lengths.max())
        return np.where(first >= 0, first - self._lasts - ~self._wanted, late)


def _distinct(quantities: Quantities) -> Quantities:
    """Those that vary and are always there. Of any that are equal, the cheapest."""
    usable = quantities[np.isfinite(quantities.values).all(axis=1) & quantities.varying]
    usable = usable.cheapest(len(usable))
    return usable[np.sort(np.unique(usable.values.astype(np.float32), axis=0, return_index=True)[1])]


def _sums(at: Floats, paces: Floats, costs: Floats) -> Iterator[list[tuple[Indices, Floats]]]:
    """For each length, some sets of rows with their weights: those whose spread is least beside their pace.

    `paces` are over a longer time and over the last step. The slower counts, in the slower runs.
    """
    count, pace = at.shape[1], np.median(paces[0], axis=1)
    centred = at - at.mean(axis=1, keepdims=True)
    beam, earned, spreads = np.zeros((1, 0), np.intp), np.zeros(1), np.ones(1)
    for size in range(1, min(_MOST_TERMS, (count - 1) // 2) + 1):
        parent, added = np.divmod(np.arange(len(beam) * len(at)), len(at))
        sets = np.c_[beam[parent], added]
        scatter = centred[sets] @ centred[sets].mT / count + _RIDGE * np.eye(size)
        weights = np.linalg.solve(scatter, pace[sets][..., None])[..., 0]
        speeds = np.sort((weights[:, None] @ paces[:, sets])[:, :, 0])[..., count // 3].min(axis=0)
        variances = (weights * pace[sets]).sum(axis=1) + _TINY
        errors = variances / np.maximum(speeds, _TINY) ** 2 + _FINEST**2 / 2
        merits = earned[parent] + (count - size) / 2 * np.log(spreads[parent] / errors) - costs[added]
        merits[(beam[parent] == added[:, None]).any(axis=1)] = -np.inf
        order = np.argsort(-merits, kind="stable")[: _BEAM * size]
        best = order[np.sort(np.unique(np.sort(sets[order]), axis=0, return_index=True)[1])][:_BEAM]
        beam, earned, spreads = sets[best], merits[best], errors[best]
        yield list(zip(beam, weights[best], strict=True))
