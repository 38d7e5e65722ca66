"""How well a stage's laws give noisy commands: a short law for each number, and odds for each choice."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.squares import LeastSquares
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.targets import FEW_VALUES
from knomic.learning.preparing.magnitudes import quantities
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spread
from knomic.learning.stages.multiples import Multiples
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import wrap
from knomic.traces.runs import episodes_of
from knomic.traces.trace import Series, Trace

_SHAKY, _OWN = 0.3, 0.3  # the share of rows on which it turns about, and of its moves that no input gives
_STRETCH, _MOST_STRETCHES, _ROUNDING = 14, 12, 1e-3  # rows, stretches, and the share that an exact law leaves
_TERM, _BENT = 8.0, 5.0  # nats: for a term of a law, and more for a limit on it
_MOST_TERMS, _MOST_PAIRS, _MOST_FITTED = 2, 120, 300
_LIMITS = (0.4, 0.75)  # the quantiles of a gap at which it may be limited
_KNEES = (0.15, 0.3, 0.5, 0.7, 0.85)  # and those of an input
_LUCK, _LEAST_ROWS = 0.8, 6  # the share of the noise that a law may leave, and its rows for each term
_BETWEEN, _GRADED = (
    0.4,
    0.2,
)  # of a term's range on either side of its middle, and the rows that must be there
_FINEST = 0.02  # of a command's spread, below which no error counts
_TAILS = 8.0  # the degrees of freedom of the errors
_SLEWS = np.array([2.5, 3.5, 5.0, 8.0, 12.0])  # in a step, as multiples of the noise
_CARRIES, _CARRIED = np.array([0.0, 0.5, 0.7, 0.85]), 0.85  # and the share of the errors that one may leave
_EN_ROUTE = 1.5  # nats, for a command that is still on its way to the law


def is_number(series: Series) -> bool:
    return not series.labels and len(np.unique(series.data)) > FEW_VALUES


@np.errstate(all="ignore")
def is_shaky(trace: Trace, series: Series) -> bool:
    """Whether it has noise of its own: it turns about all the time, and not because an input does."""
    moves = np.nan_to_num(np.diff(series.data), posinf=0, neginf=0)
    if not is_number(series) or (moves[1:] * moves[:-1] < 0).mean() < _SHAKY:
        return False
    sensors = [each for each in trace.inputs.values() if each.column.role == "sensor" and not each.labels]
    rows = 1 + np.flatnonzero(moves)[:: len(moves) // _MOST_FITTED + 1]
    late = Multiples(series.data, 0.0, LAG).of(sensors, rows, _LEAST_ROWS)
    if sum(fits[rows].mean() for fits in late.values()) > _OWN:  # it is exact, and only late
        return False
    numeric = [each.data for each in sensors]
    jitter = np.nan_to_num(np.diff([series.data, *numeric]), posinf=0, neginf=0)
    jitter = jitter[:, (moves != 0) & (np.abs(moves) <= np.quantile(np.abs(moves), 0.9))]
    if not numeric or jitter.shape[1] < 3:
        return True
    if _own_share(jitter[:, :: jitter.shape[1] // (10 * _MOST_FITTED) + 1]) <= _OWN:
        return False
    # Exact laws that differ from stage to stage, or that wrap or meet limits, still fit short stretches.
    starts = spread(np.arange(0, jitter.shape[1] - _STRETCH, _STRETCH), _MOST_STRETCHES)
    exact = sum(_own_share(jitter[:, start : start + _STRETCH]) < _ROUNDING for start in starts)
    return exact <= _OWN * len(starts)


def _own_share(jitter: Floats) -> float:
    """Of the first row's variance, what no few of the other rows give."""
    squares = LeastSquares(jitter[1:], jitter[0], np.zeros(len(jitter) - 1), 0.0, 1.0)
    return squares.best(2 * _MOST_TERMS)[1]


def is_noisy(trace: Trace) -> bool:
    """Whether at least half of the actions that are numbers are shaky, and a third of all."""
    shaky = sum(is_shaky(trace, each) for each in trace.actions.values())
    return (
        bool(shaky)
        and 2 * shaky >= sum(map(is_number, trace.actions.values()))
        and 3 * shaky >= len(trace.actions)
    )


class Laws(NamedTuple):
    """Of one stage: what they give for each number on every row, and what the choices cost there."""

    given: Floats
    choices: Floats
    terms: dict[tuple[int, int], float]  # the cost of each, by its action and its atom


