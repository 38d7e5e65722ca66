"""How long after its cause the expert's switch comes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats


@dataclass(frozen=True)
class Delays:
    """Reactions take 0 to `lag` steps. Noise in a sensor can make them seem `scatter` steps early or late.

    A switch that the commands do not confirm is, besides, annotated up to `drift` steps off. A test
    that is only near the true cause may hold up to `loose` steps sooner.
    """

    lag: int = 0
    drift: int = 0
    scatter: int = 0
    loose: int = 0

    @property
    def exact(self) -> bool:
        return self == Delays()

    @property
    def ahead(self) -> int:
        """How many steps before its cause a switch may seem to come."""
        return self.drift + self.scatter

    @property
    def behind(self) -> int:
        return self.lag + self.loose + self.ahead + (not self.exact)

    def log_chances(self, prompt: bool) -> Floats:
        """Longest delay first, for sharp switches, sharp ones after a blurred start, and blurred ones.

        A `prompt` cause, as a timer may be, is nearly always acted on at once.
        """
        if self.exact:
            return np.zeros((3, 1))
        reaction = np.r_[np.full(self.lag, 0.05), self.lag] if prompt and self.lag else np.ones(self.lag + 1)
        reaction = np.convolve(reaction, 1 / np.arange(self.loose + 1.5, 1, -1))
        sharp = np.convolve(reaction, np.bartlett(2 * self.scatter + 3)[1:-1])
        blurred = np.pad(np.convolve(sharp, np.ones(2 * self.drift + 1)), (1, 0))
        sharp = np.pad(sharp, (self.drift + 1, self.drift))
        sharp, blurred = sharp / sharp.sum(), blurred / blurred.sum()
        chances = 0.92 * np.array([sharp, (sharp + blurred) / 2, blurred]) + 0.08 / len(sharp)
        # What turns true only after the commands have changed is their effect, and hardly their cause.
        chances[0, len(sharp) - self.drift :] = 0.002
        logs: Floats = np.log(chances)
        return logs
