"""What is worked out from the quantities that a person steers: as in braking for a mark, or in trimming."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import OWN, difference, is_call, negated
from knomic.learning.terms.rounding import significant
from knomic.program.memory import Integral
from knomic.program.terms import Call, Const, Term, call, inputs_of

_BEND, _SIDE = 6.0, 1.0  # nats, beyond those of naming the quantities
_LEAST_DIVISOR = 0.02  # of its largest
_ONE_SIDED = 0.05  # of its largest: how far a quantity may stray to its other side


@dataclass(frozen=True, eq=False)
class Basic:
    number: int  # among the quantities
    term: Term
    values: Floats
    cost: float

    @cached_property
    def side(self) -> int:
        """+1 if it is never much below zero, -1 if never much above, and else 0."""
        low, high = np.nanmin(self.values), np.nanmax(self.values)
        return int(low > -_ONE_SIDED * high) - int(high < -_ONE_SIDED * low)


class Bend(NamedTuple):
    """It rises with the quantity `like` if `way` is +1, and falls if that is -1."""

    term: Term
    cost: float
    like: int
    way: int
    factor: int | None = None  # or as this quantity is above zero or below
    divisor: tuple[int, int] = (0, 0)  # likewise, for a control that leaves the first quantity alone


def bends(sensors: Sequence[Basic], errors: Sequence[Basic], params: Sequence[Basic]) -> Iterator[Bend]:
    """Of the sensors and errors that controls move, and of the parameters."""
    for each in errors:
        yield Bend(Integral(each.term, OWN), each.cost + _BEND, each.number, 1)
    for each in params:
        least = significant(float(np.nanmin(np.abs(each.values))) / 2, 1)
        if not each.side and least and len(np.unique(np.abs(each.values))) > 1:  # only its sign may count
            yield Bend(
                call("clip", each.term, Const(-least), Const(least)), each.cost + _SIDE, each.number, 1
            )
    for each in (*sensors, *errors):
        for side, size in _sizes(each, 0.0):
            yield Bend(call("sqrt", size), each.cost + _BEND, each.number, side)
    for first in sensors:
        square = call("*", first.term, first.term)
        if first.side:
            yield Bend(square, first.cost + _BEND, first.number, first.side)
        for second in (*sensors, *errors, *params):
            if inputs_of(first.term) <= inputs_of(second.term):
                continue
            cost = first.cost + second.cost + _BEND
            if second in params or first.number < second.number:
                yield Bend(call("*", first.term, second.term), cost, first.number, 1, second.number)
            for side, size in _sizes(second, _LEAST_DIVISOR) if second.side or second in errors else ():
                yield Bend(
                    call("/", first.term, size),
                    cost,
                    first.number,
                    1,
                    None,
                    (second.number, -side * first.side),
                )
                if first.side and second not in params:
                    yield Bend(call("/", square, size), cost, first.number, first.side)


def _sizes(basic: Basic, least: float) -> Iterator[tuple[int, Term]]:
    """How far it is above zero, and how far below, but no less than a share of the most."""
    for side in (basic.side,) if basic.side else (1, -1):
        term, values = basic.term, side * basic.values
        if side < 0:
            swapped = isinstance(term, Call) and is_call(term, "-") and len(term.arguments) == 2
            term = difference(*term.arguments[::-1]) if isinstance(term, Call) and swapped else negated(term)
        floor = significant(least * float(np.nanmax(values)), 1)
        yield side, term if np.nanmin(values) > 4 * floor else call("max", term, Const(floor))
