"""The verdict: learn again without some demonstrations, and replay those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Doubt, Knowledge, Operator
from knomic.program.statements import Program
from knomic.program.terms import Const, Input, parts_of, rewritten
from knomic.traces.trace import Trace
from knomic.verdict.faults import fault_finder
from knomic.verdict.following import Fault, Straying

_FOLDS, _FEW = 4, 8
_NEAR = 0.1  # the share by which two readings of one threshold may differ

Relearning = Callable[[Sequence[int]], tuple[Program, Knowledge]]
"""Learns from the episodes of these numbers."""


class Verdict(StrEnum):
    HOLDS = "holds"
    UNSURE = "unsure"
    FAILS = "fails"


@dataclass(frozen=True)
class Judgement:
    """`faults` are those in the `tried` demonstrations: `held_out` ones, unless the agent fails its own."""

    verdict: Verdict
    tried: int
    held_out: bool
    faults: tuple[Fault, ...]
    guessed: bool = False  # something on which much depends, such as which object is chosen

    def despite(self, doubts: Iterable[Doubt]) -> "Judgement":
        """No demonstration can test what none of them shows."""
        guessed = self.verdict == Verdict.HOLDS and any(each.decisive for each in doubts)
        return replace(self, verdict=Verdict.UNSURE, guessed=True) if guessed else self

    @property
    def missed(self) -> int:
        return _missed(self.faults)

    @property
    def by_place(self) -> dict[tuple[OperatorPath, str | Straying], list[Fault]]:
        """The commonest first."""
        places = defaultdict(list)
        for each in self.faults:
            places[each.operator, each.at].append(each)
        return dict(sorted(places.items(), key=lambda place: -len(place[1])))


def judge(program: Program, knowledge: Knowledge, trace: Trace, relearn: Relearning) -> Judgement:
    """Many demonstrations are judged by a few of them first, since what holds from few holds from more."""
    count, faults = len(trace.episodes), fault_finder(knowledge, trace)

    def excused(fault: Fault, trial: Knowledge) -> bool:
        """A trial has fewer examples, so it may miss what all of them together put beyond chance.

        That says nothing of the choice of an object. A person's laws are known only roughly,
        so one counts as wrong only if the final agent's is too.
        """
        attested = (
            ()
            if own or knowledge.meanings
            else knowledge.operators.get(fault.operator, Operator(())).attested
        )
        if fault.switching:
            timing = fault.at in (Straying.EARLY, Straying.LATE)
            return _alike(fault.operator, knowledge, trial) or (timing and "" in attested)
        mended = all((each.operator, each.at) != (fault.operator, fault.at) for each in own)
        return fault.at in attested or bool(knowledge.person and mended)

    def held_out(folds: list[range], most: int) -> Judgement:
        found, again = list[Fault](), {(each.episode, each.operator, each.at) for each in own}
        tried, planned = 0, sum(map(len, folds))
        for left_out in folds:
            other, its_knowledge = relearn([k for k in range(count) if k not in left_out][:most])
            found += (
                each
                for each in faults(other, left_out)
                if (each.episode, each.operator, each.at) in again or not excused(each, its_knowledge)
            )
            tried += len(left_out)
            if _graded(_missed(found), planned) == _graded(_missed(found) + planned - tried, planned):
                break  # the rest could not change it
        return Judgement(_graded(_missed(found), planned), tried, True, tuple(found))

    own = faults(program, range(count))
    if _graded(_missed(own), count) == Verdict.FAILS:
        return Judgement(Verdict.FAILS, count, False, tuple(own))
    if count == 1:
        return Judgement(Verdict.UNSURE, count, False, ())
    if knowledge.person and _missed(own) >= max(count / _FOLDS, 2):  # much is allowed for hands already
        return Judgement(Verdict.UNSURE, count, False, tuple(own))
    quick = held_out([range(_FEW)], _FEW) if count > 2 * _FEW else None
    found = quick if quick and quick.verdict == Verdict.HOLDS else held_out(_folds(count), count)
    if found.verdict == Verdict.HOLDS and _graded(_missed(own), count) != Verdict.HOLDS:
        return Judgement(Verdict.UNSURE, count, False, tuple(own))  # it may not be as the trials were
    return found


def _folds(count: int) -> list[range]:
    """Each leaves out a quarter of the demonstrations, until at least four have been left out."""
    folds = [range(first, count, _FOLDS) for first in range(min(count, _FOLDS))]
    return folds[: np.searchsorted(np.cumsum([len(each) for each in folds]), _FOLDS) + 1]


def _missed(faults: Iterable[Fault]) -> int:
    return len({each.episode for each in faults})


def _graded(missed: int, tried: int) -> Verdict:
    share = missed / tried
    return Verdict.HOLDS if share <= 1 / 4 else Verdict.FAILS if share > 1 / 2 else Verdict.UNSURE


def _alike(path: OperatorPath, first: Knowledge, second: Knowledge) -> bool:
    """Whether both switch around an operator by the same tests, with nearly the same thresholds.

    A recording cannot show that a slightly later switch would have come, since the expert had moved on.
    """
    around = [path[:depth] for depth in range(len(path) + 1)]
    ours, theirs = (
        _with_meanings(tuple(_switching(each.operators.get(node)) for node in around), each)
        for each in (first, second)
    )
    if rewritten(ours, _without_number) != rewritten(theirs, _without_number):
        return False
    return bool(np.allclose(_numbers(ours), _numbers(theirs), _NEAR, 0))


def _switching(operator: Operator | None) -> tuple[object, ...]:
    return (*operator.endings, *operator.choices) if operator else ()


def _with_meanings(statements: object, knowledge: Knowledge) -> object:
    """With the tallies and the picks that they go by."""
    return rewritten(
        statements, lambda part: knowledge.meanings.get(part.name) if isinstance(part, Input) else None
    )


def _without_number(part: object) -> Const | None:
    return Const(0) if isinstance(part, Const) and type(part.value) in (int, float) else None


def _numbers(statements: object) -> list[float]:
    return [float(each.value) for each in parts_of(statements) if _without_number(each)]  # type: ignore[attr-defined]
