"""`knomic diff` on picks, lists, number types and terms that are written otherwise."""

import json

import pyarrow as pa
import pytest

import knomic
from knomic.interfaces.domain import AGENTS
from knomic.rules.meaning.report import report_lines, witness_words
from knomic.targets.python import python_agent
from tests.rules.samples import written

DECLARED = """
sensor contact: objects
sensor contact.id: integer
sensor contact.range: number
sensor contact.speed: number
sensor contact.seen: boolean
sensor contact.iff: text (hostile, friend)
sensor x: number
sensor y: number
sensor stamp: integer
sensor on: boolean
sensor off: boolean
sensor mode: text (low, high)
sensor wish: text (low, high)
action lock: integer
action u: number
action b: boolean
action set: text (low, high)
"""
NEAREST = "with least range, where iff = hostile"
EVASION = (AGENTS / "evasion.soar").read_text()
BEHIND = "{>= 5 <= 7}"


def picking(how):
    return f"let target = the contact {how}\nlock = target.id"


def programs(folder, *texts):
    return [
        written(folder, text + DECLARED, f"{name}.knomic") for name, text in zip("ab", texts, strict=True)
    ]


def rules(folder, *texts):
    return [written(folder, text, f"{name}.soar") for name, text in zip("ab", texts, strict=True)]


def last_commands(agent, steps):
    return [agent.step(each) for each in steps][-1]


@pytest.mark.parametrize(
    ("first", "second", "only"),
    [
        (picking(NEAREST), picking("with least speed, where iff = hostile"), None),
        (picking(NEAREST), picking("with most range, where iff = hostile"), None),
        (picking(NEAREST), picking("with least range"), None),
        (picking("with most seen"), picking("with least seen"), None),
        (picking("with least range"), picking("with least range, then most speed"), None),
        (picking(NEAREST), picking(f"{NEAREST} and range < x"), None),
        (
            picking("where range < 12.3 and speed > 400"),
            picking("where range <= 12.3 and speed > 400"),
            "bound",
        ),
        (picking(NEAREST), picking(f"{NEAREST}, kept until it goes"), None),
        (picking(f"{NEAREST}, kept while range < 20"), picking(f"{NEAREST}, kept while range < 25"), None),
        (picking(f"{NEAREST}, chosen when on"), picking(f"{NEAREST}, chosen when off"), None),
        (picking(NEAREST), picking("with least range").replace("target", "foe"), None),
        (f"{picking(NEAREST)} if target.range < 5", f"{picking(NEAREST)} if target.range < 6", None),
        ("b = any contact where range < 10", "b = any contact where range <= 10", "bound"),
        ("b = any contact where seen", "b = every contact has seen", None),
        ("u = 1 if no contact where range < x", "u = 1 if no contact where range < y", None),
        ("b = count of contact > 7", "b = count of contact > 8", None),
        (
            "b = (sum over contact of range) > 100 and x > 2",
            "b = (sum over contact of range) > 101 and x > 2",
            None,
        ),
        ("u = mean over contact of range", "u = least over contact of range", None),
        ("u = min(count of contact, 4)", "u = min(count of contact, 5)", None),
        ("u = round(17, 5)", "u = round(17, 4)", None),
        ("u = round(x)", "u = floor(x)", None),
        ("u = x + 1000000000000000000", "u = x + 1000000000000000001", None),
        ("lock = x", "lock = x + 0.3", None),
        ("b = x < 3", "b = x <= 3", "bound"),
        ("b = on", "b = off", None),
        ("set = mode", "set = wish", None),
        ("b = stamp - 1700000000000000000 > 2", "b = stamp - 1700000000000000000 > 3", "bound"),
        ("b = x - y > 1700000000.25", "b = x - y > 1700000000.75", None),
    ],
)
def test_the_agents_really_part_on_a_made_up_witness(first, second, only, tmp_path):
    files = programs(tmp_path, first, second)
    [found] = json.loads(json.dumps([each.to_json() for each in knomic.diff(*files).differences]))
    steps = [*found["witness"]["before"], found["witness"]["values"]]
    ours, theirs = (last_commands(python_agent(knomic.load_program(each)), steps) for each in files)
    assert ours != theirs
    assert found["only"] == only


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "b = x + 1000000000000000000 > 1000000000000000002",
            "b = x + 1000000000000000000 > 1000000000000000003",
        ),
        ("u = stamp if stamp > 1700000000000000000", "u = stamp + 1 if stamp > 1700000000000000000"),
        ("b = x + 0.1 > 0.3", "b = x + 0.1 >= 0.3"),
        ("b = x * 3 > 1", "b = x * 3 >= 1"),
    ],
)
def test_a_witness_that_rounding_undoes_is_dropped(first, second, tmp_path):
    [found] = knomic.diff(*programs(tmp_path, first, second)).differences
    assert found.witness is None


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("b = previous on", "b = previous off", "previous on = true, previous off = false"),
        ("b = x > 1700000000.25", "b = x > 1700000000.75", "x = 1700000000.5"),
        (
            "u = highest (count of contact)",
            "u = count of contact",
            "highest (count of contact) = 1, count of contact = 0, contact = []",
        ),
    ],
)
def test_a_witness_says_just_what_sets_the_agents_apart(first, second, words, tmp_path):
    [found] = knomic.diff(*programs(tmp_path, first, second)).differences
    assert witness_words(found) == f"as when {words}"


