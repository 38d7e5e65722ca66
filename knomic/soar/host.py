"""The host's side of the agent interface, for any Soar agent whose rules are loaded."""

from collections import Counter

from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError
from knomic.soar.header import STEP_INPUT, TIME_INPUT, Header
from knomic.soar.input_link import InputLink
from knomic.soar.kernel import SoarAgent
from knomic.soar.output_link import OutputLink, digit_rules
from knomic.soar.stack import Stack

MAX_CYCLES = 100


class Host:
    def __init__(self, agent: SoarAgent, header: Header | None, name: str) -> None:
        self._agent, self.name = agent, name
        columns = header.columns if header else ()
        self._inputs = InputLink(agent, {c.name: c.kind for c in columns if c.role != "action"}, lambda _: True)
        self._outputs = OutputLink(agent, {c.name: c.kind for c in columns if c.role == "action"})
        self.stack = Stack(agent)
        self._step_names = {STEP_INPUT, header.step_input if header else STEP_INPUT}
        self._time_names = {TIME_INPUT, header.time_input if header else TIME_INPUT}
        self._steps = 0
        agent.ExecuteCommandLine("soar wait-snc on; soar stop-phase input; " + digit_rules(self._outputs.depth))

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        clock = dict.fromkeys(self._step_names, self._steps)
        clock |= dict.fromkeys(self._time_names, float(self._steps if time is None else time))
        inputs = {**clock, **inputs}
        for name in sorted(inputs.keys() - self._inputs.seen):
            self._inputs.add(name)
        self._inputs.update(inputs)
        self._steps += 1
        self._agent.Commit()
        for _ in range(MAX_CYCLES):
            self._agent.RunSelf(1)
            if self.stack.settled():
                return self._outputs.take()
        raise KnomicError(f"{self.name} {self.stack.open_choice() or 'never settles'}.")

    def forget(self) -> None:
        self._inputs.update({})
        self._agent.Commit()
        self.stack.forget()
        self._steps = 0
