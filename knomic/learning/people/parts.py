"""The parts that the law of one control may add up."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil, log

import numpy as np

from knomic.learning import priors
from knomic.learning.people.quantities import DRIVEN, NEAR, Quantities
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import weighted_sum
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import significant
from knomic.program.memory import Integral
from knomic.program.terms import Const, Input, Term, call, inputs_of

NONE, ONE, READINESS = 0, 1, 2
"""The first parts: padding, an offset, and what a score must reach for either of two opposed keys."""
_FIXED = 3

# Costs, in nats.
_NUMBER, _OFFSET = 4.0, 4.0
_UNMOVED = 2.0  # for a sensor that no control moves
_ADRIFT = 6.0  # for the integral of an error that this control cannot correct, or does not otherwise
_AGAIN = 2.0  # for using an input twice
_NOISE = 10.0  # for a quantity that only jitters here
_AFAR = 3.0  # for a difference that no run brings near zero, and so is no error
_SIZE, _LIMITED = 4.0, 3.5  # for a quantity without its sign, and for one within limits
_LOPSIDED = 10.0  # for a part with which opposed keys would not mirror each other
_DOUBTFUL = 15.0  # in a rough pass, for whatever might pass for a gain
_WANTED = 1.0  # less than elsewhere, for a parameter alone
_FAMILIAR = 1.0  # less, for a quantity that another stage uses

_LEVELS, _LEVEL_RATIO = 11, 1.4  # at which an error may be limited
_MOST_LIMITED, _MOST_LIMITS = 16, 3


class Parts:
    """What a law of one control may add up: each quantity, and errors that count only up to a limit.

    A limited error is how a speed is asked for: the further away the faster, but no faster than so much.
    """

    def __init__(self, quantities: Quantities, controls: Mapping[int, int]) -> None:
        """`controls` has the number of the control, or of two opposed keys, each with its side."""
        signs = np.sign([*controls.values()] @ quantities.signs[[*controls]])
        moved = quantities.moved[[*controls]].any(axis=0)
        echoes = set().union(*(quantities.echoes[each] for each in controls))
        self._echoes = [k for k in np.flatnonzero(quantities.plain) if quantities.inputs[k] <= echoes]
        self._echoing = np.array([not echoes.isdisjoint(each) for each in quantities.inputs], bool)
        self.quantities, known = quantities, quantities.catalogue
        sensed = np.array([bool(each - known.params) for each in quantities.inputs], bool)
        costs = quantities.costs + _NUMBER + _SIZE * quantities.absolute - DRIVEN * (moved & ~self._echoing)
        self._integral = [isinstance(each.left, Integral) for each in quantities.gauges]
        costs += _ADRIFT * (~moved & self._integral)
        costs -= _WANTED * (quantities.plain & ~sensed)
        costs += _UNMOVED * (sensed & ~quantities.moved.any(axis=0))
        units = dict(zip(known.numbers, known.units.tolist(), strict=True))
        steered = {units[name] for name in quantities.sensors(moved)}
        strange = [bool(each) and steered.isdisjoint(map(units.get, each)) for each in quantities.inputs]
        costs += priors.OTHER_UNIT * (np.array(strange) & ~moved)
        if len(controls) > 1:
            costs += _LOPSIDED * np.array([*map(self._is_lopsided, quantities.inputs)])
        self._controls = controls
        self.signs, self._scales = signs, self._limits(moved)
        self._scale_values = np.array([quantities.frame.values(each) for each in self._scales])
        errors = np.flatnonzero(moved & ~quantities.absolute & ~quantities.bent)
        limited = set(errors[np.argsort(costs[errors], kind="stable")[:_MOST_LIMITED]].tolist())
        table = [(-1, -np.inf, np.inf, 0, cost) for cost in (0.0, _OFFSET, 0.0)]
        for k, cost in enumerate(costs.tolist()):
            table.append((k, -np.inf, np.inf, 0, cost))
            if k in limited:
                table += ((k, *each, cost + _LIMITED + bool(each[2])) for each in self._bounds(k))
        quantity, self._low, self._high, scale, self.costs = np.array(table).T
        self.quantity, self._scale = quantity.astype(np.intp), scale.astype(np.intp)
        self.limited = np.isfinite(self._low) | np.isfinite(self._high)
        self.moved = moved[self.quantity] & (self.quantity >= 0)
        self.capped = self.limited & (self._scale == 0)
        """Limited by a constant, which a law of one part has no need of."""
        unlike = np.diff([self.quantity, self.limited, self._scale], prepend=-1).any(axis=0)
        self.families = np.flatnonzero(unlike | (quantity < 0))
        """The first part of each run of those that differ only in their limits."""

    def _is_lopsided(self, inputs: Collection[str]) -> bool:
        """Whether it sets a sensor that goes both ways against a parameter that is only ever a size."""
        known = self.quantities.catalogue
        own = np.isin(known.numbers, list(inputs))
        two_way = np.minimum(-known.low, known.high) > np.maximum(-known.low, known.high) / 2
        return bool(
            (own & two_way & ~known.is_param).any() and (own & known.is_param & (known.low > 0)).any()
        )

    def _limits(self, moved: Mask) -> list[Term]:
        """One, and the parameters that have the unit of a sensor which the control moves."""
        known, quantities = self.quantities.catalogue, self.quantities
        names = quantities.sensors(moved)
        units = {unit for name, unit in zip(known.numbers, known.units, strict=True) if name in names}
        alike = np.flatnonzero(
            known.is_param & (known.low > 0) & (known.high > known.low) & (known.period == 0)
        )
        rates = sorted((k for k in alike if known.units[k] in units), key=lambda k: "/" not in known.units[k])
        return [Const(1), *(Input(known.numbers[k]) for k in rates[:_MOST_LIMITS])]

    def _bounds(self, quantity: int) -> list[tuple[float, float, int]]:
        values = self.quantities.values[quantity]
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if not (np.isfinite(high - low) and high > low):
            return []
        bounds = list[tuple[float, float, int]]()
        if self.quantities.plain[quantity]:  # its set-point may be any constant
            inner = [significant(each, 3) for each in np.linspace(low, high, _LEVELS)[1:-1]]
            bounds += [(each, np.inf, 0) for each in inner] + [(-np.inf, each, 0) for each in inner]
        if max(low, -high) > high - low:
            return bounds
        known = self.quantities.catalogue
        units = dict(zip(known.numbers, known.units, strict=True))
        for scale, sizes in enumerate(self._scale_values):
            if (
                scale
                and units[min(inputs_of(self._scales[scale]))]
                == units.get(min(self.quantities.inputs[quantity]))
                != ""
            ):
                continue
            top = ceil(log(max(-low, high) / np.nanmean(sizes), _LEVEL_RATIO))
            levels = (significant(_LEVEL_RATIO ** (top - k - 1), 2) for k in range(_LEVELS))
            bounds += ((-each, each, scale) for each in levels)
        return bounds

    @property
    def plain_costs(self) -> Floats:
        """With everything dear but the quantities that the control moves."""
        plain = (self.moved & ~self.quantities.bent[self.quantity]) | (self.quantity < 0)
        return np.asarray(self.costs + _DOUBTFUL * ~plain)

    def costs_beside(self, familiar: Collection[int]) -> Floats:
        """Where some parts are in use for this control, the like of them are cheaper."""
        return np.asarray(self.costs - _FAMILIAR * np.isin(self.quantity, self._used(familiar)))

    def _used(self, parts: Collection[int]) -> list[int]:
        return [int(self.quantity[each]) for each in parts if each >= _FIXED]

    def gauges(self, parts: Collection[int]) -> list[Gauge]:
        return [self.quantities.gauges[k] for k in self._used(parts)]

    def values(self, rows: Indices, parts: Sequence[int] | None = None) -> Floats:
        chosen = np.arange(len(self.costs)) if parts is None else np.array(parts, np.intp)
        values = self.quantities.values[np.ix_(self.quantity[chosen], rows)]
        if len(limited := np.flatnonzero(self.limited[chosen])):
            own = chosen[limited]
            scales = self._scale_values[:, rows][self._scale[own]]
            values[limited] = np.minimum(
                np.maximum(values[limited], self._low[own, None] * scales), self._high[own, None] * scales
            )
        fixed = np.flatnonzero(chosen < _FIXED)
        values[fixed] = (chosen[fixed] != NONE)[:, None]
        return np.asarray(values)

    def effects(self, rows: Indices) -> tuple[Floats, Mask]:
        """For each part, from -1 to 1, how more of the control makes it go here. Also which hold an echo."""
        quantities, values = self.quantities, self.quantities.values[:, rows[::4]]
        sides = np.nan_to_num(np.sign(values[quantities.signed]).mean(axis=1))
        signs = self.signs * np.where(quantities.signed != np.arange(len(sides)), sides, 1)
        centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
        for echo in self._echoes:
            bent = quantities.bent & [quantities.inputs[echo] <= each for each in quantities.inputs]
            along = np.sign(centred[bent] @ centred[echo]) * self.signs[echo]
            signs[bent] = np.where(quantities.like[bent] == echo, signs[bent], along)
        signs = np.where(signs != 0, signs, quantities.trailing(self._controls, np.unique(rows)))
        return np.where(self.quantity < 0, 0, signs[self.quantity]), self._echoing[self.quantity]

    def surcharges(self, rows: Indices) -> Floats:
        """For each part, what more it costs on these rows."""
        quantities = self.quantities
        sizes = np.abs(quantities.values[:, rows])
        runs = np.flatnonzero(np.diff(quantities.frame.entry[rows], prepend=-1))
        afar = np.fmin.reduceat(sizes, runs, axis=1) > NEAR * np.fmax.reduceat(sizes, runs, axis=1)
        values = quantities.values[:, rows[np.diff(rows, prepend=-1) > 0]]
        noise = np.nanmean(np.diff(values) ** 2, axis=1) > np.nanvar(values, axis=1)
        more = _AFAR * (quantities.paired & (afar.mean(axis=1) > 0.5)) + _NOISE * (
            noise & (len(runs) < len(rows) / 3)
        )
        return np.asarray(np.where(self.quantity < 0, 0, more[self.quantity]))

    def mismatch(self, shape: Sequence[int]) -> float:
        """What it costs to use an input again, and the integral of an error without the error."""
        quantities, used = self.quantities, self._used(shape)
        inputs = [quantities.inputs[k] for k in used]
        adrift = sum(self._integral[k] and quantities.like[k] not in used for k in used)
        return float(_AGAIN * (sum(map(len, inputs)) - len(set().union(*inputs))) + _ADRIFT * adrift)

    def term(self, part: int) -> Term:
        if part < _FIXED:
            return Const(int(part != NONE))
        inner, scale = (
            self.quantities.gauges[int(self.quantity[part])].term,
            self._scales[int(self._scale[part])],
        )
        low, high = float(self._low[part]), float(self._high[part])
        if np.isfinite(low) != np.isfinite(high):
            return call("max", inner, Const(low)) if np.isfinite(low) else call("min", inner, Const(high))
        if not np.isfinite(high):
            return inner
        if isinstance(scale, Const):
            return call("clip", inner, Const(low), Const(high))
        return call("clip", inner, weighted_sum([(low, scale)]), weighted_sum([(high, scale)]))
