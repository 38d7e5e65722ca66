"""The operators, lets, inputs and actions that a part of a program names, and other names for them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.objects import Field, Member, Pick

_ONE_PATH, _SEVERAL_PATHS = ("path", "operator", "since", "target"), ("targets", "among")


def with_paths(whole: t.Whole, new_path: Callable[[OperatorPath], OperatorPath]) -> t.Whole:
    copy: Any = t.with_parts(whole, lambda part: with_paths(part, new_path))
    changes: dict[str, Any] = {
        name: new_path(getattr(copy, name)) for name in _ONE_PATH if hasattr(copy, name)
    }
    changes |= {n: tuple(map(new_path, getattr(copy, n))) for n in _SEVERAL_PATHS if hasattr(copy, n)}
    result: t.Whole = replace(copy, **changes) if changes else copy
    return result


def operators_named(whole: object) -> set[OperatorPath]:
    """With all those above them."""
    found: set[OperatorPath] = set()

    def note(path: OperatorPath) -> OperatorPath:
        found.update(path[:depth] for depth in range(1, len(path) + 1))
        return path

    with_paths(whole, note)
    return found


def targets_of(statement: s.Statement) -> list[OperatorPath]:
    """The operators that it may start."""
    match statement:
        case s.Selection(target):
            return [target]
        case s.Start(targets):
            return list(targets)
        case s.Ending(_, thens):
            return [path for then in thens for path in then.targets]
    return []


def with_let_names(whole: t.Whole, names: Mapping[str, str]) -> t.Whole:
    def renamed(part: object) -> object:
        match part:
            case t.Named(name) if name in names:
                return t.Named(names[name])
            case Member(pick, field) if pick in names:
                return Member(names[pick], field)
            case s.Let(name, term) if name in names:
                return replace(part, name=names[name], term=with_let_names(term, names))
        return None

    return t.rewritten(whole, renamed) if names else whole


def lets_used(whole: object, lets: Mapping[str, s.Let]) -> dict[str, s.Let]:
    """Directly or through others, the nearest first."""
    found: dict[str, s.Let] = {}
    waiting = [whole]
    for each in waiting:
        for part in t.parts_of(each):
            name = part.name if isinstance(part, t.Named) else part.pick if isinstance(part, Member) else None
            if name is not None and name not in found:
                found[name] = lets[name]
                waiting.append(lets[name].term)
    return found


def inputs_read(whole: object, lets: Mapping[str, s.Let]) -> set[str]:
    """Directly or through lets. A field of a list's objects goes by its declared name."""
    return set(_inputs([whole, *lets_used(whole, lets).values()], lets))


def actions_named(statement: s.Statement) -> set[str]:
    return {part.action for part in (statement, *t.parts_of(statement)) if hasattr(part, "action")}


def _inputs(whole: object, lets: Mapping[str, s.Let]) -> Iterator[str]:
    for part in t.parts_of(whole):
        if isinstance(part, t.Input):
            yield part.name
        elif isinstance(part, Member) and isinstance(pick := lets[part.pick].term, Pick):
            yield f"{pick.objects}.{part.field}"
        elif objects := getattr(part, "objects", ""):
            yield objects
            yield from (f"{objects}.{each.name}" for each in t.parts_of(part) if isinstance(each, Field))
