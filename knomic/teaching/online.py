"""Learning from steps and episodes as they come."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from knomic.interfaces.domain import Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.learned import Learned, learn
from knomic.learning.classic.method import learn_classic
from knomic.learning.hints import Hints
from knomic.learning.knowledge import Knowledge
from knomic.program.logic import conjuncts
from knomic.program.statements import Start
from knomic.program.terms import Term
from knomic.program.words import words
from knomic.soar.syntax import printable
from knomic.traces.declared import has_failed, without_failures
from knomic.traces.format import annotation, encode_metadata
from knomic.traces.reading import read_traces
from knomic.traces.rows import Row, RowPacker
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

_SHOWN = 4  # conditions on a line


@dataclass(frozen=True)
class Progress:
    """What one more episode did to the most specific conditions, as in the paper's figure 3."""

    episodes: int
    selection_conditions: int
    goal_conditions: int
    generalised: Mapping[tuple[OperatorPath, str], list[str]]  # conditions gone, by operator and role
    failed: tuple[str, ...] = ()  # new episodes whose outcome is a failure

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield from (f"Failed: {name} ended in failure." for name in self.failed)
        gone = sum(map(len, self.generalised.values()))
        yield (
            f"After episode {self.episodes}: {self.selection_conditions} selection conditions and "
            f"{self.goal_conditions} goal conditions hold in all that was seen; {gone} were generalised away."
        )
        for (path, role), conditions in self.generalised.items():
            more = f" and {len(conditions) - _SHOWN} more" * (len(conditions) > _SHOWN)
            yield f"  {join_path(path[-1:])}, {role}: {'; '.join(conditions[:_SHOWN])}{more}"


class Learner:
    """Takes steps or whole episodes, and gives the agent that `learn` would give for them all.

    `options` are those of `learn`.
    """

    def __init__(self, units: Mapping[str, str] | None = None, **options: Any) -> None:
        self._units, self._options = dict(units or {}), options
        self._episodes: list[Trace] = []
        self._packer: RowPacker | None = None
        self._rows: list[Row] = []
        self._conditions: dict[tuple[OperatorPath, str], list[Term]] = {}

    def add(
        self,
        time: float | None = None,
        sensors: Values | None = None,
        actions: Values | None = None,
        operator: str | OperatorPath | None = None,
        params: Values | None = None,
    ) -> None:
        """Take one step, as `Recorder.add` does. An episode's parameters come with its first step."""
        self._packer = self._packer or RowPacker(params or {}, (), self._units)
        path = operator if operator is None or isinstance(operator, str) else annotation(operator)
        time = float(len(self._rows) if time is None else time)
        self._rows.append(self._packer.pack(time, path, None, sensors or {}, actions or {}))

    def end_episode(self, success: bool | None = None) -> Progress:
        """Close the episode that `add` has been filling. `success` is its outcome, if it has one."""
        if not self._rows:
            raise KnomicError("The episode has no steps. Call add first.")
        table, self._packer, self._rows = self._open_episode(), None, []
        outcome = {} if success is None else {"outcome": {"success": bool(success)}}
        trace = read_traces(table.replace_schema_metadata(encode_metadata(outcome)))
        name = f"episode {sum(len(each.episodes) for each in self._episodes) + 1}"
        return self.add_episode(replace(trace, episodes=(replace(trace.episodes[0], name=name),)))

    def add_episode(self, traces: Sources) -> Progress:
        """Take finished episodes, in any form that `learn` takes. Refused ones change nothing."""
        episodes = [*self._episodes, read_traces(traces)]
        trace = Hints.of(self._options.get("hints")).read(episodes)[0]
        specific = learn_classic(trace if all(map(has_failed, trace.episodes)) else without_failures(trace))
        before, self._conditions, self._episodes = self._conditions, _conditions(specific), episodes
        gone = {
            place: [words(each) for each in conditions if each not in self._conditions.get(place, ())]
            for place, conditions in before.items()
        }
        counts = specific.selection_conditions, specific.goal_conditions
        failed = tuple(each.name for each in episodes[-1].episodes if has_failed(each))
        return Progress(
            len(trace.episodes), *counts, {place: said for place, said in gone.items() if said}, failed
        )

    def learned(self) -> Learned:
        """The agent for all that has come so far, with the steps of an unfinished episode."""
        if not self._episodes and not self._rows:
            raise KnomicError("There is nothing to learn from yet.")
        return learn([*self._episodes, *([self._open_episode()] if self._rows else [])], **self._options)

    def save(self, path: str | Path, force: bool = False) -> None:
        self.learned().save(path, force)

    def _open_episode(self) -> pa.Table:
        assert self._packer
        return pa.Table.from_arrays(self._packer.arrays(self._rows), schema=self._packer.schema())


def _conditions(knowledge: Knowledge) -> dict[tuple[OperatorPath, str], list[Term]]:
    choices = (choice for operator in knowledge.operators.values() for choice in operator.choices)
    selections = {each.targets[0]: conjuncts(each.when) for each in choices if isinstance(each, Start)}
    return {
        (path, role): [condition for conjunction in disjunction for condition in conjunction]
        for path, operator in knowledge.operators.items()
        if path
        for role, disjunction in (("selection", [selections[path]]), ("goal", operator.goals))
    }
