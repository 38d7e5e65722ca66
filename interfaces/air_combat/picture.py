"""The mission as a map."""

from collections.abc import Sequence

from knomic.interfaces.air_combat.geometry import vector
from knomic.interfaces.air_combat.judge import RUNWAY_LENGTH, Judge
from knomic.interfaces.air_combat.world import World
from knomic.interfaces.drawing import Circle, Drawing, Label, Line, Point

_OURS, _THEIRS, _PLAN, _FAINT = "#1f5fbf", "#c62828", "#2e7d32", "#b0b0b0"


def draw(world: World, judge: Judge, trail: Sequence[Point]) -> Drawing:
    """A map round the waypoint, which shows the enemy only where the radar does."""
    aircraft, combat, params = world.aircraft, world.combat, world.briefing.params
    x, y = waypoint = world.briefing.waypoint
    half = max(65.0 if combat.contacts else 25.0, world.waypoint_range + 3.0)
    far_end = _towards(waypoint, params["racetrack-heading"], params["racetrack-length"])
    status = f"{aircraft.altitude:.0f} ft, {aircraft.speed:.0f} kt, {judge.leg}, laps: {judge.laps}"
    shapes: list[Line | Circle | Label] = [
        Line([*trail, (aircraft.x, aircraft.y)], _FAINT),
        Line([(0.0, 0.0), vector(params["runway-heading"], RUNWAY_LENGTH)]),
        Circle(waypoint, params["waypoint-radius"], _PLAN),
        Circle(waypoint, params["racetrack-length"], _FAINT),
        Line([waypoint, far_end], _PLAN),
        _dart((aircraft.x, aircraft.y), aircraft.heading, half / 25.0, _OURS),
        Label((x, y + 0.93 * half), status),
    ]
    for contact in combat.contacts:
        at, colour = (contact.x, contact.y), _PLAN if contact.friend else _THEIRS
        if contact is combat.contact:
            shapes.append(Circle(at, params["launch-range"], _FAINT))
        shapes.append(_dart(at, contact.heading, half / 25.0, colour))
        number = f"{contact.id} " if world.briefing.raid else ""
        shapes.append(
            Label((contact.x, contact.y - half / 12.0), number + contact.iff.stage(world.time), colour)
        )
    if missile := combat.missile:
        shapes.append(Circle((missile.x, missile.y), half / 100.0, _OURS, filled=True))
    if combat.return_fire.stage(world.time) == "missile":
        shapes.append(Label((x, y - 0.93 * half), "missile warning", _THEIRS))
    return Drawing((x - half, y - half), (x + half, y + half), shapes)


def _towards(start: Point, direction: float, length: float) -> Point:
    east, north = vector(direction, length)
    return start[0] + east, start[1] + north


def _dart(at: Point, heading: float, size: float, colour: str) -> Line:
    return Line([_towards(at, heading + corner, size) for corner in (0.0, 150.0, 210.0)], colour, filled=True)
