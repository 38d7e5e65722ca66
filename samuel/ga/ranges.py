"""Ways to change one condition or action: a set of an attribute's cells. None returns the empty set."""

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, below, chance
from knomic.interfaces.worlds.world import Ints
from samuel.attributes import ABSENT, ANY, Kind
from samuel.cps.arrays import COUNT, EVERY, FAMILIES, KIND
from samuel.cps.bits import any_member, count, has

_CYCLIC, _STRUCTURED = int(Kind.CYCLIC), int(Kind.STRUCTURED)


@inlined
def _shifted(attribute: Ints, cells: int, up: bool) -> int:
    """Each cell moved one place. At the end it wraps if the attribute is cyclic, and otherwise drops off."""
    every, last = int(attribute[EVERY]), int(attribute[COUNT]) - 1
    cells &= every
    wrapped = cells >> last if up else (cells & 1) << last
    return ((cells << 1) & every if up else cells >> 1) | (wrapped if attribute[KIND] == _CYCLIC else 0)


@compiled
def _reach(attribute: Ints, cells: int, cell: int, up: bool) -> int:
    """For how many places the set goes on from `cell`. A full circle reaches half way round."""
    if attribute[KIND] == _CYCLIC and cells & attribute[EVERY] == attribute[EVERY]:
        return int(attribute[COUNT]) // 2
    places, edge = 0, _shifted(attribute, 1 << cell, up)
    while edge & cells:
        places, edge = places + 1, _shifted(attribute, edge, up)
    return places


@compiled
def _grown(attribute: Ints, cells: int, up: bool, places: int) -> int:
    for _ in range(places):
        cells |= _shifted(attribute, cells, up)
    return cells


@compiled
def narrowed(attribute: Ints, cells: int, reading: int) -> int:
    """Each bound moves half way to the reading. Symbols go one level down their hierarchy."""
    if reading == ABSENT:
        return 1 << ABSENT
    if attribute[KIND] == _STRUCTURED:
        inner = 1 << reading
        for column in range(FAMILIES, len(attribute)):  # smallest first
            family = int(attribute[column])
            if has(family, reading) and family & cells == family != cells & attribute[EVERY]:
                inner = family
        return inner
    upper = _grown(attribute, 1 << reading, True, _reach(attribute, cells, reading, True) // 2)
    return _grown(attribute, upper, False, _reach(attribute, cells, reading, False) // 2)


@compiled
def covering(attribute: Ints, cells: int, reading: int) -> int:
    """The nearer bound moves out to the reading."""
    if reading == ABSENT or attribute[KIND] == _STRUCTURED or not cells & attribute[EVERY]:
        return cells | 1 << reading
    upper = lower = cells
    while not has(upper | lower, reading):
        upper, lower = _grown(attribute, upper, True, 1), _grown(attribute, lower, False, 1)
    return upper if has(upper, reading) else lower


@compiled
def widened(attribute: Ints, cells: int, stream: Stream) -> int:
    """One bound moves out by up to half the range's width. Symbols go one level up their hierarchy."""
    if attribute[KIND] != _STRUCTURED:
        return _grown(attribute, cells, chance(stream) < 0.5, 1 + below(stream, count(cells) // 2))
    for column in range(FAMILIES, len(attribute)):
        family = int(attribute[column])
        if family & cells == cells != family:
            return family
    return cells | 1 << below(stream, attribute[COUNT])


@compiled
def crept(attribute: Ints, cells: int, stream: Stream) -> int:
    """One bound, or the whole range, moves by one cell. A set of symbols gains or loses one."""
    if attribute[KIND] == _STRUCTURED:
        return (cells ^ 1 << below(stream, attribute[COUNT])) or cells
    moved, how = _shifted(attribute, cells, chance(stream) < 0.5), below(stream, 3)
    return (cells | moved if how == 0 else (cells & moved or moved) if how == 1 else moved) or cells


@compiled
def mutated(attribute: Ints, cells: int, stream: Stream) -> int:
    """One bound stays, and the other goes anywhere."""
    if attribute[KIND] == _STRUCTURED or not cells & attribute[EVERY]:
        return 1 << below(stream, attribute[COUNT])
    up, inside = chance(stream) < 0.5, any_member(cells & attribute[EVERY], stream)
    bound = 1 << inside
    for _ in range(_reach(attribute, cells, inside, not up)):
        bound = _shifted(attribute, bound, not up)
    return _grown(attribute, bound, up, below(stream, attribute[COUNT]))


@inlined
def as_condition(attribute: Ints, cells: int) -> int:
    """A test that every value passes is no test."""
    return ANY if cells & attribute[EVERY] == attribute[EVERY] else cells
