import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import knomic
from tests.rules.samples import written

KILN = """\
let margin = 30
let hot = temperature >= peak - margin
start with fire

always:
  never door = open if temperature > 150

fire:
  power = 2 * (peak - temperature)
  select vent if smoke > 1, until smoke < 0.5
  start with heat
  heat:
    bell = 1, once
    ends when hot, then soak
  soak:
    door = open
    ends when time in soak >= 2
      then cool if temperature > 100
      then unload otherwise
  vent:
    ends when temperature < 0
cool:
  ends when temperature < 50
unload:
sensor temperature: number [degC]
sensor smoke: number
param peak: number [degC]
action power: number
action bell: integer
action door: text (shut, open)
"""


def firing(**more):
    temperature = [20.0, 100.0, 175.0, 200.0, 190.0, 120.0, 40.0]
    columns = {"sensor.temperature": temperature, "sensor.smoke": [0.0] * 7, "param.peak": [200.0] * 7}
    return pa.table(columns | more)


@pytest.fixture
def kiln(tmp_path):
    return written(tmp_path, KILN, "kiln.knomic")


def facts(checks):
    return [(each.condition, each.holds, each.values) for each in checks]


def test_a_named_condition_is_followed_to_the_values_of_the_step_that_switched(kiln):
    _, soak = knomic.explain(kiln, firing(), at=3).levels
    [verdict] = soak.selected_by
    assert (soak.since, verdict.line, verdict.rule) == (2, 14, "heat ends when hot, then soak")
    values = {"temperature": 175.0, "peak - margin": 170.0, "peak": 200.0, "margin": 30}
    assert facts(verdict.checks[0].because) == [("temperature >= peak - margin", True, values)]
    assert facts(soak.goals[0].checks) == [("time in soak >= 2", False, {"time in soak": 1.0})]


def test_a_timer_has_the_value_that_its_ending_saw(kiln):
    [cool] = knomic.explain(kiln, firing(), at=4).levels
    [verdict] = cool.selected_by
    assert verdict.line == 18
    assert [each.values for each in verdict.checks] == [{"time in soak": 2.0}, {"temperature": 190.0}]
    assert "line 19 holds too, but does not come first" in str(knomic.explain(kiln, firing(), at=4))


def test_each_command_has_its_line_and_each_silence_its_reason(kiln):
    text = str(knomic.explain(kiln, firing(), at=3))
    assert "power = 0\n  by line 9: power = 2 * (peak - temperature)  [peak = 200, temperature = 200]" in text
    assert "not by line 16: door = open\n    unmet: line 6 allows it: never door = open if" in text
    assert "unmet: it has not been sent in this run" in str(knomic.explain(kiln, firing(), at=1))


def test_a_selection_that_is_held_says_what_would_release_it(kiln):
    smoky = firing(**{"sensor.smoke": [0.0, 2.0, 0.7, 0.7, 0.7, 0.7, 0.7]})
    _, vent = knomic.explain(kiln, smoky, at=2).levels
    assert (vent.operator, vent.since, vent.still_proposed) == ("vent", 1, True)
    assert facts(vent.goals[-1].checks) == [("smoke < 0.5", False, {"smoke": 0.7})]


def test_with_no_operator_the_ending_that_left_none_is_named(kiln):
    text = kiln.read_text().replace("start with fire", "start with fire if temperature = 20")
    [level] = knomic.explain(written(kiln.parent, text, kiln.name), firing(), at=6).levels
    assert (level.operator, level.since, level.selected_by[0].line) == (None, 6, 23)


def test_a_rule_file_speaks_of_the_lines_in_its_comments(kiln):
    knomic.export(kiln, rules := kiln.with_suffix(".soar"))
    [verdict] = knomic.explain(rules, firing(), at=3).levels[1].selected_by
    assert rules.read_text().split("\n")[verdict.line - 1].endswith("ends when hot, then soak")


def test_edited_rules_are_explained_as_soar_runs_them(kiln):
    knomic.export(kiln, rules := kiln.with_suffix(".soar"))
    rules.write_text(rules.read_text().replace("^margin 30", "^margin 130").replace(" 30)", " 130)"))
    assert knomic.explain(rules, firing(), at=1).operators == ("fire", "soak")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sensor.temprature": [1.0], "param.peak": [1.0]}, "Did you mean 'temperature'"),
        ({"sensor.other": [1.0]}, "none of its inputs"),
        ({"sensor.temperature": ["warm"]}, "time 0: The input 'temperature' must be a number"),
    ],
)
def test_traces_that_do_not_fit_are_refused(kiln, columns, message):
    with pytest.raises(knomic.KnomicError, match=message):
        knomic.explain(kiln, pa.table(columns), at=0)


def test_no_kernel_is_needed(kiln):
    pq.write_table(firing(), trace := kiln.with_suffix(".parquet"))
    code = "import sys; sys.modules['soar_sml'] = None; from knomic.commands import main; main()"
    command = [sys.executable, "-c", code, "explain", kiln, trace, "--at", "3", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert json.loads(result.stdout or "{}").get("operators") == ["fire", "soak"], result.stderr
