"""One run of the GA, under the protocol of the paper's section 4.2."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.streams import BREEDING, new_stream, seed_stream
from samuel.cps.arena import Arena
from samuel.cps.arrays import Plans, Records, RuleSet, decode, encode, new_experience, rank
from samuel.ga.breeding import Rates
from samuel.ga.mating import select
from samuel.ga.population import Generation, Map, Population
from samuel.plan import MOST_RULES, Plan

_TRAINING, _CHOOSING, _TESTING, _REPORTING = range(4)  # each draws on seeds of its own
_SEEDS = 2**28
_MOST_BYTES = 2**32


@dataclass(frozen=True)
class Settings:
    """Everything but the start that decides a run's result."""

    generations: int = 100
    population: int = 100
    episodes: int | None = None  # for each plan in each generation: 200 in a compiled world, and otherwise 20
    seed: int = 0
    max_rules: int = 40  # or as many as the start has
    test_every: int = 5  # generations
    choice_episodes: int = 100  # on which the best tenth compete to represent the population
    test_episodes: int = 1000
    parents: float = 0.3  # the share of the population that has children
    credit_rate: float = (
        0.004  # how far a generation moves the strength of a rule that fires in every episode
    )
    rule_cost: float = 0.0001  # taken from a plan's fitness for each rule, as a share of the range of payoffs
    rates: Rates = field(default_factory=Rates)

    def __post_init__(self) -> None:
        limits: dict[str, tuple[float, float]] = {"generations": (0, 10**6), "seed": (0, math.inf)}
        limits |= {
            "max_rules": (1, MOST_RULES),
            "parents": (1e-6, 1),
            "credit_rate": (0, 1),
            "rule_cost": (0, 1),
        }
        for name, value in vars(self).items():
            low, high = limits.get(name, (1, 10**7))
            if isinstance(value, int | float) and not low <= value <= high:
                raise KnomicError(f"{name} runs from {low:,} to {high:,}, and {value} is outside that.")


class Record(NamedTuple):
    """One generation. The last three describe its representative, and are NaN where none was tested."""

    generation: int
    episodes: int  # so far, for learning: the tests' episodes are left out
    steps: int  # so far, of every kind
    mean_payoff: float
    best_payoff: float
    mean_rules: float
    success_rate: float = math.nan
    mean_reward: float = math.nan
    rules: float = math.nan


