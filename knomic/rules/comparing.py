"""`knomic.diff`: two agents, compared by meaning and rule by rule."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knomic.interfaces.columns import Column
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Command
from knomic.program.words import counted
from knomic.rules.canonical import match_same
from knomic.rules.collector import collector_paused
from knomic.rules.counterparts import Counterparts
from knomic.rules.lifting import HARMLESS_CALLS, Lifted, Translated, lift_file, lift_rules
from knomic.rules.meaning.discrepancy import Discrepancy
from knomic.rules.meaning.finding import discrepancies
from knomic.rules.meaning.number_types import by_type_alone, on_integers, sent_apart, type_columns
from knomic.rules.meaning.witnesses import Parting, with_steps
from knomic.rules.meaning.working_memory import MOST_CHANGED, kept_apart
from knomic.rules.pairing import Pair, Pairing
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording
from knomic.soar.parsing.grammar import Parsed
from knomic.soar.parsing.model import Rule
from knomic.soar.parsing.reading import RuleFile, read_rules

if TYPE_CHECKING:
    from knomic.rules.behaviour import Behaviour
    from knomic.traces.sources import Sources

_UPKEEP = "links states or clears commands as no rule of the other does"


class Side:
    """How the rules of one file fare against the other's. Each answer is worked out when it is asked for."""

    def __init__(self, analysis: Analysis, other: Analysis, same: dict[Rule, Rule], pairing: Pairing) -> None:
        self.analysis, self.exact = analysis, len(same)
        self._same, self._pairing, self._finder = same, pairing, Counterparts(other)
        self._found: dict[Rule, tuple[list[Rule], str]] = {}

    @cached_property
    def counterparts(self) -> dict[Rule, list[Rule]]:
        """For the rules that have one, the exact matches among them."""
        return {rule: found for rule in self.analysis.file.rules if (found := self._find(rule)[0])}

    @cached_property
    def lacking(self) -> dict[Rule, str]:
        """For the rest, the reason."""
        return {rule: reason for rule in self.analysis.file.rules if (reason := self.why_lacking(rule))}

    @cached_property
    def only(self) -> list[Rule]:
        """The rules that are in no pair."""
        return self.unpaired(self.analysis.file.rules)

    def unpaired(self, rules: Iterable[Rule]) -> list[Rule]:
        """Those of some rules that are this file's, and in no pair."""
        own = [rule for rule in rules if rule in self.analysis.jobs and rule not in self._same]
        paired = {rule for pair in self._pairing.pairs(own) for rule in (pair.first, pair.second)}
        return [rule for rule in own if rule not in paired]

    def why_lacking(self, rule: Rule) -> str:
        """Empty if the rule has a counterpart."""
        return self._find(rule)[1]

    def _find(self, rule: Rule) -> tuple[list[Rule], str]:
        if rule not in self._found:
            twin = self._same.get(rule)
            self._found[rule] = ([twin], "") if twin else self._finder.find(rule, self.analysis)
        return self._found[rule]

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


