"""Evasion: outlast a faster but less agile pursuer, which loses speed for good whenever it turns.

The paper gives no equations of motion. These constants were fitted to its figure 4.
"""

import math
from typing import ClassVar

import numpy as np

from knomic.interfaces.domain import AGENTS, Signal, TimeLimit, Values
from knomic.interfaces.drawing import Circle, Drawing, Line, Point
from knomic.interfaces.worlds.geometry import arrow, bearing, cosine_sine, length, passes_within, rotated
from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, between
from knomic.interfaces.worlds.world import (
    FACING_X,
    FACING_Y,
    GOING,
    OWN,
    PAYOFF,
    SUCCESS,
    TIME,
    Floats,
    Ints,
    World,
    X,
    Y,
    clock,
    command,
    graded,
)

STEPS = 20
SLICES = 3  # the pursuer corrects its aim this often in a step
PACE = 0.25  # the distance flown in a step, for each unit of speed
START_RANGE = (1000.0, 1500.0)
CRUISE = 333.0
TURN_LOSS = 0.25  # the share of its speed that the agent loses in a turn of 180 degrees
RECOVERY = 60.0  # the speed that it regains in a step
PURSUER_TURN = 10.0  # degrees a step, at most
PURSUER_LOSS = 2.0  # speed lost for each degree turned
DRAG = 10.0  # speed lost in each step
GIVES_UP = 400.0
CAPTURED = 2

ENVELOPE, SPEED, TURN, COSINE, SINE = range(OWN, OWN + 5)
FOE_X, FOE_Y, FOE_FACING_X, FOE_FACING_Y, FOE_SPEED, _SIZE = range(SINE + 1, SINE + 7)
_LIMIT = math.radians(PURSUER_TURN / SLICES)
_LIMIT_COSINE, _LIMIT_SINE = math.cos(_LIMIT), math.sin(_LIMIT)


@inlined
def _sense(state: Floats, readings: Floats) -> None:
    x, y = state[FOE_X] - state[X], state[FOE_Y] - state[Y]
    readings[0] = state[TIME]
    readings[1] = state[TURN]
    readings[2] = state[FOE_SPEED]
    readings[3] = length(x, y)
    readings[4] = bearing(state[FACING_X], state[FACING_Y], x, y) / 30
    readings[5] = bearing(-x, -y, state[FOE_FACING_X], state[FOE_FACING_Y])


@compiled
def _start(state: Floats, stream: Stream, readings: Floats) -> None:
    direction, distance = between(stream, 0.0, math.tau), between(stream, *START_RANGE)
    x, y = math.sin(direction), math.cos(direction)
    state[TIME] = state[TURN] = state[X] = state[Y] = state[FACING_X] = 0.0
    state[FACING_Y], state[SPEED] = 1.0, CRUISE
    state[FOE_X], state[FOE_Y] = distance * x, distance * y
    state[FOE_FACING_X], state[FOE_FACING_Y] = -x, -y
    state[FOE_SPEED] = between(stream, 700.0, 1000.0)
    _sense(state, readings)


@inlined
def _steer_pursuer(state: Floats) -> None:
    """Turn towards where the agent will be if it holds its course."""
    x, y = state[FOE_X] - state[X], state[FOE_Y] - state[Y]
    lead = length(x, y) * (state[SPEED] / (state[FOE_SPEED] + state[SPEED]))
    aim_x, aim_y = lead * state[FACING_X] - x, lead * state[FACING_Y] - y
    facing_x, facing_y, scale = state[FOE_FACING_X], state[FOE_FACING_Y], 1 / (length(aim_x, aim_y) + 1e-12)
    cosine, sine = (
        (aim_x * facing_x + aim_y * facing_y) * scale,
        (aim_x * facing_y - aim_y * facing_x) * scale,
    )
    if cosine < _LIMIT_COSINE:
        cosine, sine = _LIMIT_COSINE, math.copysign(_LIMIT_SINE, sine)
    state[FOE_FACING_X], state[FOE_FACING_Y] = rotated(facing_x, facing_y, cosine, sine)
    state[FOE_SPEED] -= PURSUER_LOSS * math.degrees(abs(sine)) + DRAG / SLICES


