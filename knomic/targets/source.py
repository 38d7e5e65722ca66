"""What the Python and the C of a program share: which functions there are, and what each does."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.naming import Names
from knomic.program.printing import operator_lines
from knomic.program.scope import Scope

INDENT = "    "
ROLES = ("ends", "selects", "starts", "commands")


class Binding(IntEnum):
    CHOICE = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARE = 4
    SUM = 5
    PRODUCT = 6
    ATOM = 7


class Code(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM

    def within(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class SourceFunction(NamedTuple):
    role: str
    name: str
    body: list[str]


class Section(NamedTuple):
    """One operator, with its lines of the program and its functions by role."""

    path: OperatorPath
    constant: str
    lines: list[str]
    functions: dict[str, SourceFunction]


class SourceWriter(ABC):
    """A subclass says how its language spells each thing. `s` is the state of the step in both."""

    TAKEN: ClassVar[str]  # names that the language or the runtime has a use for
    AND: ClassVar[str]
    OR: ClassVar[str]

    def __init__(self, machine: m.Machine) -> None:
        self.machine, self.scope = machine, Scope.of(machine.program)
        self.names = Names(self.TAKEN, joint="_")
        self._operators = {
            path: self.names.take_slug(self.scope.operator_words(path) if path else "episode")
            for path in machine.blocks
        }
        definitions = machine.definitions
        self.variables = {name: self.names.take_slug(name) for name in definitions}
        self.constants = {
            name: each
            for name, each in definitions.items()
            if isinstance(each.term, t.Const) and each.term != t.NOTHING
        }
        self.kept = [name for name, each in definitions.items() if each.kept and each.sort != "nothing"]

    def operator(self, path: OperatorPath) -> str:
        return self.global_name(self._operators[path])

    def sections(self) -> Iterator[Section]:
        lines = operator_lines(self.machine.program)
        for path, block in self.machine.blocks.items():
            exits = [(when, [*self._ways(ways), *self._stop(ways)]) for when, ways in block.exits]
            bodies = (
                self.chain(exits),
                self._ways(block.selections),
                self._ways(block.starts),
                [line for action in block.actions for line in self._action(path, action)],
            )
            functions = {
                role: SourceFunction(role, self.names.take(f"{self._operators[path]}_{role}"), body)
                for role, body in zip(ROLES, bodies, strict=True)
                if body
            }
            indent = 2 * max(len(path) - 1, 0)
            yield Section(
                path, self.operator(path), [each[indent:] for each in lines[path] if each], functions
            )

    def definitions(self, late: bool) -> list[str]:
        return [
            line
            for name, each in self.machine.definitions.items()
            if each.late == late and name not in self.constants and each.sort != "nothing"
            for line in self.define(name, each)
        ]

    def code(self, term: t.Term, sort: m.Sort = "nothing") -> Code:
        """`sort` is that of the place, which a value of another sort, or an absent one, is to fit."""
        match term:
            case t.And(parts) | t.Or(parts):
                word = self.AND if isinstance(term, t.And) else self.OR
                text = f" {word} ".join(self.code(each).within(Binding.NOT) for each in parts)
                return Code(text, Binding.AND if isinstance(term, t.And) else Binding.OR)
            case t.Cases((first, *rest)):
                sort = self.machine.sort_of(term)
                if first.when == t.TRUE:
                    return self.code(first.value, sort)
                return self.choice(
                    self.code(first.when), self.code(first.value, sort), self._rest(rest, sort)
                )
            case t.Call("-", (part,)):
                return Code(
                    f"-{self.code(part, self.machine.sort_of(term)).within(Binding.ATOM)}", Binding.PRODUCT
                )
            case t.Call("+" | "-" | "*" as sign, (left, right)):
                binding, sort = Binding.PRODUCT if sign == "*" else Binding.SUM, self.machine.sort_of(term)
                first_text = self.code(left, sort).within(binding)
                return Code(
                    f"{first_text} {sign} {self.code(right, sort).within(Binding(binding + 1))}", binding
                )
            case t.Call("/", (left, t.Const() as right)):
                return Code(
                    f"{self.code(left, 'float').within(Binding.PRODUCT)} / {self.code(right, 'float').text}",
                    Binding.PRODUCT,
                )
            case t.Named(name) if name in self.constants:
                return Code(self.global_name(self.variables[name]))
        return self.basic(term, sort)

    def chain(self, cases: Sequence[tuple[t.Term, list[str]]]) -> list[str]:
        """The lines of the first case that holds."""
        lines: list[str] = []
        for when, body in cases:
            if when == t.TRUE:
                return [*lines, *self.branch("else", "", body)] if lines else body
            if when != t.FALSE:
                lines += self.branch("elif" if lines else "if", self.code(when).text, body)
        return lines

    def _rest(self, cases: list[t.Case], sort: m.Sort) -> Code:
        code = self.code(t.NOTHING, sort)
        for when, value in reversed(cases):
            own = self.code(value, sort)
            code = own if when == t.TRUE else self.choice(self.code(when), own, code)
        return code

    def _ways(self, ways: list[m.Way]) -> list[str]:
        return self.chain([(when, [self.returning(self.operator(target))]) for when, target in ways])

    def _stop(self, ways: list[m.Way]) -> list[str]:
        return [] if any(way.when == t.TRUE for way in ways) else [self.returning(self.global_name("stop"))]

    def _action(self, path: OperatorPath, action: m.Action) -> list[str]:
        sends = list(action.sends)
        while sends and sends[-1].value == t.NOTHING:
            sends.pop()
        cases = [
            (
                each.when,
                self.chain(
                    [(each.proviso, [self.sending(path, action.name, each)])] * (each.value != t.NOTHING)
                ),
            )
            for each in sends
        ]
        body = self.chain(cases)
        return self.chain([(action.guard, body)]) if body else []

    @abstractmethod
    def global_name(self, name: str) -> str: ...

    @abstractmethod
    def basic(self, term: t.Term, sort: m.Sort) -> Code:
        """Any term that `code` leaves to the language."""

    @abstractmethod
    def choice(self, when: Code, value: Code, otherwise: Code) -> Code: ...

    @abstractmethod
    def branch(self, keyword: str, condition: str, body: list[str]) -> list[str]:
        """`keyword` is if, elif or else."""

    @abstractmethod
    def returning(self, value: str) -> str: ...

    @abstractmethod
    def sending(self, path: OperatorPath, action: str, send: m.Send) -> str: ...

    @abstractmethod
    def define(self, name: str, definition: m.Definition) -> list[str]: ...


def indented(lines: list[str]) -> list[str]:
    return [INDENT + line for line in lines]
