"""The manual's name for reading a rule file."""

from knomic.soar.parsing.reading import read_rules

__all__ = ["read_rules"]
