"""What is likely to be the cause of a decision in each stage, and what cannot be."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from operator import attrgetter

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.people.causes import Cause, CauseSearch
from knomic.learning.people.crossings import Decisions
from knomic.learning.people.flight import Flight
from knomic.learning.people.quantities import Quantities
from knomic.learning.people.reactions import flag_changes
from knomic.learning.people.signals import Hindrances, Signals
from knomic.learning.people.work import Work
from knomic.learning.preparing.timeline import Indices
from knomic.learning.terms import memories
from knomic.learning.terms.algebra import OWN, Conjunction, is_call
from knomic.learning.terms.families import Context
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import roundest
from knomic.program.terms import Input, Term, inputs_of
from knomic.traces.runs import Runs

_IDLE = 0.1  # of its reach and of the time: a control that is used less is at rest in a stage
_IN_LINE, _LEAST_IN_LINE = 0.85, 5  # a correlation, and the runs that it takes
_BENT = 3.0  # nats more, for a product or a ratio as a cause
_FAR_FETCHED = 11.0  # nats: about the least that a cause costs which only a search backwards finds
_SETTLED, _MARGIN = 0.3, 1.3  # an error's share of what it was at first; how much more may be left
_LAST = 0.5  # seconds at the end of a run, in which an error that dies away has all but stopped


class Suspects:
    """A parameter is there for one reason, so one that nothing uses yet is likelier."""

    def __init__(self, flight: Flight, quantities: Quantities, worked: Mapping[OperatorPath, Work]) -> None:
        self._flight, self._quantities, self._worked = flight, quantities, worked
        known = self._catalogue = quantities.catalogue
        moved = quantities.sensors(quantities.moved.any(axis=0))
        self._unmoved = set(compress(known.numbers, ~known.is_whole)) - moved
        self._taken: dict[str, set[str]] = defaultdict(set)  # the sensors that each is the level of
        self._idle = known.params - inputs_of([each.term for work in worked.values() for each in work.gauges])

    def take(self, tests: Conjunction) -> None:
        """These end a stage."""
        params = self._catalogue.params
        for names in map(inputs_of, tests):
            self._idle -= names
            for param in names & params:
                self._taken[param] |= names - params

    def echoes(self, stops: Indices) -> Iterator[str]:
        """The flags that echo a key which is pressed because of these switches, and did not change first."""
        flight, changes = self._flight, flag_changes(self._flight.recorded)

        def usual_gap(rows: Indices) -> float:
            gaps = rows - stops[:, None]
            return float(np.median(gaps[np.arange(len(stops)), np.abs(gaps).argmin(axis=1)]) * flight.step)

        soonest = (flight.tap_delay + flight.step) / 2
        for name, rows in (each for own in flight.echoes.values() for each in own.items()):
            if soonest < usual_gap(rows) < 3 * flight.reaction and usual_gap(changes[name]) > soonest:
                yield name

    def cause_of(self, stage: OperatorPath, decisions: Decisions, banned: Collection[str]) -> Cause:
        """A sensor may be an effect if the controls that move it are at rest until then, or push it then."""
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
        signals = partial(Signals, decisions, self._catalogue, self._context(stage), hindrances)
        cause = CauseSearch(signals()).best()
        if cause.score > decisions.ceiling - _FAR_FETCHED or not len(decisions.moments):
            return cause
        return max(cause, CauseSearch(signals(referred=True)).best(), key=attrgetter("score"))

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
        here = {each: {sensor for param, sensor in self._matches[stage] if param == each} for each in params}
        return here | {each: here.get(each, set()) | sensors for each, sensors in self._taken.items()}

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
            memories.clocks(stage)[:-1],
            [],
            entries,
            favoured,
            errors=errors,
            gauges=[*gauges.items()],
            home=stage,
        )

    def guards(self, stage: OperatorPath, cause: Cause, runs: Runs) -> Iterator[Term]:
        """A stage that waits for an error to die away waits for the others of its unit that always had."""
        tested = [inputs_of(each) for each in cause.conditions]
        units = dict(zip(self._catalogue.numbers, self._catalogue.units, strict=True))
        errors = (e for e in self._worked[stage].gauges if isinstance(e.right, Input) and not e.absolute)
        left = {each: last for each in errors if (last := self._left_of(each, runs))}
        awaited = {units[min(inputs_of(e.term))]: left[e] for e in left if inputs_of(e.term) in tested}
        for gauge, last in left.items():
            names = inputs_of(gauge.term)
            if (level := awaited.get(units[min(names)])) and not any(names & each for each in tested):
                level = max(level, _MARGIN * last)
                yield replace(gauge, absolute=True).reaches(-1, roundest(level, _MARGIN * level))

    def _left_of(self, error: Gauge, runs: Runs) -> float | None:
        """The most that is left of an error as these runs end, if it has died away by then."""
        sizes = np.abs(self._quantities.frame.values(error.term))
        steps, last = np.abs(np.diff(sizes)), float(sizes[runs.stop - 1].max())
        spans = [steps[start : stop - 1] for start, stop in runs if stop - start > 1]
        pace = np.mean([each[-self._flight.rows(_LAST) :].mean() / each.max() for each in spans])
        return last if last < _SETTLED * sizes[runs.start].max() and pace < _SETTLED else None
