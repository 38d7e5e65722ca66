"""From a person's keys to each step's commands."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from time import monotonic

from knomic.interfaces.domain import Domain, Inputs, Signal, Value, Values, signals
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.panel.hierarchy import LETTERS
from knomic.panel.naming import ObjectName, id_of, naming_actions, objects_in
from knomic.panel.scene import KeyHint, words

_MOST_SWITCHES = 6  # an action with more choices is a dial
_NOTCHES = 20
_REPEAT_AFTER = 0.35  # seconds for which a dial's key is down before it goes on turning


@dataclass(frozen=True)
class ButtonControl:
    """Gives its commands once for a tap, and on every step while it is down."""

    commands: Values


@dataclass(frozen=True)
class SetControl:
    """Sets a command that is then given on every step."""

    action: str
    value: Value


@dataclass(frozen=True)
class NotchControl:
    """Moves such a command one notch."""

    action: Signal
    notches: Sequence[Value]
    by: int

    def turned(self, value: Value | None) -> Value:
        notches = self.notches
        if value in notches:
            place = notches.index(value)
        elif isinstance(value, str) or isinstance(notches[0], str):
            return notches[0]
        else:
            place = min(range(len(notches)), key=lambda k: abs(float(notches[k]) - float(value or 0)))
            if value is None and notches[place] != 0:
                return notches[place]
        place += self.by
        return notches[place % len(notches) if self.action.cyclic else max(0, min(place, len(notches) - 1))]


@dataclass(frozen=True)
class TypedControl:
    """Asks for the value of an action that declares neither choices nor a range."""

    action: str


Control = ButtonControl | SetControl | NotchControl | TypedControl


class Controls:
    """The domain's own keys or, where it has none, keys made from its actions that avoid `reserved`."""

    def __init__(self, domain: Domain, reserved: Collection[str]) -> None:
        self._actions = {action.name: action for action in signals(domain.actions)}
        self._own_keys = bool(domain.keys)
        self._naming = {
            each.name: actions
            for each in signals((*domain.sensors, *domain.params))
            if (actions := naming_actions(each, list(self._actions.values())))
        }
        self._present: list[ObjectName] = []
        self.bound: dict[str, Control] = {
            key.lower(): ButtonControl(each) for key, each in domain.keys.items()
        }
        if not domain.keys:
            self._make_keys([key for key in LETTERS if key not in reserved])
        self.reset()

    def reset(self, standing: Values | None = None) -> None:
        """Start afresh, with made keys set as the commands in `standing` are."""
        lasting = {} if self._own_keys else standing or {}
        self._standing = {
            name: value
            for name, value in lasting.items()
            if name in self._actions and self._actions[name].choices != (True,) and value is not None
        }
        self._once: dict[str, Value | None] = {}
        self._down: dict[str, float] = {}
        self._named: dict[str, ObjectName] = {}  # by action

    def see(self, inputs: Inputs) -> None:
        """Note which objects there are. A command that names one is given no longer once that has gone."""
        ids = ((name, id_of(each)) for name in self._naming for each in objects_in(inputs, name))
        self._present = [ObjectName(name, each) for name, each in ids if each is not None]
        for action in [action for action, each in self._named.items() if each not in self._present]:
            self._set(action, None, once=True)

    def actions_for(self, named: ObjectName) -> list[str]:
        """Those that can name this object."""
        return [
            each for each in self._naming.get(named.objects, ()) if _admits(self._actions[each], named.id)
        ]

    def name(self, named: ObjectName, action: str, once: bool = False) -> None:
        """Give the object's id as the action's value, or take it back if that is so already."""
        if action not in (actions := self.actions_for(named)):
            raise KnomicError(f"{named.objects} {named.id} can be named by: {', '.join(actions)}.")
        if self._named.get(action) == named and action in self.coming:
            self._set(action, None, once=True)
        else:
            self._set(action, named.id, once or self._own_keys)
            self._named[action] = named

    @property
    def named(self) -> list[ObjectName]:
        """The objects that the commands of the next step name."""
        return [each for action, each in self._named.items() if self.coming.get(action) == each.id]

    def press(self, key: str, once: bool = False) -> None:
        self._down[key] = monotonic()
        match self.bound[key]:
            case ButtonControl(commands):
                self._once.update(commands)
            case SetControl(action, value):
                self._set(action, value, once)
            case NotchControl(action) as dial:
                self._set(action.name, dial.turned(self._standing.get(action.name)), once)

    def release(self, key: str) -> None:
        self._down.pop(key, None)

    def enter(self, text: str, once: bool = False) -> None:
        """Take a typed `NAME=VALUE`. With no value, the command is no longer given."""
        name, _, written = map(str.strip, text.partition("="))
        if name not in self._actions:
            raise KnomicError(f"There is no action {name!r}. {suggestion(name, self._actions)}")
        named = next((e for e in self._present if str(e.id) == written and name in self.actions_for(e)), None)
        value = named.id if named else _value(self._actions[name], written) if written else None
        self._set(name, value, once or self._own_keys or value is None)
        self._named |= {name: named} if named else {}

    @property
    def coming(self) -> dict[str, Value]:
        """The commands of the next step, as things stand."""
        commands: dict[str, Value | None] = dict(self._standing)
        for key in self._down:
            if isinstance(control := self.bound[key], ButtonControl):
                commands.update(control.commands)
        return {name: value for name, value in (commands | self._once).items() if value is not None}

    def take(self) -> dict[str, Value]:
        """The commands of this step."""
        for key, since in self._down.items():
            if isinstance(dial := self.bound[key], NotchControl) and monotonic() - since > _REPEAT_AFTER:
                self._standing[dial.action.name] = dial.turned(self._standing.get(dial.action.name))
        commands, self._once = self.coming, {}
        return commands

    def legend(self) -> list[KeyHint]:
        coming = self.coming.items()
        legend = []
        for key, control in self.bound.items():
            match control:
                case ButtonControl(commands):
                    legend.append(KeyHint(key, words(commands), commands.items() <= coming))
                case SetControl(action, value):
                    legend.append(KeyHint(key, words({action: value}), (action, value) in coming))
                case NotchControl(action, _, by):
                    legend.append(
                        KeyHint(key, f"{action.name} {'up' if by > 0 else 'down'}", key in self._down)
                    )
                case TypedControl(action):
                    legend.append(KeyHint(key, f"type a value for {action}"))
        return legend + [
            KeyHint("click", f"a row of {objects}: {' or '.join(actions)}")
            for objects, actions in self._naming.items()
        ]

    def _set(self, action: str, value: Value | None, once: bool) -> None:
        self._standing.pop(action, None)
        self._once.pop(action, None)
        self._named.pop(action, None)
        if value is not None:
            (self._once if once else self._standing)[action] = value

    def _make_keys(self, letters: list[str]) -> None:
        """An action for which too few keys are left can still be typed."""
        arrows = [("left", "right"), ("down", "up")]
        for action in self._actions.values():
            controls = _controls(action)
            if isinstance(controls[0], NotchControl) and arrows:
                self.bound.update(zip(arrows.pop(0), controls, strict=True))
            elif len(controls) <= len(letters):
                self.bound.update((letters.pop(0), control) for control in controls)


