import gc
import math
import random
import struct
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soar_sml as sml

from knomic import Agent, KnomicError
from knomic.interfaces.columns import Column
from knomic.soar.header import with_header
from tests.soar.agents import MISSION, PATROL, RUNTIMES, acting, echo, on_top, pages_gained


@pytest.fixture(params=RUNTIMES)
def via(request):
    return request.param


def test_the_patrol_flies_and_forgets(via):
    flight = [
        (0.0, 50.0, {"set-altitude": 800.0}, ("climb",)),
        (10.0, 50.0, {}, ("climb",)),
        (800.0, 50.0, {"set-heading": 12.5}, ("patrol", "inbound")),
        (800.0, 50.0, {"set-heading": 12.5}, ("patrol", "inbound")),
        (700.0, 1.0, {"set-heading": 270.0}, ("patrol", "outbound")),
        (700.0, 200.0, {"set-heading": 12.5}, ("patrol", "inbound")),
    ]
    with Agent.load(PATROL, via=via) as agent:
        for _ in range(2):
            for altitude, distance, actions, operators in flight:
                assert (
                    agent.step({**MISSION, "altitude": altitude, "range": distance, "bearing": 12.5})
                    == actions
                )
                assert agent.operators == operators
            agent.reset()
            assert agent.operators == ()


def test_values_pass_through_unchanged(via):
    rng = random.Random(0)
    floats = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(200)] + [
        rng.random() for _ in range(200)
    ]
    others = [5, 5.0, 0, 0.0, False, True, 1, 2**63 - 1, math.inf, -math.inf, 1e-9]
    texts = ["007", "s1", "", "a|b\\", 'a"; excise --all', "<x>", "*", "é\n", "x" * 4000]
    agent = Agent.from_source(echo(), via=via)
    for value in [*(each for each in floats if abs(each) > 1e-300), *others, *texts]:
        got = agent.step({"x": value})["y"]
        assert (got, type(got)) == (value, type(value))


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        *[("float", 2, 2.0), ("int", 2.0, 2), ("text", "true", "true"), ("bool", 1, True)],
        *[("float", np.float32(0.5), 0.5), ("int", np.int64(3), 3), ("bool", np.False_, False)],
    ],
)
def test_commands_have_the_types_of_the_trace(kind, given, expected):
    got = Agent.from_source(echo(kind=kind)).step({"x": given})["y"]
    assert (got, type(got)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "given"), [("float", "5"), ("text", 7), ("bool", 2), (None, [1]), (None, 2**64), (None, b"a")]
)
def test_an_input_that_rules_would_misread_is_refused(kind, given):
    agent = Agent.from_source(echo(kind=kind))
    with pytest.raises(KnomicError, match="input 'x'"):
        agent.step({"x": given})
    assert agent.step({}) == {}


@pytest.mark.parametrize("absent", [{}, {"a.b.c": None}, {"a.b.c": math.nan}])
def test_an_absent_value_takes_its_parents_with_it(absent, via):
    agent = Agent.from_source(acting("(<in> -^a)", "(<out> ^clear <c>)"), via=via)
    steps = [{"a.b.c": 1.0}, absent, {"a.b.c": 1.0, "a.d": 2}, {**absent, "a.d": 2}, absent]
    assert [agent.step(each) for each in steps] == [{}, {"clear": True}, {}, {}, {"clear": True}]


def test_a_parent_stays_while_one_child_replaces_another(via):
    once = acting("(<in> ^a <a>)", "(<out> ^y.value 1)").replace("(<in> ^clock.step)", "")
    agent = Agent.from_source(once, via=via)
    assert [agent.step({name: 1}) for name in ("a.b", "a.c", "a.b")] == [{"y": 1}, {}, {}]


def test_an_array_that_changes_in_place_is_read_again():
    agent, cell = Agent.from_source(echo()), np.array(1.0)
    agent.step({"x": cell})
    cell += 1
    assert agent.step({"x": cell}) == {"y": 2.0}


def test_a_name_may_also_be_a_parent(via):
    rules = acting("(<in> ^a {<a> <=> 1} ^a.b <b> ^clock {<c> <=> 1})", "(<out> ^sum.value (+ <a> <b> <c>))")
    assert Agent.from_source(rules, via=via).step({"a": 1, "a.b": 2, "clock": 4}) == {"sum": 7}


def test_commands_with_parts(via):
    actions = "(<out> ^move <m> ^fire <f> ^knomic-x <k>) (<m> ^speed 0.123456789 ^to.x 1.0e-9 ^knomic-y 1)"
    got = Agent.from_source(acting("", actions), via=via).step({})
    assert got == {"move.speed": 0.123456789, "move.to.x": 1e-9, "fire": True}


def test_an_action_whose_last_part_is_called_value():
    rules = with_header(acting("", "(<out> ^dial.value 3)"), [Column("action", "dial.value", "int")], [])
    assert Agent.from_source(rules).step({}) == {"dial.value": 3}


