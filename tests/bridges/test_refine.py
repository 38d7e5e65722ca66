import json
import pickle
import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
import samuel
from knomic import Signal
from knomic.program.parsing import parse_program
from knomic.soar.header import read_header
from knomic.support.files import unstamped
from samuel.commands import main
from samuel.plan_file import parse_plan
from samuel.practice.knobs import Spread
from samuel.practice.program_knobs import ProgramKnobs
from samuel.refining.rule_knobs import find_knobs
from samuel.refining.rule_text import analyse
from tests.bridges.brake import Brake, too_late

BRAKE = str(Path(__file__).with_name("brake.py"))
QUICK = {"steps": 1500, "generations": 3, "population": 6}
HAND_CODED = """\
# My own words.
sp {drive (state <s> ^io <io>) (<io> ^output-link <out> ^input-link <in>)
   (<in> ^clock.step <step> ^lane { >= 2.0 <= 2.0 } ^gap >= 8)  # far
--> (<out> ^speed.value 10.0 ^gear.value 3)}
sp {stop (state <s> ^io <io>) (<io> ^output-link <out> ^input-link <in>)
   (<in> ^clock.step <step> ^gap < 8)
--> (<out> ^gear.value 3)}
"""
PROGRAM = """\
let far = 8  # in metres

always:
  never speed > 18
  advice speed = 0 if gap < -50
  speed = 10 if gap >= far
  speed = 0 otherwise
  gear = 3

sensor gap: number [m]
action speed: number [m/s]
action gear: integer
"""
DECLARED = """
sensor x: number
sensor n: integer
sensor c: objects
sensor c.r: number
action u: number
action k: integer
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
    rest = re.sub(r"# Refined.*\n", "", unstamped(refined.text)).strip() + "\n"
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

    results = [samuel.refine(Lottery(), "mine.soar", seed=seed, **QUICK) for seed in range(4)]
    unchanged = [each for each in results if not each.kept]
    assert len(unchanged) >= 3  # luck passes the test one time in forty
    assert all(HAND_CODED in each.text and each.after == each.before for each in unchanged)


def test_the_command_refines_a_learned_agent_and_diff_shows_what_moved():
    knomic.record(Brake(), too_late, "runs", range(6))
    knomic.learn("runs").save("learned.soar")
    line = ["refine", BRAKE, "learned.soar", "--steps", "4000", "--population", "8", "--workers", "1"]
    result = json.loads(CliRunner().invoke(main, [*line, "--json"], catch_exceptions=False).stdout)
    assert result["after"] > result["before"] and result["moves"]
    assert read_header(Path("refined.soar").read_text()).intact
    difference = knomic.diff("learned.soar", "refined.soar").to_json()
    for move in result["moves"]:
        assert re.search(rf"\b{abs(move['after'])}\b", json.dumps(difference["differences"]))
    assert CliRunner().invoke(main, [*line, "-o", "mine.soar"]).exit_code == 2
    assert Path("mine.soar").read_text() == HAND_CODED


def program_knobs(lines, signals=(), seen=None):
    program = parse_program(lines.replace("; ", "\n") + DECLARED)
    knobs = ProgramKnobs(program, signals, seen or {}, {})
    assert knobs.with_values([each.value for each in knobs.knobs]) == program
    return sorted(each.value for each in knobs.knobs)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"lines": "u = 0.3 * x + 2.5 if x >= 200 and n = 4; u = 7 if x < 200"}, [0.3, 2.5, 7, 200]),
        ({"lines": "u = x if x > 7 or n > 7"}, [7, 7]),
        ({"lines": "u = x if x > 0"}, []),
        ({"lines": "u = x if x > 0", "seen": {"x": Spread(2, False)}}, [0]),
        ({"lines": "u = x if x > 2 for 3 s"}, [2, 3]),
        ({"lines": "u = wrap(2 * x + 360, -90, 270) * -1 + round(x, 5) * pi"}, [2]),
        ({"lines": "u = first 0 then itself + 1 afresh when x > 6"}, [6]),
        ({"lines": "u = table of n {1: 10, 2: 20, otherwise: 30}"}, [10, 20, 30]),
        ({"lines": "k = 2; u = 2.5"}, [2.5]),
        ({"lines": "k = 45", "signals": [Signal("k", "deg")]}, [45]),
        ({"lines": "u = 2", "signals": [Signal("u", choices=(1, 2))]}, []),
        ({"lines": "u = 2.5 if last u != 2.5"}, []),
        ({"lines": "let a = 3; let b = 2 * a; let idle = 9; u = b if x > a"}, [2, 3]),
        ({"lines": "let a = 3; u = x if x > a or n = a"}, []),
        ({"lines": "let a = 3; let b = 2 * a; u = a + 4; never u > b if x > 5"}, [4]),
        ({"lines": "advice let a = 3; let b = 6; advice u = 1 if x > b; u = a * b + 8"}, [8]),
        ({"lines": "start with a if x > 1; a:;   ends when x > 2;     then a if n > 3"}, [1, 2, 3]),
        ({"lines": "let t = the c where r < 9; u = t.r + count of c where r > 4"}, [4, 9]),
    ],
)
def test_which_of_a_programs_numbers_move(arguments, expected):
    assert program_knobs(**arguments) == expected


def test_a_programs_limit_keeps_to_the_actions_range():
    knobs = ProgramKnobs(parse_program(f"u = clip(3 * x, -5, 5){DECLARED}"), [Signal("u", "", -5, 5)], {}, {})
    moved = knobs.with_values([each.nearest(2 * each.value) for each in knobs.knobs])
    assert "u = clip(6 * x, -5, 5)" in str(moved)


def test_a_program_is_refined_with_no_kernel_for_its_versions_and_saved_in_any_form(monkeypatch):
    Path("mine.knomic").write_text(PROGRAM)
    monkeypatch.delattr(knomic.Agent, "from_source")
    refined = samuel.refine(Brake(), "mine.knomic", steps=8000)
    assert refined.kept and refined.knobs == 3
    for suffix in ("knomic", "soar", "json", "py"):
        refined.save(f"refined.{suffix}")
    assert Path("refined.soar").read_text() == refined.text
    assert knomic.load_program("refined.soar") == knomic.load_program("refined.json") == refined.program
    text = str(knomic.load_program("refined.knomic"))
    assert "  never speed > 18\n  advice speed = 0 if gap < -50\n" in text and "  # in metres\n" in text
    assert all(str(each) in text for each in (*refined.moves, *refined.rewrites))
    agents = ("mine.knomic", "refined.soar", runpy.run_path("refined.py")["Agent"]())
    before, after, in_python = (knomic.run(Brake(), each, episodes=50).success_rate for each in agents)
    assert before < 0.2 and after == in_python > 0.7
    assert samuel.refine(BRAKE, "mine.knomic", workers=2, **QUICK) == samuel.refine(
        BRAKE, "mine.knomic", workers=1, **QUICK
    )


def test_an_edited_rule_file_keeps_its_comments_and_stays_marked_as_edited():
    unguarded = [line for line in PROGRAM.splitlines() if not line.startswith(("  never", "  advice"))]
    knomic.export(parse_program("\n".join(unguarded)), "edited.soar")
    Path("edited.soar").write_text(Path("edited.soar").read_text() + "# mine\n")
    refined = samuel.refine(Brake(), "edited.soar", **QUICK)
    assert refined.kept and "\n# mine\n" in refined.text and not read_header(refined.text).intact


def test_a_format_1_file_has_its_numbers_changed_in_place():
    class Lift(knomic.Domain):
        sensors, params, actions = ["height"], ["floor"], [Signal("motor", "m/s"), "door"]

        def reset(self, seed):
            return {"height": 0.0, "floor": 5 + seed % 3}

        def step(self, actions):
            return knomic.Step({"height": 0.0}, actions.get("motor", 0), True)

    file = Path(__file__).parents[1] / "soar/format-1-learned.soar"
    refined = samuel.refine(Lift(), file, **QUICK)
    refined.save("refined.soar")
    assert knomic.run(Lift(), "refined.soar").mean_reward > knomic.run(Lift(), file).mean_reward
    rules = [re.sub(r"#.*|-?[\d.]+", "", each).split() for each in (refined.text, file.read_text())]
    assert rules[0] == rules[1]


def test_rules_with_no_program_are_written_only_as_rules():
    result = CliRunner().invoke(main, ["refine", BRAKE, "mine.soar", "-o", "refined.py"])
    assert result.exit_code == 2 and "Use .soar" in result.output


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
        (
            samuel.export(parse_plan("samuel-plan 1 ACTION speed LINEAR [1, 2] OTHERWISE random")).text,
            "samuel evolve",
        ),
    ],
    ids=["misspelt", "no numbers", "settings", "exported"],
)
def test_what_cannot_be_refined_is_named(text, message):
    Path("agent.soar").write_text(text)
    with pytest.raises(knomic.KnomicError, match=message):
        samuel.refine(Brake(), "agent.soar", **QUICK)
