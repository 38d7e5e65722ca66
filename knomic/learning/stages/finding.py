"""From a trace with no annotation to a stage for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.search.promptness import is_prompt
from knomic.learning.stages.emissions import is_noisy
from knomic.learning.stages.foreseeing import foreseen
from knomic.learning.stages.naming import in_order, stage_names
from knomic.learning.stages.pieces import Pieces
from knomic.learning.stages.pricing import Prices, timeline_of
from knomic.learning.stages.regimes import regimes
from knomic.learning.stages.regrouping import is_orderly, regrouped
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

    def __init__(self, trace: Trace) -> None:
        self._trace, self.noisy = trace, is_noisy(trace)
        self.pieces = Pieces(trace, sloppy=False)

    @cached_property
    def _calm(self) -> Indices:
        """The pieces, going by the actions that do not chatter."""
        return self.pieces.labels(self.pieces.chattering)

    @property
    def hopeless(self) -> bool:
        return not self.noisy and not self._calm.any()

    @property
    def reactive(self) -> bool:
        """Whether it looks as if a flat agent might well do."""
        kinds, episodes = self._calm.max() + 1, episodes_of(self._trace)
        repeats = len(runs_of(self._calm, episodes)) / kinds / len(episodes)
        return not self.noisy and bool(kinds <= _FEW or repeats >= _REPEATS)

    def stages(self, seen: Trace) -> Stages | None:
        """`seen` is the trace, with any sensors that stand for its objects. None, if there is just one."""
        pieces = self.pieces
        if self.noisy:
            labels, clear = regimes(seen, catalogue := Catalogue(seen)), True
            labels = foreseen(seen, catalogue, labels) if np.ptp(labels) and is_orderly(labels) else labels
        else:
            prices = self._prices(seen)
            (labels, cost), pieces = regrouped(prices), prices.pieces
            clear = prices.total(np.zeros_like(labels), _CLEARLY * cost) == np.inf
        if not np.ptp(labels) or not is_orderly(labels):
            return None
        labels = in_order(labels, episodes_of(seen).start)
        return Stages(labels, stage_names(pieces, labels), clear)

    def _prices(self, seen: Trace) -> Prices:
        """For an exact expert, unless it does not act at once and is more cheaply taken to be sloppy."""
        exact, lenient = Prices(self.pieces, seen), Pieces(self._trace, sloppy=True)
        labels = lenient.labels(lenient.chattering)
        if not is_orderly(labels) or is_prompt(timeline_of(seen, labels), exact.catalogue):
            return exact
        sloppy = Prices(lenient, seen)
        bar = sloppy.total(labels)
        return exact if is_orderly(self._calm) and exact.total(self._calm, bar) < bar else sloppy
