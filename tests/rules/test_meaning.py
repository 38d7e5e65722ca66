"""`knomic diff` by meaning."""

import json
import random
import re
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
from benchmarks import planted_changes
from knomic.commands import main
from knomic.interfaces.domain import AGENTS
from knomic.program import terms as t
from knomic.program.simplifying import given
from knomic.program.solving import example
from knomic.rules.meaning.report import report_lines
from tests.flights import learned_flights
from tests.rules.samples import HAND, written

EXPERT, FLIGHTS = AGENTS / "air-combat.soar", Path(__file__).parents[2] / "traces"
STORED = Path(__file__).parent / "format-1/air-combat.soar"
KILN = """
let margin = 30
start with fire
fire:
  power = 2 * (peak - temperature)
  start with heat
  heat:
    ends when temperature >= peak - margin, then soak
  soak:
    ends when time in soak >= 60, then cool
cool:
  door = open if temperature < 100, once
sensor temperature: number
param peak: number
action power: number
action door: text (open, shut)
"""


def run(*arguments):
    return CliRunner().invoke(main, ["diff", *map(str, arguments)])


def against_kiln(folder, *edits):
    text = KILN
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return knomic.diff(written(folder, KILN, "first.knomic"), written(folder, text, "second.knomic"))


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    learned_flights().save(path := tmp_path_factory.mktemp("learned") / "learned.soar")
    return path


def test_the_report_on_air_combat(learned):
    for first in (learned, STORED):
        result = run(first, EXPERT, "--traces", FLIGHTS / "air-combat-0000.parquet")
        lines = result.stdout.splitlines()
        assert result.exit_code == 1
        assert re.fullmatch(r".* act alike on all [\d,]+ recorded steps\.", lines[0])
        assert len(lines) <= 60
        assert not re.search(r"\^|40\.0|flag", result.stdout)
    found = json.loads(run(learned, EXPERT, "--json").stdout)["differences"]
    [leg] = [each for each in found if each["operator"] == "fly-inbound-leg"]
    assert (leg["first"], leg["second"], leg["only"]) == (
        "ends when waypoint.range <= waypoint-radius",
        "ends when waypoint.range < waypoint-radius",
        "bound",
    )
    assert leg["witness"]["values"]["waypoint.range"] == leg["witness"]["values"]["waypoint-radius"]
    edges = [each["only"] is not None for each in found]
    assert edges == sorted(edges)


def test_a_step_of_a_trace_is_the_witness_and_comes_first(learned, tmp_path):
    changed = written(tmp_path, EXPERT.read_text().replace("^altitude >= <limit>", "^altitude >= 900"))
    difference = knomic.diff(learned, changed, FLIGHTS / "air-combat-0000.parquet")
    first = difference.differences[0]
    assert (first.operator, first.second, difference.alike) == (
        "take-off",
        "ends when altitude >= 900",
        False,
    )
    assert 900 <= first.witness.values["altitude"] < first.witness.values["safe-altitude"]
    departure = difference.behaviour.departures[0]
    assert (first.witness.episode, first.witness.time) == (departure.episode, departure.start)
    assert "act differently" in difference.verdict[0]


@pytest.mark.parametrize(
    ("old", "new", "operator", "aspect", "second", "only"),
    [
        ("margin = 30", "margin = 25", "heat", "ends", "ends when temperature >= peak - 25", None),
        (">= 60", "> 60", "soak", "ends", "ends when time in soak > 60", "bound"),
        ("2 *", "3 *", "fire", "command", "power = 3 * (peak - temperature)", None),
        (", once", "", "cool", "timing", "door = open if temperature < 100, on every step", None),
        ("temperature < 100", "not temperature >= 100", "cool", "command", None, "absent"),
        ("  door =", "  never door if temperature > 90\n  door =", "cool", "command", None, None),
        ("cool", "vent", "cool", "operator", "has it as vent", None),
    ],
)
def test_one_change_is_one_difference(old, new, operator, aspect, second, only, tmp_path):
    [found] = against_kiln(tmp_path, old, new).differences
    assert (found.operator, found.aspect, found.only) == (operator, aspect, only)
    assert second in (None, found.second)


def test_a_declared_type_that_rounds_a_command_is_a_difference(tmp_path):
    [found] = against_kiln(tmp_path, "power: number", "power: integer").differences
    assert found.aspect == "command" and found.second.endswith("rounded to an integer")


def test_a_made_up_text_is_one_that_the_input_takes(tmp_path):
    text = "y = 1 if {}\nsensor mode: text (cold, ready, warming)\naction y: number\n"
    tests = {"a.knomic": "mode = ready", "b.knomic": "mode != warming"}
    [found] = knomic.diff(*(written(tmp_path, text.format(tests[name]), name) for name in tests)).differences
    assert found.witness.values == {"mode": "cold"}


