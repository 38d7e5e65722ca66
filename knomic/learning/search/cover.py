"""The cheapest set of candidate reasons that covers the switches."""

from collections.abc import Sequence

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.search.delays import Delays
from knomic.learning.search.questions import Candidate

# Costs, in nats.
_CHOICE = 5.0  # for each further place that one goal leads to: a test must choose among them
_CONFLICT = 2.0  # for holding on the very step of another reason that leads elsewhere
_DEAD_END = 12.0  # for an operator with no reason ever to end, or ever to start
_LOST_WAY = 3.0  # for a pair of operators with no reason to follow each other
_SOURCE = 1.0  # for each operator that an interrupt is said to take over from
_LEAST = 0.1  # for any reason, however favoured, so that one which explains nothing goes
_LONE, _MANY = 3.0, 3  # for explaining only one of many switches of a sloppy expert, as much does by chance
_PARENT_BONUS = 0.7  # a parent's ending that may be its own usually is
_MOST_TRIED, _MOST_AFRESH = 100, 20  # candidates to swap in, and to choose afresh around


class Cover:
    """A pool of candidates, each with a reward and a rank for every switch, and those of them `chosen`."""

    def __init__(self, timeline: Timeline, delays: Delays) -> None:
        self._timeline = timeline
        self.rows = np.flatnonzero(timeline.switch)
        self.pool: list[Candidate] = []
        self.chosen: list[int] = []
        places = {place: number for number, place in enumerate(timeline.runs)}
        self._places = len(places)
        self._ways = np.array([places[each] for each in timeline.destinations(self.rows)], np.intp)
        left = timeline.leaf[self.rows - 1]
        self._groupings = [
            (np.unique_inverse(keys).inverse_indices, cost)
            for keys, cost in (
                (left, _DEAD_END),
                (self._ways, _DEAD_END),
                (left * len(places) + self._ways, _LOST_WAY),
            )
        ]
        self._rewards: list[Floats] = []
        self._ranks: list[Floats] = []
        self._costs: list[float] = []
        self._choices: list[float] = []
        self._values: dict[tuple[float | None, ...], float] = {}
        self._missed = 8.0 if delays.exact else 0.0  # an exact expert has a cause for everything

    def offer(self, candidate: Candidate) -> None:
        cause, source = candidate.cause, candidate.question.sources[0]
        onsets, explained = cause.onsets, cause.explained
        columns = np.searchsorted(self.rows, onsets.runs.stop[explained])
        rewards, ranks = np.zeros((2, len(self.rows)))
        rewards[columns] = np.maximum(cause.rewards[explained], 0)
        # A switch goes to the reason that holds first, and then to the one that usually leads there.
        usual = np.bincount(self._ways[columns])[self._ways[columns]] / (len(columns) + 1)
        ranks[columns] = onsets.slots - cause.first_slots[explained] + usual
        reach = -_PARENT_BONUS * (source not in self._timeline.leaves)
        if candidate.question.target:
            reach = _SOURCE * len(candidate.question.sources)
        lone = len(columns) == 1 and onsets.wanted.sum() > _MANY and not onsets.delays.exact
        self._rewards.append(rewards)
        self._ranks.append(ranks)
        self._costs.append(max(cause.cost + cause.penalty + reach + _LONE * lone, _LEAST))
        self._choices.append(0.5 if self._timeline.returns_to_source(source) else _CHOICE)
        self.pool.append(candidate)

    def _table(self, rows: list[Floats], chosen: Sequence[int]) -> Floats:
        """The chosen candidates' rows, after one of zeros that stands for no reason."""
        return np.array([np.zeros(len(self.rows)), *(rows[k] for k in chosen)])

    def owners(self, chosen: Sequence[int]) -> Indices:
        """For each switch, the position in `chosen` of its reason, or -1."""
        owners: Indices = self._table(self._ranks, chosen).argmax(axis=0) - 1
        return owners

    def value(self, chosen: Sequence[int], missed: float | None = None) -> float:
        """The rewards less all costs. `missed` overrides the cost of a switch with no reason."""
        if (key := (missed, *chosen)) not in self._values:
            self._values[key] = self._value(chosen, missed)
        return self._values[key]

    def _value(self, chosen: Sequence[int], missed: float | None) -> float:
        ranks = self._table(self._ranks, chosen)
        owners = ranks.argmax(axis=0)
        leads = np.zeros((len(ranks), self._places), bool)
        leads[owners, self._ways] = True
        further = np.maximum(leads[1:].sum(axis=1) - 1, 0)
        conflicts = np.count_nonzero((ranks >= np.maximum(ranks.max(axis=0) // 1, 1)) & ~leads[:, self._ways])
        costs = sum(
            self._costs[k] + self._choices[k] * more for k, more in zip(chosen, further.tolist(), strict=True)
        )
        reward = self._table(self._rewards, chosen)[owners, np.arange(len(owners))].sum()
        return float(reward - costs - _CONFLICT * conflicts - self._neglect(owners > 0, missed))

    def _neglect(self, covered: Mask, missed: float | None = None) -> float:
        """The cost of the switches that have no reason."""
        if covered.all():
            return 0.0
        lost = sum(
            cost * np.count_nonzero(np.bincount(groups, covered) == 0) for groups, cost in self._groupings
        )
        return float(lost + (self._missed if missed is None else missed) * np.count_nonzero(~covered))

    def extend(self) -> bool:
        """Add the candidate that explains open switches most cheaply, and likewise for unrelated switches."""
        value, covered = self.value(self.chosen), self.owners(self.chosen) >= 0
        neglect, offers = self._neglect(covered), []
        for index, ranks in enumerate(self._ranks):
            if (fresh := ~covered & (ranks > 0)).any() and (
                gain := self.value([*self.chosen, index]) - value
            ) > 0:
                waived = neglect - self._neglect(covered | fresh)
                offers.append(((gain - waived) / fresh.sum(), -index))
        touched = np.zeros(len(self.rows), bool)
        for _, negated in sorted(offers, reverse=True):
            onsets = self.pool[-negated].cause.onsets
            about = np.searchsorted(self.rows, onsets.runs.stop[onsets.wanted])
            if not touched[about].any():
                self.chosen.append(-negated)
            touched[about] = True
        return bool(offers)

    def improve(self) -> None:
        """Swap in a candidate that lets dearer ones go, or choose afresh around one that reaches further."""
        if not self.pool:
            return
        self.chosen, best = self._pruned(self.chosen, self.chosen)
        holds, changed, tried = np.array(self._ranks) > 0, True, set[tuple[int, ...]]()
        worths = np.sum(self._rewards, axis=-1) - self._costs
        hopeful = sorted(np.argsort(-worths, kind="stable")[: _MOST_TRIED + 4 * len(self.chosen)].tolist())
        afresh = 0
        while changed:
            changed = False
            for index in hopeful:
                before = self.chosen
                overlapping = np.compress(holds[before] @ holds[index], before).tolist()
                # What came to nothing beside the same rivals will do so again.
                if index in before or (trial := (index, *sorted(overlapping))) in tried:
                    continue
                tried.add(trial)
                options = [self._pruned([*before, index], overlapping)]
                if (
                    len(overlapping) > 1
                    and holds[index].sum() > holds[overlapping][:, holds[index]].sum(axis=1).max()
                    and (afresh := afresh + 1) <= _MOST_AFRESH
                ):
                    self.chosen = [index, *(k for k in before if k not in overlapping)]
                    while self.extend():
                        pass
                    options.append(self._pruned(self.chosen, [k for k in self.chosen if k not in before]))
                self.chosen, value = max(options, key=lambda option: option[1])
                if value > best + 1e-6:
                    best, changed = value, True
                else:
                    self.chosen = before

    def _pruned(self, chosen: list[int], suspects: Sequence[int]) -> tuple[list[int], float]:
        best = self.value(chosen)
        for suspect in sorted(suspects, key=lambda k: -self._costs[k]):
            if (value := self.value(fewer := [k for k in chosen if k != suspect])) >= best:
                chosen, best = fewer, value
        return chosen, best
