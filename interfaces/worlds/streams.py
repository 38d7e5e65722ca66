"""Random numbers for compiled code. A stream is one word of SplitMix64 state, so seeding one is free."""

from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.worlds.jit import inlined

Stream: TypeAlias = NDArray[np.uint64]

_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / 4096) for i in range(4096)], np.float32)
WORLD, POLICY, BREEDING = range(3)  # one seed gives each of these a stream of its own


def new_stream() -> Stream:
    return np.zeros(1, np.uint64)


def fold(seed: int) -> int:
    """Any seed as one that fits a machine word."""
    return seed % (2**63 - 1)


@inlined
def random_bits(stream: Stream) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word: np.uint64 = stream[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def seed_stream(stream: Stream, seed: int, purpose: int) -> None:
    stream[0] = np.uint64(seed)
    stream[0] = random_bits(stream) ^ np.uint64(purpose)
    stream[0] = random_bits(stream)


@inlined
def chance(stream: Stream) -> float:
    """Uniform on [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def between(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * chance(stream)


@inlined
def below(stream: Stream, count: int) -> int:
    return int(chance(stream) * count)


@inlined
def gaussian(bits: np.uint64) -> float:
    """Standard normal, from 12 random bits: far finer than any sensor's granularity."""
    return float(_QUANTILES[bits & np.uint64(4095)])
