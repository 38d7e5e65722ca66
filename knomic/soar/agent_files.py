"""An agent's file in any of its forms: as Soar rules to load, and as the program that it holds."""

import re
from pathlib import Path

from knomic.interfaces.errors import KnomicError
from knomic.program.data import parse_json
from knomic.program.familiarity import Shown
from knomic.program.parsing import parse_program
from knomic.program.printing import SHOWN
from knomic.program.shown import read_shown
from knomic.program.statements import Program
from knomic.soar.header import read_header, read_rule_text
from knomic.soar.writing.agent_file import QUOTE, soar_text
from knomic.support import files

_QUOTED = re.compile(rf"^{re.escape(QUOTE)} ?(.*)$|^.*$", re.MULTILINE)
_SHOWN = re.compile(rf"^{re.escape(QUOTE)} # {SHOWN}(.*)$", re.MULTILINE)
_DECLARATION = re.compile(r"^(?:sensor|param|action) .+: *(?:number|integer|boolean|text)", re.MULTILINE)
_SOAR_COMMAND = re.compile(r"^\s*(?:sp|gp|source|load)\s", re.MULTILINE)
_NO_AGENTS = {
    **dict.fromkeys((".parquet", ".csv"), "a trace, and `knomic learn` makes an agent of it"),
    **dict.fromkeys(
        (".py", ".c"), "code, which cannot be read back. Give the file that it was exported from"
    ),
}


def is_program_file(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".knomic", ".json")


def read_agent_text(path: Path) -> str:
    """The file's own rules, or those of the program in it."""
    return soar_text(read_program_file(path)) if is_program_file(path) else _rule_text(path)


def _rule_text(path: Path) -> str:
    if what := _NO_AGENTS.get(path.suffix.lower()):
        raise KnomicError(f"An agent is a .soar, .knomic or .json file. {path} is {what}.")
    text = read_rule_text(path)
    if not _SOAR_COMMAND.search(text) and _DECLARATION.search(text):
        name = path.with_suffix("").name.removesuffix(".knomic")
        raise KnomicError(
            f"{path} holds a program, and its suffix says Soar rules. Rename it to {name}.knomic."
        )
    return text


def held_program(path: str | Path) -> Program | None:
    """The program in a file, or None for Soar rules that were written or changed by hand."""
    if is_program_file(path):
        return read_program_file(path)
    header = read_header(text := _rule_text(Path(path)), str(path)) if Path(path).is_file() else None
    return quoted_program(text, str(path)) if header and header.intact else None


def read_program_file(path: str | Path) -> Program:
    path = Path(path)
    text = files.read_text(path)
    if path.suffix.lower() == ".json":
        return parse_json(text, str(path))
    files.check_whole(text, str(path))
    return parse_program(files.unstamped(text), str(path), strict=True)


def quoted_shown(text: str) -> dict[str, Shown]:
    """What a rule file's comments say that it was shown, without the cost of parsing its program."""
    return read_shown(_SHOWN.findall(text))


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
