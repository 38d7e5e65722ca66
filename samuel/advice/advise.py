"""Advice laid over an agent."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knomic.exporting.export import check_suffix, save_program
from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path
from knomic.program import statements as s
from knomic.program.printing import statement_lines
from knomic.program.scope import Scope
from knomic.program.words import counted
from knomic.rules.programs import load_program
from knomic.running.playing import opened_domain
from knomic.support.files import read_text
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace
from samuel.advice.audience import Audience
from samuel.advice.conflicts import Conflict, conflicts
from samuel.advice.effects import Effect, effects
from samuel.advice.laying import advised_lines, laid, with_words_once
from samuel.advice.operational import operational
from samuel.ordered import with_used_declarations
from samuel.plan_file import is_plan
from samuel.survey import Survey

ADVISE = "samuel advise"


@dataclass(frozen=True)
class Addition:
    line: int  # of the advice
    operator: str  # its path, which is empty for the whole agent
    text: str  # the program's line


@dataclass(frozen=True)
class Advised:
    program: s.Program
    added: tuple[Addition, ...]
    conflicts: tuple[Conflict, ...]
    effects: tuple[Effect, ...]  # in the demonstrations, if any were given
    untried: tuple[int, ...]  # lines of the advice that change nothing in those
    unused: tuple[int, ...]  # lines with a nonop rule that no advice needs

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the form that the suffix names. Only `force` replaces any but an unedited advised file."""
        check_suffix(Path(path))
        save_program(self.program, path, ADVISE, force=force)

    def __str__(self) -> str:
        lines = [f"The advice gives {counted(len(self.added), 'line')} of the program."]
        lines += (f"  line {e.line}: {e.operator or 'always'}: {e.text}" for e in self.added)
        lines += (f"Conflict: {each}" for each in self.conflicts)
        lines += (f"Replayed: {each}" for each in self.effects)
        lines += (f"Replayed: line {each} changes nothing in the demonstrations." for each in self.untried)
        lines += (f"Unused: no advice needs the nonop rule on line {each}." for each in self.unused)
        return "\n".join(lines)


def advise(
    agent: str | Path | s.Program,
    advice: str | Path,
    traces: Sources | None = None,
    *,
    domain: str | Path | Domain | None = None,
    settings: Mapping[str, Value] | None = None,
) -> Advised:
    """Lay an advice file over an agent, as lines that are marked as advice.

    `traces` are replayed, to show what changes. They and the `domain` may add names that the agent lacks,
    and give the ranges that qualitative values share. A domain also lends its own advice's declarations.
    """
    old = agent if isinstance(agent, s.Program) else _program_in(Path(agent))
    trace = read_traces(traces) if traces is not None else None
    if settings and domain is None:
        raise KnomicError("Settings belong to a domain. Name one too.")
    with nullcontext() if domain is None else opened_domain(domain, settings) as world:
        name = "The agent" if isinstance(agent, s.Program) else str(agent)
        audience = Audience(name, old, Survey(world) if world else None, _readings(trace) if trace else {})
        audience = audience.knowing(audience.survey.declarations if audience.survey else ())
        found = operational(Path(advice), audience.knowing(_declarations(trace) if trace else ()))
    if found.otherwise:
        raise KnomicError(f"{advice} has OTHERWISE {min(found.otherwise)}, but only a plan can explore.")
    lines = advised_lines(found, overriding=True)
    new = with_words_once(laid(found, lines))
    needed = (each for each in with_used_declarations(new).declarations if each not in old.declarations)
    new = replace(new, declarations=(*old.declarations, *needed))
    scope = Scope.of(new)
    added = [
        Addition(each.sentence.line, join_path(each.operator), statement_lines(each.statement, scope)[0])
        for each in sorted(lines, key=lambda each: each.sentence.line)
    ]
    changes = effects(old, new, lines, trace) if trace else []
    untried = sorted({each.line for each in added} - {each.line for each in changes}) if trace else []
    unused = tuple(each.line for each in found.unused)
    return Advised(new, tuple(added), tuple(conflicts(lines, new)), tuple(changes), tuple(untried), unused)


def _program_in(path: Path) -> s.Program:
    if is_plan(read_text(path)):
        raise KnomicError(f"{path} is a plan. Make an agent of it with `samuel export`, and advise that.")
    return load_program(path)


def _readings(trace: Trace) -> dict[tuple[bool, str], list[Value | None]]:
    return {
        (series.column.role == "action", name): [
            *map(series.decode, series.data[~np.isnan(series.data)].tolist())
        ]
        for name, series in (*trace.inputs.items(), *trace.actions.items())
        if series.column.numeric and len(series.data)
    }


def _declarations(trace: Trace) -> list[s.Declaration]:
    lists = trace.objects.values()
    series = (
        *trace.inputs.values(),
        *(e for each in lists for e in each.fields.values()),
        *trace.actions.values(),
    )
    return [s.Declaration(each.column) for each in lists] + [
        s.Declaration(each.column, tuple(label for label in each.labels if isinstance(label, str)))
        for each in series
    ]
