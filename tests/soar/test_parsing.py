"""The parser, against Soar's own reading of the same text."""

from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomic import KnomicError
from knomic.rules.canonical import match_same
from knomic.soar.kernel import quoted, start_kernel
from knomic.soar.parsing import reading
from knomic.soar.parsing.model import term_text
from knomic.soar.parsing.reading import read_rules
from knomic.soar.parsing.tokens import constants
from knomic.soar.syntax import literal
from tests.rules.samples import HAND, rules_of, written

RULE = "sp {%s (state <s> ^n %d) --> (<s> ^a 1)}\n"
CONDITIONS = [
    "^a.b 1 2 -^c.d 3 4 -^e 5 6",
    "^a (^b 1) (<z> ^c 2) + ^operator <o> + -^d (^e 1)",
    "^a { <x> > 1 << a b >> } ^{ << p q >> <w> } <=> <x> ^z = 3",
    "^a.1.b 2 ^c.5 1 ^1.b 2 ^d .5 ^e.|x y|.f",
    "^a 1e5 1.e5 +5 -.5 5. 007 1.5e+3",
    "^a s1 a01 a_b a/b a:b x- 1+ >=1 x@y",
    r'^a |}| |\}| |a\nb| |a\\b| |a\|b| |a"b| |a#b| |a;b| |<x>| |5| |é|',
    "^a 1 # a comment with } and |\n ^b 2 ;# another\n",
    "^a |x\\\n   y|",
    "^a <x>) (<x>) -(<s> ^k 1 ^l 2) -{ -(<s> ^m) } { (<s> ^n) } (<s> ^o",
    "^a <x> -^b <y> -^c <y> -^d <x>",
    "^a { <> <y> <x> } ^b <y>) -(state <t> ^superstate <s>) (<s> ^c > <x>",
]
ACTIONS = [
    "(<s> ^x.y 1 2 ^x.z 3 - ^q <s>, 4)",
    "(<s> ^operator <o> + =, > <p> < = 0.5 ^operator <p> ! ~ -)",
    "(<s> ^(concat a b) (+ 1 (* 2 -3) (- 4))) (write |a b| (crlf)) (halt)",
]
SCRIPTS = [
    HAND,
    (Path(__file__).parents[2] / "agents/air-combat.soar").read_text(),
    *(f"sp {{r (state <s> {each}) --> (<s> ^a 1)}}" for each in CONDITIONS),
    *(f'sp {{r "notes" :default :o-support (state <s> ^a) --> {each}}}' for each in ACTIONS),
    'sp "r (state <s> ^a |x\\"y\\\\\\\\z|) --> (<s> ^a 1)"; ' + RULE % ("after", 1),
    "gp {g (state <s> ^a [1 2] ^b [|x y| z <v>] ^c |[no]|) --> (<s> ^a 1)}",
    RULE % ("a", 1) + RULE % ("b", 2) + "excise a\n# a comment \\\n" + RULE % ("c", 3),
    RULE % ("a", 1) + "echo x # " + RULE % ("b", 2),
]


def assert_read_as_soar_does(path):
    kernel = start_kernel()
    with chdir(path.parent):  # Soar moves the process's directory
        kernel.agent.ExecuteCommandLine(f"source {quoted(path)}")
    listing = kernel.agent.ExecuteCommandLine("print --all --full --internal")
    kernel.shut_down()
    ours, theirs = read_rules(path).rules, read_rules(written(path.parent, listing, "listing.soar")).rules
    pairs = match_same(ours, theirs)
    assert len(pairs) == len(ours) == len(theirs)
    assert all(one.name == other.name for one, other in pairs.items())


@pytest.mark.parametrize("text", SCRIPTS, ids=range(len(SCRIPTS)))
def test_agrees_with_soar(tmp_path, text):
    assert_read_as_soar_does(written(tmp_path, text))


def test_follows_files_as_soar_does(tmp_path):
    written(tmp_path, "cd deeper\nsource b.soar\n" + RULE % ("a", 1), "my parts/a.soar")
    written(tmp_path, RULE % ("b", 2), "my parts/deeper/b.soar")
    written(tmp_path, RULE % ("c", 3), "my parts/c.soar")
    written(tmp_path, RULE % ("d", 4), "d.soar")
    path = written(tmp_path, 'pushd "my parts"\nsource a.soar; source -v ../c.soar\npopd\nload file d.soar\n')
    assert [rule.name for rule in read_rules(path).rules] == ["b", "a", "c", "d"]
    assert_read_as_soar_does(path)


