"""A program as a Python module that imports only the standard library."""

import builtins
import inspect
import keyword
import re
from collections.abc import Iterator
from typing import Any

from knomic.interfaces import spelling
from knomic.interfaces.paths import OperatorPath
from knomic.program import familiarity
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.lowering import lowered
from knomic.program.objects import Member
from knomic.program.statements import Program
from knomic.targets import runtime
from knomic.targets.source import INDENT, Binding, Code, SourceWriter, indented

_READERS = {"float": "number", "int": "number", "bool": "truth", "text": "text"}
_SENDERS = {"float": "send_number", "int": "send_integer"}
_FUNCTIONS = {"/": "divide", "min": "least", "max": "most", "round": "nearest"}  # the others keep their names
_EVENTS = {t.Running: "running", t.Starts: "started", t.Ends: "ended", t.Finishes: "finished"}
_IMPORT = re.compile(r"^(?:import|from) .*\n", re.MULTILINE)
_OPENING = '''"""An agent that needs nothing but Python 3.10 or later.

    agent = Agent()
    commands = agent.step({"NAME": 1.0}, time=0.0)  # an omitted input, None and NaN all mean absent
    agent.operators  # the selected stack, top first
    agent.unfamiliar({"NAME": 1.0})  # the inputs that lie outside all that it was shown
    agent.reset()

The program comes first, with each operator's own lines above its functions. Then comes what runs any program.
"""'''


def python_text(program: Program) -> str:
    modules = [inspect.getsource(each).partition('"""\n')[2] for each in (spelling, familiarity, runtime)]
    imports = _merged([line for text in modules for line in _IMPORT.findall(text) if "knomic" not in line])
    source = PythonSource(lowered(program))
    own = [*source.blocks()]
    copied = [_IMPORT.sub("", text).strip() for text in modules]
    return (
        "\n\n\n".join(
            [
                f"{_OPENING}\n\n{imports}",
                *own[:-1],
                "# What runs any program",
                *copied,
                own[-1],
            ]
        )
        + "\n"
    )


def python_agent(program: Program) -> runtime.Runtime:
    """The program, run by its Python form in this process."""
    agent: runtime.Runtime = loaded(PythonSource(lowered(program)))["Agent"]()
    return agent


def loaded(source: "PythonSource") -> dict[str, Any]:
    """The names that its module defines. All of a user's text is in literals or comments."""
    namespace: dict[str, Any] = dict(vars(runtime))
    exec("\n".join(source.blocks()), namespace)
    return namespace


