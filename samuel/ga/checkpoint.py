"""A run in progress as one file of plain arrays, from which it goes on to the same result.

The paper's GA stores its population. Practice stores the outcome of each trial so far, and takes the same
steps again without playing those.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as DamagedData

import numpy as np

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.support.files import replacing
from samuel.ga.evolution import Evolution, Record, Settings
from samuel.ordered import AnyPlan
from samuel.plan import Plan
from samuel.plan_file import parse_plan, plan_text

VERSION = 3
SECONDS = 1.0
_AFRESH = "Use --restart to begin afresh."


class Saver:
    """Saves about once a second, and never for more than a twentieth of the time."""

    def __init__(self, save: Callable[[Path], object], path: Path | None) -> None:
        self._save, self._path, self._due = save, path, 0.0

    def save_if_due(self) -> None:
        if self._path and (began := time.monotonic()) >= self._due:
            self._save(self._path)
            self._due = began + max(SECONDS, 20 * (time.monotonic() - began))


def is_classic(path: Path) -> bool:
    with _opened(path) as (state, _):
        return "log" not in state


def stored_start(path: Path) -> Plan | None:
    """That of a run in format 1, since the same advice or traces may give another plan in this release."""
    with _opened(path) as (state, _):
        return _grid_plan(state["run"]["rules"], path) if state["version"] == 1 else None


def save_log(
    path: Path, domain: Domain, start: AnyPlan, settings: Settings, log: list[Any], generation: int
) -> None:
    _write(path, {"run": _identity(domain, start, asdict(settings)), "log": log, "generation": generation})


def read_log(path: Path, domain: Domain, start: AnyPlan, settings: Settings) -> tuple[list[Any], int]:
    """With the last generation that it holds."""
    with _opened(path) as (state, _):
        _check_same(path, state["run"], _identity(domain, start, asdict(settings)))
        return list(state["log"]), int(state["generation"])


def save_checkpoint(evolution: Evolution, path: Path) -> None:
    state = {
        "run": _classic_identity(evolution),
        "history": evolution.history,
        "champion": plan_text(evolution.champion),
        "payoff_range": evolution.payoff_range,
    }
    _write(path, state, evolution.population.arrays)


def resume(evolution: Evolution, path: Path) -> None:
    """Bring a run of the paper's GA that has not begun to where the checkpoint left off."""
    with _opened(path) as (state, stored):
        if "log" in state:
            raise KnomicError(f"{path} is of an unfinished run without --classic. {_AFRESH}")
        state["run"]["rules"] = _bare_rules(state["run"]["rules"])
        _check_same(path, state["run"], _classic_identity(evolution))
        for index, array in enumerate(evolution.population.arrays):
            array[...] = stored[f"arr_{index}"]
        evolution.history = [Record(*row) for row in state["history"]]
        evolution.champion = _grid_plan(state["champion"], path)
        evolution.payoff_range = tuple(state["payoff_range"])
    evolution.episodes, evolution.steps = evolution.history[-1].episodes, evolution.history[-1].steps
    if evolution.finished:
        raise KnomicError(
            f"{path} has reached generation {len(evolution.history) - 1}: ask for more. {_AFRESH}"
        )


def _write(path: Path, state: Mapping[str, Any], arrays: Sequence[Any] = ()) -> None:
    text = json.dumps({"version": VERSION, **state})
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, *arrays, state=np.frombuffer(text.encode(), np.uint8))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """Its state, and its arrays."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            state = json.loads(stored["state"].tobytes())
            if not 1 <= state["version"] <= VERSION:
                raise KnomicError(
                    f"{path} is in checkpoint format {state['version']}. This release reads up to {VERSION}."
                )
            yield state, stored
    except (BadZipFile, DamagedData, EOFError, KeyError, TypeError, ValueError) as error:
        raise KnomicError(f"{path} is damaged, or is not a checkpoint. {_AFRESH}") from error


def _check_same(path: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    if changed := [name for name, value in wanted.items() if stored[name] != value]:
        raise KnomicError(f"{path} is of an unfinished run with other {', '.join(changed)}. {_AFRESH}")


def _grid_plan(text: str, path: Path) -> Plan:
    if not isinstance(plan := parse_plan(text, str(path)), Plan):
        raise TypeError
    return plan


@lru_cache(maxsize=1)
def _bare_rules(text: str) -> str:
    """A plan's text in this release's format. That of a plan on a grid has no comments."""
    return plan_text(parse_plan(text))


def _identity(domain: Domain, start: AnyPlan, settings: Mapping[str, Any]) -> Any:
    """What must be the same for a run to go on."""
    named = {"domain": domain.name, "settings": dict(domain.settings), "rules": _bare_rules(plan_text(start))}
    return json.loads(json.dumps(named | dict(settings)))


def _classic_identity(evolution: Evolution) -> Any:
    """The number of generations may change."""
    settings = asdict(evolution.settings) | {"population": evolution.settings.size, "rates": evolution.rates}
    kept = {name: each for name, each in settings.items() if name not in ("generations", "steps", "classic")}
    return _identity(evolution.arena.domain, evolution.start, kept)
