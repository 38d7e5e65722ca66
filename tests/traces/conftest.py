import shlex

import pytest

from knomic import read_traces
from tests.traces.helpers import knomic


@pytest.fixture
def imported(tmp_path):
    """Run `knomic import` on some text, a path, or texts by name. Gives the trace, or else the message."""

    def run(text, options="", name="log.csv"):
        logs = [text]
        if isinstance(text, str | bytes | dict):
            texts = text if isinstance(text, dict) else {name: text}
            logs = [tmp_path / each for each in texts]
            for log, content in zip(logs, texts.values(), strict=True):
                log.write_bytes(content if isinstance(content, bytes) else content.encode())
        result = knomic("import", *logs, "-o", tmp_path / "out.parquet", "--force", *shlex.split(options))
        run.output = result.stdout
        return result.stderr if result.exit_code == 2 else read_traces(tmp_path / "out.parquet")

    return run
