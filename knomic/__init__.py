"""KnoMic: learn readable Soar agents from demonstrations. Names load on first use, to keep start-up quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Agent": "soar.agent",
    "Domain": "interfaces.domain",
    "demo": "demonstration",
    "Hints": "learning.hints",
    "Learner": "online",
    "Signal": "interfaces.domain",
    "Step": "interfaces.domain",
    "learn": "learned",
    "KnomicError": "interfaces.errors",
    "Recorder": "traces.recorder",
    "Trace": "traces.trace",
    "diff": "rules.comparing",
    "check": "checking",
    "check_domain": "conforming",
    "show_page": "pages.page",
    "diff_page": "pages.page",
    "explain": "explaining.explanation",
    "import_log": "traces.importing",
    "read_traces": "traces.reading",
    "run": "running",
    "show": "rules.showing",
    "record": "recording",
    "annotate": "annotating.copies",
    "suggest": "annotating.suggesting",
    "watch": "panel.sitting",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'knomic' has no attribute {name!r}")
    return getattr(import_module(f"knomic.{_HOMES[name]}"), name)
