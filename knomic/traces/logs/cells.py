"""From cells of text to booleans, numbers or text."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path, split_path
from knomic.traces.format import ROLES
from knomic.traces.logs.conventions import lookalikes
from knomic.traces.logs.log import Log, LogColumn, listed_names, nulls
from knomic.traces.logs.numerals import has_decimals, plain_numbers
from knomic.traces.logs.options import LogOptions

_NEVER_A_WORD = {"nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "\\n"}
ABSENT = {*_NEVER_A_WORD, "", "none", "-", "--", "---", "\u2013", "\u2014", "?"}
"""Among numbers or booleans, these mean absent. Among words they are words."""

_SAMPLE = 100_000  # rows in which the decimal mark is sought
_GAPS = " '\u2019\u00a0\u202f"
_NUMBERS = {
    mark: re.compile(
        rf"[-+\u2212]?(((\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[-+]?\d+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(other + _GAPS), mark: ".", "\u2212": "-"})
    for mark, other in (".,", ",.")
}
_WITH_UNIT = re.compile(r"(.*\d)(?:\s*(%|°\w?)|\s+([^\W\d][\w/]*))")
_MARK = re.compile(r"[-+]?(\d+\.?\d*([eE][-+]?\d+)?|inf)")
_CODE = re.compile(r"0\d+|\d{20,}")


class CellReader:
    """Types the columns of one log, which share their decimal mark where their own cells leave it open."""

    def __init__(self, log: Log, options: LogOptions) -> None:
        self._log, self._options = log, options
        self._texts = [
            column.values.take(np.arange(min(_SAMPLE, len(log.rows))))
            for column in log.columns
            if not column.typed
        ]

    def settle(self, column: LogColumn) -> None:
        """Give a column its values, and note where it was blank."""
        blank = nulls(column.values) if column.values.null_count else None
        if column.role == "operator":
            column.values = self._operators(column)
        else:
            column.values = self.read(column, column.read_as if column.role in ROLES else "number")
        column.blank, column.typed = blank, True

    def read(self, column: LogColumn, kind: Literal["text", "number"] | None = None) -> pa.Array:
        """Null where absent, whether blank or marked so."""
        column.read_as = "number" if kind == "number" else column.read_as
        values = column.values
        if pa.types.is_nested(values.type):
            return values
        if self._options.missing and not pa.types.is_floating(values.type):
            marked = pc.is_in(values.cast(pa.string()), pa.array(self._options.missing, pa.string()))
            values = pc.if_else(marked, None, values)
        if kind == "text":
            values = values.cast(pa.string())
        elif pa.types.is_string(values.type) and (not column.typed or kind == "number"):
            values = self._parse(column, values)
        elif pa.types.is_string(values.type):
            self._refuse_quoted_numbers(column, values)
            values = self._respelled(column, values, _one_spelling(_by_use(values), _composed))
        if pa.types.is_floating(values.type):
            absent = pc.is_nan(values)
            if marks := [float(each) for each in self._options.missing if _MARK.fullmatch(each)]:
                absent = pc.or_(absent, pc.is_in(values, pa.array(marks, values.type)))
            values = pc.if_else(absent, None, values) if pc.any(absent).as_py() else values
        return values

    def _operators(self, column: LogColumn) -> pa.Array:
        """Names that differ only in letter case, Unicode form or padding take their commonest form."""
        texts = self.read(column, "text")
        if column.read_as == "text":
            return texts
        paths = {text: [name.strip() for name in split_path(text)] for text in _by_use(texts)}
        names = _one_spelling([name for path in paths.values() for name in path], _caseless)
        tidy = {text: join_path(names[name] for name in path) for text, path in paths.items()}
        return self._respelled(
            column, texts, {text: new for text, new in tidy.items() if new != text.strip("/")}
        )

    def _respelled(self, column: LogColumn, texts: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
        changes = [_change(old, new) for old, new in spellings.items() if old != new]
        if not changes:
            return texts
        shown = ", ".join(changes[:5]) + (f" and {len(changes) - 5} more" if len(changes) > 5 else "")
        self._log.losses.append(
            f"In column {column.name!r}, read {shown}. `knomic import --text` keeps them apart."
        )
        return pa.array([spellings.get(text, text) for text in texts.to_pylist()], pa.string())

    def _refuse_quoted_numbers(self, column: LogColumn, texts: pa.Array) -> None:
        cells = [cell for cell in texts.drop_null().unique().to_pylist() if cell.casefold() not in ABSENT]
        if cells and all(map(_NUMBERS["."].fullmatch, cells)):
            if fraction := next((cell for cell in cells if "." in cell), None):
                raise self._error(column, fraction, "is text that may be a number", "--number", column.name)
            column.notes.append("stored as text; --number reads numbers")

    def _parse(self, column: LogColumn, texts: pa.Array) -> pa.Array:
        if (numbers := self._parse_at_once(column, texts)) is not None:
            return numbers
        coded = texts.dictionary_encode()
        cells = coded.dictionary.to_pylist()
        stated = [cell for cell in cells if cell.casefold() not in ABSENT]
        if not stated:
            words = {cell.casefold() for cell in cells} - _NEVER_A_WORD
            return texts if words and not column.unit and column.read_as != "number" else pa.nulls(len(texts))
        if all(cell.casefold() in ("true", "false") for cell in stated):
            values: Sequence[float] | None = [cell.casefold() == "true" for cell in stated]
        else:
            values = self._numbers(column, stated)
        if values is None:
            spellings = _one_spelling(_by_use(texts), _caseless)
            for alike in lookalikes(spellings.values())[:1]:
                self._log.losses.append(
                    f"In column {column.name!r}, {listed_names(alike)} look alike, and stay apart."
                )
            return self._respelled(column, texts, spellings)
        if marks := sorted(set(cells) - set(stated)):
            column.notes.append(f"{', '.join(marks)} read as absent")
        meaning = dict(zip(stated, values, strict=True))
        unsigned = all(type(each) is int for each in values) and max(values) >= 2**63
        return pa.array(list(map(meaning.get, cells)), pa.uint64() if unsigned else None).take(coded.indices)

    def _parse_at_once(self, column: LogColumn, texts: pa.Array) -> pa.Array | None:
        """The usual cases, without a look at each cell."""
        opening = texts.drop_null()[:1000]
        mark = next((each for each in ".," if has_decimals(opening, each)), "")
        if not mark and not pc.any(pc.ascii_is_decimal(opening)).as_py():
            return None
        absent = pc.is_in(pc.ascii_lower(texts), pa.array(ABSENT))
        figures = pc.if_else(absent, None, texts)
        if mark == ",":
            if pc.any(pc.match_substring(figures, ".")).as_py():
                return None
            figures = pc.replace_substring(figures, ",", ".")
        numbers = plain_numbers(figures)
        if numbers is None or not (mark or pa.types.is_integer(numbers.type)):
            return None
        column.notes += ["decimal commas"] * (mark == ",")
        if marks := sorted(texts.filter(absent).unique().to_pylist()):
            column.notes.append(f"{', '.join(marks)} read as absent")
        return numbers

    def _numbers(self, column: LogColumn, cells: list[str]) -> list[int] | list[float] | None:
        """The numbers that these distinct cells hold, or None if they are text."""
        forced = column.read_as == "number"
        figures = self._without_unit(column, cells, forced)
        fits = {
            mark: [bool(pattern.fullmatch(cell)) for cell in figures] for mark, pattern in _NUMBERS.items()
        }
        marks = [mark for mark, fit in fits.items() if all(fit)]
        if not marks:
            best = max(fits.values(), key=sum)
            words = [cell for cell, fit in zip(cells, best, strict=True) if not fit]
            numbers = [
                cell for cell, fit in zip(cells, best, strict=True) if fit and not _CODE.fullmatch(cell)
            ]
            share = pc.mean(pc.is_in(column.values.drop_null(), pa.array(numbers, pa.string()))).as_py()
            if forced or len(numbers) >= len(words) or share > 0.5 or (numbers and column.unit):
                raise self._error(
                    column, words[0], "is not a number, in a column of numbers", "--missing", words[0]
                )
            return None
        code = next(filter(_CODE.fullmatch, figures), None)
        if code and not (forced or column.unit) and all(map(str.isdecimal, figures)):
            column.notes.append(f"{code} looks like a code; --number reads numbers")
            return None
        mark = marks[0] if len(marks) == 1 else self._open_mark(column, cells)
        if mark == ",":
            column.notes += ["decimal commas"] * any("," in cell for cell in figures)
        plain = [cell.translate(_PLAIN[mark]) for cell in figures]
        with suppress(ValueError):
            whole = list(map(int, plain))
            if (min(whole) >= -(2**63) and max(whole) < 2**63) or (min(whole) >= 0 and max(whole) < 2**64):
                return whole
        return list(map(float, plain))

    def _without_unit(self, column: LogColumn, cells: list[str], forced: bool) -> list[str]:
        matches = [match for cell in cells if (match := _WITH_UNIT.fullmatch(cell))]
        units = {match[2] or match[3] for match in matches}
        if len(matches) < len(cells) or len(units) > 1:
            return cells
        if not all(any(each.fullmatch(match[1]) for each in _NUMBERS.values()) for match in matches):
            return cells
        if not forced:
            raise self._error(column, cells[0], "may be a number with its unit", "--number", column.name)
        column.unit = units.pop()
        return [match[1] for match in matches]

    def _open_mark(self, column: LogColumn, cells: Collection[str]) -> str:
        """The decimal mark of a column that reads either way, such as one of 1,250 and 980."""
        doubtful = next((cell for cell in cells if "," in cell or "." in cell), None)
        if doubtful is None or self._options.decimal:
            return self._options.decimal or "."
        if "." in doubtful and self._log.points:
            return "."
        if len(self._settled_marks) == 1:
            return self._settled_marks[0]
        if "." in doubtful and not self._log.semicolons:
            return "."
        raise self._log.error(
            column.values.index(doubtful).as_py(),
            column,
            f"{doubtful!r} may have a decimal mark or a thousands separator. "
            "Name the decimal mark with `knomic import --decimal`.",
        )

    @cached_property
    def _settled_marks(self) -> list[str]:
        """The decimal marks that some cell of the log puts beyond doubt."""
        shown = {mark for mark in ".," if any(has_decimals(each, mark) for each in self._texts)}
        return sorted(shown | ({"."} if self._log.points else set()))

    def _error(self, column: LogColumn, cell: str, problem: str, option: str, value: str) -> KnomicError:
        purpose = "it means absent" if option == "--missing" else "it is"
        row = column.values.index(cell).as_py()
        if column.role == "time" and option == "--missing":  # a time can be neither absent nor text
            cure = f"`knomic import --skip-row {self._log.rows[row]}` leaves the row out"
            return self._log.error(row, column, f"{cell!r} {problem}. {cure}.")
        heading = f" If the row is no data, `--skip-row {self._log.rows[0]}` leaves it out."
        return self._log.error(
            row,
            column,
            f"{cell!r} {problem}. Use `knomic import {option} {value!r}` if {purpose}, "
            f"or `--text {column.name!r}` if the column is text.{heading * (row == 0)}",
        )


def _by_use(texts: pa.Array) -> list[str]:
    counts = texts.drop_null().value_counts().to_pylist()
    return [each["values"] for each in sorted(counts, key=lambda each: -each["counts"])]


def _one_spelling(words: Sequence[str], key: Callable[[str], str]) -> dict[str, str]:
    """Each word's first spelling among those with its key, where those with unseen characters come last."""
    first: dict[str, str] = {}
    ranked = sorted(words, key=str.isprintable, reverse=True)
    return {word: first.setdefault(key(word), word) for word in ranked}


def _composed(word: str) -> str:
    return normalize("NFC", word)


def _caseless(word: str) -> str:
    """Single letters, such as keys, keep their case. Fixed-width exports pad with NUL."""
    word = " ".join(_composed(word).rstrip("\0").split())
    return word.casefold() if len(word) > 1 else word


def _change(old: str, new: str) -> str:
    return (
        f"{old!a} as {new!a}, its other Unicode form"
        if _composed(old) == _composed(new)
        else f"{old!r} as {new!r}"
    )
