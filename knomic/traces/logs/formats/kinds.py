"""Which reader a file or folder needs. A file is known by how it begins, whatever it is called."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.formats import arrow_logs, bags, lerobot, numpy_logs
from knomic.traces.logs.formats.delimited import read_delimited
from knomic.traces.logs.formats.json_logs import read_json
from knomic.traces.logs.formats.minari_dataset import find_dataset, read_minari
from knomic.traces.logs.formats.packing import members, packed_name, suffix_of
from knomic.traces.logs.formats.text import opening_bytes
from knomic.traces.logs.formats.ulog import read_ulog
from knomic.traces.logs.formats.workbook import read_workbook
from knomic.traces.logs.log import Log
from knomic.traces.logs.options import LogOptions
from knomic.traces.parts import dataset_of, natural_order
from knomic.traces.sources import PARQUET, files_in
from knomic.traces.stream import STREAM_SUFFIX

JSON = (".jsonl", ".ndjson", ".json")
_BAGS = {b"#ROSBAG V": ".bag", b"\x89MCAP": ".mcap", b"SQLite format 3\0": ".db3"}
_READERS = {
    b"ULog\x01\x12\x35": read_ulog,
    b"ARROW1": arrow_logs.read_feather,
    b"FEA1": arrow_logs.read_feather,
    b"\x93NUMPY": numpy_logs.read_numpy,
    b"\xd0\xcf\x11\xe0": read_workbook,
}
_UNREAD = {
    rb"\x80[\x02-\x05]": "a Python pickle, which could run any code and is never opened",
    rb"\x89HDF\r\n": "an HDF5 file, which KnoMic reads only within a Minari dataset's folder",
    rb"SQLite format 3\0": "an SQLite database, which KnoMic reads only as a ROS 2 bag's .db3 file",
    rb"PK\x03\x04": "a zip archive, which is read only if it is whole, holds one log and ends in .zip",
    rb"\x1f\x8b": "compressed with gzip. Unpack it, or end its name in .gz",
    rb"version https://git-lfs": "only a Git LFS pointer. Fetch its content with `git lfs pull`",
}


def read_logs(sources: Sequence[Path], options: LogOptions) -> Log:
    """Several logs are the topics of one. Their columns keep their names, unless two logs share one."""
    if len(sources) == 1:
        return read_log(sources[0], options)
    name = " and ".join(map(str, sources)) if len(sources) == 2 else f"{sources[0]} and the other logs"
    if len({each.suffix for each in sources}) == 1 and sources[0].suffix in _BAGS.values():
        return bags.read_bag(name, sources, options)  # a recording that was split by size
    logs = [read_log(source, options) for source in sources]
    stems = [stem_of(source) for source in sources]
    uses = Counter(stems)
    for source, stem, log in zip(sources, stems, logs, strict=True):
        if not log.topics:
            log.topic = stem if uses[stem] == 1 else f"{source.absolute().parent.name}/{source.name}"
    together = Log.of_topics(name, [table for log in logs for table in log.tables])
    for log in logs:
        if log.topics:
            together.notes += [f"{log.name}: {note}" for note in log.notes + log.losses]
    return together


def stem_of(source: Path) -> str:
    name = Path(source.absolute().name.removesuffix(STREAM_SUFFIX))
    return name.stem.removesuffix(Path(packed_name(source) or "").suffix)


def read_log(source: Path, options: LogOptions) -> Log:
    if source.is_dir() or not source.exists():
        return _read_folder(source, options)
    opening, suffix = opening_bytes(source), suffix_of(source)
    if packed_name(source) and opening.startswith((b"PAR1", b"PK\x03\x04", *_BAGS, *_READERS)):
        raise KnomicError(f"{source} is compressed, and only a text log is read so. Unpack it first.")
    if opening.startswith(b"PAR1") or (suffix in PARQUET and not opening.startswith(b"version ")):
        if root := lerobot.dataset_root(source):
            return lerobot.read_lerobot(source, root, options)
        return arrow_logs.read_parquet(str(source), [source], options)
    if suffix == STREAM_SUFFIX or (opening.startswith(b"\xff\xff\xff\xff") and suffix != ".bin"):
        return arrow_logs.read_arrow_stream(source, options)
    for mark, reader in _READERS.items():
        if opening.startswith(mark):
            return reader(source, options)
    for mark, ending in _BAGS.items():
        if opening.startswith(mark) and source.suffix == ending:
            return bags.read_bag(str(source), [source], options)
        if opening.startswith(mark) and ending != ".db3":
            raise KnomicError(f"{source} is a ROS bag. End its name in {ending}, once it is whole.")
    if opening.startswith(b"PK"):
        names = members(source)
        if suffix == ".npz" or (names and all(each.endswith(".npy") for each in names)):
            return numpy_logs.read_numpy(source, options)
        if suffix.startswith((".xls", ".ods")) or {"content.xml", "xl/workbook.xml"} & set(names):
            return read_workbook(source, options)
    for pattern, what in _UNREAD.items():
        if re.match(pattern, opening):
            raise KnomicError(f"{source} is {what}. `knomic import --help` lists the kinds of log.")
    if suffix in JSON or re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"', opening):
        return read_json(source, options)
    return read_delimited(source, options)


def _read_folder(source: Path, options: LogOptions) -> Log:
    name = str(source)
    if dataset := find_dataset(source):
        return read_minari(name, dataset)
    if not source.exists():
        raise KnomicError(f"There is no log {source}.")
    if root := lerobot.dataset_root(source):
        return lerobot.read_lerobot(source, root, options)
    if files := bags.bag_files(source):
        return bags.read_bag(name, files, options)
    if (files := numpy_logs.rollout_files(source)) and (
        log := numpy_logs.read_rollouts(name, files, options)
    ):
        return log
    parts = sorted(files_in(source), key=natural_order)
    if parts and all(dataset_of(part) and part.suffix.lower() in PARQUET for part in parts):
        return arrow_logs.read_parquet(name, parts, options)
    if parts and options.join:
        return read_logs(parts, options)
    raise KnomicError(
        f"{source} is a folder, but no ROS 2 bag and no Parquet, LeRobot, Minari or imitation dataset. "
        "Name the logs in it, or add --join if they are the topics of one run."
    )
