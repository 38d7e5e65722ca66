"""The SAMUEL half: advice compiled into rules, and refined by a GA. Names load on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Plan": "plan",
    "PlanPolicy": "cps.policy",
    "Rates": "ga.breeding",
    "Settings": "ga.evolution",
    "compile_advice": "advice.compiler",
    "evolve": "ga.evolve",
    "experiment": "experiments.paper",
    "export": "exporting.export",
    "imitate": "demonstrations",
    "load_plan": "plan_file",
    "open_start": "start",
    "refine": "refining.refine",
    "run": "cps.arena",
    "save_plan": "plan_file",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samuel' has no attribute {name!r}")
    return getattr(import_module(f"samuel.{_HOMES[name]}"), name)