def test_a_value_that_could_not_be_lifted_is_not_taken_for_a_condition():
    found = knomic.diff(AGENTS / "air-combat.soar", AGENTS / "air-combat-raid.soar").differences
    assert [each.witness for each in found if each.action == "set-heading"] == [None, None]


def test_a_made_up_list_is_as_short_as_it_can_be(tmp_path):
    difference = knomic.diff(*programs(tmp_path, picking(NEAREST), picking("with least range")))
    assert "iff = friend)]" in [line for line, _ in report_lines(difference)][-1]
    assert len(difference.differences[0].witness.values["contact"]) == 1


def test_a_pick_is_blamed_only_for_the_steps_on_which_it_differs(tmp_path):
    one = [{"id": 1, "range": 5.0, "iff": "hostile"}]
    two = [*one, {"id": 2, "range": 3.0, "iff": "friend"}]
    trace = pa.table({"sensor.contact": [one, one, two], "sensor.x": [1.0, 0.0, 0.0], "action.u": [0.0] * 3})
    files = programs(tmp_path, f"{picking(NEAREST)}\nu = x", f"{picking('with least range')}\nu = 2 * x")
    [found] = (each for each in knomic.diff(*files, [trace]).differences if each.aspect == "pick")
    assert (found.steps, found.witness.time, found.witness.values) == (1, 2, {"contact": two})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (picking(NEAREST), picking(NEAREST).replace("target", "foe")),
        (picking(f"{NEAREST} and seen"), picking("with most -2 * range, where seen and hostile = iff")),
        ("b = every contact has range < 10", "b = not any contact where not 10 > range"),
        ("u = sqrt(9) * x", "u = 3 * x"),
        ("lock = 2.1", "lock = 2.2"),
        ("b = any contact", "b = count of contact >= 1"),
        (
            "b = any contact where seen or speed > 4",
            "b = (any contact where seen) or (any contact where speed > 4)",
        ),
        ("b = not (x > 1 and on)", "b = not x > 1 or not on"),
        ("b = x > y for 3 s", "b = y < x for 3 s"),
        ("b = from x > 1 and on until y > 2", "b = from on and 1 < x until y > 2"),
        ("b = abs(x - y) < max(x, 2)", "b = max(2, x) > abs(y - x)"),
        ("u = 2 * x * (y + 1) / x", "u = (y * x + x) / x * 2"),
        ("u = highest (x + y) + distance(x, y)", "u = distance(y, x) + highest (y + x)"),
        (
            "let m = first 0 then previous n + x\nlet n = first 1 then previous m\nu = m",
            "let p = first 0 then x + previous q\nlet q = first 1 then previous p\nu = p",
        ),
        (
            "u = 1 if x > 0, at first and whenever the value changes",
            "u = 1 if x > 0 and on, at first and whenever the value changes\n"
            "u = 1 if x > 0 and not on, at first and whenever the value changes",
        ),
    ],
)
def test_a_term_that_is_written_otherwise_is_no_difference(first, second, tmp_path):
    difference = knomic.diff(*programs(tmp_path, first, second))
    assert (difference.differences, difference.alike, difference.identical) == ([], True, False)


