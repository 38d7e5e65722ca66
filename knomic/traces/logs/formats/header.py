"""Finding the header, the delimiter and the units of delimited text."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import SPECIAL_COLUMNS, split_column
from knomic.traces.logs.cells import ABSENT
from knomic.traces.logs.log import spellings
from knomic.traces.logs.options import LogOptions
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
    r"|°[cf]?|deg ?[cf]|[cfk]|%|psi[ag]?|m?barg?|hpa|lbs?|ratio|hh:mm:ss|[km]?wh|m?ah|dbm?|ppm|lux|gpm|gal)"
    r"(\^?[23²³])?(/|$))+",
    re.IGNORECASE,
)
_KINDS_OF_TEXT = ("text", "string", "str", "enum", "bool", "boolean", "name")
_UNIT_SPELLINGS = {
    **{unit: unit for unit in ("deg", "rad", "ft", "kt", "km", "kg", "rpm", "m/s", "km/h", "ft/s", "ft/min")},
    **{"-": "", "°": "deg", "degrees": "deg", "radians": "rad", "sec": "s", "seconds": "s"},
}


class LogHeader(NamedTuple):
    cells: list[str]
    delimiter: str
    start: int  # lines, from 0
    stop: int  # the same as `start` where the log has no header
    names: Sequence[str] = ()  # that the user gives in place of the cells

    @property
    def titles(self) -> list[str]:
        return [*self.names, *self.cells[len(self.names) :]]

    @property
    def named(self) -> int:
        """How many columns there are, less any at the end with no title."""
        return max(place for place, cell in enumerate(self.cells, 1) if cell)


def records(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_header(name: str, lines: Sequence[str], options: LogOptions) -> LogHeader:
    """The row and delimiter that give most of the expected columns, or else most names."""
    expected = {*map(loose, options.named_columns), *SPECIAL_COLUMNS}
    alike: dict[tuple[bool, ...], set[tuple[str, ...]]] = defaultdict(set)  # rows, by where they have figures

    def merit(header: LogHeader) -> tuple[int, int, bool]:
        names = [cell for cell in header.cells if cell and not _FIGURE.match(cell)]
        known = sum(
            bool(split_column(loose(each)) or expected & spellings(*split_title(each))) for each in names
        )
        if len(names) < sum(map(bool, header.cells)) and len(alike[tuple(_figures(header))]) > 1:
            known = 0  # a row of data, whose tag is one of the names
        return known, len(set(names)), not lines[header.start].startswith(COMMENT_MARKS)

    starts = [options.header_row - 1] if options.header_row else range(_SEARCHED_LINES)
    rows = list(_candidates(lines, starts, options.delimiter or _DELIMITERS))
    if all(len(row.cells) < 2 for row in rows) and not options.delimiter and _is_spaced(lines):
        rows = list(_candidates(lines, starts, " "))
    for row in rows:
        alike[tuple(_figures(row))].add(tuple(row.cells))
    best = max(rows, key=merit, default=None)
    if best is None or not any(any(row.cells) for row in rows):
        raise KnomicError(
            f"{name} has no row of column names. Give its number with `knomic import --header-row`."
        )
    data = _data_rows([row for row in rows if not lines[row.start].startswith(COMMENT_MARKS)] or rows)
    if options.no_header or not (options.header_row or _is_header(best, data, merit(best)[0] > 0)):
        best = _numbered(data)
    if len(options.names) not in (0, best.named, len(best.cells)):
        raise KnomicError(f"{name} has {best.named} columns, but --names gives {len(options.names)}.")
    return best._replace(names=options.names)


def _is_spaced(lines: Sequence[str]) -> bool:
    """Whether the last of these lines are numbers with spaces between them."""
    words = [line.split() for line in lines[:_SEARCHED_LINES] if line.strip()][-3:-1]
    return bool(words) and all(len(each) > 1 and any(map(_FIGURE.match, each)) for each in words)


def _data_rows(rows: Sequence[LogHeader]) -> list[LogHeader]:
    """Those of the commonest delimiter and width."""
    filled = [row for row in rows if any(row.cells)] or rows
    shapes = Counter((row.delimiter, len(row.cells)) for row in filled)
    # A decimal comma is in as many rows as the delimiter is.
    shape = max(shapes, key=lambda each: (shapes[each], each[0] != ","))
    return [row for row in filled if (row.delimiter, len(row.cells)) == shape]


def _figures(row: LogHeader) -> list[bool]:
    return [bool(_FIGURE.match(cell)) or cell.casefold() in ABSENT for cell in row.cells]


def _is_header(row: LogHeader, data: Sequence[LogHeader], expected: bool) -> bool:
    """A row of data has its figures where the rows around it do, and a title has fewer cells than they."""
    if not any(row.cells):
        return False
    figures = any(map(_FIGURE.match, row.cells))
    if expected and not figures:
        return True
    if row not in data:
        return not figures and 2 * sum(map(bool, row.cells)) > data[0].named
    if not figures:
        return row.named > 1 or data[-1].named == 1
    numbers = row.cells[not row.cells[0] :]
    if len(numbers) > 2 and numbers == list(map(str, range(len(numbers)))) and row is data[0]:
        return not all(cell.isdecimal() for each in data for cell in each.cells)  # as pandas numbers columns
    place = data.index(row)
    around = [_figures(each) for each in data[max(place - 1, 0) : place + 2]]
    return len(set(map(tuple, around))) == len(around) > 1


def _numbered(data: Sequence[LogHeader]) -> LogHeader:
    """A header for rows that have none."""
    width = max(row.named for row in data)
    first = next(row for row in data if row.named > 1 or width == 1)
    cells = [f"column{place}" if place <= width else "" for place in range(1, len(first.cells) + 1)]
    return first._replace(cells=cells, stop=first.start)


def _candidates(lines: Sequence[str], starts: Iterable[int], delimiters: str) -> Iterator[LogHeader]:
    for start in starts:
        if start >= len(lines):
            return
        first = lines[start].lstrip("#/ ") if lines[start].startswith(COMMENT_MARKS) else lines[start]
        for delimiter in [each for each in delimiters if each in first] or delimiters[0]:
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
    if not any(units) and sum(cell.strip() == "-" for cell in cells) > (len(cells) > 3):
        return units
    above_figures, above_words = [], []
    for cell, unit, *below in zip(cells, units, *later, strict=False):
        values = [each.strip() for each in below if each.strip().casefold() not in ABSENT]
        if unit.casefold() in ABSENT or unit.casefold().lstrip("+-") in ("inf", "infinity") or not values:
            continue
        if all(map(_FIGURE.match, values)):
            above_figures.append(cell.strip())
        elif unit.casefold() not in _KINDS_OF_TEXT:
            above_words.append(unit)
    # Otherwise it is data with a bad cell, such as `ERR,climb`.
    familiar = any(each[0] in "[(" or _COMMON_UNIT.fullmatch(_unit(each)) for each in above_figures)
    alone = len(cells) > 1 and sum(map(bool, units)) == 1
    plausible = familiar or alone or len(set(above_figures)) > 1
    return units if plausible and len(above_figures) > len(above_words) else None


def _unit(cell: str) -> str:
    unit = cell.strip("# \t")
    unit = unit[1:-1].strip() if unit[:1] + unit[-1:] in ("[]", "()") else unit
    return _UNIT_SPELLINGS.get(unit.lower(), unit)
