"""One Soar rule's conditions and actions as terms, which the program's printer puts into words.

The phrases here are only for what the language lacks: places in working memory, states, goal features and
preferences. They are `Opaque` terms.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, negation
from knomic.program.memory import Elapsed
from knomic.program.words import Level, words
from knomic.rules.flow import Feature
from knomic.rules.lifting.translating import RELATIONS, called, constant
from knomic.rules.places import Footprint, Place, Write, dotted
from knomic.rules.roles import Analysis
from knomic.soar.parsing.model import Call, Make, Pattern, Rule, Term, Value, is_number, is_variable

MAX_EXPANSION = 2
"""How many layers of flags and derived values are replaced by their definitions."""
MAX_ALTERNATIVES = 4

_OPERATOR = ("operator",)
_PREFERENCES = {
    "+": "proposed",
    "-": "rejected",
    "!": "required",
    "~": "prohibited",
    ">": "best",
    "<": "worst",
}
_COMPARED = {">": "better than", "<": "worse than", "=": "as good as"}


class Statement(NamedTuple):
    subject: str  # what it is about. Statements of two rules with one subject are shown side by side
    term: t.Term
    text: str
    context: bool  # it says where or how often the rule applies


@lru_cache(1 << 14)
def _text(term: t.Term) -> str:
    """A phrase that stands alone needs no brackets."""
    return term.text if isinstance(term, t.Opaque) else words(term, level=Level.AND)


def _statement(subject: str, term: t.Term | str, context: bool = False) -> Statement:
    term = t.Opaque(term) if isinstance(term, str) else term
    return Statement(subject, term, _text(term), context)


def _about(name: t.Term, term: t.Term | str) -> Statement:
    return _statement(_text(name), term)


def _subjects(said: Iterable[Statement]) -> str:
    return ", ".join(sorted({each.subject for each in said}))


def _denial(said: list[Statement]) -> Statement:
    subject = _subjects(said)
    if [each.text for each in said] == [subject + _ACHIEVED]:
        return _statement(subject, f"{subject} is not achieved")
    return _statement(subject, negation(all_of(*(each.term for each in said))))


_TOP = _statement("state", "the state is the top one", context=True)
_STATES: dict[tuple[Place, tuple[Term, ...]], Statement] = {
    (("superstate",), ("nil",)): _TOP,
    (("type",), ("state",)): _statement("state", "in any state", context=True),
}
_ACHIEVED = " is achieved"


class Wording:
    """Speaks of inputs by name and of flags by their definitions, or if `literal` of paths as written."""

    def __init__(self, analysis: Analysis, rule: Rule, literal: bool = False, depth: int = 0) -> None:
        self.analysis, self.literal, self.depth = analysis, literal, depth
        self.footprint = Footprint(rule, ()) if literal else analysis.footprints[rule]

    @cached_property
    def _proposed(self) -> set[Term]:
        scopes = self.footprint.rule.conditions.scopes()
        return {each.value for scope in scopes for each in scope.elements if each.acceptable}

    @cached_property
    def _used(self) -> set[Value]:
        rule = self.footprint.rule
        return {*rule.values(), *(make.holder for make in rule.makes)}

    @cached_property
    def _rivals(self) -> set[Term]:
        """The objects that the rule compares with another of their kind, as it does to find the nearest."""
        scopes, origin = list(self.footprint.rule.conditions.scopes()), self.footprint.origin
        holders = {each.value: each.holder for scope in reversed(scopes) for each in scope.elements}
        return {
            holders[subject]
            for scope in scopes
            for subject, _, operands in scope.constraints
            for other in operands
            if {subject, other} <= holders.keys()
            and origin(subject) == origin(other) != ()
            and holders[subject] != holders[other]
        }

    def _of_rival(self, place: Place) -> t.Term:
        return t.Opaque(f"other {_text(self._name(place))}")

    def conditions(self) -> list[Statement]:
        return self.say(self.footprint.rule.conditions)

    def actions(self) -> list[Statement]:
        footprint, rule = self.footprint, self.footprint.rule
        said = [self._action(write) for write in footprint.writes if write.place != _OPERATOR]
        said += (
            self._preference(e) for e in rule.makes if footprint.place(e.holder, e.attribute) == _OPERATOR
        )
        said += (_statement(call.function, self._term(call)) for call in rule.calls)
        return said + [_statement(flag, flag) for flag in sorted(rule.flags)]

    def _preference(self, make: Make) -> Statement:
        how = _PREFERENCES.get(make.preference, "indifferent")
        if make.preference == "=" and make.referent and self.footprint.origin(make.referent) != _OPERATOR:
            how = f"worth {self.value(make.referent)}"
        elif make.referent is not None:
            how = f"{_COMPARED[make.preference]} {self.value(make.referent)}"
        name = " or ".join(self._operator_names(make.value)) or "the operator"
        return _statement(f"preference {make.preference}", f"{name} is {how}")

    def _action(self, write: Write) -> Statement:
        footprint = self.footprint
        column = None if self.literal else self.analysis.outputs.column(footprint, write)
        target = t.Input(column) if column else t.Opaque("^" + dotted(write.place))
        if write.preference == "-":
            name, old = _text(target), footprint.origin(write.value) == write.place
            what = f"the old {name}" if old else f"{name} {self.value(write.value)}"
            return _statement(f"remove {name}", f"remove {what}")
        if footprint.is_new(write.value):
            return _about(target, t.Compare(target, "=", t.TRUE if column else t.Opaque("a new object")))
        return _about(target, t.Compare(target, "=", self._term(write.value)))

    def say(self, pattern: Pattern) -> list[Statement]:
        """Any part of the rule's conditions."""
        footprint, said = self.footprint, []
        for holder, attribute, value, acceptable in pattern.elements:
            place = footprint.place(holder, attribute)
            if acceptable:
                said.append(_statement("proposed", f"{self.value(value)} is proposed", context=True))
            if not is_variable(value):
                said += self._one_of(holder, place, (value,))
            elif footprint.places.get(value, ()) not in (place, ()):
                said.append(_about(name := self._name(place), t.Compare(name, "=", self._term(value))))
            elif value in footprint.held or (place in self.analysis.labels.records and not self.literal):
                continue
            elif (
                isinstance(name := self._name(place), t.Input) and name.name == self.analysis.flow.step_input
            ):
                said.append(_statement(name.name, "on every step", context=True))
            elif footprint.mentions[value] == 1 and value not in self._used:
                said.append(_about(name, t.Present(name)))
        said += self._constraints(pattern)
        said += map(self._negation, pattern.negations)
        return list({each.text: each for each in said}.values())

    def _constraints(self, pattern: Pattern) -> Iterator[Statement]:
        tests: dict[Term, set[tuple[str, tuple[Term, ...]]]] = defaultdict(set)
        for subject, relation, operands in pattern.constraints:
            if relation not in ("state", "impasse"):
                tests[subject].add((relation, operands))
        for subject, own in tests.items():
            name, place = self._term(subject), self.footprint.origin(subject)
            for relation, operands in sorted(own, key=lambda test: (test[0][0] != ">", test)):
                others = list(map(self._term, operands))
                pinned = relation in (">=", "<=") and {(">=", operands), ("<=", operands)} <= own
                if relation == "<<" and place:
                    holders = (e.holder for e in pattern.elements if e.value == subject)
                    yield from self._one_of(next(holders, ""), place, operands)
                elif relation == "<>" and place == self.footprint.origin(operands[0]) == _OPERATOR:
                    yield _about(name, "they are two operators")
                elif relation == "<>" and others == [name]:
                    yield _about(name, f"two values of {_text(name)} differ")
                elif relation == "<<" or (pinned and not self.literal):
                    yield _about(name, any_of(*(t.Compare(name, "=", each) for each in others)))
                elif relation in RELATIONS:
                    yield _about(name, t.Compare(name, RELATIONS[relation], others[0]))
                else:
                    yield _about(name, " ".join([_text(name), relation, *map(_text, others)]))

    def _negation(self, pattern: Pattern) -> Statement:
        if vacancy := self._vacancy(pattern):
            return vacancy
        if not (said := self.say(pattern)):
            return _statement("", negation(all_of(*self._links(pattern))))
        if (key := ("not", *[each.text for each in said])) not in self.analysis.words:
            self.analysis.words[key] = _denial(said)
        denial: Statement = self.analysis.words[key]
        return denial

    def _vacancy(self, pattern: Pattern) -> Statement | None:
        """The negation of a record of any operator under one parent, or of any that is not achieved."""
        footprint, labels = self.footprint, self.analysis.labels
        if self.literal or not labels.parents or pattern.constraints:
            return None
        tested = {footprint.place(e.holder, e.attribute): e.value for e in pattern.elements}
        parents = [value for place, value in tested.items() if place in labels.parents]
        constants = [value for value in tested.values() if not is_variable(value)]
        if (
            len(parents) != 1
            or constants not in (parents, [])
            or not all(p[:1] in labels.records for p in tested)
        ):
            return None
        for inner in pattern.negations:
            goals = (
                footprint.place(e.holder, e.attribute) in self.analysis.goals.places for e in inner.elements
            )
            if inner.negations or not all(goals):
                return None
        if is_variable(parents[0]):
            here = labels.is_context(footprint.origin(parents[0])) and not pattern.negations
            return _statement("operator", "no operator is running yet at this level") if here else None
        what = f"sub-operator of {labels.names[parents[0]]}" if parents[0] in labels.names else "operator"
        return _statement(what, f"no {what} is {'unfinished' if pattern.negations else 'running yet'}")

    def _links(self, pattern: Pattern) -> Iterator[t.Term]:
        for holder, attribute, value, _ in pattern.elements:
            place = t.Opaque(f"^{dotted(self.footprint.place(holder, attribute))}")
            yield t.Compare(place, "=", self._term(value))

    def _one_of(self, holder: Term, place: Place, values: tuple[Term, ...]) -> list[Statement]:
        """A test for a constant, or for one of several."""
        if place == (*_OPERATOR, "name") and holder in self._proposed:
            return [_statement("proposed", f"{' or '.join(values)} is proposed", context=True)]
        if holder in self._rivals and not self.analysis.labels.is_context(place):
            name = self._of_rival(place)
            return [_about(name, any_of(*(t.Compare(name, "=", self._term(each)) for each in values)))]
        if self.analysis.labels.is_context(place):  # what that comes to depends on the rule
            return self._tested(place, values)
        if (key := (place, values, self.literal, self.depth)) not in self.analysis.words:
            self.analysis.words[key] = self._tested(place, values)
        return list(self.analysis.words[key])

    def _tested(self, place: Place, values: tuple[Term, ...]) -> list[Statement]:
        if not self.literal and place[0] != "io" and values and (meant := self._meaning(place, values)):
            return meant
        name = self._name(place)
        return [_about(name, any_of(*(t.Compare(name, "=", self._term(each)) for each in values)))]

    def _meaning(self, place: Place, values: tuple[Term, ...]) -> list[Statement]:
        """What a test of the agent's own memory comes to, if that can be said more plainly."""
        labels, goals = self.analysis.labels, self.analysis.goals
        if (place, values) in _STATES:
            return [_STATES[place, values]]
        known = all(value in labels.names for value in values)
        if labels.is_context(place) and (known or place == ("name",)):
            names = sorted({labels.names.get(value, value) for value in values})
            either, running = " or ".join(names), any_of(*(t.Running((each,)) for each in names))
            if place != ("name",):
                own = self._is_about(names)
                return [_statement("operator" if own else either, running, context=own)]
            if self._names_top_state(values):
                return [_TOP]
            phrase = f"{either} is the parent" if known else f"the state is named {either}"
            return [_statement("operator", phrase, context=True)]
        if all(owners := [goals.operators(place, value) for value in values]):
            names = sorted({name for names in owners for name in names})
            return [_statement(" or ".join(names), any_of(*(t.Opaque(each + _ACHIEVED) for each in names)))]
        return self._defined(Feature(place, values[0])) if len(values) == 1 else []

    def _defined(self, feature: Feature) -> list[Statement]:
        definitions = self.definitions(feature)
        options = [[each for each in wording.conditions() if not each.context] for wording, _ in definitions]
        if len(options) < 2:
            return options[0] if options else []
        ways = sorted((all_of(*(each.term for each in option)) for option in options), key=_text)
        return [_statement(_subjects(each for option in options for each in option), any_of(*ways))]

    def _is_about(self, operators: list[str]) -> bool:
        rule = self.footprint.rule
        served = {job.operator for job in self.analysis.jobs[rule]}
        return operators == self.analysis.labels.owners[rule] or served.issuperset(operators)

    def _names_top_state(self, values: tuple[Term, ...]) -> bool:
        writers = [w for value in values for w in self.analysis.flow.writers(Feature(("name",), value))]
        namers = [each for each, write in writers if each.constants(write.value)]
        return bool(namers) and all(each.on_top for each in namers)

    def definitions(self, feature: Feature) -> list[tuple["Wording", Write]]:
        """The elaborations that alone keep up a feature from the inputs, if it is that simple."""
        analysis = self.analysis
        writers = analysis.flow.writers(feature) if self.depth < MAX_EXPANSION else []
        simple = len(writers) <= MAX_ALTERNATIVES and all(
            not each.persists
            and (feature.value is None or each.constants(write.value))
            and analysis.flow.inputs(each)
            for each, write in writers
        )
        return [
            (Wording(analysis, each.rule, depth=self.depth + 1), write) for each, write in writers if simple
        ]

    def _name(self, place: Place) -> t.Term:
        if (key := (place, self.literal, self.depth)) not in self.analysis.words:
            self.analysis.words[key] = self._find_name(place)
        name: t.Term = self.analysis.words[key]
        return name

    def _find_name(self, place: Place) -> t.Term:
        if not self.literal and place:
            if name := self.analysis.flow.input_name(place):
                return t.Input(name)
            match self.definitions(Feature(place, None)):
                case [(wording, write)] if isinstance(write.value, Call) or wording.footprint.origin(
                    write.value
                ):
                    if all(each.context for each in wording.conditions()):
                        return wording._term(write.value)
            if place[0] == "operator" and place[:2] in self.analysis.labels.records and place[2:]:
                return t.Opaque(f"this run's ^{dotted(place[2:])}")
        return t.Opaque("^" + dotted(place) if place else "a state")

    def _timed(self, variable: Term) -> str | None:
        """The operator whose running time `variable` holds: the clock, less a time in its record."""
        footprint, analysis = self.footprint, self.analysis
        if self.literal or (place := footprint.origin(variable))[:-1] not in analysis.labels.records:
            return None
        match analysis.flow.writers(Feature(place, None)):
            case [(each, Write(_, Call("-", (now, then)), _))] if each.origin(then)[:-1] == place[:-1]:
                if analysis.flow.input_name(each.origin(now)) != analysis.flow.time_input:
                    return None
            case _:
                return None
        record = next(held for held in footprint.held.values() if any(e.value == variable for e in held))
        names = (
            e.value for e in record if footprint.place(e.holder, e.attribute) not in analysis.labels.parents
        )
        return next((analysis.labels.names[name] for name in names if name in analysis.labels.names), None)

    def value(self, value: Value) -> str:
        return _text(self._term(value))

    def _term(self, value: Value) -> t.Term:
        if isinstance(value, Call):
            arguments = tuple(map(self._term, value.arguments))
            plain = None if self.literal else called(value.function, arguments)
            return plain or t.Call(value.function, arguments)
        if not is_variable(value):
            is_whole_float = self.literal and is_number(value) and value.endswith(".0")  # to Soar, no integer
            return t.Opaque(value) if is_whole_float else constant(value)
        if (place := self.footprint.places.get(value)) == _OPERATOR:
            return t.Opaque(" or ".join(self._operator_names(value)) or "an operator")
        if operator := self._timed(value):
            return Elapsed((operator,))
        if place is None:  # it stands for an attribute
            held = (e for elements in self.footprint.held.values() for e in elements if e.attribute == value)
            places = (f"the attribute at ^{dotted(self.footprint.place(*e[:2]))}" for e in held)
            return t.Opaque(next(places, "*"))
        if any(each.value == value for rival in self._rivals for each in self.footprint.held[rival]):
            return self._of_rival(place)
        return self._name(place)

    def _operator_names(self, operator: Value) -> tuple[Term, ...]:
        held = self.footprint.held.get(operator, ()) if isinstance(operator, str) else ()
        names = (self.footprint.constants(each.value) for each in held if each.attribute == "name")
        return next(filter(None, names), ())
