"""From a trace with no annotation to a stage for each row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.search.promptness import is_prompt
from knomic.learning.stages.emissions import is_noisy
from knomic.learning.stages.foreseeing import foreseen
from knomic.learning.stages.hidden import DEAR
from knomic.learning.stages.naming import in_order, stage_names
from knomic.learning.stages.pieces import Pieces
from knomic.learning.stages.places import placed
from knomic.learning.stages.pricing import Prices, timeline_of
from knomic.learning.stages.regimes import regimes
from knomic.learning.stages.regrouping import first_grouping, is_orderly, regrouped, with_hidden_switches
from knomic.learning.stages.reports import reported_stage
from knomic.learning.terms.catalogue import Catalogue
from knomic.traces.runs import episodes_of, runs_of
from knomic.traces.trace import Trace

_REPEATS = 4  # runs of each stage in an episode, from which the expert may merely be reacting
_FEW = 3  # stages
_CLEARLY = 1.3  # times the cost of the stages, from which one operator is no rival


@dataclass(frozen=True)
class Stages:
    """`labels` has a number for each row. Where they are `clear`, a flat agent need not be tried."""

    labels: Indices
    names: list[str]
    clear: bool = False


class Finder:
    """What the commands alone show is quick to work out, and often settles that there are no stages."""

    def __init__(self, trace: Trace, seen: Callable[[], Trace]) -> None:
        """`seen` gives the trace with any sensors that stand for its objects, which is slower to work out."""
        self._trace, self._seen, self.noisy = trace, seen, is_noisy(trace)
        self._catalogue = Catalogue(trace)
        self.pieces = Pieces(trace, self._catalogue, sloppy=False)

    @property
    def hopeless(self) -> bool:
        return not self.noisy and not self.pieces.calm.any()

    @property
    def reactive(self) -> bool:
        """Whether it looks as if a flat agent might well do."""
        kinds = self.pieces.calm.max() + 1
        repeats = self.runs / kinds / len(self._trace.episodes)
        return not self.noisy and bool(kinds <= _FEW or repeats >= _REPEATS)

    @property
    def runs(self) -> int:
        return len(runs_of(self.pieces.calm, episodes_of(self._trace)))

    @property
    def few(self) -> bool:
        """Whether few stages are left without the actions that go their own way. This takes some search."""
        return not self.noisy and len(np.unique(self._first)) <= _FEW

    def stages(self) -> Stages | None:
        """None, if there is just one."""
        pieces, seen = self.pieces, self._seen()
        if self.noisy:
            labels, clear = self._regimes, True
            if np.ptp(labels) and is_orderly(labels):
                labels = foreseen(seen, Catalogue(seen), labels)
        else:
            prices = self._prices
            (labels, cost), pieces = regrouped(prices, self._first), prices.pieces
            clear = prices.total(np.zeros_like(labels), _CLEARLY * cost) == np.inf
        return self._named(pieces, labels, clear)

    def finest(self) -> tuple[Pieces, Indices]:
        """Stages that are quick to find and may be too many, with the pieces that describe them."""
        if report := reported_stage(self.pieces):
            return self._lenient, report.data.astype(np.intp)
        if self.noisy:
            return self._lenient, self._regimes
        slips = not np.array_equal(self.pieces.calm, self._lenient.calm)
        prices = self._sloppy if slips and not self._prompt else self._exact
        pieces = prices.pieces
        return pieces, with_hidden_switches(prices, pieces.calm if pieces.calm.any() else pieces.labels())

    def unmerged(self, stages: Stages) -> Stages | None:
        """The first grouping, if it has more of them."""
        finer = not self.noisy and len(np.unique(self._first)) > len(stages.names)
        return self._named(self._prices.pieces, self._first, stages.clear) if finer else None

    def _named(self, pieces: Pieces, labels: Indices, clear: bool) -> Stages | None:
        if not np.ptp(labels) or not is_orderly(labels):
            return None
        labels = in_order(labels, episodes_of(self._trace).start)
        return Stages(labels, stage_names(pieces, labels), clear)

    @cached_property
    def _regimes(self) -> Indices:
        labels = regimes(seen := self._seen(), Catalogue(seen))
        return placed(labels, episodes_of(seen)) if is_orderly(labels) else np.zeros_like(labels)

    @cached_property
    def _first(self) -> Indices:
        return first_grouping(self._prices)

    @cached_property
    def _exact(self) -> Prices:
        return Prices(self.pieces, self._seen())

    @cached_property
    def _lenient(self) -> Pieces:
        return Pieces(self._trace, self._catalogue, sloppy=True)

    @cached_property
    def _sloppy(self) -> Prices:
        return Prices(self._lenient, self._seen())

    @cached_property
    def _prompt(self) -> bool:
        """Whether the expert surely acts at once."""
        exact, labels = self._exact, self._lenient.calm
        return is_orderly(labels) and is_prompt(
            timeline_of(exact.trace, labels), exact.catalogue, surely=True
        )

    @cached_property
    def _prices(self) -> Prices:
        """For an exact expert, unless it does not act at once and is more cheaply taken to be sloppy."""
        if self._prompt or not is_orderly(labels := self._lenient.calm):
            return self._exact
        exact, sloppy = self._exact, self._sloppy
        bar = sloppy.total(labels)
        cost = exact.total(self.pieces.calm, bar + DEAR) if is_orderly(self.pieces.calm) else np.inf
        if bar <= cost < np.inf:  # a switch that shows a step before it comes may pass for lateness
            return min((exact, sloppy), key=lambda each: regrouped(each, first_grouping(each))[1])
        return exact if cost < bar else sloppy
