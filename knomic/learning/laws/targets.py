"""The values that a law is to give, and which of them a term does give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning.laws.lateness import at_one_lag
from knomic.learning.laws.regressors import CLOSE, Regressors, name_of
from knomic.learning.preparing.magnitudes import exact_numbers, is_single, is_vast, ordinary, rounding_error
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import builds_on, is_call, is_computed, is_kept, summands
from knomic.learning.terms.frame import Frame, latest, numbers
from knomic.learning.terms.rounding import digits
from knomic.program.terms import Term
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

FEW_VALUES = 6
NEGLIGIBLE = 0.005
"""Of an action's range."""
_PROBED, _NARROWEST = 20_000, 2.0
_STAYING, _OFTEN = 4, 0.1  # steps in a row, or a share of all, on which a value is a constant of its own
_PLAIN_DIGITS = 6
_FRESH, _STALE = 6.0, 0.3  # what it is worth to give a new value, and one that merely stays as it was


@dataclass(frozen=True, eq=False)
class Law:
    term: Term
    cost: float
    fits: Mask  # by moment
    rival: Term | None = None  # another that fits the same moments


class Target:
    """An action's values on some rows, one for each moment of the regressors. `slack` may be given."""

    def __init__(self, regressors: Regressors, series: Series, rows: Indices, slack: float = 0.0) -> None:
        self.regressors, self.series, frame = regressors, series, regressors.frame
        self._rows = rows
        self.raw, self.values = series.data[rows], numbers(series, rows)
        self.exact = exact_numbers(series, rows) if is_vast(series) else None
        self.ordinary = ordinary(self.values)
        # A value that stays says little: a sensor that echoes the command fits those too.
        fresh = np.r_[True, (self.values[1:] != self.values[:-1]) | (frame.entry[1:] != frame.entry[:-1])]
        self.worth = np.where(fresh, _FRESH, _STALE)
        self.changes = (series.data[rows] != series.data[rows - 1]) & (rows > frame.first)
        self.few = len(np.unique(self.values)) <= FEW_VALUES
        self.step, self.slack, self.tolerance = 0.0, 0.0, np.zeros(len(rows))
        self.bases: list[tuple[Term, float, Floats]] = []
        if series.column.numeric:
            self.step, self.slack = (0.0, slack) if slack else resolution(self.values)
            if not (slack or self.step) and self._is_computed_from_episode(frame):
                self.step, self.slack = resolution(series.data[:_PROBED])
            moves = np.abs(np.diff(self.values, prepend=np.inf)) + np.where(
                np.diff(frame.entry, prepend=-1), np.inf, 0
            )
            self.worth = (
                np.where(
                    fresh,
                    np.clip(np.nan_to_num(np.log(moves / self.slack / 2), nan=_FRESH), _STALE, _FRESH),
                    _STALE,
                )
                if self.step and not self.few
                else self.worth
            )
            sizes = np.abs(self.values)
            narrow = np.ptp(self.raw) > 0 and np.ptp(self.values) < 0.1 * sizes.min()
            self.bases = self._large_bases() if narrow or np.median(sizes) > 1 / CLOSE else []
            size = np.where(self.ordinary, sizes, 0)
            # Values may have been computed in 32 bits, but an offset must not pass for that.
            share = 6e-8 * is_single(self.values) if self.bases else 3e-7
            self.tolerance = np.minimum(size, 1e6) * share * (series.column.kind == "float")

    def __len__(self) -> int:
        return len(self.values)

    def _is_computed_from_episode(self, frame: Frame) -> bool:
        """Whether there are several values, but too few to show a step, as where each episode has its own."""
        return (
            len(np.unique(self.values)) > 2
            and self.changes.sum() < len(np.unique(frame.first)) + len(self) / 20
        )

    def law(self, term: Term, cost: float) -> Law:
        slack = self.slack_for(term)
        if self.exact is None:
            values = self.regressors.at(term)
            values = at_one_lag(values, self.values, self.regressors.frame) if is_kept(term) else values
            fits = self.given_by(values, slack)
            own = builds_on(term, self.series.column.name)
            adds_up = own and self.regressors.lags == 1
            return Law(term, cost, self._without_drift(term, fits, slack) if adds_up else fits)
        slack = 0.5 if isinstance(summands(term)[1], int) and is_call(term, "+", "-") else slack
        return Law(term, cost, np.logical_or.reduce(np.abs(self.gaps(term)) <= slack))

    def _without_drift(self, term: Term, fits: Mask, slack: float) -> Mask:
        """The small errors of a law that builds on its own past add up, unless they are those of rounding."""
        drift = np.cumsum(np.where(fits, nearest(self.gaps(term)), 0))
        afresh = ~fits | (np.diff(self.regressors.frame.rows, prepend=-2) != 1)
        allowed = 1.5 * slack + self.tolerance * len(fits) ** 0.5
        return np.asarray(fits & (np.abs(drift - drift[np.maximum(latest(afresh), 0)]) <= allowed))

    @cached_property
    def negligible(self) -> float:
        return negligible(self.series, self._rows, self.slack)

    def slack_for(self, term: Term) -> float:
        """A law that builds on a rounded command has that error too."""
        return self.slack * is_computed(term) * (1 + builds_on(term, self.series.column.name))

    def given_by(self, values: Floats, slack: float = 0.0) -> Mask:
        fits: Mask = ((np.abs(values - self.values) <= self.tolerance + slack) | (values == self.values)).any(
            axis=0
        )
        return fits

    def gaps(self, term: Term) -> Floats:
        """The values less the term, by lag and moment."""
        if self.exact is None:
            return self.values - self.regressors.at(term)
        return np.asarray(self.exact - self.regressors.late.exact(term).reshape(-1, len(self)), float)

    def is_passing(self, constant: Law) -> bool:
        """Whether the command merely came to this value: in passing, or by a sum in one demonstration."""
        if not self.series.column.numeric:
            return False
        frame, [value] = self.regressors.frame, self.values[constant.fits][:1]
        if np.ptp(frame.first) and not np.ptp(frame.first[constant.fits]) and digits(value) > _PLAIN_DIGITS:
            return self.series.column.kind == "float" and bool(self.ordinary[constant.fits].all())
        stays = runs_of(np.where(constant.fits, frame.entry, -1))
        brief = stays.lengths[constant.fits[stays.start]].max() < _STAYING
        return bool(not self.few and brief and constant.fits.mean() < _OFTEN)

    def missed(self, law: Law, among: Mask) -> float:
        """The share of some moments' worth that a law does not give."""
        return float(self.worth @ (among & ~law.fits) / (self.worth @ among))

    def gain(self, law: Law, among: Mask) -> float:
        return float(self.worth @ (law.fits & among)) - law.cost

    def may_copy(self, term: Term) -> bool:
        """Whether its unit lets it pass through."""
        name, unit = name_of(term), self.series.column.unit
        return (
            not unit
            or name is None
            or self.regressors.frame.timeline.trace.inputs[name].column.unit in ("", unit)
        )

    def _large_bases(self) -> list[tuple[Term, float, Floats]]:
        """Large inputs that the values stay close to, as a deadline does to the time, with the gaps."""
        _, firsts = np.unique(self.raw, return_index=True)
        probes = firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), 12)).astype(np.intp)]
        copies, found = self.regressors.copies(probes), []
        apart = np.abs(self.regressors.by_lag(copies)[0] - self.values[probes])
        close = np.flatnonzero((apart < CLOSE * np.abs(self.values[probes])).mean(axis=1) > 0.3)
        for index in close[np.argsort(np.median(apart[close], axis=1), kind="stable")][:3]:
            if name_of(term := copies.term(index)) and self.may_copy(term):
                lagged = self.gaps(term)
                gaps, least = lagged[0], np.abs(lagged).min(axis=0)
                stored = self.regressors.at(term)[0][probes], self.values[probes]
                share = 6e-8 if any(map(is_single, stored)) else 1e-13 * (self.exact is None)
                # Rounding errs in both directions, and by little.
                steady = abs(np.sign(np.nan_to_num(gaps[probes])).mean()) > 0.9
                if (least > np.maximum(np.abs(self.values) * share, self.slack * (not steady))).mean() > 0.3:
                    found.append((term, float(copies.costs[index]), gaps))
        return found


