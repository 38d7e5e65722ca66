"""Commands stay within their declared ranges, and within the limits at which the demonstrations saturate."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import inf

import numpy as np

from knomic.interfaces.domain import Signal
from knomic.learning.knowledge import Case, Operators
from knomic.learning.laws.shaping import BOUNDS
from knomic.learning.preparing.magnitudes import quantities
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.algebra import is_call, negated, summands, unshaped, wrapped
from knomic.learning.terms.frame import Frame
from knomic.program.memory import AtStart
from knomic.program.terms import Call, Const, Input, LastSent, Table, Term, parts_of
from knomic.traces.declared import declared_ranges
from knomic.traces.trace import Series

_LEAST_HELD = 3  # steps at a limit
_PROBED = 500
_FUNCTIONS = {side: function for function, side in BOUNDS}


def keep_within_bounds(timeline: Timeline, operators: Operators) -> None:
    """A limit belongs to the action, so it holds also in operators that were never seen to reach it."""
    ranges = declared_ranges(timeline.trace)
    for name, series in timeline.trace.actions.items():
        places = [
            (operator.actions, index)
            for operator in operators.values()
            for index, action in enumerate(operator.actions)
            if action.name == name
        ]
        laws = list(dict.fromkeys(case.value for actions, k in places for case in actions[k].cases))
        if not series.column.numeric or all(isinstance(law, Const) for law in laws):
            continue
        bounded = dict(zip(laws, laws, strict=True))
        declared = ranges.get(name, Signal(name))
        if declared.cyclic:
            bounded = {law: _wrapped(law, series, declared, ranges) for law in laws}
        for side in () if declared.cyclic else _FUNCTIONS:
            furthest = Const(side * float(np.nanmax(side * quantities(series))))
            for limit in (*_saturation(timeline, series, laws, side), *_declared(series, declared, side)):
                bounded = {
                    law: _limited(term, limit, side, furthest, ranges) for law, term in bounded.items()
                }
        for actions, k in places:
            cases = tuple(Case(case.when, bounded[case.value]) for case in actions[k].cases)
            actions[k] = replace(actions[k], cases=cases)


def _declared(series: Series, declared: Signal, side: int) -> Iterator[Const]:
    """An end of the declared range, unless the expert itself went beyond it."""
    end = declared.high if side > 0 else declared.low
    if end is not None and not (side * (quantities(series) - end) > 1e-6 * abs(end)).any():
        yield Const(side * int(side * end // 1) if series.column.kind == "int" else float(end))


def _saturation(timeline: Timeline, series: Series, laws: list[Term], side: int) -> Iterator[Term]:
    """A parameter or constant that no command passed, and at which they stayed while a law went further."""
    sent = quantities(series)
    rows = np.flatnonzero(timeline.example & ~np.isnan(sent))
    frame, sent = Frame(timeline, rows, rows), side * sent[rows]
    clips = {
        part.arguments[-1] for part in parts_of(laws) if isinstance(part, Call) and _clip_side(part) == side
    }
    computed = [law for law in map(unshaped, laws) if is_call(law, "+", "-", "*", "/", "wrap")]
    inputs, unit = timeline.trace.inputs.values(), series.column.unit
    columns = (each.column for each in inputs if not unit or each.column.unit in ("", unit))
    params = [Input(each.name) for each in columns if each.role == "param" and each.numeric]
    constants = (each for each in (*laws, *sorted(clips, key=repr)) if isinstance(each, Const))
    for limit in (*params, *map(negated, params), *constants):
        level = side * frame.values(limit)
        held = np.flatnonzero(sent == level)
        if not (sent <= level).all() or not len(held):
            continue
        if limit not in clips:
            if len(held) < _LEAST_HELD or not (isinstance(limit, Const) or np.ptp(level[held])):
                continue
            held = held[:: len(held) // _PROBED + 1]
            if not any((side * frame[held].values(law) > level[held]).mean() > 0.5 for law in computed):
                continue
        yield limit
        return


def _clip_side(term: object) -> int:
    """+1 for a ceiling, -1 for a floor, and 0 for anything else."""
    return next((side for name, side in BOUNDS if isinstance(term, Call) and term.function == name), 0)


def _limited(law: Term, limit: Term, side: int, furthest: Const, ranges: Mapping[str, Signal]) -> Term:
    """The law within a limit, with no idle clip. A clip at the `furthest` command stood for that limit."""
    if isinstance(law, Call) and is_call(law, "round"):
        return Call(
            law.function, (_limited(law.arguments[0], limit, side, furthest, ranges), *law.arguments[1:])
        )
    if (
        law in (limit, negated(limit))
        or isinstance(law, Const | LastSent | Table)
        or _reach(law, side, ranges) <= -_reach(limit, -side, ranges)
    ):
        return law
    if isinstance(law, Call) and _clip_side(law):
        (inner, bound), same_side = law.arguments, _clip_side(law) == side
        constants = isinstance(limit, Const) and isinstance(bound, Const)
        if same_side and (constants or bound in (limit, furthest)):
            return Call(law.function, (inner, limit))
        if same_side or constants or not isinstance(limit, Const):
            return Call(law.function, (_limited(inner, limit, side, furthest, ranges), bound))
    return Call(_FUNCTIONS[side], (law, limit))


def _wrapped(law: Term, series: Series, declared: Signal, ranges: Mapping[str, Signal]) -> Term:
    """A cyclic action comes round where another would stop. One that was seen at its top keeps that value."""
    low, high, sent = declared.low, declared.high, quantities(series)
    if low is None or high is None or isinstance(law, Const) or ((sent < low) | (sent > high)).any():
        return law
    if _reach(law, 1, ranges) <= high and _reach(law, -1, ranges) <= -low:
        return law
    if (sent == high).any():
        return negated(wrapped(negated(law), float(high - low), -float(high)))
    return wrapped(law, float(high - low), float(low))


def _reach(term: Term, side: int, ranges: Mapping[str, Signal]) -> float:
    """The most that `side` times the term can be, with its inputs in their declared ranges."""
    match term:
        case Const(int() | float() as number):
            return side * number
        case Input(name) | AtStart(Input(name)) if name in ranges:
            end = ranges[name].high if side > 0 else ranges[name].low
            return inf if end is None else side * end
        case Call("+" | "-", _) | Call("*", (Const(), _)):
            parts, offset = summands(term)
            reaches = (abs(gain) * _reach(part, side if gain > 0 else -side, ranges) for gain, part in parts)
            return sum(reaches) + side * offset
        case Call("wrap", (_, *ends)):
            return _reach(ends[side > 0], side, ranges) if ends else 180
        case Call("min" | "max", arguments):
            return (min if _clip_side(term) == side else max)(
                _reach(each, side, ranges) for each in arguments
            )
    return inf
