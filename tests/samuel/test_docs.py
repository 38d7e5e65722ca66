from knomic.interfaces.registry import open_domain
from samuel import run
from samuel.plan_file import parse_plan
from tests.manual import blocks


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/samuel.md", "python")[0], {})
    rate, commands = capsys.readouterr().out.splitlines()
    assert float(rate) > 0.7 and "turn" in commands


def test_the_example_plans_run():
    assert run(open_domain("evasion"), parse_plan(blocks("docs/samuel.md", "plan")[0]), 10).episodes == 10
    plan = parse_plan(blocks("docs/samuel.md", "text")[0])
    assert len(plan.rules) == 2 and run(open_domain("evasion"), plan, 10).episodes == 10
