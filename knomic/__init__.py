"""KnoMic: learn readable Soar agents from demonstrations."""

from knomic.checkout import find_top_level_folders
from knomic.lazy import lazy_names

find_top_level_folders()

_HOMES = {
    "Agent": "soar.agent",
    "Domain": "interfaces.domain",
    "Hints": "learning.stages.hints",
    "KnomicError": "interfaces.errors",
    "Learner": "online",
    "Program": "program.statements",
    "Recorder": "traces.recorder",
    "Signal": "interfaces.domain",
    "Step": "interfaces.domain",
    "Trace": "traces.trace",
    "annotate": "annotating.copies",
    "check": "checking",
    "check_domain": "conforming",
    "demo": "demonstration",
    "diff": "rules.comparing",
    "diff_page": "pages.diff_page",
    "explain": "explaining.explanation",
    "export": "targets.exporting",
    "import_log": "traces.importing",
    "learn": "learned",
    "load_program": "rules.programs",
    "read_traces": "traces.reading",
    "record": "recording",
    "run": "running",
    "show": "showing.overview",
    "show_page": "pages.agent_page",
    "suggest": "annotating.suggesting",
    "watch": "panel.sitting",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