def test_an_order_is_named_under_the_operators_that_moved(tmp_path):
    edits = ("with heat", "with soak", "then cool", "then heat", "margin, then soak", "margin, then cool")
    found = {(each.operator, each.first, each.second) for each in against_kiln(tmp_path, *edits).differences}
    assert found >= {
        ("heat", "starts first", "starts after soak"),
        ("soak", "starts after heat", "starts first"),
    }


@pytest.mark.parametrize(
    "edits",
    [
        ("peak - margin", "peak - 30"),
        ("temperature >= peak - margin", "peak - temperature <= margin"),
        ("2 * (peak - temperature)", "2.0 * peak - temperature * 2"),
        (
            "  power = 2 * (peak - temperature)\n",
            "",
            "    ends",
            "    power = 2 * (peak - temperature)\n    ends",
        ),
        (
            "    ends when time in soak >= 60, then cool\n",
            "",
            "  start with heat",
            "  ends when time in soak >= 60, then cool\n  start with heat",
        ),
    ],
)
def test_the_same_meaning_in_other_lines_is_no_difference(edits, tmp_path):
    difference = against_kiln(tmp_path, *edits)
    assert (difference.differences, difference.identical) == ([], False)
    assert "mean the same" in difference.verdict[0]


def test_rules_without_their_program_differ_only_where_they_were_edited(learned, tmp_path):
    bare = re.sub(r"(?m)^#.*", "", learned.read_text()).replace("^report.value splash", "^report.value kill")
    [found] = knomic.diff(learned, written(tmp_path, bare)).differences
    assert (found.operator, found.first, found.second) == (
        "disengage",
        "report = splash, once",
        "report = kill, once",
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (r"sp \{store\*sent.*?\)\}", "", r"the general rule store\*sent is missing"),
        (r"sp \{stop\*operator.*?\)\}", "", "acts differently on a made-up episode"),
        (r" \^switched true\)", ")", r"stop\*operator \(line \d+\) is none of the rules"),
        (r" -\^switched \^running.name heat", " ^running.name heat", "can fire after a switch"),
        (r"(?<=\^name fire)\)\n   \(<top> \^phase act", ") (<top>", "sends outside its phase"),
        (r"(?=\)\n-->\n   \(<s> \^keeps)", " ^rare 1", "keeps a value only at times"),
        (r"\^begun true -", "^begun never -", "soak ends differently"),
        (r" -\^flag temperature-high\)", ")", "can fire while a selection is due"),
    ],
)
def test_an_edit_to_the_bookkeeping_never_reads_as_alike(old, new, said, tmp_path):
    program = written(tmp_path, f"select cool if temperature > 2000{KILN}", "kiln.knomic")
    knomic.export(program, rules := tmp_path / "kiln.soar")
    edited = written(tmp_path, re.sub(old, new, rules.read_text(), count=1, flags=re.DOTALL), "edited.soar")
    assert not (difference := knomic.diff(rules, edited)).alike
    assert any(re.search(said, line) for line, _ in report_lines(difference))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("   (<command> ^status << complete error >>)\n", ""),
        ("^io.output-link <out>)", "^flag behind ^io.output-link <out>)"),
    ],
)
def test_nor_does_an_edit_to_the_upkeep_of_hand_coded_rules(old, new, tmp_path):
    original = AGENTS / "evasion.soar"
    assert not knomic.diff(original, written(tmp_path, original.read_text().replace(old, new, 1))).alike


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kiln.txt", KILN, "Rename it to kiln.knomic"),
        ("run.parquet", "PAR1", "run.parquet is a trace"),
        ("kiln.knomic", KILN.replace("= open", '= "opne"'), "line 12: 'opne' .* Did you mean 'open'"),
        (
            "kiln.knomic",
            KILN.replace("if temperature < 100", 'if last door != "Shut"'),
            "Did you mean 'shut'",
        ),
    ],
)
def test_a_slip_in_an_agents_file_is_named(name, text, message, tmp_path):
    for read in (knomic.load_program, knomic.Agent.load):
        with pytest.raises(knomic.KnomicError, match=message):
            read(written(tmp_path, text, name))


def test_what_chance_decides_is_no_difference(tmp_path):
    rule = "sp {%s (state <s> ^io <io>) (<io> ^input-link.clock.step ^output-link <o>)"
    rule += " --> (<o> ^%s.value (rand-float))}\n"
    rules = [rule % (name, name) for name in "ab"]
    spare = "sp {spare (state <s> ^superstate nil) --> (<s> ^unused true)}"
    first, second = written(tmp_path, HAND + "".join(rules)), HAND + "".join(rules[::-1]) + spare
    assert knomic.diff(first, written(tmp_path, second, "other.soar")).differences == []


