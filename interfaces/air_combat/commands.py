"""Checks a policy's commands against the declared actions."""

from math import isfinite
from numbers import Real
from typing import Any, TypeAlias

from knomic.interfaces.air_combat.geometry import clip
from knomic.interfaces.air_combat.signals import RAID_ACTIONS
from knomic.interfaces.domain import Signal, Value, Values
from knomic.interfaces.errors import KnomicError, suggestion

Commands: TypeAlias = dict[str, Any]
"""The commands of one step, each of its action's type."""

_BY_NAME = {action.name: action for action in RAID_ACTIONS}


def checked(actions: Values) -> Commands:
    """The commands that were issued, with numbers brought into their ranges."""
    commands: Commands = {}
    for name, value in actions.items():
        if value is None or value != value:
            continue
        if name not in _BY_NAME:
            raise KnomicError(f"Air combat has no action {name!r}. {suggestion(name, _BY_NAME)}")
        action = _BY_NAME[name]
        if action.choices == (False, True) and value in (False, "false"):
            continue  # a button that is not pressed
        commands[name] = _setting(action, value)
    return commands


def _setting(action: Signal, value: Value) -> Value:
    if action.low is None or action.high is None:
        if (True if value == "true" else value) not in action.choices:
            allowed = " or ".join(map(repr, action.choices))
            raise KnomicError(f"The action {action.name} takes {allowed}, not {value!r}.")
        return value
    if isinstance(value, bool | str) or not isinstance(value, float | Real) or not isfinite(value):
        raise KnomicError(f"The action {action.name} takes a finite number, not {value!r}.")
    return float(value % action.high if action.cyclic else clip(value, action.low, action.high))
