"""The knobs of Soar rules, each with all the places where its number is written."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

from knomic.interfaces.domain import Signal
from knomic.rules.places import Footprint, Place, Write, dotted
from knomic.rules.roles import Analysis
from knomic.soar.parsing.model import Call, parts, term_text
from knomic.soar.parsing.tokens import Constant, constants
from knomic.soar.syntax import literal
from samuel.practice.knobs import Knob, Spread, command_scale, is_code, threshold_scale
from samuel.refining.formulas import coefficients, number, wraps_angle

_ORDERS = ("<", "<=", ">", ">=")
_INPUT = ("io", "input-link")


def with_values(text: str, knobs: Sequence[Knob], values: Sequence[float]) -> str:
    """The agent's text with its knobs set, and no other character changed."""
    edits = [
        (site.start, site.stop, literal(knob.moved(site, value)))
        for knob, value in zip(knobs, values, strict=True)
        if value != knob.value
        for site in knob.sites
    ]
    for start, stop, written in sorted(edits, reverse=True):
        text = text[:start] + written + text[stop:]
    return text


def find_knobs(
    analysis: Analysis, actions: Sequence[Signal], inputs: Mapping[str, Spread], issued: Mapping[str, Spread]
) -> list[Knob]:
    """The knobs of an agent in one file. `inputs` and `issued` say what it saw and did in play."""
    finder = _Finder(analysis, {signal.name: signal for signal in actions}, inputs, issued)
    knobs: dict[Hashable, Knob] = {}
    for each in analysis.footprints.values():
        for key, knob, site in finder.sites(each):
            known = knobs.setdefault(key, knob)
            known.sites.append(site)
            known.rules += [each.rule.name] * (each.rule.name not in known.rules)
            known.whole = known.whole or knob.whole
    return [knob for key, knob in knobs.items() if key not in finder.fixed and knob.scale > 0]


