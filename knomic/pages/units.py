"""The unit of a term, as far as its form shows it."""

from collections.abc import Mapping

from knomic.program import memory as m
from knomic.program import objects as o
from knomic.program import terms as t
from knomic.program.statements import Program

_KEEPING = ("+", "-", "abs", "min", "max", "clip", "round", "floor", "wrap")
_SECONDS = (t.Clock, t.SinceSent, m.Elapsed, m.SinceStart, m.SinceEnd, m.TimeSpent, m.TimeWith)


def unit_of(term: t.Term, program: Program, units: Mapping[tuple[bool, str], str], objects: str = "") -> str:
    """`units` are by whether a column is an action, and by its name. It is empty where it is not known."""

    def inner(part: t.Term, objects: str = objects) -> str:
        return unit_of(part, program, units, objects)

    match term:
        case t.Input(name) | t.LastSent(name):
            return units.get((isinstance(term, t.LastSent), name), "")
        case t.Named(name):
            return inner(program.lets[name].term)
        case o.Field(name):
            return units.get((False, f"{objects}.{name}"), "")
        case o.Member(pick, name) if isinstance(picked := program.lets[pick].term, o.Pick):
            return inner(o.Field(name), picked.objects)
        case o.Total(objects, part) | o.Least(objects, part) | o.Most(objects, part) | o.Mean(objects, part):
            return inner(part, objects)
        case t.Call(function, parts) if function in _KEEPING:
            return next(filter(None, map(inner, parts)), "")
        case (
            t.Previous(part)
            | m.AtStart(part)
            | m.AtEnd(part)
            | m.Highest(part)
            | m.Lowest(part)
            | m.Change(part)
            | m.Smoothed(part)
        ):
            return inner(part)
        case m.Rate(part) | m.Integral(part):
            return (unit := inner(part)) and unit + ("/s" if isinstance(term, m.Rate) else " s")
    return "s" if isinstance(term, _SECONDS) else ""
