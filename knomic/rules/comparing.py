"""`knomic.diff`: two rule files, compared rule by rule."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knomic.rules.canonical import match_same
from knomic.rules.counterparts import Counterparts
from knomic.rules.grammar import Parsed
from knomic.rules.model import Rule
from knomic.rules.pairing import Pair, pair_up
from knomic.rules.reading import read_rules
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording

if TYPE_CHECKING:
    from knomic.rules.behaviour import Behaviour
    from knomic.traces.sources import Sources


@dataclass(frozen=True)
class Side:
    """How the rules of one file fare against the other's."""

    analysis: Analysis
    exact: int
    counterparts: dict[Rule, list[Rule]]  # for the rules that have one, the exact matches among them
    lacking: dict[Rule, str]  # for the rest, the reason
    only: list[Rule]  # in no pair

    @property
    def rules(self) -> int:
        return len(self.analysis.file.rules)

    @property
    def exact_share(self) -> float:
        return self.exact / self.rules

    @property
    def counterpart_share(self) -> float:
        return len(self.counterparts) / self.rules

    def entry(self, rule: Rule) -> dict[str, Any]:
        job = self.analysis.jobs[rule][0]
        return {
            "name": rule.name,
            "file": str(rule.source.path),
            "line": rule.source.line,
            "operator": job.operator,
            "role": job.role,
            "counterparts": [other.name for other in self.counterparts.get(rule, ())],
            "no_counterpart": self.lacking.get(rule),
        }

    def _only_entries(self) -> list[dict[str, Any]]:
        return [
            self.entry(rule)
            | {
                "conditions": [each.text for each in wording.conditions()],
                "actions": [each.text for each in wording.actions()],
            }
            for rule in self.only
            for wording in [Wording(self.analysis, rule)]
        ]

    def _summary(self) -> dict[str, Any]:
        return {
            "file": str(self.analysis.file.path),
            "rules": self.rules,
            "exact": self.exact,
            "exact_share": self.exact_share,
            "with_counterpart": len(self.counterparts),
            "counterpart_share": self.counterpart_share,
            "skipped": list(map(str, self.analysis.file.skipped)),
        }


@dataclass(frozen=True)
class Difference:
    first: Side
    second: Side
    same: list[tuple[Rule, Rule]]
    changed: list[Pair]
    behaviour: "Behaviour | None" = None

    @property
    def identical(self) -> bool:
        """Whether both hold the same rules."""
        return not (self.changed or self.first.only or self.second.only)

    def to_json(self) -> dict[str, Any]:
        def both(first: Rule, second: Rule) -> dict[str, Any]:
            return {"first": self.first.entry(first), "second": self.second.entry(second)}

        return {
            "identical": self.identical,
            "first": self.first._summary(),
            "second": self.second._summary(),
            "same": [both(*pair) for pair in self.same],
            "changed": [
                both(first, second) | {"conditions": conditions._asdict(), "actions": actions._asdict()}
                for first, second, conditions, actions in self.changed
            ],
            "only_first": self.first._only_entries(),
            "only_second": self.second._only_entries(),
            "behaviour": self.behaviour and self.behaviour.to_json(),
        }


def diff(first: str | Path, second: str | Path, traces: "Sources | None" = None) -> Difference:
    """Compare two rule files, running none of their commands.

    With `traces`, both agents are also given the recorded inputs, to see where they behave differently.
    """
    with collector_paused():
        difference = _compare(first, second)
    if traces is None:
        return difference
    from knomic.rules.behaviour import compare_behaviour

    files = difference.first.analysis.file, difference.second.analysis.file
    return replace(difference, behaviour=compare_behaviour(*files, traces))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Thousands of rules make millions of objects and no garbage: looking for it would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes the new objects old, which spares them a collection
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()


def _compare(first: str | Path, second: str | Path) -> Difference:
    parsed: Parsed = {}
    ours, theirs = Analysis(read_rules(first, parsed)), Analysis(read_rules(second, parsed))
    same = match_same(ours.file.rules, theirs.file.rules)
    mirrored = {other: rule for rule, other in same.items()}
    changed = pair_up(
        ours,
        [rule for rule in ours.file.rules if rule not in same],
        theirs,
        [rule for rule in theirs.file.rules if rule not in mirrored],
    )
    order = {rule: index for index, rule in enumerate(ours.file.rules)}
    return Difference(
        _side(ours, theirs, same, (pair.first for pair in changed)),
        _side(theirs, ours, mirrored, (pair.second for pair in changed)),
        sorted(same.items(), key=lambda pair: order[pair[0]]),
        sorted(changed, key=lambda pair: order[pair.first]),
    )


def _side(home: Analysis, other: Analysis, same: dict[Rule, Rule], changed: Iterable[Rule]) -> Side:
    finder, paired = Counterparts(other), {*same, *changed}
    counterparts, lacking = {}, {}
    for rule in home.file.rules:
        found, reason = ([same[rule]], "") if rule in same else finder.find(rule, home)
        if found:
            counterparts[rule] = found
        else:
            lacking[rule] = reason
    return Side(
        home, len(same), counterparts, lacking, [rule for rule in home.file.rules if rule not in paired]
    )
