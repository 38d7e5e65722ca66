"""Round gains that many values bear out. Slips and unknown lags spoil a fit, but not a vote."""

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.rounding import significant

_PLACES = 2  # significant digits
_FEWEST = 3  # votes


def common_gains(wanted: Floats, values: Floats, slack: float, most: int) -> list[tuple[int, float]]:
    """The terms and gains that give most of what is `wanted`. `values` go by lag, term and moment."""
    ratios = wanted / values
    unit = 10 ** (np.floor(np.log10(np.abs(ratios))) + 1 - _PLACES)
    gains = np.round(ratios / unit) * unit
    given = (np.abs(gains * values - wanted) <= slack) & (np.abs(wanted) > slack)
    _, term, moment = np.nonzero(given)
    votes = np.unique(np.c_[term, gains[given].astype(np.float32), moment], axis=0)
    choices, counts = np.unique(votes[:, :2], axis=0, return_counts=True)
    best = np.argsort(-counts, kind="stable")[:most]
    return [(int(choices[k, 0]), significant(choices[k, 1], _PLACES)) for k in best if counts[k] >= _FEWEST]
