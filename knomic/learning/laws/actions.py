"""Each operator's actions: when it sends them, and with what values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Action, Doubt, Operator, action_tests
from knomic.learning.laws.cases import CaseFinder, Fit
from knomic.learning.laws.timings import readings
from knomic.learning.stages.dissent import Dissent
from knomic.learning.stages.timeline import Indices, Timeline
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, owned_by
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Timing, command_of
from knomic.program.terms import Compare, Const, LastSent, SinceSent, Term, parts_of
from knomic.program.words import words
from knomic.traces.trace import Series

_STRAY = 5.0  # what a command that the timing does not allow for costs, in nats


class Actions:
    """Fills in the operators' actions. Laws and tests found for one operator are likelier for the next."""

    def __init__(
        self, timeline: Timeline, catalogue: Catalogue, operators: dict[OperatorPath, Operator]
    ) -> None:
        self._timeline, self._catalogue, self._operators = timeline, catalogue, operators
        self._frames = {node: Frame.over(timeline, node) for node in timeline.runs if node}
        self._known: dict[Term, float] = {}
        self.late = bool(timeline.drift)
        self.doubts: list[Doubt] = []
        self.dissent: list[Dissent] = []
        commands: dict[str, list[Series]] = {}
        for name, series in timeline.trace.actions.items():
            commands.setdefault(command_of(name), []).append(series)
        for command, parts in commands.items():
            self._learn_command(parts)
            self._hoist(command)

    def _learn_command(self, parts: list[Series]) -> None:
        shared: dict[str, list[Term]] = {series.column.name: [] for series in parts}
        for node in self._frames:
            if node not in self._timeline.leaves and self._opens_with(node, parts):
                starts = self._timeline.runs[node].start
                frame = Frame(self._timeline, starts, starts)
                for index, series in enumerate(parts):
                    self._adopt(node, series, self._fit(node, series, frame, frame.rows, []), Timing.ONCE)
                    parts[index] = replace(series, data=series.data.copy())
                    parts[index].data[starts] = np.nan
        for leaf in sorted(self._timeline.leaves, key=lambda leaf: -len(self._frames[leaf])):
            for series in parts:
                laws = shared[series.column.name]
                if fits := list(self._timings(leaf, series, laws)):
                    timing, fit = min(fits, key=lambda each: each[1].cost)
                    self._adopt(leaf, series, fit, timing)
                    portable = (
                        case.value for case in fit.cases if not fit.approximate and _portable(case.value)
                    )
                    laws += [law for law in dict.fromkeys(portable) if law not in laws]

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

    def _fit(
        self, node: OperatorPath, series: Series, frame: Frame, sources: Indices, shared: list[Term]
    ) -> Fit:
        """From the inputs and timers alone, or with the action's own past if that makes it crisp."""
        entries = [OWN, *memories.ancestors(node)]
        finder = CaseFinder(frame, series, sources, self._catalogue, entries, shared, self.late)
        timers = [(term, cost + 1) for term, cost in memories.clocks(node)[:-1]]
        context = Context(timers, list(self._known.items()))
        fit = finder.fit(context)
        if not fit.approximate and (len(fit.wrong) or len(fit.cases) > 3) and not self.late:
            name, values = series.column.name, np.unique(series.data[sources])
            last = [series.decode(value) for value in values[:6]]
            flags = [(Compare(LastSent(name), "=", Const(each)), 2.0) for each in last if each is not None]
            recalled = finder.fit(Context([*timers, (SinceSent(name), 2.0)], [*context.flags, *flags], [OWN]))
            if recalled.cost < fit.cost and len(recalled.wrong) <= 0.1 * len(fit.wrong):
                fit = recalled
        self.late |= fit.late
        return fit

    def _adopt(self, node: OperatorPath, series: Series, fit: Fit, timing: Timing) -> None:
        name, share = series.column.name, len(fit.wrong) / len(self._frames[node])
        if fit.cases:
            self._operators[node].actions.append(Action(name, owned_by(fit.cases, node), timing))
        if fit.dissenters:
            shown = frozenset(self._timeline.episode[self._timeline.runs[node].start].tolist())
            self.dissent.append(Dissent(node, name, fit.dissenters, shown - fit.dissenters, fit.reconciled))
        for ours, theirs in fit.rivals:
            first, second = (words(owned_by(each, node)) for each in (ours, theirs))
            text = (
                f'{name} goes by "{first}", but "{second}" fits as well. Demonstrate it where the two differ.'
            )
            self.doubts.append(Doubt(node, text))
        if fit.approximate:
            text = f"no exact law gives {name}, so it is approximated. A derived sensor may help."
            self.doubts.append(Doubt(node, text, unexplained=True))
            return
        if share > 0.1 or (not fit.cases and len(fit.wrong) >= len(self._timeline.runs[node])):
            text = f"no crisp rule explains {name}: the best small tree misses {len(fit.wrong)} of its steps."
            self.doubts.append(Doubt(node, text, unexplained=True))
        else:
            self._known |= dict.fromkeys(action_tests(self._operators[node].actions[-1:]), -1.0)

    def _hoist(self, command: str) -> None:
        """What all of a parent's sub-operators do alike on every step, the parent does."""
        for parent in reversed(self._frames):
            children = [self._operators[each] for each in self._timeline.children(parent)]
            shares = [
                [each for each in child.actions if command_of(each.name) == command] for child in children
            ]
            own = any(command_of(each.name) == command for each in self._operators[parent].actions)
            alike = len(shares) > 1 and all(each == shares[0] for each in shares)
            if alike and not own and all(each.timing == Timing.EVERY_STEP for each in shares[0]):
                self._operators[parent].actions += shares[0]
                for child in children:
                    child.actions = [each for each in child.actions if each not in shares[0]]


def _portable(law: Term) -> bool:
    """Whether another operator could follow the same law."""
    memory = (part for part in parts_of(law) if part.PATTERNS)
    return not isinstance(law, Const) and all(getattr(part, "operator", None) == OWN for part in memory)
