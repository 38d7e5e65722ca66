"""Files that are compressed, or alone in a zip archive."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from knomic.interfaces.errors import KnomicError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, RuntimeError)


def packed_name(path: Path) -> str | None:
    """The name of the one file that is packed in this one, if there is such a file."""
    if path.suffix.lower() == ".zip":
        names = members(path)
        return names[0] if len(names) == 1 and not names[0].endswith(".npy") else None
    return path.stem if path.suffix.lower() in (*_CODECS, ".xz") else None


def suffix_of(path: Path) -> str:
    """Of the file itself, or of the one packed in it."""
    return Path(packed_name(path) or path).suffix.lower()


def members(archive: Path) -> list[str]:
    """Without folders, and the hidden files that macOS adds."""
    try:
        with zipfile.ZipFile(archive) as file:
            return [e for e in file.namelist() if not e.endswith("/") and not Path(e).name.startswith(".")]
    except (zipfile.BadZipFile, OSError):
        return []


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip" and (name := packed_name(path)):
            with zipfile.ZipFile(path) as archive, archive.open(name) as file:
                yield file
        else:
            with lzma.open(path) if suffix == ".xz" else pa.input_stream(path, _CODECS.get(suffix)) as file:
                yield file
    except _DAMAGE as error:  # the last is zipfile's, for a password or an unknown method
        raise KnomicError(f"Cannot read {path}: {error}") from error
