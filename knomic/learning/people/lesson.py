"""From a person's demonstrations to knowledge. A rough pass measures the person, and a full one follows."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.drafting.evidence import constant_parameters, occurrences
from knomic.learning.knowledge import Action, Case, Doubt, Knowledge, Operator
from knomic.learning.laws.actions import Actions
from knomic.learning.laws.bounds import keep_within_bounds
from knomic.learning.people.delays import with_delays
from knomic.learning.people.endings import Endings
from knomic.learning.people.flight import Flight
from knomic.learning.people.keys import KeyLaws, key_groups
from knomic.learning.people.parts import Parts
from knomic.learning.people.quantities import Quantities
from knomic.learning.people.sticks import Hand, StickLaws, one_person
from knomic.learning.people.suspects import Suspects
from knomic.learning.people.taps import Tap, as_decided, snapped
from knomic.learning.people.work import Work
from knomic.learning.person import Key, Person, Tremor
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.algebra import owned_by
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.logic import conjuncts
from knomic.program.terms import FALSE, TRUE, Const, Term, inputs_of
from knomic.program.words import counted
from knomic.support.progress import reached
from knomic.traces.trace import Series, Trace


@quietly()
def learn_from_person(trace: Trace) -> Knowledge:
    return _Lesson(Flight.of(trace)).learned()


class _Lesson:
    def __init__(self, flight: Flight) -> None:
        self._flight, self._trace = flight, flight.recorded.trace
        self._quantities = Quantities(flight, Catalogue(self._trace))
        self._operators = {path: Operator(path) for path in flight.timeline.runs}
        self._work: dict[OperatorPath, Work] = defaultdict(Work)
        self._down: dict[tuple[OperatorPath, Key], Term] = {}  # when each key is down in each stage

    def learned(self) -> Knowledge:
        reached("actions")
        hands = self._steer()
        reached("switches")
        flight, operators = self._flight, self._operators
        suspects = Suspects(flight, self._quantities, self._work)
        endings = Endings(flight, self._quantities, suspects, operators)
        timeline = flight.switching_at(endings.starts)
        self._press(timeline, suspects)
        doubts = [*endings.doubts, *self._order(timeline), *constant_parameters(timeline, operators)]
        for path, operator in list(operators.items())[1:]:
            explained, total = endings.explained.get(path, (0, 0))
            ends = f"; {explained} of {counted(total, 'ending')} explained" if total else ""
            operator.evidence = occurrences(timeline, path) + ends
        tremors = {each.stick: each.tremor for each in hands}
        person = Person(flight.reaction, flight.delay, flight.key_delay, tremors, tuple(flight.keys))
        return Knowledge(
            operators, self._trace.columns, person=person, doubts=doubts, unannotated=timeline.unannotated
        )

    def _steer(self) -> list[Hand]:
        """The laws of the sticks, and of the keys that hold something steady."""
        flight, quantities, even = self._flight, self._quantities, np.ones(len(self._trace.episodes))
        sticks = [
            StickLaws(flight, Parts(quantities, {number: 1}), Hand(each, Tremor(), even))
            for number, each in enumerate(flight.sticks)
        ]
        keys = [
            each
            for group in key_groups(flight, quantities)
            if (each := KeyLaws(flight, quantities, group)).stages
        ]
        steerings = [*(each.steering for each in sticks), *(each.steering(flight) for each in keys)]
        rough = [each.rough() for each in steerings]
        hands = [
            each.hand.measured(flight, each.meant(laws)) for each, laws in zip(sticks, rough, strict=False)
        ]
        hands = one_person(hands)
        flight = self._flight = with_delays(flight, zip(steerings, rough, strict=True))
        quantities.retime(flight)

        for first, hand, laws in zip(sticks, hands, rough, strict=False):
            stick = StickLaws(flight, first.parts, hand)
            for stage, pieces in stick.steering.pieces(laws).items():
                self._operators[stage].actions.append(stick.action(stage, pieces))
                self._work[stage].add(stick.parts, pieces)
        for group, laws in zip(keys, rough[len(sticks) :], strict=True):
            for stage, pieces in group.steering(flight).pieces(laws).items():
                self._down |= {(stage, key): when for key, when in group.conditions(flight, stage, pieces)}
                self._work[stage].add(group.parts, pieces)
        return hands

    def _press(self, timeline: Timeline, suspects: Suspects) -> None:
        """The other keys, and then the action of each."""
        flight, operators = self._flight, self._operators
        for key in flight.keys:
            awaiting = [each for each in flight.stages if self._awaits(timeline, each, key)]
            pressed = snapped(flight, timeline, flight.tapped(key), awaiting)
            for stage in (each for each in flight.stages if (each, key) not in self._down):
                tap = Tap(flight, timeline, stage, pressed, partial(suspects.cause_of, stage))
                self._down[stage, key] = owned_by(tap.condition(key), stage)
        for name in dict.fromkeys(each.action for each in flight.keys):
            for stage in flight.stages:
                own = {key: self._down[stage, key] for key in flight.keys if key.action == name}
                operators[stage].actions.append(Action(name, _key_cases(self._trace.actions[name], own)))

    def _awaits(self, timeline: Timeline, stage: OperatorPath, key: Key) -> bool:
        """Whether it ends by a flag that echoes the key, there and not just in other stages."""
        flight, tested = self._flight, inputs_of(self._operators[stage].endings)
        echoes = (rows for name, rows in flight.echoes[key].items() if name in tested)
        before = (np.maximum(rows - flight.rows(flight.tap_delay) - 1, 0) for rows in echoes)
        return any(timeline.under(stage)[timeline.leaf[rows]].any() for rows in before)

    def _order(self, timeline: Timeline) -> list[Doubt]:
        """An action that is neither a stick nor a key has exact values, and is learned as anyone's is."""
        flight = self._flight
        controls = {*(each.action for each in flight.sticks), *(each.action for each in flight.keys)}
        orders = {
            name: as_decided(flight, timeline, each)
            for name, each in self._trace.actions.items()
            if name not in controls
        }
        if not orders:
            return []
        trace = replace(self._trace, actions=orders)
        timeline = aligned(Timeline(trace, timeline.leaves, timeline.leaf, timeline.example))
        operators = {path: Operator(path) for path in timeline.runs}
        doubts = Actions(timeline, self._quantities.catalogue, operators).doubts
        keep_within_bounds(timeline, operators)
        for path, own in operators.items():
            self._operators[path].actions += own.actions
            self._operators[path].lets += own.lets
        return doubts


def _key_cases(series: Series, conditions: dict[Key, Term]) -> tuple[Case, ...]:
    first = next(iter(conditions))
    if series.decode(first.down) is True and series.decode(first.rest) is False:
        return (Case((), conditions[first]),)
    cases = []
    for key, when in (*conditions.items(), (replace(first, down=first.rest), TRUE)):
        if when != FALSE:
            cases.append(Case(conjuncts(when), Const(series.decode(key.down))))
        if when == TRUE:
            break
    return tuple(cases)
