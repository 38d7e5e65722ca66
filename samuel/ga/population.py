"""A population, and the step from one generation to the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from knomic.interfaces.worlds.streams import new_stream
from knomic.interfaces.worlds.world import Ints
from samuel.cps.arena import Arena
from samuel.cps.arrays import Experience, Plans
from samuel.cps.credit import credit
from samuel.ga.breeding import Rates, breed

Map: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like the built-in `map`. Its function and items can be pickled, so it may use other processes."""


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


@contextmanager
def threads(count: int) -> Iterator[Map]:
    """A map on `count` threads, of which the caller is one. Compiled code holds no interpreter lock."""
    with ThreadPoolExecutor(max(count - 1, 1)) as pool:

        def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            others = [pool.submit(function, item) for item in items[1:]]
            return [function(items[0]), *(other.result() for other in others)]

        yield spread if count > 1 else map
