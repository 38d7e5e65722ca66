import json

import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

import knomic
from knomic.commands import main
from knomic.interfaces.columns import Column
from knomic.panel.hierarchy import read_outline
from knomic.running.playing import rule_file
from knomic.soar.header import with_header
from tests.explaining.test_programs import KILN
from tests.rules.samples import HAND, written


def shown(*arguments):
    result = CliRunner().invoke(main, ["show", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_program_is_shown_by_its_own_lines(tmp_path):
    path = written(tmp_path, KILN, "kiln.knomic")
    report = json.loads(shown(path, "--json"))
    assert report["numbers"] == [1, 2, 3, 6]
    text, nodes = KILN.split("\n"), knomic.show(path).nodes
    assert [node.name for node in nodes] == ["fire", "heat", "soak", "vent", "cool", "unload"]
    assert [line.strip() for node in nodes for line in node.lines] == [
        text[number - 1].strip() for node in nodes for number in node.numbers
    ]
    assert "18   then cool if temperature > 100" in shown(path)


def test_every_form_of_a_program_is_shown_alike(tmp_path):
    source = written(tmp_path, KILN, "kiln.knomic")
    for suffix in (".soar", ".json"):
        knomic.export(source, other := source.with_suffix(suffix))
        ours, theirs = (
            [(n.path, n.lines, n.rules) for n in knomic.show(each).nodes] for each in (source, other)
        )
        assert ours == theirs
    heat = knomic.show(source).nodes[1]
    assert heat.rules and all(
        f"sp {{{name}\n" in source.with_suffix(".soar").read_text() for name in heat.rules
    )


def test_a_hand_coded_agent(tmp_path):
    climb, fetch, scoop, *_ = knomic.show(written(tmp_path, HAND)).nodes
    assert (climb.goal_class, fetch.goal_class, scoop.goal_class) == ("one-time", None, "repeatable")
    assert set(climb.lines) == {"ends when altitude >= cruise, then fetch", "aim = cruise"}
    assert {"climb*select", "climb*apply", "climb*goal"} <= set(climb.rules)
    assert "tank = scoop, once" in scoop.lines


def test_a_rule_that_no_line_can_say_is_named(tmp_path):
    odd = "sp {odd (state <s> ^operator.name climb ^io.output-link <o>) --> (<o> ^x.value (rand-float))}"
    assert "rule odd: if " in " ".join(shown(written(tmp_path, HAND + odd)).split())


def test_a_goal_that_is_only_elaborated_is_maintained(tmp_path):
    text = HAND.replace("^operator.name climb ^flag high", "^superstate nil ^flag high")
    assert knomic.show(written(tmp_path, text)).operators[0].goal_class == "maintain"


def test_comments_are_used_only_while_the_file_is_intact(tmp_path):
    comments = "# operator fetch/scoop: maintain\n#   ends\n#   evidence: 9 runs\n\n"
    text = with_header(comments + HAND, [Column("sensor", "water", "float", "l")], ["4 demonstrations"])
    overview = knomic.show(written(tmp_path, text))
    scoop = overview.nodes[2]
    assert (scoop.goal_class, scoop.lines[-1], overview.notes[0]) == (
        "maintain",
        "evidence: 9 runs",
        "4 demonstrations",
    )
    edited = shown(written(tmp_path, text.replace("^water >=", "^water >")))
    assert "ends when water > capacity" in edited
    assert "has been edited" in edited
    assert "9 runs" not in edited


def test_an_operator_within_itself(tmp_path):
    text = "sp {p (state <s> ^name tower) --> (<s> ^operator.name tower)}"
    [tower] = knomic.show(written(tmp_path, text)).operators
    assert (tower.name, tower.rules, tower.children) == ("tower", ["p"], [])


def test_text_is_never_markup(tmp_path):
    text = "sp {p (state <s> ^io.input-link.|[/x]| |:smile:\x1b[31m|) --> (<s> ^operator.name |[bold]go|)}"
    output = shown(written(tmp_path, text + "\necho [/red]"))
    assert all(part in output for part in ("[bold]go", r'`[/x]` = ":smile:\u001b[31m"', "[/red]"))


def test_runs_in_a_trace(tmp_path):
    operator = [
        "climb",
        None,
        "fetch/scoop",
        "-",
        "fetch/scoop",
        "fetch/[drop]",
        "fetch/scoop",
        "fetch/scoop",
    ]
    table = {"episode": [0] * 7 + [1], "operator": operator, "sensor.[b]": range(8), "action.aim": [1.0] * 8}
    pq.write_table(pa.table(table), trace := tmp_path / "run.parquet")
    report = json.loads(shown(trace, "--json"))
    [fetch] = (node for node in report["operators"] if node["name"] == "fetch")
    assert (fetch["runs"], fetch["steps"]) == (2, 5)
    assert {node["name"]: node["runs"] for node in fetch["children"]} == {"scoop": 3, "[drop]": 1}
    assert "[b]" in shown(trace)
    scoop, *_, drop = knomic.show(written(tmp_path, HAND), trace).operators[1].children
    assert (scoop.runs, drop.lines) == (3, ["in the traces, but not found here in the agent"])


def test_a_learned_file_whose_rules_were_edited_is_shown_as_it_runs(tmp_path):
    knomic.export(written(tmp_path, KILN, "kiln.knomic"), rules := tmp_path / "kiln.soar")
    head, mark, rest = rules.read_text().partition("sp {")
    rules.write_text(head + mark + rest.replace("^temperature < 50", "^temperature <= 50"))
    assert "ends when temperature <= 50" in shown(rules)


def test_the_panel_takes_its_operators_from_a_program(tmp_path):
    path = written(tmp_path, KILN, "kiln.knomic")
    with knomic.Agent.load(path) as agent:
        outline = read_outline(rule_file(agent))
    assert outline.paths[:3] == [("fire",), ("fire", "heat"), ("fire", "soak")]
