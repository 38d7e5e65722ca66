"""Which of an action's laws applies when: a small tree if there is one, and else the best that can be had."""

from dataclasses import dataclass, replace

import numpy as np

from knomic.learning.laws.scores import MOST_OPTIONS, ScoreContest
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.search.trees import Chooser, cases, is_contrived
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.program.terms import Term
from knomic.traces.runs import runs_of

_TELLING_STEPS = 6


@dataclass(frozen=True)
class Decision:
    leaves: list[tuple[Conjunction, int]]  # mutually exclusive, each with its label
    cost: float
    right: Mask  # the labels that it was judged by
    crisp: bool = True  # a few tests give nearly every moment its label
    contrived: bool = False
    rivals: tuple[Term, Term] | None = None  # its first test, and another that does as well


def decide(features: Features, right: Mask, weights: Floats, slips: bool, sums: bool) -> Decision:
    """With `sums`, a test may be on a weighted sum of inputs."""
    chooser = Chooser(features, right, weights, slips)
    tree = chooser.tree() if sums else chooser.plain_tree()
    leaves = list(cases(tree, features.catalogue))
    wrong = (
        sum(weights[leaf.moments] @ ~right[leaf.label, leaf.moments] for _, leaf in leaves) / weights.sum()
    )
    crisp = len(leaves) <= len({leaf.label for _, leaf in leaves}) + 4 and wrong <= (0.04 if slips else 0.005)
    cost = tree.cost
    if not crisp:
        Chooser(features, right, weights * _independence(features.frame, right), slips).prune(tree)
        leaves = list(cases(tree, features.catalogue))
    rivals = (fork.question.condition, fork.rival.condition) if (fork := tree.fork) and fork.rival else None
    return Decision(
        [(when, leaf.label) for when, leaf in leaves], cost, right, bool(crisp), is_contrived(tree), rivals
    )


def _independence(frame: Frame, right: Mask) -> Floats:
    """What each moment counts for. A label that stays is few observations, however long it does."""
    lengths = runs_of(right.argmax(axis=0) + 1j * frame.entry).lengths
    return np.repeat(np.minimum(_TELLING_STEPS / lengths, 1), lengths)


def with_contest(decision: Decision, features: Features) -> Decision:
    """Linear scores in place of a tree, if they explain more for less."""
    right, moments = decision.right, np.flatnonzero(decision.right.sum(axis=0) == 1)
    if len(moments) < 100 or not 1 < np.count_nonzero(right[:, moments].any(axis=1)) <= MOST_OPTIONS:
        return decision
    leaves, cost = ScoreContest(features, right.argmax(axis=0)).leaves(moments)
    return (
        replace(decision, leaves=leaves, cost=cost, contrived=True, rivals=None)
        if 1.5 * cost < decision.cost
        else decision
    )
