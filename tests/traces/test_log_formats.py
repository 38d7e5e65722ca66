"""Each format, in files that its own library wrote."""

import gzip
import io
import json
import lzma
import pickle
import random
import struct
import sys
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1

from tests.traces.helpers import values
from tests.traces.writers import ros_types, write_bag, write_ulog

FRAME = pd.DataFrame(
    {"time": [0, 0.5, 1], "level": [1.25, 1200.125, 3], "gear": ["up", "007", "up"], "u": [1, 2, 3]}
)


def zipped(texts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return content.getvalue()


def objects(trace, name):
    lists = trace.to_table()[f"sensor.{name}"].to_pylist()
    return [each or [] for each in lists]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1)),
        ("a.ods", lambda path: FRAME.to_excel(path, index=False)),
        ("a.feather", FRAME.to_feather),
        ("a.dat", FRAME.set_index("time").to_feather),
        ("a.csv.gz", FRAME.to_csv),
        ("A.CSV.GZ", FRAME.to_csv),
        ("a.csv.xz", FRAME.to_csv),
        ("a.csv.zip", FRAME.to_csv),
        ("a.zip", lambda path: path.write_bytes(zipped({"in/b.json": FRAME.to_json(), "in/.DS_Store": ""}))),
        ("a.json", lambda path: FRAME.to_json(path, orient="index")),
        ("a.json", lambda path: FRAME.to_json(path, orient="records", indent=2)),
        ("a.json", lambda path: FRAME.to_json(path, orient="split")),
        ("a.json", FRAME.to_json),
        ("a.json", lambda path: path.write_text(json.dumps(FRAME.to_dict("list")))),
        ("a.json", lambda path: path.write_text(json.dumps({"by": "x", "rows": FRAME.to_dict("records")}))),
        ("a.log", lambda path: FRAME.to_json(path, orient="records", lines=True)),
        ("a.npz", lambda path: np.savez(path, **FRAME.to_dict("list"), seed=3)),
        ("a.npy", lambda path: np.save(path, FRAME.to_records(index=False, column_dtypes={"gear": "U3"}))),
    ],
)
def test_one_table_in_each_format(imported, tmp_path, name, write):
    write(tmp_path / name)
    trace = imported(tmp_path / name, "--action u")
    found = {each: values(trace, each) for each in (*trace.inputs, "u")}
    assert repr((trace.time.tolist(), found)) == repr(
        (FRAME.time.tolist(), FRAME[["gear", "level", "u"]].to_dict("list"))
    )


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_the_index_of_pandas_json_may_be_the_time(imported, orient):
    frame = FRAME.drop(columns="time")
    stamps = [f"2024-05-01T08:00:{each:02}.000" for each in (0, 7, 14)]
    for index in (stamps, [1_714_550_400_000 + 7000 * each for each in range(3)]):
        trace = imported(frame.set_axis(index).to_json(orient=orient), "--action u", "a.json")
        assert (trace.time.tolist(), list(trace.inputs)) == ([0, 7, 14], ["gear", "level"])
    text = frame.set_axis([0, 0.5, 2]).to_json(orient=orient)
    assert list(imported(text, "--action u", "a.json").inputs) == ["gear", "level"]
    assert "--time index" in imported.output
    assert imported(text, "--action u --time index --skip-row 2", "a.json").time.tolist() == [0, 2]


def test_an_unnamed_index_of_floats_is_no_sensor(imported, tmp_path):
    FRAME.drop(columns="time").set_axis([0, 0.5, 2]).to_parquet(tmp_path / "a.parquet")
    assert list(imported(tmp_path / "a.parquet", "--action u").inputs) == ["gear", "level"]


def test_a_workbook_of_several_sheets(imported, tmp_path):
    start = datetime(2024, 5, 1, 23, 59, 59)
    run = pd.DataFrame(
        {"Time": [start + timedelta(seconds=k) for k in range(3)], "p (bar)": [1.5, "#N/A", 2], "u": 1}
    )
    with pd.ExcelWriter(path := tmp_path / "runs.xlsx") as book:
        pd.DataFrame({"About": ["Two runs"]}).to_excel(book, sheet_name="Notes", index=False)
        run.to_excel(book, sheet_name="Monday", index=False)
        run[:2].to_excel(book, sheet_name="Tuesday", index=False)
    trace = imported(path, "--action u")
    assert (trace.time.tolist(), values(trace, "p")) == ([0, 1, 0, 1, 2], [1.5, None, 1.5, None, 2])
    assert "Left out the sheets 'Notes'" in imported.output
    assert len(imported(path, "--action u --sheet monday")) == 3
    assert "Did you mean 'Monday'" in imported(path, "--action u --sheet Mondy")
    assert "Tuesday (2 rows)" in imported(path)


