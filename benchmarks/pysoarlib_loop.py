"""The peer of `step_speed`: a host for a Soar agent, written the plain way with pysoarlib."""

from pathlib import Path
from typing import Any

from pysoarlib import SoarClient, SoarWME
from pysoarlib.Config import Config

from benchmarks.harness import Values


class PlainLoop:
    """Keeps a `SoarWME` for every input, so only changes are sent. It has no callback, trace or check."""

    def __init__(self, rules: Path) -> None:
        config = Config(
            agent_name="plain", agent_source=rules, kernel_port=0, source_output="none", watch_level=0
        )
        self.client = SoarClient(config, print_handler=lambda _: None)
        self.client.execute_command("soar stop-phase input")
        self.agent = self.client.agent
        self.parents: dict[str, Any] = {"": self.agent.GetInputLink()}
        self.elements: dict[str, Any] = {}
        self.steps = 0

    def step(self, inputs: Values, time: float) -> Values:
        self._put({**inputs, "clock.time": time, "clock.step": self.steps})
        self.steps += 1
        self.agent.Commit()
        self.agent.RunSelf(1)
        while "^operator" in self.agent.ExecuteCommandLine("print <s>"):  # the bottom state has more to do
            self.agent.RunSelf(1)
        commands: Values = {}
        link = self.agent.GetOutputLink()
        for element in map(link.GetChild, range(link.GetNumberChildren())) if link else ():
            command = element.ConvertToIdentifier()
            if command is not None and command.GetParameterValue("status") is None:
                name = element.GetAttribute()
                parts = map(command.GetChild, range(command.GetNumberChildren()))
                values = {f"{name}.{part.GetAttribute()}": part.GetValueAsString() for part in parts}
                commands |= values or {name: "true"}
                command.AddStatusComplete()
        return commands

    def _put(self, inputs: Values) -> None:
        for name, value in inputs.items():
            if value is None:
                if name in self.elements:
                    self._remove(name)
                continue
            value = str(value).lower() if isinstance(value, bool) else value
            if name in self.elements:
                self.elements[name].set_value(value)
                self.elements[name].update_wm()
                continue
            parent, _, attribute = name.rpartition(".")
            if parent not in self.parents:
                self.parents[parent] = self.parents[""].CreateIdWME(parent)
            self.elements[name] = SoarWME(attribute, value)
            self.elements[name].add_to_wm(self.parents[parent])

    def _remove(self, name: str) -> None:
        self.elements.pop(name).remove_from_wm()
        parent = name.rpartition(".")[0]
        if parent and not any(other.startswith(f"{parent}.") for other in self.elements):
            self.parents.pop(parent).DestroyWME()

    def close(self) -> None:
        self.client.kill()
