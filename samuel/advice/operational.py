"""Advice as operational rules: tests of sensors, each with an order for an action or a switch of operator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knomic.interfaces.domain import AGENTS
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.solving import possible
from knomic.support.files import read_text
from samuel.advice.audience import Audience
from samuel.advice.backchain import Backchainer, Derivation, Stuck
from samuel.advice.parser import parse_advice
from samuel.advice.resolving import Resolver
from samuel.advice.theory import Literal, Order, Script, Sentence, Statement, Switch
from samuel.notation import located
from samuel.plan import MOST_RULES

SKB = AGENTS / "skb.advice"
_INOPERATIVE = "This advice cannot be made operational."


@dataclass(frozen=True, eq=False)
class OpRule:
    """An operational rule in the advice's terms, with what it comes to and where it came from."""

    conditions: tuple[Literal, ...]
    action: Literal
    when: t.Term
    outcome: Order | Switch
    operator: OperatorPath
    advice: Statement
    derivations: tuple[Derivation, ...]

    @property
    def consequent(self) -> str:
        return "NEVER " * self.advice.never + str(self.action)

    @property
    def is_fallback(self) -> bool:
        """Whether its values wait for every other rule: those of a default, and what a `!=` leaves."""
        return self.advice.sentence.default or (
            isinstance(self.outcome, Order) and bool(self.outcome.forbidden)
        )

    def __str__(self) -> str:
        sentence = self.advice.sentence
        opening = f"IF {' AND '.join(map(str, self.conditions))} THEN " if self.conditions else ""
        opening = "OTHERWISE " * sentence.default + opening or "ALWAYS " * (not self.advice.never)
        return f"IN {sentence.operator}: " * bool(sentence.operator) + opening + self.consequent


@dataclass(frozen=True)
class Operational:
    rules: tuple[OpRule, ...]
    lets: tuple[s.Let, ...]
    audience: Audience  # with any operators and actions that the advice adds
    otherwise: frozenset[str]
    qualitative: bool  # it uses the paper's declared terms
    unused: tuple[Sentence, ...]  # the file's nonop rules that led to no op rule


def operational(path: Path, audience: Audience) -> Operational:
    """A file with no declarations takes those of the domain's own advice."""
    script = _read(path)
    if not script.declarations and audience.survey and audience.survey.domain.advice:
        script = replace(script, declarations=_read(Path(audience.survey.domain.advice)).declarations)
    resolver = Resolver(script, _read(SKB, SKB.name), audience)
    theory = resolver.theory()
    if not theory.advice:
        actions = ", ".join(audience.names(True))
        raise KnomicError(
            f"{path} gives no advice: it has no ACHIEVE or NEVER, and sets no action."
            + f" The actions are: {actions}." * bool(actions)
        )
    backchainer, found = Backchainer(theory, resolver.vocabulary), list[OpRule]()
    for sentence in script.sentences:
        own = [each for each in theory.advice if each.sentence is sentence]
        found += _op_rules(own, backchainer, resolver) if own else ()
        if len(found) > MOST_RULES:
            raise KnomicError(f"{path} is explosive: it gives over {MOST_RULES:,} rules, which is the limit.")
    used = {rule.sentence for each in found for rule in _rules_used(each.derivations)}
    nonop = {each.sentence for each in theory.rules}
    unused = tuple(each for each in script.sentences if each in nonop and each not in used)
    lets = tuple(replace(each, line=0) for each in resolver.formulas.lets)
    return Operational(tuple(found), lets, resolver.audience, script.otherwise, resolver.qualitative, unused)


def _read(path: Path, source: str | None = None) -> Script:
    return parse_advice(read_text(path), source or str(path))


def _op_rules(
    alternatives: Sequence[Statement], backchainer: Backchainer, resolver: Resolver
) -> list[OpRule]:
    """Those of one sentence."""
    vocabulary, operator, rules = resolver.vocabulary, resolver.operator(alternatives[0].sentence), []
    with located(alternatives[0].place):
        for advice in alternatives:
            try:
                ways = backchainer.compile(advice)
            except Stuck as stuck:
                path = f" (by way of {', then '.join(map(str, stuck.through))})" if stuck.through else ""
                raise KnomicError(
                    f"{_INOPERATIVE} It is stuck at {stuck.goal}{path}, which {stuck.why}"
                    + ("" if stuck.why.endswith((".", "?")) else ".")
                ) from None
            for literals, action, derivations in ways:
                assert action is not None
                outcome = action.meaning
                outcome = outcome if isinstance(outcome, Switch) else vocabulary.order(action, advice.never)
                if (
                    isinstance(outcome, Order)
                    and outcome.values == (t.NOTHING,)
                    and "nothing" not in action.source
                ):
                    raise KnomicError(
                        f"Give {outcome.action} a value, as in ACHIEVE {outcome.action} = VALUE."
                    )
                if possible(when := all_of(*map(vocabulary.condition, literals))):
                    rules.append(OpRule(literals, action, when, outcome, operator, advice, derivations))
        if not rules:
            raise KnomicError(
                f"{_INOPERATIVE} Every way to achieve {advice.goal} needs conditions "
                f"that contradict each other, such as {' AND '.join(map(str, ways[0].conditions))}."
            )
    return rules


def _rules_used(derivations: Sequence[Derivation]) -> Iterator[Statement]:
    for derivation in derivations:
        yield from [derivation.rule] if derivation.rule else ()
        yield from _rules_used(derivation.children)
