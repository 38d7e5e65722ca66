"""The formula that comes nearest to an action's values on some moments, exactly or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.fitting import Fitted, Fitter
from knomic.learning.formulas.growing import Grower
from knomic.learning.formulas.noise import Noise
from knomic.learning.formulas.seeds import monomials
from knomic.learning.formulas.shapes import Factor, Formula, Product
from knomic.learning.laws.squares import EXACT, LeastSquares
from knomic.learning.laws.targets import Target
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import remembers, unshaped
from knomic.learning.terms.source import Quantities
from knomic.program.memory import Rate
from knomic.program.terms import Call, Term, inputs_of, parts_of
from knomic.traces.runs import runs_of

_FEWEST_SAMPLED, _MOST_SAMPLED = 64, 120
_WIDTH, _STEPS = 3, 2  # of a full search, and the steps of one that starts from a formula
_ROUGH_STEPS = 6
_LEAST_HELD = 3  # steps at a limit
_FAR = 6.0  # times the usual error, beyond which a moment is another law's, or a slip
_TRAILING = 0.7  # the correlation with the command at which a rate is taken to follow from it
_PER_EPISODE = 4.0  # nats, for each demonstration whose errors would be smaller by a factor of e
_FINEST = 1e-6  # of the values' spread


@dataclass(frozen=True)
class Curve:
    formula: Formula
    term: Term
    cost: float
    exact: bool


class Curves:
    """`shared` are laws that are in use elsewhere, of which this one may be a multiple."""

    def __init__(self, target: Target, shared: Sequence[Term] = ()) -> None:
        self._shared = [unshaped(each) for each in shared if isinstance(each, Call)]
        self.target, self._regressors, self._frame = target, target.regressors, target.regressors.frame
        self._found: dict[bytes, Curve | None] = {}

    def best(self, moments: Indices) -> Curve | None:
        """Moments that are far off are left out, and a late expert's each get their own lag."""
        moments = self._sample(moments)
        if (key := moments.tobytes()) not in self._found:
            self._found[key] = self._searched(moments, Formula(), None)
        return self._found[key]

    def adapted(self, moments: Indices, curve: Curve | None) -> Curve | None:
        """A quick search, for some of the moments that a curve or a constant was found for."""
        return self._searched(self._sample(moments), curve.formula if curve else Formula(), _STEPS)

    def slopes(self, curve: Curve, moments: Indices) -> Floats:
        """How the curve moves with each of its numbers."""
        return curve.formula.evaluated(self._values[:, :, moments].mean(axis=0))[1]

    @cached_property
    def _atoms(self) -> tuple[Quantities, Mask]:
        """What follows from the command gives it nearly, and leaves the agent waiting for itself.
        Only its gap from a parameter is of use.

        A value that is kept from a drifting sensor fits any run.
        """
        (table, simple), known = self._regressors.atoms(self._shared), self._regressors.catalogue
        effects = known.effects(self._frame.timeline.commands[self.target.series.column.name])

        def usable(term: Term, values: Floats) -> bool:
            names = inputs_of(term)
            if any(isinstance(part, Rate) for part in parts_of(term)):
                return (
                    names.isdisjoint(effects)
                    and abs(np.corrcoef(values, self.target.values)[0, 1]) < _TRAILING
                )
            kept = remembers(term) and any(map(known.doubt_of, names))
            regulated = len(names) > 1 and names - effects <= known.params
            return not kept and (regulated or names.isdisjoint(effects))

        kept = np.array(
            [usable(table.term(k), table.values[k, : len(self._frame)]) for k in range(len(table))], bool
        )
        return table[kept], simple[kept]

    @cached_property
    def _values(self) -> Floats:
        """By lag, atom and moment."""
        return self._regressors.by_lag(self._atoms[0])

    def _searched(self, moments: Indices, seed: Formula, steps: int | None) -> Curve | None:
        if len(moments) < 2:
            return None
        (table, simple), wanted, values = (
            self._atoms,
            self.target.values[moments],
            self._values[:, :, moments],
        )
        floor = max(self.target.slack / 3**0.5, self.target.tolerance.max(), _FINEST * wanted.std(), 1e-150)
        atoms, kept = values[: max(len(values) - 1, 1)].mean(axis=0), np.ones(len(moments), bool)
        found: tuple[Fitter, Fitted] | None = None
        for turn in range(2 + (len(values) > 1)):
            sample = atoms[:, kept], table.costs, wanted[kept]
            frame, seeds = self._frame[moments[kept]], [found[1].formula if found else seed, Formula()]
            if (
                not steps and not turn
            ):  # what sets demonstrations apart is plainest with no allowance for them
                rough = Grower(Fitter(*sample, Noise(frame, floor, shared=False)), simple)
                seeds += [*monomials(*rough.library, wanted[kept]), *_sums(*sample)]
                seeds += (each.formula for each in rough.grown(seeds, _WIDTH - 1, _ROUGH_STEPS))
            fitter = Fitter(*sample, Noise(frame, floor))
            limits = (1, steps) if steps else (1 if turn else _WIDTH,)
            if not (grown := Grower(fitter, simple).grown(seeds, *limits)):
                break
            fitted = _safest(grown, fitter.noise, self.target.negligible)
            found = fitter, fitted
            errors = np.abs(
                np.nan_to_num([wanted - fitted.formula.evaluated(e)[0] for e in values], nan=np.inf)
            )
            near = errors.min(axis=0) <= _FAR * max(np.median(errors.min(axis=0)), floor)
            settled = len(values) == 1 and np.array_equal(near, kept)
            if steps or settled or (fitted.exact and near.all()):
                break
            atoms, kept = np.take_along_axis(values, errors.argmin(axis=0)[None, None], axis=0)[0], near
        if not found:
            return None
        fitter, fitted = found
        formula = fitter.rounded(fitted).formula
        return Curve(formula, formula.term(table.term, fitter.atoms), fitted.size, fitted.exact)

    def _sample(self, moments: Indices) -> Indices:
        """Evenly spread, without the slips and the middles of the stretches on which the value stays."""
        moments = moments[self.target.ordinary[moments]]
        values, entry = self.target.values[moments], self._frame.entry[moments]
        if len(moments) < 2:
            return moments
        stretches = runs_of(values + 1j * entry)
        ends = np.zeros(len(moments), bool)
        ends[stretches.start] = ends[stretches.stop - 1] = True
        free = ~self._saturated(moments) & ~self._slipped(values)
        steady = stretches.lengths.mean() > 8
        chosen = moments[free & (ends | (not steady))] if free.sum() > 3 else moments[ends]
        most = int(np.clip(len(chosen) // 6, _FEWEST_SAMPLED, _MOST_SAMPLED))
        return chosen[np.unique(np.linspace(0, len(chosen) - 1, most).astype(np.intp))]

    def _saturated(self, moments: Indices) -> Mask:
        """Those at a demonstration's highest or lowest value, if it stays there and also goes between."""
        values, saturated = self.target.values[moments], np.zeros(len(moments), bool)
        for part in np.split(
            np.arange(len(moments)), np.flatnonzero(np.diff(self._frame.first[moments])) + 1
        ):
            distinct, counts = np.unique(values[part], return_counts=True)
            for end in (0, -1):
                shared = len(set(self._frame.first[moments[values == distinct[end]]].tolist())) > 1
                far = distinct[end] == np.sort(values)[end]
                if (shared and far) or (
                    len(distinct) > 2 and counts[end] >= max(_LEAST_HELD, 2 * np.median(counts))
                ):
                    saturated[part] |= values[part] == distinct[end]
        return saturated

    def _slipped(self, values: Floats) -> Mask:
        """A late expert's lone departures."""
        if self._regressors.lags == 1 or len(values) < 3:
            return np.zeros(len(values), bool)
        before, after = np.r_[values[1], values[:-1]], np.r_[values[1:], values[-2]]
        apart = np.abs(values - np.median([before, values, after], axis=0))
        return np.asarray(apart > _FAR / 2 * np.median(np.abs(values - before)) + 2 * self.target.slack)


def _sums(atoms: Floats, costs: Floats, wanted: Floats) -> Iterator[Formula]:
    squares = LeastSquares(atoms, wanted, costs, EXACT, len(wanted))
    for size in range(2, min(4, len(wanted) - 1)):
        yield Formula((Product(0.0), *(Product(1.0, (Factor((k,)),)) for k in squares.best(size)[0])))


def _safest(found: list[Fitted], noise: Noise, negligible: float) -> Fitted:
    """Unless one is the expert's own, it is chosen also by how it would do on a demonstration that it lacked.

    Small errors then do not matter, and each bend may lead astray elsewhere.
    """
    if (best := min(found, key=lambda each: each.cost)).exact:
        return best
    coarse, weight = noise.coarser(negligible / 2), _PER_EPISODE * max(len(noise.folds), 2)

    def risk(each: Fitted) -> float:
        unseen = np.abs(noise.held_out(each.errors, each.slopes, each.kind)).mean()
        errors = coarse.judged(each.errors)[0] / 2 + weight * np.log(unseen + negligible)
        return float(np.nan_to_num(each.size + priors.BEND * each.formula.bends + errors, nan=np.inf))

    return min(found, key=risk)