def _controls(action: Signal) -> list[Control]:
    if action.choices == (True,):
        return [ButtonControl({action.name: True})]
    if 0 < len(action.choices) <= _MOST_SWITCHES:
        return [SetControl(action.name, value) for value in action.choices]
    notches = action.choices or _notches(action)
    return (
        [NotchControl(action, notches, -1), NotchControl(action, notches, 1)]
        if notches
        else [TypedControl(action.name)]
    )


def _notches(action: Signal) -> Sequence[float]:
    """Round numbers across the action's range, and its ends."""
    if action.low is None or action.high is None or not 0 < action.high - action.low < math.inf:
        return ()
    rough = (action.high - action.low) / _NOTCHES
    power = 10 ** math.floor(math.log10(rough))
    notch = max(power * each for each in (1, 2, 5) if power * each <= rough * 1.001)
    inner = range(math.ceil(action.low / notch), math.floor(action.high / notch) + 1)
    notches = sorted({float(action.low), float(action.high), *(float(f"{k * notch:.12g}") for k in inner)})
    return notches[:-1] if action.cyclic else notches


def _admits(action: Signal, value: Value) -> bool:
    if action.low is not None and action.high is not None:
        return type(value) in (int, float) and action.low <= value <= action.high  # type: ignore[operator]
    return not action.choices or value in action.choices


def _value(action: Signal, written: str) -> Value:
    if written in action.choices:
        return written
    try:
        value = json.loads(written.lower())
    except ValueError:
        value = written
    if not _admits(action, value):
        if action.low is not None and action.high is not None:
            raise KnomicError(f"{action.name} takes a number from {action.low:g} to {action.high:g}.")
        raise KnomicError(f"{action.name} takes one of: {', '.join(map(str, action.choices))}.")
    return value if isinstance(value, bool | int | float) else written
