"""The search for a law: a short weighted sum, which a stick follows within limits and a key by its sign."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knomic.learning.people.parts import NONE, ONE, READINESS, Parts
from knomic.learning.people.samples import OPEN, Deflections, Limits, Presses, Sample
from knomic.learning.preparing.timeline import Floats, Indices, Mask

Shape = tuple[int, ...]
"""The parts that a law adds up, in order."""
_MOST_PARTS, _MOST_MOMENTS = 6, 400
_BEAM, _CHILDREN, _FIRST, _LEADS = 3, 3, 8, 4
_LEAP = 3  # of the other limits that a part may have, every so many is tried
_ABSENT = 0.03  # the share of moments on which a part may be absent
_CHEAPEST = 4.0  # about the least that a part costs, in nats
_FOLLOWING = 7.0  # for a law that follows its own effect
_FOLLOWING_EACH = (0.5, 0.05)  # more for each observation: if that effect is an echo, and if not
_IDLE = 20.0  # for a part that does next to nothing
_STEEPER = np.array([1.0, 1.5, 2.3, 3.5])
_HOPE = 2.0  # a part gains about so many times what a first step promises


@dataclass(frozen=True)
class Law:
    shape: Shape
    gains: Floats
    limits: Limits
    size: float  # in nats, as is `misfit`
    misfit: float

    @property
    def cost(self) -> float:
        return self.size + self.misfit

    @property
    def constant(self) -> bool:
        return all(each <= READINESS for each in self.shape)


def design(parts: Parts, sample: Sample, shape: Shape | None = None) -> Floats:
    """A row for each part, and a column for each moment."""
    values = parts.values(sample.rows, shape)
    if isinstance(sample, Presses) and (sample.sides < 0).any():
        values *= sample.sides
        values[(np.arange(len(values)) if shape is None else np.array(shape)) == READINESS] = 1
    return values


def scores(parts: Parts, sample: Sample, law: Law) -> Floats:
    return np.asarray(law.gains @ design(parts, sample, law.shape))


def misfit(parts: Parts, sample: Sample, law: Law, lenient: bool = False) -> float:
    """Infinite where it needs an input that is often absent."""
    losses = sample.losses(np.clip(scores(parts, sample, law), *law.limits), lenient)
    return float(np.nansum(losses)) if np.isnan(losses).sum() <= _ABSENT * len(losses) else np.inf


def solved(sample: Sample, designs: Floats) -> tuple[Floats, Floats]:
    """The gains for each of a stack of designs, and the scores that they give."""
    gains, scored = np.zeros((len(designs), 1, designs.shape[1])), None
    for turn in range(sample.ROUNDS):
        pull, stiffness = sample.slopes(scored)
        gains += np.linalg.solve(_curvature(designs, stiffness)[0], designs @ pull[..., None]).mT
        scored = (gains @ designs)[:, 0]
        if turn == 1 and isinstance(sample, Deflections):
            gains = _steepened(sample, designs, gains, scored)
            scored = (gains @ designs)[:, 0]
    return gains[:, 0], np.asarray(scored)


def _steepened(sample: Deflections, designs: Floats, gains: Floats, scored: Floats) -> Floats:
    """A saturated stick makes a first fit too shallow, and Newton's method is slow to mend that."""
    offsets = (designs[..., :: len(sample) // 8 + 1] == 1).all(axis=2)
    offsets &= np.cumsum(offsets, axis=1) == 1
    pivots = np.mean(sample.limits) * offsets.any(axis=1, keepdims=True)
    steeper = pivots + _STEEPER[:, None, None] * (scored - pivots)
    factors = _STEEPER[sample.losses(np.clip(steeper, *sample.limits)).sum(axis=2).argmin(axis=0), None]
    return np.asarray((gains[:, 0] * factors + offsets * pivots * (1 - factors))[:, None])


def _curvature(designs: Floats, stiffness: Floats) -> tuple[Floats, Floats]:
    weighted = designs * stiffness[..., None, :]
    curvature, diagonal = weighted @ designs.mT, np.arange(designs.shape[1])
    curvature[:, diagonal, diagonal] = curvature[:, diagonal, diagonal] * (1 + 1e-11) + 1e-200
    return curvature, weighted


class LawSearch:
    """A beam over shapes, which grow by a part or swap one."""

    def __init__(self, parts: Parts, sample: Sample, costs: Floats) -> None:
        if (stride := len(sample) // _MOST_MOMENTS + 1) > 1:
            stride += 1 - stride % 2  # opposed keys take turns
            sample = replace(sample[::stride], weights=sample.weights[::stride] * stride)
        self._parts, self._sample, self._costs = parts, sample, costs
        self._opposed = isinstance(sample, Presses) and bool((sample.sides < 0).any())
        self._base: Shape = (READINESS,) if self._opposed else ()
        self._found: dict[Shape, tuple[Law, Floats]] = {}

    @cached_property
    def _following(self) -> Floats:
        signs, echoing = self._parts.effects(self._sample.rows)
        return np.asarray(
            signs * (_FOLLOWING + np.where(echoing, *_FOLLOWING_EACH) * self._sample.weights.sum())
        )

    @cached_property
    def _surcharges(self) -> Floats:
        return self._parts.surcharges(self._sample.rows)

    @cached_property
    def _library(self) -> tuple[Floats, Floats, Mask]:
        values = design(self._parts, self._sample)
        absent = ~np.isfinite(values)
        usable = absent.mean(axis=1) <= _ABSENT
        usable[[NONE, READINESS]] = False
        values[absent] = 0
        return values, values * values, usable

    def among(self, shapes: Iterable[Shape]) -> Law:
        """The cheapest of the constants and these."""
        self._fit([self._base, (ONE, *self._base), *shapes])
        return self._ranked()[0]

    def best(self, seeds: Iterable[Shape] = (), rounds: int = _MOST_PARTS + 1) -> Law:
        best = self.among(seeds)
        if best.cost < self._sample.FLOOR * self._sample.weights.sum() + _CHEAPEST:
            return best
        bare, done = [self._base, tuple(sorted((ONE, *self._base)))], set[Shape]()
        costs = np.where(self._library[2] & ~self._parts.limited, self._costs, np.inf)
        cheap = [k for k in np.argsort(costs, kind="stable")[: _LEADS + 1].tolist() if costs[k] < np.inf]
        leads = [tuple(sorted((k, *self._base))) for k in cheap]
        self._fit([*leads, *self._children(bare, _FIRST)])
        for turn in range(rounds - 1):
            best, ranked = self._ranked()[0], [each.shape for each in self._ranked()]
            growing = [each for each in ranked if each not in bare][:_BEAM]
            fewer = [tuple(k for k in best.shape if k != gone) for gone in best.shape if gone != READINESS]
            self._fit(fewer)
            parents = [
                e for e in dict.fromkeys([*growing, *fewer, *leads]) if e not in done and e not in bare
            ]
            done.update(parents)
            parents = [each for each in parents if each in self._found and len(each) < _MOST_PARTS]
            self._fit([*self._children(parents, _CHILDREN), *self._neighbours(best.shape)])
            if turn and self._ranked()[0].cost > best.cost - 0.5:
                break
        return self._ranked()[0]

    def _ranked(self) -> list[Law]:
        return sorted((law for law, _ in self._found.values()), key=lambda law: law.cost)

    def _neighbours(self, shape: Shape) -> list[Shape]:
        """With another limit on one part, or none."""
        parts, found = self._parts, []
        for part in (each for each in shape if parts.limited[each]):
            family = np.flatnonzero(parts.quantity == parts.quantity[part]).tolist()
            near = (k for k in family if abs(k - part) <= 2 or (k - family[0]) % _LEAP == 0)
            found += [tuple(k if each == part else each for each in shape) for k in near]
        return found

    def _designs(self, shapes: Sequence[Shape]) -> tuple[Indices, Floats]:
        width = max(1, *map(len, shapes))
        table = np.array([(*each, *[NONE] * (width - len(each))) for each in shapes])
        if "_library" in vars(self):
            return table, self._library[0][table]
        used, places = np.unique(table, return_inverse=True)
        values = np.nan_to_num(design(self._parts, self._sample, tuple(used.tolist())), posinf=0, neginf=0)
        return table, values[places]

    def _fit(self, shapes: Iterable[Shape]) -> None:
        fresh = [
            e for e in dict.fromkeys(tuple(sorted(set(each))) for each in shapes) if e not in self._found
        ]
        if not fresh:
            return
        table, designs = self._designs(fresh)
        gains, scored = solved(self._sample, designs)
        counts, parts = np.count_nonzero(table > READINESS, axis=1), self._parts
        ends = zip(self._sample.limits_for(scored), OPEN, strict=True)
        low, high = (np.where(counts[:, None] > 0, limits, unlimited) for limits, unlimited in ends)
        sent = np.clip(scored, low, high)
        misfits = self._sample.losses(sent).sum(axis=1)
        sizes = self._costs[table].sum(axis=1) + list(map(parts.mismatch, fresh))
        if counts.any():
            sizes += self._surcharges[table].sum(axis=1)
            sizes += np.maximum(np.sign(gains) * self._following[table], 0).sum(axis=1)
            level = (counts > 0) & self._sample.are_level(sent, np.asarray(parts.moved[table].any(axis=1)))
            sizes += _IDLE * (level | ((counts == 1) & parts.capped[table].any(axis=1)))
        for k, shape in enumerate(fresh):
            limits = float(low[k, 0]), float(high[k, 0])
            law = Law(shape, gains[k, : len(shape)], limits, float(sizes[k]), float(misfits[k]))
            if np.isfinite(law.cost) or law.constant:
                self._found[shape] = law, scored[k]

    def _children(self, parents: Sequence[Shape], count: int) -> list[Shape]:
        """Each with one more part: the best of each of the few families that promise most."""
        if not parents:
            return []
        (values, squares, usable), designs = self._library, self._designs(parents)[1]
        pull, stiffness = self._sample.slopes(np.array([self._found[each][1] for each in parents]))
        for k in (k for k, each in enumerate(parents) if not each):
            pull[k], stiffness[k] = self._sample.slopes(None)
        curvature, weighted = _curvature(designs, stiffness)
        overlap = (weighted.reshape(-1, values.shape[1]) @ values.T).reshape(len(parents), -1, len(values))
        explained = np.linalg.inv(curvature) @ overlap
        whole = stiffness @ squares.T
        lengths = whole - (overlap * explained).sum(axis=1)
        pulls = pull @ values.T - (explained * (designs @ pull[..., None])).sum(axis=1)
        hopes = (
            _HOPE * pulls**2 / lengths / 2
            - self._costs
            - self._surcharges
            - np.maximum(np.sign(pulls) * self._following, 0)
        )
        hopes = np.where(usable & (lengths > 1e-9 * whole) & np.isfinite(hopes), hopes, -np.inf)
        firsts = self._parts.families
        by_family, stops = np.maximum.reduceat(hopes, firsts, axis=1), np.r_[firsts[1:], len(values)]
        return [
            (*parent, int(firsts[k] + own[firsts[k] : stops[k]].argmax()))
            for parent, own, bests in zip(parents, hopes, by_family, strict=True)
            for k in np.argsort(-bests, kind="stable")[:count]
            if bests[k] > -np.inf
        ]
