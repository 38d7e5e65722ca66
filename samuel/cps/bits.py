"""Sets of up to 63 small numbers, as the bits of a non-negative integer."""

from knomic.interfaces.worlds.jit import inlined
from knomic.interfaces.worlds.streams import Stream, below

WORD = 63  # rules to a word


@inlined
def has(bits: int, member: int) -> bool:
    return (bits >> member) & 1 == 1


@inlined
def count(bits: int) -> int:
    total = 0
    while bits:  # LLVM makes one instruction of this
        bits &= bits - 1
        total += 1
    return total


@inlined
def lowest(bits: int) -> int:
    """Of a set that is not empty."""
    return count(~bits & (bits - 1))


@inlined
def any_member(bits: int, stream: Stream) -> int:
    if bits & (bits - 1):
        for _ in range(below(stream, count(bits))):
            bits &= bits - 1
    return lowest(bits)
