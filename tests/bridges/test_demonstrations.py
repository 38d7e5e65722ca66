import json

import pyarrow as pa
import pytest
from click.testing import CliRunner

import knomic
import samuel
from knomic.interfaces.registry import open_domain
from samuel.commands import main


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_evolution_from_demonstrations_starts_well_above_random(tmp_path):
    knomic.record("navigation", None, runs := tmp_path / "runs", range(8))
    assert run("run", "navigation", "random")["success_rate"] < 0.02
    start = run("run", "navigation", runs)
    assert start["success_rate"] > 0.6
    assert run("run", "navigation", *runs.iterdir()) == start
    options = ["-o", tmp_path / "my.plan", "--generations", 0, "--population", 2]
    assert run("evolve", "navigation", *runs.iterdir(), *options)["success_rate"] > 0.6


def test_a_range_may_wrap_and_a_reading_be_absent():
    bearings = [*range(1, 13), None] * 10
    turns = [{11: 0, 12: 0, 1: 0, None: 180}.get(each, 92.0) for each in bearings]
    plan = samuel.imitate(
        open_domain("evasion"), pa.table({"sensor.bearing": bearings, "action.turn": turns})
    )
    policy = samuel.PlanPolicy(plan)
    assert len(plan.rules) == 3
    assert [policy.step({"bearing": each})["turn"] for each in (11, 1, 2, 10, None)] == [0, 0, 90, 90, 180]


@pytest.mark.parametrize("silence", ["as before", "nothing"])
def test_steps_with_no_command_are_read_in_the_way_that_works(silence, tmp_path):
    class Sparing:
        def __init__(self):
            self.last = None

        def __call__(self, sensed):
            turn = 0 if sensed["target-bearing"] == 12 else 15 if sensed["target-bearing"] <= 6 else -15
            silent, self.last = turn == (self.last if silence == "as before" else 0), turn
            return {"speed": 50, "turn": None if silent else turn}

    class Holding(type(open_domain("navigation"))):
        def reset(self, seed):
            self.turn = 0
            return super().reset(seed)

        def step(self, actions):
            self.turn = self.turn if actions.get("turn") is None else actions["turn"]
            return super().step({**actions, "turn": self.turn})

    world = Holding(obstacles=0) if silence == "as before" else open_domain("navigation", {"obstacles": 0})
    knomic.record(world, Sparing, tmp_path, range(10))
    policy = samuel.PlanPolicy(samuel.open_start(world, tmp_path))
    assert [policy.step({"target-bearing": each})["turn"] for each in (11, 12, 1)] == [-15, 0, 15]


def test_the_wrong_traces_are_refused(tmp_path):
    world = open_domain("evasion")
    with pytest.raises(knomic.KnomicError, match="no action that evasion has"):
        samuel.imitate(world, pa.table({"sensor.range": [1], "action.trun": [0]}))
    with pytest.raises(knomic.KnomicError, match="random is no trace"):
        samuel.open_start(world, [tmp_path, "random"])
