"""How long a person takes from seeing to moving: whatever makes the laws fit best."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.fitting import Law, solved
from knomic.learning.people.flight import Flight
from knomic.learning.people.parts import READINESS, Parts
from knomic.learning.people.samples import Presses, Sample
from knomic.learning.people.sharing import Steering
from knomic.learning.preparing.timeline import Floats, Indices

_SHORTEST, _LONGEST = 0.1, 1.2  # seconds
_SPREAD = 0.2  # of the logarithm of a delay, about what the reactions suggest
_TRUST = 0.2  # a law with a wrong part leans one way at every moment, so its evidence is discounted


def with_delays(flight: Flight, rough: Iterable[tuple[Steering, Mapping[OperatorPath, Law]]]) -> Flight:
    lags = np.arange(max(flight.rows(_SHORTEST), 1), flight.rows(_LONGEST) + 1)
    losses = np.zeros((2, len(lags)))  # for sticks, and for keys
    for steering, laws in rough:
        for stage, law in ((stage, law) for stage, law in laws.items() if not law.constant):
            parts, sample = steering.parts, steering.within((stage,))
            keyed = isinstance(sample, Presses)
            earlier = lags - flight.rows(flight.key_delay if keyed else flight.delay)
            losses[int(keyed)] += np.nan_to_num(_losses(parts, sample, law, earlier))
    fine = np.arange(lags[0], lags[-1], 0.1)
    sticks, keys = (_TRUST * _smoothly(lags, each, fine) for each in losses)
    seconds = fine * flight.step
    delay, key_delay = (
        float(seconds[np.argmin(each + 0.5 * (np.log(seconds / expected) / _SPREAD) ** 2)])
        for each, expected in ((sticks, flight.delay), (keys, flight.key_delay))
    )
    return replace(flight, delay=delay, key_delay=key_delay)


def _smoothly(lags: Indices, losses: Floats, fine: Floats) -> Floats:
    return np.asarray(np.polyval(np.polyfit(lags, losses, min(5, len(lags) - 1)), fine))


def _losses(parts: Parts, sample: Sample, law: Law, earlier: Indices) -> Floats:
    """If the law went by the inputs of so many rows earlier."""
    first = parts.quantities.frame.first[sample.rows]
    rows = np.clip(sample.rows - earlier[:, None], first, len(parts.quantities.frame) - 1)
    values = np.nan_to_num(parts.values(rows.ravel(), law.shape)).reshape(len(law.shape), *rows.shape)
    if isinstance(sample, Presses):
        values[np.array(law.shape) != READINESS] *= sample.sides
    scored = solved(sample, np.ascontiguousarray(values.swapaxes(0, 1)))[1]
    return np.asarray(sample.losses(np.clip(scored, *sample.limits_for(scored))).sum(axis=1))
