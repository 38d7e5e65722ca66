import json
import pickle
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
import samuel
from benchmarks.harness import demonstrations
from benchmarks.tasks import TASKS
from knomic import Signal
from knomic.checking import replay
from knomic.soar.header import read_header
from samuel.commands import main
from samuel.plan_file import parse_plan
from samuel.refining.knobs import Spread, find_knobs, with_values
from samuel.refining.rewriting import analyse, relabelled
from tests.bridges.brake import Brake, too_late

BRAKE = str(Path(__file__).with_name("brake.py"))
QUICK = {"steps": 2500, "generations": 3, "population": 6}
HAND_CODED = """\
# My own words.
sp {drive (state <s> ^io <io>) (<io> ^output-link <out> ^input-link <in>)
   (<in> ^clock.step <step> ^lane { >= 2.0 <= 2.0 } ^gap >= 8)  # far
--> (<out> ^speed.value 10.0 ^gear.value 3)}
sp {stop (state <s> ^io <io>) (<io> ^output-link <out> ^input-link <in>)
   (<in> ^clock.step <step> ^gap < 8)
--> (<out> ^gear.value 3)}
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.soar").write_text(HAND_CODED)


def knobs_of(conditions, actions="(<s> ^flag on)", more="", signals=(), seen=None):
    state = "(state <s> ^io.input-link <in> ^io.output-link <out>)"
    text = f"sp {{rule {state} {conditions} --> {actions}}}\n" + (more and f"sp {{more {state} {more}}}")
    return [
        [site.value for site in knob.sites] for knob in find_knobs(analyse(text), signals, seen or {}, {})
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"conditions": "(<in> ^x { >= 5.0 <= 5.0 } ^mode 3 ^kind << 1 2 >> ^y <> 4)"}, []),
        ({"conditions": "(<in> ^x >= 200)", "more": "(<in> ^x < 200.0) --> (<s> ^low on)"}, [[200, 200]]),
        ({"conditions": "(<in> -^x { >= 5.0 <= 5.0 })"}, []),
        ({"conditions": "(<in> ^a.x > 7 ^b.x > 7)"}, [[7], [7]]),
        ({"conditions": "(<in> ^x <= 4 -^x >= 5)", "seen": {"x": Spread(2, True)}}, [[4, 5]]),
        ({"conditions": "(<in> ^x <= 4 -^x >= 5)", "seen": {"x": Spread(2, False)}}, [[4], [5]]),
        ({"conditions": "(<in> ^x > 0)", "seen": {"x": Spread(2, False)}}, [[0]]),
        ({"conditions": "", "actions": "(<s> ^operator <o> + = 0.5) (<o> ^depth 2) (write 3)"}, []),
        ({"conditions": "(<s> ^n <n>)", "actions": "(<s> ^n <n> - ^n (+ <n> 1))"}, []),
        ({"conditions": "(<in> ^x { <x> > 180 })", "actions": "(<s> ^wrapped (- <x> 360))"}, []),
        ({"conditions": "(<in> ^x <x>)", "actions": "(<s> ^odd (mod <x> 2))"}, []),
        ({"conditions": "(<in> ^clock.time <t>)", "actions": "(<s> ^timer (+ <t> 8))"}, [[8]]),
        ({"conditions": "(<in> ^x <x>)", "actions": "(<out> ^u.value (+ (* 0.3 <x>) 2.5))"}, [[0.3], [2.5]]),
        ({"conditions": "", "actions": "(<out> ^station.value 2 ^throttle.value 0.5)"}, [[0.5]]),
        ({"conditions": "", "actions": "(<out> ^turn.value 45)", "signals": [Signal("turn", "deg")]}, [[45]]),
        ({"conditions": "", "actions": "(<out> ^m.value 2.0)", "signals": [Signal("m", choices=(1, 2))]}, []),
        (
            {"conditions": "(<s> -^sent.value 2.5)", "actions": "(<s> ^sent.value 2.5) (<out> ^u.value 2.5)"},
            [[2.5, 2.5, 2.5]],
        ),
        (
            {"conditions": "", "actions": "(<out> ^set-u.value 2.5)", "more": "(<in> ^u 2.5) --> (<s> ^a b)"},
            [],
        ),
        (
            {
                "conditions": "",
                "actions": "(<s> ^safe 50 ^phase 2)",
                "more": "(<s> ^safe <safe> ^phase 2) (<in> ^x > <safe>) --> (<s> ^a b)",
            },
            [[50]],
        ),
    ],
)
def test_which_numbers_move_and_which_move_together(arguments, expected):
    assert knobs_of(**arguments) == expected


def test_a_hand_coded_agent_keeps_its_text():
    refined = samuel.refine(Brake(), "mine.soar", steps=4000, generations=3, population=8)
    assert refined.kept and refined.after > refined.before and refined.knobs == 2
    rest = re.sub(r"# Refined.*\n", "", refined.text)
    movable = r"(?<=gap >= )[\d.]+|(?<=gap < )[\d.]+|(?<=speed.value )[\d.]+"
    assert re.sub(movable, "N", rest) == re.sub(movable, "N", HAND_CODED)
    far, _, near = re.findall(movable, rest)
    assert far == near
    refined.save("refined.soar")
    before, after = (knomic.run(Brake(), file, episodes=50) for file in ("mine.soar", "refined.soar"))
    assert before.success_rate < 0.2 and after.success_rate > 0.7


def test_one_seed_gives_one_result_however_the_work_is_shared():
    def pickling(function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(each))) for each in items]

    alone = samuel.refine(BRAKE, "mine.soar", workers=1, **QUICK)
    assert alone.kept
    assert samuel.refine(BRAKE, "mine.soar", workers=2, **QUICK) == alone
    assert samuel.refine(BRAKE, "mine.soar", workers=5, map=pickling, **QUICK) == alone


def test_a_gain_that_is_only_luck_is_not_kept():
    class Lottery(Brake):
        def step(self, actions):
            luck = hash((self.gap, actions.get("speed", 0))) % 1000 / 1000
            return knomic.Step({}, luck, True)

    results = [samuel.refine(Lottery(), "mine.soar", seed=seed, **QUICK) for seed in range(3)]
    assert all(not each.kept and each.text == HAND_CODED and each.after == each.before for each in results)


def test_the_command_refines_a_learned_agent_and_diff_shows_what_moved():
    knomic.record(Brake(), too_late, "runs", range(6))
    knomic.learn("runs").save("learned.soar")
    line = ["refine", BRAKE, "learned.soar", "--steps", "4000", "--population", "8", "--workers", "1"]
    result = json.loads(CliRunner().invoke(main, [*line, "--json"], catch_exceptions=False).stdout)
    assert result["after"] > result["before"] and result["moves"]
    assert read_header(Path("refined.soar").read_text()).intact
    difference = knomic.diff("learned.soar", "refined.soar").to_json()
    assert difference["only_first"] == difference["only_second"] == []
    for move in result["moves"]:
        assert re.search(rf"[<>=] {move['after']}\b", json.dumps(difference["changed"]))
    assert CliRunner().invoke(main, [*line, "-o", "mine.soar"]).exit_code == 2
    assert Path("mine.soar").read_text() == HAND_CODED


@pytest.mark.parametrize("task", ["docking", "submersible", "satellite"])
def test_a_learned_files_names_and_comments_follow_its_numbers(task):
    traces = demonstrations(TASKS[task], 2)
    text = knomic.learn(traces).text
    knobs = find_knobs(analyse(text), (), {}, {})
    moved = with_values(text, knobs, [knob.value + 0.0137 for knob in knobs])
    old = {float(knob.value) for knob in knobs}
    refined = relabelled(moved, read_header(text), (), old, "Refined.")
    assert len(knobs) >= 3 and read_header(refined).intact
    prose = re.sub(r"#   (evidence|Learned).*", "", refined.partition("# Evidence")[2])
    names = " ".join(re.findall(r"elaborate\*\S+", refined))
    for number in (f"{each:g}" for each in old):
        assert not re.search(rf"^#.* -?{re.escape(number)}(?![\d.])", prose, re.MULTILINE)
        assert not re.search(rf"[a-z]-{number.replace('.', '-')}(?!-?\d)", names)
    with knomic.Agent.from_source(moved) as first, knomic.Agent.from_source(refined) as second:
        played = [replay(agent, traces[0], 300) for agent in (first, second)]
    assert (played[0].operators, played[0].actions) == (played[1].operators, played[1].actions)


def test_an_edited_learned_file_keeps_its_comments_and_stays_marked_as_edited():
    class TwoSpeeds(Brake):
        actions = (Signal("speed", choices=(0.0, 10.0)), "gear")

    knomic.record(Brake(), too_late, "runs", range(6))
    Path("edited.soar").write_text(knomic.learn("runs").text + "# mine\n")
    refined = samuel.refine(TwoSpeeds(), "edited.soar", **QUICK)
    assert refined.text.endswith("# mine\n") and not read_header(refined.text).intact
    [move] = refined.moves
    flags = re.findall(r"\^flag \D*([\d-]+)", refined.text)
    assert set(flags) == {f"{move.after:g}".replace(".", "-")}


def test_a_file_saved_on_windows_gives_the_same_result():
    Path("windows.soar").write_text(HAND_CODED, encoding="utf-8-sig", newline="\r\n")
    assert samuel.refine(Brake(), "windows.soar", **QUICK) == samuel.refine(Brake(), "mine.soar", **QUICK)


def test_sourced_files_come_out_as_one():
    Path("top.soar").write_text("source mine.soar\n")
    refined = samuel.refine(Brake(), "top.soar", **QUICK)
    assert refined.kept and [rule.name for rule in analyse(refined.text).file.rules] == ["drive", "stop"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HAND_CODED.replace("^gap", "^gaps"), "Did you mean 'gap'"),
        ("sp {idle (state <s> ^superstate nil) --> (<s> ^name idle)}", "no threshold, gain or timer"),
        ("chunk always\nsource mine.soar", "chunk always"),
        (samuel.export(parse_plan("samuel-plan 1 ACTION speed LINEAR [1, 2]")).text, "samuel evolve"),
    ],
    ids=["misspelt", "no numbers", "settings", "exported"],
)
def test_what_cannot_be_refined_is_named(text, message):
    Path("agent.soar").write_text(text)
    with pytest.raises(knomic.KnomicError, match=message):
        samuel.refine(Brake(), "agent.soar", **QUICK)
