"""The manual's name for finding the numbers of a rule."""

from knomic.soar.parsing.tokens import constants

__all__ = ["constants"]
