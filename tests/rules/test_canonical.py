"""Which rules are the same."""

import random
from itertools import permutations

import pytest

import knomic
from tests.rules.samples import written


def same(folder, first, second):
    paths = (
        written(folder, f"sp {{one {first}}}", "1.soar"),
        written(folder, f"sp {{two {second}}}", "2.soar"),
    )
    return knomic.diff(*paths).identical


def rule(tests, actions="(<s> ^z 1)", flags=""):
    return f"{flags} (state <s> {tests}) --> {actions}"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (rule("^a <x>", "(<s> ^b <x>)"), "(state <t> ^a <y>) # note\n-->(<t> ^b <y> +)"),
        (rule("^a.b 1 ^c 2"), rule("^c 2 ^a <x>) (<x> ^b 1")),
        (rule("^a << p q >> ^b { > 1 < 5 }"), rule("^b { < 5 > 1 } ^a << q |p| >>")),
        (rule("^a <x> ^b > <x>"), rule("^b <y> ^a < <y>")),
        (rule("^k -^a <x> -^b <x>"), rule("^k <k> -^b -^a")),
        (rule("^k -^a.b 1"), "(state <s> ^k) -{ (<x> ^b 1) (<s> ^a <x>) } --> (<s> ^z 1)"),
        (rule("^a 1.50", "(<s> ^b.c 1 ^d 2)"), rule("^a 1.5", "(<n> ^c 1) (<s> ^d 2 ^b <n>)")),
        (rule("^a 1", flags='"what it is for"'), rule("^a 1")),
    ],
)
def test_the_same(tmp_path, first, second):
    assert same(tmp_path, first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (rule("^a 5"), rule("^a 5.0")),
        (rule("^a 5"), rule("^a |5|")),
        (rule("^a <x>"), rule("^a |<x>|")),
        (rule("^a 0.0000004"), rule("^a 0.0000003")),
        (rule("^a 9007199254740993"), rule("^a 9007199254740992")),
        (rule("^a > 5"), rule("^a >= 5")),
        (rule("^a <x> ^b > <x>"), rule("^a <x> ^b < <x>")),
        (rule("^a <x> ^b <x>"), rule("^a <x> ^b <y>")),
        (rule("^a.b 1 ^a.c 2"), rule("^a <x>) (<x> ^b 1 ^c 2")),
        (rule("^a { > 1 < 5 }"), rule("^a > 1 ^a < 5")),
        (rule("^k -^a 1 -^b 2"), "(state <s> ^k) -(<s> ^a 1 ^b 2) --> (<s> ^z 1)"),
        (rule("^k -^a 1"), rule("^k ^a <> 1")),
        (rule("^k <x> -^a <x>"), rule("^k <x> -^a <y>")),
        (rule("^operator <o>"), rule("^operator <o> +")),
        (rule("^a"), rule("^a", flags=":o-support")),
        (rule("^a"), rule("^a", "(<s> ^z 1 -)")),
        (rule("^a <x> ^b <y>", "(<s> ^z (- <x> <y>))"), rule("^a <x> ^b <y>", "(<s> ^z (- <y> <x>))")),
        (rule("^a", "(write a) (write b)"), rule("^a", "(write b) (write a)")),
        (rule("^a", "(<s> ^b.c 1 ^b.d 2)"), rule("^a", "(<s> ^b <n>) (<n> ^c 1 ^d 2)")),
    ],
)
def test_not_the_same(tmp_path, first, second):
    assert not same(tmp_path, first, second)


def graph(edges, nodes):
    links = " ".join(f"(<n{a}> ^to <n{b}>)" for a, b in edges)
    return f"(state <s> ^node {' '.join(f'<n{node}>' for node in range(nodes))}) {links} --> (halt)"


def test_rings_that_look_alike_from_every_node(tmp_path):
    ring, triangles = [(n, (n + 1) % 6) for n in range(6)], [(n, n // 3 * 3 + (n + 1) % 3) for n in range(6)]
    assert not same(tmp_path, graph(ring, 6), graph(triangles, 6))
    both = [*ring, *((a + 6, b + 6) for a, b in triangles)]
    assert same(tmp_path, graph(both, 12), graph([((a + 6) % 12, (b + 6) % 12) for a, b in both], 12))


def test_agrees_with_trying_every_renaming(tmp_path):
    rng, verdicts = random.Random(0), set()
    pairs = list(permutations(range(4), 2))
    for _ in range(200):
        first, second = rng.sample(pairs, 3), rng.sample(pairs, 3)
        truth = any({(new[a], new[b]) for a, b in first} == set(second) for new in permutations(range(4)))
        assert same(tmp_path, graph(first, 4), graph(second, 4)) == truth
        verdicts.add(truth)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    "negation", ["-^x >= {}", "-{{(<s> ^y 1 ^x >= {})}}", "-{{-{{(<s> ^x <v> ^y {{ > <v> < {} }})}}}}"]
)
def test_comparisons_inside_negations_count(tmp_path, negation):
    def with_limit(limit):
        tests = negation.format(limit)
        return rule(f"^a 1 {tests}") if "(" not in tests else f"(state <s> ^a 1) {tests} --> (<s> ^z 1)"

    assert same(tmp_path, with_limit(5), with_limit(5))
    assert not same(tmp_path, with_limit(5), with_limit(9))
