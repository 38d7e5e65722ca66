"""Time each command and each Python entry point, on a small input and on one ten times as large.

    python -m benchmarks.timings

A command is timed as a whole process. A Python call is timed in a process of its own, after one call that has
done the imports, and with one worker. What needs a display is left out.
"""

import gc
import re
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
EPISODES, ROWS, RULES = 2, 1300, 52  # of the small inputs


class Case(NamedTuple):
    """In a command or a call, `{n}` is the size and `{out}` a new name."""

    unit: str
    small: int
    command: str = ""
    call: str = ""


once = partial(Case, "", 0)
on_traces = partial(Case, "episodes", EPISODES)
on_rows = partial(Case, "rows", ROWS)
on_rules = partial(Case, "rules", RULES)
on_programs = partial(Case, "operators", 20)

CASES = [
    once("knomic --help"),
    once("samuel --help"),
    once("knomic demo -o {out}"),
    on_traces(
        "knomic record air-combat -o {out} --episodes {n}",
        "knomic.record('air-combat', None, '{out}', range({n}))",
    ),
    on_rows(call="knomic.Recorder: record_rows('{out}.parquet', {n})"),
    on_rows(
        "knomic import {n}.csv -o {out} --time time --operator operator",
        "knomic.import_log('{n}.csv', '{out}', time='time', operator='operator')",
    ),
    on_traces("knomic annotate traces-{n} --suggest -o {out}.txt", "knomic.suggest('traces-{n}')"),
    on_rows(
        "knomic annotate {n}.parquet marks.txt -o {out}",
        "knomic.annotate('{n}.parquet', 'marks.txt', '{out}')",
    ),
    on_traces(call="knomic.read_traces('traces-{n}')"),
    on_traces("knomic learn traces-{n} -o {out}.soar", "knomic.learn('traces-{n}')"),
    on_traces("knomic learn traces-{n} --keep edited.knomic -o {out}.knomic"),
    Case("episodes", 1, call="knomic.Learner: learn_online({n})"),
    Case(
        "episodes",
        1,
        "knomic teach evasion -o {out}.knomic --episodes {n} --trials 3",
        "knomic.teach('evasion', episodes={n}, trials=3)",
    ),
    on_traces(
        "knomic run air-combat learned.soar --episodes {n}",
        "knomic.run('air-combat', 'learned.soar', episodes={n})",
    ),
    on_traces("knomic check learned.soar traces-{n}", "knomic.check('learned.soar', 'traces-{n}')"),
    on_rows(
        "knomic explain learned.soar {n}.parquet --at {n}",
        "knomic.explain('learned.soar', '{n}.parquet', {n})",
    ),
    on_rules("knomic diff {n}.soar {n}b.soar", "knomic.diff('{n}.soar', '{n}b.soar')"),
    on_traces("knomic diff learned.soar edited.knomic --traces traces-{n}"),
    on_rules(call="knomic.diff_page(knomic.diff('{n}.soar', '{n}b.soar'))"),
    on_rules("knomic show {n}.soar", "knomic.show('{n}.soar')"),
    on_traces(
        "knomic show learned.soar traces-{n} --html {out}.html",
        "knomic.show_page('learned.soar', 'traces-{n}')",
    ),
    on_rules(call="knomic.Agent.load('{n}.soar').close()"),
    on_programs(call="knomic.load_program('{n}.knomic')"),
    on_programs("knomic export {n}.knomic -o {out}.soar", "knomic.export('{n}.knomic', '{out}.py')"),
    on_programs("knomic export {n}.knomic -o {out}.c"),
    Case(
        "episodes", 3, "knomic conform evasion --episodes {n}", "knomic.check_domain('evasion', episodes={n})"
    ),
    on_traces(
        "samuel advise learned.soar care.advice traces-{n} -o {out}.knomic",
        "samuel.advise('learned.soar', 'care.advice', 'traces-{n}')",
    ),
    once("samuel compile evasion", "samuel.compile_advice(evasion)"),
    Case("episodes", 4, call="samuel.imitate(evasion, 'evasions-{n}')"),
    Case(
        "episodes",
        1000,
        "samuel run evasion --episodes {n}",
        "samuel.run(evasion, samuel.load_plan('advice.plan'), {n})",
    ),
    Case(
        "steps",
        100_000,
        "samuel evolve evasion -o {out}.plan --steps {n}",
        "samuel.evolve(evasion, None, samuel.Settings(steps={n}), workers=1)",
    ),
    Case("generations", 2, "samuel evolve evasion -o {out}.plan --classic --generations {n}"),
    once("samuel export advice.plan -o {out}.soar", "samuel.export('advice.plan')"),
    Case(
        "steps",
        3000,
        "samuel refine evasion evasion.soar -o {out}.soar --steps {n}",
        "samuel.refine(evasion, 'evasion.soar', steps={n}, workers=1)",
    ),
    Case(
        "test episodes",
        100,
        "samuel experiment figure-4 -o {out} --test-episodes {n}",
        "samuel.experiment('figure-4', '{out}', samuel.Settings(test_episodes={n}), workers=1)",
    ),
]
_TELLING = ("--suggest", "--html", "--keep", "--traces", "--classic", "{out}.c")


