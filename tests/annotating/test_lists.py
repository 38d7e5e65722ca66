import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic import KnomicError
from knomic.commands import main

EXPECTED = ["top/climb"] * 3 + ["top/level off"] * 2 + ["-"]


@pytest.fixture(autouse=True)
def original(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = {"time": [0.5 * k for k in range(6)], "sensor.x": range(6), "action.a": [1, 1, 1, 2, 2, 2]}
    table = pa.table({**columns, "note": list("abcdef")}).replace_schema_metadata({"theirs": "kept"})
    pq.write_table(table, "run.parquet")
    return table


def annotated(text, trace="run.parquet", **options):
    with open("marks.txt", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.write(text)
    return pq.read_table(knomic.annotate(trace, "marks.txt", **options)[0].path)


@pytest.mark.parametrize(
    "text",
    [
        "0 top/climb\n1.5 top/level off\n2.5 -\n",
        "\ufeff# notes\r\n0s\ttop/climb  # up\r\n\r\n1.2 s  top / level off\r\n0:02.5 -",
        'My flight,\ntime,operator\n0,top/climb\n,\n1.5,"top/level off"\n2.5,-\n',
        "Time [s];Operator\n0;top/climb;\n1,5;top/level off\n2,5;-\n",
        "operator,remark,time [ms]\ntop/climb,,0\ntop/level off,late,1500\n-,,2500\n",
        "0,top/climb\n1,5;top/level off\n2.5, -\n",
        "one = top/climb\ntwo = top/level off\n[run.parquet]\n0: one\n1.5: two\n2.5: -\n",
    ],
)
def test_a_list_gives_the_same_copy_however_it_is_written(text, original, tmp_path):
    before = (tmp_path / "run.parquet").read_bytes()
    copy = annotated(text)
    assert copy["operator"].to_pylist() == EXPECTED
    assert copy.drop_columns("operator").equals(original)
    assert copy.schema.metadata[b"theirs"] == b"kept"
    assert (tmp_path / "run.parquet").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 a\nsoon b\n", "line 2: 'soon b' is not a time"),
        ("0 a\n1\n", "line 2"),
        ("0 a\n9 b\n", "line 2: 9 s is after the end"),
        ("1 a\n0.5 b\n", "line 2: 0.5 s must fall on a later step"),
        ("1.1 a\n1.2 b\n", "line 2"),
        ("1,250 a\n", "as 1.250 or as 1250"),
        ("0,1,a\n", "more than a time and an operator"),
        ("[rnu.parquet]\n0 a\n", "Did you mean 'run.parquet'"),
        ("time,operator\n0,a\n#REF!,b\n", "line 3: a row needs"),
        ("# none\n", "has no marks"),
    ],
)
def test_a_faulty_list_is_refused_by_line(text, message, tmp_path):
    with pytest.raises(KnomicError, match=message):
        annotated(text)
    assert not (tmp_path / "annotated").exists()


def test_rows_before_the_first_mark_keep_their_operator_or_are_no_example():
    assert annotated("1 a\n")["operator"].to_pylist() == list("--aaaa")
    again = annotated("2 b\n", "annotated/run.parquet", output="again.parquet")
    assert again["operator"].to_pylist() == list("--aabb")


def test_nothing_but_an_earlier_copy_is_replaced(original):
    pq.write_table(original, "other.parquet")
    for output in ("run.parquet", ".", "other.parquet"):
        with pytest.raises(KnomicError, match="never"):
            annotated("0 a\n", output=output, force=True)
    annotated("0 a\n")
    with pytest.raises(KnomicError, match="--force"):
        annotated("0 b\n")
    assert annotated("0 b\n", force=True)["operator"].to_pylist() == ["b"] * 6


def test_interleaved_episodes_of_a_csv_file_are_marked_each_by_name(tmp_path):
    (tmp_path / "log.csv").write_text("episode,time,sensor.x,action.a\nx,0,1,1\ny,0,2,1\nx,1,3,2\ny,1,4,2\n")
    with pytest.raises(KnomicError, match=r"\[log.csv, episode x\]"):
        annotated("0 a\n", "log.csv")
    copy = annotated("[y]\n0 c\n[log.csv, episode x]\n0 a\n1 b\n", "log.csv")
    assert dict(zip(copy["sensor.x"].to_pylist(), copy["operator"].to_pylist(), strict=True)) == {
        1: "a",
        2: "c",
        3: "b",
        4: "c",
    }


def test_a_suggested_list_is_named_and_applied(tmp_path):
    suggest = ["annotate", "run.parquet", "--suggest", "-o", "marks.txt"]
    assert CliRunner().invoke(main, suggest).exit_code == 0
    named = (tmp_path / "marks.txt").read_text().replace("group-1 = ", "group-1 = top/climb")
    (tmp_path / "marks.txt").write_text(named)
    assert CliRunner().invoke(main, suggest).exit_code == 2
    result = CliRunner().invoke(main, ["annotate", "run.parquet", "marks.txt", "--json"])
    [copy] = json.loads(result.output)["files"]
    assert pq.read_table(copy)["operator"].to_pylist() == ["top/climb"] * 3 + ["group-2"] * 3
