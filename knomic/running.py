"""Playing a domain's episodes with an agent or a script."""

from pathlib import Path

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy, Script
from knomic.interfaces.registry import open_script
from knomic.soar.agent import Agent


def open_policy(domain: Domain, reference: str | Path | None = None, via: str = "sml") -> Policy:
    """The policy that a rule file or `file.py:function` stands for, or else the domain's own expert."""
    source = type(domain).expert if reference is None else reference
    if source is None:
        raise KnomicError(f"{domain.name} has no expert of its own. Name a .soar file or file.py:function.")
    if callable(source):
        return Script(source)
    if ".py:" in str(source):
        return open_script(str(source))
    return Agent.load(source, via)
