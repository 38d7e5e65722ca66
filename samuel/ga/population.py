"""A population, and the step from one generation to the next."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from knomic.interfaces.worlds.streams import new_stream
from knomic.interfaces.worlds.world import Ints
from samuel.cps.arena import Arena
from samuel.cps.arrays import Experience, Plans
from samuel.cps.credit import credit
from samuel.ga.breeding import Rates, breed
from samuel.workers import Map


class Population(NamedTuple):
    plans: Plans
    experience: Experience

    @property
    def arrays(self) -> list[np.ndarray[Any, Any]]:
        return [*self.plans, *self.experience]

    def part(self, rows: slice) -> "Population":
        """A view of some of the plans."""
        return Population(
            Plans(*(a[rows] for a in self.plans)), Experience(*(a[rows] for a in self.experience))
        )

    def parts(self, count: int) -> list[tuple[int, "Population"]]:
        """Views of nearly equal size, each with the number of its first plan."""
        size = len(self.plans.size)
        bounds = sorted({size * index // count for index in range(count + 1)})
        return [(first, self.part(slice(first, end))) for first, end in pairwise(bounds)]


class Generation(NamedTuple):
    """All that is needed to make and score any part of a generation."""

    arena: Arena
    parents: Population
    couples: Ints
    rates: Rates
    breeding_seed: int
    episode_seed: int
    credit_rate: float
    payoff_range: tuple[float, float]

    def make(self, task: tuple[int, Population]) -> Population:
        first, brood = task
        couples, seed = self.couples[first : first + len(brood.plans.size)], self.breeding_seed + first
        breed(self.arena.grid, *self.parents, couples, self.rates, seed, new_stream(), brood.plans)
        self.arena.play(brood.plans, self.episode_seed, brood.experience)
        credit(*brood, self.credit_rate, *self.payoff_range)
        return brood

    def fill(self, parts: Sequence[tuple[int, Population]], map: Map) -> None:
        for (_, part), done in zip(parts, map(self.make, parts), strict=True):
            if done is not part:  # it was made in another process
                for array, result in zip(part.arrays, done.arrays, strict=True):
                    array[...] = result
