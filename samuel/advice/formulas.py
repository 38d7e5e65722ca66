"""Conditions and values that are written as a program's terms, in the audience's own names."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from knomic.interfaces.domain import Signal
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.interfaces.spelling import misspelling_of
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.expressions import JOINING_WORDS, TermParser
from knomic.program.lowering import Lowering
from knomic.program.objects import Pick
from knomic.program.scope import CONSTANTS, RESERVED, WORD, Scope, name_words, quoted
from knomic.program.simplifying import compared
from knomic.program.tokens import ProgramError, Tokens, near_miss
from knomic.program.words import value_words, words
from samuel.advice.audience import Audience
from samuel.advice.scanning import TOKEN
from samuel.advice.theory import Definition, Order, Term
from samuel.advice.vocabulary import opposite
from samuel.notation import located

Parsed = TypeVar("Parsed")
_SIGNS = {"≠": "!=", "≤": "<=", "≥": ">="}
_ANY_CASE = {*JOINING_WORDS, *CONSTANTS, "not", "absent", "present", "from"}
_SYMBOL = re.compile(rf"(`[^`]*`|{WORD}) ?(!?=|==) ?({WORD}(?:/\w+)*)")
_SUBJECT = re.compile(r"^(?:`[^`]*`|[^<>!=≠≤≥])*(?:[<>!=]=|.)")  # with its relation
_DECLARED = re.compile(rf'"(?:[^"\\]|\\.)*"|`[^`]*`|({WORD})(?: ?\(([\w ,.-]*)\))?')


class Formulas:
    """`signals` gives the signal of each declared term, which may stand for it in a formula."""

    def __init__(
        self, audience: Audience, definitions: Sequence[Definition], signals: Mapping[Term, str]
    ) -> None:
        self._audience, self._signals, program = audience, signals, audience.program
        self.scope = Scope(
            program.declarations, program.by_path, [*program.lets, *(e.name for e in definitions)]
        )
        self._picks = {name: e.term.objects for name, e in program.lets.items() if isinstance(e.term, Pick)}
        self._picks |= {
            each.name: picked[1]
            for each in definitions
            if (picked := re.match(rf"the ({WORD})", each.formula)) and picked[1] in self.scope.fields
        }
        self.lets = self._defined(definitions)
        top = replace(program.operators[0], statements=(*self.lets, *program.operators[0].statements))
        try:
            self._reducer = Lowering(replace(program, operators=(top, *program.operators[1:]))).reducer
        except ProgramError as error:
            place = definitions[-error.line - 1].place if error.line < 0 else audience.name
            raise KnomicError(f"{place}: {error}") from None

    def _defined(self, definitions: Sequence[Definition]) -> list[s.Let]:
        """Their lines count down from -1, apart from those of the agent."""
        lets: dict[str, s.Let] = {}
        for number, (name, formula, place) in enumerate(definitions, 1):
            with located(place):
                term = self._parsed(formula, TermParser.pick if name in self._picks else TermParser.term)
                known = self._audience.program.lets.get(name)
                if name in lets or name in self.scope.inputs or (known and known.term != term):
                    raise KnomicError(f"{name!r} has a meaning already. Give the LET another name.")
                lets |= {} if known else {name: s.Let(name, term, advice=True, line=-number)}
        return list(lets.values())

    def test(self, text: str) -> t.Term:
        term = self._symbolic(text, False) or self._parsed(text, TermParser.clause)
        if isinstance(term, t.Input) and self.scope.inputs[term.name].kind == "bool":
            term = t.Compare(term, "=", t.TRUE)
        elif isinstance(term, t.Input) and self._is_switch(term.name):
            term = t.Compare(term, "!=", t.Const(0))
        elif isinstance(term, t.Compare) and isinstance(term.left, t.Const):
            term = compared(term.left, term.relation, term.right)
        self._reducer.condition(term)
        return term

    def order(self, text: str) -> Order:
        """`ACTION`, or `ACTION RELATION VALUE`."""
        tokens = Tokens(self._in_own_names(text, True), 0)
        action = tokens.known_name("an action", self.scope.actions)
        column, signal = self.scope.actions[action], self._audience.signal(action, True)
        relation = TermParser(tokens, self.scope).relation()
        if relation is None:
            tokens.finish("=")
            return Order(action, (t.TRUE if column.kind == "bool" else t.NOTHING,))
        if isinstance(symbolic := self._symbolic(text, True), t.Compare):
            value = symbolic.right
        else:
            written = _SUBJECT.sub("", text)
            value = self._parsed(written, TermParser.term)
        try:
            self._reducer.value(value, *(("float", "int") if column.numeric else (column.kind,)))
        except ProgramError as error:
            raise KnomicError(f"{action} cannot take {words(value)}. {error}") from None
        if relation == "=":
            _check_allowed(signal, value)
            return Order(action, (value,))
        if relation != "!=" and not column.numeric:
            raise KnomicError(f"{action} takes no numbers, so use = or != with it.")
        others = signal.choices if relation == "!=" else ()
        return Order(
            action, tuple(e for e in map(t.Const, others) if e != value), ((opposite(relation), value),)
        )

    def operator(self, text: str) -> OperatorPath:
        return self._parsed(text, TermParser.operator)

    def _is_switch(self, name: str) -> bool:
        signal = self._audience.signal(name, False)
        return (signal.low, signal.high) == (0, 1)

    def _symbolic(self, text: str, is_action: bool) -> t.Term | None:
        """`NAME = WORD`, where the word may be a value that is declared nowhere."""
        found = _SYMBOL.fullmatch(self._in_own_names(text, is_action, reserved=False))
        name = found[1].strip("`") if found else ""
        if not found or not (declared := self._audience.declaration(name, is_action)):
            return None
        reading, word, column = t.Input(name), found[3], declared.column
        relation: t.Relation = "!=" if found[2] == "!=" else "="
        if word == "absent" and word not in declared.values and not is_action:
            return t.Present(reading) if relation == "!=" else t.Not(t.Present(reading))
        if word in ("true", "false") and column.numeric:
            return t.Compare(reading, relation, t.Const(int(word == "true")))
        source = self.scope.inputs.get(word)
        named = word in self.scope.lets or word == "nothing" or (source and source.kind == "text")
        if column.kind != "text" or (
            word not in declared.values and (named or word.partition(".")[0] in self._picks)
        ):
            return None
        closed = self._audience.signal(name, is_action).choices
        if word not in (closed or declared.values) and (closed or misspelling_of(word, declared.values)):
            raise KnomicError(
                f"{name} has no value {word!r}. {suggestion(word, map(str, closed or declared.values))}"
                + ("" if closed else f' If it is a new one, write "{word}".')
            )
        return t.Compare(reading, relation, t.Const(word))

    def _parsed(self, text: str, parse: Callable[[TermParser], Parsed]) -> Parsed:
        """A word of the language that is also an input's name is tried as the input first."""
        for text_tried in dict.fromkeys(self._in_own_names(text, False, each) for each in (True, False)):
            try:
                tokens = Tokens(text_tried, 0)
                parsed = parse(TermParser(tokens, self.scope, self._picks))
                tokens.finish(*JOINING_WORDS)
                return parsed
            except ProgramError as error:
                failure = str(error)
        if unknown := re.match(r"'(.*)' is not known\. Declare an input", failure):
            inputs = [*self.scope.inputs, *self.scope.lets]
            hint = near_miss(unknown[1], inputs) or (
                suggestion(unknown[1], inputs) if len(inputs) < 30 else ""
            )
            failure = f"{self._audience.name} has no input {unknown[1]!r}. {hint}".rstrip()
        alone = not (self._audience.survey or self._audience.readings)
        if alone and re.search(r"has no input|is not known\. Did you", failure):
            failure += " For an input that the agent does not read yet, give its domain or some traces."
        raise KnomicError(failure)

    def _in_own_names(self, text: str, is_action: bool, reserved: bool = True) -> str:
        names = self.scope.actions if is_action else self.scope.inputs

        def signal(found: re.Match[str]) -> str:
            objects = tuple(each.strip() for each in found[2].split(",")) if found[2] else ()
            own = found[1] and self._signals.get(Term(found[1].lower(), objects))
            return name_words(own) if own and not (found[1] in names and not objects) else found[0]

        def word(found: re.Match[str]) -> str:
            if found[0] in names:
                return quoted(found[0], "`") if reserved and found[0] in RESERVED else found[0]
            known = found[0] in self.scope.texts or found[0] in self.scope.lets
            return (
                found[0].lower()
                if found[0].lower() in _ANY_CASE and not known
                else _SIGNS.get(*[found[0]] * 2)
            )

        return TOKEN.sub(word, _DECLARED.sub(signal, text))


def _check_allowed(signal: Signal, value: t.Term) -> None:
    """A domain would clip or refuse any other constant."""
    if not isinstance(value, t.Const) or value.value is None or value.value in signal.choices:
        return
    number, low, high = value.value, signal.low, signal.high
    if signal.choices and low is None and high is None:
        choices = ", ".join(map(value_words, signal.choices))
        raise KnomicError(f"{signal.name} has no value {words(value)}. Choose from: {choices}.")
    if isinstance(number, str) or signal.cyclic:
        return
    if (low is not None and number < low) or (high is not None and number > high):
        raise KnomicError(f"{signal.name} runs from {low} to {high}, and {number} is outside that.")
