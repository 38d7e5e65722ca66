"""Building terms as a person would write them, and asking what they rest on."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program.logic import all_of, conjuncts, flipped, negation
from knomic.program.memory import AtStart, Held
from knomic.program.terms import Call, Const, LastSent, Term, Whole, call, inputs_of, parts_of, rewritten

Conjunction: TypeAlias = tuple[Term, ...]
Weighted: TypeAlias = list[tuple[float, Term]]
_SHAPES = ("min", "max", "clip", "round", "floor")
OWN: OperatorPath = ("", "")
"""Stands for "the operator in question" while one explanation is sought for several."""


def difference(first: Term, second: Term) -> Term:
    return call("-", first, second)


def negated(term: Term) -> Term:
    match term:
        case Const(int() | float() as number):
            return Const(-number)
        case Call("-", (inner,)):
            return inner
    return call("-", term)


def weighted_sum(parts: Iterable[tuple[float, Term]], offset: float = 0) -> Term:
    """What is added comes before what is taken away."""
    signed = [
        (gain, term if abs(gain) == 1 else call("*", Const(abs(gain)), term)) for gain, term in parts if gain
    ]
    if offset and signed and all(gain < 0 for gain, _ in signed) and offset > 0:
        signed.insert(0, (offset, Const(offset)))
    elif offset or not signed:
        signed.append((offset, Const(abs(offset))))
    lead = next((k for k, (gain, term) in enumerate(signed) if gain > 0), 0)
    sign, total = signed.pop(lead)
    if sign < 0:
        scaled = isinstance(total, Call) and total.function == "*" and total.arguments[0] == Const(-sign)
        total = (
            call("*", Const(sign), total.arguments[1])
            if isinstance(total, Call) and scaled
            else negated(total)
        )
    for sign, term in signed:
        total = call("+" if sign > 0 else "-", total, term)
    return total


def linear_term(gains: Sequence[float], terms: Sequence[Term], offset: float) -> Term:
    """A weighted sum as a person would write it: a gain times a difference where two weights cancel."""
    parts: list[tuple[float, Term]] = []
    for gain, term in sorted(zip(gains, terms, strict=True), key=lambda part: part[0] < 0):
        twin = next((k for k, (g, t) in enumerate(parts) if g == -gain != 1 and not is_call(t, "-")), None)
        if twin is not None:
            parts[twin] = (-gain, difference(parts[twin][1], term))
        elif gain:
            parts.append((gain, term))
    return weighted_sum(parts, offset)


def summands(term: Term) -> tuple[Weighted, float]:
    """A term as gains on the parts that are no sums, and an offset."""
    match term:
        case Const(int() | float() as number):
            return [], number
        case Call("+" | "-" as sign, (first, second)):
            (ours, offset), (theirs, other) = summands(first), _times(1 if sign == "+" else -1, second)
            return ours + theirs, offset + other
        case Call("-", (inner,)):
            return _times(-1, inner)
        case Call("*", (Const(int() | float() as gain), inner)):
            return _times(gain, inner)
    return [(1, term)], 0


def _times(factor: float, term: Term) -> tuple[Weighted, float]:
    parts, offset = summands(term)
    return [(factor * gain, part) for gain, part in parts], factor * offset


def wrapped(angle: Term, period: float, low: float) -> Term:
    return (
        call("wrap", angle)
        if (period, low) == (360, -180)
        else call("wrap", angle, Const(low), Const(low + period))
    )


def is_call(term: object, *functions: str) -> bool:
    return isinstance(term, Call) and term.function in functions


def is_computed(term: Term) -> bool:
    return isinstance(term.term if isinstance(term, AtStart) else term, Call)


def is_kept(term: Term) -> bool:
    """Whether it is a value from when an operator started, rounded or not."""
    return isinstance(unshaped(term), AtStart)


def unshaped(law: Term) -> Term:
    """Without the limits and the rounding that it is sent through."""
    return unshaped(law.arguments[0]) if isinstance(law, Call) and law.function in _SHAPES else law


def builds_on(law: Term, action: str) -> bool:
    """Whether it is arithmetic on an action's last value."""
    return isinstance(law, Call) and any(e == LastSent(action) or builds_on(e, action) for e in law.arguments)


def denial(*conditions: Term) -> Term:
    return negation(all_of(*conditions))


def opposites(condition: Term) -> set[Term]:
    return {negation(condition), flipped(condition)} - {condition}


def remembers(whole: object) -> bool:
    return any(part.PATTERNS or isinstance(part, Held) for part in parts_of(whole))


def of_inputs_alone(whole: object) -> bool:
    """Whether it rests on the present inputs, and on nothing that the agent must remember."""
    return bool(inputs_of(whole)) and not remembers(whole)


def owned_by(whole: Whole, operator: OperatorPath) -> Whole:
    """The same, with `operator` in place of OWN."""
    return rewritten(whole, lambda part: operator if part == OWN else None)


def in_order(cases: Iterable[Conjunction]) -> list[Conjunction]:
    """Mutually exclusive cases without the tests that their order makes idle."""
    ordered: list[Conjunction] = []
    for case in cases:
        kept = list(case)
        for test in reversed(case):
            others = set(kept) - {test}
            denied = others.union(opposites(test), conjuncts(negation(test)))
            if any(denied.issuperset(each) and not others.issuperset(each) for each in ordered):
                kept.remove(test)
        ordered.append(tuple(kept))
    return ordered
