"""NumPy's .npz and .npy, and the rollouts of the `imitation` library. Nothing is unpickled."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.log import MOST_PARTS, Log, LogColumn, counted, listed_names
from knomic.traces.logs.nested import flattened, too_large
from knomic.traces.logs.options import LogOptions
from knomic.traces.stream import read_stream

Arrays: TypeAlias = dict[str, NDArray[Any]]

_ACTIONS = ("action", "actions", "acts", "acs", "act")
_GYM_NAMES = {
    **dict.fromkeys(_ACTIONS, "action"),
    **dict.fromkeys(("observation", "observations"), "obs"),
    **dict.fromkeys(("rews", "rewards", "rew"), "reward"),
}
_FEWEST_STEPS = 8  # of an episode, where a second axis may be either steps or the parts of a vector


def read_numpy(path: Path, options: LogOptions) -> Log:
    arrays, pickled = {}, []
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            if isinstance(stored, np.ndarray):
                arrays = _named(path, stored, options.names)
            for key in getattr(stored, "files", ()):
                try:
                    arrays[key] = np.asarray(stored[key])
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise
                    pickled.append(key)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise _pickled(path, "its array") from error
        raise KnomicError(f"{path} is not a whole NumPy file: {error}") from error
    needed = {"obs", *_GYM_NAMES, *(name.partition(".")[0] for name in options.named_columns)}
    if pickled and (not arrays or needed & set(pickled)):
        raise _pickled(path, listed_names(pickled))
    log = _from_arrays(str(path), arrays, options)
    if pickled:
        log.losses.append(f"Left out {listed_names(pickled)}, since nothing is unpickled.")
    return log


def rollout_files(folder: Path) -> list[Path]:
    """Of a folder that `imitation` saved."""
    return sorted(folder.glob("*.arrow")) if (folder / "state.json").is_file() else []


def read_rollouts(name: str, files: Sequence[Path], options: LogOptions) -> Log | None:
    """A table with a row for each episode, or None if the files hold some other table."""
    table = pa.concat_tables(map(read_stream, files))
    if not len(table) or not {"obs", "acts", "terminal"} <= set(table.column_names):
        return None
    arrays = {
        "indices": np.cumsum(table["acts"].combine_chunks().value_lengths())[:-1],
        "terminal": np.array(0),
    }
    for key in ("obs", "acts", "rews")[: 2 + ("rews" in table.column_names)]:
        steps = values = table[key].combine_chunks().flatten()
        while pa.types.is_nested(values.type):
            values = values.flatten()
        arrays[key] = np.asarray(values) if values is steps else np.asarray(values).reshape(len(steps), -1)
    return _from_arrays(name, arrays, options)


def _pickled(path: Path, what: str) -> KnomicError:
    return KnomicError(
        f"{path} keeps {what} as a pickle, which could run any code, so it is never opened. Save arrays of "
        "plain numbers: join the episodes with np.concatenate, and add an array `episode` or `done`."
    )


def _named(path: Path, array: NDArray[Any], names: Sequence[str]) -> Arrays:
    """The columns of a file that holds one array."""
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim != 2 or len(names) not in (0, array.shape[1]):
        raise KnomicError(f"{path} has the shape {array.shape}. A log has rows, and a column for each name.")
    names = names or [f"column{place + 1}" for place in range(array.shape[1])]
    return dict(zip(names, array.T, strict=True))


def _from_arrays(name: str, arrays: Arrays, options: LogOptions) -> Log:
    log = Log(name, [], np.arange(0))
    given = [each.partition(".")[0] for each in options.action]
    leader = next((key for key in (*given, *_ACTIONS) if key in arrays and arrays[key].ndim), None)
    lengths = Counter(len(each) for each in arrays.values() if each.ndim)
    if not lengths:
        raise KnomicError(f"{name} has no array with a row for each step.")
    steps = len(arrays[leader]) if leader else max(lengths, key=lambda each: (lengths[each], each))
    starts = np.zeros(1, np.intp)
    if {"obs", "acts", "indices", "terminal"} <= arrays.keys():
        starts = np.r_[0, arrays.pop("indices")].astype(np.intp)
        if (np.diff(starts, append=steps) <= 0).any():
            raise KnomicError(f"{name}: 'indices' does not split its {steps} steps into episodes.")
        del arrays["terminal"]
    elif each := _steps_each(arrays, steps):
        log.notes.append(f"Took the first two axes for {counted(steps, 'episode')} of {each} steps.")
        arrays = {
            k: a.reshape(-1, *a.shape[2:]) if a.ndim > 1 and len(a) == steps else a for k, a in arrays.items()
        }
        starts, steps = np.arange(steps) * each, steps * each
    if len(starts) > 1 and "episode" not in arrays:
        arrays["episode"] = np.repeat(np.arange(len(starts)), np.diff(starts, append=steps))
    log.rows, left = np.arange(1, steps + 1), []
    for key, array in arrays.items():
        if array.ndim and len(array) == steps + len(starts):
            array = np.delete(array, np.r_[starts[1:], steps] + np.arange(len(starts)), axis=0)
            log.losses.append(f"Dropped the last row of {key!r} in each episode, which no action follows.")
        if array.ndim and len(array) == steps and array.dtype.kind != "c":
            log.columns += _columns(_title(key, arrays, options), array)
        else:
            left.append(key)
    if left:
        log.losses.append(
            f"Left out {listed_names(left)}, with no real number for each of the {steps} steps."
        )
    log.take(np.flatnonzero(~np.isin(log.rows, options.skip_row)))
    return log


def _steps_each(arrays: Arrays, episodes: int) -> int:
    """How long the episodes are, if the arrays are indexed by episode and then by step."""
    shapes = [each.shape for each in arrays.values() if each.ndim > 1 and len(each) == episodes]
    if len(shapes) < 2 or max(map(len, shapes)) < 3:
        return 0
    steps = min(shape[1] for shape in shapes)
    return steps if steps >= _FEWEST_STEPS and all(shape[1] - steps < 2 for shape in shapes) else 0


def _title(key: str, arrays: Arrays, options: LogOptions) -> str:
    """The name that `gym:` gives it, so that the agent runs there, unless an option calls it by its own."""
    title = _GYM_NAMES.get(key, key)
    return (
        key if title in arrays or key in (each.partition(".")[0] for each in options.named_columns) else title
    )


def _columns(title: str, array: NDArray[Any]) -> Iterator[LogColumn]:
    size = int(np.prod(array.shape[1:]))
    if array.dtype.names:
        for name in array.dtype.names:
            yield from _columns(f"{title}.{name}", array[name])
    elif size > MOST_PARTS:
        yield too_large(title, size, len(array))
    elif array.ndim > 1 and not (size == 1 and title not in ("obs", "action")):
        stem = "action.action" if title == "action" else title
        for place, part in enumerate(array.reshape(len(array), size).T):
            yield from _columns(f"{stem}.{place}", part)
    else:
        kind = np.float64 if array.dtype == np.longdouble else array.dtype.newbyteorder("=")
        values = pa.array(array.ravel().astype(kind, copy=False))
        yield from flattened(pa.field(title, values.type), values)
