"""Every example of the README and the manual, their links, and the reference."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import knomic
import samuel
from docs.make_reference import PAGE, reference
from tests.manual import ROOT, apply_diff, blocks, follow, text_of
from tests.panel.conftest import display  # noqa: F401 (a fixture)
from tests.panel.desk import Desk

PAGES = ["README.md", *sorted(f"docs/{each.name}" for each in ROOT.glob("docs/*.md"))]
TUTORIAL, ARCHITECTURE = "docs/tutorial.md", "docs/architecture.md"


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("tutorial")):
        follow(TUTORIAL)
    return folder


@pytest.mark.parametrize(
    "page", [each for each in PAGES if each not in (TUTORIAL, ARCHITECTURE, "docs/reference.md")]
)
def test_the_examples_do_as_the_page_says(page, tmp_path, monkeypatch, request):
    def in_a_window(arguments):
        with Desk(request.getfixturevalue("display"), tmp_path).knomic(*arguments) as desk:
            desk.press("Escape")
            return desk.output()

    if "files from [the tutorial]" in " ".join(text_of(page).split()):
        shutil.copytree(request.getfixturevalue("after_the_tutorial"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    follow(page, in_a_window)


def test_the_three_edits_let_the_learner_find_a_new_kind_of_term(tmp_path):
    for folder in ("knomic", "interfaces", "agents"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    term, demonstration = blocks(ARCHITECTURE, "python")
    memory = tmp_path / "knomic/program/memory.py"
    memory.write_text(f"{memory.read_text(encoding='utf-8')}\n\n{term}", encoding="utf-8")
    for diff, file in zip(blocks(ARCHITECTURE, "diff"), ("frame.py", "source.py"), strict=True):
        apply_diff(diff, tmp_path / "knomic/learning/terms" / file)
    printed = subprocess.check_output([sys.executable, "-c", demonstration], cwd=tmp_path, text=True)
    assert blocks(ARCHITECTURE, "text")[-1] in printed


def test_the_statements_that_the_advice_page_quotes_are_taken(tmp_path):
    quoted = re.findall(r"`((?:IF|IN|ACHIEVE|OTHERWISE|NEVER|LET) [^`]* [^`]*\.)`", text_of("docs/advice.md"))
    inputs = dict.fromkeys(["door", "night", "smoke"], "boolean") | {"mode": "text (day, dusk, dawn)"}
    inputs |= dict.fromkeys(["temp", "temperature", "target"], "number")
    actions = {"alarm": "boolean", "heat": "number", "fan": "text (off, slow, fast)"}
    (agent := tmp_path / "agent.knomic").write_text(
        "start with cool\ncool:\n  heat = 0\nunload:\n  heat = 1\nvent:\n  heat = 2\n"
        + "".join(f"sensor {name}: {kind}\n" for name, kind in inputs.items())
        + "".join(f"action {name}: {kind}\n" for name, kind in actions.items())
    )
    (advice := tmp_path / "all.advice").write_text("\n".join(quoted))
    assert len(samuel.advise(agent, advice).added) >= len(quoted) > 5


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    page = ROOT / page
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= set(re.findall(r"docs/[\w-]+\.md", text_of("README.md")))


@pytest.mark.parametrize("page", [ARCHITECTURE, "docs/papers.md"])
def test_the_code_that_a_page_names_exists(page):
    homes = [ROOT / each for each in ("", "knomic", "knomic/learning", "samuel")]
    named = re.findall(r"`([\w./]+(?:/|\.py))`", text_of(page))
    assert named
    assert [each for each in named if not any(Path(home, each).exists() for home in homes)] == []


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m docs.make_reference"


def test_every_public_name_has_a_docstring():
    for package in (knomic, samuel):
        assert all(getattr(package, name).__doc__ for name in package.__all__)
