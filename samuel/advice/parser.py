"""Reading advice files: the paper's syntax, in which a condition or a value may also be a program's term."""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, cast

from lark import Lark, LarkError, Token

from knomic.interfaces.errors import KnomicError
from knomic.program.tokens import near_miss
from samuel.advice.scanning import Word, Words, mistake, spelled, statements
from samuel.advice.theory import (
    ALWAYS,
    Condition,
    Declaration,
    Definition,
    Goal,
    Junction,
    Literal,
    Script,
    Sentence,
    Term,
    Verb,
    is_variable,
)
from samuel.notation import GRAMMAR, Values, ValueSet, check_length, parse

_TERM = 'term: NAME ("(" NAME ("," NAME)* ")")?\n'
_DECLARATION = r"""
start: ("SENSOR"i | "ACTION"i) term "IS"i name [":" labels] "."
labels: label ("," label)*
label: NAME [selection]
"""
_LITERAL = r"""
start: term [(EQUAL | UNEQUAL) (NAME | number | selection)]
EQUAL: "=" | "=="
"""
MOST_STATEMENTS = 4000
_VERBS = {"achieve": "achieve", "always": "achieve", "never": "never", "start": "start"}
_IF, _ELSE = ("if", "when"), ("otherwise", "else")
_KEYWORDS = ("if", "then", "achieve", "never", *_ELSE)
_RELATIONS = ("=", "==", "!=", "≠", "<", ">", "<=", ">=", "≤", "≥")
_OPEN_PHRASES = ("where", "has", "from")  # after these, a small `and` or `or` belongs to the phrase
_SIGN = re.compile(r"""[\w"`]|[-+*/<>=!≠≤≥(){}\[\],:.]""")


class _Parts(Values):
    def start(self, parts: list[Any]) -> list[Any]:
        return parts

    def term(self, names: list[Token]) -> Term:
        return Term(names[0].lower(), tuple(map(str, names[1:])))

    def label(self, parts: list[Any]) -> tuple[str, ValueSet | None]:
        return str(parts[0]), parts[1]

    def labels(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(parts)


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar + _TERM + GRAMMAR, parser="lalr", maybe_placeholders=True)


def parse_advice(text: str, source: str = "The advice") -> Script:
    check_length(text, source)
    declarations, definitions, sentences, otherwise = [], [], list[Sentence](), set()
    for count, words in enumerate(statements(text, source)):
        if count == MOST_STATEMENTS:
            raise KnomicError(f"{source} has over {MOST_STATEMENTS:,} statements, which is the limit.")
        keys, place = [each.key for each in words], f"{source}, line {words[0].line}"
        assigns = len(keys) > 1 and keys[1] in _RELATIONS
        if keys[0] in ("sensor", "action") and not assigns:
            declarations.append(_declaration(words, source, place))
        elif keys[0] in _ELSE and keys[1] in ("partial", "random") and keys[2] not in _RELATIONS:
            _SentenceParser(words, source).finish(2)
            otherwise.add(keys[1])
        elif keys[0] == "let" and not assigns:
            if keys[2:3] != ["="] or keys[-1] != ".":
                raise KnomicError(f"{place}: write LET NAME = VALUE, and end it with a full stop.")
            definitions.append(Definition(words[1].text.strip("`"), spelled(words[3:-1]), place))
        else:
            sentences += _SentenceParser(words, source).sentences()
    return Script(tuple(declarations), tuple(definitions), tuple(sentences), frozenset(otherwise))


def _declaration(words: Words, source: str, place: str) -> Declaration:
    try:
        tree = _parser(_DECLARATION).parse(spelled(words))
    except LarkError:
        lines = [""] * words[-1].line  # each word in its own place, for the message
        for each in words:
            lines[each.line - 1] = lines[each.line - 1].ljust(each.column - 1) + each.text
        tree = parse(_parser(_DECLARATION), "\n".join(lines), source)
    term, signal, labels = _Parts().transform(tree)
    refuse_variables(place, *term.objects, *(label for label, _ in labels or ()))
    return Declaration(term, words[0].key == "action", signal, labels or (), place)


