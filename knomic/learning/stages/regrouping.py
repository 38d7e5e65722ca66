"""From pieces to stages: merging and splitting them for as long as that makes the whole cheaper."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Indices, Timeline, spans
from knomic.learning.stages.hidden import DEAR, hidden_switches, marked, passages, within
from knomic.learning.stages.modes import LASTING, Mode
from knomic.learning.stages.pricing import Prices, edges_of, timeline_of
from knomic.traces.runs import episodes_of, runs_of

_MOST_EFFORT, _SLIGHT_EFFORT, _GLANCE = 2000, 400, 200
_MOST_STAGES = 40
_MOST_OWN = 6  # kinds of change that an action's own rules are taken to need
_ALONE = 0.4  # the share of its changes that come with no other action's, in one that may be a loop
_RARE = 0.25  # of the episodes
_LONG = 4 * LASTING  # rows
_GAIN = 1.0  # nats


def is_orderly(labels: Indices) -> bool:
    """Whether the stages are few enough, and last long enough, to be worth a thought."""
    return len(np.unique(labels)) <= _MOST_STAGES and len(labels) >= LASTING * len(runs_of(labels))


def first_grouping(prices: Prices) -> Indices:
    """A stage's number for each row, from the modes of the actions that show stages."""
    return _without_accidents(prices, _without_loops(prices))


def regrouped(prices: Prices, labels: Indices) -> tuple[Indices, float]:
    """Better labels, and their cost.

    A few demonstrations may share few modes. If they leave doubts, it briefly starts again from two stages.
    """
    found = [_improved(prices, labels, _MOST_EFFORT)]
    if prices.effort < _SLIGHT_EFFORT and found[0][1] < np.inf and _is_doubtful(prices, found[0][0]):
        whole = timeline_of(prices.trace, np.zeros_like(labels))
        found += (_improved(prices, each, _SLIGHT_EFFORT) for each in _halves(prices, whole, whole.leaves[0]))
    return min(found, key=lambda each: each[1])


def with_hidden_switches(prices: Prices, labels: Indices) -> Indices:
    """A long stage with a dear ending is cut in two, if a brief search finds that this pays."""
    timeline, most = timeline_of(prices.trace, labels), prices.effort + _GLANCE
    for node in timeline.leaves if is_orderly(labels) else ():
        runs = timeline.runs[node]
        if (
            prices.effort < most
            and runs.lengths.mean() >= _LONG
            and prices.ending(timeline, node).cost >= DEAR
        ):
            labels = _cut_anew(prices, labels, int(runs.start[0]), most)
    return labels


def _cut_anew(prices: Prices, labels: Indices, row: int, most_effort: float) -> Indices:
    """The stage on this row first takes in those that act like it, since their bounds may be misplaced."""
    whole, cost = timeline_of(prices.trace, labels), prices.total(labels)
    while better := _first_better(prices, _merged_alike(prices, whole, whole.leaf[row]), cost, most_effort):
        whole, cost = timeline_of(prices.trace, better[0]), better[1]
    halves = _halves(prices, whole, whole.leaves[whole.leaf[row]])
    return cut[0] if (cut := _first_better(prices, iter([halves]), cost, most_effort)) else labels


def _is_doubtful(prices: Prices, labels: Indices) -> bool:
    """Whether a kind of switch is seen only once, or a switch has no cause."""
    timeline = timeline_of(prices.trace, labels)
    return 1 in edges_of(timeline).values() or any(prices.ending(timeline, e).missed for e in timeline.leaves)


def _improved(prices: Prices, labels: Indices, most_effort: float) -> tuple[Indices, float]:
    cost = prices.total(labels) if is_orderly(labels) else np.inf
    moves = (_merged_alike, _split, _merged_neighbours, _shifted, _cut)
    settled = 0 if cost < np.inf else len(moves)
    while settled < len(moves):
        for move in moves:
            settled += 1
            while better := _first_better(
                prices, move(prices, timeline_of(prices.trace, labels)), cost, most_effort
            ):
                (labels, cost), settled = better, 1
            if settled == len(moves):
                break
    return labels, cost


def _first_better(
    prices: Prices, options: Iterator[list[Indices]], cost: float, most_effort: float
) -> tuple[Indices, float] | None:
    """The best of the first group of options that has any gain."""
    while prices.effort < most_effort and (group := next(options, None)) is not None:
        best = None
        for labels in group:
            if prices.effort < most_effort and (price := prices.total(labels, cost - _GAIN)) < np.inf:
                best = labels, (cost := price)
        if best:
            return best
    return None


def _without_loops(prices: Prices) -> Indices:
    """An action that goes its own way multiplies the kinds of switch, and is better left out."""
    pieces, ignored = prices.pieces, {*prices.pieces.chattering}

    def kinds(labels: Indices) -> int:
        return len(edges_of(timeline_of(prices.trace, labels)))

    labels, cost = pieces.calm, np.inf
    alone = pieces.cuts & (pieces.cuts.sum(axis=0) == 1)
    tried = ignored | set(np.flatnonzero(alone.sum(axis=1) <= _ALONE * pieces.cuts.sum(axis=1)).tolist())
    while options := {k: pieces.labels({*ignored, k}) for k in range(len(pieces.tracks)) if k not in tried}:
        now = kinds(labels)
        savings = {
            k: now - kinds(each) - min(kinds(pieces.tracks[k].modes[0]), _MOST_OWN)
            for k, each in options.items()
        }
        tried.add(action := max(savings, key=savings.__getitem__))
        if savings[action] <= 1:
            break
        if is_orderly(labels):
            cost = prices.total(labels)
        price = prices.total(options[action], cost) if is_orderly(options[action]) else np.inf
        if price < cost or cost == np.inf:
            labels, ignored = options[action], {*ignored, action}
    return labels


