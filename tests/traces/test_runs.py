import pyarrow as pa

import knomic
from knomic.traces.runs import OperatorRuns


def test_runs_end_with_their_episode_and_go_on_over_rows_that_are_no_example():
    operator = ["-", "a/x", "-", "a/x", "a/y", "b", "b", "b", "-", "-"]
    table = pa.table({"episode": [0] * 7 + [1] + [2] * 2, "operator": operator, "sensor.s": range(10)})
    trace = knomic.read_traces(table)
    cut = OperatorRuns.annotated(trace)
    lengths = {path: sorted(runs.lengths.tolist()) for path, runs in cut.runs.items()}
    assert lengths == {(): [1, 2, 7], ("a",): [5], ("a", "x"): [4], ("a", "y"): [1], ("b",): [1, 2]}
    assert [cut.leaves[code] for code in cut.leaf[cut.switch[:-1]]] == [("a", "y"), ("b",)]
