"""KnoMic: learn readable Soar agents from demonstrations."""

from knomic.support.checkout import find_top_level_folders
from knomic.support.lazy import lazy_names

find_top_level_folders()

_HOMES = {
    "Agent": "soar.agent",
    "Domain": "interfaces.domain",
    "Hints": "learning.hints",
    "KnomicError": "interfaces.errors",
    "Learner": "teaching.online",
    "Program": "program.statements",
    "Recorder": "traces.recorder",
    "Signal": "interfaces.domain",
    "Step": "interfaces.domain",
    "Trace": "traces.trace",
    "annotate": "annotating.copies",
    "check": "checking.agreement",
    "check_domain": "running.conformance",
    "demo": "running.demo",
    "diff": "rules.comparing",
    "diff_page": "pages.diff_page",
    "explain": "explaining.explanation",
    "export": "exporting.export",
    "import_log": "traces.importing",
    "learn": "learned",
    "load_program": "rules.programs",
    "read_traces": "traces.reading",
    "record": "running.recording",
    "run": "running.playing",
    "show": "showing.overview",
    "show_page": "pages.agent_page",
    "suggest": "annotating.suggesting",
    "teach": "teaching.course",
    "watch": "running.in_panel",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
