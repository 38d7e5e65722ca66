"""The formula that comes nearest to an action's values on some moments, exactly or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.fitting import LONGEST, Fitted, Fitter
from knomic.learning.formulas.growing import Grower
from knomic.learning.formulas.lags import as_seen, at_best_lags
from knomic.learning.formulas.noise import Noise
from knomic.learning.formulas.seeds import sums
from knomic.learning.formulas.shapes import Formula
from knomic.learning.laws.targets import Target
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spread
from knomic.learning.terms.algebra import is_call, remembers, unshaped
from knomic.learning.terms.source import Quantities
from knomic.program.memory import AtEnd, AtStart, Rate, Smoothed
from knomic.program.terms import Call, Const, Input, LastSent, Term, call, inputs_of, parts_of, rewritten
from knomic.traces.runs import runs_of

_FEWEST_SAMPLED, _MOST_SAMPLED = 64, 120
_WIDTH = 3  # of the beam
_FEW_STEPS, _ROUGH_STEPS, _MOST_STEPS = 2, 6, 12  # by which a formula may grow
_LEAST_HELD = 3  # steps at a limit
_FAR = 6.0  # times the usual error, beyond which a moment is another law's, or a slip
_TRAILING = 0.7  # the correlation with the command at which a rate is taken to follow from it
_PER_EPISODE = 4.0  # nats, for each demonstration whose errors would be smaller by a factor of e
_SELF_CONFIRMING, _MOST_BARRED = 0.35, 2  # the gain of a loop through the plant, and the sensors so barred
_TRUST, _LONG = 0.7, 3.0  # what the evidence for an inexact formula counts for, and its excess of length
_STIFFEST, _FINALISTS, _MOST_PROBED = 3.0, 8, 16  # the gain of a loop, and the formulas and moments tried
_DUST = 1e-9  # of its inputs' range, below which a term holds only the errors of arithmetic
_FAINT = 0.01  # the gain of a loop
_BENT, _MOSTLY, _LEAST_SHOWN = 0.2, 0.75, 20  # of a negligible error; of the moments; different values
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
        laws = [each for each in shared if isinstance(each, Call)]
        others = (law for law in laws if LastSent(target.series.column.name) not in parts_of(law))
        self._shared = list(dict.fromkeys([*map(unshaped, laws), *others]))
        self.target, self._regressors, self._frame = target, target.regressors, target.regressors.frame
        self._found: dict[bytes, Curve | None] = {}

    def best(self, moments: Indices) -> Curve | None:
        """Moments that are far off are left out, and a late expert's each get their own lag."""
        moments = self._sample(moments)
        if (key := moments.tobytes()) not in self._found:
            for turn in range(1 + _MOST_BARRED):
                curve = self._found[key] = self._searched(moments, Formula(), thorough=True)
                if not curve or curve.exact or not (effect := self._effect_in(curve.term, moments)):
                    break
                self._bar({effect}, wholly=turn > 0)
        return self._found[key]

    def adapted(self, moments: Indices, curve: Curve | None) -> Curve | None:
        """A quick search, for some of the moments that a curve or a constant was found for."""
        moments = self._sample(moments)
        found = self._searched(moments, curve.formula if curve else Formula(), thorough=False)
        return None if found and self._effect_in(found.term, moments) else found

    def slopes(self, curve: Curve, moments: Indices) -> Floats:
        """How the curve moves with each of its numbers."""
        return curve.formula.evaluated(self._values[:, :, moments].mean(axis=0))[1]

    def corrects_itself(self, term: Term, moments: Indices) -> bool:
        """Whether an error in the command comes back through the plant with the other sign."""
        return sum(self._loops(term, moments).values()) < -_FAINT

    def _effect_in(self, term: Term, moments: Indices) -> str | None:
        """A sensor that follows the command, and that the command would follow in turn.

        Such a law is the plant's and not the expert's. It fits well, and leaves the agent waiting for itself.
        """
        loops = self._loops(term, moments)
        return max(loops, key=loops.__getitem__) if sum(loops.values()) > _SELF_CONFIRMING else None

    def _loops(self, term: Term, moments: Indices) -> dict[str, float]:
        """For each input, how much of an error in the command comes back to the law through the plant."""
        known, frame = self._regressors.catalogue, self._frame[moments[:: len(moments) // _MOST_PROBED + 1]]
        series, small = frame.timeline.commands[self.target.series.column.name], self.target.negligible
        nudges = {name: each for name in sorted(inputs_of(term)) if (each := known.response(name, series))}
        values = frame.values(term)
        moves = {
            name: frame.values(_nudged(term, name, each * small)) - values for name, each in nudges.items()
        }
        return {name: float(np.nan_to_num(np.nanmedian(each))) / small for name, each in moves.items()}

    def _safest(self, found: list[Fitted], fitter: Fitter, moments: Indices) -> Fitted:
        """Unless one is the expert's own, it is chosen also by how it would do in a run that it lacked.

        Small errors then do not matter, each bend may lead astray, and feedback works an error off.
        """
        if (best := min(found, key=lambda each: each.cost)).exact:
            return best
        noise, negligible = fitter.noise, self.target.negligible
        coarse, weight = noise.coarser(negligible / 2), _PER_EPISODE * max(len(noise.folds), 2)

        def risk(each: Fitted, loop: float = 0.0) -> float:
            size = each.size + _LONG * max(each.size - LONGEST, 0) + priors.BEND * each.formula.bends
            unseen = np.abs(noise.held_out(each.errors, each.slopes, each.kind)).mean()
            left = unseen / (1 - np.clip(loop, -_STIFFEST, _SELF_CONFIRMING)) + negligible
            errors = _TRUST * coarse.judged(each.errors)[0] + weight * np.log(left)
            return float(np.nan_to_num(size + errors, nan=np.inf))

        def in_loop(each: Fitted) -> float:
            term = each.formula.term(self._atoms[0].term, fitter.atoms)
            doubt = sum(map(self._regressors.catalogue.doubt_of, inputs_of(term)))
            return risk(each, sum(self._loops(term, moments).values())) + doubt

        trusted = [each for each in found if not self._doubted[list(each.formula.atoms)].any()]
        finalists = (each for among in (found, trusted) for each in nsmallest(_FINALISTS, among, key=risk))
        return min({id(each): each for each in finalists}.values(), key=in_loop)

    @cached_property
    def _doubted(self) -> Mask:
        """The atoms that rest on an input which may have nothing to do with the task."""
        table, known = self._atoms[0], self._regressors.catalogue
        return np.array([any(map(known.doubt_of, inputs_of(table.term(k)))) for k in range(len(table))])

    def _bar(self, effects: set[str], wholly: bool) -> None:
        """Of an effect, at most its gap from a parameter is of use."""
        table, params = self._atoms[0], self._regressors.catalogue.params
        for k in range(len(table)):
            names = inputs_of(term := table.term(k))
            regulated = len(names) > 1 and names - effects <= params and not is_call(term, "*", "/")
            if names & effects and (wholly or not regulated):
                table.costs[k] = np.inf

    @cached_property
    def _atoms(self) -> tuple[Quantities, Mask]:
        """A value that is kept from a drifting sensor fits any run, and a rate may only trail the command."""
        (table, simple), known = self._regressors.atoms(self._shared), self._regressors.catalogue

        def usable(term: Term, values: Floats) -> bool:
            names, kept = (
                inputs_of(term),
                remembers(term) and not isinstance(term, Smoothed) and not is_call(term, "-", "wrap"),
            )
            if names & self._regressors.echoes or (kept and any(map(known.doubt_of, names))):
                return False
            if names and np.nanmax(np.abs(values)) < _DUST * min(map(known.span_of, names)):
                return False
            rate = any(isinstance(part, Rate) for part in parts_of(term))
            return not rate or abs(np.corrcoef(values, self.target.values)[0, 1]) < _TRAILING

        kept = np.array(
            [usable(table.term(k), table.values[k, : len(self._frame)]) for k in range(len(table))]
        )
        return table[kept], simple[kept]

    @cached_property
    def _values(self) -> Floats:
        """By lag, atom and moment."""
        return self._regressors.by_lag(self._atoms[0])

    def _searched(self, moments: Indices, seed: Formula, thorough: bool) -> Curve | None:
        """A thorough search is made again, narrowly, with the best lags and without the moments far off."""
        if len(moments) < 2:
            return None
        wanted, values = self.target.values[moments], self._values[:, :, moments]
        floor = max(self.target.slack / 3**0.5, self.target.tolerance.max(), _FINEST * wanted.std(), 1e-150)
        plain = Noise(self._frame[moments], floor, shared=False)
        atoms, kept = as_seen(values, self._atoms[0].costs, wanted, plain, seed), np.ones(len(moments), bool)
        found = None
        for wide in (True, False) if thorough else (False,):
            if not (turn := self._turn(moments[kept], atoms[:, kept], floor, seed, wide, thorough)):
                break
            fitter, fitted = found = turn
            seed = fitted.formula
            atoms, errors = at_best_lags(values, seed, wanted)
            kept = errors <= _FAR * max(np.median(errors), floor)
            if kept.all() and (fitted.exact or len(values) == 1):
                break
        if not found:
            return None
        fitter, fitted = found
        formula, size, exact = fitter.rounded(fitted).formula, fitted.size, fitted.exact
        if not exact:  # a few moments at a wrong lag, or at a limit, may have bent the expert's own numbers
            simplest = fitter.simplest(fitted, _BENT * self.target.negligible)
            given = at_best_lags(values, simplest, wanted)[1] <= min(2 * floor, self.target.negligible)
            if given.mean() > _MOSTLY and size < 2 * LONGEST and len(np.unique(wanted[given])) > _LEAST_SHOWN:
                formula, size, exact = simplest, min(size, LONGEST), True
        formula = formula.without_less_than(_DUST * np.ptp(wanted), fitter.atoms)
        return Curve(formula, formula.term(self._atoms[0].term, fitter.atoms), size, exact)

    def _turn(
        self, moments: Indices, atoms: Floats, floor: float, seed: Formula, wide: bool, long: bool
    ) -> tuple[Fitter, Fitted] | None:
        (table, simple), frame = self._atoms, self._frame[moments]
        wanted, seeds = self.target.values[moments], [seed, Formula()]
        if wide:  # what sets demonstrations apart is plainest with no allowance for their offsets
            rough = Grower(Fitter(atoms, table.costs, wanted, Noise(frame, floor, shared=False)), simple)
            seeds += [*rough.seeds(), *sums(atoms, table.costs, wanted)]
            seeds += (each.formula for each in rough.grown(seeds, _WIDTH - 1, _ROUGH_STEPS))
        fitter = Fitter(atoms, table.costs, wanted, Noise(frame, floor))
        grown = Grower(fitter, simple).grown(
            seeds, _WIDTH if wide else 1, _MOST_STEPS if long else _FEW_STEPS
        )
        return (fitter, self._safest(grown, fitter, moments)) if grown else None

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
        return spread(chosen, most)

    def _saturated(self, moments: Indices) -> Mask:
        """Those at a demonstration's highest or lowest value, if it stays there and also goes between."""
        values, saturated = self.target.values[moments], np.zeros(len(moments), bool)
        ordered = np.sort(values)
        for part in np.split(
            np.arange(len(moments)), np.flatnonzero(np.diff(self._frame.first[moments])) + 1
        ):
            distinct, counts = np.unique(values[part], return_counts=True)
            for end in (0, -1):
                shared = len(set(self._frame.first[moments[values == distinct[end]]].tolist())) > 1
                far = distinct[end] == ordered[end]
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


def _nudged(term: Term, name: str, nudge: float) -> Term:
    """As it would be if a sensor read more, from the start of the operator on."""

    def change(part: object) -> Term | None:
        if isinstance(part, AtStart | AtEnd):
            return part
        return call("+", Input(name), Const(nudge)) if part == Input(name) else None

    return rewritten(term, change)
