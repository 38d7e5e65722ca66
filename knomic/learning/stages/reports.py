"""A text that a log holds as a sensor, and that is only the expert's report of its own stage.

An agent must not go by it, since nobody will send it once the expert has gone.
"""

from dataclasses import replace

import numpy as np

from knomic.learning.stages.pieces import Pieces
from knomic.learning.stages.pricing import Prices, timeline_of
from knomic.learning.stages.regrouping import is_orderly
from knomic.learning.terms.algebra import of_inputs_alone
from knomic.traces.trace import Series, Trace

_MOSTLY = 0.7


def reported_stage(pieces: Pieces) -> Series | None:
    """It changes together with the commands, and each time for a cause that the other inputs show."""
    trace, cuts = pieces.trace, pieces.any_cut
    for series in trace.inputs.values():
        if (series.column.role, series.column.kind) != ("sensor", "text") or np.isnan(series.data).any():
            continue
        labels = series.data.astype(np.intp)
        if not is_orderly(labels):
            continue
        timeline = timeline_of(without(trace, series), labels)
        switches = timeline.switch[:-1]
        if switches.sum() > 2 and cuts[switches].mean() > _MOSTLY and switches[cuts].mean() > 1 - _MOSTLY:
            prices = Prices(pieces, timeline.trace)
            if all(prices.is_plain(prices.ending(timeline, each)) for each in timeline.leaves):
                causes = (cause for each in timeline.leaves for cause in prices.ending(timeline, each).causes)
                if np.mean([of_inputs_alone(tests) for tests, _ in causes]) >= 0.5:
                    return series
    return None


def without(trace: Trace, series: Series) -> Trace:
    return replace(trace, inputs={k: each for k, each in trace.inputs.items() if k != series.column.name})
