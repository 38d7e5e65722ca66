import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomic import KnomicError, Recorder, read_traces, record
from knomic.traces import recorder as recorder_module
from knomic.traces.stream import stream_of
from tests.traces import lift
from tests.traces.helpers import FILES, contents, knomic, operators, values

NAN = float("nan")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "FLUSH_SECONDS", 0.005)
    return tmp_path / "run.parquet"


def add_and_wait(recorder, **step):
    size = stream_of(recorder.path).stat().st_size
    recorder.add(**step)
    deadline = time.monotonic() + 10
    while stream_of(recorder.path).stat().st_size == size:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_the_file_is_a_plain_table(path):
    with Recorder(path, params={"cruise": 600.0}, units={"altitude": "m"}, metadata={"seed": 3}) as recorder:
        recorder.add(time=0.0, sensors={"altitude": 0.0}, actions={"set": 600}, operator="take-off")
    table = pq.read_table(path)
    assert table.to_pylist() == [
        {
            "time": 0.0,
            "operator": "take-off",
            "sensor.altitude": 0.0,
            "param.cruise": 600.0,
            "action.set": 600,
        }
    ]
    assert table.schema.field("sensor.altitude").metadata == {b"unit": b"m"}
    assert table.schema.metadata == {b"knomic.format": b"1", b"knomic.seed": b"3"}
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("add", [Recorder.add, add_and_wait])
def test_columns_appear_and_widen(path, add):
    with Recorder(path) as recorder:
        add(recorder, sensors={"x": 1, "mode": NAN, "n": np.int32(2)})
        add(recorder, sensors={"mode": np.str_("on"), "x": np.float32(2.5), "n": NAN}, operator=("a/b", "c"))
        add(recorder, sensors={"x": 3, "mode": NAN}, actions={"fire": np.True_, "aim": np.array([0.5])})
        add(recorder, operator=("-",), reward=1)
        add(recorder, operator=())
    trace = read_traces(path)
    assert repr([values(trace, name)[:3] for name in ("x", "mode", "n", "fire", "aim")]) == repr(
        [[1.0, 2.5, 3.0], [None, "on", None], [2, None, None], [None, None, True], [None, None, 0.5]]
    )
    assert [trace.paths[index] for index in trace.operator] == [(), ("a/b", "c"), ("a/b", "c"), ("-",), ()]


cells = [st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.text()]
column = st.one_of([st.lists(st.none() | each, min_size=11, max_size=11) for each in cells])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(columns=st.dictionaries(st.text(min_size=1), column, min_size=1, max_size=4))
def test_any_names_and_values_come_back(tmp_path_factory, columns):
    with Recorder(tmp_path_factory.mktemp("any") / "run.parquet") as recorder:
        for row in zip(*columns.values(), strict=True):
            recorder.add(sensors=dict(zip(columns, row, strict=True)))
    trace = read_traces(recorder.path)
    assert repr({name: values(trace, name) for name in columns}) == repr(columns)
    assert contents(read_traces(trace.to_table())) == contents(trace)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"sensors": {"new": 1, "x": "high"}}, "sensor.x has held numbers"),
        ({"sensors": {"x": True}}, "sensor.x has held numbers"),
        ({"sensors": {"x": 2**64}}, "beyond 64-bit"),
        ({"sensors": {"x": [1, 2]}}, r"sensor.x is \[1, 2\]"),
        ({"sensors": {"y": "\ud800"}}, "sensor.y is"),
        ({"sensors": {3: 1}}, "name of a sensor"),
        ({"sensors": {"p": 1}}, "both a sensor and a parameter"),
        ({"sensors": [1]}, "dicts"),
        ({"time": -1}, "row 2: the time is -1"),
        ({"time": "noon"}, "numbers"),
        ({"operator": 3}, "An operator is"),
    ],
)
def test_a_bad_step_is_refused_and_loses_nothing(path, step, message):
    with Recorder(path, params={"p": 1}) as recorder:
        recorder.add(sensors={"x": 1})
        with pytest.raises(KnomicError, match=message):
            recorder.add(**step)
        recorder.add(sensors={"x": 2})
    assert pq.read_table(path).to_pydict() == {"time": [0, 1], "sensor.x": [1, 2], "param.p": [1, 1]}


