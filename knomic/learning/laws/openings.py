"""The value from which an action starts, where later values build on the last."""

from collections.abc import Iterator, Sequence

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.regressors import Regressors
from knomic.learning.laws.scoring import gives, misfit
from knomic.learning.terms.algebra import OWN, builds_on, unshaped
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import significant
from knomic.program.terms import Const, LastSent, Not, Present, Starts, Term, rewritten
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
    if laws:
        return laws[0].term
    middle = series.decode(np.sort(series.data[frame.rows])[len(frame) // 2])
    return Const(significant(middle, 3) if isinstance(middle, float) else middle)


def opening_case(
    frame: Frame, series: Series, catalogue: Catalogue, late: bool, cases: Sequence[Case] = ()
) -> tuple[Case, ...]:
    """For the start of each run if `cases` often go wrong there, or else where nothing has been sent yet."""
    entries = frame[frame.rows == frame.entry]
    later = entries[entries.truth((sent := Present(LastSent(series.column.name)),))]
    when: Term = Starts(OWN)
    if not (cases and len(later) > 1 and gives(later, series, cases, late).mean() < _MOSTLY):
        when = Not(sent)
        entries = frame[frame.truth((when,))]

    def cost(option: Sequence[Case]) -> float:
        return misfit(entries, series, option, late)

    if not len(entries):
        return ()
    values = [*_from_a_constant(entries, series, cases), first_value(entries, series, catalogue, late)]
    best = min(((Case((when,), each),) for each in values if each), key=cost, default=())
    return best if when != Starts(OWN) or cost(best) < cost(cases) else ()


def _from_a_constant(entries: Frame, series: Series, cases: Sequence[Case]) -> Iterator[Term]:
    """The last of the laws, with the number that it must have started from in place of the last value."""
    last = LastSent(series.column.name)

    def starting_at(law: Term, number: float) -> Term:
        return rewritten(law, lambda part: Const(number) if part == last else None)

    for law in [each.value for each in cases[-1:] if builds_on(each.value, last.action)]:
        starts = series.data[entries.rows] - entries.values(starting_at(unshaped(law), 0.0))
        if np.isfinite(starts).all():
            yield starting_at(law, significant(float(np.median(starts)), 3))
