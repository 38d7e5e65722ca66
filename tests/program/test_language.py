"""What programs do at the edges that the manual's examples leave out, and what their mistakes are told."""

import json
import re

import pytest

import knomic
from knomic.program.parsing import parse_program
from knomic.soar.writing.agent_file import soar_text
from tests.program.forms import in_c, in_python, in_soar
from tests.program.scenes import RADAR, TURNS, Scene, contacts, values_of

T, F, _ = True, False, None
FORMS = pytest.mark.parametrize("form", [in_python, in_soar, in_c])
DECLARED = """
sensor x: number
sensor ok: boolean
sensor mode: text (slow, fast)
action u: number
action v: number
"""

NUMBERS = Scene(
    DECLARED,
    [({"x": x, "ok": ok, "mode": mode}, 0) for x, ok, mode in [(-2.5, T, "slow"), (0, F, "odd"), (_, _, _)]],
)
ON_NUMBERS = {
    "10 - x - 1": [11.5, 9, _],
    "-x * 2 + 1": [6, 1, _],
    "5 / x": [-2, _, _],
    "20 / 2 / 5": [2, 2, 2],
    "sqrt(x)": [_, 0, _],
    "min(x, 1)": [-2.5, 0, _],
    "max(x, -1, -3)": [-1, 0, _],
    "clip(x, -1, 1)": [-1, 0, _],
    "round(x)": [-3, 0, _],
    "round(x + 0.34, 0.1)": [-2.2, 0.3, _],
    "floor(x)": [-3, 0, _],
    "wrap(x + 180)": [177.5, -180, _],
    "wrap(x, 0, 2)": [1.5, 0, _],
    "x != 0": [T, F, F],
    "not x = 0": [T, F, T],
    "x <= 0": [T, T, F],
    "x = x": [T, T, F],
    "x is present": [T, T, F],
    "1 / x is absent": [F, T, T],
    "x is not present": [F, F, T],
    "ok": [T, F, _],
    "not ok": [F, T, T],
    "ok = false": [F, T, F],
    "ok or x = 0 and false": [T, F, F],
    "mode": ["slow", "odd", _],
    "mode != slow": [F, T, F],
    "(1 if x < 0)": [1, _, _],
    "(1 if x < 0 otherwise 2 if x = 0 otherwise 3)": [1, 2, 3],
    "table of mode {slow: x, fast: 2}": [-2.5, _, _],
    "table of mode {slow: 1, otherwise: 9}": [1, 9, 9],
    "table of x {-2.5: fast, 0: slow}": ["fast", "slow", _],
}
ON_TURNS = {
    "runs of a since b started": [1, 1, 0, 0, 1, 1],
    "total time in a since b started": [0, 1, 0, 0, 0, 1],
    "total time with (x > 6) since b started": [0, 0, 0, 1, 1, 1],
    "onsets of (x > 5) since a started": [0, 1, 1, 1, 0, 1],
    "highest x since a started": [5, 8, 9, 9, 2, 6],
    "lowest x since b started": [5, 5, 9, 9, 2, 2],
    "x at the start of a": [5, 5, 5, 5, 2, 2],
    "x at the start of the episode": [5] * 6,
    "time in the episode": [0, 1, 3, 4, 6, 7],
    "previous previous x": [_, _, 5, 8, 9, _],
    "previous turn": [_, "a", "a", "b", "b", "a"],
    "highest x - 1": [4, 7, 8, 8, 8, 8],
    "highest (x - the time)": [5, 7, 7, 7, 7, 7],
    "x > 4 for 0 s": [T, T, T, F, F, T],
    "not x > 4 for 1 s": [T, F, F, T, T, T],
    "from x > 4 until x > 7": [T, T, T, T, T, T],
    "first 0 then clip(itself + 2, 0, 5)": [0, 2, 4, 5, 5, 5],
    "first x then itself + x": [5, 13, 22, _, _, _],
}
SKIES = Scene(
    RADAR
    + """
    let near = the contact with least range
    let twin = the contact with least range
    let worst = the contact with most (iff = hostile), then least range
    let other = the contact where range > own range
    """,
    [
        ({"range": 15, "contact": listed}, 0)
        for listed in (
            contacts((3, 10, "friend"), (2, 10, "friend"), (5, 40, "hostile"), (6, 20, "hostile")),
            contacts((4, _, "hostile")),
            [],
        )
    ],
)
ON_SKIES = {
    "count of contact": [4, 1, 0],
    "count of contact where range < own range": [2, 0, 0],
    "any contact": [T, T, F],
    "no contact": [F, F, T],
    "every contact has range > 5": [T, F, T],
    "sum over contact of range where iff = hostile": [60, 0, 0],
    "mean over contact of range": [20, _, _],
    "least over contact of range where iff = hostile": [20, _, _],
    "most over contact of range where iff = friend": [10, _, _],
    "near.id": [2, _, _],
    "twin.iff": ["friend", _, _],
    "near is present": [T, F, F],
    "worst.id": [6, _, _],
    "other.range": [40, _, _],
}
REPEATED_IDS = Scene(
    RADAR + "\nlet held = the contact with most range, where iff = hostile, kept until it goes",
    [
        ({"contact": contacts(*listed)}, 0)
        for listed in (
            [(7, 10, "friend"), (7, 30, "hostile"), (7, 20, "hostile"), (7, 60, "friend")],
            [(8, 90, "hostile"), (7, 5, "friend"), (7, 25, "hostile")],
            [(8, 90, "hostile"), (7, 5, "friend")],
        )
    ],
)
ON_REPEATED_IDS = {"held.range": [30, 25, 5], "count of contact": [4, 3, 2]}


