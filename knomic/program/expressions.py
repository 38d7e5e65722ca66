"""Parsing terms."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, reduce
from itertools import takewhile
from math import isfinite
from typing import Any, Literal, cast, get_args

from knomic.interfaces.errors import suggestion
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import terms as t
from knomic.program.memory import Held
from knomic.program.objects import Field, Key, Member, Pick
from knomic.program.phrases import PHRASES, Phrase, Slot, slot_of
from knomic.program.scope import CONSTANTS, PAUSE, RESERVED, Scope
from knomic.program.statements import IDLE
from knomic.program.tokens import Tokens, near_miss
from knomic.program.words import ARITHMETIC, Level

MOST_NESTING = 30
JOINING_WORDS = ("and", "or", "if", "otherwise", "for", "is", "since", "until", "where")
RELATIONS: tuple[t.Relation, ...] = get_args(t.Relation)
_INTEGERS = range(-(2**63), 2**63)


@cache
def _lead(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(takewhile(lambda item: not slot_of(item), items))


def _opening_with(slot: Slot | None) -> list[Phrase]:
    """Those with the most words before their next slot first."""
    found = [each for each in PHRASES if slot_of(each.items[0]) == slot]
    return sorted(found, key=lambda each: -len(_lead(each.items[bool(slot) :])))


_PREFIXES, _ABOUT_OPERATORS, _POSTFIXES = map(_opening_with, (None, "operator", "operand"))
_FORMS = {
    each.items[0]: "`" + " ".join(item[1:-1].upper() if slot_of(item) else item for item in each.items) + "`"
    for each in sorted(_PREFIXES, key=lambda each: -len(each.items))
}
"""The shortest phrase that each word opens."""


class TermParser:
    """Reads terms from `tokens`. `picks` gives the list that each picked object comes from."""

    def __init__(self, tokens: Tokens, scope: Scope, picks: dict[str, str] | None = None) -> None:
        self._tokens, self._scope, self._picks = tokens, scope, picks or {}
        self._objects, self._depth = "", 0

    def term(self) -> t.Term:
        tokens, value = self._tokens, self.clause()
        cases = []
        while tokens.takes("if"):
            cases.append(t.Case(self.clause(), value))
            if not tokens.takes("otherwise"):
                return t.Cases(tuple(cases))
            value = self.clause()
        return t.Cases((*cases, t.Case(t.TRUE, value))) if cases else value

    def clause(self) -> t.Term:
        """Anything but cases."""
        return self._joined("or", t.Or, lambda: self._joined("and", t.And, self._negation))

    def arithmetic(self, level: Level = Level.SUM) -> t.Term:
        if level == Level.SIGN:
            return self._signed()
        term = self.arithmetic(Level(level + 1))
        while (token := self._tokens.peek()).sort == "sign" and ARITHMETIC.get(token.text) == level:
            term = t.call(self._tokens.next().text, term, self.arithmetic(Level(level + 1)))
        return term

    def relation(self) -> t.Relation | None:
        return next((each for each in RELATIONS if self._tokens.takes(each)), None)

    def pick(self) -> Pick:
        tokens = self._tokens
        tokens.expect("the")
        self._objects = objects = tokens.known_name("a list of objects", self._scope.fields)
        keys: list[Key] = []
        while tokens.takes(",", "then") if keys else tokens.takes("with"):
            if not (tokens.sees("least") or tokens.sees("most")):
                raise tokens.unexpected("`least` or `most`")
            keys.append(Key(cast(Literal["least", "most"], tokens.next().text), self.arithmetic()))

        def opens(*words: str) -> bool:
            return tokens.takes(",", *words) or tokens.takes(*words)

        pick = Pick(objects, tuple(keys), self.clause() if opens("where") else t.TRUE)
        if opens("kept", "until", "it", "goes"):
            pick = replace(pick, keep=t.TRUE)
        elif opens("kept", "while"):
            pick = replace(pick, keep=self.clause())
        self._objects = ""
        if opens("chosen", "when"):
            pick = replace(pick, when=self.clause())
        if opens("known", "by"):
            pick = replace(pick, by=tokens.known_name("a field", self._scope.fields[objects]))
        return pick

    def operator(self) -> OperatorPath:
        if self._tokens.takes("the", "episode"):
            return t.EPISODE
        if (tail := self._path()) is None:
            raise self._tokens.unexpected("the name of an operator")
        found, written = self._scope.operators_called(tail), join_path(tail)
        if not found:
            known = (join_path(each) for each in self._scope.paths if len(each) == len(tail))
            raise self._tokens.mistake(f"There is no operator {written!r}. {suggestion(written, known)}")
        if len(found) > 1:
            choices = " or ".join(map(self._scope.operator_words, found))
            raise self._tokens.mistake(f"Several operators are called {written!r}. Write {choices}.")
        return found[0]

    def _path(self) -> OperatorPath | None:
        tokens, names = self._tokens, list[str]()
        while not names or (tokens.sees("/") and not tokens.peek().spaced and tokens.takes("/")):
            if tokens.takes("(", PAUSE, ")"):
                names.append(IDLE)
            elif tokens.sees_name():
                names.append(tokens.next().text)
            else:
                return None
        return tuple(names)

    def _joined(self, word: str, kind: Callable[[Any], t.Term], part: Callable[[], t.Term]) -> t.Term:
        parts = [part()]
        while self._tokens.takes(word):
            parts.append(part())
        return kind(tuple(parts)) if len(parts) > 1 else parts[0]

    def _negation(self) -> t.Term:
        if self._tokens.takes("not"):
            return t.Not(self._nested(self._negation))
        term = self._comparison()
        if self._tokens.takes("for"):
            term = Held(term, self.arithmetic())
            if not any(map(self._tokens.takes, ("s", "seconds", "second"))):
                raise self._tokens.unexpected("`s`, for seconds,")
        return term

    def _comparison(self) -> t.Term:
        tokens, left = self._tokens, self.arithmetic()
        if relation := self.relation():
            compared = t.Compare(left, relation, self.arithmetic())
            if any(map(tokens.sees, RELATIONS)):
                raise tokens.mistake("Comparisons do not chain. Join two with `and`.")
            return compared
        if not tokens.takes("is"):
            return left
        if tokens.takes("absent") or tokens.takes("not", "present"):
            return t.Not(t.Present(left))
        if not tokens.takes("present"):
            raise tokens.unexpected(
                "`present` or `absent` (values are compared with =)", ("present", "absent", "running")
            )
        return t.Present(left)

    def _signed(self) -> t.Term:
        tokens = self._tokens
        tokens.takes("+")
        if not tokens.takes("-"):
            return self._operand()
        if tokens.peek().sort == "number" or tokens.sees("pi") or tokens.sees("tau"):
            return self._number(-1)
        return t.call("-", self._nested(self._signed))

    def _operand(self) -> t.Term:
        term = self._nested(self._atom)
        while phrase := self._phrase(_POSTFIXES, term):
            term = phrase
        return term

    def _nested(self, parse: Callable[[], t.Term]) -> t.Term:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise self._tokens.mistake(f"Terms nest at most {MOST_NESTING} deep. Name a part with `let`.")
        term = parse()
        self._depth -= 1
        return term

    def _atom(self) -> t.Term:
        tokens = self._tokens
        token = tokens.peek()
        if phrase := self._about_operator() or self._phrase(_PREFIXES):
            return phrase
        if token.sort == "number" or tokens.sees("pi") or tokens.sees("tau"):
            return self._number(1)
        if token.sort == "text":
            return t.Const(tokens.next().text)
        if token.sort == "word" and token.text in CONSTANTS:
            return t.Const(CONSTANTS[tokens.next().text])
        if tokens.takes("("):
            inner = self.term()
            tokens.expect(")")
            return inner
        if tokens.takes("table", "of"):
            return self._table()
        if token.sort == "word" and tokens.sees("(", ahead=1):
            return self._call()
        if tokens.sees("the") and tokens.peek(1).text in self._scope.fields:
            raise tokens.mistake(
                "An object is picked by a `let` of its own. Name it there, and use the name."
            )
        if token.sort == "word" and token.text in RESERVED and token.text in _FORMS:
            raise tokens.mistake(
                f"{token.text!r} is a word of the language, as in {_FORMS[token.text]}. "
                f"As a name, write it in backticks: `{token.text}`."
            )
        own = tokens.takes("own")
        return self._named(tokens.name("a value"), "" if own else self._objects)

    def _number(self, sign: int) -> t.Const:
        text = self._tokens.next().text
        number = cast(float, CONSTANTS.get(text)) or float(text)
        if not isfinite(number):
            raise self._tokens.mistake(f"The number {text[:30]} is too large.")
        if text.isdigit() and len(text) < 20 and sign * int(text) in _INTEGERS:
            return t.Const(sign * int(text))
        return t.Const(sign * number)

    def _named(self, name: str, objects: str) -> t.Term:
        scope, fields = self._scope, self._scope.fields.get(objects, {})
        members = {
            f"{pick}.{f}": Member(pick, f) for pick, of in self._picks.items() for f in scope.fields[of]
        }
        if name in fields:
            return Field(name)
        if name in scope.lets:
            return t.Named(name)
        if name in scope.fields:
            raise self._tokens.mistake(
                f"{name!r} is a list. Write `any {name} where ...` or `count of {name}`."
            )
        if name in scope.inputs:
            return t.Input(name)
        if name in members:
            return members[name]
        if name in scope.texts:
            return t.Const(name)
        known = [*fields, *scope.lets, *scope.inputs, *members, *scope.texts]
        if name in scope.actions:
            hint = f"It is an action, and its latest value is `last {name}`."
        elif name.partition("-")[0] in known:
            hint = "Put spaces around a minus sign."
        elif owner := next(
            (of for of in scope.fields if name.removeprefix(f"{of}.") in scope.fields[of]), ""
        ):
            hint = f"It is a field of each {owner}. Pick one, as in `let chosen = the {owner} where ...`."
        elif name in t.FUNCTIONS:
            hint = f"It is a function, and takes brackets: {name}(...)."
        elif not (hint := near_miss(name, [*known, *CONSTANTS, *_FORMS])):
            hint = f'Declare an input as in `sensor {name}: number`, or put a text in quotes: "{name}".'
        raise self._tokens.mistake(f"{name!r} is not known. {hint}")

    def _call(self) -> t.Term:
        tokens, name = self._tokens, self._tokens.next().text
        if name == t.DISTANCE:
            return t.distance(self._list(self.term))
        if name not in t.FUNCTIONS:
            known = [*filter(str.isalnum, t.FUNCTIONS), t.DISTANCE]
            hint = f"Write {_FORMS[name]}." if name in _FORMS else suggestion(name, known)
            raise tokens.mistake(f"There is no function {name!r}. {hint}")
        arguments: tuple[t.Term, ...] = self._list(self.term)
        if name in ("min", "max") and len(arguments) > 2:
            return reduce(lambda first, second: t.call(name, first, second), arguments)
        return t.Call(name, arguments)

    def _list(self, item: Callable[[], Any], opening: str = "(", closing: str = ")") -> tuple[Any, ...]:
        self._tokens.expect(opening)
        items = [item()]
        while self._tokens.takes(","):
            items.append(item())
        self._tokens.expect(closing)
        return tuple(items)

    def _table(self) -> t.Table:
        def entry() -> tuple[t.Term | None, t.Term]:
            key = None if self._tokens.takes("otherwise") else self._signed()
            self._tokens.expect(":")
            return key, self.clause()

        key, listed = self._operand(), self._list(entry, "{", "}")
        entries = dict(listed)
        if len(entries) < len(listed) or not all(
            each is None or isinstance(each, t.Const) for each in entries
        ):
            raise self._tokens.mistake("Each entry of a table has a number or a text of its own.")
        otherwise = entries.pop(None, t.NOTHING)
        return t.Table(key, tuple(entries.items()), otherwise)

    def _about_operator(self) -> t.Term | None:
        tokens, start = self._tokens, self._tokens.at
        named = tokens.takes("the", "episode") or self._path() is not None
        about = named and any(tokens.sees(*_lead(each.items[1:])) for each in _ABOUT_OPERATORS)
        tokens.at = start
        return self._phrase(_ABOUT_OPERATORS, self.operator()) if about else None

    def _phrase(self, phrases: list[Phrase], *subject: object) -> t.Term | None:
        """The phrase that comes next, if any does. Those that open alike are followed together."""
        tokens, at = self._tokens, len(subject)
        lead = next((words for each in phrases if tokens.sees(*(words := _lead(each.items[at:])))), None)
        if lead is None:
            return None
        phrases = [each for each in phrases if _lead(each.items[at:]) == lead]
        values, outer = list(subject), self._objects
        while going := [each for each in phrases if len(each.items) > at]:
            if slot := slot_of(going[0].items[at]):
                values.append(self._slot(slot))
            elif chosen := [each for each in going if tokens.sees(each.items[at])]:
                going, tokens.at = chosen, tokens.at + 1
            elif len(going) < len(phrases):
                break
            else:
                expected = [each.items[at] for each in going]
                raise tokens.unexpected(" or ".join(f"`{word}`" for word in expected), expected)
            phrases, at = going, at + 1
        self._objects = outer
        phrase = next(each for each in phrases if len(each.items) == at)
        return phrase.kind(
            **dict(zip((item[1:-1] for item in phrase.items if slot_of(item)), values, strict=True))
        )

    def _slot(self, slot: Slot) -> object:
        match slot:
            case "operator":
                return self.operator()
            case "operators":
                return self._list(self.operator)
            case "action":
                return self._tokens.known_name("an action", self._scope.actions)
            case "objects":
                self._objects = self._tokens.known_name("a list of objects", self._scope.fields)
                return self._objects
            case "operand":
                return self._nested(self._atom)
        return self.clause()
