"""The page of `knomic diff --html`."""

import numpy as np

from knomic.checking import replay
from knomic.pages.rendering import Page, rendered
from knomic.pages.timeline import Disagreement, first_rows, said, timelines
from knomic.rules.behaviour import compare_behaviour, load_productions
from knomic.rules.comparing import Difference
from knomic.traces.reading import read_traces
from knomic.traces.runs import OperatorRuns, episodes_of
from knomic.traces.sources import Sources


def diff_page(difference: Difference, traces: Sources | None = None) -> Page:
    """The result of `knomic.diff`. With `traces`, it shows what both agents do on them."""
    files = [side.analysis.file for side in (difference.first, difference.second)]
    behaviour, drawn, episodes = difference.behaviour, [], 0
    if traces is not None:
        trace = first_rows(read_traces(traces))
        behaviour, sides, found = compare_behaviour(files[0], files[1], trace), [], []
        for file in files:
            with load_productions(file) as agent:
                sides.append(OperatorRuns.selected(episodes_of(trace), replay(agent, trace).operators))
        times = {each.name: trace.time[each.start : each.stop] for each in trace.episodes}
        for each in behaviour.departures:
            place = (
                each.episode,
                int(np.searchsorted(times[each.episode], each.start)),
                each.steps,
                each.start,
                each.end,
            )
            if each.first_operators != each.second_operators:
                found.append(Disagreement(*place, None, each.first_operators, each.second_operators))
            for name in each.first_actions | each.second_actions:
                found.append(
                    Disagreement(
                        *place, name, said(each.first_actions.get(name)), said(each.second_actions.get(name))
                    )
                )
        drawn, episodes = timelines(trace, sides, found), len(trace.episodes)
    names = [str(each.path) for each in files]
    return rendered(
        "diff.html",
        "knomic diff",
        difference=difference,
        names=names,
        behaviour=behaviour,
        drawn=drawn,
        episodes=episodes,
    )
