"""The page of `knomic show --html`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knomic.checking.agreement import Agreement, agreement_of
from knomic.checking.replaying import Replay, replay
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import split_path
from knomic.pages.diagram import diagram
from knomic.pages.doubts import PlacedDoubt, doubts_of
from knomic.pages.evidence import Evidence, RunExit, gather
from knomic.pages.links import LinkedLines
from knomic.pages.plots import Plot, Plotter
from knomic.pages.rendering import Page, rendered
from knomic.pages.timeline import DifferingStretch, TimelineChart, first_rows, said, short_names, timelines
from knomic.program import statements as s
from knomic.program.terms import EPISODE, Named, Opaque, Term, parts_of
from knomic.program.tokens import ProgramError
from knomic.showing.agents import DOUBTS, GOAL_CLASSES, VERDICT, AgentFile, read_agent
from knomic.showing.overview import OperatorNode, Overview, describe_agent, describe_traces, names_an_agent
from knomic.showing.playing import Player
from knomic.showing.switches import Transition, ways_in
from knomic.soar.parsing.reading import RuleFile
from knomic.targets.evaluating import Evaluator
from knomic.traces.reading import read_traces
from knomic.traces.runs import OperatorRuns, episodes_of
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

MAX_PLOTTED = 8
"""Of one operator's lines. Those that fit the demonstrations worst are plotted."""


class Support(NamedTuple):
    evidence: Evidence
    plots: list[Plot]


@dataclass
class OperatorSection:
    """An operator or, with the empty path, what holds beside them all."""

    node: OperatorNode
    ways_in: list[Transition] = field(default_factory=list)
    doubts: list[PlacedDoubt] = field(default_factory=list)
    exits: Counter[RunExit] = field(default_factory=Counter)
    supports: list[Support] = field(default_factory=list)
    departures: dict[str | None, list[DifferingStretch]] = field(default_factory=dict)  # by action


class Replayed(NamedTuple):
    rows: int
    episodes: int
    agreement: Agreement | None
    timelines: list[TimelineChart]


def show_page(file: str | Path | Sources, *traces: Sources) -> Page:
    """An agent, with its evidence and timeline in `traces` if given; or traces alone."""
    if not names_an_agent(file):
        whole = read_traces((file, *traces))
        trace = first_rows(whole)
        replayed = Replayed(
            len(trace), len(trace.episodes), None, timelines(trace, [OperatorRuns.annotated(trace)], [])
        )
        name = str(file) if isinstance(file, str | Path) and not traces else "Traces"
        overview = describe_traces(whole)
        return _page(
            name, overview, None, [OperatorSection(each) for each in overview.nodes], whole, replayed
        )
    agent, given = read_agent(str(file)), read_traces(traces) if traces else None
    overview = describe_agent(agent, given)
    ways = ways_in(agent.program)
    nodes = [OperatorNode("", EPISODE), *overview.nodes]
    sections = [OperatorSection(each, ways.get(each.path, [])) for each in nodes]
    if given is None:
        return _page(agent.name, overview, agent, sections, None, None)
    trace = first_rows(given)
    expert = OperatorRuns.annotated(trace)
    if agent.source is None:
        player = Player(agent.name, Evaluator(agent.program))
        replayed = _replayed(player.replay(trace, len(trace)), trace, expert)
        _add_evidence(sections, player, trace, expert)
    else:
        replayed = _replayed(_replay_in_soar(agent.source, trace), trace, expert)
    _add_departures(sections, replayed, trace, expert)
    if agent.source and not agent.accounts:
        try:
            player = Player(agent.name, Evaluator(_playable(agent.program, trace)))
            _add_evidence(sections, player, trace, expert)
        except (ProgramError, KnomicError) as error:
            overview.notes.append(f"There are no plots, as these lines cannot be run on the traces. {error}")
    return _page(agent.name, overview, agent, sections, given, replayed)


