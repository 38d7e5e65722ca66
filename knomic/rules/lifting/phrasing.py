"""The language's own phrases, in place of the arithmetic and the registers that rules spell out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from knomic.interfaces.columns import Column
from knomic.program import memory as m
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.simplifying import given
from knomic.program.solving import possible, unequal

_NANOSECONDS, _NEARLY_HALF, _ZERO = t.Const(1e9), t.Const(0.499999999999), t.Const(0)
_LEAVES = {t.Const, t.Input, t.Opaque, str, int}
_WHOLES = (t.Term, s.Line, tuple)
_JOINTS = {tuple, t.And, t.Or, t.Not, t.Compare, t.Present, s.Selection, s.Ending, s.Then, s.Start, s.Command}
_MOST_CANDIDATES = 4  # of the operators, and of the values, that a register mentions


@dataclass(frozen=True)
class SentAt(t.Term):
    """The time at which an action was last sent."""

    action: str

    def meaning(self) -> t.Term:
        """If it was sent on the step before, the time since then is just that step's."""
        since, before = t.SinceSent(self.action), t.Previous(t.Clock())
        just_sent = t.Compare(since, "<=", t.call("seconds", t.Clock(), before))
        return t.Register(t.either(t.Present(since), t.Clock()), t.either(just_sent, before, t.Itself()))


def without_casts(term: t.Term, columns: Iterable[Column]) -> t.Term:
    """Without the rounding of what is whole anyway."""
    match term:
        case t.Call("int", (t.Call("round", (inner,)) as rounded,)):
            return (
                inner if _is_whole(inner, {each.name for each in columns if each.kind == "int"}) else rounded
            )
        case t.Call("int", (inner,)) if _is_whole(
            inner, {each.name for each in columns if each.kind == "int"}
        ):
            return inner
    return term


def phrased(part: Any, lets: Mapping[str, t.Term]) -> Any:
    """With phrases that mean exactly the same. `lets` are written out."""
    if _is_plain(part):
        return part
    if isinstance(part, t.Named):
        return phrased(lets[part.name], lets) if part.name in lets else part
    part = t.with_parts(part, lambda each: phrased(each, lets))
    match part:
        case t.Call("/", (t.Call("round", (t.Call("*", (t.Call("-", (now, then)), up)),)), down)) if (
            up == down == _NANOSECONDS
        ):
            return (
                _since(then) or t.call("seconds", now, then)
                if now == t.Clock()
                else t.call("seconds", now, then)
            )
        case t.Call("min", (t.Call("max", (value, low)), high)):
            return t.call("clip", value, low, high)
        case t.Call("atan2", (t.Call("+", (y, t.Const(0))), t.Call("+", (x, t.Const(0))))):
            return t.call("atan2", y, x)
        case t.Call("-", (angle, t.Call("*", (t.Const(int() | float() as span), t.Call("round", (turns,)))))):
            match turns:
                case t.Call(
                    "-", (t.Call("/", (t.Call("-", (same, t.Const(int() | float() as start))), size)), half)
                ) if (same, size, half) == (angle, t.Const(span), _NEARLY_HALF):
                    return _wrap(angle, start, span) if (start + span) - start == span > 0 else part
    return part


def loosely_phrased(part: Any) -> Any:
    """With phrases that only round otherwise: a time to the nanosecond, and an angle at its very end."""
    if _is_plain(part):
        return part
    part = t.with_parts(part, loosely_phrased)
    match part:
        case t.Call("-", (t.Clock(), m.AtStart(t.Clock(), operator))):
            return m.SinceStart(operator)
        case t.Call("-", (t.Clock(), then)):
            return _since(then) or part
        case t.Compare(
            t.Clock(),
            relation,
            m.AtStart(t.Call("+", (t.Clock(), t.Const() as wait) | (t.Const() as wait, t.Clock())), operator),
        ):
            return t.Compare(m.SinceStart(operator), relation, wait)
        case t.Call("-", (angle, t.Call("*", (t.Const(int() | float() as span), t.Call("round", (turns,)))))):
            match turns:
                case t.Call("/", (same, size)) if (same, size) == (angle, t.Const(span)):
                    return _wrap(angle, -span / 2, span)
                case t.Call("/", (t.Call("-", (same, t.Const(int() | float() as middle))), size)) if (
                    same,
                    size,
                ) == (angle, t.Const(span)):
                    return _wrap(angle, round(middle - span / 2, 8), span)
    return part


