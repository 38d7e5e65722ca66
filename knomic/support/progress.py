"""Long work says which stage it has reached, to whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda stage: None)


def reached(stage: str) -> None:
    _listener.get()(stage)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(name: str) -> Iterator[None]:
    """Its name goes before each stage that is reached within it."""
    outer = _listener.get()
    outer(name)
    with listening(lambda stage: outer(f"{name}: {stage}")):
        yield
