"""An agent of a fixed structure, whose numbers are to be found."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from knomic.interfaces.domain import Signal
from knomic.program import statements as s
from knomic.program import terms as t
from samuel.practice.knobs import Knob
from samuel.practice.laws import bare
from samuel.practice.players import Player, Template, Version
from samuel.practice.program_knobs import ProgramKnobs
from samuel.practice.sample import Sample
from samuel.practice.sums import Addend, addends, with_plain_signs
from samuel.practice.trials import Floats

_RIDGE = 0.1  # keeps features that move together from taking huge weights of opposite sign


class Draft(ABC):
    knobs: list[Knob]

    @abstractmethod
    def player(self, values: Sequence[float]) -> Player:
        """With a value for each knob."""

    @property
    def values(self) -> list[float]:
        return [each.value for each in self.knobs]

    @cached_property
    def moves(self) -> Floats:
        """Each column is one bold move of the knobs, and no two have much the same effect."""
        return np.diag([max(each.scale, 2.0 * each.whole) for each in self.knobs])


class ProgramDraft(Draft):
    """The lines whose numbers are in `locked` stay as they are."""

    def __init__(
        self, program: s.Program, sample: Sample, actions: Mapping[str, Signal], locked: Collection[int] = ()
    ) -> None:
        self._sample, self._actions = sample, actions
        self._found = ProgramKnobs(program, [*actions.values()], sample.seen, sample.issued, locked)
        self.knobs = self._found.knobs
        self.template = Template(*self._found.with_inputs())
        self._places = {t.Input(name): place for place, name in enumerate(self.template.knobs)}
        self._blocks = list(self._sums())

    def player(self, values: Sequence[float]) -> Player:
        return Version(self.template, values)

    def program(self, values: Sequence[float]) -> s.Program:
        program = self._found.with_values(values)
        operators = (
            replace(new, statements=tuple(b if a == b else with_plain_signs(b) for a, b in pairs))
            for old, new in zip(self._found.program.operators, program.operators, strict=True)
            for pairs in [zip(old.statements, new.statements, strict=True)]
        )
        return replace(program, operators=tuple(operators))

    @cached_property
    def moves(self) -> Floats:
        moves = super().moves
        for places, block in self._blocks:
            moves[np.ix_(places, places)] = block
        return moves

    def _sums(self) -> Iterator[tuple[list[int], Floats]]:
        """The weights of a sum move so that each feature has the same say, and its mean stays put."""
        uses = Counter(
            each for each in t.parts_of(self.template.program.operators) if isinstance(each, t.Input)
        )
        for operator in self.template.program.operators:
            rows = self._sample.within(operator.path)
            for line in operator.statements:
                for parts, least in self._sums_in(line):
                    knobs = [
                        (e.sign, *found)
                        for e in parts
                        if (found := self._knob_of(e.term)) and uses[found[0]] == 1
                    ]
                    if rows.sum() > 5 and any(feature for *_, feature in knobs):
                        yield from self._whitened(knobs, parts, rows, least)

    def _sums_in(self, line: s.Statement) -> Iterator[tuple[list[Addend], float]]:
        """Each with the least by which a bold move is to change it."""
        if isinstance(line, s.Let):
            yield list(addends(line.term)), 0.0
        elif isinstance(line, s.Command):
            value, signal = bare(line.value), self._actions.get(line.action, Signal(line.action))
            width = 0.0 if signal.low is None or signal.high is None else signal.high - signal.low
            yield list(addends(value)), width / 4 if np.isfinite(width) else 0.0
        for part in t.parts_of(line):
            if isinstance(part, t.Compare):
                yield [*addends(part.left), *addends(part.right, -1)], 0.0

    def _knob_of(self, addend: t.Term) -> tuple[t.Input, t.Term | None] | None:
        weight, *feature = (
            addend.arguments if isinstance(addend, t.Call) and addend.function == "*" else [addend]
        )
        return (
            (weight, next(iter(feature), None))
            if isinstance(weight, t.Input) and weight in self._places
            else None
        )

    def _whitened(
        self, knobs: list[tuple[int, t.Input, t.Term | None]], parts: list[Addend], rows: Any, least: float
    ) -> Iterator[tuple[list[int], Floats]]:
        numbers = [self._numbers(each.term) for each in parts]
        features = [self._numbers(feature or t.Const(1)) for *_, feature in knobs]
        total = np.sum([each.sign * own for each, own in zip(parts, numbers, strict=True)], axis=0)
        rows = rows & np.isfinite(total)
        if rows.sum() <= 5:
            return
        columns = np.column_stack([sign * own[rows] for (sign, *_), own in zip(knobs, features, strict=True)])
        constant = next((k for k, (*_, feature) in enumerate(knobs) if feature is None), None)
        centring = np.eye(len(knobs))
        if constant is not None:
            centring[constant] -= np.where(
                np.arange(len(knobs)) == constant, 0, columns.mean(0) / columns[0, constant]
            )
        columns = columns @ centring
        sizes = np.sqrt((columns**2).mean(axis=0))
        size = max(float(np.sqrt((total[rows] ** 2).mean())), least) / np.sqrt(len(knobs))
        usual = np.array([self.knobs[self._places[knob]].scale for _, knob, _ in knobs])
        sizes = np.where(sizes > 1e-9, sizes, size / usual)  # a feature that has not varied yet
        if not sizes.all():
            return
        spreads, axes = np.linalg.eigh((columns / sizes).T @ (columns / sizes) / len(columns))
        block = centring @ (axes / np.sqrt(spreads + _RIDGE) @ axes.T / sizes[:, None])
        block *= size
        places = [self._places[knob] for _, knob, _ in knobs]
        if np.isfinite(block).all() and np.abs(block).sum(axis=1).all():
            for place, scale in zip(places, (size / sizes).tolist(), strict=True):
                self.knobs[place].scale = scale
            yield places, block

    def _numbers(self, term: t.Term) -> Floats:
        """NaN for a term that has no value of its own, as one about each object has not."""

        def number(part: object) -> t.Term | None:
            place = self._places.get(part) if isinstance(part, t.Input) else None
            return None if place is None else t.Const(self.knobs[place].value)

        match term := t.rewritten(term, number):
            case t.Const(int() | float() as value):
                return np.full(len(self._sample.moments), float(value))
            case t.Call("*", (t.Const(int() | float() as value), feature)):
                return value * self._sample.numbers_or_nan(feature)
        return self._sample.numbers_or_nan(term)
