"""Which operators interrupt which, and in what order of priority."""

from dataclasses import dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.questions import Question
from knomic.learning.search.switches import Explanation, Reason
from knomic.learning.terms.algebra import Conjunction, of_inputs_alone
from knomic.learning.terms.frame import Frame


@dataclass(eq=False)
class Interrupt:
    reason: Reason
    target: OperatorPath
    sources: list[OperatorPath]  # the siblings that it takes over from

    @property
    def when(self) -> Conjunction:
        return self.reason.cause.conditions


def separate_interrupts(timeline: Timeline, explanation: Explanation) -> tuple[list[Interrupt], list[Reason]]:
    """The interrupts, highest priority first, and the remaining reasons, which are goals."""
    found: dict[tuple[OperatorPath, Conjunction], Interrupt] = {}
    triggered = {reason.question.target for reason in explanation.reasons}
    ways = [
        reason.question.target or _sole_way(timeline, reason, triggered) for reason in explanation.reasons
    ]
    urgent = triggered | {way for way in ways if way and timeline.returns_to_source(way)}
    goals = []
    for reason, target in zip(explanation.reasons, ways, strict=True):
        if target and target in urgent:
            if same := found.get(key := (target, reason.cause.conditions)):
                reason = replace(reason, rows=np.union1d(reason.rows, same.reason.rows))
            found[key] = Interrupt(reason, target, sorted(set(timeline.at(reason.rows - 1, len(target)))))
        else:
            goals.append(reason)
    interrupts = list(found.values())
    ranked = _by_priority(timeline, interrupts)
    for each in ranked:
        seen = {node for other in interrupts if other.target == each.target for node in other.sources}
        each.sources = [
            node
            for node in timeline.children(each.target[:-1])
            if node in each.sources
            or (
                (node in seen or (node not in urgent and _could_leave(timeline, node, each.target)))
                and not _ignores(timeline, node, each.when, explanation)
            )
        ]
    real = [each for each in ranked if not _is_shared_goal(timeline, each)]
    shared = [
        replace(each.reason, question=Question(tuple(each.sources))) for each in ranked if each not in real
    ]
    return real, goals + shared


def _is_shared_goal(timeline: Timeline, interrupt: Interrupt) -> bool:
    """Whether it interrupts nothing: for each of its sources it is simply the one way on."""
    level = interrupt.target[:-1]
    ways = ({way for way in timeline.neighbours(each)[1] if way[:-1] == level} for each in interrupt.sources)
    return bool(interrupt.reason.question.target) and all(each == {interrupt.target} for each in ways)


def _sole_way(timeline: Timeline, reason: Reason, triggered: set[OperatorPath | None]) -> OperatorPath | None:
    """The one sibling that a goal on the inputs leads to, if its operator has other work to do."""
    source, *namesakes = reason.question.sources
    target, *others = set(timeline.destinations(reason.rows))
    if namesakes or others or len(target) != len(source) or not of_inputs_alone(reason.cause.conditions):
        return None
    last = set(timeline.at(reason.rows - 1, len(source) + 1)) - {source}
    onward = (way for each in last for way in timeline.neighbours(each)[1] if way not in triggered)
    cut_short = len(last) > 1 or any(way[:-1] == source for way in onward)
    goes_on = any(way != target and way[:-1] == source[:-1] for way in timeline.neighbours(source)[1])
    return (
        target
        if cut_short or goes_on or (target in triggered and timeline.returns_to_source(target))
        else None
    )


def _could_leave(timeline: Timeline, node: OperatorPath, target: OperatorPath) -> bool:
    """Whether it is safe to assume an interrupt that was never seen: the agent must be able to come back."""
    if node == target or timeline.returns_to_source(target):
        return node != target
    reached, frontier = {target}, [target]
    while frontier:
        fresh = set(timeline.neighbours(frontier.pop())[1]) - reached
        reached |= fresh
        frontier += fresh
    return bool(timeline.neighbours(node)[1]) and (node in reached or len(reached) == 1)


def _ignores(timeline: Timeline, node: OperatorPath, when: Conjunction, explanation: Explanation) -> bool:
    runs = timeline.runs[node]
    none = np.zeros(len(runs), bool)
    onsets = Onsets(timeline, runs, none, explanation.delays, none)
    usually = Frame.over(timeline, node).truth(when).mean() > 0.5  # runs may be too short to show it
    return bool(usually or (onsets.judge(when)[0] == 0).any())


def _by_priority(timeline: Timeline, interrupts: list[Interrupt]) -> list[Interrupt]:
    """One outranks another if it takes over from it, or was chosen when both were due."""
    wins = np.zeros((len(interrupts), len(interrupts)))
    for i, first in enumerate(interrupts):
        rows = first.reason.rows
        frame = Frame(timeline, rows, rows, rows - 1)
        for j, second in enumerate(interrupts):
            if first.target != second.target and first.target[:-1] == second.target[:-1]:
                wins[i, j] = 3 * (second.target in first.sources) + frame.truth(second.when).sum()
    beaten, left, order = wins < wins.T, list(range(len(interrupts))), []
    while left:
        order.append(min(left, key=lambda i: beaten[i, left].sum()))
        left.remove(order[-1])
    return [interrupts[i] for i in order]
