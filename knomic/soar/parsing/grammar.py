"""The grammar of one rule."""

from itertools import count
from typing import NoReturn, TypeAlias

from knomic.interfaces.errors import KnomicError
from knomic.soar.parsing.model import (
    Call,
    Constraint,
    Element,
    Make,
    Pattern,
    Rule,
    Source,
    Term,
    Value,
    is_variable,
    term_text,
)
from knomic.soar.parsing.tokens import END, MARKS, RELATIONS, UNARY_TESTS, tokenize

MAX_TOKENS = 1_000_000
MAX_NESTING = 50

_FLAGS = {f"|:{flag}|" for flag in ("o-support", "i-support", "default", "chunk", "interrupt", "template")}
_AFTER_VALUES = frozenset({"^", "-", ")", END})
_PREFERENCES = frozenset("+-!~<>=")


Parsed: TypeAlias = dict[str | tuple[str | int, ...], Rule]
"""Rules already parsed, by text and by words. Those that differ only in names and layout share parts."""


def parse_rule(source: Source, parsed: Parsed) -> Rule:
    if twin := parsed.get(source.body):
        return Rule(twin.name, twin.flags, twin.conditions, twin.makes, twin.calls, source)
    return parsed.setdefault(source.body, _parse(source, parsed))


def _parse(source: Source, parsed: Parsed) -> Rule:
    try:
        tokens = tokenize(source.body)
        if len(tokens) > MAX_TOKENS:
            raise KnomicError(f"it is longer than the limit of {MAX_TOKENS:,} words")
        parser = _Parser(source, tokens)
        name = term_text(parser.term())
        numbers: dict[str, int] = {}
        key = tuple(
            [t if t[0] != "<" or t in MARKS else numbers.setdefault(t, len(numbers)) for t in tokens[1:]]
        )
        if twin := parsed.get(key):
            return Rule(name, twin.flags, twin.conditions, twin.makes, twin.calls, source)
        return parsed.setdefault(key, parser.rule(name))
    except KnomicError as error:
        name = next(iter(source.body.split(maxsplit=1)), "")[:100]
        raise KnomicError(
            f"{source.path}, line {source.line}, rule {name!r}: {str(error).rstrip('.')}."
        ) from error


