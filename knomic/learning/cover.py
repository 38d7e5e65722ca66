"""The cheapest set of candidate reasons that covers the switches."""

from collections.abc import Sequence

import numpy as np

from knomic.learning.delays import Delays
from knomic.learning.questions import Candidate
from knomic.learning.timeline import Floats, Indices, Timeline

_CHOICE = 5.0  # for each further place that one goal leads to, in nats: a test must choose among them
_DEAD_END = 14.0  # for a way of going on that has no reason at all
_SOURCE = 1.0  # for each operator that an interrupt is said to take over from
_PARENT_BONUS = 0.7  # a parent's ending that may be its own usually is


class Cover:
    """A pool of candidates, with a row of `scores` each and a column for each switch, and those chosen."""

    def __init__(self, timeline: Timeline, delays: Delays) -> None:
        self._timeline = timeline
        self.rows = np.flatnonzero(timeline.switch)
        self.pool: list[Candidate] = []
        self.chosen: list[int] = []
        places = {place: number for number, place in enumerate(timeline.runs)}
        self._ways = np.array([places[each] for each in timeline.destinations(self.rows)], np.intp)
        self._kinds = np.unique_inverse(
            timeline.leaf[self.rows - 1] * len(places) + self._ways
        ).inverse_indices
        self._places = len(places)
        self._scores: list[Floats] = []
        self._ranks: list[Floats] = []
        self._costs: list[float] = []
        self._choices: list[float] = []
        self._missed = 8.0 if delays.exact else 0.0  # an exact expert has a cause for everything

    def offer(self, candidate: Candidate) -> None:
        cause, source = candidate.cause, candidate.question.sources[0]
        watch, explained = cause.watch, cause.explained
        columns = np.searchsorted(self.rows, watch.runs.stop[explained])
        scores, ranks = np.zeros((2, len(self.rows)))
        scores[columns] = np.maximum(cause.rewards[explained], 0.01)
        # A switch goes to the reason that holds first, and then to the one that usually leads there.
        usual = np.bincount(self._ways[columns])[self._ways[columns]] / (len(columns) + 1)
        ranks[columns] = watch.slots - cause.first_slots[explained] + usual
        self._ranks.append(ranks)
        reach = -_PARENT_BONUS * (source not in self._timeline.leaves)
        if candidate.question.target:
            reach = _SOURCE * len(candidate.question.sources)
        self._scores.append(scores)
        self._costs.append(cause.cost + cause.penalty + reach)
        self._choices.append(0.5 if self._timeline.returns_to_source(source) else _CHOICE)
        self.pool.append(candidate)

    def owners(self, chosen: Sequence[int]) -> Indices:
        """For each switch, the position in `chosen` of its reason, or -1."""
        owners: Indices = (
            np.array([np.zeros(len(self.rows)), *(self._ranks[k] for k in chosen)]).argmax(axis=0) - 1
        )
        return owners

    def value(self, chosen: Sequence[int], missed: float | None = None) -> float:
        scores = np.array([np.zeros(len(self.rows)), *(self._scores[k] for k in chosen)])
        owners = self.owners(chosen) + 1
        covered = owners > 0
        ways = np.bincount(owners * self._places + self._ways, minlength=len(scores) * self._places)
        further = np.maximum(np.count_nonzero(ways.reshape(len(scores), -1), axis=1) - 1, 0)[1:].tolist()
        costs = sum(self._costs[k] + self._choices[k] * more for k, more in zip(chosen, further, strict=True))
        dead_ends = np.count_nonzero(np.bincount(self._kinds, covered) == 0)
        missed = self._missed if missed is None else missed
        reward = scores[owners, np.arange(len(owners))].sum()
        return float(reward - costs - _DEAD_END * dead_ends - missed * (~covered).sum())

    def extend(self) -> bool:
        """Add the candidate that explains open switches most cheaply, and likewise for unrelated switches."""
        value, is_open = self.value(self.chosen), self.owners(self.chosen) < 0
        offers = []
        for index, scores in enumerate(self._scores):
            if (fresh := is_open & (scores > 0)).any() and (
                gain := self.value([*self.chosen, index]) - value
            ) > 0:
                waived = self._missed * fresh.sum() + _DEAD_END * self._revived(is_open, fresh)
                offers.append(((gain - waived) / fresh.sum(), -index))
        touched = np.zeros(len(self.rows), bool)
        for _, negated in sorted(offers, reverse=True):
            watch = self.pool[-negated].cause.watch
            about = np.searchsorted(self.rows, watch.runs.stop[watch.wanted])
            if not touched[about].any():
                self.chosen.append(-negated)
            touched[about] = True
        return bool(offers)

    def _revived(self, is_open: np.ndarray, fresh: np.ndarray) -> int:
        dead = np.bincount(self._kinds, ~is_open) == 0
        return int(np.count_nonzero(dead & (np.bincount(self._kinds, fresh) > 0)))

    def improve(self) -> None:
        """Swap in any candidate that lets dearer ones go."""
        self.chosen = self._pruned(self.chosen, self.chosen)
        best, changed = self.value(self.chosen), True
        while changed:
            changed = False
            for index, scores in enumerate(self._scores):
                if index not in self.chosen:
                    overlapping = [k for k in self.chosen if ((self._scores[k] > 0) & (scores > 0)).any()]
                    trial = self._pruned([*self.chosen, index], overlapping)
                    if (value := self.value(trial)) > best + 1e-6:
                        self.chosen, best, changed = trial, value, True

    def _pruned(self, chosen: list[int], suspects: Sequence[int]) -> list[int]:
        for suspect in sorted(suspects, key=lambda k: -self._costs[k]):
            chosen = max([k for k in chosen if k != suspect], chosen, key=self.value)
        return chosen
