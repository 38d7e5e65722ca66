"""How long after its cause the expert's switch comes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices

_UNSTEADY = 0.001  # the chance of each other delay, for an expert who keeps to one
_SOON, _ASTRAY = 2, 0.02  # steps within which a command's effect shows, and the chance of any other


@dataclass(frozen=True)
class Delays:
    """Reactions take 0 to `lag` steps. Noise in a sensor can make them seem `scatter` steps early or late.

    A switch that the commands do not confirm is, besides, annotated up to `drift` steps off.
    A `steady` expert takes the whole `lag` every time.
    """

    lag: int = 0
    drift: int = 0
    scatter: int = 0
    steady: bool = False

    @property
    def exact(self) -> bool:
        return self == Delays()

    @property
    def ahead(self) -> int:
        """How many steps before its cause a switch may seem to come."""
        return self.drift + self.scatter

    @property
    def behind(self) -> int:
        return self.lag + self.ahead + (not self.exact)

    def lag_odds(self, whereabouts: Floats, shifts: Indices) -> float:
        """The log odds that what comes at these shifts from some switches leads them, and does not trail."""
        leads = np.arange(-self.drift, self.drift + 1) - shifts[:, None]
        due = (leads >= -self.scatter) & (leads <= self.lag + self.scatter)
        before = (whereabouts * due).sum(axis=1) / (self.lag + 2 * self.scatter + 1)
        after = (whereabouts * ((leads < 0) & (leads >= -_SOON))).sum(axis=1) / _SOON
        return float(np.log((before + _ASTRAY) / (after + _ASTRAY)).sum())

    def log_chances(self, whereabouts: Floats, prompt: bool) -> Floats:
        """For switches with these chances of each shift within the drift, longest delay first.

        A `prompt` cause, as a timer may be, is nearly always acted on at once.
        """
        if self.exact:
            return np.zeros((len(whereabouts), 1))
        if self.steady:
            usual = np.arange(self.behind, -1, -1) == (0 if prompt else self.lag)
            return np.tile(np.log(usual + _UNSTEADY), (len(whereabouts), 1))
        reaction = np.r_[np.full(self.lag, 0.05), self.lag] if prompt and self.lag else np.ones(self.lag + 1)
        reaction = np.convolve(reaction, np.bartlett(2 * self.scatter + 3)[1:-1])
        spread = np.array([np.convolve(reaction, each) for each in np.eye(2 * self.drift + 1)])
        chances = np.pad(whereabouts @ spread / reaction.sum(), ((0, 0), (1, 0)))
        # What turns true only after the commands have changed is their effect, and hardly their cause.
        not_after = np.cumsum(chances[:, ::-1], axis=1)[:, ::-1].clip(max=0.2) / 0.2
        return np.asarray(np.log(0.92 * chances + 0.08 / chances.shape[1] * not_after + 0.001))


STEADY = Delays(1, steady=True)
