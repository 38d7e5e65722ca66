import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from samuel.commands import main

SAMUEL = [sys.executable, "-c", "from samuel.commands import main; main()"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def samuel(line):
    result = CliRunner().invoke(main, [*line.split(), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_compile_run_and_evolve():
    rules = samuel("compile evasion -o advice.plan")["rules"]
    assert {
        "if": ["speed(adversary) = low", "bearing(agent,adversary) = left"],
        "then": "turn(agent) = right",
    } in rules
    advice = samuel("run evasion --episodes 500")
    assert advice == samuel("run evasion advice.plan --episodes 500")
    assert (
        advice["episodes"] == 500
        and advice["success_rate"] > 1.7 * samuel("run evasion random")["success_rate"]
    )
    evolved = samuel("evolve evasion advice.plan --classic --generations 6 --population 10 --episodes 5")
    history = pq.read_table(evolved["history"]).to_pylist()
    assert [row["generation"] for row in history if row["success_rate"] is not None] == [0, 5, 6]
    assert evolved["steps"] > history[-1]["steps"] > 0
    assert {path.name for path in Path().iterdir()} == {
        "advice.plan",
        *(evolved[k] for k in ("plan", "history", "plot")),
    }


def test_a_killed_run_resumes_to_the_same_plan():
    line = "evolve navigation --steps 6000 -o"
    whole = samuel(f"{line} whole.plan")
    with subprocess.Popen([*SAMUEL, *line.split(), "killed.plan", "--workers", "1"]) as process:
        while not Path("killed.plan.checkpoint").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    resumed = samuel(f"{line} killed.plan")
    assert resumed["resumed_at"] is not None and resumed["steps"] == whole["steps"]
    assert Path("killed.plan").read_text() == Path("whole.plan").read_text()


def test_a_second_run_compiles_nothing():
    samuel("run evasion")
    environment = {**os.environ, "NUMBA_DEBUG_CACHE": "1"}
    log = subprocess.check_output([*SAMUEL, "run", "evasion"], env=environment, text=True)
    assert "data loaded" in log and "data saved" not in log


def test_help_imports_no_numeric_library():
    log = subprocess.run(
        [sys.executable, "-X", "importtime", *SAMUEL[1:], "--help"], capture_output=True, text=True
    )
    assert "evolve" in log.stdout and "numpy" not in log.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run evasoin", "Did you mean 'evasion'?"),
        ("run evasion missing.plan", "Cannot read missing.plan"),
        ("run evasion --set envelop=3", "Did you mean 'envelope'?"),
        ("evolve evasion -o notes.txt", "notes.txt was not written by KnoMic"),
        ("compile evasion notes.txt", "notes.txt, line 1, column 4"),
    ],
)
def test_a_mistake_exits_2_with_one_message(line, message):
    Path("notes.txt").write_text("my notes")
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 2 and message in result.stderr
    assert Path("notes.txt").read_text() == "my notes"