def finished(operator: s.Operator, loosely: bool = False) -> s.Operator:
    """While an operator runs, the time since it started is the time in it."""

    def change(part: Any) -> Any:
        match part:
            case m.SinceStart(path) if path and s.within(operator.path, path):
                return m.Elapsed(path)
            case SentAt():
                return part.meaning()
            case t.Call("int", _):
                return t.Opaque("(int ...)")
        return part if _is_plain(part) or isinstance(part, t.Register | t.Previous) else None

    statements = (
        each if _is_plain(each) else t.rewritten(loosely_phrased(each) if loosely else each, change)
        for each in operator.statements
    )
    return replace(operator, statements=tuple(statements))


def register_phrase(register: t.Register) -> t.Term | None:
    """A phrase whose register starts and goes on just as this one does."""
    for phrase in _candidates(register):
        meaning = phrase.meaning()
        if isinstance(meaning, t.Register):
            update = t.either(meaning.restart, meaning.start, meaning.update)
            pairs = (
                (register.start, meaning.start),
                (register.update, given(update, {t.Starts(t.EPISODE): t.FALSE})),
            )
            there = (
                t.Present(t.Itself())
                if isinstance(meaning.start, t.Clock) or isinstance(phrase, m.Runs)
                else t.TRUE
            )
            if not any(possible(there, unequal(ours, theirs)) for ours, theirs in pairs):
                return phrase
    return None


def _is_plain(part: Any) -> bool:
    """Whether it is made of inputs and constants alone, and so has no phrase."""
    for each in (waiting := [part]):
        if (kind := type(each)) in _JOINTS:
            waiting += each if kind is tuple else vars(each).values()
        elif kind not in _LEAVES and isinstance(each, _WHOLES):
            return False
    return True


def _candidates(register: t.Register) -> Iterator[t.Term]:
    parts = list(dict.fromkeys(t.parts_of(register)))
    events = [each for each in parts if isinstance(each, t.Starts | t.Ends)][:_MOST_CANDIDATES]
    operators = [t.EPISODE, *dict.fromkeys(each.operator for each in events)]
    cases = register.start.cases if isinstance(register.start, t.Cases) else [t.Case(t.TRUE, register.start)]
    values = [each.value for each in cases if not isinstance(each.value, t.Const)][:_MOST_CANDIDATES]
    yield from (t.Register(t.Clock(), t.Itself(), each) for each in (t.FALSE, *events) if t.Clock() in values)
    yield from (m.Runs(*pair) for pair in product(operators[1:], operators) if not values)
    for value, operator in product(values, operators):
        yield from (kind(value, operator) for kind in (m.AtStart, m.AtEnd, m.Highest, m.Lowest))


def _since(then: t.Term) -> t.Term | None:
    match then:
        case SentAt(action):
            return t.SinceSent(action)
        case t.Register(t.Clock(), t.Itself(), t.Const(False)):
            return m.SinceStart(t.EPISODE)
        case t.Register(t.Clock(), t.Itself(), t.Starts(operator) | t.Ends(operator) as event):
            return (m.SinceStart if isinstance(event, t.Starts) else m.SinceEnd)(operator)
    return None


def _wrap(angle: t.Term, low: float, span: float) -> t.Term:
    bounds = () if (low, span) == (-180, 360) else (t.Const(low), t.Const(low + span))
    return t.call("wrap", angle, *bounds)


def _is_whole(term: t.Term, integers: set[str]) -> bool:
    match term:
        case t.Const(value):
            return isinstance(value, int)
        case t.Input(name) | t.LastSent(name):
            return name in integers
        case t.Call(function, arguments) if function in ("+", "-", "*", "abs", "min", "max"):
            return all(_is_whole(each, integers) for each in arguments)
        case t.Cases(cases):
            return all(_is_whole(each.value, integers) for each in cases)
        case m.AtStart(inner):
            return _is_whole(inner, integers)
    return isinstance(term, m.Runs) or (isinstance(term, t.Call) and term.function == "round")
