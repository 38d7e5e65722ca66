"""One rule as a condition and some writes. What it reads from a state stays `Stored`, to be resolved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from typing import NamedTuple, TypeAlias

from knomic.interfaces.columns import Column
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, negation
from knomic.program.simplifying import compared, present
from knomic.program.words import words
from knomic.rules.lifting.lifted import FLOAT, OTHER_TYPE, Tested, float_test
from knomic.rules.places import ANY, INPUT, LONGEST, OUTPUT, Place
from knomic.soar.parsing import model
from knomic.soar.parsing.model import Rule, term_text, term_value

OPERATOR, PROPOSED = ("operator",), ("proposed",)
NEW = t.Const(True)
"""The value of an identifier that a rule makes. A command with no parameters is true."""

_CONTEXT = ("name", "id", "operator", "superstate", "problem-space")  # each state has its own
_KEYS = ("id", "name", "action", "parent")  # what tells a record from the others, best first
_RECORDS = {("running",), ("sent",), PROPOSED}
_FIXTURES = {(), ("io",), INPUT, OUTPUT}
RELATIONS: dict[str, t.Relation] = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "=", "<>": "!="}
_CHAINED = ("+", "-", "*", "min", "max")
_PLAIN_CALLS = {"/": 2, "abs": 1, "sqrt": 1, "sin": 1, "cos": 1, "atan2": 2, "int": 1}


@dataclass(frozen=True)
class Stored(t.Term):
    """The values at a path of attributes. `record` picks one of several objects: `("name", "climb")`."""

    place: Place
    record: tuple[str, str] | None = None


class Write(NamedTuple):
    target: Stored
    value: t.Term
    preference: str
    referent: t.Term | None
    integral: bool  # the value is written as an integer


@dataclass(slots=True, eq=False)
class Translation:
    rule: Rule
    condition: t.Term
    writes: list[Write]
    read: set[str]  # the inputs whose every change makes the rule fire again
    on_top: bool
    proposes: bool
    selected: bool  # it tests a selected operator
    local: bool  # it reads or writes its own state, which need not be the top one
    caveat: str  # why the condition may not be just the rule's
    own: set[str]  # the attributes of its own state that it mentions
    tested: list[Tested]
    lacking: Callable[[Set[str]], t.Term]  # the condition in a state that lacks some attributes

    @property
    def persists(self) -> bool:
        flags = self.rule.flags
        return ":o-support" in flags or (self.selected and ":i-support" not in flags and not self.proposes)

    @property
    def indifferent(self) -> bool:
        return any(each.preference == "=" for each in self.writes)

    def written(self, *place: str) -> list[t.Term]:
        return [w.value for w in self.writes if w.target.place == place and w.preference == "+"]


Translated: TypeAlias = dict[Hashable, dict[int, Translation]]
"""The work that files share, on the rules that were parsed as twins."""


class _Setting(NamedTuple):
    """What a rule's paths lead to, in its file."""

    links: frozenset[str]  # the attributes that lead to another state
    inputs: Mapping[str, Column]
    shortcuts: Mapping[str, Place]  # the attributes of a state that stand for the input or output link


def translate(
    rules: Sequence[Rule], links: frozenset[str], inputs: Mapping[str, Column], translated: Translated
) -> list[Translation]:
    """`links` are the attributes that lead to another state."""

    def each_with(shortcuts: Mapping[str, Place]) -> Iterator[Translation]:
        setting = _Setting(links, inputs, shortcuts)
        twins = translated.setdefault((links, tuple(inputs.items()), tuple(shortcuts.items())), {})
        for rule in rules:
            if twin := twins.get(key := id(rule.conditions)):
                yield replace(twin, rule=rule)
            else:
                yield twins.setdefault(key, _Translator(rule, setting).translation())

    plain = list(each_with({}))
    return list(each_with(shortcuts)) if (shortcuts := _shortcuts(plain)) else plain


def _shortcuts(rules: list[Translation]) -> dict[str, Place]:
    """Such as `^il`, where rules only ever give that the input link, and test nothing to do so."""
    given = defaultdict(set)
    for each in rules:
        for target, value, preference, *_ in each.writes:
            place = value.place if isinstance(value, Stored) else None
            if len(target.place) == 1 and (place != target.place or preference != "+"):
                sure = place in (INPUT, OUTPUT) and each.condition in _ALWAYS and not each.persists
                given[target.place[0]].add(place if sure else None)
    return {name: place for name, (place, *others) in given.items() if place and not others and name != ANY}


def _lacking(rule: Rule, setting: _Setting, absent: Set[str]) -> t.Term:
    return _Translator(rule, setting, absent).condition()


def text_of(term: t.Term | None) -> str | None:
    """The symbol that a constant stands for."""
    if not isinstance(term, t.Const):
        return None
    return str(term.value).lower() if isinstance(term.value, bool) else str(term.value)


def plain_words(term: t.Term) -> str:
    """For a message about a term that may not yet be in the language's own terms."""
    return words(term) if isinstance(term, t.Const | t.Input | t.Opaque) else "a computed value"