class PythonSource(SourceWriter):
    TAKEN = (
        " ".join(
            name.lower()
            for name in (
                *keyword.kwlist,
                *dir(builtins),
                *vars(runtime),
                *vars(spelling),
                *vars(familiarity),
                *dir(runtime.State()),
            )
        )
        + " s each agent forget recall store"
    )
    AND, OR = "and", "or"

    def __init__(self, machine: m.Machine) -> None:
        super().__init__(machine)
        self._before = {name: self.names.take(f"previous_{self.variables[name]}") for name in self.kept}

    def blocks(self) -> Iterator[str]:
        """Those of the module's own, of which the last is the class `Agent`."""
        sections, definitions = list(self.sections()), self.machine.definitions
        constants = [
            f"{self.code(t.Named(name)).text} = {self.code(each.term).text}"
            for name, each in self.constants.items()
        ]
        yield "\n".join([*constants, *(f"{each.constant} = {each.path!r}" for each in sections)])
        for section in sections:
            comment = [f"# {line}" for line in section.lines]
            functions = [_function(each.name, each.body) for each in section.functions.values()]
            yield from ["\n".join([*comment, *functions[:1]]), *functions[1:]] if comment or functions else []
        absent = [
            f"s.{self._before[name]} = {self.code(t.NOTHING, definitions[name].sort).text}"
            for name in self.kept
        ]
        stored = [f"s.{self._before[name]} = {self.code(t.Named(name)).text}" for name in self.kept]
        yield _function("forget", absent)
        yield _function("recall", self.definitions(late=False))
        yield _function("store", [*self.definitions(late=True), *stored])
        read = t.inputs_of(self.machine.parts) | {
            each.objects for each in self.machine.parts if hasattr(each, "objects")
        }
        roles = (", ".join(f'"{role}": {f.name}' for role, f in each.functions.items()) for each in sections)
        table = [f"{each.constant}: {{{own}}}," for each, own in zip(sections, roles, strict=True)]
        shown = [f"{name!r}: {each!r}," for name, each in self.machine.program.shown.items()]
        members = [
            *("OPERATORS = {", *indented(table), "}"),
            'MEMORY = {"forget": forget, "recall": recall, "store": store}',
            *_listed("INPUTS", sorted(read)),
            *_listed("OTHER_INPUTS", sorted(self.scope.inputs.keys() - read)),
            f"TIME_INPUT = {self.machine.program.time_input!r}",
            *(("SHOWN = {", *indented(shown), "}") if shown else ["SHOWN = {}"]),
        ]
        yield "\n".join(["class Agent(Runtime):", *indented(members)])

    def global_name(self, name: str) -> str:
        return name.upper()

    def basic(self, term: t.Term, sort: m.Sort) -> Code:
        match term:
            case t.Const(None):
                return Code("NAN" if sort in ("int", "float") else "None")
            case t.Const(value):
                return Code(repr(value), Binding.PRODUCT if repr(value)[0] == "-" else Binding.ATOM)
            case t.Input(name):
                return self._read(term, "s.inputs", name)
            case m.Sent(action):
                return self._read(term, "s.commands", action)
            case m.Each(_, field):
                return self._read(term, "each", field)
            case Member(pick, field):
                return self._read(term, f"s.{self.variables[pick]} or {{}}", field)
            case t.Named(name):
                return Code(f"s.{self.variables[name]}")
            case m.Before(name):
                return Code(f"s.{self._before[name]}")
            case t.Clock():
                return Code("s.time")
            case t.Call(function, arguments):
                return self._call(_FUNCTIONS.get(function, function), *arguments)
            case t.Compare():
                return self._compare(term)
            case t.Present(part):
                return self._call("present", part)
            case t.Not(t.Running() | t.Starts() | t.Ends() | t.Finishes() | m.Spent() as part):
                return self._membership(part, "not in")
            case t.Not(part):
                return Code(f"not {self.code(part).within(Binding.ATOM)}", Binding.NOT)
        return self._membership(term, "in")

    def choice(self, when: Code, value: Code, otherwise: Code) -> Code:
        return Code(
            f"{value.within(Binding.OR)} if {when.within(Binding.OR)} else {otherwise.text}", Binding.CHOICE
        )

    def branch(self, keyword: str, condition: str, body: list[str]) -> list[str]:
        return [f"{keyword} {condition}".rstrip() + ":", *indented(body or ["pass"])]

    def returning(self, value: str) -> str:
        return f"return {value}"

    def sending(self, path: OperatorPath, action: str, send: m.Send) -> str:
        kind, mark = self.scope.actions[action].kind, f", once_in={self.operator(path)}" * send.marks
        return f"s.{_SENDERS.get(kind, 'send')}({action!r}, {self.code(send.value, kind).text}{mark})"

    def define(self, name: str, definition: m.Definition) -> list[str]:
        match term := definition.term:
            case m.Tally(function, objects, part, where):
                values = f"{self.code(part, 'float').within(Binding.OR)} {self._each(objects, where)}"
                value = {"count": "sum", "sum": "total", "min": "lowest"}[function] + f"({values})"
            case m.First(objects, where):
                kinds = {field: self.scope.fields[objects][field].kind for field in definition.ties}
                ranks = ", ".join(f"rank({_READERS[kind]}(each, {field!r}))" for field, kind in kinds.items())
                value = f"min((each {self._each(objects, where)}), key=lambda each: [{ranks}], default=None)"
            case _:
                value = self.code(term, definition.sort).text
        return [f"s.{self.variables[name]} = {value}"]

    def _each(self, objects: str, where: t.Term) -> str:
        passing = f" if {self.code(where).within(Binding.OR)}" if where != t.TRUE else ""
        return f"for each in objects(s.inputs, {objects!r}){passing}"

    def _read(self, term: t.Term, values: str, name: str) -> Code:
        return Code(f"{_READERS[self.machine.sort_of(term)]}({values}, {name!r})")

    def _call(self, function: str, *arguments: t.Term) -> Code:
        return Code(f"{function}({', '.join(self.code(each).text for each in arguments)})")

    def _membership(self, term: Any, relation: str) -> Code:
        if isinstance(term, m.Spent):
            return Code(
                f"({self.operator(term.operator)}, {term.action!r}) {relation} s.spent", Binding.COMPARE
            )
        return Code(f"{self.operator(term.operator)} {relation} s.{_EVENTS[type(term)]}", Binding.COMPARE)

    def _compare(self, term: t.Compare) -> Code:
        numeric = self.machine.sort_of(term.left) in ("int", "float")
        if term.relation == "!=" or not (numeric or isinstance(term.right, t.Const)):
            return self._call("differ" if term.relation == "!=" else "same", term.left, term.right)
        sign = "is" if term.right in (t.TRUE, t.FALSE) else "==" if term.relation == "=" else term.relation
        left, right = (self.code(each).within(Binding.SUM) for each in (term.left, term.right))
        return Code(f"{left} {sign} {right}", Binding.COMPARE)


def _merged(imports: list[str]) -> str:
    """Import lines in the usual order, with one for each module."""
    names: dict[str, set[str]] = {}
    for module, _, own in (line.strip().partition(" import ") for line in imports):
        names.setdefault(module, set()).update(filter(None, own.split(", ")))
    lines = (f"{module} import {', '.join(sorted(own))}" if own else module for module, own in names.items())
    return "\n".join(sorted(lines, key=lambda line: (line.startswith("from"), line)))


def _function(name: str, body: list[str]) -> str:
    return "\n".join([f"def {name}(s):", *indented(body or ["pass"])])


def _listed(name: str, values: list[str]) -> list[str]:
    return [f"{name} = (", *(f"{INDENT}{each!r}," for each in values), ")"] if values else [f"{name} = ()"]
