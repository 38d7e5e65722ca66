"""A domain as bytes, for a process or a machine that may not have the user's file."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from inspect import signature
from pathlib import Path
from threading import Lock
from types import ModuleType

import cloudpickle

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import GYM, open_domain

_ONE_AT_A_TIME = Lock()  # a cluster's worker may have threads, and a simulator may have global state


def pack(domain: Domain) -> bytes:
    """The domain as it stands or, if it holds a live simulator, how to make another with its settings."""
    kind = type(domain)
    for module in _users_modules(kind):
        cloudpickle.register_pickle_by_value(module)
    with suppress(Exception):  # what cannot be pickled may raise anything
        return bytes(cloudpickle.dumps(partial(copy, domain)))
    if domain.name.startswith(GYM):
        return pickle.dumps(partial(open_domain, domain.name, domain.settings))
    if not _takes_only_settings(kind):
        raise KnomicError(f"{domain.name} can neither be pickled nor be made again from its settings.")
    try:
        return bytes(cloudpickle.dumps(partial(kind, **domain.settings)))
    except Exception as error:
        raise KnomicError(f"{domain.name} cannot be sent to another process: {error}") from error


def is_portable(domain: Domain) -> bool:
    try:
        return bool(pack(domain))
    except KnomicError:
        return False


def unpack(pickled: bytes) -> Domain:
    try:
        domain: Domain = pickle.loads(pickled)()
    except ImportError as error:
        raise KnomicError(f"A worker lacks something that the domain needs: {error}.") from error
    return domain


@contextmanager
def unpacked(pickled: bytes) -> Iterator[Domain]:
    """A domain for one job, which has this process to itself."""
    with _ONE_AT_A_TIME, unpack(pickled) as domain:
        yield domain


def _takes_only_settings(kind: type[Domain]) -> bool:
    return all(each.kind == each.VAR_KEYWORD for each in signature(kind).parameters.values())


def _users_modules(kind: type[Domain]) -> list[ModuleType]:
    """The module of a domain's own file, and those that it has imported from beside it."""
    home = sys.modules.get(kind.__module__)
    if not (home and kind.__module__.startswith("knomic_user_")):
        return []
    folder, found = Path(str(home.__file__)).resolve().parent, [home]
    for name, module in list(sys.modules.items()):
        if name.isidentifier() and name not in ("knomic", "samuel", "__main__"):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file in (str(folder / f"{name}.py"), str(folder / name / "__init__.py")):
                found.append(module)
    return found
