"""Whom advice is for: the names that it may use, from a domain, an agent or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from knomic.interfaces.domain import Signal
from knomic.program import statements as s
from knomic.program.terms import EPISODE
from samuel.attributes import MOST_CELLS, Attribute, Kind, attribute_of
from samuel.survey import Survey, bounded


@dataclass(frozen=True)
class Audience:
    """`program` has the declarations, and any lets and operators. `readings` are from demonstrations."""

    name: str
    program: s.Program
    survey: Survey | None = None
    readings: Mapping[tuple[bool, str], Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def of_domain(cls, survey: Survey) -> "Audience":
        return cls(survey.domain.name, s.Program((s.Operator(EPISODE),), survey.declarations), survey)

    def knowing(self, declarations: Sequence[s.Declaration]) -> "Audience":
        """With those of the declarations that it lacks."""
        known = {(each.role == "action", each.name) for each in self.program.columns}
        taken = known | {(False, name) for name in self.program.lets}
        new = (each for each in declarations if (each.column.role == "action", each.column.name) not in taken)
        return replace(self, program=replace(self.program, declarations=(*self.program.declarations, *new)))

    def declaration(self, name: str, is_action: bool) -> s.Declaration | None:
        alike = (each for each in self.program.declarations if each.column.name == name)
        return next((each for each in alike if (each.column.role == "action") == is_action), None)

    def names(self, is_action: bool) -> list[str]:
        return [each.name for each in self.program.columns if (each.role == "action") == is_action]

    def signal(self, name: str, is_action: bool) -> Signal:
        declared = {} if not self.survey else self.survey.actions if is_action else self.survey.inputs
        return declared.get(name, Signal(name))

    def is_untyped(self, name: str, is_action: bool) -> bool:
        """Whether the domain has it, and nothing but the advice can say what kind of value it takes."""
        signal, survey = self.signal(name, is_action), self.survey
        if not survey or name not in (survey.actions if is_action else survey.inputs):
            return False
        return not (signal.choices or signal.low is not None) if is_action else not survey.examples(signal)

    def is_listed(self, name: str) -> bool:
        """Whether an input reads only the values of its attribute."""
        return 0 < len(self.signal(name, False).choices) <= MOST_CELLS

    def attribute(self, name: str, is_action: bool) -> Attribute | None:
        """None for a number whose range is not known."""
        survey, declared = self.survey, self.declaration(name, is_action)
        known = survey and name in (survey.actions if is_action else survey.inputs)
        if survey and known and not self.is_untyped(name, is_action):
            return survey.action_attributes.get(name) if is_action else survey.sensor(name)
        if declared and declared.column.kind in ("bool", "text"):
            values = (False, True) if declared.column.kind == "bool" else declared.values[:MOST_CELLS]
            return Attribute(name, Kind.STRUCTURED, values) if values else None
        readings = self.readings.get((is_action, name))
        return attribute_of(bounded(Signal(name), readings), is_action) if readings else None
