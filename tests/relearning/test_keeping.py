"""Merging a person's edits with what is learned again. Here a program stands for both expert and learner."""

import re
from pathlib import Path

import pyarrow as pa
import pytest

import knomic
from knomic.program.fingerprints import fingerprinted
from knomic.program.parsing import parse_program
from knomic.relearning.kept import KeptFile
from knomic.targets.python import python_agent

LEARNED = """\
let limit = 30
start with fill

fill:
  pump = 2 * (90 - level)
  valve = shut
  ends when level >= 50, then mix

mix:
  pump = 0 if heat > limit
  pump = 1 if heat < 10
  pump = 5 otherwise
  ends when level >= 70, then drain
  start with stir
  stir:
    valve = shut if heat > limit
    valve = open otherwise

drain:
  valve = open

sensor alarm: boolean
sensor heat: number
sensor level: number
action pump: number
action valve: text (open, shut)
"""
ABORT = (
    *("  ends when level >= 50", "  ends when alarm, then abort\n  ends when level >= 50"),
    *("\nmix:", "\nabort:\n  pump = 7\n\nmix:"),
)
FILE = Path("mine.knomic")


@pytest.fixture(autouse=True)
def _with_a_learned_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    knomic.export(fingerprinted(parse_program(LEARNED)), FILE)


