"""Explaining Soar rules that hold no program, from the working memory of the kernel that runs them."""

from collections.abc import Iterator
from pathlib import Path

from knomic.checking.replaying import check_some_input, input_names, rows_of
from knomic.explaining.matching import RuleMatcher
from knomic.explaining.moment import MemorySnapshot
from knomic.explaining.results import AgentAccount, Rival, StackLevel
from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.rules.roles import Analysis
from knomic.rules.variants import proposals_at, rules_at
from knomic.soar.agent import Agent
from knomic.soar.parsing.reading import read_rules
from knomic.soar.stack import selected_operators
from knomic.traces.trace import Trace


def explain_rules(path: Path, trace: Trace, last: int) -> AgentAccount:
    analysis = Analysis(read_rules(path))
    # For each level, the step on which its operator started.
    starts: list[tuple[float, list[MemorySnapshot]]] = []
    with Agent.load(path) as agent:
        agent.missing_from(input_names(trace), "the traces")
        check_some_input(agent.name, agent.inputs, trace)
        watcher = _Watcher(agent, analysis)
        read = {name: series for name, series in trace.given.items() if agent.reads(name)}
        agent.reset(0)
        for row, (time, inputs) in enumerate(rows_of(trace, read, 0, last + 1)):
            before = agent.operators
            try:
                actions, now = watcher.step(row, time, inputs, whole=row == last)
            except KnomicError as error:
                raise KnomicError(f"{trace.episodes[0].name}, time {time:.15g}: {error}") from error
            stack = agent.operators
            starts = [
                starts[depth] if before[: depth + 1] == stack[: depth + 1] else (time, now)
                for depth in range(len(stack))
            ]
    new = (each.operators for each in now if each.operators != before[: len(each.operators)])
    shown = max([stack, *(each for each in new if each[: len(stack)] == stack)][::-1], key=len)
    starts += [(time, now)] * (len(shown) - len(stack))
    levels = [_level(analysis, shown[: k + 1], then, now, since) for k, (since, then) in enumerate(starts)]
    if shown == stack and (below := list(_rivals(analysis, stack, None, None, RuleMatcher(analysis, now)))):
        levels.append(StackLevel(stack, None, None, [], [], False, [], below))
    return AgentAccount(stack, actions, levels, [])


class _Watcher:
    """Reading the whole memory is slow, so it is read only from where a step shows that it may matter."""

    def __init__(self, agent: Agent, analysis: Analysis) -> None:
        self._agent = agent
        self._setters = {
            rule.name
            for rule, each in analysis.footprints.items()
            if any(write.place[0] != "io" and each.constants(write.value) for write in each.writes)
        }

    def step(
        self, row: int, time: float, inputs: Values, whole: bool
    ) -> tuple[dict[str, Value], list[MemorySnapshot]]:
        """The commands, and the memory around each decision and at the end."""
        agent, known = self._agent, {"clock.step": row, "clock.time": time, **inputs}
        before, actions, moments = agent.operators, dict[str, Value](), list[MemorySnapshot]()
        for _ in agent.decisions(inputs, time, actions):
            if moments or whole or self._is_eventful(before):
                moments.append(MemorySnapshot(agent, known))
        return actions, [*moments, MemorySnapshot(agent, known)] if moments else []

    def _is_eventful(self, before: OperatorPath) -> bool:
        """The stack has changed or is about to, or a rule is about to set a feature."""
        answer = self._agent.execute("print --stack; production matches; preferences <s> operator")
        return (
            selected_operators(answer) != before
            or "acceptable" in answer
            or not self._setters.isdisjoint(answer.split())
        )


def _level(
    analysis: Analysis,
    path: OperatorPath,
    then: list[MemorySnapshot],
    now: list[MemorySnapshot],
    since: float,
) -> StackLevel:
    parent, depth, proposals = path[:-1], len(path) - 1, proposals_at(analysis, path)
    # The decision that counts is the first of those after which the operator stays, or else its last.
    has = [each.operators[: depth + 1] == path for each in then]
    chosen = [k for k in range(1, len(then)) if has[k] and not has[k - 1]]
    matchers = [RuleMatcher(analysis, then[:k]) for k in reversed(chosen)]
    tried = [
        (matcher, [v for rule in proposals if (v := matcher.match(rule, depth)).matches])
        for matcher in matchers
    ]
    matcher, selected_by = next((each for each in tried if each[1]), (matchers[0], []))

    brief = now[-1].operators[: depth + 1] != path
    present = RuleMatcher(analysis, then[: chosen[-1]] if brief else now)
    rivals = list(_rivals(analysis, parent, path[-1], matcher, present))
    contested = any(outcome.matches for rival in rivals for outcome in rival.then)
    names = [path[-1], *(rival.operator for rival in rivals), None] if contested else []
    ranking = dict.fromkeys(rule for name in names for rule in analysis.by_role.get((name, "preference"), ()))
    return StackLevel(
        parent,
        path[-1],
        since,
        selected_by,
        [outcome for rule in ranking if (outcome := matcher.match(rule, depth)).matches],
        not brief and any(present.match(rule, depth).matches for rule in proposals),
        [] if brief else [present.match(rule) for rule in rules_at(analysis, path, "goal")],
        rivals,
        brief,
    )


def _rivals(
    analysis: Analysis, parent: OperatorPath, own: str | None, then: RuleMatcher | None, now: RuleMatcher
) -> Iterator[Rival]:
    for name in analysis.operators:
        proposals = proposals_at(analysis, (*parent, name)) if name != own else []
        at_present = [(rule, now.match(rule, len(parent))) for rule in proposals]
        if kept := [(rule, outcome) for rule, outcome in at_present if outcome.in_place]:
            earlier = [then.match(rule, len(parent)) for rule, _ in kept] if then else []
            yield Rival(name, [outcome for _, outcome in kept], earlier)
