"""A Minari dataset on this machine as a log. Nothing is downloaded, and no environment is made."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError, import_extra
from knomic.traces.logs.log import MOST_PARTS, Log, LogColumn, counted


def find_dataset(source: Path) -> Path | None:
    """The `data` folder of a dataset that is given by its folder or its id."""
    if not source.exists() and source.stem.rpartition("-v")[2].isdecimal() and not source.suffix:
        source = Path(import_extra("minari.storage", "minari").get_dataset_path(str(source)))
    return next((each for each in (source / "data", source) if (each / "metadata.json").is_file()), None)


def read_minari(name: str, folder: Path) -> Log:
    """Dict spaces go by their keys. Any other is named `obs` or `action`, with parts such as `obs.0`."""
    minari = import_extra("minari", "minari")
    parts: dict[str, list[NDArray[Any]]] = defaultdict(list)
    try:
        metadata = json.loads((folder / "metadata.json").read_bytes())
        if not {"observation_space", "action_space"} <= metadata.keys():
            # Minari would import and run whatever environment the dataset names.
            raise KnomicError(f"{name} does not state its spaces. Save it again with a current Minari.")
        for episode in minari.MinariDataset(folder).iterate_episodes():
            steps = len(episode)
            parts["episode"].append(np.full(steps, episode.id))
            parts["reward"].append(np.asarray(episode.rewards))
            for role, stem, values in (
                ("sensor", "obs", episode.observations),
                ("action", "action", episode.actions),
            ):
                for title, column in _flat("" if isinstance(values, dict) else stem, values):
                    parts[f"{role}.{title}"].append(column[:steps])
    except (OSError, KeyError, ValueError, ImportError, AssertionError) as error:
        raise KnomicError(f"Minari cannot read {name}: {error}") from error
    columns = [LogColumn(title, pa.array(np.concatenate(arrays))) for title, arrays in parts.items()]
    log = Log(name, columns, np.arange(1, sum(map(len, parts["episode"])) + 1))
    log.losses.append(
        f"Dropped the last observation of {counted(len(parts['episode']), 'episode')}, which no action "
        "follows, and any infos."
    )
    return log


def _flat(name: str, values: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(values, dict | tuple):
        for key, part in values.items() if isinstance(values, dict) else enumerate(values):
            yield from _flat(f"{name}.{key}" if name else str(key), part)
        return
    array = np.asarray(values)
    if array.ndim == 1:
        yield name, array
        return
    if array[0].size > MOST_PARTS:
        raise ValueError(f"{name} has {array[0].size} numbers a step, and the limit is {MOST_PARTS}.")
    yield from ((f"{name}.{place}", column) for place, column in enumerate(array.reshape(len(array), -1).T))