@FORMS
@pytest.mark.parametrize(
    ("scene", "terms"),
    [(NUMBERS, ON_NUMBERS), (TURNS, ON_TURNS), (SKIES, ON_SKIES), (REPEATED_IDS, ON_REPEATED_IDS)],
    ids=range(4),
)
def test_terms(scene, terms, form, tmp_path):
    assert values_of(terms, scene, form, tmp_path) == terms


# Each has its lines, then x on each step, and then each step's operators, u and v.
STATEMENTS = {
    "a child comes before its parent, and that before always": (
        "start with a; u = 3; a:; _u = 2 if x > 0; _start with b; _b:; __u = 1 if x > 1;"
        " __u = nothing if x < 0",
        [2, 1, 0, -1],
        [("a/b", 1, _), ("a/b", 2, _), ("a/b", 3, _), ("a/b", _, _)],
    ),
    "overrides go from the top down, and a veto beats them": (
        "start with a; override u = 1 if x > 1; never u = 1 if x > 2; a:; _u = 3; _override u = 2 if x > 0",
        [0, 1, 2, 3],
        [("a", 3, _), ("a", 2, _), ("a", 1, _), ("a", 2, _)],
    ),
    "a veto holds while its operator runs": (
        "start with a; u = 1; a:; _never u; _ends when x > 0, then b; b:; _advice v = 2",
        [0, 1],
        [("a", _, _), ("b", 1, 2)],
    ),
    "once waits for its condition, and then gives way": (
        "u = 1 if x > 0, once; u = 2 otherwise",
        [0, 1, 1],
        [("", 2, _), ("", 1, _), ("", 2, _)],
    ),
    "only one timing repeats a value for a new run": (
        "start with a; a:; _u = 1, whenever the value changes;"
        " _v = 1, at first and whenever the value changes; _ends when x > 0, then a",
        [0, 0, 1],
        [("a", 1, 1), ("a", _, _), ("a", _, 1)],
    ),
    "there is one switch a step, and the higher operator has it": (
        "start with a; a:; _ends when x > 1, then d; _start with b; _b:; __ends when x > 0, then c; _c:;"
        " __ends after one step, then b; d:; _u = (1 if a finishes otherwise 0);"
        " _v = (1 if b finishes otherwise 0)",
        [1, 1, 1, 2],
        [("a/b", _, _), ("a/c", _, _), ("a/b", _, _), ("d", 1, 0)],
    ),
    "the first ending that holds is taken": (
        "start with a; a:; _ends when x > 1, then b; _ends when x > 0, then c; b:; _ends after one step; c:",
        [0, 2, 0, 1],
        [("a", _, _), ("b", _, _), ("a", _, _), ("c", _, _)],
    ),
    "an ending with no way on stops, and the start waits for its condition": (
        "start with a if x < 0; a:; _ends when x > 0; __then b if x > 5; b:",
        [0, -1, 1, -1, 6],
        [("", _, _), ("a", _, _), ("", _, _), ("a", _, _), ("b", _, _)],
    ),
    "a target deep in another branch goes before that branch's start": (
        "start with a; a:; _ends when x > 0, then b/a; b:; _start with c; _c:; _a:; __u = time in b/a",
        [0, 1, 1],
        [("a", _, _), ("b/a", 0, _), ("b/a", 1, _)],
    ),
    "resume": (
        "start with job; job:; _ends when x < 0, then rest; _start with resume a or b; _a:;"
        " __ends when x > 0, then b; _b:; rest:; _ends when x >= 0, then job",
        [0, -1, 0, 1, -1, 0],
        [(each, _, _) for each in ("job/a", "rest", "job/a", "job/b", "rest", "job/b")],
    ),
    "a higher selection interrupts a held one, and none leaves things as they are": (
        "select a if x > 5; select b if x > 2, until x < 1; a:; b:",
        [0, 3, 2, 6, 2, 3],
        [(each, _, _) for each in ("", "b", "b", "a", "a", "b")],
    ),
    "a pause": (
        "start with a; a:; _start with a/(pause); _(pause):; __u = 1; __ends when x > 0, then b; _b:",
        [0, 1],
        [("a", 1, _), ("a/b", _, _)],
    ),
}


