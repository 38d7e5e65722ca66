"""From what a user names as a start to a plan."""

from pathlib import Path

from knomic.files import read_text
from knomic.interfaces.domain import Domain
from samuel.advice.compiler import compile_advice
from samuel.plan import Plan, random_plan
from samuel.plan_file import is_plan, load_plan


def open_start(domain: Domain, start: Plan | str | Path | None = None) -> Plan:
    """A plan, a plan file, an advice file or "random". The default is the domain's own advice."""
    if isinstance(start, Plan):
        return start
    if start == "random":
        return random_plan(domain)
    if start is not None and (Path(start).suffix == ".plan" or is_plan(read_text(Path(start)))):
        return load_plan(start)
    return compile_advice(domain, start).plan
