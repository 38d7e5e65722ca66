"""Running agents through pysoarlib."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError
from knomic.soar.header import read_header, read_rule_text
from knomic.soar.host import Host
from knomic.soar.kernel import Kernel, unique_name
from knomic.soar.loading import reload_rules
from knomic.soar.surroundings import PLAIN_LOCALE, has_decimal_comma, no_settings_file

try:
    from pysoarlib import AgentConnector, SoarClient
    from pysoarlib.Config import Config
except ImportError as error:
    raise KnomicError(
        "This needs pysoarlib, which is not on PyPI. Install it, and soar-compat, with: "
        "pip install soar-compat git+https://github.com/Center-for-Integrated-Cognition/pysoarlib"
    ) from error


class KnomicConnector(AgentConnector):  # type: ignore[misc]
    """Keeps KnoMic's agent interface for the rules in a `SoarClient`.

    Either call `step`, or give `sense` and `act` and let the client run. Then `sense` is called for each
    step's inputs, and returns None to stop the client, and `act` is called with each step's commands.
    """

    def __init__(
        self,
        client: SoarClient,
        sense: Callable[[], Values | None] | None = None,
        act: Callable[[dict[str, Value]], object] | None = None,
    ) -> None:
        super().__init__(client)
        self._sense, self._act = sense, act
        self._host: Host | None = None
        self._deciding = False
        self._error: BaseException | None = None

    @property
    def operators(self) -> tuple[str, ...]:
        """The stack selected by the last step, top first."""
        return self._host.stack.operators if self._host else ()

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        """Run the client until its agent settles, as `knomic.Agent.step` does."""
        if self._host is None or self._sense is not None:
            raise KnomicError("`step` needs a connected client, and a connector that has no `sense`.")
        with PLAIN_LOCALE:
            return self._host.step(inputs, time)

    def raise_error(self) -> None:
        """Raise whatever stopped a running client. pysoarlib itself would only print it."""
        error, self._error = self._error, None
        if error is not None:
            raise error

    def connect(self) -> None:
        super().connect()
        if self._host is None:
            source = self.client.config.agent_source
            header = read_header(read_rule_text(Path(source)), str(source)) if source else None
            misread = has_decimal_comma()  # the client has then read 0.5 as 0
            with PLAIN_LOCALE:
                if source and misread:
                    reload_rules(self.client.agent, Path(source))
                self._host = Host(self.client.agent, header, str(source or "The agent"))

    def disconnect(self) -> None:
        super().disconnect()
        if self._host is not None:
            with PLAIN_LOCALE:
                self._host.detach()
            self._host = None

    def on_init_soar(self) -> None:
        self._deciding = False
        if self._host is not None:
            self._host.forget()

    def on_input_phase(self, input_link: Any) -> None:
        if self._host is None or self._sense is None:
            return
        try:
            if self._deciding:
                with PLAIN_LOCALE:
                    actions = self._host.poll()
                if actions is None:
                    return
                if self._act is not None:
                    self._act(actions)
            inputs = self._sense()
            self._deciding = inputs is not None
            if inputs is not None:
                with PLAIN_LOCALE:
                    self._host.feed(inputs)
        except BaseException as error:
            self._error, self._deciding = self._error or error, False
        if not self._deciding:
            self.client.agent.StopSelf()


def start_client() -> Kernel:
    """A quiet `SoarClient` that opens no port. It has no callback for another client's `kill` to free."""
    config = Config(agent_name=unique_name(), kernel_port=0, source_output="none")
    with no_settings_file():
        client = SoarClient(config, print_handler=lambda _: None)
    return Kernel(client.kernel, client.agent)
