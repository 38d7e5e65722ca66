"""From a trace and its hints to a program, by either method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from knomic.learning.classic.method import learn_classic
from knomic.learning.drafting.safeguards import safeguarded
from knomic.learning.drafting.statements import drafted
from knomic.learning.knowledge import Knowledge
from knomic.learning.objects.perceived import Perceived, with_derived
from knomic.learning.objects.perception import perceived, second_look
from knomic.learning.pipeline import learn_knowledge
from knomic.program.statements import Program
from knomic.program.terms import Term
from knomic.traces.learnable import on_host_clock
from knomic.traces.trace import Series, Trace


@dataclass(frozen=True)
class Material:
    """`trace` has the `derived` sensors, and lacks the `hidden` ones that only they may read.

    `origin` says where its operators come from, if the demonstrations had no annotation.
    """

    trace: Trace
    derived: Mapping[str, Term]
    hidden: Sequence[Series]
    classic: bool
    step_input: str
    time_input: str
    origin: str = ""
    _lessons: dict[tuple[int, ...], tuple[Program, Knowledge]] = field(default_factory=dict, init=False)
    _seen: dict[tuple[int, ...], Perceived] = field(default_factory=dict, init=False)

    @cached_property
    def whole(self) -> Trace:
        inputs, objects = dict(self.trace.inputs), dict(self.trace.objects)
        for each in self.hidden:
            if owner := self._list_of(name := each.column.name):
                fields = {**objects[owner].fields, name.removeprefix(f"{owner}."): each}
                objects[owner] = replace(objects[owner], fields=fields)
            else:
                inputs[name] = each
        return replace(self.trace, inputs=inputs, objects=objects)

    def learned(self, episodes: Sequence[int]) -> tuple[Program, Knowledge]:
        """What these of its episodes teach."""
        if (key := tuple(episodes)) not in self._lessons:
            lesson = self._lesson(seen := self.seen(episodes))
            anew = second_look(self.on_clock(episodes), seen, lesson[0]) if seen.picked else None
            self._lessons[key] = self._lesson(anew) if anew else lesson
        return self._lessons[key]

    def on_clock(self, episodes: Sequence[int]) -> Trace:
        chosen = self.trace if len(episodes) == len(self.trace.episodes) else self.trace.select(episodes)
        return on_host_clock(chosen, self.step_input, self.time_input)

    def seen(self, episodes: Sequence[int]) -> Perceived:
        """With sensors in place of the objects. The last is kept."""
        if (key := tuple(episodes)) not in self._seen:
            self._seen.clear()
            self._seen[key] = perceived(self.on_clock(episodes))
        return self._seen[key]

    def knowledge_from(self, trace: Trace) -> Knowledge:
        return (learn_classic if self.classic else learn_knowledge)(trace)

    def _lesson(self, seen: Perceived) -> tuple[Program, Knowledge]:
        knowledge = self.knowledge_from(seen.trace)
        sensed = [e for e in knowledge.columns if e.role == "action" or e.name not in self.derived]
        lists = [
            e for each in self.trace.objects.values() for e in each.columns if e.name not in self.derived
        ]
        columns = (*sensed, *lists, *(each.column for each in self.hidden))
        derived = {name: term for name, term in self.derived.items() if not self._list_of(name)}
        knowledge = replace(knowledge, columns=columns, derived=derived)
        every = replace(self.whole, inputs={**seen.trace.inputs, **self.whole.inputs})
        program = drafted(knowledge, every, self.step_input, self.time_input)
        program = with_derived(seen.program(safeguarded(program, seen.trace)), self.derived)
        return program, seen.knowledge(knowledge, program)

    def _list_of(self, name: str) -> str | None:
        return next((each for each in self.trace.objects if name.startswith(f"{each}.")), None)
