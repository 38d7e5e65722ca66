"""Who gives the lessons: a program that watches every step, or a person who takes over at the panel."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import Outcome
from knomic.interfaces.policy import Policy
from knomic.learned import Learned
from knomic.running.recording import HUMAN, record
from knomic.teaching.watching import LEASH, DualControl, record_advice
from knomic.traces.sources import find_sources
from knomic.traces.tables import LazyTable, from_table
from knomic.verdict.faults import ranges_of

EXACT = 0.99
"""An agent repeats an episode if it gives the expert's commands on this share of the steps."""


class Lesson(NamedTuple):
    """An episode that the expert saw. It has no `steps` if a person gave none of its steps."""

    steps: LazyTable | None
    outcome: Outcome
    corrected: bool  # the expert did anything that the agent would not have


class Pupil(NamedTuple):
    learned: Learned
    exact: bool  # it repeats every lesson so far


class Teacher(Protocol):
    def lessons(self, seeds: Sequence[int], pupil: Pupil | None) -> Iterator[Lesson]:
        """With no `pupil` it demonstrates. Fewer lessons than seeds mean that it has had enough."""


class ProgramTeacher:
    """With no `folder` its lessons stay in memory, and go by their seeds."""

    def __init__(self, domain: Domain, expert: Policy, folder: Path | None = None) -> None:
        self._domain, self._expert, self._folder = domain, expert, folder

    def lessons(self, seeds: Sequence[int], pupil: Pupil | None) -> Iterator[Lesson]:
        control = DualControl(self._expert, None, 0, {})
        if pupil:
            # An exact agent's departure is a lesson. An approximate one must see where its own lead.
            leash, learned = 0 if pupil.exact else LEASH, pupil.learned
            control = DualControl(self._expert, learned.program, leash, ranges_of(learned.trace))
        for seed in seeds:
            with TemporaryDirectory() as scratch:
                path, outcome = record_advice(self._domain, control, seed, self._folder or Path(scratch))
                steps = _read(path)
                if steps and not self._folder:
                    steps = from_table(f"seed {seed}", steps.table())
            yield Lesson(steps, outcome, not pupil or control.departures > (1 - EXACT) * outcome.steps)


class HumanTeacher:
    def __init__(self, domain: Domain, operators: Path | None, folder: Path) -> None:
        self._domain, self._operators, self._folder = domain, operators, folder

    def lessons(self, seeds: Sequence[int], pupil: Pupil | None) -> Iterator[Lesson]:
        from knomic.running.in_panel import play_in_panel

        if not pupil:
            for each in record(self._domain, HUMAN, self._folder, seeds, operators=self._operators):
                yield Lesson(_read(each.path), each.outcome, corrected=True)
            return
        with pupil.learned.agent() as agent:
            for path, outcome in play_in_panel(self._domain, agent, seeds, self._folder, self._operators):
                yield Lesson(_read(path), outcome, corrected=path is not None)


def _read(path: Path | None) -> LazyTable | None:
    return find_sources(path)[0] if path else None
