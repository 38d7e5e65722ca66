"""Which exact law of the inputs gives each command, so that objects are asked to explain only the rest."""

import numpy as np

from knomic.learning.laws.cases import telling_moments
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.regressors import Regressors
from knomic.learning.objects.attention import LAG
from knomic.learning.preparing.timeline import Floats, Mask, Timeline
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, builds_on
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.terms import Const, Term

UNSENT, LAWLESS = -1, -2
SLIPS = 0.15
"""A smaller share of an operator's values needs no law."""
_MOST_MOMENTS = 600
_SETTLED = 0.95  # the share of an operator's commands that one law must give, for the search to end


class Lawful:
    """`labels` has, for each action and row, the number of its law. It is NaN where that is not known."""

    def __init__(self, timeline: Timeline) -> None:
        self.labels: dict[str, Floats] = {e: np.full(len(timeline.leaf), np.nan) for e in timeline.commands}
        self._numbers: dict[Term, int] = {}
        self._tried: dict[tuple[str, int], float] = {}  # with how many inputs

    def update(self, timeline: Timeline, catalogue: Catalogue, only: str = "", leaf: int = -1) -> None:
        """Wherever one law is not enough, and inputs have been added since."""
        for action in [only] if only else self.labels:
            for each in [leaf] if only else range(len(timeline.leaves)):
                if self._tried.get((action, each), -1) < len(timeline.trace.inputs):
                    self._label(timeline, catalogue, action, each)

    def computed(self, action: str) -> Mask:
        """The rows on which it has a law that is more than a constant, or a step from its last value."""
        own = (k for e, k in self._numbers.items() if not isinstance(e, Const) and not builds_on(e, action))
        return np.isin(self.labels[action], list(own))

    def _label(self, timeline: Timeline, catalogue: Catalogue, action: str, leaf: int) -> None:
        series, labels, node = timeline.commands[action], self.labels[action], timeline.leaves[leaf]
        frame = Frame.over(timeline, node)
        sent = ~np.isnan(series.data[frame.rows])
        labels[frame.rows] = np.where(sent, np.nan, UNSENT)
        frame, values = frame[sent], series.data[frame.rows[sent]]
        self._tried[action, leaf] = np.inf
        if series.column.kind == "bool" or len(np.unique(values)) < 2:
            for value in np.unique(values).tolist():
                labels[frame.rows[values == value]] = self._number(Const(value))
            return
        frame = frame[telling_moments(values, _MOST_MOMENTS)]
        entries, lag = [OWN, *memories.ancestors(node)], LAG * bool(timeline.drift)
        regressors = Regressors(frame, catalogue, series, entries, lag, node)
        laws = LawFinder(regressors, series, frame.rows, []).cover()
        fits = np.array([law.fits for law in laws], bool).reshape(-1, len(frame))
        labels[frame.rows[~fits.any(axis=0)]] = LAWLESS
        rough = series.column.numeric and fits.any(axis=0).mean() < 1 - SLIPS
        for law in laws:  # beside a law that is not known, a constant may be only its limit
            unsure = rough and isinstance(law.term, Const) and law.term.value != 0
            labels[frame.rows[law.fits & (fits.sum(axis=0) == 1)]] = (
                LAWLESS if unsure else self._number(law.term)
            )
        if fits.mean(axis=1).max(initial=0) < _SETTLED or not self.computed(action)[frame.rows].any():
            self._tried[action, leaf] = len(timeline.trace.inputs)

    def _number(self, law: Term) -> int:
        return self._numbers.setdefault(law, len(self._numbers))
