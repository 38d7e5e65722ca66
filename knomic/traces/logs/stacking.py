"""Pieces of one table, end to end."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.log import Log, LogColumn, holds_numbers, release_memory


def stacked(name: str, pieces: Iterable[Log]) -> Log:
    """Columns are matched by name, and are blank where a piece lacks them. The pieces are used up."""
    log, numbers = Log(name, [], np.arange(0)), []
    found: dict[tuple[str, int], dict[int, LogColumn]] = {}
    for place, piece in enumerate(pieces):
        seen: Counter[str] = Counter()
        for column in piece.columns:
            seen[column.name] += 1
            found.setdefault((column.name, seen[column.name]), {})[place] = column
        piece.columns = []
        numbers.append(piece.rows)
        log.notes += piece.notes
        log.losses += piece.losses
        log.points |= piece.points
    log.rows = np.concatenate([log.rows, *numbers])
    for key in list(found):
        parts = found.pop(key)
        arrays = [parts[k].values if k in parts else pa.nulls(len(rows)) for k, rows in enumerate(numbers)]
        column = next((each for each in parts.values() if each.role), next(iter(parts.values())))
        values, alike = _concatenated(name, column, arrays)
        typed = alike and all(each.typed for each in parts.values())
        log.columns.append(replace(column, values=values, typed=typed))
        del parts, arrays, column
        release_memory(values)
    return log


def _concatenated(source: str, column: LogColumn, arrays: Sequence[pa.Array]) -> tuple[pa.Array, bool]:
    """And whether they are of one kind. If not, they are text."""
    if len(arrays) == 1:
        return arrays[0], True
    if len({each.type for each in arrays}) == 1:
        return pa.concat_arrays(arrays), True
    stated = [each for each in arrays if each.type != pa.null()]
    if all(map(holds_numbers, stated)) and any(pa.types.is_floating(each.type) for each in stated):
        arrays = [each.cast(pa.float64(), safe=False) for each in arrays]
    elif any(pa.types.is_nested(each.type) for each in stated):
        try:  # the objects of some pieces have more fields
            kind = pa.unify_schemas([pa.schema({"": e.type}) for e in stated], promote_options="permissive")
            arrays = [pa.array(each.to_pylist(), kind.types[0]) for each in arrays]
        except (pa.ArrowException, TypeError) as error:
            raise KnomicError(
                f"{source}: the values of {column.name!r} are not all alike: {error}"
            ) from error
    with suppress(pa.ArrowException):
        table = pa.concat_tables([pa.table({"": each}) for each in arrays], promote_options="permissive")
        return table.column(0).combine_chunks(), True
    return pa.concat_arrays([each.cast(pa.string()) for each in arrays]), False
