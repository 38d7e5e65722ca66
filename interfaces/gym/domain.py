"""Any Gymnasium environment as a domain: `gym:ID`."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from knomic.interfaces.domain import Domain, Step, Value, Values
from knomic.interfaces.drawing import Raster
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.gym.spaces import Layout, Switch, layout
from knomic.interfaces.gym.tasks import NO_COMMAND, TASKS, Task


class GymDomain(Domain):
    """The settings are the environment's own arguments, `max_episode_steps` (0: no limit) and `plain`.

    `plain` gives every task the names and the one-second step of a dataset imported from Minari.
    """

    def __init__(self, identifier: str, /, **settings: Value) -> None:
        spec = _spec(identifier)
        self.name = f"gym:{identifier}"
        self.settings = defaults = default_settings(identifier)
        super().__init__(**settings)
        changed = {name: value for name, value in settings.items() if value != defaults[name]}
        plain = changed.pop("plain", False)
        self.env = _make(spec, changed)
        try:
            self._sensing = layout(self.env.observation_space, "obs")
            self._acting: Layout = layout(self.env.action_space, "action")
        except KnomicError as error:
            self.close()
            raise KnomicError(f"In {self.name}, {error}") from None
        kind = type(self.env.unwrapped)
        if not plain:
            self.step_seconds = 1 / (self.env.metadata.get("render_fps") or 1)
            if kind.__module__.startswith("gymnasium.") and kind.__name__ in TASKS:
                self._name(TASKS[kind.__name__])
        self.sensors, self.actions = self._sensing.signals, self._acting.signals
        self._sensor_names = [signal.name for signal in self._sensing.signals]
        self._action_names = [signal.name for signal in self._acting.signals]
        self._known = set(self._action_names)

    def reset(self, seed: int) -> Values:
        self._observation, _ = self.env.reset(seed=int(seed) % 2**64)
        return self._inputs()

    def step(self, actions: Values) -> Step:
        if not actions.keys() <= self._known:
            name = min(actions.keys() - self._known)
            raise KnomicError(f"{self.name} has no action {name!r}. {suggestion(name, self._action_names)}")
        action = self._acting.build(map(actions.get, self._action_names))
        self._observation, reward, terminated, truncated, info = self.env.step(action)
        if not (terminated or truncated):
            return Step(self._inputs(), float(reward))
        success = info.get("is_success", info.get("success"))
        verdict = None if success is None else bool(success)
        return Step(self._inputs(), float(reward), True, verdict, "terminated" if terminated else "truncated")

    def scripted(self, policy: Callable[[Any], Any]) -> Callable[[Values], Values]:
        """An expert made of a function from the environment's own observation to its own action."""
        return lambda _: dict(
            zip(self._action_names, self._acting.flatten(policy(self._observation)), strict=True)
        )

    def draw(self) -> Raster | None:
        if self.env.render_mode != "rgb_array":
            return None
        try:
            return Raster(np.array(self.env.render(), np.uint8))
        except gymnasium.error.DependencyNotInstalled as error:
            raise KnomicError(f"{self.name} cannot be drawn: {error}") from error

    def close(self) -> None:
        self.env.close()

    def _inputs(self) -> Values:
        return dict(zip(self._sensor_names, self._sensing.flatten(self._observation), strict=True))

    def _name(self, task: Task) -> None:
        if len(task.sensors) != len(self._sensing.signals):
            return  # a registered wrapper has changed the observation
        self._sensing.rename(task.sensors)
        if self.env.action_space == gymnasium.spaces.Discrete(len(task.positions) or 1):
            self._acting = Switch(task.switch, task.positions, NO_COMMAND)
        elif self.env.action_space.shape == (len(task.controls),):
            self._acting.rename(task.controls)
        names = {signal.name for signal in self._acting.signals}
        self.keys = {
            key: {name: value for name, value in commands.items() if name in names}
            for key, commands in task.keys.items()
        }


def default_settings(identifier: str) -> dict[str, Value]:
    """Those of the environment's arguments that are numbers, booleans or text, and our own two."""
    spec = _spec(identifier)
    arguments = {name: each.default for name, each in signature(_creator(spec)).parameters.items()}
    simple = {name: value for name, value in (arguments | spec.kwargs).items() if isinstance(value, Value)}
    simple.pop("render_mode", None)
    return {**simple, "max_episode_steps": spec.max_episode_steps or 0, "plain": False}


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


def _make(spec: EnvSpec, arguments: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    if arguments.get("max_episode_steps") == 0:
        arguments["max_episode_steps"] = -1
    if "rgb_array" in getattr(_creator(spec), "metadata", {}).get("render_modes", ()):
        arguments["render_mode"] = "rgb_array"
    try:
        return gymnasium.make(spec, disable_env_checker=True, **arguments)
    except Exception as error:
        raise KnomicError(f"Gymnasium cannot make {spec.id}: {type(error).__name__}: {error}") from error
