"""An agent's file in any of its forms: as Soar rules to load, and as the program that it holds."""

import re
from pathlib import Path

from knomic import files
from knomic.interfaces.errors import KnomicError
from knomic.program.data import parse_json
from knomic.program.parsing import parse_program
from knomic.program.statements import Program
from knomic.soar.header import read_header, read_rule_text
from knomic.soar.writing.agent_file import QUOTE, soar_blocks, soar_text

_QUOTED = re.compile(rf"^{re.escape(QUOTE)} ?(.*)$|^.*$", re.MULTILINE)


def is_program_file(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".knomic", ".json")


def read_agent_text(path: Path) -> str:
    """The file's own rules, or those of the program in it."""
    return soar_text(load_program(path)) if is_program_file(path) else read_rule_text(path)


def load_program(path: str | Path) -> Program:
    """The program in a `.knomic` or `.json` file, or in a rule file that was written from one."""
    path = Path(path)
    if not is_program_file(path):
        return program_of_rules(read_rule_text(path), str(path))
    return read_program_file(path)


def read_program_file(path: str | Path) -> Program:
    path = Path(path)
    text = files.read_text(path)
    if path.suffix.lower() == ".json":
        return parse_json(text, str(path))
    files.check_whole(text, str(path))
    return parse_program(files.unstamped(text), str(path), strict=True)


def quoted_program(text: str, name: str) -> Program | None:
    """The program in a rule file's comments, if they hold a sound one. The rules may differ from it."""
    try:
        return (
            parse_program(_QUOTED.sub(lambda line: line[1] or "", text), name)
            if f"\n{QUOTE} " in text
            else None
        )
    except KnomicError:
        return None


def program_of_rules(text: str, name: str) -> Program:
    """Its lines stand in the comments. They count only while the rules are those that they give."""
    header = read_header(text, name)
    if f"\n{QUOTE} " not in text:
        raise KnomicError(
            f"{name} holds Soar rules and no program. Only rules that were made from one give it back."
        )
    program = parse_program(_QUOTED.sub(lambda line: line[1] or "", text), name)
    if not (header and header.intact) and _rules("\n".join(soar_blocks(program))) != _rules(text):
        raise KnomicError(
            f"The rules in {name} have been edited, and no longer match the program in its comments. "
            "Make the change in a .knomic file, and export that."
        )
    return program


def _rules(text: str) -> list[str]:
    return re.sub(r"(?m)^\s*#.*", "", text).split()
