"""A level at which the present inputs alone say which operator runs, by a small tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.laws.cases import telling_moments
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.trees import Chooser, Node
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame

_SHORT_RUN, _DEAR_OPERATOR = 10, 25.0  # steps, and nats
_MEMORY = 6.0  # what it costs to suppose that the expert remembers anything
_MOST_MOMENTS, _EXACTING = 1500, 4.0


def memoryless_tree(
    timeline: Timeline, catalogue: Catalogue, parent: OperatorPath, context: Context, rival_cost: float
) -> Sequence[tuple[Conjunction, OperatorPath]]:
    """Its leaves, if it is right on every step and costs less than explaining each switch did.

    Switches say little where runs are short. There every step is needed as evidence.
    """
    children, whole = timeline.children(parent), Frame.over(timeline, parent)
    runs = sum(len(timeline.runs[child]) for child in children)
    if len(children) < 2 or (len(whole) > _SHORT_RUN * runs and rival_cost < _DEAR_OPERATOR * len(children)):
        return []
    running = np.array([timeline.under(child)[timeline.leaf[whole.rows]] for child in children])
    kept = telling_moments(running.argmax(axis=0).astype(float), _MOST_MOMENTS)

    def tree(pairs: bool) -> Node:
        features = Features(whole[kept], catalogue, replace(context, pairs=pairs))
        return Chooser(features, running[:, kept], np.full(len(kept), _EXACTING), slips=False).plain_tree()

    # One comparison of two sensors can mimic several thresholds, and lead the greedy search astray.
    best = min(tree(False), tree(True), key=lambda each: each.cost)
    leaves = [(when, leaf.label) for when, leaf in best.leaves(catalogue)]
    right = all(running[label][whole.truth(when)].all() for when, label in leaves)
    return (
        [(when, children[label]) for when, label in leaves]
        if right and len(leaves) <= 2 * len(children) and best.cost < rival_cost + _MEMORY
        else []
    )
