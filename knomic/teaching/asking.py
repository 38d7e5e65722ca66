"""Asking an expert with no memory about made-up inputs, near those of its lessons.

A lesson is a thin line through the space of inputs, and says little of what to do just beside it. That is
where an approximate agent goes.
"""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from math import inf
from warnings import catch_warnings

import numpy as np
import pyarrow as pa

from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import Domain, Inputs, Values, copied
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.learning.hints import Hints
from knomic.learning.laws.targets import FEW_VALUES
from knomic.learning.preparing.timeline import Floats
from knomic.teaching.likeness import issued, steps_of
from knomic.traces.reading import read_traces
from knomic.traces.rows import RowPacker
from knomic.traces.tables import LazyTable
from knomic.traces.trace import Trace

_NEAREST, _FURTHEST = 0.015, 0.3  # of a sensor's spread: how far a question is from its step


class Interview:
    """It ends for good, and its answers are dropped, as soon as the expert shows any memory or chance.

    A memory shows when the steps of a lesson are put again in another order, before or after the questions.
    """

    def __init__(self, domain: Domain, expert: Policy, questions: int, hints: Hints) -> None:
        self._domain, self._expert, self._questions, self._hints = domain, expert, questions, hints
        self._random = np.random.default_rng(0)
        self._lessons: dict[str, Trace] = {}
        self._answers: dict[str, Trace] = {}
        self._ended = False
        self.spoiled = False  # the questions have changed the expert, even for a new episode

    def about(self, lessons: Sequence[LazyTable]) -> dict[str, Trace]:
        """The made-up steps for each of these lessons, by the name of its episode."""
        if self._ended:
            return {}
        new = {each.name: read_traces(each) for each in lessons if each.name not in self._lessons}
        self._lessons |= new
        if not self._forgotten(new, shuffled=True):
            amounts = _amounts(read_traces(list(self._lessons.values())))
            for lesson in new.values():
                if table := self._asked(lesson, amounts):
                    self._answers[lesson.episodes[0].name] = self._hints.read(table)[0]
            if not (changed := self._forgotten(new, shuffled=True)):
                return dict(self._answers)
            self.spoiled = changed <= self._forgotten(new, shuffled=False)
        self._ended = True
        return {}

    def _forgotten(self, lessons: Mapping[str, Trace], shuffled: bool) -> set[tuple[str, int]]:
        """The steps on which it now gives other commands. It gets them all, so that a counter stays in step.

        Unless they are `shuffled`, each lesson is a new episode for it.
        """
        found = set()
        for name, lesson in lessons.items():
            steps = list(steps_of(lesson, lesson.episodes[0]))
            if not shuffled:
                self._expert.reset()
            for row in self._random.permutation(len(steps)).tolist() if shuffled else range(len(steps)):
                time, inputs, given = steps[row]
                if self._answer(inputs, time) != issued(given or {}):
                    found.add((name, row))
        return found

    def _answer(self, inputs: Inputs, time: float) -> Values:
        """It is empty if the expert fails, as it may on inputs that cannot occur."""
        supposing = getattr(self._domain, "supposing", nullcontext)
        with suppress(Exception, SystemExit), catch_warnings(action="ignore"), supposing(inputs):
            return issued(self._expert.step(copied(inputs), time))
        return {}

    def _asked(self, lesson: Trace, amounts: Mapping[str, Floats]) -> pa.Table | None:
        made_up, rows = self._near(lesson, amounts), []
        fixed = {each.name for each in lesson.columns if each.role == "param"}
        _, params = next(
            rows_of(lesson, {name: e for name, e in lesson.given.items() if name in fixed}, 0, 1)
        )
        packer = RowPacker(params, (), {each.name: each.unit for each in lesson.columns if each.unit})
        for time, inputs in rows_of(made_up, made_up.given, 0, len(made_up)):
            answer = self._answer(inputs, time)
            if answer.keys() == lesson.actions.keys() and {inf, -inf}.isdisjoint(answer.values()):
                sensors = {name: value for name, value in inputs.items() if name not in fixed}
                with suppress(KnomicError):
                    rows.append(packer.pack(time, None, None, sensors, answer))
        return pa.Table.from_arrays(packer.arrays(rows), schema=packer.schema()) if rows else None

    def _near(self, lesson: Trace, amounts: Mapping[str, Floats]) -> Trace:
        """Some of its steps, with their amounts moved. None goes beyond what the lessons have shown."""
        rows = np.sort(self._random.integers(len(lesson), size=self._questions))
        reach = np.exp(self._random.uniform(np.log(_NEAREST), np.log(_FURTHEST), len(rows)))
        inputs = {name: each.take(rows) for name, each in lesson.inputs.items()}
        for name in sorted(amounts.keys() & inputs.keys()):
            series, seen = inputs[name], amounts[name]
            moved = self._random.normal(series.data, reach * seen.std())
            moved = moved.round() if series.column.kind == "int" else moved
            within = (seen.min() < moved) & (moved < seen.max())
            inputs[name] = replace(series, data=np.where(within, moved, series.data))
        objects = {name: each.take(rows) for name, each in lesson.objects.items()}
        return replace(lesson, inputs=inputs, objects=objects, time=lesson.time[rows])


def _amounts(lessons: Trace) -> dict[str, Floats]:
    """The values of each sensor that is a number, and no code."""
    numbers = (e for e in lessons.inputs.values() if e.column.role == "sensor" and not e.labels)
    present = {each.column.name: each.data[np.isfinite(each.data)] for each in numbers}
    return {name: values for name, values in present.items() if len(np.unique(values)) > FEW_VALUES}
