"""A program with no operators and no memory in a compiled world: thousands of episodes side by side."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from knomic.interfaces.worlds.jit import compiled
from knomic.interfaces.worlds.streams import WORLD, Stream, seed_stream
from knomic.interfaces.worlds.world import GOING, PAYOFF, SUCCESS, Floats, Ints, Start, World, perceive
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.simplifying import RELATIONS
from samuel.cps.loop import pointers

ENDED, CUT, BROKEN = range(3)  # how an episode went
_MOST_LANES = 4096
Laws: TypeAlias = Callable[[Mapping[str, Any]], Mapping[str, Any]]


def _nearest(value: Any) -> Any:
    tenths = np.trunc(value * 10.0)
    return np.trunc((tenths + np.copysign(5.0, tenths)) / 10.0)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": np.multiply,
    "/": lambda first, second: np.where(second == 0, np.nan, np.divide(first, second)),
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "clip": lambda value, low, high: np.minimum(np.maximum(value, low), high),
    "round": _nearest,
    "wrap": lambda angle, low, high: (
        angle - (high - low) * _nearest((angle - low) / (high - low) - 0.499999999999)
    ),
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
}


class _Unfit(Exception):
    pass


def lane_laws(machine: m.Machine) -> Laws | None:
    """From arrays of inputs to arrays of commands. None for a program that cannot be played so."""
    if len(machine.blocks) > 1 or any(each.kept or each.late for each in machine.definitions.values()):
        return None
    try:
        named = {name: _closure(each.term) for name, each in machine.definitions.items()}
        actions = {
            each.name: _closure(
                t.either(each.guard, t.Cases(tuple(t.Case(e.when, e.value) for e in each.sends)))
            )
            for each in machine.blocks[t.EPISODE].actions
        }
    except _Unfit:
        return None

    def laws(inputs: Mapping[str, Any]) -> dict[str, Any]:
        known: dict[object, Any] = dict(inputs.items())
        for name, value in named.items():
            known[(name,)] = value(known)
        return {name: value(known) for name, value in actions.items()}

    return laws


def _closure(term: t.Term) -> Callable[[Mapping[object, Any]], Any]:
    """Its argument has each input under its name, and each definition under its name in a tuple."""
    parts: Sequence[t.Term]
    match term:
        case t.Const(constant) if not isinstance(constant, str):
            return lambda _: np.nan if constant is None else constant
        case t.Input(name) | t.Named(name):
            key = name if isinstance(term, t.Input) else (name,)
            return lambda known: known.get(key, np.nan)
        case t.Call(name, parts) if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
        case t.Compare(left, relation, right):
            function, parts = _differ if relation == "!=" else RELATIONS[relation], (left, right)
        case t.And(parts) | t.Or(parts):
            function = partial(_joined, np.logical_and if isinstance(term, t.And) else np.logical_or)
        case t.Not(part) | t.Present(part):
            function, parts = np.logical_not if isinstance(term, t.Not) else _present, (part,)
        case t.Cases(cases):
            function, parts = _chosen, [each for case in cases for each in case]
        case _:
            raise _Unfit
    own = [*map(_closure, parts)]
    if len(own) == 2:
        first, second = own
        return lambda known: function(first(known), second(known))
    return lambda known: function(*[each(known) for each in own])


def _differ(first: Any, second: Any) -> Any:
    return (first < second) | (first > second)


def _present(value: Any) -> Any:
    return ~np.isnan(value)


def _joined(joint: Any, *conditions: Any) -> Any:
    return reduce(joint, conditions)


def _chosen(*cases: Any) -> Any:
    """Conditions and values, by turns."""
    chosen: Any = np.nan
    for when, value in zip(cases[-2::-2], cases[::-2], strict=True):
        chosen = value if when is True else np.where(when, value, chosen)
    return chosen


@compiled
def _begin(start: Start, states: Floats, streams: Stream, readings: Floats, seeds: Ints) -> None:
    for lane in range(len(states)):
        seed_stream(streams[lane], seeds[lane], WORLD)
        start(states[lane], streams[lane], readings[lane])


@compiled
def _sense(instruments: Floats, choices: Floats, readings: Floats, streams: Stream, sensed: Floats) -> None:
    cells = np.zeros(len(instruments), np.int64)
    for lane in range(len(readings)):
        perceive(instruments, readings[lane], streams[lane], cells)
        for sensor in range(len(cells)):
            sensed[sensor, lane] = choices[sensor, cells[sensor]]


def play_lanes(
    world: World, laws: Laws, knobs: Sequence[str], values: Floats, seeds: Ints, most: float
) -> Floats:
    """A row of `values` and a seed for each episode. The result has a row for each, like a `Result`."""
    results = np.zeros((len(seeds), 4))
    with np.errstate(all="ignore"):
        for first in range(0, len(seeds), _MOST_LANES):
            rows = slice(first, first + _MOST_LANES)
            _play(world, laws, knobs, values[rows], seeds[rows], most, results[rows])
    return results


def _play(
    world: World, laws: Laws, knobs: Sequence[str], values: Floats, seeds: Ints, most: float, results: Floats
) -> None:
    count, names = len(seeds), [each.name for each in world.sensors]
    width = max(len(each.choices) for each in world.sensors)
    choices = np.array([np.resize(each.choices, width) for each in world.sensors], float)
    states, streams = np.tile(world.new_state(), (count, 1)), np.zeros((count, 1), np.uint64)
    readings, lanes, endings = np.zeros((count, len(names))), np.arange(count), np.zeros(count, np.int64)
    numbers, steps = np.ascontiguousarray(values.T), 0
    _begin(pointers(type(world))[0], states, streams, readings, seeds)
    while (going := endings == GOING).any() and steps < most:
        if going.sum() < 0.7 * len(lanes):
            states, streams, readings, lanes, endings = (
                e[going] for e in (states, streams, readings, lanes, endings)
            )
            numbers, going = np.ascontiguousarray(numbers[:, going]), going[going]
        _sense(world.instruments, choices, readings, streams, sensed := np.zeros((len(names), len(lanes))))
        known = dict(zip((*names, *knobs), (*sensed, *numbers), strict=True))
        type(world).advance(states, _commands(world, laws, known, len(lanes)), streams, readings, endings)
        steps, ended = steps + 1, going & (endings != GOING)
        results[lanes[ended], 0], results[lanes[ended], 1] = states[ended, PAYOFF], endings[ended] == SUCCESS
        results[lanes[ended], 2:] = steps, ENDED
    results[lanes[going], 2:] = steps, CUT


def _commands(world: World, laws: Laws, inputs: Mapping[str, Any], count: int) -> Floats:
    """No command counts as zero."""
    commands, columns = np.zeros((count, len(world.actions))), [each.name for each in world.actions]
    for action, sent in laws(inputs).items():
        np.copyto(commands[:, columns.index(action)], sent, where=~np.isnan(sent))
    return commands
