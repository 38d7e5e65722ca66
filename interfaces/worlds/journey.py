"""What Navigation and the robot share: driving to a target, and the critic that pays for getting near."""

from knomic.interfaces.domain import TimeLimit
from knomic.interfaces.worlds.geometry import bearing, cosine_sine, length, rotated
from knomic.interfaces.worlds.jit import inlined
from knomic.interfaces.worlds.world import FACING_X, FACING_Y, GOING, OWN, PAYOFF, SUCCESS, TIME, Floats, X, Y

TARGET_X, TARGET_Y, FIRST_RANGE, FREE = range(OWN, OWN + 4)  # a world's own state begins at FREE
COLLIDED, LATE = 2, 3
ENDINGS = ("", "reached the target", "collided", TimeLimit("ran out of time"))


@inlined
def set_out(state: Floats, x: float, y: float, target_x: float, target_y: float) -> None:
    state[TIME], state[X], state[Y], state[FACING_X], state[FACING_Y] = 0.0, x, y, 0.0, 1.0
    state[TARGET_X], state[TARGET_Y] = target_x, target_y
    state[FIRST_RANGE] = length(target_x - x, target_y - y)


@inlined
def move(state: Floats, turn: float, distance: float) -> tuple[float, float]:
    """Turn, then drive for one step. Returns the displacement."""
    cosine, sine = cosine_sine(turn)
    state[FACING_X], state[FACING_Y] = rotated(state[FACING_X], state[FACING_Y], cosine, sine)
    x, y = distance * state[FACING_X], distance * state[FACING_Y]
    state[X] += x
    state[Y] += y
    state[TIME] += 1
    return x, y


@inlined
def sense_target(state: Floats, readings: Floats) -> None:
    """The first three readings: the time, and the target's bearing and range."""
    x, y = state[TARGET_X] - state[X], state[TARGET_Y] - state[Y]
    readings[0] = state[TIME]
    readings[1] = bearing(state[FACING_X], state[FACING_Y], x, y) / 30
    readings[2] = length(x, y)


@inlined
def judge(state: Floats, collided: bool, rendezvous: float, steps: int) -> int:
    """Full payoff at the target, and otherwise up to a half for the share of the way that was covered."""
    left = length(state[TARGET_X] - state[X], state[TARGET_Y] - state[Y])
    if left <= rendezvous and not collided:
        state[PAYOFF] = 1.0
        return SUCCESS
    if not collided and state[TIME] < steps:
        return GOING
    state[PAYOFF] = 0.5 * max(0.0, 1 - left / state[FIRST_RANGE])
    return COLLIDED if collided else LATE
