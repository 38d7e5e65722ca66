"""The evolution strategy for an agent's numbers: CMA-ES, in units in which every knob has the same say."""

import math
from itertools import cycle

import numpy as np
from cmaes import CMA, SepCMA

from samuel.practice.drafts import Draft
from samuel.practice.survival import Survival
from samuel.practice.trials import Floats, Standing, Trials

_MOST_CORRELATED = 120  # knobs, beyond which the strategy learns only each one's own scale
_AMPLE, _MOST_VERSIONS = 30, 100  # in a generation. Beyond the first, more episodes mostly go to more seeds
_CONFIDENCE = 1.5  # standard errors
_WIDTHS = (1, 1, 2, 4, 8)  # of the first moves, tried in turn while all versions tie. One tie may be luck


def population_for(knobs: int, episodes: int) -> int:
    """Given many episodes, more versions average luck out as more seeds do, and search more widely."""
    wide = min(max(round(1.5 * math.sqrt(episodes)), min(episodes * 2 // 3, _AMPLE)), _MOST_VERSIONS)
    return max(6 + round(3 * math.log(max(knobs, 1))), wide)


class Tuning:
    """`boldness` is the size of the first moves. They widen if the start lies on a plateau."""

    def __init__(self, draft: Draft, boldness: float, population: int, seed: int) -> None:
        self.draft, self.population, count = draft, population, max(len(draft.knobs), 2)
        kind = CMA if count <= _MOST_CORRELATED else SepCMA
        self._strategies = (
            kind(
                np.zeros(count), boldness * width, seed=(seed + k) % 2**31, population_size=max(population, 4)
            )
            for k, width in enumerate(cycle(_WIDTHS))
        )
        self._strategy = next(self._strategies)
        self._start, self._means = np.array(draft.values, float), [np.zeros(count)]
        self._levels: list[float] = []  # the middle payoff of each generation
        self.episodes = 0  # those that taught it something

    def generation(self, trials: Trials, episodes: int, survival: Survival | None = None) -> list[Standing]:
        points = [self._strategy.ask() for _ in range(self._strategy.population_size)]
        players = [self.draft.player(self._values(each)) for each in points]
        centre = self.draft.player(self.values(1))
        standings = survival.play(centre, players, episodes) if survival else trials.play(players, episodes)
        self._levels.append(float(np.median([each.payoff for each in standings])))
        costs = [min(-each.payoff, 1e300) for each in standings]
        if len(set(costs)) > 1:  # a tie has nothing to teach
            self._strategy.tell(list(zip(points, costs, strict=True)))
            self._means.append(self._strategy.mean.copy())
            self.episodes += episodes * len(points)
        elif not self.episodes and not trials.worst < trials.best <= standings[0].payoff:  # nor is it the top
            self._strategy = next(self._strategies)
        return standings

    def is_rising(self, generations: int) -> bool:
        """Whether the last so many generations, with as many before them, gained more than luck explains."""
        levels = np.array(self._levels[-2 * generations :])
        if len(levels) < 4 or not np.isfinite(levels).all():
            return False
        gain = levels[len(levels) // 2 :].mean() - levels[: len(levels) // 2].mean()
        return bool(gain > _CONFIDENCE * np.diff(levels).std() * math.sqrt(2 / len(levels)))

    def values(self, generations: int) -> list[float]:
        """The centre of the search, averaged over its last generations."""
        return self._values(np.mean(self._means[-max(generations, 1) :], axis=0))

    def _values(self, point: Floats) -> list[float]:
        moved = (self._start + self.draft.moves @ point[: len(self._start)]).tolist()
        return [knob.nearest(value) for knob, value in zip(self.draft.knobs, moved, strict=True)]
