"""`knomic check`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from knomic.commands._options import json_option, print_json
from knomic.commands._terminal import echo
from knomic.commands._unfamiliar import print_unfamiliar
from knomic.interfaces.paths import join_path

if TYPE_CHECKING:
    from knomic.checking.agreement import Agreement, Departure

SHOWN = 15


@click.command("check")
@click.argument("agent")
@click.argument("traces", metavar="TRACE...", nargs=-1, required=True)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    help="How far a float may be off, as a share of the action's spread.  [default: 0.0001]",
)
@click.option("--all", "show_all", is_flag=True, help="List every departure, and not just the longest.")
@json_option
def command(
    agent: str, traces: tuple[str, ...], tolerance: float | None, show_all: bool, as_json: bool
) -> None:
    """Replay traces through AGENT, and show where it departs from them."""
    from knomic.checking.agreement import TOLERANCE, check

    agreement = check(agent, list(traces), tolerance=TOLERANCE if tolerance is None else tolerance)
    if as_json:
        print_json(_as_json(agreement))
    else:
        _print_agreement(agreement, show_all)


def _as_json(agreement: Agreement) -> dict[str, Any]:
    return {
        "operator_agreement": agreement.operator_agreement,
        "action_agreement": agreement.action_agreement,
        "rows": agreement.rows,
        "operators": {
            join_path(path): {
                "rows": rows.total,
                "operator_agreement": rows.rate,
                "action_agreement": cells.rate,
            }
            for path, (rows, cells) in agreement.operators.items()
        },
        "actions": {
            name: {"cells": cells.total, "agreement": cells.rate} for name, cells in agreement.actions.items()
        },
        "missing_inputs": agreement.missing_inputs,
        "unfamiliar": [asdict(each) for each in agreement.unfamiliar],
        "departures": [asdict(departure) for departure in agreement.departures],
    }


def _print_agreement(agreement: Agreement, show_all: bool) -> None:
    echo(f"Rows replayed       {agreement.rows}")
    echo(f"Operator agreement  {_percent(agreement.operator_agreement, 'no row is annotated')}")
    echo(f"Action agreement    {_percent(agreement.action_agreement, 'neither side issued a command')}")
    if agreement.missing_inputs:
        echo(f"Not in the traces, so absent throughout: {', '.join(agreement.missing_inputs)}")
    print_unfamiliar(agreement.unfamiliar)
    _print_table(
        ("Operator", "Rows", "Selected", "Actions"),
        [
            (join_path(path), rows.total, _percent(rows.rate), _percent(cells.rate))
            for path, (rows, cells) in agreement.operators.items()
        ],
    )
    _print_table(
        ("Action", "Cells", "Agreement"),
        [(name, cells.total, _percent(cells.rate)) for name, cells in agreement.actions.items()],
    )
    longest = set(sorted(agreement.departures, key=lambda each: -each.rows)[: None if show_all else SHOWN])
    episode = None
    for departure in (each for each in agreement.departures if each in longest):
        if departure.episode != episode:
            episode = departure.episode
            echo(f"\nDepartures in {episode}")
        echo(f"  {_describe(departure)}")
    if hidden := len(agreement.departures) - len(longest):
        echo(f"\n--all lists {hidden} more, none of them longer.")


def _describe(departure: Departure) -> str:
    when = f"time {departure.start:.10g}"
    if departure.rows > 1:
        when += f" to {departure.end:.10g} ({departure.rows} rows)"
    expected, got = (
        "nothing" if value is None else repr(value) for value in (departure.expected, departure.got)
    )
    subject = "operator" if departure.action is None else f"action {departure.action}"
    return f"{when}, {subject}: expected {expected}, got {got}"


def _percent(rate: float | None, otherwise: str = "-") -> str:
    if rate is None:
        return otherwise
    return f"{rate if rate == 1 else min(rate, 0.999):.1%}"  # 100% means every one


def _print_table(titles: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    if not rows:
        return
    width = max(len(str(row[0])) for row in [titles, *rows])
    echo()
    for name, *figures in [titles, *rows]:
        echo(f"{name:{width}}" + "".join(f"{figure:>11}" for figure in figures))
