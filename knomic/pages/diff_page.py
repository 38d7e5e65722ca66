"""The page of `knomic diff --html`."""

from collections.abc import Iterable, Iterator, Sequence

from knomic.checking.replaying import replay
from knomic.pages.links import LinkedLines
from knomic.pages.rendering import Page, rendered
from knomic.pages.timeline import DifferingStretch, TimelineChart, first_rows, said, timelines
from knomic.rules.behaviour import Departure, load_productions
from knomic.rules.comparing import Difference
from knomic.rules.meaning.report import witness_words
from knomic.soar.agent_files import held_program, is_program_file
from knomic.traces.reading import read_traces
from knomic.traces.runs import OperatorRuns, episodes_of
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

MOST_LISTED = 300
"""Of each kind of thing on the page."""


def diff_page(difference: Difference, traces: Sources | None = None) -> Page:
    """The result of `knomic.diff`. With `traces`, it also shows what both agents do on them."""
    whole = None if traces is None else read_traces(traces)
    if whole is not None and difference.behaviour is None:
        difference = Difference(*difference.files, whole)
    trace = whole and first_rows(whole)
    pairs = zip(difference.files, difference.lifted, strict=True)
    programs = [held_program(file.path) or lifted.program for file, lifted in pairs]
    listed = difference.differences[:MOST_LISTED]
    everyone = list(dict.fromkeys(path for each in programs for path in each.by_path))
    shown = set(everyone[:MOST_LISTED] + [each.path for each in listed])
    paths = [path for path in everyone if path in shown]
    return rendered(
        "diff.html",
        "knomic diff",
        difference=difference,
        weighty=[each for each in listed if each.steps or not each.only],
        edges=[each for each in listed if each.only and not each.steps],
        paths=paths,
        sides=[LinkedLines(each, paths) for each in programs],
        witness_words=witness_words,
        is_program_file=is_program_file,
        drawn=_timelines(difference, trace) if trace else [],
        trace=trace,
        whole=whole,
        MOST=MOST_LISTED,
    )


def _timelines(difference: Difference, trace: Trace) -> list[TimelineChart]:
    """The second agent has the operators of the first, except where it is known to depart from them."""
    episodes = {each.name: each for each in trace.episodes}
    departures = difference.behaviour.departures if difference.behaviour else []
    departures = [each for each in departures if each.episode in episodes]
    with load_productions(difference.files[0]) as agent:
        ours = replay(agent, trace).operators
    theirs = list(ours)
    for each in departures:
        start = episodes[each.episode].start + each.row
        for row in range(start, min(start + each.steps, episodes[each.episode].stop)):
            theirs[row] = each.second_operators
    sides = [OperatorRuns.selected(episodes_of(trace), each) for each in (ours, theirs)]
    return timelines(trace, sides, _joined(_disagreements(departures)))


def _joined(stretches: Iterable[DifferingStretch]) -> list[DifferingStretch]:
    """A stretch of one command, or of one pair of operators, goes on where only another has changed."""
    joined: list[DifferingStretch] = []
    ends: dict[tuple[object, ...], int] = {}
    for each in stretches:
        kind = each.episode, each.action or (each.first, each.second)
        if (index := ends.pop((*kind, each.row), len(joined))) < len(joined):
            joined[index] = joined[index]._replace(rows=joined[index].rows + each.rows, end=each.end)
        else:
            joined.append(each)
        ends[*kind, each.row + each.rows] = index
    return joined


def _disagreements(departures: Sequence[Departure]) -> Iterator[DifferingStretch]:
    for each in departures:
        place = each.episode, each.row, each.steps, each.start, each.end
        if each.first_operators != each.second_operators:
            yield DifferingStretch(*place, None, each.first_operators, each.second_operators)
        for name in each.first_actions | each.second_actions:
            yield DifferingStretch(
                *place, name, said(each.first_actions.get(name)), said(each.second_actions.get(name))
            )
