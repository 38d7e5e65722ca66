"""The SAMUEL half: advice compiled into rules, and refined by a GA."""

from knomic.support.lazy import lazy_names

_HOMES = {
    "OrderedPlan": "ordered",
    "Plan": "plan",
    "PlanPolicy": "playing",
    "Rates": "ga.breeding",
    "Settings": "ga.evolution",
    "advise": "advice.advise",
    "compile_advice": "advice.compiler",
    "evolve": "evolving",
    "experiment": "experiments.paper",
    "export": "exporting.export",
    "imitate": "demonstrations",
    "load_plan": "plan_file",
    "open_start": "start",
    "refine": "refining.refine",
    "run": "playing",
    "save_plan": "plan_file",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
