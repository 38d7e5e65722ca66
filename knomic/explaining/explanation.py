"""`knomic.explain`: why each operator of the stack was selected, and what kept its rivals out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from knomic.checking import replay
from knomic.explaining.moment import Moment
from knomic.explaining.verdicts import Judge, Verdict
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.rules.account import Account, proposals_at
from knomic.rules.reading import read_rules
from knomic.rules.roles import Analysis
from knomic.soar.agent import Agent
from knomic.traces.reading import read_traces
from knomic.traces.sources import Sources
from knomic.traces.trace import NO_EXAMPLE, Trace


@dataclass(frozen=True)
class Rival:
    """Another operator under the same parent, with a verdict on each rule that proposes it."""

    operator: str
    now: list[Verdict]
    then: list[Verdict]  # when the level's operator was selected


@dataclass(frozen=True)
class Level:
    """One level of the stack. Below the last operator there may be one with none, but with candidates."""

    parent: OperatorPath
    operator: str | None
    since: float | None  # the time at which it was selected
    selected_by: list[Verdict]  # the proposals that matched then
    preferences: list[Verdict]  # the rules that ranked it or its rivals then
    still_proposed: bool  # by one of its own selection rules
    goals: list[Verdict]  # now
    rivals: list[Rival]
    brief: bool = False  # it was selected on this step, and was gone by the end of it


@dataclass(frozen=True)
class Explanation:
    episode: str
    time: float
    row: int  # in the episode, from 0
    operators: OperatorPath
    expert: OperatorPath | None  # the row's annotation
    actions: dict[str, Value]  # the agent's, on this step
    levels: list[Level]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        from knomic.explaining.printing import explanation_lines

        return "\n".join(text for text, _ in explanation_lines(self))


def explain(agent: str | Path, trace: Sources, at: float, episode: str | int | None = None) -> Explanation:
    """Replay an episode up to its last step at or before the time `at`, and explain the operators there.

    Where the trace has several episodes, `episode` is a value of the `episode` column, or a file's name.
    """
    trace = _one_episode(read_traces(trace), episode)
    row, analysis = _row_at(trace, at), Analysis(read_rules(agent))
    with Agent.load(agent) as running:
        done = replay(running, trace, row + 1)
        stack = done.operators[row]
        starts = [_start(done.operators, depth) for depth in range(1, len(stack) + 1)]
        steps = _look(running, trace, {*starts, row})
    before = done.operators[row - 1] if row else ()
    new = (each.operators for each in steps[row] if each.operators != before[: len(each.operators)])
    shown = max([stack, *(each for each in new if each[: len(stack)] == stack)][::-1], key=len)
    starts += [row] * (len(shown) - len(stack))
    levels = [
        _level(analysis, shown[: depth + 1], steps[start], steps[row], float(trace.time[start]))
        for depth, start in enumerate(starts)
    ]
    if shown == stack and (below := list(_rivals(analysis, stack, None, None, Judge(analysis, steps[row])))):
        levels.append(Level(stack, None, None, [], [], False, [], below))
    code = trace.operator[row]
    expert = None if code == NO_EXAMPLE else trace.paths[code] or None
    return Explanation(
        trace.episodes[0].name, float(trace.time[row]), row, stack, expert, done.actions[row], levels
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


def _start(stacks: list[OperatorPath], depth: int) -> int:
    """The row since which the last stack has had its top `depth` operators."""
    row = len(stacks) - 1
    while row and stacks[row - 1][:depth] == stacks[-1][:depth]:
        row -= 1
    return row


def _look(agent: Agent, trace: Trace, rows: set[int]) -> dict[int, list[Moment]]:
    """Replay again, and keep the working memory around each decision of `rows`, and at their ends."""
    steps = {}
    read = {name: series for name, series in trace.inputs.items() if agent.reads(name)}
    agent.reset(0)
    for row, time in enumerate(trace.time[: max(rows) + 1].tolist()):
        inputs = {name: series.decode(series.data[row]) for name, series in read.items()}
        if row in rows:
            known = {"clock.step": row, "clock.time": time} | inputs
            steps[row] = [
                *(Moment(agent, known) for _ in agent.decisions(inputs, time)),
                Moment(agent, known),
            ]
        else:
            agent.step(inputs, time)
    return steps


def _level(
    analysis: Analysis, path: OperatorPath, then: list[Moment], now: list[Moment], since: float
) -> Level:
    parent, depth, proposals = path[:-1], len(path) - 1, proposals_at(analysis, path)
    # The decision that counts is the first of those after which the operator stays, or else its last.
    has = [each.operators[: depth + 1] == path for each in then]
    chosen = [k for k in range(1, len(then)) if has[k] and not has[k - 1]]
    judges = [Judge(analysis, then[:k]) for k in reversed(chosen)]
    tried = [
        (judge, [v for rule in proposals if (v := judge.verdict(rule, depth)).matches]) for judge in judges
    ]
    judge, selected_by = next((each for each in tried if each[1]), (judges[0], []))

    brief = now[-1].operators[: depth + 1] != path
    present = Judge(analysis, then[: chosen[-1]] if brief else now)
    rivals = list(_rivals(analysis, parent, path[-1], judge, present))
    contested = any(verdict.matches for rival in rivals for verdict in rival.then)
    names = [path[-1], *(rival.operator for rival in rivals), None] if contested else []
    ranking = dict.fromkeys(rule for name in names for rule in analysis.by_role.get((name, "preference"), ()))
    return Level(
        parent,
        path[-1],
        since,
        selected_by,
        [verdict for rule in ranking if (verdict := judge.verdict(rule, depth)).matches],
        not brief and any(present.verdict(rule, depth).matches for rule in proposals),
        [] if brief else [present.verdict(rule) for rule in Account.at(analysis, path).rules("goal")],
        rivals,
        brief,
    )


def _rivals(
    analysis: Analysis, parent: OperatorPath, own: str | None, then: Judge | None, now: Judge
) -> Iterator[Rival]:
    for name in analysis.operators:
        proposals = proposals_at(analysis, (*parent, name)) if name != own else []
        at_present = [(rule, now.verdict(rule, len(parent))) for rule in proposals]
        if kept := [(rule, verdict) for rule, verdict in at_present if verdict.in_place]:
            earlier = [then.verdict(rule, len(parent)) for rule, _ in kept] if then else []
            yield Rival(name, [verdict for _, verdict in kept], earlier)
