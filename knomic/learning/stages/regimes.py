"""The stages of noisy commands: a hidden Markov model, fitted by Viterbi's method and chosen by cost."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.stages.emissions import Emissions, Laws, cost_of, given_by
from knomic.learning.stages.places import passages_among
from knomic.learning.terms.catalogue import Catalogue
from knomic.traces.runs import Runs, runs_of
from knomic.traces.trace import Trace

_MOST_ROWS, _MOST_STAGES = 2500, 10
_STAGE, _PER_ROW = 4.0, 0.015  # nats for a stage, and more for each row, since no law is quite right
_EDGE = 3.0  # nats, for a kind of switch
_PASSAGE = 30.0  # nats more, for a stage that is over at once. A slew should explain such rows
_UNSEEN = 0.05  # the count of a switch that was never seen
_STICKY = 1.5  # what the cost of a switch is multiplied by
_UNFORESEEN = 0.4  # the share of that cost which is left once the switches have their causes
_LONGEST_LAW = 6  # terms
_TURNS, _MOST_TRIED = 6, 2


class Division(NamedTuple):
    labels: Indices
    laws: list[Laws]
    surprise: Floats  # by stage and row
    cost: float


def regimes(trace: Trace, catalogue: Catalogue) -> Indices:
    """A stage's number for each row. A long trace is fitted on rows that are evenly spread."""
    stride = len(trace) // _MOST_ROWS + 1
    rows = np.concatenate([np.arange(each.start, each.stop, stride) for each in trace.episodes])
    model = _Model(Emissions(trace, catalogue, rows))
    labels = np.repeat(model.best().labels, np.diff(rows, append=len(trace)))
    return (
        _Model(Emissions(trace, catalogue, np.arange(len(trace)))).settled(labels, 2).labels
        if stride > 1
        else labels
    )


def switch_costs(labels: Indices, opening: Mask, count: int) -> Floats:
    """From each stage to each, and last from the start of an episode."""
    counts = np.full((count + 1, count), _UNSEEN)
    np.add.at(counts, (np.where(opening, count, np.roll(labels, 1)), labels), 1)
    return np.asarray(-_STICKY * np.log(counts / counts.sum(axis=1, keepdims=True)))


def costs_to_go(surprise: Floats, switches: Floats, opening: Mask, kinds: Indices) -> Floats:
    """For each row and stage, the least that the episode costs from there on.

    `kinds` says which table of `switches` holds on each row. The episodes are worked through side by side.
    """
    episodes, ahead = runs_of(np.cumsum(opening)), surprise.T.copy()
    for back in range(2, episodes.lengths.max() + 1):
        rows = episodes.stop[episodes.lengths >= back] - back
        ahead[rows] += (switches[kinds[rows + 1], :-1] + ahead[rows + 1, None]).min(axis=2)
    return ahead


def _cheapest(surprise: Floats, switches: Floats, opening: Mask) -> Indices:
    ahead = costs_to_go(surprise, switches[None], opening, np.zeros(len(opening), np.intp))
    following = (ahead[:, None] + switches).argmin(axis=2).tolist()
    stage, path = -1, []
    for options, first in zip(following, opening.tolist(), strict=True):
        path.append(stage := options[-1 if first else stage])
    return np.array(path, np.intp)