def test_what_cannot_be_lifted_is_compared_rule_by_rule(tmp_path):
    counting = "sp {count (state <s> ^operator.name scoop ^scoops <n>) --> (<s> ^scoops <n> - (+ <n> %d))}"
    files = [written(tmp_path, HAND + counting % step, f"by-{step}.soar") for step in (1, 2)]
    result = run(*files)
    assert "differ only in rules whose meaning could not be compared" in result.stdout
    assert "scoop: count (line" in result.stdout
    assert "count against count" in result.stdout
    report = json.loads(run(*files, "--json").stdout)
    assert [(each["operator"], each["name"]) for each in report["unlifted"]] == [("scoop", "count")] * 2
    assert not report["alike"]


def test_the_report_by_rules_reads_the_frame(learned, tmp_path):
    edited = written(tmp_path, learned.read_text().replace("^altitude >= <safe", "^altitude > <safe"))
    result = run(edited, learned, "--rules")
    assert "altitude > safe-altitude  against  altitude >= safe-altitude" in result.stdout
    assert "1 changed, 0 only in the first, 0 only in the second" in result.stdout
    pairs = {(pair.first.name, pair.second.name) for pair in knomic.diff(learned, EXPERT).changed}
    assert pairs >= {(name, name) for name in ("take-off*goal", "take-off*apply*set-gear", "lock-radar*goal")}


@pytest.mark.parametrize("agent", planted_changes.DEMONSTRATIONS)
def test_planted_changes_are_named_and_harmless_ones_are_not(agent, tmp_path):
    results = list(planted_changes.trials(agent, AGENTS / f"{agent}.soar", 1, 0, tmp_path))
    assert [kind for kind, right, _ in results if not right] == []


def test_planted_changes_are_named_against_a_learned_agent(learned, tmp_path):
    results = list(planted_changes.trials("air-combat", learned, 1, 0, tmp_path))
    assert [kind for kind, right, _ in results if not right] == []


@pytest.mark.parametrize("seed", range(40))
def test_the_solver_finds_an_example_just_where_there_is_one(seed):
    rng, names = random.Random(seed), [t.Input("x"), t.Input("y")]

    def condition(depth):
        if depth:
            parts = tuple(condition(depth - 1) for _ in range(2))
            return rng.choice([t.And(parts), t.And(parts), t.Or(parts), t.Not(parts[0])])
        other = rng.choice([*names, t.Const(0), t.Const(3)])
        return t.Compare(rng.choice(names), rng.choice(["<", "<=", "=", "!=", ">=", ">"]), other)

    def holds(values):
        return (
            given(whole, {name: t.Const(value) for name, value in zip(names, values, strict=True)}) == t.TRUE
        )

    whole = condition(3)
    found = example(whole)
    assert (found is not None) == any(map(holds, product([None, *range(-2, 6)], repeat=2)))
    assert found is None or holds([found.get(name, 1) for name in names])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(<s> ^top-state <top> ^name <name>)", "(<s> ^top-state <top>)"),
        ("(<s> ^top-state <top> ^name <name>)", "(<s> ^name <name>)"),
        ("^top-state <s> ^name top", "^name top"),
        ("^operator.name break ^top-state.io <io>", "^operator.name break ^io <io>"),
        ("^name dodge ^top-state <top>)\n   (<top> ^flag behind)", "^name dodge ^flag behind)"),
    ],
)
def test_a_substate_has_only_what_rules_give_it(tmp_path, old, new):
    original = AGENTS / "evasion.soar"
    edited = written(tmp_path, original.read_text().replace(old, new, 1), "edited.soar")
    (tmp_path / "run.csv").write_text("sensor.range,sensor.bearing,action.turn\n500,6,0\n500,5,0\n")
    difference = knomic.diff(edited, original, tmp_path / "run.csv")
    assert difference.behaviour.departures
    assert "break" in {each.operator for each in difference.differences}


def test_sub_operators_whose_parent_is_gone(tmp_path):
    original = AGENTS / "evasion.soar"
    edited = written(tmp_path, original.read_text().replace("(<o> ^name dodge)", "(<o> ^kind dodge)"))
    found = {(each.operator, each.second) for each in knomic.diff(original, edited).differences}
    assert ("dodge", "has no such operator") in found


def test_a_call_is_listed_under_the_operator_of_its_rule(tmp_path):
    text = EXPERT.read_text().replace("(<out> ^set-gear.value up)", "(<out> ^set-gear.value up) (halt)")
    report = CliRunner().invoke(main, ["diff", str(written(tmp_path, text, "e.soar")), str(EXPERT)]).output
    assert "  take-off: take-off*apply*set-gear" in report
    assert "Of those, 1 differs." in report
