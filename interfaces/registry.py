"""From what a user types to a domain or a scripted expert."""

import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isabstract, isclass
from pathlib import Path
from types import ModuleType
from typing import Any

from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.errors import KnomicError, import_extra, suggestion

BUILT_IN = {
    "air-combat": "air_combat.domain:AirCombat",
    "air-combat-f16": "air_combat.f16:AirCombatF16",
    "doom": "doom:Doom",
    "evasion": "worlds.evasion:Evasion",
    "navigation": "worlds.navigation:Navigation",
    "nomad": "worlds.nomad:Nomad",
}
GYM = "gym:"


def open_domain(name: str | Path, settings: Mapping[str, Value] | None = None) -> Domain:
    """Make a built-in domain, `gym:ID`, or the one that a Python file defines. Settings may be text."""
    name = str(name)
    if name.startswith(GYM):
        return _open_gym(name.removeprefix(GYM), settings or {})
    kind = _domain_class(name)
    domain = kind(**_typed(settings or {}, kind.settings))
    domain.name = domain.name or (name if name in BUILT_IN else Path(name).stem)
    return domain


def load_callable(reference: str) -> Callable[..., Any]:
    """What `file.py:name` names: a function, a class, or the `predict` of a model."""
    file, _, name = reference.rpartition(":")
    defined = vars(_run_file(Path(file)))
    if not isclass(named := defined.get(name)) and callable(predict := getattr(named, "predict", None)):
        defined = {name: predict}
    functions: dict[str, Callable[..., Any]] = {key: each for key, each in defined.items() if callable(each)}
    if name not in functions:
        raise KnomicError(f"{file} defines no {name!r}. {suggestion(name, functions)}")
    return functions[name]


def _open_gym(identifier: str, settings: Mapping[str, Value]) -> Domain:
    import_extra("gymnasium", "gym")
    from knomic.interfaces.gym.domain import GymDomain

    return GymDomain(identifier, **settings)


def _domain_class(name: str) -> type[Domain]:
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(":")
        built_in: type[Domain] = getattr(import_module(f"knomic.interfaces.{module}"), attribute)
        return built_in
    if re.search(r"-v\d+$", name):
        raise KnomicError(f"There is no domain {name!r}. For Gymnasium's environment, write {GYM}{name}.")
    if not name.endswith(".py"):
        raise KnomicError(f"There is no domain {name!r}. {suggestion(name, BUILT_IN)}")
    loaded = _run_file(Path(name))
    found = [
        each
        for each in vars(loaded).values()
        if isclass(each) and issubclass(each, Domain) and each.__module__ == loaded.__name__
        if not isabstract(each)
    ]
    if len(found) != 1:
        raise KnomicError(
            f"{name} must define one subclass of knomic.Domain with reset and step. It has {len(found)}."
        )
    return found[0]


def _run_file(file: Path) -> ModuleType:
    spec = spec_from_file_location(f"knomic_user_{file.stem}", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise KnomicError(f"There is no Python file {file}.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))  # the file may import its neighbours
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise KnomicError(f"{file} does not load: {type(error).__name__}: {error}") from error
    return module


def _typed(settings: Mapping[str, Value], defaults: Mapping[str, Value]) -> dict[str, Value]:
    return {name: like_default(name, value, defaults.get(name)) for name, value in settings.items()}


def like_default(name: str, value: Value, default: Value | None) -> Value:
    """A setting that was given as text, in the type of its default."""
    if not isinstance(value, str) or default is None:
        return value
    try:
        if isinstance(default, bool):
            return {"true": True, "false": False}[value.lower()]
        return type(default)(value)
    except (KeyError, ValueError):
        raise KnomicError(f"The setting {name} takes a value like {default!r}, not {value!r}.") from None