def text_of(lines):
    """A semicolon ends a line, and each underscore that opens one indents it."""
    return re.sub(r"(?m)^_+", lambda found: "  " * len(found[0]), re.sub("; *", "\n", lines)) + DECLARED


@FORMS
@pytest.mark.parametrize("name", STATEMENTS)
def test_statements(name, form, tmp_path):
    lines, xs, expected = STATEMENTS[name]
    program = parse_program(text_of(lines), strict=True)
    played = form(program, [({"x": x}, time) for time, x in enumerate(xs)], tmp_path)
    assert [("/".join(stack), sent.get("u"), sent.get("v")) for stack, sent in played] == expected


@pytest.mark.parametrize(
    ("lines", "number", "message"),
    [
        ("v = 1; u = mdoe", 2, "Did you mean 'mode'"),
        ("u = X", 1, "Did you mean 'x'"),
        ("uu = 1", 1, "Did you mean 'u'"),
        ("u = higest x", 1, "Did you mean 'highest'"),
        ("u = sqr(x)", 1, "Did you mean 'sqrt'"),
        ("u = 1 if mode = fsat", 1, "Did you mean 'fast'"),
        ("u = 1 if ok AND x > 2", 1, "Did you mean 'and'"),
        ("u = 1, onc", 1, "Did you mean 'once'"),
        ("sensor y: float", 1, "Did you mean 'number'"),
        ("start with heat; heat:; _ends when ok, then saok; soak:", 3, "Did you mean 'soak'"),
        ("start with a; a:; _end when ok", 3, "Did you mean 'ends'"),
        ("start with a; Always:; _u = 1; a:", 2, "Did you mean `always:`"),
        ("u = 1; u = 2 if ok", 2, "never reached, because line 1"),
        ("start with a; a:; _ends when ok; __then a; __then a if x > 0", 5, "never reached, because line 4"),
        ("select a; select b if ok; a:; b:", 2, "never reached, because line 1"),
        ("u = 1,5", 1, "decimal point"),
        ("u = min(x, 2,5 * x)", 1, "decimal point"),
        ("u = 10 m", 1, "without its unit"),
        ("u = 10 s", 1, "without its unit"),
        ("start with a; a:; _ends when time in a > 9 s, then a", 3, "without its unit"),
        ("u = 1 if ok; u = 2 otherwize", 2, "Did you mean 'otherwise'"),
        ("start with a; a:; u = 1", 3, "belongs to the operator on line 2"),
        ("start with a; a:; _start with b; _b:; _ends when ok", 5, "belongs to the operator on line 4"),
        ("start with a; a:; __u = 1; _b:", 4, "more than line 2 and less than line 3"),
        ("start with a; a:; _start with b; _b:; __u = 1;\tc:", 6, "width of a tab"),
        ("start with a; a:; _ends when ok, then b; b:; _ends when time in a > 5", 5, "`time in b`"),
        ("start with a; a:; b:; _ends when ok and 5 < time in a", 4, "a is not running while b is"),
        ("u = x-1", 1, "spaces around a minus"),
        ("u = x ** 2", 1, "no powers"),
        ("u = 1 if x => 2", 1, "Write >="),
        ("u = 1 if x \u2264 2", 1, "Write <="),
        ("u = 1 if 1 < x < 2", 1, "do not chain"),
        ("u = 1 if ok else 2", 1, "otherwise"),
        ("if ok:; _u = 1", 1, "condition comes last"),
        ("u = 1 if ok and; _x > 2", 1, "one line"),
        ("margin = 3", 1, "`let`"),
        ("u = time", 1, "word of the language"),
        ("u = v", 1, "`last v`"),
        ("u = mode + 1", 1, "`mode` is a text, where a number is needed"),
        ("u = 1 if x", 1, "where a condition is needed"),
        ("u = x / 0", 1, "divides by zero"),
        ("u = itself", 1, "first ... then"),
        ("let a = b; let b = a + 1", 2, "a -> b -> a"),
        ("let a = 1; let a = 2", 2, "already defined on line 1"),
        ("sensor x: number", 2, "already declared on line 1"),
        ("sensor y: number m", 1, "square brackets"),
        ("a:; _u = 1", 1, "start with a"),
        ("start with a; a; _u = 1", 2, "`a:`"),
        ("start with a; a: u = 1", 2, "a line to themselves"),
        ("start with take-off; take off:", 2, "one word"),
        ("start with a; a:; _ends after 3 s", 3, "time in"),
        ("start with a; a:; a:", 3, "already on line 2"),
        ("start with a; a:; _c:; b:; _c:; __u = time in c", 6, "Write a/c or b/c"),
        ("select b; a:; _b:", 1, "not just below"),
        ("ends when ok", 1, "belongs to an operator"),
        ("u = c.r; sensor c: objects; sensor c.r: number", 1, "field of each c"),
        ("let a = the c; let b = a; sensor c: objects", 2, "An object has one name"),
        ("sensor c: objects; sensor c.d: objects", 2, "cannot be a list"),
        (f"u = {'(' * 40}1{')' * 40}", 1, "30 deep"),
    ],
)
def test_a_mistake_gets_its_line(lines, number, message, tmp_path):
    (tmp_path / "mine.knomic").write_text(text_of(lines), encoding="utf-8")
    with pytest.raises(knomic.KnomicError, match=f"mine.knomic, line {number}: .*{re.escape(message)}"):
        knomic.load_program(tmp_path / "mine.knomic")


