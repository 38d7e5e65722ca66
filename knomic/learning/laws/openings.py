"""The value from which an action starts, where later values build on the last."""

from collections.abc import Sequence

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.scoring import gives, misfit
from knomic.learning.terms.algebra import OWN
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.terms import Const, LastSent, Not, Present, Starts, Term
from knomic.traces.trace import Series

_MOSTLY = 0.8


def first_value(frame: Frame, series: Series, catalogue: Catalogue, late: bool) -> Term | None:
    """The law that gives most of the values at these few moments, or else comes near them."""
    if not len(frame := frame[~np.isnan(series.data[frame.rows])]):
        return None
    regressors = Regressors(frame, catalogue, series, [], LAG * late)
    laws = (finder := LawFinder(regressors, series, frame.rows, ())).cover()
    if series.column.numeric and not (laws and laws[0].fits.mean() >= 0.5) and (law := finder.smooth()):
        return law.term
    return laws[0].term if laws else Const(series.decode(np.sort(series.data[frame.rows])[len(frame) // 2]))


def opening_case(
    frame: Frame, series: Series, catalogue: Catalogue, late: bool, cases: Sequence[Case] = ()
) -> tuple[Case, ...]:
    """For the start of each run if `cases` often go wrong there, or else where nothing has been sent yet."""
    entries = frame[frame.rows == frame.entry]
    if cases and len(entries) > 1 and gives(entries, series, cases, late).mean() < _MOSTLY:
        value = first_value(entries, series, catalogue, late)
        if value and misfit(entries, series, [Case((), value)], late) < misfit(entries, series, cases, late):
            return (Case((Starts(OWN),), value),)
    nothing_sent: Term = Not(Present(LastSent(series.column.name)))
    value = first_value(frame[frame.truth((nothing_sent,))], series, catalogue, late)
    return (Case((nothing_sent,), value),) if value else ()
