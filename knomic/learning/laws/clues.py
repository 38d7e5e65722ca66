"""Where to look for the tests that choose among an action's laws, beyond those that are always tried."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from knomic.learning import priors
from knomic.learning.knowledge import Case
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.targets import Law
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.algebra import OWN, difference, unshaped, wrapped
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.references import Contrast
from knomic.learning.terms.rounding import significant
from knomic.program.memory import Elapsed
from knomic.program.terms import EPISODE, Call, Compare, Const, Term, call

_MOST_CONTESTING = 4  # laws


def contrasts_of(frame: Frame, right: Mask, late: bool) -> list[Contrast]:
    """For the rarer labels, the moments on either side of where they begin or end."""
    labels, lag = right.argmax(axis=0), (LAG - 1) * late
    alone = right.sum(axis=0) == 1
    contrasts = []
    for label in np.argsort(-np.bincount(labels), kind="stable")[1 : min(3, len(set(labels.tolist())))]:
        inside = labels == label
        edges = np.flatnonzero((inside[1:] != inside[:-1]) & (frame.entry[1:] == frame.entry[:-1])) + 1
        begins, ends = edges[inside[edges]], edges[~inside[edges]]
        hits = np.r_[begins, ends - 1 - lag].clip(0)
        before, others = np.r_[begins - 1 - lag, ends].clip(0), np.flatnonzero(~right[label] & alone)
        if len(others) and len(hits) < 2:  # it goes by something that stays the same throughout a run
            hits = np.flatnonzero(inside & (np.diff(frame.entry, prepend=-1) != 0))
            before = others[np.linspace(0, len(others) - 1, len(hits)).astype(np.intp)]
        if len(hits) > 1 and len(others):
            contrasts.append(Contrast(hits, before, others))
    return contrasts


def contests(laws: list[Law]) -> list[tuple[Term, float]]:
    """The gaps between computed laws, since an expert often sends the least or the most of them."""
    computed = [unshaped(law.term) for law in laws[:_MOST_CONTESTING] if isinstance(law.term, Call)]
    return [(difference(*pair), -priors.FAVOUR) for pair in combinations(computed, 2)]


def as_extreme(cases: list[Case]) -> list[Case]:
    """Two laws that are chosen between by their own gap are one: the least or the most of them."""
    match cases:
        case [Case((Compare(Call("-", (first, second)), relation, Const(0)),), taken), Case((_,), other)]:
            sent = {unshaped(taken): taken, unshaped(other): other}
            if sent.keys() == {first, second}:
                most = (">" in relation) == (sent[first] is taken)
                return [Case((), call("max" if most else "min", sent[first], sent[second]))]
    return cases


def cycles(frame: Frame, sent: Floats) -> Iterator[Term]:
    """Where the operator or the episode is in a period, if the commonest value is left at regular times."""
    values, counts = np.unique(sent, return_counts=True)
    resting = sent == values[counts.argmax()]
    pulses = np.flatnonzero(resting[:-1] & ~resting[1:] & (np.diff(frame.rows) == 1)) + 1
    for since, starts in ((OWN, frame.entry), (EPISODE, frame.first)):
        gaps = np.diff(frame.timeline.trace.time[frame.rows[pulses]])[np.diff(starts[pulses]) == 0]
        period = significant(float(np.median(gaps)), 6) if len(gaps) > 2 else 0.0
        if period and np.isclose(gaps, period).mean() > 0.6:
            yield wrapped(Elapsed(since), period, 0.0)
