"""The operators and their switches as a state chart, with a row for each operator and for each switch.

An arrow to the next row goes straight down. Any other goes round by a lane on the left, one for each target.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.terms import EPISODE
from knomic.showing.switches import Transition, ways_of

ROW, INDENT, LANE, GUTTER = 26, 18, 9, 120  # pixels. Lanes move closer to stay within the gutter
MAX_ROWS = 1000
_SPINE, _HALF_BOX = 12, 10  # how far into an operator's box its line runs down, and half the box's height


class Row(NamedTuple):
    path: OperatorPath  # of the operator, or of the owner of the switch
    way: Transition | None
    depth: int


class Box(NamedTuple):
    """Around an operator and all below it, in rows."""

    depth: int
    first: int
    rows: int


@dataclass
class Diagram:
    rows: list[Row]
    boxes: list[Box] = field(default_factory=list)
    left: int = 0
    spines: list[str] = field(default_factory=list)  # SVG paths, from an operator through its switches
    arrows: list[tuple[str, bool]] = field(default_factory=list)  # and whether each is a selection
    dots: list[tuple[int, int, Transition]] = field(default_factory=list)

    def x(self, depth: int) -> int:
        return self.left + depth * INDENT


def diagram(program: s.Program) -> Diagram | None:
    """None if there is no switch to draw, or too much."""
    children: dict[OperatorPath, list[OperatorPath]] = {path: [] for path in program.by_path}
    for path in filter(None, program.by_path):
        children[path[:-1]].append(path)
    rows = list(_rows(program, EPISODE, children))
    if len(rows) > MAX_ROWS or not any(row.way for row in rows):
        return None
    places = {row.path: index for index, row in enumerate(rows) if not row.way}
    jumps = [
        (k, row.way.target)
        for k, row in enumerate(rows)
        if row.way and row.way.target and places[row.way.target] != k + 1
    ]
    lanes = _lanes(jumps, places)
    pitch = min(LANE, GUTTER / (max(lanes.values(), default=0) + 1))
    made = Diagram(rows, left=round(pitch * (max(lanes.values(), default=-1) + 1)) + 12)
    for path, first in places.items():
        inside = [
            k
            for k, row in enumerate(rows[first:], first)
            if s.within(row.path, path) and row.depth >= len(path)
        ]
        made.boxes += [Box(len(path) - 1, first, inside[-1] - first + 1)] if children[path] else []
    for index, (_, way, depth) in enumerate(rows):
        if way is None:
            continue
        x, y = made.x(depth) + _SPINE, _middle(index)
        made.dots.append((x, y, way))
        if isinstance(way.statement, s.Ending):
            made.spines.append(f"M{x} {y}v-{_reach(rows[index - 1], depth)}")
        if way.target is None:
            continue
        selects, to = isinstance(way.statement, s.Selection), places[way.target]
        if to == index + 1:
            made.arrows.append((_down(x, y, made.x(rows[to].depth) + _SPINE), selects))
        else:
            lane = made.left - 12 - pitch * lanes[way.target]
            made.arrows.append((_round(x, y, lane, made.x(rows[to].depth), _middle(to)), selects))
    return made


def _rows(
    program: s.Program, path: OperatorPath, children: dict[OperatorPath, list[OperatorPath]]
) -> Iterator[Row]:
    ways, depth = list(ways_of(program.by_path[path])), len(path) - 1
    if path:
        yield Row(path, None, depth)
    yield from (Row(path, way, depth + 1) for way in ways if not isinstance(way.statement, s.Ending))
    for child in children[path]:
        yield from _rows(program, child, children)
    yield from (Row(path, way, depth) for way in ways if isinstance(way.statement, s.Ending))


def _lanes(jumps: list[tuple[int, OperatorPath]], places: dict[OperatorPath, int]) -> dict[OperatorPath, int]:
    """The shortest go innermost, and two share a lane where they do not overlap."""
    reach = {target: [places[target]] for _, target in jumps}
    for row, target in jumps:
        reach[target].append(row)
    taken: list[set[int]] = []
    lanes = {}
    for target, rows in sorted(reach.items(), key=lambda each: max(each[1]) - min(each[1])):
        covered = set(range(min(rows), max(rows) + 1))
        lanes[target] = next((k for k, each in enumerate(taken) if each.isdisjoint(covered)), len(taken))
        taken += [set()] * (lanes[target] == len(taken))
        taken[lanes[target]] |= covered
    return lanes


def _reach(above: Row, depth: int) -> int:
    """How far it is from an ending up to the box of its operator, or to its last ending."""
    if above.depth != depth:
        return ROW // 2
    return ROW if above.way else ROW - _HALF_BOX


def _middle(row: int) -> int:
    return row * ROW + ROW // 2


def _down(x: int, y: int, to_x: int) -> str:
    return f"M{x} {y}" + f"H{to_x}" * (to_x != x) + f"V{y + ROW - _HALF_BOX}"


def _round(x: int, y: int, lane: float, to_x: int, to_y: int) -> str:
    turn = 5 if to_y > y else -5
    return f"M{x} {y}H{lane + 5:.0f}q-5 0 -5 {turn}V{to_y - turn}q0 {turn} 5 {turn}H{to_x}"
