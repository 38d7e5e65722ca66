"""Practice where an agent is paid for lasting. Most of a long episode then says nothing new.

So episodes are cut at a horizon, and the steps that this saves go to the starts from which the agent fails.
A prize may lie beyond the horizon, so some rounds are played whole, and all once nothing fails.
"""

import math
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from samuel.practice.players import Player
from samuel.practice.trials import Episode, Standing, Trials, joined

_UNEVEN = 0.25  # by how much of the usual reward that of a step may differ
_OPENING = 5  # how many times as long as the quickest failure the opening of an episode is
_HORIZON = 4  # in openings, at least
_MARGIN = 1.2  # how many times as far as a late failure the horizon lies
_MOST_CUT_ROUNDS = 2  # in a row
_SLIGHT = 0.02  # the share by which two payoffs may differ and still count as alike
_PROBES, _HARD_SEEDS = 8, 4  # for each generation


class Survival:
    """It sets the horizon of `trials`, unless some episode shows pay for anything other than lasting."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self.applies = trials, True
        self._lengths: Counter[int] = Counter()  # of whole episodes
        self._failures: Counter[int] = Counter()  # those of them that the domain called failures
        self._hard_seeds: deque[int] = deque(maxlen=_HARD_SEEDS)
        self._horizon, self._top_pay = math.inf, 0.0  # the second is for one step
        self._cut_rounds = 1  # in a row, with the present one
        self._failing: list[bool] = []  # for each generation of the latest tuning round
        self._may_cut = True

    def begin_tuning(self) -> None:
        """A round is cut only while some versions outlast others, and none has earned more than that pays."""
        trials = self._trials
        if trials.best > (1 + _SLIGHT) * self._top_pay * self._far_limit:
            self.applies = False
        if self._failing:
            self._may_cut, self._failing = any(self._failing), []
        if self.applies and self._may_cut and self._cut_rounds < _MOST_CUT_ROUNDS:
            self._cut_rounds += 1
            trials.horizon, trials.length = self._horizon, min(trials.length, self._horizon)
        else:
            self.stop()

    def watch(self, player: Player, steps: float) -> list[Episode]:
        """Just their openings, once there is a horizon. The calm that follows would fill a sample."""
        if self._trials.horizon == math.inf:
            return self._watch_whole(player, steps)
        with self._trials.cut_at(self._opening):
            return self._trials.watch(player, steps)

    def lasts(self, player: Player, steps: float) -> bool:
        """Whether whole episodes hide no failure beyond the horizon. If they do, it moves out."""
        horizon, limit = self._trials.horizon, self._limit
        if not self.applies:
            return True
        length, episodes = self._trials.length, self._watch_whole(player, steps)
        if self.applies and len(episodes) == 1 and len(episodes[0].moments) != limit:
            episodes += self._watch_whole(player, steps)
        self._trials.length = length
        return not any(horizon < len(each.moments) < limit < math.inf for each in episodes)

    def play(self, centre: Player, players: Sequence[Player], episodes: int) -> list[Standing]:
        """Fresh episodes, and the openings of the latest in which the `centre` of the players failed."""
        trials, total = self._trials, list[Standing]()
        if trials.horizon < math.inf and trials.length > self._opening / 2:
            with trials.cut_at(self._opening):
                self._probe(centre)
                for seed in self._hard_seeds:
                    total = joined(total, trials.play(players, range(seed, seed + 1)))
        total = joined(total, trials.play(players, episodes))
        payoffs = [each.payoff for each in total]
        differ = min(payoffs) < (1 - _SLIGHT) * max(payoffs)
        self._failing.append(differ and trials.length < min(trials.horizon, self._limit))
        return total

    def stop(self) -> None:
        """Episodes are whole until another round of tuning begins, and steps must be allowed for that."""
        self._cut_rounds = 0
        if self._trials.horizon < math.inf:
            self._trials.horizon, self._trials.length = math.inf, max(self._lengths)

    def _probe(self, player: Player) -> None:
        """A failure marks a hard seed only if most openings go well."""
        failed = []
        for _ in range(_PROBES):
            self._trials.play([player], 1)
            if self._trials.length < self._opening:
                failed.append(self._trials.last_seeds.start)
        if len(failed) <= _PROBES / 2:
            self._hard_seeds += failed

    @property
    def _opening(self) -> int:
        return _OPENING * min(self._lengths)

    @property
    def _limit(self) -> float:
        """The length at which the domain ends an episode. It is known once two have safely reached it."""
        longest = max(self._lengths, default=0)
        return longest if self._lengths[longest] - self._failures[longest] > 1 else math.inf

    @property
    def _far_limit(self) -> float:
        """Only one beyond the horizon, since two early failures may be equally long by chance."""
        return self._limit if self._lengths and self._limit > _HORIZON * self._opening else math.inf

    def _watch_whole(self, player: Player, steps: float) -> list[Episode]:
        with self._trials.cut_at(math.inf):
            episodes = self._trials.watch(player, steps)
        lengths = [len(each.moments) for each in episodes]
        self._lengths.update(lengths)
        self._failures.update(len(each.moments) for each in episodes if each.success is False)
        self.applies = self.applies and all(_pays_for_lasting(each, self._far_limit) for each in episodes)
        failure = max((each for each in lengths if each < self._limit), default=0)
        self._top_pay = max(self._top_pay, *(each.reward for e in episodes for each in e.moments))
        self._horizon = max(_HORIZON * self._opening, math.ceil(_MARGIN * failure))
        self._trials.horizon = self._horizon if self.applies and self._cut_rounds else math.inf
        return episodes


def _pays_for_lasting(episode: Episode, whole: float) -> bool:
    """Each step earns about the same, but the last may earn less if the episode is not of `whole` length."""
    *rewards, last = (each.reward for each in episode.moments)
    rewards += [last] * (len(episode.moments) == whole)
    usual = float(np.median(rewards)) if rewards else 0.0
    low, high = (1 - _UNEVEN) * usual, (1 + _UNEVEN) * usual
    return usual > 0 and low <= min(rewards) and max(*rewards, last) <= high
