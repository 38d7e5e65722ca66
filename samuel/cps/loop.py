"""The episode loop for compiled worlds: many plans on many seeds, without leaving machine code."""

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.borrowing import borrowed
from knomic.interfaces.worlds.jit import by_address, compiled, inlined
from knomic.interfaces.worlds.streams import POLICY, WORLD, Stream, new_stream, seed_stream
from knomic.interfaces.worlds.world import (
    GOING,
    PAYOFF,
    SUCCESS,
    Advance,
    Floats,
    Ints,
    Start,
    World,
    perceive,
)
from samuel.attributes import ABSENT, Kind
from samuel.cps.arrays import Experience, Grid, Plans, RuleSet, rule_set
from samuel.cps.bits import has
from samuel.cps.matching import NO_COMMAND, Matcher, decide, new_matcher, prepare
from samuel.cps.policy import MEMORY, keep_moments, new_memory
from samuel.plan import Plan

LANES = 8  # episodes played side by side, so that a core can overlap their arithmetic
_EPISODE, _STEPS = range(2)  # a lane's progress


class Wiring(NamedTuple):
    """How a plan's grid meets a world's, which it need not equal."""

    instruments: Floats
    sensors: Ints  # the world's index for each of the plan's sensors
    cells: Ints  # [sensor, the world's cell]: the plan's cell
    actions: Ints
    values: Floats  # [action, cell]


class Bench(NamedTuple):
    """One thread's room to work. All but the matcher have a row for each lane."""

    states: Floats
    readings: Floats
    percepts: Ints
    commands: Floats
    world_streams: Stream
    policy_streams: Stream
    endings: Ints
    progress: Ints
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
    rows: list[Any] = [
        world.new_state(),
        np.zeros(len(world.sensors)),
        np.zeros(len(world.sensors), np.int64),
        np.zeros(len(world.actions)),
        new_stream(),
        new_stream(),
        np.int64(SUCCESS),  # any ending but GOING rests a lane
        np.zeros(2, np.int64),
        new_memory(grid),
    ]
    # Spare rows at each end keep two threads out of each other's cache lines.
    return Bench._make([*(np.stack([row] * (LANES + 16))[8:-8] for row in rows), new_matcher(grid, room)])


@inlined
def _choose(wiring: Wiring, bench: Bench, lane: int, grid: Grid, plan: RuleSet, fired: Ints) -> None:
    """From a lane's percepts to its commands."""
    moment, sensors = bench.memory[lane, bench.progress[lane, _STEPS] % MEMORY], len(wiring.sensors)
    for sensor in range(sensors):
        moment[sensor] = wiring.cells[sensor, bench.percepts[lane, wiring.sensors[sensor]]]
    decide(grid, plan, bench.matcher, moment, fired, bench.policy_streams[lane])
    for action in range(len(wiring.actions)):
        cell = moment[sensors + 2 * action + 1]
        bench.commands[lane, wiring.actions[action]] = (
            0.0 if cell == NO_COMMAND else wiring.values[action, cell]
        )


@inlined
def _write_down(bench: Bench, lane: int, experience: Experience, which: int) -> None:
    episode, steps, ending = bench.progress[lane, _EPISODE], bench.progress[lane, _STEPS], bench.endings[lane]
    keep_moments(bench.memory[lane], steps, bench.policy_streams[lane], experience.moments[which, episode])
    outcome = experience.episodes[which, episode]
    outcome["payoff"], outcome["success"], outcome["steps"] = (
        bench.states[lane, PAYOFF],
        ending == SUCCESS,
        steps,
    )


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
    wiring, bench, grid = borrowed(wiring), borrowed(bench), borrowed(grid)
    plans, experience = borrowed(plans), borrowed(experience)
    states, readings, streams, progress = bench.states, bench.readings, bench.world_streams, bench.progress
    for which in range(len(plans.rules)):
        plan = rule_set(plans, which)
        prepare(grid, plan, bench.matcher)
        begun = busy = 0  # `busy` is the set of lanes with an episode under way
        while busy or begun < experience.episodes.shape[1]:
            for lane in range(LANES):
                if not has(busy, lane) and begun < experience.episodes.shape[1]:
                    seed_stream(streams[lane], first_seed + begun, WORLD)
                    seed_stream(bench.policy_streams[lane], first_seed + begun, POLICY)
                    start(states[lane], streams[lane], readings[lane])
                    for word in range(experience.fired.shape[2]):
                        experience.fired[which, begun, word] = 0
                    progress[lane, _EPISODE], progress[lane, _STEPS], bench.endings[lane] = begun, 0, GOING
                    begun, busy = begun + 1, busy | 1 << lane
            for lane in range(LANES):
                if has(busy, lane):
                    perceive(wiring.instruments, readings[lane], streams[lane], bench.percepts[lane])
            for lane in range(LANES):
                if has(busy, lane):
                    _choose(
                        wiring, bench, lane, grid, plan, experience.fired[which, progress[lane, _EPISODE]]
                    )
                    progress[lane, _STEPS] += 1
            advance(states, bench.commands, streams, readings, bench.endings)
            for lane in range(LANES):
                if has(busy, lane) and bench.endings[lane] != GOING:
                    _write_down(bench, lane, experience, which)
                    busy ^= 1 << lane


@cache
def pointers(kind: type[World]) -> tuple[Any, Any]:
    """A world's functions. One cached loop serves all worlds, and holds none of them."""
    floats, rows = numba.float64[::1], numba.float64[:, ::1]
    return (
        by_address(kind.start, numba.void(floats, numba.uint64[::1], floats)),
        by_address(kind.advance, numba.void(rows, rows, numba.uint64[:, ::1], rows, numba.int64[::1])),
    )


def play_compiled(
    world: World,
    wiring: Wiring,
    bench: Bench,
    grid: Grid,
    plans: Plans,
    first_seed: int,
    experience: Experience,
) -> None:
    _play(*pointers(type(world)), wiring, bench, grid, plans, first_seed, experience)