def _page(
    name: str,
    overview: Overview,
    agent: AgentFile | None,
    sections: list[OperatorSection],
    trace: Trace | None,
    replayed: Replayed | None,
) -> Page:
    program = agent.program if agent else s.Program((s.Operator(EPISODE),), ())
    doubts = doubts_of(agent) if agent else []
    for section in sections:
        section.doubts = [each for each in doubts if each.operator == section.node.path]
    classes = {each.node.goal_class for each in sections}
    return rendered(
        "agent.html",
        "knomic show",
        name=name,
        overview=overview,
        agent=agent,
        sections=sections,
        links=LinkedLines(program, (each.node.path for each in sections)),
        chart=diagram(program),
        doubts=doubts,
        verdict=next((each for each in overview.notes if each.startswith(VERDICT)), ""),
        notes=[each for each in overview.notes if not each.startswith((VERDICT, *DOUBTS))],
        classes={name: meaning for name, meaning in GOAL_CLASSES.items() if name in classes},
        trace=trace,
        replayed=replayed,
    )


def _replay_in_soar(file: RuleFile, trace: Trace) -> Replay:
    from knomic.rules.behaviour import load_productions

    with load_productions(file) as kernel:
        return replay(kernel, trace)


def _playable(program: s.Program, trace: Trace) -> s.Program:
    """Lifted rules without the lines that rest on something opaque, and with the traces' types."""
    unclear: set[Term] = set()

    def is_clear(whole: object) -> bool:
        return not any(isinstance(part, Opaque) or part in unclear for part in parts_of(whole))

    while more := {Named(name) for name, let in program.lets.items() if not is_clear(let)} - unclear:
        unclear |= more
    kinds = {(each.role == "action", each.name): each.kind for each in trace.columns if not each.numeric}
    declarations = (
        replace(
            each,
            column=replace(
                each.column,
                kind=kinds.get((each.column.role == "action", each.column.name), each.column.kind),
            ),
        )
        for each in program.declarations
    )
    operators = (
        replace(each, statements=tuple(filter(is_clear, each.statements))) for each in program.operators
    )
    return replace(program, operators=tuple(operators), declarations=tuple(declarations))


def _replayed(done: Replay, trace: Trace, expert: OperatorRuns) -> Replayed:
    agreement = agreement_of(done, trace)
    sides = [expert, OperatorRuns.selected(episodes_of(trace), done.operators)]
    return Replayed(
        len(trace), len(trace.episodes), agreement, timelines(trace, sides, list(_disagreements(agreement)))
    )


def _disagreements(agreement: Agreement) -> Iterator[DifferingStretch]:
    for each in agreement.departures:
        sides = [
            said(value) if each.action else split_path(str(value or ""))
            for value in (each.expected, each.got)
        ]
        yield DifferingStretch(each.episode, each.row, each.rows, each.start, each.end, each.action, *sides)


def _add_departures(
    sections: list[OperatorSection], replayed: Replayed, trace: Trace, expert: OperatorRuns
) -> None:
    """Each goes to the expert's operator: for a switch that the agent missed, the one that was to end.

    A command is left out if it comes of another operator being selected.
    """
    by_path = {each.node.path: each for each in sections}
    episodes = {e.name: (e.start, name) for e, name in zip(trace.episodes, short_names(trace), strict=True)}
    found = [*_disagreements(replayed.agreement)] if replayed.agreement else []
    astray = np.zeros(len(trace) + 1, bool)
    for each in sorted(found, key=lambda each: (each.action is not None, each.episode)):
        start, name = episodes[each.episode]
        row = start + each.row
        if not astray[row]:
            path = expert.leaves[expert.leaf[row - (each.action is None and expert.switch[row])]]
            by_path[path].departures.setdefault(each.action, []).append(each._replace(episode=name))
        astray[row : row + each.rows + 1] |= each.action is None


def _add_evidence(
    sections: list[OperatorSection], player: Player, trace: Trace, expert: OperatorRuns
) -> None:
    findings = gather(player, trace, expert)
    plotter = Plotter(player.evaluator, trace.columns, short_names(trace))
    for section in sections:
        path = section.node.path
        section.exits = findings.exits.get(path, Counter())
        own = sorted(findings.evidence.get(path, []), key=lambda each: (each.then or each.statement).line)
        worst = sorted(own, key=lambda each: (each.held - each.early - each.events, -each.events))[
            :MAX_PLOTTED
        ]
        section.supports = [
            Support(each, plotter.plots(each) if any(each is w for w in worst) else []) for each in own
        ]
