"""Finding the header, the delimiter and the units of delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import SPECIAL_COLUMNS, split_column
from knomic.traces.logs.cells import ABSENT
from knomic.traces.logs.log import LogOptions, spellings
from knomic.traces.names import loose

if TYPE_CHECKING:
    from _csv import Reader

COMMENT_MARKS = ("#", "//")
_DELIMITERS = ",;\t|"
_SEARCHED_LINES = 500
_FIGURE = re.compile(r"[-+\u2212]?[.,]?\d(?!/[^\W\d])")  # starts a number, date or clock, but not 1/s
_TITLE = re.compile(r"(.*?\S)(\s*)(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL)
_COMMON_UNIT = re.compile(
    r"(([kcmnuµμ]?(m|s|g|v|a|w|n|l|hz|pa)|sec|seconds|min|h|hr|ft|feet|kts?|knots|mph|fpm|rpm|deg|degrees|rad"
    r"|°[cf]?|deg ?[cf]|[cfk]|%|psi|bar|hpa|lbs?|ratio|hh:mm:ss)(\^?[23²³])?(/|$))+",
    re.IGNORECASE,
)
_UNIT_SPELLINGS = {
    **{unit: unit for unit in ("deg", "rad", "ft", "kt", "km", "kg", "rpm", "m/s", "km/h", "ft/s", "ft/min")},
    **{"-": "", "°": "deg", "degrees": "deg", "radians": "rad", "sec": "s", "seconds": "s"},
}


class LogHeader(NamedTuple):
    cells: list[str]
    delimiter: str
    start: int  # lines, from 0
    stop: int


def records(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_header(name: str, lines: Sequence[str], options: LogOptions) -> LogHeader:
    """The row and delimiter that give most of the expected columns, or else most names."""
    expected = {*map(loose, options.named_columns), *SPECIAL_COLUMNS}

    def merit(header: LogHeader) -> tuple[int, int, bool]:
        names = [cell for cell in header.cells if cell and not _FIGURE.match(cell)]
        known = sum(
            bool(split_column(loose(each)) or expected & spellings(*split_title(each))) for each in names
        )
        return known, len(set(names)), not lines[header.start].startswith(COMMENT_MARKS)

    starts = [options.header_row - 1] if options.header_row else range(_SEARCHED_LINES)
    best = max(_candidates(lines, starts, options.delimiter), key=merit, default=None)
    if best is None or not merit(best)[1]:
        raise KnomicError(
            f"{name} has no row of column names. Give its number with `knomic import --header-row`."
        )
    return best


def _candidates(lines: Sequence[str], starts: Iterable[int], given: str | None) -> Iterator[LogHeader]:
    for start in starts:
        if start >= len(lines):
            return
        first = lines[start].lstrip("#/ ") if lines[start].startswith(COMMENT_MARKS) else lines[start]
        for delimiter in given or [each for each in _DELIMITERS if each in first] or ",":
            reader = records([first, *lines[start + 1 : start + 20]], delimiter)
            yield LogHeader(
                [cell.strip() for cell in next(reader)], delimiter, start, start + reader.line_num
            )


def split_title(title: str) -> tuple[str, str]:
    """A name and its unit. After a space, square brackets hold any unit; `x[0]` and `x (left)` are names."""
    if match := _TITLE.fullmatch(title):
        name, space, square, round_ = match.groups()
        unit = (square or round_ or "").strip()
        if (space and square is not None) or _COMMON_UNIT.fullmatch(unit):
            return name, _unit(unit)
    return title, ""


def units_above(cells: Sequence[str], width: int) -> list[str] | None:
    """The units in the line above the header, unless it is a title."""
    units = [_unit(cell) for cell in cells]
    stated = [unit for unit in units if unit]
    familiar = sum(bool(_COMMON_UNIT.fullmatch(unit)) for unit in stated)
    fits = len(units) >= width and not any(units[width:]) and not any(map(_FIGURE.match, stated))
    return units if fits and familiar and (familiar > 1 or len(stated) != 2) else None


def units_below(cells: Sequence[str], later: Sequence[Sequence[str]]) -> list[str] | None:
    """The units in the first row, if it has no figure, but words above columns that go on with figures."""
    units = [_unit(cell) for cell in cells]
    if any(map(_FIGURE.match, units)):
        return None
    if not any(units) and sum(cell.strip() == "-" for cell in cells) > 1:
        return units
    for unit, *below in zip(units, *later, strict=False):
        values = [cell.strip() for cell in below if cell.strip().casefold() not in ABSENT]
        word = unit.casefold() not in ABSENT and unit.casefold().lstrip("+-") not in ("inf", "infinity")
        if word and values and all(map(_FIGURE.match, values)):
            return units
    return None


def _unit(cell: str) -> str:
    unit = cell.strip("# \t")
    unit = unit[1:-1].strip() if unit[:1] + unit[-1:] in ("[]", "()") else unit
    return _UNIT_SPELLINGS.get(unit.lower(), unit)
