"""The wheel and the commands' start-up, as a new user meets them."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import samuel
from tests.manual import ROOT, run_line


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("program", ["knomic", "samuel"])
def test_help_imports_no_numeric_library(program):
    script = (
        f"import sys, {program}.commands as c; c.main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pyarrow", "pandas", "numba", "scipy"} & set(loaded)


@pytest.fixture
def clone():
    """A copy of the sources in which, as on Windows, nothing is a link."""
    for folder in ("knomic", "samuel", "interfaces", "agents"):
        assert not [file for file in (ROOT / folder).rglob("*") if file.is_symlink()]
        shutil.copytree(ROOT / folder, f"clone/{folder}", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, "clone")
    return Path("clone").resolve()


def test_the_wheel_of_the_sdist_holds_two_packages_whole(clone):
    sources = {
        f"{prefix}{file.relative_to(clone).as_posix()}"
        for prefix, folders in (("", ("knomic", "samuel")), ("knomic/", ("interfaces", "agents")))
        for folder in folders
        for file in (clone / folder).rglob("*")
        if file.is_file()
    }
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", ".", clone], check=True)
    packed = zipfile.ZipFile(next(Path().glob("*.whl"))).namelist()
    assert {name for name in packed if ".dist-info/" not in name} == sources


def test_a_second_clone_imports_its_own_folders(clone, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(clone))
    script = "import knomic.agents as a, knomic.interfaces.domain as d; print(*a.__path__, d.AGENTS, sep='|')"
    found = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert found.strip().split("|") == [str(clone / "agents")] * 2


def in_a_new_process(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_read_only_install_with_no_home_compiles_for_itself(clone, monkeypatch):
    """A file in the place of each folder for caches stops even root."""
    for folder in {source.parent for source in clone.rglob("*.py")}:
        (folder / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(name, str(clone / "LICENSE"))
    monkeypatch.setenv("PYTHONPATH", str(clone))
    (clone / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    script = """
import doubling, samuel
from knomic.interfaces.worlds.jit import by_address, compiled
samuel.evolve, samuel.run  # whose modules ask for a cache as they are imported
double = compiled(doubling.double)
print(double(2), by_address(double, "int64(int64)").ctypes(3))
"""
    assert in_a_new_process(script) == "4 6\n"


def test_the_ga_runs_as_plain_python(monkeypatch):
    worlds = ("evasion", "navigation", "nomad")
    evolve = "evolve {0} -o {0}.plan --classic --generations 2 --population 6 --episodes 2 --test-episodes 1"
    run = "run {0} {0}.plan --episodes 3 --json"
    script = f"""
import contextlib, io
from samuel.commands import main
for world in {worlds}:
    with contextlib.redirect_stdout(io.StringIO()):
        main({evolve!r}.format(world).split(), standalone_mode=False)
    main({run!r}.format(world).split(), standalone_mode=False)
"""
    with monkeypatch.context() as plainly:
        plainly.setenv("NUMBA_DISABLE_JIT", "1")
        rewards = re.findall(r'"mean_reward": ([^,\s}]+)', in_a_new_process(script))
    compiled = [json.loads(run_line(f"samuel {run.format(world)}"))["mean_reward"] for world in worlds]
    assert list(map(float, rewards)) == pytest.approx(compiled)
    assert all(samuel.load_plan(Path(f"{world}.plan")).rules for world in worlds)


def test_soar_loads_where_warnings_are_errors():
    subprocess.run([sys.executable, "-W", "error", "-c", "import knomic; knomic.Agent"], check=True)
