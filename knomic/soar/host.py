"""The host's side of the agent interface, for any Soar agent whose rules are loaded."""

from collections.abc import Collection, Iterator

from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.spelling import is_supplied, misspelling_of
from knomic.soar.bindings import sml
from knomic.soar.header import Header
from knomic.soar.input_link import InputLink
from knomic.soar.kernel import SoarAgent
from knomic.soar.loading import loaded_rules
from knomic.soar.output_link import DIGITS, OutputLink, digit_rules
from knomic.soar.seen_inputs import seen_inputs
from knomic.soar.stack import Stack
from knomic.soar.surroundings import draws_lots

MAX_CYCLES = 100
_LAST_CYCLES = 20  # of a step that does not settle: whatever is busy in these is named


class Host:
    """`step` is `feed`, then a decision cycle until `poll` gives the commands."""

    def __init__(self, agent: SoarAgent, header: Header | None, name: str) -> None:
        self._agent, self._name = agent, name
        stock = Header((), (), intact=False)
        header = header or stock
        self._step_names, self._time_names = {header.step_input}, {header.time_input}
        if "clock" not in self._step_names | self._time_names:  # else ^clock would have a second value
            self._step_names.add(stock.step_input)
            self._time_names.add(stock.time_input)
        if not (rules := loaded_rules(agent)):
            raise KnomicError(f"{name} has no rules. Source them before connecting.")
        self.tested, self.draws_lots = seen_inputs(rules), draws_lots(rules)
        clock = self._step_names | self._time_names
        self.inputs = tuple(each for each in self.tested.names if not is_supplied(each, clock))
        kinds = {column.name: column.kind for column in header.columns if column.role != "action"}
        self._real_names = set(kinds)
        self._met: set[str] = set()
        self._input_link = InputLink(agent, kinds)
        self._output_link = OutputLink(agent, {c.name: c.kind for c in header.columns if c.role == "action"})
        self.stack = Stack(agent)
        self._steps = self._cycles = 0
        self._restless: set[str] = set()
        agent.ExecuteCommandLine(
            f"soar wait-snc on; soar stop-phase input; {digit_rules(self._output_link.depth)}"
        )

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        self.feed(inputs, time)
        while True:
            self._agent.RunSelf(1)
            if (actions := self.poll()) is not None:
                return actions

    def decisions(self, inputs: Values, time: float | None, commands: dict[str, Value]) -> Iterator[None]:
        """Take a step, pausing before and after each decision."""
        self.feed(inputs, time)
        while True:
            self._agent.RunSelf(2, sml.sml_PHASE)  # input and proposal
            yield
            self._agent.RunSelf(1, sml.sml_PHASE)
            yield
            self._agent.RunSelf(2, sml.sml_PHASE)  # application and output
            if (actions := self.poll()) is not None:
                commands.update(actions)
                return

    def feed(self, inputs: Values, time: float | None = None) -> None:
        """Put a step's inputs and the clock on the link. An input with a clock's name takes its place."""
        values: dict[str, Value | None] = dict.fromkeys(self._step_names, self._steps)
        for name in self._time_names:
            values[name] = float(self._steps if time is None else time)
        values.update(inputs)
        if not self._met.issuperset(values):
            self._meet(values)
        self._input_link.update(values)
        self._agent.Commit()
        self._steps, self._cycles = self._steps + 1, 0

    def poll(self) -> dict[str, Value] | None:
        """After a decision cycle: the step's commands, or None if the agent needs another cycle."""
        if self.stack.settled() and self._between_cycles():
            return self._output_link.take()
        self._cycles += 1
        if self._cycles > MAX_CYCLES - _LAST_CYCLES:
            self._restless.update(self.stack.restless())
        if self._cycles < MAX_CYCLES:
            return None
        self._between_cycles()  # a halt is the better explanation
        restless, self._restless = ", ".join(sorted(self._restless)), set()
        raise self._fault(
            self.stack.open_choice()
            or f"does not settle in {MAX_CYCLES} decision cycles. Still busy: {restless}"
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
        self._steps = 0

    def detach(self) -> None:
        """Take this host's inputs and rules out of the agent."""
        self.forget()
        for rule in loaded_rules(self._agent):
            if rule.name.startswith(DIGITS):
                self._agent.ExecuteCommandLine(f"production excise {rule.name}")

    def _meet(self, values: Values) -> None:
        new = [name for name in values if name not in self._met]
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
            self._met.add(name)

    def _between_cycles(self) -> bool:
        state = self._agent.GetRunState()
        if state == sml.sml_RUNSTATE_HALTED:
            rules = loaded_rules(self._agent)
            names = [rule.name for rule in rules if any(call.function == "halt" for call in rule.calls)]
            raise self._fault(f"halted, by the rule {' or '.join(names)}" if names else "halted")
        return bool(state != sml.sml_RUNSTATE_INTERRUPTED)

    def _fault(self, what: str) -> KnomicError:
        return KnomicError(f"{self._name}, at step {self._steps - 1}, {what}.")
