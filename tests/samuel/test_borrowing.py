import sys
from typing import NamedTuple

import numba
import numpy as np

from knomic.interfaces.worlds.borrowing import borrowed


class Inner(NamedTuple):
    rows: np.ndarray


class Outer(NamedTuple):
    inner: Inner
    strided: np.ndarray
    factor: float


def test_a_borrowed_array_shares_its_memory_and_holds_no_reference():
    view_of = numba.njit(lambda arrays: borrowed(arrays))
    rows, strided = np.zeros((2, 3)), np.arange(6)[::2]
    references = sys.getrefcount(rows)
    view = view_of(Outer(Inner(rows), strided, 0.5))
    view.inner.rows[1, 2] = 7
    assert rows.tolist() == [[0, 0, 0], [0, 0, 7]]
    assert (view.strided.tolist(), view.factor) == ([0, 2, 4], 0.5)
    assert sys.getrefcount(rows) == references
