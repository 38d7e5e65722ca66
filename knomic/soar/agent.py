"""A Soar agent as a policy."""

from pathlib import Path
from typing import Self
from weakref import finalize

from knomic.files import read_text
from knomic.interfaces.domain import Value, Values
from knomic.soar.header import read_header
from knomic.soar.host import Host
from knomic.soar.kernel import load_rules, start_kernel


class Agent:
    def __init__(self, text: str, name: str, folder: Path, via: str) -> None:
        self.header = read_header(text, name)
        self._soar, shut_down = start_kernel()
        self.close = finalize(self, shut_down)
        self._soar.ExecuteCommandLine("trace 0")
        load_rules(self._soar, text, name, folder)
        self._host = Host(self._soar, self.header, name)

    @classmethod
    def load(cls, path: str | Path, via: str = "sml") -> Self:
        return cls(read_text(Path(path)), str(path), Path(path).parent, via)

    @classmethod
    def from_source(cls, text: str, via: str = "sml") -> Self:
        return cls(text, "The agent", Path(), via)

    @property
    def operators(self) -> tuple[str, ...]:
        return self._host.stack.operators

    def step(self, inputs: Values, time: float | None = None) -> dict[str, Value]:
        return self._host.step(inputs, time)

    def reset(self, seed: int | None = None) -> None:
        self._host.forget()
        self._soar.InitSoar()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
