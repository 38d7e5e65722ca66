"""Write docs/reference.md from the code: python -m docs.make_reference"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

import knomic
import samuel
from knomic.interfaces.domain import Signal, signals
from knomic.interfaces.registry import BUILT_IN
from knomic.program.data import TYPES

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

This page is made from the code by `python -m docs.make_reference`, so change the code and not the page.

```python
import knomic

help(knomic.learn)  # the same text as below, as `knomic learn --help` is for the command
```

It lists the [commands](#commands), the [Python names](#python), the [results](#results) that those return,
the [types of a program in JSON](#types-in-json) and the [built-in domains](#built-in-domains).

Every command is a thin layer over a Python function. Results go to standard output, and progress goes to
standard error on a terminal. A mistake exits 2 with one message, and in Python it raises
`knomic.KnomicError`. Ctrl-C exits 130. Wherever a command takes an agent, a `.soar`, `.knomic` or `.json`
file will do."""
LONGER_NAMES = (
    "knomic.checking.replay",
    "knomic.gym.DomainEnv",
    "knomic.interfaces.TimeLimit",
    *(f"knomic.interfaces.drawing.{each}" for each in ("Drawing", "Line", "Circle", "Label", "Raster")),
    "knomic.interfaces.registry.open_domain",
    "knomic.interfaces.worlds.world.World",
    "knomic.rules.lifting.lift",
    "knomic.rules.reading.read_rules",
    "knomic.rules.tokens.constants",
)
INTERNAL = {"fit_to", "is_compiled", "keeping", "missing_from", "new_state", "pairs_with", "revised"}
DOMAINS = ("air-combat", "doom", "evasion", "navigation", "nomad")


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def table(*rows: tuple[str, ...]) -> str:
    head, *body = (f"| {' | '.join(map(cell, row))} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def option_row(option: click.Option) -> tuple[str, str]:
    choices = "|".join(getattr(option.type, "choices", ()))
    value = "" if option.is_flag else option.metavar or choices or option.type.name.split()[0].upper()
    default = option.default if option.show_default is True else option.show_default
    text = f"{option.help or ''} Default: {default}." if option.show_default else option.help or ""
    return f"`{' '.join([', '.join(option.opts), value]).strip()}`", text


def commands(program: str) -> Iterator[str]:
    group = resolve_name(f"{program}.commands.main")
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield f"### {program} {name}"
        yield f"`{program} {name} {' '.join(command.collect_usage_pieces(context))}`"
        yield re.sub(r"(?s)\x08\n(.*?)(?=\n\n|\Z)", r"```text\n\1\n```", inspect.cleandoc(command.help))
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        yield table(("option", "meaning"), *map(option_row, options))


@cache
def source(module: str) -> tuple[list[str], dict[str, Any]]:
    """A module's lines, and its definitions by name."""
    text = inspect.getsource(sys.modules[module])
    return text.splitlines(), {getattr(each, "name", ""): each for each in ast.parse(text).body}


def definition(thing: Any) -> Any:
    return source(thing.__module__)[1][thing.__name__]


def signature(name: str, function: ast.FunctionDef) -> str:
    """As the source has it, since `inspect` prints annotations differently in each release of Python."""
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(function.args))
    returns = ast.unparse(function.returns) if function.returns else "None"
    return f"{name}({arguments})" + (f" -> {returns}" if returns != "None" else "")


def attributes_set(function: ast.FunctionDef) -> list[str]:
    attributes = (each for each in ast.walk(function) if isinstance(each, ast.Attribute))
    stored = (each for each in attributes if isinstance(each.ctx, ast.Store))
    return sorted(each.attr for each in stored if ast.unparse(each.value) == "self")


def members(kind: type) -> dict[str, tuple[str, str]]:
    """By name, each member's form and description, with those that it inherits from a class of ours."""
    found = {}
    for owner in reversed([each for each in kind.__mro__ if is_ours(each)]):
        lines = source(owner.__module__)[0]
        for node in definition(owner).body:
            if isinstance(node, ast.AnnAssign):
                comment = lines[node.end_lineno - 1].partition("  # ")[2].partition("noqa")[0]
                found[ast.unparse(node.target)] = f"{kind.__name__}.{ast.unparse(node)}", comment
            elif isinstance(node, ast.FunctionDef):
                is_value = any("property" in ast.unparse(each) for each in node.decorator_list)
                name = kind.__name__ if node.name == "__init__" else node.name
                form = f"{name}: {ast.unparse(node.returns)}" if is_value else signature(name, node)
                owned = form if node.name == "__init__" else f"{kind.__name__}.{form}"
                found[name] = owned, ast.get_docstring(node) or ""
                if node.name == "__init__":
                    for each in attributes_set(node):
                        found.setdefault(each, (f"{kind.__name__}.{each}", ""))
    return {name: each for name, each in found.items() if not name.startswith("_") and name not in INTERNAL}


