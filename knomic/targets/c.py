"""A program as one C99 file that needs only the standard library, and no heap."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program import machine as m
from knomic.program import terms as t
from knomic.program.limits import MOST_TEXT_BYTES
from knomic.program.lowering import lowered
from knomic.program.naming import Names, slug
from knomic.program.objects import Member
from knomic.program.scope import name_words, unit_words
from knomic.program.statements import IDLE, Program
from knomic.targets.source import ROLES, Binding, Code, SourceWriter, indented

_KEYWORDS = """
auto break case char const continue default do double else enum extern float for goto if inline int long
register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while
bool true false asm typeof linux unix errno stdin stdout stderr math_errhandling class new delete this
template namespace operator private public protected friend virtual using try catch throw and or not xor"""
_TYPES = {"float": "double ", "int": "long double ", "bool": "int ", "text": "const char *"}
_ABSENT = {"float": "NAN", "int": "NAN", "bool": "-1", "text": "NULL", "object": "NULL"}
_FUNCTIONS = {
    "/": "divide",
    "min": "least",
    "max": "most",
    "abs": "size",
    "round": "nearest",
    "floor": "below",
}
_FUNCTIONS |= {"sqrt": "root", "atan2": "angle"}  # the others keep their names
_EVENTS = {t.Running: "agent->running", t.Starts: "started", t.Ends: "ended", t.Finishes: "finished"}


class Slot(NamedTuple):
    """A member of a struct that a host fills in or reads."""

    column: Column
    name: str

    @property
    def declaration(self) -> str:
        said = name_words(self.column.name) + unit_words(self.column.unit)
        return f"{_TYPES[self.column.kind]}{self.name};" + f" /* {comment(said)} */" * (said != self.name)

    @property
    def absent(self) -> str:
        return _ABSENT[self.column.kind]


def c_text(program: Program, name: str = "agent") -> str:
    """`name` opens the name of each type and function that a host sees."""
    source = CSource(lowered(program), slug(name, "_"))
    pages = Environment(
        loader=PackageLoader("knomic.targets"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(comment=comment, string=string)
    return pages.get_template("agent.c").render(source.blanks()) + "\n"


def comment(text: str) -> str:
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text).replace(
        "\\", "\\ " if text.endswith("\\") else "\\"
    )


def string(text: str) -> str:
    """Octal escapes keep UTF-8 as it is, and leave no trigraph."""
    return (
        '"'
        + "".join(chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode())
        + '"'
    )


def slots(columns: Iterable[tuple[str, Column]], names: Names) -> dict[str, Slot]:
    return {name: Slot(column, names.take_slug(name)) for name, column in columns}


class CSource(SourceWriter):
    TAKEN = f"""{_KEYWORDS}
    s agent in out time before started ended finished stop none operator_count mark_count each recall store
    operators inputs commands memory state text step reset no_inputs ask declared declarations_only
    text_bytes most_levels"""
    AND, OR = "&&", "||"

    def __init__(self, machine: m.Machine, prefix: str) -> None:
        super().__init__(machine)
        self.prefix, scope, members = prefix, self.scope, Names(_KEYWORDS, "_")
        self.inputs = slots(((n, c) for n, c in scope.inputs.items() if c.kind != "objects"), members)
        self.lists = {name: members.take_slug(name) for name in scope.fields}
        self.counts = {name: members.take(f"{member}_count") for name, member in self.lists.items()}
        self.fields = {name: slots(own.items(), Names(_KEYWORDS, "_")) for name, own in scope.fields.items()}
        self.actions = slots(scope.actions.items(), Names(_KEYWORDS, "_"))
        marks = (
            (p, a.name)
            for p, block in machine.blocks.items()
            for a in block.actions
            if any(e.marks for e in a.sends)
        )
        self._marks = {
            mark: self.global_name(self.names.take_slug(f"{self._operators[mark[0]]} sent {mark[1]}"))
            for mark in marks
        }

    def blanks(self) -> dict[str, Any]:
        definitions = self.machine.definitions
        computed = {
            name: each
            for name, each in definitions.items()
            if name not in self.constants and each.sort != "nothing"
        }
        return {
            **vars(self),
            "p": self.prefix,
            "P": self.prefix.upper(),
            "roles": ROLES,
            "idle": IDLE,
            "text_bytes": MOST_TEXT_BYTES + 1,
            "sections": list(self.sections()),
            "operator": self.operator,
            "marks": {mark: self.operator(path) for (path, _), mark in self._marks.items()},
            "constants": {
                self.code(t.Named(n)).text: self.code(e.term, e.sort).within(Binding.ATOM)
                for n, e in self.constants.items()
            },
            "members": [self._type(each) + self.variables[name] for name, each in computed.items()],
            "kept": [
                (self.variables[name], definitions[name].sort, self.code(t.Named(name)).text)
                for name in self.kept
            ],
            "types": _TYPES,
            "absent": _ABSENT,
            "recall": self.definitions(late=False),
            "late": self.definitions(late=True),
        }

    def global_name(self, name: str) -> str:
        return f"{self.prefix}_{name}".upper()

    def code(self, term: t.Term, sort: m.Sort = "nothing") -> Code:
        """An integer is a long double, with room for 64 bits. Among floats it is a double, as in Soar."""
        if sort == "float" and not isinstance(term, t.Const) and self.machine.sort_of(term) == "int":
            return Code(f"(double){super().code(term, 'int').within(Binding.ATOM)}", Binding.PRODUCT)
        return super().code(term, sort)

    def basic(self, term: t.Term, sort: m.Sort) -> Code:
        match term:
            case t.Const(value):
                return self._constant(value, sort)
            case t.Input(name):
                return self._read(term, f"s->in->{self.inputs[name].name}")
            case m.Sent(action):
                return self._read(term, f"s->out->{self.actions[action].name}")
            case m.Each(objects, field):
                return self._read(term, f"each->{self.fields[objects][field].name}")
            case Member(pick, field):
                picked, first = self.code(t.Named(pick)), self.machine.definitions[pick].term
                assert isinstance(first, m.First)
                read = self._read(term, f"{picked.text}->{self.fields[first.objects][field].name}")
                return self.choice(picked, read, Code(_ABSENT[self.machine.sort_of(term)]))
            case t.Named(name):
                return Code(f"s->{self.variables[name]}")
            case m.Before(name):
                member = f"s->before->{self.variables[name]}"
                return Code(f"text_of(&{member})" if self.machine.sort_of(term) == "text" else member)
            case t.Clock():
                return Code("s->time")
            case t.Call(function, arguments):
                own = self.machine.sort_of(term)
                return self._call(
                    _FUNCTIONS.get(function, function) + "_integer" * (own == "int"), arguments, own
                )
            case t.Compare():
                return self._compare(term)
            case t.Present(part):
                tested, own = self.code(part), self.machine.sort_of(part)
                if own in ("int", "float"):
                    return Code(f"!isnan({tested.text})", Binding.COMPARE)
                return Code(f"{tested.within(Binding.SUM)} != {_ABSENT[own]}", Binding.COMPARE)
            case t.Not(part):
                return Code(f"!{self.code(part).within(Binding.ATOM)}", Binding.COMPARE)
            case m.Spent(operator, action):
                return Code(f"s->agent->spent[{self._marks[operator, action]}]")
        assert isinstance(term, t.Running | t.Starts | t.Ends | t.Finishes)
        return Code(f"s->{_EVENTS[type(term)]}[{self.operator(term.operator)}]")

    def choice(self, when: Code, value: Code, otherwise: Code) -> Code:
        return Code(
            f"{when.within(Binding.OR)} ? {value.within(Binding.OR)} : {otherwise.text}", Binding.CHOICE
        )

    def branch(self, keyword: str, condition: str, body: list[str]) -> list[str]:
        opening = {"if": f"if ({condition})", "elif": f"else if ({condition})", "else": "else"}[keyword]
        return [f"{opening} {{", *indented(body), "}"]

    def returning(self, value: str) -> str:
        return f"return {value};"

    def sending(self, path: OperatorPath, action: str, send: m.Send) -> str:
        slot = self.actions[action]
        text = (
            f"send_{slot.column.kind}(&s->out->{slot.name}, {self.code(send.value, slot.column.kind).text})"
        )
        return f"s->agent->spent[{self._marks[path, action]}] |= {text};" if send.marks else f"{text};"

    def define(self, name: str, definition: m.Definition) -> list[str]:
        own = f"s->{self.variables[name]}"
        match term := definition.term:
            case m.Tally(function, objects, part, where):
                fold = "lower" if function == "min" else "plus"
                add = f"{own} = {fold}({own}, {self.code(part, 'float').text});"
                return [f"{own} = {'NAN' if function == 'min' else '0'};", *self._loop(objects, where, [add])]
            case m.First(objects, where):
                ties = [self.fields[objects][field] for field in definition.ties]
                orders = [
                    f"if (!order) order = order_{tie.column.kind}(each->{tie.name}, {own}->{tie.name});"
                    for tie in ties
                ]
                body = [
                    f"int order = {own} ? 0 : -1;",
                    *orders,
                    *self.branch("if", "order < 0", [f"{own} = each;"]),
                ]
                return [f"{own} = NULL;", *self._loop(objects, where, body)]
        return [f"{own} = {self.code(term, definition.sort).text};"]

    def _loop(self, objects: str, where: t.Term, body: list[str]) -> list[str]:
        member = self.lists[objects]
        each = f"const {self.prefix}_{member}_object *each = &s->in->{member}[k];"
        inner = [each, "(void)each;", *self.chain([(where, body)])]
        return [f"for (int k = 0; k < s->in->{self.counts[objects]}; k++) {{", *indented(inner), "}"]

    def _type(self, definition: m.Definition) -> str:
        if isinstance(definition.term, m.First):
            return f"const {self.prefix}_{self.lists[definition.term.objects]}_object *"
        return _TYPES[definition.sort]

    def _constant(self, value: object, sort: m.Sort) -> Code:
        if value is None or isinstance(value, str | bool):
            text = (
                _ABSENT[sort]
                if value is None
                else string(value)
                if isinstance(value, str)
                else str(int(value))
            )
        elif isinstance(value, int) and sort != "float":
            text = f"{value}.0L"
        else:
            text = repr(float(value))  # type: ignore[arg-type]
        return Code(text, Binding.PRODUCT if text[0] == "-" else Binding.ATOM)

    def _read(self, term: t.Term, member: str) -> Code:
        return Code(f"sensed({member})" if self.machine.sort_of(term) == "float" else member)

    def _call(self, function: str, arguments: Iterable[t.Term], sort: m.Sort) -> Code:
        return Code(f"{function}({', '.join(self.code(each, sort).text for each in arguments)})")

    def _compare(self, term: t.Compare) -> Code:
        sides, sorts = (
            (term.left, term.right),
            {self.machine.sort_of(term.left), self.machine.sort_of(term.right)},
        )
        sort = "float" if "float" in sorts else sorts.pop()
        if (
            term.relation == "!="
            or sort == "text"
            or (sort == "bool" and not isinstance(term.right, t.Const))
        ):
            return self._call(f"{'differ' if term.relation == '!=' else 'same'}_{sort}", sides, sort)
        left, right = (self.code(each, sort).within(Binding.SUM) for each in sides)
        return Code(f"{left} {'==' if term.relation == '=' else term.relation} {right}", Binding.COMPARE)
