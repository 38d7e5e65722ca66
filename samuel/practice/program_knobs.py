"""The knobs of a program. One walk over its terms both finds them and sets them."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Signal
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.memory import Held, Onsets, Runs
from knomic.program.objects import Count
from knomic.program.printing import statement_lines
from knomic.program.references import lets_used
from knomic.program.scope import Scope
from knomic.program.words import words
from samuel.practice.knobs import TURNS, Kind, Knob, Spread, command_scale, is_code, threshold_scale
from samuel.practice.scores import contests

_LIMITING = ("min", "max", "clip")


class _Use(NamedTuple):
    """What a number in some place is for."""

    kind: Kind
    subject: str
    key: Hashable = None  # equal numbers with one key move together
    seen: Spread | None = None
    whole: bool = False
    signal: Signal | None = None


class ProgramKnobs:
    """`inputs` and `issued` say what the agent saw and did in play. `locked` lines, by number, stay."""

    def __init__(
        self,
        program: s.Program,
        actions: Sequence[Signal],
        inputs: Mapping[str, Spread],
        issued: Mapping[str, Spread],
        locked: Collection[int] = (),
    ) -> None:
        self.program, self._scope, self._locked = program, Scope.of(program), locked
        self._actions, self._inputs, self._issued = {each.name: each for each in actions}, inputs, issued
        self._codes = {  # values that some line tests for, each with what it tests
            (words(part.left).removeprefix("last "), part.right)
            for part in t.parts_of(program.operators)
            if isinstance(part, t.Compare) and part.relation in ("=", "!=")
        }
        self._scored = contests(program)
        self._found: dict[Hashable, Knob] = {}
        self._texts: dict[int, str] = {}
        self._walked(self._note)
        self._found = {key: knob for key, knob in self._found.items() if knob.scale > 0}
        self.knobs = list(self._found.values())

    def with_values(self, values: Sequence[float]) -> s.Program:
        chosen = dict(zip(self._found, values, strict=True))
        return self._walked(lambda use, value: t.Const(chosen.get((use.key, value), value)))

    def with_inputs(self) -> tuple[s.Program, tuple[str, ...]]:
        """With a parameter in place of each knob, and the names of those."""
        names = {key: f"knob #{place}" for place, key in enumerate(self._found)}
        program = self._walked(
            lambda use, value: t.Input(names[key]) if (key := (use.key, value)) in names else t.Const(value)
        )
        declared = (s.Declaration(Column("param", name, "float")) for name in names.values())
        return replace(program, declarations=(*program.declarations, *declared)), tuple(names.values())

    def _note(self, use: _Use, value: float) -> t.Term:
        scale = threshold_scale(value, use.seen)
        if use.kind == "command" and use.signal:
            scale = command_scale(value, use.signal, use.seen)
        whole = use.whole and isinstance(value, int)
        knob = self._found.setdefault(
            (use.key, value), Knob(use.kind, use.subject, value, scale, whole, use.signal)
        )
        if id(self._statement) not in self._texts:
            self._texts[id(self._statement)] = statement_lines(self._statement, self._scope)[0]
        line = self._texts[id(self._statement)]
        knob.rules += [line] * (line not in knob.rules)
        return t.Const(value)

    def _walked(self, number: Callable[[_Use, float], t.Term]) -> s.Program:
        """A let comes after all that use it, since they say what its numbers are for."""
        self._number, lets = number, self.program.lets
        self._uses: dict[str, list[_Use | None]] = {name: [] for name in lets}
        operators = [
            replace(each, statements=tuple(self._line(line, each) for line in each.statements))
            for each in self.program.operators
        ]
        walked = {
            let.name: self._let(let) for let in sorted(lets.values(), key=lambda e: -len(lets_used(e, lets)))
        }
        for index, operator in enumerate(operators):
            lines = (walked[each.name] if isinstance(each, s.Let) else each for each in operator.statements)
            operators[index] = replace(operator, statements=tuple(lines))
        return replace(self.program, operators=tuple(operators))

    def _line(self, line: s.Statement, operator: s.Operator) -> s.Statement:
        self._statement = line
        if line.advice or line.line in self._locked or isinstance(line, s.Veto):
            return self._fixed(line)
        if isinstance(line, s.Let):
            return line
        if not isinstance(line, s.Command):
            return self._inside(line, _Use("coefficient", "a switch"))
        action, whole = line.action, self._scope.actions[line.action].kind == "int"
        signal = self._actions.get(action, Signal(action))
        use = _Use("command", action, (operator.path, line), self._issued.get(action), whole, signal)
        scored = isinstance(line.value, t.Const) and action in self._scored
        return replace(
            line, value=line.value if scored else self._term(line.value, use), when=self._term(line.when, use)
        )

    def _let(self, let: s.Let) -> s.Let:
        self._statement, uses = let, self._uses[let.name]
        if not uses or None in uses or let.advice or let.line in self._locked:
            return self._fixed(let) if uses else let
        assert uses[0]
        use = uses[0]._replace(key=let.name)
        if isinstance(let.term, t.Const):
            use = use._replace(kind="setting", subject=let.name)
        return replace(let, term=self._term(let.term, use))

    def _fixed(self, whole: t.Whole) -> t.Whole:
        for name in lets_used(whole, self.program.lets):
            self._uses[name].append(None)
        return whole

    def _inside(self, whole: t.Whole, use: _Use) -> t.Whole:
        def part(each: Any) -> Any:
            return (
                self._term(each, use._replace(key=whole))
                if isinstance(each, t.Term)
                else self._inside(each, use)
            )

        return t.with_parts(whole, part)

    def _term(self, term: t.Term, use: _Use) -> t.Term:
        match term:
            case t.Const(int() | float() as value) if not isinstance(value, bool):
                return term if self._is_code(term, use) else self._number(use, value)
            case t.Named(name):
                self._uses[name].append(None if self._is_code(self.program.lets[name].term, use) else use)
                return term
            case t.Compare(_, "=" | "!=", _):
                return self._fixed(term)
            case t.Compare(left, relation, right):
                return t.Compare(self._bound(left, right), relation, self._bound(right, left))
            case Held(condition, seconds):
                timer = _Use("threshold", f"time with {words(condition)}", term)
                return Held(self._term(condition, use), self._term(seconds, timer))
            case t.Call("sin" | "cos", _) if t.Const(math.tau) in t.parts_of(term):
                return self._fixed(term)
            case t.Cases(
                ((t.Present(), _) | (_, t.Const(1)), (t.TRUE, t.Const(0)))
            ):  # a stand-in for a number
                return self._fixed(term)
            case t.Cases(cases):
                own = (t.Case(self._term(when, use), self._term(value, use)) for when, value in cases)
                return t.Cases(tuple(own))
            case t.Table(key, entries, otherwise):
                own_entries = tuple(
                    (each, self._term(value, use._replace(key=(term, each)))) for each, value in entries
                )
                return t.Table(self._fixed(key), own_entries, self._term(otherwise, use._replace(key=term)))
            case t.Call(_, arguments):
                return replace(
                    term, arguments=tuple(self._argument(term, k, use) for k in range(len(arguments)))
                )
        if pick := getattr(term, "pick", None):
            self._uses[pick].append(_Use("coefficient", pick))
        return self._inside(term, _Use("coefficient", use.subject))

    def _bound(self, term: t.Term, other: t.Term) -> t.Term:
        """One side of a comparison."""
        seen = self._inputs.get(other.name) if isinstance(other, t.Input) else None
        whole = seen.whole if seen else isinstance(other, Runs | Onsets | Count)
        subject = words(term if isinstance(other, t.Const) else other)
        return self._term(term, _Use("threshold", subject, other, seen, whole))

    def _argument(self, call: t.Call, index: int, use: _Use) -> t.Term:
        argument, function = call.arguments[index], call.function
        if function in ("wrap", "round") and index > 0:
            return self._fixed(argument)
        if isinstance(argument, t.Const) and isinstance(argument.value, int | float):
            size = abs(argument.value)
            unit = size == 1 and (
                function == "*" or t.Itself() in call.arguments
            )  # a sign, or a counter's step
            if unit or size == math.pi or (function in "+-" and size in TURNS):
                return argument
        signal = use.signal if function in _LIMITING else None  # a limit keeps to the action's own
        action = self._actions.get(use.subject, Signal(""))
        if function == "clip" and index and argument in (t.Const(action.low), t.Const(action.high)):
            return argument
        return self._term(argument, _Use("coefficient", use.subject, call, signal=signal))

    def _is_code(self, value: t.Term, use: _Use) -> bool:
        if use.kind != "command" or not use.signal or not isinstance(value, t.Const):
            return False
        tested = any(value == each and name in use.subject for name, each in self._codes)
        return tested or is_code(use.signal, use.whole)
