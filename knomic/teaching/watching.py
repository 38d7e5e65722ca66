"""An episode in which the agent drives, and the expert says what it would do.

The trace holds the inputs, and the expert's own operators and commands. So it is a true record of the expert,
memory and all: a law that builds on the last command builds on the expert's. But the expert takes its
commands for sent, and would wait for ever on one that was not. So it takes over where the two really part.
"""

from collections.abc import Mapping
from pathlib import Path

from knomic.interfaces.domain import Domain, Inputs, Values, copied
from knomic.interfaces.episode import Moment, Outcome, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.running.episode_recorder import EpisodeRecorder
from knomic.targets.following import Follower
from knomic.teaching.likeness import alike, issued

LEASH = 20
"""The steps in a row for which an approximate agent may depart. The expert then drives for as many."""


class DualControl:
    """A policy. With a `leash` of 0 the expert takes over at any departure, and with no program it drives."""

    def __init__(
        self, expert: Policy, program: Program | None, leash: int, ranges: Mapping[str, float]
    ) -> None:
        self._expert, self._leash, self._ranges = expert, leash, ranges
        self._agent = Follower(lowered(program)) if program else None
        self.advice: Values = {}  # the expert's commands on the last step

    @property
    def operators(self) -> tuple[str, ...]:
        return self._expert.operators

    def reset(self, seed: int | None = None) -> None:
        self._expert.reset(seed)
        if self._agent:
            self._agent.reset()
        self.departures = self._astray = self._lent = 0

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        self.advice = advice = dict(self._expert.step(copied(inputs), time))
        if not self._agent:
            return advice
        own = self._agent.follow(inputs, time or 0.0, self.operators or None, issued(advice))
        elsewhere = bool(self.operators) and tuple(filter(None, self._agent.chosen)) != self.operators
        departs = elsewhere or not alike(own, advice, self._ranges)
        self.departures += departs
        self._astray = self._astray + 1 if departs else 0
        if self._lent:
            self._lent, self._astray = self._lent - 1, 0
            return advice
        if elsewhere or own.keys() != issued(advice).keys() or self._astray > self._leash:
            self._lent = self._leash
            return advice
        return own


def record_advice(
    domain: Domain, control: DualControl, seed: int, folder: Path
) -> tuple[Path | None, Outcome]:
    """The file has no outcome, since what the expert said holds however the episode ended."""
    with EpisodeRecorder(domain, folder, seed) as recorder:

        def observe(moment: Moment) -> None:
            recorder.add(moment._replace(actions=control.advice))

        try:
            outcome = play(domain, control, seed, [observe])
        except KnomicError:
            recorder.discard()  # half a lesson is of no use, and its folder may be a temporary one
            raise
    return recorder.path, outcome
