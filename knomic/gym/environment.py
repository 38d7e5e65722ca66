"""A domain behind Gymnasium's interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from knomic.interfaces.domain import Inputs, Signal, Value, signals
from knomic.interfaces.drawing import Raster
from knomic.interfaces.errors import KnomicError, import_extra
from knomic.interfaces.registry import open_domain

Parts: TypeAlias = dict[str, Any]
PRESENT, ISSUE = "present", "issue"
FRAME = (480, 480)


class DomainEnv(gymnasium.Env[Parts, Parts]):
    """Both spaces are Dicts by name. A signal with choices and no range is Discrete, and any other a Box.

    The observation's `present` has a bit for each input, and an absent one reads as its space's nearest to 0.
    The action's `issue` has a bit for each action. Leave it out to issue all those that are given.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, domain: str | Path, render_mode: str | None = None, **settings: Value) -> None:
        self.domain, self.render_mode = open_domain(domain, settings), render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / self.domain.step_seconds}
        self._inputs = signals([*self.domain.sensors, *self.domain.params])
        self._actions = signals(self.domain.actions)
        self.observation_space = _dictionary(self._inputs, PRESENT)
        self.action_space = _dictionary(self._actions, ISSUE)

    def reset(self, *, seed: int | None = None, options: Parts | None = None) -> tuple[Parts, Parts]:
        """A seed is the same episode as in every command."""
        super().reset(seed=seed)
        episode = int(self.np_random.integers(2**31)) if seed is None else seed
        return _observation(self._inputs, self.domain.reset(episode)), {}

    def step(self, action: Parts) -> tuple[Parts, float, bool, bool, Parts]:
        issued = action.get(ISSUE, [True] * len(self._actions))
        step = self.domain.step(
            {
                signal.name: _command(signal, action[signal.name])
                for signal, wanted in zip(self._actions, issued, strict=True)
                if wanted and signal.name in action
            }
        )
        info: Parts = {"reason": str(step.reason)} if step.done else {}
        if step.done and step.success is not None:
            info["is_success"] = bool(step.success)
        terminated = bool(step.done) and not step.truncated
        return _observation(self._inputs, step.inputs), float(step.reward), terminated, step.truncated, info

    def render(self) -> Any:
        if self.render_mode is None or (picture := self.domain.draw()) is None:
            return None
        if isinstance(picture, Raster):
            return picture.pixels
        from knomic.panel.canvas import PAPER
        from knomic.panel.world import paint_world

        pygame = import_extra("pygame", "panel")
        surface = pygame.Surface(FRAME)
        surface.fill(PAPER)
        paint_world(surface, surface.get_rect(), picture)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)

    def close(self) -> None:
        self.domain.close()


def _observation(declared: Sequence[Signal], inputs: Inputs) -> Parts:
    values = [inputs.get(signal.name) for signal in declared]
    present = [
        value is not None and (bool(each.fields) or value == value)
        for each, value in zip(declared, values, strict=True)
    ]
    readings = {
        signal.name: _reading(signal, value if known else None)
        for signal, value, known in zip(declared, values, present, strict=True)
    }
    return {**readings, PRESENT: np.array(present, np.int8)}


def _dictionary(declared: Sequence[Signal], mask: str) -> spaces.Dict:
    parts: Mapping[str, spaces.Space[Any]] = {signal.name: _space(signal) for signal in declared}
    if mask in parts:
        raise KnomicError(f"As a Gymnasium environment, a domain cannot have a signal called {mask!r}.")
    return spaces.Dict([*parts.items(), (mask, spaces.MultiBinary(len(declared)))])


def _is_symbolic(signal: Signal) -> bool:
    return bool(signal.choices) and signal.low is None and signal.high is None


def _range(signal: Signal) -> tuple[float, float]:
    return -np.inf if signal.low is None else signal.low, np.inf if signal.high is None else signal.high


def _space(signal: Signal) -> spaces.Space[Any]:
    if signal.fields:
        return spaces.Sequence(_dictionary(signals(signal.fields), PRESENT))
    if _is_symbolic(signal):
        return spaces.Discrete(len(signal.choices))
    return spaces.Box(*_range(signal), (1,), np.float64)


def _reading(signal: Signal, value: Any) -> Any:
    if signal.fields:
        return tuple(_observation(signals(signal.fields), each) for each in (() if value is None else value))
    if _is_symbolic(signal):
        return np.int64(0 if value is None else signal.choices.index(value))
    if isinstance(value, str):
        raise KnomicError(f"{signal.name} reads {value!r}, so its Signal must list its choices.")
    low, high = _range(signal)
    return np.array([min(max(value or 0, low), high)], np.float64)


def _command(signal: Signal, part: Any) -> Value:
    number: float = np.asarray(part).item()
    return signal.choices[int(number)] if _is_symbolic(signal) else number
