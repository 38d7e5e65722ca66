"""Any domain as a Gymnasium environment. Importing this package registers the built-in ones."""

import gymnasium

from knomic.gym.environment import DomainEnv
from knomic.interfaces.registry import BUILT_IN

__all__ = ["DomainEnv"]

for _name in BUILT_IN:
    gymnasium.register(f"knomic/{_name}-v0", f"{__name__}:DomainEnv", kwargs={"domain": _name})
