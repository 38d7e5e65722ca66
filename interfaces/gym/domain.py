"""Any Gymnasium environment as a domain: `gym:ID`."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import gymnasium
import numpy as np

from knomic.interfaces.domain import Domain, Inputs, Step, TimeLimit, Values
from knomic.interfaces.drawing import Raster
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.gym.camera import Camera
from knomic.interfaces.gym.making import Env, Recipe
from knomic.interfaces.gym.naming import Names, Success
from knomic.interfaces.gym.spaces import Layout, Switch, layout
from knomic.interfaces.gym.tasks import NO_COMMAND, TASKS, Task
from knomic.interfaces.gym.wrappers import Effects, wrapper_effects


class GymDomain(Domain):
    """The settings are the environment's own arguments, `max_episode_steps`, `step_seconds` and these.

    `names` is a file of the user's own names, and `success` says what that is.
    `plain` gives every task the names and the one-second step of a dataset imported from Minari.
    """

    def __init__(self, identifier: str, /, **settings: object) -> None:
        recipe = Recipe(identifier, settings)
        if recipe.step_seconds is not None and not _is_duration(recipe.step_seconds):
            raise KnomicError(
                f"The setting step_seconds takes a number above 0, not {recipe.step_seconds!r}."
            )
        names = Names.load(recipe.names) if recipe.names else Names()
        success = recipe.success or names.success
        self._success = Success(success) if success else None
        self.name, self.settings, self.env = f"gym:{identifier}", recipe.settings, recipe.make()
        self._camera = Camera(self.env, recipe)
        try:
            self._sensing = layout(self.env.observation_space, "obs", names.objects)
            self._acting: Layout = layout(self.env.action_space, "action")
            if not recipe.plain:
                self._name_a_known_task(recipe)
            self._take(names)
        except KnomicError as error:
            self.close()
            raise KnomicError(f"In {self.name}, {error}") from None
        self.step_seconds = recipe.step_seconds or self.step_seconds
        self.sensors, self.actions = self._sensing.signals, self._acting.signals
        self._sensor_names = [signal.name for signal in self._sensing.signals]
        self._action_names = [signal.name for signal in self._acting.signals]
        self._known = set(self._action_names)

    def reset(self, seed: int) -> Inputs:
        seed = int(seed) % 2**64
        self._camera.note_reset(seed)
        self._reward, self._steps = 0.0, 0
        self._observation, _ = self.env.reset(seed=seed)
        return self._inputs()

    def step(self, actions: Values) -> Step:
        if not actions.keys() <= self._known:
            name = min(actions.keys() - self._known)
            raise KnomicError(f"{self.name} has no action {name!r}. {suggestion(name, self._action_names)}")
        action = self._acting.build(map(actions.get, self._action_names))
        self._camera.note_step(action)
        self._observation, reward, terminated, truncated, info = self.env.step(action)
        self._reward, self._steps = self._reward + float(reward), self._steps + 1
        if not (terminated or truncated):
            return Step(self._inputs(), float(reward))
        success = info.get("is_success", info.get("success"))
        if self._success:
            ending = {
                "terminated": terminated,
                "truncated": truncated,
                "reward": self._reward,
                "steps": self._steps,
            }
            success = self._success.holds({**info, **self._inputs(), **ending})
        verdict = None if success is None else bool(success)
        reason = "terminated" if terminated else TimeLimit("truncated")
        return Step(self._inputs(), float(reward), True, verdict, reason)

    def scripted(self, policy: Callable[[Any], Any]) -> Callable[[Inputs], Values]:
        """An expert made of a function from the environment's own observation to its own action."""

        def expert(_: Inputs) -> Values:
            action = policy(self._observation)
            try:
                return dict(zip(self._action_names, self._acting.flatten(action), strict=True))
            except (TypeError, ValueError, LookupError, OverflowError) as error:
                raise KnomicError(f"{action!r:.80} is no action of {self.env.action_space}.") from error

        return expert

    @contextmanager
    def supposing(self, inputs: Inputs) -> Iterator[None]:
        """Meanwhile, an expert from `scripted` gets the observation that has these inputs."""
        real, self._observation = self._observation, self._sensing.build(map(inputs.get, self._sensor_names))
        try:
            yield
        finally:
            self._observation = real

    def draw(self) -> Raster | None:
        try:
            frame = self._camera.frame()
        except gymnasium.error.DependencyNotInstalled as error:
            raise KnomicError(f"{self.name} cannot be drawn: {error}") from error
        return None if frame is None else Raster(np.array(frame, np.uint8))

    def close(self) -> None:
        self._camera.close()
        self.env.close()

    def _inputs(self) -> Inputs:
        return dict(zip(self._sensor_names, self._sensing.flatten(self._observation), strict=True))

    def _name_a_known_task(self, recipe: Recipe) -> None:
        self.step_seconds = _step_seconds(self.env)
        kind = type(self.env.unwrapped)
        if kind.__module__.startswith("gymnasium.") and kind.__name__ in TASKS:
            effects = wrapper_effects(self.env, recipe)
            self.step_seconds *= effects.repeats
            self._name(TASKS[kind.__name__], effects)

    def _take(self, names: Names) -> None:
        """A user's names come before ours."""
        if names.observations:
            self._sensing.rename(names.observations)
        if names.choices:
            if self.env.action_space != gymnasium.spaces.Discrete(len(names.choices)):
                raise KnomicError(
                    f"{len(names.choices)} choices are named, and the action is {self.env.action_space}."
                )
            self._acting = Switch(
                self._acting.signals[0].name, tuple(names.choices), names.no_command or NO_COMMAND
            )
        if names.no_command and names.no_command not in names.choices:
            raise KnomicError(f"no-command is {names.no_command!r}, which is not among the choices.")
        if names.actions:
            self._acting.rename(names.actions)
        if names.actions or names.choices:
            self.keys = {}
        for group in (self._sensing.signals, self._acting.signals):
            for name, count in Counter(each.name for each in group).most_common(1):
                if count > 1:
                    raise KnomicError(f"the name {name!r} is given twice.")

    def _name(self, task: Task, effects: Effects) -> None:
        """What a wrapper has changed keeps its plain names."""
        if len(task.sensors) != len(self._sensing.signals):
            return
        if effects.same_observations:
            self._sensing.rename(task.sensors)
        if not effects.same_actions:
            return
        if self.env.action_space == gymnasium.spaces.Discrete(len(task.positions) or 1):
            self._acting = Switch(task.switch, task.positions, NO_COMMAND)
        elif self.env.action_space.shape == (len(task.controls),):
            self._acting.rename(task.controls)
        names = {signal.name for signal in self._acting.signals}
        keys = {
            key: {name: value for name, value in commands.items() if name in names}
            for key, commands in task.keys.items()
        }
        self.keys = {key: commands for key, commands in keys.items() if commands}


def _step_seconds(env: Env) -> float:
    """The simulated time of a step where the environment states it, and otherwise the time of a frame."""
    core: Any = env.unwrapped
    if env.has_wrapper_attr("dt") and _is_duration(dt := env.get_wrapper_attr("dt")):
        return float(dt)
    if type(core).__name__ == "CartPoleEnv" and hasattr(core, "tau"):
        return float(core.tau)
    config = getattr(core, "config", None)
    stated = config.get("policy_frequency") if isinstance(config, dict) else None  # highway-env
    return float(1 / (stated or env.metadata.get("render_fps") or 1))


def _is_duration(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf
