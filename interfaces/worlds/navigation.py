"""Navigation: cross a random field of obstacles and reach a target before the fuel runs out."""

import math
from typing import ClassVar

import numpy as np

from knomic.interfaces.domain import AGENTS
from knomic.interfaces.drawing import Circle, Drawing, Line
from knomic.interfaces.worlds.geometry import arrow, bearing, length, passes_within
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
from knomic.interfaces.worlds.streams import Stream, between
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

FUEL = 40  # steps
DISTANCE = 1000.0  # to the target's side of the field
HALF_WIDTH, NEAR_EDGE, FAR_EDGE = 300.0, 200.0, 800.0  # of the field
OBSTACLE_RADIUS = 25.0
RENDEZVOUS = 50.0
TOP_TURN, TOP_SPEED = 60, 50


@inlined
def _sense(state: Floats, readings: Floats) -> None:
    sense_target(state, readings)
    nearest, nearest_x, nearest_y = math.inf, -state[FACING_X], -state[FACING_Y]
    for obstacle in range(FREE, len(state), 2):
        x, y = state[obstacle] - state[X], state[obstacle + 1] - state[Y]
        if x * x + y * y < nearest:
            nearest, nearest_x, nearest_y = x * x + y * y, x, y
    readings[3] = bearing(state[FACING_X], state[FACING_Y], nearest_x, nearest_y) / 30
    readings[4] = math.sqrt(nearest) - OBSTACLE_RADIUS


@compiled
def _start(state: Floats, stream: Stream, readings: Floats) -> None:
    set_out(state, 0.0, 0.0, between(stream, -HALF_WIDTH, HALF_WIDTH), DISTANCE)
    for obstacle in range(FREE, len(state), 2):
        state[obstacle] = between(stream, -HALF_WIDTH, HALF_WIDTH)
        state[obstacle + 1] = between(stream, NEAR_EDGE, FAR_EDGE)
    _sense(state, readings)


@inlined
def _drive(state: Floats, commands: Floats, readings: Floats) -> int:
    x, y = move(state, command(commands, 0, -TOP_TURN, TOP_TURN), command(commands, 1, 0.0, TOP_SPEED))
    collided = False
    for obstacle in range(FREE, len(state), 2):
        to_x, to_y = state[obstacle] - state[X], state[obstacle + 1] - state[Y]
        if length(to_x, to_y) <= OBSTACLE_RADIUS + TOP_SPEED:
            collided |= passes_within(to_x, to_y, -x, -y, OBSTACLE_RADIUS)
    _sense(state, readings)
    return judge(state, collided, RENDEZVOUS, FUEL)


@compiled
def _advance(states: Floats, commands: Floats, streams: Stream, readings: Floats, endings: Ints) -> None:
    for lane in range(len(states)):
        if endings[lane] == GOING:
            endings[lane] = _drive(states[lane], commands[lane], readings[lane])


class Navigation(World):
    name = "navigation"
    sensors = (
        graded("time", "s", 0, FUEL - 1, 1),
        clock("target-bearing"),
        graded("target-range", "m", 0, 1200, 50),
        clock("obstacle-bearing"),  # of the nearest
        graded("obstacle-range", "m", 0, 200, 10),  # to its edge
    )
    actions = (graded("turn", "deg", -TOP_TURN, TOP_TURN, 15), graded("speed", "m/s", 0, TOP_SPEED, 10))
    settings = {"obstacles": 5, "noise": 0.05}  # noqa: RUF012
    limits: ClassVar = {"obstacles": (0, 1000), "noise": (0, 1)}
    endings = ENDINGS
    expert = AGENTS / "navigation.soar"
    advice = AGENTS / "navigation.advice"
    keys = {"left": {"turn": -30}, "right": {"turn": 30}, "up": {"speed": TOP_SPEED}}  # noqa: RUF012
    start, advance = _start, _advance

    def new_state(self) -> Floats:
        return np.zeros(FREE + 2 * int(self.settings["obstacles"]))

    def draw(self) -> Drawing:
        state = self.state.tolist()
        centres = zip(state[FREE::2], state[FREE + 1 :: 2], strict=True)
        shapes: list[Line | Circle] = [
            *(Circle(centre, OBSTACLE_RADIUS, filled=True) for centre in centres),
            Circle((state[TARGET_X], state[TARGET_Y]), RENDEZVOUS, "#2ca02c"),
            Line(self.trail.copy(), "#1f77b4"),
            arrow(state[X], state[Y], state[FACING_X], state[FACING_Y], 20, "#1f77b4"),
        ]
        return Drawing((-600, -100), (600, 1100), shapes)
