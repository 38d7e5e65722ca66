"""From an advice file to a theory: which literals are declared terms, and which the audience's own names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from knomic.interfaces.columns import Column, Kind
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.interfaces.spelling import misspelling_of
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of
from knomic.program.scope import WORD, is_word
from samuel.advice.audience import Audience
from samuel.advice.formulas import Formulas
from samuel.advice.parser import refuse_variables
from samuel.advice.theory import (
    ALWAYS,
    Condition,
    Declaration,
    Goal,
    Literal,
    Script,
    Sentence,
    Statement,
    Switch,
    Term,
    Theory,
    is_variable,
    literals_in,
)
from samuel.advice.vocabulary import Vocabulary
from samuel.notation import ValueSet, located
from samuel.plan import MOST_RULES

_OPENING = re.compile(rf"(?:`([^`]*)`|({WORD})) ?(?:(?:[<>!=]=|[<>=≠≤≥]) ?(.*))?")


class Resolver:
    """`knowledge` has further nonop rules, in the paper's terms. `audience` gains what the advice adds."""

    def __init__(self, script: Script, knowledge: Script, audience: Audience) -> None:
        self._script, self._knowledge = script, knowledge
        self._predicates = {
            goal.literal.term for each in script.sentences for goal in each.goals if not goal.verb
        } - {each.term for each in script.declarations}
        self._tested = [each for _, each, is_goal in self._literals() if not is_goal]
        self._tested += [g.literal for each in script.sentences for g in each.goals if g.verb]
        self.audience = self._with_operators(self._with_types(audience))
        declarations, written = [*script.declarations], defaultdict(list)
        for sentence, literal, is_goal in self._literals():
            if implied := self._implied(literal, is_goal, declarations, sentence.place):
                declarations.append(implied)
            if isinstance(literal.value, ValueSet):
                written[literal.term.name].append(literal.value)
        self.vocabulary = Vocabulary(declarations, self.audience, written)
        signals = {each.term: each.signal for each in script.declarations}
        self.formulas = Formulas(self.audience, script.definitions, signals)
        self.qualitative = False  # whether the advice uses a term that it declares or borrows

    def theory(self) -> Theory:
        facts: list[Literal] = []
        rules: list[Statement] = []
        advice: list[Statement] = []
        for sentence in self._script.sentences:
            with located(sentence.place):
                alternatives = self._alternatives(sentence.condition)
                goals = [(goal, self._goal(goal)) for goal in sentence.goals]
            acts = any(goal.verb or self.vocabulary.is_action(literal) for goal, literal in goals)
            for goal, literal in goals:
                statements = [
                    Statement(each, literal, sentence, goal.verb == "never") for each in alternatives
                ]
                if acts:
                    advice += statements
                elif sentence.operator:
                    raise KnomicError(f"{sentence.place}: IN goes with advice, and {literal} is no action.")
                elif sentence.condition == ALWAYS:
                    refuse_variables(sentence.place, *literal.term.objects, literal.value)
                    facts.append(literal)
                else:
                    rules += statements
        for each in self._knowledge.sentences:
            rules.append(Statement(tuple(literals_in(each.condition)), each.goals[0].literal, each))
        return Theory(tuple(facts), tuple(rules), tuple(advice))

    def operator(self, sentence: Sentence) -> OperatorPath:
        """That within which a sentence holds."""
        with located(sentence.place):
            return self._operator(sentence.operator) if sentence.operator else t.EPISODE

    def _operator(self, name: str) -> OperatorPath:
        if len(self.audience.program.operators) == 1:
            raise KnomicError(f"{self.audience.name} has no operator {name!r}, nor any other.")
        return self.formulas.operator(name)

    def _literals(self) -> Iterator[tuple[Sentence, Literal, bool]]:
        for sentence in self._script.sentences:
            yield from ((sentence, each, False) for each in literals_in(sentence.condition))
            for goal in sentence.goals:
                yield from [(sentence, goal.literal, True)] * (goal.verb != "start")
                yield from ((sentence, each, False) for each in literals_in(goal.until or ALWAYS))

    def _with_types(self, audience: Audience) -> Audience:
        """A value says what type a signal has, where nothing else does. An agent may gain an action so."""
        declared = {each.term for each in self._script.declarations}
        operators = {path[-1] for path in audience.program.by_path if path}
        for sentence, literal, is_goal in self._literals():
            if not (found := _OPENING.fullmatch(literal.source)) or literal.term in declared:
                continue
            name, actions = found[1] or found[2], audience.names(True)
            known = audience.declaration(name, is_goal)
            told = is_goal and found[3] and any(e.verb and e.literal is literal for e in sentence.goals)
            new = told and not audience.survey and not known and literal.term not in self._predicates
            if new and not (name in (*audience.names(False), *operators) or misspelling_of(name, actions)):
                column = Column("action", name, _kind_of(found[3], audience))
                audience = audience.knowing([s.Declaration(column)])
            elif known and found[3] and known.column.kind == "float" and audience.is_untyped(name, is_goal):
                typed = replace(known, column=replace(known.column, kind=_kind_of(found[3], audience)))
                declarations = tuple(
                    typed if each is known else each for each in audience.program.declarations
                )
                audience = replace(audience, program=replace(audience.program, declarations=declarations))
        return audience

    def _with_operators(self, audience: Audience) -> Audience:
        """A name that is started, and that has advice of its own, is a new operator."""
        program, advised = audience.program, {each.operator for each in self._script.sentences}
        for sentence in self._script.sentences:
            for name in (goal.literal.source for goal in sentence.goals if goal.verb == "start"):
                names = [path[-1] for path in program.by_path if path]
                if name in advised and is_word(name) and not misspelling_of(name, names):
                    with located(sentence.place):
                        formulas = Formulas(replace(audience, program=program), (), {})
                        parent = formulas.operator(sentence.operator) if sentence.operator else t.EPISODE
                    at = 1 + max(k for k, path in enumerate(program.by_path) if s.within(path, parent))
                    operators = (
                        *program.operators[:at],
                        s.Operator((*parent, name)),
                        *program.operators[at:],
                    )
                    program = replace(program, operators=operators)
        return replace(audience, program=program)

    def _own_name(self, literal: Literal, is_goal: bool) -> tuple[str, bool] | None:
        """The signal with which a literal opens, and whether that is an action."""
        found = (
            re.match(rf"(?:`([^`]*)`|({WORD}))(?! ?\()", literal.source + " ")
            if not literal.term.objects
            else None
        )
        name = (found[1] or found[2]) if found else ""
        sides = (is_goal, not is_goal)
        return next(((name, each) for each in sides if self.audience.declaration(name, each)), None)

    def _implied(
        self, literal: Literal, is_goal: bool, declarations: list[Declaration], place: str
    ) -> Declaration | None:
        """A signal's own name is declared for it where it has a set of values, or a variable."""
        own = self._own_name(literal, is_goal)
        if not own or not literal.simple or any(each.term == literal.term for each in declarations):
            return None
        return Declaration(literal.term, own[1], own[0], (), place) if "[" in literal.source else None

    def _resolved(self, literal: Literal, is_goal: bool) -> Literal:
        own, meaning = self._own_name(literal, is_goal), self.vocabulary.terms.get(literal.term)
        declared = any(each.term == literal.term for each in self._script.declarations)
        if literal.simple and meaning and (declared or "[" in literal.source):
            scope, value = self.formulas.scope, literal.value
            copied = isinstance(value, str) and (value in scope.inputs or value in scope.lets)
            if not copied or value in meaning.labels or is_variable(value):
                self.qualitative |= declared
                self.vocabulary.check(literal)
                return literal
        elif literal.simple and not own:
            if literal.term.objects and literal.term.name not in t.FUNCTIONS:
                return literal
            if literal.term in self._predicates or (is_goal and literal.value is None):
                return literal
        acts = own[1] if own else self._names_action(literal)
        if is_goal and not acts and not own and (found := _OPENING.fullmatch(literal.source)):
            name = found[1] or found[2]
            raise KnomicError(
                f"{self.audience.name} has no action {name!r}. {suggestion(name, self.audience.names(True))}"
            )
        found_meaning = self.formulas.order(literal.source) if acts else self.formulas.test(literal.source)
        return Literal(Term(literal.source, ()), source=literal.source, simple=False, meaning=found_meaning)

    def _names_action(self, literal: Literal) -> bool:
        opening = re.split(r"[<>!=≠≤≥]", literal.source.replace(" ", "").lower())[0]
        return any(each.is_action and str(each.term).lower() == opening for each in self._script.declarations)

    def _goal(self, goal: Goal) -> Literal:
        literal, paths = goal.literal, self.formulas.scope.paths
        starts = (
            goal.verb == "achieve" and (literal.source,) in paths and literal.term not in self._predicates
        )
        if goal.verb == "start" or (starts and not self._own_name(literal, True)):
            until = self._as_term(goal.until) if goal.until else None
            switch = Switch(self._operator(literal.source), until)
            return Literal(Term(f"START {literal.source}", ()), simple=False, meaning=switch)
        needed = any(each.term == literal.term for each in self._tested)
        if not (goal.verb or literal.term.objects or needed):
            name, actions = literal.term.name, self.audience.names(True)
            if (
                not self._own_name(literal, True)
                and literal.term in self._predicates
                and misspelling_of(name, actions)
            ):
                raise KnomicError(f"{self.audience.name} has no action {name!r}. {suggestion(name, actions)}")
        return self._resolved(literal, True)

    def _as_term(self, condition: Condition) -> t.Term:
        alternatives = self._alternatives(condition)
        for literal in (e for each in alternatives for e in each if not self.vocabulary.is_sensor(e)):
            raise KnomicError(f"UNTIL takes tests of sensors, and {literal} is none.")
        return any_of(*(all_of(*map(self.vocabulary.condition, each)) for each in alternatives))

    def _alternatives(self, condition: Condition, holds: bool = True) -> list[tuple[Literal, ...]]:
        if isinstance(condition, Literal):
            literal = self._resolved(condition, False)
            return [(literal if holds else literal.negation,)]
        if condition.word == "not":
            return self._alternatives(condition.parts[0], not holds)
        found: list[tuple[Literal, ...]] = [] if (either := (condition.word == "or") == holds) else [()]
        for part in condition.parts:
            more = self._alternatives(part, holds)
            found = found + more if either else [first + second for first, second in product(found, more)]
            if len(found) > MOST_RULES:
                raise KnomicError(f"The condition is explosive: it has over {MOST_RULES:,} alternatives.")
        return found


def _kind_of(value: str, audience: Audience) -> Kind:
    if source := audience.declaration(value, False):
        return source.column.kind
    if value.lower() in ("true", "false"):
        return "bool"
    symbol = value[:1] == '"' or (is_word(value) and value != "absent" and value not in audience.program.lets)
    return "text" if symbol else "float"
