"""Worlds, the policies that act in them, and the loop that joins the two."""

from knomic.interfaces.domain import Domain, Signal, Step, TimeLimit, Value, Values

__all__ = ["Domain", "Signal", "Step", "TimeLimit", "Value", "Values"]
