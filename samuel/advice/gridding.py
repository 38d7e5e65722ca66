"""Operational rules as a plan on a grid, which gains an edge at each of their thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from knomic.interfaces.errors import KnomicError
from knomic.program import terms as t
from knomic.program.simplifying import holds
from knomic.program.words import words
from samuel.advice.audience import Audience
from samuel.advice.operational import Operational, OpRule
from samuel.advice.theory import Order
from samuel.advice.vocabulary import with_values
from samuel.attributes import ANY, Attribute, Kind, attribute_of
from samuel.conditions import OffGrid, cells_of, thresholds
from samuel.plan import MOST_RULES, Plan, PlanRule

_FALLBACK = 0.5  # the strength of a rule that is to wait for the others


class NoGrid(KnomicError):
    """The advice needs more than a grid can say."""


def grid_plan(advice: Operational) -> tuple[Plan, tuple[OpRule, ...]]:
    """The plan, and the rules that are left in it once the subsumed ones have gone."""
    audience, survey = advice.audience, advice.audience.survey
    assert survey
    try:
        actions = {name: attribute_of(signal, is_action=True) for name, signal in survey.actions.items()}
    except KnomicError as error:
        raise NoGrid(str(error)) from None
    sensors = {name: each for name in survey.inputs if (each := survey.sensor(name))}
    for rule in advice.rules:
        if not isinstance(order := rule.outcome, Order) or rule.operator:
            raise NoGrid(f"{rule.advice.place}: a grid has no operators.")
        for value in (*order.values, *(value for _, value in order.forbidden)):
            if not isinstance(value, t.Const) or (value in order.values and value == t.NOTHING):
                raise _off_grid(rule, value)
        actions[order.action] = _with_values(actions[order.action], audience, order)
    sensors = {name: _following(each, advice.rules, audience) for name, each in sensors.items()}
    bids: list[tuple[OpRule, PlanRule]] = []
    vetoes: list[tuple[OpRule, PlanRule]] = []
    for rule in advice.rules:
        for forbids, made in _plan_rules(rule, sensors, actions):
            (vetoes if forbids else bids).append((rule, made))
    if len(bids) + len(vetoes) > MOST_RULES:
        raise NoGrid(f"On a grid, the advice gives over {MOST_RULES:,} rules, which is the limit.")
    bids, vetoes = _most_general(bids), _most_general(vetoes)
    plan = Plan(
        tuple(sensors.values()),
        tuple(actions.values()),
        tuple(each for _, each in bids),
        random_rule="random" in advice.otherwise,
        domain=survey.domain.name,
        partial_matching="partial" in advice.otherwise,
        vetoes=tuple(each for _, each in vetoes),
    )
    left = {rule for rule, _ in (*bids, *vetoes)}
    return plan, tuple(each for each in advice.rules if each in left)


def _off_grid(rule: OpRule, term: t.Term) -> NoGrid:
    return NoGrid(f"{rule.advice.place}: a grid holds only inputs and constants, and not `{words(term)}`.")


def _with_values(action: Attribute, audience: Audience, order: Order) -> Attribute:
    named = (*order.values, *(bound for _, bound in order.forbidden))
    numbers = (e.value for e in named if isinstance(e, t.Const) and isinstance(e.value, int | float))
    if action.kind == Kind.STRUCTURED:
        return action
    signal = audience.signal(action.name, True)
    return with_values(
        action, signal, (e for e in numbers if t.Const(e) in order.values or not signal.choices)
    )


def _following(sensor: Attribute, rules: Sequence[OpRule], audience: Audience) -> Attribute:
    """A sensor with an edge at each threshold, or a cell for each symbol, that the rules name."""
    rules = [each for each in rules if sensor.name in t.inputs_of(each.when)]
    if audience.is_listed(sensor.name) or not rules:
        return sensor
    tests = [part for rule in rules for part in t.parts_of(rule.when) if isinstance(part, t.Compare)]
    named = [e.right.value for e in tests if e.left == t.Input(sensor.name) and isinstance(e.right, t.Const)]
    if symbols := [each for each in named if isinstance(each, str | bool)]:
        own = sensor.values if sensor.kind == Kind.STRUCTURED else ()
        return Attribute(sensor.name, Kind.STRUCTURED, tuple(dict.fromkeys([*own, *symbols])))
    found = []
    for rule in rules:
        try:
            found += list(thresholds(rule.when, sensor))
        except OffGrid as error:
            raise _off_grid(rule, error.term) from None
    try:
        return sensor.following(found) if found else sensor
    except KnomicError as error:
        raise NoGrid(str(error)) from None


def _plan_rules(
    rule: OpRule, sensors: dict[str, Attribute], actions: dict[str, Attribute]
) -> Iterator[tuple[bool, PlanRule]]:
    """Each with whether it is a veto."""
    order = rule.outcome
    assert isinstance(order, Order)
    try:
        alternatives = cells_of(rule.when, sensors)
    except OffGrid as error:
        raise _off_grid(rule, error.term) from None
    if not alternatives:
        raise KnomicError(
            f"{rule.advice.place}: no reading fits `{words(rule.when)}`, so it contradicts the domain."
        )
    wanted = forbidden = 0
    for cell, value in enumerate(actions[order.action].values):
        wanted |= (t.Const(value) in order.values) << cell
        for relation, bound in order.forbidden:
            assert isinstance(bound, t.Const)
            forbidden |= (bound.value is None or holds(value, relation, bound.value)) << cell
    if order.values and not wanted:
        raise _off_grid(rule, order.values[0])
    for conditions in alternatives:
        bid = PlanRule(
            conditions, order.action, wanted, _FALLBACK if rule.is_fallback else 1.0, note=str(rule)
        )
        yield from [(False, bid)] if wanted else ()
        yield from [(True, replace(bid, values=forbidden, strength=1.0))] if forbidden else ()


def _most_general(rules: Sequence[tuple[OpRule, PlanRule]]) -> list[tuple[OpRule, PlanRule]]:
    kept: list[tuple[OpRule, PlanRule]] = []
    for new in rules:
        if not any(_subsumes(old[1], new[1]) for old in kept):
            kept = [*(old for old in kept if not _subsumes(new[1], old[1])), new]
    return kept


def _subsumes(general: PlanRule, specific: PlanRule) -> bool:
    alike = (general.action, general.values) == (specific.action, specific.values)
    return (
        alike
        and general.strength >= specific.strength
        and not any(specific.conditions.get(name, ANY) & ~cells for name, cells in general.conditions.items())
    )