class Evolution:
    """A run in progress. Generation 0 is copies of the start."""

    def __init__(self, domain: Domain, start: Plan, settings: Settings, workers: int = 1) -> None:
        self.arena, self.start, self.settings = Arena(domain, start), start, settings
        self._batch = settings.episodes or (200 if self.arena.compiled else 20)
        width = len(start.sensors) + 2 * len(start.actions) + 5
        rows = max(settings.max_rules, len(start.rules)) + 2 * self._batch
        if 16 * settings.population * rows * width > _MOST_BYTES:
            raise KnomicError("That population and number of episodes would take more than 4 GB of memory.")
        self.population, self._spare = self._copies(), self._copies()
        self._parts = self.population.parts(workers)
        self._spare_parts = self._spare.parts(workers)
        self._offset = int(np.random.SeedSequence(settings.seed).generate_state(1)[0])
        self._couples, self._stream = np.zeros((settings.population, 2), np.int64), new_stream()
        self.history: list[Record] = []
        self.champion = start  # the representative that has tested best
        self.payoff_range = (math.inf, -math.inf)
        self.steps = self.episodes = 0

    @property
    def finished(self) -> bool:
        return len(self.history) > self.settings.generations

    def advance(self, map: Map = map) -> Record:
        """Make and score the next generation."""
        generation, settings = len(self.history), self.settings
        episode_seed = self._seed(_TRAINING, generation * self._batch)
        if generation:
            self._breed(generation, episode_seed, map)
        else:  # the copies are all alike, so one plays for all
            first = self.population.part(slice(1))
            self.arena.play(first.plans, episode_seed, first.experience)
            for array in self.population.experience:
                array[1:] = array[0]
        played = self.population.experience.episodes[: settings.population if generation else 1]
        self._count(played)
        self._widen_range(played)
        payoffs = played["payoff"].sum(axis=1) / self._batch
        tested = (
            self._test(generation, payoffs) if generation % settings.test_every == 0 or self._last else ()
        )
        rules = int(self.population.plans.size.sum()) / settings.population
        summary = float(payoffs.sum()) / len(payoffs), float(payoffs.max()), rules
        self.history.append(Record(generation, self.episodes, self.steps, *summary, *tested))
        return self.history[-1]

    def report(self) -> Records:
        """The champion's outcomes on episodes that played no part in making or choosing it."""
        return self._outcomes(self.champion, self._seed(_REPORTING, 0))

    @property
    def _last(self) -> bool:
        return len(self.history) == self.settings.generations

    def _copies(self) -> Population:
        plans = encode(self.start, self.settings.population, self.settings.max_rules)
        return Population(plans, new_experience(self.arena.grid, plans, self._batch))

    def _seed(self, purpose: int, played: int) -> int:
        """Far above the seeds that people type, and below 2**31, which any simulator takes."""
        return (1 + purpose) * _SEEDS + (self._offset + played) % _SEEDS

    def _breed(self, generation: int, episode_seed: int, map: Map) -> None:
        settings = self.settings
        seed = (self._offset << 30) + generation * (settings.population + 1)
        seed_stream(self._stream, seed, BREEDING)
        payoffs = self.population.experience.episodes["payoff"].sum(axis=1) / self._batch
        worst, best = self.payoff_range
        payoffs -= settings.rule_cost * (best - worst) * self.population.plans.size[:, 0]
        parents = math.ceil(settings.parents * settings.population)
        select(np.argsort(-payoffs, kind="stable"), parents, self._stream, self._couples.reshape(-1))
        Generation(
            self.arena,
            self.population,
            self._couples,
            Rates._make(float(rate) for rate in settings.rates),
            seed + 1,
            episode_seed,
            settings.credit_rate / self._batch,
            self.payoff_range,
        ).fill(self._spare_parts, map)
        self.population, self._spare = self._spare, self.population
        self._parts, self._spare_parts = self._spare_parts, self._parts

    def _test(self, generation: int, payoffs: Records) -> tuple[float, float, float]:
        """The best tenth compete on more episodes, and the winner is tested on fresh ones."""
        settings, representative = self.settings, self.start
        if generation:
            best = np.argsort(-payoffs, kind="stable")[: math.ceil(settings.population / 10)]
            finalists = Plans(*(array[best] for array in self.population.plans))
            for finalist in zip(*finalists, strict=True):
                rank(RuleSet(*finalist))
            seed = self._seed(_CHOOSING, generation * settings.choice_episodes)
            contest = self.arena.outcomes(finalists, seed, settings.choice_episodes)
            self._count(contest)
            representative = decode(finalists, int(contest["payoff"].sum(axis=1).argmax()), self.start)
        outcomes = self._outcomes(representative, self._seed(_TESTING, generation * settings.test_episodes))
        self._widen_range(outcomes)
        reward = float(outcomes["payoff"].mean())
        if not any(record.mean_reward > reward for record in self.history):
            self.champion = representative
        return success_rate(outcomes), reward, len(representative.rules)

    def _outcomes(self, plan: Plan, seed: int) -> Records:
        outcomes = self.arena.outcomes(
            encode(plan, room=self.settings.max_rules), seed, self.settings.test_episodes
        )
        self.steps += int(outcomes["steps"].sum())
        return outcomes

    def _count(self, outcomes: Records) -> None:
        self.episodes += outcomes.size
        self.steps += int(outcomes["steps"].sum())

    def _widen_range(self, outcomes: Records) -> None:
        worst, best = self.payoff_range
        self.payoff_range = (
            min(worst, float(outcomes["payoff"].min())),
            max(best, float(outcomes["payoff"].max())),
        )


def success_rate(outcomes: Records) -> float:
    """NaN where the domain defines no success."""
    judged = outcomes["success"][~np.isnan(outcomes["success"])]
    return float(judged.mean()) if judged.size else math.nan
