"""How a quantity is logged: at a steady rate, only when it changes, or now and then."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cadence = Literal["steady", "changes", "events"]
MISSED = 3.5
"""How many of its usual gaps a steady source may stay silent, and still be thought alive."""
_FEWEST_GAPS = 3
_FEWEST_READINGS = 8  # to tell a quantity that is always changing from a switch
_MOST_READINGS = 50_000  # likewise. Counting them all would take several times the column's memory


def period_of(times: NDArray[Any], share: float = 0.6) -> float | None:
    """The usual gap, if at least this share of the gaps are near it."""
    gaps = np.diff(times)
    if len(gaps := gaps[gaps > 0]) < _FEWEST_GAPS:
        return None
    usual = float(np.median(gaps))
    return usual if np.mean(np.abs(gaps - usual) <= usual / 2) >= share else None


def restated(values: pa.Array, codes: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values after the first are the same as the one before, within their episode."""
    if pa.types.is_nested(values.type) or pa.types.is_null(values.type):
        return np.zeros(max(len(values) - 1, 0), bool)
    same = pc.equal(values[1:], values[:-1]).fill_null(False)
    return np.asarray(np.asarray(same) & (np.diff(codes) == 0))


def cadence_of(times: NDArray[Any], columns: Sequence[pa.Array], codes: NDArray[Any]) -> Cadence:
    """Of the rows on which some of these columns are stated. A thermostat may well switch at even gaps."""
    columns = [each for each in columns if each.null_count < len(each)]
    repeats = np.logical_and.reduce([restated(each, codes) for each in columns]).any()
    samples = (each[:_MOST_READINGS] for each in columns)
    varied = len(times) >= _FEWEST_READINGS and any(2 * len(each.unique()) > len(each) for each in samples)
    if period_of(times) and (repeats or varied):
        return "steady"
    changes = np.count_nonzero(np.diff(codes) == 0)
    return "changes" if changes and not repeats else "events"


def awaiting(
    times: NDArray[Any], codes: NDArray[Any], commanded: NDArray[np.bool_], window: float
) -> NDArray[np.bool_]:
    """The rows that only bring the readings for a command on a later row, of the same scan.

    As steps, they would show the new readings with the old command.
    """
    places = np.where(commanded, np.arange(len(times)), len(times))
    following = np.minimum.accumulate(places[::-1])[::-1]
    wait = times[np.minimum(following, len(times) - 1)] - times
    near = ((wait >= 0) & (wait < window)) | (following == np.arange(len(times)) + 1)
    return np.asarray(
        ~commanded & (following < len(times)) & (codes[np.minimum(following, len(times) - 1)] == codes) & near
    )
