"""Playing versions of an agent on shared seeds, within a budget that is never passed."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import Moment
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.world import World
from samuel.cluster import cluster
from samuel.cps.pickling import is_portable, pack
from samuel.practice.lanes import CUT, ENDED, play_lanes
from samuel.practice.players import Job, Limited, Player, Template, Version, policy_of, portable
from samuel.workers import PATIENCE, Map, Workers, cores, processes

Floats: TypeAlias = NDArray[np.float64]
_FIRST_SEED, _SEEDS = 2**30, 2**29  # far above the seeds that people type, and below 2**31
_RESET_STEPS = 3  # what starting an episode costs, in time steps
_BATCH = 500  # episodes of a plain run at a time, so that workers can join in
_MOST_EPISODES = 20_000  # for one version at a time
_MOST_WATCHED = 200  # episodes at a time
_SURE = 0.975  # one-sided
_FIRST_LOOK = 8  # episodes
PLAIN = 4.0  # standard errors, at which a test ends early


class OutOfSteps(Exception):
    """The budget cannot pay for these episodes."""


class Standing(NamedTuple):
    """One player's means over some seeds. One that breaks, or is paid no number, has a payoff of -inf."""

    payoff: float  # the reward, or 1 for a success that the domain pays nothing for
    reward: float
    success: float  # NaN where the domain defines none
    scatter: float  # the mean square of its payoff less that of the first player, seed for seed
    episodes: int

    def joined(self, other: "Standing") -> "Standing":
        total = self.episodes + other.episodes
        means = (
            (a * self.episodes + b * other.episodes) / total
            for a, b in zip(self[:-1], other[:-1], strict=True)
        )
        return Standing._make([*means, total])

    def lead(self, first: "Standing", confidence: float) -> float:
        """Its gain on the first player, less so many standard errors."""
        gain = self.payoff - first.payoff
        if not math.isfinite(gain):
            return gain if gain > 0 else -math.inf
        variance = max(self.scatter - gain**2, 0.0) if self.episodes > 1 else gain**2
        return gain - confidence * math.sqrt(variance / max(self.episodes - 1, 1))

    def beats(self, first: "Standing") -> bool:
        """It earns more than luck explains, by the paired t-test, and succeeds no less often."""
        from scipy.special import stdtrit

        errors = float(stdtrit(max(self.episodes - 1, 1), _SURE))
        return self.lead(first, errors) > 0 and not self.success < first.success


def joined(total: Sequence[Standing], more: list[Standing]) -> list[Standing]:
    """Each player's standing with `more` episodes. `total` is empty at first."""
    return [a.joined(b) for a, b in zip(total, more, strict=True)] if total else more


class Lead(NamedTuple):
    gain: float
    seed: int


class Episode(NamedTuple):
    moments: list[Moment]
    payoff: float
    seed: int = 0
    success: bool | None = None  # by the domain's own word


