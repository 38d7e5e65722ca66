"""Fit the tree peer to Parquet traces, as a script written for speed. `learning_speed` times it.

    python -m benchmarks.tree_fit [--inputs-only] [--cross-validate] FILE...

It has the features of `tree_peer`, vectorised, and a tree for each operator and control, on all cores.
It imports nothing of KnoMic's, checks no input and saves no model. To cross-validate, it fits again
without the files of each of the verdict's folds, and scores each tree on those.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

Array = NDArray[Any]


def codes(column: pa.ChunkedArray) -> Array:
    """Each value's number, with null as one more value."""
    return np.asarray(column.combine_chunks().dictionary_encode(null_encoding="encode").indices)


class Features:
    def __init__(self, table: pa.Table, inputs_only: bool) -> None:
        inputs = [f for f in table.schema if f.name.startswith(("sensor.", "param."))]
        numeric = [f for f in inputs if not pa.types.is_string(f.type)]
        self.numbers = np.array([table[f.name].cast("double").fill_null(1e9) for f in numeric], np.float32)
        symbols = (codes(table[f.name]) for f in inputs if pa.types.is_string(f.type))
        self.flags = [column == code for column in symbols for code in range(column.max() + 1)]
        self.units = [] if inputs_only else [(f.metadata or {}).get(b"unit") for f in numeric]

    def at(self, rows: Array, elapsed: Array) -> Array:
        x, units = self.numbers[:, rows], self.units
        pairs = [(a, b) for a, b in combinations(range(len(units)), 2) if units[a] == units[b]]
        gaps = [(x[a] - x[b] + 180) % 360 - 180 if units[a] == b"deg" else x[a] - x[b] for a, b in pairs]
        timers = [elapsed - x[n] for n, unit in enumerate(units) if unit == b"s"]
        return np.array([*x, *gaps, elapsed, *timers, *(flag[rows] for flag in self.flags)], np.float32).T


def target(column: pa.ChunkedArray, coded: Array, rows: Array) -> tuple[Any, Array]:
    """The kind of tree for one column, and what it is to predict."""
    if not pa.types.is_string(column.type) and len(np.unique(coded[rows])) > 12:
        values = column.take(rows)
        if not values.null_count:
            return DecisionTreeRegressor(random_state=0), np.asarray(values)
    return DecisionTreeClassifier(random_state=0), coded[rows]


def verdict_folds(count: int) -> list[range]:
    """Every fourth demonstration, as often as it takes to leave four out."""
    folds: list[range] = []
    while sum(map(len, folds)) < min(count, 4):
        folds.append(range(len(folds), count, 4))
    return folds


def validated(tree: Any, x: Array, y: Array, demos: Array, folds: Sequence[range]) -> Any:
    """Fitted to all rows, with its `errors` on each fold that holds some of them but not all."""
    tree.errors = [
        np.mean(clone(tree).fit(x[~out], y[~out]).predict(x[out]) != y[out])
        for out in (np.isin(demos, fold) for fold in folds)
        if 0 < out.sum() < len(out)
    ]
    return tree.fit(x, y)


def fit(tables: list[pa.Table], inputs_only: bool = False, folds: Sequence[range] = ()) -> list[Any]:
    table = pa.concat_tables(tables, promote_options="permissive")
    features = Features(table, inputs_only)
    controls = {c: codes(table[c]) for c in table.column_names if c.startswith("action.")}
    time, stage = np.asarray(table["time"]), codes(table["operator"])
    before = np.roll(stage, 1)
    before[np.cumsum([0, *map(len, tables[:-1])])] = -1
    entered = time[np.maximum.accumulate(np.where(stage != before, np.arange(len(table)), 0))]
    waited = np.where(before < 0, 0, time - np.roll(entered, 1))
    trees, demos = [], np.repeat(np.arange(len(tables)), [len(each) for each in tables])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for each in range(-1, stage.max() + 1):
            if len(rows := np.flatnonzero(before == each)):
                x = features.at(rows, waited[rows])
                tree = DecisionTreeClassifier(random_state=0)
                trees.append(pool.submit(validated, tree, x, stage[rows], demos[rows], folds))
            if len(rows := np.flatnonzero(stage == each)):
                x = features.at(rows, time[rows] - entered[rows])
                for name, coded in controls.items():
                    tree, y = target(table[name], coded, rows)
                    trees.append(pool.submit(validated, tree, x, y, demos[rows], folds))
    return [tree.result() for tree in trees]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--inputs-only", action="store_true", help="leave out the differences between inputs")
    parser.add_argument("--cross-validate", action="store_true", help="on the folds of the verdict")
    args = parser.parse_args()
    folds = verdict_folds(len(args.files)) if args.cross_validate else []
    print(len(fit([pq.ParquetFile(file).read() for file in args.files], args.inputs_only, folds)), "trees")
