import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import knomic
from knomic import KnomicError, Recorder, read_traces
from knomic.checking.replaying import decoded_objects
from knomic.interfaces.columns import Column
from tests.traces import helpers

NEAR, FAR = {"id": 7, "iff": "foe", "range": 1.5}, {"id": 9, "iff": "pal", "range": 8.0}
AGENT = """
let target = the contact with least range
start with watch
watch:
  lock = target.id
sensor contact: objects
sensor contact.id: integer
sensor contact.range: number
action lock: integer
"""


def lists(trace, name="contact"):
    return decoded_objects(trace.objects[name], 0, len(trace))


def table(*rows, title="sensor.contact", **more):
    return pa.table({title: list(rows), **more})


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, pa.list_view])
def test_order_nulls_and_the_kind_of_list_make_no_difference(kind):
    cells = pa.array([[FAR, None, NEAR], None, [], [FAR]], kind(pa.array([NEAR]).type))
    trace = read_traces(pa.table({"sensor.contact": cells, "episode": [1, 2, 1, 1]}))
    assert lists(trace) == [[], [NEAR, FAR], [], [FAR]]
    assert lists(trace.select([1])) == [[NEAR, FAR], [], [FAR]]
    assert lists(read_traces(trace.to_pandas())) == lists(trace)


def test_files_merge_in_any_order():
    tables = [table([NEAR]), table([{"range": 3}]), table([]), table(None)]
    absent = {"id": None, "iff": None, "range": 3.0}
    assert lists(read_traces(tables)) == lists(read_traces(tables[::-1]))
    assert sorted(lists(read_traces(tables)), key=str) == [[], [], [NEAR], [absent]]


def test_fields_take_units_and_can_be_ignored():
    trace = read_traces(table([NEAR]), ignore=["contact.iff"], units={"contact.range": "km"})
    assert read_traces(trace.to_table()).columns == (
        Column("sensor", "contact", "objects"),
        Column("sensor", "contact.id", "int"),
        Column("sensor", "contact.range", "float", "km"),
    )


def test_a_parameter_need_be_stated_once_and_a_lone_object_joins_its_list():
    assert lists(read_traces(table(None, [NEAR], title="param.contact"))) == [[NEAR], [NEAR]]
    lone = pa.table({f"sensor.contact.{name}": [value] for name, value in FAR.items()})
    assert lists(read_traces([lone, table([NEAR], [])])) == [[FAR], [NEAR], []]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([table([NEAR], [NEAR] * 1001)], "row 2: 'contact' has 1,001 objects, and the limit is 1,000"),
        ([table([{"at": {"x": 1}}])], "'sensor.contact.at' holds struct"),
        ([table([NEAR], title="action.contact")], "'action.contact' holds list"),
        ([table([NEAR]), table(3)], "lists of objects in some traces, but numbers in others"),
        ([table([NEAR]), table([{"range": "far"}])], "'sensor.contact.range' holds numbers in table 1"),
        ([table([NEAR], [FAR], title="param.contact")], "the parameter 'contact' changes"),
        ([table([NEAR], **{"sensor.contact.count": [1]})], "would take it for one more object"),
        ([table([NEAR], **{"param.contact.most": [1]})], "could not tell param.contact.most"),
    ],
)
def test_refusals(tables, message):
    with pytest.raises(KnomicError, match=message):
        read_traces(tables)


def test_a_recording_copies_objects_and_lets_their_fields_come_late(tmp_path, monkeypatch):
    path, contact = tmp_path / "run.parquet", {"id": np.int32(7), "range": 2}
    with Recorder(path, params={"base": [FAR]}, units={"contact.range": "km"}) as recorder:
        for contacts in ([], None, [contact], [contact]):
            recorder.add(sensors={"contact": contacts})
            with recorder._lock:
                recorder._flush()
            contact |= NEAR if contacts else {}
        for wrong in (3, [NEAR, 3], [{"range": "far"}], [{"at": [1]}], [NEAR] * 1001):
            with pytest.raises(KnomicError, match="contact"):
                recorder.add(sensors={"contact": wrong})
    trace = read_traces(path)
    assert lists(trace) == [[], [], [{"id": 7, "iff": None, "range": 2.0}], [NEAR]]
    assert lists(trace, "base") == [[FAR]] * 4
    assert trace.objects["contact"].fields["range"].column.unit == "km"


def test_the_commands_replay_objects(tmp_path):
    run, near, far = (tmp_path / name for name in ("run.parquet", "near.knomic", "far.knomic"))
    pq.write_table(table([FAR, NEAR], [FAR], [], **{"action.lock": [7, 9, None]}), run)
    near.write_text(AGENT)
    far.write_text(AGENT.replace("least", "most"))
    assert [knomic.check(each, run).action_agreement for each in (near, far)] == [1, 0.5]
    assert "target.range = 1.5" in helpers.knomic("explain", near, run, "--at", 0).output
    assert "contact.range" in helpers.knomic("show", run).output
    assert "actions on 50.0%" in helpers.knomic("diff", near, far, "--traces", run).output
    for command in (("show", near, run), ("diff", near, far, "--traces", run)):
        helpers.knomic(*command, "--html", page := tmp_path / f"{command[0]}.html")
        assert "least" in page.read_text()
