"""From an identifier and settings, which may be text, to a Gymnasium environment."""

import json
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from inspect import Parameter, signature
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.registry import like_default

Env: TypeAlias = gymnasium.Env[Any, Any]
PIXELS = "rgb_array"
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
_TEXT = (str, str | None, "str", "str | None", "Optional[str]")  # as annotations


class Recipe:
    """How to make one environment, as often as it is needed.

    `settings` are for storing, so a value that is no number, boolean or text stands there as its literal.
    """

    def __init__(self, identifier: str, settings: Mapping[str, object]) -> None:
        self._spec = spec = _spec(identifier)
        self._creator = _creator(spec)
        everything = signature(self._creator).parameters.values()
        self._open_ended = any(each.kind == each.VAR_KEYWORD for each in everything)
        self._parameters = {
            each.name: each for each in everything if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        defaults = {name: each.default for name, each in self._parameters.items()} | spec.kwargs
        self._own_render_mode = defaults.pop("render_mode", None)
        self._defaults = defaults | {"max_episode_steps": spec.max_episode_steps or 0, "plain": False}
        self.settings = {name: value for name, value in self._defaults.items() if isinstance(value, Value)}
        self._arguments: dict[str, Any] = {}
        for name, value in settings.items():
            self._set(name, _storable(name, value))
        self.plain = bool(self._arguments.pop("plain", False))
        self.names, self.success = (self._ours(name) for name in ("names", "success"))
        self.step_seconds = self._arguments.pop("step_seconds", None)
        self._limit = self._arguments.pop("max_episode_steps", spec.max_episode_steps) or -1
        for name, default in defaults.items():
            if default is Parameter.empty and name not in self._arguments:
                raise KnomicError(f"{spec.id} needs the setting {name}. Give it as --set {name}=VALUE.")

    def make(self, drawable: bool = False) -> Env:
        """Unless it is to be drawn, with no rendering but what the environment insists on."""
        arguments = self._spec.kwargs | self._arguments
        if drawable:
            arguments["render_mode"] = PIXELS
        elif self._own_render_mode in ("human", Parameter.empty):
            metadata = getattr(self._creator, "metadata", None)
            modes = metadata.get("render_modes", ()) if isinstance(metadata, dict) else ()
            arguments["render_mode"] = PIXELS if PIXELS in modes else None
        try:
            return gymnasium.make(
                replace(self._spec, kwargs=arguments), self._limit, disable_env_checker=True
            )
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise KnomicError(f"Gymnasium cannot make {self._spec.id}: {cause}") from error

    def _ours(self, name: str) -> str:
        """A setting of ours, unless the environment has an argument of that name."""
        return "" if name in self._defaults else str(self._arguments.pop(name, None) or "")

    def _set(self, name: str, value: Value) -> None:
        if name == "render_mode":
            raise KnomicError("render_mode is no setting. To see the environment, use --watch or --video.")
        known = {"step_seconds": 1.0, "names": "", "success": ""} | self._defaults
        if name not in known and not self._open_ended:
            raise KnomicError(f"The domain has no setting {name!r}. {suggestion(name, known)}")
        takes_text = name in self._parameters and self._parameters[name].annotation in _TEXT
        argument = _read(name, value, known.get(name), takes_text) if isinstance(value, str) else value
        if name not in self.settings or argument != self.settings[name]:
            self._arguments[name] = argument
        self.settings[name] = argument if isinstance(argument, int | float) else value


def _storable(name: str, value: object) -> Value:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Value):
        return value
    try:
        literal_eval(repr(value))
    except _NOT_A_LITERAL:
        raise KnomicError(
            f"The setting {name} must be made of numbers, text, lists and dicts, for traces to hold it. "
            f"To pass {value!r}, register an environment with it."
        ) from None
    return repr(value)


def _read(name: str, text: str, default: object, takes_text: bool) -> Any:
    """The argument that a setting's text stands for."""
    if text in ("None", "null") and not (isinstance(default, str) and text == default):
        return None
    if isinstance(default, str) or takes_text:
        return text
    value = _literal(name, text)
    if not isinstance(default, int | float) or isinstance(value, list | tuple | dict):
        return value
    if type(default) is int and isinstance(value, float):  # environments write 0 for 0.0
        return value
    return like_default(name, text, default)


def _literal(name: str, text: str) -> Any:
    """JSON or a Python literal. Any other word is itself."""
    for parse in (json.loads, literal_eval):
        with suppress(*_NOT_A_LITERAL):
            return parse(text)
    if text.lstrip().startswith(("{", "[", "(")):
        raise KnomicError(
            f"The setting {name} is neither JSON nor a Python literal: {text!r}. "
            f"""In a shell, quote it whole, as in --set '{name}={{"key": 1}}'."""
        )
    return text


def _spec(identifier: str) -> EnvSpec:
    """As in `gymnasium.make`, `MODULE:ID` first imports the module that registers ID."""
    module, _, name = identifier.rpartition(":")
    if module:
        try:
            import_module(module)
        except ImportError as error:
            raise KnomicError(f"gym:{identifier} needs the module {module}: {error}.") from error
    if name not in gymnasium.registry:
        raise KnomicError(f"Gymnasium has no environment {name!r}. {suggestion(name, gymnasium.registry)}")
    return gymnasium.registry[name]


def _creator(spec: EnvSpec) -> Any:
    try:
        return load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    except (ImportError, gymnasium.error.Error) as error:
        raise KnomicError(f"Gymnasium cannot make {spec.id}: {error}") from error
