import json
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knomic import KnomicError, import_log, read_traces
from tests.traces.helpers import FILES, contents, operators, values

CLEAN = "t,phase,alt,gear,thr\n0,up,0.5,DOWN,0.95\n1,up,1200.25,UP,-0.6\n2,level,1500.0,UP,\n"


def test_a_spreadsheet_reads_like_the_clean_file():
    clean = read_traces(FILES / "clean.csv")
    assert (values(clean, "altitude")[1], clean.inputs["cruise"].column.unit) == (120.5, "ft")
    assert contents(read_traces(FILES / "spreadsheet.csv")) == contents(clean)


def test_the_avionics_log(imported):
    options = "--time Date --time Time --operator phase --param cruise --action thr"
    trace, clean = imported((FILES / "avionics.csv").read_bytes(), options), read_traces(FILES / "clean.csv")
    assert trace.time.tolist() == list(range(24))
    assert (values(trace, "Alt"), operators(trace)) == (values(clean, "altitude"), operators(clean))
    assert [each.column.unit for each in trace.inputs.values()] == ["ft", "ft", ""]
    assert "Dropped the last row (29)" in imported.output


def test_slow_channels_are_held(imported):
    trace = imported((FILES / "slow-channels.csv").read_bytes(), "--param cruise --action thr --hold")
    assert values(trace, "GEAR") == values(read_traces(FILES / "clean.csv"), "gear")


def test_hold_keeps_nan_and_stays_within_an_episode(imported):
    text = "episode,x,a\n1,1.5,1\n1,,\n1,NaN,\n1,,\n1,2.5,\n2,,2\n"
    trace = imported(text, "--action a --hold")
    assert values(trace, "x") == [None, 1.5, 1.5, None, None, 2.5]
    assert values(trace, "a") == [2, 1, None, None, None, None]
    assert values(imported(text, "--action a --hold-column a"), "a") == [2, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace("\n", ",\n"), ""),
        (CLEAN.replace(",", "\t"), ""),
        (CLEAN.replace(",", "  ,  "), ""),
        (CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"), ""),
        (CLEAN.replace("1200.25", '"1,200.25"').replace("-", "\u2212"), ""),
        ("\ufeffFlight 3, evening\nPilot,A,B,C,D\n\n" + CLEAN + "\n,,,,\n", ""),
        ("# " + CLEAN, ""),
        (CLEAN.replace("\n1,", '\n# a "remark, in passing\n1,'), ""),
        (CLEAN.replace("\n1,", "\nt,phase,alt,gear,thr\n1,"), ""),
        (CLEAN.replace("thr\n", "thr\n-,,-,,-\n"), ""),
        (CLEAN.replace("1,up", "1, UP").replace("0,UP", "0,up").replace("thr", "thr "), ""),
        (CLEAN + "3,lev", ""),
        (CLEAN + '3,"lev\0\0', ""),
        (CLEAN + "Total,,2700.75,,\n", "--skip-row 5"),
        (CLEAN.replace("UP,\n", "UP\n"), "--short-rows pad"),
        (CLEAN.replace("UP,\n", "UP,-999.0\n"), "--missing -999"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(imported, text, options):
    roles = "--time T --operator phase --action thr "
    clean = imported(CLEAN, roles)
    assert values(clean, "alt") == [0.5, 1200.25, 1500]
    assert contents(imported(text, roles + options)) == contents(clean)


@pytest.mark.parametrize(
    "header",
    [
        "time,x,a\nms,ft,-\n",
        "time,x,a\n[ms],[ft],\n",
        "time,x,a\n#ms,ft,\n",
        "ms,ft,\ntime,x,a\n",
        "time (ms),x [FT],a\n",
    ],
)
def test_units(imported, header):
    trace = imported(header + "0,1,2\n20,2,3\n", "--action a")
    assert (trace.time.tolist(), trace.inputs["x"].column.unit) == ([0, 0.02], "ft")


def one_column(name, cells, delimiter=";"):
    return f"{name}{delimiter}a\n" + "".join(f"{cell}{delimiter}1\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["007", "12"], "", ["007", "12"]),
        (["007", "12"], "--number x", [7, 12]),
        (["TRUE", "false", "NA"], "", [True, False, None]),
        (["TRUE", "false"], "--text x", ["TRUE", "false"]),
        (["none", "NA", "#1"], "", ["none", "NA", "#1"]),
        (["9007199254740993", "-1"], "", [9007199254740993, -1]),
        (["1e-9", "-inf", "n/a"], "", [1e-9, -np.inf, None]),
        (['"a;""b""\n#c"', "<x>", "s1", "true"], "", ['a;"b"\n#c', "<x>", "s1", "true"]),
        (["1,250", "980"], "--decimal ,", [1.25, 980.0]),
        (["1,250", "980"], "--decimal .", [1250, 980]),
        (["95 %", "2,5 %"], "--number x", [95.0, 2.5]),
    ],
)
def test_cells_keep_their_meaning(imported, cells, options, expected):
    assert repr(values(imported(one_column("x", cells), f"--action a {options}"), "x")) == repr(expected)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["23:59:59.5", "00:00:01"], ""),
        (["11:59:59.5 PM", "12:00:01 AM"], ""),
        (["59:59,5", "60:01,0"], ""),
        (["2024-03-31T01:59:59.5+01:00", "2024-03-31T03:00:01+02:00"], ""),
        (["05.06.2024 23:59:59,5", "06.06.2024 00:00:01"], ""),
        (["6/5/24 11:59:59.5 PM", "6/6/24 12:00:01 AM"], ""),
        (["23:59:59.5 Wed 05/06/2024", "00:00:01 Thu 06/06/2024"], ""),
        (["5 Mar 2024 10:00:00.5", "5 Mar 2024 10:00:02"], ""),
        (["1717631999.5", "1717632001"], ""),
        (["1717631999500", "1717632001000"], ""),
        (["1717631999500000", "1717632001000000"], ""),
        (["0", "1500"], "--time-unit ms"),
        (["45356.5", "45356.5000173611"], "--time-unit d"),
        (["235959_5", "000001_0"], "--time-format %H%M%S_%f"),
    ],
)
def test_times(imported, cells, options):
    assert imported(one_column("time", cells), f"--action a {options}").time.tolist() == [0, 1.5]


