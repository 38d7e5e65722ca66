import json

import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

import knomic
from knomic.columns import Column
from knomic.commands import main
from knomic.soar.header import with_header
from tests.learning.scripts import table_of
from tests.rules.samples import HAND, written


def shown(*arguments):
    result = CliRunner().invoke(main, ["show", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_hand_coded_agent(tmp_path):
    climb, fetch = knomic.show(written(tmp_path, HAND)).operators
    [scoop] = fetch.children
    assert (climb.goal_class, fetch.goal_class, scoop.goal_class) == ("one-time", None, "repeatable")
    assert climb.lines == [
        "selected when climb is not achieved",
        "ends when altitude >= cruise",
        "aim = cruise, on every step",
    ]
    assert scoop.lines[1:] == [
        "ends when water >= capacity",
        "its goal feature is removed during fetch when water < 1",
        "tank = scoop, once",
    ]


def test_a_goal_that_is_only_elaborated_is_maintained(tmp_path):
    text = HAND.replace("^operator.name climb ^flag high", "^superstate nil ^flag high")
    assert knomic.show(written(tmp_path, text)).operators[0].goal_class == "maintain"


def test_comments_are_used_only_while_the_file_is_intact(tmp_path):
    comments = (
        "# operator fetch/scoop: maintain\n#   evidence: 9 runs\n# operator fetch/: one-time\n#   idle\n"
    )
    text = with_header(comments + HAND, [Column("sensor", "water", "float", "l")], ["4 demonstrations"])
    overview = knomic.show(written(tmp_path, text))
    assert [(n.goal_class, n.lines) for n in overview.operators[0].children] == [
        ("maintain", ["evidence: 9 runs"]),
        (None, ["idle"]),
    ]
    assert overview.notes == ["4 demonstrations"]
    edited = shown(written(tmp_path, text.replace("^water >=", "^water >")))
    assert "ends when water > capacity" in edited
    assert "has been edited" in edited
    assert "9 runs" not in edited


def test_an_operator_within_itself(tmp_path):
    text = "sp {p (state <s> ^name tower) --> (<s> ^operator.name tower)}"
    [tower] = knomic.show(written(tmp_path, text)).operators
    assert [(child.name, child.children) for child in tower.children] == [("tower", [])]


def test_text_is_never_markup(tmp_path):
    text = "sp {p (state <s> ^io.input-link.|[/x]| |:smile:\x1b[31m|) --> (<s> ^operator.name |[bold]go|)}"
    output = shown(written(tmp_path, text + "\necho [/red]"))
    assert all(part in output for part in ("[bold]go", r"[/x] = |:smile:\x1b[31m|", "[/red]"))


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
    scoop, drop = knomic.show(written(tmp_path, HAND), trace).operators[1].children
    assert (scoop.runs, drop.lines) == (3, ["in the traces, but not found here in the agent"])


def test_a_timer_on_a_variable_that_nothing_binds(tmp_path):
    rows = [{"operator": "ab"[step // 5 % 2], "action.u": step // 5 % 2} for step in range(30)]
    learned = knomic.learn(table_of(rows)).text
    assert "(- <time> <began>)" in learned
    (tmp_path / "odd.soar").write_text(learned.replace("(- <time> <began>)", "(- <unbound> <began>)"))
    assert "elapsed" in str(knomic.show(tmp_path / "odd.soar").to_json())
