"""Differences in hand-coded rules that cannot be lifted, such as those that keep a chosen object."""

import pytest

import knomic
from knomic.interfaces.domain import AGENTS
from knomic.rules.meaning.report import report_lines
from tests.rules.samples import written

HUNTER = """
sp {choose*select (state <s> ^superstate nil -^chosen) --> (<s> ^operator <o> +) (<o> ^name choose)}
sp {choose*apply
   (state <s> ^operator.name choose ^io.input-link <in>)
   (<in> ^prey <p>) (<p> ^id <id> ^range <range>)
  -{(<in> ^prey <q>) (<q> ^range < <range> ^kind hare)}
-->
   (<s> ^chosen <id>)}
sp {prey (state <s> ^superstate nil ^chosen <id> ^io.input-link.prey <p>) (<p> ^id <id>) --> (<s> ^prey <p>)}
sp {near (state <s> ^superstate nil ^prey.range < 10) --> (<s> ^flag near)}
sp {chase*select (state <s> ^superstate nil ^chosen) --> (<s> ^operator <o> +) (<o> ^name chase)}
sp {chase*turn
   (state <s> ^operator.name chase -^flag near ^prey.bearing <b> ^io.output-link <out>)
-->
   (<out> ^turn.value (+ <b> 40))}
"""


def against_hunter(folder, old, new):
    assert old in HUNTER
    return knomic.diff(written(folder, HUNTER, "a.soar"), written(folder, HUNTER.replace(old, new), "b.soar"))


@pytest.mark.parametrize(
    ("old", "new", "operator", "aspect", "unlifted", "said"),
    [
        ("< 10", "<= 10", "chase", "command", True, "^prey.range <= 10"),
        ("<b> 40", "<b> 50", "chase", "command", False, "[^prey.bearing] + 50"),
        ("< <range>", "> <range>", "choose", "memory", True, "[other prey.range] > prey.range"),
        ("(<s> ^chosen <id>)}", "(<s> ^chosen <range>)}", "choose", "memory", True, "= prey.range"),
        ("(<p> ^id <id>) -->", "(<p> ^tag <id>) -->", "chase", "memory", True, "rule prey: if prey.tag"),
    ],
)
def test_a_change_is_named_under_its_operator(tmp_path, old, new, operator, aspect, unlifted, said):
    [found] = against_hunter(tmp_path, old, new).differences
    assert (found.operator, found.aspect, found.unlifted, found.witness) == (operator, aspect, unlifted, None)
    assert said in found.second and said not in found.first


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("flag near", "flag close"),
        ("<q>", "<rival>"),
        ("-^flag near", "-^prey.range < 10"),
        ("choose ^io.input-link <in>", "choose ^superstate nil ^io.input-link <in>"),
    ],
)
def test_a_harmless_rewrite_adds_nothing(tmp_path, old, new):
    assert against_hunter(tmp_path, old, new).differences == []


def test_two_objects_of_one_kind_are_told_apart(tmp_path):
    report = "\n".join(text for text, _ in report_lines(against_hunter(tmp_path, "hare", "deer")))
    assert "not ([other prey.kind] = deer and [other prey.range] < prey.range)" in report


def test_a_swap_is_named_under_its_operators_where_the_parent_can_be_resumed(tmp_path):
    swapped = f"source {{{AGENTS / 'air-combat-raid.soar'}}}\n"
    for name, tests in (
        ("push-fire-button", "-^achieved push-fire-button"),
        ("lock-radar", "^achieved push-fire-button -^achieved lock-radar"),
    ):
        swapped += f"""sp {{{name}*select (state <s> ^name launch-missile ^top-state <top>) (<top> {tests})
            --> (<s> ^operator <o> +) (<o> ^name {name})}}\n"""
    found = knomic.diff(AGENTS / "air-combat-raid.soar", written(tmp_path, swapped, "b.soar")).differences
    assert {"lock-radar", "push-fire-button"} <= {e.operator for e in found if e.aspect == "starts"}
