"""Commands that the expert sent and the agent never does, on too few steps to fail a replay."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.knowledge import Doubt, Operators
from knomic.learning.laws.scoring import gives
from knomic.learning.laws.targets import FEW_VALUES
from knomic.learning.preparing.timeline import Floats, Mask, Timeline
from knomic.learning.terms.frame import Frame, number_for, numbers
from knomic.program.terms import Const, LastSent
from knomic.program.words import value_words

_ALIKE = 0.03  # the share of an action's range within which rounding or noise may have moved a number
_UNEVEN = 5  # how many times as often as to the commonest command an expert may slip to another


def dropped_commands(timeline: Timeline, operators: Operators) -> Iterator[Doubt]:
    """A command that recurs in several demonstrations has a reason, unless the expert slips as often."""
    for name, series in timeline.commands.items():
        values = numbers(series, np.arange(len(series.data)))
        values = np.where(timeline.example & np.isfinite(values), values, np.nan)
        for value in _dropped_values(timeline, operators, name, values):
            rows = np.flatnonzero(values == value)
            if (shown := len(set(timeline.episode[rows]))) > 1:
                text = (
                    f"{name} was {value_words(series.decode(series.data[rows[0]]))} on {len(rows)} steps "
                    f"in {shown} demonstrations, but no reason was found, so the agent never sends that. "
                    "Demonstrate it more often."
                )
                where = timeline.leaves[np.bincount(timeline.leaf[rows]).argmax()]
                yield Doubt(where, text, unexplained=True, decisive=True, action=name)


def _dropped_values(timeline: Timeline, operators: Operators, name: str, values: Floats) -> list[float]:
    actions = (action for each in operators.values() for action in each.actions if action.name == name)
    laws = {case.value for action in actions for case in action.cases}
    sent = np.array([number_for(each.value) for each in laws if isinstance(each, Const)])
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return []
    slack = _ALIKE * np.ptp(distinct) * timeline.commands[name].column.numeric

    def unlike(others: Floats, among: Floats) -> list[float]:
        return [each for each in among.tolist() if not (np.abs(others - each) <= slack).any()]

    if all(isinstance(each, Const | LastSent) for each in laws):
        if len(distinct) > len(sent) + FEW_VALUES or not (dropped := unlike(sent, distinct)):
            return []
        slips = _slips_to(distinct[counts.argmax()], values, _missed(timeline, operators, name, values))
        return [each for each in dropped if slips < 2 or (values == each).sum() > _UNEVEN * slips]

    # A formula may give any value, so one counts as dropped only if it makes up most of the mistakes.
    missed = _missed(timeline, operators, name, values)
    distinct, counts = np.unique(values[missed], return_counts=True)
    return unlike(np.r_[sent, values[~missed]], distinct[2 * counts > missed.sum()])


def _missed(timeline: Timeline, operators: Operators, name: str, values: Floats) -> Mask:
    """The rows with a command that no running operator gives at about that time."""
    missed: Mask = ~np.isnan(values)
    for path, operator in operators.items():
        for action in (each for each in operator.actions if each.name == name):
            frame = Frame.over(timeline, path)
            missed[frame.rows] &= ~gives(frame, timeline.commands[name], action.cases, True)
    return missed


def _slips_to(commonest: float, values: Floats, missed: Mask) -> int:
    """Its lone steps within a run of another command, which an overlooked cause would not explain."""
    before, now, after = values[:-2], values[1:-1], values[2:]
    lone = missed[1:-1] & ~missed[:-2] & ~missed[2:]
    return int((lone & (now == commonest) & (before == after) & (before != now)).sum())
