"""Reading users' files, and replacing them only where nothing is lost.

A text file that we write has two marks, each on a line of its own, in whatever its syntax has for a comment:

    # made by knomic learn (checksum 4c7d0e2b9a815f36)
    ...
    # end of KnoMic file

The checksum tells whether a person has edited the file, and the end mark whether it was cut short.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError

END_MARK = "end of KnoMic file"
_MAKER_MARK = r"made by (?P<maker>[\w .-]+) \(checksum (?P<checksum>\w*)\)"
# Around a mark stands only the punctuation of a comment, or its key in JSON.
_MARK_LINE = r"^[^\w\n]*+(?:(?:stamp|end)\": *\")?{}[^\w\n]*+$"
_MAKER_LINE = re.compile(_MARK_LINE.format(_MAKER_MARK), re.MULTILINE)
_END_LINE = re.compile(_MARK_LINE.format(END_MARK), re.MULTILINE)


class Stamp(NamedTuple):
    maker: str  # the command, such as "knomic learn"
    intact: bool  # nobody has edited the file since


def expand_home(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a name such as ~$log.csv)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise KnomicError(
            f"{path} is not UTF-8 text (byte {error.start}). If it is text, save it as UTF-8."
        ) from error
    except OSError as error:
        raise KnomicError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path`, whole or not at all."""
    if path.exists() and not path.is_file():
        raise KnomicError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def stamp(body: str, maker: str, comment: str = "# {}", title: str = "") -> str:
    """`body` between the two marks, in place of any that it has. `comment` is a template, such as "/* {} */".

    `title` is a line that has to come first, such as a doctype.
    """
    body = _marks(comment, r"\n?").sub("", body).rstrip()
    lines = [title, comment.format(maker_mark(maker)), body, "", comment.format(END_MARK), ""]
    return seal("\n".join(lines if title else lines[1:]))


def unstamped(text: str) -> str:
    """With empty lines in place of the marks, so that every other line keeps its number."""
    return _marks("# {}").sub("", text)


def _marks(comment: str, ending: str = "") -> re.Pattern[str]:
    before, after = map(re.escape, comment.split("{}"))
    return re.compile(rf"(?m)^{before}(?:{_MAKER_MARK}|{END_MARK}){after}[ \t]*${ending}")


def maker_mark(maker: str, digest: str = "") -> str:
    return f"made by {maker} (checksum {digest})"


def seal(text: str) -> str:
    """Fill in the checksum of a text that holds `maker_mark(maker)` and `END_MARK` already.

    This is for indented JSON, where they are the values of the first key, "stamp", and of the last, "end".
    """
    mark = _MAKER_LINE.search(text)
    assert mark
    return text[: mark.start("checksum")] + _text_checksum(mark) + text[mark.end("checksum") :]


def read_stamp(text: str) -> Stamp | None:
    mark = _MAKER_LINE.search(_plain(text))
    return Stamp(mark["maker"], mark["checksum"] == _text_checksum(mark)) if mark else None


def read_mark(mark: str, content: bytes) -> Stamp | None:
    """The stamp of a file that is not text, and keeps `maker_mark(maker, checksum(content))` as metadata."""
    found = re.search(_MAKER_MARK, mark)
    return Stamp(found["maker"], found["checksum"] == checksum(content)) if found else None


def checksum(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def check_whole(text: str, name: str, comment: str = "# {}") -> None:
    """Refuse a stamped text that has lost its end. An edited one passes, and so does one with no stamp."""
    text = _plain(text)
    if (mark := _MAKER_LINE.search(text)) and not _END_LINE.search(text, mark.end()):
        raise KnomicError(
            f"{name} is cut short: it lacks the last line that `{mark['maker']}` wrote. Copy or make it "
            f"again. If you removed its end on purpose, add the line: {comment.format(END_MARK)}"
        )


def text_stamp(content: bytes) -> Stamp | None:
    return read_stamp(content.decode(errors="replace"))


def check_replaceable(path: Path, maker: str, read: Callable[[bytes], Stamp | None] = text_stamp) -> None:
    """Refuse a file that is not just as `maker` left it. Call it before long work whose result goes there."""
    if not path.is_file() or path.stat().st_size == 0:
        return
    found = read(path.read_bytes())
    if found is None:
        why = "was not written by KnoMic, or has lost the mark that says so"
    elif not found.intact:
        why = f"has been edited since `{found.maker}` wrote it"
    elif found.maker != maker:
        why = f"was made by `{found.maker}`, not by `{maker}`"
    else:
        return
    raise KnomicError(f"{path} {why}. Name another file, or replace it with --force.")


def write_stamped(
    path: Path, text: str, force: bool = False, read: Callable[[bytes], Stamp | None] = text_stamp
) -> None:
    """Write a stamped text. Without `force`, it replaces only an unedited file of the same maker."""
    if not force:
        own = read_stamp(text)
        check_replaceable(path, own.maker if own else "KnoMic", read)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def _text_checksum(mark: re.Match[str]) -> str:
    """Of all the text in which `mark` was found, but for the checksum itself and blank space at the end."""
    text = mark.string[: mark.start("checksum")] + mark.string[mark.end("checksum") :]
    return checksum(_plain(text).rstrip().encode(errors="backslashreplace"))


def _plain(text: str) -> str:
    """Saving a file on another system is no edit."""
    return re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff"))
