import time

import pytest

from knomic.interfaces.domain import AGENTS
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel import compile_advice
from samuel.advice.explain import derivation_text
from samuel.advice.parser import parse_advice
from samuel.advice.theory import unify
from samuel.notation import select
from tests.samuel.helpers import Corridor

TURNS = "ACTION turn(agent) IS turn: left, right.\n"


@pytest.fixture
def compiled(tmp_path):
    def compile_text(text, domain=None):
        (tmp_path / "my.advice").write_text(text, encoding="utf-8")
        return compile_advice(domain or open_domain("evasion"), tmp_path / "my.advice")

    return compile_text


def texts(compilation):
    return {str(rule) for rule in compilation.rules}


def test_the_papers_evasion_advice_gives_the_five_rules_of_section_2():
    high, far = (
        "IF speed(adversary) = high AND range(agent,adversary)",
        "!= close AND bearing(agent,adversary)",
    )
    low = "IF speed(adversary) = low AND bearing(agent,adversary)"
    compilation = compile_advice(open_domain("evasion"))
    assert texts(compilation) == {
        f"{high} = close THEN turn(agent) = hard",
        f"{high} {far} = left THEN turn(agent) = left",
        f"{high} {far} = right THEN turn(agent) = right",
        f"{low} = right THEN turn(agent) = left",
        f"{low} = left THEN turn(agent) = right",
    }
    assert compilation.plan.random_rule
    assert {rule.strength for rule in compilation.plan.rules} == {1.0}


def test_the_example_of_figures_2_and_3_takes_its_terms_from_the_domains_advice(compiled):
    rules = compiled("IF Speed(adversary) = low THEN\r\nACHIEVE heading(adversary,agent) ≠ headon.")
    assert texts(rules) == {
        "IF speed(adversary) = low AND bearing(agent,adversary) = right THEN turn(agent) = left",
        "IF speed(adversary) = low AND bearing(agent,adversary) = left THEN turn(agent) = right",
    }


@pytest.mark.parametrize("world", ["evasion", "navigation", "nomad"])
def test_one_skb_serves_every_world(world):
    compilation = compile_advice(open_domain(world))
    assert any("skb.advice" in derivation_text(rule) for rule in compilation.rules)
    assert not compilation.unused


def test_the_skb_has_ten_rules():
    assert len(parse_advice((AGENTS / "skb.advice").read_text()).sentences) == 10


def test_unification_binds_each_variable_once():
    pattern, same, differing = (
        parse_advice(f"ACHIEVE {text}.").sentences[0].goals[0].literal
        for text in ("p(X,X) = Z", "p(a,a) = v", "p(a,b) = v")
    )
    assert unify(pattern, same) == {"X": "a", "Z": "v"}
    assert unify(pattern, differing) is None
    assert unify(pattern, same.negation) is None


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("low, high", "[700..1000]"),
        ("low, high [900..1000]", "[900..1000]"),
        ("low [0..450], high", "[475..1000]"),
    ],
)
def test_ranges_are_bisected_unless_overridden(compiled, labels, expected):
    plan = compiled(f"SENSOR s IS speed: {labels}.\n{TURNS}IF s = high THEN ACHIEVE turn(agent) = left.").plan
    assert str(select(plan.sensors[2], plan.rules[0].conditions["speed"])) == expected


def test_a_goal_is_met_by_a_rule_that_implies_it(compiled):
    assert len(compiled("Moving(agent). ACHIEVE range(agent,adversary) = far.").rules) == 2


def test_symbols_name_themselves_and_numbers_need_no_label(compiled):
    rules = compiled("SENSOR x IS x. ACTION go IS go. IF x = [0..5] THEN ACHIEVE go = left.", Corridor())
    assert texts(rules) == {"IF x = [0..5] THEN go = left"}
    assert rules.plan.rules[0].conditions == {"x": (2**20 - 1) << 20}


def test_the_explanation_runs_from_the_advice_to_the_action():
    lines = derivation_text(compile_advice(open_domain("evasion")).rules[0]).splitlines()
    assert "ACHIEVE decelerates(adversary)" in lines[1]
    assert lines[-1].endswith("└── turn(agent) = left  (action)")
    assert any("chased-by(agent,adversary)  (fact)" in line for line in lines)


def test_a_rule_that_no_advice_uses_is_reported(compiled):
    (unused,) = compiled("ACHIEVE turn(agent) = left.\nIF turn(agent) = hard THEN dizzy(agent).").unused
    assert unused.place.endswith("line 2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "IF speed(adversary) = low\n  ACHIEVE x.",
            "line 2, column 3: expected 'AND', 'OR' or 'THEN', but found 'ACHIEVE'",
        ),
        ("ACHIEVE turn(agent) = left", "line 1, column 27: expected '.', but found the end of the file"),
        ("ACHIEVE turn(agent) = @.", "column 23: '@' has no meaning here"),
        ("", "gives no advice"),
        (
            "ACHIEVE turn(agent) = left.\nACHIEVE wins(agent).",
            "line 2: This advice cannot be made operational",
        ),
        (
            "IF flies(agent) THEN wins(agent). ACHIEVE wins(agent).",
            "stuck at flies(agent) (by way of wins(agent))",
        ),
        ("ACHIEVE range(agent,adversary) = close.", "stuck at moving(agent)"),
        ("IF turn(agent) = hard THEN dodges(agent). ACHIEVE dodge(agent).", "Did you mean 'dodges'?"),
        ("ACHIEVE speed(adversary) = low.", "can be tested, but no nonop rule brings it about"),
        ("IF lucky(agent) THEN ACHIEVE turn(agent) = left.", "stuck at lucky(agent)"),
        ("IF speed(adversary) = hihg THEN ACHIEVE turn(agent) = left.", "Did you mean 'high'?"),
        (
            "IF speed(adversary) = low AND speed(adversary) = high THEN ACHIEVE turn(agent) = left.",
            "contradict",
        ),
        ("IF a(X) THEN b(X). IF b(X) THEN a(X). ACHIEVE a(agent).", "in a circle"),
        (f"SENSOR s IS sped: low. {TURNS} ACHIEVE turn(agent) = left.", "Did you mean 'speed'?"),
        (f"SENSOR s IS speed: low [1..2]. {TURNS} ACHIEVE turn(agent) = left.", "400 TO 1000 BY 25"),
        ("Moving(X). ACHIEVE turn(agent) = left.", "it is a variable"),
    ],
)
def test_mistakes_are_named(compiled, text, message):
    with pytest.raises(KnomicError) as raised:
        compiled(text)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "rules",
    [
        [f"IF g{n + 1}(X) AND moving(X) THEN g{n}(X)." for n in range(40) for _ in range(3)],
        [f"IF g{a}(X) THEN g{b}(X)." for a in range(12) for b in range(12)],
        [f"IF g{n + 1}(X) THEN g{n}(X)." for n in range(500)],
        [*(f"p(o{n})." for n in range(40)), "IF p(A) AND p(B) AND p(C) AND p(D) AND p(E) THEN g0(X)."],
    ],
)
def test_explosive_theories_end_quickly(compiled, rules):
    began = time.process_time()
    with pytest.raises(KnomicError, match=r"explosive|rules deep"):
        compiled("\n".join([*rules, "moving(agent). IF turn(X) = left THEN g40(X). ACHIEVE g0(agent)."]))
    assert time.process_time() - began < 5
