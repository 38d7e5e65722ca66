import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel import Settings, evolve, open_start, run
from samuel.cps.arena import Arena
from samuel.ga import checkpoint as checkpoints
from tests.samuel.helpers import Corridor

SMALL = Settings(generations=7, population=11, episodes=10, test_episodes=50, classic=True)


def result(evolved):
    return evolved.plan, str(evolved.history), evolved.steps, evolved.success_rate


@pytest.fixture(scope="module")
def world():
    return open_domain("navigation")


@pytest.fixture(scope="module")
def straight(world):
    return result(evolve(world, "random", SMALL, workers=1))


@pytest.mark.parametrize(
    ("name", "start", "settings", "least"),
    [
        ("evasion", None, Settings(generations=30, episodes=100), 0.25),
        ("navigation", "random", Settings(generations=40, episodes=30), 0.7),
        ("nomad", None, Settings(generations=30, episodes=30), 0.85),
    ],
)
def test_the_ga_learns(name, start, settings, least):
    domain = open_domain(name)
    evolved = evolve(domain, start, replace(settings, classic=True))
    assert (
        run(domain, evolved.plan).success_rate
        > least
        > run(domain, open_start(domain, start)).success_rate + 0.05
    )
    assert evolved.success_rate == pytest.approx(run(domain, evolved.plan).success_rate, abs=0.06)


def test_it_learns_in_a_domain_that_is_not_compiled():
    settings = Settings(generations=15, population=20, episodes=9, choice_episodes=9, test_episodes=45)
    evolved = evolve(Corridor(), "random", settings)
    assert evolved.success_rate is None
    assert evolved.mean_reward > -9 > -15 > evolved.history[0].mean_reward


@pytest.mark.parametrize("workers", [2, 3, 50])
def test_the_number_of_workers_changes_nothing(world, straight, workers):
    assert result(evolve(world, "random", SMALL, workers=workers)) == straight


def test_a_map_may_work_on_copies_as_another_process_would(world, straight):
    def remote(function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items]

    assert result(evolve(world, "random", SMALL, workers=3, map=remote)) == straight


def test_another_seed_gives_another_result(world, straight):
    assert result(evolve(world, "random", replace(SMALL, seed=1))) != straight


@pytest.fixture
def stopped(world, tmp_path):
    """The checkpoint of a run that has got part of the way."""
    path = tmp_path / "checkpoint"
    evolution = checkpoints.Evolution(Arena(world, open_start(world, "random")), SMALL)
    for _ in range(4):
        evolution.advance()
    checkpoints.save_checkpoint(evolution, path)
    return path


def test_a_run_resumes_to_the_same_result(world, straight, stopped):
    resumed = evolve(world, "random", SMALL, checkpoint=stopped)
    assert (resumed.resumed_at, result(resumed)) == (3, straight)


def test_checkpoint_format_1_still_opens(world, tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("data") / "format-1.checkpoint", tmp_path))
    settings = Settings(generations=3, population=2, episodes=2, max_rules=4, test_episodes=10)
    assert evolve(world, "random", settings, checkpoint=path).resumed_at == 1


def test_a_checkpoint_of_another_run_is_refused(world, stopped):
    with pytest.raises(KnomicError, match="other rules, seed"):
        evolve(world, None, replace(SMALL, seed=1), checkpoint=stopped)


def test_a_checkpoint_of_another_format_is_refused(world, stopped, monkeypatch):
    monkeypatch.setattr(checkpoints, "VERSION", 0)
    with pytest.raises(KnomicError, match="checkpoint format 3"):
        evolve(world, "random", SMALL, checkpoint=stopped)


@pytest.mark.parametrize("length", [0, 3, 2000])
def test_a_damaged_checkpoint_is_named(world, stopped, length):
    stopped.write_bytes(stopped.read_bytes()[:length])
    with pytest.raises(KnomicError, match="damaged"):
        evolve(world, "random", SMALL, checkpoint=stopped)


def test_the_smallest_runs_work_and_impossible_ones_are_refused(world):
    tiny = Settings(generations=6, population=1, episodes=1, max_rules=1, test_episodes=1, classic=True)
    assert len(evolve(world, "random", tiny).history) == 7
    assert evolve(world, None, replace(tiny, generations=0)).plan == open_start(world)
    with pytest.raises(KnomicError, match="population runs from 1"):
        Settings(population=0)
    with pytest.raises(KnomicError, match="4 GB"):
        evolve(world, None, Settings(population=10**6, classic=True))
