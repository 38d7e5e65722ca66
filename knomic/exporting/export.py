"""`knomic.export`: an agent in the form that a file's suffix names."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.spelling import misspelling_of
from knomic.program.data import to_data
from knomic.program.statements import Program
from knomic.rules.programs import program_of
from knomic.soar.header import write_rules
from knomic.soar.writing.agent_file import soar_text
from knomic.support import files

if TYPE_CHECKING:
    from knomic.traces.sources import Sources

EXPORT = "knomic export"


def export(
    agent: str | Path | Program, path: str | Path, force: bool = False, traces: "Sources | None" = None
) -> list[str]:
    """Write an agent as `.knomic`, `.soar`, `.py`, `.c` or `.json`.

    Without `force`, only a file that an export made, and that nobody has edited, is replaced. `traces` give
    the types of the inputs and actions of hand-coded rules. Rules that a program may not follow exactly are
    exported if it does so on all the traces, and the result is then the lines that say where it may not.
    """
    form_of(path)
    program, caveats = (
        (agent, []) if isinstance(agent, Program) else program_of(agent, traces, on_evidence=True)
    )
    save_program(program, path, EXPORT, caveats, force)
    return caveats


def save_program(
    program: Program, path: str | Path, maker: str, notes: Sequence[str] = (), force: bool = False
) -> None:
    """`notes` go into the header of a rule file."""
    write_rules(path, form_of(path)(program, Path(path), maker, notes), force)


def form_of(path: str | Path) -> Callable[[Program, Path, str, Sequence[str]], str]:
    if (suffix := Path(path).suffix.lower()) not in FORMS:
        raise KnomicError(f"The suffix of {path} says which form to write. Use one of {', '.join(FORMS)}.")
    return FORMS[suffix]


def check_suffix(path: Path) -> None:
    """Where an unknown suffix gets Soar rules, a slip in `.knomic` would give the wrong form."""
    if path.suffix.lower() not in FORMS and misspelling_of(path.suffix or ".", [".knomic"]):
        raise KnomicError(f"The suffix of {path} says which form to write. Did you mean .knomic?")


def _knomic(program: Program, path: Path, maker: str, notes: Sequence[str]) -> str:
    return files.stamp(f"\n{program}", maker)


def _soar(program: Program, path: Path, maker: str, notes: Sequence[str]) -> str:
    return soar_text(program, notes, maker)


def _python(program: Program, path: Path, maker: str, notes: Sequence[str]) -> str:
    from knomic.targets.python import python_text

    return files.stamp(python_text(program), maker)


def _c(program: Program, path: Path, maker: str, notes: Sequence[str]) -> str:
    from knomic.targets.c import c_text

    return files.stamp(c_text(program, path.stem), maker, "/* {} */")


def _json(program: Program, path: Path, maker: str, notes: Sequence[str]) -> str:
    data = {"stamp": files.maker_mark(maker), **to_data(program), "end": files.END_MARK}
    return files.seal(json.dumps(data, indent=1) + "\n")


FORMS = {".knomic": _knomic, ".soar": _soar, ".py": _python, ".c": _c, ".json": _json}