@pytest.mark.parametrize(
    ("text", "row", "column", "option"),
    [
        (one_column("x", ["980", "1,250"]), 3, "x", "--decimal"),
        (one_column("x", ["1.5", "ERR", "1.5"]), 3, "x", "--missing 'ERR'"),
        (one_column("x", ["1.5", "2,5", "3.5"]), 3, "x", "--text 'x'"),
        (one_column("x", ["95%", "60%"]), 2, "x", "--number 'x'"),
        (one_column("time", ["0", "20", "40"]), 3, "time", "--time-unit"),
        (one_column("time", ["45356.5", "45356.50001"]), 2, "time", "--time-unit d"),
        (one_column("time", ["10:00", "10:01"]), 2, "time", "--time-format"),
        (one_column("time", ["01/02/2024 10:00", "03/02/2024 10:00"]), 3, "time", "--time-format"),
        (one_column("time", ["0", "", "2"]), 3, "time", "--skip-row 3"),
        (one_column("time", [0, 1, 2, 0, 4, 5]), 5, "time", "--split-on-restart"),
        (one_column("time", [*range(20), *range(10, 30)]), 22, "time", "--split-on-restart"),
        (one_column("time", [0, 1, 2, 9999.5, 4, 5]), 6, "time", "--skip-row 5"),
        (one_column("time", ["2024-01-02 10:00", "now"]), 3, "time", "--skip-row 3"),
        (one_column("x", ["[1, 2]", "[3, 4]", "[5, "]), 4, "x", "--skip-row 4"),
        (one_column("time", ["0", "inf"]), 3, "time", "--skip-row 3"),
        ("x;a\n1\n2;3\n", 2, "a", "--short-rows"),
    ],
)
def test_an_ambiguous_file_names_row_column_and_option(imported, text, row, column, option):
    message = imported(text, "--action a")
    assert f"row {row}" in message
    assert f"column {column!r}" in message
    assert option in message


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", "--action a", "is empty"),
        ("x,a\n", "--action a", "no rows below"),
        ("1,2\n3,4\n", "--action a", "no row of column names"),
        ("x,a\n1,2,3\n4,5\n", "--action a", "row 2: it has 3 cells"),
        ('x,a\n1,"2\n4,5\n', "--action a", "row 2: a quotation mark is never closed"),
        ("1,2\n3,4\n", "--names x,y,a", "has 2 columns, but --names gives 3"),
        ("höhe,a\n1,2\n".encode("cp1252"), "--action a", "--encoding"),
        (CLEAN, "--action thr --encoding klingon", "no text encoding"),
        (CLEAN, "--action thrr", "Did you mean 'thr'"),
        (CLEAN, "", "--action"),
        (CLEAN, "--action thr --param thr", "both --param and --action"),
        ("title\n\n" + CLEAN, "--action thr --param alt", "row 5: the parameter 'alt' changes"),
    ],
)
def test_a_bad_file_is_named(imported, tmp_path, text, options, message):
    assert message in imported(text, options)
    assert not (tmp_path / "out.parquet").exists()


def test_restarts_and_state_after(imported):
    text = "time,x,a\n0,10,0\n1,11,1\n2,13,2\n0,20,0\n1,23,3\n"
    trace = imported(text, "--action a --state-after")
    assert (values(trace, "x"), values(trace, "a"), trace.time.tolist()) == (
        [20, 10, 11],
        [3, 1, 2],
        [0, 0, 1],
    )
    assert "time starts again, at row 5" in imported.output


