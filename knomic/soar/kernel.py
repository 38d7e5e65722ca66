"""A Soar kernel of one's own, with one agent in it."""

from itertools import count
from typing import Any, NamedTuple, TypeAlias

from knomic.soar.bindings import sml
from knomic.soar.surroundings import no_settings_file

SoarAgent: TypeAlias = Any
"""An `sml.Agent`."""

_numbers = count(1)


class Kernel(NamedTuple):
    kernel: Any  # freeing this while its agent lives crashes the process
    agent: SoarAgent

    def shut_down(self) -> None:
        """Destroy the agent, so that the kernel can be freed.

        SML's own `Shutdown` would free every Python callback in the process, even those of other kernels.
        """
        self.kernel.DestroyAgent(self.agent)


def unique_name() -> str:
    """Two agents of one name crash the process, even in different kernels."""
    return f"knomic-{next(_numbers)}"


def start_kernel() -> Kernel:
    kernel = sml.Kernel.CreateKernelInCurrentThread(True, sml.Kernel.kSuppressListener)
    kernel.SetAutoCommit(False)
    with no_settings_file():
        agent = kernel.CreateAgent(unique_name())
    agent.SetOutputLinkChangeTracking(False)
    return Kernel(kernel, agent)


def quoted(word: object) -> str:
    """One word of a Soar command."""
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"') + '"'
