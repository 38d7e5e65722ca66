"""What an action's value may be computed from, and least squares on a few such terms."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.stages.timeline import Floats, Indices
from knomic.learning.terms.algebra import OWN, difference, is_call, weighted_sum, wrapped
from knomic.learning.terms.catalogue import MOST_PAIRS, Catalogue
from knomic.learning.terms.frame import Frame, wrap
from knomic.program.memory import AtStart, Elapsed
from knomic.program.terms import Input, Term, inputs_of

EXACT = 1e-11
"""The share of the variance that a fit may leave and still count as exact."""
CLOSE = 1e-4
"""Numbers that differ by less than this share of their size are fitted by their difference."""


class Regressors:
    """Terms and their costs, with their values at each reaction lag: an array of lag by term by moment."""

    def __init__(self, frame: Frame, catalogue: Catalogue, entries: Sequence[OperatorPath], lag: int) -> None:
        self.frames = [frame.lagged(each) for each in range(lag + 1)]
        self.catalogue, self._entries = catalogue, entries

    def at(self, term: Term) -> Floats:
        return np.array([frame.values(term) for frame in self.frames])

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        """Every input, numbers first, and the sensors among them."""
        names, inputs = (
            [*self.catalogue.numbers, *self.catalogue.symbols],
            self.frames[0].timeline.trace.inputs,
        )
        return names, [name for name in names if inputs[name].column.role != "param"]

    def plain_term(self, index: int) -> tuple[Term, float]:
        """One of the terms of `plain_values`, and its cost."""
        names, sensors = self._names
        if index < len(names):
            return Input(names[index]), 4.5 if names[index] in sensors else 2.5
        entry, sensor = divmod(index - len(names), len(sensors))
        return AtStart(Input(sensors[sensor]), self._entries[entry]), 6.0 + 0.5 * entry

    def plain_values(self, moments: Indices) -> Floats:
        """Every input, and then every sensor as remembered from each entry."""
        names, sensors = self._names
        frames = [frame[moments] for frame in self.frames]
        return np.array(
            [
                np.vstack([f.inputs(names), *(f.inputs(sensors, each) for each in self._entries)])
                for f in frames
            ]
        )

    @cached_property
    def numeric(self) -> tuple[list[Term], Floats, Floats]:
        """The numbers among those, the time in the operator, and differences of angles."""
        known, values = self.catalogue, self.plain_values(np.arange(len(self.frames[0])))
        plain = [self.plain_term(index) for index in range(values.shape[1])]
        terms, costs = [term for term, _ in plain], np.array([cost for _, cost in plain])
        number = {name: index for index, name in enumerate(known.numbers)}
        kept = [k for k, term in enumerate(terms) if name_of(term) in number]
        angles = np.flatnonzero(known.pair_period)[:MOST_PAIRS]
        pairs = list(
            zip(known.first[angles], known.second[angles], known.pair_period[angles].tolist(), strict=True)
        )
        for k in kept[len(number) :]:
            if isinstance(term := terms[k], AtStart) and (
                period := float(known.period[number[name_of(term)]])
            ):
                pairs.append((k, number[name_of(term)], period))
        turns = [wrap(values[:, a] - values[:, b], period, -period / 2) for a, b, period in pairs]
        # What sets two large and nearly equal inputs apart would be lost in a fit to both.
        size = np.minimum(np.abs(known.low), np.abs(known.high))[known.first]
        large = np.flatnonzero(size > (known.high - known.low)[known.first])[:MOST_PAIRS]
        close = [
            (a, b)
            for a, b in zip(known.first[large], known.second[large], strict=True)
            if (np.abs(values[0, a] - values[0, b]) < CLOSE * np.abs(values[0, a])).all()
        ]
        gaps: list[Term] = [difference(terms[a], terms[b]) for a, b in close]
        span = (known.high - known.low)[:, None] + 1
        numbers = values[:, : len(number)]  # a stand-in for infinity would outweigh every other moment
        np.clip(
            numbers,
            known.low[:, None] - span,
            known.high[:, None] + span,
            numbers,
            where=np.isfinite(numbers),
        )
        return (
            [
                *(terms[k] for k in kept),
                Elapsed(OWN),
                *gaps,
                *(wrapped(difference(terms[a], terms[b]), period, -period / 2) for a, b, period in pairs),
            ],
            np.r_[costs[kept], 6.0, [costs[a] + costs[b] - 3.5 for a, b, *_ in (*close, *pairs)]],
            np.concatenate(
                [values[:, kept], np.stack([self.at(Elapsed(OWN)), *map(self.at, gaps), *turns], axis=1)],
                axis=1,
            ),
        )


class LeastSquares:
    """Chooses among the rows of `design` by their correlations, so that each trial costs little."""

    def __init__(self, design: Floats, target: Floats, costs: Floats) -> None:
        self._design, self._target = design, target
        self._tie_break = costs * EXACT * 0.02
        centred = design - design.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(centred, axis=1)
        self.usable = np.isfinite(norms) & (norms > 1e-13 * np.abs(design).max(axis=1))
        self._unit = np.where(self.usable[:, None], centred / norms[:, None], 0.0)
        goal = target - target.mean()
        self._goal = goal / max(float(np.linalg.norm(goal)), 1e-300)

    def left_after_adding(self, chosen: Sequence[int]) -> Floats:
        """For each row, the share of the variance that it and the chosen ones leave unexplained."""
        unit, goal = self._unit, self._goal
        if len(chosen):
            basis = np.linalg.qr(unit[list(chosen)].T)[0]
            unit, goal = unit - unit @ basis @ basis.T, goal - basis @ (goal @ basis)
        lengths = np.einsum("ij,ij->i", unit, unit)
        return np.where(lengths > 1e-12, np.maximum(goal @ goal - (unit @ goal) ** 2 / lengths, 0), np.inf)

    def best(self, size: int) -> tuple[list[int], float]:
        """The best one or two rows exactly, and more of them greedily. Stops early at an exact fit."""
        left = self.left_after_adding([])
        chosen, share = [int((left + self._tie_break).argmin())], float(left.min())
        if size > 1 and EXACT < share < np.inf:
            along, overlap = self._unit @ self._goal, self._unit @ self._unit.T
            apart = 1 - overlap**2
            explained = (along[:, None] ** 2 + along**2 - 2 * overlap * np.outer(along, along)) / apart
            pairs = np.where((apart > 1e-9) & self.usable & self.usable[:, None], 1 - explained, np.inf)
            cheapest = np.maximum(pairs, EXACT) + self._tie_break + self._tie_break[:, None]
            if pairs.min() < np.inf:
                chosen, share = [int(k) for k in divmod(cheapest.argmin(), len(pairs))], float(pairs.min())
        while (
            len(chosen) < size and share > EXACT and (left := self.left_after_adding(chosen)).min() < np.inf
        ):
            chosen, share = [*chosen, int(left.argmin())], float(left.min())
        for dropped in (
            list(chosen) if len(chosen) > 2 else ()
        ):  # an early pick may have become idle or second best
            rest = [each for each in chosen if each != dropped]
            if len(rest) > 1 and self.left_after_adding(rest[:-1])[rest[-1]] < EXACT:
                chosen = rest
            elif (left := self.left_after_adding(rest)).min() < share * 0.99:
                chosen, share = [*rest, int(left.argmin())], float(left.min())
        return (chosen, share) if share < np.inf else ([], 1.0)

    def solve(self, chosen: Sequence[int] | Indices) -> tuple[Floats, float]:
        """The chosen rows' coefficients, and the offset."""
        design = self._design[list(chosen)]
        means, scale = design.mean(axis=1), np.maximum(design.std(axis=1), 1e-300)
        centred = np.nan_to_num((design.T - means) / scale)  # the sum of huge numbers overflows
        gains = np.linalg.lstsq(centred, self._target - self._target.mean())[0] / scale
        return gains, float(self._target.mean() - gains @ means)


def linear_term(gains: Sequence[float], terms: Sequence[Term], offset: float) -> Term:
    """A weighted sum as a person would write it: a gain times a difference where two weights cancel."""
    parts: list[tuple[float, Term]] = []
    for gain, term in sorted(zip(gains, terms, strict=True), key=lambda part: part[0] < 0):
        twin = next((k for k, (g, t) in enumerate(parts) if g == -gain != 1 and not is_call(t, "-")), None)
        if twin is not None:
            parts[twin] = (-gain, difference(parts[twin][1], term))
        elif gain:
            parts.append((gain, term))
    return weighted_sum(parts, offset)


def name_of(term: Term) -> str:
    """The one input that a plain term is about."""
    return next(iter(inputs_of(term)))
