"""Some steps of play, on which any term of a program has its values."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Signal, Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.scope import Scope
from knomic.program.tokens import ProgramError
from knomic.targets.evaluating import Evaluator, TakenSwitch
from knomic.targets.following import ProgramMoment
from samuel.practice.knobs import Spread
from samuel.practice.trials import Episode, Floats

_ROWS = 600
_LAST_STEPS = 0.1  # the share of a poor episode, at its end, that gets most of the blame
_MOST_SYMBOLS = 8  # of one input, as features


def spreads(rows: Iterable[Mapping[str, Any]]) -> dict[str, Spread]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            if isinstance(value, int | float | np.number) and math.isfinite(value):
                columns[name].append(float(value))
    arrays = {name: np.array(values) for name, values in columns.items()}
    return {name: Spread(float(each.std()), not (each % 1).any()) for name, each in arrays.items()}


class Sample:
    """`program` is led through the episodes' inputs. `blame` says how much each row may have cost."""

    def __init__(
        self, program: s.Program, episodes: Sequence[Episode], signals: Mapping[str, Signal]
    ) -> None:
        self.program, self.episodes, self._signals = program, episodes, signals
        self.evaluator = Evaluator(program)
        stride = math.ceil(sum(len(each.moments) for each in episodes) / _ROWS)
        best, stack = max(each.payoff for each in episodes), t.EPISODE
        self.moments: list[ProgramMoment] = []
        self.switches: list[tuple[Episode, TakenSwitch]] = []
        self._middle = (best + min(each.payoff for each in episodes)) / 2
        blame, origins = list[int](), list[int]()
        for origin, episode in enumerate(episodes):
            self.evaluator.reset()
            for left, moment in zip(reversed(range(len(episode.moments))), episode.moments, strict=True):
                self.evaluator.step(moment.inputs, moment.time)
                self.switches += ((episode, e) for e in self.evaluator.switches(self.evaluator.moments))
                before, stack = stack, self.evaluator.stack
                if (left + len(blame)) % stride == 0 or stack != before or not left:
                    self.moments.append(self.evaluator.moments[-1])
                    late = left <= max(3, _LAST_STEPS * len(episode.moments))
                    blame.append((1 + 9 * late) * (3 if episode.payoff < best else 1))
                    origins.append(origin)
        self.blame, self._origins = np.array(blame, float), np.array(origins)
        self._readings: dict[str, set[Value | None]] = {}
        self._values: dict[t.Term, Floats] = {}

    @cached_property
    def inputs(self) -> dict[str, Column]:
        """Those that read single values, all of their declared type."""
        found = {}
        for name, column in (e for e in Scope.of(self.program).inputs.items() if e[1].kind != "objects"):
            with suppress(ValueError, ProgramError):
                self._readings[name] = {*map(self.evaluator.reader(t.Input(name)), self.moments)}
                found[name] = column
        return found

    @cached_property
    def seen(self) -> dict[str, Spread]:
        return spreads(each.state.inputs for each in self.moments)

    @cached_property
    def issued(self) -> dict[str, Spread]:
        return spreads(each.actions for episode in self.episodes for each in episode.moments)

    def within(self, path: OperatorPath) -> NDArray[np.bool_]:
        return np.array([s.within(each.stack, path) for each in self.moments])

    def first_rows(self, path: OperatorPath) -> NDArray[np.intp]:
        """In each episode, the first at which the operator runs."""
        rows = np.flatnonzero(self.within(path))
        return rows[np.unique(self._origins[rows], return_index=True)[1]]

    def is_poor(self, episode: Episode) -> bool:
        return episode.payoff < self._middle

    def value(self, term: t.Term, row: int) -> Value | None:
        return self.evaluator.value(term, self.moments[row])

    def numbers(self, term: t.Term) -> Floats:
        """Of a number or a condition, with NaN where it is absent."""
        if term not in self._values:
            self._values[term] = np.array([*map(self.evaluator.reader(term), self.moments)], float)
        return self._values[term]

    def numbers_or_nan(self, term: t.Term) -> Floats:
        """All NaN for a term that is no number, or that has no value apart from its line."""
        try:
            return self.numbers(term)
        except (ProgramError, ValueError, AttributeError, NameError):
            return np.full(len(self.moments), np.nan)

    @cached_property
    def features(self) -> list[t.Term]:
        """What a weighted sum can be made of: terms that vary, and are never absent."""
        found: list[t.Term] = []
        for name, column in self.inputs.items():
            reading, signal = t.Input(name), self._signals.get(name, Signal(name))
            values = self._readings[name]
            own: list[t.Term] = [reading]
            if not column.numeric:
                symbols = sorted(values - {None}, key=str)[: _MOST_SYMBOLS + 1][None not in values :]
                own = [t.either(t.Compare(reading, "=", t.Const(e)), t.Const(1), t.Const(0)) for e in symbols]
            elif signal.cyclic and signal.low is not None and signal.high is not None:
                angle = t.call(
                    "/", t.call("*", t.Const(math.tau), reading), t.Const(signal.high - signal.low)
                )
                own = [t.call("sin", angle), t.call("cos", angle)]
            if column.numeric and None in values:
                own = [t.either(t.Present(reading), each, t.Const(0)) for each in (*own, t.Const(1))]
            found += own if len(values) > 1 else ()
        return [each for each in found if 1e-9 < np.std(self.numbers(each)) < 1e100]
