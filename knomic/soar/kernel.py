"""A Soar kernel of one's own, with one agent in it."""

from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import soar_sml as sml

SoarAgent: TypeAlias = Any
"""An `sml.Agent`."""

_numbers = count(1)


class Kernel(NamedTuple):
    agent: SoarAgent
    shut_down: Callable[[], None]  # also keeps the kernel alive, which its agent does not


def unique_name() -> str:
    """Two agents of one name crash the process, even in different kernels."""
    return f"knomic-{next(_numbers)}"


def start_kernel() -> Kernel:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, sml.Kernel.kSuppressListener)
    kernel.SetAutoCommit(False)
    agent = kernel.CreateAgent(unique_name())
    agent.SetOutputLinkChangeTracking(False)
    return Kernel(agent, kernel.Shutdown)


def quoted(word: object) -> str:
    """One word of a Soar command."""
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"') + '"'
