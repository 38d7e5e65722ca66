"""Noisy stages that act alike."""

import numpy as np

from benchmarks.harness import demonstrations
from benchmarks.noisy_stages import TASKS
from knomic import suggest
from knomic.learning.stages.places import placed
from knomic.traces.runs import runs_of
from tests.staging.test_found_stages import bare


def orders(episodes, rows=5):
    """The stages of each episode, after each has lasted some rows and been placed."""
    lengths = [rows * len(each) for each in episodes]
    runs = runs_of(np.repeat(np.arange(len(episodes)), lengths))
    labels = placed(np.repeat(np.concatenate(episodes), rows), runs)
    return [labels[start:stop:rows].tolist() for start, stop in runs]


def test_a_stage_that_leads_elsewhere_each_time_is_several():
    found = orders([[0, 1, 0, 2, 0]] * 10)
    assert len(set(found[0])) == 5
    assert found == [found[0]] * 10


def test_a_stage_stays_whole_if_its_origin_tells_little_or_is_seen_too_seldom():
    hub = [[0, 1, 0, 2, 0, 2, 0], [0, 2, 0, 1, 0, 1, 0]] * 10
    assert orders(hub) == hub
    assert orders([[0, 1, 0]] * 2) == [[0, 1, 0]] * 2


def test_cruising_and_straightening_up_are_told_apart():
    suggestion = suggest(bare(demonstrations(TASKS["junction"], 10, 620)))
    assert len(suggestion.groups) == 5
    assert {len({each.group for each in own}) for own in suggestion.episodes.values()} == {5}
