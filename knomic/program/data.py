"""A program as plain data, for JSON. Each object says its `type`, and has that type's fields."""

import json
from dataclasses import fields, is_dataclass, replace
from typing import Any

from knomic.columns import Column
from knomic.interfaces.errors import KnomicError
from knomic.program import statements as s
from knomic.program.objects import Key
from knomic.program.parsing import parse_program
from knomic.program.phrases import TERMS
from knomic.program.terms import Case, Const

FORMAT = 1
_STATEMENTS = (s.Operator, s.Declaration, s.Let, s.Then, s.Ending, s.Start, s.Selection, s.Command, s.Veto)
TYPES: dict[str, Any] = {**TERMS, **{each.__name__: each for each in (*_STATEMENTS, Column, Case, Key)}}


def to_data(program: s.Program) -> dict[str, Any]:
    evidence = [{"operator": list(path), "text": text} for path, text in program.evidence.items()]
    return {"format": FORMAT, **_fields(replace(program, evidence={})), "evidence": evidence}


def parse_json(text: str, name: str) -> s.Program:
    """The program is checked as its text would be."""
    try:
        data = json.loads(text)
        if data["format"] > FORMAT:
            raise KnomicError(
                f"{name} is in format {data['format']}, and this KnoMic reads up to {FORMAT}. Upgrade KnoMic."
            )
        evidence = {tuple(each["operator"]): each["text"] for each in data.get("evidence", ())}
        parts = {
            each.name: _decoded(data[each.name])
            for each in fields(s.Program)
            if each.name in data.keys() - {"evidence"}
        }
        words = str(s.Program(**parts, evidence=evidence))
    except json.JSONDecodeError as error:
        raise KnomicError(f"{name}, line {error.lineno}: it is not whole JSON: {error.msg}.") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        StopIteration,
        UnboundLocalError,
        RecursionError,
    ) as error:
        raise KnomicError(
            f"{name} is not a program as `knomic export` writes it ({type(error).__name__}: {error})."
        ) from None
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


def _decoded(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decoded, data))
    if not isinstance(data, dict):
        return data
    return TYPES[data["type"]](**{name: _decoded(each) for name, each in data.items() if name != "type"})
