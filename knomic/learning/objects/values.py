"""Going through the numeric actions, and adding the picks and tallies that their values follow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.contrasts import Contrast
from knomic.learning.objects.filters import condition_of
from knomic.learning.objects.lawful import SLIPS
from knomic.learning.objects.outlook import Outlook
from knomic.learning.objects.regression import Regression
from knomic.learning.objects.residue import Odds, Residue
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats, Indices, spread
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.objects import Pick

_CELLS, _FEWEST_ROWS, _FEWEST_VALUES = 1200, 60, 5
_PLATEAU = 0.08  # a value that an action has on more of its rows than this is a limit or a constant
_EXPLAINED = 1e-4  # a share of an action's variance
_LEANING = 40.0  # a smaller loss cannot pay for a pick and its weights
_MOST_OPTIONS, _MOST_JOINT = 3, 6
_MOST_REGRESSORS = 2  # for one action in one operator


class _Problem(NamedTuple):
    """An action's values in one operator, and a list that may explain them."""

    action: str
    rows: Indices
    vocabulary: Vocabulary


def add_regressors(outlook: Outlook, rough: bool) -> None:
    """Unless `rough`, only those that leave next to nothing of an action."""
    problems = list(_problems(outlook))
    known = len(outlook.senses.terms)
    regressions = [_regression(outlook, each, rough) for each in problems]
    for vocabulary in outlook.vocabularies.values() if not rough else ():
        _add_common_pick(
            outlook, [e for e in regressions if e and e.objects == vocabulary.objects][:_MOST_JOINT]
        )
    for problem, regression in zip(problems, regressions, strict=True):
        for _ in range(1 if rough else _MOST_REGRESSORS):
            if regression and len(outlook.senses.terms) > known:
                regression = _regression(outlook, problem, rough)
            if not (regression and _regress(outlook, regression, rough)):
                break


def _add_common_pick(outlook: Outlook, regressions: Sequence[Regression]) -> None:
    """Among few objects many picks fit one action. That which fits several is the expert's."""
    if len(regressions) < 2:
        return
    costs = {pick: cost for each in regressions for pick, cost in each.likely_picks().items()}
    savings = {pick: [each.saving_by(pick) for each in regressions] for pick in costs}
    best = max(savings, key=lambda pick: sum(savings[pick]) - costs[pick], default=None)
    if best and np.count_nonzero(savings[best]) > 1 and sum(savings[best]) > costs[best]:
        served = [each for each, saving in zip(regressions, savings[best], strict=True) if saving]
        outlook.add_measures(best := served[0].settled(best, served, regressions))
        outlook.unnamed += served[0].retraced
        outlook.make_familiar(best.objects, best.where)


def _problems(outlook: Outlook) -> Iterator[_Problem]:
    timeline = outlook.timeline
    for action, series in timeline.commands.items():
        sent = numbers(series, np.arange(len(timeline.leaf)))
        for rows in _telling_rows(outlook, action, sent) if series.column.numeric else ():
            for name, vocabulary in outlook.vocabularies.items():
                yield _Problem(action, rows[timeline.trace.objects[name].counts[rows] > 0], vocabulary)


def _regression(outlook: Outlook, problem: _Problem, rough: bool) -> Regression | None:
    """None if the inputs leave nothing to explain."""
    (action, rows, vocabulary), (timeline, catalogue) = problem, outlook.view(switching=False)
    rows = spread(_lawless(outlook, action, rows), max(_CELLS // vocabulary.widest, _FEWEST_ROWS))
    if len(np.unique(values := numbers(timeline.commands[action], rows))) < _FEWEST_VALUES:
        return None
    residue = Residue(Frame(timeline, rows, rows), catalogue, values)
    return Regression(timeline, vocabulary, residue, rough) if residue.share >= _EXPLAINED else None


def _lawless(outlook: Outlook, action: str, rows: Indices) -> Indices:
    """Those of one operator's rows that the inputs do not explain, unless they are but a few."""
    if len(rows) >= _FEWEST_VALUES:
        outlook.lawful.update(*outlook.view(switching=False), action, int(outlook.timeline.leaf[rows[0]]))
    labels = outlook.lawful.labels[action][rows]
    left: Indices = rows[(labels == labels) & ~outlook.lawful.computed(action)[rows]]
    return left if len(left) > SLIPS * np.count_nonzero(labels == labels) else left[:0]


def leaning_picks(outlook: Outlook, contrasts: Sequence[Contrast]) -> Iterator[Pick]:
    """Those whose fields, weighed together, tell much of a choice that no few tests explain."""
    for first in sorted(contrasts, key=lambda each: -each.loss)[:1]:
        options = np.array(
            [e.positive for e in contrasts if np.array_equal(e.rows, first.rows)][:_MOST_OPTIONS]
        )
        timeline, catalogue = outlook.view(first.switching)
        for vocabulary in outlook.vocabularies.values() if first.loss > _LEANING else ():
            sample = first.sample(max(2 * _CELLS // vocabulary.widest, _FEWEST_ROWS))
            chosen = options[:, np.searchsorted(first.rows, sample.rows)]
            odds = Odds(Frame(timeline, sample.rows, sample.rows), catalogue, chosen, sample.weights)
            pick = (
                Regression(timeline, vocabulary, odds, rough=True).leaning()
                if odds.share > _EXPLAINED
                else None
            )
            if pick and pick not in outlook.senses.picks:
                yield pick


def _telling_rows(outlook: Outlook, action: str, sent: Floats) -> Iterator[Indices]:
    """For each operator, longest first: where the action takes a new value that no object gives as it is."""
    timeline = outlook.timeline
    usable = timeline.example & np.isfinite(sent) & ((sent != np.roll(sent, 1)) | timeline.opening[:-1])
    for each in (each.attention for each in outlook.picked if action in each.attention.actions):
        own = (
            np.isin(timeline.leaf, [leaf for leaf, name, _ in each.copies if name == action]) & each.attended
        )
        copying = np.bincount(timeline.leaf, own) / np.bincount(timeline.leaf)
        usable &= ~own & (copying[timeline.leaf] < 1 - _PLATEAU)
    for leaf in np.argsort(-np.bincount(timeline.leaf[usable]), kind="stable").tolist():
        rows = np.flatnonzero(usable & (timeline.leaf == leaf))
        values, counts = np.unique(sent[timeline.leaf == leaf], return_counts=True)
        if len(values) > 4 * _FEWEST_VALUES:
            rows = rows[~np.isin(sent[rows], values[counts > _PLATEAU * counts.sum()])]
            rows = rows[(sent[rows] > np.nanmin(values)) & (sent[rows] < np.nanmax(values))]
        steady = counts.max(initial=0) > counts.sum() / 10
        if not (timeline.drift and steady and len(rows) < _PLATEAU * counts.sum()):  # which would be slips
            yield rows


def _regress(outlook: Outlook, regression: Regression, rough: bool) -> bool:
    """Whether anything was added."""
    before, cost, picks = len(outlook.senses.terms), priors.UNPROVEN * rough, outlook.objects(switching=False)
    in_hand = any(
        e.objects == regression.objects and (own[regression.rows] >= 0).all() for e, own in picks.items()
    )
    if not (senses := regression.of_picks(picks) or regression.of_centre()) and not (rough and in_hand):
        pick, senses, where = regression.best()
        if pick:
            outlook.add_measures(pick, cost=cost)
            outlook.unnamed += regression.retraced
        passing = pick.where if pick else condition_of(where)
        outlook.make_familiar(regression.objects, passing, cost)
    for sense in senses:
        outlook.senses.add(sense, cost)
    return len(outlook.senses.terms) > before
