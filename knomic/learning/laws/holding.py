"""An action that keeps its value until something changes it: a latch, a thermostat or a stepped dose.

Each change is like a switch of operator, and its cause is sought in the same way.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.openings import opening_case
from knomic.learning.laws.regressors import Regressors
from knomic.learning.preparing.timeline import MOST_SLIPS, Mask
from knomic.learning.search.causes import find_causes
from knomic.learning.search.delays import Delays
from knomic.learning.search.estimates import estimates
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.polish import as_shown
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.memory import SinceChange
from knomic.program.terms import Const, LastSent
from knomic.traces.runs import Runs
from knomic.traces.trace import Series

_MOST_LAWS, _MOST_CAUSES = 4, 2
_MOST_CHANGING = 0.34  # the share of steps on which a value that is held may change


def held_cases(
    frame: Frame, series: Series, catalogue: Catalogue, context: Context, late: bool
) -> tuple[Case, ...]:
    """The cases that change the value, and last the one that holds it. None if it does not go so."""
    timeline, name = frame.timeline, series.column.name
    series = timeline.commands[name]
    rows, sent = frame.rows, series.data[frame.rows]
    follows = np.r_[False, np.diff(rows) == 1] & ~timeline.opening[rows]
    changes = follows & (sent != np.roll(sent, 1))
    firsts = np.flatnonzero(changes | ~follows)
    stretches = Runs(rows[firsts], rows[np.r_[firsts[1:], len(rows)] - 1] + 1)
    events = np.r_[changes[firsts[1:]], False] & ~timeline.switch[stretches.stop]
    if np.isnan(sent).any() or not 1 < events.sum() <= _MOST_CHANGING * len(rows):
        return ()
    moments = firsts[1:][events[:-1]]
    regressors = Regressors(frame[moments], catalogue, series, [], LAG * late)
    laws = LawFinder(regressors, series, rows[moments], ()).steps()
    laws = [each for each in laws if each.fits.mean() > MOST_SLIPS * late]
    if not 0 < len(laws) <= _MOST_LAWS:
        return ()
    context = replace(context, memory=[(SinceChange(name), 0.0), *context.memory])
    cases: list[Case] = []
    for law in laws:
        wanted = events.copy()
        wanted[events] = law.fits
        idle = isinstance(law.term, Const) and numbers(series, stretches.start) == frame[firsts].values(
            law.term
        )
        among = ~np.broadcast_to(idle, len(wanted))
        onsets = Onsets(
            timeline, stretches[among], wanted[among], Delays((LAG - 1) * late), (events & ~wanted)[among]
        )
        cases += (Case(when, law.term) for when in _causes(onsets, catalogue, context))
    return (*cases, *opening_case(frame, series, catalogue, late), Case((), LastSent(name))) if cases else ()


def _causes(onsets: Onsets, catalogue: Catalogue, context: Context) -> Iterator[Conjunction]:
    open_runs: Mask = onsets.wanted
    for _ in range(_MOST_CAUSES):
        if not open_runs.any() or not len(onsets.frame):
            return
        found = find_causes(asked := onsets.wanting(open_runs), catalogue, context, thorough=True)
        if not (found and found[0].complete and len(found[0].tests) == 1):
            found += estimates(asked, catalogue, context)
            found.sort(key=lambda each: -each.gain)
        if not found or not found[0].tests or found[0].gain < -found[0].cost / 2 * onsets.delays.exact:
            return
        yield as_shown(found[0], catalogue).conditions
        open_runs = open_runs & ~found[0].explained
