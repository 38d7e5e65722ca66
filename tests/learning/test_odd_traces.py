"""Traces at the edges of the format give the right agent, or a message that names the cause."""

from math import inf, nan
from runpy import run_path

import numpy as np
import pyarrow as pa
import pytest

import knomic
from knomic import KnomicError
from knomic.interfaces.paths import join_path
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both_methods = pytest.mark.parametrize("classic", [False, True])


def halves(first, second):
    return [first] * 10 + [second] * 10


def deep(levels):
    return halves(*("/".join(f"{side}{level}" for level in range(levels)) for side in "ab"))


RAMP = list(range(20))
PLAIN = {"operator": halves("a", "b"), "sensor.x": halves(0, 1), "action.u": halves(1, 2)}
REPRODUCED = {
    "one row": {"operator": ["a/b"], "sensor.x": [1.0], "action.u": ["go"]},
    "no sensors": {"operator": ["a"] * 3, "action.u": [2.5] * 3},
    "constant and empty columns": PLAIN | {"sensor.c": [1.0] * 20, "param.p": [None] * 20},
    "NaN": PLAIN | {"sensor.x": halves(nan, 1.0), "action.u": halves(nan, 1.0)},
    "infinity": PLAIN | {"sensor.x": halves(inf, 1.0), "action.u": halves(inf, -inf)},
    "huge integers": PLAIN | {"sensor.x": halves(2**53, 2**53 + 1), "action.u": halves(-(2**63), 2**63 - 1)},
    "the deepest hierarchy": PLAIN | {"operator": deep(30)},
    "a part that has parts": {"operator": ["a"], "action.u.b": [1e-9], "action.u.b.c": [5]},
}


@both_methods
@pytest.mark.parametrize("name", REPRODUCED)
def test_it_is_reproduced(name, classic):
    agreement = knomic.learn(pa.table(REPRODUCED[name]), classic=classic).agreement
    assert (agreement.operator_agreement, agreement.action_agreement) == (1, 1)


@both_methods
@pytest.mark.parametrize(
    "columns",
    [
        {"sensor.y": [step * 5e-324 for step in RAMP]},
        {"sensor.y": [step * 9e306 for step in RAMP], "action.v": [step * 4e306 for step in RAMP]},
        {"sensor.y": halves(1.7e308, 1.79e308), "action.v": [1.79e308] * 5 + list(map(float, range(15)))},
        {"sensor.y": [inf, 1.0, 2.5, -inf, 7.0] * 4},
        {"sensor.y": [f"v{step}" for step in RAMP], "action.v": [f"w{step}" for step in RAMP]},
    ],
)
def test_an_extreme_column_leaves_the_rest_right(columns, classic):
    table = pa.table(PLAIN | columns)
    with knomic.learn(table, classic=classic).agent() as agent:
        agreement = knomic.check(
            agent, table.select([each for each in table.column_names if each != "action.v"])
        )
    assert agreement.operator_agreement == 1


@pytest.mark.parametrize(
    "columns",
    [
        {"action.u": halves(1, 2)},
        {"action.u": [2.5 * step for step in RAMP]},
        PLAIN | {"episode": RAMP},
        PLAIN | {"sensor.x": halves(-inf, inf)},
        PLAIN | {"sensor.x": [step * 5e-324 for step in RAMP]},
        {"sensor.x": [step * 1e-9 for step in RAMP], "action.u": [step * 3e-9 for step in RAMP]},
        {
            "sensor.clock.time": [5.0 * step for step in RAMP],
            "operator": halves("a", "b"),
            "action.u": halves(1, 2),
        },
    ],
)
def test_the_default_method_needs_little(columns):
    assert knomic.learn(pa.table(columns)).agreement.action_agreement == 1


@both_methods
@pytest.mark.parametrize(
    "text", ["a\\", "a\\/b", "/", ".", " ", "-", "a|b", "l\nb", "s1", "<x>", "007", "value"]
)
def test_awkward_parameters_parents_and_parts(text, classic):
    table = pa.table(
        {
            "operator": halves(join_path([text, "other"]), join_path([text, "k", text])),
            "sensor.on": halves(False, True),
            f"param.{text}": [f"{text}!"] * 20,
            f"action.{text}.{text}": halves("no", text),
            f"action.{text}.z": [f"{text}!"] * 20,
        }
    )
    with knomic.learn(table, classic=classic).agent() as agent:
        agent.step({"on": False, text: f"{text}!"})
        assert agent.step({"on": True, text: f"{text}!"}) == {f"{text}.{text}": text, f"{text}.z": f"{text}!"}
        assert agent.operators == (text, "k", text)


@both_methods
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (PLAIN | {"operator": deep(60)}, "60 levels deep, and the limit is 30"),
        (PLAIN | {"operator": deep(2000)}, "2,000 levels deep"),
        ({"operator": list(map(str, range(2001))), "action.u": [1] * 2001}, "2,001 operators"),
        ({f"sensor.x{k}": [1] for k in range(2001)} | {"action.u": [1]}, "2,001 inputs"),
        (PLAIN | {"action.u.value": RAMP}, "could not tell the action 'u' from 'u.value'"),
        (PLAIN | {"action.u.status": RAMP}, "reserved"),
        (PLAIN | {"sensor.clock.step": halves(1, 2)}, "does not change on every step"),
        (PLAIN | {"sensor.clock.time": halves("noon", "one")}, "--time-input"),
        (PLAIN | {"sensor.clock.time": RAMP[::-1]}, "--time-input"),
    ],
)
def test_it_is_refused(columns, message, classic):
    with pytest.raises(KnomicError, match=message):
        knomic.learn(pa.table(columns), classic=classic)


def test_a_law_that_overflows_is_passed_over():
    table = pa.table({"episode": [0, 1], "sensor.x": [1.1e-11, 8.9e-11], "action.u": [1e308, 3.6e301]})
    assert knomic.learn(table).verdict != "holds"


def test_a_late_annotation_is_not_moved_onto_rows_that_are_no_example():
    names = [name for _ in range(6) for name in halves("a", "b")]
    operators = [names[max(row - (2, 0, 1)[row // 10 % 3], 0)] for row in range(len(names))]
    operators[29:31] = "--"
    timeline = Timeline.of(knomic.read_traces(pa.table({"operator": operators, "action.u": names})))
    switches = np.flatnonzero(aligned(timeline).switch).tolist()
    assert switches == [10, 20, 32, *range(40, 120, 10)]


@both_methods
def test_an_infinite_command_can_be_saved_and_exported(classic, tmp_path):
    table = pa.table(PLAIN | {"sensor.x": halves(0.0, 3e50), "action.u": halves(inf, -inf)})
    learned = knomic.learn(table, classic=classic)
    assert "u = -1.7976931348623157e+308" in str(learned)
    learned.save(tmp_path / "agent.knomic")
    learned.save(tmp_path / "agent.py")
    with knomic.Agent.load(tmp_path / "agent.knomic") as saved:
        for agent in (saved, run_path(str(tmp_path / "agent.py"))["Agent"]()):
            assert [agent.step({"x": x}, time=x)["u"] for x in (0.0, 3e50)] == [inf, -inf]
            assert [bool(agent.unfamiliar({"x": x})) for x in (3e50, 1e60)] == [False, True]
