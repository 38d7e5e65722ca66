"""Playing one program's inputs in each of its forms. A result is a list of pairs: operators and commands."""

import json
import runpy
import subprocess

import knomic
from knomic.program.lowering import lowered
from knomic.targets.c import CSource, string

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
    """The steps are written into a host, which prints each result as JSON. Texts come as hexadecimal."""
    knomic.export(program, folder / "agent.c")
    source = CSource(lowered(program), "agent")
    printers = "".join(f"    show_{slot.column.kind}(out.{slot.name});\n" for slot in source.actions.values())
    host = _HOST.replace("PRINTERS", printers).replace(
        "STEPS", "".join(_step(source, *each) for each in steps)
    )
    (folder / "host.c").write_text(host)
    subprocess.run(["cc", *STRICT, "host.c", "-o", "host", "-lm"], cwd=folder, check=True)
    lines = subprocess.run([folder / "host"], capture_output=True, text=True, check=True).stdout.splitlines()
    results = []
    for line in lines:
        values = [
            bytes.fromhex(each).decode() if isinstance(each, str) else each for each in json.loads(line)[1:]
        ]
        commands = {
            name: each for name, each in zip(source.actions, values, strict=False) if each is not None
        }
        results.append((tuple(values[len(source.actions) :]), commands))
    return results


def _literal(value, kind):
    if value is None:
        return {"bool": "-1", "text": "NULL"}.get(kind, "NAN")
    if kind == "text":
        return string(value)
    return {"bool": str(int(value == 1)), "int": f"{value}.0L"}.get(kind) or repr(float(value)).replace(
        "inf", "INFINITY"
    )


def _members(slots, values):
    return [f".{slot.name} = {_literal(values.get(name), slot.column.kind)}" for name, slot in slots.items()]


def _step(source, inputs, time):
    members = _members(source.inputs, inputs)
    for name, member in source.lists.items():
        if listed := ", ".join(
            f"{{{', '.join(_members(source.fields[name], each))}}}" for each in inputs.get(name) or ()
        ):
            members += [
                f".{member} = (agent_{member}_object[]){{{listed}}}",
                f".{source.counts[name]} = {len(inputs[name])}",
            ]
    return f"    step((agent_inputs){{{', '.join(members) or 0}}}, {time!r});\n"


_HOST = r"""
#include <stdio.h>
#include "agent.c"
static agent_agent agent;
void show_float(double x)
{
    printf(isnan(x) ? ",null" : isinf(x) ? x > 0 ? ",Infinity" : ",-Infinity" : ",%.17e", x);
}
void show_int(long double x) { printf(isnan(x) ? ",null" : ",%.0Lf", x); }
void show_bool(int x) { printf(",%s", x < 0 ? "null" : x ? "true" : "false"); }
void show_text(const char *x)
{
    printf(x ? ",\"" : ",null");
    for (const char *each = x; each && *each; each++)
        printf("%02x", (unsigned char)*each);
    printf("%s", x ? "\"" : "");
}
void step(agent_inputs in, double time)
{
    agent_commands out = agent_step(&agent, &in, time);
    (void)out;
    printf("[0");
PRINTERS
    for (int level = 0; agent_operator(&agent, level); level++)
        show_text(agent_operator(&agent, level));
    puts("]");
}
int main(void)
{
    agent_reset(&agent);
STEPS
    return 0;
}
"""
