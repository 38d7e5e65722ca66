"""Playing one program's inputs in each of its forms. A result is a list of pairs: operators and commands."""

import runpy

import knomic
from benchmarks.c_host import CHost

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def play(agent, steps):
    agent.reset()
    return [
        (commands, agent.operators)[::-1] for inputs, time in steps for commands in [agent.step(inputs, time)]
    ]


def in_soar(program, steps, folder):
    knomic.export(program, folder / "agent.soar")
    with knomic.Agent.load(folder / "agent.soar") as agent:
        return play(agent, steps)


def in_python(program, steps, folder):
    knomic.export(program, folder / "agent.py")
    return play(runpy.run_path(folder / "agent.py")["Agent"](), steps)


def in_c(program, steps, folder):
    return CHost(program, [steps], folder, STRICT).play()
