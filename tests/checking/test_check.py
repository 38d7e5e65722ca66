import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic.checking.replaying import replay
from knomic.commands import main
from tests.soar.agents import MISSION, PATROL, echo, on_top


def flight(**changes):
    columns = {
        "time": [0.0, 0.5, 1.0, 1.5, 2.0, 2.5],
        **{f"param.{name}": [value] * 6 for name, value in MISSION.items()},
        "sensor.altitude": [0.0, 400.0, 800.0, 800.0, 800.0, 800.0],
        "sensor.range": [50.0, 50.0, 50.0, 20.0, 1.0, 20.0],
        "sensor.bearing": [10.0, 11.0, 12.0, 13.0, 14.0, 15.0],
        "action.set-altitude": [800.0, None, None, None, None, None],
        "action.set-heading": [None, None, 12.0, 13.0, 270.0, 270.0],
        "operator": ["climb", None, "patrol/inbound", None, "patrol/outbound", None],
    }
    return pa.table({name: values for name, values in (columns | changes).items() if values})


LATE = {
    "operator": ["climb", None, None, None, "patrol/outbound", None],
    "action.set-heading": [None, None, None, None, 270.0, 260.0],
}


def test_each_episode_starts_afresh():
    agreement = knomic.check(PATROL, [flight(), flight(time=[0, 1, 2, 3, 4, 5])])
    assert (agreement.operator_agreement, agreement.action_agreement, agreement.rows) == (1, 1, 12)
    assert agreement.departures == ()


def test_departures_are_counted_and_grouped():
    agreement = knomic.check(PATROL, flight(**LATE))
    assert (agreement.operator_agreement, agreement.action_agreement) == (4 / 6, 2 / 5)
    assert agreement.operators == {("climb",): ((2, 4), (1, 3)), ("patrol", "outbound"): ((2, 2), (1, 2))}
    assert agreement.actions == {"set-altitude": (1, 1), "set-heading": (1, 4)}
    assert [(d.start, d.end, d.action, d.expected, d.got) for d in agreement.departures] == [
        (1.0, 1.5, None, "climb", "patrol/inbound"),
        (1.0, 1.5, "set-heading", None, 12.0),
        (2.5, 2.5, "set-heading", 260.0, 270.0),
    ]


def test_history_is_fed_and_not_scored():
    marks = ["-", "-", "-", "-", "-", "patrol/outbound"]  # only the rows before explain the last
    agreement = knomic.check(PATROL, flight(operator=marks, **{"action.set-heading": [1.0] * 5 + [270.0]}))
    assert agreement.operators == {("patrol", "outbound"): ((1, 1), (1, 1))}
    assert agreement.action_agreement == 1


def test_unannotated_rows_count_for_actions_only():
    agreement = knomic.check(PATROL, flight(operator=None, **{"action.set-altitude": None}))
    assert (agreement.operator_agreement, agreement.action_agreement) == (None, 4 / 5)


@pytest.mark.parametrize(
    ("inputs", "actions", "rate"),
    [
        ([0.0, 100.0], [0.005, 100.0], 1),
        ([0.0, 100.0], [0.05, 100.0], 0.5),
        ([1e-9, 2e-9], [1e-9, 3e-9], 0.5),
        ([1.0, 1.0], [1.0, float("inf")], 0.5),
        ([0, 2**60], [0, 2**60 + 1], 0.5),
        (["true", "007"], ["true", "007"], 1),
    ],
)
def test_tolerance_follows_the_scale_of_the_action(inputs, actions, rate):
    trace = pa.table({"sensor.x": inputs, "action.y": actions})
    assert knomic.check(knomic.Agent.from_source(echo()), trace).action_agreement == rate


def test_a_replay_may_stop_early():
    done = replay(PATROL, flight(), max_rows=3)
    assert done.operators == [("climb",), ("climb",), ("patrol", "inbound")]
    assert done.actions == [{"set-altitude": 800.0}, {}, {"set-heading": 12.0}]
    assert knomic.check(PATROL, [flight(), flight(**LATE)], max_rows=2).rows == 2


def test_inputs_that_the_traces_lack():
    assert knomic.check(PATROL, flight(**{"sensor.bearing": None})).missing_inputs == ("bearing",)
    with pytest.raises(knomic.KnomicError, match="Did you mean 'Bearing'"):
        knomic.check(PATROL, flight(**{"sensor.bearing": None, "sensor.Bearing": [1.0] * 6}))
    with pytest.raises(knomic.KnomicError, match="none of its inputs"):
        knomic.check(PATROL, pa.table({"sensor.x": [1], "action.y": [1]}))


def test_a_fault_names_the_time():
    agent = knomic.Agent.from_source(on_top("quit", "(halt)", "^io.input-link.altitude > 500"))
    with pytest.raises(knomic.KnomicError, match=r"time 1: .*quit"):
        knomic.check(agent, flight())


def test_the_command(tmp_path):
    pq.write_table(flight(**LATE), tmp_path / "late.parquet")
    words = ["check", str(PATROL), str(tmp_path)]
    result = json.loads(CliRunner().invoke(main, [*words, "--json"]).output)
    assert (result["operator_agreement"], result["action_agreement"]) == (4 / 6, 2 / 5)
    shown = CliRunner().invoke(main, words).output
    assert "late.parquet" in shown
    assert "time 1 to 1.5 (2 rows), operator: expected 'climb', got 'patrol/inbound'" in shown
