"""Endings and selections, from the reasons for the switches."""

from dataclasses import dataclass

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Operators
from knomic.learning.levels.choices import Choice, Choices
from knomic.learning.levels.interrupts import Interrupt, separate_interrupts
from knomic.learning.levels.memoryless import memoryless_tree
from knomic.learning.levels.priorities import priority_list
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.switches import Explanation, Reason
from knomic.learning.terms.algebra import Conjunction, denial, in_order, of_inputs_alone, owned_by
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.frame import Frame
from knomic.program.logic import all_of, any_of, flipped
from knomic.program.statements import Ending, Selection, Start, Then, within
from knomic.program.terms import FALSE, Input, Present, Term, inputs_of


@dataclass
class _Way:
    """Goals that share one choice of successor. With no choices, the level chooses afresh."""

    goals: list[Conjunction]
    choices: list[Choice]

    @property
    def depths(self) -> set[int]:
        return {len(targets[0]) for _, targets in self.choices}


class Selections:
    """Fills in the operators' endings and choices. At each level interrupts come first, then successors."""

    def __init__(
        self, timeline: Timeline, catalogue: Catalogue, explanation: Explanation, operators: Operators
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self._explanation, self._intended = explanation, explanation.as_intended(timeline)
        self._interrupts, goals = separate_interrupts(timeline, explanation)
        self._choices = Choices(timeline, catalogue, explanation, self._interrupts, goals)
        self._ways = {
            node: [self._way(node, each) for each in self._by_destination(node, goals)] for node in operators
        }
        self._urgent: dict[OperatorPath, list[_Way]] = {node: [] for node in operators}
        for parent in timeline.runs:
            if timeline.children(parent):
                operators[parent].choices = self._level(parent)
        for node, operator in operators.items():
            operator.endings = [_ending(way) for way in (*self._urgent[node], *self._ways[node])]
        self.doubts = self._choices.doubts

    def _by_destination(self, node: OperatorPath, goals: list[Reason]) -> list[list[Reason]]:
        """An operator's goals, together where they lead to the same places and so share one choice."""
        groups: list[tuple[set[OperatorPath], list[Reason]]] = []
        for reason in goals:
            if node in reason.question.sources and len((own := reason.about(node)).rows):
                ways = set(self._timeline.destinations(own.rows))
                joined = [each for each in groups if each[0] & ways]
                groups = [each for each in groups if not each[0] & ways]
                groups.append(
                    (ways.union(*(w for w, _ in joined)), [*(r for _, rs in joined for r in rs), own])
                )
        # Where two goals hold at once, the one that the expert then followed comes first.
        return sorted(
            (reasons for _, reasons in groups), key=lambda reasons: sum(each.overruled for each in reasons)
        )

    def _way(self, node: OperatorPath, reasons: list[Reason]) -> _Way:
        rows, noticed = np.concatenate([(each.rows, each.noticed) for each in reasons], axis=1)
        goals = [owned_by(reason.cause.conditions, node) for reason in reasons]
        return _Way(goals, self._choices.after(node, rows, noticed))

    def _level(self, parent: OperatorPath) -> list[Selection | Start]:
        if selections := self._reactive(parent) or self._memoryless(parent):
            return [*selections]
        interrupts = [each for each in self._interrupts if each.target[:-1] == parent]
        if starts := self._around_default(parent, interrupts):
            for way in (way for child in self._timeline.children(parent) for way in self._ways[child]):
                way.choices = [] if way.depths == {len(parent) + 1} else way.choices
        starts = starts or self._choices.first(parent)
        return [*self._interrupting(parent, interrupts), *(Start(*each) for each in _ordered(starts))]

    def _interrupting(self, parent: OperatorPath, interrupts: list[Interrupt]) -> list[Selection]:
        """One that takes over from all its siblings is the parent's to select. Any other ends its sources."""
        siblings, selections = len(self._timeline.children(parent)) - 1, list[Selection]()
        for rank, each in enumerate(interrupts):
            if len(selections) == rank and len(each.sources) == siblings > 1:
                selections.append(Selection(each.target, all_of(*each.when)))
                continue
            for source in each.sources:
                self._urgent[source].append(_Way([owned_by(each.when, source)], [((), (each.target,))]))
        self._await(interrupts[len(selections) :])
        return selections

    def _await(self, interrupts: list[Interrupt]) -> None:
        """An interrupt that has to wait for an operator to end is the first choice after that one."""
        for node, ways in self._ways.items():
            waiting = [
                (each.when, (each.target,))
                for each in interrupts
                if node not in each.sources
                and of_inputs_alone(each.when)
                and each.target in self._timeline.neighbours(node)[1]
            ]
            for way in (each for each in ways if each.depths == {len(node)}):
                chosen = {each for _, targets in way.choices for each in targets}
                way.choices = [*(each for each in waiting if each[1][0] not in chosen), *way.choices]

    def _reactive(self, parent: OperatorPath) -> list[Selection]:
        """The selections of a priority list, if one explains the level. Its goals replace the children's."""
        tests = [
            *(reason.cause.conditions for reason in self._explanation.reasons),
            *((test,) for test, *_ in self._choices.known),
        ]
        presences = sorted(inputs_of(tests) & self._catalogue.sometimes_absent)
        tests[:0] = [(Present(Input(name)),) for name in presences]
        tests += [
            (change(each[0]),) for each in tests if len(each) == 1 for change in (flipped, self._opposite)
        ]
        plain = [each for each in dict.fromkeys(tests) if of_inputs_alone(each)]
        goals = {
            child: [goal for way in self._ways[child] if len(child) in way.depths for goal in way.goals]
            for child in self._timeline.children(parent)
        }
        ranked = priority_list(
            self._intended, parent, sorted(plain, key=len), goals, self._explanation.delays.exact
        )
        if not ranked or not self._forget_goals(parent):
            return []
        return [
            Selection(each.operator, _any(each.causes or [()]), _any(each.goals) if each.goals else FALSE)
            for each in ranked
        ]

    def _memoryless(self, parent: OperatorPath) -> list[Selection]:
        """The selections of a tree over the inputs, if that explains the level more cheaply."""
        timeline, explanation, children = self._timeline, self._explanation, self._timeline.children(parent)
        openings = set(timeline.at(timeline.runs[parent].start, len(parent) + 1))
        if not (timeline.revisits(parent) or len(openings) > 1):
            return []
        here = [
            (cost, rows)
            for cost, rows in explanation.costs()
            if parent in (way[:-1] for way in timeline.destinations(rows))
        ]
        spent = self._choices.costs[parent] + sum(cost for cost, _ in here)
        leaves = memoryless_tree(
            timeline,
            self._catalogue,
            parent,
            self._choices.context(children[0], [], []),
            spent,
            [test for each in explanation.reasons for test in each.cause.tests],
            not explanation.delays.exact,
        )
        if not leaves or not self._forget_goals(parent):
            return []
        return [Selection(target, when) for (target,), when in _ordered([(w, (to,)) for w, to in leaves])]

    def _forget_goals(self, parent: OperatorPath) -> bool:
        """Drop the goals that only served to switch at a level. Not if a child's also leads elsewhere."""
        depth, children = len(parent) + 1, self._timeline.children(parent)
        if any(depth in way.depths and len(way.depths) > 1 for node in children for way in self._ways[node]):
            return False
        for node in (node for node in self._ways if within(node, parent) and node != parent):
            self._ways[node] = [way for way in self._ways[node] if way.depths != {depth}]
            for way in self._ways[node]:
                way.choices = [each for each in way.choices if len(each[1][0]) != depth]
        self._choices.doubts[:] = [each for each in self._choices.doubts if each.operator[:-1] != parent]
        return True

    def _opposite(self, *conditions: Term) -> Term:
        return opposite(conditions[0], self._catalogue) if len(conditions) == 1 else denial(*conditions)

    def _around_default(self, parent: OperatorPath, interrupts: list[Interrupt]) -> list[Choice]:
        """The first interrupt that is due, or else a default operator, if every vacancy was filled so."""
        timeline, children = self._timeline, self._timeline.children(parent)
        defaults = [each for each in children if all(each != interrupt.target for interrupt in interrupts)]
        if len(defaults) != 1 or not interrupts or not all(of_inputs_alone(each.when) for each in interrupts):
            return []
        starts = np.concatenate([timeline.runs[each].start for each in children])
        starts = np.setdiff1d(starts, np.concatenate([each.reason.rows for each in interrupts]))
        frame = Frame(timeline, starts, starts)
        due = np.array([*(frame.truth(each.when) for each in interrupts), np.ones(len(starts), bool)])
        targets = [*(each.target for each in interrupts), *defaults]
        chosen = timeline.at(starts, len(parent) + 1)
        agreement = np.mean([targets[k] == each for k, each in zip(due.argmax(axis=0), chosen, strict=True)])
        if agreement < (1.0 if self._explanation.delays.exact else 0.85):
            return []
        return [*((each.when, (each.target,)) for each in interrupts), ((), (defaults[0],))]


def _any(alternatives: list[Conjunction] | tuple[Conjunction, ...]) -> Term:
    return any_of(*(all_of(*each) for each in alternatives))


def _ordered(choices: list[Choice]) -> list[tuple[tuple[OperatorPath, ...], Term]]:
    whens = in_order(when for when, _ in choices)
    return [(targets, all_of(*when)) for when, (_, targets) in zip(whens, choices, strict=True)]


def _ending(way: _Way) -> Ending:
    return Ending(_any(way.goals), tuple(Then(*each) for each in _ordered(way.choices)))
