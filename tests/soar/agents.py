"""Small hand-coded agents for the runtime's tests."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from knomic import Agent
from knomic.interfaces.columns import Column
from knomic.soar.header import with_header
from knomic.soar.syntax import attribute_path

PATROL = Path(__file__).with_name("patrol.soar")
MISSION = {"cruise-altitude": 800.0, "near": 5.0, "leg-length": 100.0, "leg-heading": 270.0}

needs_pysoarlib = pytest.mark.skipif(not find_spec("pysoarlib"), reason="pysoarlib is not installed")
RUNTIMES = ["sml", pytest.param("pysoarlib", marks=needs_pysoarlib)]

HOST_SETTINGS = [
    "chunk always",
    "soar max-elaborations 2",
    "decide indifferent-selection --epsilon-greedy",
    "decide indifferent-selection --first",
    "decide numeric-indifferent-mode --avg",
    "; ".join(f"wm activation --set {each}" for each in ("decay-rate 0.9", "forgetting on", "activation on")),
    "rl --set learning on; smem --enable; epmem --set learning on; soar keep-all-top-oprefs on",
]

_FRAME = """
sp {propose*work (state <s> ^superstate nil) --> (<s> ^operator <o> +) (<o> ^name work)}
sp {remove*command :o-support
   (state <s> ^superstate nil ^io.output-link <out>) (<out> ^<name> <c>) (<c> ^status)
--> (<out> ^<name> <c> -)}
"""


def acting(conditions, actions, more=""):
    """An agent that does `actions` on every step where `conditions` hold. Both may use <in> and <out>."""
    return f"""{_FRAME}
    sp {{apply*work
       (state <s> ^operator.name work ^io <io>)
       (<io> ^input-link <in> ^output-link <out>) (<in> ^clock.step) {conditions}
    --> {actions}}}
    {more}"""


def echo(name="x", kind=None):
    """An agent that passes the input `name` through to the action `y`. With `kind`, it has a header."""
    rules = acting(f"(<in> ^{attribute_path(name)} <x>)", "(<out> ^y.value <x>)")
    return (
        with_header(rules, [Column("sensor", name, kind), Column("action", "y", kind)], []) if kind else rules
    )


def on_top(name, actions, conditions=""):
    return f"sp {{{name} (state <s> ^superstate nil {conditions}) --> {actions}}}\n"


def pages_gained(rules):
    """How far this process grows over 12,000 steps and 120 resets."""
    agent = Agent.from_source(rules)

    def pages_after(resets):
        for _ in range(resets):
            agent.reset()
            for step in range(100):
                agent.step({"a.x": step / 7 if step % 5 else None})
        return int(Path("/proc/self/statm").read_text().split()[1])

    warm = pages_after(20)
    return pages_after(120) - warm
