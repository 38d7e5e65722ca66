"""Which inputs a loaded agent can see. Sending an input is most of a step's cost, so the rest stay out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from knomic.soar.parsing.model import Call, Rule, Term, is_variable, parts, term_text

InputPath: TypeAlias = tuple[str, ...]
_Attributes: TypeAlias = set[str | None]  # None stands for one that is only known when a rule fires


@dataclass
class SeenInputs:
    """Errs towards sending: an input that is left out can change nothing that the agent does."""

    paths: set[InputPath] = field(default_factory=set)  # named by some condition
    whole: set[InputPath] = field(default_factory=set)  # anything below these may matter

    def __contains__(self, name: str) -> bool:
        path = tuple(name.split("."))
        return path in self.paths or any(path[:length] in self.whole for length in range(len(path)))

    @property
    def names(self) -> list[str]:
        """The paths that no rule follows further."""
        return sorted(".".join(path) for path in self.paths - {path[:-1] for path in self.paths})


class _Test(NamedTuple):
    holder: Term
    attributes: tuple[str, ...]  # empty where any attribute may match
    value: Term
    scope: int  # shared by the tests that are negated together, and by those that are not negated


class _Reach:
    """What one rule tests, and the attributes under which it stores each variable."""

    def __init__(self, rule: Rule) -> None:
        scopes = list(rule.conditions.scopes())
        constraints = [each for scope in scopes for each in scope.constraints]
        choices = {each.subject: each.operands for each in constraints if each.relation == "<<"}
        self.states = {each.subject for each in constraints if each.relation in ("state", "impasse")}
        self.tests = []
        for number, scope in enumerate(scopes):
            for holder, attribute, value, _ in scope.elements:
                terms = choices.get(attribute, ()) if is_variable(attribute) else (attribute,)
                self.tests.append(_Test(holder, tuple(map(term_text, terms)), value, number))
        self.stored: dict[Term, _Attributes] = {}
        for make in rule.makes:
            fixed = make.attribute
            name = None if isinstance(fixed, Call) or is_variable(fixed) else term_text(fixed)
            for term in parts(make.value):
                if isinstance(term, str) and is_variable(term):
                    self.stored.setdefault(term, set()).add(name)

    def values_of(self, attributes: _Attributes) -> set[Term]:
        return {test.value for test in self.tests if not attributes.isdisjoint(test.attributes)}

    def follow(self, holder: Term, path: InputPath, seen: SeenInputs, visited: Collection[Term] = ()) -> None:
        """Add what the rule tests below `holder`, which stands at `path` on the input link."""
        for test in (each for each in self.tests if each.holder == holder):
            if not test.attributes or holder in visited:
                seen.whole.add(path)
            # Any child can make its parent exist, which matters unless the rule also needs a named one.
            narrowed = any(each.holder == test.value and each.scope == test.scope for each in self.tests)
            for attribute in test.attributes if holder not in visited else ():
                seen.paths.add((*path, attribute))
                if not narrowed or test.value in self.stored:
                    seen.whole.add((*path, attribute))
                self.follow(test.value, (*path, attribute), seen, [*visited, holder])

    def may_stray(self, ios: _Attributes, outputs: _Attributes, aliased: bool) -> bool:
        """Could a variable attribute, or an identifier that is linked to no state, lead to the inputs?"""
        if {test.holder for test in self.tests} - {test.value for test in self.tests} - self.states:
            return True
        open_ended = [test for test in self.tests if not test.attributes]
        if not open_ended:
            return False
        commands = self.values_of(outputs)
        for _ in self.tests:
            commands |= {test.value for test in self.tests if test.holder in commands}
        beside_link = self.values_of(ios) | {test.value for test in open_ended}
        return any(
            each.holder not in commands and (aliased or each.holder in beside_link) for each in open_ended
        )


def seen_inputs(rules: Sequence[Rule]) -> SeenInputs:
    reaches = [_Reach(rule) for rule in rules]
    links, ios, outputs = (_aliases(reaches, name) for name in ("input-link", "io", "output-link"))
    seen = SeenInputs()
    for reach in reaches:
        if None in links or reach.may_stray(ios, outputs, aliased=len(links) > 1):
            seen.whole.add(())
        for link in reach.values_of(links):
            reach.follow(link, (), seen)
    return seen


def _aliases(reaches: Sequence[_Reach], attribute: str) -> _Attributes:
    """`attribute`, and every attribute that rules copy its value to."""
    known: _Attributes = set()
    found: _Attributes = {attribute}
    while found != known:
        known = found
        found = known.union(
            *(each.stored.get(term, ()) for each in reaches for term in each.values_of(known))
        )
    return known
