"""The examples in docs/domains.md, as they are written there."""

from pathlib import Path

import pytest

import knomic
from tests.manual import blocks, run_line

PAGE = "docs/domains.md"


def test_the_tank_works_with_the_commands_of_both_halves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tank.py").write_text(blocks(PAGE, "python")[0])
    Path("tank.advice").write_text(blocks(PAGE, "text")[0])
    assert len(blocks(PAGE, "python")[0].splitlines()) <= 32
    for line in filter(None, blocks(PAGE, "sh")[0].splitlines()):
        run_line(line, exits=(0, 1) if " diff " in line else (0,))
    for agent in ("learned.soar", "refined.soar"):
        assert knomic.run("tank.py", agent, seed=100, episodes=10).success_rate == 1
    assert knomic.run("tank.py", "tank.soar", seed=100, episodes=10).mean_reward > 0


def test_the_gymnasium_examples_run(tmp_path, monkeypatch):
    pytest.importorskip("gymnasium")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(PAGE, "python")[1:]:
        exec(block, names)
    assert len(list(Path("poles").glob("*.parquet"))) == 2
    assert names["observation"] in names["env"].observation_space
