"""Questions about why the expert switches, and the candidate reasons that answer them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.knowledge import Action, Operators, action_tests
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.causes import Cause, find_causes, rival_of
from knomic.learning.search.delays import Delays
from knomic.learning.search.estimates import estimates
from knomic.learning.search.onsets import Onsets
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, is_call, linear_term, remembers, summands, unshaped
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.memories import Known
from knomic.learning.terms.rounding import significant
from knomic.program.memory import Elapsed, SinceEnd, SinceStart
from knomic.program.terms import Call, Input, LastSent, Term, inputs_of, parts_of
from knomic.traces.runs import Runs

_CANDIDATES = 4
_MOST_PARTS = 3  # of a doubtful law, if its error is to be tested
_ESTIMATED = 1.8  # about what an estimate pays for each switch, in nats


@dataclass(frozen=True)
class Question:
    """Why do these operators end? Or, with a `target`: why does it take over from them?"""

    sources: tuple[OperatorPath, ...]
    target: OperatorPath | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    """A cause, watched over every switch that its question could be about."""

    question: Question
    cause: Cause
    rival: Cause | None


class Questions:
    """`open_rows` marks the switches that still need a reason."""

    def __init__(
        self, timeline: Timeline, catalogue: Catalogue, operators: Operators, delays: Delays
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self.delays = delays
        self._asked: set[tuple[Question, bytes]] = set()
        self._onsets_by_question: dict[Question, Onsets] = {}

    @cached_property
    def first_impressions(self) -> list[Candidate]:
        """Single tests for all the switches, with nothing known yet."""
        asked = ((each, self._onsets(each)) for each in self._questions(self._timeline.switch))
        return [
            candidate
            for question, onsets in asked
            if len(onsets.frame)
            for candidate in self._answers(question, onsets.wanted, self._context(question, []), False)
        ]

    def new_candidates(self, open_rows: Mask, known: Known) -> list[Candidate]:
        """Single tests first. The search goes further only where those leave switches unsettled."""
        fresh, first = [], not self._asked
        for question in self._questions(open_rows):
            onsets = self._onsets(question)
            wanted = onsets.wanted & open_rows[onsets.runs.stop]
            if (key := (question, wanted.tobytes())) not in self._asked and len(onsets.frame):
                self._asked.add(key)
                fresh.append((question, wanted, self._context(question, known)))
        singles = (each for asked in fresh for each in self._answers(*asked, thorough=False))
        found = [*(self.first_impressions if first else singles)]
        unsettled = open_rows & ~self._settled(found)
        # A parameter is there for a reason, so one that nothing uses yet is likelier than others.
        plain = [each.cause.conditions for each in found if each.cause.complete and not each.cause.fitted]
        idle = self._catalogue.params - inputs_of([*plain, *known, *self._operators.values()])
        for question, wanted, asked in fresh:
            context = replace(asked, favoured={*asked.favoured, *idle})
            if (wanted := wanted & unsettled[self._onsets(question).runs.stop]).any():
                found += (answers := self._answers(question, wanted, context, thorough=True))
                found += () if question.target else self._estimated(question, wanted, context, answers)
        return found

    def _is_sure(self, cause: Cause, wanted: Mask) -> bool:
        """Whether it explains most of what is wanted beyond chance, or all too cheaply to be beaten."""
        if wanted.sum() <= 2 * cause.explained[wanted].sum() and cause.evidence > cause.cost:
            return True
        cheap = cause.cost < self._catalogue.naming_cost + priors.LOOSE + _ESTIMATED * min(wanted.sum(), 8)
        return bool(cheap and cause.explained[wanted].all() and not cause.penalty)

    def _estimated(
        self, question: Question, wanted: Mask, context: Context, answers: list[Candidate]
    ) -> Iterator[Candidate]:
        """For the wanted switches together and for each destination, unless they have a sure answer."""
        whole = self._onsets(question)
        for which in (wanted, *self._by_destination(whole, wanted)):
            if any(self._is_sure(each.cause, which) for each in answers):
                if which is wanted:
                    return
                continue
            for cause in (found := estimates(whole.wanting(which), self._catalogue, context)):
                yield Candidate(question, cause, rival_of(cause, [*found]))

    def _by_destination(self, whole: Onsets, wanted: Mask) -> Iterator[Mask]:
        """The wanted switches that lead to each place, if there are several."""
        ways = self._timeline.destinations(whole.runs.stop[wanted])
        for way in dict.fromkeys(ways) if len(set(ways)) > 1 else ():
            which = wanted.copy()
            which[wanted] = [each == way for each in ways]
            yield which

    def _settled(self, candidates: list[Candidate]) -> Mask:
        """The switches between two operators, if one plain cause explains all those between the two."""
        timeline, rows = self._timeline, np.flatnonzero(self._timeline.switch)
        kinds = np.unique_inverse(
            timeline.leaf[rows - 1] * len(timeline.leaves) + timeline.leaf[rows]
        ).inverse_indices
        settled = np.zeros(len(timeline.switch), bool)
        for cause in (each.cause for each in candidates if each.cause.is_plain(self._catalogue)):
            missed = np.bincount(kinds, ~np.isin(rows, cause.onsets.runs.stop[cause.explained]))
            if (cause.complete or cause.explained.sum() > 2) and not cause.penalty:
                settled[rows[missed[kinds] == 0]] = True
        return settled

    def _questions(self, open_rows: Mask) -> list[Question]:
        timeline, questions = self._timeline, []
        namesakes: dict[str, list[OperatorPath]] = {}
        sources: dict[OperatorPath, list[OperatorPath]] = {}
        for node, runs in timeline.runs.items():
            if not len(endings := runs.stop[open_rows[runs.stop]]):
                continue
            if node in timeline.leaves or self._ends_by_itself(node, endings):
                questions.append(Question((node,)))
            namesakes.setdefault(node[-1], []).append(node)
            for target in dict.fromkeys(timeline.destinations(endings)):
                if len(target) == len(node):
                    sources.setdefault(target, []).append(node)
        questions += [
            Question(tuple(nodes)) for nodes in namesakes.values() if len(nodes) > 1 and _disjoint(nodes)
        ]
        return questions + [
            Question(tuple(nodes), target) for target, nodes in sources.items() if len(nodes) > 1
        ]

    def _ends_by_itself(self, parent: OperatorPath, endings: Indices) -> bool:
        """Whether a parent's ending may be more than the end of its last step."""
        timeline, depth = self._timeline, len(parent) + 1
        last, *others = set(timeline.at(endings - 1, depth))
        runs, own = timeline.runs[last], timeline.runs[parent]
        goes_on = (timeline.switch[runs.stop] & ~np.isin(runs.stop, own.stop)).any()
        resumed = last in timeline.at(own.start[timeline.switch[own.start]], depth)
        return bool(others or goes_on or (resumed and len(timeline.children(parent)) > 1))

    def _onsets(self, question: Question) -> Onsets:
        if question not in self._onsets_by_question:
            every = [self._timeline.runs[node] for node in question.sources]
            runs = Runs(
                np.concatenate([each.start for each in every]), np.concatenate([each.stop for each in every])
            )
            runs = runs[np.argsort(runs.start)]
            wanted = self._timeline.switch[runs.stop]
            astray = np.zeros(len(runs), bool)
            if question.target:
                astray = wanted.copy()
                wanted[wanted] = [
                    each == question.target for each in self._timeline.destinations(runs.stop[wanted])
                ]
            astray &= ~wanted
            self._onsets_by_question[question] = Onsets(self._timeline, runs, wanted, self.delays, astray)
        return self._onsets_by_question[question]

    def _answers(self, question: Question, wanted: Mask, context: Context, thorough: bool) -> list[Candidate]:
        """For the wanted switches together and, unless one test does for them all, for each destination."""
        whole = self._onsets(question)

        def search(which: Mask) -> list[Cause]:
            return find_causes(whole.wanting(which), self._catalogue, context, thorough)

        searches = [search(wanted)]
        if thorough and not any(cause.complete and len(cause.tests) <= 1 for cause in searches[0][:1]):
            searches += map(search, self._by_destination(whole, wanted))
        return [
            Candidate(
                question,
                cause if cause.onsets is whole else Cause(cause.tests, whole),
                rival_of(cause, found),
            )
            for found in searches
            for cause in _varied(found)
        ]

    def _built_up(self, actions: list[Action]) -> Iterator[tuple[Term, float]]:
        """Commands that the operator itself brings to some value, as by a ramp."""
        for action in actions:
            laws = [case.value for case in action.cases if isinstance(case.value, Call)]
            if any(isinstance(part, LastSent | Elapsed) for part in parts_of(laws)):
                yield LastSent(action.name), 0.0

    def _context(self, question: Question, tests: Known) -> Context:
        node = question.sources[0]
        known = memories.familiar(tests, node)
        if target := question.target:
            timers = [(Elapsed(each), 2.5) for each in memories.ancestors(target)]
            return Context(
                [(SinceEnd(target), 2.0), (SinceStart(target), 2.5), *timers], known, home=target[:-1]
            )
        actions = [action for each in question.sources for action in self._operators[each].actions]
        favoured = inputs_of(actions) | self._catalogue.driven_by(self._onsets(question).runs)
        favoured |= self._catalogue.named_like(node[-1])
        sums = [summands(part)[0] for part in parts_of(actions) if is_call(part, "+", "-")]
        errors = {frozenset(inputs_of(each)) for each in sums if len(each) == 2 and each[0][0] == -each[1][0]}
        known += [(test, -1.0) for test in action_tests(actions)]
        if len(question.sources) > 1:
            return Context([(Elapsed(OWN), 0.0)], known, [OWN], favoured, errors=errors)
        memory = [*memories.clocks(node), *memories.tallies(self._timeline, node)]
        return Context(
            memory,
            [*known, *memories.whereabouts(self._timeline, node)],
            [OWN],
            favoured,
            errors=errors,
            gauges=[*((each, 0.0) for each in _errors_in(actions)), *self._built_up(actions)],
            home=node,
        )


