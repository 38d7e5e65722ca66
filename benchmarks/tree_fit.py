"""Fit the tree peer to Parquet traces, as a script written for speed. `learning_speed` times it.

    python -m benchmarks.tree_fit [--inputs-only] FILE...

It has the features of `tree_peer`, vectorised, and a tree for each operator and control, on all cores.
It imports nothing of KnoMic's, checks no input and saves no model.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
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


def fit(tables: list[pa.Table], inputs_only: bool = False) -> list[Any]:
    table = pa.concat_tables(tables, promote_options="permissive")
    features = Features(table, inputs_only)
    controls = {c: codes(table[c]) for c in table.column_names if c.startswith("action.")}
    time, stage = np.asarray(table["time"]), codes(table["operator"])
    before = np.roll(stage, 1)
    before[np.cumsum([0, *map(len, tables[:-1])])] = -1
    entered = time[np.maximum.accumulate(np.where(stage != before, np.arange(len(table)), 0))]
    waited = np.where(before < 0, 0, time - np.roll(entered, 1))
    trees = []
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for each in range(-1, stage.max() + 1):
            if len(rows := np.flatnonzero(before == each)):
                x = features.at(rows, waited[rows])
                trees.append(pool.submit(DecisionTreeClassifier(random_state=0).fit, x, stage[rows]))
            if len(rows := np.flatnonzero(stage == each)):
                x = features.at(rows, time[rows] - entered[rows])
                for name, coded in controls.items():
                    tree, y = target(table[name], coded, rows)
                    trees.append(pool.submit(tree.fit, x, y))
    return [tree.result() for tree in trees]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--inputs-only", action="store_true", help="leave out the differences between inputs")
    args = parser.parse_args()
    print(len(fit([pq.ParquetFile(file).read() for file in args.files], args.inputs_only)), "trees")
