"""One run of the GA, under the protocol of the paper's section 4.2."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.streams import BREEDING, new_stream, seed_stream
from knomic.interfaces.worlds.world import Ints
from samuel.cps.arena import Arena
from samuel.cps.arrays import Plans, Records, RuleSet, decode, encode, new_experience, rank
from samuel.ga.breeding import Rates
from samuel.ga.mating import select
from samuel.ga.population import Generation, Population
from samuel.plan import MOST_RULES, Plan

TRAINING, CHOOSING, TESTING, REPORTING = range(4)  # each draws on seeds of its own
_SEEDS = 2**28
_MOST_BYTES = 2**32
BOLD = Rates(avoid=0.3, mutate=0.5, creep=0.6, generalize=0.2, delete=0.25)  # where the best plans are kept
TEST_EPISODES = 1000
STEPS = 4_500_000  # where a world is not compiled, breeding stops by default after so many


@dataclass(frozen=True)
class Settings:
    """Everything but the start that decides a run's result.

    None is a default that depends on the domain. The figures are those of the paper's GA: the first is for
    a compiled world. To change a setting that only that GA has is to ask for it.
    """

    generations: int | None = None  # 100; or as many, up to that, as `STEPS` allows
    population: int | None = None  # 100
    episodes: int | None = None  # for each plan in each generation: 200; or 2, and more for the better plans
    seed: int = 0
    max_rules: int | None = None  # 40; or 12 for each action, beside the start's. Never below the start's
    test_every: int = 5  # generations
    choice_episodes: int = 100  # on which the best tenth compete to represent the population
    test_episodes: int | None = None  # 1,000; or 100
    parents: float = 0.3  # the share of the population that has children
    credit_rate: float = (
        0.004  # how far a generation moves the strength of a rule that fires in every episode
    )
    rule_cost: float = 0.0001  # taken from a plan's fitness for each rule, as a share of the range of payoffs
    rates: Rates | None = None  # `Rates()`; or `BOLD`
    steps: int | None = None  # the most time steps of every kind. The paper's GA does not take this
    classic: bool = False  # use the paper's GA

    def __post_init__(self) -> None:
        limits: dict[str, tuple[float, float]] = {
            "generations": (0, 10**6),
            "seed": (0, math.inf),
            "steps": (1, 10**15),
        }
        limits |= {
            "max_rules": (1, MOST_RULES),
            "parents": (1e-6, 1),
            "credit_rate": (0, 1),
            "rule_cost": (0, 1),
        }
        for name, value in vars(self).items():
            low, high = limits.get(name, (1, 10**7))
            if name != "classic" and isinstance(value, int | float) and not low <= value <= high:
                raise KnomicError(f"{name} runs from {low:,} to {high:,}, and {value} is outside that.")

    @property
    def is_classic(self) -> bool:
        own = ("classic", "test_every", "choice_episodes", "parents", "credit_rate", "rule_cost", "rates")
        return any(getattr(self, name) != getattr(Settings, name) for name in own)

    @property
    def size(self) -> int:
        """Of the population of the paper's GA."""
        return self.population or 100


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

    def __init__(self, arena: Arena, settings: Settings) -> None:
        start, cheap = arena.plan, arena.compiled
        self.arena, self.start, self.settings = arena, start, settings
        self.batch = settings.episodes or (200 if cheap else 2)
        self.test_episodes = settings.test_episodes or (TEST_EPISODES if cheap else 100)
        self._room = settings.max_rules or (
            40 if cheap else min(len(start.rules) + 12 * len(start.actions), MOST_RULES)
        )
        self._generations = 100 if settings.generations is None else settings.generations
        self._steps = STEPS if settings.generations is None and not cheap else math.inf
        self.rates = Rates._make(map(float, settings.rates or (Rates() if cheap else BOLD)))
        width = len(start.sensors) + 2 * len(start.actions) + 5
        rows = max(self._room, len(start.rules)) + 2 * self.batch
        if 16 * settings.size * rows * width > _MOST_BYTES:
            raise KnomicError("That population and number of episodes would take more than 4 GB of memory.")
        self.population, self._spare = self._copies(), self._copies()
        self._parts = self.population.parts(arena.workers.size)
        self._spare_parts = self._spare.parts(arena.workers.size)
        self._offset = int(np.random.SeedSequence(settings.seed).generate_state(1)[0])
        self._couples, self._stream = np.zeros((settings.size, 2), np.int64), new_stream()
        self.history: list[Record] = []
        self.champion = start  # the representative that has tested best
        self.payoff_range = (math.inf, -math.inf)
        self.steps = self.episodes = 0

    @property
    def finished(self) -> bool:
        return len(self.history) > self._generations or self._spent(self.history[:-1])

    def advance(self) -> Record:
        """Make and score the next generation."""
        generation, settings = len(self.history), self.settings
        payoffs = self._next_generation(generation)
        tested = (
            self._test(generation, payoffs) if generation % settings.test_every == 0 or self._last else ()
        )
        rules = int(self.population.plans.size.sum()) / settings.size
        summary = float(payoffs.sum()) / len(payoffs), float(payoffs.max()), rules
        self.history.append(Record(generation, self.episodes, self.steps, *summary, *tested))
        return self.history[-1]

    def challenge(self, rival: Plan) -> None:
        """After the run: `rival` takes the start's test, and is the champion unless another tested better."""
        reward = float(self._outcomes(rival, self._seed(TESTING, 0))["payoff"].mean())
        if not any(record.mean_reward > reward for record in self.history):
            self.champion = rival

    def report(self) -> Records:
        """The champion's outcomes on episodes that played no part in making or choosing it."""
        return self._outcomes(self.champion, self._seed(REPORTING, 0))

    @property
    def _last(self) -> bool:
        return len(self.history) == self._generations or self._spent(self.history)

    def _spent(self, history: list[Record]) -> bool:
        return bool(history) and history[-1].steps >= self._steps

    def _copies(self) -> Population:
        plans = encode(self.start, self.settings.size, self._room)
        return Population(plans, new_experience(self.arena.grid, plans, self.batch))

    def _seed(self, purpose: int, played: int) -> int:
        """Far above the seeds that people type, and below 2**31, which any simulator takes."""
        return (1 + purpose) * _SEEDS + (self._offset + played) % _SEEDS

    def _first_generation(self, seed: int) -> Records:
        """The copies are all alike, so one plays for all."""
        first = self.population.part(slice(1))
        self.arena.play(first.plans, seed, first.experience)
        for array in self.population.experience:
            array[1:] = array[0]
        return self._mean_payoffs(first.experience.episodes)

    def _next_generation(self, generation: int) -> Records:
        """Returns the plans' mean payoffs."""
        seed = self._seed(TRAINING, generation * self.batch)
        if not generation:
            return self._first_generation(seed)
        payoffs = self.population.experience.episodes["payoff"].sum(axis=1) / self.batch
        ranking = np.argsort(-self._fitness(payoffs, self.population.plans), kind="stable")
        Generation(
            self.arena,
            self.population,
            self._couples,
            self.rates,
            self._choose_couples(generation, ranking),
            seed,
            self.settings.credit_rate / self.batch,
            self.payoff_range,
        ).fill(self._spare_parts, self.arena.workers.map)
        self.population, self._spare = self._spare, self.population
        self._parts, self._spare_parts = self._spare_parts, self._parts
        return self._mean_payoffs(self.population.experience.episodes)

    def _mean_payoffs(self, played: Records) -> Records:
        self._count(played)
        self._widen_range(played)
        return np.asarray(played["payoff"].sum(axis=1) / played.shape[1])

    def _fitness(self, payoffs: Records, plans: Plans) -> Records:
        worst, best = self.payoff_range
        return np.asarray(payoffs - self.settings.rule_cost * (best - worst) * plans.size[:, 0])

    def _choose_couples(self, generation: int, ranking: Ints) -> int:
        """Returns the seed of the first child."""
        settings = self.settings
        seed = (self._offset << 30) + generation * (settings.size + 1)
        seed_stream(self._stream, seed, BREEDING)
        parents = math.ceil(settings.parents * settings.size)
        select(ranking, parents, self._stream, self._couples.reshape(-1))
        return seed + 1

    def _representative(self, generation: int, payoffs: Records) -> Plan:
        """The best tenth compete on more episodes."""
        settings = self.settings
        best = np.argsort(-payoffs, kind="stable")[: math.ceil(settings.size / 10)]
        finalists = Plans(*(array[best] for array in self.population.plans))
        for finalist in zip(*finalists, strict=True):
            rank(RuleSet(*finalist))
        seed = self._seed(CHOOSING, generation * settings.choice_episodes)
        contest = self.arena.outcomes(finalists, seed, settings.choice_episodes)
        self._count(contest)
        return decode(finalists, int(contest["payoff"].sum(axis=1).argmax()), self.start)

    def _test(self, generation: int, payoffs: Records) -> tuple[float, float, float]:
        """The population's representative is tested on fresh episodes."""
        representative = self._representative(generation, payoffs) if generation else self.start
        outcomes = self._outcomes(representative, self._seed(TESTING, generation * self.test_episodes))
        self._widen_range(outcomes)
        reward = float(outcomes["payoff"].mean())
        if not any(record.mean_reward > reward for record in self.history):
            self.champion = representative
        return success_rate(outcomes), reward, len(representative.rules)

    def _outcomes(self, plan: Plan, seed: int) -> Records:
        arena = self.arena.playing_as(plan)
        outcomes = arena.outcomes(encode(plan, room=self._room), seed, self.test_episodes)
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
