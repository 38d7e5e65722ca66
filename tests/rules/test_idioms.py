"""Ways of writing Soar that are common in agents written by others."""

import pytest

import knomic
from knomic.interfaces.domain import AGENTS
from knomic.rules.lifting import lift
from knomic.rules.meaning.report import LONGEST, report_lines
from tests.rules.samples import written

GO = "sp {go (state <s> %s) --> (<s> ^operator <o> +) (<o> ^name go)}\n"
JUG = "sp {fill (state <s> ^operator.name go) --> (<s> ^jug <j>) (<j> ^level 1)}\n"


def shown(path):
    overview = knomic.show(path)
    return [*overview.lines, *(line for node in overview.nodes for line in node.lines)]


@pytest.mark.parametrize(
    ("test", "setter", "opaque"),
    [
        ("^me.speed > 5", "^io.input-link.self <x>) --> (<s> ^me <x>", "[^me.speed > 5]"),
        ("^type search", "^io.input-link.lost) --> (<s> ^type search", "[^type = search]"),
        ("^count 3", "^superstate.operator.count <x>) --> (<s> ^count <x>", "[^count = 3]"),
        ("^count 3", "^io.input-link.<a> <x>) --> (<s> ^<a> <x>", "[^count = 3]"),
    ],
)
def test_what_is_set_indirectly_is_not_taken_for_absent(test, setter, opaque, tmp_path):
    lifted = lift(written(tmp_path, GO % test + f"sp {{set (state <s> {setter})}}"))
    assert f"select go if {opaque}" in str(lifted.program)
    assert "go" in [each.rule.name for each in lifted.unlifted]


def test_shortcuts_to_the_links_are_followed(tmp_path):
    text = (AGENTS / "evasion.soar").read_text()
    short = text.replace("io.input-link", "il").replace("io.output-link", "ol")
    short += "sp {short (state <s> ^superstate nil ^io <io>) (<io> ^input-link <i> ^output-link <o>) --> "
    path = written(tmp_path, short + "(<s> ^il <i> ^ol <o>)}")
    assert "io.input-link" in text
    assert knomic.load_program(path) == knomic.load_program(AGENTS / "evasion.soar")
    assert lift(written(tmp_path, short + "(<s> ^il <i> <o> ^ol <o>)}")).unlifted


def test_the_rules_of_one_gp_take_one_line(tmp_path):
    bids = (
        "gp {bid (state <s> ^operator <o> + ^jug.level [1 2 3]) (<o> ^name go) --> (<s> ^operator <o> = 0.5)}"
    )
    [line] = (each for each in shown(written(tmp_path, GO % "^type state" + JUG + bids)) if "bid" in each)
    assert line == (
        "rule bid*1: if go is proposed and [^jug.level] = 1, then go is worth 0.5; "
        "and 2 more rules from the same gp"
    )


def test_a_sourced_rule_is_given_with_its_file(tmp_path):
    written(tmp_path, JUG, "jug.soar")
    path = written(tmp_path, GO % "^type state" + "source jug.soar")
    assert "rule fill in jug.soar: if go is running, then [^jug.level] = 1" in shown(path)
    assert str(lift(path).unlifted[0]) == "fill (jug.soar, line 1) sets ^jug.level"


def test_switches_that_differ_only_in_working_memory_are_marked_and_compared_as_rules(tmp_path):
    tests = "^io.input-link.x > 1", "^io.input-link.x > 1 -^jug.level 1"
    difference = knomic.diff(*(written(tmp_path, GO % e + JUG, f"{k}.soar") for k, e in enumerate(tests)))
    assert [(e.operator, e.unlifted, e.witness) for e in difference.differences] == [("go", True, None)]
    assert not difference.alike
    assert "could not be compared" in difference.verdict[0]
    assert ("  if    missing    not ([^jug.level] = 1)", "red") in report_lines(difference)


def test_a_change_to_the_upkeep_of_unlifted_rules_is_named(tmp_path):
    rules = GO % "^top-state.jug" + JUG + "sp {stop (state <s> ^jug.level 2) --> (halt)}\n"
    link = "sp {link (state <s> ^superstate %s) --> (<s> ^top-state <s>)}"
    difference = knomic.diff(*(written(tmp_path, rules + link % e, f"{e}.soar") for e in ("nil", "none")))
    assert not difference.alike
    assert difference.upsets[1].startswith("In none.soar, link links states")


def test_a_very_long_condition_is_cut(tmp_path):
    many = " ".join(f"^io.input-link.x{k} > 1" for k in range(100))
    files = written(tmp_path, GO % many, "a.soar"), written(tmp_path, GO % "^type state", "b.soar")
    difference = knomic.diff(*files)
    assert "99 > 1" in difference.differences[0].first
    assert max(len(text) for text, _ in report_lines(difference)) < LONGEST + 50