@lru_cache(maxsize=1 << 14)
def constant(symbol: str) -> t.Const:
    return t.Const({"true": True, "false": False}.get(symbol, term_value(symbol)))


def called(function: str, arguments: tuple[t.Term, ...]) -> t.Term | None:
    """One of Soar's functions, if the language has it."""
    match function, arguments:
        case (("float" | "+" | "*" | "min" | "max"), (only,)):
            return only
        case "round-off", (number, t.Const(1)):
            return t.call("round", number)
        case "-", (only,):
            return t.call("-", only)
        case _, (_, _, *_) if function in _CHAINED:
            return reduce(lambda left, right: t.call(function, left, right), arguments)
    return t.Call(function, arguments) if _PLAIN_CALLS.get(function) == len(arguments) else None


_stored = lru_cache(maxsize=1 << 14)(Stored)  # rules mostly walk the same few paths
_input = lru_cache(maxsize=1 << 14)(t.Input)


class _Translator:
    def __init__(self, rule: Rule, setting: _Setting, absent: Set[str] = frozenset()) -> None:
        self._rule, self._setting, self._absent = rule, setting, absent
        self._links, self._inputs, self._shortcuts = setting
        self._own: set[str] = set()
        self._bound: dict[str, Stored] = {}
        self._choices: dict[str, tuple[str, ...]] = {}
        self._local = self._selected = False
        self._caveat = ""
        self._tested: list[Tested] = []
        scope = rule.conditions
        states = [each.subject for each in scope.constraints if each.relation in ("state", "impasse")]
        above = {each.value for each in scope.elements if each.attribute in self._links}
        own = next((each for each in states if each not in above), states[0] if states else "")
        self._on_top = (own, "superstate", "nil", False) in scope.elements
        self._bound[own] = _stored(())

    def condition(self) -> t.Term:
        return self._condition(self._rule.conditions, positive=True)

    def translation(self) -> Translation:
        condition = self.condition()
        leaves = (self._bound.get(each.value) for each in self._rule.conditions.elements)
        read = {".".join(each.place[2:]) for each in leaves if each and each.place[:2] == INPUT}
        writes = list(self._writes())
        proposes = any(w.target.place == OPERATOR and w.value is NEW and w.preference == "+" for w in writes)
        traits = self._on_top, proposes, self._selected, self._local, self._caveat, self._own, self._tested
        lacking = partial(_lacking, self._rule, self._setting)
        return Translation(self._rule, condition, writes, read, *traits, lacking)

    def _condition(self, scope: model.Pattern, positive: bool) -> t.Term:
        bound, tests, waiting = self._bound, list[t.Term](), scope.elements
        holders = {each.holder for each in waiting}
        tested = holders | {each.subject for each in scope.constraints}
        tested.update(operand for each in scope.constraints for operand in each.operands)
        while waiting:
            later = []
            for element in waiting:
                holder, attribute, value, acceptable = element
                if holder not in bound:
                    later.append(element)
                    continue
                if (
                    not positive
                    and attribute[0] == "<"
                    and len(scope.elements) == 1
                    and self._is_value(holder)
                ):
                    return t.FALSE  # it only tells `a` from the object that holds `a.b`
                place = self._step(bound[holder], "proposed" if acceptable else attribute)
                if self._absent and not bound[holder].place and place.place[0] in self._absent:
                    return t.FALSE
                self._selected |= positive and place.place[-1:] == OPERATOR
                if value[0] != "<":
                    tests.append(self._test(place, "=", value))
                elif value in bound:
                    tests.append(self._compare(place, "=", self._term(bound[value])))
                else:
                    bound[value] = self._picked(place, value, scope) if place.place in _RECORDS else place
                    if value not in tested and not self._is_fixture(place.place):
                        tests.append(present(self._term(place)))
            if len(later) == len(waiting):
                bound[later[0].holder] = Stored(("?",))
            waiting = later
        tests += self._constraints(scope, positive)
        tests += [negation(self._condition(each, positive=False)) for each in scope.negations]
        return all_of(*tests)

    def _step(self, holder: Stored, attribute: str) -> Stored:
        """Only the attributes of `_CONTEXT` depend on the state that they are read from."""
        place, step = holder.place, ANY if attribute[0] == "<" else term_text(attribute)
        if not place:
            self._own.add(step)
            self._local |= not (self._on_top or step in _CONTEXT or step in self._links or step == "proposed")
        elif (
            place[-1] in self._links
            and self._links.issuperset(place)
            and (step not in _CONTEXT or self._on_top)
        ):
            self._local |= place[-1] == "superstate" and step not in self._links
            place = ()
        return _stored((not place and self._shortcuts.get(step)) or (*place, step), holder.record)

    def _is_fixture(self, place: Place) -> bool:
        """Whether it is always there, as is the link to the top state, by whatever name."""
        return place in _FIXTURES or (len(place) == 1 and place[0] in self._links - {"superstate"})

    def _is_value(self, variable: str) -> bool:
        place = self._bound[variable].place
        return place[:2] == INPUT and len(place) > 2

    def _picked(self, place: Stored, variable: str, scope: model.Pattern) -> Stored:
        fixed = {e.attribute: e.value for e in scope.elements if e.holder == variable and e.value[0] != "<"}
        key = next((each for each in _KEYS if each in fixed), None)
        return Stored(place.place, (key, term_text(fixed[key]))) if key else place

    def _constraints(self, scope: model.Pattern, positive: bool) -> Iterator[t.Term]:
        for subject, relation, operands in sorted(
            scope.constraints, key=lambda each: each.relation[0] != ">"
        ):
            if relation in ("state", "impasse") or subject not in self._bound:
                continue
            place = self._bound[subject]
            if relation == "<<":
                if positive:
                    self._choices[subject] = operands
                yield any_of(*(self._test(place, "=", each) for each in operands))
            elif relation not in RELATIONS:
                yield t.Opaque(f"^{'.'.join(place.place)} {relation}")
            elif (
                relation[1:] == "=" and (subject, "><"[relation == ">="] + "=", operands) in scope.constraints
            ):
                yield compared(self._term(place), "=", self._value(operands[0]))  # 5 and 5.0 alike
            else:
                yield self._test(place, RELATIONS[relation], operands[0])

    def _test(self, place: Stored, relation: t.Relation, symbol: str) -> t.Term:
        test = self._compare(place, relation, self._value(symbol))
        if not (model.is_number(symbol) and relation in ("=", "!=") and isinstance(test, t.Compare)):
            return test
        number = term_value(symbol)
        if not (isinstance(test.left, t.Input) and float(number).is_integer()):
            return test
        self._tested.append((test.left.name, float(number), type(number).__name__))
        if test.left.name + FLOAT not in self._inputs:
            return test
        is_float = float_test(test.left.name)
        same = all_of(replace(test, relation="="), is_float if isinstance(number, float) else t.Not(is_float))
        return same if relation == "=" else all_of(present(test.left), negation(same))

    def _compare(self, place: Stored, relation: t.Relation, right: t.Term) -> t.Term:
        left = self._term(place)
        column = self._inputs.get(left.name) if isinstance(left, t.Input) else None
        if left == right and not column and place.place[0] not in ("now", "before"):
            return t.Opaque(f"^{'.'.join(place.place)} {relation} another of its values")
        if isinstance(left, t.Input) and isinstance(right, t.Const):
            if isinstance(right.value, bool) and column and column.kind == "text":
                return t.Compare(left, relation, t.Const(text_of(right)))
            whole = column and column.kind == "int" and isinstance(right.value, int)
            if relation in ("=", "!=") and not (isinstance(right.value, bool | str) or whole):
                self._caveat = f"tests {left.name} for {right.value}, {OTHER_TYPE}"
        return t.Compare(left, relation, right)

    def _term(self, place: Stored) -> t.Term:
        if place.place[:2] != INPUT or ANY in place.place or place.place == INPUT:
            return place
        for end in range(3, len(place.place) + 1):
            column = self._inputs.get(name := ".".join(place.place[2:end]))
            if column and column.kind == "objects":
                return place
        return t.Clock() if column is CLOCK else _input(name)

    def _value(self, value: model.Value) -> t.Term:
        if isinstance(value, str):
            if value[0] != "<":
                return constant(value)
            return self._term(self._bound[value]) if value in self._bound else NEW
        arguments = tuple(map(self._value, value.arguments))
        return called(value.function, arguments) or t.Opaque(f"({value.function} ...)")

    def _writes(self) -> Iterator[Write]:
        """An object that the rule puts somewhere has its parts there."""
        places, waiting = dict(self._bound), self._rule.makes
        holders = {each.holder for each in waiting}
        sent = {each for each in holders if each in places and places[each].place[:2] == OUTPUT}
        for holder, _, value, *_ in waiting if sent else ():
            if isinstance(value, str) and value in holders and holder in sent:
                places.pop(value, None)
                sent.add(value)
        while waiting:
            later = []
            for make in waiting:
                holder, attribute, value, preference, referent = make
                if holder not in places:
                    later.append(make)
                    continue
                target = self._step(places[holder], attribute if isinstance(attribute, str) else "<")
                if isinstance(value, str) and value in holders and value not in places:
                    deep = len(target.place) > LONGEST and target.place[:2] != OUTPUT  # as in a linked list
                    places[value] = _NOWHERE if deep else target
                    if target.place != OPERATOR:
                        continue
                removed = self._choices.get(value, ()) if preference == "-" and isinstance(value, str) else ()
                integral = value.lstrip("-").isdigit() if isinstance(value, str) else value.function == "int"
                other = None if referent is None else self._value(referent)
                for each in removed or [value]:
                    yield Write(target, self._value(each), preference, other, integral)
            if len(later) == len(waiting):
                places[later[0].holder] = _NOWHERE
            waiting = later


_NOWHERE = Stored(("?",))
_ALWAYS = (t.TRUE, t.Compare(Stored(("superstate",)), "=", t.Const("nil")))
CLOCK = Column("sensor", "the time", "float", "s")
"""Stands among the inputs under the name of the one that holds the time."""
