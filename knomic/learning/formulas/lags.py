"""Which of the last few steps a late expert went by at each moment."""

from itertools import product
from math import inf, log

import numpy as np

from knomic.learning.formulas.fitting import Fitter
from knomic.learning.formulas.noise import Noise
from knomic.learning.formulas.seeds import sums
from knomic.learning.formulas.shapes import Formula
from knomic.learning.preparing.timeline import Floats

_TURNS = 3


def at_best_lags(values: Floats, formula: Formula, wanted: Floats) -> tuple[Floats, Floats]:
    """The atoms at the lag at which each error is least, and its size. `values` go by lag, atom, moment."""
    errors = np.nan_to_num(np.abs(wanted - formula.evaluated(values.swapaxes(0, 1))[0]), nan=inf)
    return np.take_along_axis(values, errors.argmin(axis=0)[None, None], axis=0)[0], errors.min(axis=0)


def as_seen(values: Floats, costs: Floats, wanted: Floats, noise: Noise, known: Formula) -> Floats:
    """The atoms at the lags that suit a `known` formula, or else some plain sum.

    A wrong gain at a wrong lag can mimic the right one, so each lag is tried as a start.
    """
    if len(values) == 1 or known.products[1:]:
        return at_best_lags(values, known, wanted)[0]
    best, least = values[:-1].mean(axis=0), inf
    for formula, atoms in product(list(sums(best, costs, wanted)), values[:-1]):
        for _ in range(_TURNS):
            if (
                not (fitted := Fitter(atoms, costs, wanted, noise).fitted(formula))
                or not formula.products[1:]
            ):
                break
            atoms, errors = at_best_lags(values, fitted.formula, wanted)
            if (cost := fitted.size + len(wanted) * log(float(errors.mean()) + noise.floor)) < least:
                best, least = atoms, cost
    return np.asarray(best)
