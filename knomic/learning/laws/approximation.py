"""For a number that no exact law gives: a clipped linear function, in as few pieces as will do."""

from collections.abc import Iterator
from math import log

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.pieces import LEAST_ROWS, Piece, Piecewise
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.shaping import BOUNDS
from knomic.learning.laws.squares import LeastSquares, linear_term
from knomic.learning.preparing.magnitudes import ordinary
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import remembers
from knomic.learning.terms.features import Features
from knomic.learning.terms.rounding import significant
from knomic.learning.terms.source import Quantities, Quantity
from knomic.program.memory import Rate
from knomic.program.terms import Call, Const, Term, inputs_of

_MOST_TERMS = 8
_INDEPENDENCE = 0.4  # the most of an observation that one step is
_PER_EPISODE = 3.0  # the fewest observations that a demonstration is
_SAMPLE = 200


class Approximation(Piecewise[Term]):
    most_pieces = 24

    def __init__(self, regressors: Regressors, features: Features, target: Floats) -> None:
        super().__init__(features)
        self._target, self._finite, frame = target, target[ordinary(target)], regressors.frame
        self._episode = frame.timeline.episode[frame.rows]
        # Errors below this are not worth a rule. A late expert's own are larger.
        self._floor = max(float(self._finite.std()) * (0.01 if regressors.lags == 1 else 0.03), 1e-300)
        plain = self._usable(regressors.plain(np.arange(len(frame))), regressors)
        self._independence = self._measured_independence(regressors.by_lag(plain).mean(axis=0), plain.costs)
        table = Quantities.joined(plain, Quantities.of(regressors.late, self._promising(regressors)))
        self._term, self._costs, self._design = table.term, table.costs, regressors.by_lag(table).mean(axis=0)

    def _usable(self, table: Quantities, regressors: Regressors) -> Quantities:
        """What follows from the command gives it nearly, and leaves the agent waiting for itself.

        That is a sensor which echoes it, or any rate. A value kept from a drifting sensor fits any run.
        """
        echoes, known = regressors.echoes, regressors.catalogue

        def usable(term: Term) -> bool:
            names = inputs_of(term)
            kept = remembers(term) and any(known.doubt_of(name) for name in names)
            return not (isinstance(term, Rate) or kept or (names and names <= echoes))

        return table[np.array([usable(table.term(k)) for k in range(len(table))], bool)]

    def _free(self, moments: Indices) -> Mask:
        """Those that are not at an end which the values keep coming back to."""
        target, free = self._target[moments], np.ones(len(moments), bool)
        for end in (target.min(), target.max()):
            free &= (target != end) | (not self._is_limit(end))
        return free

    def _is_limit(self, value: float) -> bool:
        at = self._episode[self._target == value]
        return len(at) > 2 and (np.ptp(at) > 0 or len(np.unique(self._target[self._episode == at[0]])) > 2)

    def _measured_independence(self, design: Floats, costs: Floats) -> float:
        """How much of an observation a step is. Neighbours err alike, and a steady value is seen once."""
        moments = np.flatnonzero(ordinary(self._target))
        moments = moments[self._free(moments)]
        if len(moments) < LEAST_ROWS:
            return _INDEPENDENCE
        target, design = self._target[moments], _whole_rows(design[:, moments])
        squares = LeastSquares(design, target, costs, 0.0, len(moments))
        chosen = squares.best(2)[0]
        gains, offset = squares.solve(chosen) if chosen else (np.zeros(0), target.mean())
        errors = target - gains @ design[chosen] - offset
        alike = float(errors[1:] @ errors[:-1] / max(errors @ errors, 1e-300))
        least = _PER_EPISODE * len(set(self._episode.tolist())) / len(moments)
        return min(_INDEPENDENCE, max((1 - alike) / (1 + alike), least))

    def _promising(self, regressors: Regressors) -> list[Quantity]:
        """The products and memories that a fit to a sample of the moments makes use of."""
        frame = regressors.frame
        moments = np.flatnonzero(ordinary(self._target) & (frame.rows > frame.first))
        moments = moments[self._free(moments)] if len(moments) else moments
        observations = self._independence * len(moments)
        moments = moments[:: len(moments) // _SAMPLE + 1]
        if len(moments) < LEAST_ROWS:
            return []
        table = self._usable(regressors.rich(moments, own_past=False), regressors)
        design, kept = regressors.by_lag(table).mean(axis=0), np.arange(len(moments))
        for _ in range(2):  # the second time without the worst errors, which may be slips
            target = self._target[moments][kept]
            squares = LeastSquares(design[:, kept], target, table.costs, 0.0, 2 * observations)
            if not (chosen := squares.best(3)[0]):
                return []
            gains, offset = squares.solve(chosen)
            errors = np.abs(self._target[moments] - gains @ design[chosen] - offset)
            kept = np.argsort(errors)[: max(int(0.9 * len(moments)), LEAST_ROWS)]
        return [
            Quantity(table.term(k), table.costs[k])
            for k in {*chosen, *squares.best(2)[0], *squares.best(1)[0]}
        ]

    def cases(self, moments: Indices) -> list[Case]:
        moments = moments[ordinary(self._target)[moments]]
        return [Case(when, piece.model) for when, piece in self.pieces(moments)] if len(moments) else []

    def clues(self, piece: Piece[Term]) -> Iterator[Floats]:
        if np.abs(piece.errors).mean() > self._floor:
            yield from np.array([self._target[piece.moments], piece.errors, np.abs(piece.errors)])[:, None]

    def fit(self, moments: Indices, whole: Piece[Term] | None) -> Piece[Term]:
        """Terms are added while they pay, on the rows that are neither saturated nor far off."""
        target = self._target[moments]
        level = float(np.clip(self._rounded(float(np.median(target)), 4), target.min(), target.max()))
        best = Piece[Term](moments, Const(level), target - level, self._loss(target - level))
        free = self._free(moments)
        design = _whole_rows(self._design[:, moments])
        for _ in range(2):
            if free.sum() < LEAST_ROWS:
                break
            best = min([best, *self._linear(moments, design, free)], key=lambda piece: piece.cost)
            usual = np.abs(best.errors) <= 4 * np.median(np.abs(best.errors[free])) + self._floor
            if usual[free].all():
                break
            free &= usual
        return best

    def _rounded(self, number: float, places: int) -> float:
        """To so many digits, or to as many more as keep it within the errors that do not matter."""
        rounded = (significant(number, each) for each in range(places, 17))
        return next((each for each in rounded if abs(each - number) <= self._floor), number)

    def _loss(self, errors: Floats) -> float:
        return self._independence * len(errors) * log(float(np.abs(errors).mean()) + self._floor)

    def _linear(self, moments: Indices, design: Floats, free: Mask) -> Iterator[Piece[Term]]:
        """Fits to the `free` moments, with ever more terms."""
        target, cheapest = self._target[moments], np.inf
        squares, chosen = (
            LeastSquares(design[:, free], target[free], self._costs, 0.0, self._independence * len(moments)),
            list[int](),
        )
        for size in range(1, min(_MOST_TERMS, int(free.sum()) // 4) + 1):
            if size <= 2:
                chosen = squares.best(size)[0]
            elif (more := squares.extended(chosen))[1] < np.inf:
                chosen = more[0]
            if not chosen:
                return
            gains = [significant(each, 4) for each in squares.solve(chosen)[0]]
            values = np.array(gains) @ design[chosen]
            offset = self._rounded(float(np.median((target - values)[free])), 6)
            errors = target - np.clip(values + offset, target.min(), target.max())
            cost = self._loss(errors) + self._costs[chosen].sum()
            if cost > cheapest + 10:
                return
            cheapest = min(cheapest, cost)
            law = linear_term(gains, [*map(self._term, chosen)], offset)
            yield Piece(moments, self._limited(law, target), errors, cost)

    def _limited(self, law: Term, target: Floats) -> Term:
        """A value that keeps coming back is a limit. Any other is only as far as the examples went."""
        for function, side in BOUNDS:
            bound, widest = (side * (side * each).max() for each in (target, self._finite))
            held = [
                end
                for end, among in ((bound, target), (widest, self._finite))
                if (among == end).sum() > 2 and self._is_limit(end)
            ]
            limit = held[0] if held else self._rounded(widest + (widest - self._finite.mean()) / 2, 6)
            law = Call(function, (law, Const(float(limit))))
        return law


def _whole_rows(design: Floats) -> Floats:
    """A term that is ever absent is of no use."""
    return np.where(np.isfinite(design).all(axis=1, keepdims=True), design, 0.0)
