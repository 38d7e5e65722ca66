"""Where plans are played: a compiled world's own loop, or any other domain step by step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from knomic.interfaces.domain import Domain
from knomic.interfaces.worlds.world import World
from samuel.cps.arrays import Experience, Plans, Records, grid_of, new_experience
from samuel.cps.loop import Bench, new_bench, play_compiled, wire
from samuel.cps.pickling import is_portable, pack, unpack
from samuel.cps.stepwise import play_spread, play_stepwise
from samuel.plan import Plan
from samuel.workers import PATIENCE, Map, Workers, cores, processes, threads

_BATCH = 2000  # episodes played at a time, to bound memory


class Arena:
    """Plays rule sets that are written on the grid of `plan`. Threads may share one if it is `compiled`."""

    def __init__(self, domain: Domain, plan: Plan) -> None:
        plan.check_fits(domain)
        self.domain, self.plan, self.grid = domain, plan, grid_of(plan)
        self.compiled = World.is_compiled(domain)
        self._wiring = wire(domain, plan) if isinstance(domain, World) and self.compiled else None
        self._benches: dict[int, list[Bench]] = {}
        self.workers = Workers()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._pickled, self.plan)

    @cached_property
    def _pickled(self) -> bytes:
        return pack(self.domain)

    @contextmanager
    def staffed(self, count: int | None, map: Map | None = None) -> Iterator[None]:
        """Work with `map` if there is one, and otherwise with threads or, step by step, with processes.

        With no count there is one for each core, but none for a short job or a domain that cannot be sent.
        """
        size = count or (cores() if map or self.compiled or is_portable(self.domain) else 1)
        alone = size == 1 or map is not None
        local = threads(size) if self.compiled or alone else processes(size, 0 if count else PATIENCE)
        with local as local_map:
            self.workers = Workers(map or local_map, size)
            yield

    def playing_as(self, plan: Plan) -> "Arena":
        """An arena with the same workers that explores as `plan` does: this one, if it does."""
        if (plan.partial_matching, plan.random_rule) == (self.plan.partial_matching, self.plan.random_rule):
            return self
        arena = Arena(self.domain, plan)
        arena.workers = self.workers
        return arena

    def play(self, plans: Plans, first_seed: int, experience: Experience) -> None:
        """Fill in `experience`: every plan meets the same seeds, from `first_seed` on."""
        if self._wiring is None or not isinstance(self.domain, World):
            if self.workers == Workers():
                play_stepwise(self.domain, self.plan, plans, first_seed, experience)
            else:
                play_spread(self.workers, self._pickled, self.plan, plans, first_seed, experience)
            return
        room = plans.rules.shape[1]
        idle = self._benches.setdefault(room, [])
        try:
            bench = idle.pop()
        except IndexError:
            bench = new_bench(self.domain, self.grid, room)
        play_compiled(self.domain, self._wiring, bench, self.grid, plans, first_seed, experience)
        idle.append(bench)

    def outcomes(self, plans: Plans, first_seed: int, episodes: int) -> Records:
        """The payoff, success and steps of each plan in each episode."""
        return np.concatenate(list(self._batches(plans, first_seed, episodes)), axis=1)

    def _batches(self, plans: Plans, first_seed: int, episodes: int) -> Iterator[Records]:
        for done in range(0, episodes, _BATCH):
            experience = new_experience(self.grid, plans, min(_BATCH, episodes - done))
            self.play(plans, first_seed + done, experience)
            yield experience.episodes


def _reopen(pickled: bytes, plan: Plan) -> Arena:
    return Arena(unpack(pickled), plan)
