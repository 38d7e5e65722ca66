"""A heading as a turn from some bearing, since no formula can follow its jump from 360 to 0."""

from dataclasses import dataclass, replace

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.regressors import Regressors
from knomic.learning.preparing.timeline import spread
from knomic.learning.terms.algebra import wrapped
from knomic.learning.terms.catalogue import PERIODS, Catalogue
from knomic.learning.terms.frame import Frame, wrap
from knomic.program.terms import Const, Term, call, inputs_of
from knomic.traces.trace import Series

_MOST_PROBED = 200
_NEAR = 0.17  # of a full turn: the most by which a heading is on average off its bearing
_PLACES = 9


@dataclass(frozen=True)
class Bearing:
    """`turns` has what the action adds to the `term`."""

    term: Term
    turns: Series
    period: float
    least: float

    def heading(self, turn: Case) -> Case:
        total = self.term if turn.value == Const(0) else call("+", self.term, turn.value)
        return Case(turn.when, wrapped(total, self.period, self.least))


def nearest_bearing(frame: Frame, series: Series, catalogue: Catalogue) -> Bearing | None:
    """If the action is an angle that goes far round, the one that it keeps nearest to without leading it."""
    unit, sent = series.column.unit, series.data[frame.rows]
    if not (period := PERIODS.get(unit)) or not period / 2 < np.ptp(sent) <= period:
        return None
    probes, echoes = spread(np.arange(len(frame)), _MOST_PROBED), catalogue.echoes(series)
    angles = Regressors(frame, catalogue, series, [], 0).plain(probes)
    apart = np.abs(wrap(sent[probes] - angles.values, period, -period / 2)).mean(axis=1)
    for k in np.argsort(apart, kind="stable").tolist():
        term = angles.term(k)
        if angles.units[k] == unit and apart[k] < _NEAR * period and not inputs_of(term) <= echoes:
            turns = np.full(len(series.data), np.nan)
            turns[frame.rows] = wrap(sent - frame.values(term), period, -period / 2).round(_PLACES)
            least = 0.0 if np.nanmin(series.data) >= 0 else -period / 2
            return Bearing(term, replace(series, data=turns), period, least)
    return None
