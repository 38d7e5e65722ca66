"""A Soar agent as a policy."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, Self, TypeAlias, get_args
from weakref import finalize

from knomic.interfaces.domain import Value, Values
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.spelling import is_supplied
from knomic.program.familiarity import unfamiliar_inputs
from knomic.soar.agent_files import quoted_shown, read_agent_text
from knomic.soar.header import read_header
from knomic.soar.host import Host
from knomic.soar.kernel import Kernel, start_kernel
from knomic.soar.loading import load_rules
from knomic.soar.surroundings import PLAIN_LOCALE, TURN, Dice

Via: TypeAlias = Literal["sml", "pysoarlib"]


class Agent:
    """Rules, learned or hand-coded, in a Soar kernel of their own. Make one with `load` or `from_source`."""

    def __init__(self, text: str, name: str, folder: Path, via: str) -> None:
        self.name = name
        self.header = read_header(text, name)
        with PLAIN_LOCALE:
            kernel = _start(via)
        self._shut_down = finalize(self, kernel.shut_down)
        self._soar = kernel.agent
        self._dice = Dice()
        try:
            with TURN, PLAIN_LOCALE:
                self._dice.follow(load_rules(self._soar, text, name, folder, strict=self.header is not None))
                self._host = Host(self._soar, self.header, name)
        except BaseException:
            self.close()
            raise
        self._draws_lots = self._host.draws_lots  # an agent that draws none is spared the seeding
        self._allowed: frozenset[str] | None = None
        self._place = ""
        self.shown = {
            name: each for name, each in quoted_shown(text).items() if self.reads(each.objects or name)
        }
        """What the demonstrations had of each input that the rules read. Empty unless they were learned."""

    @classmethod
    def load(cls, path: str | Path, via: str = "sml") -> Self:
        """Load a program, or source a rule file. As in any Soar host, that runs the commands in it."""
        with TURN:  # another thread's agent may have moved the current folder
            return cls(read_agent_text(Path(path)), str(path), Path(path).parent, via)

    @classmethod
    def from_source(cls, text: str, via: str = "sml") -> Self:
        return cls(text, "The agent", Path(), via)

    @property
    def operators(self) -> tuple[str, ...]:
        """The stack selected by the last step, top first."""
        return self._host.stack.operators

    @property
    def inputs(self) -> tuple[str, ...]:
        """The inputs that the rules name, without the clock."""
        return self._host.inputs

    def reads(self, name: str) -> bool:
        """Could the input `name` make any difference to the agent?"""
        return name in self._host.tested

    def unfamiliar(self, inputs: Values) -> dict[str, Value | None]:
        """Those of `inputs` that lie outside all that the agent was shown. Asking changes nothing."""
        return unfamiliar_inputs(self.shown, inputs)

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        """This step's commands. An omitted input, None and NaN all mean absent."""
        self._check_open()
        with TURN, PLAIN_LOCALE:
            self._seed_step()
            actions = self._host.step(inputs, time)
        if self._allowed is not None and not self._allowed.issuperset(actions):
            raise self._mismatch("issues the action", min(actions.keys() - self._allowed), self._allowed)
        return actions

    def decisions(
        self, inputs: Values, time: float | None = None, commands: dict[str, Value] | None = None
    ) -> Iterator[None]:
        """Take a step, pausing before and after each decision for `execute` to look around.

        At the end, the step's commands are added to `commands`.
        """
        self._check_open()
        return self._paced(self._host.decisions(inputs, time, {} if commands is None else commands))

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. `seed` sets this agent's random choices, and no other's."""
        self._check_open()
        with PLAIN_LOCALE:
            self._host.forget()
            self._soar.InitSoar()
        if seed is not None:
            self._dice.seed(seed)

    def execute(self, command: str) -> str:
        """What Soar answers to a command such as `print --stack` or `production matches NAME`."""
        self._check_open()
        with TURN, PLAIN_LOCALE:
            answer: str = self._soar.ExecuteCommandLine(command)
        self._dice.follow(answer)
        self._draws_lots = True  # the command may have added a rule
        if not self._soar.GetLastCommandLineResult():
            raise KnomicError(f"Soar refused {command!r}: {answer.strip()}")
        return answer

    def missing_from(self, inputs: Collection[str], place: str) -> list[str]:
        """The tested inputs that are not among `inputs`. One that is there but misspelt is an error."""
        missing = [name for name in self.inputs if not is_supplied(name, inputs)]
        for name in inputs:
            if meant := self._host.misspelling(name, missing):
                raise KnomicError(
                    f"{self.name} tests the input {meant!r}, which is not in {place}. Did you mean {name!r}?"
                )
        return missing

    def fit_to(self, inputs: Collection[str], actions: Collection[str], place: str) -> None:
        """Insist that the agent tests only `inputs` and issues only `actions`, which are those of `place`."""
        self._place = place
        for name in self.missing_from(inputs, place):
            raise self._mismatch("tests the input", name, inputs)
        self._host.accept(inputs)
        self._allowed = frozenset(actions)

    def close(self) -> None:
        """Release the kernel. This also happens when the agent is garbage-collected."""
        self._shut_down()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _seed_step(self) -> None:
        if self._draws_lots:
            self._soar.ExecuteCommandLine(self._dice.next_command())

    def _paced(self, pauses: Iterator[None]) -> Iterator[None]:
        """During a pause, the process has its own locale and other agents have their turn."""
        self._seed_step()
        while True:
            with TURN, PLAIN_LOCALE:
                if next(pauses, "ended") == "ended":
                    return
            yield

    def _check_open(self) -> None:
        if not self._shut_down.alive:
            raise KnomicError(f"{self.name} is closed. Load it again.")

    def _mismatch(self, verb: str, name: str, known: Collection[str]) -> KnomicError:
        return KnomicError(
            f"{self.name} {verb} {name!r}, which is not in {self._place}. {suggestion(name, known)}"
        )


def _start(via: str) -> Kernel:
    if via not in get_args(Via):
        raise KnomicError(f"There is no runtime {via!r}. {suggestion(via, get_args(Via))}")
    if via == "sml":
        return start_kernel()
    from knomic.soar.connector import start_client

    return start_client()
