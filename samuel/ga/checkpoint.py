"""A run in progress as one file of plain arrays, from which it goes on to the same result."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as DamagedData

import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.support.files import replacing
from samuel.ga.evolution import Evolution, Record
from samuel.plan import Plan
from samuel.plan_file import parse_plan, plan_text

VERSION = 2
_AFRESH = "Use --restart to begin afresh."


def save_checkpoint(evolution: Evolution, path: Path) -> None:
    state = {
        "version": VERSION,
        "run": _identity(evolution),
        "history": evolution.history,
        "champion": plan_text(evolution.champion),
        "payoff_range": evolution.payoff_range,
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file, *evolution.population.arrays, state=np.frombuffer(json.dumps(state).encode(), np.uint8)
        )


def resume(evolution: Evolution, path: Path) -> None:
    """Bring a run that has not begun to where the checkpoint left off."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            state = json.loads(stored["state"].tobytes())
            if not 1 <= state["version"] <= VERSION:
                raise KnomicError(
                    f"{path} is in checkpoint format {state['version']}. This release reads up to {VERSION}."
                )
            state["run"]["rules"] = _bare_rules(state["run"]["rules"])
            if changed := [
                name for name, value in _identity(evolution).items() if state["run"][name] != value
            ]:
                raise KnomicError(
                    f"{path} is of an unfinished run with other {', '.join(changed)}. {_AFRESH}"
                )
            for index, array in enumerate(evolution.population.arrays):
                array[...] = stored[f"arr_{index}"]
            evolution.history = [Record(*row) for row in state["history"]]
            evolution.champion = _grid_plan(state["champion"], path)
            evolution.payoff_range = tuple(state["payoff_range"])
    except (BadZipFile, DamagedData, EOFError, KeyError, TypeError, ValueError) as error:
        raise KnomicError(f"{path} is damaged, or is not a checkpoint. {_AFRESH}") from error
    evolution.episodes, evolution.steps = evolution.history[-1].episodes, evolution.history[-1].steps
    if evolution.finished:
        raise KnomicError(
            f"{path} has reached generation {len(evolution.history) - 1}: ask for more. {_AFRESH}"
        )


def _grid_plan(text: str, path: Path) -> Plan:
    if not isinstance(plan := parse_plan(text, str(path)), Plan):
        raise TypeError
    return plan


@lru_cache(maxsize=1)
def _bare_rules(text: str) -> str:
    """A plan's text in this release's format, with no comments."""
    return plan_text(parse_plan(text))


def _identity(evolution: Evolution) -> Any:
    """What must be the same for a run to go on. The number of generations may change."""
    domain, settings = evolution.arena.domain, asdict(evolution.settings)
    del settings["generations"]
    rules = _bare_rules(plan_text(evolution.start))
    named = {"domain": domain.name, "settings": dict(domain.settings), "rules": rules}
    return json.loads(json.dumps(named | settings | {"rates": evolution.rates}))
