"""Tables as Parquet, and curves as PNG."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from knomic.support.files import Stamp, check_replaceable, checksum, maker_mark, read_mark, replacing
from knomic.support.picture_stamps import picture_stamp, write_picture
from samuel.ga.evolution import Record

VERSION = 2
_STAMP_KEY = b"samuel.stamp"


class Curve(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    band: tuple[ArrayLike, ArrayLike] | None = None


class Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]


def check_reports(table: Path, plot: Path, maker: str) -> None:
    """Refuse a table or a plot that is not just as `maker` left it."""
    check_replaceable(table, maker, _table_stamp)
    check_replaceable(plot, maker, picture_stamp)


def _table_stamp(content: bytes) -> Stamp | None:
    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    except (pa.ArrowException, OSError):
        return None
    mark = (table.schema.metadata or {}).get(_STAMP_KEY)
    return read_mark(mark.decode(errors="replace"), _cells(table)) if mark else None


def _cells(table: pa.Table) -> bytes:
    return repr(table.to_pydict()).encode()


def save_table(rows: Sequence[Mapping[str, Any]], path: Path, maker: str) -> None:
    """Rows of numbers. NaN is written as null."""
    columns = {name: _column(np.array([row[name] for row in rows])) for name in rows[0]}
    table = pa.Table.from_arrays([*columns.values()], [*columns])
    metadata = {"samuel.version": str(VERSION), _STAMP_KEY: maker_mark(maker, checksum(_cells(table)))}
    with replacing(path) as scratch:
        pq.write_table(table.replace_schema_metadata(metadata), scratch)


def _column(numbers: NDArray[Any]) -> pa.Array:
    """Built from buffers, because `pyarrow.array` imports pandas."""
    buffers = [pa.py_buffer(np.packbits(~np.isnan(numbers), bitorder="little")), pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def save_plot(panels: Sequence[Panel], path: Path, maker: str) -> None:
    figure = Figure(figsize=(4.6 * len(panels), 3.2), dpi=80, layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _draw(axes, panel)
    figure.savefig(picture := BytesIO(), format="png")
    write_picture(path, picture.getvalue(), maker)


def _draw(axes: Axes, panel: Panel) -> None:
    for curve in panel.curves:
        (line,) = axes.plot(curve.x, curve.y, label=curve.label, marker="." if np.size(curve.x) < 30 else "")
        if curve.band:
            axes.fill_between(curve.x, *curve.band, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set_title(panel.title, parse_math=False)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid(alpha=0.3)
    axes.legend()


def save_history(history: Sequence[Record], title: str, table: Path, plot: Path, maker: str) -> None:
    """A GA run's history: a row for each generation, and a plot."""
    save_table([record._asdict() for record in history], table, maker)

    def curve(label: str, column: str) -> Curve:
        rows = [(each.generation, value) for each in history if not np.isnan(value := getattr(each, column))]
        return Curve(label, [x for x, _ in rows], [y for _, y in rows])

    payoffs = [curve("population's mean", "mean_payoff"), curve("representative, tested", "mean_reward")]
    panels = [Panel(title, "generation", "payoff", payoffs)]
    if np.size((successes := curve("representative, tested", "success_rate")).x):
        panels.append(Panel(title, "generation", "success rate", [successes]))
    save_plot(panels, plot, maker)
