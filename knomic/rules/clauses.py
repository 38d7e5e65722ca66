"""A rule's conditions, cut into tests that can each be judged alone."""

from typing import NamedTuple

from knomic.rules.flow import Feature
from knomic.rules.places import dotted
from knomic.rules.wording import Wording
from knomic.soar.parsing.model import Constraint, Element, Pattern, Term, is_variable


class Clause(NamedTuple):
    text: str
    context: bool  # it only says where or how often the rule applies
    test: Pattern  # one element with its constraints, or one negation
    way: list[Element]  # to the identifiers and values that the test uses
    feature: Feature | None  # what it looks for, if that is one thing

    @property
    def negated(self) -> bool:
        return bool(self.test.negations)


def clauses(wording: Wording) -> list[Clause]:
    """Those of the context come first, then the tests for constants, which narrow the search most."""
    footprint = wording.footprint
    pattern = footprint.rule.conditions
    binders = {each.value: each for each in reversed(pattern.elements) if is_variable(each.value)}
    tests = [Pattern(negations=[negation]) for negation in pattern.negations]
    for element in reversed(pattern.elements):
        own = _constraints_on(element, pattern)
        if own or binders.get(element.value) is not element or footprint.mentions[element.value] == 1:
            tests.insert(0, Pattern([element], own))
    found = []
    for test in tests:
        said, feature = wording.say(test), _feature(wording, test)
        text = " and ".join(each.text for each in said if not each.context or all(s.context for s in said))
        if not said:
            place = footprint.place(*test.elements[0][:2])
            text = f"{wording.analysis.flow.input_name(place) or '^' + dotted(place)} is present"
        context = all(each.context for each in said) and (bool(said) or place[0] != "io")
        found.append(Clause(text, context, test, _way(test, binders), feature))
    return sorted(found, key=lambda each: (not each.context, not (each.feature and each.feature.value)))


def _constraints_on(element: Element, pattern: Pattern) -> list[Constraint]:
    return [
        each
        for each in pattern.constraints
        if each.subject in (element.attribute, element.value) and each.relation not in ("state", "impasse")
    ]


def _way(test: Pattern, binders: dict[Term, Element]) -> list[Element]:
    way, pending = [], list(test.terms())
    while pending:
        element = binders.get(pending.pop())
        if element and element not in way and element not in test.elements:
            way.append(element)
            pending.append(element.holder)
    return way[::-1]


def _feature(wording: Wording, test: Pattern) -> Feature | None:
    footprint = wording.footprint
    scope = test.negations[0] if test.negations else test
    holders = {each.holder for each in scope.elements}
    leaves = [each for each in scope.elements if each.value not in holders]
    if len(leaves) != 1 or scope.negations:
        return None
    holder, attribute, value, _ = leaves[0]
    return Feature(footprint.place(holder, attribute), None if is_variable(value) else value)
