"""Time both reports of `knomic diff` on two large rule files, against the time that Soar takes to load them.

    python -m benchmarks.diff_speed

The files are copies of the air-combat expert, each copy with operators and flags of its own.
"""

import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from time import process_time

import click

import knomic
from benchmarks.tables import markdown
from knomic.rules.collector import collector_paused
from knomic.rules.comparing import Difference
from knomic.rules.meaning.report import report_lines
from knomic.rules.printing import Line, difference_lines
from knomic.rules.roles import Analysis
from knomic.soar.kernel import quoted, start_kernel
from knomic.soar.parsing.reading import read_rules

EXPERT = Path(__file__).parents[1] / "agents" / "air-combat.soar"
REPORTS = (report_lines, difference_lines)


def large_agent(size: int) -> list[str]:
    analysis = Analysis(read_rules(EXPERT))
    bodies = [rule.source.body for rule in analysis.file.rules]
    flags = re.findall(r"\^flag ([\w-]+)", "".join(bodies))
    own = re.compile(rf"(?<![\w.^<-])({'|'.join({*analysis.operators, *flags})})(?![\w*-])")
    general = [body for body in bodies if not own.search(body)]
    copied = [body for body in bodies if own.search(body)]
    copies = (f"c{k}*" + own.sub(rf"\1-{k}", body) for k in range(size // len(copied) + 1) for body in copied)
    return [*general, *copies][:size]


def write(path: Path, bodies: list[str], changed_every: int | None) -> Path:
    """A changed rule has one more condition."""
    with path.open("w") as file:
        for k, body in enumerate(bodies):
            changed = changed_every and k % changed_every == 0
            print("sp {" + (body.replace("-->", "(<s> -^halted)\n-->") if changed else body) + "}", file=file)
    return path


def load_seconds(path: Path, rules: int) -> float:
    kernel = start_kernel()
    taken = seconds(kernel.agent.ExecuteCommandLine, f"source {quoted(path)}")
    loaded = len(kernel.agent.ExecuteCommandLine("print --all").split())
    kernel.shut_down()
    if loaded != rules:
        raise click.ClickException(f"Soar loaded {loaded} of {rules} rules.")
    return taken


def report(first: Path, second: Path, lines: Callable[[Difference], Iterable[Line]]) -> list[Line]:
    with collector_paused():
        return list(lines(knomic.diff(first, second)))


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = process_time()
    work(*arguments)
    return process_time() - start


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--rules", default=5200)
@click.option("--runs", default=3)
def main(rules: int, runs: int) -> None:
    bodies, rows = large_agent(rules), []
    with tempfile.TemporaryDirectory() as scratch:
        first = write(Path(scratch, "first.soar"), bodies, None)
        for title, every in (("none", None), ("one in ten", 10), ("all", 1)):
            second = write(Path(scratch, "second.soar"), bodies, every)
            soar = min(load_seconds(first, rules) + load_seconds(second, rules) for _ in range(runs))
            ours = (min(seconds(report, first, second, each) for _ in range(runs)) for each in REPORTS)
            rows.append([title, f"{soar:.2f}", *(f"{each:.2f} ({each / soar:.1f}x)" for each in ours)])
    click.echo(
        markdown(["rules changed", "Soar loads both, CPU s", "by meaning, CPU s", "--rules, CPU s"], rows)
    )


if __name__ == "__main__":
    main()
