"""An agent's file as a program, with what else the file says about it."""

from pathlib import Path

from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.soar.agent_files import is_program_file, load_program


def held_program(path: str | Path) -> Program | None:
    """The program in a file, or None for Soar rules that were written or changed by hand."""
    if is_program_file(path):
        return load_program(path)
    try:
        return load_program(path) if Path(path).is_file() else None
    except KnomicError:
        return None


def is_agent_file(path: str | Path) -> bool:
    return is_program_file(path) or Path(path).suffix.lower() == ".soar"
