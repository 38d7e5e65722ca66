"""CMA-ES with its own defaults, as a peer for practice: on a small network, or on a program's constants."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import cma
import numba
import numpy as np

from knomic.interfaces.domain import Domain, Signal, Value
from knomic.interfaces.episode import play
from knomic.interfaces.worlds.streams import WORLD, seed_stream
from knomic.interfaces.worlds.world import GOING, PAYOFF, SUCCESS, World, perceive
from samuel.practice.drafts import ProgramDraft
from samuel.practice.players import policy_of, portable

TRAINING = 2**28
Play = Callable[[np.ndarray, int, int], np.ndarray]
"""From weights, a first seed and a count, to each episode's reward, success and steps."""


def features(signal: Signal, value: float) -> list[float]:
    """A reading within about [-1, 1]. An angle gives its sine and cosine."""
    if signal.low is None or signal.high is None:
        return [float(value)]
    share = (value - signal.low) / (signal.high - signal.low)
    return [np.sin(2 * np.pi * share), np.cos(2 * np.pi * share)] if signal.cyclic else [2 * share - 1]


@numba.njit(fastmath=True)
def forward(weights, x, hidden, outputs):
    at = 0
    for size in (hidden, outputs):
        if size:
            y = weights[at : at + size].copy()
            for i in range(len(x)):
                for j in range(size):
                    y[j] += weights[at + (i + 1) * size + j] * x[i]
            at += (len(x) + 1) * size
            x = np.maximum(y, 0.0)
    return y


@numba.njit
def play_world(start, advance, state, instruments, table, known, values, weights, hidden, first, count):
    """Episodes of a compiled world with one action, with the noise of `Domain.step`."""
    states, streams = state.copy().reshape(1, -1), np.zeros((1, 1), np.uint64)
    readings, cells = np.zeros((1, len(instruments))), np.zeros(len(instruments), np.int64)
    x, command, ending, results = (
        np.zeros(len(known)),
        np.zeros((1, 1)),
        np.zeros(1, np.int64),
        np.zeros((count, 3)),
    )
    for episode in range(count):
        seed_stream(streams[0], first + episode, WORLD)
        start(states[0], streams[0], readings[0])
        ending[0] = GOING
        while ending[0] == GOING:
            perceive(instruments, readings[0], streams[0], cells)
            for i in range(len(x)):
                x[i] = table[i, cells[known[i]]]
            command[0, 0] = values[forward(weights, x, hidden, len(values)).argmax()]
            advance(states, command, streams, readings, ending)
            results[episode, 2] += 1
        results[episode, 0], results[episode, 1] = states[0, PAYOFF], ending[0] == SUCCESS
    return results


def command(action: Signal, outputs: np.ndarray) -> Value:
    """The choice with the highest output, or a quantity whose range an output spans from -1 to 1."""
    if action.choices:
        return action.choices[outputs.argmax()]
    return action.low + (action.high - action.low) * min(max((outputs.item() + 1) / 2, 0.0), 1.0)


def network(domain: Domain, hidden: int) -> tuple[int, Play]:
    """The number of weights, and how to play them. Sensors are numeric. Each action has its own outputs."""
    actions, sensors, first = domain.actions, domain.sensors, domain.reset(0)
    known = np.array([i for i, s in enumerate(sensors) for _ in features(s, first[s.name])])
    edges = [0, *accumulate(len(each.choices) or 1 for each in actions)]
    outputs, parts = edges[-1], [slice(*each) for each in pairwise(edges)]
    size = (len(known) + 1) * hidden + ((hidden or len(known)) + 1) * outputs
    if isinstance(domain, World) and len(actions) == 1:
        columns = [c for s in sensors for c in np.transpose([features(s, value) for value in s.choices])]
        world = type(domain).start, type(domain).advance, domain.new_state(), domain.instruments
        wiring = np.array([np.resize(c, 64) for c in columns]), known, np.array(actions[0].choices, float)
        return size, lambda weights, seed, count: play_world(*world, *wiring, weights, hidden, seed, count)

    def episode(weights, seed):
        inputs, reward, steps = domain.reset(seed), 0.0, 0
        while True:
            x = np.array([f for s in sensors for f in features(s, inputs[s.name])])
            y = forward(weights, x, hidden, outputs)
            step = domain.step({e.name: command(e, y[part]) for e, part in zip(actions, parts, strict=True)})
            inputs, reward, steps = step.inputs, reward + step.reward, steps + 1
            if step.done:
                return reward, np.nan if step.success is None else step.success, steps

    return size, lambda weights, seed, count: np.array([episode(weights, seed + i) for i in range(count)])


def constants(domain: Domain, draft: ProgramDraft) -> tuple[int, Play]:
    """The same for the numbers that `refine` starts from. A weight of 1 moves one by its own size."""

    def episodes(weights, seed, count):
        values = [
            e.nearest(e.value + w * (abs(e.value) or e.scale))
            for e, w in zip(draft.knobs, weights, strict=True)
        ]
        with policy_of(portable(draft.player(values))) as policy:
            outcomes = [play(domain, policy, seed + each) for each in range(count)]
        return np.array([(e.reward, np.nan if e.success is None else e.success, e.steps) for e in outcomes])

    return len(draft.knobs), episodes


def search(size: int, play: Play, steps: int, episodes: int, population: int, seed: int) -> np.ndarray:
    """All candidates of a generation meet the same fresh seeds."""
    options = {"seed": seed + 1, "verbose": -9, "CMA_diagonal": size > 150} | (
        {"popsize": population} if population else {}
    )
    strategy, spent, first = (
        cma.CMAEvolutionStrategy(np.zeros(size), 0.5, options),
        0,
        TRAINING + seed * 2**22,
    )
    while spent < steps:
        candidates = strategy.ask()
        results = np.array([play(each, first, episodes) for each in candidates])
        strategy.tell(candidates, list(-results[..., 0].mean(axis=1)))
        spent, first = spent + int(results[..., 2].sum()), first + episodes
    return np.array(strategy.result.xfavorite)