class _Parser:
    def __init__(self, source: Source, tokens: list[str]) -> None:
        self.source = source
        self.ahead = tokens[::-1]  # the next token is the last
        self.fresh = map("<#{}>".format, count()).__next__  # no written variable holds a `#`
        self.makes: list[Make] = []

    def fail(self, wanted: str) -> NoReturn:
        found = self.ahead[-1]
        raise KnomicError(f"expected {wanted}, found {'its end' if found == END else repr(found[:100])}")

    def accept(self, token: str) -> bool:
        if self.ahead[-1] == token:
            self.ahead.pop()
            return True
        return False

    def expect(self, token: str) -> None:
        if self.ahead[-1] != token:
            self.fail(repr(token))
        self.ahead.pop()

    def term(self) -> Term:
        if self.ahead[-1] in MARKS or self.ahead[-1][0] == '"':
            self.fail("a variable or a constant")
        return self.ahead.pop()

    def rule(self, name: str) -> Rule:
        flags, conditions, calls = set(), Pattern(), []
        while self.ahead[-1] in _FLAGS or self.ahead[-1][0] == '"':
            if (word := self.ahead.pop()) in _FLAGS:
                flags.add(term_text(word))
        self.conditions(conditions, "-->", 0)
        while self.ahead[-1] != END:
            self.expect("(")
            if self.ahead[-1] not in MARKS and is_variable(self.ahead[-1]):
                self.action(self.term())
            else:
                calls.append(self.call(0))
        if conditions.negations:
            self.localise(conditions, {})
        return Rule(name, frozenset(flags), conditions, self.makes, calls, self.source)

    def conditions(self, scope: Pattern, closer: str, depth: int) -> None:
        _limit(depth)
        while True:
            target = Pattern() if self.accept("-") else scope
            if self.accept("{"):
                self.conditions(target, "}", depth + 1)
            else:
                self.condition(target, depth)
            if target is not scope:
                _negate(target, scope)
            if self.accept(closer):
                return

    def condition(self, scope: Pattern, depth: int) -> Term:
        """`(state <s> ^a b -^c.d)`, giving the identifier that it tests."""
        _limit(depth)
        ahead = self.ahead
        self.expect("(")
        kind = ahead.pop() if ahead[-1] in ("state", "impasse") else None
        holder = self.fresh() if ahead[-1] in _AFTER_VALUES else self.test(scope)
        if kind:
            scope.constraints.append(Constraint(holder, kind, ()))
        if ahead[-1] == ")":
            scope.elements.append(Element(holder, self.fresh(), self.fresh(), False))
        while ahead[-1] != ")":
            if self.accept("-"):
                self.attribute(negated := Pattern(), holder, depth)
                _negate(negated, scope)
            else:
                self.attribute(scope, holder, depth)
        ahead.pop()
        return holder

    def attribute(self, scope: Pattern, holder: Term, depth: int) -> None:
        ahead = self.ahead
        self.expect("^")
        attribute = self.test(scope)
        while ahead[-1] == ".":
            ahead.pop()
            scope.elements.append(Element(holder, attribute, holder := self.fresh(), False))
            attribute = self.test(scope)
        while True:
            if ahead[-1] == "(":
                value = self.condition(scope, depth + 1)
            else:
                value = self.fresh() if ahead[-1] in _AFTER_VALUES or ahead[-1] == "+" else self.test(scope)
            scope.elements.append(Element(holder, attribute, value, self.accept("+")))
            if ahead[-1] in _AFTER_VALUES:
                return

    def test(self, scope: Pattern) -> Term:
        """The term that stands for what is tested. Whatever else is asked of it becomes constraints."""
        if self.ahead[-1] not in MARKS:
            return self.term()
        braced = self.accept("{")
        tests = {self.simple_test()}
        while braced and not self.accept("}"):
            tests.add(self.simple_test())
        equal = [operands[0] for relation, operands in tests if relation == "="]
        names = [term for term in equal if is_variable(term)] or equal
        subject = names[0] if len(names) == 1 else self.fresh()
        scope.constraints += (Constraint(subject, *test) for test in sorted(tests - {("=", (subject,))}))
        return subject

    def simple_test(self) -> tuple[str, tuple[Term, ...]]:
        if self.ahead[-1] in UNARY_TESTS:
            return self.ahead.pop(), ()
        if self.accept("<<"):
            choices = set()
            while not self.accept(">>"):
                if is_variable(self.ahead[-1]):
                    self.fail("a constant")
                choices.add(self.term())
            return "<<", tuple(sorted(choices))
        relation = self.ahead.pop() if self.ahead[-1] in RELATIONS else "="
        return relation, (self.term(),)

    def action(self, subject: Term) -> None:
        while not self.accept(")"):
            self.expect("^")
            holder, attribute = subject, self.value(0)
            while self.accept("."):
                self.makes.append(Make(holder, attribute, holder := self.fresh(), "+", None))
                attribute = self.value(0)
            while True:
                value = self.value(0)
                self.makes += [Make(holder, attribute, value, *kind) for kind in self.preferences(attribute)]
                if self.ahead[-1] in ("^", ")"):
                    break

    def preferences(self, attribute: Value) -> list[tuple[str, Value | None]]:
        found: list[tuple[str, Value | None]] = []
        self.accept(",")
        while self.ahead[-1] in _PREFERENCES:
            mark = self.ahead.pop()
            binary = mark in "<>=" and (self.ahead[-1] == "(" or self.ahead[-1] not in MARKS)
            found.append((mark, self.value(0) if binary else None))
            self.accept(",")
        if attribute != "operator":  # Soar keeps only the first preference, and only if it rejects
            found = [kind for kind in found[:1] if kind[0] == "-"]
        return found or [("+", None)]

    def value(self, depth: int) -> Value:
        return self.call(depth + 1) if self.accept("(") else self.term()

    def call(self, depth: int) -> Call:
        _limit(depth)
        function = self.ahead.pop() if self.ahead[-1] in ("+", "-", "@") else term_text(self.term())
        arguments = []
        while not self.accept(")"):
            arguments.append(self.value(depth))
        return Call(function, tuple(arguments))

    def localise(self, scope: Pattern, outer: dict[Term, Term]) -> None:
        """Give the variables that a negation binds for itself names of their own."""
        bound = [term for element in scope.elements for term in element.terms if is_variable(term)]
        bound += [
            c.operands[0] for c in scope.constraints if c.relation == "=" and is_variable(c.operands[0])
        ]
        names = {term: self.fresh() if outer else term for term in bound if term not in outer} | outer
        if outer:
            new = names.get
            scope.elements = [Element(new(h, h), new(a, a), new(v, v), p) for h, a, v, p in scope.elements]
            scope.constraints = [
                Constraint(new(subject, subject), relation, tuple(new(term, term) for term in operands))
                for subject, relation, operands in scope.constraints
            ]
        visible = set(names.values())
        for loose in [c for c in scope.constraints if is_variable(c.subject) and c.subject not in visible]:
            scope.constraints.remove(loose)  # as in `(state <other> -^a)`, which is about the negation alone
            for negation in scope.negations:
                if any(loose.subject == e.holder for inner in negation.scopes() for e in inner.elements):
                    negation.constraints.append(loose)
        for negation in scope.negations:
            self.localise(negation, names)


def _limit(depth: int) -> None:
    if depth > MAX_NESTING:
        raise KnomicError(f"it nests deeper than the limit of {MAX_NESTING}")


def _negate(pattern: Pattern, scope: Pattern) -> None:
    if not pattern.elements and len(pattern.negations) == 1:  # two negations cancel
        inner = pattern.negations[0]
        scope.elements += inner.elements
        scope.constraints += inner.constraints + pattern.constraints
        scope.negations += inner.negations
    else:
        scope.negations.append(pattern)
