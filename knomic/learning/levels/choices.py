"""Which operator comes next: after one has reached its goal, and when a parent has just started."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Doubt
from knomic.learning.levels.interrupts import Interrupt
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.switches import Explanation, Reason
from knomic.learning.search.trees import Chooser, cases
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import Conjunction, of_inputs_alone, owned_by
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.program.memory import HasRun, Latest
from knomic.program.statements import within
from knomic.program.terms import Term, inputs_of
from knomic.program.words import operator_name, words

Choice = tuple[Conjunction, tuple[OperatorPath, ...]]
"""The conditions under which an operator comes next. Of several, the one that ran last, or else the first."""


class Choices:
    """Each choice is a small tree, in which a leaf may stand for "whichever ran last": a resumption."""

    def __init__(
        self,
        timeline: Timeline,
        catalogue: Catalogue,
        explanation: Explanation,
        interrupts: Sequence[Interrupt],
        goals: Sequence[Reason],
    ) -> None:
        self._timeline, self._catalogue, self._interrupts = timeline, catalogue, interrupts
        self.known, self._exact = list(explanation.known), explanation.delays.exact
        self.doubts: list[Doubt] = []
        self.costs: dict[OperatorPath, float] = defaultdict(float)  # of the choices under each parent
        # An interrupt that came just as a goal was reached hides which operator it put off.
        self._plain_interruption = np.zeros(len(timeline.leaf), bool)
        for each in interrupts:
            self._plain_interruption[each.reason.rows] = True
        for goal in goals:
            alone = set(timeline.destinations(goal.rows)) <= {each.target for each in interrupts}
            self._plain_interruption[goal.cause.onsets.runs.stop[goal.cause.explained]] = alone

    def after(self, node: OperatorPath, rows: Indices, noticed: Indices) -> list[Choice]:
        """At the switches on `rows`, by what held on the rows where the goal was `noticed`."""
        timeline, runs = self._timeline, self._timeline.runs[node]
        targets = timeline.destinations(rows)
        frame = Frame(timeline, noticed, runs.start[np.searchsorted(runs.stop, rows)], rows - 1)
        before, after = timeline.neighbours(node)
        if len(set(targets)) == 1 and not any(each.target == node for each in self._interrupts):
            return [((), (targets[0],))]
        siblings = [each for each in timeline.children(node[:-1]) if each != node]
        flags = memories.recency([after, before, siblings, *([each] for each in siblings)])
        memory = [*memories.clocks(node), *memories.tallies(timeline, node)]
        context = self.context(node, memory, [*flags, *memories.whereabouts(timeline, node)])
        context = replace(
            context, favoured={*context.favoured, *self._catalogue.changed_between(frame.entry, noticed)}
        )

        # An interrupt may hand back to any operator that it can take over from, seen or not.
        interrupted = {source for each in self._interrupts if each.target == node for source in each.sources}
        resumable = [each for each in siblings if each in (interrupted or targets)]
        eager = bool(interrupted) and timeline.returns_to_source(node)
        return [
            owned_by(each, node) for each in self._choose(node, frame, targets, context, resumable, eager)
        ]

    def first(self, parent: OperatorPath) -> list[Choice]:
        timeline, starts = self._timeline, self._timeline.runs[parent].start
        seen = timeline.switch[starts] | (timeline.opening[starts] & timeline.example[starts])
        starts = starts[seen] if seen.any() else starts
        children, entered = timeline.children(parent), starts[timeline.switch[starts]] - 1
        deepest = max(map(len, timeline.leaves))
        origins = [sorted(set(timeline.at(entered, depth))) for depth in (len(parent), deepest)]
        urgent = {each.target for each in self._interrupts}
        flags = [
            (flag, cost - 3 * any(within(getattr(flag, "operator", ()), each) for each in urgent))
            for flag, cost in memories.recency(origins)
        ]
        context = self.context(children[0], [], [*flags, *memories.recency([children])])
        frame = Frame(timeline, starts, starts, starts - 1)
        resumable = [each for each in children if each not in urgent or timeline.returns_to_source(each)]
        return self._choose(parent, frame, timeline.at(starts, len(parent) + 1), context, resumable, False)

    def context(
        self, node: OperatorPath, memory: list[tuple[Term, float]], flags: Sequence[tuple[Term, float]]
    ) -> Context:
        near = [test for test, user, _ in self.known if within(user, node[:-1])]
        # A number that is tested nearby is no likelier to be tested here against something else.
        favoured = inputs_of(near) & {*self._catalogue.sometimes_absent, *self._catalogue.symbols}
        return Context(memory, [*memories.familiar(self.known, node), *flags], favoured=favoured)

    def _choose(
        self,
        node: OperatorPath,
        frame: Frame,
        targets: list[OperatorPath],
        context: Context,
        resumable: Sequence[OperatorPath],
        eager: bool,
    ) -> list[Choice]:
        """With `eager`, resuming is preferred to a fixed operator where both fit."""
        if (kept := ~self._put_off(frame, targets)).any():
            frame, targets = frame[kept], [target for target, keep in zip(targets, kept, strict=True) if keep]
        seen = Counter(targets)
        labels = [each for each, _ in seen.most_common()]
        resumptions, resumed = self._resumptions(frame, targets, resumable)
        if resumed.all() and (eager or len(labels) > 1):
            return [((), resumptions)]
        if len(labels) == 1:
            return [((), (labels[0],))]

        # An exact expert's every choice has a cause. Anyone's does for going somewhere at all.
        weights = np.array([8.0 if self._exact else max(1.0, 5 / seen[each]) for each in targets])
        right, features = (
            np.array([[t == label for t in targets] for label in labels]),
            Features(frame, self._catalogue, context),
        )
        options = [right, np.vstack([right, resumed])][: 1 + bool(resumed.any())]
        trees = [Chooser(features, each, weights, slips=not self._exact).tree() for each in options]
        tree = min(trees, key=lambda each: each.cost)
        self.costs[max(labels, key=len)[:-1]] += tree.cost
        if (fork := tree.fork) and of_inputs_alone(fork.question.condition):
            self.known.append((fork.question.condition, labels[0], True))
        if fork and fork.rival:
            self._doubt(node, labels, fork.question.condition, fork.rival.condition)
        choices: list[Choice] = []
        for when, leaf in cases(tree, self._catalogue):
            if leaf.label < len(labels):
                choices.append((when, (labels[leaf.label],)))
            else:
                choices.append((when, resumptions))
        return choices

    def _put_off(self, frame: Frame, targets: list[OperatorPath]) -> Mask:
        """Choices that went straight to an interrupt. It will take over by its own rule."""
        due = np.zeros(len(frame), bool)
        for each in self._interrupts:
            if each.target in targets and of_inputs_alone(each.when):
                due |= frame.truth(each.when) & [target == each.target for target in targets]
        return due

    def _resumptions(
        self, frame: Frame, targets: list[OperatorPath], resumable: Sequence[OperatorPath]
    ) -> tuple[tuple[OperatorPath, ...], Mask]:
        """What may be resumed, the usual one first, and the choices that resuming would get right."""
        if len(resumable) < 2:
            return (), np.zeros(len(frame), bool)
        fresh = ~np.any([frame.truth((HasRun(each),)) for each in resumable], axis=0)
        first = Counter(
            target for target, new in zip(targets, fresh, strict=True) if new and target in resumable
        )
        initial = first.most_common(1)[0][0] if first else resumable[0]
        among = (initial, *(each for each in resumable if each != initial))
        holds = {each: frame.truth((Latest(each, among),)) | (fresh & (each == initial)) for each in among}
        resumed = np.array([target in holds and holds[target][k] for k, target in enumerate(targets)])
        hidden = np.zeros(len(frame), bool)
        for urgent in dict.fromkeys(each.target for each in self._interrupts):
            runs = self._timeline.runs[urgent]
            hidden |= np.isin(frame.anchor + 1, runs.stop[~self._plain_interruption[runs.start]])
        return among, resumed | (hidden & bool(resumed[~hidden].any()))

    def _doubt(self, node: OperatorPath, targets: list[OperatorPath], test: Term, rival: Term) -> None:
        first, second = (words(owned_by(each, node)) for each in (test, rival))
        names = " or ".join(map(operator_name, targets))
        text = f'the choice of {names} goes by "{first}", but "{second}" fits as well.'
        self.doubts.append(Doubt(node or targets[0], f"{text} Demonstrate that choice where the two differ."))