@inlined
def _fly(state: Floats) -> bool:
    """Move both for one slice of a step. Returns whether the agent was captured on the way."""
    state[FACING_X], state[FACING_Y] = rotated(state[FACING_X], state[FACING_Y], state[COSINE], state[SINE])
    stride, foe_stride = state[SPEED] * (PACE / SLICES), state[FOE_SPEED] * (PACE / SLICES)
    move_x, move_y = stride * state[FACING_X], stride * state[FACING_Y]
    foe_x, foe_y = foe_stride * state[FOE_FACING_X], foe_stride * state[FOE_FACING_Y]
    x, y = state[X] - state[FOE_X], state[Y] - state[FOE_Y]
    state[X] += move_x
    state[Y] += move_y
    state[FOE_X] += foe_x
    state[FOE_Y] += foe_y
    return passes_within(x, y, foe_x - move_x, foe_y - move_y, state[ENVELOPE])


@inlined
def _begin_turn(state: Floats, turn: float) -> None:
    state[TURN] = turn
    state[COSINE], state[SINE] = cosine_sine(turn / SLICES)
    state[SPEED] = min(CRUISE, state[SPEED] + RECOVERY) * (1 - TURN_LOSS / 180 * abs(turn))
    state[TIME] += 1


@compiled
def _advance(states: Floats, commands: Floats, streams: Stream, readings: Floats, endings: Ints) -> None:
    """Each stage is a long chain of arithmetic, so all lanes take it in turn and the core overlaps them."""
    lanes = len(states)
    for lane in range(lanes):
        if endings[lane] == GOING:
            _begin_turn(states[lane], command(commands[lane], 0, -180.0, 180.0))
    for _ in range(SLICES):
        for lane in range(lanes):
            if endings[lane] == GOING:
                _steer_pursuer(states[lane])
        for lane in range(lanes):
            if endings[lane] == GOING:
                endings[lane] = CAPTURED * _fly(states[lane])
    for lane in range(lanes):
        state = states[lane]
        _sense(state, readings[lane])
        if endings[lane] == GOING and (state[FOE_SPEED] < GIVES_UP or state[TIME] >= STEPS):
            endings[lane] = SUCCESS
        state[PAYOFF] = 1.0 if endings[lane] == SUCCESS else 0.5 * state[TIME] / STEPS


class Evasion(World):
    name = "evasion"
    sensors = (
        graded("time", "s", 0, STEPS - 1, 1),
        graded("last-turn", "deg", -180, 180, 45),
        graded("speed", "m/s", 400, 1000, 25),
        graded("range", "m", 0, 1500, 50),
        clock("bearing"),
        Signal("heading", "deg", 0, 360, cyclic=True, choices=tuple(range(0, 360, 10))),  # 0: at the agent
    )
    actions = (graded("turn", "deg", -180, 180, 45),)
    settings = {"envelope": 100.0, "noise": 0.05}  # noqa: RUF012
    limits: ClassVar = {"envelope": (0, 1000), "noise": (0, 1)}
    endings = ("", "escaped", "captured")
    expert = AGENTS / "evasion.soar"
    advice = AGENTS / "evasion.advice"
    keys = {"left": {"turn": -90}, "right": {"turn": 90}, "down": {"turn": 180}}  # noqa: RUF012
    start, advance = _start, _advance

    def new_state(self) -> Floats:
        state = np.zeros(_SIZE)
        state[ENVELOPE] = self.settings["envelope"]
        return state

    def _reason(self, ending: int) -> str:
        still_pursued = ending == SUCCESS and self.state[FOE_SPEED] >= GIVES_UP
        return TimeLimit(self.endings[ending]) if still_pursued else self.endings[ending]

    def _observe(self) -> Values:
        if not self.trail:
            self._pursuit: list[Point] = []
        self._pursuit.append((self.state.item(FOE_X), self.state.item(FOE_Y)))
        return super()._observe()

    def draw(self) -> Drawing:
        state = self.state.tolist()
        points = np.array([*self.trail, *self._pursuit])
        (left, bottom), (right, top) = points.min(axis=0) - 600, points.max(axis=0) + 600
        shapes: list[Line | Circle] = [
            Line(self.trail.copy(), "#1f77b4"),
            Line(self._pursuit.copy(), "#d62728"),
            Circle(self.trail[-1], state[ENVELOPE], "#1f77b4"),
            arrow(*self.trail[-1], state[FACING_X], state[FACING_Y], 60, "#1f77b4"),
            arrow(*self._pursuit[-1], state[FOE_FACING_X], state[FOE_FACING_Y], 60, "#d62728"),
        ]
        return Drawing((left, bottom), (right, top), shapes)
