"""`knomic.explain`: why each operator of the stack was selected, and what kept its rivals out."""

from pathlib import Path

import numpy as np

from knomic.explaining.results import Explanation
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.soar.agent_files import held_program
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import NO_EXAMPLE, Trace


def explain(agent: str | Path, trace: Sources, at: float, episode: str | int | None = None) -> Explanation:
    """Replay an episode up to its last step at or before the time `at`, and explain the operators there.

    Where the trace has several episodes, `episode` is a value of the `episode` column, or a file's name.
    """
    trace = _one_episode(read_traces(trace), episode)
    row = _row_at(trace, at)
    if program := held_program(agent):
        from knomic.explaining.of_program import explain_program

        found = explain_program(program, str(agent), trace, row)
    else:
        from knomic.explaining.of_rules import explain_rules

        found = explain_rules(Path(agent), trace, row)
    code = trace.operator[row]
    expert = None if code == NO_EXAMPLE else trace.paths[code] or None
    return Explanation(
        trace.episodes[0].name, float(trace.time[row]), row, found.operators, expert, *found[1:]
    )


def _one_episode(trace: Trace, wanted: str | int | None) -> Trace:
    if wanted is None and len(trace.episodes) == 1:
        return trace
    names = [each.name for each in trace.episodes]
    short = [name.rpartition(", episode ")[2] if ", episode " in name else Path(name).name for name in names]
    short = short if len(set(short)) == len(short) else names
    for index, name in enumerate(short):
        if str(wanted) in (name, names[index], name.removesuffix(".parquet")):
            return trace.select([index])
    if wanted is None:
        some = ", ".join(sorted(short)[:10]) + ", ..." * (len(short) > 10)
        raise KnomicError(f"The trace has {len(names)} episodes. Choose one with --episode: {some}.")
    raise KnomicError(f"The trace has no episode {str(wanted)!r}. {suggestion(str(wanted), short)}")


def _row_at(trace: Trace, at: float) -> int:
    first, last = trace.time[0], trace.time[-1]
    slack = 1e-9 * max(last - first, 1e-3)  # 0.3 means the step recorded as 0.30000000000000004
    if not first - slack <= at <= last + slack:
        raise KnomicError(
            f"--at {at:.15g} is outside {trace.episodes[0].name}, which spans {first:.15g} to {last:.15g}."
        )
    return int(np.searchsorted(trace.time, at + slack, side="right")) - 1
