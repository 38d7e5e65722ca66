"""The peer that the learner is measured against: behavioural cloning with scikit-learn's trees."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.harness import Policy, Values, wrap

_FOLDS, _STRENGTHS = 4, 8


def pruned(tree: Any, xs: Any, ys: Any, demos: Sequence[int], scoring: str) -> Any:
    """Fitted with the cost-complexity pruning that does best on held-out demonstrations."""
    from sklearn.model_selection import GridSearchCV, GroupKFold

    alphas = tree.cost_complexity_pruning_path(xs, ys).ccp_alphas.clip(min=0)
    if len(alphas) < 3 or len(set(demos)) < 2:  # no choice but to cut it down to its root
        return tree.fit(xs, ys)
    between = np.unique(np.sqrt(alphas[:-1] * alphas[1:]))
    # Large trees have many weak splits, so the strengths are dense towards the root.
    places = len(between) - np.geomspace(len(between), 1, _STRENGTHS).round().astype(int)
    folds = GroupKFold(min(len(set(demos)), _FOLDS))
    search = GridSearchCV(tree, {"ccp_alpha": between[np.unique(places)]}, scoring=scoring, cv=folds)
    with warnings.catch_warnings(action="ignore"):  # of classes that a fold lacks
        return search.fit(xs, ys, groups=demos).best_estimator_


def learn_trees(tables: Sequence[pa.Table], prune: bool = True) -> Callable[[], Policy]:
    """Behavioural cloning at its best: per stage, one tree for the next stage and one per control.

    It gets the annotations, the time spent in the stage and all same-unit differences. A stage's rare
    endings weigh as much in its pruning as its many other steps.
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

    def fit(column: str, rows: list[tuple[list[float], Any, int]]) -> Callable[[list[float]], Any]:
        xs, ys, demos = zip(*rows, strict=True)

        def grown(tree: Any, targets: Sequence[Any], scoring: str) -> Any:
            x, y = np.array(xs, np.float32), np.array(targets)
            return (pruned(tree, x, y, demos, scoring) if prune else tree.fit(x, y)).tree_

        values = list(dict.fromkeys(ys))
        if len(values) > 12 and all(isinstance(v, float | int) for v in values):
            tree = grown(DecisionTreeRegressor(random_state=0), ys, "neg_mean_squared_error")
            return lambda x: float(tree.predict(np.array([x], np.float32)).item())
        codes = {v: i for i, v in enumerate(values)}
        scoring = "balanced_accuracy" if column == "operator" else "accuracy"
        tree = grown(DecisionTreeClassifier(random_state=0), [codes[y] for y in ys], scoring)
        return lambda x: values[tree.predict(np.array([x], np.float32)).argmax()]

    controls = [c for c in table.column_names if c.startswith("action.")]
    examples: dict[tuple[str, str], list[tuple[list[float], Any, int]]] = {}
    for number, demo in enumerate(tables):
        stage, since = "", 0.0
        for row in demo.to_pylist():
            row.setdefault("operator", "")  # with no annotation there is one stage
            s = {name: row.get(f.name) for name, f in inputs.items()}
            for column in ("operator", *controls):
                example = features(s, row["time"] - since), row.get(column), number
                examples.setdefault((stage, column), []).append(example)
                if column == "operator" and row[column] != stage:
                    stage, since = row[column], row["time"]
    trees = {key: fit(key[1], rows) for key, rows in examples.items()}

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
