import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main
from knomic.soar.host import Host
from tests.flights import learned_flights
from tests.rules.samples import HAND, written

ROOT = Path(__file__).parents[2]


def flight(**more):
    columns = {
        "time": [0.0, 0.1, 0.2, 0.1 + 0.2, 0.4],
        "sensor.altitude": [0.0, 99.9999999, 100.5, 90.0, 90.0],
        "sensor.water": [2, 2, 3, 4, 10],
        "param.cruise": [100.0] * 5,
        "param.capacity": [10] * 5,
    }
    return pa.table(columns | more)


def facts(checks):
    return [(each.condition, each.holds, each.values) for each in checks]


def test_the_reason_is_that_of_the_step_where_the_operator_started(tmp_path):
    explanation = knomic.explain(written(tmp_path, HAND), flight(), at=0.3)
    assert (explanation.row, explanation.operators) == (3, ("fetch", "scoop"))
    fetch, scoop = explanation.levels
    [[achieved]] = [verdict.checks for verdict in fetch.selected_by]
    assert (fetch.since, achieved.condition) == (0.2, "climb is achieved")
    assert facts(achieved.because) == [("altitude >= cruise", True, {"altitude": 100.5, "cruise": 100.0})]
    assert facts(scoop.goals[0].checks) == [("water >= capacity", False, {"water": 4, "capacity": 10})]


def test_a_rival_is_followed_to_the_inputs_with_all_their_digits(tmp_path):
    [climb] = knomic.explain(written(tmp_path, HAND), flight(), at=0.15).levels
    [fetch] = climb.rivals
    [failed] = fetch.now[0].failed
    assert facts(failed.because) == [("altitude >= cruise", False, {"altitude": 99.9999999, "cruise": 100.0})]


def test_with_no_operator_the_candidates_are_explained(tmp_path):
    last = knomic.explain(written(tmp_path, HAND), flight(), at=0.4).levels[-1]
    assert (last.parent, last.operator) == (("fetch",), None)
    assert [check.condition for check in last.rivals[0].now[0].failed] == ["scoop is not achieved"]


def test_a_brief_operator_that_wins_on_a_preference(tmp_path):
    rules = """
    sp {p (state <s> ^superstate nil -^done) --> (<s> ^operator <o> +) (<o> ^name a)}
    sp {q (state <s> ^io.input-link.water > 1 -^done) --> (<s> ^operator <o> +) (<o> ^name b)}
    sp {rank (state <s> ^operator <o> +) (<o> ^name b) --> (<s> ^operator <o> >)}
    sp {apply (state <s> ^operator.name b) --> (<s> ^done yes)}"""
    explanation = knomic.explain(written(tmp_path, rules), flight(), at=0)
    [level] = explanation.levels
    assert (level.operator, level.brief, [each.rule for each in level.preferences]) == ("b", True, ["rank"])
    assert "p proposes it too" in str(explanation)


def test_episodes_and_times_are_chosen_or_refused(tmp_path):
    agent, trace = written(tmp_path, HAND), flight(episode=[7, 7, 9, 9, 9])
    assert knomic.explain(agent, trace, 0.2, episode=9).row == 0
    for at, episode, message in [(0, None, "--episode: 7, 9"), (0, 8, "no episode '8'"), (5, 7, "0 to 0.1")]:
        with pytest.raises(knomic.KnomicError, match=message):
            knomic.explain(agent, trace, at, episode)


def test_every_verdict_on_air_combat_agrees_with_what_soar_did(tmp_path):
    recording = ROOT / "traces/air-combat-0000.parquet"
    bare = written(tmp_path, re.sub(r"(?m)^#.*", "", learned_flights().text))
    trace = knomic.read_traces(recording)
    times = [trace.time[trace.operator == code][0] for code in range(0, len(trace.paths), 3)]
    for agent, own in ((bare, times[::2]), (ROOT / "agents/air-combat.soar", times[1::2])):
        for time in own:
            result = CliRunner().invoke(
                main, ["explain", str(agent), str(recording), f"--at={time}", "--json"]
            )
            report = json.loads(result.stdout)
            assert [level["operator"] for level in report["levels"]] == report["operators"]
            for level in report["levels"]:
                assert level["selected_by"]
                assert not any(verdict["matches"] for rival in level["rivals"] for verdict in rival["now"])


def test_soar_rules_are_replayed_once(tmp_path, monkeypatch):
    times, feed = [], Host.feed
    monkeypatch.setattr(Host, "feed", lambda *given: times.append(given[2]) or feed(*given))
    assert knomic.explain(written(tmp_path, HAND), flight(), at=0.2).levels[0].since == 0.2
    assert times == [0.0, 0.1, 0.2]
