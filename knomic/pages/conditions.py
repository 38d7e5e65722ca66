"""A rule's conditions, worked out over every row of a trace."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.spelling import is_supplied
from knomic.rules.clauses import clauses
from knomic.rules.flow import Feature
from knomic.rules.model import Call, Constraint, Pattern, Term, Value, is_number, is_variable, term_value
from knomic.rules.wording import Wording
from knomic.soar.syntax import literal
from knomic.traces.trace import Series, Trace

Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.float64]

_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "-": lambda first, *rest: first - sum(rest) if rest else -first,
    "*": lambda *terms: reduce(np.multiply, terms),
    "/": lambda *terms: reduce(np.divide, terms),
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
    "round-off": lambda number, unit: np.round(number / unit) * unit,
    "abs": np.abs,
    "sqrt": np.sqrt,
}


class Gauge(NamedTuple):
    """A quantity that a condition compares with a fixed level."""

    name: str
    values: Numbers
    level: float


class Condition(NamedTuple):
    text: str
    holds: Mask | None  # None if it depends on the agent's memory, which no trace shows
    gauge: Gauge | None = None


class _UnknowableError(Exception):
    pass


def equals(series: Series, constant: Term) -> Mask:
    if series.labels:
        return np.isin(series.data, [k for k, each in enumerate(series.labels) if literal(each) == constant])
    return np.asarray(series.data == (term_value(constant) if is_number(constant) else np.nan))


class Reader:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.firsts = np.zeros(len(trace), bool)  # of episodes
        self.firsts[[each.start for each in trace.episodes]] = True

    def starts(self, running: Mask) -> Mask:
        return running & (self.firsts | ~np.roll(running, 1))

    def conditions(self, wording: Wording) -> Iterator[Condition]:
        """A flag with one definition is replaced by the conditions of that."""
        for clause in (each for each in clauses(wording) if not each.context and wording.say(each.test)):
            defined = wording.definitions(clause.feature) if clause.feature and clause.feature.value else []
            if (
                len(defined) == 1
                and clause.feature
                and clause.feature.place not in wording.analysis.goals.places
            ):
                inner = list(self.conditions(defined[0][0]))
                if not clause.negated:
                    yield from inner
                    continue
                if len(inner) == 1 and inner[0].holds is not None:
                    yield Condition(clause.text, ~inner[0].holds, inner[0].gauge)
                    continue
            try:
                with np.errstate(all="ignore"):
                    scope = clause.test.negations[0] if clause.negated else clause.test
                    yield Condition(
                        clause.text, self._truth(wording, clause.test), self._gauge(wording, scope)
                    )
            except _UnknowableError:
                yield Condition(clause.text, None)

    def _truth(self, wording: Wording, pattern: Pattern) -> Mask:
        holds = np.ones(len(self.trace), bool)
        for holder, attribute, value, _ in pattern.elements:
            if value not in wording.footprint.held and not wording.timed(value):
                place = wording.footprint.place(holder, attribute)
                holds &= self._has(wording, Feature(place, None if is_variable(value) else value))
        for test in pattern.constraints:
            if test.relation not in ("state", "impasse"):
                holds &= self._compare(wording, test)
        for negation in pattern.negations:
            holds &= ~self._truth(wording, negation)
        return holds

    def _has(self, wording: Wording, feature: Feature) -> Mask:
        analysis, inputs = wording.analysis, self.trace.inputs
        if (name := analysis.flow.input_name(feature.place)) and feature.value:
            return self._equals(name, feature.value)
        if name in (analysis.flow.time_input, analysis.flow.step_input):
            return np.ones(len(self.trace), bool)
        if name:
            found = (~np.isnan(inputs[each].data) for each in inputs if is_supplied(name, [each]))
            return reduce(np.logical_or, found, np.zeros(len(self.trace), bool))
        if (feature.place, feature.value) == (("superstate",), "nil"):
            return np.ones(len(self.trace), bool)
        if feature.place in analysis.goals.places or not (defined := wording.definitions(feature)):
            raise _UnknowableError
        return reduce(np.logical_or, (self._truth(w, w.footprint.rule.conditions) for w, _ in defined))

    def _equals(self, name: str, constant: Term) -> Mask:
        series = self.trace.inputs.get(name)
        return np.zeros(len(self.trace), bool) if series is None else equals(series, constant)

    def _compare(self, wording: Wording, test: Constraint) -> Mask:
        subject, relation, operands = test
        if relation in _ORDERS:
            return np.asarray(
                _ORDERS[relation](self._number(wording, subject), self._number(wording, operands[0]))
            )
        name = wording.analysis.flow.input_name(wording.footprint.origin(subject) or ("?",))
        if not name or relation not in ("<<", "=", "<>") or any(map(is_variable, operands)):
            raise _UnknowableError
        return np.asarray(
            np.any([self._equals(name, each) for each in operands], axis=0) != (relation == "<>")
        )

    def _gauge(self, wording: Wording, pattern: Pattern) -> Gauge | None:
        for subject, _, (operand, *_) in (each for each in pattern.constraints if each.relation in _ORDERS):
            name, values = wording.value(subject), self._number(wording, subject)
            if not is_variable(operand):
                return Gauge(name, values, float(operand))
            return Gauge(
                f"{name} minus {wording.value(operand)}", values - self._number(wording, operand), 0.0
            )
        return None

    def _number(self, wording: Wording, value: Value) -> Numbers:
        trace, flow = self.trace, wording.analysis.flow
        if isinstance(value, Call):
            if value.function not in _FUNCTIONS:
                raise _UnknowableError
            return np.asarray(
                _FUNCTIONS[value.function](*(self._number(wording, a) for a in value.arguments))
            )
        if is_number(value):
            return np.full(len(trace), float(value))
        if operator := wording.timed(value):
            running = np.isin(trace.operator, [k for k, path in enumerate(trace.paths) if operator in path])
            began = np.maximum.accumulate(np.where(self.starts(running), np.arange(len(trace)), 0))
            underway = running | (np.roll(running, 1) & ~self.firsts)
            return np.where(underway, trace.time - trace.time[began], np.nan)
        place = wording.footprint.origin(value) or ("?",)
        if (name := flow.input_name(place) or "") in trace.inputs and not trace.inputs[name].labels:
            return trace.inputs[name].data
        if name == flow.time_input:
            return trace.time
        match wording.definitions(Feature(place, None)):
            case [(inner, write)]:
                return self._number(inner, write.value)
        raise _UnknowableError
