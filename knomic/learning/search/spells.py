"""Tests that must have held for some time, such as `x > 5 for 3 s`."""

from collections.abc import Iterator

import numpy as np

from knomic.learning import priors
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.screening import tuned
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Spell
from knomic.learning.terms.gauges import Gauge, OpenThreshold, Test
from knomic.program.terms import Input

_LONGEST_SPELL = 30  # steps


def spells(seed: Test, onsets: Onsets, catalogue: Catalogue) -> Iterator[Test]:
    """For a test that held before, but never for as long. The time is a number or a parameter."""
    durations = np.array(catalogue.numbers)[catalogue.is_param & np.isin(catalogue.units, ("s", ""))].tolist()
    for test in (seed, *_sustained(seed, onsets)):
        spell, cost = Spell(test.condition), test.cost + priors.SPELL
        longest = np.fmax.reduce(onsets.frame.values(spell), initial=0.0)
        if not longest:
            continue
        if held := tuned(OpenThreshold(Gauge(spell, stepped=True), 1, cost, 3 * longest, np.inf), onsets, ()):
            yield Test(held.condition, held.cost, test.threshold and held.threshold)
        for name in durations:
            for early in (0.0, -onsets.step):  # a count of steps reaches its limit a step sooner than a timer
                yield Test(Gauge(spell, Input(name)).reaches(1, early), cost + catalogue.naming_cost)


def _sustained(seed: Test, onsets: Onsets) -> Iterator[Test]:
    """The same test, set to what held throughout some steps up to each switch."""
    threshold = seed.threshold
    if not threshold or not (contrast := onsets.contrast):
        return
    values = threshold.sign * onsets.frame.values(threshold.gauge.term)
    least, seen = values, {seed.condition}
    for steps in range(1, _LONGEST_SPELL):
        least = np.minimum(least, values[np.maximum(np.arange(len(values)) - steps, 0)])
        level = least[contrast.hits].min()
        rival = np.fmax.reduce(least[contrast.others], initial=-np.inf)
        if -np.inf < rival < level and (test := threshold.set_between(rival, level)).condition not in seen:
            seen.add(test.condition)
            yield test
        if len(seen) > 3:
            return
