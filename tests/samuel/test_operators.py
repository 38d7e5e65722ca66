import numpy as np
import pytest

from knomic.interfaces.worlds.streams import new_stream
from samuel.attributes import ANY
from samuel.cps.arrays import decode
from samuel.ga import ranges
from samuel.ga.mating import crossover, select
from samuel.ga.operators import avoid, cover, creep, generalize, mutate, specialize
from samuel.ga.pruning import delete, merge
from tests.samuel.helpers import RANGE, arrays, plan

GRID = arrays("")[0]
LINEAR, CYCLIC, STRUCTURED = GRID.sensors
CLOCK = plan().sensors[1]
MOMENT = np.array([5, 2, 0, 0, 3, -1, 0])  # range 500, bearing 3, a fighter; rule 0 turned by 45


def outcomes(operator, rules, *moment, draws=300):
    """The first rule after each of many applications."""
    stream, found = new_stream(), []
    like = plan()
    _, rule_set, plans = arrays(rules)
    before = [array.copy() for array in plans]
    for _ in range(draws):
        for array, original in zip(plans, before, strict=True):
            array[...] = original
        operator(GRID, rule_set, 0, *moment, stream)
        found.append(decode(plans, 0, like).rules[0])
    return found


def test_narrowing_goes_half_way_to_the_reading():
    assert ranges.narrowed(LINEAR, RANGE.between(100, 1500), 5) == RANGE.between(300, 1000)
    assert ranges.narrowed(CYCLIC, ANY, CLOCK.cell(1)) == CLOCK.between(10, 4)
    assert [ranges.narrowed(STRUCTURED, cells, 0) for cells in (ANY, 0b0111, 0b0011)] == [
        0b0111,
        0b0011,
        0b0001,
    ]


def test_symbols_widen_up_their_hierarchy():
    assert [ranges.widened(STRUCTURED, cells, new_stream()) for cells in (0b0001, 0b0011)] == [0b0011, 0b0111]


@pytest.mark.parametrize("change", [ranges.widened, ranges.crept, ranges.mutated])
def test_no_change_leaves_an_empty_or_impossible_set(change):
    stream = new_stream()
    for attribute in GRID.sensors:
        cells, legal = 1, int(attribute[2])
        for step in range(500):
            cells = change(attribute, cells if step % 20 else 1 << 62, stream)
            assert cells > 0 and not cells & ~(legal | 1 << 62)


def test_specialize_keeps_to_the_moment_and_its_action():
    found = outcomes(specialize, "IF range = [100..1500] THEN turn = [0..90]", MOMENT)
    assert {rule.values for rule in found} == {0b01000}
    assert all(rule.conditions["range"] >> 5 & 1 for rule in found)
    assert {"range": RANGE.between(300, 1000)} in [rule.conditions for rule in found]
    assert {"range": RANGE.between(100, 1500)} not in [rule.conditions for rule in found]


def test_avoid_takes_any_other_action():
    assert {rule.values for rule in outcomes(avoid, "ALWAYS turn = 45", MOMENT)} == {1, 2, 4, 16}


def test_cover_grows_to_the_reading():
    _, rules, plans = arrays("IF range = [700..1500] AND bearing = [10..12] THEN turn = 0")
    cover(GRID, rules, 0, MOMENT)
    assert decode(plans, 0, plan()) == plan("IF range = [500..1500] AND bearing = [10..3] THEN turn = 0")


def test_generalize_widens_or_drops():
    narrow = RANGE.between(500, 800)
    found = {
        rule.conditions.get("range") for rule in outcomes(generalize, "IF range = [500..800] THEN turn = 0")
    }
    assert None in found and len(found) > 3
    assert all(cells & narrow == narrow != cells for cells in found - {None})


def test_creep_moves_by_one_cell():
    found = {rule.conditions["bearing"] for rule in outcomes(creep, "IF bearing = [11..12] THEN turn = 0")}
    ends = [(11, 12), (11, 1), (10, 12), (12, 12), (11, 11), (12, 1), (10, 11)]
    assert found == {CLOCK.between(*each) for each in ends}


def test_mutate_reaches_any_action_and_any_bound():
    found = outcomes(mutate, "IF range = [0..300] THEN turn = 0", draws=1500)
    assert {rule.values for rule in found} == {1, 2, 4, 8, 16}
    assert {rule.conditions.get("range") for rule in found} >= {RANGE.between(0, 100 * n) for n in range(15)}


@pytest.mark.parametrize(
    ("second", "merged"),
    [("[100..800] THEN turn = 0", 1), ("[500..1200] THEN turn = 0", 2), ("[0..700] THEN turn = 45", 2)],
)
def test_merge_needs_one_action_and_a_large_overlap(second, merged):
    _, rules, _ = arrays(f"IF range = [0..700] THEN turn = 0 IF range = {second}")
    merge(rules, 1)
    assert (rules.size[0], rules.conditions[0, 0]) == (merged, RANGE.between(0, 800 if merged == 1 else 700))


def test_delete_drops_idle_and_subsumed_rules():
    kept = "IF range = [0..700] THEN turn = 0 STRENGTH 0.9 IF range = 0 THEN turn = 45 STRENGTH 0.5 "
    _, rules, plans = arrays(kept + "IF range = 100 THEN turn = 0 STRENGTH 0.8 ALWAYS fire = true STRENGTH 1")
    rules.rules["idle"][:2] = 5, 4
    delete(rules, 5)
    assert decode(plans, 0, plan()) == plan(kept)


def test_selection_gives_each_rank_its_exact_share():
    chosen = np.zeros(60, np.int64)
    select(np.array([4, 0, 2, 1, 3]), 3, new_stream(), chosen)
    assert np.bincount(chosen).tolist() == [20, 0, 10, 0, 30]
    assert len(set(chosen[:10])) > 1


def test_crossover_keeps_clusters_together():
    def parent(turn):
        return arrays(
            "ALWAYS fire = true " + " ".join(f"IF range = {r} THEN turn = {turn}" for r in (0, 100, 200))
        )[1]

    mother, father, (_, child, plans), stream = parent(45), parent(-45), arrays(""), new_stream()
    cluster, children = np.array([0b0110]), set()
    for _ in range(100):
        crossover(mother, cluster, father, cluster, child, stream)
        shared, *rules = reversed(decode(plans, 0, plan()).rules)
        assert shared.action == "fire"
        turns = [rule.values for rule in rules if rule.conditions["range"] < 4]
        assert turns in ([8, 8], [2, 2])
        children.add(frozenset((rule.conditions["range"], rule.values) for rule in rules))
    assert len(children) == 8