class Trials:
    """Hands out seeds that have not been used, and counts the steps.

    `log` has the outcome of every call to `play`. Given that of an earlier run, it answers from there for
    as long as the same trials are asked for, which they may not be if another release wrote it.
    """

    def __init__(self, domain: Domain, seed: int, limit: float, workers: Workers | None = None) -> None:
        self.domain, self.limit, self._workers = domain, limit, workers or Workers()
        self._next_seed = _FIRST_SEED + int(np.random.default_rng(seed).integers(_SEEDS))
        self.steps = self.episodes = self._calls = 0
        self.length = 1.0  # the mean number of steps in the latest episodes
        self.worst, self.best = math.inf, -math.inf  # payoffs of single episodes
        self.horizon = math.inf  # the steps after which an episode is taken to have ended
        self.last_seeds = range(0)
        self.widest_lead = Lead(0.0, 0)  # of the last player on the first, in the latest episodes played
        self.log: list[Any] = []
        self.alone_until = 0.0  # by the clock
        self._pickled = pack(domain) if workers else b""

    def affordable(self, steps: float, least: int = 1) -> int:
        """How many episodes fit into that many time steps."""
        return max(least, int(min(_MOST_EPISODES, steps / (self.length + _RESET_STEPS))))

    def reserve(self, share: float, steps: float, episodes: int) -> float:
        """That share of the steps or, within reason, enough for so many episodes."""
        return max(share * steps, min(episodes * self.length, 0.3 * steps))

    def is_quick(self, template: Template) -> bool:
        return World.is_compiled(self.domain) and template.laws is not None

    @contextmanager
    def sparing(self, steps: float) -> Iterator[None]:
        """Leave so many steps for later. Running out of the others just ends the block."""
        self.limit -= steps
        try:
            yield
        except OutOfSteps:
            pass
        finally:
            self.limit += steps

    @contextmanager
    def cut_at(self, horizon: float) -> Iterator[None]:
        """With another horizon, within the block."""
        before, self.horizon = self.horizon, horizon
        try:
            yield
        finally:
            self.horizon = before

    def watch(self, player: Player, steps: float) -> list[Episode]:
        """Episodes, until they have that many steps or no more are left. What goes wrong is an error."""
        watched, goal = list[Episode](), self.steps + steps
        with policy_of(portable(player)) as policy, suppress(OutOfSteps):
            while not watched or (self.steps < goal and len(watched) < _MOST_WATCHED):
                most = min(self.limit - self.steps, self.horizon)
                watched.append(self._episode(Limited(policy, most), self._fresh_seeds(1)[0]))
        if not watched:
            raise OutOfSteps
        self.length = sum(len(each.moments) for each in watched) / len(watched)
        return watched

    def play(self, players: Sequence[Player], episodes: int | range) -> list[Standing]:
        """All meet the same seeds: so many fresh ones, or these, which have been played before."""
        seeds = episodes if isinstance(episodes, range) else self._fresh_seeds(episodes)
        self.last_seeds, asked = seeds, _checksum(players, seeds)
        if self._calls < len(self.log) and self.log[self._calls][-1] != asked:
            del self.log[self._calls :]
        if self._calls == len(self.log):
            try:
                rows = _standings(self._results(players, seeds, seeds is not episodes))
            except OutOfSteps:
                rows = []
            self.log.append([rows, self.steps, self.episodes, self.length, self.worst, self.best, asked])
        rows, self.steps, self.episodes, self.length, self.worst, self.best, _ = self.log[self._calls]
        self._calls += 1
        if not rows:
            raise OutOfSteps
        return [Standing(*row) for row in rows]

    def test(self, players: Sequence[Player], most: int) -> list[Standing]:
        """On as many fresh seeds, up to `most`, as the steps that are left allow."""
        total: list[Standing] = []
        with self.sparing(0):
            while (played := total[0].episodes if total else 0) < most:
                share = (self.limit - self.steps) / len(players) / 3
                wanted = min(most - played, _FIRST_LOOK * max(played, 1))  # their length is not known yet
                more = self.play(players, min(wanted, self.affordable(share)))
                total = joined(total, more)
        return total

    def against(self, watched: Sequence[Episode], rival: Player) -> list[Standing]:
        """The standings of whoever played in one `watch`, and of a rival that now meets the same seeds.

        If the steps run out, they are those of the seeds so far.
        """
        total: list[Standing] = []
        with self.sparing(0):
            while batch := watched[: self.affordable((self.limit - self.steps) / 4)]:
                played = self._results([rival], range(batch[0].seed, batch[-1].seed + 1), False)
                seen = np.array([[(e.payoff, e.success, len(e.moments), ENDED) for e in batch]], float)
                total = joined(total, [*map(Standing._make, _standings(np.vstack([seen, played])))])
                watched = watched[len(batch) :]
        return total

    def is_better(self, new: Player, old: Player, watched: Sequence[Episode], steps: float) -> bool:
        """By a paired test on fresh seeds, which ends early if the gain is plain.

        It begins with the seeds on which the old one has just been `watched`.
        """
        goal = self.steps + steps
        total = self.against(watched, new)
        with self.sparing(0):
            while total and self.steps + 2 * self.length <= goal and not _is_plain(*total):
                left = min(goal, self.limit) - self.steps
                wanted = min(2 * total[0].episodes, self.affordable(left / 2, 2))
                total = joined(total, self.play([old, new], wanted))
        return bool(total) and total[1].beats(total[0])

    def outcomes(self, player: Player, seeds: range) -> list[tuple[float, float, int]]:
        """The reward, success and steps on each of these seeds. An episode that breaks is an error."""
        rows = []
        for first in range(0, len(seeds), _BATCH):
            rows += self._results([player], seeds[first : first + _BATCH], True)[0].tolist()
        return [(reward, success, int(steps)) for reward, success, steps, _ in rows]

    def _episode(self, limited: Limited, seed: int) -> Episode:
        moments: list[Moment] = []
        outcome = limited.play(self.domain, seed, [moments.append])
        self.steps += outcome.steps
        if limited.cut and outcome.steps < self.horizon:
            raise OutOfSteps
        if not math.isfinite(outcome.reward):
            raise KnomicError(f"{self.domain.name} paid {outcome.reward} on seed {outcome.seed}.")
        return Episode(moments, outcome.reward or float(bool(outcome.success)), seed, outcome.success)

    def _fresh_seeds(self, count: int) -> range:
        self._next_seed += count
        return range(self._next_seed - count, self._next_seed)

    def _results(self, players: Sequence[Player], seeds: range, fresh: bool) -> Floats:
        """Each episode may take an equal share of what is left. Those that need more are played again.

        A `fresh` seed on which every player fails is played once more, for its error.
        """
        results, most = np.zeros((len(players), len(seeds), 4)), 0.0
        results[..., 3] = CUT
        while len((waiting := np.nonzero(results[..., 3] == CUT))[0]):
            share = (self.limit - self.steps) / len(waiting[0])
            if share < max(1.2 * most, 0.5 * self.length, 1):
                raise OutOfSteps
            most = math.floor(share) if share < math.inf else share
            results[waiting] = self._played(
                players, waiting[0], seeds.start + waiting[1], min(most, self.horizon)
            )
            results[(results[..., 3] == CUT) & (results[..., 2] >= self.horizon), 3] = ENDED
            self.steps += int(results[waiting][:, 2].sum())
        failed = ~np.isfinite(results[..., 0]).any(axis=0)
        if fresh and failed.any() and not (len(players) > 2 and isinstance(players[0], str)):
            with policy_of(portable(players[0])) as policy:
                self._episode(Limited(policy, math.inf), seeds[int(failed.argmax())])
        self.episodes += results[..., 2].size
        if fresh:  # a seed that is played again was picked for being unusual
            self.length = float(results[..., 2].mean())
        leads = np.subtract(*np.nan_to_num(_payoffs(results[[-1, 0]]), posinf=0, neginf=0))
        self.widest_lead = Lead(float(leads.max()), seeds[int(leads.argmax())])
        if (payoffs := _payoffs(results)[np.isfinite(results[..., 0])]).size:
            self.worst, self.best = (
                min(self.worst, float(payoffs.min())),
                max(self.best, float(payoffs.max())),
            )
        return results

    def _played(
        self, players: Sequence[Player], who: NDArray[Any], seeds: NDArray[Any], most: float
    ) -> Floats:
        results, slow = np.zeros((len(who), 4)), np.ones(len(who), bool)
        versions = [(k, each) for k, each in enumerate(players) if isinstance(each, Version)]
        for _, group in groupby(versions, lambda pair: id(pair[1].template)):
            places, alike = zip(*group, strict=True)
            if (
                isinstance(self.domain, World)
                and self.is_quick(template := alike[0].template)
                and template.laws
            ):
                rows, values = np.isin(who, places), np.array([each.values for each in alike], float)
                values = values[np.searchsorted(places, who[rows])]
                results[rows], slow[rows] = (
                    play_lanes(self.domain, template.laws, template.knobs, values, seeds[rows], most),
                    False,
                )
        if slow.any():
            results[slow] = self._stepwise(
                players, list(zip(who[slow].tolist(), seeds[slow].tolist(), strict=True)), most
            )
        return results

    def _stepwise(self, players: Sequence[Player], episodes: list[tuple[int, int]], most: float) -> list[Any]:
        alone = self._workers == Workers() or time.monotonic() < self.alone_until
        size, jobs = math.ceil(len(episodes) / (1 if alone else self._workers.size)), []
        for first in range(0, len(episodes), size):
            groups = groupby(episodes[first : first + size], lambda pair: pair[0])
            entries = [(portable(players[who]), [seed for _, seed in own]) for who, own in groups]
            jobs.append(Job(self.domain if alone else self._pickled, entries, most))
        return [each for part in (map if alone else self._workers.map)(Job.play, jobs) for each in part]


