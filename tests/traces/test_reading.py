import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knomic import KnomicError, read_traces
from knomic.interfaces.columns import Column
from tests.traces.helpers import FILES, contents, operators, values

NAN = float("nan")


def with_unit(title, cells, unit):
    array = pa.array(cells)
    return pa.table([array], schema=pa.schema([pa.field(title, array.type, metadata={"unit": unit})]))


def saved(folder, *tables, **options):
    for number, table in enumerate(tables):
        pq.write_table(pa.table(table), folder / f"{number}.parquet", **options)
    return folder


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([1, None, -3], pa.int8()), [1, None, -3]),
        (pa.array([2**64 - 1, None, 0], pa.uint64()), [2**64 - 1, None, 0]),
        (pa.array([2**53 + 1, 2**53, -(2**63)]), [2**53 + 1, 2**53, -(2**63)]),
        (pa.array([1e-9, NAN, -np.inf]), [1e-9, None, -np.inf]),
        (pa.array([0.5, None, 2.0], pa.float32()), [0.5, None, 2.0]),
        (pa.array(np.array([0.5, 1, 2], np.float16)), [0.5, 1.0, 2.0]),
        (pa.array([Decimal("0.30"), None, Decimal("1.15")]), [0.3, None, 1.15]),
        (pa.array([Decimal(7), None, Decimal(-2)]), [7, None, -2]),
        (pa.array([True, None, False]), [True, None, False]),
        (pa.array(["007", None, ""]), ["007", None, ""]),
        (pa.array(["true", None, "é|\n"], pa.large_string()), ["true", None, "é|\n"]),
        (pa.array(["b", None, "a"], pa.string_view()), ["b", None, "a"]),
        (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
        (pa.array([5, None, 5]).dictionary_encode(), [5, None, 5]),
        (pa.array([timedelta(seconds=1.5), None, timedelta(0)]), [1.5, None, 0.0]),
        (pa.nulls(3), [None] * 3),
    ],
)
def test_each_type_keeps_its_values(tmp_path, array, expected):
    if pa.types.is_string_view(array.type):
        pytest.importorskip("pyarrow", "21", "An older one cannot write this type.")
    table = pa.table({"other": [{"a": 1, "b": [2]}] * 3, "sensor.x": array})
    sliced = pa.concat_tables([table] * 5).combine_chunks().slice(9, 3)
    for source in table, sliced, saved(tmp_path, table, row_group_size=2), read_traces(table).to_table():
        assert repr(values(read_traces(source), "x")) == repr(expected)


def test_annotations_repeat_within_their_episode_only():
    annotations = ["a/b", None, "-", None, "a\\/b", None, "c"]
    trace = read_traces({"episode": [7] * 5 + [8] * 2, "operator": annotations, "sensor.x": range(7)})
    assert trace.paths == ((), ("a", "b"), ("a/b",), ("c",))
    assert trace.operator.tolist() == [0, 3, 1, 1, -1, -1, 2]
    assert trace.time.tolist() == [0, 1, 0, 1, 2, 3, 4]
    assert [episode.name for episode in trace.episodes] == ["table 1, episode 8", "table 1, episode 7"]


def test_interleaved_episodes_and_integer_operators():
    trace = read_traces({"episode": list("ababa"), "operator": [1, 2, None, None, 3], "sensor.x": range(5)})
    assert values(trace, "x") == [1, 3, 0, 2, 4]
    assert operators(trace) == ["2", "2", "1", "1", "3"]


@pytest.mark.parametrize(
    "time",
    [
        pa.array([1_700_000_000 * 10**9 + 1, 1_700_000_000 * 10**9 + 100_000_001], pa.timestamp("ns", "UTC")),
        pa.array([datetime(2024, 1, 1, 23, 59, 59, 950_000), datetime(2024, 1, 2, 0, 0, 0, 50_000)]),
        pa.array([0, 100], pa.duration("ms")),
        pa.array([5000, 5100], pa.time32("ms")),
        pa.array([Decimal("0.0"), Decimal("0.1")]),
    ],
)
def test_time_becomes_seconds(time):
    assert read_traces({"time": time, "sensor.x": [1, 2]}).time.tolist() == [0, 0.1]