class _Finder:
    def __init__(
        self,
        analysis: Analysis,
        actions: Mapping[str, Signal],
        inputs: Mapping[str, Spread],
        issued: Mapping[str, Spread],
    ) -> None:
        self._analysis, self._actions, self._inputs, self._issued = analysis, actions, inputs, issued
        self.fixed: set[Hashable] = set()
        self._codes: set[tuple[str, float]] = set()  # attributes, and the numbers that they must equal
        self._limits: set[Place] = set()  # where memory is read as a limit, or for a command's value
        for each in analysis.footprints.values():
            self._codes.update(self._equalities(each))
            self._limits.update(self._quantities(each))

    def sites(self, each: Footprint) -> Iterator[tuple[Hashable, Knob, Constant]]:
        commands = self._commands(each)
        for site in constants(each.rule):
            name = site.attribute.rpartition(".")[2]
            if not site.in_action and site.relation in _ORDERS:
                yield *self._threshold(each, _place(each, site), site), site
            elif site.relation != "=":
                continue
            elif site.in_action and (found := self._written(each, name, site)):
                yield *found, site
            elif site.value in commands and name in {"value", *(w.place[-1] for w in commands[site.value])}:
                yield *self._command(each, commands[site.value], site), site  # or the record of it

    def _threshold(self, each: Footprint, place: Place, site: Constant) -> tuple[Hashable, Knob]:
        subject = dotted(place[2:] if place[:2] == _INPUT else place)
        seen = self._inputs.get(subject) if place[:2] == _INPUT else None
        whole = seen.whole if seen else isinstance(site.value, int)
        scale = threshold_scale(site.value, seen)
        counted = seen is not None and seen.whole and float(site.value).is_integer()
        key = place, site.value + (counted and site.relation in ("<=", ">"))  # `> 4` is then `>= 5`
        if site in _pinned(each) or wraps_angle(each, site.value):
            self.fixed.add(key)
        return key, Knob("threshold", subject, site.value, scale, whole and float(site.value).is_integer())

    def _written(self, each: Footprint, name: str, site: Constant) -> tuple[Hashable, Knob] | None:
        """A number in a formula, or one that is put in memory for other rules to go by."""
        whole = isinstance(site.value, int)
        for write in each.writes:
            if _last(write.place) != name or site.value not in map(number, parts(write.value)):
                continue
            column = self._analysis.outputs.column(each, write)
            subject = column or dotted(write.place)
            if isinstance(write.value, Call) and (key := coefficients(each, write).get(site.value)):
                return key, Knob("coefficient", subject, site.value, abs(site.value), whole)
            if not column and write.place in self._limits and number(write.value):
                key = write.place, "setting", site.value
                if (name, site.value) in self._codes:
                    self.fixed.add(key)
                return key, Knob("setting", subject, site.value, abs(site.value), whole)
        return None

    def _command(self, each: Footprint, writes: list[Write], site: Constant) -> tuple[Hashable, Knob]:
        key = each.rule, site.value
        columns = [str(self._analysis.outputs.column(each, write)) for write in writes]
        signal, seen = self._actions.get(columns[0], Signal(columns[0])), self._issued.get(columns[0])
        whole = isinstance(site.value, int)
        names = {"value", *columns[0].split("."), _last(writes[0].place)}
        tested = any(
            value == site.value and (name in names or name in columns[0]) for name, value in self._codes
        )
        if is_code(signal, whole) or tested or len(set(columns)) > 1:
            self.fixed.add(key)
        scale = command_scale(site.value, signal, seen)
        return key, Knob("command", columns[0], site.value, scale, whole, signal)

    def _commands(self, each: Footprint) -> dict[float, list[Write]]:
        """The commands that a rule gives as plain numbers."""
        found = defaultdict(list)
        for write in each.writes:
            if (value := number(write.value)) is not None and self._analysis.outputs.column(each, write):
                found[value].append(write)
        return found

    def _equalities(self, each: Footprint) -> Iterator[tuple[str, float]]:
        """Apart from a rule's test that it has not already sent its own command."""
        own = self._commands(each)
        for read in each.reads:
            for value in map(number, read.values):
                if value is not None and (read.negation is None or value not in own):
                    yield _last(read.place), value
        yield from ((site.attribute.rpartition(".")[2], site.value) for site in _pinned(each))

    def _quantities(self, each: Footprint) -> Iterator[Place]:
        """Memory that an input is compared with, or that a command's value is made from."""
        for scope in each.rule.conditions.scopes():
            for subject, relation, operands in scope.constraints:
                places = [each.origin(term) for term in (subject, *operands)]
                if relation in _ORDERS and any(place[:2] == _INPUT for place in places):
                    yield from places
        for write in each.writes:
            signal = self._actions.get(self._analysis.outputs.column(each, write) or "")
            if signal and (signal.unit or isinstance(write.value, Call)):
                yield from map(each.origin, parts(write.value))


def _place(each: Footprint, site: Constant) -> Place:
    """What a bound is a bound on: of the values at the end of its path, one that has such a test."""
    reads = [read for read in each.reads if f".{dotted(read.place)}".endswith(f".{site.attribute}")]
    bounded = {
        subject
        for scope in each.rule.conditions.scopes()
        for subject, relation, operands in scope.constraints
        if relation == site.relation and number(operands[0]) == site.value
    }
    reads.sort(key=lambda read: read.term not in bounded)
    return reads[0].place if reads else (site.attribute,)


def _pinned(each: Footprint) -> list[Constant]:
    """Both halves of each test of equality that is written as `{ >= 5.0 <= 5.0 }`."""
    return [
        half
        for first, second in pairwise(constants(each.rule))
        if (first.attribute, first.value) == (second.attribute, second.value)
        and {first.relation, second.relation} == {">=", "<="}
        for half in (first, second)
    ]


def _last(place: Place) -> str:
    return term_text(place[-1]).rpartition(".")[2]
