"""A tally of the inputs that were outside all that an agent was shown."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knomic.interfaces.episode import Excursion
from knomic.program.familiarity import Shown, unfamiliar_inputs
from knomic.program.shown import extent_words


class Lookout:
    def __init__(self, shown: Mapping[str, Shown]) -> None:
        self.shown = shown
        self._found: dict[str, Excursion] = {}
        self._last_episode: dict[str, str] = {}

    def see(self, episode: str, time: float, inputs: Mapping[str, Any]) -> None:
        for name, value in unfamiliar_inputs(self.shown, inputs).items():
            shown = self.shown[name]
            known = self._found.get(name) or Excursion(name, value, extent_words(shown), 0, 0, episode, time)
            self._found[name] = replace(
                known,
                value=max(known.value, value, key=shown.excess),
                steps=known.steps + 1,
                episodes=known.episodes + (self._last_episode.get(name) != episode),
            )
            self._last_episode[name] = episode

    @property
    def excursions(self) -> tuple[Excursion, ...]:
        """The longest first."""
        return tuple(sorted(self._found.values(), key=lambda each: (-each.steps, each.input)))
