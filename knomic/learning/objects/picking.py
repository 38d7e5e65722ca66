"""The picks that explain which object the expert attends to: by what, and when, each is made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.attention import LAG, Attention
from knomic.learning.objects.covering import MOST_PICKS, Pool
from knomic.learning.objects.following import choosing_rows, follow
from knomic.learning.objects.ranking import Choices, Ranker, Ranking
from knomic.learning.objects.scene import Scene, fields_of, of_objects
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spans
from knomic.learning.terms.frame import latest
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of, any_of, conjuncts, disjuncts
from knomic.program.objects import ID, Field, Least, Most, Pick
from knomic.program.terms import FALSE, TRUE, Compare, Const, Ends, Starts, Term, parts_of

_CELLS = 1500  # objects in one search
_FEWEST, _MOST_TIMES = 24, 3
_PLAIN = 12.0  # a dearer pick may be standing in for a simpler one
_REMOTE = 4.0  # a way of choosing that is dearer by so much is no rival
_MISSED = 0.1  # the share of its choices in which a sloppy expert may go wrong
_STEADY = 0.93  # the share of rows on which a held object must be the one that is attended to
_DONE = 0.7  # the share of the chosen objects on which a flag must turn
_FRESH_WORTH = 2.5  # how many choices a stretch of attention to one object is worth, if all its rows are one


@dataclass(frozen=True, eq=False)
class Picked:
    """A pick, with the attention that it explains."""

    pick: Pick
    cost: float
    attention: Attention
    missed: int  # of the choices
    vocabulary: Vocabulary
    awaited: Sequence[Pick]
    rivals: tuple[Ranking, ...] = ()  # that explain it nearly as well, each with how much dearer it is

    @property
    def total(self) -> float:
        return self.cost + priors.SLIP * self.missed

    @cached_property
    def shown(self) -> Indices:
        """On each row where it chooses, the object that the expert is then seen to work on, or -1."""
        attention, scene = self.attention, self.attention.scene
        if self.pick.keep != FALSE:
            coming = of_objects(attention.who, scene.first_of(attention.marked))
            coming = np.roll(coming, -LAG * bool(scene.timeline.drift))
            chosen = attention.who == coming[scene.owner]
        else:
            chosen = _held(attention, choosing_rows(scene.timeline, self.pick.when))[0]
        return np.where(scene.count_of(chosen) == 1, scene.first_of(chosen), -1)


class Picker:
    """Tries one pick for all the operators, and then one for each group of them."""

    def __init__(self, attention: Attention, vocabulary: Vocabulary, awaited: Sequence[Pick] = ()) -> None:
        """The tests and keys of `awaited` picks are known to matter."""
        self._attention, self._vocabulary, self._awaited = attention, vocabulary, awaited
        self._scene, self._timeline = attention.scene, attention.scene.timeline
        self._lag = LAG * bool(self._timeline.drift)
        self._pool = Pool(attention)
        self._tried: set[bytes] = set()

    def picks(self) -> list[Picked]:
        attended = self._attention.attended
        self._search(attended)
        for groups in (self._by_onset, self._by_leaf, self._by_rest):
            cover = self._pool.cover()
            plain = groups == self._by_rest or all(self._pool.costs[each] < _PLAIN for each in cover)
            if plain and self._pool.loss_of(cover, attended) < 2 * self._pool.miss * (1 + self._lag):
                break
            for rows in groups():
                self._search(rows & attended)
        cover = self._pool.cover()
        by_chance = self._pool.total(cover) > self._attention.novelty and not self._attention.is_certain
        found = () if by_chance else (self._picked(pick, cover) for pick in cover)
        return [each for each in found if each.attention.attended.any()]  # later picks may take all its rows

    def explains(self, picks: Sequence[Picked]) -> bool:
        allowed = _MISSED * len(self._attention.onsets) * bool(self._lag)
        plain = len(picks) == 1 and picks[0].cost < _PLAIN
        return plain and sum(each.missed for each in picks) <= allowed

    def _by_onset(self) -> Iterator[Mask]:
        """The rows of each object, by the operator in which attention turned to it."""
        timeline, turned = self._timeline, np.zeros(len(self._timeline.leaf), bool)
        turned[self._attention.onsets] = True
        origin = timeline.leaf[latest(turned)]
        yield from (origin == leaf for leaf in sorted(self._attention.leaves))
        yield from (timeline.under(node)[timeline.leaf] for node in timeline.children(()))

    def _by_leaf(self) -> Iterator[Mask]:
        return (self._timeline.leaf == leaf for leaf in sorted(self._attention.leaves))

    def _by_rest(self) -> Iterator[Mask]:
        """Within one operator, by the value of each other command, and then what is still unexplained."""
        for name, series in self._timeline.commands.items():
            values = np.unique(series.data[self._attention.attended])
            if name not in self._attention.actions and 1 < len(values) <= MOST_PICKS:
                yield from (series.data == value for value in values)
        yield self._pool.unexplained(self._pool.cover())

    def _search(self, rows: Mask) -> None:
        if not rows.any() or rows.tobytes() in self._tried:
            return
        self._tried.add(rows.tobytes())
        attention = self._attention.on(rows)
        by = attention.identity or ID
        times = self._times(attention) if attention.identity else []
        for when, cost in times:
            chosen = _held(attention, choosing_rows(self._timeline, when))[0]
            choosing = np.flatnonzero(self._scene.count_of(chosen))
            for ranking in self._rankings(choosing, np.ones(len(choosing)), chosen):
                self._pool.offer(ranking, cost + priors.NO_ID * (by != ID), when=when, by=by)
                self._pool.offer(ranking, priors.AFRESH)
        if times and self._pool.loss_of(self._pool.cover(), rows) < self._pool.miss:
            return
        stretches = attention.stretches
        every, stretch = spans(stretches.start, stretches.stop)
        every, stretch = (
            every[rows[every] & attention.attended[every]],
            stretch[rows[every] & attention.attended[every]],
        )
        weights = np.minimum(
            _FRESH_WORTH * (1 if attention.identity else 3) / np.bincount(stretch)[stretch], 1
        )
        for ranking in self._rankings(every, weights, attention.marked):
            self._pool.offer(ranking, priors.AFRESH)
        if attention.identity and self._pool.loss_of(self._pool.cover(), rows) >= self._pool.miss:
            onsets = attention.onsets
            for ranking in self._rankings(onsets, np.ones(len(onsets)), attention.marked)[:_MOST_TIMES]:
                where = ranking.pick.where
                for keep in dict.fromkeys(
                    [where, TRUE, *conjuncts(where), *self._margins(attention, ranking.pick)]
                ):
                    for when, cost in ((FALSE, 0.0), *((e, priors.KEY) for e in self._entrances(attention))):
                        self._pool.offer(
                            ranking,
                            priors.KEPT + cost + priors.WEIGHT * _has_tally(keep),
                            when=when,
                            keep=keep,
                            by=by,
                        )
                self._pool.offer(ranking, priors.AFRESH)

    def _margins(self, attention: Attention, pick: Pick) -> Iterator[Term]:
        """Tests that keep an object until another is better by so much, or by so many times."""
        scene, who = self._scene, attention.who
        stamps = scene.owner * len(who) + who
        followed = np.isin(stamps - len(who), stamps[attention.marked]) & scene.truth((pick.where,))
        followed &= attention.attended[scene.owner] & ~self._timeline.opening[scene.owner]
        for end, term in pick.keys[:1]:
            best, sign = (
                (Least if end == "least" else Most)(pick.objects, term, pick.where),
                -1 if end == "least" else 1,
            )
            for gauge in (Gauge(term, best), Gauge(term, best, ratio=True)):
                values = sign * scene.values(gauge.term).round(9)
                kept, dropped = (
                    values[followed & each & (values == values)]
                    for each in (attention.marked, ~attention.marked)
                )
                if len(kept) and len(dropped) and dropped.max() < kept.min() < kept.max():
                    yield all_of(pick.where, gauge.reaches(sign, sign * roundest(dropped.max(), kept.min())))

    def _entrances(self, attention: Attention) -> list[Term]:
        """That any of the operators starts in which attention turns, and that each one above those does."""
        timeline = self._timeline
        counts = Counter(timeline.leaves[leaf] for leaf in timeline.leaf[attention.onsets].tolist())
        usual = [leaf for leaf in timeline.leaves if counts[leaf] > 0.1 * counts.total() * bool(self._lag)]
        levels = (
            any_of(*(Starts(leaf[:depth]) for leaf in usual))
            for depth in range(1, 1 + max(map(len, usual), default=0))
        )
        return list(dict.fromkeys(levels))

    def _times(self, attention: Attention) -> list[tuple[Term, float]]:
        """When the expert may have chosen, so as to stay with one object until the next such time."""
        timeline, nodes = self._timeline, [node for node in self._timeline.runs if node]
        events = [*self._entrances(attention), *map(Starts, nodes), *map(Ends, nodes)]
        attended, found = np.flatnonzero(attention.attended), {}
        for when in dict.fromkeys(events):
            if (choosing := choosing_rows(timeline, when)).all():
                continue  # as in episodes of one row, which show no staying
            times = latest(choosing | timeline.opening[:-1])[attended]
            fresh = times.tobytes() not in found and choosing[times].mean() > _STEADY
            if fresh and _held(attention, choosing)[1] > (_STEADY if self._lag else 0.99):
                leads = latest(choosing)[attention.onsets] - attention.onsets
                found[times.tobytes()] = when, float(leads.mean())
        ranked = sorted(found.values(), key=lambda each: abs(each[1]))[:_MOST_TIMES]
        return [
            (when, 0.1 * place + priors.KEY * (len(disjuncts(when)) - 1))
            for place, (when, _) in enumerate(ranked)
        ]

    def _rankings(self, rows: Indices, weights: Floats, chosen: Mask) -> list[Ranking]:
        """Of choices on these rows, where a late expert went by one of the rows before."""
        scene, timeline, who = self._scene, self._timeline, self._attention.who
        if not len(rows):
            return []
        if (contested := scene.lists.counts[rows] > 1).any():
            rows, weights = rows[contested], weights[contested]
        lags = np.arange(self._lag + 1 if self._attention.identity else 1)
        most = max(_CELLS // (self._vocabulary.widest * len(lags)), _FEWEST)
        kept = np.unique(np.searchsorted(np.cumsum(weights), np.linspace(0, weights.sum() - 1e-9, most)))
        kept = kept if len(rows) > most else np.arange(len(rows))
        rows, weights = rows[kept], np.minimum(np.add.reduceat(weights, np.r_[0, kept[1:]]), 1)
        seen = np.maximum(rows - lags[:, None], timeline.episodes.start[timeline.episode[rows]]).ravel()
        sample = Scene(timeline, scene.objects, seen)
        stamps = (
            np.tile(rows, len(lags))[sample.owner] * len(who)
            + who[scene.lists.offsets[seen][sample.owner] + sample.place]
        )
        marked = np.isin(stamps, (scene.owner * len(who) + who)[chosen])
        return Ranker(
            Choices(sample, marked, weights, self._pool.miss), self._vocabulary, self._awaited
        ).rankings()

    def _picked(self, pick: Pick, cover: list[Pick]) -> Picked:
        total, place = self._pool.total(cover), cover.index(pick)
        others = (
            Ranking(each, self._pool.total([*cover[:place], each, *cover[place + 1 :]]) - total)
            for each in self._pool.costs
            if each != pick
        )
        rivals = sorted((each for each in others if each.cost < _REMOTE), key=lambda each: each.cost)
        rows = self._pool.owners(cover)[place]
        missed = self._pool.missed(pick, rows)
        whole = self._vocabulary.completed(self._with_undone(pick, rows), self._scene, rows)
        return Picked(
            whole,
            self._pool.costs[pick],
            self._attention.on(rows),
            missed,
            self._vocabulary,
            self._awaited,
            tuple(rivals),
        )

    def _with_undone(self, pick: Pick, rows: Mask) -> Pick:
        """Less any test that was only standing in for not being done yet."""
        if (whole := _undone(pick, self._scene)) == pick:
            return pick
        awaited = {test for each in self._awaited for test in conjuncts(each.where)}

        def shown(option: Pick, waiting: bool) -> Indices:
            """Its objects and, for a test that is waited for, whether there is any to choose meanwhile."""
            offered = self._scene.best(option)[~self._attention.attended & waiting] >= 0
            return np.append(follow(self._scene, option).after[rows], offered)

        for test in conjuncts(pick.where):
            looser = replace(whole, where=all_of(*(each for each in conjuncts(whole.where) if each != test)))
            if np.array_equal(shown(looser, test in awaited), shown(whole, test in awaited)):
                whole = looser
        return whole


def _undone(pick: Pick, scene: Scene) -> Pick:
    """A flag or a status that the work on an object changes marks it as done, and not to be chosen again."""
    if pick.when == FALSE:
        return pick
    choosing, (objects, former) = choosing_rows(scene.timeline, pick.when), follow(scene, pick)
    rows = np.flatnonzero(objects >= 0)
    firsts = np.flatnonzero(choosing[rows])
    lasts = rows[np.r_[firsts[1:], len(rows)][: len(firsts)] - 1]
    left = np.append(former, -1)[lasts + 1]  # it may be seen to be done only as the next is chosen
    spells = objects[rows[firsts]], np.where(left < 0, objects[lasts], left)
    for name, series in scene.lists.fields.items():
        if not series.column.numeric and name not in fields_of(pick) and len(firsts):
            before, after = (series.data[each] for each in spells)
            if (before == before[0]).all() and np.mean(after != before[0]) > _DONE:
                test = Compare(Field(name), "=", Const(series.decode(before[0])))
                pick = replace(pick, where=all_of(pick.where, test))
    return pick


def _has_tally(test: Term) -> bool:
    return any(hasattr(each, "objects") for each in parts_of(test))


def _held(attention: Attention, choosing: Mask) -> tuple[Mask, float]:
    """On each row that is `choosing`, the objects most attended to until the next. And how steadily."""
    scene, who = attention.scene, attention.who
    began = latest(choosing | scene.timeline.opening[:-1])
    stamps, counts = np.unique((began[scene.owner] * len(who) + who)[attention.marked], return_counts=True)
    most = np.zeros(len(choosing), np.intp)
    np.maximum.at(most, stamps // len(who), counts)
    chosen = np.isin(scene.owner * len(who) + who, stamps[counts == most[stamps // len(who)]])
    chosen &= choosing[scene.owner]
    return chosen, float(most[scene.count_of(chosen) > 0].sum() / max(attention.attended.sum(), 1))