def changed(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def edit(*changes):
    FILE.write_text(changed(FILE.read_text(), *changes))


def shown(text, alarms=False):
    """Three episodes, in which the level rises by 2 a second. Only with `alarms` has the last an alarm."""
    program, rows = parse_program(text), []
    agent, declared = python_agent(program), {each.name for each in program.columns}
    for episode in range(3):
        agent.reset()
        for time in range(45):
            seen = {"level": 2.0 * time, "heat": (7.0 * time + episode) % 41, "depth": 2.0 * time}
            seen["alarm"] = alarms and episode == 2 and time > 5
            seen = {name: value for name, value in seen.items() if name in declared}
            sent = agent.step(seen, time)
            row = {"episode": episode, "time": time, "operator": "/".join(agent.operators)}
            row |= {
                f"action.{each.name}": sent.get(each.name)
                for each in program.columns
                if each.role == "action"
            }
            rows.append(row | {f"sensor.{name}": value for name, value in seen.items()})
    return fingerprinted(program), knomic.read_traces(pa.Table.from_pylist(rows))


def relearn(*changes, alarms=False):
    kept = KeptFile(FILE).merged(*shown(changed(LEARNED, *changes), alarms))
    kept.save(FILE, [], force=False)
    return kept


def body():
    return re.sub(r"(?m)^# as learned.*\n", "", str(knomic.load_program(FILE))).rstrip() + "\n"


EDITS = {
    "a threshold": ("level >= 50", "level >= 56"),
    "a gain": ("2 * (90", "3 * (90"),
    "a let": ("limit = 30", "limit = 20"),
    "a let's name": ("limit", "ceiling"),
    "another input": ("level >= 50", "heat >= 39"),
    "a case added": ("  pump = 1 if", "  pump = 9 if heat = 20\n  pump = 1 if"),
    "a case deleted": ("  pump = 1 if heat < 10\n", ""),
    "the order": ("0 if heat > limit\n  pump = 1 if heat < 10", "1 if heat < 10\n  pump = 0 if heat > limit"),
    "an action deleted": ("  pump = 2 * (90 - level)\n", ""),
    "an ending deleted": ("  ends when level >= 70, then drain\n", ""),
    "an ending added": (
        "drain:\n  valve = open\n",
        "drain:\n  valve = open\n  ends when level > 80, then fill\n",
    ),
    "a target": ("then mix", "then drain"),
    "a veto": ("start with fill\n", "start with fill\n\nalways:\n  never pump > 150\n"),
    "advice": ("  valve = shut\n", "  valve = shut\n  advice override valve = open if level = 10\n"),
    "a new action": (
        "drain:\n",
        "drain:\n  horn = true\n",
        "action pump",
        "action horn: boolean\naction pump",
    ),
    "a new input": ("level >= 50", "level >= 50 and lid", "action pump", "sensor lid: boolean\naction pump"),
    "a declaration": ("heat: number", "heat: number [degC], required"),
    "a declaration deleted": ("sensor alarm: boolean\n", ""),
    "comments": ("fill:", "# First.\nfill:  # here", "pump = 5 otherwise", "pump = 5 otherwise  # slowly"),
    "an operator added": (
        "then mix",
        "then rest",
        "\nmix:",
        "\nrest:\n  ends after one step, then mix\n\nmix:",
    ),
    "sub-operators added": ("  valve = open\n", "  valve = open\n  start with a\n  a:\n    pump = 1\n"),
    "an operator deleted": (", then drain", "", "\ndrain:\n  valve = open\n", ""),
    "an operator renamed": ("mix", "blend"),
    "all renamed": ("mix", "b", "fill", "a", "stir", "c", "drain", "d"),
    "renamed and changed": ("drain", "empty", "empty:\n  valve = open", "empty:\n  valve = shut"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_lasts_and_the_rest_is_learned_again(name):
    edit(*EDITS[name])
    expected = changed(LEARNED, *EDITS[name])
    relearn()
    assert body() == expected
    for _ in range(2):
        relearn("valve = shut if", "valve = open if heat = 35\n    valve = shut if")
        learned = re.sub(r"(?m)^ +valve = open if heat = 35\n", "", body())
        assert learned == expected
        assert (learned != body()) == (
            not name.startswith("a let")
        )  # a line that uses the person's let stays


@pytest.mark.parametrize(
    ("name", "learned"),
    [
        ("a threshold", ("level >= 50", "level > 47")),
        ("a threshold", ("level >= 50", "depth >= 50", "action pump", "sensor depth: number\naction pump")),
        ("another input", ("level >= 50", "level > 47")),
        ("a let", ("let limit = 30\n", "", "limit", "31")),
        ("a let", ("limit = 30", "limit = 33")),
        ("a case deleted", ("heat < 10", "heat <= 12")),
        ("an ending deleted", ("level >= 70", "level > 73")),
        ("an action deleted", ("  pump = 2 * (90 - level)\n", "", "fill:", "pump = 8 if level < 50\nfill:")),
        (
            "a threshold",
            (
                *("start with fill", "select fill if level < 50\nselect mix if level < 70\nselect drain"),
                *("  ends when level >= 50, then mix\n", "", "  ends when level >= 70, then drain\n", ""),
            ),
        ),
    ],
)
def test_an_edit_is_not_undone_by_the_same_thing_in_other_words(name, learned):
    edit(*EDITS[name])
    relearn(*learned)
    assert body().replace("sensor depth: number\n", "") == changed(LEARNED, *EDITS[name])


def test_a_childs_new_case_does_not_hide_the_parents_edited_one():
    edit("pump = 5", "pump = 6")
    relearn("  pump = 5 otherwise\n", "", "  stir:\n", "  stir:\n    pump = 5 if heat >= 10 and heat <= 30\n")
    assert body() == changed(LEARNED, "pump = 5", "pump = 6")


@pytest.mark.parametrize(
    "learned",
    [
        ("level >= 50", "level > 49"),
        ("limit = 30", "limit = 30.5"),
        ("let limit = 30\n", "", "limit", "30.2"),
        ("2 * (90 - level)", "180 - 2 * level"),
        ("  valve = shut\n", "", "fill:", "valve = shut\nfill:"),
    ],
)
def test_unedited_lines_stay_where_they_fit_as_well(learned):
    kept = relearn(*learned)
    assert body() == LEARNED and not kept.lines and not kept.disagreements


@pytest.mark.parametrize(
    "learned",
    [
        ("level >= 50", "level >= 46"),
        ("level >= 50", "level >= 54"),
        ("limit = 30", "limit = 20"),
        ("= 5 o", "= 6 o"),
    ],
)
def test_unedited_lines_give_way_to_better_ones_and_come_back(learned):
    relearn(*learned)
    assert body() == changed(LEARNED, *learned)
    relearn()
    assert body() == LEARNED


def test_of_one_choice_only_the_line_that_fits_worse_changes():
    relearn("heat < 10", "heat < 9.5", "pump = 5", "pump = 6")
    assert body() == changed(LEARNED, "pump = 5", "pump = 6")


@pytest.mark.parametrize(
    "also",
    [
        ("heat < 10", "not (heat >= 10)"),
        ("  pump = 1 if", "  pump = 9 if level > 500\n  pump = 1 if"),
        (
            "  pump = 0 if heat > limit\n  pump = 1 if heat < 10\n  pump = 6 otherwise\n",
            "",
            "  stir:\n",
            "  stir:\n    pump = 0 if heat > limit\n    pump = 1 if heat < 10\n    pump = 6 otherwise\n",
        ),
    ],
    ids=["other words", "an idle case", "another level"],
)
def test_a_line_that_nothing_goes_against_stays_beside_one_that_must_change(also):
    relearn("pump = 5", "pump = 6", *also)
    assert body() == changed(LEARNED, "pump = 5", "pump = 6")


def test_a_case_that_is_not_shown_again_stays_beside_one_that_must_change():
    rare = ("  pump = 1 if", "  pump = 9 if alarm\n  pump = 1 if")
    knomic.export(fingerprinted(parse_program(changed(LEARNED, *rare))), FILE, force=True)
    relearn("pump = 5", "pump = 6")
    assert body() == changed(LEARNED, *rare, "pump = 5", "pump = 6")


def test_a_threshold_that_only_one_of_its_lines_needs_changed_still_stands_once():
    idle = ("valve = shut if heat > limit", "valve = shut if level > limit + 100")
    knomic.export(fingerprinted(parse_program(changed(LEARNED, *idle))), FILE, force=True)
    relearn(*idle, "limit = 30", "limit = 20")
    assert body() == changed(LEARNED, *idle, "limit = 30", "limit = 20")


def test_an_unedited_case_beside_an_edited_one_is_learned_again():
    edit("pump = 5", "pump = 6")
    for _ in range(2):
        relearn("heat < 10", "heat < 15", "  pump = 1", "  pump = 4 if level = 60\n  pump = 1")
    expected = "  pump = 4 if level = 60\n  pump = 1 if heat < 15"
    assert body() == changed(LEARNED, "pump = 5", "pump = 6", "  pump = 1 if heat < 10", expected)


def test_a_new_branch_is_learned_beside_an_edit_and_stays_while_nothing_goes_against_it():
    edit(*EDITS["a threshold"], *EDITS["an operator renamed"])
    expected = changed(LEARNED, *ABORT, *EDITS["a threshold"], *EDITS["an operator renamed"])
    relearn(*ABORT, alarms=True)
    assert body() == expected
    assert "lack the operator abort on line" in relearn().unshown[0]
    assert body() == expected


def test_a_new_way_on_joins_an_edited_ending():
    edit(*EDITS["a threshold"])
    ways = "\n    then abort if alarm\n    then mix otherwise"
    relearn(", then mix", ways, *ABORT[2:], alarms=True)
    assert body() == changed(LEARNED, *EDITS["a threshold"], ", then mix", ways, *ABORT[2:])


def test_an_operator_that_has_gone_goes_unless_it_is_the_persons():
    relearn("drain", "empty")
    assert body() == changed(LEARNED, "drain", "empty")
    edit("empty:\n  valve = open", "empty:\n  valve = shut")
    assert relearn().unshown == ("Never started: no line leads to the operator empty on line 21.",)
    assert "empty:\n  valve = shut" in body() and "then drain" in body()


def test_a_comment_outlasts_its_line():
    edit(
        "then mix",
        "then mix  # half full",
        "let limit",
        "# Scalding.\nlet limit",
        "  valve = open\n\ns",
        "  valve = open  # wide\n\ns",
    )
    relearn("level >= 50", "level >= 40", "limit = 30", "limit = 20", "drain:\n  valve = open", "drain:")
    for line in ("level >= 40, then mix  # half full", "# Scalding.\nlet limit = 20", "drain:  # wide\n\n"):
        assert line in body()


def test_a_file_with_no_fingerprints_is_all_the_persons():
    FILE.write_text(mine := changed(LEARNED, *EDITS["a threshold"], *EDITS["a case deleted"]))
    for _ in range(2):
        kept = relearn("pump = 5", "pump = 6", "drain:\n", "drain:\n  pump = 3\n")
        assert body() == changed(mine, "drain:\n  valve = open\n", "drain:\n  valve = open\n  pump = 3\n")
    assert {each.text for each in kept.disagreements} == {"ends when level >= 56, then mix", "pump = 5"}


@pytest.mark.parametrize(
    ("name", "line", "action", "steps", "time", "expected", "got"),
    [
        ("a threshold", 9, None, 3, 25, "mix/stir", "fill"),
        ("a gain", 7, "pump", 75, 0, 180, 270),
        ("a veto", 7, "pump", 24, 0, 180, None),
        ("advice", 9, "valve", 3, 5, "shut", "open"),
        ("a target", 9, None, 3, 25, "mix/stir", "drain"),
        ("an action deleted", None, "pump", 75, 0, 180, None),
        ("an ending deleted", None, None, 3, 35, "drain", "mix/stir"),
        ("an ending added", 23, None, 12, 41, "drain", "fill"),
        ("an operator deleted", None, None, 30, 35, "drain", "fill"),
    ],
)
def test_it_says_where_the_demonstrations_disagree(name, line, action, steps, time, expected, got):
    edit(*EDITS[name])
    [found] = relearn().disagreements
    assert (found.line, found.action, found.steps, found.episodes) == (line, action, steps, 3)
    assert (found.time, found.expected, found.got) == (time, expected, got)


def test_only_the_line_that_is_at_fault_is_blamed():
    FILE.write_text(changed(LEARNED, "level >= 70", "level >= 76"))
    assert [each.text for each in relearn().disagreements] == ["ends when level >= 76, then drain"]


def test_a_changed_let_is_blamed_for_the_lines_that_use_it():
    edit(*EDITS["a let"])
    found = {(each.line, each.text, each.operator, each.action) for each in relearn().disagreements}
    assert found == {(3, "let limit = 20", "mix", "pump"), (3, "let limit = 20", "mix/stir", "valve")}


@pytest.mark.parametrize(
    "name", ["all renamed", "sub-operators added", "a new action", "the order", "comments"]
)
def test_edits_that_nothing_goes_against(name):
    edit(*EDITS[name])
    found = relearn().disagreements
    assert [each.text for each in found] == ["pump = 1"] * (name == "sub-operators added")


def test_a_kept_line_that_reads_an_input_that_has_gone():
    edit(*EDITS["a threshold"])
    before = FILE.read_text()
    with pytest.raises(knomic.KnomicError, match=r"mine.knomic, line 9: .*reads 'level'.*lack.*depth"):
        relearn("level", "depth")
    assert FILE.read_text() == before
    edit("level >= 56", "heat >= 39")
    relearn("level", "depth")
    assert "level" not in body() and "2 * (90 - depth)" in body()


def test_a_name_that_both_have_given_to_different_operators():
    edit("mix", "abort")
    with pytest.raises(knomic.KnomicError, match=r"line 11: You gave an operator the name 'abort'"):
        relearn(*ABORT, alarms=True)


@pytest.mark.parametrize("form", ["mine.soar", "mine.json"])
def test_every_form_carries_the_edits(form):
    edit(*EDITS["a threshold"], *EDITS["an operator renamed"])
    knomic.export(FILE, form)
    assert len(KeptFile(form).merged(*shown(LEARNED)).lines) == 1


def test_a_new_operator_keeps_a_parents_command_that_the_persons_lines_keep_out():
    edit("  valve = shut\n", "  valve = shut if level < 20\n")
    hoisted = ("  valve = shut\n", "", "start with fill\n", "start with fill\nalways:\n  valve = shut\n")
    for _ in range(2):
        relearn(*ABORT, *hoisted, alarms=True)
        assert "abort:\n  pump = 7\n  valve = shut\n" in body() and "always:" not in body()
