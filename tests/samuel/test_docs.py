import re
from pathlib import Path

from knomic.interfaces.registry import open_domain
from samuel import run
from samuel.plan_file import parse_plan

PAGE = (Path(__file__).parents[2] / "docs" / "samuel.md").read_text(encoding="utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(block("python"), {})
    rate, commands = capsys.readouterr().out.splitlines()
    assert float(rate) > 0.7 and "turn" in commands


def test_the_example_plan_runs():
    plan = parse_plan(block("text"))
    assert len(plan.rules) == 2 and run(open_domain("evasion"), plan, 10).episodes == 10
