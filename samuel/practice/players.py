"""What plays episodes, step by step: a program with no kernel, Soar rules, or a plan on a grid."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

from knomic.interfaces.domain import Domain, Inputs, Values
from knomic.interfaces.episode import Observer, Outcome, Stop, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.targets import runtime
from knomic.targets.python import PythonSource
from knomic.targets.source import Code
from samuel.cps.pickling import unpacked
from samuel.plan import Plan
from samuel.practice.lanes import BROKEN, CUT, ENDED, Laws, lane_laws

Result: TypeAlias = tuple[float, float, int, int]  # the reward, success or NaN, the steps, and how it went
_PLAIN_STEP = """
def step(self, inputs, time=None, send=Agent.OPERATORS[()].get("commands", id)):
    s = self._state
    s.inputs, s.commands = inputs, {}
    recall(s)
    send(s)
    return s.commands
Agent.step = step"""


@dataclass(frozen=True)
class Template:
    """A program in which some inputs stand for its numbers, so that it is compiled once for all values."""

    program: Program
    knobs: tuple[str, ...] = ()

    @cached_property
    def machine(self) -> m.Machine:
        return lowered(self.program)

    @cached_property
    def laws(self) -> Laws | None:
        return lane_laws(self.machine)

    @cached_property
    def source(self) -> str:
        return "\n".join(_KnobSource(self.machine, self.knobs).blocks())

    @cached_property
    def checksum(self) -> int:
        return crc32(str(self.program).encode())


class Version(NamedTuple):
    template: Template
    values: Sequence[float] = ()


class _Script(NamedTuple):
    """A version as another process needs it."""

    source: str
    values: Sequence[float]


Player: TypeAlias = Version | Plan | str
"""Text is Soar rules."""


class _KnobSource(PythonSource):
    """An input that is used more than once is checked once, at the start of the step."""

    TAKEN = PythonSource.TAKEN + " knobs read"

    def __init__(self, machine: m.Machine, knobs: Sequence[str]) -> None:
        super().__init__(machine)
        self._knobs = {name: f"KNOBS[{place}]" for place, name in enumerate(knobs)}
        uses = Counter(each.name for each in machine.parts if isinstance(each, t.Input))
        often = [name for name, count in uses.items() if count > 1 and name not in self._knobs]
        self._read_once = {
            name: f"s.read_{place}_" for place, name in enumerate(often) if len(machine.blocks) == 1
        }

    def blocks(self) -> Iterator[str]:
        """A program with no operators, memory or clock needs nothing else on a step than its commands."""
        yield from super().blocks()
        machine, timed = self.machine, (t.Clock, t.Starts, m.Spent)
        stateless = len(machine.blocks) == 1 and not any(
            e.kept or e.late for e in machine.definitions.values()
        )
        if (
            stateless
            and machine.blocks[t.EPISODE].actions
            and not any(isinstance(e, timed) for e in machine.parts)
        ):
            yield _PLAIN_STEP

    def basic(self, term: t.Term, sort: m.Sort) -> Code:
        own = isinstance(term, t.Input) and (self._knobs.get(term.name) or self._read_once.get(term.name))
        return Code(own) if own else super().basic(term, sort)

    def definitions(self, late: bool) -> list[str]:
        reader = super().basic
        reads = [f"{own} = {reader(t.Input(name), 'nothing').text}" for name, own in self._read_once.items()]
        return reads * (not late) + super().definitions(late)


@lru_cache(maxsize=8)
def _compiled(source: str) -> CodeType:
    return compile(source, "<program>", "exec")


def portable(player: Player) -> _Script | Plan | str:
    return _Script(player.template.source, player.values) if isinstance(player, Version) else player


@contextmanager
def policy_of(player: _Script | Plan | str) -> Iterator[Policy]:
    if isinstance(player, _Script):
        names: dict[str, Any] = {**vars(runtime), "KNOBS": player.values}
        exec(_compiled(player.source), names)
        yield names["Agent"]()
    elif isinstance(player, Plan):
        from samuel.cps.policy import BiddingPolicy

        yield BiddingPolicy(player)
    else:
        from knomic.soar.agent import Agent

        with Agent.from_source(player) as agent:
            yield agent


class Limited:
    """A policy that ends each episode after `most` steps."""

    def __init__(self, policy: Policy, most: float) -> None:
        self._policy, self._step, self._most = policy, policy.step, most
        self.steps, self.cut = 0, False

    @property
    def operators(self) -> tuple[str, ...]:
        return self._policy.operators

    def reset(self, seed: int | None = None) -> None:
        self._policy.reset(seed)

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        if self.steps >= self._most:
            self.cut = True
            raise Stop
        self.steps += 1
        return self._step(inputs, time)

    def play(self, domain: Domain, seed: int, observers: Sequence[Observer] = ()) -> Outcome:
        self.steps, self.cut = 0, False
        return play(domain, self, seed, observers)


class Job(NamedTuple):
    domain: Domain | bytes  # bytes: a pickled domain
    entries: Sequence[tuple[_Script | Plan | str, Sequence[int]]]  # each player, with its seeds
    most: float  # steps in an episode

    def play(self) -> list[Result]:
        if isinstance(self.domain, bytes):
            with unpacked(self.domain) as domain:
                return self._replace(domain=domain).play()
        return [each for entry in self.entries for each in _results(self.domain, *entry, self.most)]


def _results(domain: Domain, player: _Script | Plan | str, seeds: Sequence[int], most: float) -> list[Result]:
    """A version that does not load or run, as when two operators tie, is just broken."""
    found: list[Result] = []
    try:
        with policy_of(player) as policy:
            limited = Limited(policy, most)
            for seed in seeds:
                try:
                    outcome = limited.play(domain, seed)
                    success = math.nan if outcome.success is None else outcome.success
                    found.append((outcome.reward, success, outcome.steps, CUT if limited.cut else ENDED))
                except KnomicError:
                    found.append((math.nan, math.nan, limited.steps, BROKEN))
    except KnomicError:
        pass
    return found + [(math.nan, math.nan, 0, BROKEN)] * (len(seeds) - len(found))
