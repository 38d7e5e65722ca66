"""Feeding a trace's recorded inputs to an agent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from knomic.interfaces.domain import Value
from knomic.interfaces.episode import Excursion
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.interfaces.spelling import is_supplied
from knomic.program.lookout import Lookout
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import ObjectLists, Series, Trace

if TYPE_CHECKING:
    from knomic.soar.agent import Agent

_BATCH = 4096  # rows that are Python objects at one time


class Replay(NamedTuple):
    """What an agent did on each of a trace's first rows."""

    operators: list[OperatorPath]
    actions: list[dict[str, Value]]
    missing_inputs: tuple[str, ...]  # tested by the agent and not in the trace, so absent throughout
    unfamiliar: tuple[Excursion, ...] = ()


def replay(agent: Agent | str | Path, trace: Sources, max_rows: int | None = None) -> Replay:
    """Feed the trace's rows in order, resetting the agent for each episode."""
    trace = read_traces(trace)
    stop = len(trace) if max_rows is None else min(max_rows, len(trace))
    with _opened(agent) as agent:
        missing = agent.missing_from(input_names(trace), "the traces")
        check_some_input(agent.name, agent.inputs, trace)
        result = Replay([], [], tuple(missing))
        read = {name: series for name, series in trace.given.items() if agent.reads(name)}
        lookout = Lookout(
            {name: each for name, each in agent.shown.items() if (each.objects or name) in read}
        )
        for episode in (each for each in trace.episodes if each.start < stop):
            agent.reset(0)
            for time, inputs in rows_of(trace, read, episode.start, min(episode.stop, stop)):
                try:
                    result.actions.append(agent.step(inputs, time))
                except KnomicError as error:
                    raise KnomicError(f"{episode.name}, time {time:.15g}: {error}") from error
                result.operators.append(agent.operators)
                lookout.see(episode.name, time, inputs)
    return result._replace(unfamiliar=lookout.excursions)


def input_names(trace: Trace) -> list[str]:
    """With the fields of its objects."""
    return [each.name for each in trace.columns if each.role != "action"]


def check_some_input(name: str, tested: Sequence[str], trace: Trace) -> None:
    """Refuse traces that hold none of the inputs which the agent `name` tests."""
    if tested and not any(is_supplied(each, input_names(trace)) for each in tested):
        raise KnomicError(
            f"{name} tests {tested[0]!r}, and the traces have none of its inputs. "
            + suggestion(tested[0], input_names(trace))
        )


def _opened(agent: Agent | str | Path) -> AbstractContextManager[Agent]:
    from knomic.soar.agent import Agent  # here, so that a program is compared with no kernel

    return nullcontext(agent) if isinstance(agent, Agent) else Agent.load(agent)


def rows_of(
    trace: Trace, read: Mapping[str, Series | ObjectLists], start: int, stop: int
) -> Iterator[tuple[float, dict[str, Any]]]:
    for first in range(start, stop, _BATCH):
        end = min(first + _BATCH, stop)
        columns = [
            decoded_values(each, first, end)
            if isinstance(each, Series)
            else decoded_objects(each, first, end)
            for each in read.values()
        ]
        for time, *values in zip(trace.time[first:end].tolist(), *columns, strict=True):
            yield time, dict(zip(read, values, strict=True))


def decoded_objects(lists: ObjectLists, start: int, stop: int) -> Sequence[list[dict[str, Value | None]]]:
    first, last = lists.offsets[start], lists.offsets[stop]
    columns = [decoded_values(series, first, last) for series in lists.fields.values()]
    rows = zip(range(first, last), *columns, strict=True)
    objects = [dict(zip(lists.fields, values, strict=True)) for _, *values in rows]
    return [objects[a:b] for a, b in pairwise((lists.offsets[start : stop + 1] - first).tolist())]


def decoded_values(series: Series, start: int, stop: int) -> Sequence[Value | None]:
    """Each distinct value is decoded once, and is one object, which an agent then skips at no cost."""
    distinct, index = np.unique(series.data[start:stop], return_inverse=True)
    decoded = np.array([series.decode(number) for number in distinct.tolist()], object)
    values: list[Value | None] = decoded[index].tolist()
    return values
