"""Every switch between operators explained, as one's goal or as another's cause to interrupt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Operators
from knomic.learning.preparing.timeline import Indices, Timeline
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
_LAGS = (2, 5, 12, 30)
_TIDY = 0.08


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
    """The likeliest explanation, over ever longer reaction times until that stops helping."""

    def explain(lag: int, scatter: int = 0) -> Explanation:
        return _explain(timeline, catalogue, operators, Delays(lag, timeline.drift, scatter))

    best = first = explain(_LAGS[0] if late else 0)
    if not timeline.drift and seems_steady(((each.cause, each.rows) for each in best.reasons), catalogue):
        steady = _explain(timeline, catalogue, operators, STEADY)
        if steady.score > best.score + 2 and _strain(steady, timeline) < _TIDY:
            return steady
    if _strain(best, timeline) < _TIDY or is_prompt(timeline, catalogue):
        return best
    for lag in _LAGS[late:]:
        # A reaction that was longer than expected may be longer still, and costly causes can hide that.
        plain = all(each.cause.is_plain(catalogue) for each in best.reasons)
        if (strain := _strain(best, timeline)) < _TIDY and (plain or best is first):
            return best
        if (trial := explain(lag)).score > best.score + 2:
            best = trial
        elif strain < 0.3:
            break
    for scatter in (2, 6):
        if (
            _strain(best, timeline) < _TIDY
            or (trial := explain(best.delays.lag, scatter)).score < best.score + 2
        ):
            break
        best = trial
    return best


def _explain(timeline: Timeline, catalogue: Catalogue, operators: Operators, delays: Delays) -> Explanation:
    questions, cover = Questions(timeline, catalogue, operators, delays), Cover(timeline, delays)
    if not len(cover.rows):
        return Explanation(delays, [], cover.rows, 0.0)
    open_rows = timeline.switch.copy()
    while open_rows.any():
        for candidate in questions.new_candidates(open_rows, _known([cover.pool[k] for k in cover.chosen])):
            cover.offer(candidate)
        if not cover.extend():
            break
        open_rows[cover.rows] = cover.owners(cover.chosen) < 0
    cover.improve()
    cover.chosen = [cover.chosen[k] for k in np.unique(cover.owners(cover.chosen)) if k >= 0]
    owners, chosen = cover.owners(cover.chosen), [cover.pool[k] for k in cover.chosen]
    reasons = [
        Reason(each.question, each.cause, each.rival, cover.rows[owners == number])
        for number, each in enumerate(polished(chosen, operators, catalogue))
    ]
    estimated = sum(len(each.rows) for each in reasons if isinstance(each.cause, Estimate))
    score = cover.value(cover.chosen, _UNEXPLAINED) - _ESTIMATED * estimated
    return Explanation(delays, reasons, cover.rows[owners < 0], score)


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
