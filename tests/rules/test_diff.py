import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main
from knomic.interfaces.domain import AGENTS
from knomic.rules.printing import difference_lines
from tests.rules.samples import HAND, written

GOAL = "(state <s> ^operator.name climb ^flag high)"


def against_hand(folder, text, traces=None):
    return knomic.diff(written(folder, text, "first.soar"), written(folder, HAND, "second.soar"), traces)


def run(*arguments):
    return CliRunner().invoke(main, ["diff", *map(str, arguments)])


@pytest.fixture
def traces(tmp_path):
    table = {"sensor.altitude": [0.0, 5, 9, 10, 10], "param.cruise": [10.0] * 5}
    table |= {"sensor.water": [2.0] * 5, "param.capacity": [4.0] * 5, "action.aim": [10.0] * 5}
    (tmp_path / "traces").mkdir()
    pq.write_table(pa.table(table), tmp_path / "traces/run.parquet")
    return tmp_path / "traces"


def test_exit_codes_and_json(tmp_path):
    hand = written(tmp_path, HAND)
    renamed = written(tmp_path, HAND.replace("<s>", "<me>").replace("sp {", "sp {x*"), "renamed.soar")
    edited = HAND.replace("^water >=", "^water >").replace("sp {tidy", "echo {tidy")
    edited = written(tmp_path, edited + "sp {more (state <s> ^a) --> (halt)}", "edited.soar")
    assert run(hand, renamed).exit_code == 0
    assert run(hand, tmp_path / "none.soar").exit_code == 2
    result = run(edited, hand, "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [len(report[key]) for key in ("same", "changed", "only_first", "only_second")] == [12, 1, 1, 1]
    assert report["first"]["exact_share"] == 12 / 14
    assert report["first"]["counterpart_share"] == 13 / 14
    assert "water > capacity  against  water >= capacity" in run(edited, hand, "--rules").stdout


def test_conditions_are_compared_through_flags(tmp_path):
    direct = (
        "(state <s> ^operator.name climb ^io.input-link <in>) (<in> ^cruise <c> ^altitude > <c> ^gear up)"
    )
    [pair] = against_hand(tmp_path, HAND.replace(GOAL, direct)).changed
    assert pair.conditions.different == [("altitude > cruise", "altitude >= cruise")]
    assert (pair.conditions.extra, pair.conditions.missing) == (["gear = up"], [])
    [pair] = against_hand(tmp_path, HAND.replace(" ^clock.step", "")).changed
    assert pair.conditions.missing == ["on every step"]


def test_a_change_that_plain_words_hide_is_shown_as_written(tmp_path):
    [pair] = against_hand(tmp_path, HAND.replace(GOAL, GOAL.replace("^flag", "^top-state.flag"))).changed
    assert (pair.conditions.extra, pair.conditions.missing) == (
        ["[^top-state.flag] = high"],
        ["[^flag] = high"],
    )


@pytest.mark.parametrize(
    ("inputs", "counts"),
    [("altitude", True), ("altitude cruise x y", True), ("altitude x y", False), ("x", False), ("", False)],
)
def test_a_counterpart_shares_half_of_the_inputs_of_each(tmp_path, inputs, counts):
    tests = "".join(f" ^io.input-link.{name} > 1" for name in inputs.split())
    side = against_hand(tmp_path, HAND.replace(GOAL, f"(state <s> ^operator.name climb{tests})")).first
    assert side.counterpart_share == (1 if counts else 13 / 14)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tank.value scoop", "tank.value drop"),
        ("tank.value scoop", "pump.value scoop"),
        ("tank.value scoop", "tank.value scoop ^horn.value on"),
        ("scoop*apply (state <s> ^operator.name scoop", "scoop*apply (state <s> ^operator.name fetch"),
    ],
)
def test_a_counterpart_has_the_same_operator_and_action(tmp_path, old, new):
    side = against_hand(tmp_path, HAND.replace(old, new)).first
    assert [rule.name for rule in side.lacking] == ["scoop*apply"]


def test_a_crowd_of_changed_rules_is_paired_by_content(tmp_path):
    rule = "sp {r%dx (state <s> ^io.input-link.in-%d > %d) --> (<s> ^flag on-%d)}\n"
    first = "".join(rule % (n, n, 1, n) for n in range(200))
    second = "".join(rule % (n, n, 2, n) for n in reversed(range(200)))
    changed = knomic.diff(written(tmp_path, first), written(tmp_path, second, "second.soar")).changed
    assert [pair.first.name == pair.second.name for pair in changed] == [True] * 200


def test_behaviour_on_traces(tmp_path, traces):
    made = tmp_path / "made.txt"
    early = HAND.replace("^altitude >= <c>", "^altitude >= 9") + f"output command-to-file {made} echo hello"
    behaviour = against_hand(tmp_path, early, traces).behaviour
    assert not made.exists()
    assert behaviour.operator_agreement == 4 / 5
    first = behaviour.departures[0]
    assert (first.start, first.first_operators, first.second_operators) == (2, ("fetch", "scoop"), ("climb",))
    assert (first.first_actions, first.second_actions) == ({"tank": "scoop"}, {"aim": 10})
    assert against_hand(tmp_path, HAND, traces).behaviour.departures == []
    first = written(tmp_path, early, "first.soar")
    assert "operators agree on 80.0%" in run(first, tmp_path / "second.soar", "--traces", traces).stdout


def test_a_rule_that_would_run_a_command_is_refused(tmp_path, traces):
    made = tmp_path / "made.txt"
    text = HAND + f"sp {{w (state <s> ^superstate nil) --> (write (|cmd| command-to-file |{made}| echo x))}}"
    with pytest.raises(knomic.KnomicError, match="calls cmd"):
        against_hand(tmp_path, text, traces)
    assert not made.exists()


def test_the_report_by_rules_lifts_nothing(tmp_path):
    difference = against_hand(tmp_path, HAND.replace("-->", "(<s> -^halted) -->"))
    assert any("halted" in text for text, _ in difference_lines(difference))
    assert "lifted" not in vars(difference)


def test_a_rule_has_the_same_partner_whichever_rules_are_asked_about():
    files = Path(__file__).parent / "format-1/air-combat.soar", AGENTS / "air-combat.soar"
    whole, piecemeal = knomic.diff(*files), knomic.diff(*files)
    pairs = [pair for rule in piecemeal.files[1].rules[::-1] for pair in piecemeal.pairs_with([rule])]
    assert len(pairs) > 50
    assert {(e.first.name, e.second.name) for e in pairs} == {
        (e.first.name, e.second.name) for e in whole.changed
    }
