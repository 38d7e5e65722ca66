"""Goals and mutually exclusive selections, from the reasons for the switches."""

from collections import defaultdict

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge import conditions as c
from knomic.knowledge.operators import Operators
from knomic.knowledge.terms import Input
from knomic.learning.catalogue import Catalogue
from knomic.learning.choices import Choice, Choices
from knomic.learning.frame import Frame
from knomic.learning.interrupts import Interrupt, separate_interrupts
from knomic.learning.memoryless import memoryless_tree
from knomic.learning.priorities import priority_list
from knomic.learning.splits import opposite
from knomic.learning.switches import Explanation, Reason
from knomic.learning.timeline import Timeline, within


class Selections:
    """Fills in the operators' goals and selections. At each level interrupts come first, then successors."""

    def __init__(
        self, timeline: Timeline, catalogue: Catalogue, explanation: Explanation, operators: Operators
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self._explanation, self._intended = explanation, explanation.as_intended(timeline)
        self._goal_levels: list[
            tuple[OperatorPath, c.Conjunction, set[int]]
        ] = []  # the depths that each leads to
        self._interrupts, goals = separate_interrupts(timeline, explanation)
        self._choices = Choices(timeline, catalogue, explanation, self._interrupts, goals)
        self._successors: dict[OperatorPath, list[tuple[c.Conjunction, list[Choice]]]] = defaultdict(list)
        for node in operators:
            groups = self._by_destination(node, goals)
            for group in groups:
                self._add_goals(node, group, alone=len(groups) == 1 and not timeline.revisits(node[:-1]))
        for parent in timeline.runs:
            if timeline.children(parent):
                self._add_level(parent)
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

    def _add_goals(self, node: OperatorPath, reasons: list[Reason], alone: bool) -> None:
        """Goals that share one choice of successor. They are `alone` if it will get no others."""
        rows, noticed = np.concatenate([(each.rows, each.noticed) for each in reasons], axis=1)
        choices = self._choices.after(node, rows, noticed)
        here = [choice for choice in choices if len(choice[1]) == len(node)]
        goals = [c.owned_by(reason.cause.conditions, node) for reason in reasons]
        self._successors[node] += [(goal, here) for goal in goals if here]
        depths = {len(target) for _, target in choices}
        self._goal_levels += [(node, goal, set(depths)) for goal in goals]
        passing = goals == [()] and not here  # a one-step operator that only ends its parent
        self._operators[node].goals += goals * (not passing)

        # Leaving for another branch of the hierarchy is the goal of the highest operator that is left.
        reached = c.Underway((node,)) if passing else c.Achieved(node)
        exits: list[tuple[c.Conjunction, list[Choice]]] = [(when, [((), to)]) for when, to in choices]
        if len(depths) == 1:
            exits = [((), choices)]
        for when, onward in exits:
            if (left := node[: len(onward[0][1])]) != node:
                for goal in [()] if alone else goals:
                    self._operators[left].goals.append((reached, *goal, *when))
                    self._goal_levels.append((left, (reached, *goal, *when), {len(left)}))
                    self._successors[left].append(((reached, *goal, *when), onward))

    def _add_level(self, parent: OperatorPath) -> None:
        ordered = self._reactive(parent) or self._memoryless(parent) or self._sequential(parent)
        for index, (selection, target) in enumerate(ordered):
            for earlier, other in ordered[:index]:
                if other != target and c.may_coincide(selection, earlier):
                    selection += (self._opposite(*_clash(selection, earlier)),)
            selection = tuple(dict.fromkeys(selection))
            if c.Not(()) not in selection and selection not in self._operators[target].selections:
                self._operators[target].selections.append(selection)

    def _reactive(self, parent: OperatorPath) -> list[Choice]:
        """The selections of a priority list, if one explains the level. Its goals replace the children's."""
        children = self._timeline.children(parent)
        tests = [
            *(reason.cause.conditions for reason in self._explanation.reasons),
            *((test,) for test, *_ in self._choices.known),
        ]
        presences = sorted(c.inputs_of(tests) & self._catalogue.sometimes_absent)
        tests[:0] = [(c.Present(Input(name)),) for name in presences]
        tests += [
            (change(each[0]),) for each in tests if len(each) == 1 for change in (c.flipped, self._opposite)
        ]
        plain = [each for each in dict.fromkeys(tests) if c.of_inputs_alone(each)]
        goals = {child: [goal for goal, _ in self._successors[child]] for child in children}
        ranked = priority_list(
            self._intended, parent, sorted(plain, key=len), goals, self._explanation.delays.exact
        )
        interrupts: list[tuple[Choice, tuple[OperatorPath, ...]]] = []
        for rank, each in enumerate(ranked[:-1]):
            lower = tuple(other.operator for other in ranked[rank + 1 :])
            interrupts += [((cause, each.operator), lower) for cause in each.causes]
        if not ranked or not self._forget_goals(parent):
            return []
        for each in ranked[:-1]:
            self._operators[each.operator].goals += each.goals or [
                tuple(self._opposite(*cause) for cause in each.causes)
            ]
        return self._by_priority(interrupts, ranked[-1].operator)

    def _memoryless(self, parent: OperatorPath) -> list[Choice]:
        """The selections of a tree over the inputs, if that explains the level more cheaply."""
        timeline, explanation, children = self._timeline, self._explanation, self._timeline.children(parent)
        openings = set(timeline.at(timeline.runs[parent].start, len(parent) + 1))
        if not explanation.delays.exact or not (timeline.revisits(parent) or len(openings) > 1):
            return []
        here = [
            (cost, rows)
            for cost, rows in explanation.costs()
            if parent in (way[:-1] for way in timeline.destinations(rows))
        ]
        spent = self._choices.costs[parent] + sum(cost for cost, _ in here)
        leaves = memoryless_tree(
            timeline, self._catalogue, parent, self._choices.context(children[0], [], []), spent
        )
        if not leaves or not self._forget_goals(parent):
            return []
        vacant = c.Vacant(parent, tuple(each for each in children if self._operators[each].goals))
        return [
            ((opening, *when), target)
            for when, target in leaves
            for opening in (c.Underway(tuple(each for each in children if each != target)), vacant)
        ]

    def _forget_goals(self, parent: OperatorPath) -> bool:
        """Drop the goals that only served to switch at a level. Not if a child's also ends the parent."""
        depth = len(parent) + 1
        serving = [each for each in self._goal_levels if within(each[0], parent) and depth in each[2]]
        if any(len(node) == depth and len(depths) > 1 for node, _, depths in serving):
            return False
        for node, goal, depths in serving:
            depths.remove(depth)
            if not depths:
                self._operators[node].goals = [each for each in self._operators[node].goals if each != goal]
        self._choices.doubts[:] = [each for each in self._choices.doubts if each.operator[:-1] != parent]
        return True

    def _by_priority(
        self, interrupts: list[tuple[Choice, tuple[OperatorPath, ...]]], default: OperatorPath
    ) -> list[Choice]:
        """Each takes over from its sources, or fills a vacancy, unless one before it is due."""
        parent, ordered, passed = default[:-1], list[Choice](), list[Choice]()
        vacant = c.Vacant(
            parent, tuple(each for each in self._timeline.children(parent) if self._operators[each].goals)
        )
        for (when, target), sources in [*interrupts, (((), default), ())]:
            first = (*when, *(self._opposite(*higher) for higher, other in passed if other != target))
            ordered += [((c.Underway(sources), *first), target)] * bool(sources) + [
                ((vacant, *first), target)
            ]
            passed.append((when, target))
        return ordered

    def _opposite(self, *conditions: c.Condition) -> c.Condition:
        return opposite(conditions[0], self._catalogue) if len(conditions) == 1 else c.Not(conditions)

    def _sequential(self, parent: OperatorPath) -> list[Choice]:
        interrupts = [each for each in self._interrupts if each.target[:-1] == parent]
        urgent: list[Choice] = [
            ((c.Underway(tuple(each.sources)), *each.when), each.target) for each in interrupts
        ]
        return self._around_default(parent, interrupts) or urgent + self._successions(parent)

    def _successions(self, parent: OperatorPath) -> list[Choice]:
        usual: list[Choice] = []
        for node in self._timeline.children(parent):
            groups = self._successors[node]
            for index, (goal, choices) in enumerate(groups):
                rest_alike = all(later == choices for _, later in groups[index:])
                usual += [((c.Achieved(node), *goal * (not rest_alike), *when), to) for when, to in choices]
                if rest_alike:
                    break
        return usual + [((c.Vacant(parent), *when), child) for when, child in self._choices.first(parent)]

    def _around_default(self, parent: OperatorPath, interrupts: list[Interrupt]) -> list[Choice]:
        """The first interrupt that is due, or else a default operator, if every vacancy was filled so."""
        timeline, children = self._timeline, self._timeline.children(parent)
        defaults = [each for each in children if all(each != interrupt.target for interrupt in interrupts)]
        if (
            len(defaults) != 1
            or not interrupts
            or not all(c.of_inputs_alone(each.when) for each in interrupts)
        ):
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
        return self._by_priority(
            [((each.when, each.target), tuple(each.sources)) for each in interrupts], defaults[0]
        )


def _clash(selection: c.Conjunction, earlier: c.Conjunction) -> c.Conjunction:
    """What must be denied for `selection` to give way to an earlier one."""
    implied = isinstance(earlier[0], c.Underway) and c.situations(selection) <= c.situations(earlier)
    return tuple(each for each in earlier[implied:] if each not in selection)