def _errors_in(actions: list[Action]) -> Iterator[Term]:
    """What a law works to bring to nothing, without its gain. A plain difference is tried anyway."""
    for law, sure in {unshaped(e.value): action.sure for action in actions for e in action.cases}.items():
        parts, offset = summands(law)
        if not sure and (len(parts) > _MOST_PARTS or remembers(law)):
            continue
        gain = max((abs(each) for each, part in parts if isinstance(part, Input)), default=0)
        if (
            gain
            and len(inputs_of(law)) > 1
            and (
                len(parts) > 2 or sum(e for e, _ in parts) or not all(isinstance(e, Input) for _, e in parts)
            )
        ):
            yield linear_term(
                [significant(each / gain, 6) for each, _ in parts],
                [e for _, e in parts],
                significant(offset / gain, 6),
            )


def _varied(causes: list[Cause]) -> list[Cause]:
    """The best cause of each set of switches, for the best few sets, and the best single tests among them."""
    best: dict[bytes, Cause] = {}
    for cause in causes:
        best.setdefault(cause.explained.tobytes(), cause)
    ranked = list(best.values())
    return ranked[:_CANDIDATES] + [cause for cause in ranked[_CANDIDATES:] if len(cause.tests) == 1][:2]


def _disjoint(nodes: list[OperatorPath]) -> bool:
    return not any(node[:depth] in nodes for node in nodes for depth in range(len(node)))
