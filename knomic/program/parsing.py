"""From a program's text to a program. Indentation gives the hierarchy."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

from knomic.interfaces.columns import Column, Kind, Role
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import habits
from knomic.program import statements as s
from knomic.program.expressions import JOINING_WORDS, TermParser
from knomic.program.familiarity import Shown
from knomic.program.idle_lines import check_effective
from knomic.program.indentation import Headings, Margin
from knomic.program.lowering import lowered
from knomic.program.printing import EFFECTS, EVIDENCE, FINGERPRINTS, SHOWN, VERDICT
from knomic.program.scope import KIND_WORDS, PAUSE, Scope
from knomic.program.shown import read_shown
from knomic.program.terms import EPISODE, FALSE, NOTHING, TRUE, Term
from knomic.program.tokens import ProgramError, Tokens, near_miss

MOST_CHARACTERS, LONGEST_LINE = 10_000_000, 100_000
_OPENINGS = ("let", "start", "select", "ends", "then", "never", "override", "advice", *get_args(Role))
_HOW_TO_OPEN = f"Write `ACTION = VALUE` or `OPERATOR:`, or open with: {', '.join(_OPENINGS)}."
_CLOCKS = ("step-input", "time-input")


def parse_program(text: str, name: str = "The program", strict: bool = False) -> s.Program:
    """The program, checked. `name` is for messages. `strict` also refuses lines that can have no effect."""
    if len(text) > MOST_CHARACTERS:
        raise KnomicError(f"{name} has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}.")
    try:
        program = _Outline(text).program()
        lowered(program)
        if strict:
            check_effective(program)
    except ProgramError as error:
        raise KnomicError(
            f"{name}, line {error.line}: {error}" if error.line else f"{name}: {error}"
        ) from None
    return program


@dataclass
class _Line:
    tokens: Tokens
    margin: Margin
    comments: tuple[str, ...]

    @property
    def surroundings(self) -> dict[str, Any]:
        return {"line": self.tokens.number, "comments": self.comments, "remark": self.tokens.comment or ""}


@dataclass
class _Block:
    heading: _Line | None
    lines: list[_Line] = field(default_factory=list)


class _Outline:
    """The first pass finds the operators and the names, so that any line may use any of them."""

    def __init__(self, text: str) -> None:
        self._blocks = {EPISODE: _Block(None)}
        self._declarations: list[s.Declaration] = []
        self._clocks: dict[str, str] = {}
        self._evidence: dict[OperatorPath, str] = {}
        self._effects: dict[OperatorPath, str] = {}
        self._shown: dict[str, Shown] = {}
        self._verdict = ""
        self._learned: list[str] = []
        self._comments: list[str] = []  # since the last line that said anything
        self._lets: dict[str, Tokens] = {}
        self._picks: dict[str, str] = {}
        self._headings = Headings()
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if len(line) > LONGEST_LINE:
                raise ProgramError(f"A line holds at most {LONGEST_LINE:,} characters.", number)
            self._add(Tokens(line, number), Margin(number, line[: len(line) - len(line.lstrip())]))

    def program(self) -> s.Program:
        scope = Scope(self._declarations, self._blocks, self._lets)
        for name, tokens in self._lets.items():
            if name in scope.inputs:
                raise tokens.mistake(f"{name!r} is an input. Give the `let` another name.")
        picks = {name: objects for name, objects in self._picks.items() if objects in scope.fields}
        operators = [
            s.Operator(
                path,
                _statements(block.lines, scope, picks),
                **(block.heading.surroundings if block.heading else {}),
            )
            for path, block in self._blocks.items()
        ]
        return s.Program(
            tuple(operators),
            tuple(self._declarations),
            self._clocks.get("step-input", s.STEP_INPUT),
            self._clocks.get("time-input", s.TIME_INPUT),
            self._evidence,
            tuple(self._comments),
            tuple(self._learned),
            self._effects,
            self._shown,
            self._verdict,
        )

    def _add(self, tokens: Tokens, margin: Margin) -> None:
        if not tokens.all:
            self._comment(tokens.comment)
            return
        line, self._comments = _Line(tokens, margin, tuple(self._comments)), []
        assigns = tokens.sees("=", ahead=1)
        if any(tokens.sees(each, ahead=len(tokens.all) - 1) for each in ("and", "or", *",({+-*/")):
            raise tokens.mistake(f"The line breaks off at {tokens.all[-1].text!r}. {habits.ONE_LINE}")
        if not assigns:
            _check_opening(tokens)
        opens = tokens.all[-1].text == ":" and (len(tokens.all) == 2 or tokens.sees("(", PAUSE, ")", ":"))
        declares = any(map(tokens.sees, (*get_args(Role), *_CLOCKS))) and not assigns
        names = tokens.sees("let") and not assigns  # which holds throughout, wherever it stands
        self._headings.move_to(margin, statement=not (opens or declares or names))
        parent = self._headings.innermost
        if opens:
            self._heading(line, parent)
        elif declares and any(map(tokens.sees, get_args(Role))):
            self._declare(line)
        elif declares:
            keyword = tokens.next().text
            self._clocks[keyword] = tokens.name("the name of the host's own input")
            self._comments = list(line.comments)
            tokens.finish()
        else:
            self._note_let(tokens)
            self._blocks[parent].lines.append(line)

    def _comment(self, comment: str | None) -> None:
        if comment is None:
            return
        if comment.startswith(FINGERPRINTS):
            self._learned += comment.removeprefix(FINGERPRINTS).split()
        elif comment.startswith(EVIDENCE) and self._headings.innermost not in {(), *self._evidence}:
            self._evidence[self._headings.innermost] = comment.removeprefix(EVIDENCE)
        elif comment.startswith(EFFECTS) and self._headings.innermost not in {(), *self._effects}:
            self._effects[self._headings.innermost] = comment.removeprefix(EFFECTS)
        elif comment.startswith(SHOWN) and (shown := read_shown([comment.removeprefix(SHOWN)])):
            self._shown |= shown
        elif comment.startswith(VERDICT) and comment.removeprefix(VERDICT) in s.VERDICTS:
            self._verdict = comment.removeprefix(VERDICT)
        else:
            self._comments.append(comment)

    def _heading(self, line: _Line, parent: OperatorPath) -> None:
        tokens = line.tokens
        if tokens.sees("always"):
            if parent:
                raise tokens.mistake(
                    "`always` stands at the left margin. An operator's own lines hold for all below it."
                )
            self._comments = [*line.comments, *filter(None, [tokens.comment])]
            self._headings.open(line.margin, EPISODE)
            return
        path = (*parent, s.IDLE if tokens.sees("(") else tokens.name("the name of an operator"))
        if first := self._blocks.get(path):
            number = first.heading.tokens.number if first.heading else 0
            raise tokens.mistake(f"The operator {join_path(path)!r} is already on line {number}.")
        self._blocks[path] = _Block(line)
        self._headings.open(line.margin, path)

    def _declare(self, line: _Line) -> None:
        tokens, kinds = line.tokens, {word: cast(Kind, kind) for kind, word in KIND_WORDS.items()}
        role, name = cast(Role, tokens.next().text), tokens.name("a name")
        tokens.expect(":")
        if meant := habits.TYPES.get(tokens.peek().text):
            raise tokens.mistake(f"{tokens.peek().text!r} is not a type. Did you mean {meant!r}?")
        kind = kinds[tokens.known_name("a type", kinds)]
        unit = tokens.next().text if tokens.peek().sort == "unit" else ""
        if tokens.peek().sort == "word" or (tokens.sees("(") and kind != "text"):
            raise tokens.mistake(
                f"Found {tokens.peek().text!r} after the type. A unit goes in square brackets, as in "
                "`number [m]`, and only a text lists its values, as in `text (shut, open)`."
            )
        values: list[str] = []
        while tokens.takes("," if values else "("):
            values.append(tokens.next().text if tokens.peek().sort == "text" else tokens.name("a text"))
        tokens.expect(*[")"] * bool(values))
        if required := tokens.takes(","):
            tokens.expect("required")
        tokens.finish()
        self._declarations.append(
            s.Declaration(Column(role, name, kind, unit), tuple(values), required, **line.surroundings)
        )

    def _note_let(self, tokens: Tokens) -> None:
        at = int(tokens.sees("advice"))
        if tokens.sees("let", ahead=at) and tokens.sees_name(at + 1):
            name = tokens.peek(at + 1).text
            if name in self._lets:
                raise tokens.mistake(f"{name!r} is already defined on line {self._lets[name].number}.")
            self._lets[name] = tokens
            if tokens.sees("=", "the", ahead=at + 2) and tokens.sees_name(at + 4):
                self._picks[name] = tokens.peek(at + 4).text


def _check_opening(tokens: Tokens) -> None:
    """This comes first, or a faulty heading would be blamed on the lines that name its operator."""
    word, last = tokens.peek().text, tokens.all[-1].text
    heading = last == ":" and (len(tokens.all) == 2 or tokens.sees("("))
    if tokens.sees(word) and word in habits.OPENINGS and not (heading and word in ("set", "input", "output")):
        hint = habits.OPENINGS[word]
    elif heading or any(map(tokens.sees, (*_OPENINGS, *_CLOCKS))):
        return
    elif last == ":":
        hint = "An operator's name is one word, such as take-off, or else goes in `backticks`."
    elif tokens.sees(":", ahead=1):
        hint = "An operator's name and colon have a line to themselves. An action is set with =."
    elif len(tokens.all) == 1:
        hint = f"An operator opens with its name and a colon, as in `{word}:`."
    else:
        hint = near_miss(word.lower(), _OPENINGS) or _HOW_TO_OPEN
    raise tokens.mistake(f"No line opens with {word!r}. {hint}")


def _statements(lines: list[_Line], scope: Scope, picks: dict[str, str]) -> tuple[s.Statement, ...]:
    statements: list[s.Statement] = []
    for line in lines:
        parser = _StatementParser(line.tokens, scope, picks)
        if line.tokens.sees("then") and not line.tokens.sees("=", ahead=1):
            if not statements or not isinstance(ending := statements[-1], s.Ending):
                raise line.tokens.mistake("`then` belongs just below an `ends when` line.")
            statements[-1] = replace(
                ending, thens=(*ending.thens, replace(parser.then(), **line.surroundings))
            )
        else:
            statements += parser.statements(line.surroundings)
        line.tokens.finish(*JOINING_WORDS)
    return tuple(statements)


class _StatementParser:
    def __init__(self, tokens: Tokens, scope: Scope, picks: dict[str, str]) -> None:
        self._tokens, self._scope, self._terms = tokens, scope, TermParser(tokens, scope, picks)

    def statements(self, surroundings: dict[str, Any]) -> list[s.Statement]:
        """One, or several where a line gives several cases of an action."""
        advice, override = self._opens("advice"), self._opens("override")
        first, *rest = (
            self._commands(override) if override or self._tokens.sees("=", ahead=1) else [self._other()]
        )
        others = (replace(each, advice=advice, line=surroundings["line"]) for each in rest)
        return [replace(first, advice=advice, **surroundings), *others]

    def then(self) -> s.Then:
        self._tokens.expect("then")
        then = s.Then(self._targets(), self._proviso(), line=self._tokens.number)
        if self._tokens.sees("otherwise"):
            raise self._tokens.mistake("Each `then` has a line of its own, as in `then OPERATOR otherwise`.")
        return then

    def _opens(self, word: str) -> bool:
        return not self._tokens.sees("=", ahead=1) and self._tokens.takes(word)

    def _other(self) -> s.Statement:
        tokens, terms = self._tokens, self._terms
        if tokens.takes("let"):
            name = tokens.name("a name")
            tokens.expect("=")
            return s.Let(
                name,
                terms.pick()
                if tokens.sees("the") and tokens.sees_name(1) and not tokens.sees("episode", ahead=1)
                else terms.term(),
            )
        if tokens.takes("start"):
            tokens.expect("with")
            return s.Start(self._targets(), self._proviso())
        if tokens.takes("select"):
            target, when = terms.operator(), self._proviso()
            until = tokens.takes(",", "until") or tokens.takes("until")
            return s.Selection(target, when, terms.clause() if until else FALSE)
        if tokens.takes("ends"):
            if not ((brief := tokens.takes("after", "one", "step")) or tokens.takes("when")):
                raise tokens.mistake(
                    "Write `ends when CONDITION` or `ends after one step`. "
                    "A timer is `ends when time in OPERATOR >= SECONDS`."
                )
            when = TRUE if brief else terms.clause()
            return s.Ending(when, (self.then(),) if tokens.takes(",") or tokens.sees("then") else ())
        if tokens.takes("never"):
            action, relation = tokens.known_name("an action", self._scope.actions), terms.relation()
            return s.Veto(
                action, relation or "=", terms.arithmetic() if relation else NOTHING, self._proviso()
            )
        raise tokens.unexpected("a statement", _OPENINGS)

    def _commands(self, override: bool) -> list[s.Statement]:
        tokens, actions, name = self._tokens, self._scope.actions, self._tokens.peek().text
        if name not in actions and (name in self._scope.inputs or not near_miss(name, actions)):
            raise tokens.mistake(
                f"{name!r} is not an action. To name a value, open the line with `let`. "
                f"To send it, declare it as in `action {name}: number`."
            )
        action = tokens.known_name("an action", actions)
        tokens.expect("=")
        cases = [(self._terms.clause(), self._proviso())]
        while cases[-1][1] != TRUE and tokens.takes("otherwise"):
            cases.append((self._terms.clause(), self._proviso()))
        timing = s.Timing.EVERY_STEP
        if tokens.takes(","):
            found = next((each for each in s.Timing if tokens.takes(*each.split())), None)
            if found is None:
                raise tokens.unexpected(" or ".join(f"`{each}`" for each in s.Timing), [*map(str, s.Timing)])
            timing = found
        return [s.Command(action, value, when, timing, override) for value, when in cases]

    def _proviso(self) -> Term:
        if self._tokens.takes("if") or self._tokens.takes("when"):
            return self._terms.clause()
        self._tokens.takes("otherwise")
        return TRUE

    def _targets(self) -> tuple[OperatorPath, ...]:
        resumes, targets = self._tokens.takes("resume"), [self._terms.operator()]
        while resumes and self._tokens.takes("or"):
            targets.append(self._terms.operator())
        return tuple(targets)
