"""One way of giving an action for several operators, wherever that is cheaper than one for each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Case
from knomic.learning.laws.openings import first_value
from knomic.learning.laws.scoring import TIDY, gives, mean_error, misfit, size_of
from knomic.learning.preparing.timeline import Mask
from knomic.learning.terms.algebra import OWN, builds_on, of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.memory import Elapsed, SinceChange, Tick
from knomic.program.terms import Const, Input, LastSent, Starts, Term, inputs_of, parts_of
from knomic.traces.trace import Series

Model: TypeAlias = tuple[Case, ...]
_MOST_LOST, _LOST_IDLY = 0.25, 0.05  # of a leaf's steps, by following a shared model
_NEARLY, _NEARLY_LATE = 0.95, 0.8  # of a leaf's steps, for a prompt expert and for a late one
_RARE = 0.3  # the most of the time for which an interlock holds


class Sharing:
    """`frames` has the steps of each leaf that sends the action on every step."""

    def __init__(
        self, frames: Mapping[OperatorPath, Frame], series: Series, catalogue: Catalogue, late: bool
    ) -> None:
        self._frames, self._series, self._catalogue, self._late = frames, series, catalogue, late
        self._rights: dict[tuple[OperatorPath, Model], Mask] = {}
        self._firsts: dict[OperatorPath, Term | None] = {}

    def cost(self, leaf: OperatorPath, model: Model) -> float:
        return size_of(model, self._catalogue) + self._misfit(leaf, model)

    def is_rough(self, leaf: OperatorPath, model: Model) -> bool:
        return self._series.column.numeric and self._given(leaf, model) < 0.5

    def adoptions(
        self,
        models: Iterable[Model],
        own: Mapping[OperatorPath, Model],
        costs: Mapping[OperatorPath, float],
        varied: Sequence[OperatorPath],
    ) -> dict[OperatorPath, Model]:
        """The leaves that are better off with one of the models, which is paid for once.

        One that is not `varied` takes a model only if that was needed in two others, or is a latch for all.
        Nor does one with a single good law take a test that saves little, and may only tell operators apart.
        One whose own is tidy takes none but a sound one.
        """
        offers = {
            model: {
                leaf: offer
                for leaf in self._open_to(model)
                if (offer := self._offer(leaf, model))[0] < costs[leaf]
                and self._serves(leaf, offer[1], own[leaf])
            }
            for model in dict.fromkeys(models)
        }
        adopted: dict[OperatorPath, Model] = {}
        settled = {leaf for leaf in varied if len(own[leaf]) == 1 and self._is_sound(own[leaf], [leaf])}

        def takers(model: Model) -> dict[OperatorPath, float]:
            savings = {
                leaf: costs[leaf] - cost for leaf, (cost, _) in offers[model].items() if leaf not in adopted
            }
            needing = {
                leaf: each
                for leaf, each in savings.items()
                if leaf in varied and not (len(model) > 1 and leaf in settled and each < 2 * TIDY)
            }
            if not self._is_sound(model, needing):
                return {leaf: each for leaf, each in needing.items() if costs[leaf] > TIDY}
            general = len(model) + bool(inputs_of(model)) > 1 and (
                len(needing) > 1 or (needing and self._is_latch(model) and len(savings) == len(self._frames))
            )
            return savings if general else needing

        while offers:
            best = max(
                offers, key=lambda model: sum(takers(model).values()) - size_of(model, self._catalogue)
            )
            if sum(takers(best).values()) <= size_of(best, self._catalogue) + 1e-6:
                break
            adopted |= {leaf: offers[best][leaf][1] for leaf in takers(best)}
            del offers[best]
        return adopted

    def interlock(
        self, models: Mapping[OperatorPath, Model]
    ) -> tuple[Case, dict[OperatorPath, Model]] | None:
        """A case that breaks into several operators, and that no step goes against. And those without it."""
        rests: dict[Case, dict[OperatorPath, Model]] = {}
        for leaf, model in models.items():
            if len(model) == 2 and len(model[0].when) == 1 and of_inputs_alone(model[0].when):
                tests = model[0].when[0], opposite(model[0].when[0], self._catalogue)
                for test, case, other in zip(tests, model, model[::-1], strict=True):
                    if isinstance(case.value, Const):
                        rests.setdefault(Case((test,), case.value), {})[leaf] = (Case((), other.value),)
        for case, others in sorted(rests.items(), key=lambda each: -len(each[1])):
            frames = [frame[frame.truth(case.when)] for frame in self._frames.values()]
            rare = sum(map(len, frames)) < _RARE * sum(map(len, self._frames.values()))
            agreed = np.concatenate(
                [numbers(self._series, each.rows) == each.values(case.value) for each in frames]
            )
            if len(others) > 1 and rare and agreed.mean() >= (0.7 if self._late else 1):
                return case, others
        return None

    def _open_to(self, model: Model) -> Sequence[OperatorPath]:
        """The leaves in which all that it remembers is there."""
        named = {getattr(part, slot, OWN) for part in parts_of(model) for slot in ("operator", "since")} - {
            OWN
        }
        return [leaf for leaf in self._frames if all(leaf[: len(each)] == each for each in named)] or list(
            self._frames
        )

    def _serves(self, leaf: OperatorPath, model: Model, own: Model) -> bool:
        """However short, a model that errs far more than the leaf's own is of no use."""
        ours, theirs = self._given(leaf, model), self._given(leaf, own)
        if theirs < 0.5 and self._series.column.numeric:
            ours, theirs = (
                mean_error(self._frames[leaf], self._series, each, self._late) for each in (model, own)
            )
            return bool(ours <= (1 + _MOST_LOST) * theirs + 1)
        if self._moves_given(leaf, model) < self._moves_given(leaf, own) - _MOST_LOST:
            return False
        if not self._usual_symbols(leaf, own) <= self._usual_symbols(leaf, model):
            return False
        # One that holds its value would lose just the steps that matter.
        idle = model[-1].value == LastSent(self._series.column.name) and not (self._late and model[1:])
        return bool(ours >= max(theirs - (_LOST_IDLY if idle else _MOST_LOST), 0.5))

    def _moves_given(self, leaf: OperatorPath, model: Model) -> float:
        """The share of the steps on which a leaf's command changes, which are the ones that matter most."""
        frame, sent = self._frames[leaf], self._series.data
        moves = (sent[frame.rows] != sent[frame.rows - 1]) | (frame.rows == frame.entry)
        return float(self._right(leaf, model)[moves].mean())

    def _usual_symbols(self, leaf: OperatorPath, model: Model) -> set[float]:
        """Those that it rightly sends in most demonstrations of a leaf, however briefly."""
        frame = self._frames[leaf]
        right = frame[self._right(leaf, model) & (not self._series.column.numeric)]
        sent = np.unique(self._series.data[right.rows] + 1j * right.first).real
        values, episodes = np.unique(sent, return_counts=True)
        return set(values[2 * episodes > len(np.unique(frame.first))].tolist())

    def _is_sound(self, model: Model, leaves: Iterable[OperatorPath]) -> bool:
        """Whether it is short, goes by no clock or past value, and is all but exact where it is needed."""
        name = self._series.column.name
        timed = any(isinstance(part, Elapsed | SinceChange | Tick) for part in parts_of(model))
        if timed or any(builds_on(e.value, name) for e in model):
            return False
        least = _NEARLY_LATE if self._late else _NEARLY
        return size_of(model, self._catalogue) < 2 * TIDY and all(
            self._given(e, model) > least for e in leaves
        )

    def _given(self, leaf: OperatorPath, model: Model) -> float:
        """The share of a leaf's steps."""
        return float(self._right(leaf, model).mean())

    def _right(self, leaf: OperatorPath, model: Model) -> Mask:
        if (leaf, model) not in self._rights:
            self._rights[leaf, model] = gives(self._frames[leaf], self._series, model, self._late)
        return self._rights[leaf, model]

    def _is_latch(self, model: Model) -> bool:
        return self._holds(model) and len({each.value for each in model[:-1] if inputs_of(each.when)}) > 1

    def _holds(self, model: Model) -> bool:
        return len(model) > 1 and model[-1].value == LastSent(self._series.column.name)

    def _misfit(self, leaf: OperatorPath, model: Model) -> float:
        """What goes by an echo of the action is late by nature, so it is not excused for that."""
        echoes = self._catalogue.echoes(self._series)
        trailing = any(
            echoes & inputs_of(case.when) or (isinstance(case.value, Input) and case.value.name in echoes)
            for case in model
        )
        return misfit(
            self._frames[leaf], self._series, model, self._late, excused=self._late and not trailing
        )

    def _first_value(self, leaf: OperatorPath) -> Term | None:
        if leaf not in self._firsts:
            entries = (frame := self._frames[leaf])[frame.rows == frame.entry]
            self._firsts[leaf] = first_value(entries, self._series, self._catalogue, self._late)
        return self._firsts[leaf]

    def _offer(self, leaf: OperatorPath, model: Model) -> tuple[float, Model]:
        """What it would cost a leaf to follow a model. A value that is held may be set as the leaf starts."""
        options = [(self._misfit(leaf, model), model)]
        if self._holds(model) and options[0][0] and (value := self._first_value(leaf)):
            first = Case((Starts(OWN),), value)
            cost = size_of([first], self._catalogue) + self._misfit(leaf, (first, *model))
            options.append((cost, (first, *model)))
        return min(options, key=lambda option: option[0])
