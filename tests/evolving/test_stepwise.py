import threading
from dataclasses import replace

import pytest

import samuel
from knomic.interfaces.domain import Domain, Signal, Step
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel.cps.pickling import pack, unpack
from samuel.ga import evolution
from tests.evolving.helpers import SMALL, result, write_puck


@pytest.fixture(scope="module")
def puck(tmp_path_factory):
    return open_domain(write_puck(tmp_path_factory.mktemp("puck")))


@pytest.fixture(scope="module")
def alone(puck):
    return samuel.evolve(puck, "random", SMALL, workers=1)


class Gauges(Domain):
    sensors = (
        *("constant", "missing", "flag", "count"),
        Signal("level", low=0),
        Signal("many", choices=tuple(range(200))),
    )
    actions = (Signal("go", choices=(0, 1)),)
    settings = {"top": 7.0}  # noqa: RUF012

    def reset(self, seed):
        self.time = 0
        return {}

    def step(self, actions):
        self.time += 1
        level = 1 + (self.settings["top"] - 1) * self.time / 50
        inputs = {"constant": 2.5, "flag": self.time > 9, "count": self.time % 4, "level": level, "many": 3}
        return Step(inputs, actions["go"], self.time == 50)


def test_undeclared_ranges_come_from_play():
    grid = {each.name: each.values for each in samuel.open_start(Gauges(), "random").sensors}
    assert (grid["constant"], grid["flag"], grid["count"]) == ((2.5,), (False, True), (0, 1, 2, 3))
    assert 0 < grid["level"][0] < 0.3 and 6.5 < grid["level"][-1] < 7
    assert grid["many"] == tuple(range(0, 200, 4))
    assert samuel.evolve(Gauges(), "random", SMALL).mean_reward == 50


def test_the_plan_stores_a_grid_with_an_edge_at_zero(puck, alone, tmp_path):
    samuel.save_plan(alone.plan, tmp_path / "puck.plan")
    place, speed, side = samuel.load_plan(tmp_path / "puck.plan").sensors
    assert (place, speed, side) == samuel.open_start(puck, "random").sensors
    assert speed.cell(-1e-9) + 1 == speed.cell(1e-9)
    assert side.values == ("east", "west")


def test_processes_change_nothing(puck, alone):
    assert alone.mean_reward > alone.history[0].mean_reward
    assert result(samuel.evolve(puck, "random", SMALL, workers=2)) == result(alone)
    assert samuel.run(puck, alone.plan, 25, workers=2) == samuel.run(puck, alone.plan, 25, workers=1)


def test_a_run_resumes_to_the_same_result(puck, alone, tmp_path):
    def interrupt(record):
        if record.generation == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        samuel.evolve(puck, "random", SMALL, checkpoint=tmp_path / "run", on_generation=interrupt)
    resumed = samuel.evolve(puck, "random", SMALL, checkpoint=tmp_path / "run")
    assert resumed.resumed_at is not None
    assert result(resumed) == result(alone)


def test_the_step_budget_holds_unless_generations_are_given(puck, monkeypatch):
    monkeypatch.setattr(evolution, "STEPS", 3000)
    history = samuel.evolve(puck, "random", replace(SMALL, generations=None), workers=1).history
    assert history[-3].steps < 3000 <= history[-2].steps
    assert len(history) < len(samuel.evolve(puck, "random", SMALL, workers=1).history) == 7


@pytest.mark.parametrize("population", [1, 2, 3])
def test_the_smallest_runs_work(puck, population):
    tiny = samuel.Settings(
        generations=6, population=population, episodes=1, max_rules=1, test_episodes=1, classic=True
    )
    assert len(samuel.evolve(puck, "random", tiny, workers=1).plan.rules) <= 1


def test_a_domain_with_a_live_simulator_is_made_again_from_its_settings():
    world = Gauges(top=3.0)
    world.simulator = threading.Lock()
    assert unpack(pack(world)).settings == {"top": 3.0}


def test_a_domain_that_cannot_be_sent_stays_in_this_process():
    class Wired(Gauges):
        def __init__(self, simulator):
            self.simulator = simulator

    world = Wired(threading.Lock())
    plan = samuel.open_start(world, "random")
    assert samuel.run(world, plan, 3).episodes == 3
    with pytest.raises(KnomicError, match="neither be pickled"):
        samuel.run(world, plan, 3, workers=2)


def test_it_finds_a_reward_that_random_actions_never_do():
    pytest.importorskip("gymnasium")
    settings = samuel.Settings(generations=3, test_episodes=10, classic=True)
    evolved = samuel.evolve(open_domain("gym:MountainCar-v0"), "random", settings, workers=1)
    assert evolved.history[0].mean_reward == -200
    assert evolved.mean_reward > -140
