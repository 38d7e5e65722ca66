"""Rounds of practice that tune the numbers of any agent. What pays goes on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from samuel.practice.drafts import Draft
from samuel.practice.players import Player
from samuel.practice.survival import Survival
from samuel.practice.trials import PLAIN, Episode, Lead, Standing, Trials, joined
from samuel.practice.tuning import Tuning, population_for

Agent = TypeVar("Agent")
GENERATIONS = 120  # about as many as a budget is spread over
_FIRST_EFFORT, _LAST_EFFORT = 0.002, 0.022  # a generation's share of the steps: early gains are easy to see
_LAST_EPISODES = 8  # the fewest for each version, by the end of a run from random numbers
_SENSIBLE = 0.5  # how far from the first effort to the last a start with sensible numbers begins
TUNING, CHECKING = 0.1, 0.012  # shares of the steps: for a round of tuning, and for the check of any round
_WATCHED, _MOST_WATCHED = 0.004, 2000  # the share of the steps, and the most, that give a sample
_CONTRASTED = 6  # episodes, of which some may be good and some poor
HARMLESS = 0.02  # a loss, as a share of the range of payoffs
_BOLDNESS = 0.5
CONFIDENCE = 1.0  # standard errors by which a round must gain to count as paying
_FIRST_CHECKS = 3  # episodes
_WITNESSES = 3  # episodes in which changes paid
_ROUND_EPISODES = 64  # the fewest on which rounds do better than single changes
_CLIMBS = 5  # single changes that meet one seed
_REPLAYS = 2  # of a check that leaves doubt


@dataclass(frozen=True)
class Pace:
    """Practice ends after about `steps`, or after `generations`. None leaves a choice to the steps."""

    steps: float
    generations: int | None = None
    population: int | None = None
    episodes: int | None = None
    by_generations: bool = False  # the steps only size each generation, and end nothing


class Generation(NamedTuple):
    standings: Sequence[Standing]
    checked: Standing | None  # the best agent so far, if it was measured after this generation


class Practice(Generic[Agent]):
    """This much serves any agent: it tunes the numbers. `best` is always whole, even if the steps run out."""

    def __init__(self, start: Agent, trials: Trials, pace: Pace, seed: int) -> None:
        self.best, self.trials, self.pace, self.generations = start, trials, pace, 0
        self.on_generation: Callable[[Generation], object] = lambda generation: None
        self.boldness, self._rng = _BOLDNESS, np.random.default_rng(seed)
        self._tuning: Tuning | None = None
        self._founded = False  # whether the numbers began at random
        self.tuned = False  # whether the best agent is just an earlier stage of the present tuning
        self.survival = Survival(trials)
        self._gains: list[Lead] = []  # for each change that was taken, where it paid most

    def player(self, agent: Agent) -> Player:
        raise NotImplementedError

    def draft(self) -> Draft:
        """Of the best agent."""
        raise NotImplementedError

    def agent(self, draft: Draft, values: Sequence[float]) -> Agent:
        raise NotImplementedError

    def price(self, agent: Agent) -> float:
        return 0.0

    @property
    def progress(self) -> float:
        pace = self.pace
        bred = (
            0.0
            if pace.generations is None
            else self.generations / pace.generations
            if pace.generations
            else 1.0
        )
        return bred if pace.by_generations else max(bred, self.trials.steps / pace.steps)

    def holds_its_gains(self, agent: Agent) -> bool:
        """Whether it does as well as the best where changes paid most, which may be in rare episodes."""
        harmless = HARMLESS * (self.trials.best - self.trials.worst)
        players = [self.player(self.best), self.player(agent)]
        for gain, seed in sorted(self._gains)[-_WITNESSES:]:
            if gain > harmless:
                old, new = self.trials.play(players, range(seed, seed + 1))
                if new.payoff < old.payoff - gain / 2:
                    return False
        return True

    def run(self) -> None:
        self._climb_if_short()
        while self.progress < 1:
            self.tune()

    def _climb_if_short(self) -> None:
        """Steps too few for rounds go to single changes. One stays if it gains, and holds on a new seed."""
        trials = self.trials
        if trials.limit - trials.steps >= _ROUND_EPISODES * trials.length:
            return
        self.survival.stop()
        while self.progress < 1:
            self.generations += 1
            [old], seed = trials.play([self.player(self.best)], 1), trials.last_seeds
            for rival in self._single_changes(_CLIMBS):
                [new] = trials.play([self.player(rival)], seed)
                self.on_generation(Generation([new], None))
                if new.payoff > old.payoff:
                    old, new = trials.play([self.player(self.best), self.player(rival)], 1)
                    self.best = rival if new.payoff >= old.payoff else self.best
                    break

    def _single_changes(self, count: int) -> list[Agent]:
        """Of the best agent: one number is moved up, then down, and then another."""
        draft, changed = self.draft(), []
        for place in self._rng.permutation(len(draft.knobs))[: count // 2]:
            knob, values = draft.knobs[place], draft.values
            move = max(_BOLDNESS * knob.scale * self._rng.lognormal(0, _BOLDNESS), knob.whole)
            for value in dict.fromkeys(knob.nearest(knob.value + each) for each in (move, -move)):
                if value != knob.value:
                    changed.append(self.agent(draft, [*values[:place], value, *values[place + 1 :]]))
        return changed

    def watch(self) -> list[Episode]:
        steps = min(_WATCHED * self.pace.steps, _MOST_WATCHED)
        contrast = min(_CONTRASTED * self.trials.length, CHECKING * self.pace.steps)
        return self.survival.watch(self.player(self.best), max(steps, contrast))

    def tune(self) -> bool:
        """One round of the evolution strategy. Returns whether it paid."""
        tuning = self._tuning = self._tuning or self._new_tuning(self.draft())
        self.survival.begin_tuning()
        goal, bred = min(self.progress + TUNING, 1.0), 0
        while True:
            standings = tuning.generation(self.trials, self._episodes(tuning.population), self.survival)
            self.generations, bred = self.generations + 1, bred + 1
            if self.progress >= goal:
                rival = self.agent(tuning.draft, tuning.values(bred // 3))
                rising = tuning.is_rising(bred)
                doubt = CONFIDENCE if not self.tuned else -CONFIDENCE if rising or self._founded else 0.0
                paid = self._check(rival, standings, doubt)
                self.tuned |= self.best is rival
                return paid or rising
            self.on_generation(Generation(standings, None))

    def _episodes(self, population: int) -> int:
        """For each version. Ranks on one seed favour what often wins, however badly it sometimes fails."""
        rising = self._founded and not self.pace.generations and not self.survival.applies
        least = 1 + int(_LAST_EPISODES * self.progress**2) if rising else 1
        return self.pace.episodes or self.trials.affordable(self._effort() / population, least)

    def _effort(self) -> float:
        """The steps for the next generation."""
        if self.pace.generations:
            return self.pace.steps / self.pace.generations
        age = min(self.progress + (0.0 if self._founded else _SENSIBLE), 1.0)
        return self.pace.steps * (_FIRST_EFFORT + (_LAST_EFFORT - _FIRST_EFFORT) * age)

    def _new_tuning(self, draft: Draft) -> Tuning:
        episodes = self.trials.affordable(self.pace.steps / (self.pace.generations or GENERATIONS))
        population = self.pace.population or population_for(len(draft.knobs), episodes)
        boldness, self.boldness = self.boldness, _BOLDNESS
        return Tuning(draft, boldness, population, int(self._rng.integers(2**31)))

    def _check_episodes(self) -> int:
        return self.trials.affordable(CHECKING * self.pace.steps / 2, _FIRST_CHECKS)

    def _check(self, rival: Agent, standings: Sequence[Standing], confidence: float) -> bool:
        """On fresh seeds, a rival that leads by `confidence` standard errors and its price takes over.

        One that leads by less, or that luck may have helped, plays on.
        """
        players = [self.player(self.best), self.player(rival)]
        extra = max(self.price(rival) - self.price(self.best), 0.0)
        episodes = self._check_episodes()
        old, new = self.trials.play(players, _FIRST_CHECKS if self.survival.applies else episodes)
        widest = self.trials.widest_lead
        if self.survival.applies:  # these two may last far longer than the versions did
            episodes = self._check_episodes()
        if episodes > old.episodes:
            old, new = joined([old, new], self.trials.play(players, episodes - old.episodes))
            widest = max(widest, self.trials.widest_lead)
        for _ in range(_REPLAYS * (confidence > 0)):
            if new.lead(old, 0) > extra >= new.lead(old, PLAIN):
                old, new = joined([old, new], self.trials.play(players, episodes))
                widest = max(widest, self.trials.widest_lead)
        leads = new.lead(old, confidence) > extra
        if won := leads and self.survival.lasts(players[1], _WATCHED * self.pace.steps):
            self.best = rival
            self._gains.append(widest)
        self.on_generation(Generation(standings, new if won else old))
        return won and new.lead(old, CONFIDENCE) > extra
