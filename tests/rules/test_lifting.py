"""Rules as programs. The files in format-1/ are as `knomic learn` wrote them in that format."""

import re
import runpy
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import knomic
from benchmarks.harness import demonstrations
from benchmarks.tasks import TASKS
from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import AGENTS
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.lowering import lowered
from knomic.program.objects import Member
from knomic.rules.lifting import lift
from knomic.soar.writing.agent_file import soar_text
from knomic.targets.python import python_agent
from knomic.traces.reading import read_traces
from tests.flights import learned_flights
from tests.program.forms import play
from tests.program.random_programs import random_inputs, random_program
from tests.rules.samples import HAND, written

STORED = Path(__file__).parent / "format-1"
FLIGHTS = Path(__file__).parents[2] / "traces"


@cache
def episodes(name):
    task = name.removesuffix("-classic")
    trace = read_traces(demonstrations(TASKS[task], 2, draw=7 * (task == name)) if task in TASKS else FLIGHTS)
    rows = (rows_of(trace, trace.inputs, each.start, each.stop) for each in trace.episodes)
    return [[(inputs, time) for time, inputs in each] for each in islice(rows, 2 if task in TASKS else 1)]


def exported_plays(path, name):
    """Checks that the exported Python acts just as the rules do, and gives what both did."""
    knomic.export(path, module := path.with_suffix(".py"), force=True)
    twin, plays = runpy.run_path(module)["Agent"](), []
    with knomic.Agent.load(path) as agent:
        for steps in episodes(name):
            plays.append(play(agent, steps))
            assert play(twin, steps) == plays[-1]
    assert len({stack for each in plays for stack, _ in each}) > 1
    return plays


def without_program(text):
    return re.sub(r"(?m)^#\|.*\n", "", text)


def lines_of(path):
    return [line.strip() for line in str(lift(path).program).split("\n")]


@pytest.fixture(scope="module")
def learned():
    return soar_text(learned_flights().program)


@pytest.mark.parametrize(
    "name", ["air-combat", "forklift", "plating", "streamer", "tuner", "ventilator", "reactor-classic"]
)
def test_a_file_of_format_1_is_exported_exactly(name, tmp_path):
    exported_plays(written(tmp_path, (STORED / f"{name}.soar").read_text()), name)


def test_a_timer_of_format_1_is_not_rounded(tmp_path):
    """Ten steps of 0.1 s come to just under a second, which `time in` would round up."""
    text = (STORED / "plating.soar").read_text()
    assert "ends when time in degrease >= 25, then rinse" in " ".join(
        lines_of(STORED / "plating.soar")
    ).replace("clean/", "")
    path = written(tmp_path, text.replace("^elapsed >= 25", "^elapsed >= 1"))
    inputs, times = episodes("plating")[0][0][0], [0.0]
    while len(times) < 13:
        times.append(times[-1] + 0.1)
    steps = [(inputs, time) for time in times]
    with knomic.Agent.load(path) as agent:
        assert play(agent, steps) == play(python_agent(knomic.load_program(path)), steps)
        assert play(agent, steps) != play(python_agent(lift(path).program), steps)


def test_edits_to_format_1_are_exported(tmp_path):
    text = (STORED / "air-combat.soar").read_text()
    edits = [
        ("^altitude >= 200", "^altitude >= 900", "altitude >= 900"),
        (" 40.0)", " 25.0)", "contact.bearing + 25"),
        ("^waypoint.range >= <racetrack-length>", "^waypoint.range >= 4", "waypoint.range >= 4"),
        ("^set-radar.value track", "^set-radar.value lock", "set-radar = lock"),
    ]
    for old, new, _ in edits:
        text = text.replace(old, new)
    exported_plays(path := written(tmp_path, text), "air-combat")
    lines = "\n".join(lines_of(path))
    assert [said for *_, said in edits if said not in lines] == []


def test_a_changed_number_keeps_the_rest_of_the_program(learned, tmp_path):
    before = str(knomic.load_program(written(tmp_path, learned)))
    rules = learned.replace("^set-speed.value 250.0", "^set-speed.value 262.5").replace(" 40)", " 25)")
    exported_plays(path := written(tmp_path, rules), "air-combat")
    expected = before.replace("set-speed = 250", "set-speed = 262.5").replace("+ 40", "+ 25")
    assert str(knomic.load_program(path)) == expected != before