def test_nothing_is_overwritten(path):
    with Recorder(path) as recorder:
        recorder.add(sensors={"x": 1})
        with pytest.raises(KnomicError, match="never overwritten"):
            Recorder(path)
    with pytest.raises(KnomicError, match="never overwritten"):
        Recorder(path)
    with pytest.raises(KnomicError, match="is closed"):
        recorder.add()
    assert values(read_traces(path.parent), "x") == [1]


def test_a_file_that_appears_meanwhile_is_kept(path):
    recorder = Recorder(path)
    recorder.add(sensors={"x": 1})
    path.write_text("another program's")
    with pytest.raises(KnomicError, match=r"run\.parquet\.arrows"):
        recorder.close()
    assert (path.read_text(), values(read_traces(stream_of(path)), "x")) == ("another program's", [1])


def test_empty_and_discarded_recordings_leave_nothing(path):
    Recorder(path).close()
    with Recorder(path) as recorder:
        add_and_wait(recorder, sensors={"x": 1})
        recorder.discard()
    assert list(path.parent.iterdir()) == []


def test_a_recording_that_ends_before_its_first_flush(path, monkeypatch):
    monkeypatch.setattr(recorder_module, "FLUSH_SECONDS", 60)
    with Recorder(path) as discarded:
        discarded.add(sensors={"x": 1})
        discarded.discard()
    assert list(path.parent.iterdir()) == []
    with Recorder(path) as kept:
        kept.add(sensors={"x": 2})
        kept.metadata["seed"] = 3
    assert list(path.parent.iterdir()) == [path]
    assert pq.read_schema(path).metadata[b"knomic.seed"] == b"3"
    blocked = Recorder(path.with_name("blocked.parquet"))
    blocked.add(sensors={"x": 3})
    blocked.path.write_text("another program's")
    with pytest.raises(KnomicError, match="Another program"):
        blocked.close()
    assert blocked.path.read_text() == "another program's"
    assert values(read_traces(stream_of(blocked.path)), "x") == [3]


def test_texts_that_repeat_change_and_go_missing_come_back(path):
    modes = ["é", "é", None, "", "b", "b", "é", None, None]
    with Recorder(path) as recorder:
        for step, mode in enumerate(modes):
            recorder.add(sensors={"mode": mode, "odd": "yes" if step % 2 else None, "step": step})
    table = pq.read_table(path).to_pydict()
    assert (table["sensor.mode"], table["sensor.odd"]) == (modes, [None, "yes"] * 4 + [None])


def test_live_recorders_share_a_folder_with_a_reader(path):
    with Recorder(path) as first, Recorder(path.with_name("other.parquet")) as second:
        add_and_wait(first, sensors={"x": 1})
        assert values(read_traces(path.parent), "x") == [1]
        first.add(sensors={"x": 2})
        second.add(sensors={"x": 3})
    assert values(read_traces(path.parent), "x") == [3, 1, 2]


def test_a_stream_cut_anywhere_keeps_its_whole_batches(path):
    whole = (FILES / "format-1-unfinished.parquet.arrows").read_bytes()
    (path.parent / "done.parquet").write_bytes((FILES / "format-1.parquet").read_bytes())
    lengths = []
    for size in [*range(0, len(whole), 29), len(whole)]:
        stream_of(path).write_bytes(whole[:size])
        lengths.append(len(read_traces(path.parent)) - 4)
    assert lengths == sorted(lengths)
    assert set(lengths) == {0, 1, 2, 3, 4}
    stream_of(path).write_bytes(whole + bytes(4096))
    assert len(read_traces(path)) == 4


