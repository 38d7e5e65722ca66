"""One operator's conditions, class and actions in plain words, from its rules."""

from collections.abc import Iterator
from typing import Self

from knomic.interfaces.paths import OperatorPath
from knomic.rules.flow import Feature
from knomic.rules.model import Rule, Term, parts
from knomic.rules.places import Footprint, dotted
from knomic.rules.roles import Analysis, Job, Role
from knomic.rules.wording import EVERY_STEP, Statement, Wording


class Account:
    """`variant` picks one of several operators that share `name`."""

    def __init__(self, analysis: Analysis, name: str, variant: Term | None = None) -> None:
        self._analysis, self._name, self.variant = analysis, name, variant

    @classmethod
    def at(cls, analysis: Analysis, path: OperatorPath) -> Self:
        """Of the operator at one place in the hierarchy."""
        proposals = proposals_at(analysis, path)
        variant = analysis.labels.variant(analysis.footprints[proposals[0]], path[-1]) if proposals else None
        return cls(analysis, path[-1], variant)

    def rules(self, role: Role) -> list[Rule]:
        analysis = self._analysis
        return [
            rule
            for rule in analysis.by_role.get((self._name, role), ())
            if analysis.labels.variant(analysis.footprints[rule], self._name) == self.variant
        ]

    def rule_names(self) -> list[str]:
        roles: list[Role] = ["selection", "preference", "elaboration", "application", "goal", "removal"]
        by_role = self._analysis.by_role
        return list(
            dict.fromkeys(rule.name for role in roles for rule in by_role.get((self._name, role), ()))
        )

    def goal_class(self) -> str | None:
        """Maintain if the inputs keep its goal feature up; if that persists, one-time unless removed."""
        analysis = self._analysis
        if not (goals := [analysis.footprints[rule] for rule in self.rules("goal")]):
            return None
        made = [
            Feature(write.place, value)
            for each in goals
            for write in each.writes
            for value in each.constants(write.value)
            if write.preference == "+" and (write.place, value) in analysis.goals.features[self._name]
        ]
        if self.rules("removal") or not made:
            return "repeatable"
        if any(each.persists for feature in made for each, _ in analysis.flow.writers(feature)):
            return "one-time"
        on_goals = any(
            analysis.goals.operators(r.place, v) for each in goals for r in each.reads for v in r.values
        )
        return None if on_goals or any(analysis.labels.owners[each.rule] for each in goals) else "maintain"

    def selections(self, proposals: list[Rule]) -> list[str]:
        said = dict.fromkeys(f"selected{self._when(rule) or ' always'}" for rule in proposals)
        return list(said) or ["no rule proposes it by name"]

    def lines(self) -> Iterator[str]:
        analysis = self._analysis
        for rule in self.rules("preference"):
            verdicts = (
                each.text.removeprefix("the operator is ") for each in Wording(analysis, rule).actions()
            )
            yield ", ".join(verdicts) + self._when(rule)
        for rule in self.rules("goal"):
            yield f"ends{self._when(rule) or ' at once'}"
        for rule in self.rules("removal"):
            if rule not in analysis.partners or analysis.footprints[rule].proposes:
                during = " or".join(f" during {owner}" for owner in analysis.labels.owners[rule])
                conditions = Wording(analysis, rule).conditions()
                others = [each for each in conditions if self._name not in each.subject.split(" or ")]
                yield f"its goal feature is removed{during}{_clause('when', others)}"
        yield from map(self._application, self.rules("application"))

    def _when(self, rule: Rule) -> str:
        return _clause("when", Wording(self._analysis, rule).conditions())

    def _application(self, rule: Rule) -> str:
        analysis = self._analysis
        wording, each = Wording(analysis, rule), analysis.footprints[rule]
        commands = [
            write for write in each.writes if analysis.outputs.column(each, write) and not write.is_ours
        ]
        guards = analysis.guards(rule, Job(self._name, "application"))
        notes = _own_notes(each) if commands else set()
        conditions = wording.conditions({read.negation for read in guards} | notes)
        said_already = each.proposes and len(analysis.by_role[self._name, "selection"]) == 1
        proviso = "" if said_already else _clause("if", conditions)
        if not commands:
            replaced = {write.place for write in each.writes if write.preference == "+"}
            changes = (
                write for write in each.writes if write.preference == "+" or write.place not in replaced
            )
            return ", ".join(wording.action(write).text for write in changes) + proviso
        if notes:
            timing = "once"
        elif any(condition.text == EVERY_STEP for condition in conditions):
            timing = EVERY_STEP
        elif any(each.origin(part) for write in commands for part in parts(write.value)):
            timing = "at first and whenever the value changes"
        else:
            timing = "each time that turns true" if proviso else "once"
        rest = (
            w.place[:1] for w in each.writes if w not in commands and w.place[0] not in ("io", "operator")
        )
        besides = ", ".join(dict.fromkeys("^" + dotted(place) for place in rest))
        issued = ", ".join(wording.action(write).text for write in commands)
        return f"{issued}{proviso}, {timing}" + (besides and f"; also changes {besides}")


def proposals_at(analysis: Analysis, path: OperatorPath) -> list[Rule]:
    """The rules that propose the last operator of `path` under the one before it, or else under any."""
    labels, (*above, name) = analysis.labels, path
    proposals = labels.proposals.get(name, [])
    own = [each.rule for each in proposals if above and above[-1] in labels.owners[each.rule]]
    if len(own) > 1 and len(above) > 1:  # the parent's name may stand at several places too
        variant = Account.at(analysis, tuple(above)).variant
        own = [
            rule for rule in own if labels.variant(analysis.footprints[rule], above[-1]) in (variant, None)
        ]
    return own or [
        each.rule for each in proposals if not labels.owners[each.rule] and not (above and each.on_top)
    ]


def _own_notes(each: Footprint) -> set[int | None]:
    """The negations that keep a rule from firing twice: each tests only a constant that the rule sets."""
    made = {(write.place, each.constants(write.value)) for write in each.writes if write.preference == "+"}
    others = {
        read.negation for read in each.reads if not read.values or (read.place, read.values) not in made
    }
    return {read.negation for read in each.reads} - others - {None}


def _clause(opening: str, conditions: list[Statement]) -> str:
    said = " and ".join(each.text for each in conditions if not each.context)
    return said and f" {opening} {said}"
