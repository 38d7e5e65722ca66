"""What `learn` says of an agent, from demonstrations that it was not learned from."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main
from knomic.program.parsing import parse_program
from knomic.verdict.faults import faults_of, ranges_of
from knomic.verdict.following import Straying
from knomic.verdict.unshown import unshown_situations
from knomic.verdict.wording import verdict_lines
from tests.learning.scripts import Expert


class Tank(Expert):
    steps = 150
    units = {"pump": "l/s"}  # noqa: RUF012

    def sense(self):
        return {"x": self.wave("x", speed=2)}

    def act(self, s):
        if self.mode and s["x"] > 70:
            self.enter("drain")
        elif not self.mode or s["x"] < 30:
            self.enter("fill")
        return {"pump": self.rate() if self.mode == "drain" else 0.0}

    def rate(self):
        return 5.0


def tank_program(high=70, rate=5):
    return parse_program(
        f"sensor x: number\naction pump: number\nstart with fill\n"
        f"fill:\n  pump = 0\n  ends when x > {high}, then drain\n"
        f"drain:\n  pump = {rate}\n  ends when x < 30, then fill\n"
    )


def faults(program, patience=0):
    trace = knomic.read_traces(Tank.demonstrations(2))
    return list(faults_of(program, trace, patience, ranges_of(trace)))


def test_the_experts_own_program_has_no_fault():
    assert faults(tank_program()) == []


@pytest.mark.parametrize(("high", "how"), [(45, Straying.EARLY), (200, Straying.LATE)])
def test_a_wrong_switch_is_blamed_on_its_operator_alone(high, how):
    assert {(each.operator, each.at) for each in faults(tank_program(high=high))} == {(("fill",), how)}


def test_a_wrong_command_is_measured_in_its_own_unit():
    assert {(each.operator, each.at, each.error) for each in faults(tank_program(rate=7))} == {
        (("drain",), "pump", 2.0)
    }


def test_a_late_expert_is_allowed_its_delay():
    assert faults(tank_program(high=68))
    assert not faults(tank_program(high=68), patience=3)


@pytest.mark.parametrize(("count", "tried"), [(4, 3), (8, 4), (17, 8)])
def test_a_plain_expert_holds(count, tried):
    learned = knomic.learn(Tank.demonstrations(count))
    assert (learned.verdict, learned.judgement.tried, learned.judgement.held_out) == ("holds", tried, True)


def test_one_demonstration_is_never_sure():
    assert knomic.learn(Tank.demonstrations(1)).verdict == "unsure"


def test_an_agent_that_only_repeats_its_own_demonstrations_fails():
    class ByCustomer(Tank):
        def brief(self, uniform):
            self.wanted = round(uniform(2, 9), 1)
            return {"customer": f"c{self.wanted}"}

        def rate(self):
            return self.wanted

    learned = knomic.learn(ByCustomer.demonstrations())
    assert learned.verdict == "fails"
    assert {(each.operator, each.at) for each in learned.judgement.faults} == {(("drain",), "pump")}
    words = "\n".join(verdict_lines(learned.judgement, {"pump": "l/s"}))
    assert "drain: pump is off by" in words
    assert "l/s" in words
    assert "drain" in words.partition("Next: ")[2]


def test_the_command_ends_with_the_verdict(tmp_path):
    for number, table in enumerate(Tank.demonstrations()):
        pq.write_table(table, tmp_path / f"{number}.parquet")
    command = ["learn", str(tmp_path), "-o", str(tmp_path / "agent.soar")]
    assert "\nVerdict: holds." in CliRunner().invoke(main, command).output
    facts = json.loads(CliRunner().invoke(main, [*command, "--json"]).output)
    assert (facts["verdict"], facts["held_out"], facts["faults"]) == ("holds", 3, [])


def test_interrupts_and_absences_that_nothing_showed_are_named():
    program = parse_program(
        "sensor x: number\nsensor alarm: boolean\naction u: number\nselect hide when alarm\nstart with walk\n"
        "walk:\n  u = x\n  ends when x > 5, then rest\nrest:\n  u = 0\n"
        "hide:\n  u = 1\n  ends when not alarm\n"
    )
    table = {
        "operator": ["walk", "hide", "walk", "rest", "rest"],
        "sensor.x": [1.0, 2.0, 3.0, 6.0, None],
        "sensor.alarm": [False, True, False, False, False],
        "action.u": [1.0, 1.0, 3.0, 0.0, 0.0],
    }
    assert unshown_situations(program, knomic.read_traces(pa.table(table))) == (
        "hide interrupting rest",
        "walk with x absent",
    )


def test_only_simple_lines_with_much_evidence_are_attested():
    class Fussy(Tank):
        def act(self, s):
            return super().act(s) | {"fan": float(3 * (s["x"] > 40) + (s["x"] > 60) + 2 * (s["x"] > 75))}

    drain = knomic.learn(Fussy.demonstrations(4)).knowledge.operators["drain",]
    assert drain.attested == {"", "pump"}


def test_an_agent_that_drops_a_rare_command_is_not_said_to_hold():
    class Purging(Tank):
        def rate(self):
            return -9.0 if self.elapsed == 2 and self.rng.random() < 0.3 else 5.0

    learned = knomic.learn(Purging.demonstrations(4))
    assert learned.verdict == "unsure"
    assert "Unexplained: drain: pump was -9 on" in str(learned)