class Difference:
    """Two agents, compared by meaning in `differences`, and rule by rule in `same` and `changed`.

    Each comparison is made when it is first asked for.
    """

    def __init__(self, first: RuleFile, second: RuleFile, traces: "Sources | None") -> None:
        self.files = first, second
        self._matches = match_same(first.rules, second.rules)
        self.identical = len(self._matches) == len(first.rules) == len(second.rules)
        """Whether both hold the same rules."""
        self.behaviour: Behaviour | None = None
        self.untried = ""  # why rules that seem to mean the same could not be tried in Soar
        self._known: list[Column] = []
        self._partings: list[Parting] = []
        if traces is not None:
            from knomic.rules.behaviour import replay_both

            self.behaviour, self._partings, self._known = replay_both(first, second, traces)

    @cached_property
    @collector_paused()
    def differences(self) -> list[Discrepancy]:
        """What differs in meaning, the weightiest first."""
        if self.identical:
            return []
        ours, theirs = self.lifted
        declared = (each for file in self.files if file.header for each in file.header.columns)
        columns = {each.name: each for each in (*self._known, *declared) if each.role != "action"}
        found = discrepancies(ours.program, theirs.program, columns, ours.exact and theirs.exact)
        found += self._by_type(found, columns)
        found += self._in_memory(found)
        if all(each.only == "idle" for each in found) and (tried := self._tried(columns)):
            found.append(tried)
        return sorted(with_steps(found, self._partings), key=lambda each: each.rank)

    def _by_type(self, found: list[Discrepancy], columns: dict[str, Column]) -> list[Discrepancy]:
        """What differs only as 5 does from 5.0."""
        more = list(sent_apart(*self.lifted, {each.action for each in found if each.only != "idle"}))
        if types := type_columns(*self.lifted):
            header = self.files[0].header or self.files[1].header
            sides = (lift_rules(e.file, header, types) if e.file and e.tested else e for e in self.lifted)
            ours, theirs = (on_integers(each.program, columns) for each in sides)
            more += by_type_alone(
                found, discrepancies(ours, theirs, columns, all(e.exact for e in self.lifted))
            )
        return more

    def _in_memory(self, found: list[Discrepancy]) -> list[Discrepancy]:
        """What two hand-coded agents keep differently, unless an operator's own lines show it already."""
        changed = set(self._changed_obstacles)
        if any(file.header for file in self.files) or not 0 < len(changed) <= MOST_CHANGED:
            return []
        shown = {each.path for each in found if each.unlifted}
        apart = kept_apart(self.lifted, (self.first.analysis, self.second.analysis), changed)
        return [each for each in apart if each.path not in shown]

    def _tried(self, columns: dict[str, Column]) -> Discrepancy | None:
        """Bookkeeping and declared types are in no operator's lines, so Soar has to agree too."""
        calls = (each.function for file in self.files for rule in file.rules for each in rule.calls)
        ties = any(each.tie for side in self.lifted for each in side.unlifted)
        if ties or self._changed_obstacles or not set(calls) <= set(HARMLESS_CALLS):
            return None
        from knomic.rules.trials import QUICK_STEPS, situations, tried_difference

        try:
            untyped = {each.name for side in self.lifted for each in side.program.columns} - columns.keys()
            given = situations(self.lifted[0].program, columns.values(), QUICK_STEPS, untyped)
            return tried_difference(*self.files, given)
        except KnomicError as error:
            self.untried = str(error)
            return None

    @cached_property
    @collector_paused()
    def lifted(self) -> tuple[Lifted, Lifted]:
        """Rules spell out what a program's phrases mean, so if one side's are lifted, the other's are too."""
        header = self.files[0].header or self.files[1].header
        translated: Translated = {}
        ours, theirs = both = [lift_file(each, header, (), translated) for each in self.files]
        if ours.as_written or theirs.as_written:
            ours, theirs = (
                each if each.file else lift_rules(file) for each, file in zip(both, self.files, strict=True)
            )
        return ours, theirs

    @property
    def names(self) -> tuple[str, str]:
        """Of the files, without their folders where that tells them apart."""
        first, second = (each.path for each in self.files)
        return (first.name, second.name) if first.name != second.name else (str(first), str(second))

    @cached_property
    def commandless(self) -> bool:
        """Whether no difference was found between hand-coded files that send nothing, which shows little.

        So it is with a puzzle solver, or with one file of an agent that has many.
        """
        if self.identical or self._changed_obstacles or self.differences or self.upsets:
            return False
        return all(
            side.file and not side.file.header and not any(e.all(Command) for e in side.program.operators)
            for side in self.lifted
        )

    @cached_property
    def unlifted_changes(self) -> list[Rule]:
        """The rules of either file that the other lacks, and whose meaning cannot be compared."""
        if not self.commandless:
            return self._changed_obstacles
        matched = {*self._matches, *self._matches.values()}
        return [rule for file in self.files for rule in file.rules if rule not in matched]

    @cached_property
    def _changed_obstacles(self) -> list[Rule]:
        matched = {*self._matches, *self._matches.values()}
        obstacles = () if self.identical else (each for side in self.lifted for each in side.unlifted)
        return [each.rule for each in obstacles if each.rule not in matched and not each.tie]

    @cached_property
    def upsets(self) -> list[str]:
        """What one file has amiss in the bookkeeping that KnoMic writes, and the other has not.

        Hand-coded bookkeeping counts if nothing else differs, and unlifted rules may depend on it.
        """
        if self.identical:
            return []
        sides = [
            {(name, ""): f"the general rule {name} is missing" for name in side.lacking}
            | {(e.operator, e.reason): str(e) for e in side.approximate if side.as_written}
            for side in self.lifted
        ]
        if any(each.unlifted for each in self.lifted) and not (self._changed_obstacles or self.differences):
            matched = {*self._matches, *self._matches.values()}
            for own, side, name in zip(sides, self.lifted, ("first", "second"), strict=True):
                own |= {(e.name, name): f"{e.name} {_UPKEEP}" for e in side.upkeep if e not in matched}
        return [
            f"In {name}, {words}."
            for name, own, other in zip(self.names, sides, sides[::-1], strict=True)
            for key, words in own.items()
            if key not in other
        ]

    @property
    def alike(self) -> bool:
        """Whether they act alike on the traces, or without traces, whether no difference was found."""
        if self.behaviour:
            return not self.behaviour.departures
        idle = all(each.only == "idle" for each in self.differences)
        return idle and not (self.unlifted_changes or self.upsets or self.untried)

    @property
    def verdict(self) -> list[str]:
        """Whether the two act alike, in a sentence or two."""
        both = " and ".join(self.names)
        if (seen := self.behaviour) is None:
            return [f"{both} {self._in_meaning()}"]
        steps = counted(seen.steps, "recorded step")
        operators, actions = _share(seen.operator_agreement), _share(seen.action_agreement)
        shares = f"operators agree on {operators} and actions on {actions}"
        acting = f"alike on all {steps}" if self.alike else f"differently: on {steps}, {shares}"
        return [f"{both} act {acting}.", f"They {self._in_meaning()}"]

    @property
    def first(self) -> Side:
        return self._by_rules[0]

    @property
    def second(self) -> Side:
        return self._by_rules[1]

    @property
    def same(self) -> list[tuple[Rule, Rule]]:
        return [(rule, self._matches[rule]) for rule in self.files[0].rules if rule in self._matches]

    @cached_property
    def changed(self) -> list[Pair]:
        return self.pairs_with(self.files[0].rules)

    @collector_paused()
    def pairs_with(self, rules: Iterable[Rule]) -> list[Pair]:
        """The changed pairs that hold any of some rules."""
        return self._by_rules[2].pairs(rules)

    @collector_paused()
    def to_json(self) -> dict[str, Any]:
        def both(first: Rule, second: Rule) -> dict[str, Any]:
            return {"first": self.first.entry(first), "second": self.second.entry(second)}

        unlifted = [
            {"file": str(e.rule.source.path), "line": e.rule.source.line, "name": e.rule.name}
            | {"side": side, "operator": e.operator[-1] if e.operator else None, "reason": e.reason}
            for side, lifted in zip(("first", "second"), () if self.identical else self.lifted, strict=False)
            for e in lifted.unlifted
        ]
        return {
            "identical": self.identical,
            "alike": self.alike,
            "verdict": " ".join(self.verdict),
            "differences": [each.to_json() for each in self.differences],
            "unlifted": unlifted,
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

    def _in_meaning(self) -> str:
        if self.identical:
            return f"hold the same {counted(len(self.files[0].rules), 'rule')}."
        real = [each for each in self.differences if each.only != "idle"]
        if any(each.steps or not each.unlifted for each in real):
            edges = sum(each.only is not None for each in real)
            ways = counted(len(real), "way") + f", {edges:,} of them only at an edge" * bool(edges)
            if self.behaviour is None:
                return (
                    f"can act differently in {ways}. Add --traces to see whether they do on recorded steps."
                )
            return f"could still differ in {ways}." if self.alike else f"differ in {ways}."
        if real or self.unlifted_changes or self.upsets or self.untried:
            return "differ only in rules whose meaning could not be compared."
        if not self.alike:
            return (
                "differ in nothing that was compared by meaning. Use --rules to see the steps and the rules."
            )
        if all(each.exact for each in self.lifted):
            return "mean the same: each operator starts, ends and commands alike, in other rules."
        return "start, end and command each operator alike. Use --rules to see how their rules differ."

    @cached_property
    @collector_paused()
    def _by_rules(self) -> tuple[Side, Side, Pairing]:
        ours = Analysis(self.files[0])
        theirs = Analysis(self.files[1], like=ours)
        same, mirrored = self._matches, {other: rule for rule, other in self._matches.items()}
        pairing = Pairing(ours, theirs, {*same, *mirrored})
        return Side(ours, theirs, same, pairing), Side(theirs, ours, mirrored, pairing), pairing


def diff(first: str | Path, second: str | Path, traces: "Sources | None" = None) -> Difference:
    """Compare two agents, running none of the commands in their files.

    With `traces`, both are also given the recorded inputs, to see where they behave differently.
    """
    with collector_paused():
        parsed: Parsed = {}
        return Difference(read_rules(first, parsed), read_rules(second, parsed), traces)


def _share(fraction: float) -> str:
    """Nothing short of all reads as 100%."""
    return f"{fraction if fraction == 1 else min(fraction, 0.999):.1%}"
