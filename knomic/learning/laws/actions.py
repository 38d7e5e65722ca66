"""Each operator's actions: when it sends them, and with what values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Action, Case, Doubt, Operator, action_tests
from knomic.learning.laws.bearings import nearest_bearing
from knomic.learning.laws.cases import CaseFinder, Fit
from knomic.learning.laws.holding import held_cases
from knomic.learning.laws.regulators import regulated
from knomic.learning.laws.scoring import TIDY, gives, mean_error, misfit, size_of
from knomic.learning.laws.sharing import Model, Sharing
from knomic.learning.laws.timings import readings
from knomic.learning.preparing.timeline import Indices, Timeline
from knomic.learning.search.dissent import Dissent
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, builds_on, is_computed, owned_by, unshaped
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Timing, command_of, within
from knomic.program.terms import (
    EPISODE,
    Compare,
    Const,
    Input,
    LastSent,
    SinceSent,
    Starts,
    Term,
    inputs_of,
    parts_of,
    rewritten,
)
from knomic.program.words import words
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

_STRAY = 5.0  # what a command that the timing does not allow for costs, in nats
_TELLING = 2.0  # the evidence of each new value that a law gives
_MOST_APART = 4  # operators that are searched one by one for a value that is held


class Actions:
    """Fills in the operators' actions. Laws and tests found for one operator are likelier for the next."""

    def __init__(
        self, timeline: Timeline, catalogue: Catalogue, operators: dict[OperatorPath, Operator]
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self._frames = {node: Frame.over(timeline, node) for node in timeline.runs if node}
        self._known: dict[Term, float] = {}
        self._commanded = defaultdict[OperatorPath, list[Term]](list)  # one command may go by another
        self.late = bool(timeline.drift)
        self.doubts: list[Doubt] = []
        self.dissent: list[Dissent] = []
        commands: dict[str, list[Series]] = {}
        for name, series in timeline.commands.items():
            commands.setdefault(command_of(name), []).append(series)
        for parts in commands.values():
            for series in self._without_openings(parts):
                self._learn(series)

    def _without_openings(self, parts: list[Series]) -> list[Series]:
        """The parts of a command, less what is learned here as a parent's own, sent as it starts."""
        for node in self._frames:
            if node not in self._timeline.leaves and self._opens_with(node, parts):
                starts = self._timeline.runs[node].start
                frame = Frame(self._timeline, starts, starts)
                for index, series in enumerate(parts):
                    self._adopt(node, series, self._fit(node, series, frame, frame.rows, []), Timing.ONCE)
                    parts[index] = replace(series, data=series.data.copy())
                    parts[index].data[starts] = np.nan
        return parts

    def _opens_with(self, parent: OperatorPath, parts: list[Series]) -> bool:
        """Whether a command comes whenever the parent starts, and is not its first sub-operator's own."""
        timeline, runs = self._timeline, self._timeline.runs[parent]

        def share(rows: Indices) -> float:
            return float(np.any([~np.isnan(series.data[rows]) for series in parts], axis=0).mean())

        longer = runs.start[runs.stop - runs.start > 1]
        if share(runs.start) < 0.85 or not len(longer) or share(longer + 1) > 0.3:
            return False
        first, *others = set(timeline.at(runs.start, len(parent) + 1))
        later = np.setdiff1d(
            np.concatenate([timeline.runs[each].start for each in (first, *others)]), runs.start
        )
        return share(later) < 0.15 if len(later) else False

    def _learn(self, series: Series) -> None:
        """Each leaf alone, then the poor ones with the laws of all, and then what they can share."""
        laws: list[Term] = []
        echoes = self._catalogue.echoes(series)
        fits: dict[OperatorPath, tuple[Timing, Fit]] = {}
        offered: dict[OperatorPath, int] = {}  # how many of the laws each leaf has seen

        def fit(leaf: OperatorPath) -> None:
            if options := list(self._timings(leaf, series, laws)):
                fits[leaf] = min(options, key=lambda each: each[1].cost)
                laws.extend(law for law in _portable_laws(fits[leaf][1], echoes) if law not in laws)
                self._known |= dict.fromkeys(
                    () if fits[leaf][1].poor else action_tests([Action("", fits[leaf][1].cases)]), -1.0
                )
            offered[leaf] = len(laws)

        for leaf in sorted(self._timeline.leaves, key=lambda leaf: -len(self._frames[leaf])):
            fit(leaf)
        steady = {
            leaf: self._frames[leaf] for leaf, (timing, _) in fits.items() if timing == Timing.EVERY_STEP
        }
        varied = [leaf for leaf in steady if not fits[leaf][1].constant]
        together = None
        if len(varied) > 1 and any(fits[leaf][1].poor or len(fits[leaf][1].cases) > 1 for leaf in varied):
            frame = Frame.over(self._timeline, *varied)
            finder, context = self._finder(_above(varied), series, frame, frame.rows, laws)
            if together := finder.shared_fit(context):
                laws.extend(law for law in _portable_laws(together, echoes) if law not in laws)
        for leaf in [leaf for leaf in fits if fits[leaf][1].poor and laws]:
            finder = self._finder(leaf, series, self._frames[leaf], self._frames[leaf].rows, laws)[0]
            laws += finder.borne_out(
                [e for e in _with_other_parameters(laws, self._catalogue) if e not in laws]
            )
            if finder.is_helped_by(laws[offered[leaf] :], fits[leaf][1]):
                fit(leaf)
        loose = {leaf: steady[leaf] for leaf in varied if self._is_loose(leaf, fits[leaf][1], series)}
        for leaf, cases in regulated(loose, series, self._catalogue, self.late).items():
            errors = (mean_error(steady[leaf], series, e, self.late) for e in (cases, fits[leaf][1].cases))
            if self.late or next(errors) < next(errors):  # lags make any integral's replay drift
                rough = gives(steady.pop(leaf), series, cases, self.late).mean() < 0.5
                fits[leaf] = Timing.EVERY_STEP, Fit(cases, 0.0, np.arange(0), bool(rough))
                varied.remove(leaf)
        if varied:
            shared = self._shared(series, steady, {leaf: fits[leaf][1] for leaf in steady}, together)
            fits |= {leaf: (Timing.EVERY_STEP, each) for leaf, each in shared.items()}
        for leaf, (timing, found) in fits.items():
            self._adopt(leaf, series, found, timing)

    def _is_loose(self, leaf: OperatorPath, fit: Fit, series: Series) -> bool:
        """Whether a number's law is in doubt. A late expert's lags let any formula of its last value fit."""
        trimmed = any(builds_on(unshaped(each.value), series.column.name) for each in fit.cases)
        inexact = fit.approximate or (fit.poor and (len(fit.wrong) > 0 or len(fit.cases) > 2))
        if not series.column.numeric or not (inexact or (trimmed and self.late)):
            return False
        return trimmed or mean_error(self._frames[leaf], series, fit.cases, self.late) > 1

    def _shared(
        self,
        series: Series,
        frames: dict[OperatorPath, Frame],
        fits: dict[OperatorPath, Fit],
        together: Fit | None,
    ) -> dict[OperatorPath, Fit]:
        """The fits that give way to a shared model, or to an interlock."""
        sharing, own = (
            Sharing(frames, series, self._catalogue, self.late),
            {leaf: e.cases for leaf, e in fits.items()},
        )
        varied = [leaf for leaf in frames if not fits[leaf].constant]
        costs = {leaf: sharing.cost(leaf, each.cases) for leaf, each in fits.items()}
        models = [
            each.cases
            for each in (*(fits[leaf] for leaf in varied), together)
            if each and not each.approximate
        ]
        models.append((Case((), LastSent(series.column.name)),))
        if len(rough := [leaf for leaf in varied if fits[leaf].approximate]) > 1:
            frame = Frame.over(self._timeline, *rough)
            finder, context = self._finder(_above(rough), series, frame, frame.rows, [])
            models.append(finder.shared_approximation(context))
        adopted = sharing.adoptions(filter(None, models), own, costs, varied) if len(frames) > 1 else {}
        lawful = {e for e in varied if len(own[e]) == 1 and not (fits[e].approximate or len(fits[e].wrong))}
        untidy = sorted((e for e in varied if costs[e] > TIDY * (1 + (e in lawful))), key=lambda e: -costs[e])
        if untidy or sum(len(own[leaf]) > 1 for leaf in varied) > 1 + len(adopted):
            groups = [tuple(frames), tuple(varied), *((leaf,) for leaf in untidy[:_MOST_APART])]
            models += (self._held(series, each) for each in dict.fromkeys(groups))
            adopted = sharing.adoptions(filter(None, models), own, costs, varied)
        if len(frames) == len(self._timeline.leaves) and (found := sharing.interlock(own | adopted)):
            self._operators[EPISODE].actions.append(Action(series.column.name, found[:1], override=True))
            adopted |= found[1]
        return {
            leaf: fits[leaf]
            if model == own[leaf]
            else Fit(model, 0.0, np.arange(0), sharing.is_rough(leaf, model))
            for leaf, model in adopted.items()
        }

    def _held(self, series: Series, leaves: Sequence[OperatorPath]) -> Model:
        home = _above(leaves)
        context = Context(
            memories.clocks(home)[1:-1],
            list(self._known.items()),
            shunned=self._catalogue.echoes(series),
            home=home,
        )
        return held_cases(Frame.over(self._timeline, *leaves), series, self._catalogue, context, self.late)

    def _timings(
        self, node: OperatorPath, series: Series, shared: list[Term]
    ) -> Iterator[tuple[Timing, Fit]]:
        """A fit for each timing that the pattern of commands allows, until one leaves nothing to explain."""
        frame = self._frames[node]
        for timing, moments, sources, strays in readings(frame, series, self.late):
            fit = self._fit(node, series, frame[moments], sources[moments], shared)
            once = timing == Timing.ONCE
            if (
                once
                and not moments.all()
                and not any(frame[~moments].truth(case.when).any() for case in fit.cases)
            ):
                timing = Timing.EVERY_STEP  # its conditions never held again anyway
            yield timing, replace(fit, cost=fit.cost + _STRAY * strays)
            if once and fit.cases and not fit.cases[0].when and not len(fit.wrong):
                return

    def _finder(
        self, node: OperatorPath, series: Series, frame: Frame, sources: Indices, shared: list[Term]
    ) -> tuple[CaseFinder, Context]:
        entries = [OWN, *memories.ancestors(node)]
        shared = [*shared, *self._commanded[node]] if series.column.numeric else shared
        finder = CaseFinder(frame, series, sources, self._catalogue, entries, shared, self.late, node)
        timers = [(term, cost + 1) for term, cost in memories.clocks(node)[:-1]]
        return finder, Context(
            timers, list(self._known.items()), shunned=self._catalogue.echoes(series), home=node
        )

    def _fit(
        self, node: OperatorPath, series: Series, frame: Frame, sources: Indices, shared: list[Term]
    ) -> Fit:
        """From the inputs and timers alone, or with the action's own past if that makes it crisp."""
        finder, context = self._finder(node, series, frame, sources, shared)
        fit = finder.fit(context)
        name, values = series.column.name, np.unique(series.data[sources])
        recallable = len(values) <= 6 or np.isnan(values).any()
        if recallable and not fit.approximate and (len(fit.wrong) or len(fit.cases) > 3) and not self.late:
            last = [series.decode(value) for value in values[:6] if len(values) <= 6]
            flags = [(Compare(LastSent(name), "=", Const(each)), 2.0) for each in last if each is not None]
            ages = [(SinceSent(name), 2.0)] * bool(np.isnan(values).any())
            recalled = finder.fit(
                replace(
                    context, memory=[*context.memory, *ages], flags=[*context.flags, *flags], entries=[OWN]
                )
            )
            if recalled.cost < fit.cost and len(recalled.wrong) <= 0.1 * len(fit.wrong):
                fit = recalled
        if fit.approximate and np.array_equal(sources, frame.rows):
            fit = self._as_turn(node, series, frame, fit)
        self.late |= fit.late
        return fit

    def _as_turn(self, node: OperatorPath, series: Series, frame: Frame, fit: Fit) -> Fit:
        """The same, unless the action is a heading that is better given by its turn from some bearing."""
        if not (bearing := nearest_bearing(frame, series, self._catalogue)):
            return fit
        finder, context = self._finder(node, bearing.turns, frame, frame.rows, [])
        turn = finder.fit(context)
        if not turn.cases or LastSent(series.column.name) in parts_of(turn.cases):
            return fit

        def cost(option: Fit) -> float:
            return size_of(option.cases, self._catalogue) + misfit(frame, series, option.cases, self.late)

        return min(fit, replace(turn, cases=tuple(map(bearing.heading, turn.cases))), key=cost)

    def _is_attested(self, node: OperatorPath, series: Series, fit: Fit) -> bool:
        frame = self._frames[node]
        if len(fit.wrong) or sum(bool(inputs_of(each.when)) for each in fit.cases) > 1 or len(fit.cases) > 3:
            return False  # enough tests fit anything
        values = runs_of(np.nan_to_num(series.data[frame.rows], nan=np.pi) + 1j * frame.entry)
        return _TELLING * len(values) > size_of(fit.cases, self._catalogue)

    def _adopt(self, node: OperatorPath, series: Series, fit: Fit, timing: Timing) -> None:
        name, share = series.column.name, len(fit.wrong) / len(self._frames[node])
        sure = not fit.approximate and fit.cost < 2 * TIDY
        if fit.cases:
            self._operators[node].actions.append(Action(name, owned_by(fit.cases, node), timing, sure=sure))
        if not fit.approximate and self._is_attested(node, series, fit):
            self._operators[node].attested.add(name)
        if timing == Timing.EVERY_STEP and not fit.approximate:
            laws = [each.value for each in fit.cases if each.when != (Starts(OWN),)]
            self._commanded[node] += filter(is_computed, laws if len(laws) == 1 else ())
        if fit.dissenters:
            shown = frozenset(self._timeline.episode[self._timeline.runs[node].start].tolist())
            self.dissent.append(Dissent(node, name, fit.dissenters, shown - fit.dissenters, fit.reconciled))
        for ours, theirs in fit.rivals:
            first, second = (words(owned_by(each, node)) for each in (ours, theirs))
            text = (
                f'{name} goes by "{first}", but "{second}" fits as well. Demonstrate it where the two differ.'
            )
            self.doubts.append(Doubt(node, text, action=name))
        if fit.approximate:
            text = f"no exact law gives {name}, so it is approximated. A derived sensor may help."
            self.doubts.append(Doubt(node, text, unexplained=True, action=name))
        elif share > 0.1 or (not fit.cases and len(fit.wrong) >= len(self._timeline.runs[node])):
            text = f"no crisp rule explains {name}: the best small tree misses {len(fit.wrong)} of its steps."
            self.doubts.append(Doubt(node, text, unexplained=True, action=name))


def _above(leaves: Sequence[OperatorPath]) -> OperatorPath:
    first = leaves[0]
    return next(
        first[:k] for k in range(len(first), -1, -1) if all(within(each, first[:k]) for each in leaves)
    )


def _with_other_parameters(laws: Sequence[Term], catalogue: Catalogue) -> Iterator[Term]:
    """Each law with one parameter for another of its unit, as where each operator has its own goal."""
    units = dict(zip(catalogue.numbers, catalogue.units.tolist(), strict=True))
    params = sorted(catalogue.params & units.keys())
    for law in laws:
        for old, new in product(sorted(inputs_of(law).intersection(params)), params):
            if old != new and units[old] == units[new] and not isinstance(law, Input):
                yield rewritten(law, {Input(old): Input(new)}.get)


def _portable_laws(fit: Fit, echoes: set[str]) -> Iterator[Term]:
    """Those that another operator could follow too."""
    for law in dict.fromkeys(() if fit.approximate else (case.value for case in fit.cases)):
        if not isinstance(law, Const | LastSent) and not (isinstance(law, Input) and law.name in echoes):
            yield law
