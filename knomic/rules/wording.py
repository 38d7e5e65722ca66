"""A rule's conditions and actions in plain words."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from knomic.rules.flow import Feature
from knomic.rules.places import Footprint, Place, Write, dotted
from knomic.rules.roles import Analysis
from knomic.soar.parsing.model import Call, Pattern, Rule, Term, Value, is_variable

MAX_EXPANSION = 2
"""How many layers of flags and derived values are replaced by their definitions."""
MAX_ALTERNATIVES = 4
EVERY_STEP = "on every step"

_OPPOSITES = {"present": "absent", "achieved": "not achieved", "running": "not running"}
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
    text: str
    context: bool = False  # it says where or how often the rule applies


_TOP = Statement("state", "the state is the top one", context=True)
_STATES: dict[tuple[Place, tuple[Term, ...]], Statement] = {
    (("superstate",), ("nil",)): _TOP,
    (("type",), ("state",)): Statement("state", "in any state", context=True),
}


def _state_of(operators: list[str], state: str) -> Statement:
    either = " or ".join(operators)
    return Statement(either, f"{either} is {state}" if len(operators) == 1 else f"({either}) is {state}")


class Wording:
    """Speaks of inputs by name and of flags by their definitions, or if `literal` of paths as written."""

    def __init__(self, analysis: Analysis, rule: Rule, literal: bool = False, depth: int = 0) -> None:
        self.analysis, self.literal, self.depth = analysis, literal, depth
        self.footprint = Footprint(rule, ()) if literal else analysis.footprints[rule]

    @cached_property
    def _used(self) -> set[Value]:
        rule = self.footprint.rule
        return {*rule.values(), *(make.holder for make in rule.makes)}

    def conditions(self) -> list[Statement]:
        return self.say(self.footprint.rule.conditions)

    def actions(self) -> list[Statement]:
        rule = self.footprint.rule
        said = [self.action(write) for write in self.footprint.writes if write.place != ("operator",)]
        for make in rule.makes:
            if self.footprint.place(make.holder, make.attribute) == ("operator",):
                how = _PREFERENCES.get(make.preference, "indifferent")
                if (
                    make.preference == "="
                    and make.referent
                    and self.footprint.origin(make.referent) != ("operator",)
                ):
                    how = f"worth {self.value(make.referent)}"
                elif make.referent is not None:
                    how = f"{_COMPARED[make.preference]} {self.value(make.referent)}"
                said.append(Statement(f"preference {make.preference}", f"the operator is {how}"))
        said += (Statement(call.function, self.value(call)) for call in rule.calls)
        return said + [Statement(flag, flag) for flag in sorted(rule.flags)]

    def action(self, write: Write) -> Statement:
        footprint = self.footprint
        column = None if self.literal else self.analysis.outputs.column(footprint, write)
        subject = column or "^" + dotted(write.place)
        if write.preference == "-":
            old = "the old " + subject if footprint.origin(write.value) == write.place else None
            return Statement(f"remove {subject}", f"remove {old or f'{subject} {self.value(write.value)}'}")
        if footprint.is_new(write.value):
            return Statement(subject, f"{subject} = {'true' if column else 'a new object'}")
        value = self.value(write.value)
        return Statement(subject, f"{subject} = {value[1:-1] if value[0] == '(' else value}")

    def say(self, pattern: Pattern) -> list[Statement]:
        """Any part of the rule's conditions."""
        footprint, said = self.footprint, []
        for holder, attribute, value, acceptable in pattern.elements:
            place = footprint.place(holder, attribute)
            if acceptable:
                said.append(Statement("proposed", f"{self._name(place)} is proposed", context=True))
            if not is_variable(value):
                said += self._one_of(place, (value,))
            elif footprint.places.get(value, ()) not in (place, ()):
                said.append(Statement(name := self._name(place), f"{name} = {self.value(value)}"))
            elif value in footprint.held or (place in self.analysis.labels.records and not self.literal):
                continue
            elif (name := self._name(place)) == self.analysis.flow.step_input:
                said.append(Statement(name, EVERY_STEP, context=True))
            elif footprint.mentions[value] == 1 and value not in self._used:
                said.append(Statement(name, f"{name} is present"))
        said += self._constraints(pattern)
        said += map(self._negation, pattern.negations)
        return list(dict.fromkeys(said))

    def _constraints(self, pattern: Pattern) -> Iterator[Statement]:
        tests: dict[Term, set[tuple[str, tuple[Term, ...]]]] = defaultdict(set)
        for subject, relation, operands in pattern.constraints:
            if relation not in ("state", "impasse"):
                tests[subject].add((relation, operands))
        for subject, own in tests.items():
            name = self.value(subject)
            for relation, operands in sorted(own, key=lambda test: (test[0][0] != ">", test)):
                if relation == "<<" and (place := self.footprint.origin(subject)):
                    yield from self._one_of(place, operands)
                    continue
                if relation == "<>" and {*map(self.footprint.origin, (subject, *operands))} == {
                    ("operator",)
                }:
                    yield Statement(name, "they are two operators")
                    continue
                if relation == "<>" and self.value(operands[0]) == name:
                    yield Statement(name, f"two values of {name} differ")
                    continue
                pinned = relation in (">=", "<=") and {(">=", operands), ("<=", operands)} <= own
                verb = "=" if relation == "<<" or (pinned and not self.literal) else relation
                yield Statement(name, f"{name} {verb} {' or '.join(map(self.value, operands))}".rstrip())

    def _negation(self, pattern: Pattern) -> Statement:
        if vacancy := self._vacancy(pattern):
            return vacancy
        said = self.say(pattern)
        subject = ", ".join(sorted({each.subject for each in said}))
        text = " and ".join(each.text for each in said) or " and ".join(self._links(pattern))
        if len(said) == 1 and said[0].context and said[0].subject == "operator":
            return Statement(subject, " is not ".join(text.rsplit(" is ", 1)))
        if len(said) == 1:
            for state, opposite in _OPPOSITES.items():
                if text == f"{subject} is {state}":
                    return Statement(subject, f"{subject} is {opposite}")
        return Statement(
            subject, f"not {text}" if len(said) == 1 and text[0] + text[-1] == "()" else f"not ({text})"
        )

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
            return Statement("operator", "no operator is running yet at this level") if here else None
        what = f"sub-operator of {labels.names[parents[0]]}" if parents[0] in labels.names else "operator"
        return Statement(what, f"no {what} is {'unfinished' if pattern.negations else 'running yet'}")

    def _links(self, pattern: Pattern) -> Iterator[str]:
        for holder, attribute, value, _ in pattern.elements:
            yield f"^{dotted(self.footprint.place(holder, attribute))} = {self.value(value)}"

    def _one_of(self, place: Place, values: tuple[Term, ...]) -> list[Statement]:
        """A test for a constant, or for one of several."""
        if not self.literal and place[0] != "io" and values and (meant := self._meaning(place, values)):
            return meant
        name = self._name(place)
        return [
            Statement(
                name, f"{name} = {values[0]}" if len(values) == 1 else f"{name} in ({', '.join(values)})"
            )
        ]

    def _meaning(self, place: Place, values: tuple[Term, ...]) -> list[Statement]:
        """What a test of the agent's own memory comes to, if that can be said more plainly."""
        labels, goals = self.analysis.labels, self.analysis.goals
        if (place, values) in _STATES:
            return [_STATES[place, values]]
        if labels.is_context(place) and (
            place == ("name",) or all(value in labels.names for value in values)
        ):
            names = sorted({labels.names.get(value, value) for value in values})
            either = " or ".join(names)
            if place == ("name",) and self._names_top_state(values):
                return [_TOP]
            if place == ("name",) or self._is_about(names):
                state = "the parent" if place == ("name",) else "running"
                return [Statement("operator", f"{either} is {state}", context=True)]
            return [_state_of(names, "running")]
        if all(owners := [goals.operators(place, value) for value in values]):
            return [_state_of(sorted({name for names in owners for name in names}), "achieved")]
        if (key := (place, values, self.depth)) not in self.analysis.words:
            self.analysis.words[key] = self._defined(Feature(place, values[0])) if len(values) == 1 else []
        return list(self.analysis.words[key])

    def _defined(self, feature: Feature) -> list[Statement]:
        definitions = self.definitions(feature)
        options = [[each for each in wording.conditions() if not each.context] for wording, _ in definitions]
        if len(options) < 2:
            return options[0] if options else []
        either = " or ".join(sorted(" and ".join(each.text for each in option) for option in options))
        return [
            Statement(
                ", ".join(sorted({each.subject for option in options for each in option})), f"({either})"
            )
        ]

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

    def _name(self, place: Place) -> str:
        if (key := (place, self.literal, self.depth)) not in self.analysis.words:
            self.analysis.words[key] = self._find_name(place)
        return str(self.analysis.words[key])

    def _find_name(self, place: Place) -> str:
        if not self.literal and place:
            if name := self.analysis.flow.input_name(place):
                return name
            match self.definitions(Feature(place, None)):
                case [(wording, write)] if isinstance(write.value, Call) or wording.footprint.origin(
                    write.value
                ):
                    if all(each.context for each in wording.conditions()):
                        return wording.value(write.value)
            if place[0] == "operator" and place[:2] in self.analysis.labels.records and place[2:]:
                return f"this run's ^{dotted(place[2:])}"
        return "^" + dotted(place) if place else "a state"

    def timed(self, variable: Term) -> str | None:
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
        if isinstance(value, Call):
            arguments = [self.value(argument) for argument in value.arguments]
            if value.function in ("+", "-", "*", "/", "mod", "div") and len(arguments) > 1:
                return f"({f' {value.function} '.join(arguments)})"
            return f"{value.function}({', '.join(arguments)})"
        if not is_variable(value):
            return value
        if (place := self.footprint.places.get(value)) == ("operator",):
            for element in self.footprint.held.get(value, ()):
                if element.attribute == "name" and (names := self.footprint.constants(element.value)):
                    return " or ".join(names)
        if operator := self.timed(value):
            return f"time in {operator}"
        if place is None:  # it stands for an attribute
            held = (e for elements in self.footprint.held.values() for e in elements if e.attribute == value)
            return next((f"the attribute at ^{dotted(self.footprint.place(*e[:2]))}" for e in held), "*")
        return "an operator" if place == ("operator",) else self._name(place)
