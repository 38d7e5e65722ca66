"""The host's side of the agent interface, for any Soar agent whose rules are loaded."""

import re
from collections.abc import Collection

import soar_sml as sml

from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError
from knomic.soar.header import Header
from knomic.soar.input_link import InputLink
from knomic.soar.kernel import SoarAgent
from knomic.soar.names import is_supplied, misspelling_of
from knomic.soar.output_link import OURS, OutputLink, digit_rules
from knomic.soar.stack import Stack
from knomic.soar.tested import tested_inputs

MAX_CYCLES = 100
_LAST_CYCLES = 20  # of a step that does not settle: the operators proposed in these are named


class Host:
    """`step` is `feed`, then a decision cycle until `poll` gives the commands."""

    def __init__(self, agent: SoarAgent, header: Header | None, name: str) -> None:
        self._agent, self._name = agent, name
        stock = Header((), (), intact=False)
        header = header or stock
        self._step_names = {stock.step_input, header.step_input}
        self._time_names = {stock.time_input, header.time_input}
        self.tested = tested_inputs(agent)
        self.inputs = tuple(n for n in self.tested.names if not is_supplied(n, self._clock_names))
        kinds = {column.name: column.kind for column in header.columns if column.role != "action"}
        self._real_names = set(kinds)
        self._seen: set[str] = set()
        self._input_link = InputLink(agent, kinds)
        self._output_link = OutputLink(agent, {c.name: c.kind for c in header.columns if c.role == "action"})
        self.stack = Stack(agent)
        self._steps = self._cycles = 0
        self._restless: set[str] = set()
        agent.ExecuteCommandLine(
            f"soar wait-snc on; soar stop-phase input; {digit_rules(self._output_link.depth)}"
        )
        # An exception in a callback, even Ctrl-C, kills the process. This one runs no Python code:
        # it only keeps the event's arguments, the last of which is what Soar printed.
        self._printed = BaseException()
        keep = self._printed.__init__  # type: ignore[misc]
        self._listener = agent.RegisterForPrintEvent(sml.smlEVENT_PRINT, keep, None)

    @property
    def _clock_names(self) -> set[str]:
        return self._step_names | self._time_names

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        self.feed(inputs, time)
        while True:
            self._agent.RunSelf(1)
            if (actions := self.poll()) is not None:
                return actions

    def feed(self, inputs: Values, time: float | None = None) -> None:
        """Put a step's inputs and the clock on the input link. An input with a clock's name takes its place."""
        values: dict[str, Value | None] = dict.fromkeys(self._step_names, self._steps)
        for name in self._time_names:
            values[name] = float(self._steps if time is None else time)
        values.update(inputs)
        if not self._seen.issuperset(values):
            self._meet(values)
        self._input_link.update(values)
        self._agent.Commit()
        self._steps, self._cycles = self._steps + 1, 0

    def poll(self) -> dict[str, Value] | None:
        """After a decision cycle: the step's commands, or None if the agent needs another cycle."""
        if self._printed.args:
            self._check_printed()
        if self.stack.settled() and self._between_cycles():
            return self._output_link.take()
        self._cycles += 1
        if self._cycles == MAX_CYCLES - _LAST_CYCLES:
            self._restless.clear()
        if self._cycles >= MAX_CYCLES - _LAST_CYCLES:
            self._restless.update(self.stack.proposed())
        if self._cycles < MAX_CYCLES:
            return None
        self._between_cycles()
        raise self._fault(
            self.stack.open_choice()
            or f"does not settle in {MAX_CYCLES} decision cycles: "
            f"it keeps selecting {', '.join(sorted(self._restless))}"
        )

    def accept(self, names: Collection[str]) -> None:
        """Take `names` for real inputs, however like a tested one they look."""
        self._real_names.update(names)

    def misspelling(self, name: str, missing: Collection[str]) -> str | None:
        """The input among `missing` that the unknown `name` seems to be meant for."""
        return None if name in self._real_names or name in self.inputs else misspelling_of(name, missing)

    def forget(self) -> None:
        """Clear the input link. Soar must be initialised next."""
        self._input_link.update({})
        self._agent.Commit()
        self.stack.forget()
        self._steps, self._printed.args = 0, ()

    def detach(self) -> None:
        """Leave the agent as it was before this host came."""
        self.forget()
        self._agent.UnregisterForPrintEvent(self._listener)
        for name in re.findall(rf"^{OURS}\S+", self._agent.ExecuteCommandLine("print --all"), re.MULTILINE):
            self._agent.ExecuteCommandLine(f"production excise {name}")

    def _meet(self, values: Values) -> None:
        new = [name for name in values if name not in self._seen]
        for name in new:
            if not isinstance(name, str):
                raise KnomicError(f"An input's name must be text, not {name!r}.")
        missing = [name for name in self.inputs if not is_supplied(name, values)]
        for name in sorted(new):
            if meant := self.misspelling(name, missing):
                raise KnomicError(
                    f"{self._name} has no input {name!r}. Did you mean {meant!r}? "
                    f"If they are two inputs, give {meant!r} as None while it is absent."
                )
            if name in self.tested:
                self._input_link.add(name)
            self._seen.add(name)

    def _between_cycles(self) -> bool:
        state = self._agent.GetRunState()
        if state == sml.sml_RUNSTATE_HALTED:
            raise self._fault(f"halted{self._culprits(r'[(]halt[)]')}")
        return bool(state != sml.sml_RUNSTATE_INTERRUPTED)

    def _check_printed(self) -> None:
        printed, self._printed.args = self._printed.args[-1], ()
        if "reached max-elaborations" in printed:
            counts = self._agent.ExecuteCommandLine("production firing-counts 3")
            busiest = [name for count, name in re.findall(r"(\d+): +(\S+)", counts) if int(count) >= 10]
            raise self._fault(f"does not settle: its rules fire in a loop. The busiest: {', '.join(busiest)}")

    def _culprits(self, pattern: str) -> str:
        rules = self._agent.ExecuteCommandLine("print --all --full").split("sp {")[1:]
        names = [rule.split()[0] for rule in rules if re.search(pattern, rule)]
        return f", by the rule {' or '.join(names)}" if names else ""

    def _fault(self, what: str) -> KnomicError:
        return KnomicError(f"{self._name}, at step {self._steps - 1}, {what}.")