def _without_accidents(prices: Prices, labels: Indices) -> Indices:
    """A stage that few episodes have is part of the one before, unless it plainly acts otherwise."""
    episodes = episodes_of(prices.trace)
    runs = runs_of(labels, episodes)
    own, episode = labels[runs.start], np.searchsorted(episodes.stop, runs.start, "right")
    if labels.max() > _MOST_STAGES * _MOST_OWN:
        return labels
    modes = [prices.pieces.modes_in(labels == k) for k in range(labels.max() + 1)]
    rare = np.bincount(np.unique(np.c_[own, episode], axis=0)[:, 0]) <= _RARE * len(episodes)
    for run in np.flatnonzero(rare[own] & (np.diff(episode, prepend=-1) == 0)):
        if not _differences(modes[own[run - 1]], modes[own[run]]):
            own[run] = own[run - 1]
    return np.repeat(own, runs.lengths)


def _differences(first: list[set[Mode]], second: list[set[Mode]]) -> int:
    """The actions in which two stages plainly differ."""
    return sum(
        bool(ours and theirs and not ours & theirs) for ours, theirs in zip(first, second, strict=True)
    )


def _merged(timeline: Timeline, first: int, second: int) -> Indices:
    return np.where(timeline.leaf == second, first, timeline.leaf)


def _merged_alike(prices: Prices, timeline: Timeline, only: int | None = None) -> Iterator[list[Indices]]:
    """Stages with a common neighbour, in which no action is plainly different."""
    edges, pieces = edges_of(timeline), prices.pieces
    count = len(timeline.leaves)
    before = [{a for a, b in edges if b == k} for k in range(count)]
    after = [{b for a, b in edges if a == k} for k in range(count)]
    for k in set(timeline.leaf[timeline.episodes.start].tolist()):
        before[k].add(-1)
    for k in set(timeline.leaf[timeline.episodes.stop - 1].tolist()):
        after[k].add(-1)
    modes = [pieces.modes_in(timeline.leaf == k) for k in range(count)]
    for a, b in combinations(range(count), 2):
        near = bool(before[a] & before[b]) + bool(after[a] & after[b])
        if only in (None, a, b) and near > _differences(modes[a], modes[b]):
            yield [_merged(timeline, a, b)]


def _merged_neighbours(prices: Prices, timeline: Timeline) -> Iterator[list[Indices]]:
    """Stages that take turns, or where one only sometimes follows, or follows for no known reason.

    A hidden switch may give that reason, and could not be found after the merger.
    """
    edges = edges_of(timeline)
    runs = [len(timeline.runs[each]) for each in timeline.leaves]
    shares = {(a, b): count / min(runs[a], runs[b]) for (a, b), count in edges.items()}
    for a, b in sorted((each for each in edges if shares[each] >= 0.5), key=lambda each: -shares[each]):
        always = edges[a, b] >= max(runs[a], runs[b], len(timeline.episodes))
        endings = {node: prices.ending(timeline, node) for node in (timeline.leaves[a], timeline.leaves[b])}
        if any(each.missed for each in endings.values()) or (b, a) in edges or not always:
            unknown = [node for node, each in endings.items() if each.unknown]
            yield [_merged(timeline, a, b), *(e for node in unknown for e in _halves(prices, timeline, node))]


def _split(prices: Prices, timeline: Timeline) -> Iterator[list[Indices]]:
    """The runs of a stage that come from one place, or lead to one."""
    leaf = timeline.leaf
    for node in timeline.leaves:
        runs = timeline.runs[node]
        origins = np.where(timeline.switch[runs.start], leaf[runs.start - 1], -1)
        ways = np.where(timeline.switch[runs.stop], leaf[runs.stop % len(leaf)], -1)
        account = prices.ending(timeline, node)
        if len(set(ways.tolist())) == 1 and account.cost < DEAR:
            continue
        parts = [places == each for places in (origins, ways) for each in np.unique(places)]
        distinct = {(each ^ each[0]).tobytes(): each for each in parts if 1 < each.sum() < len(runs) - 1}
        yield [_apart(timeline, runs.start[each], runs.stop[each]) for each in distinct.values()]


def _cut(prices: Prices, timeline: Timeline) -> Iterator[list[Indices]]:
    """A stage whose ending has no plain cause may be two that act alike."""
    return (_halves(prices, timeline, node) for node in timeline.leaves)


def _halves(prices: Prices, timeline: Timeline, node: OperatorPath) -> list[Indices]:
    runs = timeline.runs[node]
    guesses = hidden_switches(prices, timeline, runs, prices.ending(timeline, node).cost)
    return [_apart(timeline, rows, runs.stop) for rows in guesses]


def _shifted(prices: Prices, timeline: Timeline) -> Iterator[list[Indices]]:
    """A few switches with no cause may belong at the next change of command, or at the last."""
    firsts, lasts = marked(prices.pieces.any_cut, timeline.segments)
    for source, target in edges_of(timeline):
        if not prices.ending(timeline, node := timeline.leaves[source]).missed:
            continue
        later, both = passages(timeline, source, target)
        for rows in (firsts[later], lasts[later - 1]):
            if 0 < (few := within(rows, both)).mean() <= 0.5:
                moved = timeline.moved(timeline.segments.start[later[few]], rows[few])
                yield [moved.leaf, *_halves(prices, moved, node)]


def _apart(timeline: Timeline, starts: Indices, stops: Indices) -> Indices:
    """With a new stage on these spans."""
    labels = timeline.leaf.copy()
    labels[spans(starts, stops)[0]] = len(timeline.leaves)
    return labels
