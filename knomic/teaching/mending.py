"""Mending an agent that loses episodes, by trying other lines in it. The expert has no part in this."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from math import sqrt
from typing import TypeAlias

from knomic.interfaces.domain import Domain
from knomic.interfaces.paths import OperatorPath
from knomic.learned import Learned
from knomic.learning.drafting.findings import with_findings
from knomic.learning.knowledge import Doubt
from knomic.program.statements import Program
from knomic.program.tokens import ProgramError
from knomic.teaching.grafting import Place, borrowings, differences
from knomic.teaching.refitting import Refitting
from knomic.teaching.scouting import Sortie, sorties

Change: TypeAlias = Callable[[Program], Program]

_FIRST_TRIED = 6  # lost episodes, of which a change must win one to be tried on the rest
_EFFORT = 20  # episodes in all, for each seed
_MOST_BLAMED = 3  # operators in which episodes are lost


def mended(
    domain: Domain,
    agents: Sequence[Learned],
    seeds: Sequence[int],
    allowed: Callable[[Program], bool],
) -> Learned | None:
    """One that wins more of the seeds than the last of the `agents`."""
    declarations = agents[-1].program.declarations
    latest, *earlier = programs = [replace(e.program, declarations=declarations) for e in reversed(agents)]
    contest = _Contest(domain, latest, seeds, allowed)
    for each in earlier:  # it knows less than the latest, so it must be far better to be worth mending
        contest.challenge(each, len(contest.lost) / 2)
    refitting = Refitting(agents[-1].material) if contest.lost else None
    while refitting and contest.is_open:
        before = contest.leader
        suspects = [*refitting.strayed(before), *contest.fatal_operators[:_MOST_BLAMED]]
        endings, commands = refitting.endings(before, suspects), refitting.commands(before)
        contest.try_in_turn([*endings, *commands, *borrowings(before, programs)])
        if contest.leader is before:
            break
    return None if contest.leader is latest else _as_learned(contest.leader, agents[-1])


class _Contest:
    """The `leader` is the best program so far on the seeds."""

    def __init__(
        self, domain: Domain, first: Program, seeds: Sequence[int], allowed: Callable[[Program], bool]
    ) -> None:
        self.leader, self._domain, self._allowed = first, domain, allowed
        self._played = {each.outcome.seed: each for each in sorties(domain, first, seeds)}
        self._tried, self._episodes_left = {first}, _EFFORT * len(seeds)

    @property
    def lost(self) -> list[int]:
        return [seed for seed, each in self._played.items() if each.lost]

    @property
    def is_open(self) -> bool:
        return bool(self.lost) and self._episodes_left > 0

    @property
    def fatal_operators(self) -> list[OperatorPath]:
        """Those in which the leader loses, the commonest first."""
        return [path for path, _ in Counter(self._played[seed].operators for seed in self.lost).most_common()]

    def try_in_turn(self, groups: Iterable[Sequence[Change]]) -> None:
        """The first change of each group, then the second, and so on."""
        for change in filter(None, chain.from_iterable(zip_longest(*groups))):
            if self.is_open:
                with suppress(ProgramError):  # lines from two programs may not make one
                    self.challenge(change(self.leader))

    def challenge(self, rival: Program, margin: float = 0) -> None:
        """It plays some lost episodes, and then the others for as long as it stays ahead.

        It takes the lead if it is then ahead by the `margin`, and by a standard error.
        """
        if not self.is_open or rival in self._tried or not self._allowed(rival):
            return
        self._tried.add(rival)
        first, played, gains = self.lost[:_FIRST_TRIED], dict[int, Sortie](), list[int]()
        for each in sorties(self._domain, rival, dict.fromkeys([*first, *self._played])):
            self._episodes_left -= 1
            played[each.outcome.seed] = each
            gains.append(self._played[each.outcome.seed].lost - each.lost)
            if len(played) >= len(first) and sum(gains) < sqrt(max(sum(map(abs, gains)), 1)):
                return
        if sum(gains) >= margin:
            self.leader, self._played = rival, {seed: played[seed] for seed in self._played}


def _as_learned(program: Program, latest: Learned) -> Learned:
    """The evidence and doubts of the `latest` stay with those of its lines that stay.

    The other lines are in doubt, and decisively so, since the verdict's trial learnings cannot test them.
    """
    changed = list(differences(program, latest.program))
    doubts = [*map(_doubt_about, changed)]
    doubts += (
        each
        for each in latest.knowledge.doubts
        if each.operator in program.by_path and Place(each.operator, each.action) not in changed
    )
    kept = [path for path in program.by_path if Place(path) not in changed]
    operators = {
        path: each if path in kept else replace(each, evidence="")
        for path, each in latest.knowledge.operators.items()
    }
    knowledge = replace(latest.knowledge, operators=operators, doubts=doubts)
    evidence = {path: text for path, text in latest.program.evidence.items() if path in kept}
    program = replace(program, evidence=evidence)
    return latest.revised(with_findings(program, latest.trace, knowledge), knowledge)


def _doubt_about(place: Place) -> Doubt:
    lines = f"lines for {place.action}" if place.action else "switches"
    text = f"its {lines} were chosen because they win more episodes."
    return Doubt(place.path, text, unexplained=True, decisive=True, action=place.action)
