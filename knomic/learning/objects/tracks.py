"""Tracks: the few values at which a measure mostly stays, as cars do in their lanes."""

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import weighted_sum
from knomic.learning.terms.rounding import roundest
from knomic.program.terms import Compare, Const, Term, call

_BINS, _MOST_TRACKS = 60, 7
_ON_ONE, _ON_ANY = 0.04, 0.7  # the least shares of all values
_LEEWAY = 0.1  # of the way from one track to the next


def track_tests(term: Term, values: Floats) -> list[Compare]:
    """For each track, that the term is nearer to it than to the next. None if no value is ever between."""
    values = values[np.isfinite(values)]
    if len(np.unique(values)) <= _MOST_TRACKS:
        return []
    reach, middles, rest = np.ptp(values) / _BINS, list[float](), np.sort(values)
    while len(rest) and len(middles) <= _MOST_TRACKS:
        stops = np.searchsorted(rest, rest + reach, "right")
        start = int((stops - np.arange(len(rest))).argmax())
        if stops[start] - start < _ON_ONE * len(values):
            break
        middles.append(float(np.median(rest[start : stops[start]])))
        rest = rest[np.abs(rest - middles[-1]) > 4 * reach]
    on_any = (np.abs(values[:, None] - middles) <= reach).any(axis=1).mean()
    if not 1 < len(middles) <= _MOST_TRACKS or on_any < _ON_ANY:
        return []
    apart = float(np.diff(np.sort(middles)).min())
    half = Const(roundest((1 - _LEEWAY) * apart / 2, (1 + _LEEWAY) * apart / 2))
    rounded = (roundest(each - reach / 2, each + reach / 2) for each in sorted(middles))
    return [Compare(call("abs", weighted_sum([(1, term)], -each)), "<", half) for each in rounded]
