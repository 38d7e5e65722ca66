"""Reading advice files, which are in the paper's syntax."""

from functools import cache
from typing import Any

from lark import Lark, Token

from knomic.interfaces.errors import KnomicError
from samuel.advice.theory import Declaration, Literal, Statement, Term, Theory, is_variable
from samuel.notation import GRAMMAR, Values, ValueSet, parse

_GRAMMAR = r"""
start: (_HEADING | sensor | action | fact | rule | advice | otherwise)*
sensor: "SENSOR"i _declaration
action: "ACTION"i _declaration
_declaration: term "IS"i name [":" labels] "."
labels: label ("," label)*
label: NAME [selection]
fact: literal "."
rule: "IF"i conditions "THEN"i literal "."
advice: ["IF"i conditions "THEN"i] "ACHIEVE"i literal "."
otherwise: "OTHERWISE"i exploration "."
!exploration: "partial"i | "random"i
conditions: literal ("AND"i literal)*
literal: term [(EQUAL | UNEQUAL) (NAME | number | selection)]
term: NAME ("(" NAME ("," NAME)* ")")?
EQUAL: "="
_HEADING.2: /(facts|advice|(domain-specific[ \t]+)?(nonop[ \t]+)?rules)[ \t]*:/i
"""


class _Parts(Values):
    def term(self, names: list[Token]) -> Term:
        return Term(names[0].lower(), tuple(map(str, names[1:])))

    def literal(self, parts: list[Any]) -> Literal:
        term, relation, value = parts
        if isinstance(value, int | float):
            value = ValueSet((value,))
        return Literal(term, str(value) if isinstance(value, Token) else value, relation in (None, "="))

    def label(self, parts: list[Any]) -> tuple[str, ValueSet | None]:
        return str(parts[0]), parts[1]

    def labels(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(parts)

    conditions = labels


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR + GRAMMAR, parser="lalr", propagate_positions=True, maybe_placeholders=True)


def parse_advice(text: str, source: str = "The advice") -> Theory:
    declarations: list[Declaration] = []
    facts: list[Literal] = []
    otherwise: set[str] = set()
    statements: dict[str, list[Statement]] = {"rule": [], "advice": []}
    for statement in _Parts().transform(parse(_parser(), text, source)).children:
        place, parts = f"{source}, line {statement.meta.line}", statement.children
        if statement.data in statements:
            statements[statement.data].append(Statement(parts[0] or (), parts[1], place))
        elif statement.data == "otherwise":
            otherwise.add(parts[0].children[0].lower())
        elif statement.data == "fact":
            _refuse_variables(place, *parts[0].term.objects, parts[0].value)
            facts.append(parts[0])
        else:
            term, signal, labels = parts[0], parts[1], parts[2] or ()
            _refuse_variables(place, *term.objects, *(label for label, _ in labels))
            declarations.append(Declaration(term, statement.data == "action", signal, labels, place))
    rules, advice = tuple(statements["rule"]), tuple(statements["advice"])
    return Theory(tuple(declarations), tuple(facts), rules, advice, frozenset(otherwise))


def _refuse_variables(place: str, *symbols: object) -> None:
    for symbol in filter(is_variable, symbols):
        raise KnomicError(
            f"{place}: {symbol} is capitalised, so it is a variable. Only rules and advice have those."
        )
