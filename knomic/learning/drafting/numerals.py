"""Arithmetic and its numbers, written as shortly as will do."""

from dataclasses import replace
from math import copysign, isinf
from sys import float_info

from knomic.learning.terms.rounding import digits, significant
from knomic.program.logic import MIRRORED
from knomic.program.statements import Program
from knomic.program.terms import Call, Compare, Const, Term, call, rewritten

_LONG, _SHORT = 10, 5  # significant digits
_NOISE = 12  # the digits beyond which a float holds only the errors of arithmetic


def shortened(program: Program) -> Program:
    """`0.0333333333 * x` becomes `x / 30`, and `1.4099999999999993` becomes `1.41`."""
    return replace(program, operators=rewritten(rewritten(program.operators, _finite), _shorter))


def _finite(part: object) -> Term | None:
    """The language has no infinity: the largest float stands for it, in inputs and in commands."""
    match part:
        case Const(float() as number) if isinf(number):
            return Const(copysign(float_info.max, number))
    return None


def _shorter(part: object) -> Term | None:
    match part:
        case Call("+" | "-" as sign, (first, Call("*", (Const(float() | int() as gain), term)))) if gain < 0:
            return _shorter(call("+" if sign == "-" else "-", first, call("*", Const(-gain), term)))
        case Call("+" | "-" as sign, (first, Call("*", (Const() as gain, Call("-", (term,)))))):
            return _shorter(call("+" if sign == "-" else "-", first, call("*", gain, term)))
        case Call("*", (Const(float() | int() as gain), Call("-", (first, second)))) if gain < 0:
            return _shorter(call("*", Const(-gain), call("-", second, first)))
        case Call("*", (Const() as gain, Call("/", (Const(1), term)))):
            return _shorter(call("/", gain, term))
        case Call("+" | "-" as sign, (Const(float() | int() as x), Const(float() | int() as y))):
            return _plain(Const(x + y if sign == "+" else x - y))
        case Call("+" | "-" as sign, (Call("+" | "-" as own, (Const() as lead, term)), Const() as last)):
            return call(own, rewritten(call(sign, lead, last), _shorter), rewritten(term, _shorter))
        case Call("-", (Call("-", (first, second)),)):
            return _shorter(call("-", second, first))
        case Call("clip", (Const(float() | int() as x), Const(float() as low), Const(float() as high))):
            return Const(min(max(x, low), high))
        case Call("*", (Const(float() as gain), term)) if digits(gain) > _LONG and digits(1 / gain) < _SHORT:
            return call("/", rewritten(term, _shorter), Const(significant(1 / gain, _SHORT)))
        case Call("/", (Const(float() as gain), term)) if digits(gain) > _LONG and digits(1 / gain) < _SHORT:
            return call(
                "/", Const(1), call("*", Const(significant(1 / gain, _SHORT)), rewritten(term, _shorter))
            )
        case Call("min", (Call("max", (term, low)), high)) | Call("max", (Call("min", (term, high)), low)):
            return _shorter(call("clip", term, low, high))
        case Call("+", (first, Call("+" | "-" as sign, (second, third)))):
            return _shorter(call(sign, call("+", first, second), third))
        case Compare(Call("-", (term, part)), relation, Call("-", (level,))) if part == level:
            return Compare(rewritten(term, _shorter), relation, Const(0))
        case Compare(Call("-", (part, term)), relation, level) if part == level:
            return Compare(rewritten(term, _shorter), MIRRORED[relation], Const(0))
        case Call(function, arguments):
            return Call(function, tuple(_plain(rewritten(each, _shorter)) for each in arguments))
    return None


def _plain(term: Term) -> Term:
    match term:
        case Const(float() as number) if digits(number) < _LONG and abs(number) < 10 ** (_NOISE - 3):
            return Const(significant(number, _NOISE))
    return term
