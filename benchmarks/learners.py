"""The learners under comparison. Each takes demonstrations and returns a maker of fresh policies."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

import knomic
from benchmarks.harness import Learner, Policy
from benchmarks.slot_peer import on_slots
from benchmarks.tree_peer import learn_trees


def learn_knomic(tables: Sequence[pa.Table], classic: bool = False) -> Callable[[], Policy]:
    """Learn a rule file, and run it in Soar."""
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "agent.soar")
        knomic.learn(list(tables), classic=classic).save(rules)
        agent = knomic.Agent.load(rules)

    def fresh() -> Policy:
        agent.reset()
        return lambda inputs, time: agent.step(inputs, time=time)

    return fresh


LEARNERS: dict[str, Learner] = {
    "knomic": learn_knomic,
    "classic": partial(learn_knomic, classic=True),
    "trees": on_slots(learn_trees),
}
