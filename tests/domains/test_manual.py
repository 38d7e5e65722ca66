"""The examples in docs/domains.md, as they are written there."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
import knomic.commands
import samuel.commands

MANUAL = (Path(__file__).parents[2] / "docs" / "domains.md").read_text()
PROGRAMS = {"knomic": knomic.commands.main, "samuel": samuel.commands.main}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_tank_works_with_the_commands_of_both_halves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tank.py").write_text(blocks("python")[0])
    Path("tank.advice").write_text(blocks("text")[0])
    assert len(blocks("python")[0].splitlines()) <= 32
    for line in filter(None, blocks("sh")[0].splitlines()):
        program, *arguments = shlex.split(line)
        result = CliRunner().invoke(PROGRAMS[program], arguments, catch_exceptions=False)
        differs = arguments[0] == "diff" and result.exit_code == 1
        assert result.exit_code == 0 or differs, f"{line}\n{result.output}"
    for agent in ("learned.soar", "refined.soar"):
        assert knomic.run("tank.py", agent, seed=100, episodes=10).success_rate == 1
    assert knomic.run("tank.py", "tank.soar", seed=100, episodes=10).mean_reward > 0


def test_the_gymnasium_examples_run(tmp_path, monkeypatch):
    pytest.importorskip("gymnasium")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks("python")[1:]:
        exec(block, names)
    assert len(list(Path("poles").glob("*.parquet"))) == 2
    assert names["observation"] in names["env"].observation_space
