"""The episode loop for compiled worlds: many plans on many seeds, without leaving machine code."""

import math
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.jit import compiled
from knomic.interfaces.worlds.streams import POLICY, WORLD, Stream, new_stream, seed_stream
from knomic.interfaces.worlds.world import GOING, PAYOFF, SUCCESS, Advance, Floats, Ints, Start, World, perceive
from samuel.attributes import ABSENT, Kind
from samuel.cps.arrays import Experience, Grid, Plans, rule_set
from samuel.cps.matching import NO_COMMAND, Matcher, decide, new_matcher, prepare
from samuel.cps.policy import MEMORY, keep_moments, new_memory
from samuel.plan import Plan


class Wiring(NamedTuple):
    """How a plan's grid meets a world's, which it need not equal."""

    instruments: Floats
    sensors: Ints  # the world's index for each of the plan's sensors
    cells: Ints  # [sensor, the world's cell]: the plan's cell
    actions: Ints
    values: Floats  # [action, cell]


class Bench(NamedTuple):
    """One thread's room to work."""

    state: Floats
    readings: Floats
    percepts: Ints
    commands: Floats
    world_stream: Stream
    policy_stream: Stream
    memory: Ints
    matcher: Matcher


def wire(world: World, plan: Plan) -> Wiring:
    sensor_names, action_names = [each.name for each in world.sensors], [each.name for each in world.actions]
    sensors = np.array([sensor_names.index(sensor.name) for sensor in plan.sensors], np.int64)
    cells = np.zeros((len(sensors), ABSENT), np.int64)
    for row, sensor, index in zip(cells, plan.sensors, sensors, strict=True):
        choices = world.sensors[index].choices
        row[: len(choices)] = [sensor.cell(choice) for choice in choices]
    values = np.zeros((len(plan.actions), ABSENT))
    for numbers, action in zip(values, plan.actions, strict=True):
        if action.kind == Kind.STRUCTURED and any(isinstance(value, str) for value in action.values):
            raise KnomicError(f"The action {action.name} takes numbers, but the plan gives it symbols.")
        numbers[: len(action.values)] = action.values
    actions = np.array([action_names.index(action.name) for action in plan.actions], np.int64)
    return Wiring(world.instruments, sensors, cells, actions, values)


def new_bench(world: World, grid: Grid, room: int) -> Bench:
    sensors, commands = len(world.sensors), np.full(len(world.actions), math.nan)
    arrays = world.new_state(), np.zeros(sensors), np.zeros(sensors, np.int64), commands, new_stream(), new_stream()
    # Padding keeps two threads' small arrays out of each other's cache lines.
    padded: list[Any] = [np.pad(array, 16)[16:-16] for array in arrays]
    return Bench._make([*padded, new_memory(grid), new_matcher(grid, room)])


@compiled
def _play(
    start: Start,
    advance: Advance,
    wiring: Wiring,
    bench: Bench,
    grid: Grid,
    plans: Plans,
    first_seed: int,
    experience: Experience,
) -> None:
    for which in range(len(plans.rules)):
        plan = rule_set(plans, which)
        prepare(grid, plan, bench.matcher)
        for episode in range(experience.episodes.shape[1]):
            seed_stream(bench.world_stream, first_seed + episode, WORLD)
            seed_stream(bench.policy_stream, first_seed + episode, POLICY)
            start(bench.state, bench.world_stream, bench.readings)
            fired = experience.fired[which, episode]
            for word in range(len(fired)):
                fired[word] = 0
            steps, ending = 0, GOING
            while ending == GOING:
                perceive(wiring.instruments, bench.readings, bench.world_stream, bench.percepts)
                moment, sensors = bench.memory[steps % MEMORY], len(wiring.sensors)
                for sensor in range(sensors):
                    moment[sensor] = wiring.cells[sensor, bench.percepts[wiring.sensors[sensor]]]
                decide(grid, plan, bench.matcher, moment, fired, bench.policy_stream)
                for action in range(len(wiring.actions)):
                    cell = moment[sensors + 2 * action + 1]
                    value = math.nan if cell == NO_COMMAND else wiring.values[action, cell]
                    bench.commands[wiring.actions[action]] = value
                ending = advance(bench.state, bench.commands, bench.world_stream, bench.readings)
                steps += 1
            keep_moments(bench.memory, steps, bench.policy_stream, experience.moments[which, episode])
            outcome = experience.episodes[which, episode]
            outcome["payoff"], outcome["success"], outcome["steps"] = bench.state[PAYOFF], ending == SUCCESS, steps


class _Pointer(numba.types.WrapperAddressProtocol):  # type: ignore[misc]
    """A world's function, passed by address. So one cached loop serves all worlds, and holds none of them."""

    def __init__(self, function: Any, signature: Any) -> None:
        function.compile(signature)
        result = function.overloads[signature.args]
        self._address = result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name)
        self._numba_type_ = numba.types.FunctionType(signature)

    def __wrapper_address__(self) -> int:
        return int(self._address)

    def signature(self) -> Any:
        return self._numba_type_.signature


@cache
def _pointers(kind: type[World]) -> tuple[Any, Any]:
    floats, stream = numba.float64[::1], numba.uint64[::1]
    return (
        _Pointer(kind.start, numba.void(floats, stream, floats)),
        _Pointer(kind.advance, numba.int64(floats, floats, stream, floats)),
    )


def play_compiled(
    world: World, wiring: Wiring, bench: Bench, grid: Grid, plans: Plans, first_seed: int, experience: Experience
) -> None:
    _play(*_pointers(type(world)), wiring, bench, grid, plans, first_seed, experience)
