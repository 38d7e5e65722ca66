"""From a trace and its hints to a program, by either method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from knomic.learning.classic.method import learn_classic
from knomic.learning.drafting.safeguards import safeguarded
from knomic.learning.drafting.statements import drafted
from knomic.learning.knowledge import Knowledge
from knomic.learning.pipeline import learn_knowledge
from knomic.program.statements import Program
from knomic.program.terms import Term
from knomic.traces.learnable import on_host_clock
from knomic.traces.trace import Series, Trace


@dataclass(frozen=True)
class Material:
    """`trace` has the `derived` sensors, and lacks the `hidden` ones that only they may read."""

    trace: Trace
    derived: Mapping[str, Term]
    hidden: Sequence[Series]
    classic: bool
    step_input: str
    time_input: str

    @cached_property
    def whole(self) -> Trace:
        return replace(self.trace, inputs={**self.trace.inputs, **{e.column.name: e for e in self.hidden}})

    def learned(self, episodes: Sequence[int]) -> tuple[Program, Knowledge]:
        """What these of its episodes teach."""
        chosen = self.trace if len(episodes) == len(self.trace.episodes) else self.trace.select(episodes)
        used = on_host_clock(chosen, self.step_input, self.time_input)
        knowledge = (learn_classic if self.classic else learn_knowledge)(used)
        sensed = [e for e in knowledge.columns if e.role == "action" or e.name not in self.derived]
        columns = (*sensed, *(each.column for each in self.hidden))
        knowledge = replace(knowledge, columns=columns, derived=self.derived)
        return safeguarded(drafted(knowledge, self.whole, self.step_input, self.time_input), used), knowledge