@pytest.mark.parametrize("name", ["reactor", "tuner"])
def test_learned_rules_are_exported_without_their_program_and_with_other_numbers(name, tmp_path):
    text = soar_text(knomic.learn(demonstrations(TASKS[name], 3)).program)
    exported_plays(written(tmp_path, without_program(text)), name)
    number = re.search(r"(?m)^ +\(.* (?:[<>]=?|\^\S+\.value) (\d+)(?:\.\d+)?\)", text)
    edited = text[: number.start(1)] + str(int(number[1]) + 1) + text[number.end(1) :]
    exported_plays(path := written(tmp_path, edited), name)
    assert knomic.load_program(path) != knomic.load_program(written(tmp_path, text, "original.soar"))


def test_the_rules_count_and_not_the_comments(learned, tmp_path):
    rules = learned.replace("^report.value splash", "^report.value kill").replace(
        "set-speed = 250", "set-speed = 1"
    )
    exported_plays(path := written(tmp_path, rules), "air-combat")
    assert {"report = kill, once", "set-speed = 250, once"} <= set(lines_of(path))
    assert any(line.startswith("ends when time in assess-shot >= 8") for line in lines_of(path))


def without_objects(program):
    gone = set()

    def stays(statement):
        parts = list(t.parts_of(statement))
        named = any(isinstance(each, t.Named) and each.name in gone for each in parts)
        return not named and not any(hasattr(each, "objects") or isinstance(each, Member) for each in parts)

    for let in program.lets.values():
        gone |= set() if stays(let) else {let.name}
    top, *others = (replace(e, statements=tuple(filter(stays, e.statements))) for e in program.operators)
    start = [s.Start((each.path,)) for each in others[:1]]
    return replace(program, operators=(replace(top, statements=(*top.statements, *start)), *others))


def test_a_random_program_comes_back_from_its_rules_or_is_known_not_to(tmp_path):
    exact = 0
    for seed in range(16):
        program, steps = without_objects(random_program(seed)), list(random_inputs(seed, 40))
        lifted = lift(written(tmp_path, without_program(soar_text(program))))
        try:
            twin = lifted.exact and python_agent(lifted.literal)
        except knomic.KnomicError:
            continue
        exact += bool(twin)
        assert not twin or play(twin, steps) == play(python_agent(program), steps), seed
    assert exact >= 8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(<out> ^set-brakes.value off)",
            "(<out> ^set-brakes.value (rand-int 3))",
            r"take-off\*apply\*set-brakes",
        ),
        ("(<run> ^depth >= <depth>", "(<run> ^depth > <depth>", r"stop\*operator \(line \d+\) is none of"),
        (
            "\nsp {init-agent*goal",
            "\nsp {mine (state <s> ^name top) --> (halt)}\nsp {init-agent*goal",
            r"mine \(line",
        ),
        ("\nsp {init-agent*goal", "\nchunk always\nsp {init-agent*goal", "chunk always"),
    ],
)
def test_export_names_the_rules_in_the_way(old, new, message, learned, tmp_path):
    for text in (learned, (STORED / "air-combat.soar").read_text()):
        assert old in text
        with pytest.raises(knomic.KnomicError, match=message):
            knomic.export(written(tmp_path, text.replace(old, new)), tmp_path / "agent.py")
    assert not (tmp_path / "agent.py").exists()


def test_what_is_left_to_chance_or_has_no_type_is_not_exported(learned, tmp_path):
    with pytest.raises(knomic.KnomicError, match="chance decides"):
        knomic.load_program(STORED / "lift-classic.soar")
    with pytest.raises(knomic.KnomicError, match="shows the type of"):
        knomic.load_program(written(tmp_path, re.sub(r"(?m)^#.*", "", learned)))
    with pytest.raises(knomic.KnomicError, match=r"init-agent\*goal \(line \d+\) may fire .* 20 other rules"):
        knomic.load_program(AGENTS / "air-combat.soar")


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("navigation", "sensor.obstacle-bearing,action.turn\n11,-60\n"),
        ("doom", "sensor.gun.range,sensor.medikit.range,action.turn\n1.5,2.5,0.5\n"),
    ],
)
def test_a_trace_gives_the_types_that_hand_coded_rules_do_not_show(name, recording, tmp_path):
    with pytest.raises(knomic.KnomicError, match="Give --traces"):
        knomic.load_program(AGENTS / f"{name}.soar")
    program = knomic.load_program(AGENTS / f"{name}.soar", written(tmp_path, recording, "run.csv"))
    assert {"seek-target", "roam"} & {path[0] for path in program.by_path if path}


