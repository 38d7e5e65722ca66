"""Tables as other programs write them: with an index, in parts and partitions, under near-miss names."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knomic import KnomicError, annotate, import_log, read_traces
from tests.traces.helpers import contents, knomic, values

STEPS = np.tile(np.arange(12), 3)
RUNS = pd.DataFrame(
    {
        "episode": np.repeat([0, 1, 2], 12),
        "time": STEPS * 0.5,
        "operator": np.where(STEPS % 6 < 3, "job/fill", "job/drain"),
        "sensor.level": np.arange(36.0),
        "sensor.valve": STEPS % 4 < 2,
        "param.goal": np.repeat([5.0, 7.0, 5.0], 12),
        "param.tank": np.repeat(["1", "2", "2"], 12),
        "action.pump": STEPS % 2,
    }
)
ONE = RUNS[:12].drop(columns="episode")
UNTIMED = ONE.drop(columns="time")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def same(sources, frame):
    return contents(read_traces(sources)) == contents(read_traces(frame))


def in_parts(frame, rows, name="part-{}.parquet"):
    for number, start in enumerate(range(0, len(frame), rows)):
        path = Path("runs", name.format(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        frame[start : start + rows].to_parquet(path, index=False)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(0, 60, 5, name="time"),
        pd.RangeIndex(0, 60, 5, name="Time"),
        pd.Index(np.arange(12) * 5.0, name="time"),
        pd.date_range("2024-01-01", periods=12, freq="5s"),
        pd.timedelta_range(0, periods=12, freq="5s", name="elapsed"),
    ],
)
def test_an_index_is_the_time(index):
    frame = UNTIMED.set_axis(index)
    frame.to_parquet("a.parquet")
    Path("marks").write_text("0 job")
    for source in ("a.parquet", frame, pa.Table.from_pandas(frame), annotate("a.parquet", "marks")[0].path):
        assert read_traces(source).time.tolist() == list(range(0, 60, 5))


def test_an_index_is_a_column_to_import():
    pd.DataFrame({"x": [1, 2], "u": [3, 4]}, pd.RangeIndex(0, 10, 5, name="t")).to_parquet("log.parquet")
    assert read_traces(import_log("log.parquet", time="t", action="u").path).time.tolist() == [0, 5]


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(0, 60, 5), pd.RangeIndex(12, name="tick"), np.arange(12) / 2]
)
def test_any_other_index_is_named(index, caplog):
    UNTIMED.set_axis(index).to_parquet("a.parquet")
    read_traces("a.parquet")
    assert "pandas index" in caplog.text


def test_an_index_that_was_lost_is_refused():
    table = pa.Table.from_pandas(UNTIMED.set_axis(pd.RangeIndex(0, 60, 5, name="time")))
    with pytest.raises(KnomicError, match="lost its pandas index 'time'"):
        read_traces(table.slice(3))


@pytest.mark.parametrize(
    "columns",
    [["episode"], ["param.goal"], ["param.tank", "episode"], ["operator"], ["sensor.valve"], ["time"]],
)
def test_partitions_are_columns(columns, caplog):
    RUNS.to_parquet("runs", partition_cols=columns, index=False)
    Path("runs/_SUCCESS").touch()
    for source in ("runs", "runs/*", "runs/**/*.parquet", list(Path("runs").rglob("*.parquet"))):
        assert same(source, RUNS)
    assert not caplog.text


def test_partition_values_have_one_type_and_may_be_absent():
    for folder in ("007", "12", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"):
        in_parts(ONE, 12, f"param.code={folder}/data.parquet")
    assert set(values(read_traces("runs"), "code")) == {"007", "12", "a/b", None}


@pytest.mark.parametrize("dropped", [[], ["time"]])
@pytest.mark.parametrize("name", ["part-{}.parquet", "data_{}.parquet", "day={}/a.parquet"])
@pytest.mark.parametrize("rows", [1, 5, 20])
def test_an_episode_that_spans_parts_stays_one(dropped, name, rows):
    in_parts(frame := RUNS.drop(columns=dropped), rows, name)
    assert same("runs", frame)


def test_parts_may_be_shuffled_or_have_no_episode_column():
    in_parts(RUNS.sample(frac=1, random_state=0), 10)
    assert same("runs", RUNS)
    in_parts(ONE, 5, "one/part-{}.parquet")
    assert same("runs/one", ONE)


@pytest.mark.parametrize("dropped", [[], ["time"], ["episode"], ["episode", "time"]])
@pytest.mark.parametrize("name", ["part-{}.parquet", "run={}/part-0.parquet", "day{}.parquet"])
def test_runs_that_start_again_stay_apart(dropped, name):
    run = (RUNS[:12] if "episode" in dropped else RUNS).drop(columns=dropped)
    in_parts(pd.concat([run, run]), len(run), name)
    assert same("runs", [run, run])


def test_rows_whose_order_is_lost_are_refused():
    RUNS.drop(columns="time").to_parquet("runs", partition_cols=["operator"], index=False)
    with pytest.raises(KnomicError, match="order of its rows"):
        read_traces("runs")


def test_a_data_set_can_be_imported_and_annotated():
    RUNS.to_parquet("hive", partition_cols=["param.goal", "episode"], index=False)
    in_parts(RUNS, 5)
    for folder in ("hive", "runs"):
        assert same(import_log(folder).path, RUNS)
        annotate(folder, output=f"{folder}-marked", suggested=True)
        assert contents(read_traces(f"{folder}-marked"))[0].keys() == contents(read_traces(RUNS))[0].keys()
        assert [each.stop - each.start for each in read_traces(f"{folder}-marked").episodes] == [12] * 3


@pytest.mark.parametrize("name", ["{}.parquet", "file-{:03}.parquet"])
def test_ids_and_times_show_the_parts_under_any_name(name):
    in_parts(RUNS, 5, name)
    assert same("runs", RUNS)


@pytest.mark.parametrize(("ids", "later"), [([0, 1, 2], 0), ([0, 1, 2], 100), ([0], 6)])
def test_files_that_number_their_own_episodes_stay_apart(ids, later):
    first = RUNS[RUNS.episode.isin(ids)]
    in_parts(pd.concat([first, first.assign(time=first.time + later)]), len(first), "day-{}.parquet")
    assert [each.stop - each.start for each in read_traces("runs").episodes] == [12] * 2 * len(ids)


def saved(frame, suffix):
    (frame.to_csv if suffix == "csv" else frame.to_parquet)(f"a.{suffix}", index=False)
    return f"a.{suffix}"


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_letter_case_and_padding_do_not_matter(suffix):
    frame = RUNS.drop(columns="param.tank")
    titles = {"operator": "Operator", "time": " TIME", "episode": "Episode", "sensor.level": "Sensor.level"}
    assert same(saved(frame.rename(columns=titles), suffix), frame)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize(
    ("title", "meant"),
    [("sensors.level", "sensor.level"), ("Actions.pump", "action.pump"), ("parameter.goal", "param.goal")],
)
def test_a_misnamed_column_is_named_and_never_learned_from(suffix, title, meant, caplog):
    frame = ONE.drop(columns="param.tank")
    assert same(saved(frame.rename(columns={meant: title}), suffix), frame.drop(columns=meant))
    assert f"{title!r} is not read. To have it read, name it {meant!r}" in caplog.text


def test_a_column_that_cannot_be_what_it_is_called_is_only_named(caplog):
    plain = pd.DataFrame({"sensor.x": [1, 2], "action.u": [3, 4]})
    assert same(saved(plain.assign(Time="noon", Operator=7, traction=1, fraction=0.5), "parquet"), plain)
    assert [record.args[1] for record in caplog.records] == ["the column 'Operator'", "the column 'Time'"]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_other_near_misses_are_named_once(suffix, caplog):
    titles = {"sensor.level": "sensor_level", "sensor.valve": "senor.valve", "operator": "opertor"}
    titles |= {"time": "timestamp", "episode": "episode_id"}
    frame = RUNS[:12].drop(columns="param.tank").rename(columns=titles).assign(notes="x")
    read_traces([saved(frame, suffix), frame])
    assert len(caplog.records) == len(titles)
    for meant, title in titles.items():
        assert f"{title!r} is not read. To have it read, name it {meant!r}" in caplog.text


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array(["a", None], pa.string_view()), ["a", None]),
        (pa.array(np.array([0.5, np.nan], np.float16)), [0.5, None]),
        (pa.array([Decimal("0.1"), None], pa.decimal256(60, 30)), [0.1, None]),
        (pa.array([Decimal(7), Decimal(2**64 - 1)], pa.decimal128(38)), [7, 2**64 - 1]),
        (pa.array([Decimal(-7), Decimal(10**30)], pa.decimal128(38)), [-7.0, 1e30]),
        (pa.array([Decimal(10**30), Decimal(10**30 + 1)]), [str(10**30), str(10**30 + 1)]),
    ],
)
def test_rare_types_are_read_and_imported(column, expected):
    table = pa.table({"sensor.x": column, "action.u": [1, 2]})
    assert repr(values(read_traces(table), "x")) == repr(expected)
    try:
        pq.write_table(table, "log.parquet")
    except pa.ArrowNotImplementedError:
        pytest.skip("This pyarrow cannot write the type.")
    assert knomic("import", "log.parquet", "--missing", "-999").exit_code == 0
    for source in ("log.parquet", "traces"):
        assert repr(values(read_traces(source), "x")) == repr(expected)


def test_maps_are_flattened_and_bytes_must_be_ignored():
    gauges = pa.array([[("a", 1)], [("a", 2)]], pa.map_(pa.string(), pa.int8()))
    pq.write_table(pa.table({"gauge": gauges, "raw": [b"\xff", b"a"], "u": [1, 2]}), "log.parquet")
    with pytest.raises(KnomicError, match="holds no bytes"):
        import_log("log.parquet", action="u", missing="-")
    assert values(read_traces(import_log("log.parquet", action="u", ignore="raw").path), "gauge.a") == [1, 2]


def test_string_views_in_interleaved_episodes():
    table = pa.table({"episode": [0, 1, 0], "sensor.x": pa.array(["a", "b", "c"], pa.string_view())})
    assert values(read_traces(table), "x") == ["b", "a", "c"]


def test_an_import_never_replaces_an_annotated_copy():
    import_log(saved(ONE, "csv"))
    Path("marks").write_text("0 job")
    annotate("traces", "marks")
    with pytest.raises(KnomicError, match="annotated copy"):
        import_log("a.csv", "annotated", force=True)
