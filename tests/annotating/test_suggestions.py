import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import knomic
from benchmarks.suggestions import matched, measure
from benchmarks.tasks import TASKS


def pieces(action, **sensors):
    columns = {"action.a": action, **{f"sensor.{name}": values for name, values in sensors.items()}}
    suggestion = knomic.suggest(pa.table(columns))
    return [(each.row, suggestion.groups[each.group]) for each in suggestion.episodes["table 1"]]


@pytest.mark.parametrize("sloppy", [False, True])
def test_the_tankers_boundaries_are_found(sloppy):
    tally = measure(TASKS["tanker"], [50], 4, sloppy)
    assert tally["found"] >= 0.9 * tally["changes"] > 30
    assert tally["right"] >= 0.85 * tally["proposed"]


def test_a_boundary_is_matched_once_and_within_two_steps():
    assert matched([10, 11, 20, 30], [10, 22, 33]) == 2


def test_a_slip_is_no_boundary_but_a_command_given_once_is():
    assert pieces(list("aaaaabaaaabbbbbbbbb")) == [(0, "a = a"), (10, "a = b")]
    assert pieces([None] * 5 + ["go"] + [None] * 5) == [(0, "no command"), (5, "a = go, once")]


def test_a_change_of_the_input_that_is_followed_is_a_boundary():
    x, y = np.linspace(1, 3, 40), np.linspace(5, 3, 40)
    assert pieces(np.r_[2 * x[:20], y[20:]], x=x, y=y) == [(0, "a = 2 * x"), (20, "a = y")]


def test_an_unsteady_hand_is_cut_only_where_its_level_jumps():
    noise = np.random.default_rng(0).normal(0, 0.02, 150)
    found = pieces(np.repeat([0.0, 1.0, 0.0], 50) + noise)
    assert [row for row, _ in found] == [0, 50, 100]
    assert found[0][1] == found[2][1] != found[1][1]
    assert len(pieces(np.sin(np.arange(150) / 10) + noise)) == 1


@pytest.mark.parametrize("action", [[1.5], [True], [np.inf] * 3, [2**60 + 1] * 2, ["a\n0 b"] * 2])
def test_odd_values_give_one_piece_and_a_list_of_one_mark(action):
    text = str(knomic.suggest(pa.table({"action.a": action})))
    assert [line.split() for line in text.splitlines() if line[:1].isdigit()] == [["0", "group-1"]]


def test_boundaries_that_an_agent_could_do_without_are_kept():
    tally = measure(TASKS["lift"], [101], 4, sloppy=False)
    assert tally["found"] == tally["changes"] > 40


def test_an_unsteady_level_is_given_as_it_was():
    noise = np.random.default_rng(0).normal(0, 0.03, 150)
    found = pieces(np.repeat([0.0, 1.0, -0.7], 50) + noise)
    assert [words for _, words in found] == ["a is near 0", "a is near 1", "a is near -0.7"]


def test_a_noisy_expert_that_only_reacts_is_not_cut_on_every_step():
    rng, temperature, heat = np.random.default_rng(5), [20.0], []
    for _ in range(500):
        heat.append((temperature[-1] < 20) + rng.normal(0, 0.1))
        temperature.append(temperature[-1] + heat[-1] - 0.5 + rng.normal(0, 0.7))
    assert pieces(heat, temperature=temperature[:-1]) == [(0, "a varies")]


def test_a_list_that_was_suggested_for_a_folder_can_be_applied_to_it(tmp_path):
    (runs := tmp_path / "runs").mkdir()
    for name in "ab":
        pq.write_table(pa.table({"action.a": [0] * 5 + [1] * 5}), runs / f"{name}.parquet")
    knomic.suggest(runs).save(marks := tmp_path / "marks.txt")
    knomic.annotate(runs, marks, tmp_path / "marked")
    marked = pq.read_table(tmp_path / "marked" / "b.parquet")["operator"].to_pylist()
    assert marked == ["group-1"] * 5 + ["group-2"] * 5
