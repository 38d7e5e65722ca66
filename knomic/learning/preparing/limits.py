"""The largest traces that are learned from."""

from knomic.interfaces.errors import KnomicError
from knomic.traces.trace import Trace

MOST_LEVELS = 30  # each takes three of the hundred decision cycles that a host allows a step
MOST_OPERATORS = 2000
MOST_INPUTS = 2000  # they are compared in pairs


def check_size(trace: Trace) -> None:
    deepest = max(trace.paths, key=len, default=())
    if len(deepest) > MOST_LEVELS:
        raise KnomicError(
            f"The operator {deepest[-1]!r} is {len(deepest)} levels deep, and the limit is {MOST_LEVELS}. "
            r"Write \/ for a slash that is part of a name."
        )
    operators = {path[: depth + 1] for path in trace.paths for depth in range(len(path))}
    if len(operators) > MOST_OPERATORS:
        raise KnomicError(
            f"The column 'operator' names {len(operators):,} operators, and the limit is {MOST_OPERATORS:,}. "
            "Give all the runs of one operator the same name."
        )
    if len(trace.inputs) > MOST_INPUTS:
        raise KnomicError(
            f"The traces have {len(trace.inputs):,} inputs, and the limit is {MOST_INPUTS:,}. "
            "Ignore some with a hints file."
        )
