"""The operational sensors and actions, and the mapping from qualitative values to quantitative ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError, suggestion
from samuel.advice.theory import Declaration, Literal, Term, is_variable
from samuel.attributes import ANY, Attribute, Cells, Kind, members
from samuel.notation import ValueSet, located
from samuel.plan import Plan


class Meaning(NamedTuple):
    attribute: Attribute
    is_action: bool
    labels: dict[str, Cells]


class Vocabulary:
    def __init__(self, declarations: Sequence[Declaration], grid: Plan) -> None:
        self.terms: dict[Term, Meaning] = {}
        for declaration in declarations:
            with located(declaration.place):
                if declaration.term in self.terms:
                    raise KnomicError(f"{declaration.term} is declared twice.")
                attribute = _find(declaration, grid)
                labels = _labels(attribute, declaration.labels)
                self.terms[declaration.term] = Meaning(attribute, declaration.is_action, labels)

    def cells(self, literal: Literal) -> Cells | None:
        """What a ground literal comes to, or None if it is not operational."""
        if literal.term not in self.terms:
            return None
        attribute, is_action, labels = self.terms[literal.term]
        value = ValueSet((True,)) if literal.value is None else literal.value
        cells = value.cells(attribute) if isinstance(value, ValueSet) else labels.get(value)
        if cells is None:
            return None
        return (
            (cells & (attribute.every if is_action else ANY)) if literal.equal else attribute.every & ~cells
        )

    def is_action(self, literal: Literal) -> bool:
        return bool(self.cells(literal)) and self.terms[literal.term].is_action

    def is_sensor(self, literal: Literal) -> bool:
        return self.cells(literal) is not None and not self.terms[literal.term].is_action

    def implies(self, first: Literal, second: Literal) -> bool:
        """Whether one operational literal guarantees another, as `!= close` does `= far`."""
        narrow, wide = self.cells(first), self.cells(second)
        return first.term == second.term and bool(narrow and wide and not narrow & ~wide)

    def conditions(self, literals: Iterable[Literal]) -> dict[str, Cells]:
        """The cells that each sensor may read if all the literals are to hold."""
        found: dict[str, Cells] = {}
        for literal in literals:
            name = self.terms[literal.term].attribute.name
            found[name] = found.get(name, ANY) & (self.cells(literal) or 0)
        return found

    def check(self, literal: Literal) -> None:
        """Refuse a value that its operational term does not have."""
        if literal.term not in self.terms or is_variable(literal.value):
            return
        attribute, _, labels = self.terms[literal.term]
        if literal.value is None and attribute.kind != Kind.STRUCTURED:
            raise KnomicError(f"{literal.term} needs '=' or '!=' and a value.")
        if self.cells(literal) is None:
            raise KnomicError(
                f"{literal.term} has no value {literal.value!r}. {suggestion(str(literal.value), labels)}"
            )


def _find(declaration: Declaration, grid: Plan) -> Attribute:
    what, attributes = ("action", grid.actions) if declaration.is_action else ("sensor", grid.sensors)
    by_name = {attribute.name: attribute for attribute in attributes}
    if declaration.signal not in by_name:
        raise KnomicError(
            f"{grid.domain} has no {what} {declaration.signal!r}. {suggestion(declaration.signal, by_name)}"
        )
    return by_name[declaration.signal]


def _labels(attribute: Attribute, written: Sequence[tuple[str, ValueSet | None]]) -> dict[str, Cells]:
    """Labels with no values of their own share out equally, and in order, what the others leave."""
    if len(dict(written)) < len(written):
        raise KnomicError(f"A value of {attribute.name} is named twice.")
    if attribute.kind == Kind.STRUCTURED:  # each symbol names itself
        own = [each for each in [*attribute.values, *attribute.families] if isinstance(each, str | bool)]
        symbols = {str(each).lower() if isinstance(each, bool) else each: ValueSet((each,)) for each in own}
        symbols |= {
            label: selection or symbols.get(label, ValueSet((label,))) for label, selection in written
        }
        return {label: selection.cells(attribute) for label, selection in symbols.items()}
    labels = {label: selection.cells(attribute) for label, selection in written if selection}
    plain = [label for label, selection in written if not selection]
    left = [
        cell for cell in members(attribute.every) if not any(each >> cell & 1 for each in labels.values())
    ]
    if len(left) < len(plain):
        raise KnomicError(f"{attribute.name} has too few values left to share among {', '.join(plain)}.")
    for index, label in enumerate(plain):
        share = left[index * len(left) // len(plain) : (index + 1) * len(left) // len(plain)]
        labels[label] = sum(1 << cell for cell in share)
    return labels
