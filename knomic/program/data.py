"""A program as plain data, for JSON. Each object says its `type`, and has that type's fields."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from inspect import Parameter, signature
from itertools import repeat
from math import isfinite
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from knomic.interfaces.columns import Column
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.familiarity import Shown
from knomic.program.objects import Key
from knomic.program.parsing import parse_program
from knomic.program.phrases import TERMS
from knomic.program.terms import Case, Const

FORMAT = 1
_STATEMENTS = (s.Operator, s.Declaration, s.Let, s.Then, s.Ending, s.Start, s.Selection, s.Command, s.Veto)
TYPES: dict[str, Any] = {**TERMS, **{each.__name__: each for each in (*_STATEMENTS, Column, Case, Key)}}
_FINDINGS = ("evidence", "effects")
_JSON_WORDS = {str: "a string", bool: "true or false", int: "an integer"}


class _Evidence(NamedTuple):
    operator: OperatorPath
    text: str


class _Misfit(Exception):
    """The data has another shape than a program has."""


def to_data(program: s.Program) -> dict[str, Any]:
    data = {"format": FORMAT, **_fields(program)}
    for key in _FINDINGS:
        data[key] = [{"operator": list(path), "text": text} for path, text in data[key].items()]
    data["shown"] = {
        name: {key: _encoded(part) for key, part in each._asdict().items()}
        for name, each in program.shown.items()
    }
    return data


def parse_json(text: str, name: str) -> s.Program:
    """The program is checked as its text would be."""
    try:
        data = json.loads(text)
        if not isinstance(data, dict) or type(data.get("format")) is not int:
            raise _Misfit("it does not give its format as a number")
        if data["format"] > FORMAT:
            raise KnomicError(
                f"{name} is in format {data['format']}, and this KnoMic reads up to {FORMAT}. Upgrade KnoMic."
            )
        found: dict[str, Any] = {
            key: dict(_decoded(data.pop(key, []), tuple[_Evidence, ...], key)) for key in _FINDINGS
        }
        if not isinstance(shown := data.pop("shown", {}), dict):
            raise _Misfit("shown must be an object.")
        found["shown"] = {name: _decoded(each, Shown, f"shown.{name}") for name, each in shown.items()}
        own = {key: value for key, value in data.items() if key not in ("format", "stamp", "end")}
        words = str(replace(_built(s.Program, own, ""), **found))
    except json.JSONDecodeError as error:
        raise KnomicError(f"{name}, line {error.lineno}: it is not whole JSON: {error.msg}.") from None
    except (_Misfit, ValueError, LookupError, RecursionError) as error:
        raise KnomicError(f"{name} is not a program as `knomic export` writes it: {error}") from None
    return parse_program(words, f"{name}, as text")


def _encoded(part: Any) -> Any:
    if isinstance(part, Const):
        return {"type": "Const", "value": part.value}
    if isinstance(part, Case | Key):
        return {
            "type": type(part).__name__,
            **{name: _encoded(each) for name, each in part._asdict().items()},
        }
    if is_dataclass(part):
        return {"type": type(part).__name__, **_fields(part)}
    return list(map(_encoded, part)) if isinstance(part, tuple) else part


def _fields(part: Any) -> dict[str, Any]:
    """Comments are left out where there are none."""
    wanted = (f for f in fields(part) if f.name != "line" and (f.repr or getattr(part, f.name) != f.default))
    return {each.name: _encoded(getattr(part, each.name)) for each in wanted}


def _decoded(data: Any, hint: Any, place: str) -> Any:
    """`hint` is the annotation of the field that is to hold it."""
    options = get_args(hint)
    if get_origin(hint) is tuple:
        if not isinstance(data, list) or (... not in options and len(data) != len(options)):
            raise _Misfit(f"{place} must be a list{f' of {len(options)}' * (... not in options)}.")
        hints = repeat(options[0]) if ... in options else iter(options)
        return tuple(_decoded(each, next(hints), f"{place}[{index}]") for index, each in enumerate(data))
    if get_origin(hint) is Literal or hint is s.Timing:
        if data not in (allowed := options or tuple(map(str, s.Timing))):
            raise _Misfit(f"{place} must be one of: {', '.join(allowed)}.")
        return data if options else s.Timing(data)
    if options or hint in _JSON_WORDS:
        if type(data) not in (options or [hint]) or (isinstance(data, float) and not isfinite(data)):
            raise _Misfit(
                f"{place} must be {_JSON_WORDS.get(hint, 'a number, a string, a boolean or null')}."
            )
        return data
    if not isinstance(data, dict):
        raise _Misfit(f"{place} must be an object.")
    if hint in (_Evidence, Shown):
        return _built(hint, data, place)
    fitting = {name: kind for name, kind in TYPES.items() if issubclass(kind, hint)}
    if (name := str(data.get("type"))) not in fitting:
        found = f"the type {name!r}" if "type" in data else "no type"
        raise _Misfit(f"{place} has {found}. {suggestion(name, fitting)}")
    return _built(fitting[name], {key: value for key, value in data.items() if key != "type"}, place)


def _built(kind: Any, data: dict[str, Any], place: str) -> Any:
    hints, parameters = _form_of(kind)
    for key in sorted(data.keys() - parameters.keys()):
        raise _Misfit(f"{place or 'it'} has no field {key!r}. {suggestion(key, parameters)}")
    for key in (key for key, each in parameters.items() if each.default is each.empty and key not in data):
        raise _Misfit(f"{place or 'it'} lacks its {key!r}.")
    return kind(
        **{key: _decoded(each, hints[key], f"{place}.{key}".lstrip(".")) for key, each in data.items()}
    )


@cache
def _form_of(kind: type) -> tuple[dict[str, Any], Mapping[str, Parameter]]:
    return get_type_hints(kind), signature(kind).parameters