def test_learning_from_csv_says_what_it_drops_and_guesses_no_episodes(tmp_path, caplog):
    file = tmp_path / "run.csv"
    file.write_text("time,sensor.x,sensor.bad,remark\n0,1,1,a\n1,2,ERR,b\n2,3")
    assert values(read_traces(file, ignore=["bad"]), "x") == [1, 2]
    assert "Dropped the last row (4)" in caplog.text
    file.write_text("time,sensor.x\n0,1\n1,2\n0,1\n1,2\n")
    with pytest.raises(KnomicError, match="row 4, column 'time': time runs backwards"):
        read_traces(file)


def test_json_lines(imported):
    rows = [
        {"t": "10:00:00", "at": [1, 2.5], "id": "007", "seen": [{"range": 3}], "cmd": {"turn": -1}},
        {"t": "10:00:02", "at": [2, 3], "id": "008", "seen": [], "cmd": {"fire": True}},
    ]
    text = "".join(json.dumps(row) + "\n" for row in rows) + '{"t": "10:0'
    trace = imported(text, "--time t --action cmd --ignore seen", "log.jsonl")
    assert repr([values(trace, name) for name in (*trace.inputs, *trace.actions)]) == repr(
        [[1, 2], [2.5, 3.0], ["007", "008"], [None, True], [-1, None]]
    )
    assert (trace.time.tolist(), "Dropped the last row (3)" in imported.output) == ([0, 2], True)
    assert "--number 'x'" in imported('{"x": "1.5", "a": 1}', "--action a", "log.jsonl")


@pytest.mark.parametrize("line", ['{"a": 1,}', '{"a": "\\ud800"}', '{"a": 1, "a": 2}'])
def test_a_bad_json_line_is_named(imported, line):
    assert "row " in imported('{"a": 1, "x": 2}\n' + line + "\n", "--action a", "log.jsonl")


def test_parquet_logs(tmp_path):
    stamps = pa.array(
        [1_700_000_000_000_000_000, 1_700_000_000_250_000_000], pa.timestamp("ns", "Europe/Paris")
    )
    table = {
        "at": stamps,
        "pose": [{"x": 1}, {"x": 2}],
        "gear": pa.array(["UP", None]).dictionary_encode(),
        "u": [1, 2],
    }
    pq.write_table(pa.table(table), tmp_path / "log.parquet")
    result = import_log(tmp_path / "log.parquet", tmp_path / "out", time="at", action="u", hold=True)
    trace = read_traces(result.path)
    assert (trace.time.tolist(), values(trace, "pose.x"), values(trace, "gear")) == (
        [0, 0.25],
        [1, 2],
        ["UP"] * 2,
    )
    with pytest.raises(KnomicError, match="--force"):
        import_log(tmp_path / "log.parquet", tmp_path / "out", action="u")
    with pytest.raises(KnomicError, match="never overwritten"):
        import_log(tmp_path / "log.parquet", tmp_path, force=True, action="u")


def test_an_unfinished_recording_imports_as_parquet(tmp_path):
    trace = read_traces(import_log(FILES / "format-1-unfinished.parquet.arrows", tmp_path).path)
    assert contents(trace) == contents(read_traces(FILES / "format-1.parquet"))
    assert trace.episodes[0].metadata["domain"] == "lift"


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
def test_minari(tmp_path, monkeypatch, data_format):
    minari = pytest.importorskip("minari")
    if data_format == "arrow":
        pytest.importorskip("pyarrow", "21", "Minari's own writer needs it.")
    from gymnasium import spaces
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    episode = EpisodeBuffer(
        observations={"at": np.array([[0, 1], [2, 3], [4, 5]], np.float32), "lit": np.array([0, 1, 1])},
        actions=np.array([2, 0]),
        rewards=[0.0, 1.0],
        terminations=[False, True],
        truncations=[False, False],
    )
    seen = spaces.Dict(at=spaces.Box(0, 9, (2,)), lit=spaces.Discrete(2))
    with warnings.catch_warnings(action="ignore"):
        minari.create_dataset_from_buffers(
            "toy/walk-v0",
            [episode] * 2,
            observation_space=seen,
            action_space=spaces.Discrete(3),
            data_format=data_format,
        )
    for source in "toy/walk-v0", tmp_path / "toy/walk-v0":
        trace = read_traces(import_log(source, tmp_path / "out", force=True).path)
        assert (values(trace, "at.1"), values(trace, "lit")) == ([1, 3] * 2, [0, 1] * 2)
        assert (values(trace, "action"), len(trace.episodes)) == ([2, 0] * 2, 2)
