"""The tables of docs/programs.md in every form, and the keys of the JSON form."""

import json
import re
from pathlib import Path

import pytest

import knomic
from knomic.program.parsing import parse_program
from knomic.program.phrases import TERMS
from knomic.program.scope import RESERVED
from knomic.program.terms import FUNCTIONS, Call, parts_of
from tests.manual import ROOT, blocks
from tests.program.forms import in_c, in_python, in_soar
from tests.program.scenes import CONTACTS, TURNS, values_of

LANGUAGE = "docs/programs.md"
PAGE = (ROOT / LANGUAGE).read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```knomic\n((?:(?!```).*\n)*)```\n\n((?:\|.*\n)+)", PAGE)
FORMS = pytest.mark.parametrize("form", [in_python, in_soar, in_c])


def rows(table):
    lines = (line for line in table.splitlines() if not line.startswith("|-"))
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def tables(heading, page=PAGE):
    section = page.split(f"# {heading}\n")[1].split("\n#")[0]
    return [rows(table) for table in re.findall(r"(?m)(?:^\|.*\n)+", section)]


def value(cell):
    return cell if cell[:1].isalpha() and cell not in ("true", "false") else json.loads(cell or "null")


def shown_terms():
    """Each table of terms, as its scene and each term's values."""
    [plain], [memory], (_, objects, *_) = tables("Terms"), tables("Memory"), tables("Objects")
    for scene, table, steps in ((CONTACTS, plain[1:], 1), (TURNS, memory, 6), (CONTACTS, objects[1:], 1)):
        yield scene, {row[0].strip("`"): list(map(value, row[1 : 1 + steps])) for row in table}


@pytest.fixture(autouse=True)
def _beside_the_kiln(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kiln.knomic").write_text(EXAMPLES[0][0])


@FORMS
@pytest.mark.parametrize(("text", "table"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_program_does_as_its_table_says(text, table, form, tmp_path):
    program, (heads, *cells) = parse_program(text, strict=True), rows(table)
    assert str(program) == text
    steps = [dict(zip(heads, map(value, row), strict=True)) for row in cells]
    roles = {column.name: column.role for column in program.columns}
    given = [({n: v for n, v in e.items() if roles.get(n) in ("sensor", "param")}, e["time"]) for e in steps]
    for step, (operators, commands) in zip(steps, form(program, given, tmp_path), strict=True):
        assert commands == {n: v for n, v in step.items() if roles.get(n) == "action" and v is not None}
        assert "operators" not in step or step["operators"] == "/".join(operators)


def test_every_program_has_a_table():
    assert len(EXAMPLES) == len(blocks(LANGUAGE, "knomic")) > 5


@FORMS
def test_each_term_has_the_values_that_are_shown(form, tmp_path):
    for scene, terms in shown_terms():
        assert values_of(terms, scene, form, tmp_path) == terms


def test_every_phrase_and_function_is_shown():
    programs = [scene.program(terms) for scene, terms in shown_terms()]
    parts = list(parts_of([*programs, *(parse_program(text) for text, _ in EXAMPLES)]))
    assert {type(each) for each in parts} == set(TERMS.values())
    assert {each.function for each in parts if isinstance(each, Call)} == set(FUNCTIONS)


def test_the_declarations_parse():
    lines = [line for row in tables("Declarations")[0][1:] for line in re.findall("`(.*?)`", row[0])]
    program = parse_program("\n".join(lines))
    assert len(program.declarations) == len(lines) - 2
    assert (program.step_input, program.time_input) == ("tick", "seconds")


def test_the_words_of_the_language_are_listed():
    listed = PAGE.split("The words of the language are ")[1].split(".")[0]
    assert set(re.findall(r"`(\w+)`", listed)) == set(RESERVED)


def test_every_key_of_the_json_form_is_listed():
    [keys] = tables("JSON", (ROOT / "docs/running.md").read_text(encoding="utf-8"))
    knomic.export("kiln.knomic", "kiln.json")
    listed = {key for row in keys for key in re.findall(r"`(\w+)`", row[0])}
    assert listed == json.loads(Path("kiln.json").read_text()).keys()
    knomic.export("kiln.json", "kiln.soar")
    assert str(knomic.load_program("kiln.soar")) == EXAMPLES[0][0]
