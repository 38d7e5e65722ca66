"""The peer that the learner is measured against: behavioural cloning with scikit-learn's trees."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.harness import Policy, Values, wrap


def learn_trees(tables: Sequence[pa.Table]) -> Callable[[], Policy]:
    """Behavioural cloning at its best: per stage, one tree for the next stage and one per control.

    It gets the annotations, the time spent in the stage and all same-unit differences.
    """
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    table = pa.concat_tables(tables, promote_options="permissive")
    inputs = {f.name.partition(".")[2]: f for f in table.schema if f.name[:6] in ("sensor", "param.")}
    symbols = [
        (name, value)
        for name, f in inputs.items()
        if pa.types.is_string(f.type)
        for value in table[f.name].unique().to_pylist()
    ]
    numbers = [name for name, f in inputs.items() if not pa.types.is_string(f.type)]
    unit = {name: (inputs[name].metadata or {}).get(b"unit") for name in numbers}
    pairs = [(a, b) for a, b in itertools.combinations(numbers, 2) if unit[a] == unit[b]]

    def features(s: Values, elapsed: float) -> list[float]:
        x = {n: 1e9 if s.get(n) is None else float(s[n]) for n in numbers}
        gaps = [wrap(x[a] - x[b]) if unit[a] == b"deg" else x[a] - x[b] for a, b in pairs]
        timers = [elapsed - x[n] for n in numbers if unit[n] == b"s"]
        return [*x.values(), *gaps, elapsed, *timers, *(s.get(n) == v for n, v in symbols)]

    def fit(xs: list[list[float]], ys: list[Any]) -> Callable[[list[float]], Any]:
        values = list(dict.fromkeys(ys))
        if len(values) > 12 and all(isinstance(v, float | int) for v in values):
            tree = DecisionTreeRegressor(random_state=0).fit(xs, ys).tree_
            return lambda x: float(tree.predict(np.array([x], np.float32)).item())
        codes = {v: i for i, v in enumerate(values)}
        tree = DecisionTreeClassifier(random_state=0).fit(xs, [codes[y] for y in ys]).tree_
        return lambda x: values[tree.predict(np.array([x], np.float32)).argmax()]

    controls = [c for c in table.column_names if c.startswith("action.")]
    examples: dict[tuple[str, str], tuple[list[list[float]], list[Any]]] = {}
    for demo in tables:
        stage, since = "", 0.0
        for row in demo.to_pylist():
            row.setdefault("operator", "")  # with no annotation there is one stage
            s = {name: row.get(f.name) for name, f in inputs.items()}
            for column in ("operator", *controls):
                xs, ys = examples.setdefault((stage, column), ([], []))
                xs.append(features(s, row["time"] - since))
                ys.append(row.get(column))
                if column == "operator" and row[column] != stage:
                    stage, since = row[column], row["time"]
    trees = {key: fit(xs, ys) for key, (xs, ys) in examples.items()}

    def fresh() -> Policy:
        stage, since = "", 0.0

        def act(s: Values, time: float) -> Values:
            nonlocal stage, since
            x = features(s, time - since)
            following = trees[stage, "operator"](x) if (stage, "operator") in trees else stage
            if following != stage:
                stage, since, x = following, time, features(s, 0.0)
            return {c.removeprefix("action."): trees[stage, c](x) for c in controls}

        return act

    return fresh
