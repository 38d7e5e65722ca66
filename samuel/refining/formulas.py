"""Which numbers in a rule's arithmetic are gains, offsets and limits, and which only make it work."""

import math
from collections.abc import Hashable, Iterator

from knomic.rules.places import Footprint, Write
from knomic.soar.parsing.model import Call, Value, is_number, parts, term_value
from samuel.practice.knobs import TURNS

_ARITHMETIC = {"+", "-", "*", "/", "min", "max", "abs", "float", "int", "sqrt", "sin", "cos", "atan2"}
_ROUNDING = {"round-off", "int"}


def number(value: Value) -> float | None:
    return float(term_value(value)) if isinstance(value, str) and is_number(value) else None


def coefficients(each: Footprint, write: Write) -> dict[float, Hashable]:
    """The numbers of a formula that may move, each with a key that it has in any copy of the formula."""
    calls = _calls(write.value)
    if any(call.function not in _ARITHMETIC | _ROUNDING for call in calls):
        return {}
    fixed = {0.0, *(value for call in calls for value in _structural(each, write, call))}
    return {
        value: (_shape(each, call), value) for call in calls for value in _numbers(call) if value not in fixed
    }


def wraps_angle(each: Footprint, bound: float) -> bool:
    """Whether `bound` is where the rule adds or takes away a whole turn."""
    calls = [call for write in each.writes for call in _calls(write.value)]
    turns = [abs(value) for call in calls for value in _whole_turns(call)]
    return any(
        math.isclose(abs(bound), turn * share, rel_tol=1e-3) for turn in turns for share in (0, 0.5, 1)
    )


def _structural(each: Footprint, write: Write, call: Call) -> Iterator[float]:
    yield from _whole_turns(call)
    counts = any(each.origin(argument) == write.place for argument in call.arguments)
    if counts or call.function == "*":  # a counter's step, or a change of sign
        yield from (value for value in _numbers(call) if abs(value) == 1)
    if call.function == "round-off":
        yield from _numbers(call)
    for rounded in (inner for inner in call.arguments if isinstance(inner, Call)):
        if call.function == "*" and rounded.function in _ROUNDING:  # angle - period * round(angle / period)
            yield from _numbers(call)
            yield from (value for inner in _calls(rounded) for value in _centre(write.value, inner))


def _centre(formula: Value, call: Call) -> Iterator[float]:
    """The middle of a wrapped range. The angle's own numbers stand outside the rounding as well."""
    if call.function == "-" and _calls(formula).count(call) == 1:
        yield from _numbers(call)


def _whole_turns(call: Call) -> Iterator[float]:
    for value in _numbers(call) if call.function in ("+", "-") else ():
        if any(math.isclose(abs(value), turn, rel_tol=1e-3) for turn in TURNS):
            yield value


def _calls(value: Value) -> list[Call]:
    return [part for part in parts(value) if isinstance(part, Call)]


def _numbers(call: Call) -> list[float]:
    return [value for value in map(number, call.arguments) if value is not None]


def _shape(each: Footprint, value: Value) -> Hashable:
    if isinstance(value, Call):
        return value.function, tuple(_shape(each, argument) for argument in value.arguments)
    return each.origin(value) or value