def is_ours(thing: Any) -> bool:
    return inspect.isclass(thing) and thing.__module__.split(".")[0] in ("knomic", "samuel")


def entry(name: str, thing: Any) -> Iterator[str]:
    node = definition(thing)
    yield f"### {name}"
    if not inspect.isclass(thing):
        yield f"`{signature(name, node)}`"
    yield ast.get_docstring(node) or ""
    if inspect.isclass(thing):
        is_result = name == thing.__name__  # which users never make themselves
        listed = [each for key, each in members(thing).items() if not (is_result and key == name)]
        yield "\n".join(f"- `{form}`: {' '.join(text.split())}".removesuffix(": ") for form, text in listed)


def named_classes(thing: Any) -> set[type]:
    """Our classes among what a function returns, or among the fields of a class."""
    node, module = definition(thing), vars(sys.modules[thing.__module__])
    if inspect.isclass(thing):
        annotations = [each.annotation for each in node.body if isinstance(each, ast.AnnAssign)]
    else:
        annotations = [node.returns]
    words = re.findall(r"\w+", " ".join(map(ast.unparse, annotations)))
    return set(filter(is_ours, map(module.get, words)))


def results(public: list[Any]) -> list[type]:
    """The classes that the public functions return, and those that their fields hold."""
    returned = set().union(*map(named_classes, filter(inspect.isfunction, public))).difference(public)
    found = returned.union(*map(named_classes, returned)).difference(public, TYPES.values())
    return sorted(found, key=lambda each: (each.__name__, each.__module__))


def json_row(name: str, kind: Any) -> tuple[str, str, str]:
    names = [each.name for each in fields(kind) if not each.kw_only] if is_dataclass(kind) else kind._fields
    phrases = ", ".join(f"`{each}`" for each in getattr(kind, "PATTERNS", ()))
    meaning = (ast.get_docstring(definition(kind)) or "").split("\n\n")[0]
    return f"`{name}`", ", ".join(f"`{each}`" for each in names), f"{phrases} {meaning}"


def signal_row(role: str, signal: Signal) -> tuple[str, ...]:
    if signal.fields:
        values = "objects with " + ", ".join(f"`{each.name}`" for each in signals(signal.fields))
    elif signal.low is not None and signal.high is not None:
        values = f"{signal.low:g} to {signal.high:g}" + ", cyclic" * signal.cyclic
    else:
        values = ", ".join(f"`{str(each).lower()}`" for each in signal.choices)
    return role, f"`{signal.name}`", signal.unit or "", values


def domain(name: str) -> Iterator[str]:
    kind = resolve_name(f"knomic.interfaces.{BUILT_IN[name]}")
    yield f"### {name}"
    yield "Settings: " + ", ".join(f"`{key}={value}`" for key, value in kind.settings.items()) + "."
    declared = {"sensor": kind.sensors, "parameter": kind.params, "action": kind.actions}
    rows = (signal_row(role, each) for role, listed in declared.items() for each in signals(listed))
    yield table(("role", "name", "unit", "values"), *rows)
    given = {key: ", ".join(f"`{n} = {v}`" for n, v in each.items()) for key, each in kind.keys.items()}
    yield table(("key in the panel", "commands"), *given.items()) if given else ""


def paragraphs() -> Iterator[str]:
    names = [f"{package.__name__}.{name}" for package in (knomic, samuel) for name in package.__all__]
    public = {name: resolve_name(name) for name in (*names, *LONGER_NAMES)}
    yield from (INTRODUCTION, "## Commands", *commands("knomic"), *commands("samuel"), "## Python")
    for name, thing in public.items():
        yield from entry(name, thing)
    yield "## Results"
    yield "Where a result has `to_json()`, that is what the command prints with `--json`."
    for kind in results(list(public.values())):
        yield from entry(kind.__name__, kind)
    yield "## Types in JSON"
    yield "These are the objects of [a program in JSON](running.md#json). Each has a `type`, and its fields."
    yield table(("type", "fields", "in the text"), *(json_row(*each) for each in sorted(TYPES.items())))
    yield "## Built-in domains"
    yield "`air-combat-f16` has the names of `air-combat`. [Domains](domains.md) describes the tasks."
    for name in DOMAINS:
        yield from domain(name)


def reference() -> str:
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