def test_a_ulog(imported, tmp_path):
    fast, slow = (
        np.arange(start, 2_000_000, step, dtype=np.uint64)
        for start, step in ((10**6, 10**5), (1_050_000, 200_000))
    )
    letters = np.tile(np.frombuffer(b"ok\0\0", np.int8), (10, 1))
    height = {"timestamp": fast, "timestamp_sample": fast - 9, "z": np.arange(10, dtype=np.float32) / 2}
    topics = [
        ("height", 0, height),
        ("height", 1, {**height, "z": -height["z"]}),
        ("status", 0, {"timestamp": fast, "armed": fast > 1_400_000, "word": letters}),
        ("thrust_setpoint", 0, {"timestamp": slow, "xyz": np.arange(15, dtype=np.float32).reshape(5, 3)}),
    ]
    write_ulog(path := tmp_path / "flight.ulg", topics, {"HOVER": 0.5})
    assert "Likely commands: --action thrust_setpoint" in imported(path)
    trace = imported(
        path, "--action 'thrust_setpoint.xyz[2]' --param parameters.HOVER --ignore thrust_setpoint"
    )
    assert {name: values(trace, name) for name in (*trace.inputs, *trace.actions)} == {
        "height.z": [0, 1, 2, 3, 4],
        "height_1.z": [0, -1, -2, -3, -4],
        "parameters.HOVER": [0.5] * 5,
        "status.armed": [False, False, False, True, True],
        "status.word": ["ok"] * 5,
        "thrust_setpoint.xyz.2": [2, 5, 8, 11, 14],
    }
    assert trace.time.tolist() == [0, 0.2, 0.4, 0.6, 0.8]


def robot_messages(store, version):
    kinds = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    messages = []
    for k in range(4):
        header = kinds["Header"](
            *[k] * (version == 1), store.types["builtin_interfaces/msg/Time"](k, 0), "base"
        )
        names, angles = (["hip", "knee"], [k, 10 + k]) if k % 2 else (["knee", "hip"], [10 + k, k])
        joints = kinds["JointState"](header, names, np.array(angles, float), np.zeros(0), np.zeros(0))
        tracks = [kinds["Track"](n, kinds["Point"](k + 0.5, 0.0, 0.0)) for n in range(k % 3)]
        twist = kinds["Twist"](kinds["Vector3"](k / 2, 0.0, 0.0), kinds["Vector3"](0.0, 0.0, 0.0))
        picture = kinds["CompressedImage"](header, "jpeg", np.zeros(9, np.uint8))
        messages += [
            ("/arm/joints", k, joints),
            ("/radar", k, kinds["Tracks"](tracks)),
            ("/camera", k, picture),
        ]
        messages.append(("/cmd_vel", k + 0.5, twist))
    return messages


@pytest.mark.parametrize("storage", ["bag", "sqlite3", "mcap"])
def test_a_bag(imported, tmp_path, storage):
    version = 1 if storage == "bag" else 2
    store, path = ros_types(version), tmp_path / ("run.bag" if version == 1 else "run")
    write_bag(path, storage, store, robot_messages(store, version))
    assert "Likely commands: --action cmd_vel" in imported(path)
    for source in [path, *path.glob("*.db3"), *path.glob("*.mcap")]:
        trace = imported(source, "--action /cmd_vel")
        assert {name: values(trace, name) for name in trace.inputs} == {
            "arm/joints.position.hip": [0, 1, 2, 3],
            "arm/joints.position.knee": [10, 11, 12, 13],
        }
        assert (values(trace, "cmd_vel.linear.x"), trace.time.tolist()) == ([0, 0.5, 1, 1.5], [0, 1, 2, 3])
        tracks = [[(e["id"], e["at.x"]) for e in each] for each in objects(trace, "radar.tracks")]
        assert tracks == [[], [(0, 1.5)], [(0, 2.5), (1, 2.5)], []]
        assert "Left out 'camera'" in imported.output
    chosen = imported(path, "--action cmd_vel.linear.x --sensor arm/joints.position.hip")
    assert (list(chosen.inputs), chosen.objects, "camera" in imported.output) == (
        ["arm/joints.position.hip"],
        {},
        False,
    )
    assert values(imported(path, "--action radar.tracks.0.at.x"), "radar.tracks.0.at.x") == [1.5, 2.5]