def test_a_damaged_file_is_refused(path):
    with Recorder(path) as recorder:
        recorder.add(sensors={"mode": "cruising"})
        add_and_wait(recorder, sensors={"mode": "cruising"})
        stream = stream_of(path).read_bytes()
    for file, content in (path, path.read_bytes()), (stream_of(path), stream):
        file.write_bytes(content.replace(b"cruising", b"cruis\xffng"))
        with pytest.raises(KnomicError, match=r"not a whole Parquet file|is damaged"):
            read_traces(file)


HOST = """
import resource, signal, sys, time, knomic
signal.signal(signal.SIGINT, signal.default_int_handler)
recorder = knomic.Recorder(sys.argv[1])
for step in range(500):
    recorder.add(sensors={"x": step})
"""


@posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_killed_host_keeps_its_rows(path, ending):
    code = HOST + "print(flush=True)\nwhile True: pass"
    with subprocess.Popen([sys.executable, "-c", code, path], stdout=-1, stderr=subprocess.DEVNULL) as host:
        host.stdout.readline()
        deadline = time.monotonic() + (0 if ending == "SIGINT" else 10)
        while not stream_of(path).stat().st_size and time.monotonic() < deadline:
            time.sleep(0.05)
        host.send_signal(getattr(signal, ending))
    assert path.exists() == (ending == "SIGINT")
    for source in path, path.parent, path.parent / "*.parquet":
        assert values(read_traces(source), "x") == list(range(500))


@posix
def test_a_full_disk_is_reported_and_keeps_what_fitted(path):
    code = HOST + (
        "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n"
        "while not recorder.path.with_suffix('.parquet.arrows').stat().st_size: time.sleep(0.05)\n"
        "for step in range(500, 20000): recorder.add(sensors={'x': step}); time.sleep(0.001)"
    )
    host = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert f"Cannot write {path}: File too large. The rows stored so far are in" in host.stderr
    kept = values(read_traces(path.parent), "x")
    assert len(kept) >= 500
    assert kept == list(range(len(kept)))


def test_record_writes_a_file_an_episode(tmp_path):
    seen = []
    recordings = record(lift.Lift(), None, tmp_path, [1, 0, 0], on_episode=lambda *each: seen.append(each))
    assert seen == recordings
    assert [each.path.name for each in recordings] == [
        "Lift-0001.parquet",
        "Lift-0000.parquet",
        "Lift-0000-2.parquet",
    ]
    assert contents(read_traces(recordings[1].path)) == contents(read_traces(FILES / "format-1.parquet"))


def test_the_command_stores_settings_and_outcome(tmp_path):
    expert = f"{lift.__file__}:unannotated"
    result = knomic(
        "record", lift.__file__, expert, "-o", tmp_path, "--seed", 3, "--set", "speed=2", "--json"
    )
    (file,) = json.loads(result.stdout)["files"]
    trace = read_traces(file)
    assert (Path(file).name, values(trace, "height"), operators(trace)) == (
        "lift-0003.parquet",
        [0, 2, 4, 6],
        [""] * 4,
    )
    metadata = trace.episodes[0].metadata
    assert (metadata["domain"], metadata["seed"], json.loads(metadata["settings"])["speed"]) == (
        "lift",
        "3",
        2,
    )
    assert json.loads(metadata["outcome"])["success"] is True
    assert "seed 0 succeeded after 4 steps" in knomic("record", lift.__file__, "-o", tmp_path).stdout


def test_a_simulator_that_raises_is_named_and_loses_nothing(tmp_path):
    result = knomic("record", lift.__file__, "-o", tmp_path, "--set", "breaks-at=2")
    assert result.exit_code == 2
    assert "the cable broke" in result.stderr
    assert "lift-0000.parquet" in result.stderr
    assert values(read_traces(tmp_path), "height") == [0, 1]