@pytest.mark.parametrize(
    ("line", "aspect"), [("u = 1", "command"), ("ends when y = 123.5, then rest", "ends")]
)
def test_a_line_that_moves_down_is_missed_while_the_parent_runs_alone(line, aspect, tmp_path):
    text = "start with work\nrest:\n  u = 0\nwork:\n  {}\n  start with part if x > 5\n"
    text += "  part:\n    b = true\n    {}"
    [found] = knomic.diff(*programs(tmp_path, text.format(line, ""), text.format("", line))).differences
    assert (found.operator, found.aspect) == ("work", aspect)


def test_once_is_not_enough_where_a_sub_operator_sends_another_value(tmp_path):
    text = "start with work\nwork:\n  u = 1, {}\n  select a if on\n  select c\n"
    text += "  a:\n    u = 2\n  c:\n    b = true"
    files = programs(tmp_path, text.format("once"), text.format("at first and whenever the value changes"))
    assert [each.aspect for each in knomic.diff(*files).differences] == ["timing"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("6", "6.0"), ("6", "{>= 6 <= 6}"), ("<> 6", "<> 6.0"), ("<< 5 6 >>", "<< 6 5.0 >>")],
)
def test_a_test_for_equality_goes_by_type(first, second, tmp_path):
    files = rules(tmp_path, *(EVASION.replace(BEHIND, each) for each in (first, second)))
    difference = knomic.diff(*files)
    found = next(each for each in difference.differences if each.operator == "break")
    assert not difference.alike and found.only == "type" and found.first != found.second
    with knomic.Agent.load(files[0]) as one, knomic.Agent.load(files[1]) as other:
        inputs = {**found.witness.values, **found.witness.context}
        assert one.step(inputs) != other.step(inputs)


def test_an_input_that_the_traces_show_to_be_an_integer_is_never_a_float(tmp_path):
    files = rules(tmp_path, *(EVASION.replace(BEHIND, each) for each in ("6", "{>= 6 <= 6}")))
    trace = pa.table({"sensor.range": [500], "sensor.bearing": [6], "action.turn": [0]})
    assert knomic.diff(*files, [trace]).differences == []


def test_a_command_keeps_its_type(tmp_path):
    files = rules(tmp_path, EVASION, EVASION.replace("value 135", "value 135.0"))
    [found] = knomic.diff(*files).differences
    assert (found.operator, found.first, found.second) == ("break", "turn = 135", "turn = 135.0")
    files = [
        written(tmp_path, f"u = 5\naction u: {each}", f"{each}.knomic") for each in ("integer", "number")
    ]
    assert [each.only for each in knomic.diff(*files).differences] == ["type"]


@pytest.mark.parametrize(
    ("agent", "old", "new"),
    [
        ("evasion", "<= 600", "<= 600.0"),
        ("evasion", "top-state", "root"),
        ("air-combat", "(+ <now> 8)", "(+ 8 <now>)"),
    ],
)
def test_rules_that_are_written_otherwise_are_no_difference(agent, old, new, tmp_path):
    original = AGENTS / f"{agent}.soar"
    difference = knomic.diff(original, written(tmp_path, original.read_text().replace(old, new)))
    assert (difference.differences, difference.alike, difference.identical) == ([], True, False)


def test_files_that_send_nothing_are_compared_rule_by_rule(tmp_path):
    part = "sp {full (state <s> ^name pour ^jug.contents %d) --> (<s> ^full true)}"
    difference = knomic.diff(*rules(tmp_path, part % 3, part % 4))
    assert not difference.alike
    assert any("full against full" in line for line, _ in report_lines(difference))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("stamp > k", "stamp >= k + 1", True),
        ("stamp < k", "stamp <= k - 1", True),
        ("stamp + k > 3", "stamp + k >= 4", True),
        ("stamp - k > -3", "stamp + 2 >= k", True),
        ("stamp > k", "stamp >= k + 2", False),
        ("stamp >= k", "stamp >= k + 1", False),
        ("stamp > x", "stamp >= x + 1", False),
        ("stamp > k / 2", "stamp >= k / 2 + 1", False),
    ],
)
def test_no_whole_number_lies_between_two_neighbours(tmp_path, first, second, same):
    files = programs(tmp_path, *(f"u = 1 if {each}\nsensor k: integer" for each in (first, second)))
    assert (knomic.diff(*files).differences == []) == same
