"""Whole columns of plainly written numbers."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc


def plain_numbers(texts: pa.Array) -> pa.Array | None:
    """None if a cell is anything else, or if the cells may be codes, such as 007."""
    with suppress(pa.ArrowInvalid):
        whole = texts.cast(pa.int64())
        padded = pc.and_(pc.starts_with(texts, "0"), pc.not_equal(texts, "0"))
        return None if pc.any(padded).as_py() else whole
    with suppress(pa.ArrowInvalid):
        numbers = texts.cast(pa.float64())
        return numbers if pc.any(pc.match_substring(texts, ".")).as_py() else None
    return None


def has_decimals(texts: pa.Array, mark: str) -> bool:
    """Whether some cell puts it beyond doubt that `mark` is the decimal mark."""
    pattern = rf"^[-+]?(\d*[{mark}](\d{{1,2}}|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+)([eE][-+]?\d+)?$"
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())