def test_the_newest_of_two_commands_counts(via):
    later = on_top("again", "(<out> ^y.value 1)", "^io.output-link <out>) (<out> ^y.value 2")
    assert Agent.from_source(acting("", "(<out> ^y.value 2)", later), via=via).step({}) == {"y": 1}


def test_one_cycle_operators_do_not_look_settled(via):
    count = on_top("start", "(<s> ^count 0)", "^operator.name start")
    count += on_top("propose*start", "(<s> ^operator.name start)", "-^count")
    count += on_top("propose*add", "(<s> ^operator.name add)", "^count < 30")
    count += on_top("add", "(<s> ^count <n> - (+ <n> 1))", "^operator.name add ^count <n>")
    count += on_top("propose*done", "(<s> ^operator.name |all done)|)", "^count 30")
    agent = Agent.from_source(count, via=via)
    agent.step({})
    assert agent.operators == ("all done)",)


def test_rejected_proposals_and_interrupts_still_settle(via):
    refused = on_top("refuse", "(<s> ^operator <o> + -) (<o> ^name no)")
    agent = Agent.from_source(acting("", "(<out> ^y.value 1) (interrupt)", refused), via=via)
    assert [agent.step({}), agent.step({})] == [{"y": 1}] * 2
    assert agent.operators == ("work",)
    assert Agent.from_source(refused, via=via).step({}) == {}


def test_a_seed_fixes_indifferent_choices():
    both = on_top("both", "(<s> ^operator <a> + =, <b> + =) (<a> ^name a) (<b> ^name b)")
    agent = Agent.from_source(both)

    def choice(seed):
        agent.reset(seed)
        agent.step({})
        return agent.operators

    first = [choice(seed) for seed in range(20)]
    assert set(first) == {("a",), ("b",)}
    assert first == [choice(seed) for seed in range(20)]


def test_a_misspelt_input_is_reported_every_time():
    agent = Agent.load(PATROL)
    for _ in range(2):
        with pytest.raises(KnomicError, match=r"'cruise_altitude'\. Did you mean 'cruise-altitude'"):
            agent.step({"cruise_altitude": 5.0})
    with pytest.raises(KnomicError, match="Did you mean 'altitude'"):
        agent.step({"altitde": 5.0})
    assert agent.step({"altitde": 5.0, "altitude": None}) == {}


@pytest.mark.parametrize(
    ("tested", "other"),
    [("target.x", "target.y"), ("engine1", "engine2"), ("altitude", "latitude"), ("range", "range-rate")],
)
def test_a_similar_input_is_no_misspelling(tested, other):
    assert Agent.from_source(echo(tested)).step({other: 1.0}) == {}


def test_many_agents_live_and_die_in_any_order(via):
    agents = [Agent.from_source(echo(), via=via) for _ in range(8)]
    random.Random(0).shuffle(agents)
    while agents:
        assert [agent.step({"x": n}) for n, agent in enumerate(agents)] == [
            {"y": n} for n in range(len(agents))
        ]
        closed = agents.pop()
        closed.close()
        with pytest.raises(KnomicError, match="closed"):
            closed.step({})
        del agents[0]
        gc.collect(0)


def test_an_agent_and_a_users_own_kernel_leave_each_other_alone(via):
    def count(event, cycles, agent, phase):
        cycles.append(phase)

    kernel, cycles = sml.Kernel.CreateKernelInCurrentThread(True, 0), []
    theirs = kernel.CreateAgent("theirs")
    theirs.RegisterForRunEvent(sml.smlEVENT_BEFORE_INPUT_PHASE, count, cycles)
    ours = Agent.from_source(echo(), via=via)
    Agent.from_source(echo(), via=via).close()
    theirs.RunSelf(3)
    kernel.Shutdown()
    assert cycles
    assert ours.step({"x": 1}) == {"y": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat():
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # other tests' garbage would blur the measure
        assert fresh.submit(pages_gained, echo("a.x")).result() < 26


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_interrupts_anywhere_never_crash_the_process():
    script = """
import signal, sys, knomic
agent = knomic.Agent.from_source(sys.argv[1])
signal.signal(signal.SIGALRM, signal.default_int_handler)
for attempt in range(1500):
    try:
        signal.setitimer(signal.ITIMER_REAL, 1e-5 + attempt * 1e-7)
        while True:
            for value in (1.5, 2.5, "a", None):
                agent.step({"a.x": value})
    except KeyboardInterrupt:
        agent.reset()
        assert [agent.step({"a.x": 7}), agent.step({})] == [{"y": 7}, {}]
"""
    chatty = acting("(<in> ^a.x <x>)", "(<out> ^y.value <x>) (write <x>)")
    done = subprocess.run([sys.executable, "-c", script, chatty], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
