"""Where two agents do different things on the same recorded inputs."""

import math
from bisect import bisect
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from knomic.checking.replaying import replay, rows_of
from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.rules.meaning.witnesses import Parting
from knomic.soar.agent import Agent
from knomic.soar.header import with_header
from knomic.soar.loading import sp_command
from knomic.soar.parsing.model import Call
from knomic.soar.parsing.reading import RuleFile
from knomic.traces.reading import read_traces
from knomic.traces.runs import episodes_of, runs_of
from knomic.traces.sources import Sources

TOLERANCE = 1e-6
"""Two floats are one command if they differ by less than this share."""

_UNSAFE_FUNCTIONS = ("cmd", "exec", "accept")  # they run commands, call the host or wait for the keyboard


@dataclass(frozen=True)
class Departure:
    """Successive steps on which the agents differ in one way. The values are those of the first step."""

    episode: str
    start: float  # times
    end: float
    steps: int
    first_operators: OperatorPath
    second_operators: OperatorPath
    first_actions: dict[str, Value]  # only the commands that differ
    second_actions: dict[str, Value]
    row: int  # of the first step in its episode, from 0


@dataclass(frozen=True)
class Behaviour:
    steps: int
    operator_agreement: float  # the share of steps with the same operator stack
    action_agreement: float  # of the commands that either agent issued; 1 if neither issued any
    departures: list[Departure]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def load_productions(file: RuleFile) -> Agent:
    """An agent with the file's rules and none of its commands."""
    for rule in file.rules:
        for value in rule.values():
            if isinstance(value, Call) and value.function in _UNSAFE_FUNCTIONS:
                where = f"{rule.source.path}, line {rule.source.line}"
                raise KnomicError(
                    f"{where}: rule {rule.name!r} calls {value.function}, which is not run here. "
                    "Leave out the traces."
                )
    text = "\n".join(map(sp_command, file.rules))
    if header := file.header:
        text = with_header(
            text, header.columns, (), step_input=header.step_input, time_input=header.time_input
        )
    return Agent(text, str(file.path), file.path.parent, "sml")


def replay_both(
    first: RuleFile, second: RuleFile, traces: Sources
) -> tuple[Behaviour, list[Parting], list[Column]]:
    """Also gives the steps on which the agents part, and the traces' columns."""
    trace = read_traces(traces)
    with load_productions(first) as one, load_productions(second) as other:
        ours, theirs = replay(one, trace), replay(other, trace)
    stacks = list(zip(ours.operators, theirs.operators, strict=True))
    commands = list(zip(ours.actions, theirs.actions, strict=True))
    differing = [differing_actions(*pair) for pair in commands]
    codes: dict[object, int] = {}
    kinds = np.array([codes.setdefault(each, len(codes)) for each in zip(stacks, differing, strict=True)])
    runs = [
        (trace.episodes[bisect(trace.episodes, row, key=lambda each: each.stop)], row, stop)
        for row, stop in runs_of(kinds, episodes_of(trace))
        if differing[row] or stacks[row][0] != stacks[row][1]
    ]
    departures, partings = [], list[Parting]()
    for episode, row, stop in sorted(runs, key=lambda each: each[0].name):
        paths, names, steps = stacks[row], differing[row], stop - row
        start, end = float(trace.time[row]), float(trace.time[stop - 1])
        a, b = ({name: side[name] for name in names if name in side} for side in commands[row])
        departures.append(Departure(episode.name, start, end, steps, *paths, a, b, row - episode.start))
        before = stacks[row - 1] if row > episode.start else ((), ())
        if paths[0] != paths[1] and before[0] != before[1]:
            partings[-1] = partings[-1]._replace(steps=partings[-1].steps + steps)
        else:
            [(_, inputs)] = rows_of(trace, trace.given, row, row + 1)
            partings.append(Parting(episode.name, start, inputs, before[0], paths, names, steps))
    issued = sum(len(a | b) for a, b in commands)
    behaviour = Behaviour(
        len(trace),
        sum(a == b for a, b in stacks) / len(trace),
        1 - sum(map(len, differing)) / max(issued, 1),
        departures,
    )
    return behaviour, partings, list(trace.columns)


def differing_actions(first: dict[str, Value], second: dict[str, Value]) -> tuple[str, ...]:
    return tuple(sorted(name for name in first | second if not _same(first.get(name), second.get(name))))


def _same(first: Value | None, second: Value | None) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=TOLERANCE)
    if isinstance(first, bool) or isinstance(second, bool):  # without a header, `true` is read as a boolean
        return str(first).lower() == str(second).lower()
    return first == second
