"""A production that tests conditions and computes terms. What one rule cannot do, it asks another for."""

from __future__ import annotations

from collections.abc import Iterator

from knomic.interfaces.paths import OperatorPath
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.labels import words_for
from knomic.program.logic import all_of, conjuncts, exclusive, negation
from knomic.program.objects import Member
from knomic.soar.syntax import attribute_path, literal
from knomic.soar.writing.production import Production
from knomic.soar.writing.vocabulary import Vocabulary

# Soar adds a new value before it drops the old, so each changing value that a rule reads doubles its partial
# matches. A rule that would read more is given flags, which stay put, or parts of its formula ready made.
MOST_READINGS = 8
_EVENTS = {t.Starts: "started", t.Ends: "ended", t.Finishes: "finished"}
_FORMULAS = {
    "clip": "(min (max {0} {1}) {2})",
    "round": "(round-off {0} 1.0)",
    "atan2": "(atan2 (+ {0} 0.0) (+ {1} 0.0))",
    "seconds": "(/ (round-off (* (- {0} {1}) 1.0e+09) 1.0) 1.0e+09)",
}


def branches(term: t.Term, when: t.Term = t.TRUE) -> Iterator[tuple[t.Term, t.Term]]:
    """A term as mutually exclusive conditions, each with a value that one right-hand side can compute."""
    if m.is_condition(term):
        term = t.either(term, t.TRUE, t.FALSE)
    elif isinstance(term, t.Call) and term.function == "floor":
        nearest = t.call("round", *term.arguments)
        term = t.either(t.Compare(nearest, "<=", *term.arguments), nearest, t.call("-", nearest, t.Const(1)))
    if not isinstance(term, t.Cases):
        if term != t.NOTHING and when != t.FALSE:
            yield when, term
        return
    for own, case in zip(exclusive(all_of(when, each.when) for each in term.cases), term.cases, strict=True):
        yield from branches(case.value, own)


def objects_of(term: t.Term) -> str:
    """The list for each of whose objects a term has a value of its own, if there is one."""
    return next((part.objects for part in t.parts_of(term) if isinstance(part, m.Each)), "")


