"""Which value an operator gives an action under which conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.knowledge import Case
from knomic.learning.laws.approximation import Approximation
from knomic.learning.laws.clues import as_extreme, contests, contrasts_of, cycles
from knomic.learning.laws.decisions import Decision, decide, with_contest
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.lateness import LAG, allowing_for_lateness, misplaced, slips
from knomic.learning.laws.openings import opening_case
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.scoring import TIDY, gives, misfit, size_of
from knomic.learning.laws.targets import FEW_VALUES, Law
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.dissent import action_dissent
from knomic.learning.search.promptness import is_prompt
from knomic.learning.terms.algebra import builds_on
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.program.memory import Rate
from knomic.program.terms import Const, Term, inputs_of, parts_of
from knomic.traces.trace import Series

Rivals = tuple[Term, Term]
"""What was chosen, and what fits as well."""
_ROUGH = 0.12  # the share of values without an exact law at which an action is approximated
_MOST_SHARED, _MOST_PROBED = 5, 200
_MOST_CONTRASTED = 4  # labels for whose tests it is worth searching backwards
_CELLS = 700_000  # features times moments in one search


@dataclass(frozen=True)
class Fit:
    cases: tuple[Case, ...]
    cost: float
    wrong: Indices  # rows that it does not reproduce
    approximate: bool = False
    late: bool = False  # the commands trail their inputs
    rivals: tuple[Rivals, ...] = ()
    dissenters: frozenset[int] = frozenset()  # episodes that go against the others
    reconciled: bool = True

    @property
    def constant(self) -> bool:
        plain = len(self.cases) == 1 and not self.cases[0].when and isinstance(self.cases[0].value, Const)
        return plain and not self.approximate

    @property
    def poor(self) -> bool:
        return self.approximate or len(self.cases) > 2 or (self.cost > TIDY and not self.constant)


class CaseFinder:
    """`sources` holds, for each moment of the frame, the row of the value to be explained."""

    def __init__(
        self,
        frame: Frame,
        series: Series,
        sources: Indices,
        catalogue: Catalogue,
        entries: Sequence[OperatorPath],
        shared: Sequence[Term],
        late: bool,
        home: OperatorPath,
    ) -> None:
        if frame.timeline.drift and np.array_equal(sources, frame.rows):
            frame = frame[~misplaced(frame, series)]
            sources = frame.rows
        kept = telling_moments(series.data[sources], max(600, min(_CELLS // catalogue.feature_count, 5000)))
        self._frame, self._sources = frame[kept], sources[kept]
        self._series, self._catalogue, self._entries, self._shared = series, catalogue, entries, shared
        self._sent = ~np.isnan(series.data[self._sources])
        self._late, self._home = late, home
        self._wanted = series.data[self._sources]
        self._finders: dict[bool, LawFinder] = {}
        self._approximated: dict[bytes, list[Case]] = {}

    @cached_property
    def _laws(self) -> list[Law]:
        """Exact laws, with reactions allowed to be late if that explains far more."""
        if not self._sent.any():
            return []
        laws = self._finder(self._late).cover(curved=True)
        if self._late or not (trial := self._if_late(laws)):
            return laws
        self._late = True
        return trial

    def _if_late(self, laws: list[Law]) -> list[Law]:
        """Those of a late expert, if they are better. `x - rate of x` only mimics one who is a step late."""
        if (missed := _uncovered(laws)) > 0.1:
            trial = [] if self._prompt() else self._finder(True).cover(rich=False)
            return trial if _uncovered(trial) < 0.5 * missed else []
        trial = self._finder(True).cover() if _use_rates(laws) else []
        cheaper = sum(each.cost for each in trial) < sum(each.cost for each in laws)
        return trial if cheaper and _uncovered(trial) <= missed and not _use_rates(trial) else []

    def _finder(self, late: bool) -> LawFinder:
        if late not in self._finders:
            frame, sources = self._frame[self._sent], self._sources[self._sent]
            regressors = Regressors(
                frame, self._catalogue, self._series, self._entries, LAG * late, self._home
            )
            self._finders[late] = LawFinder(regressors, self._series, sources, self._shared)
        return self._finders[late]

    def _prompt(self) -> bool:
        return is_prompt(self._frame.timeline, self._catalogue)

    def fit(self, context: Context) -> Fit:
        """Exact laws under crisp tests, or an approximation of all the values if that costs less."""
        fit = self._in_cases(context)
        numeric = self._series.column.numeric and self._sent.all() and len(self._frame) > 1
        doubtful = (
            fit.approximate
            or (size_of(fit.cases, self._catalogue) > 2 * TIDY and not self._is_borne_out(fit))
            or len(fit.wrong) > _ROUGH * len(self._frame)
        )
        if not (numeric and doubtful and len(np.unique(self._wanted)) > 2):
            return fit
        if not fit.approximate and len(np.unique(self._series.data)) <= FEW_VALUES:  # a choice among codes
            return fit
        options = [fit.cases, tuple(self._approximate(self._sent, context))]
        if trimmed := self._finder(self._late).trimming:
            options.append(self._opened([Case((), trimmed.term)]))
        if (cases := min(filter(None, options), key=self._cost, default=fit.cases)) == fit.cases:
            return fit
        wrong = ~gives(self._frame, self._as_sent, cases, self._late)
        return Fit(cases, self._cost(cases), self._frame.rows[wrong], bool(wrong.mean() > _ROUGH), self._late)

    def _is_borne_out(self, fit: Fit) -> bool:
        """Whether one law gives more different values than it costs nats, which cannot be by chance."""
        alone = not inputs_of([each.when for each in fit.cases])
        return alone and not len(fit.wrong) and len(np.unique(self._wanted)) > fit.cost

    def _in_cases(self, context: Context) -> Fit:
        frame, exact = self._frame, self._laws
        rough = _uncovered(exact) > _ROUGH and bool(self._sent.any()) and self._series.column.numeric
        laws = [law for law in exact if not rough or law.fits.mean() > 0.1]
        right = self._labelled(laws)  # each law; then nothing sent; then no law
        for label, law in enumerate(laws):  # where such a law starts from is a question of its own
            if builds_on(law.term, self._series.column.name):
                right[label] |= self._sent & (frame.rows == frame.entry)
        right[: len(laws)] |= slips(frame, right.sum(axis=0) == 0)
        right[-1] = ~right.any(axis=0) & rough
        decision = self._decide(right, replace(context, gauges=contests(laws)))
        cases, fitted, used = list[Case](), np.zeros(len(frame), bool), set[Law]()
        for when, label in decision.leaves:
            holds = frame.truth(when)
            if label > len(laws):
                cases += [Case((*when, *each.when), each.value) for each in self._approximate(holds, context)]
                continue
            fitted |= holds & decision.right[label]
            if label < len(laws):
                cases.append(Case(when, laws[label].term))
                used.add(laws[label])

        rivals: list[Rivals] = [decision.rivals] if decision.rivals else []
        rivals += [(law.term, law.rival) for law in laws if law in used and law.rival]
        cost = decision.cost + sum(law.cost for law in laws if law in used)
        fit = Fit(
            self._opened(as_extreme(cases)),
            cost,
            frame.rows[~fitted],
            rough,
            self._late,
            () if rough else tuple(rivals),
        )
        if fitted.all() and len(decision.leaves) == 1:
            return fit
        episode = frame.timeline.episode[frame.rows]
        dissenters, reconciled = action_dissent(episode, self._labelled(exact), ~fitted, decision.contrived)
        return replace(fit, dissenters=frozenset(dissenters), reconciled=reconciled)

    def _opened(self, cases: list[Case]) -> tuple[Case, ...]:
        """With a value to start from, if they build on the last."""
        if not any(builds_on(each.value, self._series.column.name) for each in cases):
            return tuple(cases)
        return (*opening_case(self._frame, self._as_sent, self._catalogue, self._late, cases), *cases)

    def is_helped_by(self, laws: Sequence[Term], fit: Fit) -> bool:
        """Whether one of the laws gives a good part of the values, unlike those that the fit has."""
        fresh = (law for law in laws if all(law != each.value for each in fit.cases))
        return any(
            gives(self._frame, self._as_sent, [Case((), law)], self._late).mean() > _ROUGH for law in fresh
        )

    def borne_out(self, laws: Sequence[Term]) -> list[Term]:
        """The one that gives the most different values, if those are too many for chance."""
        frame = self._frame[self._sent][:: len(self._frame) // _MOST_PROBED + 1]
        values = self._as_sent.data[frame.rows]

        def count(law: Term) -> int:
            return len(np.unique(values[gives(frame, self._as_sent, [Case((), law)], self._late)]))

        best = max(laws[:_MOST_PROBED], key=count, default=None)
        return [best] if best and count(best) > max(FEW_VALUES / 2, len(np.unique(values)) / 3) else []

    def shared_fit(self, context: Context) -> Fit | None:
        """For several operators together, where only a few exact laws under plain tests are of use."""
        laws = self._finder(self._late).cover()
        if _uncovered(laws) > _ROUGH or len(laws) > _MOST_SHARED:
            return None
        decision = self._decide(self._labelled(laws), replace(context, gauges=contests(laws)), thorough=False)
        cases = tuple(Case(when, laws[label].term) for when, label in decision.leaves if label < len(laws))
        return Fit(cases, decision.cost, np.arange(0))

    def shared_approximation(self, context: Context) -> tuple[Case, ...]:
        """Several operators may show far more of one law than each does alone."""
        return tuple(self._approximate(self._sent, context))

    def _decide(self, right: Mask, context: Context, thorough: bool = True) -> Decision:
        """Even a rare exception has a cause, unless lateness and slips explain them all."""
        if np.count_nonzero(right.any(axis=1)) == 1:
            return Decision(
                [((), int(right.any(axis=1).argmax()))], 6.0 * float((~right.any(axis=0)).sum()), right
            )
        features = self._features(context)
        decision = self._tree(right, features, sums=thorough)
        labels = len({label for _, label in decision.leaves})
        rounded = decision.cost < (labels - 1) * (self._catalogue.naming_cost + priors.ROUND)
        plain = decision.crisp and len(decision.leaves) == labels and (rounded or not decision.contrived)
        if (
            not plain
            and labels <= _MOST_CONTRASTED
            and (contrasts := contrasts_of(self._frame, right, self._late))
        ):
            features.refer_to(contrasts)
            late, searched = self._late, self._tree(right, features, sums=False)
            # Lateness excuses any rule where commands alternate, so it must not displace a crisp one.
            rivals = (decision,) if decision.crisp and self._late != late else (decision, searched)
            decision, self._late = min(rivals, key=lambda each: each.cost), late
        return decision if decision.crisp or not thorough else with_contest(decision, features)

    def _tree(self, right: Mask, features: Features, sums: bool = True) -> Decision:
        decision = None
        if (
            not self._late
            and (decision := decide(features, right, np.full(len(self._frame), 1.5), False, sums)).crisp
        ):
            return decision
        if decision and self._prompt():
            return decision
        lenient = decide(features, *allowing_for_lateness(self._frame, self._series, right), True, sums)
        if decision is None or (lenient.crisp and len(lenient.leaves) < len(decision.leaves) / 2):
            self._late, decision = True, lenient
        return decision

    def _labelled(self, laws: list[Law]) -> Mask:
        right = np.zeros((len(laws) + 2, len(self._frame)), bool)
        right[: len(laws), self._sent] = [law.fits for law in laws] or 0
        right[-2] = ~self._sent
        return right

    def _features(self, context: Context) -> Features:
        sent = np.nan_to_num(self._series.data[self._sources], nan=np.pi)
        at = np.flatnonzero(sent[1:] != sent[:-1]) + 1
        edges = (at - 1, at) if 0 < len(at) < 0.8 * len(sent) else None
        phases = [(each, priors.TICK) for each in cycles(self._frame, sent)]
        return Features(
            self._frame, self._catalogue, replace(context, edges=edges, gauges=[*context.gauges, *phases])
        )

    def _approximate(self, among: Mask, context: Context) -> list[Case]:
        if (key := among.tobytes()) not in self._approximated:
            features = Features(self._frame[self._sent], self._catalogue, context)
            approximation = Approximation(self._finder(self._late).curves, features)
            self._approximated[key] = approximation.cases(np.flatnonzero(among[self._sent]))
        return self._approximated[key]

    @cached_property
    def _as_sent(self) -> Series:
        """With the value that is to be explained on the row of each moment."""
        data = self._series.data.copy()
        data[self._frame.rows] = self._wanted
        return replace(self._series, data=data)

    def _cost(self, cases: Sequence[Case]) -> float:
        errors = misfit(self._frame, self._as_sent, cases, self._late, excused=self._late)
        return size_of(cases, self._catalogue) + errors


def _uncovered(laws: list[Law]) -> float:
    return 1 - float(np.any([law.fits for law in laws], axis=0).mean()) if laws else 1.0


def _use_rates(laws: list[Law]) -> bool:
    return any(isinstance(part, Rate) for law in laws for part in parts_of(law.term))


def telling_moments(values: Floats, most: int) -> Indices:
    """At most about `most` moments: those on either side of a change of value, and an even spread."""
    if len(values) <= most:
        return np.arange(len(values))
    filled = np.nan_to_num(values, nan=np.pi)
    changes = np.flatnonzero(filled[1:] != filled[:-1])
    changes = changes[:: len(changes) // (most // 4) + 1]
    return np.unique(
        np.r_[changes, changes + 1, np.linspace(0, len(values) - 1, most - 2 * len(changes)).astype(np.intp)]
    )
