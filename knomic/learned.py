"""Learning an agent from traces, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path

from knomic.checking import Agreement, check
from knomic.hosting import check_actions, on_host_clock
from knomic.knowledge.operators import IDLE, Knowledge
from knomic.knowledge.words import counted, operator_words
from knomic.learning.classic import learn_classic
from knomic.learning.hints import Hints
from knomic.learning.method import learn_knowledge
from knomic.soar.agent import Agent
from knomic.soar.emit.agent_file import emit
from knomic.soar.header import STEP_INPUT, TIME_INPUT, with_header, write_rules
from knomic.soar.syntax import printable
from knomic.traces.sources import Sources
from knomic.traces.trace import Trace

REPLAYED_ROWS = 1000


class Learned:
    """The knowledge that was learned from `trace`, and its Soar rules as `text`."""

    def __init__(self, knowledge: Knowledge, trace: Trace, step_input: str, time_input: str) -> None:
        self.knowledge, self.trace = knowledge, trace
        blocks = emit(knowledge, step_input, time_input)
        self.rules = sum(block.startswith("sp {") for block in blocks)
        self.operators = sum(path[-1] != IDLE for path in knowledge.operators)
        method = "the paper's method" if knowledge.classic else "the default method"
        notes = [f"Learned by {method} from {self._sources()}."]
        if left_out := len(knowledge.set_aside) + sum(map(len, knowledge.styles[1:])):
            notes.append(f"Left out, for going against the others: {counted(left_out, 'demonstration')}.")
        notes += map(str, knowledge.doubts)
        body = "\n\n".join(blocks) + "\n"
        self.text = with_header(body, knowledge.columns, notes, step_input=step_input, time_input=time_input)

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the rule file. Without `force`, it replaces only an unedited learned one."""
        write_rules(path, self.text, force)

    def agent(self) -> Agent:
        """The rules, loaded into Soar."""
        return Agent.from_source(self.text)

    @cached_property
    def agreement(self) -> Agreement:
        """How far the agent, in Soar, does as its demonstrations do on their first rows."""
        unused = {
            *self.knowledge.set_aside,
            *self.knowledge.unannotated,
            *(name for style in self.knowledge.styles[1:] for name in style),
        }
        trace = self.trace
        if unused:
            trace = trace.select(k for k, episode in enumerate(trace.episodes) if episode.name not in unused)
        with self.agent() as agent:
            return check(agent, trace, REPLAYED_ROWS)

    @property
    def headline(self) -> str:
        return (
            f"{counted(self.operators, 'operator')} in {counted(self.rules, 'rule')}, from {self._sources()}"
        )

    def _sources(self) -> str:
        episodes = counted(len(self.trace.episodes), "demonstration")
        return f"{episodes} of {counted(len(self.trace), 'step')} in all"

    def _outline(self) -> Iterator[str]:
        for path, operator in self.knowledge.operators.items():
            indent = "  " * (len(path) - 1)
            yield f"{indent}{path[-1] or '(no sub-operator)'} ({operator.goal_class})"
            yield from (f"{indent}  | {line}" for line in operator_words(operator, self.knowledge.classic))

    def _caveats(self) -> Iterator[str]:
        knowledge = self.knowledge
        for name in knowledge.set_aside:
            yield f"Set aside: {name} contradicts the other demonstrations, and was not learned from."
        for name in knowledge.unannotated:
            yield f"Not learned from: {name} has no annotation, and the others have. See `knomic annotate`."
        if knowledge.styles:
            yield f"The demonstrations fall into {len(knowledge.styles)} styles. The first was learned."
            yield from (f"  style {k}: {', '.join(names)}" for k, names in enumerate(knowledge.styles, 1))
        for doubt in knowledge.doubts:
            yield str(doubt)
            yield from (
                f"  {side}: {', '.join(names)}"
                for side, names in zip(("these", "against"), doubt.groups, strict=False)
            )

    def __str__(self) -> str:
        """Each operator in plain words with its evidence, then all that is in doubt."""
        caveats = list(self._caveats())
        return "\n".join(map(printable, [*self._outline(), *([""] * bool(caveats)), *caveats]))

    def __repr__(self) -> str:
        return f"<Learned: {self.headline}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.headline)}</p><pre>{escape(str(self))}</pre>"


def learn(
    traces: Sources,
    *,
    classic: bool = False,
    hints: Hints | str | Path | None = None,
    step_input: str = STEP_INPUT,
    time_input: str = TIME_INPUT,
) -> Learned:
    """Learn an agent from Parquet or CSV files, folders of them, Arrow tables or DataFrames.

    `classic` keeps to the paper's method. `hints` is a `Hints` or its file. `step_input` and `time_input`
    name a host's own clock on the input link.
    """
    trace, derived, hidden = Hints.of(hints).read(traces)
    check_actions(trace)
    knowledge = (learn_classic if classic else learn_knowledge)(on_host_clock(trace, step_input, time_input))
    sensed = [column for column in knowledge.columns if column.role == "action" or column.name not in derived]
    knowledge = replace(knowledge, columns=(*sensed, *(each.column for each in hidden)), derived=derived)
    inputs = {**trace.inputs, **{each.column.name: each for each in hidden}}
    return Learned(knowledge, replace(trace, inputs=inputs), step_input, time_input)