def cost_of(laws: Iterable[Laws]) -> float:
    """A term that several stages use for one action is paid for once."""
    uses = [term for each in laws for term in each.terms.items()]
    return sum(dict(uses).values()) + priors.SHARED_LAW * len(uses)


def given_by(laws: Sequence[Laws], labels: Indices) -> Floats:
    """Each number on each row, by the laws of that row's stage."""
    return np.array([each.given for each in laws])[labels, :, np.arange(len(labels))].T


class Emissions:
    """For the `rows` of a trace. `noise`, `slew` and `carry` have a value for each number that is sent.

    A number carries that share of its last error over, as a smoothed command or a wandering hand does.
    """

    def __init__(self, trace: Trace, catalogue: Catalogue, rows: Indices) -> None:
        actions = list(trace.actions.values())
        sent = np.array([each.data[rows] for each in actions if is_number(each)])
        self._known = np.isfinite(sent)
        sent = _scaled(sent)
        episode = np.searchsorted(episodes_of(trace).stop, rows, "right")
        self.opening: Mask = np.diff(episode, prepend=-1) != 0
        self.sent, self._before = sent, np.where(self.opening, sent, np.roll(sent, 1, axis=1))
        choices = (np.isnan(e.data) if is_number(e) else e.data for e in actions)
        self._choices = [
            np.unique_inverse(np.nan_to_num(e[rows], nan=np.pi)).inverse_indices for e in choices
        ]
        self._choices = [each for each in self._choices if each.any()]
        self._atoms, self._costs = _atoms(trace, catalogue, rows)
        self.noise = np.maximum(np.median(np.abs(sent - self._before), axis=1), _FINEST)[:, None]
        self.slew, self.carry = np.full(self.noise.shape, np.inf), np.zeros(self.noise.shape)

    def __len__(self) -> int:
        return len(self.opening)

    def fitted(self, rows: Indices, settled: Mask, most: int = _MOST_TERMS) -> Laws:
        """To some rows. A number is fitted only where it has `settled`."""
        given, choices = np.zeros(self.sent.shape), np.zeros(len(self))
        terms: dict[tuple[int, int], float] = {}
        for k in range(len(given)):
            own = rows[settled[k, rows] & self._known[k, rows]]
            given[k], atoms = self._law(k, own if len(own) > len(rows) / 4 else rows, most)
            terms |= {(k, each): float(self._costs[each]) for each in atoms}
        for codes in self._choices:
            counts = np.bincount(codes[rows], minlength=codes.max() + 1) + 0.02
            choices -= np.log(counts / counts.sum())[codes]
        return Laws(given, choices, terms)

    def _law(self, action: int, rows: Indices, most: int) -> tuple[Floats, list[int]]:
        """Terms are added while they pay."""
        count, few, costs = len(rows), rows[:: len(rows) // _MOST_FITTED + 1], self._costs
        carry = self.carry[action, 0]
        wanted = (self.sent[action, few] - carry * self._before[action, few]) / (1 - carry)
        squares = LeastSquares(self._atoms[:, few], wanted, costs, 0.0, count)
        ratio = wanted.var() * ((1 - carry) / self.noise[action, 0]) ** 2

        def price(share: float) -> float:
            return count / 2 * float(np.log(max(share * ratio, 1)) + min(share * ratio, 1))

        chosen, best = list[int](), price(1.0)
        for size in range(1, most + 1):
            if (
                best - price(_LUCK / max(ratio, 1)) < _TERM * size
                or count < _LEAST_ROWS * size
                or not len(costs)
            ):
                break
            terms, share = squares.best(size)
            if terms and (total := price(share) + costs[terms].sum()) < best:
                chosen, best = terms, total
        if not chosen:
            return np.full(len(self), wanted.mean()), chosen
        gains, offset = squares.solve(chosen)
        given, low, high = gains @ self._atoms[chosen] + offset, wanted.min(), wanted.max()
        return np.clip(given, 2 * low - high, 2 * high - low), chosen

    def surprise(self, laws: Laws) -> Floats:
        """For each row, in nats."""
        least = np.minimum(*self._either(laws.given, self.slew)) + np.log(self.noise)
        return np.asarray((least * self._known).sum(axis=0) + laws.choices)

    def adapt(self, given: Floats, among: Mask | slice = slice(None)) -> Mask:
        """Set the noise and the slew by what the stages give on some rows. Returns what has settled."""
        totals = [
            np.minimum(*self._either(given, each * self.noise))[:, among].sum(axis=1) for each in _SLEWS
        ]
        pays = np.min(totals, axis=0) + _TERM < self._either(given, self.slew)[0][:, among].sum(axis=1)
        self.slew = np.where(pays, _SLEWS[np.argmin(totals, axis=0)], np.inf)[:, None] * self.noise
        errors = np.where(self._known, np.abs(self._errors(given)), np.nan)
        self.noise = np.fmax(1.4 * np.nanmedian(errors[:, among], axis=1), _FINEST)[:, None]
        return np.less_equal(*self._either(given, self.slew))

    def carry_over(self, given: Floats) -> bool:
        """Set the carry by what the stages give. Returns whether there is any."""
        sizes = [
            np.median(np.abs(self.sent - given - each * (self._before - given)), axis=1) for each in _CARRIES
        ]
        pays = np.min(sizes, axis=0) < _CARRIED * np.where(sizes[0] > _FINEST, sizes[0], 0)
        self.carry = (_CARRIES[np.argmin(sizes, axis=0)] * pays)[:, None]
        return bool(pays.any())

    def _errors(self, given: Floats) -> Floats:
        return self.sent - given - self.carry * (self._before - given)

    def _either(self, given: Floats, slew: Floats) -> tuple[Floats, Floats]:
        """Each command's cost if it is the law's, and if it moves toward that at full speed."""
        reached = np.clip(given, self._before - slew, self._before + slew)
        errors = self._errors(given) / self.noise, (self.sent - reached) / self.noise / 2**0.5
        settled, moving = ((_TAILS + 1) / 2 * np.log1p(each**2 / _TAILS) for each in errors)
        return settled, np.where(reached == given, np.inf, moving + _EN_ROUTE)


def _scaled(values: Floats) -> Floats:
    """Each row in its own standard deviations, with its mean for what is absent."""
    values = np.where(np.isfinite(values), values, np.nan)
    centred = values - np.nanmean(values, axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(centred / np.nanstd(values, axis=1, keepdims=True), posinf=0, neginf=0))


def _atoms(trace: Trace, known: Catalogue, rows: Indices) -> tuple[Floats, Floats]:
    """The inputs and the gaps between like ones, which may be limited, and their costs."""
    inputs = np.array([quantities(trace.inputs[name])[rows] for name in known.numbers]).reshape(-1, len(rows))
    inputs = inputs.clip(known.low[:, None], known.high[:, None])
    shared = np.minimum(known.high[known.first], known.high[known.second])
    shared -= np.maximum(known.low[known.first], known.low[known.second])
    widest = np.maximum(*((known.high - known.low)[each] for each in (known.first, known.second)))
    pairs = np.argsort(-np.nan_to_num(shared / widest, nan=-np.inf), kind="stable")[:_MOST_PAIRS]
    gaps, period = inputs[known.first[pairs]] - inputs[known.second[pairs]], known.pair_period[pairs, None]
    gaps = np.nan_to_num(np.r_[inputs, np.where(period > 0, wrap(gaps, period, -period / 2), gaps)])
    costs = _TERM + np.r_[known.doubt, 1 + known.pair_doubt[pairs]]
    signed = np.flatnonzero((gaps.min(axis=1, initial=0) < 0) & (gaps.max(axis=1, initial=0) > 0))
    limits = np.quantile(np.abs(gaps[signed]), _LIMITS, axis=1, keepdims=True) if len(signed) else ()
    limited = [gaps[signed].clip(-each, each) for each in limits]
    knees = np.quantile(gaps[: len(inputs)], _KNEES, axis=1, keepdims=True) if len(inputs) else ()
    bent = [side(gaps[: len(inputs)], each) for each in knees for side in (np.minimum, np.maximum)]
    dearer = np.r_[np.tile(costs[signed], len(limited)), np.tile(costs[: len(inputs)] + _BENT, len(bent))]
    atoms = np.vstack([gaps, *limited, *bent])
    graded = ~_are_steps(atoms)
    return _scaled(atoms[graded]), np.r_[costs, dearer + _BENT][graded]


def _are_steps(values: Floats) -> Mask:
    """Whether each row of values keeps to its two ends. A law of it would be two stages in disguise."""
    low, high = np.quantile(values, [0.05, 0.95], axis=1, keepdims=True)
    between = np.abs(values - (low + high) / 2) < _BETWEEN * (high - low)
    return np.asarray(between.mean(axis=1) < _GRADED)
