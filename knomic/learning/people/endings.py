"""Why each of a person's stages ends, and which comes next."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.knowledge import Doubt, Operators
from knomic.learning.levels.choices import Choice, Choices
from knomic.learning.people.causes import Cause, CauseSearch
from knomic.learning.people.crossings import Decisions
from knomic.learning.people.flight import Flight
from knomic.learning.people.quantities import Quantities
from knomic.learning.people.signals import Hindrances, Signals
from knomic.learning.people.work import Work
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.delays import Delays
from knomic.learning.search.switches import Explanation
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, Conjunction, in_order, is_call, of_inputs_alone, owned_by
from knomic.learning.terms.families import Context
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of
from knomic.program.statements import Ending, Selection, Start, Then
from knomic.program.terms import Input, Term, inputs_of
from knomic.program.words import counted, operator_name, words
from knomic.traces.runs import Runs

_CHOICE = 6.0  # nats, for a test that chooses among the places that one cause leads to
_IDLE = 0.1  # of its reach and of the time: a control that is used less is at rest in a stage
_OVERRULED = 0.15  # the share of a stage on which a symbol may call for another
_IN_LINE, _LEAST_IN_LINE = 0.85, 5  # a correlation, and the runs that it takes
_BENT = 3.0  # nats more, for a product or a ratio as a cause
_SOON = 0.3  # seconds
_MOST_RUNS = 40
_SETTLED, _MARGIN = 0.3, 1.3  # an error's share of what it was at first; how much more may be left


class Endings:
    """Fills in the operators' endings and choices. `starts` has the row on which each run began."""

    def __init__(
        self,
        flight: Flight,
        quantities: Quantities,
        worked: Mapping[OperatorPath, Work],
        operators: Operators,
    ) -> None:
        self._flight, self._quantities, self._worked = flight, quantities, worked
        timeline, self._catalogue = flight.timeline, quantities.catalogue
        known = self._catalogue
        self._unmoved = set(compress(known.numbers, ~known.is_whole)) - quantities.sensors(
            quantities.moved.any(axis=0)
        )
        # A parameter is there for a reason, so one that nothing uses yet is likelier than others.
        self._idle = known.params - inputs_of([each.actions for each in operators.values()])
        self.starts: Floats = timeline.segments.start.astype(float)
        self.doubts: list[Doubt] = []
        self.explained: dict[OperatorPath, tuple[int, int]] = {}
        choices = Choices(
            timeline, self._catalogue, Explanation(Delays(scatter=1), [], np.arange(0), 0), [], []
        )
        self._found: dict[OperatorPath, list[Conjunction]] = defaultdict(list)
        for stage in reversed(flight.stages):
            runs = timeline.runs[stage]
            runs = runs[np.unique(np.linspace(0, len(runs) - 1, _MOST_RUNS).astype(np.intp))]
            for cause, made in self._causes(stage, runs):
                stops, when = runs.stop[made], self._guarded(stage, cause, runs[made])
                self._idle -= inputs_of(when)
                self._found[stage].append(cause.conditions)
                if cause.exact:
                    self.starts[flight.run_of(stops)] = cause.times[made]
                thens = tuple(Then(*each) for each in _ordered(choices.after(stage, stops, stops)))
                operators[stage].endings.append(Ending(all_of(*owned_by(when, stage)), thens))
                self._note(stage, cause, made)
        for parent in filter(timeline.children, timeline.runs):
            operators[parent].choices = [Start(*each) for each in _ordered(choices.first(parent))]
            self._select(operators, parent)
        self.doubts = [*reversed(self.doubts), *choices.doubts]

    def _select(self, operators: Operators, parent: OperatorPath) -> None:
        """Where stages recur, one that runs whenever a symbol calls for it takes over from any other."""
        timeline, children = self._flight.timeline, self._flight.timeline.children(parent)
        if timeline.revisits(parent) < len(children):
            return
        frame = self._quantities.frame[
            (self._flight.inside(keys=True) == 1) & timeline.under(parent)[timeline.leaf]
        ]
        endings = [each for child in children for each in operators[child].endings]
        for when, then in dict.fromkeys((e.when, e.thens[0]) for e in endings if len(e.thens) == 1):
            target, symbolic = then.targets[0], inputs_of(when) <= set(self._catalogue.symbols)
            if symbolic and of_inputs_alone(when) and target in children:
                holds, leaf = frame.truth((when,)), timeline.leaf[frame.rows]
                shares = np.bincount(leaf, holds, len(timeline.leaves)) / np.bincount(
                    leaf, None, len(timeline.leaves)
                )
                if holds.any() and not (shares[~timeline.under(target)] > _OVERRULED).any():
                    operators[parent].choices.insert(0, Selection(target, when))
                    for child in children:
                        operators[child].endings = [
                            e for e in operators[child].endings if (e.when, e.thens) != (when, (then,))
                        ]

    @cached_property
    def _matches(self) -> dict[OperatorPath, list[tuple[str, str]]]:
        """The parameters that a sensor of their unit is in line with as each stage ends."""
        known, timeline, found = self._catalogue, self._flight.timeline, {}
        alike = (known.units[:, None] == known.units) & known.is_param[:, None] & ~known.is_param
        for stage in self._flight.stages:
            stops = timeline.runs[stage].stop
            values = self._quantities.frame[stops - 1].inputs(known.numbers)
            lined = alike & (np.corrcoef(values) > _IN_LINE) if len(stops) >= _LEAST_IN_LINE else alike[:0]
            found[stage] = [
                (known.numbers[param], known.numbers[sensor]) for param, sensor in np.argwhere(lined)
            ]
        return found

    def _elsewhere(self, stage: OperatorPath) -> dict[str, set[str]]:
        """For each parameter that is matched at all, the sensors that match it in this stage."""
        params = {param for own in self._matches.values() for param, _ in own}
        return {each: {sensor for param, sensor in self._matches[stage] if param == each} for each in params}

    def _context(self, stage: OperatorPath) -> Context:
        """What a stage works on is the likeliest reason for its events, and then what the next does."""
        timeline, work = self._flight.timeline, self._worked[stage]
        before, after = timeline.neighbours(stage)
        errors = {frozenset(inputs_of(each.term)) for each in work.gauges if isinstance(each.right, Input)}
        coming = [term for each in after if each in timeline.leaves for term in self._worked[each].compounds]
        gauges = {
            **dict.fromkeys(coming, 0.0),
            **dict.fromkeys([*work.compounds, *work.sums], -priors.FAVOUR),
        }
        gauges = {term: cost + _BENT * is_call(term, "*", "/") for term, cost in gauges.items()}
        driven = self._catalogue.driven_by(timeline.runs[stage]) - self._unmoved
        favoured = {*driven, *inputs_of([each.term for each in work.gauges]), *self._idle}
        entries = [OWN, *before[:1]]
        return Context(
            memories.clocks(stage)[:-1], [], entries, favoured, errors=errors, gauges=[*gauges.items()]
        )

    def _causes(self, stage: OperatorPath, runs: Runs) -> list[tuple[Cause, Mask]]:
        """One for all its endings, or one for each stage that it leads to."""
        timeline = self._flight.timeline
        if not (made := timeline.switch[runs.stop]).any():
            return []
        together = [(self._cause(stage, runs, made), made)]
        after = timeline.leaf[np.minimum(runs.stop, len(timeline.leaf) - 1)]
        ways = [made & (after == each) for each in np.unique(after[made])]
        if len(ways) == 1:
            return together
        ways.sort(key=np.count_nonzero)  # the rarest comes first, and must not take the others' turn
        apart = [(self._cause(stage, runs, each, ways[k + 1 :]), each) for k, each in enumerate(ways)]
        cheaper = sum(cause.score for cause, _ in apart) > together[0][0].score - _CHOICE * (len(ways) - 1)
        return apart if cheaper else together

    def _cause(self, stage: OperatorPath, runs: Runs, made: Mask, later: Sequence[Mask] = ()) -> Cause:
        flight, moves = self._flight, self._flight.moves
        spreads = flight.spreads(np.minimum(runs.stop, len(flight.timeline.leaf) - 1))
        unnoted = (flight.reaction + moves.offset + 2 * moves.looseness) / flight.step
        grace = np.where(flight.timeline.switch[runs.stop], 2 * spreads, unnoted)
        grace[np.any([np.zeros(len(runs), bool), *later], axis=0)] = -flight.rows(_SOON)
        entry_spread = float(flight.spreads(runs.start).mean())
        decisions = Decisions(
            flight.timeline,
            flight.step,
            runs.start,
            runs.stop,
            made,
            spreads,
            grace,
            runs.start,
            runs.stop,
            entry_spread,
        )
        cause = self.cause_of(stage, decisions, banned := [*self._effects(runs.stop[made])])
        following = set(flight.timeline.at(runs.stop[made], len(stage)))
        if cause.clauses and all(cause.conditions in self._found[each] for each in following):
            # It is what the next stage brings about, which would otherwise be over as it starts.
            return self.cause_of(stage, decisions, [*banned, *inputs_of(cause.conditions)])
        return cause

    def _effects(self, stops: Indices) -> Iterator[str]:
        """The flags that echo a key which is pressed because of these switches, and not before them."""
        flight = self._flight
        for name, rows in (each for own in flight.echoes.values() for each in own.items()):
            gaps = rows - stops[:, None]
            nearest = gaps[np.arange(len(stops)), np.abs(gaps).argmin(axis=1)] * flight.step
            if (flight.tap_delay + flight.step) / 2 < np.median(nearest) < 3 * flight.reaction:
                yield name

    def cause_of(self, stage: OperatorPath, decisions: Decisions, banned: Collection[str]) -> Cause:
        flight, quantities, timeline = self._flight, self._quantities, self._flight.timeline
        rows = np.flatnonzero(timeline.under(stage)[timeline.leaf] & (flight.inside(keys=False) > 0))
        busy = np.mean(np.abs(flight.efforts[:, rows]) > _IDLE, axis=1) > _IDLE
        resting = quantities.sensors(quantities.moved.any(axis=0) & ~quantities.moved[busy].any(axis=0))
        stops, span = decisions.stop[decisions.made], flight.rows(flight.reaction)
        after, before = (np.clip(stops + each, 0, len(timeline.leaf) - 1) for each in (span, -span))
        changes = np.median(flight.efforts[:, after] - flight.efforts[:, before], axis=1)
        pushes = (changes * (np.abs(changes) > 2 * _IDLE)) @ quantities.signs
        effects = [resting | quantities.sensors(sign * pushes > 0) for sign in (1, -1)]
        hindrances = Hindrances(
            self._unmoved, effects, banned, self._elsewhere(stage), self._worked[stage].nulled
        )
        return CauseSearch(Signals(decisions, self._catalogue, self._context(stage), hindrances)).best()

    def _guarded(self, stage: OperatorPath, cause: Cause, runs: Runs) -> Conjunction:
        """A stage that waits for an error to die away waits for the others of its unit that always had."""
        frame, tested = self._quantities.frame, [inputs_of(each) for each in cause.conditions]
        units = dict(zip(self._catalogue.numbers, self._catalogue.units, strict=True))
        left: dict[Gauge, float] = {}
        for gauge in dict.fromkeys(self._worked[stage].gauges):
            if isinstance(gauge.right, Input) and not gauge.absolute:
                sizes = np.abs(frame.values(gauge.term))
                last, slowing = sizes[runs.stop - 1].max(), np.abs(np.diff(sizes))
                pace = np.mean(
                    [
                        slowing[max(b - 6, a) : b - 1].mean() / slowing[a : b - 1].max()
                        for a, b in runs
                        if b - a > 1
                    ]
                )
                if 0 < last < _SETTLED * sizes[runs.start].max() and pace < _SETTLED:
                    left[gauge] = float(last)
        awaited = {units[min(inputs_of(e.term))]: left[e] for e in left if inputs_of(e.term) in tested}
        guards = list[Term]()
        for gauge, last in left.items():
            names = inputs_of(gauge.term)
            if (level := awaited.get(units[min(names)])) and not any(names & each for each in tested):
                level = max(level, _MARGIN * last)
                guards.append(replace(gauge, absolute=True).reaches(-1, roundest(level, _MARGIN * level)))
        return (*cause.conditions, *guards)

    def _note(self, stage: OperatorPath, cause: Cause, made: Mask) -> None:
        explained, total = self.explained.get(stage, (0, 0))
        missed = int((made & ~cause.explained).sum())
        self.explained[stage] = explained + int(made.sum()) - missed, total + int(made.sum())
        if missed > made.sum() / 4:
            endings = counted(int(made.sum()), "ending")
            text = f"nothing in the inputs or the history explains {missed} of its {endings}."
            self.doubts.append(
                Doubt(stage, f"{text} The expert may go by something that is not recorded.", True)
            )
        elif cause.rival:
            ours, theirs = (words(all_of(*owned_by(each, stage))) for each in (cause.conditions, cause.rival))
            text = f'it ends when {ours}, but "{theirs}" fits as well.'
            self.doubts.append(
                Doubt(
                    stage, f"{text} Demonstrate {operator_name(stage)} where one holds well before the other."
                )
            )


def _ordered(choices: list[Choice]) -> list[tuple[tuple[OperatorPath, ...], Term]]:
    whens = in_order(when for when, _ in choices)
    return [(targets, all_of(*when)) for when, (_, targets) in zip(whens, choices, strict=True)]
