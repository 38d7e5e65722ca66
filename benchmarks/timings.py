"""Time each command and each main Python entry point, on a small input and on a large one.

    python -m benchmarks.timings

Large is ten times the usual size, except for `evolve` and `refine`, which would take minutes. A command is
timed as a whole process. A Python call is timed in a process of its own, after one call that has done the
imports. What needs a display is left out.
"""

import gc
import resource
import shutil
import tempfile
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import chdir
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time, thread_time
from typing import Any, NamedTuple, TypeVar

import click

import knomic
import samuel
from benchmarks.processes import KNOMIC, Cost, measure, peak_bytes
from benchmarks.tables import markdown
from knomic.interfaces.episode import Moment, play
from knomic.interfaces.registry import open_domain
from knomic.running.playing import opened

Result = TypeVar("Result")
SEED = 7000


class Case(NamedTuple):
    """In a command or a call, `{n}` is the size and `{out}` a new name."""

    unit: str
    small: int
    large: int
    command: str = ""
    call: str = ""


def _on_traces(command: str = "", call: str = "") -> Case:
    return Case("episodes", 1, 40, command, call)


CASES = [
    Case("", 0, 0, "knomic --help"),
    Case("", 0, 0, "samuel --help"),
    Case("", 0, 0, "knomic demo -o {out}"),
    _on_traces(
        "knomic record air-combat -o {out} --episodes {n}",
        "knomic.record('air-combat', None, '{out}', range({n}))",
    ),
    Case(
        "rows",
        650,
        26000,
        "knomic import {n}.csv -o {out} --time time --operator operator",
        "knomic.import_log('{n}.csv', '{out}', time='time', operator='operator')",
    ),
    _on_traces("knomic annotate traces-{n} --suggest -o {out}.txt", "knomic.suggest('traces-{n}')"),
    Case(
        "rows",
        650,
        26000,
        "knomic annotate {n}.parquet marks.txt -o {out}",
        "knomic.annotate('{n}.parquet', 'marks.txt', '{out}')",
    ),
    _on_traces(call="knomic.read_traces('traces-{n}')"),
    _on_traces("knomic learn traces-{n} -o {out}.soar", "knomic.learn('traces-{n}')"),
    Case(
        "episodes",
        1,
        100,
        "knomic run air-combat learned.soar --episodes {n}",
        "knomic.run('air-combat', 'learned.soar', episodes={n})",
    ),
    _on_traces("knomic check learned.soar traces-{n}", "knomic.check('learned.soar', 'traces-{n}')"),
    Case("rules", 52, 5200, "knomic diff {n}.soar {n}b.soar", "knomic.diff('{n}.soar', '{n}b.soar')"),
    Case("rules", 52, 5200, "knomic show {n}.soar", "knomic.show('{n}.soar')"),
    Case("rules", 52, 5200, call="knomic.Agent.load('{n}.soar').close()"),
    _on_traces(
        "knomic show learned.soar traces-{n} --html {out}.html",
        "knomic.show_page('learned.soar', 'traces-{n}')",
    ),
    Case(
        "rows",
        650,
        26000,
        "knomic explain learned.soar {n}.parquet --at {n}",
        "knomic.explain('learned.soar', '{n}.parquet', {n})",
    ),
    Case(
        "episodes",
        1,
        30,
        "knomic conform evasion --episodes {n}",
        "knomic.check_domain('evasion', episodes={n})",
    ),
    Case("", 0, 0, "samuel compile evasion", "samuel.compile_advice(evasion)"),
    Case(
        "episodes",
        100,
        10000,
        "samuel run evasion --episodes {n}",
        "samuel.run(evasion, samuel.load_plan('advice.plan'), {n})",
    ),
    Case(
        "generations",
        1,
        100,
        "samuel evolve evasion -o {out}.plan --classic --generations {n}",
        "samuel.evolve(evasion, None, samuel.Settings(generations={n}, classic=True))",
    ),
    Case("", 0, 0, "samuel export advice.plan -o {out}.soar", "samuel.export('advice.plan')"),
    Case("steps", 3000, 30000, "samuel refine evasion evasion.soar -o {out}.soar --steps {n} --population 8"),
    Case("test episodes", 100, 10000, "samuel experiment figure-4 -o {out} --test-episodes {n}"),
]


