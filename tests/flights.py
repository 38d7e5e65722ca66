"""The air-combat recordings, and what is learned from them, which takes a second."""

from functools import cache

import knomic
from tests.manual import ROOT

FLIGHTS = ROOT / "traces"


@cache
def learned_flights():
    return knomic.learn(FLIGHTS)
