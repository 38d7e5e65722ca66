import re
from pathlib import Path

import knomic

PAGE = (Path(__file__).parents[2] / "docs" / "bridges.md").read_text(encoding="utf-8")


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    assert names["plan"].rules
    assert Path("refined.soar").read_text() == names["refined"].text
    assert names["refined"].after >= names["refined"].before
    assert knomic.check("learned.soar", "runs").action_agreement > 0.9
