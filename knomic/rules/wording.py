"""A rule's conditions and actions in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knomic.rules.flow import Feature
from knomic.rules.model import Call, Pattern, Rule, Term, Value, is_variable, term_text
from knomic.rules.places import OPERATOR_NAME, Footprint, Place, Write, dotted
from knomic.rules.roles import Analysis, applies

MAX_EXPANSION = 2
"""How many layers of flags and derived values are replaced by their definitions."""
MAX_ALTERNATIVES = 4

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


class Wording:
    """Speaks of inputs by name and of flags by their definitions, or if `literal` of paths as written."""

    def __init__(self, analysis: Analysis, rule: Rule, literal: bool = False, depth: int = 0) -> None:
        self.analysis, self.literal, self.depth = analysis, literal, depth
        self.footprint = Footprint(rule, ()) if literal else analysis.footprints[rule]
        scopes = list(rule.conditions.scopes())
        self._uses = Counter(value for value in rule.values() if isinstance(value, str))
        self._uses.update(make.holder for make in rule.makes)
        self._uses.update(e.value for scope in scopes for e in scope.elements)
        self._uses.update(t for scope in scopes for c in scope.constraints for t in (c.subject, *c.operands))

    def conditions(self, without: frozenset[int] = frozenset()) -> list[Statement]:
        """What must hold, leaving out the negations numbered in `without`."""
        pattern = self.footprint.rule.conditions
        kept = [negation for number, negation in enumerate(pattern.negations) if number not in without]
        return self._pattern(Pattern(pattern.elements, pattern.constraints, kept))

    def actions(self) -> list[Statement]:
        rule = self.footprint.rule
        said = [self.action(write) for write in self.footprint.writes if write.place != ("operator",)]
        for make in rule.makes:
            if self.footprint.place(make.holder, make.attribute) == ("operator",):
                how = _PREFERENCES.get(make.preference, "indifferent")
                if make.referent is not None:
                    how = f"{_COMPARED[make.preference]} {self._value(make.referent)}"
                said.append(Statement(f"preference {make.preference}", f"the operator is {how}"))
        said += (Statement(call.function, self._value(call)) for call in rule.calls)
        return said + [Statement(flag, flag) for flag in sorted(rule.flags)]

    def action(self, write: Write) -> Statement:
        column = None if self.literal else self.analysis.command(self.footprint, write)
        subject = column or "^" + dotted(write.place)
        if write.preference == "-":
            return Statement(f"remove {subject}", f"remove {subject} {self._value(write.value)}")
        fresh = "true" if column else "a new object"
        return Statement(
            subject,
            f"{subject} = {fresh if self.footprint.is_new(write.value) else self._value(write.value)}",
        )

    def _pattern(self, pattern: Pattern) -> list[Statement]:
        footprint, said = self.footprint, []
        for holder, attribute, value, acceptable in pattern.elements:
            place = footprint.place(holder, attribute)
            if acceptable:
                said.append(Statement("proposed", f"{self._name(place)} is proposed", context=True))
            if not is_variable(value):
                said += self._equals(place, value)
            elif footprint.places.get(value) not in (place, ()):
                said.append(Statement(name := self._name(place), f"{name} = {self._value(value)}"))
            elif self._uses[value] == 1 and value not in footprint.held:
                name = self._name(place)
                ticks = name == self.analysis.flow.step_input
                said.append(
                    Statement(name, "on every step" if ticks else f"{name} is present", context=ticks)
                )
        said += self._constraints(pattern)
        said += map(self._negation, pattern.negations)
        return list(dict.fromkeys(said))

    def _constraints(self, pattern: Pattern) -> Iterator[Statement]:
        tests: dict[Term, set[tuple[str, tuple[Term, ...]]]] = defaultdict(set)
        for subject, relation, operands in pattern.constraints:
            if relation not in ("state", "impasse"):
                tests[subject].add((relation, operands))
        for subject, own in tests.items():
            name, phrases = self._value(subject), []
            for relation, operands in sorted(own, key=lambda test: (test[0][0] != ">", test)):
                words = " or ".join(map(self._value, operands))
                if (
                    relation in (">=", "<=")
                    and {(">=", operands), ("<=", operands)} <= own
                    and not self.literal
                ):
                    relation = "="
                phrases.append(f"{name} {'=' if relation == '<<' else relation} {words}".rstrip())
            yield from (Statement(name, phrase) for phrase in phrases)

    def _negation(self, pattern: Pattern) -> Statement:
        said = self._pattern(pattern)
        subject = ", ".join(sorted({each.subject for each in said}))
        if len(said) == 1 and said[0].text == f"{subject} is present":
            return Statement(subject, f"{subject} is absent")
        if len(said) == 1 and said[0].text == f"{subject} is achieved":
            return Statement(subject, f"{subject} is not achieved")
        if not said:
            return Statement("not", "not (" + " and ".join(self._shared(pattern)) + ")")
        return Statement(subject, f"not ({' and '.join(each.text for each in said)})")

    def _shared(self, pattern: Pattern) -> Iterator[str]:
        for holder, attribute, value, _ in pattern.elements:
            yield f"{self._name(self.footprint.place(holder, attribute))} = {self._value(value)}"

    def _equals(self, place: Place, value: Term) -> list[Statement]:
        name, analysis = self._name(place), self.analysis
        if not self.literal and place[0] != "io":
            if place == ("superstate",) and value == "nil":
                return [Statement("top", "on the top state", context=True)]
            if place == ("type",) and value == "state":
                return [Statement("type", "on any state", context=True)]
            if place[-1] == "name" and (value in analysis.operators or place in (("name",), OPERATOR_NAME)):
                return [Statement("within", f"within {term_text(value)}", context=True)]
            if owners := analysis.achieves(place, value):
                goal = " or ".join(sorted(map(term_text, owners)))
                return [Statement(goal, f"{goal} is achieved")]
            if meanings := self._definitions(Feature(place, value)):
                options = [[s for s in each.conditions() if not s.context] for each, _ in meanings]
                if len(options) == 1:
                    return options[0]
                either = sorted(" and ".join(s.text for s in option) for option in options)
                subjects = sorted({s.subject for option in options for s in option})
                return [Statement(", ".join(subjects), f"({' or '.join(either)})")]
        return [Statement(name, f"{name} = {value}")]

    def _definitions(self, feature: Feature) -> list[tuple["Wording", Write]]:
        """The elaborations that alone keep up a feature from the inputs, if it is that simple."""
        analysis = self.analysis
        writers = analysis.flow.writers(feature) if self.depth < MAX_EXPANSION else []
        simple = len(writers) <= MAX_ALTERNATIVES and all(
            not applies(each)
            and ":o-support" not in each.rule.flags
            and (feature.value is None or each.constants(write.value))
            and analysis.flow.inputs(each)
            for each, write in writers
        )
        return [
            (Wording(analysis, each.rule, depth=self.depth + 1), write) for each, write in writers if simple
        ]

    def _name(self, place: Place) -> str:
        if not self.literal and place:
            if name := self.analysis.flow.input_name(place):
                return name
            match self._definitions(Feature(place, None)):
                case [(wording, write)] if not wording.footprint.constants(write.value):
                    if not wording.footprint.is_new(write.value) and all(
                        s.context for s in wording.conditions()
                    ):
                        return wording._value(write.value)
        return "^" + dotted(place) if place else "a state"

    def _value(self, value: Value) -> str:
        if isinstance(value, Call):
            arguments = [self._value(argument) for argument in value.arguments]
            if value.function in ("+", "-", "*", "/", "mod", "div") and len(arguments) > 1:
                return f"({f' {value.function} '.join(arguments)})"
            return f"{value.function}({', '.join(arguments)})"
        if not is_variable(value):
            return value
        return self._name(self.footprint.places[value]) if value in self.footprint.places else "*"
