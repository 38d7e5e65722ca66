"""Running a page of the manual as its reader would."""

import re
import shlex
from importlib import import_module
from pathlib import Path

from click.testing import CliRunner

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def run_line(line, exits=(0,)):
    """One `knomic` or `samuel` command line, with its wildcards expanded. Returns its output."""
    program, *words = shlex.split(line, comments=True)
    expanded = [
        str(each) for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])
    ]
    result = CliRunner().invoke(import_module(f"{program}.commands").main, expanded, catch_exceptions=False)
    assert result.exit_code in exits, f"{line}\n{result.output}"
    return result.output
