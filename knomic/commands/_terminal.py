"""Output in which a user's text stays text.

While a command runs, standard output and standard error show every control character as an escape, whoever
writes it. Colour and progress bars go past that, so they come from the functions here.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

import click

# All but tab and newline, and the marks that reverse the order in which text is shown.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        self.unescaped.write(escaped(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.unescaped.writelines(map(escaped, lines))

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # click would write there, on a Windows console or in ASCII
            raise AttributeError(name)
        return getattr(self.unescaped, name)


@contextmanager
def escaping() -> Iterator[None]:
    output, errors = (
        cast(TextIO, stream and _Escaping(_unescaped(stream))) for stream in (sys.stdout, sys.stderr)
    )
    with redirect_stdout(output), redirect_stderr(errors):
        yield


def _unescaped(stream: TextIO) -> TextIO:
    return getattr(stream, "unescaped", stream)


def print_coloured(lines: Iterable[tuple[str, str | None]]) -> None:
    """Print texts, each with the name of its colour, if it has one."""
    styled = (click.style(escaped(text), fg=colour) if colour else escaped(text) for text, colour in lines)
    click.echo("".join(f"{line}\n" for line in styled), file=_unescaped(sys.stdout), nl=False)


def print_rich(renderable: Any, piped_width: int | None = None) -> None:
    """Print a table or a tree of the library rich. `piped_width` is for output that goes to no terminal."""
    from rich.console import Console
    from rich.segment import Segments

    console = Console(file=_unescaped(sys.stdout), markup=False, emoji=False, highlight=False)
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

    with Progress(console=Console(file=_unescaped(sys.stderr)), transient=True) as bar, escaping():
        task = bar.add_task(description, total=total)
        yield lambda **changes: bar.update(task, **changes)
