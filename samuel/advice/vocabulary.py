"""The operational sensors and actions, and the mapping from qualitative values to quantitative ones."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from knomic.interfaces.domain import Signal
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.program import terms as t
from knomic.program.logic import flipped
from samuel.advice.audience import Audience
from samuel.advice.theory import Declaration, Literal, Order, Switch, Term, is_variable
from samuel.attributes import ANY, Attribute, Cells, Kind, Threshold, cell_runs, members
from samuel.conditions import condition_of
from samuel.notation import Span, ValueSet, located


class Meaning(NamedTuple):
    attribute: Attribute
    is_action: bool
    labels: dict[str, Cells]


class Vocabulary:
    """`written` are the sets of values that stand beside each name, in the advice's own literals."""

    def __init__(
        self, declarations: Sequence[Declaration], audience: Audience, written: Mapping[str, list[ValueSet]]
    ) -> None:
        self.terms: dict[Term, Meaning] = {}
        self._audience, self.actions = audience, audience.names(True)
        for declaration in declarations:
            with located(declaration.place):
                if declaration.term in self.terms:
                    raise KnomicError(f"{declaration.term} is declared twice.")
                sets = [each for _, each in declaration.labels if each] + written.get(
                    declaration.term.name, []
                )
                attribute = _attribute(declaration, audience, sets)
                labels = _labels(attribute, declaration.labels, audience.signal(attribute.name, False))
                self.terms[declaration.term] = Meaning(attribute, declaration.is_action, labels)

    def cells(self, literal: Literal) -> Cells | None:
        """What a ground literal in a declared term comes to, or None if it is not operational."""
        if literal.term not in self.terms or literal.meaning is not None:
            return None
        attribute, is_action, labels = self.terms[literal.term]
        value = ValueSet((True,)) if literal.value is None else literal.value
        if isinstance(value, ValueSet):
            cells: Cells | None = _cells(attribute, value, self._audience.signal(attribute.name, False))
        else:
            cells = labels.get(value)
        if cells is None:
            return None
        return (
            (cells & (attribute.every if is_action else ANY)) if literal.equal else attribute.every & ~cells
        )

    def is_operational(self, literal: Literal) -> bool:
        return literal.meaning is not None or self.cells(literal) is not None

    def is_action(self, literal: Literal) -> bool:
        if literal.meaning is not None:
            return isinstance(literal.meaning, Order | Switch)
        return self.cells(literal) is not None and self.terms[literal.term].is_action

    def is_sensor(self, literal: Literal) -> bool:
        return self.is_operational(literal) and not self.is_action(literal)

    def implies(self, first: Literal, second: Literal) -> bool:
        """Whether one operational literal guarantees another, as `!= close` does `= far`."""
        narrow, wide = self.cells(first), self.cells(second)
        return first.term == second.term and bool(narrow and wide and not narrow & ~wide)

    def condition(self, literal: Literal) -> t.Term:
        """A ground test of a sensor, in a program's terms."""
        if isinstance(literal.meaning, t.Term):
            return literal.meaning
        attribute = self.terms[literal.term].attribute
        return condition_of(attribute, self.cells(literal) or 0, self._audience.is_listed(attribute.name))

    def order(self, literal: Literal, never: bool) -> Order:
        """What a ground action asks for. To ask for anything but a value is to forbid that value."""
        if isinstance(order := literal.meaning, Order):
            return _reversed(order) if never else order
        attribute, cells = self.terms[literal.term].attribute, self.cells(literal) or 0
        values = tuple(t.Const(attribute.values[cell]) for cell in members(cells)) * (not never)
        banned = cells if never else 0 if literal.equal else attribute.every & ~cells
        return Order(attribute.name, values, tuple(self._bans(attribute, banned)))

    def _bans(self, action: Attribute, cells: Cells) -> Iterator[tuple[t.Relation, t.Term]]:
        """A range forbids the values between those of the grid too."""
        listed = bool(self._audience.signal(action.name, True).choices)
        for run in cell_runs(cells):
            first, last = (t.Const(action.values[each]) for each in (run[0], run[-1]))
            if action.kind == Kind.STRUCTURED or len(run) == 1:
                yield from (("=", t.Const(action.values[cell])) for cell in run)
            elif len(run) == len(action.values):
                yield "=", t.NOTHING
            elif run[0] == 0 or run[-1] == len(action.values) - 1:
                yield ("<=", last) if run[0] == 0 else (">=", first)
            elif listed:
                yield from (("=", t.Const(action.values[cell])) for cell in run)
            else:
                raise KnomicError(
                    f"NEVER forbids single values of {action.name}, or all beyond a bound, and not just "
                    f"those from {first.value} to {last.value}. Write it with < or >."
                )

    def check(self, literal: Literal) -> None:
        """Refuse a value that its operational term does not have."""
        if literal.term not in self.terms or literal.meaning is not None or is_variable(literal.value):
            return
        attribute, _, labels = self.terms[literal.term]
        if literal.value is None and attribute.kind != Kind.STRUCTURED:
            raise KnomicError(f"{literal.term} needs a relation and a value.")
        if self.cells(literal) is None:
            raise KnomicError(
                f"{literal.term} has no value {literal.value!r}. {suggestion(str(literal.value), labels)}"
            )


