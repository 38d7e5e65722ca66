"""What a condition on objects might explain: the rows on which the expert does one thing, against others."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knomic.learning.objects.attention import LAG
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spread
from knomic.learning.terms.frame import latest
from knomic.traces.runs import runs_of

_FEW_VALUES = 8
_LEAST_COST, _MOST_COST = 1.5, 7.0  # of a threshold, before it is known whether that is round
_SLIPS, _MOSTLY = 0.05, 0.7
_TINY = 1e-12


class Cut(NamedTuple):
    """Those values of row `number` that reach `high` are parted from those up to `low`."""

    total: float
    loss: float
    number: int
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Contrast:
    """Contrasts with one `question` need explain each positive row but once.

    A `mixed` one has several causes. With `switching`, its rows are seen as before any switch on them.
    """

    rows: Indices
    positive: Mask
    weights: Floats
    question: Hashable
    switching: bool = True
    mixed: bool = False
    parts: "tuple[Contrast, ...]" = ()  # the same for each of its operators, if it has several

    @classmethod
    def between(cls, positives: Indices, negatives: Indices, question: str) -> "Contrast":
        rows = np.r_[positives, negatives].astype(np.intp)
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], order < len(positives), np.ones(len(rows)), question)

    def __getitem__(self, which: Mask | Indices) -> "Contrast":
        return replace(
            self, rows=self.rows[which], positive=self.positive[which], weights=self.weights[which]
        )

    def sample(self, most: int, including: Sequence[int] = ()) -> "Contrast":
        """The rows beside each change and those it is `including`, and a spread that stands for the rest."""
        if len(self.rows) <= most:
            return self
        changes = spread(np.flatnonzero(np.diff(self.positive)), most // 4)
        edges = np.unique(np.r_[changes, changes + 1, including].astype(np.intp))
        rest, weights = np.setdiff1d(np.arange(len(self.rows)), edges), self.weights.copy()
        kept = spread(rest, most - len(edges))
        for side in (self.positive, ~self.positive):
            weights[kept[side[kept]]] *= side[rest].sum() / max(side[kept].sum(), 1)
        return replace(self, weights=weights)[np.union1d(edges, kept)]

    @cached_property
    def loss(self) -> float:
        """What it takes to say which rows are positive, with nothing to go by."""
        return float(_entropy(*self._totals))

    def losses(self, truth: Mask) -> Floats:
        """The same, given each of some conditions."""
        inside = truth.astype(np.float32) @ self._sides
        return self._parted(inside[..., 0], inside[..., 1])

    def cuts(self, values: Floats, costs: Floats, spans: Floats, count: int) -> list[Cut]:
        """The best thresholds, at most one for each row of `values`. An absent value reaches none."""
        values = np.where(values == values, -values, np.inf)
        order = np.argsort(values, axis=1)
        values = -np.take_along_axis(values, order, axis=1)
        gaps = values[:, :-1] - values[:, 1:]
        ordered = self.positive[order]  # the best threshold lies beside a change, so only those are tried
        turning = ordered[:, :-1] != ordered[:, 1:]
        tied = np.pad(gaps == 0, ((0, 0), (1, 1)))
        index, place = np.nonzero((gaps > 0) & (gaps < np.inf) & (turning | tied[:, :-2] | tied[:, 2:]))
        if not len(index):
            return []
        losses = self._parted(*(side[order].cumsum(axis=1)[index, place] for side in self._sides.T))
        totals = np.full(gaps.shape, np.inf)
        narrowness = np.log(spans[index] / gaps[index, place]).clip(_LEAST_COST, _MOST_COST)
        totals[index, place] = losses + narrowness + costs[index]
        places, least = totals.argmin(axis=1), totals.min(axis=1)
        found = []
        for k in np.argsort(least, kind="stable")[: min(count, np.isfinite(least).sum())].tolist():
            high, low = values[k, places[k] : places[k] + 2].tolist()
            found.append(
                Cut(float(least[k]), float(losses[(index == k) & (place == places[k])][0]), k, low, high)
            )
        return found

    @cached_property
    def _sides(self) -> Floats:
        return np.asarray(np.c_[self.weights * self.positive, self.weights * ~self.positive], np.float32)

    @cached_property
    def _totals(self) -> Floats:
        return np.asarray(self._sides.sum(axis=0))

    def _parted(self, positives: Floats, negatives: Floats) -> Floats:
        every = self._totals
        return _entropy(positives, negatives) + _entropy(every[0] - positives, every[1] - negatives)


def _entropy(first: Floats, second: Floats) -> Floats:
    first, second = np.maximum(first, _TINY), np.maximum(second, _TINY)
    both = first + second
    entropy: Floats = first * np.log(both / first) + second * np.log(both / second)
    return entropy


def switch_contrasts(timeline: Timeline) -> Iterator[Contrast]:
    """Why an operator is entered and not another, and why it is entered now and not sooner."""
    leaf, segments = timeline.leaf, timeline.segments
    switches = np.flatnonzero(timeline.switch)
    entries = np.r_[switches, timeline.episodes.start]
    source = np.r_[leaf[switches - 1], np.full(len(timeline.episodes), -1)]
    age = np.arange(len(leaf)) - np.repeat(segments.start, segments.lengths)
    left = np.repeat(segments.stop, segments.lengths) - np.arange(len(leaf))
    staying = (age > 0) & timeline.example & (left > LAG * bool(timeline.drift))
    for target in np.unique(leaf[entries]).tolist():
        arriving = leaf[entries] == target
        sources = np.unique(source[arriving]).tolist()
        leaving = [source == each for each in sources]
        places = (Contrast.between(entries[e & arriving], entries[e & ~arriving], "where") for e in leaving)
        yield from _with_whole(list(places))
        waits = (np.flatnonzero(staying & (leaf == each)) for each in sources)
        times = (
            Contrast.between(entries[e & arriving], rows, "when")
            for e, rows in zip(leaving, waits, strict=True)
        )
        yield from _with_whole(list(times))
    for origin in np.unique(leaf[switches - 1]).tolist():
        if len(np.unique(leaf[entries[source == origin]])) > 1:
            ending = Contrast.between(
                entries[source == origin], np.flatnonzero(staying & (leaf == origin)), "when"
            )
            yield replace(ending, mixed=True)


def detour_contrasts(timeline: Timeline) -> Iterator[Contrast]:
    """Where an operator interrupts others and hands back, one condition may hold for as long as it lasts."""
    leaf, switches = timeline.leaf, np.flatnonzero(timeline.switch)
    for target in np.unique(leaf[switches]).tolist():
        sources, exits = (
            leaf[switches[leaf[switches] == target] - 1],
            leaf[switches[leaf[switches - 1] == target]],
        )
        if len(exits) > 1 and np.isin(exits, sources).mean() > _MOSTLY:
            among = timeline.example & np.isin(leaf, [target, *sources])
            among, weights = _weighed(timeline, leaf.astype(float), among)
            yield Contrast(rows := np.flatnonzero(among), leaf[rows] == target, weights[rows], "while")


def action_contrasts(timeline: Timeline, laws: Mapping[str, Floats]) -> Iterator[Contrast]:
    """Why an action goes by one of its laws, or is not sent, in the operators where it has several."""
    for name, labels in laws.items():
        known = labels == labels
        filled = labels[latest(known | timeline.opening[:-1])]
        yield from label_contrasts(timeline, filled, timeline.example & known, timeline.commands[name].column)


def label_contrasts(
    timeline: Timeline, labels: Floats, among: Mask, question: Hashable = None
) -> Iterator[Contrast]:
    among, weights = _weighed(timeline, labels, among)
    varied = [
        leaf
        for leaf in range(len(timeline.leaves))
        if len(np.unique(labels[among & (timeline.leaf == leaf)])) > 1
    ]
    owns = [np.flatnonzero(among & (timeline.leaf == leaf)) for leaf in varied]
    values = [_common(labels[own]) for own in owns]
    for value in sorted({each for common in values for each in common}):
        parts = [Contrast(own, labels[own] == value, weights[own], question, switching=False) for own in owns]
        for each in _with_whole([each for each in parts if each.positive.any()]):
            if not timeline.drift or _SLIPS < np.average(each.positive, weights=each.weights) < 1 - _SLIPS:
                yield each


def _weighed(timeline: Timeline, labels: Floats, among: Mask) -> tuple[Mask, Floats]:
    """A long stretch of one label is worth little more than its ends."""
    late = LAG * bool(timeline.drift)
    rows, runs, changes = (
        np.arange(len(labels)),
        runs_of(labels + 1j * timeline.leaf, timeline.episodes),
        timeline.switch,
    )
    age, left = rows - np.repeat(runs.start, runs.lengths), np.repeat(runs.stop, runs.lengths) - rows
    blurred = (
        np.convolve(changes[:-1], np.ones(2 * late + 1), "same") > 0
        if late and len(rows) > 2 * late
        else False
    )
    among = among & ((left > late) | (age == 0)) & ~np.asarray(blurred)
    weights = np.where(np.repeat(runs.lengths, runs.lengths) > late, 1.0, 0.5) / (
        1 + np.minimum(age, left - 1) / 2
    )
    return among, weights


def _with_whole(parts: Sequence[Contrast]) -> Iterator[Contrast]:
    if len(parts) > 1:
        rows, positive, weights = (
            np.concatenate([getattr(e, name) for e in parts]) for name in ("rows", "positive", "weights")
        )
        yield replace(parts[0], rows=rows, positive=positive, weights=weights, parts=tuple(parts))[
            np.argsort(rows)
        ]
    yield from parts


def _common(labels: Floats) -> Sequence[float]:
    values, counts = np.unique(labels, return_counts=True)
    order = np.argsort(counts, kind="stable")
    if len(values) > _FEW_VALUES:
        order = order[counts[order] > 0.2 * len(labels)]
    common: list[float] = values[order[: max(len(values) - 1, 1)]].tolist()
    return common
