"""How a command changes, as a weighted sum of the inputs and of their changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning.preparing.timeline import Floats, Mask, spread
from knomic.learning.terms.frame import Frame

_MOST_STEPS, _TURNS = 400, 6
_USUAL = 0.7  # the share of errors that are of the usual size, which leaves room for slips


class Shape(NamedTuple):
    """Inputs go by their numbers, and -1 is the constant 1."""

    levels: tuple[int, ...]
    changes: tuple[int, ...]


class Sum(NamedTuple):
    shape: Shape
    gains: Floats  # of its levels, and then of its changes
    scatter: float  # the usual error


class Increments:
    """Over each `span` steps of a frame that are all `free`. The expert is up to `lags - 1` steps late.

    Over one step each increment takes the lags that suit it best. Over more, they hardly matter.
    """

    def __init__(
        self, frame: Frame, sent: Floats, free: Mask, inputs: Sequence[str], span: int, lags: int
    ) -> None:
        breaks, ends = np.cumsum(~free), np.arange(span, len(frame))
        whole = (breaks[ends] == breaks[ends - span]) & free[ends - span]
        ends = spread(
            ends[
                whole
                & (frame.rows[ends] - span == frame.rows[ends - span])
                & (frame.rows[ends] - span >= frame.entry[ends])
            ],
            _MOST_STEPS,
        )
        self.wanted, ones = sent[ends] - sent[ends - span], np.ones(len(ends))
        seen = np.array([np.vstack([frame[ends].lagged(k).inputs(inputs), ones]) for k in range(span + lags)])
        pairs = [(now, then + span) for now in range(lags) for then in range(lags) if abs(now - then) <= span]
        # By the lags at the two ends, input and step.
        self.levels = np.array([seen[now : now + span].sum(axis=0) for now, _ in pairs])
        self.changes = np.array([seen[now] - seen[then] for now, then in pairs])
        if span > 1:
            self.levels, self.changes = (e.mean(axis=0, keepdims=True) for e in (self.levels, self.changes))

    def __len__(self) -> int:
        return len(self.wanted)

    def design(self, shape: Shape) -> Floats:
        return np.concatenate(
            [self.levels[:, list(shape.levels)], self.changes[:, list(shape.changes)]], axis=1
        )

    def errors(self, shape: Shape, gains: Floats) -> Floats:
        """By lags and step."""
        return np.asarray(self.wanted - gains @ self.design(shape))

    def fitted(self, shapes: Sequence[Shape], start: Floats | None = None, turns: int = _TURNS) -> list[Sum]:
        """Shapes of one size, from some gains or from none. A step that is far off counts ever less."""
        if not shapes:
            return []
        designs, wanted = np.array([*map(self.design, shapes)]), self.wanted
        scales = np.linalg.norm(designs[:, 0], axis=2) + 1e-300
        designs, least = designs / scales[:, None, :, None], 1e-9 * usual(wanted) + 1e-300
        gains = (np.zeros(scales.shape) if start is None else start * scales)[..., None]
        for turn in range(turns + 1):
            errors = np.abs(wanted - gains.mT[:, None] @ designs)
            design = np.take_along_axis(designs, errors.argmin(axis=1)[:, None], axis=1)[:, 0]
            errors = errors.min(axis=1)
            scatters = np.partition(errors, place := int(_USUAL * len(self)))[..., place, None] + least
            if turn < turns:
                weighted = design / (1 + (errors / scatters) ** 2) ** (1 + bool(turn))
                curvature = weighted @ design.mT + 1e-15 * np.eye(design.shape[1])
                gains = np.linalg.solve(curvature, weighted @ wanted[:, None])
        return [*map(Sum, shapes, gains[..., 0] / scales, scatters.ravel().tolist())]


def usual(errors: Floats) -> float:
    """A size that most are within."""
    return float(np.sort(np.abs(errors))[int(_USUAL * len(errors))])