def test_an_mcap_of_json_that_is_cut_short(imported):
    writer = McapWriter(content := io.BytesIO(), chunk_size=1)
    writer.start()
    channels = [
        writer.register_channel(*each, 0) for each in (("/tank", "json"), ("/valve", "json"), ("/x", "cbor"))
    ]
    for k in range(6):
        writer.add_message(channels[k % 2], k * 10**9, json.dumps({"value": k}).encode(), 0)
    trace = imported(content.getvalue()[:-60], "--action valve", "plant.mcap")
    assert (values(trace, "tank.value"), values(trace, "valve.value")) == ([0, 2], [1, 3])
    assert "cut short" in imported.output
    assert "'x', whose messages are cbor" in imported.output


@pytest.mark.parametrize("names", [["pan", "grip"], {"motors": ["pan", "grip"]}])
def test_a_lerobot_dataset(imported, tmp_path, names):
    root = tmp_path / "arm"
    for folder in ("meta", "data/chunk-000"):
        (root / folder).mkdir(parents=True)
    joints = {"dtype": "float32", "shape": [2], "names": names}
    features = {"action": joints, "observation.state": joints, "observation.image": {"dtype": "image"}}
    (root / "meta/info.json").write_text(json.dumps({"fps": 2, "features": features}))
    pd.DataFrame({"task_index": [0, 1]}, ["pick", "place"]).to_parquet(root / "meta/tasks.parquet")
    for k in range(2):
        columns = {"action": [[k, 1.5], [k, 2.5]], "observation.state": [[0.5, k]] * 2, "timestamp": [0, 0.5]}
        columns |= {
            "frame_index": [0, 1],
            "episode_index": [k] * 2,
            "index": [2 * k, 2 * k + 1],
            "task_index": [k] * 2,
        }
        columns["observation.image"] = [{"bytes": b"\xff", "path": "a.png"}] * 2
        pq.write_table(pa.table(columns), root / f"data/chunk-000/file-00{k}.parquet")
    trace = imported(root)
    assert list(trace.inputs) == ["observation.state.grip", "observation.state.pan", "task"]
    assert sorted(zip(values(trace, "task"), values(trace, "pan"), values(trace, "grip"), strict=True)) == [
        ("pick", 0, 1.5), ("pick", 0, 2.5), ("place", 1, 1.5), ("place", 1, 2.5),
    ]  # fmt: skip
    assert trace.time.tolist() == [0, 0.5] * 2
    assert list(imported(root / "data/chunk-000/file-001.parquet").actions) == ["grip", "pan"]


@pytest.mark.parametrize(
    "episode",
    [
        [{"obs": [0.5], "actions": 1}, {"obs": [1.5], "actions": 0}],
        {"seed": 1, "steps": [{"obs": [0.5], "actions": 1}, {"obs": [1.5], "actions": 0}]},
        {"obs": [[0.5], [1.5], [2.5]], "actions": [1, 0]},
    ],
)
def test_json_with_an_item_for_each_episode(imported, episode):
    trace = imported("// two games\n" + json.dumps([episode] * 2), name="a.json")
    assert (values(trace, "obs.0"), values(trace, "actions"), len(trace.episodes)) == (
        [0.5, 1.5] * 2,
        [1, 0] * 2,
        2,
    )


class Tripwire:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


def test_rollouts_with_nothing_unpickled(imported, tmp_path):
    obs, infos = np.array([[0.0], [1], [2], [10], [11], [12], [13]]), np.array([Tripwire()] * 5)
    np.savez(
        tmp_path / "old.npz",
        obs=obs,
        acts=np.arange(5),
        infos=infos,
        terminal=[True] * 2,
        indices=[2],
        rews=np.ones(5),
    )
    (tmp_path / "new").mkdir()
    (tmp_path / "new/state.json").write_text("{}")
    episodes = pa.table(
        {"obs": [obs[:3].tolist(), obs[3:].tolist()], "acts": [[0, 1], [2, 3, 4]], "terminal": [True] * 2}
    )
    with pa.ipc.new_stream(tmp_path / "new/data-00000-of-00001.arrow", episodes.schema) as writer:
        writer.write_table(episodes)
    for source in ("old.npz", "new"):
        trace = imported(tmp_path / source)
        assert (values(trace, "obs.0"), values(trace, "action")) == ([0, 1, 10, 11, 12], [0, 1, 2, 3, 4])
        assert len(trace.episodes) == 2
    np.savez(tmp_path / "ragged.npz", obs=infos, acts=np.arange(5))
    assert "'obs' as a pickle" in imported(tmp_path / "ragged.npz")


