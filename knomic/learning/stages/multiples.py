"""The inputs that an action is, at times, a plain multiple of."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.traces.trace import Series

_MOST_TRIED, _DIGITS = 24, (2, 6)
_TELLING = 30  # steps of rounding. Some round gain gives any smaller value
_STORED = 2e-6  # of a value, by which it may be off for having been stored in 32 bits


class Multiples(NamedTuple):
    """For what was `sent` on each row, rounded to a `step`, and from inputs fewer than `lags` rows old."""

    sent: Floats
    step: float
    lags: int

    def of(self, inputs: Sequence[Series], rows: Indices, least: int) -> dict[tuple[str, float], Mask]:
        """Each input and gain that alone gives `least` different values on the rows, and its own rows."""
        rows = rows[np.unique(self.sent[rows], return_index=True)[1]]
        numeric = {each.column.name: each.data for each in inputs if not each.labels}
        support = Counter((name, gain) for name, data in numeric.items() for gain in self._gains(data, rows))
        found = {}
        for (name, gain), _ in support.most_common(_MOST_TRIED):
            fits = [self._gives(gain * np.roll(numeric[name], lag), self.sent) for lag in range(self.lags)]
            found[name, gain] = np.any(fits, axis=0) & (self.sent != 0)
        for law in reversed([*found]):  # one that gives little of its own does so by chance, or is an echo
            givers = np.sum([fits[rows] for fits in found.values()], axis=0)
            if (found[law][rows] & (givers == 1)).sum() < least:
                del found[law]
        return found

    def _gains(self, data: Floats, rows: Indices) -> list[float]:
        """The round ratio on each row, at each lag."""
        sent, found = self.sent[rows], []
        for seen in (data[np.maximum(rows - lag, 0)] for lag in range(self.lags)):
            for gains in (_rounded(sent / seen, digits) for digits in _DIGITS):
                telling = (np.abs(sent) > _TELLING * self.step) | (gains == 1)
                found += gains[self._gives(gains * seen, sent) & telling].tolist()
        return found

    def _gives(self, given: Floats, sent: Floats) -> Mask:
        return np.asarray(np.abs(given - sent) <= 0.5001 * self.step + _STORED * np.abs(sent))


def _rounded(numbers: Floats, digits: int) -> Floats:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(numbers))))
    return np.asarray(np.round(numbers * scale) / scale)
