"""Signs that the expert has already switched, by which an agent that only watches can catch up.

A sign is never seen before the switch, so it does nothing while the agent itself is in control.
"""

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.stages.hazards import Factor
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import roundest
from knomic.program.memory import Rate
from knomic.program.terms import Input

_SOON, _LEAST_SEEN, _MOST_MOMENTS = 6, 3, 3000  # rows after a switch, switches, and rows before them
_MARGIN = (0.8, 1.3)  # beyond all that was seen before the switch, in standard deviations of that
_USUALLY = 0.6  # of the switches


def sign_of(timeline: Timeline, catalogue: Catalogue, source: int, target: int) -> Factor | None:
    """The test of an input, or of its rate, that tells soonest."""
    leaf, before = timeline.leaf, Frame.over(timeline, timeline.leaves[source])
    starts = np.flatnonzero(timeline.switch[:-1] & (leaf == target) & (np.roll(leaf, 1) == source))
    if len(starts) < _LEAST_SEEN:
        return None
    kept = before.rows[:: len(before) // _MOST_MOMENTS + 1]
    after = np.minimum(
        starts[:, None] + np.arange(_SOON), timeline.episodes.stop[timeline.episode[starts], None] - 1
    )
    rows = np.r_[kept, after.ravel()]
    sensors = np.array(catalogue.numbers)[~catalogue.is_param & (catalogue.doubt == 0)].tolist()
    rates = [(Rate(Input(name)), priors.OPERATION) for name in sensors]
    features = Features(Frame(timeline, rows, rows), catalogue, Context(gauges=rates))
    values = np.r_[features.values, -features.values]
    usual = values[:, : len(kept)]
    peaks, spreads = np.fmax.reduce(usual, axis=1), np.nanstd(usual, axis=1)
    shown = (
        values[:, len(kept) :].reshape(len(values), *after.shape)
        > (peaks + _MARGIN[1] * spreads)[:, None, None]
    )
    delays = np.where(shown.any(axis=2), shown.argmax(axis=2), _SOON)
    costs = np.tile(features.free_cost, 2)
    usable = ((delays < _SOON).mean(axis=1) > _USUALLY) & np.isfinite(costs) & (spreads > 0)
    if not usable.any():
        return None
    row = int(np.where(usable, delays.sum(axis=1) + costs, np.inf).argmin())
    index, sign = features.signed(row)
    level = roundest(*(peaks[row] + each * spreads[row] for each in _MARGIN))
    return Factor(features.threshold(index, sign).gauge, None, sign, costs[row], level)