def apart(work: Callable[..., Result], *arguments: object) -> Result:
    """Work in a fresh process, so that its imports and its memory count for nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def make_inputs() -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet as pq

    from benchmarks.diff_speed import EXPERT, large_agent, write

    for domain, stem, small in (("air-combat", "traces", EPISODES), ("evasion", "evasions", 4)):
        recorded = knomic.record(domain, None, f"{stem}-{10 * small}", range(SEED, SEED + 10 * small))
        Path(f"{stem}-{small}").mkdir()
        for each in recorded[:small]:
            shutil.copy(each.path, f"{stem}-{small}")
    files = sorted(Path(f"traces-{10 * EPISODES}").iterdir())
    learned = knomic.learn(files[:4])
    learned.save("learned.soar")
    Path("edited.knomic").write_text(
        re.sub(r"(?m)^(let [\w-]+ = )(\d+)", r"\g<1>1\2", str(learned.program), count=1)
    )
    Path("care.advice").write_text("IF altitude < 500 THEN NEVER set-gear = up.\n")
    for count in (20, 200):
        Path(f"{count}.knomic").write_text(long_program(count))
    table = pa.concat_tables([pq.read_table(files[0])] * 100)
    for rows in (ROWS, 10 * ROWS):
        long = table[:rows].drop_columns("time").append_column("time", pa.array(range(1, rows + 1)))
        pq.write_table(long.replace_schema_metadata(), f"{rows}.parquet")
        pyarrow.csv.write_csv(long, f"{rows}.csv")
    Path("marks.txt").write_text("1 first\n300 second\n")
    for rules in (RULES, 10 * RULES):
        write(Path(f"{rules}.soar"), bodies := large_agent(rules), None)
        write(Path(f"{rules}b.soar"), bodies, changed_every=10)
    shutil.copy(EXPERT.with_name("evasion.soar"), ".")
    with open_domain("evasion") as evasion:
        samuel.save_plan(plan := samuel.open_start(evasion), "advice.plan")
        samuel.run(evasion, plan, 1)  # Numba compiles once after an install, which is not what is timed
        samuel.evolve(evasion, plan, samuel.Settings(generations=1, population=4, classic=True))
        samuel.evolve(evasion, None, samuel.Settings(steps=100_000), workers=1)


def long_program(count: int) -> str:
    stages = (
        f"s{k}:\n  u = {k} * x if y > {k}\n  u = last u otherwise\n"
        f"  ends when x >= {k} for 2 s, then s{(k + 1) % count}\n"
        for k in range(count)
    )
    return "\n".join(["start with s0", *stages, "sensor x: number", "sensor y: number", "action u: number"])


def record_rows(path: str, rows: int) -> None:
    sensors = {f"x{k}": k / 7 for k in range(100)}
    with knomic.Recorder(path) as recorder:
        for row in range(rows):
            recorder.add(row, sensors, {"u": row})


def learn_online(episodes: int) -> None:
    learner = knomic.Learner()
    for file in sorted(Path(f"traces-{10 * EPISODES}").iterdir())[:episodes]:
        learner.add_episode(file)


def _filled(text: str, size: int) -> str:
    return text.format(n=size, out=Path(tempfile.mkdtemp(dir="."), "new"))


def time_command(command: str, sizes: list[int]) -> list[Cost]:
    program, arguments = command.split(maxsplit=1)
    codes = (0, 1) if arguments.startswith("diff") else (0,)
    return [measure([KNOMIC.with_name(program), *_filled(arguments, n).split()], codes) for n in sizes]


def time_call(call: str, sizes: list[int]) -> list[Cost]:
    names: dict[str, Any] = dict(globals())
    if "(evasion" in call:
        names["evasion"] = open_domain("evasion")
    costs = []
    for size in (sizes[0], *sizes):
        code, start = _filled(call.rpartition(": ")[2], size), process_time()
        seconds = timeit.timeit(code, gc.enable, number=1, globals=names)
        costs.append(Cost(seconds, _own_peak(), process_time() - start))
    return costs[1:]


def _own_peak() -> int:
    return peak_bytes(resource.getrusage(resource.RUSAGE_SELF))


def entry_points(only: str, cpu: bool) -> Iterator[list[str]]:
    for case in CASES:
        sizes = [case.small, 10 * case.small] if case.unit else [0]
        size = f"{sizes[0]:,} and {sizes[1]:,} {case.unit}" if case.unit else ""
        for text, timer in ((case.command, time_command), (case.call, time_call)):
            if text and only in text:
                cells = [f"`{_title(text)}`", size]
                for cost in timer(text, sizes) if timer is time_command else apart(timer, text, sizes):
                    cells += [f"{cost.cpu_seconds if cpu else cost.seconds:.3f}", _megabytes(cost.peak_bytes)]
                yield [*cells, "", ""][:6]


def _title(text: str) -> str:
    words = re.split("[(:]", text)[0].split()
    return " ".join([*words[:2], *(word.replace("{out}", "-o *") for word in words[2:] if word in _TELLING)])


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f}"


def recording_cost(episodes: int = 3, rounds: int = 7) -> list[list[str]]:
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
@click.option("--only", default="", help="Only the entry points with this text, or `recording`.")
@click.option("--cpu", is_flag=True, help="Give CPU seconds, for a machine that is busy.")
@click.option("--memory", is_flag=True, help="Instead, watch an agent's memory over a million steps.")
def main(only: str, cpu: bool, memory: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        apart(make_inputs)
        if not memory and (rows := list(entry_points(only, cpu))):
            click.echo(markdown(["entry point", "sizes", "small, s", "MB", "large, s", "MB"], rows) + "\n")
        if not memory and only in ("", "recording"):
            headings = ["an air-combat step", "run, µs", "record, µs", "recording costs"]
            click.echo(markdown(headings, apart(recording_cost)) + "\n")
        if memory:
            with ThreadPoolExecutor() as pool:  # side by side, since neither is timed
                rows = list(pool.map(partial(apart, memory_growth), (1_000_000, 300_000), (1, 1000)))
            click.echo(markdown(["agent steps", "resets", "MB after a tenth", "MB at the end"], rows))


if __name__ == "__main__":
    main()
