"""Figures 4 to 7 and the robot trial, with their tables and plots."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.support.files import check_replaceable, stamp, write_stamped
from samuel.cluster import cluster
from samuel.experiments.designs import NOISES, STARTS, Difficulty, Protocol, Refinement, Row
from samuel.ga.evolution import Settings
from samuel.reports import Curve, Panel, check_reports, save_plot, save_table
from samuel.workers import Workers

_MAKER = "samuel experiment"


class Experiment(NamedTuple):
    title: str
    design: Difficulty | Refinement
    claim: str


EXPERIMENTS = {
    "figure-4": Experiment(
        "Evasion, advice alone",
        Difficulty("evasion", "envelope", range(80, 201, 10)),
        "advice does 2x as well as random at envelopes 80-120, 4x at 130-160 and 10x at 160-200",
    ),
    "figure-5": Experiment(
        "Evasion, the GA",
        Refinement("evasion", target=0.6),
        "the GA doubles the advice's success, and advice reaches 60% 3.5x sooner",
    ),
    "figure-6": Experiment(
        "Navigation, advice alone",
        Difficulty("navigation", "obstacles", (1, 5, *range(10, 101, 10))),
        "90% against 0% with one obstacle, and no benefit beyond 80",
    ),
    "figure-7": Experiment(
        "Navigation, the GA",
        Refinement("navigation", target=0.95),
        "99% after 80 generations, and advice reaches 95% 18x sooner",
    ),
    "robot": Experiment(
        "The robot",
        Refinement("nomad", target=0.9),
        "a third of runs succeed with no refinement (generation 0), and refinement was only planned",
    ),
}


@dataclass(frozen=True)
class Report:
    rows: list[Row]
    findings: dict[float, Row]  # for each level of noise
    text: str  # Markdown
    files: tuple[Path, ...]


def experiment(
    name: str,
    folder: str | Path,
    settings: Settings | None = None,
    trials: int = 10,
    workers: int | None = None,
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
    scheduler: str | None = None,
    force: bool = False,
) -> Report:
    """Run one of `EXPERIMENTS` with and without noise, and write NAME.parquet, NAME.md and NAME.png.

    With the address of a Dask `scheduler`, its workers each take whole trials. The result is the same.
    Without `force`, only the unedited files of an earlier run are replaced.
    """
    if name not in EXPERIMENTS:
        raise KnomicError(f"There is no experiment {name!r}. Choose from: {', '.join(EXPERIMENTS)}.")
    if trials < 2:
        raise KnomicError("Significance tests need at least 2 trials.")
    table, page, plot = files = tuple(Path(folder, f"{name}.{end}") for end in ("parquet", "md", "png"))
    if not force:
        check_reports(table, plot, _MAKER)
        check_replaceable(page, _MAKER)
    Path(folder).mkdir(parents=True, exist_ok=True)
    title, design, claim = EXPERIMENTS[name]
    with cluster(scheduler) if scheduler else nullcontext(Workers()) as (spread, _):
        rows = design.rows(
            Protocol(settings or Settings(), trials, 1 if scheduler else workers, progress, spread)
        )
    by_noise = {noise: [row for row in rows if row["noise"] == noise] for noise in NOISES}
    findings = {noise: design.findings(part) for noise, part in by_noise.items()}
    sections = [_section(noise, design.axis, part, findings[noise]) for noise, part in by_noise.items()]
    text = "\n\n".join([f"# {title}", f"The paper: {claim}.", *sections]) + "\n"
    heading, _, body = text.partition("\n")
    panels = [_panel(f"{title}, noise {noise:g}", design.axis, part) for noise, part in by_noise.items()]
    save_table(rows, table, _MAKER)
    save_plot(panels, plot, _MAKER)
    write_stamped(page, stamp(body, _MAKER, "<!-- {} -->", heading), force)
    return Report(rows, findings, text, files)


def _panel(title: str, axis: str, rows: Sequence[Row]) -> Panel:
    def column(name: str) -> list[float]:
        return [row[name] for row in rows]

    curves = [
        Curve(each, column(axis), column(each), (column(f"{each}_low"), column(f"{each}_high")))
        for each in STARTS
    ]
    return Panel(title, axis, "success rate, with 95% band", curves)


def _section(noise: float, axis: str, rows: Sequence[Row], findings: Row) -> str:
    lines = [f"## Noise {noise:g}", "", f"| {axis} | advice | random | ratio | p |", "|---|---|---|---|---|"]
    for row in rows:
        rates = (
            f"{row[each]:.1%} ({row[f'{each}_low']:.1%} to {row[f'{each}_high']:.1%})" for each in STARTS
        )
        ratio = f"{row['advice'] / row['random']:.2f}" if row["random"] else "-"
        lines.append(f"| {row[axis]} | {' | '.join(rates)} | {ratio} | {row['p_value']:.2g} |")
    for start, time in findings.get("converged_at", {}).items():
        verdict = "is not held by the end" if time is None else f"is held from generation {time}"
        lines += ["", f"From {start}, {findings['target']:.0%} {verdict}."]
    return "\n".join(lines)
