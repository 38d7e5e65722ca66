"""The GA on an agent's knobs. Versions race on shared seeds, so that luck falls on all alike."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from samuel.refining.subjects import Subject
from samuel.refining.trials import Payoffs, Trials

Genome: TypeAlias = tuple[float, ...]
_RESET_STEPS = 3  # what starting an episode costs, in time steps
_MOST_EPISODES = 1000  # for one version at a time
_HEATS = 3  # each is played by the better half of the one before, on twice the seeds


class Search:
    def __init__(self, subject: Subject, trials: Trials, rng: np.random.Generator) -> None:
        self._subject, self._knobs, self._trials, self._rng = subject, subject.knobs, trials, rng
        self.start: Genome = tuple(knob.value for knob in self._knobs)
        self.parents = [self.start]  # best first

    def episodes(self, steps: float, least: int = 1) -> int:
        """How many fit into that many time steps."""
        return max(least, min(_MOST_EPISODES, round(steps / (self._trials.length + _RESET_STEPS))))

    def generation(self, population: int, steps: float, boldness: float) -> None:
        """Breed from the parents, and race them against their children for the right to be the next."""
        field = dict.fromkeys(self.parents)
        for _ in range(20 * population):
            if len(field) < population:
                field[self._child(boldness)] = None
        racers = list(field)
        totals = np.zeros(len(racers))
        for heat in range(_HEATS):
            seeds = self._trials.fresh_seeds(self.episodes(steps / _HEATS / len(racers)))
            totals += len(seeds) * self._payoffs(racers, seeds)
            # Among equals a child goes first, so that the search can cross a plateau.
            order = sorted(range(len(racers)), key=lambda index: (-totals[index], -index))
            order = order[: max(2, math.ceil(len(racers) / 2))] if heat < _HEATS - 1 else order
            racers, totals = [racers[index] for index in order], totals[order]
        self.parents = [racer for racer, total in zip(racers, totals, strict=True) if total > -math.inf]
        self.parents = self.parents or [self.start]

    def champion(self, steps: float, on_trial: Callable[[float], object]) -> Genome:
        """The best parent, with every knob put back whose move earns nothing."""
        moves = len(self._moved(self.parents[0]))
        seeds = self._trials.fresh_seeds(self.episodes(steps / (moves + len(self.parents)), least=2))
        payoffs = self._payoffs(self.parents, seeds)
        best, earned = self.parents[int(payoffs.argmax())], payoffs.max()
        for done, index in enumerate(moved := self._moved(best)):
            on_trial(done / len(moved))
            undone = (*best[:index], self.start[index], *best[index + 1 :])
            if (paid := self._payoffs([undone], seeds)[0]) >= earned:
                best, earned = undone, paid
        return best

    def _payoffs(self, genomes: Sequence[Genome], seeds: range) -> Payoffs:
        return self._trials.payoffs(list(map(self._subject.version, genomes)), seeds)

    def _moved(self, genome: Genome) -> list[int]:
        return [index for index, value in enumerate(genome) if value != self.start[index]]

    def _child(self, boldness: float) -> Genome:
        """Uniform crossover of two parents, and then a few knobs creep or leap."""
        rng, count = self._rng, len(self._knobs)
        mother, father = (self.parents[min(rng.integers(len(self.parents), size=2))] for _ in range(2))
        child = np.where(rng.random(count) < 0.5, mother, father).tolist()
        for index in rng.permutation(count)[: 1 + rng.poisson(math.sqrt(count) / 2.5)]:
            knob, move = self._knobs[index], boldness * rng.normal() * rng.choice((0.3, 0.9))
            if knob.kind == "coefficient" and rng.random() < 0.8:  # a gain is as likely to halve as to double
                value = child[index] * math.exp(move)
            else:
                value = child[index] + math.copysign(max(abs(move) * knob.scale, knob.whole), move)
            child[index] = knob.nearest(value)
        return tuple(child)
