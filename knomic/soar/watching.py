"""Watching an agent whose host owns the loop, and cutting its decision cycles into steps."""

import logging
from collections.abc import Callable
from threading import RLock
from typing import Any
from weakref import WeakKeyDictionary

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import STEP_INPUT, TIME_INPUT
from knomic.soar.bindings import sml
from knomic.soar.kernel import SoarAgent
from knomic.soar.links import Links, OutputCommand
from knomic.soar.stack import selected_operators
from knomic.soar.surroundings import PLAIN_LOCALE
from knomic.soar.working_memory import read_memory

OnStep = Callable[[Any, dict[str, Any], dict[str, Value], OperatorPath], None]
"""Takes the time, the inputs, the actions and the operator stack."""

_watchers: WeakKeyDictionary[SoarAgent, list["Watcher"]] = WeakKeyDictionary()
_log = logging.getLogger("knomic")


class Watcher:
    """Reports each step once the next begins, and the last on `stop`. It changes nothing in the agent."""

    def __init__(
        self, agent: Any, links: Links, step_input: str | None, time_input: str | None, on_step: OnStep
    ) -> None:
        agent = getattr(agent, "agent", agent)  # of a pysoarlib client
        if not hasattr(agent, "RegisterForRunEvent"):
            raise KnomicError(f"Attach to an SML agent or a pysoarlib client, not to {agent!r}.")
        self._links, self._on_step = links, on_step
        self._step_input, self._time_input = step_input, time_input
        self._inputs: dict[str, Any] | None = None
        self._commands: dict[str, OutputCommand] = {}
        self._stack: OperatorPath = ()
        self._issuer: OperatorPath = ()  # the stack at the step's last command
        self._cycle = 0
        self._error: BaseException | None = None
        self._lock = RLock()  # pysoarlib's kernel calls from its own thread
        links.inputs(agent)  # whatever is already amiss is refused now
        self._output_link = _output_link(agent)
        self._known = {each.timetags for each in self._read_commands(agent)}
        self._peers = _listen(agent)
        self._peers.append(self)

    def stop(self) -> BaseException | None:
        """Report the last step, and give whatever cut the watching short.

        Soar is not touched: its host may have shut it down, and a call would then crash the process.
        """
        with self._lock:
            if self in self._peers:
                self._peers.remove(self)
                try:
                    self._end_step()
                except KnomicError as error:
                    return error
            return self._error

    def notice(self, event: int, agent: SoarAgent) -> None:
        with self._lock:
            try:
                if self not in self._peers:
                    return
                if event == sml.smlEVENT_AFTER_INPUT_PHASE:
                    self._sense(agent)
                elif event == sml.smlEVENT_BEFORE_APPLY_PHASE:
                    self._stack = selected_operators(agent.ExecuteCommandLine("print --stack"))
                elif self._inputs is not None:
                    self._act(agent)
            except BaseException as error:  # one that escaped from a callback would end the process
                self._peers.remove(self)
                self._error = error
                _log.error("Recording has stopped: %s", error)
                if isinstance(error, KeyboardInterrupt):
                    agent.StopSelf()

    def _sense(self, agent: SoarAgent) -> None:
        before, self._cycle = self._cycle, agent.GetDecisionCycleCounter()
        try:
            if self._cycle < before:
                raise KnomicError("The agent was initialised again. Use a new Recorder for each episode.")
            inputs = self._links.inputs(agent)
        except KnomicError:
            self._end_step()
            raise
        for name in (self._step_input, self._time_input):
            if inputs and name is not None and name not in inputs:
                self._end_step()
                raise KnomicError(f"The clock {name!r} is not on the input link. {suggestion(name, inputs)}")
        old, clock = self._inputs, self._step_input or STEP_INPUT
        if old is not None and (old.get(clock) != inputs[clock] if clock in inputs else old != inputs):
            self._end_step()
        self._inputs = inputs if inputs or old is not None else None  # None until the host has begun

    def _act(self, agent: SoarAgent) -> None:
        assert self._inputs is not None
        commands = self._read_commands(agent)
        new = {each.name: each for each in commands if each.timetags not in self._known}
        self._known = {each.timetags for each in commands}
        if (self._step_input or STEP_INPUT) not in self._inputs and new.keys() & self._commands.keys():
            self._report(self._issuer)  # with no clock, a second command of one name shows that time passed
        if new:
            self._commands |= new
            self._issuer = self._stack

    def _read_commands(self, agent: SoarAgent) -> list[OutputCommand]:
        with PLAIN_LOCALE:
            return list(self._links.commands(agent, self._output_link))

    def _end_step(self) -> None:
        """An operator that issued a command and was gone at once still counts as the step's."""
        if self._inputs is not None:
            self._report(self._issuer if self._issuer[: len(self._stack)] == self._stack else self._stack)
            self._inputs = None

    def _report(self, operators: OperatorPath) -> None:
        inputs = dict(self._inputs or {})
        time = inputs.get(self._time_input or TIME_INPUT)
        for name in (STEP_INPUT, TIME_INPUT):
            inputs.pop(name, None)
        actions = {name: value for each in self._commands.values() for name, value in each.actions.items()}
        self._commands, self._issuer = {}, ()
        self._on_step(time, inputs, actions, operators)


def _output_link(agent: SoarAgent) -> str:
    top = agent.ExecuteCommandLine("print --stack").partition("==>S:")[2].split()[0]
    memory = read_memory(agent.ExecuteCommandLine, top, 2)
    io = next(each.value for each in memory[top] if each.attribute == "io")
    return next(each.value for each in memory[io] if each.attribute == "output-link")


def _listen(agent: SoarAgent) -> list[Watcher]:
    """The agent's watchers. Its callbacks are registered once, and serve any number of recordings."""
    if agent not in _watchers:
        _watchers[agent] = []
        for event in ("AFTER_INPUT_PHASE", "BEFORE_APPLY_PHASE", "BEFORE_OUTPUT_PHASE"):
            agent.RegisterForRunEvent(getattr(sml, f"smlEVENT_{event}"), _tell, _watchers[agent])
    return _watchers[agent]


def _tell(event: int, watchers: list[Watcher], agent: SoarAgent, _phase: int) -> None:
    for watcher in tuple(watchers):
        watcher.notice(event, agent)
