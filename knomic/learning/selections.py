"""Goals and mutually exclusive selections, from the reasons for the switches."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge import conditions as c
from knomic.knowledge.operators import Doubt, Operator
from knomic.knowledge.terms import Term
from knomic.knowledge.words import condition_words, operator_name
from knomic.learning import memories
from knomic.learning.catalogue import Catalogue
from knomic.learning.features import Context, Features
from knomic.learning.frame import Frame
from knomic.learning.interrupts import Interrupt, separate_interrupts
from knomic.learning.splits import opposite
from knomic.learning.switches import Explanation, Reason
from knomic.learning.timeline import Timeline, within
from knomic.learning.trees import Chooser

Choice = tuple[c.Conjunction, OperatorPath]
"""The conditions under which an operator comes next."""


class Selections:
    """Fills in the operators' goals and selections. At each level interrupts come first, then successors."""

    def __init__(
        self,
        timeline: Timeline,
        catalogue: Catalogue,
        explanation: Explanation,
        operators: dict[OperatorPath, Operator],
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self._known, self._exact = explanation.known, explanation.delays.exact
        self._interrupts, self._goals = separate_interrupts(timeline, explanation)
        self._successors: dict[OperatorPath, list[tuple[c.Conjunction, list[Choice]]]] = defaultdict(list)
        self.doubts: list[Doubt] = []
        for reason in self._goals:
            for node in reason.question.sources:
                self._add_goal(node, reason)
        for parent in timeline.runs:
            if timeline.children(parent):
                self._add_level(parent)

    def _add_goal(self, node: OperatorPath, reason: Reason) -> None:
        timeline, runs = self._timeline, self._timeline.runs[node]
        own = np.isin(reason.rows, runs.stop)
        if not own.any():
            return
        rows, goal = reason.rows[own], c.owned_by(reason.cause.conditions, node)
        targets = timeline.destinations(rows)
        frame = Frame(timeline, reason.noticed[own], runs.start[np.searchsorted(runs.stop, rows)], rows - 1)
        before, after = timeline.neighbours(node)
        siblings = [each for each in timeline.children(node[:-1]) if each != node]
        groups = [[each for each in group if each in timeline.runs] for group in (after, before, siblings)]
        flags = memories.recency([*groups, *([each] for each in siblings)])
        memory = [*memories.clocks(node), *memories.tallies(timeline, node)]
        context = self._context(node, memory, [*flags, *memories.whereabouts(timeline, node)])

        # An interrupt may hand back to any operator that it can take over from, seen or not.
        interrupted = {source for each in self._interrupts if each.target == node for source in each.sources}
        resumable = [each for each in siblings if each in interrupted or each in targets]
        eager = bool(interrupted) and timeline.returns_to_source(node)
        choices = c.owned_by(tuple(self._choose(node, frame, targets, context, resumable, eager)), node)

        if here := [choice for choice in choices if len(choice[1]) == len(node)]:
            self._successors[node].append((goal, here))
        if goal or here:
            self._operators[node].goals.append(goal)
        # Leaving for another branch of the hierarchy is the goal of the highest operator that is left.
        reached = c.Achieved(node) if goal or here else c.Underway((node,))
        ending = (reached, *goal * (len(self._ways_out(node)) > 1))
        depths = {len(target) for _, target in choices}
        exits: list[tuple[c.Conjunction, list[Choice]]] = [(when, [((), to)]) for when, to in choices]
        if len(depths) == 1:
            exits = [((), list(choices))]
        for when, onward in exits:
            if (left := node[: len(onward[0][1])]) != node:
                self._operators[left].goals.append((*ending, *when))
                self._successors[left].append(((*ending, *when), onward))

    def _context(
        self, node: OperatorPath, memory: list[tuple[Term, float]], flags: list[tuple[c.Condition, float]]
    ) -> Context:
        near = [(test, user) for test, user in self._known if within(user, node[:-1])]
        return Context(memory, [*memories.familiar(self._known, node), *flags], favoured=c.inputs_of(near))

    def _ways_out(self, node: OperatorPath) -> list[Reason]:
        return [reason for reason in self._goals if node in reason.question.sources]

    def _add_level(self, parent: OperatorPath) -> None:
        interrupts = [each for each in self._interrupts if each.target[:-1] == parent]
        usual: list[Choice] = []
        for node in self._timeline.children(parent):
            groups = self._successors[node]
            for index, (goal, choices) in enumerate(groups):
                rest_alike = all(later == choices for _, later in groups[index:])
                usual += [((c.Achieved(node), *goal * (not rest_alike), *when), to) for when, to in choices]
                if rest_alike:
                    break
        usual += [((c.Vacant(parent), *when), child) for when, child in self._first_steps(parent)]
        ordered = [((c.Underway(tuple(each.sources)), *each.when), each.target) for each in interrupts]
        ordered += self._as_priority_list(parent, interrupts) or usual
        for index, (selection, target) in enumerate(ordered):
            for earlier, other in ordered[:index]:
                if other != target and c.may_coincide(selection, earlier):
                    clash = _clash(selection, earlier)
                    selection += (opposite(clash[0], self._catalogue) if len(clash) == 1 else c.Not(clash),)
            selection = tuple(dict.fromkeys(selection))
            if c.Not(()) not in selection and selection not in self._operators[target].selections:
                self._operators[target].selections.append(selection)

    def _as_priority_list(self, parent: OperatorPath, interrupts: list[Interrupt]) -> list[Choice]:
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
        if np.mean([targets[k] == each for k, each in zip(due.argmax(axis=0), chosen, strict=True)]) < (
            1.0 if self._exact else 0.85
        ):
            return []
        vacant = c.Vacant(parent, tuple(each for each in children if self._successors[each]))
        return [*(((vacant, *each.when), each.target) for each in interrupts), ((vacant,), defaults[0])]

    def _first_steps(self, parent: OperatorPath) -> list[Choice]:
        timeline, starts = self._timeline, self._timeline.runs[parent].start
        seen = timeline.switch[starts] | (timeline.opening[starts] & timeline.example[starts])
        starts = starts[seen] if seen.any() else starts
        children, depth = timeline.children(parent), len(parent)
        entered = starts[timeline.switch[starts]] - 1
        origins = [sorted(set(timeline.at(entered, deep))) for deep in (depth, depth + 99)]
        context = self._context(children[0], [], memories.recency([*origins, children]))
        frame = Frame(timeline, starts, starts, starts - 1)
        return self._choose(parent, frame, timeline.at(starts, depth + 1), context, children, eager=False)

    def _choose(
        self,
        node: OperatorPath,
        frame: Frame,
        targets: list[OperatorPath],
        context: Context,
        resumable: Sequence[OperatorPath],
        eager: bool,
    ) -> list[Choice]:
        """A tree over the targets. One leaf may stand for "whichever of `resumable` ran last"."""
        labels: list[OperatorPath | None] = [each for each, _ in Counter(targets).most_common()]
        fresh = ~np.any([frame.truth((c.Latest(each, (each,)),)) for each in resumable or [node]], axis=0)
        first = Counter(
            target for target, new in zip(targets, fresh, strict=True) if new and target in resumable
        )
        initial = first.most_common(1)[0][0] if first else next(iter(resumable), ())
        resumptions = {each: c.Latest(each, tuple(resumable), initial) for each in resumable}
        right = [[target == label for target in targets] for label in labels]
        holds = {each: frame.truth((test,)) for each, test in resumptions.items()}
        resumed = [target in holds and holds[target][k] for k, target in enumerate(targets)]
        may_resume = len(resumable) > 1 and any(resumed)
        leaves: list[tuple[c.Conjunction, int]] = [((), 0)]
        if may_resume and all(resumed) and (eager or len(labels) > 1):
            labels = [None]
        elif len(labels) > 1:
            # An exact expert's every choice has a cause. Anyone's does for going somewhere at all.
            seen, features = Counter(targets), Features(frame, self._catalogue, context)
            weights = np.array([8.0 if self._exact else max(1.0, 5 / seen[each]) for each in targets])
            options = [right, [*right, resumed]][: 1 + may_resume]
            trees = [
                Chooser(features, np.array(each), weights, slips=not self._exact).tree() for each in options
            ]
            tree = min(trees, key=lambda each: each.cost)
            leaves = [(when, leaf.label) for when, leaf in tree.leaves(self._catalogue)]
            labels.append(None)
            if tree.test and tree.rival:
                self._doubt_choice(node, targets, tree.test.condition, tree.rival.condition)
        choices: list[Choice] = []
        for when, label in leaves:
            if named := labels[label]:
                choices.append((when, named))
            else:
                choices += [((*when, test), each) for each, test in resumptions.items()]
        return choices

    def _doubt_choice(
        self, node: OperatorPath, targets: list[OperatorPath], test: c.Condition, rival: c.Condition
    ) -> None:
        names = " and ".join(dict.fromkeys(map(operator_name, targets)))
        first, second = (condition_words(c.owned_by(each, node)) for each in (test, rival))
        text = (
            f"the choice between {names} goes by whether {first}, but whether {second} fits as well. "
            "Demonstrate that choice where the two disagree."
        )
        self.doubts.append(Doubt(node, text))


def _clash(selection: c.Conjunction, earlier: c.Conjunction) -> c.Conjunction:
    """What must be denied for `selection` to give way to an earlier one."""
    implied = isinstance(earlier[0], c.Underway) and c.situations(selection) <= c.situations(earlier)
    return tuple(each for each in earlier[implied:] if each not in selection)
