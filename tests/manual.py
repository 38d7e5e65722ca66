"""Following a page of the manual as its reader would.

| a block that is | is |
|---|---|
| introduced by "Save ... as `FILE`:" | saved |
| `diff` | applied to the last file that the paragraph above names |
| `sh` | run line by line. A line must succeed, unless its comment says "exits N" |
| `python` | run. Unless it imports KnoMic, that is with no installed package |
| `text` | sought line by line, in order, in what the block before it printed |
"""

import re
import runpy
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from pathlib import Path

from click.testing import CliRunner

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"((?:(?!```).+\n)*)\n```(\w*)\n((?s:.*?))```\n(?=(\n\|)?)")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def run_line(line, exits=(0,)):
    """One `knomic` or `samuel` command line, with its wildcards expanded. Returns its output."""
    program, *words = shlex.split(line, comments=True)
    expanded = [
        str(each) for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])
    ]
    result = CliRunner().invoke(import_module(f"{program}.commands").main, expanded, catch_exceptions=False)
    assert result.exit_code in exits, f"{line}\n{result.output}"
    return result.output


def follow(page, in_a_window=None):
    """Do all that a page says, in the current folder. `in_a_window` runs a command that opens the panel."""
    text, printed = text_of(page), ""
    found = _BLOCK.findall(text)
    assert 2 * len(found) == text.count("```"), "a block needs an empty line above it"
    for above, language, body, has_table in found:
        if saved := re.search(r"[Ss]ave [^:]*as\s`([^`]+)`:\n$", above):
            Path(saved[1]).write_text(body, encoding="utf-8")
        elif language == "diff":
            apply_diff(body, Path(re.findall(r"`([\w/]+\.\w+)`", above)[-1]))
        elif language == "sh":
            printed = "".join(_run_shell(line, in_a_window) for line in body.splitlines())
        elif language == "python":
            printed = _run_python(body)
        elif language == "text":
            _assert_shown(body, printed)
        else:  # a program above a table of its steps, which test_program_manual.py runs
            assert (page, language, bool(has_table)) == ("docs/programs.md", "knomic", True), body


def apply_diff(diff, file):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(each[1:] for each in lines if each[0] != other) for other in "+-")
    text = file.read_text(encoding="utf-8")
    assert text.count(old) == 1, old
    file.write_text(text.replace(old, new), encoding="utf-8")


def _run_shell(line, in_a_window):
    words = shlex.split(line, comments=True)
    match words:
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["pip", "install", ".[all]"]:  # as `make installs` does
            pass
        case ["python", "-m", module, *options]:  # a benchmark, which takes minutes
            source = Path(find_spec(module).origin).read_text(encoding="utf-8")
            assert all(f'"{each}"' in source for each in options if each.startswith("--")), line
        case ["samuel", "experiment", *options]:  # likewise
            import_module("samuel.commands").main.get_command(None, "experiment").make_context("", options)
        case ["python", file]:
            runpy.run_path(file, run_name="__main__")
        case ["knomic", *options] if "opens the panel" in line:
            return in_a_window(options)
        case ["knomic" | "samuel", *_]:
            return run_line(line, [int(each) for each in re.findall(r"# exits (\d)", line)] or [0])
        case _:
            return subprocess.check_output(words, text=True)
    return ""


def _run_python(code):
    if "pysoarlib" in code:  # which is not on PyPI, and whose client disturbs other kernels
        return (
            subprocess.check_output([sys.executable, "-c", code], text=True) if find_spec("pysoarlib") else ""
        )
    if not re.search(r"(?m)^(import|from) (knomic|samuel)", code):
        return subprocess.check_output([sys.executable, "-S", "-E", "-c", code], text=True)
    with redirect_stdout(StringIO()) as printed:
        exec(code, {})
    return printed.getvalue()


def _assert_shown(shown, printed):
    rest = " ".join(printed.split())
    for line in shown.splitlines():
        if wanted := " ".join(line.split()).removesuffix("..."):
            _, found, rest = rest.partition(wanted)
            assert found, f"{wanted!r} is not in:\n{printed}"
