"""Advice in, plan out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knomic.interfaces.domain import AGENTS, Domain
from knomic.interfaces.errors import KnomicError
from knomic.support.files import read_text
from samuel.advice.backchain import Backchainer, Derivation, Stuck
from samuel.advice.parser import parse_advice
from samuel.advice.theory import Literal, Statement, Theory
from samuel.advice.vocabulary import Vocabulary
from samuel.attributes import ANY
from samuel.notation import located
from samuel.plan import MOST_RULES, Plan, PlanRule, random_plan

SKB = AGENTS / "skb.advice"
_INOPERATIVE = "This advice cannot be made operational."


@dataclass(frozen=True)
class OpRule:
    """An operational rule in qualitative terms, with what it comes to and where it came from."""

    conditions: tuple[Literal, ...]
    action: Literal
    rule: PlanRule
    advice: Statement
    derivations: tuple[Derivation, ...]

    def __str__(self) -> str:
        opening = f"IF {' AND '.join(map(str, self.conditions))} THEN" if self.conditions else "ALWAYS"
        return f"{opening} {self.action}"


@dataclass(frozen=True)
class Compilation:
    rules: tuple[OpRule, ...]
    plan: Plan  # those rules at full strength, and the ways to explore that the advice asks for
    unused: tuple[Statement, ...]  # the file's nonop rules that led to no op rule


def compile_advice(domain: Domain, advice: str | Path | None = None) -> Compilation:
    """Compile an advice file, by default the domain's own, from which one with no declarations takes them."""
    if not (path := advice or domain.advice):
        raise KnomicError(
            f"{domain.name} has no advice of its own. Name an advice file, or start from 'random'."
        )
    theory, grid = _read(Path(path)), random_plan(domain)
    if not theory.advice:
        raise KnomicError(f"{path} gives no advice: it has no ACHIEVE.")
    if not theory.declarations and domain.advice:
        theory = replace(theory, declarations=_read(domain.advice).declarations)
    vocabulary = Vocabulary(theory.declarations, grid)
    for statement in (*theory.rules, *theory.advice):
        with located(statement.place):
            for literal in (*statement.conditions, statement.goal):
                vocabulary.check(literal)
    backchainer = Backchainer(replace(theory, rules=theory.rules + _read(SKB, SKB.name).rules), vocabulary)
    found = [rule for each in theory.advice for rule in _op_rules(each, backchainer, vocabulary)]
    if len(found) > MOST_RULES:
        raise KnomicError(
            f"{path} is explosive: it gives {len(found):,} rules, and the limit is {MOST_RULES:,}."
        )
    rules = _most_general(found)
    used = {rule for each in found for rule in _rules_used(each.derivations)}
    plan = replace(
        grid,
        rules=tuple(replace(each.rule, note=str(each)) for each in rules),
        partial_matching="partial" in theory.otherwise,
        random_rule="random" in theory.otherwise,
    )
    return Compilation(rules, plan, tuple(rule for rule in theory.rules if rule not in used))


def _read(path: Path, source: str | None = None) -> Theory:
    return parse_advice(read_text(path), source or str(path))


def _op_rules(advice: Statement, backchainer: Backchainer, vocabulary: Vocabulary) -> list[OpRule]:
    with located(advice.place):
        try:
            ways = backchainer.compile(advice)
        except Stuck as stuck:
            path = f" (by way of {', then '.join(map(str, stuck.through))})" if stuck.through else ""
            raise KnomicError(
                f"{_INOPERATIVE} It is stuck at {stuck.goal}{path}, which {stuck.why}"
                + ("" if stuck.why.endswith((".", "?")) else ".")
            ) from None
        rules = []
        for literals, action, derivations in ways:
            assert action is not None
            conditions = vocabulary.conditions(literals)
            if all(conditions.values()):
                rule = PlanRule(conditions, *vocabulary.conditions([action]).popitem())
                rules.append(OpRule(literals, action, rule, advice, derivations))
        if not rules:
            raise KnomicError(
                f"{_INOPERATIVE} Every way to achieve {advice.goal} needs conditions "
                f"that contradict each other, such as {' AND '.join(map(str, ways[0].conditions))}."
            )
    return rules


def _most_general(rules: Sequence[OpRule]) -> tuple[OpRule, ...]:
    kept: list[OpRule] = []
    for new in rules:
        if not any(_subsumes(old.rule, new.rule) for old in kept):
            kept = [*(old for old in kept if not _subsumes(new.rule, old.rule)), new]
    return tuple(kept)


def _subsumes(general: PlanRule, specific: PlanRule) -> bool:
    return (general.action, general.values) == (specific.action, specific.values) and not any(
        specific.conditions.get(name, ANY) & ~cells for name, cells in general.conditions.items()
    )


def _rules_used(derivations: Sequence[Derivation]) -> Iterator[Statement | None]:
    for derivation in derivations:
        yield derivation.rule
        yield from _rules_used(derivation.children)
