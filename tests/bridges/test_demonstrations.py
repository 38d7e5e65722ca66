import json

import pyarrow as pa
import pytest
from click.testing import CliRunner

import knomic
import samuel
from knomic.interfaces.registry import open_domain
from samuel.commands import main
from tests.bridges.brake import Brake


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_evolution_from_demonstrations_starts_well_above_random(tmp_path):
    knomic.record("navigation", None, runs := tmp_path / "runs", range(3))
    options = ["-o", tmp_path / "my.plan", "--generations", 0, "--test-episodes", 50]
    assert run("evolve", "navigation", *runs.iterdir(), *options)["success_rate"] > 0.4


def test_the_start_keeps_the_demonstrations_operators_and_leaves_out_what_the_domain_lacks():
    gaps = [20.0, 15, 10, 7, 5] * 4
    columns = {"sensor.gap": gaps, "sensor.mood": [each >= 8 for each in gaps], "action.horn": [1] * 20}
    columns |= {"operator": ["drive" if each >= 8 else "stop" for each in gaps]}
    columns |= {"action.speed": [10.0 * (each >= 8) for each in gaps], "episode": sorted([*range(4)] * 5)}
    policy = samuel.PlanPolicy(samuel.imitate(Brake(), pa.table(columns)))
    assert (policy.step({"gap": 20}), policy.operators) == ({"speed": 10}, ("drive",))
    assert (policy.step({"gap": 5}), policy.operators) == ({"speed": 0}, ("stop",))


def test_the_wrong_traces_are_refused(tmp_path):
    world = open_domain("evasion")
    with pytest.raises(knomic.KnomicError, match="no action that evasion has"):
        samuel.imitate(world, pa.table({"sensor.range": [1], "action.trun": [0]}))
    with pytest.raises(knomic.KnomicError, match="random is no trace"):
        samuel.open_start(world, [tmp_path, "random"])
