"""Attach, learn, put the learned file in place of the hand-coded one, and diff."""

import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main

HERE = Path(__file__).parent
COURIER = HERE / "courier.soar"


def host(*arguments):
    """In a process of its own, since shutting a kernel down frees every Python callback."""
    done = subprocess.run(
        [sys.executable, HERE / "host.py", *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("runtime", ["sml", "pysoarlib"])
def test_the_whole_way(tmp_path, runtime):
    pytest.importorskip("soar_sml" if runtime == "sml" else runtime)
    runs, learned = tmp_path / "runs", tmp_path / "learned.soar"
    recorded = host(runtime, COURIER, 4, 8, 6, "--record", runs)

    rows = pq.read_table(runs / "4.parquet").to_pylist()
    assert rows[0] == {
        "time": 1.0,
        "operator": "fetch/approach",
        "sensor.clock": 1,
        "sensor.self.position.x": 0,
        "sensor.self.hands": "empty",
        "sensor.parcel.x": 4,
        "sensor.parcel.weight": 2.5e-10,
        "action.move.direction": "east",
        "action.move.speed": 1,
        "action.grab": None,
    }
    issued = [[row["time"], row["action.move.direction"] or (row["action.grab"] and "grab")] for row in rows]
    assert [each for each in issued if each[1]] == recorded["logs"][0]

    clock = ["--step-input", "clock", "--time-input", "clock"]
    result = CliRunner().invoke(main, ["learn", str(runs), "-o", str(learned), *clock])
    assert result.exit_code == 0, result.output

    by_hand, by_learned = (host(runtime, rules, 4, 3, 14) for rules in (COURIER, learned))
    assert by_hand["logs"][0] == recorded["logs"][0]  # recording changed nothing
    assert by_learned == by_hand
    assert not by_learned["imported"]
    assert {what for _, what in by_learned["logs"][2]} == {"east", "grab", "west"}

    difference = knomic.diff(learned, COURIER, runs)
    paired = {pair.second.name for pair in difference.changed}
    assert paired >= {
        f"{name}*{role}" for name in ("approach", "take", "deliver") for role in ("select", "apply")
    }
    assert (difference.behaviour.operator_agreement, difference.behaviour.action_agreement) == (1, 1)
    assert [each for each in difference.differences if each.action] == []
