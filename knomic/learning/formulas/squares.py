"""Least squares on a few of many terms."""

from collections.abc import Sequence

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices

EXACT = 1e-11
"""The share of the variance that a fit may leave and still count as exact."""
_MOST_LEADS = 48  # terms that are tried in a pair with every other


class LeastSquares:
    """Chooses among the rows of `design` by their correlations, so that each trial costs little.

    A fit is judged by its terms' costs and by the variance that it leaves, as if on so many `observations`.
    Leaving less than the share `floor` earns nothing.
    """

    def __init__(
        self, design: Floats, target: Floats, costs: Floats, floor: float, observations: float
    ) -> None:
        self._design, self._target, self._costs = design, target, costs
        self._floor, self._observations = floor, observations
        centred = design - design.mean(axis=1, keepdims=True)
        norms = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        self.usable = np.isfinite(norms + costs) & (norms > 1e-13 * np.abs(design).max(axis=1))
        self._unit = np.where(self.usable[:, None], centred / norms[:, None], 0.0)
        goal = target - target.mean()
        self._goal = goal / max(float(np.linalg.norm(goal)), 1e-300)

    def left_after_adding(self, chosen: Sequence[int]) -> Floats:
        """For each row, the share of the variance that it and the chosen ones leave unexplained."""
        goal, lengths = self._goal, self.usable.astype(float)
        if len(chosen):
            basis = np.linalg.qr(self._unit[list(chosen)].T)[0]
            along = self._unit @ basis
            goal, lengths = goal - basis @ (goal @ basis), lengths - np.einsum("ij,ij->i", along, along)
        return np.where(
            lengths > 1e-10, np.maximum(goal @ goal - (self._unit @ goal) ** 2 / lengths, 0), np.inf
        )

    def best(self, size: int) -> tuple[list[int], float]:
        """The best one or two rows, and more of them greedily. Stops early at an exact fit."""
        chosen, share = self.extended([])
        if size > 1 and self._floor < share < np.inf:
            chosen, share = self._best_pair() or (chosen, share)
        while (
            len(chosen) < size
            and self._floor < share < np.inf
            and (more := self.extended(chosen))[1] < np.inf
        ):
            chosen, share = more
        for dropped in (
            list(chosen) if len(chosen) > 2 else ()
        ):  # an early pick may have become idle or second best
            rest = [each for each in chosen if each != dropped]
            if len(rest) > 1 and self.left_after_adding(rest[:-1])[rest[-1]] <= self._floor:
                chosen = rest
            elif (swapped := self.extended(rest))[1] < share * 0.99:
                chosen, share = swapped
        return (chosen, share) if share < np.inf else ([], 1.0)

    def extended(self, chosen: Sequence[int]) -> tuple[list[int], float]:
        left = self.left_after_adding(chosen)
        added = int((self._price(left) + self._costs).argmin())
        return [*chosen, added], float(left[added])

    def solve(self, chosen: Sequence[int] | Indices) -> tuple[Floats, float]:
        """The chosen rows' coefficients, and the offset."""
        design = self._design[list(chosen)]
        means, scale = design.mean(axis=1), np.maximum(design.std(axis=1), 1e-300)
        centred = np.nan_to_num((design.T - means) / scale)  # the sum of huge numbers overflows
        gains = np.linalg.lstsq(centred, self._target - self._target.mean())[0] / scale
        return gains, float(self._target.mean() - gains @ means)

    def _best_pair(self) -> tuple[list[int], float] | None:
        along, costs = self._unit @ self._goal, np.where(self.usable, self._costs, np.inf)
        cheap, close = (np.argsort(each, kind="stable") for each in (costs, -np.abs(along)))
        leads = np.union1d(cheap[:_MOST_LEADS], close[: _MOST_LEADS // 4])
        overlap, first = self._unit[leads] @ self._unit.T, along[leads, None]
        apart = 1 - overlap**2
        left = np.where(apart > 1e-9, 1 - (first**2 + along**2 - 2 * overlap * first * along) / apart, np.inf)
        prices = self._price(left) + costs[leads, None] + costs
        lead, other = divmod(int(prices.argmin()), len(costs))
        return ([int(leads[lead]), other], float(left[lead, other])) if prices[lead, other] < np.inf else None

    def _price(self, share: Floats) -> Floats:
        """An exact fit beats any other."""
        exact = (share <= self._floor) & (self._floor > 0)
        return self._observations / 2 * np.log(np.maximum(share, max(self._floor, EXACT))) - 1000 * exact
