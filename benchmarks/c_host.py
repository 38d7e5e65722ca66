"""A C program that holds some inputs, and plays them through an exported agent."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import knomic
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.targets.c import CSource, Slot, string

Steps = Sequence[tuple[Mapping[str, Any], float]]
Played = tuple[tuple[str, ...], dict[str, Any]]  # operators and commands


class CHost:
    def __init__(
        self, program: Program, episodes: Sequence[Steps], folder: Path, options: Sequence[str]
    ) -> None:
        self._source, self._path = CSource(lowered(program), "agent"), folder / "host"
        knomic.export(program, folder / "agent.c")
        actions = self._source.actions.values()
        printers = "".join(f"    show_{slot.column.kind}(out.{slot.name});\n" for slot in actions)
        steps = (self._step(not k, *each) for episode in episodes for k, each in enumerate(episode))
        (folder / "host.c").write_text(_HOST.replace("PRINTERS", printers).replace("STEPS", "".join(steps)))
        subprocess.run(["cc", *options, "host.c", "-o", "host", "-lm"], cwd=folder, check=True)

    def play(self) -> list[Played]:
        """The host prints each step as JSON, with its texts in hexadecimal."""
        results, actions = [], self._source.actions
        for line in subprocess.check_output([self._path], text=True).splitlines():
            values = [bytes.fromhex(e).decode() if isinstance(e, str) else e for e in json.loads(line)[1:]]
            commands = {name: each for name, each in zip(actions, values, strict=False) if each is not None}
            results.append((tuple(values[len(actions) :]), commands))
        return results

    def seconds(self, repeats: int) -> float:
        """The CPU time of a step."""
        return float(subprocess.check_output([self._path, str(repeats)], text=True))

    def _step(self, first: bool, inputs: Mapping[str, Any], time: float) -> str:
        source = self._source
        members = _members(source.inputs, inputs)
        for name, member in source.lists.items():
            if objects := inputs.get(name):
                listed = ", ".join(
                    f"{{{', '.join(_members(source.fields[name], each))}}}" for each in objects
                )
                members += [f".{member} = (agent_{member}_object[]){{{listed}}}"]
                members += [f".{source.counts[name]} = {len(objects)}"]
        return f"    {{{int(first)}, {time!r}, {{{', '.join(members) or 0}}}}},\n"


def _members(slots: Mapping[str, Slot], values: Mapping[str, Any]) -> list[str]:
    return [f".{slot.name} = {_literal(values.get(name), slot)}" for name, slot in slots.items()]


def _literal(value: Any, slot: Slot) -> str:
    if value is None or value != value:
        return slot.absent
    match slot.column.kind:
        case "text":
            return string(value)
        case "bool":
            return str(int(value == 1))
        case "int":
            return f"{value}.0L"
    return repr(float(value)).replace("inf", "INFINITY")


_HOST = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "agent.c"
static const struct { int first; double time; agent_inputs inputs; } steps[] = {
STEPS
};
enum { COUNT = sizeof steps / sizeof *steps };
static agent_agent agent;
/* Through this, the compiler can leave none of a step out. */
static agent_commands (*volatile step)(agent_agent *, const agent_inputs *, double) = agent_step;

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
static void show(agent_commands out)
{
    (void)out;
    printf("[0");
PRINTERS
    for (int level = 0; agent_operator(&agent, level); level++)
        show_text(agent_operator(&agent, level));
    puts("]");
}
int main(int count, char **arguments)
{
    int timed = count > 1, repeats = timed ? atoi(arguments[1]) : 1;
    clock_t start = clock();
    for (int repeat = 0; repeat < repeats; repeat++)
        for (int k = 0; k < COUNT; k++) {
            if (steps[k].first)
                agent_reset(&agent);
            agent_commands out = step(&agent, &steps[k].inputs, steps[k].time);
            if (!timed)
                show(out);
        }
    if (timed)
        printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / repeats / COUNT);
    return 0;
}
"""
