"""A level at which the present inputs alone say which operator runs, by a small tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.laws.cases import telling_moments
from knomic.learning.laws.lateness import LAG
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.trees import Chooser, Node, cases
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Test
from knomic.program.logic import conjuncts, flipped

_SHORT_RUN, _DEAR_OPERATOR = 10, 25.0  # steps, and nats
_MEMORY = 6.0  # what it costs to suppose that the expert remembers anything
_ROUNDABOUT = 5.0  # for each further leaf that leads to one operator
_MOST_MOMENTS, _EXACTING = 1500, 4.0
_MOST_WRONG, _MOST_SWITCHES = (
    0.08,
    0.6,
)  # shares: of the steps, and of each operator's starts that must be made


def memoryless_tree(
    timeline: Timeline,
    catalogue: Catalogue,
    parent: OperatorPath,
    context: Context,
    rival_cost: float,
    lent: Sequence[Test],
    late: bool,
) -> Sequence[tuple[Conjunction, OperatorPath]]:
    """Its leaves, if it costs less with its mistakes than explaining each switch did, and makes the switches.

    Switches say little where runs are short. There every step is needed as evidence. The `context` has the
    tests that explained the switches for less than their price, which is that in `lent`.
    """
    children, whole = timeline.children(parent), Frame.over(timeline, parent)
    brief = len(whole) <= _SHORT_RUN * sum(len(timeline.runs[child]) for child in children)
    if len(children) < 2 or not (brief or (not late and rival_cost >= _DEAR_OPERATOR * len(children))):
        return []
    running = np.array([timeline.under(child)[timeline.leaf[whole.rows]] for child in children])
    right = running.copy()
    for lead in range(1, LAG * late):  # the inputs may already call for what a late expert does next
        right[:, :-lead] |= running[:, lead:]
    kept = telling_moments(running.argmax(axis=0).astype(float), _MOST_MOMENTS)

    def tree(context: Context) -> Node:
        features = Features(whole[kept], catalogue, context)
        return Chooser(
            features, right[:, kept], np.full(len(kept), 1.5 if late else _EXACTING), late
        ).plain_tree()

    # One comparison of two sensors can mimic several thresholds, and lead the greedy search astray.
    best = min(tree(plain := replace(context, pairs=False)), tree(context), key=lambda each: each.cost)
    cost = best.cost
    if best.size > len(children) and (debt := _debt(best, lent)):
        best = own if (own := tree(replace(plain, flags=()))).cost < cost + debt else best
    leaves = [(when, leaf.label) for when, leaf in cases(best, catalogue)]
    chosen = np.select([whole.truth(when) for when, _ in leaves], [label for _, label in leaves])
    wrong = ~right[chosen, np.arange(len(whole))]
    # A tree that is right only once an operator has started goes by its effect, and would wait for ever.
    labels = running.argmax(axis=0)
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    called = np.any(
        [chosen[np.maximum(starts - lag, 0)] == labels[starts] for lag in range(1 + LAG * late)], axis=0
    )
    seen = np.bincount(labels[starts], minlength=len(children))
    made = (np.bincount(labels[starts], called, len(children)) + 1 >= _MOST_SWITCHES * seen).all()
    sound = not wrong.any() or (brief and made and wrong.mean() < _MOST_WRONG)
    extra = max(len(leaves) - len(children), 0)
    cheaper = len(leaves) <= 3 * len(children) and cost + _ROUNDABOUT * extra < rival_cost + _MEMORY
    return (
        [(when, children[label]) for when, label in leaves]
        if sound and cheaper and (made or not late)
        else []
    )


def _debt(tree: Node, lent: Sequence[Test]) -> float:
    """What it cost to find the tests that it was lent, which the switches pay for only if they stay."""
    used = {test for each in tree.nodes() if each.fork for test in conjuncts(each.fork.question.condition)}
    prices = {each.condition: each.cost for each in sorted(lent, key=lambda each: each.cost)}
    return sum(cost for test, cost in prices.items() if test in used or flipped(test) in used)
