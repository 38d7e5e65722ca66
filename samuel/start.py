"""From what a user names as a start to a plan."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.support.files import read_text
from samuel.advice.compiler import compile_advice
from samuel.ordered import AnyPlan, OrderedPlan
from samuel.plan import Plan, random_plan
from samuel.plan_file import is_plan, load_plan
from samuel.survey import Survey

Start: TypeAlias = AnyPlan | str | Path | Sequence[str | Path] | None
_TRACE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv")
_AGENT_SUFFIXES = (".soar", ".knomic", ".json")


def open_start(
    domain: Domain, start: Start = None, *, on_grid: bool = False, survey: Survey | None = None
) -> AnyPlan:
    """A plan, a plan file, an advice file, "random", or any number of trace files and folders.

    The default is the domain's own advice. With `on_grid`, what is not yet a plan becomes one on a grid.
    """
    if isinstance(start, Plan | OrderedPlan):
        return start
    names, survey = _names(start), survey or Survey(domain)
    if names == ["random"]:
        return random_plan(survey)
    others = [name for name in names if not _is_trace(Path(name))]
    if names and not others:
        from samuel.demonstrations import imitate

        return imitate(domain, names)
    if len(names) > 1:
        raise KnomicError(f"{others[0]} is no trace file or folder. Only traces can start a plan together.")
    file = Path(names[0]) if names else None
    if file and (file.suffix == ".plan" or is_plan(read_text(file))):
        return load_plan(file)
    if file:
        refuse_agent(file)
    compiled = compile_advice(domain, file, on_grid=on_grid, survey=survey)
    for warning in compiled.warnings if file else ():
        logging.getLogger("knomic").warning("%s", warning)
    return compiled.plan


def may_have_given(start: Start, plan: Plan) -> bool:
    """Whether an earlier release may have made that plan of a start that is no plan itself."""
    if isinstance(start, Plan | OrderedPlan):
        return False
    names = _names(start)
    saved = any(Path(each).suffix == ".plan" for each in names)
    return not saved and (names == ["random"]) != bool(plan.rules)


def _names(start: str | Path | Sequence[str | Path] | None) -> list[str | Path]:
    return [start] if isinstance(start, str | Path) else list(start or ())


def refuse_agent(file: Path) -> None:
    if file.suffix.lower() in _AGENT_SUFFIXES:
        raise KnomicError(
            f"{file} is an agent, and not a plan or advice. Improve it with `samuel refine`, "
            "advise it with `samuel advise`, or play it with `knomic run`."
        )


def _is_trace(path: Path) -> bool:
    return path.suffix.lower() in _TRACE_SUFFIXES or path.is_dir()
