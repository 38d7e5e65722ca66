"""LeRobot's datasets, of versions 2 and 3. They are Parquet and JSON, so LeRobot itself is not needed."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.support.files import read_text
from knomic.traces.logs.formats.arrow_logs import from_tables
from knomic.traces.logs.log import Log, LogColumn, holds_numbers, listed_names
from knomic.traces.logs.options import LogOptions
from knomic.traces.parts import concatenated, natural_order
from knomic.traces.sources import open_parquet

_INFO = "meta/info.json"
_ROLES = {"timestamp": "time", "episode_index": "episode", "next.reward": "reward"}


def dataset_root(source: Path) -> Path | None:
    """Of a dataset's folder, or of a file or folder within its `data`."""
    source = source.absolute()
    folders = [source, *(each.parent for each in (source, *source.parents[:2]) if each.name == "data")]
    return next((each for each in folders if (each / _INFO).is_file()), None)


def read_lerobot(source: Path, root: Path, options: LogOptions) -> Log:
    folder = root / "data" if source.absolute() == root else source
    if not (files := [source] if source.is_file() else sorted(folder.rglob("*.parquet"), key=natural_order)):
        raise KnomicError(f"{source} is a LeRobot dataset with no Parquet files in its folder `data`.")
    try:
        features = json.loads(read_text(root / _INFO))["features"]
        pictures = [key for key, each in features.items() if each.get("dtype") in ("image", "video")]
        tasks = dict(_tasks(root))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise KnomicError(
            f"{root / 'meta'} is not as LeRobot writes it: {error!r}. A clone may need `git lfs pull`."
        ) from error
    log = from_tables(str(source), [concatenated(str(source), _tables(files, pictures))], options)
    for key, feature in features.items():
        _name_parts(log, key, _part_names(feature.get("names")))
    for column in list(log.columns):
        column.role = column.role or _ROLES.get(column.name, "")
        if column.name == "timestamp":
            column.unit = "s"
        if column.name == "task_index" and holds_numbers(column.values) and len(column.values.unique()) > 1:
            texts = [tasks.get(index, str(index)) for index in column.values.to_pylist()]
            log.columns.append(LogColumn("task", pa.array(texts, pa.string())))
    if pictures:
        log.notes.append(f"Left out the pictures {listed_names(pictures)}.")
    return log


def _tables(files: Sequence[Path], pictures: Sequence[str]) -> list[pa.Table]:
    tables = []
    for path in files:
        with open_parquet(path) as file:
            tables.append(file.read([name for name in file.schema_arrow.names if name not in pictures]))
    return tables


def _tasks(root: Path) -> Iterator[tuple[int, str]]:
    rows = []
    if (path := root / "meta/tasks.jsonl").is_file():
        rows = [json.loads(line) for line in read_text(path).split("\n") if line.strip()]
    elif (path := root / "meta/tasks.parquet").is_file():
        with open_parquet(path) as file:
            rows = file.read().to_pylist()
    for row in rows:  # the text may be a pandas index with no name
        yield row["task_index"], next((each for each in row.values() if isinstance(each, str)), "")


def _part_names(names: Any) -> list[str]:
    """They come as a list, as lists within a list, as {"motors": [...]}, or as places by name."""
    if isinstance(names, dict):
        placed = all(isinstance(each, int) for each in names.values())
        names = sorted(names, key=names.__getitem__) if placed else list(names.values())
    if isinstance(names, list):
        return [name for each in names for name in _part_names(each)]
    return [names] if isinstance(names, str) else []


def _name_parts(log: Log, key: str, names: Sequence[str]) -> None:
    stem = "action.action" if key == "action" else key
    parts = [
        e for e in log.columns if e.name.rpartition(".")[0] == stem and e.name.rpartition(".")[2].isdecimal()
    ]
    if len(set(names)) == len(names) == len(parts):
        for column, name in zip(parts, names, strict=True):
            column.alias, column.name = column.name, f"{key}.{name}"
