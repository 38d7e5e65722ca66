"""Terms in words, which are the language's own."""

from enum import IntEnum
from typing import Any

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.memory import Held
from knomic.program.objects import ID, Field, Member, Pick
from knomic.program.phrases import Slot, phrase_for, slot_of
from knomic.program.scope import CONSTANTS, Scope, name_words, number_words


class Level(IntEnum):
    """How tightly a form binds. One that is looser than its place allows goes in brackets."""

    CASES = 0
    OPEN = 1  # a phrase that ends in a clause
    OR = 2
    AND = 3
    NOT = 4
    HELD = 5
    COMPARE = 6
    SUM = 7
    PRODUCT = 8
    SIGN = 9
    PHRASE = 10
    ATOM = 11


ARITHMETIC = {"+": Level.SUM, "-": Level.SUM, "*": Level.PRODUCT, "/": Level.PRODUCT}
_NO_NAMES = Scope()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def value_words(value: Value | None) -> str:
    return words(t.Const(value))


def operator_name(path: OperatorPath) -> str:
    return _NO_NAMES.operator_words(path)


def words(term: t.Term, scope: Scope = _NO_NAMES, level: Level = Level.CASES) -> str:
    return _Speaker(scope, "").say(term, level)


class _Speaker:
    """`objects` is the list whose fields go by their own names."""

    def __init__(self, scope: Scope, objects: str) -> None:
        self._scope, self._objects = scope, objects

    def say(self, term: t.Term, level: Level) -> str:
        text, own = self._form(term)
        return text if own >= level else f"({text})"

    def _form(self, term: t.Term) -> tuple[str, Level]:
        say = self.say
        match term:
            case t.Const(str() as text):
                return self._scope.text_words(text, self._objects), Level.ATOM
            case t.Const(None | bool() as value):
                return next(word for word, each in CONSTANTS.items() if each is value), Level.ATOM
            case t.Const(int() | float() as number):
                return number_words(number), Level.SIGN if number < 0 else Level.ATOM
            case t.Input(name) | t.Named(name):
                return self._own(name), Level.ATOM
            case Member(pick, field):
                return self._own(f"{pick}.{field}"), Level.ATOM
            case Field(name):
                return name_words(name), Level.ATOM
            case t.Call("-", (t.Const() as inner,)):
                return f"-({say(inner, Level.CASES)})", Level.SIGN
            case t.Call("-", (inner,)):
                return f"-{say(inner, Level.PHRASE)}", Level.SIGN
            case t.Call(sign, (left, right)) if sign in ARITHMETIC:
                level = ARITHMETIC[sign]
                return f"{say(left, level)} {sign} {say(right, Level(level + 1))}", level
            case t.Call("min" | "max" as function, (t.Call(same, first), *rest)) if same == function:
                return self._form(t.Call(function, (*first, *rest)))
            case t.Call("sqrt", (squares,)) if len(offsets := t.offsets_of(squares)) > 1:
                return self._form(t.Call(t.DISTANCE, offsets))
            case t.Call(function, arguments):
                return f"{function}({', '.join(say(each, Level.CASES) for each in arguments)})", Level.ATOM
            case t.Compare(left, relation, right):
                return f"{say(left, Level.SUM)} {relation} {say(right, Level.SUM)}", Level.COMPARE
            case t.Present(inner):
                return f"{say(inner, Level.SUM)} is present", Level.COMPARE
            case t.Not(t.Present(inner)):
                return f"{say(inner, Level.SUM)} is absent", Level.COMPARE
            case t.Not(inner):
                return f"not {say(inner, Level.PHRASE)}", Level.NOT
            case t.And(conditions):
                return " and ".join(say(each, Level.NOT) for each in conditions), Level.AND
            case t.Or(conditions):
                return " or ".join(say(each, Level.AND) for each in conditions), Level.OR
            case Held(condition, seconds):
                return f"{say(condition, Level.COMPARE)} for {say(seconds, Level.SUM)} s", Level.HELD
            case t.Cases(cases):
                return self._cases(cases), Level.CASES
            case t.Table():
                return self._table(term), Level.PHRASE
            case t.Opaque(text):
                return f"[{text}]", Level.ATOM
            case Pick():
                return self._pick(term), Level.CASES
        return self._phrase(term)

    def _own(self, name: str) -> str:
        return "own " * (name in self._scope.fields.get(self._objects, ())) + name_words(name)

    def _cases(self, cases: tuple[t.Case, ...]) -> str:
        said = [f"{self.say(value, Level.OR)} if {self.say(when, Level.OR)}" for when, value in cases]
        if len(cases) > 1 and cases[-1].when == t.TRUE:
            said[-1] = self.say(cases[-1].value, Level.OR)
        return " otherwise ".join(said)

    def _table(self, table: t.Table) -> str:
        entries = [
            f"{self.say(key, Level.SIGN)}: {self.say(value, Level.OR)}" for key, value in table.entries
        ]
        if table.otherwise != t.NOTHING:
            entries.append(f"otherwise: {self.say(table.otherwise, Level.OR)}")
        return f"table of {self.say(table.key, Level.ATOM)} {{{', '.join(entries)}}}"

    def _pick(self, pick: Pick) -> str:
        inner = _Speaker(self._scope, pick.objects)
        clauses = [f"then {end} {inner.say(key, Level.SUM)}" for end, key in pick.keys]
        if clauses:
            clauses[0] = f"with{clauses[0].removeprefix('then')}"
        if pick.where != t.TRUE:
            clauses.append(f"where {inner.say(pick.where, Level.OR)}")
        if pick.keep != t.FALSE:
            lasting = pick.keep == t.TRUE
            clauses.append(
                "kept until it goes" if lasting else f"kept while {inner.say(pick.keep, Level.OR)}"
            )
        if pick.when != t.FALSE:
            clauses.append(f"chosen when {self.say(pick.when, Level.OR)}")
        if pick.by != ID:
            clauses.append(f"known by {name_words(pick.by)}")
        return f"the {name_words(pick.objects)} {', '.join(clauses)}".rstrip()

    def _phrase(self, term: t.Term) -> tuple[str, Level]:
        phrase = phrase_for(term)
        inner = _Speaker(self._scope, getattr(term, "objects", self._objects))
        said = [
            inner._slot(slot, getattr(term, item[1:-1])) if (slot := slot_of(item)) else item
            for item in phrase.items
        ]
        return " ".join(said), Level.OPEN if phrase.is_open else Level.PHRASE if len(said) > 1 else Level.ATOM

    def _slot(self, slot: Slot, value: Any) -> str:
        match slot:
            case "operator":
                return self._scope.operator_words(value)
            case "operators":
                return f"({', '.join(map(self._scope.operator_words, value))})"
            case "action" | "objects":
                return name_words(value)
        return self.say(value, Level.ATOM if slot == "operand" else Level.OR)