def opposite(relation: t.Relation) -> t.Relation:
    flip = flipped(t.Compare(t.NOTHING, relation, t.NOTHING))
    assert isinstance(flip, t.Compare)
    return flip.relation


def _reversed(order: Order) -> Order:
    if order.forbidden:
        return Order(
            order.action, (), tuple((opposite(relation), value) for relation, value in order.forbidden)
        )
    return Order(order.action, (), tuple(("=", value) for value in order.values))


def _attribute(declaration: Declaration, audience: Audience, sets: Iterable[ValueSet]) -> Attribute:
    """The signal's grid, with a place for each number that the advice names."""
    name, is_action = declaration.signal, declaration.is_action
    if not audience.declaration(name, is_action):
        what = "action" if is_action else "sensor"
        raise KnomicError(
            f"{audience.name} has no {what} {name!r}. {suggestion(name, audience.names(is_action))}"
        )
    items = [item for each in sets for item in each.items if not isinstance(item, str | bool | None)]
    spans = [each if isinstance(each, Span) else Span(each, each) for each in items]
    grid, signal = audience.attribute(name, is_action), audience.signal(name, is_action)
    if grid is None:
        shared = sum(selection is None for _, selection in declaration.labels)
        if not spans or shared > 1 - is_action:
            raise KnomicError(
                f"The range of {name} is not known, so its values cannot share it. Give each its numbers, "
                "as in `low [0..10]`, or name the domain or some traces."
            )
        grid = Attribute(name, Kind.LINEAR, (spans[0].low,))
    if grid.kind == Kind.STRUCTURED:
        return grid
    if is_action:
        spans = [each for each in spans if each.low == each.high or not signal.choices]
        return with_values(grid, signal, (end for each in spans for end in each))
    if audience.is_listed(name):
        return grid
    opened = [_opened(each, signal) for each in spans]
    bounds = [*(Threshold(each.low) for each in opened), *(Threshold(each.high, True) for each in opened)]
    return grid.following(each for each in bounds if math.isfinite(each.number))


def with_values(action: Attribute, signal: Signal, numbers: Iterable[float]) -> Attribute:
    """An action that can also take those of the numbers that lie in its range."""
    closed = bool(signal.choices) and signal.low is None and signal.high is None
    low, high = (
        -math.inf if signal.low is None else signal.low,
        math.inf if signal.high is None else signal.high,
    )
    new = {each for each in numbers if low <= each <= high and not closed} - set(action.values)
    return Attribute(action.name, Kind.LINEAR, tuple(sorted([*action.values, *new]))) if new else action


def _opened(span: Span, signal: Signal) -> Span:
    """A bound at the end of a sensor's range also covers any reading beyond it."""
    if signal.cyclic or span.low >= span.high:
        return span
    low = -math.inf if signal.low is not None and span.low <= signal.low < span.high else span.low
    return Span(
        low, math.inf if signal.high is not None and span.low < signal.high <= span.high else span.high
    )


def _cells(attribute: Attribute, values: ValueSet, signal: Signal) -> Cells:
    if not attribute.cuts:
        return values.cells(attribute)
    return ValueSet(tuple(_opened(e, signal) if isinstance(e, Span) else e for e in values.items)).cells(
        attribute
    )


def _labels(
    attribute: Attribute, written: Sequence[tuple[str, ValueSet | None]], signal: Signal
) -> dict[str, Cells]:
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
    labels = {label: _cells(attribute, selection, signal) for label, selection in written if selection}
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