def test_time_in_another_unit():
    assert read_traces(with_unit("time", [0, 20], "ms").append_column("sensor.x", [[1, 2]])).time[1] == 0.02


def test_columns_merge_across_files():
    trace = read_traces(
        [
            {"sensor.x": [1], "sensor.mode": [NAN], "action.fire": [True], "param.n": [3]},
            with_unit("sensor.x", [2.5, 3.0], "m").append_column("sensor.mode", [["on", "off"]]),
            {"sensor.x": pa.nulls(3, pa.string()), "param.n": [None, 4, None]},
        ]
    )
    assert trace.inputs["x"].column == Column("sensor", "x", "float", "m")
    assert values(trace, "x") == [1, 2.5, 3, None, None, None]
    assert values(trace, "mode") == [None, "on", "off", None, None, None]
    assert values(trace, "fire") == [True] + [None] * 5
    assert repr(values(trace, "n")) == repr([3, None, None, 4, 4, 4])


def test_order_depends_on_content_alone():
    episodes = [
        {"sensor.a": [1, 1], "sensor.b": [word, "z"], "sensor.c": [nan, 0.0], "operator": ["go", operator]}
        for word, nan, operator in [("q", NAN, "go"), ("p", -NAN, "go"), ("p", NAN, "stop"), ("r", 1.0, "go")]
    ]
    expected = contents(read_traces(episodes))
    assert all(contents(read_traces(list(each))) == expected for each in permutations(episodes))
    assert contents(read_traces(read_traces(episodes).to_pandas())) == expected


def test_every_kind_of_source(tmp_path):
    tables = [{"sensor.x": [1, 2], "operator": ["a", "b"]}, {"sensor.x": [3], "operator": ["c"]}]
    saved(tmp_path, *tables)
    (tmp_path / "notes.txt").write_text("no trace")
    (tmp_path / "._0.parquet").write_text("no trace")
    expected = contents(read_traces(tables))
    for sources in (
        tmp_path,
        str(tmp_path / "*.parquet"),
        [tmp_path, tmp_path / "0.parquet"],
        tmp_path.glob("?.parquet"),
        [pd.DataFrame(tables[0]).astype({"operator": "category"}), read_traces(tables[1])],
    ):
        assert contents(read_traces(sources)) == expected


def test_hints_apply_before_validation():
    tables = [
        with_unit("sensor.x", [1, 2], unit)
        .append_column("param.p", [[1, 2]])
        .append_column("sensor.l", [[[1], [2]]])
        for unit in ("ft", "feet")
    ]
    trace = read_traces(tables, ignore=["p", "l"], units={"x": "ft"})
    assert [each.column for each in trace.inputs.values()] == [Column("sensor", "x", "int", "ft")]
    with pytest.raises(KnomicError, match="Did you mean 'altitude'"):
        read_traces(FILES / "clean.csv", ignore=["altitud"])


