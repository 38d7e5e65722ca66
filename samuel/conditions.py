"""From a grid's sets of cells to a program's conditions, and back."""

from collections.abc import Iterator, Mapping
from itertools import product

from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, negation
from knomic.program.simplifying import given
from samuel.attributes import ABSENT, ANY, Attribute, Cells, Kind, Threshold, cell_runs, members


class OffGrid(Exception):
    """No grid can say this term."""

    def __init__(self, term: t.Term) -> None:
        self.term = term


def condition_of(sensor: Attribute, cells: Cells, listed: bool = False) -> t.Term:
    """`listed` says that the sensor reads only its own values, which can then stand as the bounds."""
    reading: t.Term = t.Input(sensor.name)
    if cells >> ABSENT:
        return negation(condition_of(sensor, sensor.every & ~cells, listed))
    if sensor.kind == Kind.STRUCTURED:
        return any_of(*(t.Compare(reading, "=", t.Const(sensor.values[cell])) for cell in members(cells)))
    if cells == sensor.every:
        return t.Present(reading)
    reading = reading if listed else wrapped(sensor)

    def bound(cell: int, upward: bool) -> t.Term:
        if cell == (0 if upward else len(sensor.edges)):
            return t.TRUE
        if listed:
            return t.Compare(reading, ">=" if upward else "<=", t.Const(sensor.values[cell]))
        threshold = Threshold.at(sensor.edges[cell - upward])
        return t.Compare(reading, threshold.relation(upward), t.Const(threshold.number))

    return any_of(
        *(
            t.Compare(reading, "=", t.Const(sensor.values[run[0]]))
            if listed and len(run) == 1
            else all_of(bound(run[0], True), bound(run[-1], False))
            for run in cell_runs(cells)
        )
    )


def thresholds(condition: t.Term, sensor: Attribute) -> Iterator[Threshold]:
    """Those at which it compares a sensor that reads any number."""
    for part in t.parts_of(condition):
        if not isinstance(part, t.Compare) or t.inputs_of(part.left) != {sensor.name}:
            continue
        if sensor.kind == Kind.CYCLIC and part.left != wrapped(sensor):
            raise OffGrid(part)
        if isinstance(part.right, t.Const) and isinstance(number := part.right.value, int | float):
            yield from [Threshold(number)] * (part.relation not in (">", "<="))
            yield from [Threshold(number, True)] * (part.relation not in (">=", "<"))


def cells_of(condition: t.Term, sensors: Mapping[str, Attribute]) -> list[dict[str, Cells]]:
    """Alternatives, each with the cells that its sensors may read. Every threshold has to be an edge."""
    names = t.inputs_of(condition)
    if len(names) == 1 and (sensor := sensors.get(*names)) and _is_plain(condition, sensor):
        readings = {**dict(enumerate(sensor.values)), ABSENT: None}
        cells = sum(
            1 << cell for cell, value in readings.items() if _holds(condition, sensor, t.Const(value))
        )
        return [{} if cells == sensor.every | 1 << ABSENT else {sensor.name: cells}] if cells else []
    match condition:
        case t.Const(holds):
            return [{}] if holds else []
        case t.Or(parts):
            return [each for part in parts for each in cells_of(part, sensors)]
        case t.And(parts):
            joined = map(_intersection, product(*(cells_of(part, sensors) for part in parts)))
            return [each for each in joined if all(each.values())]
        case t.Not(t.And(parts)):
            return cells_of(any_of(*map(negation, parts)), sensors)
        case t.Not(t.Or(parts)):
            return cells_of(all_of(*map(negation, parts)), sensors)
    raise OffGrid(condition)


def wrapped(sensor: Attribute) -> t.Term:
    """Its reading, which for a cyclic one is brought into the turn that its cells cover."""
    turn = (sensor.start, sensor.start + sensor.period) if sensor.kind == Kind.CYCLIC else ()
    return t.call("wrap", t.Input(sensor.name), *map(t.Const, turn)) if turn else t.Input(sensor.name)


def _is_plain(condition: t.Term, sensor: Attribute) -> bool:
    match condition:
        case t.And(parts) | t.Or(parts):
            return all(_is_plain(each, sensor) for each in parts)
        case t.Not(part):
            return _is_plain(part, sensor)
        case t.Present(reading) | t.Compare(reading, _, t.Const()):
            return reading in (t.Input(sensor.name), wrapped(sensor))
    return False


def _holds(condition: t.Term, sensor: Attribute, reading: t.Const) -> bool:
    return given(condition, {t.Input(sensor.name): reading, wrapped(sensor): reading}) == t.TRUE


def _intersection(parts: tuple[dict[str, Cells], ...]) -> dict[str, Cells]:
    found: dict[str, Cells] = {}
    for name, cells in (pair for part in parts for pair in part.items()):
        found[name] = found.get(name, ANY) & cells
    return found
