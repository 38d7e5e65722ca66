"""The comments that open a learned file: format version, inputs, actions, evidence and checksum."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from knomic.columns import Column
from knomic.files import read_text, replacing
from knomic.interfaces.errors import KnomicError
from knomic.soar.syntax import comment

FORMAT = 1
STEP_INPUT = "clock.step"
TIME_INPUT = "clock.time"

_TITLE = re.compile(r"\s*# KnoMic agent, format (\d+)[ \t]*$", re.MULTILINE)
_CHECKSUM = re.compile(r"^# checksum (\w+)[ \t]*\n", re.MULTILINE)
_WORD = r'("(?:[^"\\]|\\.)*"|[^\s"]+)'
_COLUMN = re.compile(rf"# (sensor|param|action) +{_WORD} +(bool|int|float|text)(?: +{_WORD})?")
_CLOCK = re.compile(rf"# (step|time)-input +{_WORD}")
_EVIDENCE = "# Evidence"
_INDENT = "  "


@dataclass(frozen=True)
class Header:
    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    intact: bool  # nobody has edited the file since it was written
    step_input: str = STEP_INPUT
    time_input: str = TIME_INPUT


def with_header(
    body: str,
    columns: Sequence[Column],
    notes: Sequence[str],
    *,
    step_input: str = STEP_INPUT,
    time_input: str = TIME_INPUT,
) -> str:
    """A whole rule file. Each note becomes one comment line."""
    width = min(40, max((len(_quoted(column.name)) for column in columns), default=0))
    lines = ["#", f"# step-input {_quoted(step_input)}", f"# time-input {_quoted(time_input)}", "#"]
    for column in columns:
        unit = _quoted(column.unit) if column.unit else ""
        lines.append(f"# {column.role:6} {_quoted(column.name):{width}} {column.kind:5} {unit}".rstrip())
    if notes:
        lines += ["#", _EVIDENCE, *(comment(_INDENT + note) for note in notes)]
    title = f"# KnoMic agent, format {FORMAT}\n"
    rest = "\n".join([*lines, "", body.strip("\n"), ""])
    return f"{title}# checksum {_checksum(title + rest)}\n{rest}"


def read_header(text: str, name: str = "The rule file") -> Header | None:
    """The header of a learned file, or None for any other. `name` is for messages."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    title = _TITLE.search(text)
    if title is None or any(line.strip()[:1] not in "#" for line in text[: title.start()].split("\n")):
        return None
    if float(title[1]) > FORMAT:
        raise KnomicError(
            f"{name} is in agent format {title[1]}, and this KnoMic reads up to {FORMAT}. Upgrade KnoMic."
        )
    block, _, evidence = text[title.end() :].partition("\n\n")[0].partition(f"\n{_EVIDENCE}\n")
    columns, clock = [], {}
    for line in block.split("\n"):
        if found := _COLUMN.fullmatch(line.rstrip()):
            fields: list[Any] = [_unquoted(field, name) for field in found.groups("")]
            columns.append(Column(*fields))
        elif found := _CLOCK.fullmatch(line.rstrip()):
            clock[f"{found[1]}_input"] = _unquoted(found[2], name)
    notes = [line[2:].removeprefix(_INDENT) for line in evidence.split("\n") if line.startswith("#")]
    stated = _CHECKSUM.search(text)
    intact = stated is not None and stated[1] == _checksum(_CHECKSUM.sub("", text, count=1))
    return Header(tuple(columns), tuple(notes), intact, **clock)


def read_rule_text(path: Path) -> str:
    """A rule file's text. Only its own kind of line ending is converted, as a symbol may hold another."""
    read_text(path)  # for its messages
    text = path.read_bytes().decode("utf-8-sig")
    ending = re.search(r"\r\n?|\n", text)
    return text.replace(ending[0], "\n") if ending else text


def check_replaceable(path: Path) -> None:
    """Refuse a file that a person wrote or edited. Call it before long work whose result goes there."""
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    header = read_header(path.read_text(encoding="utf-8", errors="replace"), str(path))
    if header is None or not header.intact:
        why = "was not written by KnoMic" if header is None else "has been edited since KnoMic wrote it"
        raise KnomicError(f"{path} {why}. Choose another name, or replace it with --force.")


def write_rules(path: str | Path, text: str, force: bool = False) -> None:
    """Replace `path` atomically. Without `force`, a file that a person wrote or edited is kept."""
    path = Path(path)
    if not force:
        check_replaceable(path)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def _checksum(text: str) -> str:
    """The same whatever the line endings, and whatever blank space ends the file."""
    return sha256(re.sub(r"\r+\n?", "\n", text).rstrip().encode()).hexdigest()[:16]


def _quoted(word: str) -> str:
    if word.isprintable() and re.fullmatch(r'[^\s"\\]+', word):
        return word
    return json.dumps(word, ensure_ascii=not word.isprintable())


def _unquoted(word: str, name: str) -> str:
    try:
        return str(json.loads(word)) if word.startswith('"') else word
    except ValueError:
        raise KnomicError(f"{name} has a badly quoted name in its header: {word}") from None