@pytest.mark.parametrize("name", ["if", "else", "when", "set", "input", "sensor", "then", "let", "a b", "2"])
def test_any_name_comes_back(name):
    text = "start with `N`\n`N`:\n  `N` = `N` + 1\nsensor `N`: number\naction `N`: number".replace("N", name)
    program = parse_program(text)
    assert parse_program(str(program), strict=True) == program


def test_a_file_as_editors_save_it_is_the_same_program(tmp_path):
    text = text_of(STATEMENTS["resume"][0])
    for saved in (
        text.replace("  ", "\t"),
        text.replace("\n  ends", "\n\tends", 1),
        text.replace("\n", " \r\n"),
        "\ufeff" + text.replace(" ", "\xa0"),
    ):
        (tmp_path / "mine.knomic").write_text(saved, encoding="utf-8", newline="")
        assert knomic.load_program(tmp_path / "mine.knomic") == parse_program(text)


def test_comments_come_back_as_written_and_marks_do_not(tmp_path):
    comment = '# 5\xa0km, C:\\logs, "\U0001f469\u200d\U0001f4bb"\n'
    knomic.export(parse_program(comment + DECLARED), file := tmp_path / "mine.knomic")
    file.write_text(file.read_text(encoding="utf-8").replace("\n", "  \n"), encoding="utf-8")
    assert str(knomic.load_program(file)) == comment + DECLARED.lstrip()


def test_names_in_soar_say_what_they_are_and_hold_no_number():
    long = " or ".join(f"x > {k}.5 and not ok" for k in range(4))
    lines = f"start with a; a:; _u = time in a if x < 20 for 3 s; _v = 1 if {long}"
    names = re.findall(r"sp {elaborate\*(\S+)", soar_text(parse_program(text_of(lines))))
    assert {"x-low", "start-of-x-low-for-a-while", "the-episode-starts-or-a-starts"} <= set(names)
    assert any(each.startswith("x-high-and-not-ok-or-") for each in names)
    assert not [each for each in names if re.search(r"\d|^(condition|value)", each)]


def test_json_may_have_its_keys_in_any_order(tmp_path):
    knomic.export(program := parse_program(text_of("u = x")), file := tmp_path / "mine.json")
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2, sort_keys=True))
    assert knomic.load_program(file) == program


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"Input"', '"input"', "operators[0].statements[0].value has the type 'input'. Did you mean 'Input'"),
        ('"Input"', '"Start"', "statements[0].value has the type 'Start'"),
        ('"name": "x"', '"nmae": "x"', "value has no field 'nmae'. Did you mean 'name'"),
        ('"action": "u",', "", "statements[0] lacks its 'action'"),
        ('"action": "u"', '"action": ["u"]', "statements[0].action must be a string"),
        ('"path": []', '"path": "top"', "operators[0].path must be a list"),
        ('"value": true', '"value": NaN', "when.value must be"),
        ('"on every step"', '"always"', "timing must be one of"),
        ('"format": 1', '"format": "1"', "its format"),
        ('"format": 1', '"format": 2', "Upgrade KnoMic"),
        ('"action": "u"', '"action": "uu"', "Did you mean 'u'"),
    ],
)
def test_a_mistake_in_json_gets_its_place(right, wrong, message, tmp_path):
    knomic.export(parse_program(text_of("u = x")), file := tmp_path / "mine.json")
    file.write_text(file.read_text().replace(right, wrong, 1))
    with pytest.raises(knomic.KnomicError, match=re.escape(message)):
        knomic.load_program(file)
