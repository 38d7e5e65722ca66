"""Feeding a trace to a program, with no kernel."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from knomic.checking.replaying import Replay, check_some_input, rows_of
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.targets.evaluating import Evaluator
from knomic.traces.runs import OperatorRuns
from knomic.traces.trace import Trace


class Player(NamedTuple):
    name: str  # for messages
    evaluator: Evaluator

    def steps(self, trace: Trace, stop: int) -> Iterator[dict[str, Value]]:
        """The commands of each row before `stop`. The evaluator stands at that row meanwhile."""
        for row, time, inputs in self._rows(trace, stop):
            try:
                yield self.evaluator.step(inputs, time)
            except ValueError as error:
                raise self._refusal(trace, row, error) from None

    def replay(self, trace: Trace, stop: int) -> Replay:
        done = Replay([], [], tuple(name for name in self.evaluator.INPUTS if name not in trace.given))
        for commands in self.steps(trace, stop):
            done.actions.append(commands)
            done.operators.append(self.evaluator.operators)
        return done

    def follow(self, trace: Trace, expert: OperatorRuns) -> Iterator[tuple[int, Mapping[str, Value | None]]]:
        """Each row, with the expert's commands, and the expert's operators where it has named any."""
        named = [
            any(map(expert.leaves.__getitem__, set(expert.leaf[a:b].tolist()))) for a, b in expert.episodes
        ]
        sent = rows_of(trace, trace.actions, 0, len(trace))
        for (row, time, inputs), (_, commands) in zip(self._rows(trace, len(trace)), sent, strict=True):
            operators = expert.leaves[expert.leaf[row]] if named[expert.episode[row]] else None
            try:
                self.evaluator.follow(inputs, time, operators, commands)
            except ValueError as error:
                raise self._refusal(trace, row, error) from None
            yield row, commands

    def _rows(self, trace: Trace, stop: int) -> Iterator[tuple[int, float, Mapping[str, Value | None]]]:
        evaluator = self.evaluator
        try:
            evaluator.step(dict.fromkeys(trace.given))  # which looks for misspelt names
        except ValueError as error:
            raise KnomicError(f"{self.name} does not fit the traces. {error}") from None
        check_some_input(self.name, evaluator.INPUTS, trace)
        read = {
            name: each
            for name, each in trace.given.items()
            if name in {*evaluator.INPUTS, evaluator.TIME_INPUT}
        }
        for episode in (each for each in trace.episodes if each.start < stop):
            evaluator.reset()
            rows = rows_of(trace, read, episode.start, min(episode.stop, stop))
            yield from ((row, *each) for row, each in enumerate(rows, episode.start))

    def _refusal(self, trace: Trace, row: int, error: ValueError) -> KnomicError:
        episode = next(each for each in trace.episodes if row < each.stop)
        return KnomicError(f"{episode.name}, time {trace.time[row]:.15g}: {error}")
