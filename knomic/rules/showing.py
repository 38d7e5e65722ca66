"""`knomic.show`: what an agent or a trace holds."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knomic.columns import Column
from knomic.rules.outline import Node, commented_outline, inferred_outline, node_at
from knomic.rules.reading import read_rules
from knomic.rules.roles import Analysis

if TYPE_CHECKING:
    from knomic.traces.sources import Sources
    from knomic.traces.trace import Trace

_TRACE_SUFFIXES = (".parquet", ".arrows", ".pq", ".csv", ".tsv", ".jsonl")


@dataclass
class Overview:
    title: str
    operators: list[Node]
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the evidence, and what cannot be known
    skipped: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __rich__(self) -> Any:
        from knomic.rules.printing import overview_view

        return overview_view(self)


def show(file: "str | Path | Sources", *traces: "Sources") -> Overview:
    """Describe a rule file, with each operator's runs in `traces` if given; or describe traces alone."""
    is_path = isinstance(file, str | Path)
    if is_rule_file(file):
        overview = describe_agent(Analysis(read_rules(str(file))))
        if traces:
            _count_runs(overview.operators, trace := _read(traces))
            overview.notes.append(f"Runs are counted in the annotations of {_extent(trace)}.")
        return overview
    trace = _read((file, *traces))
    columns = sorted(series.column for series in (*trace.inputs.values(), *trace.actions.values()))
    overview = Overview(
        f"{file}: {_extent(trace)}" if is_path and not traces else _extent(trace), [], columns
    )
    _count_runs(overview.operators, trace)
    if not overview.operators:
        overview.notes.append("No row is annotated with an operator.")
    return overview


def is_rule_file(file: "str | Path | Sources") -> bool:
    if not isinstance(file, str | Path):
        return False
    return Path(file).suffix.lower() not in _TRACE_SUFFIXES and not Path(file).is_dir()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _read(sources: "Sources") -> "Trace":
    from knomic.traces.reading import read_traces

    return read_traces(sources)


def _extent(trace: "Trace") -> str:
    return f"{counted(len(trace.episodes), 'episode')}, {counted(len(trace), 'row')}"


def describe_agent(analysis: Analysis) -> Overview:
    file = analysis.file
    header = file.header
    notes = list(header.notes) if header and header.intact else []
    if not (operators := commented_outline(analysis)):
        operators = inferred_outline(analysis)
        notes += _unknowns(analysis, operators)
    names = {node.name for node in _all(operators)} & analysis.operators.keys()
    title = f"{file.path}: {counted(len(names), 'operator')}, {counted(len(file.rules), 'rule')}"
    return Overview(
        title, operators, list(header.columns) if header else [], notes, list(map(str, file.skipped))
    )


def _unknowns(analysis: Analysis, operators: list[Node]) -> Iterator[str]:
    if (header := analysis.file.header) and not header.intact:
        yield "The file has been edited since it was learned, so its comments are not used."
    yield "Worked out from the rules alone, which give no evidence" + ("." if header else ", types or units.")
    if any(node.goal_class is None for node in _all(operators)):
        yield "An operator with no class has no goal rule that settles one. It lasts while it is proposed."
    if general := {rule for rule, jobs in analysis.jobs.items() if jobs[0].operator is None}:
        yield f"Rules that name no operator are not listed ({len(general):,}), and may affect any of them."


def _all(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _all(node.children)


def _count_runs(roots: list[Node], trace: "Trace") -> None:
    """Add to each operator its runs and steps. A row that is no example does not break a run."""
    import numpy as np

    known = list(_all(roots))
    for node in known:
        node.runs = node.steps = 0
    for episode in trace.episodes:
        codes = trace.operator[episode.start : episode.stop]
        codes = codes[codes >= 0]
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        before: tuple[str, ...] = ()
        for code, length in zip(
            codes[starts].tolist(), np.diff(starts, append=len(codes)).tolist(), strict=True
        ):
            path = trace.paths[code]
            for depth in range(1, len(path) + 1):
                node = node_at(roots, path[:depth])
                if node.runs is None and known:
                    node.lines.append("in the traces, but not found here in the agent")
                node.runs = (node.runs or 0) + (path[:depth] != before[:depth])
                node.steps = (node.steps or 0) + length
            before = path
