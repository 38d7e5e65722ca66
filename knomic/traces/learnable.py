"""What the agent interface asks of a trace that is to be learned from."""

from dataclasses import replace

import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.program.limits import check_action_name
from knomic.traces.trace import Trace


def check_actions(trace: Trace) -> None:
    """Refuse actions that the output link cannot carry."""
    if all(np.isnan(series.data).all() for series in trace.actions.values()):
        raise KnomicError("The traces hold no command to learn. Actions go in columns named action.NAME.")
    for name in trace.actions:
        check_action_name(name, trace.actions)


def on_host_clock(trace: Trace, step_input: str, time_input: str) -> Trace:
    """The trace without the inputs that are the agent's clock, and with the time that the agent will read."""
    inputs, time = trace.inputs, trace.time
    steps, seconds = inputs.get(step_input), inputs.get(time_input)
    inside = np.ones(len(trace) - 1, bool)  # pairs of rows in one episode
    inside[[episode.start - 1 for episode in trace.episodes[1:]]] = False
    if steps is not None and (steps.data[1:] == steps.data[:-1])[inside].any():
        raise KnomicError(
            f"The input {step_input!r} would be the agent's step counter, but does not change on every step. "
            "Rename it, or name another counter with --step-input."
        )
    if seconds is not None:
        if seconds.labels or (seconds.data[1:] < seconds.data[:-1])[inside].any():
            raise KnomicError(
                f"The input {time_input!r} would be the agent's time, but is not seconds that run forwards. "
                "Rename it, or name another time with --time-input."
            )
        time = seconds.data if np.isfinite(seconds.data).all() else time
    clockless = {name: series for name, series in inputs.items() if name not in (step_input, time_input)}
    return replace(trace, inputs=clockless, time=time)
