"""From what a user names as a start to a plan."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.support.files import read_text
from samuel.advice.compiler import compile_advice
from samuel.plan import Plan, random_plan
from samuel.plan_file import is_plan, load_plan

Start: TypeAlias = Plan | str | Path | Sequence[str | Path] | None
_TRACE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv")


def open_start(domain: Domain, start: Start = None) -> Plan:
    """A plan, a plan file, an advice file, "random", or any number of trace files and folders.

    The default is the domain's own advice.
    """
    if isinstance(start, Plan):
        return start
    names = [start] if isinstance(start, str | Path) else list(start or ())
    if names == ["random"]:
        return random_plan(domain)
    others = [name for name in names if not _is_trace(Path(name))]
    if names and not others:
        from samuel.demonstrations import imitate

        return imitate(domain, names)
    if len(names) > 1:
        raise KnomicError(f"{others[0]} is no trace file or folder. Only traces can start a plan together.")
    file = Path(names[0]) if names else None
    if file and (file.suffix == ".plan" or is_plan(read_text(file))):
        return load_plan(file)
    return compile_advice(domain, file).plan


def _is_trace(path: Path) -> bool:
    return path.suffix.lower() in _TRACE_SUFFIXES or path.is_dir()
