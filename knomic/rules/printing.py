"""Differences for the terminal. Users' text is shown as it is, never as markup."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from knomic.interfaces.paths import join_path
from knomic.program.words import counted
from knomic.rules.comparing import Difference, Side
from knomic.rules.model import Rule
from knomic.rules.pairing import Changes
from knomic.rules.wording import Wording
from knomic.soar.syntax import printable

if TYPE_CHECKING:
    from knomic.rules.behaviour import Behaviour

MAX_LISTED = 10

Line = tuple[str, str]  # text and style


def _skipped(skipped: list[str]) -> Iterator[str]:
    yield from (f"Skipped {each}" for each in skipped[:MAX_LISTED])
    if len(skipped) > MAX_LISTED:
        yield f"Skipped {len(skipped) - MAX_LISTED:,} more, which --json lists."


def difference_lines(difference: Difference) -> Iterator[Line]:
    """The report, a line at a time with its colour: thousands of rules are too many to lay out."""
    first, second = difference.first, difference.second
    for pair in difference.changed:
        yield f"{_heading(first, pair.first)}: {pair.first.name} against {pair.second.name}", "cyan"
        yield from _changes(pair.conditions, "if")
        yield from _changes(pair.actions, "then")
        if not pair.conditions.any and not pair.actions.any:
            yield "  the same tests and actions, but joined, repeated or ordered differently", "yellow"
        yield from _lacking(first, pair.first)
    for side, label in ((first, "first"), (second, "second")):
        for rule in side.only:
            yield f"{_heading(side, rule)}: {rule.name}, only in the {label}", "cyan"
            wording = Wording(side.analysis, rule)
            yield "  if    " + " and ".join(each.text for each in wording.conditions()), ""
            yield "  then  " + ", ".join(each.text for each in wording.actions()), ""
            yield from _lacking(side, rule)
    if difference.behaviour:
        yield from _behaviour(difference.behaviour)
    for side in (first, second):
        yield from ((line, "") for line in _skipped(list(map(str, side.analysis.file.skipped))))
    yield from summary_lines(difference)


def _heading(side: Side, rule: Rule) -> str:
    job = side.analysis.jobs[rule][0]
    return f"{'general' if job.operator is None else job.operator} {job.role}"


def _changes(changes: Changes, part: str) -> Iterator[Line]:
    yield from ((f"  {part:5} missing    {text}", "red") for text in changes.missing)
    yield from ((f"  {part:5} extra      {text}", "green") for text in changes.extra)
    for ours, theirs in changes.different:
        yield f"  {part:5} different  {ours}  against  {theirs}", "yellow"


def _lacking(side: Side, rule: Rule) -> Iterator[Line]:
    if reason := side.lacking.get(rule):
        yield f"  no counterpart: {reason}", ""
    yield "", ""


def summary_lines(difference: Difference) -> Iterator[Line]:
    first, second = difference.first, difference.second
    if difference.identical:
        yield f"The same {counted(first.rules, 'rule')}.", "green"
        return
    only = f"{len(first.only):,} only in the first, {len(second.only):,} only in the second"
    yield f"{len(difference.same):,} same, {len(difference.changed):,} changed, {only}", "yellow"
    for side in (first, second):
        exact = f"{side.exact:,} match exactly ({side.exact_share:.1%})"
        near = f"{len(side.counterparts):,} have a counterpart ({side.counterpart_share:.1%})"
        yield f"{side.analysis.file.path}: of {counted(side.rules, 'rule')}, {exact} and {near}", ""


def _behaviour(behaviour: "Behaviour") -> Iterator[Line]:
    agreement = f"operators agree on {behaviour.operator_agreement:.1%}"
    yield (
        f"On {counted(behaviour.steps, 'step')}, {agreement} and actions on {behaviour.action_agreement:.1%}",
        "cyan",
    )
    for each in behaviour.departures[:MAX_LISTED]:
        yield (
            f"  {each.episode}, time {each.start:g} to {each.end:g} ({counted(each.steps, 'step')})",
            "yellow",
        )
        for label, path, actions in (
            ("first ", each.first_operators, each.first_actions),
            ("second", each.second_operators, each.second_actions),
        ):
            commands = "".join(f", {name} = {value}" for name, value in actions.items())
            yield f"    {label}  {join_path(path) or 'no operator'}{commands}", ""
    if len(behaviour.departures) > MAX_LISTED:
        yield f"  and {len(behaviour.departures) - MAX_LISTED:,} more, which --json lists", ""
    yield "", ""
