"""The comments that open a learned file: format version, stamp, inputs, actions and evidence."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knomic.interfaces.columns import Column
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import STEP_INPUT, TIME_INPUT
from knomic.soar.syntax import comment
from knomic.support import files

FORMAT = 2
LEARN, EXPORT, REFINE = "knomic learn", "samuel export", "samuel refine"

_TITLE_START = "# KnoMic agent, format "
_TITLE = re.compile(rf"\s*{_TITLE_START}(\d+)[ \t]*$", re.MULTILINE)
_OWN_TITLE = f"{_TITLE_START}{FORMAT}"
_FORMAT_1_CHECKSUM = re.compile(r"^# checksum (\w+)[ \t]*\n", re.MULTILINE)
_FORMAT_1_MAKERS = {"\n#   Refined by practice": REFINE, "\n#   Exported from a SAMUEL plan": EXPORT}
_FORMAT_1_LAST_RULE = re.compile(r"remove\*completed-command|output-link[^}]*\s\^status\b")
_WORD = r'("(?:[^"\\]|\\.)*"|[^\s"]+)'
_COLUMN = re.compile(rf"# (sensor|param|action) +{_WORD} +(bool|int|float|text|objects)(?: +{_WORD})?")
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
    maker: str = LEARN,
) -> str:
    """A whole rule file. Each note becomes one comment line."""
    width = min(40, max((len(_quoted(column.name)) for column in columns), default=0))
    lines = ["#", f"# step-input {_quoted(step_input)}", f"# time-input {_quoted(time_input)}", "#"]
    for column in columns:
        unit = _quoted(column.unit) if column.unit else ""
        lines.append(f"# {column.role:6} {_quoted(column.name):{width}} {column.kind:5} {unit}".rstrip())
    if notes:
        lines += ["#", _EVIDENCE, *(comment(_INDENT + note) for note in notes)]
    return files.stamp("\n".join([*lines, "", body.strip("\n")]), maker, title=_OWN_TITLE)


def restamped(text: str, maker: str) -> str:
    """Any rule file as the work of `maker`.

    The stamp goes below the title of an intact header, and above all else, which marks any header as edited.
    """
    header = read_header(text)
    if header and header.intact:
        body = _FORMAT_1_CHECKSUM.sub("", text.partition("\n")[2], count=1)
        return files.stamp(body, maker, title=_OWN_TITLE)
    return files.stamp(text, maker)


def read_header(text: str, name: str = "The rule file") -> Header | None:
    """The header of a learned file, or None for any other. `name` is for messages."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    title = _title(text)
    if title and float(title[1]) > FORMAT:
        raise KnomicError(
            f"{name} is in agent format {title[1]}, and this KnoMic reads up to {FORMAT}. Upgrade KnoMic."
        )
    _check_whole(text, name)
    if title is None:
        return None
    block, _, evidence = text[title.end() :].partition("\n\n")[0].partition(f"\n{_EVIDENCE}\n")
    columns, clock = [], {}
    for line in block.split("\n"):
        if found := _COLUMN.fullmatch(line.rstrip()):
            fields: list[Any] = [_unquoted(field, name) for field in found.groups("")]
            columns.append(Column(*fields))
        elif found := _CLOCK.fullmatch(line.rstrip()):
            clock[f"{found[1]}_input"] = _unquoted(found[2], name)
    notes = [line[2:].removeprefix(_INDENT) for line in evidence.split("\n") if line.startswith("#")]
    stamp = _stamp(text)
    intact = stamp is not None and stamp.intact and title.start() == 0
    return Header(tuple(columns), tuple(notes), intact, **clock)


def read_rule_text(path: Path) -> str:
    """A rule file's text. Only its own kind of line ending is converted, as a symbol may hold another."""
    files.read_text(path)  # for its messages
    text = path.read_bytes().decode("utf-8-sig")
    ending = re.search(r"\r\n?|\n", text)
    text = text.replace(ending[0], "\n") if ending else text
    _check_whole(text, str(path))
    return text


def check_replaceable(path: Path, maker: str = LEARN) -> None:
    """Refuse a file that is not just as `maker` left it. Call it before long work whose result goes there."""
    files.check_replaceable(path, maker, _file_stamp)


def write_rules(path: str | Path, text: str, force: bool = False) -> None:
    """Replace `path` atomically. Without `force`, only an unedited file of the same maker is replaced."""
    files.write_stamped(Path(path), text, force, _file_stamp)


def _title(text: str) -> re.Match[str] | None:
    title = _TITLE.search(text) if _TITLE_START in text else None  # which is far quicker to look for
    if title is None or any(line.strip()[:1] not in "#" for line in text[: title.start()].split("\n")):
        return None
    return title


def _file_stamp(content: bytes) -> files.Stamp | None:
    return _stamp(content.decode("utf-8-sig", errors="replace"))


def _stamp(text: str) -> files.Stamp | None:
    return files.read_stamp(text) or _format_1_stamp(text)


def _format_1_stamp(text: str) -> files.Stamp | None:
    """Format 1 has a bare checksum, and its evidence shows what made it."""
    text = re.sub(r"\r+\n?", "\n", text)
    if not (_title(text) and (stated := _FORMAT_1_CHECKSUM.search(text))):
        return None
    maker = next((maker for note, maker in _FORMAT_1_MAKERS.items() if note in text), LEARN)
    checksum = files.checksum(text.replace(stated[0], "", 1).rstrip().encode())
    return files.Stamp(maker, stated[1] == checksum)


def _check_whole(text: str, name: str) -> None:
    """Format 1 has no end mark, but the same general rules end every such file."""
    files.check_whole(text, name)
    stamp = _format_1_stamp(text)
    if stamp is None or stamp.intact or files.read_stamp(text):
        return
    classic = "\n#   Learned by the paper's method" in text
    if not _FORMAT_1_LAST_RULE.search(text) or (classic and "finish*select" not in text):
        raise KnomicError(
            f"{name} is cut short: it lacks the general rules with which `{stamp.maker}` ended it. Copy or "
            "make it again. If you removed them on purpose, delete its checksum line too."
        )


def _quoted(word: str) -> str:
    if word.isprintable() and re.fullmatch(r'[^\s"\\]+', word):
        return word
    return json.dumps(word, ensure_ascii=not word.isprintable())


def _unquoted(word: str, name: str) -> str:
    try:
        return str(json.loads(word)) if word.startswith('"') else word
    except ValueError:
        raise KnomicError(f"{name} has a badly quoted name in its header: {word}") from None
