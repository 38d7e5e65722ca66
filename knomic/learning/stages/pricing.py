"""What a division into stages costs: a cause for each switch, and for each new command within one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.levels.choices import Choices
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.causes import Cause, find_causes
from knomic.learning.search.delays import Delays
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.switches import Explanation
from knomic.learning.stages.modes import numbered
from knomic.learning.stages.pieces import Pieces
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, Conjunction, of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.program.memory import SinceChange, SinceStart
from knomic.traces.runs import Runs, runs_of
from knomic.traces.trace import NO_EXAMPLE, Trace

# Costs, in nats.
STAGE = 5.0
_CASE = 10.0  # for a rule that changes a command within a stage, beyond its cause
_FORK = 6.0  # for each further place that a stage leads to
_LONE = 3.0  # more, for a kind of switch that is seen once, since as many kinds are likely to be unseen
_AGAIN = 2.0  # for a cause that is in use
_PLAIN = 7.0  # the most that a plain cause costs, beyond naming two inputs
UNEXPLAINED = 7.0  # for a switch with no cause
_GUESS = 7.0  # for the rough rule that is needed where no switch has one
_CHANGE, _JUMP = 9.0, 3.0  # likewise within a stage: for a new mode, and for a mere jump
_CHATTER = 2  # changes to one mode in each episode, beyond which one with no cause counts as a jump
_CARRIED = 0.3  # an action that changes as no more of a stage's runs start just carries on
_MOST_CAUSES = 2
_DEEP, _USUAL_ROWS = 10, 3000  # the effort of a thorough search, and the rows up to which it is no more


class Account(NamedTuple):
    """Of some switches or changes."""

    causes: tuple[tuple[Conjunction, float], ...] = ()
    rest: float = 0.0  # what it costs besides
    missed: int = 0

    @property
    def cost(self) -> float:
        return self.rest + sum(cost for _, cost in self.causes)

    @property
    def unknown(self) -> bool:
        """Whether there are several, and none has a cause."""
        return self.missed > 1 and not self.causes


def joined(accounts: Sequence[Account]) -> Account:
    causes = tuple(cause for each in accounts for cause in each.causes)
    return Account(causes, sum(each.rest for each in accounts), sum(each.missed for each in accounts))


def _with_guess(account: Account) -> Account:
    return account._replace(rest=account.rest + _GUESS) if account.unknown else account


def timeline_of(trace: Trace, labels: Indices) -> Timeline:
    """Each label that occurs is a stage."""
    used, leaf = np.unique(labels, return_inverse=True)
    return Timeline(trace, tuple((str(each),) for each in used), leaf, trace.operator != NO_EXAMPLE)


def edges_of(timeline: Timeline) -> dict[tuple[int, int], int]:
    """How often each stage follows each other."""
    rows = np.flatnonzero(timeline.switch)
    pairs, counts = np.unique(np.c_[timeline.leaf[rows - 1], timeline.leaf[rows]], axis=0, return_counts=True)
    return dict(zip(map(tuple, pairs.tolist()), counts.tolist(), strict=True))


def _shape(timeline: Timeline) -> float:
    """For the stages and the ways among them. Staying in one for good is a way, and so is starting."""
    edges = edges_of(timeline)
    forks = len(edges) - len({source for source, _ in edges})
    for runs in (timeline.runs[each] for each in timeline.leaves):
        left, stayed = runs.lengths[timeline.switch[runs.stop]], runs.lengths[timeline.opening[runs.stop]]
        forks += bool(
            len(left) and len(stayed) > len(timeline.episodes) / 2 and np.median(stayed) > left.max()
        )
    firsts = np.bincount(timeline.leaf[timeline.episodes.start])
    unusual = UNEXPLAINED * min(firsts.sum() - firsts.max(), 3 * np.count_nonzero(firsts) - 3)
    lone = sum(count == 1 for count in edges.values())
    return float(STAGE * len(timeline.leaves) + _FORK * forks + _LONE * lone + unusual)


class Prices:
    """It keeps what it has worked out, since one division differs little from the next.

    `effort` counts its searches.
    """

    def __init__(self, pieces: Pieces, trace: Trace) -> None:
        self.pieces, self.trace, self.effort = pieces, trace, 0.0
        self._bulk = max(len(trace) / _USUAL_ROWS, 1.0) ** 0.5
        self.catalogue = Catalogue(replace(self.trace, operator=pieces.calm.astype(np.int32)))
        self._delays = Delays(2 * pieces.sloppy)
        self._accounts: dict[bytes, Account] = {}

    def total(self, labels: Indices, bar: float = np.inf) -> float:
        """It gives up, and says infinity, as soon as the sum reaches `bar`."""
        timeline = timeline_of(self.trace, labels)
        self.effort += len(labels) / _USUAL_ROWS / _DEEP
        asked: list[_Ending | _Change] = [_Ending(timeline, node) for node in timeline.leaves]
        asked += self._changes(timeline)
        total = _shape(timeline) + self._openings(timeline)
        paid = set[Conjunction]()
        for question in sorted(asked, key=lambda each: each.key not in self._accounts):
            account = self._account(question)
            total += account.rest
            for conditions, cost in account.causes:
                total += _AGAIN if conditions in paid and of_inputs_alone(conditions) else cost
                paid.add(conditions)
            if total >= bar:
                return np.inf
        return total

    def ending(self, timeline: Timeline, node: OperatorPath) -> Account:
        return self._account(_Ending(timeline, node))

    def single_cause(self, timeline: Timeline, runs: Runs) -> Cause | None:
        """The best test of the inputs for ending these runs."""
        self.effort += self._bulk
        every = np.ones(len(runs), bool)
        onsets = Onsets(timeline, runs, every, self._delays, ~every)
        found = find_causes(onsets, self.catalogue, Context(), thorough=False) if len(onsets.frame) else []
        return next((each for each in found if of_inputs_alone(each.conditions)), None)

    def _account(self, question: "_Ending | _Change") -> Account:
        if question.key not in self._accounts:
            account = self._ended(question) if isinstance(question, _Ending) else self._changed(question)
            self._accounts[question.key] = account
        return self._accounts[question.key]

    def _ended(self, ending: "_Ending") -> Account:
        """One cause and a choice of successor, or a cause for each successor."""
        timeline, node, runs, ways = ending.timeline, ending.node, ending.runs, ending.ways
        memory = [*memories.clocks(node), *memories.tallies(timeline, node)]
        context = Context(memory, (), [OWN], self.catalogue.driven_by(runs), home=node)
        switches, places = ways >= 0, np.unique(ways[ways >= 0])

        def covered(wanted: Mask, thorough: bool) -> Account:
            onsets = Onsets(timeline, runs, wanted, self._delays, switches & ~wanted)
            most = _MOST_CAUSES if len(set(ways[wanted].tolist())) == 1 else 1
            return self._covered(onsets, context, UNEXPLAINED, most, thorough)

        options: list[Account] = []
        for thorough in (False, True):
            together = covered(switches, thorough)
            if len(places) > 1 and not together.missed:
                choices = Choices(timeline, self.catalogue, Explanation(self._delays, [], ways, 0.0), [], [])
                choices.after(node, runs.stop[switches], runs.stop[switches])
                options.append(joined([together, Account(rest=sum(choices.costs.values()))]))
            apart = [covered(ways == each, thorough) for each in places] if len(places) > 1 else [together]
            best = min([*options, joined(apart)], key=lambda each: each.cost)
            if self.is_plain(best):
                break
        return _with_guess(best)

    def is_plain(self, account: Account) -> bool:
        most = 2 * self.catalogue.naming_cost + _PLAIN
        return not account.missed and all(cost < most for _, cost in account.causes)

    def _changed(self, change: "_Change") -> Account:
        timers = [(SinceChange(change.action), 0.0), (SinceStart(()), priors.COUNT + priors.OPERATION)]
        context = Context(timers, shunned=self.catalogue.echoes(self.trace.actions[change.action]))
        onsets = Onsets(
            change.timeline, change.runs, change.wanted, self._delays, np.zeros_like(change.wanted)
        )
        usual = _CHATTER * len(self.trace.episodes) / change.wanted.sum()
        price = _JUMP + (change.price - _JUMP) * min(usual, 1.0)
        account = self._covered(onsets, context, price, _MOST_CAUSES, False, _CASE)
        if not self.is_plain(account):
            account = self._covered(onsets, context, price, _MOST_CAUSES, True, _CASE)
        return _with_guess(account) if price >= UNEXPLAINED else account

    def _covered(
        self, onsets: Onsets, context: Context, price: float, most: int, thorough: bool, extra: float = 0.0
    ) -> Account:
        """Up to `most` causes, each of which saves more than it costs. A switch with none costs `price`."""
        chosen: list[Cause] = []
        left = onsets.wanted
        least = self.catalogue.naming_cost + extra
        while len(chosen) < most and len(onsets.frame) and price * left.sum() > least:
            deep = thorough and left.sum() > 2
            self.effort += self._bulk * (_DEEP if deep else 1)
            found = find_causes(onsets.wanting(left), self.catalogue, context, deep)
            savings = [price * each.explained.sum() - each.cost - each.penalty - extra for each in found]
            if max(savings, default=0) <= 0:
                break
            chosen.append(found[int(np.argmax(savings))])
            left = left & ~chosen[-1].explained
        rest = price * left.sum() + sum(each.penalty + extra for each in chosen)
        rest += np.log1p(self._delays.lag) * (onsets.wanted & ~left).sum()  # to say how late each switch is
        return Account(tuple((each.conditions, each.cost) for each in chosen), float(rest), int(left.sum()))

    def _openings(self, timeline: Timeline) -> float:
        """What it takes to say with which command each run starts, where a stage's runs differ in that."""
        starts, total = timeline.segments.start, 0.0
        for track in self.pieces.tracks:
            modes, plain = track.modes
            stage, mode = timeline.leaf[starts], (modes[starts] + 1) * plain[starts]
            counts = np.zeros((len(timeline.leaves), mode.max() + 1))
            np.add.at(counts, (stage, mode), 1)
            unusual = counts.sum(axis=1) - counts.max(axis=1)
            afresh = np.bincount(stage, track.cuts[starts]) > _CARRIED * np.bincount(stage)
            total += float(np.minimum(_JUMP * unusual, 2 * _CASE) @ afresh)
        return total

    def _changes(self, timeline: Timeline) -> Iterator["_Change"]:
        """For each action and mode, the changes to it within stages. They share their causes."""
        bounds = np.isin(np.arange(len(timeline.leaf)), timeline.segments.start)
        for track in self.pieces.tracks:
            modes, plain = track.modes
            if not (inner := track.cuts & ~bounds & timeline.example).any():
                continue
            stretches = runs_of(np.cumsum(inner | bounds))
            ends = np.append(inner, False)[stretches.stop]
            before, after = modes[stretches.start], modes[stretches.stop % len(modes)]
            # A jump within one mode is a kind of its own.
            kinds = np.where(ends, np.where(before == after, len(modes) + after, after), -1)
            for kind in np.unique(kinds[ends]):
                wanted, stage = kinds == kind, timeline.leaf[stretches.start]
                among = np.isin(stage, stage[wanted]) & (before != kind)
                rows = stretches.stop[wanted]
                usual = len(np.unique(timeline.episode[rows])) / len(timeline.episodes)
                regular = kind < len(modes) or len(rows) <= _CHATTER * len(timeline.episodes)
                sure = max((plain[rows] & plain[rows - 1]).mean(), usual**2 * regular)
                price = _JUMP + (_CHANGE - _JUMP) * sure
                yield _Change(timeline, track.series.column.name, stretches[among], wanted[among], price)


class _Ending:
    """The runs of a stage, and where each leads: -1 for nowhere."""

    def __init__(self, timeline: Timeline, node: OperatorPath) -> None:
        self.timeline, self.node, self.runs = timeline, node, timeline.runs[node]
        following = timeline.leaf[self.runs.stop % len(timeline.leaf)]
        self.ways = np.where(timeline.switch[self.runs.stop], numbered(following.tolist()), -1)
        self.key = np.r_[self.runs.start, self.runs.stop, self.ways].tobytes()


class _Change(NamedTuple):
    timeline: Timeline
    action: str
    runs: Runs
    wanted: Mask
    price: float

    @property
    def key(self) -> bytes:
        rows: bytes = np.r_[self.runs.start, self.runs.stop, self.wanted].tobytes()
        return self.action.encode(errors="replace") + rows