def refuse_variables(place: str, *symbols: object) -> None:
    for symbol in filter(is_variable, symbols):
        raise KnomicError(
            f"{place}: {symbol} is capitalised, so it is a variable. Only rules and advice have those."
        )


class _SentenceParser:
    def __init__(self, words: Words, source: str) -> None:
        self._words, self._source, self._at = words, source, 0

    def sentences(self) -> list[Sentence]:
        """One, and another for what follows each OTHERWISE."""
        words, operator = self._words, ""
        for word in (each for each in words if each.text and not _SIGN.match(each.text)):
            hint = {"&": " Write AND.", "|": " Write OR.", ";": " A statement ends in a full stop."}
            hint |= dict.fromkeys("'“”‘’", ' A text goes in straight double quotes: "like this".')  # noqa: RUF001
            raise mistake(self._source, word, f"{word.text!r} has no meaning here.{hint.get(word.text, '')}")
        for first, comma, second in zip(words, words[1:], words[2:], strict=False):
            tight = comma.text == "," and not (comma.depth or comma.spaced or second.spaced)
            if tight and first.text[-1].isdigit() and second.text[:1].isdigit():
                raise mistake(self._source, comma, "a number has a decimal point, and no comma.")
        if self._takes("in"):
            operator = spelled(self._run("an operator's name", ":", ",", "when", "start", "always"))
            self._takes(":", ",")
        default, condition = self._takes(*_ELSE, "default"), self._premise()
        goals = self._goals("achieve" if default else "")
        if condition is ALWAYS and self._takes(*_IF):
            condition = self._condition(self._run("a condition"))
        sentence = Sentence(condition, goals, spelled(words), self._source, words[0].line, operator, default)
        found, failed = [sentence], [Junction("not", (condition,))]
        while condition is not ALWAYS and self._takes(*_ELSE):
            condition = self._premise()
            both = Junction("and", (*failed, condition))
            found.append(replace(sentence, condition=both, goals=self._goals("achieve")))
            failed.append(Junction("not", (condition,)))
        self.finish(self._at)
        return found

    def _premise(self) -> Condition:
        if not self._takes(*_IF):
            return ALWAYS
        condition = self._condition(self._run("a condition"))
        if not self._takes("then"):
            raise self._unexpected("'AND', 'OR' or 'THEN'")
        return condition

    def finish(self, at: int) -> None:
        self._at, words = at, self._words
        if words[at].text == ".":
            return
        for before, word in pairwise(words[: at + 1]):
            opens = word.key == "if" or (word is words[at] and word.key in ("achieve", "never", *_ELSE))
            if opens and word.line > before.line:
                raise KnomicError(f"{self._source}, line {before.line}: the statement lacks its full stop.")
        raise self._unexpected("'.'")

    def _takes(self, *keys: str) -> bool:
        """A keyword that is compared or assigned is a name."""
        word, following = self._words[self._at], self._words[self._at + 1 : self._at + 2]
        taken = word.key in keys and not any(each.key in _RELATIONS for each in following)
        self._at += taken
        return taken

    def _run(self, wanted: str, *stops: str) -> Words:
        """The words up to the next keyword or stop that is outside all brackets."""
        first = self._at
        while (word := self._words[self._at]).text not in (".", ""):
            is_value = self._words[self._at - 1].key in _RELATIONS and word.text.islower()
            if not word.depth and word.key in (*_KEYWORDS, *stops) and not is_value:
                break
            self._at += 1
        if first == self._at:
            raise self._unexpected(wanted)
        return self._words[first : self._at]

    def _goals(self, verb: str) -> tuple[Goal, ...]:
        """A verb holds until the next one."""
        goals = []
        while True:
            verb = self._verb() or verb
            words = self._run("an action or a goal", "and", "or", ",", "until", "when")
            self._refuse_other_wordings(words)
            if len(words) == 2 and words[0].key == "not":
                words = [words[1], words[1]._replace(text="= false", spaced=True)]
            elif len(words) == 2 and verb != "start" and all(each.text[0].isalnum() for each in words):
                action, value = (each.text for each in words)
                raise mistake(self._source, words[1], f"'=' is missing. Write {action} = {value}.")
            literal = self._literal(words)
            until = (
                self._condition(self._run("a condition"))
                if verb == "start" and self._takes("until")
                else None
            )
            goals.append(Goal(cast(Verb, verb), literal, until))
            verb = "achieve" if verb == "start" else verb
            if self._words[self._at].key == "or":
                message = (
                    "OR joins conditions. Give several actions with AND, or a set of values in [brackets]."
                )
                raise mistake(self._source, self._words[self._at], message)
            joined = self._takes(",")
            if not (self._takes("and") or joined) or self._words[self._at].key in (*_ELSE, *_IF):
                return tuple(goals)

    def _verb(self) -> str:
        """Of several in a row the last counts, but none cancels a NEVER."""
        first = self._at
        while self._takes(*_VERBS):
            pass
        verbs = [_VERBS[each.key] for each in self._words[first : self._at]]
        if "never" in verbs and "start" in verbs:
            message = "NEVER forbids commands, and not operators. Say what to START or to do instead."
            raise mistake(self._source, self._words[first], message)
        return "never" if "never" in verbs else verbs[-1] if verbs else ""

    def _refuse_other_wordings(self, goal: Words) -> None:
        keys = [each.key for each in goal]
        if keys[:2] == ["do", "not"] or (keys[0] == "not" and any(e in _RELATIONS for e in keys[2:])):
            ban = spelled(goal[keys.index("not") + 1 :])
            raise mistake(self._source, goal[0], f"to forbid a command, write NEVER {ban}.")
        for word in (each for each in goal[1:-1] if each.key in ("unless", "except")):
            raise mistake(self._source, word, f"write IF NOT in place of {word.text}.")

    def _condition(self, words: Words) -> Condition:
        words = words[:-1] if words[-1].text == "," and len(words) > 1 else words
        for joint in ("or", "and"):
            if len(parts := self._split(words, joint)) > 1:
                return Junction(joint, tuple(map(self._condition, parts)))
        first, negated = words[0], False
        while len(words) > 1 and words[0].key == "not":
            words, negated = words[1:], not negated
        bracketed = words[0].text == "(" and all(each.depth > first.depth for each in words[1:-1])
        inner = self._condition(words[1:-1]) if bracketed and len(words) > 2 else self._literal(words)
        return Junction("not", (inner,)) if negated else inner

    def _split(self, words: Words, joint: str) -> list[Words]:
        parts: list[Words] = [[]]
        in_phrase = False
        for word in words:
            outermost = word.depth == words[0].depth
            in_phrase = (in_phrase or (outermost and word.key in _OPEN_PHRASES)) and not (
                outermost and word.text in ("AND", "OR")
            )
            if outermost and word.key == joint and not in_phrase:
                if not parts[-1] or word is words[-1]:
                    raise mistake(self._source, word, f"{word.text} needs a condition on each side.")
                parts.append([])
            else:
                parts[-1].append(word)
        return parts

    def _literal(self, words: Words) -> Literal:
        source = spelled(words)
        if len(words) > 1 and words[0] is self._words[0] and words[1].text[:1].isalpha():
            hint = near_miss(
                words[0].text.upper(), ("IF", "ACHIEVE", "NEVER", "OTHERWISE", "SENSOR", "ACTION")
            )
            raise mistake(
                self._source, words[1], f"expected '=' or '.', but found {words[1].text!r}. {hint}".strip()
            )
        try:
            term, relation, value = _Parts().transform(_parser(_LITERAL).parse(source))
        except LarkError:
            return Literal(Term(source, ()), source=source, simple=False)
        value = ValueSet((value,)) if isinstance(value, int | float) else value
        return Literal(
            term, str(value) if isinstance(value, Token) else value, relation not in ("!=", "≠"), source
        )

    def _unexpected(self, wanted: str) -> KnomicError:
        word: Word = self._words[self._at]
        found = repr(word.text[:40]) if word.text else "the end of the file"
        return mistake(self._source, word, f"expected {wanted}, but found {found}.")
