"""What a control did at some moments, and how far a law's score is from that.

Moments that are close together tell much the same, so each has a weight below one.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask

Limits = tuple[float, float]
OPEN: Limits = (-np.inf, np.inf)
_TAILS = 4.0  # degrees of freedom of a stick's noise: lapses make large errors common
_SLIPS = 0.02  # the chance that a key is wrong whatever its score
_RARELY = 0.2
_SHARPER = 3.0
_LEVEL = (0.08, 0.25)  # the range of a law as a share of its mean: if it steers by what it moves, and if not
_PLATEAU = 2.0  # times the noise, within which a stick is at its limit


@dataclass(frozen=True)
class Sample(ABC):
    ROUNDS: ClassVar[int]  # of Newton's method
    FLOOR: ClassVar[float]  # the least misfit that a moment of weight one leaves on average
    rows: Indices
    wanted: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Mask | Indices | slice) -> Self:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{k: each[which] for k, each in arrays.items() if isinstance(each, np.ndarray)})

    @property
    def corrections(self) -> int:
        """How many taps there are, which a constant would take for slips."""
        return 0

    def limits_for(self, scores: Floats) -> tuple[Floats, Floats]:
        """For each row of scores, where the control may be saturated."""
        return np.full((len(scores), 1), -np.inf), np.full((len(scores), 1), np.inf)

    def are_level(self, scores: Floats, steering: Mask) -> Mask:
        """Whether each row of scores varies no more than a hand's gain does. Some are `steering` laws."""
        return np.zeros(len(scores), bool)

    @abstractmethod
    def losses(self, scores: Floats, lenient: bool = False) -> Floats:
        """In nats, for each moment of each row of scores. If `lenient`, small corrections may go unmade."""

    @abstractmethod
    def slopes(self, scores: Floats | None) -> tuple[Floats, Floats]:
        """How each moment pulls at its score, and how stiffly. With no scores, from a standing start."""


@dataclass(frozen=True)
class Deflections(Sample):
    """Of a stick, without its gain in each demonstration."""

    ROUNDS, FLOOR = 5, 0.3
    noise: Floats

    @cached_property
    def limits(self) -> Limits:
        order, found = np.argsort(self.wanted), []
        for end in order[[len(order) // 30, -1 - len(order) // 30]]:
            near = np.abs(self.wanted - self.wanted[end]) <= _PLATEAU * self.noise[end]
            found.append(float(np.median(self.wanted[near])))
        return found[0], max(found)

    @cached_property
    def _at_limits(self) -> tuple[Mask, Mask]:
        low, high = self.limits
        return self.wanted < low + _PLATEAU * self.noise, self.wanted > high - _PLATEAU * self.noise

    def limits_for(self, scores: Floats) -> tuple[Floats, Floats]:
        found = []
        for limit, at, side in zip(self.limits, self._at_limits, (-1, 1), strict=True):
            weights = (side * (scores - limit) > self.noise) * (at * self.weights)
            found.append(((weights @ self.wanted + 1e-9 * limit) / (weights.sum(axis=1) + 1e-9))[:, None])
        return found[0], np.maximum(*found)

    def are_level(self, scores: Floats, steering: Mask) -> Mask:
        low, high = np.quantile(scores, [0.02, 0.98], axis=1)
        return np.asarray(
            high - low < np.where(steering, *_LEVEL) * np.abs(scores.mean(axis=1)) + self.noise.min()
        )

    def losses(self, scores: Floats, lenient: bool = False) -> Floats:
        errors = (self.wanted - scores) / (self.noise + lenient * self.noise.min() / 2)
        return np.asarray(np.log1p(errors * errors / _TAILS) * (self.weights * (_TAILS + 1) / 2))

    def slopes(self, scores: Floats | None) -> tuple[Floats, Floats]:
        (low, high), (lowest, highest) = self.limits, self._at_limits
        if scores is None:
            stiffness = self.weights / self.noise**2 * np.where(lowest | highest, 0.002, 1)
            return stiffness * self.wanted, stiffness
        errors = self.wanted - scores
        stiffness = self.weights * (_TAILS + 1) / (_TAILS * self.noise**2 + errors * errors)
        beyond = np.maximum(np.maximum(low - scores, scores - high), 0) / (2 * _PLATEAU * self.noise)
        saturated = ((scores < low) & lowest) | ((scores > high) & highest)
        stiffness *= np.where(saturated, 1e-6, 1 / (1 + beyond * beyond))
        return stiffness * errors, stiffness


@dataclass(frozen=True)
class Presses(Sample):
    """Of a key, whose score is the log odds that it is down. For the opposed key, `sides` turn it round."""

    ROUNDS, FLOOR = 8, 0.02
    sides: Floats

    @cached_property
    def corrections(self) -> int:
        rare = self.rows[self.wanted > 0] if self.wanted.mean() < _RARELY else self.rows[:0]
        return int(np.count_nonzero(np.diff(rare, prepend=-2) > 1))

    def _chances(self, scores: Floats) -> Floats:
        """Of what was seen."""
        return np.asarray(0.5 + 0.5 * np.tanh(scores * (self.wanted - 0.5)))

    def losses(self, scores: Floats, lenient: bool = False) -> Floats:
        if lenient:  # a slow drift comes close to the threshold, and is still not taken to be past it
            scores = _SHARPER * (scores - 0.5)
        return np.asarray(-np.log(_SLIPS + (1 - 2 * _SLIPS) * self._chances(scores)) * self.weights)

    def slopes(self, scores: Floats | None) -> tuple[Floats, Floats]:
        chances = self._chances(np.zeros(len(self)) if scores is None else scores)
        trust = self.weights * (chances + _SLIPS / 20) / (chances + _SLIPS)
        return trust * (1 - chances) * (2 * self.wanted - 1), trust * (chances * (1 - chances) + 2e-3)
