"""A Nomad 200 robot that must pass three boxes to reach a point on the other side of a room. In inches."""

import math
from typing import ClassVar

import numpy as np

from knomic.interfaces.domain import AGENTS
from knomic.interfaces.drawing import Circle, Drawing, Line
from knomic.interfaces.worlds.geometry import arrow, length, rotated
from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.journey import (
    ENDINGS,
    FREE,
    TARGET_X,
    TARGET_Y,
    judge,
    move,
    sense_target,
    set_out,
)
from knomic.interfaces.worlds.streams import Stream, between, chance
from knomic.interfaces.worlds.world import (
    FACING_X,
    FACING_Y,
    GOING,
    Floats,
    Ints,
    World,
    X,
    Y,
    clock,
    command,
    graded,
)

STEPS = 50
WIDTH, DEPTH = 216.0, 336.0  # of the room
RADIUS = 9.0
BOXES, HALF_BOX = 3, 15.0
RENDEZVOUS = 18.0
TOP_TURN, TOP_SPEED = 40, 16
RING = 16  # sonars, and as many infrared sensors: number 0 looks ahead and number 4 to the right
LOST_ECHOES = 0.05  # the share of sonar readings that come back as the greatest range
SONAR_REACH = 255

# A sonar hears the nearest echo in its cone: along its axis, or along either edge.
_RAYS = 2 * RING
_COSINES, _SINES = np.cos(np.arange(_RAYS) * math.tau / _RAYS), np.sin(np.arange(_RAYS) * math.tau / _RAYS)
_ECHOES = FREE + 2 * BOXES  # the rest of the state is room to work
_SLOPES = _ECHOES + _RAYS


@inlined
def _cast(state: Floats, echoes: Floats) -> None:
    """The distance along each ray from the robot's centre to the first wall or box, in vectorised loops."""
    x, y, facing_x, facing_y = state[X], state[Y], state[FACING_X], state[FACING_Y]
    per_x, per_y = state[_SLOPES : _SLOPES + _RAYS], state[_SLOPES + _RAYS :]
    for ray in range(len(echoes)):
        ray_x, ray_y = rotated(facing_x, facing_y, _COSINES[ray], _SINES[ray])
        across, along = 1 / (ray_x + 1e-30), 1 / (ray_y + 1e-30)
        per_x[ray], per_y[ray] = across, along
        echoes[ray] = min(max(-x * across, (WIDTH - x) * across), max(-y * along, (DEPTH - y) * along))
    for box in range(FREE, _ECHOES, 2):
        to_x, to_y = state[box] - x, state[box + 1] - y
        for ray in range(len(echoes)):
            mid_x, mid_y = to_x * per_x[ray], to_y * per_y[ray]
            half_x, half_y = HALF_BOX * abs(per_x[ray]), HALF_BOX * abs(per_y[ray])
            enters, leaves = max(mid_x - half_x, mid_y - half_y), min(mid_x + half_x, mid_y + half_y)
            echoes[ray] = min(echoes[ray], enters if (enters > 0) & (enters < leaves) else math.inf)


@compiled
def _sense(state: Floats, stream: Stream, readings: Floats) -> None:
    sense_target(state, readings)
    echoes = state[_ECHOES:_SLOPES]
    _cast(state, echoes)
    for sensor in range(RING):
        cone = min(echoes[2 * sensor - 1], echoes[2 * sensor], echoes[2 * sensor + 1])
        readings[3 + sensor] = SONAR_REACH if chance(stream) < LOST_ECHOES else cone - RADIUS
        readings[3 + RING + sensor] = echoes[2 * sensor] - RADIUS


@compiled
def _start(state: Floats, stream: Stream, readings: Floats) -> None:
    set_out(state, WIDTH / 2, 30.0, between(stream, 60.0, WIDTH - 60), DEPTH - 36)
    for box in range(BOXES):  # one in each of three rows across the room
        state[FREE + 2 * box] = between(stream, 50.0, WIDTH - 50)
        state[FREE + 2 * box + 1] = 100 + 65 * box + between(stream, -10.0, 10.0)
    _sense(state, stream, readings)


@inlined
def _touches(state: Floats, x: float, y: float) -> bool:
    touches = min(x, y, WIDTH - x, DEPTH - y) <= RADIUS
    for box in range(FREE, _ECHOES, 2):
        gap = length(max(abs(x - state[box]) - HALF_BOX, 0.0), max(abs(y - state[box + 1]) - HALF_BOX, 0.0))
        touches |= gap <= RADIUS
    return touches


@inlined
def _drive(state: Floats, commands: Floats, stream: Stream, readings: Floats) -> int:
    x, y = move(state, command(commands, 0, -TOP_TURN, TOP_TURN), command(commands, 1, 0.0, TOP_SPEED))
    collided = _touches(state, state[X], state[Y]) or _touches(state, state[X] - x / 2, state[Y] - y / 2)
    _sense(state, stream, readings)
    return judge(state, collided, RENDEZVOUS, STEPS)


@compiled
def _advance(states: Floats, commands: Floats, streams: Stream, readings: Floats, endings: Ints) -> None:
    for lane in range(len(states)):
        if endings[lane] == GOING:
            endings[lane] = _drive(states[lane], commands[lane], streams[lane], readings[lane])


def _rectangle(left: float, bottom: float, right: float, top: float, filled: bool) -> Line:
    return Line([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)], filled=filled)


class Nomad(World):
    name = "nomad"
    sensors = (
        graded("time", "s", 0, STEPS - 1, 1),
        clock("target-bearing"),
        graded("target-range", "in", 0, 360, 12),
        *(graded(f"sonar{number}", "in", 17, SONAR_REACH, 7) for number in range(RING)),
        *(graded(f"infrared{number}", "in", 0, 30, 2) for number in range(RING)),
    )
    actions = (graded("turn", "deg", -TOP_TURN, TOP_TURN, 10), graded("speed", "in/s", 0, TOP_SPEED, 4))
    settings = {"noise": 0.05}  # noqa: RUF012
    limits: ClassVar = {"noise": (0, 1)}
    endings = ENDINGS
    expert = AGENTS / "nomad.soar"
    advice = AGENTS / "nomad.advice"
    keys = {"left": {"turn": -30}, "right": {"turn": 30}, "up": {"speed": 12}}  # noqa: RUF012
    start, advance = _start, _advance

    def new_state(self) -> Floats:
        return np.zeros(_SLOPES + 2 * _RAYS)

    def draw(self) -> Drawing:
        state = self.state.tolist()
        boxes = zip(state[FREE:_ECHOES:2], state[FREE + 1 : _ECHOES : 2], strict=True)
        shapes: list[Line | Circle] = [
            _rectangle(0, 0, WIDTH, DEPTH, filled=False),
            *(_rectangle(x - HALF_BOX, y - HALF_BOX, x + HALF_BOX, y + HALF_BOX, True) for x, y in boxes),
            Circle((state[TARGET_X], state[TARGET_Y]), RENDEZVOUS, "#2ca02c"),
            Line(self.trail.copy(), "#1f77b4"),
            Circle((state[X], state[Y]), RADIUS, "#1f77b4"),
            arrow(state[X], state[Y], state[FACING_X], state[FACING_Y], RADIUS, "#1f77b4"),
        ]
        return Drawing((-10, -10), (WIDTH + 10, DEPTH + 10), shapes)
