"""A Soar kernel of one's own, with one agent in it, and the checked loading of rules."""

import re
from collections.abc import Callable
from contextlib import chdir
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

import soar_sml as sml

from knomic.interfaces.errors import KnomicError

SoarAgent: TypeAlias = Any
"""An `sml.Agent`."""

_numbers = count(1)


class Kernel(NamedTuple):
    agent: SoarAgent
    shut_down: Callable[[], None]  # also keeps the kernel alive, which the agent does not


def unique_name() -> str:
    """Two agents of one name crash the process, even in different kernels."""
    return f"knomic-{next(_numbers)}"


def start_kernel() -> Kernel:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, sml.Kernel.kSuppressListener)
    kernel.SetAutoCommit(False)
    return Kernel(kernel.CreateAgent(unique_name()), kernel.Shutdown)


def load_rules(agent: SoarAgent, text: str, name: str, folder: Path) -> None:
    """Run `text` as if it were a file in `folder`. A rule that Soar drops or replaces is an error."""
    with TemporaryDirectory() as scratch, chdir(Path.cwd()):  # Soar moves the process's directory
        copy = Path(scratch, "rules.soar")
        copy.write_text(f"cd {quoted(folder.resolve())}; {text}\n", encoding="utf-8", newline="")
        report = agent.ExecuteCommandLine(f"source --verbose {quoted(copy)}")
    report = re.sub(rf"\S*{re.escape(Path(scratch).name)}.rules\.soar", lambda _: name, report)
    if not agent.GetLastCommandLineResult():
        raise KnomicError(f"{name} does not load.\n{report}")


def quoted(word: object) -> str:
    """One word of a Soar command."""
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"') + '"'
