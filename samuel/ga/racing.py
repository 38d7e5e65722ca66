"""The GA where episodes are dear: the same breeding, with plans scored in a race and the best kept."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.worlds.world import Ints
from samuel.cps.arrays import ANYWHERE, Plans, Records, RuleSet, decode, encode, new_experience, rank
from samuel.cps.credit import credit
from samuel.ga.breeding import breed
from samuel.ga.evolution import CHOOSING, TRAINING, Evolution
from samuel.ga.founders import drawn_rule, founder
from samuel.ga.mating import inherit
from samuel.ga.population import Population
from samuel.plan import Plan

HEATS = (
    (0.3, 3),
    (0.1, 20),
)  # the share of the plans that goes on, and the most batches that it plays
RAMP = 2  # generations for each further batch: at first, differences are large and easily seen
KEPT = 0.04  # the share that lives on unchanged, and runs in every heat
AGEING = 0.99  # of strengths, each generation: so a new rule outbids the one that it corrects
GRAFT = 0.3  # the chance that a child gains a rule drawn at random around one of its mother's moments
FOUNDING = 3  # generations in which plans are drawn at random, if the start has no rules
PLAY_OFF = 8  # each round of the play-off costs as much as this many tests


class Race(Evolution):
    """Between generations, the population is in order of merit."""

    def _next_generation(self, generation: int) -> Records:
        seed = self._seed(TRAINING, generation * self.batch * (1 + sum(batches for _, batches in HEATS)))
        if not generation:
            return self._first_generation(seed)
        kept = math.ceil(KEPT * (self.settings.size - 1))
        self._make_children(generation, kept)
        repeats = _repeats(map(_genes, zip(*self.population.plans, strict=True)))
        self._reorder(np.argsort(repeats, kind="stable"))
        payoffs, order = self._race(self.population.part(slice(int((~repeats).sum()))), seed, kept)
        self._reorder(np.resize(order, self.settings.size))
        return payoffs

    def _make_children(self, generation: int, kept: int) -> None:
        parents, children, size = self.population, self._spare.plans, self.settings.size
        parents.plans.rules["strength"] *= AGEING
        seed = self._choose_couples(generation, np.arange(size))
        breed(self.arena.grid, *parents, self._couples, self.rates, seed, self._stream, children)
        for array, old in zip(children, parents.plans, strict=True):
            array[:kept] = old[:kept]
        start, rng, room = self.start, np.random.default_rng(seed), children.rules.shape[1]
        clueless = generation == 1 or self.history[-1].best_payoff == self.payoff_range[0]
        bred = size if start.rules else kept if clueless else size // 2 if generation <= FOUNDING else size
        for row in range(size):
            child = _one(children, row)
            if row >= bred:
                for array, new in zip(child, _one(encode(founder(start, room, rng), 1, room)), strict=True):
                    array[...] = new
            elif row >= kept and start.actions and rng.random() < GRAFT:
                moments = parents.experience.moments[self._couples[row, 0], :, ANYWHERE]
                action = start.actions[rng.integers(len(start.actions))]
                rule = drawn_rule(start, action, rng, moment=rng.choice(moments))
                inherit(_one(encode(replace(start, rules=(rule,)))), 0, child)
            rank(child)
        self.population, self._spare = self._spare, parents

    def _race(self, entrants: Population, seed: int, kept: int) -> tuple[Records, Ints]:
        """All play one batch of seeds, and the better ones more. Returns mean payoffs, and the order.

        A plan that plays just as a kept or a smaller one did goes last, or copies would fill the heats.
        """
        plans, (episodes, _, moments) = entrants
        self.arena.play(plans, seed, entrants.experience)
        payoffs, played = self._mean_payoffs(episodes), self.batch
        new = np.arange(len(payoffs)) >= kept
        order, echoes = np.lexsort((plans.size[:, 0], new)), np.zeros_like(new)
        seen = moments[..., : len(self.start.sensors)]
        echoes[order] = _repeats((episodes[row].tobytes(), seen[row].tobytes()) for row in order)
        running = order
        for share, most in HEATS:
            batches = min(most, 1 + len(self.history) // RAMP)
            keys = np.stack([-self._fitness(payoffs, plans), echoes & new, new])  # the last counts most
            running[:] = running[np.lexsort(keys[:, running])]
            running = running[: math.ceil(share * self.settings.size)]
            total = self._heat(entrants, running, seed + played, batches * self.batch)
            payoffs[running] = (payoffs[running] * played + total) / (played + batches * self.batch)
            played += batches * self.batch
        running[:] = running[np.argsort(-self._fitness(payoffs, plans)[running], kind="stable")]
        credit(*entrants, self.settings.credit_rate / self.batch, *self.payoff_range)
        return payoffs, order

    def _heat(self, entrants: Population, running: Ints, seed: int, episodes: int) -> Records:
        """Returns total payoffs. Each plan remembers its worst episode, for `avoid` to learn from."""
        plans = _some(entrants.plans, running)
        heat = new_experience(self.arena.grid, plans, episodes)
        self.arena.play(plans, seed, heat)
        self._count(heat.episodes)
        worst = heat.episodes["payoff"].argmin(axis=1)
        for remembered, latest in zip(entrants.experience, heat, strict=True):
            remembered[running, -1] = latest[np.arange(len(running)), worst]
        return np.asarray(heat.episodes["payoff"].sum(axis=1))

    def _reorder(self, order: Ints) -> None:
        for array in self.population.arrays:
            array[...] = array[order]

    def _representative(self, generation: int, payoffs: Records) -> Plan:
        """The race's winner. At the end, the best tenth and the champion play off, half going out a round."""
        if not self._last:
            return decode(self.population.plans, 0, self.start)
        best, room = math.ceil(self.settings.size / 10), self.population.plans.rules.shape[1]
        finalists = [*(decode(self.population.plans, row, self.start) for row in range(best)), self.champion]
        plans = Plans(*map(np.concatenate, zip(*(encode(each, 1, room) for each in finalists), strict=True)))
        running, totals, played = np.arange(len(finalists)), np.zeros(len(finalists)), 0
        while len(running) > 1:
            episodes = math.ceil(PLAY_OFF * self.test_episodes / max(len(running), 4))
            contest = self.arena.outcomes(_some(plans, running), self._seed(CHOOSING, played), episodes)
            self._count(contest)
            totals[running] += contest["payoff"].sum(axis=1)
            played += episodes
            order = np.argsort(-self._fitness(totals / played, plans)[running], kind="stable")
            running = running[order[: len(running) // 2]]
        self.champion = finalists[int(running[0])]
        return self.champion


def _one(plans: Plans, row: int = 0) -> RuleSet:
    return RuleSet(*(array[row] for array in plans))


def _some(plans: Plans, rows: Ints) -> Plans:
    return Plans(*(array[rows] for array in plans))


def _genes(plan: tuple[Ints, Records, Ints]) -> Hashable:
    conditions, rules, (size,) = plan
    return conditions[:size].tobytes(), rules["action"][:size].tobytes(), rules["cells"][:size].tobytes()


def _repeats(keys: Iterable[Hashable]) -> NDArray[np.bool_]:
    """Which of the keys have come before."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, place) != place for place, key in enumerate(keys)])
