import pytest

from benchmarks.harness import Task, demonstrations, success_rate
from benchmarks.tasks import TASKS

pytest.importorskip("sklearn")


class Kettle(Task):
    """So simple that cloning must succeed."""

    horizon = 200
    names = ("heat", "pour")

    def setup(self):
        self.params, self.temperature = {}, float(self.rng.randint(5, 60))

    def sense(self):
        return {"temperature": self.temperature}

    def advance(self):
        self.temperature += 1
        return self.temperature > 95 if self.command.get("pour") else None

    def expert(self, s):
        return self.names[s["temperature"] >= 100], {"pour": s["temperature"] >= 100}


class FlatKettle(Kettle):
    names = ("", "")


@pytest.mark.parametrize("kind", [Kettle, FlatKettle])
def test_the_tree_peer_clones_a_simple_expert(kind):
    from benchmarks.tree_peer import learn_trees

    assert success_rate(kind, learn_trees(demonstrations(kind, 6)), 10) == 1


def test_the_timed_script_fits_a_tree_for_each_operator_and_control():
    from benchmarks.tree_fit import fit

    operators, controls = 7, 5
    trees = fit(demonstrations(TASKS["washer"], 3))
    # The last operator is never left, and one more tree picks the first.
    assert len(trees) == operators * controls + operators


def test_the_timed_script_is_cross_validated_on_the_folds_of_the_verdict():
    from benchmarks.tree_fit import fit, verdict_folds
    from knomic.verdict.judging import _folds

    assert all(verdict_folds(count) == _folds(count) for count in range(1, 20))
    assert {len(tree.errors) for tree in fit(demonstrations(Kettle, 4), folds=verdict_folds(4))} == {4}


def test_pruning_by_held_out_demonstrations_drops_slips():
    import numpy as np
    from sklearn.tree import DecisionTreeClassifier

    from benchmarks.tree_peer import pruned

    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    y = (x[:, 0] > 0) ^ (rng.random(400) < 0.05)
    assert (
        pruned(DecisionTreeClassifier(random_state=0), x, y, np.arange(400) // 100, "accuracy").get_n_leaves()
        < 5
    )
