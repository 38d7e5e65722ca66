"""Judging a rule condition by condition, and following each condition down to the inputs."""

from collections.abc import Iterator, Sequence

from knomic.explaining.moment import Binding, MemorySnapshot
from knomic.explaining.results import Check, RuleMatch
from knomic.interfaces.domain import Value
from knomic.interfaces.spelling import is_supplied
from knomic.rules.clauses import Clause, clauses
from knomic.rules.places import INPUT
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording
from knomic.soar.parsing.model import Pattern, Rule, Term, is_variable, term_value
from knomic.soar.working_memory import is_identifier

MAX_DEPTH = 6
"""How many rules, each behind the last, a condition is followed through."""
MAX_WRITERS = 20


class RuleMatcher:
    """Judges at the last of `moments`. The others are earlier in its step, when memory may have been set."""

    def __init__(
        self, analysis: Analysis, moments: Sequence[MemorySnapshot], within: tuple[Rule, ...] = ()
    ) -> None:
        self._analysis, self._moments, self._moment, self._within = analysis, moments, moments[-1], within

    def match(self, rule: Rule, depth: int | None = None) -> RuleMatch:
        """On the state at `depth` in the stack, or on whichever suits the rule best."""
        wording = Wording(self._analysis, rule)
        states = self._moment.states if depth is None else [self._moment.states[depth]]
        results = min(
            (list(self._try(wording, state)) for state in states),
            key=lambda found: [sum(not holds and c.context == k for c, holds, _ in found) for k in (1, 0)],
        )
        in_place = all(holds for clause, holds, _ in results if clause.context)
        checks = [
            self._check(wording, clause, holds, binding, follow=in_place)
            for clause, holds, binding in results
            if not (clause.context and holds)
        ]
        return RuleMatch(rule.name, all(each.holds for each in checks), in_place, checks)

    def _try(self, wording: Wording, state: Term) -> Iterator[tuple[Clause, bool, Binding]]:
        """Each clause is tried together with those before it that hold."""
        footprint, moment = wording.footprint, self._moment
        states = [each for each in footprint.rule.conditions.constraints if each.relation == "state"]
        own_state = [each.subject for each in states if not footprint.heights.get(each.subject)][:1]
        start = dict.fromkeys(own_state, state)
        held = Pattern(constraints=states)
        lost: set[Term] = set()  # objects that were not found, so that nothing more can be said of them
        for clause in clauses(wording):
            if lost.intersection(clause.test.terms()):
                continue
            reached = Pattern(
                list(dict.fromkeys(held.elements + clause.way)), held.constraints, held.negations
            )
            own = clause.test
            whole = Pattern(
                list(dict.fromkeys(reached.elements + own.elements)),
                held.constraints + own.constraints,
                held.negations + own.negations,
            )
            if (found := next(moment.matches(whole, start), None)) is not None:
                held = whole
                yield clause, True, found
                continue
            bare = Pattern(whole.elements, held.constraints, held.negations)
            yield clause, False, next(moment.matches(bare, start), {})
            if own.elements and (place := footprint.places[own.elements[0].holder]) and place[0] != "io":
                lost.add(own.elements[0].holder)

    def _check(self, wording: Wording, clause: Clause, holds: bool, binding: Binding, follow: bool) -> Check:
        analysis, footprint, feature = self._analysis, wording.footprint, clause.feature
        used = set(clause.test.terms())
        elements = [e for scope in clause.test.scopes() for e in scope.elements]
        goals = analysis.goals.places
        values: dict[str, Value | None] = {}
        for element in elements + [each for each in clause.way if each.value in used]:
            place = footprint.place(element.holder, element.attribute)
            if element.value in footprint.held or analysis.labels.is_context(place) or place in goals:
                continue
            if name := analysis.flow.input_name(place):
                values |= self._inputs([name])
            elif is_variable(element.value):
                found = self._found(element.value, clause, binding)
                if found is None or not is_identifier(found):
                    values[wording.value(element.value)] = None if found is None else term_value(found)
        because: list[Check] = []
        if feature and feature.place[:2] != INPUT and not analysis.labels.is_context(feature.place):
            is_goal = feature.value is not None and analysis.goals.operators(feature.place, feature.value)
            if wording.definitions(feature) and not is_goal:  # the words already give its definition
                if feature.place[:-1] not in analysis.labels.records:
                    values |= self._inputs(sorted(analysis.flow.sources(feature)))
            elif (
                follow and len(self._within) < MAX_DEPTH and feature.value and not (holds and clause.negated)
            ):
                writers = [each.rule for each, _ in analysis.flow.writers(feature)[:MAX_WRITERS]]
                because = self._causes(footprint.rule, writers, is_set=holds != clause.negated)
        return Check(clause.text, holds, values, because)

    def _found(self, variable: Term, clause: Clause, binding: Binding) -> Term | None:
        """The value that was tested, whether or not it passed."""
        for scope in clause.test.negations if binding and variable not in binding else ():
            binding = next(self._moment.matches(Pattern(scope.elements), binding), {})
        return binding.get(variable)

    def _inputs(self, names: Sequence[str]) -> dict[str, Value | None]:
        given = {name: value for name, value in self._moment.inputs.items() if value is not None}
        return {name: given.get(name, "present" if is_supplied(name, given) else None) for name in names}

    def _causes(self, rule: Rule, writers: list[Rule], is_set: bool) -> list[Check]:
        """What set a feature on this step, or what keeps the rules that could set it from doing so."""
        within = (*self._within, rule)
        writers = [each for each in dict.fromkeys(writers) if each not in within]
        if not is_set:
            outcomes = list(map(RuleMatcher(self._analysis, self._moments, within).match, writers))
            near = [check for each in outcomes if each.in_place for check in each.failed]
            return near or [check for each in outcomes for check in each.failed[:1]]
        for end in range(len(self._moments), 0, -1):
            moments = self._moments[:end]
            for writer in writers:
                if next(moments[-1].matches(writer.conditions, {}), None) is not None:
                    return RuleMatcher(self._analysis, moments, within).match(writer).checks
        return []
