"""The command that scores learners in closed loop."""

import subprocess
import sys
from pathlib import Path


def test_it_tabulates_a_task():
    options = "--task docking --learner knomic --clean 4 --draws 1 --missions 2 --workers 1"
    command = [sys.executable, "-m", "benchmarks.success", *options.split()]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert table.split()[-4:] == ["mean", "|", "100%", "|"]
