"""Replaying recorded inputs through an agent, and comparing what it does with what the expert did."""

from knomic.checking.replaying import replay

__all__ = ["replay"]
