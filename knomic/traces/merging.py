"""One column, gathered from many files into one array."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.columns import Column, Kind, Role
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.traces.arrays import Cells, UnsupportedTypeError, stretches
from knomic.traces.format import KIND_WORDS, to_seconds
from knomic.traces.trace import Series

_EXACT = 2**53  # floats hold every integer up to here


class MergedColumn:
    """Rows that no file fills stay absent, and only values that are present decide the kind."""

    def __init__(self, title: str, rows: int) -> None:
        self.title = title
        self.data = np.full(rows, np.nan)
        self.kind: Kind | None = None
        self.unit = ""
        self._kind_source = self._unit_source = ""
        self._codes: dict[str, int] = {}
        self._large: list[tuple[NDArray[np.intp], NDArray[Any]]] = []  # rows and their exact integers

    def add(self, source: str, start: int, column: pa.ChunkedArray) -> None:
        try:
            for row, cells in stretches(column):
                self._add_cells(source, start + row, cells)
        except UnsupportedTypeError:
            raise KnomicError(
                f"{source}: column {self.title!r} holds {column.type}, where a trace holds numbers, booleans "
                "or text, and in an input, lists of structs of those. Give each part a column of its "
                "own, or ignore the column."
            ) from None

    def state_unit(self, source: str, unit: str) -> None:
        if unit and not self.unit:
            self.unit, self._unit_source = unit, source
        elif unit and unit != self.unit:
            raise KnomicError(
                f"Column {self.title!r} is in {self.unit} in {self._unit_source}, but in {unit} in {source}. "
                "Convert one to the other's unit."
            )

    def labels(self) -> tuple[Value, ...]:
        """Finish the column: return its sorted labels, if any, and make `data` index them."""
        if self.kind == "bool":
            return (False, True)
        if self.kind == "text":
            present = ~np.isnan(self.data)
            codes = self.data[present].astype(np.intp)
            used = np.bincount(codes, minlength=len(self._codes)) > 0
            texts = sorted(text for text, code in self._codes.items() if used[code])
            ranks = np.zeros(len(used))
            ranks[[self._codes[text] for text in texts]] = np.arange(len(texts))
            self.data[present] = ranks[codes]
            return tuple(texts)
        return self._label_large_integers() if self._large else ()

    def series(self, role: Role, name: str, unit: str | None) -> Series:
        column = Column(role, name, self.kind or "float", self.unit if unit is None else unit)
        return Series(column, self.data, self.labels())

    def _add_cells(self, source: str, start: int, cells: Cells) -> None:
        kind, values = cells.kind, cells.values
        if kind == "text":
            codes = [self._codes.setdefault(text, len(self._codes)) for text in cells.labels]
            values = np.array(codes)[values]
        elif kind == "instant" or kind == "duration":
            kind, values = "float", to_seconds(values, cells.tick)
            self.state_unit(source, "s")
        elif kind == "int" and values.itemsize == 8:
            large = (values > _EXACT) | (values < -_EXACT)
            rows = np.flatnonzero(large if cells.present is None else large & cells.present)
            if len(rows):
                self._large.append((start + rows, values[rows]))
        target = self.data[start : start + len(values)]
        np.copyto(target, values, where=True if cells.present is None else cells.present)
        if kind != self.kind and not np.isnan(target).all():
            self._state_kind(source, kind)

    def _state_kind(self, source: str, kind: Kind) -> None:
        if self.kind is None:
            self.kind, self._kind_source = kind, source
        elif KIND_WORDS[kind] == KIND_WORDS[self.kind]:
            self.kind = "float"
        else:
            raise KnomicError(
                f"Column {self.title!r} holds {KIND_WORDS[self.kind]} in {self._kind_source}, "
                f"but {KIND_WORDS[kind]} in {source}."
            )

    def _label_large_integers(self) -> tuple[Value, ...]:
        present = ~np.isnan(self.data)
        exact = self.data.astype(object)
        for rows, integers in self._large:
            exact[rows] = integers.tolist()
        numbers = exact[present].tolist()
        labels = sorted(set(map(int, numbers) if self.kind == "int" else numbers))
        ranks = {label: rank for rank, label in enumerate(labels)}
        self.data[present] = [ranks[number] for number in numbers]
        return tuple(labels)
