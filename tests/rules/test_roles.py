"""Operators, roles and tested inputs, from structure alone."""

from knomic.rules.roles import Analysis
from knomic.soar.parsing.reading import read_rules
from tests.rules.samples import HAND, written


def analysed(folder, text):
    """For each rule's name, its jobs with their inputs."""
    analysis = Analysis(read_rules(written(folder, text)))
    return {
        rule.name: [(*filter(None, job), *sorted(analysis.inputs(rule, job))) for job in jobs]
        for rule, jobs in analysis.jobs.items()
    }


def test_a_hand_coded_agent(tmp_path):
    found = analysed(tmp_path, HAND)
    assert found["tidy"] == [("clean-up",)]
    assert found["high"] == [("elaboration", "^flag", "high", "altitude", "cruise")]
    assert found["climb*select"] == [("climb", "selection")]
    assert found["climb*apply"] == [("climb", "application", "aim", "cruise")]
    assert found["climb*goal"] == [("climb", "goal", "altitude", "cruise")]
    assert found["fetch*select"] == [("fetch", "selection", "altitude", "cruise")]
    assert found["scoop*apply"] == [("scoop", "application", "tank", "scoop")]
    assert found["again*select"] == found["again*apply"] == [("scoop", "removal", "capacity", "water")]


def test_rules_in_a_substate_and_goals_on_the_top_state(tmp_path):
    found = analysed(
        tmp_path,
        """
        sp {p (state <s> ^superstate nil ^finished dive) --> (<s> ^operator <o> + >) (<o> ^name scoop)}
        sp {q (state <s> ^superstate nil) --> (<s> ^operator <o> +) (<o> ^name dive)}
        sp {g (state <s> ^running.name dive ^io.input-link.depth > 2) --> (<s> ^finished dive)}
        sp {a (state <s> ^name scoop ^io <io>) (<io> ^input-link.clock.step ^output-link <out>)
            --> (<out> ^pump.value 5.0 ^horn <horn> ^move <m>) (<m> ^speed 2 ^knomic-speed 2)}""",
    )
    assert found["p"] == [("scoop", "selection", "depth")]
    assert found["g"] == [("dive", "goal", "depth")]
    assert [job[2:] for job in found["a"]] == [("horn", "true"), ("move.speed", "2"), ("pump", "5")]


def test_commands_attached_to_a_proposal(tmp_path):
    found = analysed(
        tmp_path,
        """
        sp {p (state <s> ^io.input-link.food.side <d>)
            --> (<s> ^operator <o> + =) (<o> ^name eat ^actions.move.direction <d>)}
        sp {copy (state <s> ^operator.actions <a> ^io.output-link <out>) (<a> ^<key> <value>)
            --> (<out> ^<key> <value>)}
        sp {prefer (state <s> ^operator <o> +) (<o> ^name eat) --> (<s> ^operator <o> >)}""",
    )
    assert found["p"] == [
        ("eat", "selection", "food.side"),
        ("eat", "application", "move.direction", "food.side"),
    ]
    assert found["prefer"] == [("eat", "preference", ">")]


def test_inputs_are_followed_through_pointers_values_and_cycles(tmp_path):
    found = analysed(
        tmp_path,
        """
        sp {point (state <s> ^io.input-link <in>) --> (<s> ^senses <in>)}
        sp {gap (state <s> ^senses <in>) (<in> ^a <a> ^b <b> ^c <c>) --> (<s> ^gap (- <a> <b>) ^other <c>)}
        sp {wide (state <s> ^gap > 3 -^flag narrow) --> (<s> ^flag wide)}
        sp {narrow (state <s> -^flag wide ^senses.d 1) --> (<s> ^flag narrow)}
        sp {else (state <s> ^senses.e 1) --> (<s> ^flag else)}
        sp {p (state <s> ^flag wide) --> (<s> ^operator <o> +) (<o> ^name go ^speed 3)}
        sp {a (state <s> ^operator <o> ^io.output-link <out>) (<o> ^name go ^speed <v>)
            --> (<out> ^go.value <v>)}
        """,
    )
    assert found["p"] == [("go", "selection", "a", "b", "d")]
    assert found["a"] == [("go", "application", "go", "a", "b", "d")]


def test_a_phase_is_a_cue_and_not_a_goal_feature(tmp_path):
    found = analysed(
        tmp_path,
        """
        sp {p (state <s> ^phase up) --> (<s> ^operator.name up)}
        sp {q (state <s> ^phase down -^landed) --> (<s> ^operator.name down)}
        sp {turn (state <s> ^operator.name up ^io.input-link.height > 9) --> (<s> ^phase up - down)}
        sp {land (state <s> ^operator.name down ^io.input-link.height < 1) --> (<s> ^landed yes)}""",
    )
    assert found["turn"] == [("up", "goal", "height")]
    assert found["land"] == [("down", "goal", "height")]


def test_a_long_chain_of_flags(tmp_path):
    rules = [f"sp {{link-{n} (state <s> ^f-{n + 1} on) --> (<s> ^f-{n} on)}}" for n in range(2000)]
    found = analysed(
        tmp_path, "\n".join([*rules, "sp {end (state <s> ^io.input-link.a) --> (<s> ^f-2000 on)}"])
    )
    assert {jobs[0][-1] for jobs in found.values()} == {"a"}


def test_bookkeeping_is_no_tested_input(tmp_path):
    found = analysed(
        tmp_path,
        """
        sp {seen (state <s> ^io.input-link.target) --> (<s> ^flag seen)}
        sp {p (state <s> -^achieved chase) --> (<s> ^operator.name chase)}
        sp {g (state <s> ^operator.name chase -^flag seen) --> (<s> ^achieved chase)}
        sp {a (state <s> ^operator.name chase ^flag seen ^io.output-link <out>) --> (<out> ^run <c>)}
        sp {b (state <s> ^operator.name chase -^flag seen ^io.output-link <out>) --> (<out> ^stop <c>)}
        sp {q (state <s> ^io.input-link.tired) -{(<s> ^operator.name <any> -^achieved <any>)}
            --> (<s> ^operator.name rest)}""",
    )
    assert found["a"] == [("chase", "application", "run", "true")]
    assert found["b"] == [("chase", "application", "stop", "true", "target")]
    assert found["q"] == [("rest", "selection", "tired")]
