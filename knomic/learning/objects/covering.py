"""Of the picks that have been proposed, the cheapest set that explains which object is attended to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.attention import LAG, Attention
from knomic.learning.objects.following import follow
from knomic.learning.objects.ranking import Ranking
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spans
from knomic.program.logic import conjuncts
from knomic.program.objects import Pick
from knomic.traces.runs import runs_where

MOST_PICKS = 4


class Pool:
    """`costs` has each pick that was offered, and `miss` is what an unexplained choice costs."""

    def __init__(self, attention: Attention) -> None:
        self._attention, self._timeline = attention, attention.scene.timeline
        self._lag = LAG * bool(self._timeline.drift)
        self.miss = priors.SLIP if self._lag else priors.MISS
        self.costs: dict[Pick, float] = {}
        self._wrong: dict[Pick, Mask] = {}
        self._losses: dict[Pick, Floats] = {}

    def offer(self, ranking: Ranking, cost: float, **holding: object) -> None:
        pick = replace(ranking.pick, **holding)  # type: ignore[arg-type]
        cost += ranking.cost + ranking.luck
        self.costs[pick] = min(cost, self.costs.get(pick, np.inf))
        if pick not in self._wrong:
            self._wrong[pick] = self._mistakes(pick)
            self._losses[pick] = self._loss(self._wrong[pick])

    def _mistakes(self, pick: Pick) -> Mask:
        """The rows on which it has another object than the expert, for longer than lateness explains."""
        attention, timeline = self._attention, self._timeline
        wrong: Mask = (
            attention.attended & ~np.append(attention.marked, False)[follow(attention.scene, pick).after]
        )
        runs = runs_where(wrong, timeline.episodes)
        brief = runs[runs.lengths <= self._lag]
        wrong[spans(brief.start, brief.stop)[0]] = False
        return wrong

    def missed(self, pick: Pick, rows: Mask) -> int:
        """The number of choices on these rows that it gets wrong."""
        return len(np.unique(self._spells(np.flatnonzero(self._wrong[pick] & rows))))

    def loss_of(self, cover: Sequence[Pick], rows: Mask) -> float:
        """What it leaves unexplained on these rows."""
        return float(self._loss(self.unexplained(cover) & rows).sum())

    def _loss(self, wrong: Mask) -> Floats:
        """For each leaf. A wrong object costs a miss, shared among the operators that stay with it."""
        timeline, spell = self._timeline, self._spells(rows := np.flatnonzero(wrong))
        return np.bincount(
            timeline.leaf[rows], self.miss / np.bincount(spell)[spell] + 0.02, len(timeline.leaves)
        ).astype(float)

    def _spells(self, rows: Indices) -> Indices:
        """Numbers the rows by the choice that they go back to."""
        if self._attention.identity:
            return np.searchsorted(self._attention.onsets, rows, "right")
        return np.cumsum(np.diff(rows, prepend=-2) > 1)

    def owners(self, cover: Sequence[Pick]) -> list[Mask]:
        """The rows of each pick: the operators where it does best, and elsewhere what only it explains."""
        leaf, attended = self._timeline.leaf, self._attention.attended
        losses = np.array([self._losses[each] for each in cover])
        owner = losses.argmin(axis=0)[leaf]
        poor = (losses.min(axis=0) > np.maximum(0.2 * self._loss(attended), 2 * self.miss))[leaf]
        for index, pick in enumerate(cover):
            wrong = np.array([self._wrong[each] for each in cover])[owner, np.arange(len(leaf))]
            owner[poor & wrong & ~self._wrong[pick]] = index
        return [attended & (owner == index) for index in range(len(cover))]

    def unexplained(self, cover: Sequence[Pick]) -> Mask:
        wrong = self._attention.attended.copy()
        for pick, rows in zip(cover, self.owners(cover) if cover else (), strict=True):
            wrong[rows] = self._wrong[pick][rows]
        return wrong

    def total(self, cover: Sequence[Pick]) -> float:
        """Where several picks share an operator, it takes something to say which one applies."""
        costs = sum(self.costs[each] + priors.PICK for each in cover)
        if len(cover) > 1:
            parts = [part for each in cover for part in (*each.keys, *conjuncts(each.where))]
            later = sum(sorted(max(self.costs[each], 0) for each in cover)[:-1])
            costs -= min(priors.SHARED * (len(parts) - len(set(parts))), later / 2)
            owner, starts = np.argmax(self.owners(cover), axis=0), self._attention.stretches.start
            counts = np.zeros((len(self._timeline.leaves), len(cover)))
            np.add.at(counts, (self._timeline.leaf[starts], owner[starts]), 1)
            costs -= float(np.nansum(counts * np.log(counts / counts.sum(axis=1, keepdims=True))))
        return costs + float(self._loss(self.unexplained(cover)).sum())

    def cover(self) -> list[Pick]:
        """The cheapest set of picks, greedily, with each then replaced by any that is better."""
        cover: list[Pick] = []
        while self.costs and len(cover) < MOST_PICKS:
            larger = self._extended(cover)
            for _ in cover:
                larger = min([*larger[1:], larger[0]], self._extended(larger[1:]), key=self.total)
            if self.total(larger) >= self.total(cover):
                break
            cover = larger
        return cover

    def _extended(self, cover: list[Pick]) -> list[Pick]:
        """With one more, of those that would do best if each operator, or each row, could have its own."""
        by_leaf = np.min([self._loss(self._attention.attended), *(self._losses[e] for e in cover)], axis=0)
        wrong = np.all([self._attention.attended, *(self._wrong[each] for each in cover)], axis=0)
        hopes = (
            lambda pick: self.costs[pick] + np.minimum(by_leaf, self._losses[pick]).sum(),
            lambda pick: self.costs[pick] + self._loss(wrong & self._wrong[pick]).sum(),
        )
        hopeful = dict.fromkeys(pick for hope in hopes for pick in sorted(self.costs, key=hope)[:MOST_PICKS])
        return min(([*cover, each] for each in hopeful), key=self.total)
