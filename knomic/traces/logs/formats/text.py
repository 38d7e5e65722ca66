"""A text log, a block of lines at a time."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.formats.packing import unpacked

FIRST_LINES = 1000
BLOCK_SIZE = 4 << 20  # characters
_LAST_LINES = 20
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")


class Block(NamedTuple):
    """The first and the last hold few lines, since that is where logs are irregular."""

    text: str
    first: bool
    last: bool

    @property
    def inner(self) -> bool:
        return not (self.first or self.last)


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def opening_bytes(path: Path) -> bytes:
    """Of what the file holds, if its name ends in .gz or the like."""
    with unpacked(path) as file:
        return bytes(file.read(1 << 16))


def read_blocks(path: Path, encoding: str, first_lines: int = FIRST_LINES) -> Iterator[Block]:
    try:
        _refuse_binary(path, encoding)
        with unpacked(path) as stream, io.TextIOWrapper(stream, encoding) as file:
            yield from blocks_of(str(path), file, first_lines)
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding, "such as cp1252 or utf-16") from error
    except LookupError:
        raise KnomicError(f"--encoding: there is no text encoding {encoding!r}.") from None


def blocks_of(name: str, file: io.TextIOBase, first_lines: int = FIRST_LINES) -> Iterator[Block]:
    text, first = "".join(islice(file, first_lines)).removeprefix("\ufeff"), True
    ahead = file.read(BLOCK_SIZE) + file.readline()
    while further := file.read(BLOCK_SIZE) + file.readline():
        yield Block(text, first, False)
        text, ahead, first = ahead, further, False
    ahead = ahead.rstrip("\0\x1a")  # what a power cut or DOS leaves
    body, *tail = ahead.rstrip().rsplit("\n", _LAST_LINES)
    if len(tail) == _LAST_LINES:
        yield Block(text, first, False)
        yield Block(ahead[: len(body) + 1], False, False)
        yield Block(ahead[len(body) + 1 :], False, True)
    elif (text := (text + ahead).rstrip("\0\x1a")).strip() or not first:
        yield Block(text, first, True)
    else:
        raise KnomicError(f"{name} is empty.")


def _refuse_binary(path: Path, encoding: str) -> None:
    opening = opening_bytes(path)
    text = opening.decode(encoding, "replace").rstrip("\0")
    # A power cut may leave a stretch of zeros anywhere, which counts once.
    controls = len(_CONTROLS.findall(re.sub("\0+", "\0", text)))
    marked = "\0" in text.partition("\n")[0] or {"\0", "\ufffd"} <= set(text[:100])
    if not opening or (text and controls <= max(len(text) / 200, 2) and not marked):
        return
    if _WIDE_TEXT.match(opening):
        raise _wrong_encoding(path, encoding, "which seems to be utf-16")
    raise KnomicError(
        f"{path} is a binary file, of no kind that KnoMic reads. Export it as CSV, JSON or Parquet with the "
        "program that wrote it. `knomic import --help` lists the kinds."
    )


def _wrong_encoding(path: Path, encoding: str, hint: str) -> KnomicError:
    return KnomicError(
        f"{path} is not {encoding} text. Name its encoding with `knomic import --encoding`, {hint}."
    )
