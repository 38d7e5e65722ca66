"""The agents of a course with their scores, and the final in which the best of them play on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import Score
from knomic.learned import Learned
from knomic.program.words import counted
from knomic.teaching.scouting import contenders, score, standing
from knomic.teaching.sketching import Sketches

_PLACES = (10, 6, 3)  # in each heat of the final


@dataclass(frozen=True)
class Round:
    """An agent that was learned from the first `episodes` lessons, with its score on the trial seeds."""

    episodes: int
    learned: Learned
    tests: int
    score: Score
    sketches: Sketches | None = field(default=None, repr=False)  # if it is one of those
    mended: bool = False

    def __str__(self) -> str:
        rate = self.score.success_rate
        success = "" if rate is None else f"success {rate:.0%}, "
        size = f"{counted(self.episodes, 'episode')}, {counted(self.tests, 'test')}"
        size += ", weighted sums" if self.sketches else ", mended" if self.mended else ""
        trials = counted(self.score.episodes, "trial")
        return f"{size}: {success}mean reward {self.score.mean_reward:.4g} in {trials}"


def final(domain: Domain, rounds: Sequence[Round], seeds: Iterator[int], slack: float) -> list[Round]:
    """The few that are left after heats that each double their trials, so that no lucky score decides.

    The leader goes on, then the smallest of those within `slack` of it, and then the next best.
    """
    left = list(rounds)
    for places in _PLACES:
        if len(left) == 1:
            break
        close = [left[place] for place in contenders([each.score for each in left], slack)]
        leader, *rest = sorted(left, key=lambda each: standing(each.score), reverse=True)
        rest.sort(key=lambda each: each.tests if each in close else inf)
        heat = list(islice(seeds, leader.score.episodes))
        left = [_played_on(domain, each, heat) for each in (leader, *rest)[:places]]
    return left


def _played_on(domain: Domain, each: Round, seeds: Sequence[int]) -> Round:
    further = score(domain, each.learned.program, seeds)
    return replace(each, score=Score(each.score.outcomes + further.outcomes))