class Rule(Production):
    def __init__(
        self, vocabulary: Vocabulary, *name: str, on_top: bool = False, persistent: bool = False
    ) -> None:
        super().__init__(vocabulary.rule_name(*name), on_top, persistent)
        self._words = vocabulary

    @property
    def input_link(self) -> str:
        return self.fixture("io.input-link", "<in>")

    @property
    def drawn(self) -> str:
        return self.bind("drawn", self.top, "drawn")

    def each(self, objects: str) -> str:
        """The object in question, with what has been worked out for it."""
        return self.fixture(self._words.each(objects), "<each>")

    def holder(self, term: t.Term, is_flag: bool) -> str:
        """What a term's flag or value stands on."""
        if objects := objects_of(term):
            return self.each(objects)
        return self.top if is_flag else self.fixture("now", "<now>")

    def run_of(self, operator: OperatorPath) -> str:
        """The record of a running operator."""
        run = self.bind("run", self.top, "running", operator)
        self.test(run, f"^{self._words.key_attribute} {self._words.key(operator)}")
        return run

    def require(self, condition: t.Term, defining: bool = False) -> None:
        """A threshold becomes a flag, so that it stands once. Only the rule `defining` it tests it."""
        words, parts = self._words, conjuncts(condition)
        is_wide = parts[1:] and len(set().union(*map(_direct_readings, parts))) > MOST_READINGS
        for part in parts:
            match part:
                case t.Compare(t.Named(name), "=", t.TRUE) if m.is_condition(
                    words.machine.definitions[name].term
                ):
                    self.test(self.top, f"^flag {words.defined(name, is_flag=True)}")
                case _ if is_wide and _direct_readings(part):
                    self._flagged(part)
                case t.Compare() if defining or _is_plain(part):
                    self._compare(part)
                case t.Compare() | t.Or():
                    self._flagged(part)
                case t.Present(term):
                    self._present(term)
                case t.Not(t.Or(alternatives)):
                    self.require(all_of(*map(negation, alternatives)), defining)
                case t.Not(t.Starts(t.EPISODE)):
                    self.test(self.top, "^begun true")
                case t.Not(denied):
                    inner = self.negation()
                    inner.require(denied, defining)
                    self.forbid(inner)
                case t.Running(operator):
                    self.test(self.top, f"^running.{words.key_attribute} {words.key(operator)}")
                case t.Starts(t.EPISODE):
                    self.test(self.top, "-^begun")
                case t.Starts(operator) | t.Ends(operator) | t.Finishes(operator):
                    self.test(self.top, f"^{_EVENTS[type(part)]} {words.key(operator)}")
                case m.Spent(operator, action):
                    self.test(self.run_of(operator), f"^sent {literal(action)}")
                case _:
                    raise AssertionError(part)

    def value(self, term: t.Term) -> str:
        """A constant or a variable that stands for the term on the left-hand side."""
        if isinstance(term, t.Const):
            assert term.value is not None
            return literal(term.value)
        owner, attribute = self._slot(term)
        fresh = (owner, attribute, None) not in self._bound
        variable = self.bind(words_for(self._words.machine, term), owner, attribute)
        if fresh and self._has_children(term):
            self._negations.append(f"-({variable} ^{self.variable('part')})")
        return variable

    def expression(self, term: t.Term, room: int = MOST_READINGS) -> str:
        """The term as right-hand-side arithmetic, which has `room` for about so many readings."""
        readings = _readings(term)
        if not isinstance(term, t.Call) or term in readings or room <= 1 < len(readings):
            return self.value(term)

        def operand(argument: t.Term) -> str:
            return self.expression(argument, room - len(readings - _readings(argument)))

        function, arguments = term.function, term.arguments
        if function in ("/", "sqrt") and not isinstance(arguments[-1], t.Const):  # else it has no value
            self._compare(t.Compare(arguments[-1], "!=" if function == "/" else ">=", t.Const(0)))
            operands = [*map(operand, arguments[:-1]), self.value(arguments[-1])]
        else:
            operands = [*map(operand, arguments)]
        if function == "*" and self._words.machine.sorts.get(term) != "int":  # it must not overflow
            operands = self._with_a_float(arguments, operands)
        if function == "wrap":
            angle, low, high = operands[0], float(operands[1]), float(operands[2])
            turns = f"(round-off (- (/ (- {angle} {literal(low)}) {literal(high - low)}) 0.499999999999) 1.0)"
            return f"(- {angle} (* {literal(high - low)} {turns}))"
        return (
            _FORMULAS[function].format(*operands)
            if function in _FORMULAS
            else f"({function} {' '.join(operands)})"
        )

    def _flagged(self, condition: t.Term) -> None:
        label = self._words.asked(condition, True, words_for(self._words.machine, condition))
        self.test(self.holder(condition, True), f"^flag {label}")

    def _with_a_float(self, arguments: tuple[t.Term, ...], operands: list[str]) -> list[str]:
        constant = [isinstance(each, t.Const) for each in arguments]
        if any(constant):
            return [
                literal(float(text)) if fixed else text
                for fixed, text in zip(constant, operands, strict=True)
            ]
        return [f"(float {operands[0]})", *operands[1:]]

    def _slot(self, term: t.Term) -> tuple[str, str]:
        """The object and attribute that hold a term's value."""
        words = self._words
        match term:
            case t.Input(name):
                return self.input_link, attribute_path(name)
            case t.Clock():
                return self.input_link, attribute_path(words.machine.program.time_input)
            case t.Named(name):
                return self.fixture("now", "<now>"), words.defined(name)
            case m.Before(name):
                return self.fixture("before", "<before>"), words.defined(name)
            case m.Sent(action):
                return self.fixture("issued", "<issued>"), literal(action)
            case m.Drawn(action):
                return self.drawn, literal(action)
            case m.Each(objects, field):
                self._whole.test(self.each(objects), "^object <object>")
                return "<object>", attribute_path(field)
            case Member(pick, field):
                return self.bind(pick, *self._slot(t.Named(pick))), attribute_path(field)
        return self.holder(term, False), words.asked(term, False, words_for(words.machine, term))

    def _has_children(self, term: t.Term) -> bool:
        """Whether the attribute also leads to an object, as `a` does beside `a.b`."""
        match term:
            case m.Each(objects, field):
                return f"{objects}.{field}" in self._words.input_parents
            case Member(pick, field):
                first = self._words.machine.definitions[pick].term
                return isinstance(first, m.First) and self._has_children(m.Each(first.objects, field))
        return isinstance(term, t.Input) and term.name in self._words.input_parents

    def _present(self, term: t.Term) -> None:
        if self._has_children(term):
            self.value(term)
        else:
            owner, attribute = self._slot(term)
            self.test(owner, f"^{attribute}")

    def _compare(self, condition: t.Compare) -> None:
        left, relation = condition.left, condition.relation
        right, numeric = self.value(condition.right), self._is_numeric(condition)
        if relation == "!=" and numeric:
            self._present(left)
            equal = self.negation()
            equal._compare(t.Compare(left, "=", condition.right))
            self.forbid(equal)
            return
        if relation == "=":
            tests = [f">= {right}", f"<= {right}"] if numeric else [right]  # 5 and 5.0 match alike
        else:
            tests = [f"{'<>' if relation == '!=' else relation} {right}"]
        if self._has_children(left) and tests != [right]:
            tests.insert(0, self.value(left))
        owner, attribute = self._slot(left)
        self.test(
            owner, f"^{attribute} {tests[0]}" if len(tests) == 1 else f"^{attribute} {{ {' '.join(tests)} }}"
        )

    def _is_numeric(self, condition: t.Compare) -> bool:
        term = condition.right if isinstance(condition.right, t.Const) else condition.left
        return isinstance(term, t.Call) or self._words.machine.sort_of(term) in ("int", "float")


def _readings(term: t.Term) -> set[t.Term]:
    """The values that a right-hand side needs to compute it."""
    if isinstance(term, t.Call) and term.function != "floor":
        return set().union(*map(_readings, term.arguments))
    return set() if isinstance(term, t.Const) else {term}


def _direct_readings(test: t.Term) -> set[t.Term]:
    """Those of a test that needs no flag, and that an old and a new value may both pass."""
    match test:
        case t.Present(term):
            return {term}
        case t.Compare(_, "=", t.Const()):
            return set()
        case t.Compare(left, _, right) if _is_plain(test):
            return {each for each in (left, right) if not isinstance(each, t.Const)}
    return set()


def _is_plain(condition: t.Compare) -> bool:
    """Whether it is a test for a symbol, or for equality with another value, which needs no flag."""
    number = isinstance(condition.right, t.Const) and not isinstance(condition.right.value, bool | str)
    return condition.relation in ("=", "!=") and not number
