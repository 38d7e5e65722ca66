"""Other endings and commands for a program, fitted afresh to its lessons."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from knomic.interfaces.paths import OperatorPath
from knomic.learning.material import Material
from knomic.learning.objects.perceived import Perceived, with_derived
from knomic.learning.objects.senses import Sense, Senses
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.perceptions import before_switches
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program import objects as o
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.references import targets_of
from knomic.teaching.gauging import Gauging
from knomic.teaching.grafting import Graft, NewTest, Place
from knomic.teaching.sketching import sketched_amount
from knomic.verdict.faults import faults_of, ranges_of
from knomic.verdict.following import follow

_LEAST_SWITCHES = 3
_SIZES = (0, 3)  # the tests of an operator's sketches of an action


class Refitting:
    def __init__(self, material: Material) -> None:
        self._material = material
        self._tests: dict[tuple[OperatorPath, ...], list[NewTest]] = {}
        self._sketches: dict[Place, list[Graft]] = {}
        with quietly():
            self._seen = _with_tallies(material)
            self._timeline = before_switches(Timeline.of(self._seen.trace))
            self._catalogue = Catalogue(self._timeline.trace)

    def strayed(self, program: s.Program) -> list[OperatorPath]:
        """The operators that it does not leave as the expert does in the lessons, the worst first."""
        counts = Counter[OperatorPath]()
        for (path, _), runs in follow(program, Timeline.of(self._material.whole), 0).strayed.items():
            counts[path] += len(runs)
        return [path for path, _ in counts.most_common()]

    def endings(self, program: s.Program, suspects: Iterable[OperatorPath]) -> Iterator[list[NewTest]]:
        """For each ending of these operators and those above them, some tests. The likeliest is first."""
        for path in dict.fromkeys(each[:depth] for each in suspects for depth in range(len(each), 0, -1)):
            if path in program.by_path and path in self._timeline.runs:
                for targets in map(targets_of, program.by_path[path].all(s.Ending)):
                    if (key := (path, *targets)) not in self._tests:
                        self._tests[key] = [self._test(path, targets, e) for e in self._whens(path, targets)]
                    yield self._tests[key]

    def commands(self, program: s.Program) -> Iterator[list[Graft]]:
        """Sketches for each amount that an operator gets wrong in the lessons."""
        lessons = self._material.whole
        with quietly():
            faults = [
                each for each in faults_of(program, lessons, 0, ranges_of(lessons)) if not each.switching
            ]
        for place in dict.fromkeys(Place(each.operator, each.at) for each in faults):
            if place.path in program.by_path and place.path in self._timeline.runs:
                if place not in self._sketches:
                    self._sketches[place] = self._sketched(place)
                yield self._sketches[place]

    def _sketched(self, place: Place) -> list[Graft]:
        rows, trace = Frame.over(self._timeline, place.path).rows, self._seen.trace
        with quietly():
            sketches = list(sketched_amount(trace, rows, place.action, _SIZES))
        lines = ([s.Command(place.action, e.value, all_of(*e.when)) for e in cases] for cases in sketches)
        return [Graft(place, self._worded(place.path, each)) for each in lines]

    def _whens(self, path: OperatorPath, targets: list[OperatorPath]) -> list[t.Term]:
        """From the operator's runs that lead to the targets."""
        timeline, stops = self._timeline, self._timeline.runs[path].stop
        wanted = timeline.switch[stops]
        ways = timeline.at(stops[wanted], max(map(len, timeline.leaves)))
        wanted[wanted.copy()] = [not targets or any(s.within(way, e) for e in targets) for way in ways]
        if wanted.sum() < _LEAST_SWITCHES:
            return []
        with quietly():
            guesses = Gauging(timeline, self._catalogue, path, wanted).guesses()
        return list(dict.fromkeys(chain(*zip(*(each.whens for each in guesses), strict=True))))

    def _test(self, path: OperatorPath, targets: list[OperatorPath], when: t.Term) -> NewTest:
        worded = self._worded(path, [s.Ending(when)])
        return NewTest(path, targets, worded.by_path[path].all(s.Ending)[0].when, worded.lets)

    def _worded(self, path: OperatorPath, lines: Sequence[s.Statement]) -> s.Program:
        """An operator's lines in a program's words: with lists, and with a `let` for each derived sensor."""
        derived = self._material.derived
        lets = tuple(s.Let(name, term) for name, term in derived.items() if name in self._seen.trace.inputs)
        operators = t.rewritten(
            (s.Operator(t.EPISODE, lets), s.Operator(path, tuple(lines))),
            lambda part: t.Named(part.name) if isinstance(part, t.Input) and part.name in derived else None,
        )
        return with_derived(self._seen.program(s.Program(operators, ())), derived)


def _with_tallies(material: Material) -> Perceived:
    """The learner itself senses only those tallies of a list that explain something exactly."""
    every = range(len(material.trace.episodes))
    seen, objects = material.seen(every), material.on_clock(every).objects
    senses = Senses(Timeline.of(replace(seen.trace, objects=objects)))
    for name, lists in objects.items():
        filters = [each.where for each in seen.picks.values() if each.objects == name]
        fields = {k: e.column.unit for k, e in lists.fields.items() if e.column.numeric and k != o.ID}
        for where in dict.fromkeys([t.TRUE, *filters]) if len(lists.rows) else ():
            senses.add(Sense(o.Count(name, where)))
            for field, unit in fields.items():
                for form in (o.Total, o.Most, o.Least):
                    senses.add(Sense(form(name, o.Field(field), where), unit))
    trace = replace(seen.trace, inputs={**seen.trace.inputs, **senses.series})
    return replace(seen, trace=trace, terms={**seen.terms, **senses.terms})
