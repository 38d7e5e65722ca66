"""Hints: columns to ignore, units, and derived sensors."""

from __future__ import annotations

import ast
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from pathlib import Path
from typing import Any, Literal

import numpy as np

from knomic.interfaces.columns import Column
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.learning.objects.scene import Scene
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.algebra import negated
from knomic.learning.terms.frame import Frame
from knomic.program.habits import SIGNS
from knomic.program.objects import Field
from knomic.program.terms import Call, Const, Input, Term, call, inputs_of, rewritten
from knomic.support.files import read_text
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import ObjectLists, Series, Trace

_ARITY: dict[Literal["abs", "sqrt", "sin", "cos", "atan2", "min", "max"], int] = {
    "abs": 1, "sqrt": 1, "sin": 1, "cos": 1, "atan2": 2, "min": 2, "max": 2,
}  # fmt: skip
_LONGEST = 500
# A quoted text, which is kept, or else a space such as the no-break one.
_ODD_SPACE = re.compile(r"""("(?:\\.|[^"\\\n])*"|'[^'\n]*')|[^\S\0-\x7f]""")
_GRAMMAR = f"Use numbers, inputs, + - * /, ** 2, brackets, wrap and {', '.join(_ARITY)}."


@dataclass(frozen=True)
class Hints:
    """What a user knows and the traces do not say. All are by NAME, without `sensor.` or `param.`."""

    ignore: Collection[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    derived: Mapping[str, str] = field(default_factory=dict)  # each an arithmetic expression

    @classmethod
    def of(cls, given: Hints | str | Path | None) -> Hints:
        return given if isinstance(given, Hints) else cls.load(given) if given else cls()

    @classmethod
    def load(cls, path: str | Path) -> Hints:
        """Read a TOML file with any of `ignore = [...]`, `[units]` and `[derived]`."""
        try:
            document = tomllib.loads(_ODD_SPACE.sub(lambda found: found[1] or " ", read_text(Path(path))))
        except (ValueError, RecursionError) as error:
            raise KnomicError(f"{path} is not valid TOML: {error}.") from error
        for key in sorted(document.keys() - vars(cls()).keys()):
            raise KnomicError(f"{path} has an unknown hint {key!r}. {suggestion(key, vars(cls()))}")
        ignore = document.get("ignore", [])
        if not isinstance(ignore, list) or not all(isinstance(name, str) for name in ignore):
            raise KnomicError(f'{path}: ignore takes a list of names, as in ignore = ["fuel"].')
        units, derived = (_texts(path, key, document.get(key, {})) for key in ("units", "derived"))
        return cls(tuple(ignore), units, derived)

    def read(self, sources: Sources) -> tuple[Trace, dict[str, Term], list[Series]]:
        """The trace to learn from, the derived sensors' terms, and ignored columns that those still need."""
        needed = {name for name in self.ignore if any(name in text for text in self.derived.values())}
        units = {name: unit for name, unit in self.units.items() if name not in self.derived}
        trace = read_traces(sources, ignore=set(self.ignore) - needed, units=units)
        inputs, objects, terms = dict(trace.inputs), dict(trace.objects), dict[str, Term]()
        for name, text in self.derived.items():
            trace = replace(trace, inputs=inputs, objects=objects)
            if not name or any(each.name == name and each.role != "action" for each in trace.columns):
                raise KnomicError(f"A derived sensor needs a name of its own, not {name!r}.")
            if owner := next((each for each in objects if name.startswith(f"{each}.")), None):
                terms[name], objects[owner] = self._with_field(trace, owner, name)
                continue
            terms[name] = _Expression(name, text, inputs).term
            rows = np.arange(len(trace))
            with np.errstate(all="ignore"):
                data = Frame(Timeline.of(trace), rows, rows).values(terms[name])
            fixed = all(inputs[each].column.role == "param" for each in inputs_of(terms[name]))
            inputs[name] = Series(
                Column("param" if fixed else "sensor", name, "float", self.units.get(name, "")), data
            )
        hidden = [inputs.pop(name) for name in sorted(needed & inputs.keys())]
        for owner, lists in objects.items():
            hidden += (each for each in lists.fields.values() if each.column.name in needed)
            objects[owner] = replace(
                lists, fields={k: e for k, e in lists.fields.items() if e.column.name not in needed}
            )
        for owner in needed & objects.keys():
            raise KnomicError(f"The list {owner!r} is ignored, but a derived sensor uses it.")
        actions = {name: series for name, series in trace.actions.items() if name not in needed}
        return (
            replace(trace, inputs=dict(sorted(inputs.items())), actions=actions, objects=objects),
            terms,
            hidden,
        )

    def _with_field(self, trace: Trace, objects: str, name: str) -> tuple[Term, ObjectLists]:
        """The term of a derived field, and its list with it."""
        lists = trace.objects[objects]
        fields = {each.column.name: each for each in lists.fields.values()}
        own = {Input(f"{objects}.{field}"): Field(field) for field in lists.fields}
        term = _Expression(name, self.derived[name], {**trace.inputs, **fields}).term
        term = rewritten(term, lambda part: own.get(part) if isinstance(part, Input) else None)
        with np.errstate(all="ignore"):
            data = Scene(Timeline.of(trace), objects).values(term)
        series = Series(Column(lists.column.role, name, "float", self.units.get(name, "")), data)
        return term, replace(lists, fields={**lists.fields, name.removeprefix(f"{objects}."): series})


def _texts(path: str | Path, section: str, table: Any, prefix: str = "") -> dict[str, str]:
    """A table of text by name. TOML nests at each dot in a name, which is undone here."""
    if isinstance(table, str) and prefix:
        return {prefix[:-1]: table}
    if not isinstance(table, dict):
        raise KnomicError(
            f'{path}: each line under [{section}] is NAME = "text", and {prefix[:-1] or section} is not.'
        )
    return {
        name: text
        for key, each in table.items()
        for name, text in _texts(path, section, each, f"{prefix}{key}.").items()
    }


class _Expression:
    """Python's parser reads the arithmetic, once the inputs' names are set aside. Nothing is evaluated."""

    def __init__(self, name: str, text: str, inputs: Mapping[str, Series]) -> None:
        self._where, self._inputs, self._names = (
            f"The derived sensor {name} = {text[:80]!r}",
            inputs,
            list[str](),
        )
        if len(text) > _LONGEST:
            raise self._refusal(f"is longer than {_LONGEST} characters. Define it in steps.")
        known = sorted((each for each in inputs if re.match(r"[^\W\d]", each)), key=len, reverse=True)
        pattern = "|".join(
            [
                *(rf"{re.escape(each)}(?![\w.]|-[^\W\d])" for each in known),
                r"[^\W\d][\w.]*(?:-[^\W\d][\w.]*)*",
            ]
        )
        code = re.sub(
            rf"`([^`]*)`|(?<![\w.])({pattern})(?![\w.]|\s*\()", self._set_aside, " ".join(text.splitlines())
        )
        code = " ".join(code.split())
        for sign in re.findall(r"[^\0-\x7f]", code)[:1]:
            raise self._refusal(f"has the sign {sign!r} (U+{ord(sign):04X}). {SIGNS.get(sign, _GRAMMAR)}")
        try:
            self.term = self._term(ast.parse(code, mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
            raise self._refusal(f"is not arithmetic. {_GRAMMAR}") from None
        if not inputs_of(self.term):
            raise self._refusal("uses no input.")

    def _refusal(self, problem: str) -> KnomicError:
        return KnomicError(f"{self._where} {problem}")

    def _set_aside(self, found: re.Match[str]) -> str:
        name = found[1] if found[1] is not None else found[2]
        if name not in self._inputs:
            spaced = " Put spaces around a minus sign." * ("-" in name)
            raise self._refusal(f"has an unknown input {name!r}. {suggestion(name, self._inputs)}{spaced}")
        if not self._inputs[name].column.numeric:
            raise self._refusal(f"uses {name!r}, which is not a number.")
        self._names.append(name)
        return f" _{len(self._names) - 1} "

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(int() | float() as number) if isfinite(number):
                return Const(float(number))
            case ast.Name(placeholder) if placeholder[1:].isdecimal():
                return Input(self._names[int(placeholder[1:])])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, inner):
                return negated(self._term(inner)) if isinstance(sign, ast.USub) else self._term(inner)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return call("-" if isinstance(sign, ast.Sub) else "+", self._term(left), self._term(right))
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                return Call("*" if isinstance(sign, ast.Mult) else "/", (self._term(left), self._term(right)))
            case ast.BinOp(left, ast.Pow(), ast.Constant(2)) if len(ast.dump(left).split("Pow")) < 4:
                return Call("*", (self._term(left),) * 2)
            case ast.Call(ast.Name("wrap"), [angle], []):
                return call("wrap", self._term(angle))
            case ast.Call(ast.Name(called), arguments, []):
                for function, arity in _ARITY.items():
                    if function == called and len(arguments) == arity:
                        return Call(function, tuple(map(self._term, arguments)))
        raise ValueError
