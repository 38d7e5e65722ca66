"""`knomic.show`: what an agent or a trace holds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program.printing import findings
from knomic.program.scope import Scope, operator_name_words
from knomic.program.shown import extent_words
from knomic.program.statements import IDLE
from knomic.program.terms import EPISODE
from knomic.program.words import counted
from knomic.showing.agents import AgentFile, SoarRule, read_agent
from knomic.showing.lines import lines_of

if TYPE_CHECKING:
    from knomic.traces.sources import Sources
    from knomic.traces.trace import Trace

UNKNOWN = "in the traces, but not found here in the agent"
_TRACE_SUFFIXES = (".parquet", ".arrows", ".pq", ".csv", ".tsv", ".jsonl")


@dataclass
class OperatorNode:
    """An operator at one place in the hierarchy."""

    name: str
    path: OperatorPath
    goal_class: str | None = None  # maintain, one-time or repeatable, where known
    lines: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)  # of the lines, in the file
    rules: list[str] = field(default_factory=list)  # the names of the operator's Soar rules
    runs: int | None = None  # in the traces, if any were given
    steps: int | None = None
    children: list["OperatorNode"] = field(default_factory=list)

    def add(self, line: str, number: int | None = None) -> None:
        self.lines.append(line)
        self.numbers.append(number)


@dataclass
class Overview:
    """`lines` and `numbers` are those of a program that belong to no operator."""

    title: str
    operators: list[OperatorNode]
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the evidence, and what cannot be known
    skipped: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)
    shown: dict[str, str] = field(default_factory=dict)  # what the demonstrations had of each input
    verdict: str | None = None

    @property
    def nodes(self) -> list[OperatorNode]:
        """In hierarchy order."""
        found, waiting = [], self.operators[::-1]
        while waiting:
            found.append(node := waiting.pop())
            waiting += node.children[::-1]
        return found

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __rich__(self) -> Any:
        from knomic.showing.printing import overview_view

        return overview_view(self)


def show(file: "str | Path | Sources", *traces: "Sources") -> Overview:
    """Describe an agent, with each operator's runs in `traces` if given; or describe traces alone."""
    if names_an_agent(file):
        return describe_agent(read_agent(str(file)), _read(traces) if traces else None)
    name = f"{file}: " if isinstance(file, str | Path) and not traces else ""
    return describe_traces(_read((file, *traces)), name)


def names_an_agent(file: "str | Path | Sources") -> bool:
    if not isinstance(file, str | Path):
        return False
    return Path(file).suffix.lower() not in _TRACE_SUFFIXES and not Path(file).is_dir()


def describe_traces(trace: "Trace", opening: str = "") -> Overview:
    overview = Overview(opening + _extent(trace), [], sorted(trace.columns))
    _count_runs(overview, trace)
    if not overview.operators:
        overview.notes.append("No row is annotated with an operator.")
    return overview


def describe_agent(agent: AgentFile, trace: "Trace | None" = None) -> Overview:
    program, scope = agent.program, Scope.of(agent.program)
    nodes: dict[OperatorPath, OperatorNode] = {}
    for operator in program.operators:
        path, rules = operator.path, agent.rules.get(operator.path, [])
        name = (path[-1] or operator_name_words(IDLE)) if path else ""
        node = nodes[path] = OperatorNode(
            name, path, agent.classes.get(path), rules=[each.name for each in rules]
        )
        for line in lines_of(operator, scope):
            node.add(line.text, line.number or None)
        for text in agent.accounts.get(path, ()):
            node.add(text)
        for _, (rule, *others) in groupby((each for each in rules if each.words), _template):
            where = f" in {rule.file}" * bool(rule.file)
            more = f"; and {counted(len(others), 'more rule')} from the same gp" * bool(others)
            node.add(f"rule {rule.name}{where}: {rule.words}{more}", rule.line)
        for text in findings(program, path):
            node.add(text)
        if path:
            nodes[path[:-1]].children.append(node)
    top, file = nodes[EPISODE], agent.source
    operators = counted(len(list(program.named_operators)), "operator")
    rules_in_all = len(file.rules) if file else sum(map(len, agent.rules.values()))
    overview = Overview(f"{agent.name}: {operators}, {counted(rules_in_all, 'rule')}", top.children)
    overview.lines, overview.numbers = top.lines, top.numbers
    overview.columns = list((file.header.columns if file.header else ()) if file else program.columns)
    overview.shown = {name: extent_words(each) for name, each in program.shown.items()}
    overview.verdict = program.verdict or None
    overview.notes = [*agent.notes, *caveats(agent)]
    overview.skipped = list(map(str, file.skipped)) if file else []
    if trace is not None:
        _count_runs(overview, trace)
        overview.notes.append(f"Runs are counted in the annotations of {_extent(trace)}.")
    return overview


def _template(rule: SoarRule) -> tuple[str, int, str]:
    """It is the same for all the rules that one `gp` makes, which are numbered."""
    return rule.file, rule.line, re.sub(r"\*\d+$", "", rule.name)


def caveats(agent: AgentFile) -> Iterator[str]:
    file = agent.source
    if agent.edited and file:
        yield "The file has been edited since it was learned, so its comments are not used."
    elif agent.edited and (agent.notes or agent.program.evidence):
        yield "The file has been edited since it was learned. Its evidence is that of the lines as they were."
    if file and not agent.accounts:
        unknown = (
            ""
            if agent.program.evidence
            else ", which give no evidence" + ", types or units" * (not file.header)
        )
        yield f"The lines are worked out from the Soar rules alone{unknown}."
    if unsaid := {rule.name for own in agent.rules.values() for rule in own if rule.words}:
        yield f"No line can say what {len(unsaid):,} of them do. They are given by name."
    inexact = {
        rule.name: rule.obstacle
        for own in agent.rules.values()
        for rule in own
        if rule.obstacle and not rule.words
    }
    for obstacle, count in Counter(inexact.values()).most_common():
        first = next(name for name, each in inexact.items() if each == obstacle)
        others = f" The same goes for {counted(count - 1, 'other rule')}." * (count > 1)
        yield f"Not exact: {first} {obstacle}.{others}"


def _read(sources: "Sources") -> "Trace":
    from knomic.traces.reading import read_traces

    return read_traces(sources)


def _extent(trace: "Trace") -> str:
    return f"{counted(len(trace.episodes), 'episode')}, {counted(len(trace), 'row')}"


def _count_runs(overview: Overview, trace: "Trace") -> None:
    """Add to each operator its runs, and its steps that are examples."""
    from knomic.traces.runs import OperatorRuns

    expert, known = OperatorRuns.annotated(trace), {node.path: node for node in overview.nodes}
    is_agent = bool(known)
    for node in (each for each in known.values() if each.path[-1] != IDLE):
        node.runs = node.steps = 0
    for path, runs in expert.runs.items():
        if path and path not in known:
            known[path] = OperatorNode(path[-1], path)
            (known[path[:-1]].children if path[:-1] else overview.operators).append(known[path])
            if is_agent:
                known[path].add(UNKNOWN)
        if path:
            known[path].runs = len(runs)
            known[path].steps = int((expert.under(path)[expert.leaf] & expert.example).sum())
