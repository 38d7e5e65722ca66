"""How the errors of a formula may hang together, and so how much evidence they are.

Errors may be independent, or share an offset in each demonstration or run, or wander. A value that is
constant over a run is thus one observation, and smooth errors count by their changes.
"""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.frame import Frame

_STRENGTHS = np.r_[0.0, 10.0 ** np.arange(-0.5, 13)]  # of the shared part, against the independent one
_OFFSET = 30.0  # the variance of a wandering error's start, against that of one of its steps
_MOST_FOLDS = 8
_SHARED = 1.5  # nats, for saying that there is a shared part and how large it is


class Kind(NamedTuple):
    pattern: int
    strength: int


INDEPENDENT, _OFFSETS = Kind(0, 0), Kind(0, 5)


class Noise:
    """For the moments of a frame. Errors below the `floor` are only those of rounding."""

    def __init__(self, frame: Frame, floor: float, shared: bool = True) -> None:
        """Unless `shared`, errors are taken to be independent."""
        self.floor, self._count, self._shared = floor, len(frame), shared
        episodes = np.unique_inverse(frame.first).inverse_indices % _MOST_FOLDS
        self.folds = [episodes == each for each in range(episodes.max() + 1)]
        self.extremes = (INDEPENDENT, _OFFSETS) if shared else (INDEPENDENT,)
        if not shared:
            return
        episode, run = (np.equal.outer(each, each).astype(float) for each in (frame.first, frame.entry))
        gaps = np.diff(frame.rows, prepend=0) * (np.diff(frame.first, prepend=-1) == 0)
        steps = np.cumsum(np.minimum(gaps / np.median(gaps[gaps > 0]), _OFFSET) if gaps.any() else gaps)
        steps = steps - steps[np.searchsorted(frame.first, frame.first)]
        patterns = [episode, episode * (_OFFSET + np.minimum.outer(steps, steps))]
        patterns += [episode + run] * (not np.array_equal(episode, run))
        spreads, self._axes = np.linalg.eigh(np.array(patterns))
        spreads = np.where(spreads > 1e-9 * spreads.max(), spreads, 0)
        self._precisions = 1 / (1 + _STRENGTHS[:, None] * spreads[:, None])
        self._volumes = -np.log(self._precisions).sum(axis=2) / 2 + _SHARED * (_STRENGTHS > 0)

    def coarser(self, floor: float) -> Self:
        noise = copy(self)
        noise.floor = max(floor, self.floor)
        return noise

    def judged(self, errors: Floats) -> tuple[float, Kind]:
        """The cost of the errors in nats, under the kind of noise that makes it least."""
        if not self._shared:
            return float(self.cost(errors @ errors)), INDEPENDENT
        squares = (self._precisions @ ((errors @ self._axes) ** 2)[..., None])[..., 0]
        costs = self.cost(squares) + self._volumes
        pattern, strength = divmod(int(costs.argmin()), len(_STRENGTHS))
        return float(costs[pattern, strength]), Kind(pattern, strength) if strength else INDEPENDENT

    def cost(self, squares: Floats) -> Floats:
        """That of independent errors with these sums of squares."""
        ratio = np.maximum(squares, 0) / (self._count * self.floor**2)
        return np.asarray(self._count / 2 * (np.log(np.maximum(ratio, 1)) + np.minimum(ratio, 1)))

    def held_out(self, errors: Floats, slopes: Floats, kind: Kind) -> Floats:
        """About what each demonstration's errors would be, had the numbers been fitted to the others."""
        if len(self.folds) < 3:
            return errors
        slopes = slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300)
        weighed, unseen = slopes, errors.copy()
        if kind != INDEPENDENT:
            axes = self._axes[kind.pattern]
            weighed = ((slopes @ axes) * self._precisions[kind]) @ axes.T
        for fold in self.folds:
            curvature = weighed[:, ~fold] @ slopes[:, ~fold].T
            curvature += (1e-10 * curvature.diagonal() + 1e-300) * np.eye(len(slopes))
            unseen[fold] -= np.linalg.solve(curvature, weighed[:, ~fold] @ errors[~fold]) @ slopes[:, fold]
        return unseen

    def volume(self, kind: Kind) -> float:
        """What is to be added to `cost`, for errors that were made independent."""
        return 0.0 if kind == INDEPENDENT else float(self._volumes[kind])

    def independent(self, values: Floats, kind: Kind) -> Floats:
        """Each row, transformed so that errors of this kind would be independent."""
        if kind == INDEPENDENT:
            return values
        return np.asarray((values @ self._axes[kind.pattern]) * np.sqrt(self._precisions[kind]))