def apart(work: Callable[..., Result], *arguments: object) -> Result:
    """Work in a fresh process, so that its imports and its memory count for nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def make_inputs() -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet as pq

    from benchmarks.diff_speed import EXPERT, large_agent, write

    files = [each.path for each in knomic.record("air-combat", None, "traces-40", range(SEED, SEED + 40))]
    Path("traces-1").mkdir()
    shutil.copy(files[0], "traces-1")
    knomic.learn(files[:4]).save("learned.soar")
    table = pa.concat_tables([pq.read_table(files[0])] * 100)
    for rows in (650, 26000):
        long = table[:rows].drop_columns("time").append_column("time", pa.array(range(1, rows + 1)))
        pq.write_table(long.replace_schema_metadata(), f"{rows}.parquet")
        pyarrow.csv.write_csv(long, f"{rows}.csv")
    Path("marks.txt").write_text("1 first\n300 second\n")
    for rules in (52, 5200):
        write(Path(f"{rules}.soar"), bodies := large_agent(rules), None)
        write(Path(f"{rules}b.soar"), bodies, changed_every=10)
    shutil.copy(EXPERT.with_name("evasion.soar"), ".")
    with open_domain("evasion") as evasion:
        samuel.save_plan(plan := samuel.open_start(evasion), "advice.plan")
        samuel.run(evasion, plan, 1)  # Numba compiles once after an install, which is not what is timed
        samuel.evolve(evasion, plan, samuel.Settings(generations=1, population=4, classic=True))


def _filled(text: str, size: int) -> str:
    return text.format(n=size, out=Path(tempfile.mkdtemp(dir="."), "new"))


def time_command(command: str, sizes: list[int]) -> list[Cost]:
    program, arguments = command.split(maxsplit=1)
    codes = (0, 1) if arguments.startswith("diff") else (0,)
    return [measure([KNOMIC.with_name(program), *_filled(arguments, n).split()], codes) for n in sizes]


def time_call(call: str, sizes: list[int]) -> list[Cost]:
    names: dict[str, Any] = {"knomic": knomic, "samuel": samuel, "gc": gc}
    if "(evasion" in call:
        names["evasion"] = open_domain("evasion")
    costs = []
    for size in (sizes[0], *sizes):
        seconds = timeit.timeit(_filled(call, size), "gc.enable()", number=1, globals=names)
        costs.append(Cost(seconds, _own_peak()))
    return costs[1:]


def _own_peak() -> int:
    return peak_bytes(resource.getrusage(resource.RUSAGE_SELF))


def entry_points(only: str) -> Iterator[list[str]]:
    for case in CASES:
        sizes = [case.small, case.large] if case.unit else [0]
        size = f"{case.small:,} and {case.large:,} {case.unit}" if case.unit else ""
        for text, timer in ((case.command, time_command), (case.call, time_call)):
            if text and only in text:
                costs = timer(text, sizes) if timer is time_command else apart(timer, text, sizes)
                cells = [
                    cell for each in costs for cell in (f"{each.seconds:.3f}", _megabytes(each.peak_bytes))
                ]
                yield [f"`{_title(text)}`", size, *cells, "", ""][:6]


def _title(text: str) -> str:
    words = text.partition("(")[0].split()
    return " ".join([*words[:2], *(word for word in words[2:] if word in ("--suggest", "--html"))])


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f}"


def recording_cost(episodes: int = 10, rounds: int = 7) -> list[list[str]]:
    """`run` and `record` take turns at the same missions, and each keeps its best round."""
    clocks = {"on the clock": perf_counter, "CPU, all threads": process_time, "CPU, the loop": thread_time}

    def spent(work: Callable[[], object]) -> list[float]:
        starts = [clock() for clock in clocks.values()]
        work()
        return [clock() - start for clock, start in zip(clocks.values(), starts, strict=True)]

    with opened("air-combat") as (world, expert):
        steps = sum(each.steps for each in knomic.run(world, expert, seed=SEED, episodes=episodes).outcomes)
        turns = [
            spent(lambda: knomic.run(world, expert, seed=SEED, episodes=episodes))
            + spent(
                lambda: knomic.record(world, expert, tempfile.mkdtemp(dir="."), range(SEED, SEED + episodes))
            )
            for _ in range(rounds)
        ]
    best = [1e6 * min(times) / steps for times in zip(*turns, strict=True)]
    return [
        [name, f"{run:.1f}", f"{record:.1f}", f"{record / run - 1:.1%}"]
        for name, run, record in zip(clocks, best, best[len(clocks) :], strict=False)
    ]


def memory_growth(steps: int, resets: int) -> list[str]:
    """The peak after a tenth of the work and after all of it, as an agent replays one mission."""
    moments: list[Moment] = []
    with open_domain("air-combat") as world, knomic.Agent.load("learned.soar") as agent:
        play(world, agent, SEED, [moments.append])
        peaks, inputs = [], cycle(moment.inputs for moment in moments)
        for step, each in enumerate(islice(inputs, steps)):
            if step % (steps // resets) == 0:
                agent.reset()
            agent.step(each)
            if step + 1 in (steps // 10, steps):
                peaks.append(_own_peak())
    return [f"{steps:,}", f"{resets:,}", *map(_megabytes, peaks)]


@click.command(help=__doc__.splitlines()[0])
@click.option("--only", default="", help="Only the entry points with this text, or `recording` or `memory`.")
def main(only: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        apart(make_inputs)
        if rows := list(entry_points(only)):
            click.echo(markdown(["entry point", "sizes", "small, s", "MB", "large, s", "MB"], rows) + "\n")
        if only in ("", "recording"):
            headings = ["an air-combat step", "run, µs", "record, µs", "recording costs"]
            click.echo(markdown(headings, apart(recording_cost)) + "\n")
        if only in ("", "memory"):
            with ThreadPoolExecutor() as pool:  # side by side, since neither is timed
                rows = list(pool.map(partial(apart, memory_growth), (1_000_000, 300_000), (1, 1000)))
            click.echo(markdown(["agent steps", "resets", "MB after a tenth", "MB at the end"], rows))


if __name__ == "__main__":
    main()