def test_runs_nothing_and_says_what_it_skipped(tmp_path):
    target = tmp_path / "made.txt"
    text = f"output command-to-file {target} echo hello\n" + RULE % ("a", 1) + RULE % ("a", 2)
    file = read_rules(written(tmp_path, text))
    assert not target.exists()
    assert [(each.line, each.what.split()[0]) for each in file.skipped] == [(1, "output"), (2, "a,")]
    assert [rule.source.line for rule in file.rules] == [3]


def test_constants_keep_their_digits_and_their_places(tmp_path):
    text = (
        "# é 1\nsp {r (state <s> ^a.2.b >= 0.0000004 ^c |7| +8) # 9\n --> (<s> ^d (* 2.50 9007199254740993))}"
    )
    found = constants(rules_of(tmp_path, text)[0])
    assert [(text[c.start : c.stop], c.value, c.attribute, c.relation, c.in_action) for c in found] == [
        ("0.0000004", 4e-7, "a.2.b", ">=", False),
        ("+8", 8, "c", "=", False),
        ("2.50", 2.5, "d", "=", True),
        ("9007199254740993", 2**53 + 1, "d", "=", True),
    ]


def test_windows_files_read_the_same(tmp_path):
    path = tmp_path / "windows.soar"
    path.write_bytes(HAND.replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(match_same(read_rules(path).rules, rules_of(tmp_path, HAND))) == HAND.count("sp {")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no Soar rules"),
        ("time,speed\n0,1\n", "holds no Soar rules"),
        ("\0", "NUL"),
        ("\nsp {r (state <s> ^a 1) --> (<s> ^a 1)", "line 2: a brace"),
        ("sp {r (state <s> ^a 1) (<s> ^a 1)}", "rule 'r': expected"),
        ("sp {r (state <s> ^a é) --> (halt)}", "outside a pair of"),
        ("sp {r (state <s> ^a 99999999999999999999) --> (halt)}", "too large"),
        ("sp{r (state <s> ^a 1) --> (halt)}", "write a rule as"),
        ("sp {r " + '\\"' * 50_000 + "}", "cannot read"),
        ('sp "r (state <s> ^a |x) --> (halt)"', "never closed"),
        ("gp {r " + "[" * 50_000 + "}", "cannot read"),
        ("source nowhere.soar", "line 1: there is no file"),
        ("source agent.soar", "sourcing itself"),
        ("sp {r (state <s> ^a 1) --> " + "(+ " * 999 + ")" * 999 + "}", "nests deeper"),
        ("sp {r " + "-{" * 999 + "(state <s> ^a 1)" + "}" * 999 + " --> (halt)}", "nests deeper"),
        ("gp {r (state <s>" + " ^a [1 2]" * 40 + ") --> (halt)}", "gp must make"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_get_a_message(tmp_path, text, message):
    with pytest.raises(KnomicError, match=message):
        rules_of(tmp_path, text)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_RULES", "MAX_FILES", "MAX_SOURCE_DEPTH"])
def test_limits(tmp_path, monkeypatch, limit):
    for level in range(5):
        written(
            tmp_path, RULE % (f"r{level}x", level) + f"source {level + 1}.soar" * (level < 4), f"{level}.soar"
        )
    assert len(read_rules(tmp_path / "0.soar").rules) == 5
    monkeypatch.setattr(reading, limit, 3)
    with pytest.raises(KnomicError, match="limit"):
        read_rules(tmp_path / "0.soar")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(exclude_characters="\0\r", codec="utf-8")) | st.text('|\\{}#;"\n <>s1.'))
def test_any_text_comes_back_unchanged(tmp_path_factory, text):
    [rule] = rules_of(tmp_path_factory.getbasetemp(), f"sp {{r (state <s> ^a {literal(text)}) --> (halt)}}")
    assert term_text(rule.conditions.elements[0].value) == text