def nearest(gaps: Floats) -> Floats:
    """For each moment, the gap at the lag at which it is smallest."""
    best = np.nan_to_num(np.abs(gaps), nan=np.inf).argmin(axis=0)
    return np.asarray(np.take_along_axis(gaps, best[None], axis=0)[0])


def negligible(series: Series, rows: Indices, slack: float) -> float:
    """The size of an error that hardly matters. It is less where the values keep to a narrow range."""
    every, own = (
        each[ordinary(each)] for each in (series.data[:: len(series.data) // _PROBED + 1], series.data[rows])
    )
    whole = (np.ptp(every) or np.abs(every).max()) if len(every) else 0
    narrow = _NARROWEST * np.ptp(own) if len(own) else 0
    return max(NEGLIGIBLE * float(min(whole, narrow or whole)), slack, 1e-150)


def resolution(values: Floats) -> tuple[float, float]:
    """The step that the values were rounded to, or zero, and how far a computed value may thus be off.

    A few values show a step only if they are many steps apart.
    """
    distinct, least = np.unique(values[ordinary(values)]), rounding_error(values)
    for places in range(7):
        if len(distinct) > 1 and np.array_equal(np.round(distinct, places), distinct):
            steps = np.round(distinct * 10.0**places)
            common = int(np.gcd.reduce(steps.astype(np.int64))) if np.abs(steps).max() < 2**53 else 1
            many = len(distinct) > 2 * FEW_VALUES
            if many or (len(distinct) > 2 and common == 1 and np.ptp(steps) >= 20):
                step = round(10.0**-places * (common if common in (2, 5, 10, 25, 50, 100) else 1), places)
                return step, max(0.5001 * step, least)
            break
    return 0.0, max(1e-9 * min(float(np.abs(distinct).max(initial=0)), 1e3), least)
