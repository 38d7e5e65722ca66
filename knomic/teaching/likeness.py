"""Whether an agent does what its teacher does."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import Inputs, Values
from knomic.program.statements import Program
from knomic.targets.python import python_agent
from knomic.targets.runtime import present
from knomic.traces.trace import NO_EXAMPLE, Episode, Trace
from knomic.verdict.faults import CLOSE, ranges_of


def issued(commands: Values) -> dict[str, Any]:
    return {name: value for name, value in commands.items() if present(value)}


def error(first: Any, second: Any, extent: float) -> float:
    """From 0 to 1, for two values of an action whose values lie `extent` apart."""
    if first == second:
        return 0.0
    if not extent or first is None or second is None:
        return 1.0
    return float(min(1.0, abs(first - second) / extent))


def alike(first: Values, second: Values, ranges: Mapping[str, float]) -> bool:
    first, second = issued(first), issued(second)
    return first.keys() == second.keys() and all(
        error(value, second[name], ranges.get(name, 0.0)) <= CLOSE for name, value in first.items()
    )


def steps_of(trace: Trace, episode: Episode) -> Iterator[tuple[float, Inputs, Values | None]]:
    """The time, the inputs, and the expert's commands if the step is an example."""
    seen = rows_of(trace, trace.given, episode.start, episode.stop)
    done = rows_of(trace, trace.actions, episode.start, episode.stop)
    examples = trace.operator[episode.start : episode.stop] != NO_EXAMPLE
    for (time, inputs), (_, commands), example in zip(seen, done, examples, strict=True):
        yield time, inputs, commands if example else None


def agreement(program: Program, trace: Trace) -> list[float]:
    """For each episode, the share of its examples on which the program gives the expert's commands."""
    agent, ranges, shares = python_agent(program), ranges_of(trace), []
    for episode in trace.episodes:
        agent.reset()
        pairs = ((agent.step(inputs, time), wanted) for time, inputs, wanted in steps_of(trace, episode))
        shares.append(
            float(np.mean([alike(own, wanted, ranges) for own, wanted in pairs if wanted is not None]))
        )
    return shares
