"""Pictures of an environment, which cost nothing until the first is asked for."""

from contextlib import suppress
from typing import Any

from knomic.interfaces.gym.making import PIXELS, Env, Recipe


class Camera:
    """Turns the environment's rendering on at the first frame.

    Some can render only if they were made to. A twin of such a one follows its episode, and is drawn instead.
    """

    def __init__(self, env: Env, recipe: Recipe) -> None:
        self._env, self._recipe = env, recipe
        self._twin: Env | None = None
        self._seed: int | None = None  # and the actions since, while the twin has not had them
        self._actions: list[Any] = []

    def note_reset(self, seed: int) -> None:
        self._seed, self._actions = seed, []

    def note_step(self, action: Any) -> None:
        self._actions.append(action)

    def frame(self) -> Any:
        """None for an environment that makes no pictures."""
        env = self._env
        if env.render_mode == PIXELS:
            return env.render()
        if PIXELS not in env.metadata.get("render_modes", ()):
            return None
        if self._twin is None:
            if (frame := self._switch_on()) is not None:
                return frame
            self._twin = self._recipe.make(drawable=True)
        if self._seed is not None:
            self._twin.reset(seed=self._seed)
        for action in self._actions:
            self._twin.step(action)
        self._seed, self._actions = None, []
        return self._twin.render()

    def close(self) -> None:
        if self._twin is not None:
            self._twin.close()

    def _switch_on(self) -> Any:
        """The first frame, or None with the environment left as it was."""
        core, frame = self._env.unwrapped, None
        mode = core.render_mode
        with suppress(Exception):  # the twin reports whatever is a real fault
            core.render_mode = PIXELS
            frame = self._env.render()
        if frame is None and core.render_mode != mode:
            core.render_mode = mode
        return frame
