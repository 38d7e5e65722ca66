"""The pictures of a recorded episode, which a trace does not hold, from playing its commands again."""

import json
import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from knomic.checking.replaying import decoded_objects
from knomic.interfaces.domain import Domain, Inputs, Value, Values
from knomic.interfaces.drawing import Picture
from knomic.interfaces.episode import Stop, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import BUILT_IN, open_domain
from knomic.traces.trace import Episode, Series, Trace


def values_at(columns: Mapping[str, Series], row: int) -> dict[str, Value]:
    decoded = {name: series.decode(series.data[row]) for name, series in columns.items()}
    return {name: value for name, value in decoded.items() if value is not None}


def inputs_at(trace: Trace, row: int) -> Inputs:
    lists = {name: decoded_objects(each, row, row + 1)[0] for name, each in trace.objects.items()}
    return {**values_at(trace.inputs, row), **lists}


class Replays(ExitStack):
    """Worlds stay open until the `with` block ends, since closing one may quit pygame under a window."""

    def __init__(self, trace: Trace, domain: str | Path | None) -> None:
        super().__init__()
        self._trace, self._domain = trace, domain
        self._worlds: dict[tuple[str, str], Domain] = {}

    def pictures(self, episode: Episode) -> list[Picture | None]:
        """One for each row, for as long as the world does as it did. Unasked, only a built-in domain runs."""
        name = self._domain or episode.metadata.get("domain")
        if not name or not (self._domain or name in BUILT_IN):
            return []
        if "seed" not in episode.metadata:
            raise KnomicError(f"{episode.name} does not say its seed.")
        world = self._world(str(name), episode.metadata.get("settings", "{}"))
        replay = _Replay(world, self._trace, episode)
        play(world, replay, int(episode.metadata["seed"]))
        return replay.pictures

    def _world(self, name: str, settings: str) -> Domain:
        if (name, settings) not in self._worlds:
            self._worlds[name, settings] = self.enter_context(open_domain(name, json.loads(settings)))
        return self._worlds[name, settings]


class _Replay:
    operators: tuple[str, ...] = ()

    def __init__(self, domain: Domain, trace: Trace, episode: Episode) -> None:
        self._domain, self._trace, self._episode = domain, trace, episode

    def reset(self, seed: int | None = None) -> None:
        self.pictures: list[Picture | None] = []

    def step(self, inputs: Values, time: float | None = None) -> Values:
        row = self._episode.start + len(self.pictures)
        if row == self._episode.stop:
            raise Stop
        for name, then in values_at(self._trace.inputs, row).items():
            now = inputs.get(name)
            if now != then and not (isinstance(now, float) and math.isclose(now, float(then), rel_tol=1e-6)):
                raise Stop
        self.pictures.append(self._domain.draw())
        return values_at(self._trace.actions, row)
