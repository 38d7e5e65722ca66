"""The learners under comparison. Each takes demonstrations and returns a maker of fresh policies."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

import pyarrow as pa

import knomic
from benchmarks.harness import Learner, Policy
from benchmarks.slot_peer import on_slots
from benchmarks.tree_peer import learn_trees
from knomic.interfaces.domain import Inputs, Values
from knomic.learned import Learned
from knomic.traces.trace import Trace


def learn_knomic(tables: Sequence[pa.Table], classic: bool = False) -> Callable[[], Policy]:
    return in_soar(knomic.learn(list(tables), classic=classic))


def in_soar(learned: Learned) -> Callable[[], Policy]:
    """Save the rule file, and run that."""
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "agent.soar")
        learned.save(rules)
        agent = knomic.Agent.load(rules)

    def fresh() -> Policy:
        agent.reset()
        return lambda inputs, time: agent.step(inputs, time=time)

    return fresh


LEARNERS: dict[str, Learner] = {
    "knomic": learn_knomic,
    "classic": partial(learn_knomic, classic=True),
    "trees": on_slots(learn_trees),
    "unpruned-trees": on_slots(partial(learn_trees, prune=False)),
}


def trees_from(trace: Trace, step_seconds: float) -> type:
    """The peer, as a script that plays in a domain."""
    fresh = LEARNERS["trees"]([trace.select([k]).to_table() for k in range(len(trace.episodes))])

    class Trees:
        def __init__(self) -> None:
            self._act, self._times = fresh(), count(0.0, step_seconds)

        def __call__(self, inputs: Inputs) -> Values:
            return dict(self._act(dict(inputs), next(self._times)))

    return Trees
