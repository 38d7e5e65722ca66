"""The command that scores learners in closed loop."""

import subprocess
import sys
from pathlib import Path

from benchmarks.batches import BATCHES
from benchmarks.harness import demonstrate
from benchmarks.success import Result, Trial, offenders, truthfulness


def test_it_tabulates_a_task():
    options = "--task docking --learner knomic --clean 4 --draws 1 --missions 2 --workers 1"
    command = [sys.executable, "-m", "benchmarks.success", *options.split()]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert table.partition("\n\n")[0].split()[-4:] == ["mean", "|", "100%", "|"]


def test_it_holds_the_verdict_against_success():
    agents = [(0.1, "holds", ("hum",)), (0.6, "fails", ()), (0.8, "holds", ()), (1.0, "holds", None)]
    found = {
        Trial("knomic", "boiler", 4, False): [Result(k, *each) for k, each in enumerate(agents)],
        Trial("trees", "boiler", 4, False): [Result(0, 0.0)],
    }
    cells = [each.strip() for each in truthfulness(found, [(4, False)]).split("\n")[2].split("|")]
    assert cells[1:-1] == ["4 clean", "50% (1 of 2)", "100% (1 of 1)", "33% (1 of 3)"]
    assert [each.partition(": ")[2] for each in offenders(found)] == ["wins 10%, told holds", "mentions hum"]


def test_each_plant_has_an_expert_that_wins_and_sensors_that_do_not_matter():
    assert len(BATCHES["plants"]) == 10
    for kind in BATCHES["plants"].values():
        assert f"sensor.{kind.irrelevant[0]}" in demonstrate(kind, 0, False).column_names
