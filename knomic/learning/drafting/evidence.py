"""What supports each operator, and what the demonstrations leave open."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Doubt, Operators
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.estimates import Estimate
from knomic.learning.search.switches import Explanation
from knomic.learning.terms.algebra import owned_by
from knomic.program.logic import all_of
from knomic.program.terms import inputs_of
from knomic.program.words import counted, operator_name, value_words, words


def occurrences(timeline: Timeline, path: OperatorPath) -> str:
    starts = timeline.runs[path].start
    return f"{counted(len(starts), 'run')} in {counted(len(set(timeline.episode[starts])), 'demonstration')}"


def evidence(timeline: Timeline, explanation: Explanation, path: OperatorPath) -> str:
    stops = timeline.runs[path].stop
    endings = stops[timeline.switch[stops]]
    if not len(endings):
        return f"{occurrences(timeline, path)}; never seen to end"
    explained = len(np.setdiff1d(endings, explanation.unexplained))
    text = f"{occurrences(timeline, path)}; {explained} of {counted(len(endings), 'ending')} explained"
    goals = [
        each for each in explanation.reasons if path in each.question.sources and not each.question.target
    ]
    if ignored := sum(
        int(np.isin(each.cause.onsets.runs.stop[each.cause.refuted], stops).sum()) for each in goals
    ):
        text += f"; in {counted(ignored, 'run')} the expert went on after the goal held"
    return text


def has_attested_endings(timeline: Timeline, explanation: Explanation, path: OperatorPath) -> bool:
    """Whether each has an exact cause, which names the steps of its switches better than chance could."""
    stops = timeline.runs[path].stop
    causes = [each.cause for each in explanation.reasons if np.isin(each.rows, stops).any()]
    sure = all(each.evidence > each.cost and not isinstance(each, Estimate) for each in causes)
    return sure and not np.isin(explanation.unexplained, stops).any()


def switch_doubts(timeline: Timeline, explanation: Explanation) -> Iterator[Doubt]:
    rows = explanation.unexplained
    for path, count in Counter(timeline.leaves[leaf] for leaf in timeline.leaf[rows - 1]).items():
        total = int(timeline.switch[timeline.runs[path].stop].sum())
        text = f"nothing in the inputs or the history explains {count} of its {counted(total, 'ending')}."
        yield Doubt(path, f"{text} The expert may go by something that is not recorded.", unexplained=True)
    for reason in explanation.reasons:
        path = reason.question.target or reason.question.sources[0]
        verb = "takes over" if reason.question.target else "ends"
        ours = words(all_of(*owned_by(reason.cause.conditions, path)))
        if isinstance(reason.cause, Estimate):
            text = f"no exact cause was found, and it ends at about the time when {ours}."
            yield Doubt(path, f"{text} A derived sensor may help.", unexplained=True)
        elif reason.rival and reason.cause.tests:
            theirs = words(all_of(*owned_by(reason.rival.conditions, path)))
            text = f'it {verb} when {ours}, but "{theirs}" fits as well.'
            yield Doubt(
                path, f"{text} Demonstrate {operator_name(path)} where one holds well before the other."
            )
        elif len(reason.rows) == 1 and any(test.threshold for test in reason.cause.tests):
            yield Doubt(path, f"that it {verb} when {ours} rests on one example. Demonstrate it again.")


def constant_parameters(timeline: Timeline, operators: Operators) -> Iterator[Doubt]:
    """A parameter that never varied cannot be told from a constant."""
    seen: set[str] = set()
    for path, operator in operators.items():
        for name in sorted(inputs_of(operator) - seen):
            seen.add(name)
            series = timeline.trace.inputs[name]
            values = series.data[timeline.episodes.start]
            if series.column.role == "param" and (values == values[0]).all():
                value = value_words(series.decode(values[0]) or 0)
                text = f"it uses {name}, which was always {value}, so the constant {value} fits as well."
                yield Doubt(path, f"{text} Demonstrate with another {name}.")