def of_format(version, domain="lift"):
    return pa.table({"sensor.x": [1]}, metadata={"knomic.format": version, "knomic.domain": domain})


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([{"sensor.x": [1]}, {"sensor.x": ["a"]}], r"numbers in .*0.parquet, but text in .*1.parquet"),
        ([{"sensor.x": [1]}, {"sensor.x": [True]}], "numbers in .* but booleans"),
        ([with_unit("sensor.x", [1], "m"), with_unit("sensor.x", [1], "ft")], "is in m in .* but in ft in"),
        ([{"sensor.x": [1, 2, 3], "time": [0, 2, 1]}], "row 3: time runs backwards, from 2.0 to 1.0"),
        ([{"sensor.x": [1, 2], "time": [0, None]}], "row 2: the time is missing"),
        ([{"sensor.x": [1, 2], "time": [0, NAN]}], "row 2: the time is nan"),
        ([{"sensor.x": [1], "time": ["noon"]}], "'time' holds .*text"),
        ([{"param.p": ["a", "a", "b"]}], "row 3: the parameter 'p' changes from 'a' to 'b'"),
        ([{"sensor.x": [1], "param.x": [1]}], "both a sensor and a parameter"),
        ([{"sensor.x": [[1, 2]]}], "'sensor.x' holds list"),
        ([{"action.x": [{"a": 1}]}], "'action.x' holds struct"),
        ([{"sensor.x": [b"\xff"]}], "'sensor.x' holds .*binary"),
        ([{"sensor.x": pa.array([], pa.int64())}], "has no rows"),
        ([{"x": [1]}], "knomic import"),
        ([pa.table([[1], [2]], ["sensor.x"] * 2)], "2 columns named 'sensor.x'"),
        ([of_format("2")], "trace format 2"),
        ([of_format("1"), of_format("1", "doom")], "different domains: .*lift and .*doom"),
        ([{"sensor.x": [1]}, {"sensor.y": [1]}], "different domains"),
        ([], "holds no Parquet or CSV"),
    ],
)
def test_bad_traces_are_named(tmp_path, tables, message):
    with pytest.raises(KnomicError, match=message):
        read_traces(saved(tmp_path, *tables))


@pytest.mark.parametrize("kept", [0, 3, 100, -1])
def test_a_truncated_file_is_named(tmp_path, kept):
    file = tmp_path / "cut.parquet"
    file.write_bytes((FILES / "format-1.parquet").read_bytes()[:kept])
    with pytest.raises(KnomicError, match=r"cut\.parquet is not a whole Parquet file"):
        read_traces(file)


def test_too_large_a_trace_is_refused_before_it_is_read():
    with pytest.raises(KnomicError, match="the limit is 1,000,000,000 cells"):
        read_traces({"sensor.x": pa.chunked_array([pa.nulls(10**6)] * 1000)})


def test_a_mistyped_file_gets_a_suggestion():
    with pytest.raises(KnomicError, match=r"Did you mean 'clean\.csv'"):
        read_traces(FILES / "claen.csv")


@pytest.mark.parametrize("name", ["format-1.parquet", "format-1-unfinished.parquet"])
def test_format_1_opens(name):
    trace = read_traces(FILES / name)
    assert trace.inputs["height"].column == Column("sensor", "height", "float", "m")
    assert (values(trace, "height"), values(trace, "floor")) == ([0, 1, 2, 3], [3] * 4)
    assert values(trace, "door") == [None, None, None, True]
    assert operators(trace) == ["serve/rise"] * 3 + ["serve/open"]
    assert trace.episodes[0].metadata["domain"] == "lift"


def test_parquet_needs_no_slow_import():
    code = (
        f"import sys, knomic; knomic.read_traces({str(FILES / 'format-1.parquet')!r});"
        "print({'pandas', 'pyarrow.dataset'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_select_and_display():
    trace = read_traces(
        [{"sensor.<x>": [1], "operator": ["a"]}, {"sensor.<x>": [2, None], "operator": ["b/c", "-"]}]
    )
    second = trace.select([1])
    assert (values(second, "<x>"), second.paths, second.operator.tolist()) == (
        [2, None],
        (("b", "c"),),
        [0, -1],
    )
    assert (second.episodes[0].start, second.episodes[0].stop, second.episodes[0].name) == (0, 2, "table 2")
    assert str(trace.to_pandas()["sensor.<x>"].dtype) == "Int64"
    assert repr(trace) == "Trace(episodes=2, rows=3, inputs=1, actions=0, operators=3)"
    assert "<td>&lt;x&gt;</td>" in trace._repr_html_()
