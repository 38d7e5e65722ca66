"""Every switch between operators explained, as one's goal or as another's cause to interrupt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Operators
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.causes import Cause
from knomic.learning.search.cover import Cover
from knomic.learning.search.delays import STEADY, Delays
from knomic.learning.search.estimates import Estimate
from knomic.learning.search.polish import polished
from knomic.learning.search.promptness import is_prompt
from knomic.learning.search.questions import Candidate, Question, Questions
from knomic.learning.search.steadiness import seems_steady
from knomic.learning.terms.algebra import of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.memories import Known

_UNEXPLAINED = 4.0  # what an unexplained switch costs when kinds of delay are compared, in nats
_ESTIMATED, _THIN = 1.0, 5.5  # the same for an estimated one, and what a thin reason costs for each
_LAGS, _SCATTERS = (2, 5, 12, 30), (2, 6)
_TIDY, _HOPELESS = 0.08, 0.5  # shares of the switches
_CHANCE, _MANY = 0.8, 50  # as much strain, with so many switches unexplained, says nothing of delays
_BETTER = 2.0  # nats


@dataclass(frozen=True)
class Reason:
    question: Question
    cause: Cause
    rival: Cause | None
    rows: Indices  # the switches that it explains

    def about(self, node: OperatorPath) -> Reason:
        """With only those of its switches that end one operator."""
        return replace(self, rows=np.intersect1d(self.rows, self.cause.onsets.timeline.runs[node].stop))

    @property
    def overruled(self) -> int:
        """How often it held at a switch that has another reason."""
        return int(self.cause.explained.sum()) - len(self.rows)

    @property
    def noticed(self) -> Indices:
        """For each of its switches, the row on which the cause first held."""
        onsets = self.cause.onsets
        return onsets.rows_at(self.cause.first_slots)[np.searchsorted(onsets.runs.stop, self.rows)]


@dataclass(frozen=True)
class Explanation:
    delays: Delays
    reasons: list[Reason]
    unexplained: Indices
    score: float

    def as_intended(self, timeline: Timeline) -> Timeline:
        """The timeline of an expert who acts on each reason at once."""
        if self.delays.exact or not self.reasons:
            return timeline
        return timeline.moved(*np.concatenate([(each.rows, each.noticed) for each in self.reasons], axis=1))

    def costs(self) -> Iterator[tuple[float, Indices]]:
        """What it took to account for each group of switches, those with no reason included."""
        yield from ((each.cause.cost + each.cause.penalty, each.rows) for each in self.reasons)
        yield from ((2 * _UNEXPLAINED, row) for row in self.unexplained[:, None])

    @property
    def known(self) -> Known:
        return _known(self.reasons)


def explain_switches(
    timeline: Timeline, catalogue: Catalogue, operators: Operators, late: bool
) -> Explanation:
    """The likeliest explanation, over ever longer reaction times until that stops helping.

    Single tests are quick to try, so they say which delays are worth a thorough search.
    """

    @cache
    def asked(delays: Delays) -> Questions:
        return Questions(timeline, catalogue, operators, delays)

    @cache
    def explain(delays: Delays, thorough: bool = True) -> Explanation:
        return _explain(timeline, catalogue, operators, asked(delays), thorough)

    def is_tidy(explanation: Explanation) -> bool:
        return _strain(explanation, timeline) < _TIDY

    def is_plain(explanation: Explanation) -> bool:
        return all(each.cause.is_plain(catalogue) for each in explanation.reasons)

    def helps(delays: Delays, best: Explanation) -> bool:
        quick = explain(delays, False)
        chance = len(quick.unexplained) > _MANY and _strain(quick, timeline) > _CHANCE
        hopeful = not chance and quick.score > explain(best.delays, False).score + _BETTER
        return hopeful and explain(delays).score > best.score + _BETTER

    # A reaction that took as long as most runs would let anything explain them.
    usual, shortest = np.median(timeline.segments.lengths), Delays(_LAGS[0] * late, timeline.drift)
    longer = [replace(shortest, lag=each) for each in _LAGS[late:] if each == _LAGS[0] or each < usual / 2]
    if _strain(explain(shortest, False), timeline) > _HOPELESS and not is_prompt(timeline, catalogue):
        quick = max((explain(each, False) for each in (shortest, *longer)), key=lambda each: each.score)
        sure = all(each.cause.evidence > each.cause.cost for each in quick.reasons)
        if quick.delays.lag > _LAGS[0] and is_tidy(quick) and sure:
            return explain(quick.delays)
    best = first = explain(shortest)
    if not timeline.drift and seems_steady(((each.cause, each.rows) for each in best.reasons), catalogue):
        steady = explain(STEADY)
        if steady.score > best.score + _BETTER and is_tidy(steady):
            return steady
    if is_tidy(best) or is_prompt(timeline, catalogue):
        return best
    for delays in longer:
        # A reaction that was longer than expected may be longer still, and costly causes can hide that.
        if is_tidy(best) and (is_plain(best) or best is first):
            return best
        if helps(delays, best):
            best = explain(delays)
        elif _strain(best, timeline) < 0.3:
            break
    for delays in [replace(best.delays, scatter=e) for e in _SCATTERS if best.delays.lag + 2 * e < usual]:
        if is_tidy(best) or not helps(delays, best):
            break
        best = explain(delays)
    return best


def _explain(
    timeline: Timeline, catalogue: Catalogue, operators: Operators, questions: Questions, thorough: bool
) -> Explanation:
    cover, delays = Cover(timeline, questions.delays), questions.delays
    if not len(cover.rows):
        return Explanation(delays, [], cover.rows, 0.0)
    if thorough:
        _search(cover, questions, timeline.switch.copy())
    else:
        for candidate in questions.first_impressions:
            cover.offer(candidate)
        while cover.extend():
            pass
    cover.chosen = [cover.chosen[k] for k in np.unique(cover.owners(cover.chosen)) if k >= 0]
    owners, chosen = cover.owners(cover.chosen), [cover.pool[k] for k in cover.chosen]
    reasons = [
        Reason(each.question, each.cause, each.rival, cover.rows[owners == number])
        for number, each in enumerate(polished(chosen, operators, catalogue) if thorough else chosen)
    ]
    estimated = sum(len(each.rows) for each in reasons if isinstance(each.cause, Estimate))
    score = cover.value(cover.chosen, _UNEXPLAINED) - _ESTIMATED * estimated
    return Explanation(delays, reasons, cover.rows[owners < 0], score)


def _search(cover: Cover, questions: Questions, open_rows: Mask) -> None:
    while open_rows.any():
        for candidate in questions.new_candidates(open_rows, _known([cover.pool[k] for k in cover.chosen])):
            cover.offer(candidate)
        if not cover.extend():
            break
        open_rows[cover.rows] = cover.owners(cover.chosen) < 0
    cover.improve()


def _known(reasons: Sequence[Reason | Candidate]) -> Known:
    return [
        (test, reason.question.sources[0], bool(reason.question.target))
        for reason in reasons
        for test in reason.cause.conditions
        if of_inputs_alone(test)
    ]


def _strain(explanation: Explanation, timeline: Timeline) -> float:
    """The share of switches that have no reason, or only one that barely pays for itself."""
    rows = np.flatnonzero(timeline.switch)
    kinds = Counter(zip(timeline.leaf[rows - 1].tolist(), timeline.leaf[rows].tolist(), strict=True))
    strained = len(explanation.unexplained)
    for reason in explanation.reasons:
        alike = max(kinds[timeline.leaf[row - 1], timeline.leaf[row]] for row in reason.rows[:5])
        thin = isinstance(reason.cause, Estimate) or (
            alike > 1 and reason.cause.cost > _THIN * len(reason.rows)
        )
        strained += int(reason.cause.refuted.sum()) + len(reason.rows) * thin
    return strained / max(len(rows), 1)
