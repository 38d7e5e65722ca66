"""The value from which an action starts, where later values build on the last."""

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.regressors import Regressors
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.terms import Const, LastSent, Not, Present, Term
from knomic.traces.trace import Series


def first_value(frame: Frame, series: Series, catalogue: Catalogue, late: bool) -> Term | None:
    """The law that gives most of the values at these few moments, or else the middle one."""
    if not len(frame := frame[~np.isnan(series.data[frame.rows])]):
        return None
    regressors = Regressors(frame, catalogue, series, [], LAG * late)
    laws = LawFinder(regressors, series, frame.rows, ()).cover()
    return laws[0].term if laws else Const(series.decode(np.sort(series.data[frame.rows])[len(frame) // 2]))


def opening_case(frame: Frame, series: Series, catalogue: Catalogue, late: bool) -> tuple[Case, ...]:
    """For the moments at which nothing has been sent yet, if there are any."""
    nothing_sent: Term = Not(Present(LastSent(series.column.name)))
    value = first_value(frame[frame.truth((nothing_sent,))], series, catalogue, late)
    return (Case((nothing_sent,), value),) if value else ()