def test_goal_rules_are_exported_where_recordings_bear_the_program_out(tmp_path):
    expert, program = AGENTS / "air-combat.soar", tmp_path / "expert.knomic"
    with pytest.raises(knomic.KnomicError, match="export --traces"):
        knomic.export(expert, program)
    flight, other = sorted(FLIGHTS.glob("*.parquet"))[:2]
    checked, *doubts = knomic.export(expert, program, traces=flight)
    assert f"all {len(read_traces(flight)):,} recorded steps" in checked
    assert "init-agent*goal" in doubts[0]
    unseen = knomic.check(program, other)
    assert unseen.operator_agreement == unseen.action_agreement == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            slice(4, 60),
            r"at time 8, Soar runs create-agent.* the program runs init-agent.*\n  init-agent\*goal",
        ),
        (slice(0, 60), r"intercept never runs in the traces, and intercept\*remove\S+ \(line \d+\)"),
    ],
)
def test_goal_rules_are_refused_where_recordings_differ_or_are_silent(rows, cause, tmp_path):
    flight = pq.read_table(min(FLIGHTS.glob("*.parquet")))[rows]
    with pytest.raises(knomic.KnomicError, match=cause):
        knomic.export(AGENTS / "air-combat.soar", tmp_path / "expert.py", traces=flight)
    assert not (tmp_path / "expert.py").exists()


def test_rules_that_only_a_replay_tells_apart_are_not_exported(tmp_path):
    """A substate that takes itself for the top state finds no flags and no inputs."""
    text = (AGENTS / "evasion.soar").read_text()
    assert knomic.load_program(AGENTS / "evasion.soar").by_path.keys() >= {("dodge", "break")}
    with pytest.raises(knomic.KnomicError, match="on made-up inputs"):
        knomic.load_program(
            written(tmp_path, text.replace("^top-state <top> ^name <name>", "^top-state <s> ^name <name>"))
        )


@pytest.mark.parametrize("name", ["air-combat", "doom", "evasion", "navigation", "nomad"])
def test_the_hand_coded_agents_are_lifted_whole(name):
    lifted = lift(AGENTS / f"{name}.soar")
    assert lifted.unlifted == ()
    assert len(lowered(lifted.program).blocks) > 6


def test_the_lifted_expert_flies_as_its_rules_do():
    twin = python_agent(lift(AGENTS / "air-combat.soar").program)
    with knomic.Agent.load(AGENTS / "air-combat.soar") as agent:
        for steps in episodes("air-combat"):
            assert play(twin, steps) == play(agent, steps)


def test_goal_features_become_an_order():
    assert lines_of(Path(__file__).parents[1] / "soar/patrol.soar")[6:14] == [
        "patrol:",
        "start with inbound",
        "inbound:",
        "ends when range < near, then outbound",
        "set-heading = bearing",
        "outbound:",
        "ends when range > leg-length, then inbound",
        "set-heading = leg-heading",
    ]


def test_preferences_and_carried_commands(tmp_path):
    text = """
    sp {flee (state <s> ^superstate nil ^io.input-link.danger > 3) --> (<s> ^operator <o> +)
        (<o> ^name flee ^actions.move.value back)}
    sp {eat (state <s> ^superstate nil ^io.input-link.food true) --> (<s> ^operator <o> +) (<o> ^name eat)}
    sp {rest (state <s> ^superstate nil) --> (<s> ^operator <o> + <) (<o> ^name rest)}
    sp {prefer (state <s> ^operator <a> + <b> +) (<a> ^name flee) (<b> ^name eat)
        --> (<s> ^operator <a> > <b>)}
    sp {carry (state <s> ^operator.actions.<name> <it> ^io.output-link <out>) --> (<out> ^<name> <it>)}
    """
    lifted = lift(written(tmp_path, text))
    agent = python_agent(lifted.program)
    steps = [({"danger": danger, "food": food}, None) for danger, food in ((0, False), (0, True), (5, True))]
    assert play(agent, steps) == [(("rest",), {}), (("eat",), {}), (("flee",), {"move": "back"})]
    assert lifted.unlifted == ()


def test_what_cannot_be_lifted_is_opaque_and_listed(tmp_path):
    text = HAND.replace(
        "^operator.name scoop ^top-state <top>) (<top> ^flag full",
        "^operator.name scoop ^top-state <top>) (<top> ^map.lake dry",
    )
    lifted = lift(written(tmp_path, text + "sp {map (state <s> ^superstate nil) --> (<s> ^map.lake dry)}"))
    assert {(each.operator, each.rule.name) for each in lifted.unlifted} == {
        (("fetch", "scoop"), "scoop*goal"),
        ((), "map"),
    }
    assert "ends when [^map.lake = dry]" in str(lifted.program)
    with pytest.raises(knomic.KnomicError, match="no program can say"):
        lowered(lifted.program)
