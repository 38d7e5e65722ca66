"""A program in the making, with the rules that each part of it came from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.naming import Names
from knomic.rules.lifting.choices import giving_way, overlaps
from knomic.rules.lifting.lifted import Obstacle, SentNumber
from knomic.rules.lifting.translating import Translation
from knomic.soar.parsing.model import Rule
from knomic.soar.parsing.reading import RuleFile

Outcome = TypeVar("Outcome")


class Draft:
    def __init__(
        self,
        file: RuleFile,
        columns: Sequence[Column],
        step_input: str,
        time_input: str,
        inputs: Iterable[str],
    ) -> None:
        self.file, self.step_input, self.time_input = file, step_input, time_input
        self.columns = columns
        self.statements: dict[OperatorPath, list[s.Statement]] = {t.EPISODE: []}
        self.lets: dict[str, t.Term] = {}
        self.rules: dict[OperatorPath, dict[Rule, None]] = defaultdict(dict)
        self.unlifted: dict[Rule, Obstacle] = {}
        self.approximate: dict[Rule, Obstacle] = {}
        self.lacking: list[str] = []
        self.upkeep: list[Rule] = []
        self.integral: dict[str, bool] = {}  # whether every rule for an action writes an integer
        self.sent: list[SentNumber] = []
        self._names, self._let_names = Names(), dict[t.Term, str]()
        for name in (*inputs, *(each.name for each in self.columns)):
            self._names.take(name)

    def cannot_lift(self, operator: OperatorPath, each: Translation, reason: str, tie: bool = False) -> None:
        if each.rule not in self.unlifted or self.unlifted[each.rule].tie > tie:
            self.unlifted[each.rule] = Obstacle(
                operator, each.rule, reason, tie, self.file.sourced_name(each.rule)
            )

    def approximates(self, operator: OperatorPath, each: Translation, reason: str) -> None:
        if each.rule not in self.approximate:
            self.approximate[each.rule] = Obstacle(
                operator, each.rule, reason, file=self.file.sourced_name(each.rule)
            )

    def owns(self, operator: OperatorPath, each: Translation) -> None:
        self.rules[operator][each.rule] = None

    def name(self, words: str) -> str:
        return self._names.take_slug(words)

    def named(self, words: str, term: t.Term) -> t.Named:
        if term not in self._let_names:
            self._let_names[term] = self.name(words)
            self.lets[self._let_names[term]] = term
        return t.Named(self._let_names[term])

    def untied(
        self,
        cases: Sequence[tuple[t.Term, Outcome]],
        sources: Sequence[tuple[OperatorPath, Translation, str]],
    ) -> list[tuple[t.Term, Outcome]]:
        """The cases, made exclusive. `sources` has each one's operator, rule and outcome in words."""
        result = list(cases)
        for first, second in overlaps(cases):
            outcome = sources[first][2] + " by lot" * all(sources[k][1].indifferent for k in (first, second))
            result[first] = giving_way(result[first][0], cases[second][0], outcome), cases[first][1]
            for own, other in ((first, second), (second, first)):
                self.cannot_lift(*sources[own][:2], f"can tie with {sources[other][1].rule.name}", tie=True)
        return result
