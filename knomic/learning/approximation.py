"""For a number that no exact law gives: a small tree with a clipped linear function at each leaf."""

from __future__ import annotations

from dataclasses import dataclass
from heapq import heappop, heappush
from math import log

import numpy as np

from knomic.knowledge.conditions import Conjunction
from knomic.knowledge.operators import Case
from knomic.knowledge.terms import Call, Const, Term
from knomic.learning.features import Features
from knomic.learning.regressors import LeastSquares, Regressors, linear_term
from knomic.learning.rounding import significant
from knomic.learning.splits import Splitter, opposite
from knomic.learning.timeline import Floats, Indices
from knomic.learning.trees import tightened

_MOST_LEAVES, _MOST_TERMS, _LEAST_ROWS = 24, 8, 12
_LEAF_COST = 4.0
_INDEPENDENCE = 0.4  # neighbouring steps err alike, so each is only so much of an example


@dataclass
class _Leaf:
    when: Conjunction
    moments: Indices
    term: Term
    errors: Floats
    cost: float


class Approximation:
    def __init__(self, regressors: Regressors, features: Features, target: Floats) -> None:
        self._regressors, self._features, self._target = regressors, features, target
        self._terms, self._costs, lagged = regressors.numeric
        self._design = lagged.mean(axis=0)
        self._floor = max(float(np.nanstd(target)) * (0.01 if len(lagged) == 1 else 0.06), 1e-300)

    def cases(self, moments: Indices) -> list[Case]:
        root = self._fit((), moments[np.isfinite(self._target[moments])])
        waiting, done, count = [(0.0, 0, root)], list[_Leaf](), 1
        while waiting:
            leaf = heappop(waiting)[2]
            children = self._split(leaf) if len(waiting) + len(done) + 2 <= _MOST_LEAVES else []
            done += [leaf] * (not children)
            for child in children:
                heappush(waiting, (-float(np.abs(child.errors).sum()), count := count + 1, child))
        return [Case(tightened(leaf.when), leaf.term) for leaf in done]

    def _loss(self, errors: Floats) -> float:
        return _INDEPENDENCE * len(errors) * log(float(np.abs(errors).mean()) + self._floor)

    def _fit(self, when: Conjunction, moments: Indices) -> _Leaf:
        """Terms are added while they pay, on the rows that are neither saturated nor far off."""
        target = self._target[moments]
        low, high = float(target.min()), float(target.max())
        level = float(np.median(target))
        best = _Leaf(when, moments, Const(significant(level, 4)), target - level, self._loss(target - level))
        free = (target > low) & (target < high)
        design = self._design[:, moments]
        design = np.where(np.isfinite(design).all(axis=1, keepdims=True), design, 0.0)
        for _ in range(2):
            if free.sum() < _LEAST_ROWS // 2:
                break
            squares, chosen = LeastSquares(design[:, free], target[free], self._costs), list[int]()
            for size in range(1, min(_MOST_TERMS, int(free.sum()) // 4) + 1):
                if size <= 2:
                    chosen = squares.best(size)[0]
                elif (left := squares.left_after_adding(chosen)).min() < np.inf:
                    chosen = [*chosen, int(left.argmin())]
                if not chosen:
                    break
                gains, offset = squares.solve(chosen)
                errors = target - np.clip(gains @ design[chosen] + offset, low, high)
                cost = self._loss(errors) + self._costs[chosen].sum()
                if cost < best.cost:
                    best = _Leaf(
                        when,
                        moments,
                        self._law(chosen, gains, design[chosen][:, free], target, free),
                        errors,
                        cost,
                    )
                elif size > 2 and cost > best.cost + 10:
                    break
            usual = np.abs(best.errors) <= 4 * np.median(np.abs(best.errors[free])) + self._floor
            if usual[free].all():
                break
            free &= usual
        return best

    def _law(
        self, chosen: list[int], gains: Floats, design: Floats, target: Floats, free: np.ndarray
    ) -> Term:
        rounded = [significant(each, 4) for each in gains]
        offset = float(np.median(target[free] - np.array(rounded) @ design))
        term = linear_term(rounded, [self._terms[k] for k in chosen], significant(offset, 6))
        everywhere = self._target[np.isfinite(self._target)]
        for function, bound, widest in (
            ("max", target.min(), everywhere.min()),
            ("min", target.max(), everywhere.max()),
        ):
            # A value that keeps coming back is a limit. Any other is only as far as the examples went.
            limit = bound if (target == bound).sum() > 2 else widest + (widest - everywhere.mean()) * 0.5
            term = Call(function, (term, Const(significant(limit, 6))))  # type: ignore[arg-type]
        return term

    def _split(self, leaf: _Leaf) -> list[_Leaf]:
        count, catalogue = len(leaf.moments), self._features.catalogue
        if count < 2 * _LEAST_ROWS or np.abs(leaf.errors).mean() < self._floor:
            return []
        tests = []
        for target in (self._target[leaf.moments], leaf.errors, np.abs(leaf.errors)):
            shortlist = Splitter(
                self._features, leaf.moments, target[None], np.ones(count), count / 2
            ).shortlist()
            tests += [*shortlist[:1], *[test for test in shortlist if test.dial][:2]]
        frame, best, children = self._features.frame[leaf.moments], leaf.cost, []
        for test in dict.fromkeys(tests):
            passes = frame.truth((test.condition,))
            if _LEAST_ROWS // 2 <= passes.sum() <= count - _LEAST_ROWS // 2:
                passed = self._fit((*leaf.when, test.condition), leaf.moments[passes])
                failed = self._fit((*leaf.when, opposite(test.condition, catalogue)), leaf.moments[~passes])
                if (cost := passed.cost + failed.cost + test.cost + _LEAF_COST) < best:
                    best, children = cost, [passed, failed]
        return children