class _Model:
    def __init__(self, emissions: Emissions) -> None:
        self._emissions, self._rows = emissions, np.arange(len(emissions))
        self._settled = np.ones(emissions.sent.shape, bool)

    def best(self) -> Division:
        """Too many stages are merged, from two starts. Then each stage of the better is tried as two."""
        best = min((self._merged(self.settled(each)) for each in self._starts()), key=lambda each: each.cost)
        if self._emissions.carry_over(given_by(best.laws, best.labels)):
            best = self._merged(self.settled(best.labels))
        for _ in range(_MOST_TRIED):
            splits = (self.settled(each, _TURNS // 2) for each in self._splits(best))
            trial = min(splits, key=lambda each: each.cost, default=best)
            if (trial := self._merged(self.settled(trial.labels))).cost > best.cost - _STAGE / 2:
                break
            best = trial
        whole, fit = self._undivided(), best.surprise[best.labels, self._rows].sum()
        return whole if whole.surprise.sum() < fit + _PER_ROW * len(self._rows) else best

    def _undivided(self) -> Division:
        """One stage with longer laws, under the noise that the stages left."""
        labels = np.zeros(len(self._rows), np.intp)
        laws = self._emissions.fitted(self._rows, np.ones_like(self._settled), _LONGEST_LAW)
        surprise = self._emissions.surprise(laws)
        return Division(
            labels, [laws], surprise[None], surprise.sum() + cost_of([laws]) + self._structure(labels)
        )

    def settled(self, labels: Indices, turns: int = _TURNS) -> Division:
        """Fit the laws to the stages and the stages to the laws, in turn."""
        emissions, opening = self._emissions, self._emissions.opening
        for _ in range(turns):
            before = labels = np.unique_inverse(labels).inverse_indices
            laws = [
                emissions.fitted(np.flatnonzero(labels == k), self._settled) for k in range(labels.max() + 1)
            ]
            self._settled = emissions.adapt(given_by(laws, labels))
            surprise = np.array([*map(emissions.surprise, laws)])
            labels = _cheapest(surprise, switch_costs(labels, opening, len(laws)), opening)
            if (labels != before).mean() < 0.003:
                break
        used, labels = np.unique(labels, return_inverse=True)
        laws, surprise = [laws[k] for k in used], surprise[used]
        cost = surprise[labels, self._rows].sum() + cost_of(laws) + self._structure(labels)
        return Division(labels, laws, surprise, float(cost))

    def _structure(self, labels: Indices) -> float:
        opening, count = self._emissions.opening, labels.max() + 1
        before = np.where(opening, count, np.roll(labels, 1))
        switches = switch_costs(labels, opening, count)[before, labels].sum() * _UNFORESEEN / _STICKY
        stages = len(np.unique(labels)) * (_STAGE + _PER_ROW * len(labels))
        stages += _PASSAGE * passages_among(labels, runs_of(labels + 1j * np.cumsum(opening))).sum()
        return float(switches + stages + _EDGE * len(np.unique(before * count + labels)))

    def _merged(self, division: Division) -> Division:
        while len(division.laws) > 1:
            trials = (self.settled(each, _TURNS // 2) for each in self._mergers(division))
            if not (better := next((each for each in trials if each.cost < division.cost), None)):
                break
            division = better
        return division

    def _mergers(self, division: Division) -> list[Indices]:
        """The likeliest few: two stages under the laws of both, or one's rows given to the others."""
        labels, surprise, options = division.labels, division.surprise, []
        own = surprise[labels, self._rows]
        for first, second in combinations(range(len(surprise)), 2):
            rows = np.flatnonzero((labels == first) | (labels == second))
            lost = min((surprise[k, rows] - own[rows]).sum() for k in (first, second))
            options.append((lost, first, second, rows))
        found, laws = [], dict(enumerate(division.laws))
        for _, first, second, rows in sorted(options, key=lambda each: each[0])[: len(surprise)]:
            both = self._emissions.fitted(rows, self._settled)
            merged = np.where(labels == second, first, labels)
            lost = (self._emissions.surprise(both) - own)[rows].sum()
            size = cost_of([both, *(laws[k] for k in laws.keys() - {first, second})])
            found.append((lost + size + self._structure(merged), merged))
        for stage in laws:
            others = np.where(np.arange(len(surprise))[:, None] == stage, np.inf, surprise)
            rest = np.where(labels == stage, others.argmin(axis=0), labels)
            lost = (surprise[rest, self._rows] - own).sum()
            size = cost_of(laws[k] for k in laws.keys() - {stage})
            found.append((lost + size + self._structure(np.where(labels == stage, rest[0], labels)), rest))
        return [labels for _, labels in sorted(found, key=lambda each: each[0])[:_MOST_TRIED]]

    def _starts(self) -> Iterator[Indices]:
        """Rows with like commands, and equal parts of each episode."""
        count = int(np.clip(len(self._rows) // 30, 1, _MOST_STAGES))
        yield _clusters(self._emissions.sent, count)
        yield _parts(np.cumsum(self._emissions.opening), count)

    def _splits(self, division: Division) -> Iterator[Indices]:
        """The stages with the worst laws: into the halves of their runs, by their errors, and at a shift."""
        labels, emissions = division.labels, self._emissions
        excess = np.bincount(labels, (own := division.surprise[labels, self._rows]) - np.median(own))
        runs = labels + 1j * np.cumsum(emissions.opening)
        halves, shifted = _parts(runs, 2), _after_shifts(emissions.sent / emissions.noise, runs_of(runs))
        for stage in np.argsort(-excess)[: 2 * _MOST_TRIED]:
            errors = (emissions.sent - division.laws[stage].given) / emissions.noise * (labels == stage)
            for side in (halves, _clusters(errors, 2), shifted):
                yield np.where((labels == stage) & (side == 1), len(excess), labels)


def _parts(values: np.ndarray, count: int) -> Indices:
    """Each run of a value, in so many equal parts."""
    runs = runs_of(values)
    start, length = (np.repeat(each, runs.lengths) for each in (runs.start, runs.lengths))
    return np.asarray((np.arange(len(values)) - start) * count // length)


def _after_shifts(values: Floats, runs: Runs) -> Indices:
    """1 for the columns of each run that come after the plainest shift in their level, and 0 for the rest."""
    later = np.zeros(values.shape[1], np.intp)
    for start, stop in runs[runs.lengths > 1]:
        own, before = values[:, start:stop], np.arange(1, stop - start)
        sums = np.cumsum(own - own.mean(axis=1, keepdims=True), axis=1)[:, :-1]
        later[start + 1 + ((sums**2).sum(axis=0) / (before * before[::-1])).argmax() : stop] = 1
    return later


def _clusters(values: Floats, count: int) -> Indices:
    """By halving the most scattered group of columns along its main axis, again and again."""
    smooth = (values + np.roll(values, 1, axis=1) + np.roll(values, -1, axis=1)) / 3
    labels = np.zeros(values.shape[1], np.intp)
    for new in range(1, count):
        groups = [
            smooth[:, labels == k] - smooth[:, labels == k].mean(axis=1, keepdims=True) for k in range(new)
        ]
        widest = int(np.argmax([np.nansum(each**2) for each in groups]))
        along = np.linalg.eigh(groups[widest] @ groups[widest].T)[1][:, -1] @ groups[widest]
        labels[np.flatnonzero(labels == widest)[along > 0]] = new
    return labels