@contextmanager
def staffed_trials(
    domain: Domain, seed: int, limit: float, workers: int | None, map: Map | None, scheduler: str | None
) -> Iterator[Trials]:
    """With no count of `workers` there is one for each core, once the job has lasted a while."""
    with cluster(scheduler) if scheduler else nullcontext((map, None)) as (map, size):
        count = workers or size or (cores() if map or is_portable(domain) else 1)
        with nullcontext(map) if map or count == 1 else processes(count) as spread:
            trials = Trials(domain, seed, limit, Workers(spread, count) if spread else None)
            trials.alone_until = 0.0 if map or workers else time.monotonic() + PATIENCE
            yield trials


def _is_plain(old: Standing, new: Standing) -> bool:
    return old.episodes >= _FIRST_LOOK and new.beats(old) and new.lead(old, PLAIN) > 0


def _checksum(players: Sequence[Player], seeds: range) -> str:
    versions = [(each.template.checksum, each.values) for each in players if isinstance(each, Version)]
    return f"{crc32(repr((len(players), seeds, versions)).encode()):08x}"


def _payoffs(results: Floats) -> Floats:
    return np.where(results[..., 0] == 0, results[..., 1] == 1, results[..., 0])


def _standings(results: Floats) -> list[list[float]]:
    payoffs, judged = _payoffs(results), ~np.isnan(results[..., 1])
    with np.errstate(all="ignore"):
        means, scatter = payoffs.mean(axis=1), ((payoffs - payoffs[0]) ** 2).mean(axis=1)
        success = np.nansum(results[..., 1], axis=1) / judged.sum(axis=1)
        columns = (
            np.where(np.isfinite(means), means, -math.inf),
            results[..., 0].mean(axis=1),
            success,
            scatter,
        )
    return [[*row, results.shape[1]] for row in np.column_stack(columns).tolist()]