def test_arrays_by_episode_and_step(imported, tmp_path):
    obs = np.arange(2 * 9 * 2.0).reshape(2, 9, 2)
    np.savez(tmp_path / "a.npz", observations=obs, next_observations=obs[:, 1:], actions=obs[:, :8, 0])
    trace = imported(tmp_path / "a.npz")
    assert (list(trace.inputs), len(trace.episodes), len(trace)) == (["obs.0", "obs.1"], 2, 16)
    assert values(trace, "obs.0") == values(trace, "action")


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.csv"])
def test_lists_of_objects_are_sensors(imported, tmp_path, name):
    seen = [
        [{"id": "a", "at": {"x": 1.5}, "v": [1, 2]}, {"id": "b", "at": {"x": 2.5}, "v": [3, 4]}],
        [],
        None,
    ]
    frame = pd.DataFrame({"seen": seen, "u": [1, 2, 3]})
    if name == "a.parquet":
        frame.to_parquet(tmp_path / name)
    elif name == "a.csv":
        frame.to_csv(tmp_path / name, index=False)
    else:
        frame.to_json(tmp_path / name, orient="records", lines=name == "a.jsonl")
    first = [{"id": "a", "at.x": 1.5, "v.0": 1, "v.1": 2}, {"id": "b", "at.x": 2.5, "v.0": 3, "v.1": 4}]
    assert objects(imported(tmp_path / name, "--action u"), "seen") == [first, [], []]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bin", random.Random(0).randbytes(999), "is a binary file"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a binary file"),
        ("a.pkl", pickle.dumps(Tripwire()), "pickle"),
        ("a.npz", b"PK\x03\x04 cut", "not a whole NumPy file"),
        ("a.xlsx", b"PK\x03\x04 cut", "not a whole workbook"),
        ("a.ulg", b"ULog\x01\x12\x35\x01", "not a whole ULog"),
        ("a.bag", b"#ROSBAG V2.0\n", "rosbag reindex"),
        ("a.db3", b"SQLite format 3\0", "not a whole ROS bag"),
        ("a.feather", b"ARROW1\0\0", "not a whole Feather file"),
        ("a.csv.gz", gzip.compress(b"x,u\n1,2\n")[:-9], "Cannot read"),
        ("a.csv.xz", lzma.compress(b"x,u\n1,2\n")[:-9], "Cannot read"),
        ("a.zip", zipped({"a.csv": "x,u\n1,2\n"}).replace(b"1,2", b"1,3"), "Cannot read"),
        ("a.zip", zipped({"a.csv": "x,u\n1,2\n", "b.csv": "x,u\n1,2\n"}), "holds one log"),
        ("a.zip", zipped({"a.parquet": "PAR1"}), "Unpack it first"),
        ("a.json", b'[{"u": 1},\n{"u"', "not whole JSON"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read_is_called_what_it_is(imported, name, content, message):
    said = imported(content, "--action u", name)
    assert message in said
    assert "encoding" not in said


def test_a_missing_extra_is_named(imported, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyulog", None)
    assert "the extra 'ulog'" in imported(b"ULog\x01\x12\x35\x01", name="a.ulg")


def test_a_field_of_the_objects_takes_a_unit(imported):
    log = b'{"u": 1, "seen": [{"id": 1, "range": 2.5}]}\n{"u": 2, "seen": []}\n'
    fields = imported(log, "--action u --unit seen.range=km", "a.jsonl").objects["seen"].fields
    assert {name: each.column.unit for name, each in fields.items()} == {"id": "", "range": "km"}


def test_numbers_stored_as_text_in_a_workbook_share_their_decimal_mark(imported, tmp_path):
    frame = pd.DataFrame({"temp": ["20,5", "21,25"], "level": ["1.200", 17], "u": [0, 1]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert values(imported(tmp_path / "a.xlsx", "--action u"), "level") == [1200, 17]


def test_a_ros1_bag_of_many_chunks_in_no_order(imported, tmp_path):
    store, order = ros_types(1), np.random.default_rng(0).permutation(600).tolist()
    with rosbag1.Writer(path := tmp_path / "run.bag") as writer:
        writer.chunk_threshold = 2000
        x, u = (writer.add_connection(each, "std_msgs/msg/Int32", typestore=store) for each in "xu")
        for k in order:
            writer.write(x, 2 * k * 10**9, struct.pack("<i", k % 7))
            writer.write(u, (2 * k + 1) * 10**9, struct.pack("<i", -k))
    trace = imported(path, "--action u")
    assert values(trace, "u.data") == [-k for k in range(600)]
    assert values(trace, "x.data") == [k % 7 for k in range(600)]
