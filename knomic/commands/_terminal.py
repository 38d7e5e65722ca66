"""Output in which a user's text stays text.

Commands print only through the functions here, which show every control character as an escape. The streams
themselves are left alone, for a user's domain or script to write to as it likes.
"""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from knomic.support.progress import listening

# All but tab and newline, and the marks that reverse the order in which text is shown.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def echo(message: object = "", err: bool = False) -> None:
    click.echo(escaped(str(message)), err=err)


@contextmanager
def escaped_warnings() -> Iterator[None]:
    def escape(record: logging.LogRecord) -> bool:
        record.msg, record.args = escaped(record.getMessage()), ()
        return True

    log = logging.getLogger("knomic")
    log.addFilter(escape)
    try:
        yield
    finally:
        log.removeFilter(escape)


def print_coloured(lines: Iterable[tuple[str, str | None]]) -> None:
    """Print texts, each with the name of its colour, if it has one."""
    styled = (click.style(escaped(text), fg=colour) if colour else escaped(text) for text, colour in lines)
    click.echo("".join(f"{line}\n" for line in styled), nl=False)


def print_rich(renderable: Any, piped_width: int | None = None) -> None:
    """Print a table or a tree of the library rich. `piped_width` is for output that goes to no terminal."""
    from rich.console import Console
    from rich.segment import Segments

    console = Console(markup=False, emoji=False, highlight=False)
    if piped_width and not console.is_terminal:
        console.width = piped_width
    console.print(Segments(each._replace(text=escaped(each.text)) for each in console.render(renderable)))


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal. Yields a function that takes `completed` and so on."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # What is printed meanwhile goes above the bar, unless standard output leads elsewhere.
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escaped(description), total=total)
        yield lambda **changes: bar.update(task, **changes)


@contextmanager
def stages() -> Iterator[None]:
    """A bar that names each stage which the work reaches."""
    with progress_bar("", None) as update, listening(lambda stage: update(description=stage)):
        yield
